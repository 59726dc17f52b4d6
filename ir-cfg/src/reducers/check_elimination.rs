//! Branch elimination for functions with tagged values alone, which repeat their checks at every use.

use shoreline_ir_core::PassInfo;
use shoreline_ir_core::passes::standard;

use super::CleanUp;
use crate::{Outcome, Pass, Run, Survey};

#[derive(Default)]
pub struct CheckEliminationPass;

impl Pass for CheckEliminationPass {
    const INFO: &PassInfo = &standard::CHECK_ELIMINATION;

    fn has_work(&self, function: &Survey) -> bool {
        function.unit.has_tagged_values()
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.phase = standard::BRANCH_ELIMINATION.phase();
        run.copy::<CleanUp>(self)
    }
}
