//! Gives each reference, tagged value and shape a new name, a Cast, below every guard and branch that tests it.
//!
//! This is SSA renaming. A table holds the current name of each value as the walk goes down the dominator tree. Where
//! all the edges of a merge have narrowed a value, its name becomes a phi of theirs, so that the join is known too.
//!
//! ```text
//! guard = TrapIf IsNull x          guard = TrapIf IsNull x
//! TrapIf IsType[0] x         =>    TrapIf Cast[Outcome](IsType[0] x, Cast[Tested fails](x) control guard)
//! ```

use std::iter::successors;

use shoreline_ir_core::lattice::{Lattice, MOST_MERGED};
use shoreline_ir_core::{CastKind, Id, Opcode, Operator, SnapshotTable, State, Table, Type, View};
use smallvec::SmallVec;

use super::cast;
use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{Graph, NodeId, Shape, Storage, value_phi};

/// How many Casts of one value are searched for one that is far enough up.
const LONGEST_SEARCH: usize = 32;

#[derive(Default)]
pub struct Narrowing {
    /// [`NodeId::NONE`] for a value that still has its own name.
    names: SnapshotTable<NodeId>,
    keys: usize,
    at_end: Table<Block, State>,
}

impl Narrowing {
    pub fn reset(&mut self, flow: &Flow) {
        self.names.reset(0, NodeId::NONE);
        self.keys = 0;
        self.at_end.reset(flow.blocks.len(), State::INITIAL);
    }

    pub fn bytes(&self) -> usize {
        self.names.bytes() + self.at_end.bytes()
    }

    /// The name of `value` where the walk is.
    #[inline]
    pub fn name(&self, value: NodeId) -> NodeId {
        if value.index() < self.keys { or_own(self.names.get(value.index()), value) } else { value }
    }

    /// Goes to the start of `block`. All its forward predecessors have been left.
    pub fn enter<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, block: Block) {
        let (head, dominator): (NodeId, Block) = (flow.blocks[block].head, flow.tree[block].parent);
        if self.names.is_overdrawn() {
            return self.names.restore(State::INITIAL);
        }
        if editor.graph.opcode(head) != Opcode::Region {
            return self.names.restore(self.at_end[dominator]);
        }
        let states: SmallVec<[State; 8]> = flow.predecessors(block).iter().map(|&from| self.at_end[from]).collect();
        let mut merged: usize = 0;
        let merge = |key: usize, names: &[NodeId]| -> NodeId {
            let (graph, value): (&Graph<S>, NodeId) = (editor.graph, NodeId::new(key));
            let is_above = |&name: &NodeId| name == value || flow.dominates(flow.block_of(graph.control(name)), block);
            let is_intact = |&name: &NodeId| !graph.is_dead(value) && !graph.is_dead(name);
            let earlier = casts_of(graph, or_own(names[0], value)).take_while(is_intact).find(is_above);
            let Some(before) = earlier else { return NodeId::NONE };
            let adds_nothing = |&name: &NodeId| name == NodeId::NONE || name == before;
            if merged == MOST_MERGED || names.iter().any(adds_nothing) || are_both_outcomes(graph, names, before) {
                return if before == value { NodeId::NONE } else { before };
            }
            merged += 1;
            let ty: Type = graph.op(value).ty;
            let phi: NodeId = editor.add_phi(value_phi(ty), names, head);
            editor.add(Operator::cast_of(CastKind::Merged, ty, false), Shape::ANCHORED, &[before, phi, head])
        };
        if !self.names.merge_within(true, &states, |_| true, merge) {
            self.names.restore(State::INITIAL);
        }
    }

    pub fn leave(&mut self, block: Block) {
        self.at_end[block] = self.names.state();
    }

    /// Takes in that `condition` holds or fails from `control` on. If it is a test, this gives its subject.
    pub fn assume<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        lattice: &Lattice,
        control: NodeId,
        condition: NodeId,
        holds: bool,
    ) -> Option<NodeId> {
        let subject: NodeId = cast::test(lattice, editor.graph, condition)?.subject;
        self.rename(editor, subject, condition, control, holds);
        Some(subject)
    }

    /// Takes in that `check` has passed.
    pub fn pass<S: Storage>(&mut self, editor: &mut Editor<'_, S>, check: NodeId) {
        if Lattice::checked_type(editor.graph.op(check)).is_some() {
            self.rename(editor, editor.graph.input(check, 0), check, check, true);
        }
    }

    fn rename<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        value: NodeId,
        reason: NodeId,
        control: NodeId,
        holds: bool,
    ) {
        let op: Operator = editor.graph.op(value);
        if op.opcode != Opcode::Const {
            let cast: Operator = Operator::cast_of(CastKind::Tested, op.ty, holds);
            let name: NodeId = editor.add(cast, Shape::ANCHORED, &[self.name(value), reason, control]);
            self.keys = self.keys.max(value.index() + 1);
            self.names.grow(self.keys, NodeId::NONE);
            self.names.set(value.index(), name);
        }
    }
}

#[inline]
fn or_own(name: NodeId, value: NodeId) -> NodeId {
    if name == NodeId::NONE { value } else { name }
}

/// `name`, and then the names that its value had further and further up.
pub fn casts_of<S: Storage>(graph: &Graph<S>, name: NodeId) -> impl Iterator<Item = NodeId> {
    let earlier = |&name: &NodeId| (graph.opcode(name) == Opcode::Cast).then(|| graph.input(name, 0));
    successors(Some(name), earlier).take(LONGEST_SEARCH)
}

/// Whether `names` are `before` under the two outcomes of one test, which together say nothing.
fn are_both_outcomes<S: Storage>(graph: &Graph<S>, names: &[NodeId], before: NodeId) -> bool {
    let &[a, b] = names else { return false };
    graph.op(a) != graph.op(b) && graph.values(a) == graph.values(b) && graph.values(a).first() == Some(&before)
}
