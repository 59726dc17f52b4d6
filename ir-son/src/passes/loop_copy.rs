//! Copying one iteration of a loop, which peeling and unrolling both do.
//!
//! The sea does not say which nodes are in a loop, nor where its values are used afterwards. So for the loops that the
//! shared budgets pick, the builder routes every exit through a Region with phis, as TurboFan does with `LoopExit`. The
//! body is then all that depends on the header short of those, and a copy only adds an input to each of them.

use shoreline_ir_core::bytecode::LoopPlan;
use shoreline_ir_core::{Effects, Id, Operator, View};
use smallvec::SmallVec;

use super::{loop_peeling, loop_unrolling};
use crate::editor::Editor;
use crate::graph::{END, NodeId, Storage, is_phi};

/// A loop as the builder left it. Its body is among the nodes from `header` to `exits_start`, and its exits follow.
#[derive(Clone, Copy)]
pub struct ClosedLoop {
    pub header: NodeId,
    pub exits_start: NodeId,
    pub end: NodeId,
    pub plan: LoopPlan,
}

/// The input of the header and of its phis that a copy starts from, and that then comes from the copy instead.
#[derive(Clone, Copy)]
pub enum Side {
    Entry = 0,
    BackEdge = 1,
}

#[derive(Default)]
pub struct LoopCopier {
    /// The copy of each node from the header on, which is itself if it is invariant.
    copies: Vec<NodeId>,
    /// The header and its phis, with their back-edge inputs before any copy was made.
    back_edges: Vec<(NodeId, NodeId)>,
}

impl LoopCopier {
    /// Peels and unrolls as the loops' plans say.
    pub fn copy_all<S: Storage>(&mut self, editor: &mut Editor<'_, S>, loops: &[ClosedLoop]) {
        for &body in loops {
            self.begin(editor, body);
            loop_peeling::peel(editor, self, body);
            loop_unrolling::unroll(editor, self, body);
        }
    }

    fn begin<S: Storage>(&mut self, editor: &Editor<'_, S>, body: ClosedLoop) {
        self.back_edges.clear();
        let merges = editor.graph.phis(body.header).chain([body.header]);
        self.back_edges.extend(merges.map(|node| (node, editor.graph.input(node, 1))));
    }

    fn copy_of(&self, body: ClosedLoop, node: NodeId) -> NodeId {
        self.copies.get(node.index().wrapping_sub(body.header.index())).copied().unwrap_or(node)
    }

    /// Puts a copy of the body on one edge into the header.
    pub fn copy<S: Storage>(&mut self, editor: &mut Editor<'_, S>, body: ClosedLoop, side: Side) {
        self.copies.clear();
        for node in (body.header.0..body.exits_start.0).map(NodeId) {
            editor.visit(node);
            let op: Operator = editor.graph.op(node);
            if node == body.header || (is_phi(op.opcode) && editor.graph.control(node) == body.header) {
                self.copies.push(editor.graph.input(node, side as usize));
                continue;
            }
            let inputs: SmallVec<[NodeId; 8]> =
                editor.graph.inputs(node).iter().map(|&input| self.copy_of(body, input)).collect();
            if *inputs == *editor.graph.inputs(node) {
                self.copies.push(node);
                continue;
            }
            let copy: NodeId = editor.add(op, editor.graph.shape(node), &inputs);
            if op.has(Effects::ENDS) && !op.opcode.is_fork() {
                editor.graph.push_input(END, copy);
            }
            editor.meter.built(op);
            editor.enqueue(copy);
            self.copies.push(copy);
        }
        for &(node, back_edge) in &self.back_edges {
            editor.set_input(node, side as usize, self.copy_of(body, back_edge));
        }
        for exit in (body.exits_start.0..body.end.0).map(NodeId) {
            let Some(&inside) = editor.graph.inputs(exit).first() else { continue };
            editor.graph.push_input(exit, self.copy_of(body, inside));
            if is_phi(editor.graph.opcode(exit)) {
                // The phi's Region must stay its last input.
                let last: usize = editor.graph.inputs(exit).len() - 1;
                let region: NodeId = editor.graph.input(exit, last - 1);
                editor.graph.set_input(exit, last - 1, self.copy_of(body, inside));
                editor.graph.set_input(exit, last, region);
            }
            editor.enqueue(exit);
        }
    }
}
