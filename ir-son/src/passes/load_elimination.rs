//! Load elimination and store-to-load forwarding on split memory.
//!
//! A load can take its value from an access to the same place that dominates it, if no store between them may touch
//! that place. The memory edges of the load's own slice lead straight to the stores in question, so the pass keeps no
//! state for any program point: it finds the nearest such access in a table, and only then walks back to it.
//!
//! ```text
//! s1 = StoreField[x] p, 1         s1 = StoreField[x] p, 1
//! s2 = StoreField[y] p, 2    =>   s2 = StoreField[y] p, 2
//! LoadField[x] p  memory s1       1
//! ```
//!
//! A forwarded value may decide a branch, as a shape that has just been stored does. The stores in the arm that is left
//! then dominate what follows, and those in the other are gone. So the pass goes round again if a merge has lost an edge.

use rustc_hash::FxHashMap;
use shoreline_ir_core::memory::{self, Access, Alias};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Counter, Effects, Opcode, Operator, PassInfo, Rewriter, Rule, Table};

use super::simplify::replace_and_propagate;
use crate::editor::Editor;
use crate::flow::{Block, Flow};
use crate::graph::{DEAD, NodeId, Storage, is_control};
use crate::turbofan::{GraphReducer, Reducers};
use crate::{Outcome, Pass, Run, Survey};

/// How many memory edges one load may walk, which keeps the pass linear.
const WALK_BUDGET: usize = 256;

/// How often the pass may go round.
const ROUNDS: usize = 3;

/// An access that later loads may reuse.
#[derive(Clone, Copy)]
struct Source {
    node: NodeId,
    block: Block,
    /// The index of the source for the same place before it.
    previous: usize,
}

#[derive(Default)]
pub struct LoadElimination {
    accesses: Vec<((u32, u32), NodeId, Block)>,
    latest: FxHashMap<Access<NodeId>, usize>,
    sources: Vec<Source>,
    /// The last load whose walk came by each memory phi.
    walked_by: Table<NodeId, NodeId>,
    stack: Vec<NodeId>,
    /// What runs instead on one effect chain.
    chained: GraphReducer,
}

impl Pass for LoadElimination {
    const INFO: &PassInfo = &standard::LOAD_ELIMINATION;

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(standard::removable_loads(function.switches))
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        if run.graph().is_chained {
            return run.optimise(|editor, _| self.chained.run(editor, Reducers::LOADS));
        }
        for _ in 0..if run.switches.repeat_load_elimination { ROUNDS } else { 1 } {
            let shrunk_before: u64 = run.workspace.state.shrunk_merges;
            run.optimise(|editor, shared| {
                shared.flow.update(editor.graph, &editor.function.unit, editor.meter);
                self.eliminate(editor, &shared.flow);
            })?;
            run.simplify()?;
            if run.workspace.state.shrunk_merges == shrunk_before {
                break;
            }
        }
        Ok(())
    }
}

impl LoadElimination {
    fn eliminate<S: Storage>(&mut self, editor: &mut Editor<'_, S>, flow: &Flow) {
        self.find_accesses(editor, flow);
        self.walked_by.reset(editor.graph.len(), DEAD);
        self.sources.clear();
        self.latest.clear();
        self.latest.shrink_to(4 * self.accesses.len().max(64));
        for index in 0..self.accesses.len() {
            let (_, node, block) = self.accesses[index];
            let op: Operator = editor.graph.op(node);
            editor.visit(node);
            let access: Access<NodeId> = Access::of(editor.graph, op, editor.graph.inputs(node));
            // Accesses come in dominator order, so a source that does not dominate this one is of no further use.
            let latest: &mut usize = self.latest.entry(access).or_insert(usize::MAX);
            let mut previous: usize = *latest;
            while let Some(source) = self.sources.get(previous).filter(|source| !flow.dominates(source.block, block)) {
                previous = source.previous;
            }
            *latest = self.sources.len();
            let candidate: Option<Source> = self.sources.get(previous).copied();
            let reusable: Option<Source> = candidate.filter(|source| {
                op.has(Effects::READS)
                    && self.is_unchanged(editor, &access, node, source.node)
                    && reuse(editor, node, source.node)
            });
            self.sources.push(reusable.unwrap_or(Source { node, block, previous }));
        }
        editor.meter.side_tables(self.walked_by.bytes() + self.accesses.len() * size_of::<(Access<NodeId>, Source)>());
    }

    /// Lists the loads and stores in dominator order.
    fn find_accesses<S: Storage>(&mut self, editor: &Editor<'_, S>, flow: &Flow) {
        let graph = &*editor.graph;
        self.accesses.clear();
        for node in graph.ids() {
            let op: Operator = graph.op(node);
            if op.has(Effects::READS.with(Effects::WRITES)) && editor.may_eliminate(op) {
                let control: NodeId = if is_control(op) { node } else { graph.control(node) };
                self.accesses.push((flow.position(control), node, flow.block_of(control)));
            }
        }
        self.accesses.sort_unstable();
    }

    /// Whether every path back from `load` comes to the memory of `source` before anything that may write `access`.
    fn is_unchanged<S: Storage>(
        &mut self,
        editor: &mut Editor<'_, S>,
        access: &Access<NodeId>,
        load: NodeId,
        source: NodeId,
    ) -> bool {
        let graph = &*editor.graph;
        let target: NodeId = if graph.op(source).has(Effects::WRITES) { source } else { graph.effect(source) };
        self.stack.clear();
        self.stack.push(graph.effect(load));
        let mut walked: usize = 0;
        while let Some(memory) = self.stack.pop() {
            editor.meter.count(Counter::EffectEdges, 1);
            walked += 1;
            if memory == target {
                continue;
            }
            editor.meter.visit(|| graph.address(memory));
            let op: Operator = graph.op(memory);
            let is_harmless: bool = op.opcode == Opcode::MemoryPhi
                || op.initialises()
                || (op.has(Effects::WRITES)
                    && access.alias(&Access::of(graph, op, graph.inputs(memory)), graph) == Alias::No);
            if !is_harmless || walked + graph.effects(memory).len() > WALK_BUDGET {
                return false;
            }
            if op.opcode != Opcode::MemoryPhi || std::mem::replace(&mut self.walked_by[memory], load) != load {
                self.stack.extend_from_slice(graph.effects(memory));
            }
        }
        true
    }
}

/// Replaces `load` with what `source`, an access to the same place, stored or loaded.
pub fn reuse<S: Storage>(editor: &mut Editor<'_, S>, load: NodeId, source: NodeId) -> bool {
    let (op, earlier): (Operator, Operator) = (editor.graph.op(load), editor.graph.op(source));
    let (rule, known): (Rule, NodeId) = match editor.graph.values(source) {
        [.., stored] if earlier.has(Effects::WRITES) => (Rule::ForwardStore, *stored),
        _ => (Rule::ReuseLoad, source),
    };
    if !memory::can_forward(op, editor.graph.op(known).ty) || !editor.allow(rule) {
        return false;
    }
    memory::forward(editor, op, earlier, known).map(|value| replace_and_propagate(editor, load, value)).is_some()
}
