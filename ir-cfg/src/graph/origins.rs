//! The origins of the operations that no visit accounts for.

use shoreline_ir_core::{EqualOrigins, Origin, Table};

use super::{Graph, OpId};

impl Graph {
    /// An operation that was emitted outside any visit takes the origin of the one of `input` that `mapping` says it
    /// stands for. Otherwise it is taken for a part of the next.
    #[cold]
    pub(crate) fn complete_origins(&mut self, input: &Graph, mapping: &Table<OpId, OpId>, equals: &mut EqualOrigins) {
        self.origins.begin(self.len(), Origin::NONE);
        for old in mapping.ids().filter(|&old| mapping[old] != OpId::NONE) {
            let (new, origin): (OpId, Origin) = (mapping[old], input.origins.of(old));
            self.origins.fill(new, origin);
            if self.opcode(new) == input.opcode(old) {
                equals.join(self.opcode(new), self.origins.of(new), origin);
            }
        }
        for id in self.ids().rev() {
            self.origins.fill(id, self.origins.of(OpId(id.0 + 1)));
        }
    }
}
