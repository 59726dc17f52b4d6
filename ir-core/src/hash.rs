//! How both IRs find an equal operation: the key, and the two tables that it is looked up in.
//!
//! A hash table over a large function misses the cache at every probe. But most values have one or two users, which
//! come soon after them. So an operation is filed under its newest input, in a [`NearTable`] that is touched nearly in
//! order, and goes to a [`HashTable`] only if that input's slots are taken. When an entry stops counting is up to the IR.

use crate::{Id, Operator, Table};

/// How many operations can be filed under one value.
const NEAR_SLOTS: usize = 2;

const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Hashes an operator with its inputs, or with the bits of a constant. Every bit of the result is well mixed.
#[inline]
pub fn hash_operation(op: Operator, words: impl IntoIterator<Item = u64>) -> u32 {
    let mix = |hash: u64, word: u64| -> u64 { (hash.rotate_left(26) ^ word).wrapping_mul(MULTIPLIER) };
    let hash: u64 = words.into_iter().fold(mix(0, op.to_bits()), mix);
    ((hash ^ hash >> 32).wrapping_mul(MULTIPLIER) >> 32) as u32
}

/// What a table holds.
pub trait Entry: Copy {
    /// What a slot holds until it is first filled.
    const VACANT: Self;
}

/// A few entries for each value.
pub struct NearTable<V, E>(Table<V, [E; NEAR_SLOTS]>);

impl<V, E> Default for NearTable<V, E> {
    fn default() -> Self {
        NearTable(Table::default())
    }
}

impl<V: Id + Ord, E: Entry> NearTable<V, E> {
    /// Empties the table, with room for so many values.
    pub fn reset(&mut self, values: usize) {
        self.0.reset(values, [E::VACANT; NEAR_SLOTS]);
    }

    /// The slots for an operation with these inputs.
    #[inline]
    pub fn slots(&mut self, inputs: &[V]) -> &mut [E; NEAR_SLOTS] {
        let key: V = match *inputs {
            [only] => only,
            [a, b] => a.max(b),
            _ => newest(inputs),
        };
        if self.0.len() <= key.index() {
            self.grow(key);
        }
        &mut self.0[key]
    }

    #[cold]
    fn grow(&mut self, key: V) {
        let len: usize = key.index() + key.index() / 8 + 32;
        if self.0.capacity() < len {
            let more: usize = len + len / 8 - self.0.len();
            self.0.reserve_exact(more);
        }
        self.0.resize(len, [E::VACANT; NEAR_SLOTS]);
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

#[inline(never)]
fn newest<V: Id + Ord>(values: &[V]) -> V {
    values.iter().fold(V::new(0), |newest, &value| newest.max(value))
}

#[derive(Clone, Copy)]
pub struct Slot<E> {
    pub hash: u32,
    pub entry: E,
}

/// Where an entry that was not found belongs. It is good until the table next changes.
pub struct Vacancy {
    hash: u32,
    position: usize,
}

/// Entries by their hash, with linear probing. Its owner keeps it from filling up.
pub struct HashTable<E>(Vec<Slot<E>>);

impl<E> Default for HashTable<E> {
    fn default() -> Self {
        HashTable(Vec::new())
    }
}

impl<E: Entry> HashTable<E> {
    /// Empties the table. `slots` is a power of two.
    pub fn reset(&mut self, slots: usize) {
        self.0.clear();
        self.0.resize(slots, Slot { hash: 0, entry: E::VACANT });
    }

    #[inline]
    pub fn slots(&self) -> &[Slot<E>] {
        &self.0
    }

    /// Whether so many filled slots make probing slow.
    #[inline]
    pub fn is_crowded(&self, filled: usize) -> bool {
        filled * 4 > self.0.len() * 3
    }

    /// The first answer that `test` gives for an entry with this hash, before one that `is_vacant`.
    #[inline]
    pub fn find<T>(
        &self,
        hash: u32,
        is_vacant: impl Fn(E) -> bool,
        mut test: impl FnMut(E) -> Option<T>,
    ) -> Result<T, Vacancy> {
        let mask: usize = self.0.len() - 1;
        let mut position: usize = hash as usize & mask;
        loop {
            let slot: Slot<E> = self.0[position];
            if is_vacant(slot.entry) {
                return Err(Vacancy { hash, position });
            }
            if slot.hash == hash
                && let Some(answer) = test(slot.entry)
            {
                return Ok(answer);
            }
            position = (position + 1) & mask;
        }
    }

    /// Gives what the slot held.
    #[inline]
    pub fn fill(&mut self, vacancy: Vacancy, entry: E) -> E {
        std::mem::replace(&mut self.0[vacancy.position], Slot { hash: vacancy.hash, entry }).entry
    }

    /// The slot at which the search for `hash` starts.
    pub fn home(&mut self, hash: u32) -> &mut Slot<E> {
        let mask: usize = self.0.len() - 1;
        &mut self.0[hash as usize & mask]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}
