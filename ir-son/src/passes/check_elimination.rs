//! Branch elimination for functions with tagged values alone, which repeat their checks at every use.

use shoreline_ir_core::PassInfo;
use shoreline_ir_core::passes::standard;

use super::branch_elimination::eliminate_branches;
use crate::{Outcome, Pass, Run, Storage, Survey};

#[derive(Default)]
pub struct CheckElimination;

impl Pass for CheckElimination {
    const INFO: &PassInfo = &standard::CHECK_ELIMINATION;

    fn has_work(&self, function: &Survey) -> bool {
        function.unit.has_tagged_values()
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        eliminate_branches(run, false)
    }
}
