//! Load elimination on one effect chain, as TurboFan does it.
//!
//! The chain orders every effect against every other, so a load's memory input says nothing about its own field. Each
//! effect node therefore gets an abstract state, the accesses known at that point, which a load or store copies and
//! changes, and a phi intersects. A loop's phi starts from its entry, less whatever a walk of the loop's chain shows to
//! be written. It runs as a reducer beside the peepholes, in the order of the worklist.

use shoreline_ir_core::memory::{Access, Alias};
use shoreline_ir_core::{Counter, Effects, Id, Opcode, Operator, Table};

use super::load_elimination::reuse;
use super::simplify;
use crate::editor::Editor;
use crate::graph::{DEAD, Graph, NodeId, START, Storage};

/// The most accesses that one state keeps. The oldest goes first.
const STATE_LIMIT: usize = 64;

#[derive(Clone, Copy)]
struct Known {
    access: Access<NodeId>,
    source: NodeId,
}

/// A range of `known`. States that do not differ share one.
type State = (u32, u32);

#[derive(Default)]
pub struct ChainLoadElimination {
    states: Table<NodeId, Option<State>>,
    known: Vec<Known>,
    walked_by: Table<NodeId, NodeId>,
    stack: Vec<NodeId>,
}

impl ChainLoadElimination {
    pub fn run<S: Storage>(&mut self, editor: &mut Editor<'_, S>) {
        self.states.reset(editor.graph.len(), None);
        self.walked_by.clear();
        self.known.clear();
        self.states[START] = Some((0, 0));
        editor.enqueue_users(START);
        while let Some(node) = editor.state.worklist.pop(editor.graph) {
            simplify::reduce(editor, node);
            self.states.resize(editor.graph.len(), None);
            if self.states[node].is_none() && is_on_chain(editor.graph, node) {
                self.states[node] = self.transfer(editor, node);
                if self.states[node].is_some() {
                    let graph = &*editor.graph;
                    let on_chain = graph
                        .users(node)
                        .filter(|&user| is_on_chain(graph, user) && graph.effects(user).contains(&node));
                    on_chain.for_each(|user| editor.state.worklist.push(user));
                }
            }
        }
        editor.meter.side_tables(self.states.bytes() + size_of_val(self.known.as_slice()));
    }

    /// The state after `node`. There is none yet if an input has none, and none at all if the node was removed.
    fn transfer<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId) -> Option<State> {
        let op: Operator = editor.graph.op(node);
        editor.meter.count(Counter::EffectEdges, 1);
        let before: State = self.states[editor.graph.effect(node)]?;
        if op.opcode == Opcode::MemoryPhi {
            let is_loop: bool = editor.graph.opcode(editor.graph.control(node)) == Opcode::Loop;
            return if is_loop {
                Some(self.enter_loop(editor, node, before))
            } else {
                self.intersect(editor, node, before)
            };
        }
        let after: State = self.forget_written(editor.graph, node, before);
        if !op.has(Effects::READS.with(Effects::WRITES)) || !editor.may_eliminate(op) {
            return Some(after);
        }
        let access: Access<NodeId> = Access::of(editor.graph, op, editor.graph.inputs(node));
        let is_source = |known: &&Known| known.access == access && !editor.graph.is_dead(known.source);
        if let Some(&Known { source, .. }) = self.entries(after).iter().find(is_source)
            && reuse(editor, node, source)
        {
            return None;
        }
        let start: usize = self.known.len();
        self.known.extend_from_within(
            (after.0 as usize).max((after.1 as usize).saturating_sub(STATE_LIMIT - 1))..after.1 as usize,
        );
        self.known.push(Known { access, source: node });
        Some((start as u32, self.known.len() as u32))
    }

    fn entries(&self, (start, end): State) -> &[Known] {
        &self.known[start as usize..end as usize]
    }

    /// Copies a state without the entries that fail `keep`, unless there are none.
    fn filter(&mut self, state: State, keep: impl Fn(&Self, &Known) -> bool) -> State {
        if self.entries(state).iter().all(|known| keep(self, known)) {
            return state;
        }
        let start: u32 = self.known.len() as u32;
        for index in state.0..state.1 {
            let known: Known = self.known[index as usize];
            if keep(self, &known) {
                self.known.push(known);
            }
        }
        (start, self.known.len() as u32)
    }

    fn forget_written<S: Storage>(&mut self, graph: &Graph<S>, node: NodeId, state: State) -> State {
        let op: Operator = graph.op(node);
        if op.has(Effects::WRITES) && !op.initialises() {
            let written: Access<NodeId> = Access::of(graph, op, graph.inputs(node));
            self.filter(state, |_, known| known.access.alias(&written, graph) == Alias::No)
        } else if op.is_call() {
            self.filter(state, |_, known| !op.writes().contains(known.access.class))
        } else {
            state
        }
    }

    fn intersect<S: Storage>(&mut self, editor: &mut Editor<'_, S>, phi: NodeId, first: State) -> Option<State> {
        let inputs: &[NodeId] = &editor.graph.effects(phi)[1..];
        inputs.iter().rev().try_for_each(|&input| self.states[input].map(|_| ()))?;
        editor.meter.count(Counter::EffectEdges, inputs.len());
        inputs.iter().try_fold(first, |state, &input| {
            let other: State = self.states[input]?;
            let is_shared =
                |this: &Self, known: &Known| this.entries(other).iter().any(|entry| entry.source == known.source);
            Some(if other == state { state } else { self.filter(state, is_shared) })
        })
    }

    fn enter_loop<S: Storage>(&mut self, editor: &mut Editor<'_, S>, phi: NodeId, mut state: State) -> State {
        let graph = &*editor.graph;
        self.walked_by.resize(graph.len(), DEAD);
        self.walked_by[phi] = phi;
        self.stack.clear();
        self.stack.push(graph.effects(phi)[1]);
        while let Some(node) = self.stack.pop().filter(|_| state.0 != state.1) {
            editor.meter.count(Counter::EffectEdges, 1);
            if node != DEAD && std::mem::replace(&mut self.walked_by[node], phi) != phi {
                editor.meter.visit(|| graph.address(node));
                state = self.forget_written(graph, node, state);
                self.stack.extend_from_slice(graph.effects(node));
            }
        }
        state
    }
}

fn is_on_chain<S: Storage>(graph: &Graph<S>, node: NodeId) -> bool {
    node.index() > START.index()
        && !matches!(graph.opcode(node), Opcode::Dead | Opcode::End | Opcode::Region | Opcode::Loop)
        && !graph.effects(node).is_empty()
}
