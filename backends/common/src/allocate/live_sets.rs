//! Which values are live at the start of each block.
//!
//! A set with a bit for every value would be quadratic. Here only values that leave their block have a bit, and they
//! hold it only from their definition to the end of their interval, so a set is as wide as the most intervals that
//! overlap: one or two words in most functions. Past [`MAX_WORDS`] a value gets no bit, and crosses blocks in its slot.

use shoreline_ir_core::{BlockId, Id, Table, Value};

use super::kept::KeptSets;
use super::liveness::Interval;
use crate::lir::Lir;
use crate::{Function, Target};

const MAX_WORDS: usize = 32;
pub const NO_BIT: u16 = u16::MAX;

/// A block's use of a value from another block.
#[derive(Clone, Copy)]
pub struct Exposed {
    pub block: BlockId,
    pub value: Value,
}

#[derive(Default)]
pub struct LiveSets {
    /// The values that are used outside their block, in order of definition.
    pub crossing: Vec<Value>,
    pub exposed: Vec<Exposed>,
    pub kept: KeptSets,
    /// Whether each word of a set is for floats.
    pub float_words: Vec<bool>,
    /// The value that has each bit in the block that a forward walk has reached. The walk keeps it up.
    pub owners: Vec<Value>,
    /// For each bit, a position before which the owner has no more uses, as far as the walk has looked.
    pub idle_until: Vec<u32>,
    sets: Vec<u64>,
    free: [Vec<u16>; 2],
    /// For each block, a list of the bits that are free after it, linked through `next_expiring`.
    expiring: Table<BlockId, u16>,
    next_expiring: Vec<u16>,
}

#[inline]
pub fn contains(set: &[u64], bit: u16) -> bool {
    set.get(bit as usize / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1)
}

#[inline]
pub fn put(set: &mut [u64], bit: u16, is_member: bool) {
    if let Some(word) = set.get_mut(bit as usize / 64) {
        *word = *word & !(1 << (bit % 64)) | u64::from(is_member) << (bit % 64);
    }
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
    #[inline]
    pub fn words(&self) -> usize {
        self.float_words.len()
    }

    /// Without the block's own phis.
    #[inline]
    pub fn live_in(&self, block: BlockId) -> &[u64] {
        &self.sets[block.index() * self.words()..][..self.words()]
    }

    #[inline]
    pub fn live_out(&self, function: Function<'_>, block: BlockId, set: &mut Vec<u64>) {
        set.clear();
        set.resize(self.words(), 0);
        for &successor in function.scheduled.successors(block) {
            set.iter_mut().zip(self.live_in(successor)).for_each(|(word, more)| *word |= more);
        }
    }

    /// The values of a set, by the present owners of its bits.
    #[inline]
    pub fn members<'a>(&'a self, set: &'a [u64]) -> impl Iterator<Item = Value> + 'a {
        bits(set).map(|bit| self.owners[bit])
    }

    /// The values that are live at the start of `block`, without those known to be idle before `position`.
    #[inline]
    pub fn wanted_before(&self, block: BlockId, position: u32) -> impl Iterator<Item = Value> {
        bits(self.live_in(block)).filter(move |&bit| self.idle_until[bit] < position).map(|bit| self.owners[bit])
    }

    #[inline]
    pub fn set_owner(&mut self, bit: u16, value: Value) {
        if let Some(owner) = self.owners.get_mut(bit as usize) {
            (*owner, self.idle_until[bit as usize]) = (value, 0);
        }
    }

    /// In SSA form one backward pass and one over the loops suffice: what is live at a header is live in all its loop.
    pub fn compute<T: Target>(&mut self, function: Function<'_>, lir: &Lir<T>, values: &mut Table<Value, Interval>) {
        let scheduled = function.scheduled;
        self.assign_bits(scheduled.block_count(), values);
        let words = self.words();
        self.sets.clear();
        self.sets.resize(scheduled.block_count() * words, 0);
        self.owners.resize(words * 64, Value::NONE);
        self.idle_until.resize(words * 64, 0);
        self.kept.compute(lir, values, &self.exposed, words);
        if words == 0 {
            return;
        }
        for &Exposed { block, value } in &self.exposed {
            put(&mut self.sets[block.index() * words..][..words], values[value].bit, true);
        }
        let mut defined = self.crossing.iter().rev().map(|&value| &values[value]).peekable();
        for block in scheduled.blocks().rev() {
            self.kept.add_to(&mut self.sets[block.index() * words..][..words], block);
            for &successor in scheduled.successors(block).iter().filter(|&&successor| successor > block) {
                include(&mut self.sets, words, block, successor);
            }
            while let Some(interval) = defined.next_if(|interval| interval.block == block) {
                put(&mut self.sets[block.index() * words..][..words], interval.bit, false);
            }
        }
        for block in scheduled.blocks() {
            let flow = &function.flow.blocks[block];
            let header = if flow.header == block { flow.parent } else { flow.header };
            if header != BlockId::NONE {
                include(&mut self.sets, words, block, header);
            }
        }
    }

    /// Colours the intervals, by whole blocks.
    fn assign_bits(&mut self, blocks: usize, values: &mut Table<Value, Interval>) {
        self.float_words.clear();
        self.next_expiring.clear();
        self.free.iter_mut().for_each(Vec::clear);
        self.expiring.reset(blocks, NO_BIT);
        let mut expired = 0;
        for &value in &self.crossing {
            let interval = &mut values[value];
            while expired < interval.block.0 {
                let mut bit = self.expiring[BlockId(expired)];
                while bit != NO_BIT {
                    self.free[usize::from(self.float_words[bit as usize / 64])].push(bit);
                    bit = self.next_expiring[bit as usize];
                }
                expired += 1;
            }
            let (free, opened) = (&mut self.free[usize::from(interval.is_float)], self.next_expiring.len());
            if free.is_empty() && opened < MAX_WORDS * 64 {
                free.extend((opened as u16..opened as u16 + 64).rev());
                self.float_words.push(interval.is_float);
                self.next_expiring.resize(opened + 64, NO_BIT);
            }
            if let Some(bit) = free.pop() {
                interval.bit = bit;
                self.next_expiring[bit as usize] = std::mem::replace(&mut self.expiring[interval.last_block], bit);
            }
        }
    }
}

#[inline]
fn include(sets: &mut [u64], words: usize, block: BlockId, other: BlockId) {
    for word in 0..words {
        sets[block.index() * words + word] |= sets[other.index() * words + word];
    }
}
