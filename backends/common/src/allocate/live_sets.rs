//! Which values are live at the start of each block.
//!
//! A set with a bit for every value would be quadratic. Here only values that leave their block have a bit, and they
//! hold it only from their definition to the end of their interval, so a set is as wide as the most intervals that
//! overlap: one word in most functions. Past [`MAX_WORDS`] a value gets no bit, and crosses blocks in its slot.
//!
//! The sets are filled from the last block to the first, and widen when the bits run out.

use std::collections::VecDeque;

use shoreline_ir_core::{BlockId, Table, Value};

use crate::Function;

const MAX_WORDS: usize = 32;
pub const NO_BIT: u16 = u16::MAX;

/// Room for the widest set.
pub type Set = [u64; MAX_WORDS];

/// A bit that no value holds in the blocks before `block`.
#[derive(Clone, Copy)]
struct Free {
    bit: u16,
    block: BlockId,
}

#[derive(Default)]
pub struct LiveSets {
    /// The value that has each bit in the block that a forward walk has reached. The walk keeps it up.
    pub owners: Vec<Value>,
    /// For each bit, a position before which the owner has no more uses, as far as the walk has looked.
    pub idle_until: Vec<u32>,
    words: usize,
    /// Rows of `words` words. The first is empty, and stands for every block that has no other yet.
    sets: Vec<u64>,
    rows: Table<BlockId, u32>,
    row_count: u32,
    /// A bit only ever serves one class of registers. These serve floats.
    floats: Set,
    opened: u16,
    /// For each class, those that have been free longest first.
    free: [VecDeque<Free>; 2],
}

#[inline]
pub fn contains(set: &[u64], bit: u16) -> bool {
    set.get(bit as usize / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1)
}

/// Returns whether `bit` was a member.
#[inline]
pub fn put(set: &mut [u64], bit: u16, is_member: bool) -> bool {
    set.get_mut(bit as usize / 64).is_some_and(|word| {
        let mask: u64 = 1 << (bit % 64);
        std::mem::replace(word, if is_member { *word | mask } else { *word & !mask }) & mask != 0
    })
}

/// Combines the words of two sets. Most have only one, for which a loop would take longer to start than to run.
#[inline(always)]
fn combine(set: &mut [u64], other: &[u64], operation: impl Fn(u64, u64) -> u64) {
    match (set, other) {
        ([word, ..], [more]) => *word = operation(*word, *more),
        (set, _) => set.iter_mut().zip(other).for_each(|(word, &more)| *word = operation(*word, more)),
    }
}

#[inline(always)]
pub fn unite(set: &mut [u64], other: &[u64]) {
    combine(set, other, |word, more| word | more);
}

#[inline]
fn bits(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(index, &word)| {
        std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
            .take_while(|&rest| rest != 0)
            .map(move |rest| index * 64 + rest.trailing_zeros() as usize)
    })
}

impl LiveSets {
    pub fn reset(&mut self, blocks: usize) {
        (self.words, self.row_count, self.opened) = (1, 1, 0);
        self.sets.clear();
        self.sets.push(0);
        self.rows.reset(blocks, 0);
        self.floats = Set::default();
        self.free.iter_mut().for_each(VecDeque::clear);
    }

    #[inline]
    pub fn words(&self) -> usize {
        self.words
    }

    /// Without the block's own phis.
    #[inline]
    pub fn live_in(&self, block: BlockId) -> &[u64] {
        let start: usize = self.rows[block] as usize * self.words;
        &self.sets[start..start + self.words]
    }

    /// Makes `set` what is live at the start of any of `blocks`.
    #[inline]
    pub fn live_into(&self, blocks: &[BlockId], set: &mut Set) {
        combine(set, &self.sets[..self.words], |_, empty| empty);
        blocks.iter().for_each(|&block| unite(set, self.live_in(block)));
    }

    /// Only once the sets are complete. A bare latch has no set of its own, so its header's is added.
    pub fn live_out(&self, function: Function<'_>, block: BlockId, set: &mut Set) {
        self.live_into(function.scheduled.successors(block), set);
        let header: BlockId = function.flow.blocks[block].header;
        if header != BlockId::NONE {
            unite(set, self.live_in(header));
        }
    }

