//! The peephole driver: applies the shared rules, value numbering and the rules of control to every queued node,
//! until none is left. A change queues the users that it may affect.

use shoreline_ir_core::{Effects, Inputs, Opcode, Operator, Rewriter, Rule, Type, View, rules};
use smallvec::SmallVec;

use crate::editor::Editor;
use crate::graph::{DEAD, Graph, NodeId, Storage, is_phi};

type Nodes = SmallVec<[NodeId; 8]>;

pub fn simplify<S: Storage>(editor: &mut Editor<'_, S>) {
    editor.collect();
    while let Some(node) = editor.state.worklist.pop(editor.graph) {
        reduce(editor, node);
        editor.collect();
    }
}

/// Visits one node.
pub fn reduce<S: Storage>(editor: &mut Editor<'_, S>, node: NodeId) {
    let op: Operator = editor.graph.op(node);
    if op.opcode == Opcode::Dead {
        return;
    }
    editor.visit(node);
    editor.meter.peephole_visit();
    match op.opcode {
        Opcode::Const | Opcode::Start | Opcode::End | Opcode::Proj => {}
        Opcode::Region | Opcode::Loop => merge(editor, node),
        Opcode::Phi | Opcode::MemoryPhi => phi(editor, node),
        Opcode::Branch | Opcode::Switch => branch(editor, node, op),
        Opcode::CallIndirect | Opcode::TailCallIndirect => operation(editor, node, op),
        _ if op.has(Effects::ENDS.with(Effects::CALLS)) => {}
        _ => operation(editor, node, op),
    }
}

/// Replaces `node` with `value`, and at once simplifies the pure nodes that this affects, so that a pass which walks
/// the graph sees equal addresses and conditions as equal. Control is left alone.
pub fn replace_and_propagate<S: Storage>(editor: &mut Editor<'_, S>, node: NodeId, value: NodeId) {
    let is_floating = |op: Operator| op.is_pure() && !is_phi(op.opcode) && op.ty != Type::Void;
    let mut stack: Nodes = editor.graph.users(node).filter(|&user| is_floating(editor.graph.op(user))).collect();
    editor.changed();
    editor.replace(node, value);
    while let Some(user) = stack.pop() {
        let (op, before): (Operator, usize) = (editor.graph.op(user), stack.len());
        if op.opcode != Opcode::Dead {
            stack.extend(editor.graph.users(user).filter(|&next| is_floating(editor.graph.op(next))));
            reduce(editor, user);
            if !editor.graph.is_dead(user) {
                stack.truncate(before);
            }
        }
    }
}

/// Counts a change that no [`Rule`] names.
#[inline]
fn changed<S: Storage>(editor: &mut Editor<'_, S>) {
    editor.changed();
    editor.meter.peephole_change();
}

fn operation<S: Storage>(editor: &mut Editor<'_, S>, node: NodeId, op: Operator) {
    let values: Inputs<NodeId> = Inputs::from_slice(editor.graph.values(node));
    if let Some(reduction) = rules::reduce(editor, op, &values) {
        editor.apply(node, reduction);
    } else if !editor.graph.is_fixed(op) {
        if rules::is_seen_through(editor, node, op) {
            editor.enqueue_users(node);
        }
        share(editor, node, op);
    } else if !op.has(Effects::REQUIRED)
        && !editor.graph.users(node).any(|user| editor.graph.values(user).contains(&node))
    {
        // A load that only the effect chain holds.
        changed(editor);
        editor.replace(node, DEAD);
    }
}

fn share<S: Storage>(editor: &mut Editor<'_, S>, node: NodeId, op: Operator) {
    if editor.may_share(op)
        && let Some(equal) = editor.state.numbers.find_or_add(editor.graph, op, editor.graph.inputs(node), node)
        && equal != node
        && editor.meter.step(Rule::ValueNumber)
    {
        editor.changed();
        editor.replace_by_kind(node, equal, equal, DEAD);
    }
}

/// A phi that merges one value, besides itself, is that value.
fn phi<S: Storage>(editor: &mut Editor<'_, S>, node: NodeId) {
    let inputs: &[NodeId] = editor.graph.inputs(node);
    let (merged, merge): (&[NodeId], NodeId) = (&inputs[..inputs.len() - 1], inputs[inputs.len() - 1]);
    if merged.contains(&DEAD) {
        return;
    }
    if merged.iter().all(|&input| input == merged[0] || input == node) && merged[0] != node {
        let only: NodeId = before_idle_loops(editor.graph, node, merged[0]);
        changed(editor);
        editor.replace_by_kind(node, only, only, DEAD);
        editor.enqueue(merge);
    } else {
        share(editor, node, editor.graph.op(node));
    }
}

