//! Gives every access its memory state afresh, after inlining.
//!
//! A call takes all memory and gives one state, so its edges do not say which state is whose. Its callee may also store
//! to a class that has had no slice of its own, which then needs states and phis throughout the caller.
//!
//! Control says all that is missing. Every access has the control at which the source had it, and the accesses of one
//! control come from one body, so the edges among them are still right. One walk over the blocks therefore rebuilds all
//! other edges and the phis, as the builder would have made them. It costs the number of slices for each block and call.

use shoreline_ir_core::{AliasClass, AliasSet, Effects, Opcode, Operator, Table};
use smallvec::SmallVec;

use crate::build::Slices;
use crate::editor::{Editor, Memories};
use crate::flow::{Block, Flow};
use crate::graph::{DEAD, NodeId, START, Shape, Storage, is_control, is_phi};

#[derive(Default)]
pub struct MemoryThreader {
    slices: Slices,
    /// The state of each slice at the present position; and at the end of each block so far, in their order.
    current: Vec<NodeId>,
    at_ends: Vec<NodeId>,
    old_phis: Vec<NodeId>,
    /// Each with its header's block and its slice.
    loop_phis: Vec<(NodeId, Block, usize)>,
    pinned: Vec<NodeId>,
    /// Whether a later access of the same control has taken a node's place as the state.
    is_superseded: Table<NodeId, bool>,
}

impl MemoryThreader {
    pub fn run<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow) {
        let mut stored: AliasSet = AliasSet::EMPTY;
        for node in editor.graph.ids() {
            let op: Operator = editor.graph.op(node);
            if op.has(Effects::WRITES) {
                stored = stored.union(op.writes());
            } else if op.opcode == Opcode::MemoryPhi {
                self.old_phis.push(node);
            }
        }
        self.slices.reset(stored, editor.graph.is_chained);
        self.is_superseded.reset(editor.graph.len(), false);
        self.at_ends.clear();
        for &block in &flow.order {
            self.enter(editor, flow, block);
            for &control in flow.controls(block) {
                editor.visit(control);
                self.thread_control(editor, control);
                self.thread_pinned(editor, control);
            }
            self.at_ends.extend_from_slice(&self.current);
        }
        while let Some((phi, header, slice)) = self.loop_phis.pop() {
            editor.set_input(phi, 1, self.at_end(flow, flow.predecessors(header)[1])[slice]);
        }
        for phi in self.old_phis.drain(..) {
            editor.enqueue(editor.graph.control(phi));
            editor.kill(phi);
        }
        editor.meter.side_tables(size_of_val(self.at_ends.as_slice()) + self.is_superseded.bytes());
    }

    fn at_end(&self, flow: &Flow, block: Block) -> &[NodeId] {
        let count: usize = self.slices.classes.len();
        &self.at_ends[flow.blocks[block].rank as usize * count..][..count]
    }

    fn enter<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow, block: Block) {
        let (head, predecessors): (NodeId, &[Block]) = (flow.blocks[block].head, flow.predecessors(block));
        self.current.clear();
        let mut phis: SmallVec<[NodeId; 8]> = SmallVec::new();
        for slice in 0..self.slices.classes.len() {
            let op: Operator = Operator::memory_phi(self.slices.classes[slice]);
            let state: NodeId = match *predecessors {
                [] => START,
                // The peepholes remove those that the loop leaves alone.
                [entry, _] if editor.graph.opcode(head) == Opcode::Loop => {
                    let phi: NodeId = editor.add_phi(op, &[self.at_end(flow, entry)[slice], DEAD], head);
                    self.loop_phis.push((phi, block, slice));
                    phi
                }
                _ => {
                    let mut inputs: SmallVec<[NodeId; 8]> =
                        predecessors.iter().map(|&from| self.at_end(flow, from)[slice]).collect();
                    if inputs.iter().all(|&input| input == inputs[0]) {
                        inputs[0]
                    } else {
                        inputs.push(head);
                        editor.add_or_share_memory_phi(op, &inputs, &mut phis)
                    }
                }
            };
            self.current.push(state);
        }
    }

    fn slice_of(&self, op: Operator) -> usize {
        if op.has(Effects::READS.with(Effects::WRITES)) { self.slices.of(op.alias_class()) } else { 0 }
    }

    fn thread_control<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId) {
        let op: Operator = editor.graph.op(node);
        if editor.graph.shape(node) == Shape::MERGE || editor.graph.effects(node).is_empty() {
            return;
        }
        if editor.graph.is_chained || op.has(Effects::WRITES) {
            let slice: usize = self.slice_of(op);
            return set_memory(editor, node, std::mem::replace(&mut self.current[slice], node));
        }
        let (write_once, mut memories): (usize, Memories) = (self.slices.of(AliasClass::WRITE_ONCE), Memories::new());
        for (_, state) in self.current.iter_mut().enumerate().filter(|&(slice, _)| slice != write_once) {
            let before: NodeId = std::mem::replace(state, node);
            if !memories.contains(&before) {
                memories.push(before);
            }
        }
        let (values, control) = (editor.graph.values(node).iter().copied(), editor.graph.control(node));
        let inputs: SmallVec<[NodeId; 16]> = values.chain(memories.iter().copied()).chain([control]).collect();
        editor.set_inputs(node, &inputs);
        editor.graph.set_shape(node, Shape::new(memories.len(), true));
    }

    /// The first accesses of each slice take the present state, and its last store becomes that.
    fn thread_pinned<S: Storage>(&mut self, editor: &mut Editor<'_, S>, control: NodeId) {
        let is_pinned = |editor: &Editor<'_, S>, node: NodeId| {
            let op: Operator = editor.graph.op(node);
            !is_control(op) && !is_phi(op.opcode) && editor.graph.control(node) == control
        };
        let gives_memory = |editor: &Editor<'_, S>, node: NodeId| {
            editor.graph.is_chained || editor.graph.op(node).has(Effects::WRITES)
        };
        self.pinned.clear();
        let accesses = editor.graph.users(control).filter(|&user| is_pinned(editor, user));
        self.pinned.extend(accesses.filter(|&user| !editor.graph.effects(user).is_empty()));
        for &access in &self.pinned {
            editor.visit(access);
            let before: NodeId = editor.graph.effect(access);
            if is_pinned(editor, before) {
                self.is_superseded[before] |= gives_memory(editor, access);
            } else {
                set_memory(editor, access, self.current[self.slice_of(editor.graph.op(access))]);
            }
        }
        for &last in self.pinned.iter().filter(|&&access| gives_memory(editor, access) && !self.is_superseded[access]) {
            let slice: usize = self.slice_of(editor.graph.op(last));
            self.current[slice] = last;
        }
    }
}

fn set_memory<S: Storage>(editor: &mut Editor<'_, S>, node: NodeId, state: NodeId) {
    if editor.graph.effect(node) != state {
        editor.set_input(node, editor.graph.values(node).len(), state);
    }
}
