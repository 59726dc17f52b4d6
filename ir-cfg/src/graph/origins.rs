//! Completes the table of origins after a phase.

use shoreline_ir_core::{Origin, Table};

use super::{Graph, OpId};

impl Graph {
    /// An operation that was emitted outside any visit takes the origin of the one of `input` that `mapping` says it
    /// stands for. Otherwise it is taken for a part of the next.
    #[cold]
    pub(crate) fn complete_origins(&mut self, input: &Graph, mapping: &Table<OpId, OpId>) {
        self.origins.begin(self.len(), Origin::NONE);
        for old in mapping.ids().filter(|&old| mapping[old] != OpId::NONE) {
            self.origins.fill(mapping[old], input.origins.of(old));
        }
        for id in self.ids().rev() {
            self.origins.fill(id, self.origins.of(OpId(id.0 + 1)));
        }
    }
}