/// Looks past the phis of the loops around that get only `phi` back. Dissolving a nest of those from the inside would
/// hand all their users outwards, loop by loop.
fn before_idle_loops<S: Storage>(graph: &Graph<S>, phi: NodeId, mut value: NodeId) -> NodeId {
    while is_phi(graph.opcode(value))
        && let &[entry, back, header] = graph.inputs(value)
        && back == phi
        && ![DEAD, phi, value].contains(&entry)
        && graph.opcode(header) == Opcode::Loop
    {
        value = entry;
    }
    value
}

/// Drops the dead inputs of a merge and of its phis, and dissolves it when only one is left.
fn merge<S: Storage>(editor: &mut Editor<'_, S>, node: NodeId) {
    let inputs: &[NodeId] = editor.graph.inputs(node);
    if inputs.len() > 1 && !inputs.contains(&DEAD) {
        return empty_diamond(editor, node);
    }
    let live: SmallVec<[usize; 8]> = (0..inputs.len()).filter(|&position| inputs[position] != DEAD).collect();
    editor.state.shrunk_merges += 1;
    let is_unreachable: bool = live.is_empty() || (editor.graph.opcode(node) == Opcode::Loop && inputs[0] == DEAD);
    changed(editor);
    if is_unreachable {
        return editor.mark_unreachable(node);
    }
    let mut phis: Nodes = editor.graph.phis(node).collect();
    phis.sort_unstable();
    phis.dedup();
    if let [only] = *live {
        for phi in phis {
            if let Some(&input) = editor.graph.inputs(phi).get(only) {
                editor.replace_by_kind(phi, input, input, DEAD);
            }
        }
        let control: NodeId = editor.graph.input(node, only);
        return editor.replace_by_kind(node, DEAD, DEAD, control);
    }
    editor.graph.control_version += 1;
    for user in phis.into_iter().chain([node]) {
        let kept = live.iter().map(|&position| editor.graph.input(user, position));
        let kept: Nodes = kept.chain((user != node).then_some(node)).collect();
        editor.set_inputs(user, &kept);
        editor.enqueue(user);
    }
}

/// Removes a branch whose arms do nothing and meet again.
fn empty_diamond<S: Storage>(editor: &mut Editor<'_, S>, region: NodeId) {
    let graph = &*editor.graph;
    let &[left, right] = graph.inputs(region) else { return };
    let is_empty = |arm: NodeId| graph.opcode(arm) == Opcode::Proj && graph.use_count(arm) == 1;
    let branch: NodeId = graph.control(left);
    if editor.switches.dead_code
        && is_empty(left)
        && is_empty(right)
        && graph.control(right) == branch
        && graph.opcode(branch) == Opcode::Branch
        && graph.phis(region).next().is_none()
    {
        changed(editor);
        editor.replace_by_kind(region, DEAD, DEAD, editor.graph.control(branch));
        [left, right, branch].into_iter().for_each(|node| editor.kill(node));
    }
}

fn branch<S: Storage>(editor: &mut Editor<'_, S>, node: NodeId, op: Operator) {
    let selector: NodeId = editor.graph.input(node, 0);
    if let Some(bits) = editor.bits(selector) {
        if editor.allow(Rule::ConstantBranch) {
            take_successor(editor, node, successor(editor, op, bits));
        }
    } else if op.opcode == Opcode::Branch {
        let (condition, is_negated) = rules::strip_condition(editor, selector);
        if condition != selector {
            editor.changed();
            editor.set_input(node, 0, condition);
        }
        if is_negated {
            editor.graph.set_operator(node, Operator::branch(op.likelihood().opposite()));
            editor.graph.control_version += 1;
            for arm in editor.graph.users(node).collect::<Nodes>() {
                let other: u32 = editor.graph.op(arm).successor() ^ 1;
                editor.graph.set_operator(arm, Operator::projection(other));
            }
        }
    }
}

/// Where a `Branch` or `Switch` goes on a constant.
pub fn successor<S: Storage>(editor: &Editor<'_, S>, op: Operator, bits: u64) -> u32 {
    match op.opcode {
        Opcode::Branch => u32::from(bits == 0),
        _ => editor.unit().switch_table(op).successor(bits),
    }
}

/// Removes a branch that always goes one way.
pub fn take_successor<S: Storage>(editor: &mut Editor<'_, S>, branch: NodeId, taken: u32) {
    editor.changed();
    let mut arms: Nodes = editor.graph.users(branch).collect();
    arms.sort_unstable_by_key(|&arm| editor.graph.op(arm).successor() != taken);
    let control: NodeId = editor.graph.control(branch);
    editor.replace_by_kind(arms[0], DEAD, DEAD, control);
    editor.mark_unreachable(branch);
}
