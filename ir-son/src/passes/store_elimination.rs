//! Removes a store that a later one overwrites before anything can read it, trap or deoptimise.
//!
//! Use lists make this local. A store is unread if the next store is the only user of its memory, and nothing can
//! leave between two stores that share a control.

use shoreline_ir_core::memory::{Access, Alias};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Counter, Effects, Opcode, Operator, PassInfo, Rewriter, Rule};

use crate::editor::Editor;
use crate::graph::{DEAD, Graph, NodeId, Storage};
use crate::{Outcome, Pass, Run, Survey};

/// How many other stores may lie between the two.
const WINDOW: usize = 16;

#[derive(Default)]
pub struct StoreElimination;

impl Pass for StoreElimination {
    const INFO: &PassInfo = &standard::STORE_ELIMINATION;

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(standard::REMOVABLE_STORES)
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.optimise(|editor, _| eliminate_stores(editor))
    }
}

fn eliminate_stores<S: Storage>(editor: &mut Editor<'_, S>) {
    for node in editor.graph.ids() {
        if editor.graph.op(node).has(Effects::WRITES) {
            editor.visit(node);
            if let Some(dead) = overwritten_by(editor, node)
                && editor.allow(Rule::DeadStore)
            {
                editor.changed();
                editor.replace(dead, DEAD);
            }
        }
    }
}

fn overwritten_by<S: Storage>(editor: &mut Editor<'_, S>, store: NodeId) -> Option<NodeId> {
    let graph = &*editor.graph;
    let access: Access<NodeId> = Access::of(graph, graph.op(store), graph.inputs(store));
    let mut later: NodeId = store;
    for _ in 0..WINDOW {
        editor.meter.count(Counter::EffectEdges, 1);
        let earlier: NodeId = unobserved_store_before(graph, later)?;
        let op: Operator = graph.op(earlier);
        if access.alias(&Access::of(graph, op, graph.inputs(earlier)), graph) == Alias::Same {
            return Some(earlier);
        }
        // A trap shows the stores before it. So neither a store that is removed nor its trap may pass another.
        if op.has(Effects::TRAPS) || graph.op(store).has(Effects::TRAPS) {
            return None;
        }
        later = earlier;
    }
    None
}

/// The store just before `store`, if nothing else stands between them.
fn unobserved_store_before<S: Storage>(graph: &Graph<S>, store: NodeId) -> Option<NodeId> {
    if graph.opcode(store) == Opcode::StoreState {
        // These are on the control chain. Anything that may trap after one is among its users, as are its loads.
        let earlier: NodeId = graph.control(store);
        let is_last_use = |user: NodeId| user == store || !graph.op(user).has(Effects::TRAPS.with(Effects::READS));
        let is_private: bool = graph.opcode(earlier) == Opcode::StoreState && graph.use_count(earlier) <= 3;
        return (is_private && graph.users(earlier).all(is_last_use)).then_some(earlier);
    }
    let earlier: NodeId = graph.effect(store);
    let is_pinned_store: bool = graph.op(earlier).has(Effects::WRITES) && graph.opcode(earlier) != Opcode::StoreState;
    (is_pinned_store && graph.use_count(earlier) == 1 && graph.control(earlier) == graph.control(store))
        .then_some(earlier)
}
