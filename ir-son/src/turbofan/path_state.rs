//! What is known on the way to each control node, as TurboFan's `BranchElimination` and `RedundancyElimination` keep it.
//!
//! There is no dominator tree. A node's state is a list of facts, newest first, that shares its tail with the state before
//! it. A merge keeps the tail that all its inputs share, and a loop that of its entry, so each fact in a list was learnt at
//! a node that dominates. Facts are about values, which never change, so a state that is out of date is still true.
//!
//! As in V8, a condition is looked up in a persistent map, and a check by a walk along all the checks before it. Only the
//! very same condition is recognised, and neither has a bound.

use shoreline_ir_core::{Counter, Id, Opcode, Operator, Rewriter, Rule, Table, View, index_type, rules};

use super::Reducers;
use super::persistent::{Map, Maps};
use crate::editor::Editor;
use crate::graph::{Graph, NodeId, START, Storage};
use crate::passes::simplify::{replace_and_propagate, take_successor};

index_type!(FactId, "f");

/// The end of every list.
const NOTHING: FactId = FactId(0);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Knowledge {
    Condition { condition: NodeId, holds: bool },
    Passed { check: NodeId },
}

/// A fact, and with it the list that it heads.
#[derive(Clone, Copy)]
struct Fact {
    knowledge: Knowledge,
    tail: FactId,
    length: u32,
    /// Whether each of the list's conditions holds.
    conditions: Map,
    /// The newest check in the list, or [`NOTHING`].
    check: FactId,
}

#[derive(Default)]
pub struct PathStates {
    /// After each node, or [`FactId::NONE`].
    states: Table<NodeId, FactId>,
    facts: Table<FactId, Fact>,
    entries: Maps<bool>,
}

impl PathStates {
    pub fn reset(&mut self, nodes: usize) {
        self.states.reset(nodes.max(START.index() + 1), FactId::NONE);
        self.states[START] = NOTHING;
        let knowledge: Knowledge = Knowledge::Passed { check: START };
        self.facts.reset(1, Fact { knowledge, tail: NOTHING, length: 0, conditions: Map::NONE, check: NOTHING });
        self.entries.clear();
    }

    pub fn bytes(&self) -> usize {
        self.states.bytes() + self.facts.bytes() + self.entries.bytes()
    }

    pub fn has_state(&self, node: NodeId) -> bool {
        self.state(node).is_some()
    }

    #[inline]
    fn state(&self, node: NodeId) -> Option<FactId> {
        self.states.get(node.index()).copied().filter(|&state| state != FactId::NONE)
    }

    /// Visits a control node, and returns whether its users must be visited again. It keeps the state that it has unless
    /// it `updates`.
    pub fn reduce<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        node: NodeId,
        reducers: Reducers,
        updates: bool,
    ) -> bool {
        let Some(after) = self.transfer(editor, node, reducers) else { return false };
        self.states.resize(editor.graph.len(), FactId::NONE);
        let is_new: bool = self.states[node] == FactId::NONE || (updates && self.states[node] != after);
        if is_new {
            self.states[node] = after;
        }
        // The arms of a branch depend on its condition too.
        is_new || (updates && editor.graph.opcode(node) == Opcode::Branch)
    }

    /// The state after `node`. There is none yet if an input has none, and none at all if the node is removed.
    fn transfer<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId, reducers: Reducers) -> Option<FactId> {
        let op: Operator = editor.graph.op(node);
        let before: FactId = match op.opcode {
            Opcode::Loop => return self.state(editor.graph.input(node, 0)),
            Opcode::Region => return self.merge(editor.graph.inputs(node)),
            _ => self.state(editor.graph.control(node))?,
        };
        match op.opcode {
            Opcode::Branch if reducers.branches => {
                if let Some(holds) = self.truth(before, editor.graph.input(node, 0))
                    && editor.allow(Rule::KnownCondition)
                {
                    take_successor(editor, node, u32::from(!holds));
                    return None;
                }
                Some(before)
            }
            Opcode::Proj if reducers.branches && editor.graph.opcode(editor.graph.control(node)) == Opcode::Branch => {
                let condition: NodeId = editor.graph.input(editor.graph.control(node), 0);
                Some(self.learn(node, before, Knowledge::Condition { condition, holds: op.successor() == 0 }))
            }
            Opcode::TrapIf | Opcode::DeoptIf => {
                let condition: NodeId = editor.graph.input(node, 0);
                if let Some(holds) = self.truth(before, condition)
                    && editor.allow(Rule::KnownCondition)
                {
                    editor.apply(node, rules::decide_guard(op, editor.graph.values(node), holds));
                    return None;
                }
                Some(self.learn(node, before, Knowledge::Condition { condition, holds: op.is_negated() }))
            }
            _ if reducers.checks && op.is_check() => {
                if let Some(earlier) = self.equal_check(editor, before, node)
                    && editor.allow(Rule::RedundantCheck)
                {
                    replace_and_propagate(editor, node, earlier);
                    return None;
                }
                Some(self.learn(node, before, Knowledge::Passed { check: node }))
            }
            _ => Some(before),
        }
    }

    /// The longest tail of the states of `inputs`. Later inputs tend to know more, so taking those first walks less.
    fn merge(&self, inputs: &[NodeId]) -> Option<FactId> {
        let mut shared: FactId = self.state(*inputs.last()?)?;
        inputs.iter().rev().try_for_each(|&input| self.state(input).map(drop))?;
        for &input in inputs.iter().rev() {
            let mut other: FactId = self.states[input];
            while other != shared {
                let is_longer: bool = self.facts[other].length > self.facts[shared].length;
                let longer: &mut FactId = if is_longer { &mut other } else { &mut shared };
                *longer = self.facts[*longer].tail;
            }
        }
        Some(shared)
    }

    /// `tail` with what `node` shows. If that is the state which the node has already, it is the very same list.
    fn learn(&mut self, node: NodeId, tail: FactId, knowledge: Knowledge) -> FactId {
        let is_same = |&state: &FactId| self.facts[state].tail == tail && self.facts[state].knowledge == knowledge;
        if let Some(same) = self.state(node).filter(is_same) {
            return same;
        }
        let mut fact: Fact = Fact { knowledge, tail, length: self.facts[tail].length + 1, ..self.facts[tail] };
        match knowledge {
            Knowledge::Condition { condition, .. } if self.truth(tail, condition).is_some() => return tail,
            Knowledge::Condition { condition, holds } => {
                fact.conditions = self.entries.with(fact.conditions, condition.0, holds)
            }
            Knowledge::Passed { .. } => fact.check = FactId::new(self.facts.len()),
        }
        self.facts.add(fact)
    }

    fn truth(&self, state: FactId, condition: NodeId) -> Option<bool> {
        self.entries.get(self.facts[state].conditions, condition.0)
    }

    fn equal_check<S: Storage>(&self, editor: &mut Editor<'_, S>, state: FactId, node: NodeId) -> Option<NodeId> {
        let graph: &Graph<S> = editor.graph;
        let op: Operator = graph.op(node);
        let operands: &[NodeId] = &graph.values(node)[..graph.values(node).len() - usize::from(op.has_frame_state())];
        let mut next: FactId = self.facts[state].check;
        while let Fact { knowledge: Knowledge::Passed { check }, tail, length: 1.., .. } = self.facts[next] {
            editor.meter.count(Counter::EffectEdges, 1);
            if graph.op(check).check_key() == op.check_key() && graph.values(check).starts_with(operands) {
                return Some(check);
            }
            next = self.facts[tail].check;
        }
        None
    }
}
