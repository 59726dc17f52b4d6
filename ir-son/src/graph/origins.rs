//! Completes the table of origins after a phase.

use shoreline_ir_core::{Id, Origin};

use super::{Graph, NodeId, Storage};

impl<S: Storage> Graph<S> {
    /// A node from number `first` on that was made outside any visit, and replaced nothing, takes the origin of an input.
    #[cold]
    pub(crate) fn complete_origins(&mut self, first: usize) {
        self.origins.begin(self.len(), Origin::NONE);
        for node in (first..self.len()).map(NodeId::new) {
            let inputs = self.inputs(node).iter().filter(|&&input| !self.inputs(input).is_empty());
            let known: Option<Origin> = inputs.map(|&input| self.origins.of(input)).find(|&it| it != Origin::NONE);
            self.origins.fill(node, known.unwrap_or(Origin::NONE));
        }
    }
}
