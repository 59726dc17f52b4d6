//! The lifetimes of the values that shared states keep in their slots.
//!
//! A site uses a shared state as it would a value, and a shared state uses its inputs where it is defined. Each input then
//! lasts at least as long as the state. For the live sets, a state is the set of the bits of all the values below it. A
//! block that names it counts as reading them at its very end, from their slots.

use shoreline_ir_core::{BlockId, Id, Table, Value};

use super::live_sets::{self, Exposed};
use super::liveness::Interval;
use crate::Target;
use crate::lir::Lir;

/// Marks the kept values, and makes them last as long as the states above them.
pub fn prolong<T: Target>(lir: &Lir<T>, values: &mut Table<Value, Interval>) {
    for state in &lir.shared_states {
        let Interval { end, last_block, .. } = values[state.value];
        for input in lir.list(state.operands()) {
            let interval: &mut Interval = &mut values[input.value];
            (interval.end, interval.last_block) = (interval.end.max(end), interval.last_block.max(last_block));
            interval.is_kept = true;
        }
    }
}

/// For each block, the set of the kept values that it names.
#[derive(Default)]
pub struct KeptSets {
    words: usize,
    of_states: Vec<u64>,
    of_blocks: Vec<u64>,
}

impl KeptSets {
    pub fn compute<T: Target>(
        &mut self,
        lir: &Lir<T>,
        values: &Table<Value, Interval>,
        exposed: &[Exposed],
        words: usize,
    ) {
        self.words = if lir.shared_states.is_empty() { 0 } else { words };
        self.of_states.clear();
        self.of_blocks.clear();
        if self.words == 0 {
            return;
        }
        self.of_states.resize(lir.shared_states.len() * words, 0);
        self.of_blocks.resize(lir.blocks.len() * words, 0);
        for (index, state) in lir.shared_states.iter().enumerate().rev() {
            let (set, earlier) = self.of_states[index * words..].split_at_mut(words);
            lir.list(state.kept).iter().for_each(|kept| live_sets::put(set, values[kept.value].bit, true));
            for inner in lir.list(state.shared).iter().filter_map(|inner| lir.shared_index(inner.value)) {
                unite(set, &earlier[(inner - index - 1) * words..]);
            }
        }
        for &Exposed { block, value } in exposed {
            if let Some(index) = lir.shared_index(value) {
                unite(&mut self.of_blocks[block.index() * words..][..words], &self.of_states[index * words..]);
            }
        }
    }

    /// Adds the kept values that `block` names to `set`.
    #[inline]
    pub fn add_to(&self, set: &mut [u64], block: BlockId) {
        unite(set, &self.of_blocks[block.index() * self.words..][..self.words]);
    }
}

#[inline]
fn unite(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, more)| *word |= more);
}
