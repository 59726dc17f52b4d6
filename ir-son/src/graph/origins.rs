//! The origins of the nodes that no visit accounts for.

use shoreline_ir_core::{EqualOrigins, Id, Opcode, Origin};

use super::{Graph, NodeId, Storage, is_control};

/// How many nodes are searched for the end of a block.
const LONGEST_BLOCK: usize = 256;

impl<S: Storage> Graph<S> {
    /// `old` is about to be replaced: as a value by `value`, and as whatever else it is by nodes up to `newest`.
    #[cold]
    pub(crate) fn pass_origin_on(&mut self, old: NodeId, value: NodeId, newest: NodeId, equals: &mut EqualOrigins) {
        let next: usize = self.len();
        self.origins.replace(old, newest, next);
        if self.opcode(value) == self.opcode(old) {
            equals.join(self.opcode(old), self.origins.of(old), self.origins.of(value));
        }
    }

    /// Of the origins that a clone stands for, gives it the last before `user`. If that is a phi, the use is at the
    /// end of the block whose last control is `control`.
    #[cold]
    pub(crate) fn place_clone_origin(&mut self, clone: NodeId, user: NodeId, control: NodeId, equals: &EqualOrigins) {
        let limit: Origin =
            if self.opcode(user) == Opcode::Phi { self.end_of_block(control) } else { self.origins.of(user) };
        let origin: Origin = equals.last_up_to(self.opcode(clone), self.origins.of(clone), limit);
        self.origins.set(clone, origin);
    }

    /// A jump has no node, but the builder starts the next block right after it. The empty block on a branch's edge
    /// starts together with the merge that it leads to, and in the source is only that branch.
    fn end_of_block(&self, control: NodeId) -> Origin {
        let mut later = (control.index() + 1..self.len()).take(LONGEST_BLOCK).map(NodeId::new);
        let next: Option<Origin> = later.find(|&node| is_control(self.op(node))).map(|node| self.origins.of(node));
        match next {
            Some(next) if next != self.origins.of(control) => next,
            _ if self.opcode(control) == Opcode::Proj => self.origins.of(self.control(control)),
            _ => self.origins.of(control),
        }
    }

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
