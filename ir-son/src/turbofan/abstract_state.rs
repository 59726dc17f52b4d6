//! Load elimination on one effect chain, as TurboFan does it.
//!
//! The chain orders every effect against every other, so a load's memory input says nothing about its own field. Each
//! effect node therefore gets an abstract state: the accesses whose values are known after it. States never change. A load
//! or store makes a new one, and a phi intersects. A loop's phi starts from its entry, less whatever a walk of the loop's
//! chain shows to be written.
//!
//! So an access is in a state only if it lies on every path there, with nothing after it that may overwrite its place. That
//! stays true as the graph is simplified, and a state that is out of date only misses something. V8 keeps states in
//! [lists](super::field_lists) for JavaScript, and in [persistent maps](super::field_maps) for WebAssembly's GC.

use shoreline_ir_core::memory::Access;
use shoreline_ir_core::{AliasSet, Counter, Effects, Id, Meter, Opcode, Operator, Table, index_type};

use crate::editor::Editor;
use crate::graph::{DEAD, END, Graph, NodeId, START, Storage, is_merge};
use crate::passes::load_elimination::reuse;

index_type!(
    /// A state of some [`States`].
    pub StateId, "s"
);

pub const NOTHING_KNOWN: StateId = StateId(0);

/// What a store or call may change.
pub enum Written {
    Classes(AliasSet),
    Place(Access<NodeId>),
}

/// A way to keep states. An operation that changes nothing gives the state that it was given.
pub trait States: Default {
    /// Leaves only [`NOTHING_KNOWN`].
    fn reset(&mut self);
    fn bytes(&self) -> usize;
    fn are_equal(&self, first: StateId, second: StateId) -> bool;
    /// The earlier load or store of the same place as `load`.
    fn lookup<S: Storage>(
        &self,
        graph: &Graph<S>,
        state: StateId,
        load: Operator,
        access: &Access<NodeId>,
    ) -> Option<NodeId>;
    /// `state`, in which `source` shows the value at `access`.
    fn extend(
        &mut self,
        state: StateId,
        op: Operator,
        access: Access<NodeId>,
        source: NodeId,
        meter: &mut Meter,
    ) -> StateId;
    fn forget<S: Storage>(&mut self, graph: &Graph<S>, state: StateId, written: Written, meter: &mut Meter) -> StateId;
    fn intersect(&mut self, state: StateId, other: StateId, meter: &mut Meter) -> StateId;
    /// The states that have been made since the last call are needed, or are not.
    fn settle(&mut self, _are_needed: bool) {}
}

#[derive(Default)]
pub struct AbstractStates<K> {
    /// The state after each node, or [`StateId::NONE`].
    after: Table<NodeId, StateId>,
    states: K,
    /// The number of the last walk of a loop that met each node.
    met_by: Table<NodeId, u32>,
    walks: u32,
    stack: Vec<NodeId>,
}

pub fn is_on_chain<S: Storage>(graph: &Graph<S>, node: NodeId) -> bool {
    node > END && !graph.is_dead(node) && !is_merge(graph.opcode(node)) && !graph.effects(node).is_empty()
}

impl<K: States> AbstractStates<K> {
    pub fn reset(&mut self, nodes: usize) {
        self.after.reset(nodes.max(START.index() + 1), StateId::NONE);
        self.after[START] = NOTHING_KNOWN;
        self.states.reset();
        self.met_by.clear();
        self.walks = 0;
    }

    pub fn bytes(&self) -> usize {
        self.after.bytes() + self.states.bytes()
    }

    pub fn has_state(&self, node: NodeId) -> bool {
        self.state(node).is_some()
    }

    #[inline]
    fn state(&self, node: NodeId) -> Option<StateId> {
        self.after.get(node.index()).copied().filter(|&state| state != StateId::NONE)
    }

    /// Visits a node of the chain, and returns whether it has a new state. It keeps the one that it has unless it `updates`.
    pub fn reduce<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId, updates: bool) -> bool {
        let old: Option<StateId> = self.state(node);
        let is_new = |states: &K, new: StateId| old.is_none_or(|old| updates && !states.are_equal(old, new));
        let new: Option<StateId> = self.transfer(editor, node).filter(|&new| is_new(&self.states, new));
        self.states.settle(new.is_some());
        if let Some(new) = new {
            self.after.resize(editor.graph.len(), StateId::NONE);
            self.after[node] = new;
        }
        new.is_some()
    }

    /// The state after `node`. There is none yet if an input has none, and none at all if the node is removed.
    fn transfer<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId) -> Option<StateId> {
        let op: Operator = editor.graph.op(node);
        editor.meter.count(Counter::EffectEdges, 1);
        let before: StateId = self.state(editor.graph.effect(node))?;
        if op.opcode == Opcode::MemoryPhi {
            return match editor.graph.opcode(editor.graph.control(node)) {
                Opcode::Loop => Some(self.enter_loop(editor, node, before)),
                _ => self.intersect(editor, node, before),
            };
        }
        let after: StateId = self.forget_written(editor.graph, node, before, editor.meter);
        if !op.has(Effects::READS.with(Effects::WRITES)) || !editor.may_eliminate(op) {
            return Some(after);
        }
        let access: Access<NodeId> = Access::of(editor.graph, op, editor.graph.inputs(node));
        if op.has(Effects::READS)
            && let Some(source) = self.states.lookup(editor.graph, after, op, &access)
            && !editor.graph.is_dead(source)
            && reuse(editor, node, source)
        {
            return None;
        }
        Some(self.states.extend(after, op, access, node, editor.meter))
    }

    fn forget_written<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        node: NodeId,
        state: StateId,
        meter: &mut Meter,
    ) -> StateId {
        let op: Operator = graph.op(node);
        let written: Written = match op.overwrites() {
            classes if classes == AliasSet::EMPTY || state == NOTHING_KNOWN => return state,
            classes if op.is_call() => Written::Classes(classes),
            _ => Written::Place(Access::of(graph, op, graph.inputs(node))),
        };
        self.states.forget(graph, state, written, meter)
    }

    fn intersect<S: Storage>(&mut self, editor: &mut Editor<'_, S>, phi: NodeId, first: StateId) -> Option<StateId> {
        let inputs: &[NodeId] = &editor.graph.effects(phi)[1..];
        inputs.iter().rev().try_for_each(|&input| self.state(input).map(drop))?;
        editor.meter.count(Counter::EffectEdges, inputs.len());
        let meet = |state: StateId, &input: &NodeId| match self.after[input] {
            other if state == other || state == NOTHING_KNOWN => state,
            other => self.states.intersect(state, other, editor.meter),
        };
        Some(inputs.iter().fold(first, meet))
    }

    fn enter_loop<S: Storage>(&mut self, editor: &mut Editor<'_, S>, phi: NodeId, mut state: StateId) -> StateId {
        let graph: &Graph<S> = editor.graph;
        self.walks += 1;
        self.met_by.resize(graph.len(), 0);
        self.met_by[phi] = self.walks;
        self.stack.clear();
        self.stack.push(graph.effects(phi)[1]);
        while let Some(node) = self.stack.pop().filter(|_| state != NOTHING_KNOWN) {
            editor.meter.count(Counter::EffectEdges, 1);
            if node != DEAD && std::mem::replace(&mut self.met_by[node], self.walks) != self.walks {
                editor.meter.visit(|| graph.address(node));
                state = self.forget_written(graph, node, state, editor.meter);
                self.stack.extend_from_slice(graph.effects(node));
            }
        }
        state
    }
}
