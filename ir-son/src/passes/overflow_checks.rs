//! Lets overflow checks float while types are found, as `overflow_checks = "floating"` asks.
//!
//! A check becomes a pure node. Value numbering shares it among branches, and it has no place at which a branch could
//! narrow its operands: in `if (x < 42) return x + 1` it stays. A `Checkpoint` keeps it alive where the source had it.
//!
//! ```text
//! CheckedAdd a, b, state  control c    =>    sum = FloatingAdd a, b
//!                                            Checkpoint sum, state  control c
//! ```
//!
//! Afterwards it needs a place, and a frame state that is good there. It goes to the latest point that dominates its
//! Checkpoints, if an earlier exit's state can still be used: nothing has been written since, so the interpreter only
//! repeats some work. Otherwise each Checkpoint gets a copy.

use std::iter::successors;

use shoreline_ir_core::{Effects, Opcode, Operator, Type, View};

use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{DEAD, Graph, NodeId, Shape, Storage, is_merge};

const FLOATING: [Opcode; 3] = [Opcode::FloatingAdd, Opcode::FloatingSub, Opcode::FloatingMul];
/// How many control nodes are searched for a frame state.
const LONGEST_SEARCH: usize = 16;

pub fn release<S: Storage>(editor: &mut Editor<'_, S>) {
    for node in editor.graph.ids() {
        let op: Operator = editor.graph.op(node);
        if let Some(floating) = FLOATING.into_iter().find(|floating| floating.pinned_check() == Some(op.opcode)) {
            editor.visit(node);
            editor.rebuild(node, |editor, inputs| {
                let value: NodeId = editor.place(Operator::new(floating, Type::I32), &inputs[..2]);
                editor.place(Operator::deoptimising(Opcode::Checkpoint, Type::Void, op.reason()), &[value, inputs[2]]);
                value
            });
        }
    }
}

pub fn place<S: Storage>(editor: &mut Editor<'_, S>, flow: &Flow) {
    let graph: &Graph<S> = editor.graph;
    let mut checkpoints: Vec<NodeId> = graph.ids().filter(|&node| graph.opcode(node) == Opcode::Checkpoint).collect();
    checkpoints.sort_unstable_by_key(|&node| (graph.input(node, 0), flow.position(node)));
    let mut groups: Vec<&[NodeId]> = checkpoints.chunk_by(|&a, &b| graph.input(a, 0) == graph.input(b, 0)).collect();
    // A check is placed after those that it is computed from.
    groups.sort_unstable_by_key(|group| flow.position(group[0]));
    groups.into_iter().for_each(|group| place_one(editor, flow, group));
}

/// Places the check of these `checkpoints`, which are in the order of the dominator tree.
fn place_one<S: Storage>(editor: &mut Editor<'_, S>, flow: &Flow, checkpoints: &[NodeId]) {
    let value: NodeId = editor.graph.input(checkpoints[0], 0);
    editor.visit(value);
    let mut needed: Vec<NodeId> = Vec::new();
    let pinned: Option<Opcode> = editor.graph.opcode(value).pinned_check();
    for &checkpoint in checkpoints {
        let covers = |&earlier: &NodeId| flow.dominates(flow.block_of(earlier), flow.block_of(checkpoint));
        if pinned.is_none() || needed.last().is_some_and(covers) {
            editor.replace(checkpoint, DEAD);
        } else {
            needed.push(checkpoint);
        }
    }
    let Some((pinned, unchecked)) = pinned.zip(editor.graph.opcode(value).unchecked()) else { return };
    let check: Operator = Operator::deoptimising(pinned, Type::I32, editor.graph.op(needed[0]).reason());
    let [a, b] = [0, 1].map(|side| editor.graph.input(value, side));
    let blocks = needed.iter().map(|&checkpoint| flow.block_of(checkpoint));
    let common: Option<Block> =
        blocks.reduce(|all, block| flow.common_dominator(all, block)).filter(|_| needed.len() > 1);
    let fork: Option<NodeId> = common.and_then(|block| flow.controls(block).last().copied());
    let mut result: NodeId = DEAD;
    if let Some((fork, state)) = fork.and_then(|fork| Some((fork, state_before(editor.graph, fork)?))) {
        result = editor.add(check, Shape::ANCHORED, &[a, b, state, editor.graph.control(fork)]);
        editor.set_input(fork, editor.graph.inputs(fork).len() - 1, result);
        needed.iter().for_each(|&checkpoint| editor.replace(checkpoint, DEAD));
    } else {
        for &checkpoint in &needed {
            editor.rebuild(checkpoint, |editor, inputs| {
                result = editor.place(check, &[a, b, inputs[1]]);
                result
            });
        }
        if needed.len() > 1 {
            result = editor.place(Operator::new(unchecked, Type::I32), &[a, b]);
        }
    }
    editor.enqueue(result);
    editor.replace(value, result);
}

/// The frame state of an exit in the block that `fork` ends, if nothing is written between the two.
fn state_before<S: Storage>(graph: &Graph<S>, fork: NodeId) -> Option<NodeId> {
    let earlier = |&control: &NodeId| {
        (!is_merge(graph.opcode(control)) && graph.opcode(control) != Opcode::Proj).then(|| graph.control(control))
    };
    let writes = |node: NodeId| graph.op(node).has(Effects::WRITES.with(Effects::CALLS));
    let pins_no_write = |&control: &NodeId| {
        !writes(control) && !graph.users(control).any(|user| writes(user) && graph.control(user) == control)
    };
    let controls = successors(earlier(&fork), earlier).take(LONGEST_SEARCH).take_while(|&control| control != DEAD);
    let exit: NodeId = controls.take_while(pins_no_write).find(|&control| graph.op(control).has(Effects::DEOPTS))?;
    graph.values(exit).last().copied()
}
