//! An early branch elimination, for the functions in which it lets the passes that follow do more. The standard list
//! does without it, since the copy of load elimination has the same reducer.

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Opcode, PassInfo};

use super::CleanUp;
use crate::{Outcome, Pass, Run, Survey};

#[derive(Default)]
pub struct CheckEliminationPass;

impl Pass for CheckEliminationPass {
    const INFO: &PassInfo = &standard::CHECK_ELIMINATION;

    fn has_work(&self, function: &Survey) -> bool {
        function.unit.has_tagged_values() || function.may_contain(&[Opcode::IsNull])
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.phase = standard::BRANCH_ELIMINATION.phase();
        run.copy::<CleanUp>(self)
    }
}
