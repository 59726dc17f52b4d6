//! The table in which both IRs share constants.
//!
//! Constants have no input to be filed under, so they are hashed. The table stops growing while it still fits the
//! cache. From then on a new constant takes the place of another or goes unrecorded, so equal ones may be made twice.

/// At most half of the slots are ever filled.
const MOST_SLOTS: usize = 1 << 15;

#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    id: u32,
}

const EMPTY: Slot = Slot { hash: 0, id: u32::MAX };

#[derive(Default)]
pub struct ConstantTable {
    slots: Vec<Slot>,
    filled: usize,
}

impl ConstantTable {
    /// Empties the table, with room for about `expected` constants.
    pub fn reset(&mut self, expected: usize) {
        self.slots.clear();
        self.slots.resize((2 * expected).next_power_of_two().clamp(32, MOST_SLOTS), EMPTY);
        self.filled = 0;
    }

    /// The id with this hash that passes `is_same`. If there is none, the caller must make the constant as `next_id`.
    #[inline]
    pub fn find_or_add(&mut self, hash: u32, next_id: u32, is_same: impl Fn(u32) -> bool) -> Option<u32> {
        let mask: usize = self.slots.len() - 1;
        let mut position: usize = hash as usize & mask;
        while let Slot { hash: other, id } = self.slots[position]
            && id != EMPTY.id
        {
            if other == hash && is_same(id) {
                return Some(id);
            }
            position = (position + 1) & mask;
        }
        if 2 * self.filled < self.slots.len() {
            (self.slots[position], self.filled) = (Slot { hash, id: next_id }, self.filled + 1);
        } else {
            self.add_to_full(Slot { hash, id: next_id });
        }
        None
    }

    #[cold]
    fn add_to_full(&mut self, new: Slot) {
        let size: usize = self.slots.len();
        if size < MOST_SLOTS {
            let old: Vec<Slot> = self.slots.iter().copied().filter(|slot| slot.id != EMPTY.id).chain([new]).collect();
            self.reset(size);
            old.into_iter().for_each(|slot| _ = self.find_or_add(slot.hash, slot.id, |_| false));
        } else {
            // Filling an empty slot would lengthen every search, and emptying one would cut some short.
            let home: usize = new.hash as usize % size;
            if self.slots[home].id != EMPTY.id {
                self.slots[home] = new;
            }
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.slots.as_slice())
    }
}
