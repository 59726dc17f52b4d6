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
//!
//! A loop that makes objects has a phi for the memory of their fields. But a store that initialises one object changes no
//! other, so if the loop has no other kind, a load from an older object takes the memory from before the loop.

use rustc_hash::FxHashMap;
use shoreline_ir_core::contract::Need;
use shoreline_ir_core::lattice::{Lattice, ValueSet};
use shoreline_ir_core::motion::MOST_LOOPS;
use shoreline_ir_core::{AliasClass, Counter, Effects, Meter, Opcode, Operator, Rewriter, Rule, Table, View};
use smallvec::SmallVec;

use super::branch_elimination::without_casts;
use super::narrowing::casts_of;
use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{DEAD, Graph, NodeId, START, Shape, Storage, is_control};

/// How many memory edges of one loop are walked for one load.
const WALK_BUDGET: usize = 64;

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
            if let Some((anchor, memory)) = anchor(editor.graph, editor.meter, flow, lattice, types, candidate)
                && flow.outside_loop(flow.block_of(editor.graph.control(load)), flow.block_of(anchor)).is_some()
                && let Some(contract) = editor.graph.op(load).contract()
                && editor.allow(Rule::FreeLoad)
            {
                let base: NodeId = without_casts(editor.graph, editor.graph.input(load, 0));
                let safe: Operator = Operator::safe_cast(editor.graph.op(base).ty, contract);
                let cast: NodeId = editor.add(safe, Shape::ANCHORED, &[base, anchor]);
                editor.set_input(load, 0, cast);
                editor.set_input(load, editor.graph.values(load).len(), memory);
                editor.changed();
            }
        }
    }
}

/// The earliest control at which the load could run, and the memory that it would read there.
fn anchor<S: Storage>(
    graph: &Graph<S>,
    meter: &mut Meter,
    flow: &Flow,
    lattice: &Lattice,
    types: &Table<NodeId, ValueSet>,
    Candidate { load, evidence, index }: Candidate,
) -> Option<(NodeId, NodeId)> {
    if [load, evidence].into_iter().chain(index).any(|node| graph.is_dead(node)) {
        return None;
    }
    let op: Operator = graph.op(load);
    let need: Need = lattice.contract(op).needs;
    let name: NodeId = casts_of(graph, evidence).take_while(|&name| lattice.meets(need, types[name])).last()?;
    let guards = [defining_control(graph, name)?].into_iter().chain(index.map(|index| graph.control(index)));
    let guard: NodeId = guards.max_by_key(|&control| flow.position(control))?;
    let state: NodeId = earliest_memory(graph, meter, flow, load, flow.block_of(guard));
    let memory: NodeId = defining_control(graph, state)?;
    if matches!(need, Need::Shape(_)) && op.alias_class() != AliasClass::WRITE_ONCE {
        // Every call makes new memory, so there is none between that and the load.
        let shape: NodeId = graph.control(without_casts(graph, evidence));
        (is_control(graph.op(shape)) && flow.position(shape) >= flow.position(memory)).then_some(())?;
    }
    let anchor: NodeId = std::cmp::max_by_key(guard, memory, |&control| flow.position(control));
    // Nothing may come between a call and its `Catch`.
    let (block, below): (Block, Block) = (flow.block_of(anchor), flow.block_of(graph.control(load)));
    match *flow.controls(block) {
        [.., call, last] if call == anchor && graph.opcode(last) == Opcode::Catch => {
            let head: NodeId = flow.blocks[flow.ancestor(below, flow.tree[block].depth + 1)].head;
            (!graph.is_dead(head)).then_some((head, state))
        }
        _ => Some((anchor, state)),
    }
}

/// The memory of `load` from before the loops around it that only initialise its class, and that begin below `limit`.
fn earliest_memory<S: Storage>(graph: &Graph<S>, meter: &mut Meter, flow: &Flow, load: NodeId, limit: Block) -> NodeId {
    let (mut memory, mut block): (NodeId, Block) = (graph.effect(load), flow.block_of(graph.control(load)));
    for _ in 0..MOST_LOOPS {
        let Some(preheader) = flow.outside_loop(block, limit) else { break };
        let Some(before) = memory_on_entry(graph, meter, flow, memory, flow.blocks[block].loop_header) else { break };
        (memory, block) = (before, preheader);
    }
    memory
}

/// The state with which the loop of `header` begins, if only phis and initialising stores lead from there to `memory`.
fn memory_on_entry<S: Storage>(
    graph: &Graph<S>,
    meter: &mut Meter,
    flow: &Flow,
    memory: NodeId,
    header: Block,
) -> Option<NodeId> {
    let mut met: SmallVec<[NodeId; 16]> = SmallVec::from_slice(&[memory]);
    let (mut entry, mut searched, mut budget): (Option<NodeId>, usize, usize) = (None, 0, WALK_BUDGET);
    while let Some(&state) = met.get(searched) {
        searched += 1;
        if !flow.dominates(header, flow.block_of(defining_control(graph, state)?)) {
            entry.replace(state).is_none().then_some(())?;
            continue;
        }
        (graph.opcode(state) == Opcode::MemoryPhi || graph.op(state).initialises()).then_some(())?;
        for &earlier in graph.effects(state) {
            budget = budget.checked_sub(1)?;
            meter.count(Counter::EffectEdges, 1);
            if earlier != DEAD && !met.contains(&earlier) {
                met.push(earlier);
            }
        }
    }
    entry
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
