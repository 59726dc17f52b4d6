//! One traversal in which several reducers visit each node in turn, as in TurboFan's `GraphReducer`.
//!
//! The peepholes are always among them. The others need to know what holds before a node, and get that from the state of
//! its control or effect input. A node whose input has no state yet is passed over. Whenever a node's state changes, all
//! its users are visited again, so states flow from Start down both chains whatever the order of the worklist. A loop takes
//! its state from its entry alone, so nothing flows in a circle, and the traversal ends.

use shoreline_ir_core::passes::v8::Language;
use shoreline_ir_core::switches::VisitOrder;

use super::abstract_state::{AbstractStates, States, is_on_chain};
use super::field_lists::FieldLists;
use super::field_maps::FieldMaps;
use super::path_state::PathStates;
use crate::editor::Editor;
use crate::graph::{END, NodeId, START, Storage, is_control};
use crate::passes::simplify;

/// The reducers of a traversal, besides the peepholes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reducers {
    /// V8's `BranchElimination`.
    pub branches: bool,
    /// V8's `RedundancyElimination`.
    pub checks: bool,
    /// V8's `LoadElimination`. It needs one effect chain.
    pub loads: bool,
}

impl Reducers {
    pub const NONE: Reducers = Reducers { branches: false, checks: false, loads: false };
    pub const BRANCHES: Reducers = Reducers { branches: true, ..Reducers::NONE };
    pub const CHECKS: Reducers = Reducers { checks: true, ..Reducers::NONE };
    pub const LOADS: Reducers = Reducers { loads: true, ..Reducers::NONE };
}

#[derive(Default)]
pub struct GraphReducer {
    paths: PathStates,
    lists: AbstractStates<FieldLists>,
    maps: AbstractStates<FieldMaps>,
}

impl GraphReducer {
    pub fn run<S: Storage>(&mut self, editor: &mut Editor<'_, S>, reducers: Reducers) {
        match Language::of(editor.unit) {
            Language::WasmGc => Traversal { paths: &mut self.paths, memory: &mut self.maps }.run(editor, reducers),
            Language::Wasm | Language::JavaScript => {
                Traversal { paths: &mut self.paths, memory: &mut self.lists }.run(editor, reducers)
            }
        }
    }
}

struct Traversal<'a, K> {
    paths: &'a mut PathStates,
    memory: &'a mut AbstractStates<K>,
}

impl<K: States> Traversal<'_, K> {
    fn run<S: Storage>(&mut self, editor: &mut Editor<'_, S>, reducers: Reducers) {
        let follows_control: bool = reducers.branches || reducers.checks;
        // V8 computes a state afresh at every visit. Its queue bounds how often that can be; a stack would not.
        let updates: bool = editor.switches.visit_order == VisitOrder::EndFirst;
        self.paths.reset(if follows_control { editor.graph.len() } else { 0 });
        self.memory.reset(if reducers.loads { editor.graph.len() } else { 0 });
        editor.collect();
        editor.enqueue_users(START);
        while let Some(node) = editor.state.worklist.pop(editor.graph) {
            simplify::reduce(editor, node);
            let on_effects: bool = reducers.loads && is_on_chain(editor.graph, node);
            let on_control: bool = follows_control && is_control(editor.graph.op(node)) && node > END;
            if !(on_effects && on_control) || self.has_both_states_before(editor, node) {
                let has_new_memory: bool = on_effects && self.memory.reduce(editor, node, updates);
                let has_new_path: bool = on_control && self.paths.reduce(editor, node, reducers, updates);
                if has_new_memory || has_new_path {
                    editor.enqueue_users(node);
                }
            }
            editor.collect();
        }
        editor.meter.side_tables(self.paths.bytes() + self.memory.bytes());
    }

    /// V8 keeps checks and loads on one chain, so they are reduced in step. Here a guard waits for both chains. If either
    /// ran ahead, each check or load that goes would send a wave of new states through all the rest.
    fn has_both_states_before<S: Storage>(&self, editor: &Editor<'_, S>, node: NodeId) -> bool {
        self.paths.has_state(editor.graph.control(node)) && self.memory.has_state(editor.graph.effect(node))
    }
}
