//! The table in which both IRs share constants.
//!
//! Constants have no input to be filed under, so they are hashed. The table stops growing while it still fits the
//! cache. From then on a new constant takes the place of another or goes unrecorded, so equal ones may be made twice.

use crate::hash::{Entry, HashTable, Slot};

/// At most half of the slots are ever filled.
const MOST_SLOTS: usize = 1 << 15;

/// The id of a constant, in whichever IR.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Known(u32);

impl Entry for Known {
    const VACANT: Known = Known(u32::MAX);
}

#[derive(Default)]
pub struct ConstantTable {
    table: HashTable<Known>,
    filled: usize,
}

impl ConstantTable {
    /// Empties the table, with room for about `expected` constants.
    pub fn reset(&mut self, expected: usize) {
        self.table.reset((2 * expected).next_power_of_two().clamp(32, MOST_SLOTS));
        self.filled = 0;
    }

    /// The id with this hash that passes `is_same`. If there is none, the caller must make the constant as `next_id`.
    #[inline]
    pub fn find_or_add(&mut self, hash: u32, next_id: u32, is_same: impl Fn(u32) -> bool) -> Option<u32> {
        match self.table.find(hash, |known| known == Known::VACANT, |Known(id)| is_same(id).then_some(id)) {
            Ok(id) => return Some(id),
            Err(vacancy) if 2 * self.filled < self.table.slots().len() => {
                self.table.fill(vacancy, Known(next_id));
                self.filled += 1;
            }
            Err(_) => self.add_to_full(Slot { hash, entry: Known(next_id) }),
        }
        None
    }

    #[cold]
    fn add_to_full(&mut self, new: Slot<Known>) {
        let size: usize = self.table.slots().len();
        if size < MOST_SLOTS {
            let filled = self.table.slots().iter().copied().filter(|slot| slot.entry != Known::VACANT);
            let old: Vec<Slot<Known>> = filled.chain([new]).collect();
            self.reset(size);
            old.into_iter().for_each(|slot| _ = self.find_or_add(slot.hash, slot.entry.0, |_| false));
        } else {
            // Filling an empty slot would lengthen every search, and emptying one would cut some short.
            let home: &mut Slot<Known> = self.table.home(new.hash);
            if home.entry != Known::VACANT {
                *home = new;
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
    }
}
