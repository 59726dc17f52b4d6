//! Shares a machine division with an equal one that dominates it.
//!
//! A division is safe only below the guards of its divisor, so it has a control input, and value numbering finds it equal
//! only to one with the same control. Branch elimination shares those that still carry their checks. This is for the
//! others, which became equal when ranges changed their operator or their operands.
//!
//! ```text
//! q = QuotientU a, b  control c1          q = QuotientU a, b  control c1
//! r = QuotientU a, b  control c2    =>    q                                   if c1 dominates c2
//! ```

use shoreline_ir_core::Opcode::{self, *};
use shoreline_ir_core::{Rewriter, Rule};

use crate::editor::Editor;
use crate::flow::Flow;
use crate::graph::{Graph, NodeId, Storage};

/// The operators that are machine divisions, or may be lowered to them.
pub const SOURCES: &[Opcode] =
    &[DivS, DivU, RemS, RemU, CheckedDiv, CheckedMod, JsBinary, QuotientS, QuotientU, ModuloS, ModuloU];

fn all<S: Storage>(graph: &Graph<S>) -> impl Iterator<Item = NodeId> {
    graph.ids().filter(|&node| matches!(graph.opcode(node), QuotientS | QuotientU | ModuloS | ModuloU))
}

pub fn has_several<S: Storage>(graph: &Graph<S>) -> bool {
    all(graph).nth(1).is_some()
}

pub fn share<S: Storage>(editor: &mut Editor<'_, S>, flow: &Flow) {
    let key = |graph: &Graph<S>, node: NodeId| (graph.opcode(node), graph.inputs(node)[0], graph.inputs(node)[1]);
    let mut divisions: Vec<NodeId> = all(editor.graph).collect();
    // Equal ones come together and in dominator order, so one that fails to dominate the next dominates no later one.
    divisions.sort_unstable_by_key(|&node| (key(editor.graph, node), flow.position(editor.graph.control(node))));
    let mut kept: Option<NodeId> = None;
    for node in divisions {
        editor.visit(node);
        let graph: &Graph<S> = editor.graph;
        let block_of = |division: NodeId| flow.block_of(graph.control(division));
        let serves = |&earlier: &NodeId| {
            key(graph, earlier) == key(graph, node) && flow.dominates(block_of(earlier), block_of(node))
        };
        match kept.filter(serves) {
            Some(earlier) if editor.allow(Rule::ValueNumber) => {
                editor.changed();
                editor.replace(node, earlier);
            }
            _ => kept = Some(node),
        }
    }
}
