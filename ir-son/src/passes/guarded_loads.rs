//! Hangs a guarded load on a Cast, so that it is no longer held by its control.
//!
//! The walk that places Casts notes, for each load in a loop, the names that its base has there. Once the types are
//! known, the earliest of those that meets the load's [contract](shoreline_ir_core::contract) shows from where on it is
//! safe: below a guard, or wherever the base exists if every Cast has turned out to be useless. If that is outside the
//! loop, one Cast stays, as the load's base. The scheduler then moves the load as it moves one that cannot trap.
//!
//! ```text
//! guard = TrapIf IsNull x             safe = Cast[Safe] x  control guard
//! Loop                          =>    Loop
//!   if c: LoadField x                   if c: LoadField safe
//! ```
//!
//! The Cast is pinned below the definition of the base and of the memory too. So it marks a place where the load could
//! run as the graph is now, and that stays true whatever later passes put in place of its inputs.

use rustc_hash::FxHashMap;
use shoreline_ir_core::contract::Need;
use shoreline_ir_core::lattice::{Lattice, ValueSet};
use shoreline_ir_core::{AliasClass, Effects, Opcode, Operator, Rewriter, Rule, Table, View};

use super::branch_elimination::without_casts;
use super::narrowing::casts_of;
use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{Graph, NodeId, START, Shape, Storage, is_control};

/// A load in a loop.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub load: NodeId,
    /// The name there of what its need is about: the base, or the base's shape.
    pub evidence: NodeId,
    /// For an element, the Cast of its index under the range check.
    pub index: Option<NodeId>,
}

#[derive(Default)]
pub struct GuardedLoads {
    /// In the order of the walk.
    pub candidates: Vec<Candidate>,
    /// For an object, the load of its shape or length that a condition last asked about.
    pub companions: FxHashMap<NodeId, NodeId>,
}

impl GuardedLoads {
    pub fn clear(&mut self) {
        self.candidates.clear();
        self.companions.clear();
    }

    pub fn hang<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        flow: &Flow,
        lattice: &Lattice,
        types: &Table<NodeId, ValueSet>,
    ) {
        for candidate in self.candidates.drain(..) {
            let load: NodeId = candidate.load;
            editor.visit(load);
            if let Some(anchor) = anchor(editor.graph, flow, lattice, types, candidate)
                && flow.outside_loop(flow.block_of(editor.graph.control(load)), flow.block_of(anchor)).is_some()
                && let Some(contract) = editor.graph.op(load).contract()
                && editor.allow(Rule::FreeLoad)
            {
                let base: NodeId = without_casts(editor.graph, editor.graph.input(load, 0));
                let safe: Operator = Operator::safe_cast(editor.graph.op(base).ty, contract);
                let cast: NodeId = editor.add(safe, Shape::ANCHORED, &[base, anchor]);
                editor.set_input(load, 0, cast);
                editor.changed();
            }
        }
    }
}

/// The earliest control at which the load could run.
fn anchor<S: Storage>(
    graph: &Graph<S>,
    flow: &Flow,
    lattice: &Lattice,
    types: &Table<NodeId, ValueSet>,
    Candidate { load, evidence, index }: Candidate,
) -> Option<NodeId> {
    if [load, evidence].into_iter().chain(index).any(|node| graph.is_dead(node)) {
        return None;
    }
    let (op, memory): (Operator, NodeId) = (graph.op(load), defining_control(graph, graph.effect(load))?);
    let need: Need = lattice.contract(op).needs;
    let name: NodeId = casts_of(graph, evidence).take_while(|&name| lattice.meets(need, types[name])).last()?;
    if matches!(need, Need::Shape(_)) && op.alias_class() != AliasClass::WRITE_ONCE {
        // Every call makes new memory, so there is none between that and the load.
        let shape: NodeId = graph.control(without_casts(graph, evidence));
        (is_control(graph.op(shape)) && flow.position(shape) >= flow.position(memory)).then_some(())?;
    }
    let limits = [defining_control(graph, name)?, memory].into_iter().chain(index.map(|index| graph.control(index)));
    let anchor: NodeId = limits.max_by_key(|&control| flow.position(control))?;
    // Nothing may come between a call and its `Catch`.
    let (block, below): (Block, Block) = (flow.block_of(anchor), flow.block_of(graph.control(load)));
    match *flow.controls(block) {
        [.., call, last] if call == anchor && graph.opcode(last) == Opcode::Catch => {
            Some(flow.blocks[flow.ancestor(below, flow.tree[block].depth + 1)].head)
                .filter(|&head| !graph.is_dead(head))
        }
        _ => Some(anchor),
    }
}

/// The earliest control at which a value or memory state exists and has its type, if that is plain to see.
fn defining_control<S: Storage>(graph: &Graph<S>, node: NodeId) -> Option<NodeId> {
    let op: Operator = graph.op(node);
    match op.opcode {
        Opcode::Const | Opcode::Param => Some(START),
        // These two are globals.
        Opcode::LoadFixed => op.contract().map(|_| START),
        Opcode::LoadState if op.contract().is_some() => defining_control(graph, graph.effect(node)),
        _ if is_control(op) => Some(node),
        _ if op.has(Effects::READS) && graph.op(graph.input(node, 0)).makes_safe(op) => {
            Some(graph.control(graph.input(node, 0)))
        }
        _ => graph.shape(node).has_control().then(|| graph.control(node)),
    }
}
