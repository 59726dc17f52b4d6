//! The type of a `Cast`: that of its first input, met with what its guard shows.

use shoreline_ir_core::lattice::{self, Lattice, Test, ValueSet};
use shoreline_ir_core::range::Comparison;
use shoreline_ir_core::{CastKind, Opcode, Operator, Table};

use super::branch_elimination::without_casts;
use crate::graph::{Graph, NodeId, Storage};

/// The test that the node `condition` is, if it is one.
#[inline]
pub fn test<S: Storage>(lattice: &Lattice, graph: &Graph<S>, condition: NodeId) -> Option<Test<NodeId>> {
    lattice.test(graph, graph.op(condition), graph.inputs(condition))
}

/// The type of the Cast `node`, from the `types` of its inputs.
#[inline]
pub fn evaluate<S: Storage>(
    lattice: &Lattice,
    graph: &Graph<S>,
    types: &Table<NodeId, ValueSet>,
    node: NodeId,
) -> ValueSet {
    let (op, value, other): (Operator, NodeId, NodeId) = (graph.op(node), graph.inputs(node)[0], graph.inputs(node)[1]);
    // A peephole may have changed the condition since the Cast was placed.
    let test_of = |condition: NodeId, subject: NodeId| {
        test(lattice, graph, without_casts(graph, condition))
            .filter(|test| without_casts(graph, test.subject) == without_casts(graph, subject))
    };
    let shown: Option<ValueSet> = match op.cast_kind() {
        CastKind::Compared if op.casts_left() => {
            return lattice::refine(op.cast_comparison(), op.cast_holds(), types[value], types[other]).0;
        }
        CastKind::Compared => {
            return lattice::refine(op.cast_comparison(), op.cast_holds(), types[other], types[value]).1;
        }
        CastKind::Tested => Lattice::checked_type(graph.op(other))
            .or_else(|| Some(test_of(other, value)?.narrow(types[value], op.cast_holds()))),
        CastKind::Outcome => test_of(value, other).map(|test| test.outcome(types[other])),
        CastKind::Merged => Some(types[other]),
        CastKind::Safe => None,
    };
    shown.map_or(types[value], |shown| types[value].meet(shown))
}

/// The comparison that the guard of `node` made and whether it held, if `node` is a [`CastKind::Compared`] of `value`.
pub fn comparison<S: Storage>(graph: &Graph<S>, node: NodeId, value: NodeId) -> Option<(Comparison<NodeId>, bool)> {
    let op: Operator = graph.op(node);
    (op.opcode == Opcode::Cast && op.cast_kind() == CastKind::Compared).then(|| {
        let other: NodeId = without_casts(graph, graph.inputs(node)[1]);
        let (left, right): (NodeId, NodeId) = if op.casts_left() { (value, other) } else { (other, value) };
        (Comparison { op: op.cast_comparison(), left, right }, op.cast_holds())
    })
}
