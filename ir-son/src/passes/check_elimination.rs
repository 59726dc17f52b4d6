//! An early branch elimination, for the functions in which it lets the passes that follow do more.
//!
//! Tagged values repeat their checks at every use, and equal indices are equal values only once those are shared. And
//! a repeated branch on a null reference leaves a phi, behind which neither loads nor types are seen to be the same.

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Opcode, PassInfo};

use crate::graph::{Graph, NodeId};
use crate::{Outcome, Pass, Run, Storage, Survey};

#[derive(Default)]
pub struct CheckElimination;

impl Pass for CheckElimination {
    const INFO: &PassInfo = &standard::CHECK_ELIMINATION;

    fn has_work(&self, function: &Survey) -> bool {
        function.unit.has_tagged_values() || function.may_contain(&[Opcode::IsNull])
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.phase(standard::BRANCH_ELIMINATION.phase(), |editor, shared| {
            if editor.function.unit.has_tagged_values() || repeats_null_branch(editor.graph) {
                shared.flow.update(editor.graph, &editor.function.unit, editor.meter);
                shared.facts.walk(editor, &shared.flow, false);
            }
        })
    }
}

fn repeats_null_branch<S: Storage>(graph: &Graph<S>) -> bool {
    let is_branched_on = |test: NodeId| graph.users(test).any(|user| graph.opcode(user) == Opcode::Branch);
    graph.ids().any(|node| graph.opcode(node) == Opcode::IsNull && graph.use_count(node) > 1 && is_branched_on(node))
}
