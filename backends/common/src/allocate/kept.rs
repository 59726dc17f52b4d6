//! The lifetimes of the values that shared states keep in their slots.
//!
//! A kept value lasts as long as any site names a state above it. It is read from its slot, so that says nothing about
//! registers, and the backward walk only prolongs its interval. But it must keep other members of its web out of that slot.
//! So afterwards a block that names a state counts as reading all the values below it, at its very end.

use shoreline_ir_core::{BlockId, Id, Table, Value};

use super::live_sets::{self, LiveSets, unite};
use super::liveness::Interval;
use crate::lir::Lir;
use crate::{Function, Target};

/// A block's mention of a shared state.
#[derive(Clone, Copy)]
pub struct Mention {
    pub block: BlockId,
    pub state: Value,
}

/// For each block, the set of the kept values that it names.
#[derive(Default)]
pub struct KeptSets {
    pub mentions: Vec<Mention>,
    words: usize,
    of_states: Vec<u64>,
    of_blocks: Vec<u64>,
}

impl KeptSets {
    /// Also adds the kept values to `sets`, along forward edges. `crossing` are the values with bits, last first.
    pub fn compute<T: Target>(
        &mut self,
        function: Function<'_>,
        lir: &Lir<T>,
        values: &Table<Value, Interval>,
        crossing: &[Value],
        sets: &mut LiveSets,
    ) {
        let words: usize = if self.mentions.is_empty() { 0 } else { sets.words() };
        self.words = words;
        self.of_states.clear();
        self.of_blocks.clear();
        if words == 0 {
            return;
        }
        self.of_states.resize(lir.shared_states.len() * words, 0);
        self.of_blocks.resize(lir.blocks.len() * words, 0);
        for (index, state) in lir.shared_states.iter().enumerate().rev() {
            let (set, earlier) = self.of_states[index * words..].split_at_mut(words);
            lir.list(state.kept).iter().for_each(|kept| _ = live_sets::put(set, values[kept.value].bit, true));
            for inner in lir.list(state.shared).iter().filter_map(|inner| lir.shared_index(inner.value)) {
                unite(set, &earlier[(inner - index - 1) * words..][..words]);
            }
        }
        for Mention { block, state } in self.mentions.drain(..) {
            if let Some(index) = lir.shared_index(state) {
                unite(&mut self.of_blocks[block.index() * words..][..words], &self.of_states[index * words..][..words]);
            }
        }
        let mut defined = crossing.iter().map(|&value| &values[value]).peekable();
        let mut live: live_sets::Set = Default::default();
        for block in function.scheduled.blocks().rev().filter(|&block| !lir.blocks[block].is_bare) {
            let is_latch: bool = function.flow.blocks[block].join <= block;
            sets.live_into(if is_latch { &[] } else { function.scheduled.successors(block) }, &mut live);
            self.add_to(&mut live, block);
            while let Some(interval) = defined.next_if(|interval| interval.block == block) {
                live_sets::put(&mut live, interval.bit, false);
            }
            unite(sets.live_in_mut(block), &live[..words]);
        }
    }

    /// Adds the kept values that `block` names to `set`.
    #[inline]
    pub fn add_to(&self, set: &mut [u64], block: BlockId) {
        unite(set, &self.of_blocks[block.index() * self.words..][..self.words]);
    }
}