    #[inline]
    pub fn store(&mut self, block: BlockId, set: &Set) {
        self.rows[block] = self.row_count;
        self.row_count += 1;
        match self.words {
            1 => self.sets.push(set[0]),
            words => self.sets.extend_from_slice(&set[..words]),
        }
    }

    /// Lets `block` have the set that `other` has now, with whatever is added to that later.
    #[inline]
    pub fn share(&mut self, block: BlockId, other: BlockId) {
        self.rows[block] = self.rows[other];
    }

    /// The set of a block that has its own.
    #[inline]
    pub fn live_in_mut(&mut self, block: BlockId) -> &mut [u64] {
        let start: usize = self.rows[block] as usize * self.words;
        &mut self.sets[start..start + self.words]
    }

    /// Adds the set of `other` to that of `block`, and counts the general and float values that only `block` had.
    #[inline]
    pub fn include(&mut self, block: BlockId, other: BlockId) -> [u32; 2] {
        let [own, more]: [usize; 2] = [block, other].map(|block| self.rows[block] as usize * self.words);
        let mut counts: [u32; 2] = [0; 2];
        for (word, &floats) in self.floats[..self.words].iter().enumerate() {
            let added: u64 = self.sets[more + word];
            let mut rest: u64 = self.sets[own + word] & !added;
            self.sets[own + word] |= added;
            while rest != 0 {
                counts[(floats >> rest.trailing_zeros() & 1) as usize] += 1;
                rest &= rest - 1;
            }
        }
        counts
    }

    /// A bit that is free from `last_block` back, or [`NO_BIT`].
    #[inline]
    pub fn take_bit(&mut self, is_float: bool, last_block: BlockId) -> u16 {
        let free: &mut VecDeque<Free> = &mut self.free[usize::from(is_float)];
        if let Some(Free { bit, .. }) = free.pop_front_if(|oldest| oldest.block > last_block) {
            return bit;
        }
        let bit: u16 = self.opened;
        if usize::from(bit) == self.words * 64 {
            if self.words == MAX_WORDS {
                return NO_BIT;
            }
            self.widen();
        }
        put(&mut self.floats, bit, is_float);
        self.opened += 1;
        bit
    }

    /// The value that has `bit` is defined in `block`.
    #[inline]
    pub fn give_back(&mut self, bit: u16, is_float: bool, block: BlockId) {
        self.free[usize::from(is_float)].push_back(Free { bit, block });
    }

    /// By half, so that all the copying costs no more than a few passes over the final sets.
    #[cold]
    fn widen(&mut self) {
        let (old, new): (usize, usize) = (self.words, (self.words * 3).div_ceil(2).min(MAX_WORDS));
        self.sets.resize(self.row_count as usize * new, 0);
        for row in (0..self.row_count as usize).rev() {
            self.sets.copy_within(row * old..(row + 1) * old, row * new);
            self.sets[row * new + old..(row + 1) * new].fill(0);
        }
        self.words = new;
    }

    /// Makes room for the owners of all bits.
    pub fn finish(&mut self) {
        self.owners.resize(self.words * 64, Value::NONE);
        self.idle_until.resize(self.words * 64, 0);
    }

    /// The values of a set, by the present owners of its bits.
    #[inline]
    pub fn members<'a>(&'a self, set: &'a [u64]) -> impl Iterator<Item = Value> + 'a {
        bits(set).map(|bit| self.owners[bit])
    }

    /// Of the first `limit` values that are live at the start of `block`, those not known to be idle before `position`.
    /// Takes what it has looked at from `limit`.
    #[inline]
    pub fn wanted_before(&self, block: BlockId, position: u32, limit: &mut usize) -> impl Iterator<Item = Value> {
        let looked_at = bits(self.live_in(block)).take(*limit).inspect(move |_| *limit -= 1);
        looked_at.filter(move |&bit| self.idle_until[bit] < position).map(|bit| self.owners[bit])
    }

    #[inline]
    pub fn set_owner(&mut self, bit: u16, value: Value) {
        if let Some(owner) = self.owners.get_mut(bit as usize) {
            (*owner, self.idle_until[bit as usize]) = (value, 0);
        }
    }
}
