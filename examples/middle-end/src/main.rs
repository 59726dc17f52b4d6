//! `shore` and `experiment` with a third middle end, which optimises nothing: the least that any IR must do.

mod function;
mod walk;

use std::process::ExitCode;

use shoreline::extend::ir::{Bytecode, Level, Meter, MiddleEnd, MiddleEndInfo, Phase, Scheduled, VerifyError};
use shoreline::{Error, Pipeline, extend};
use shoreline_experiments::CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn main() -> Result<ExitCode, Error> {
    let direct: MiddleEndInfo = MiddleEndInfo::new("direct", |_plan| Box::new(Direct));
    extend::register_middle_end(MiddleEndInfo { catches_exceptions: true, ..direct })?;
    let mut pipeline: Pipeline = Pipeline::named("cfg-noopt")?;
    pipeline.set("ir", "direct")?;
    extend::register_pipeline("direct", pipeline)?;
    Ok(shoreline_experiments::commands())
}

struct Direct;

impl MiddleEnd for Direct {
    fn compile(&mut self, bytecode: &Bytecode, meter: &mut Meter, output: &mut Scheduled) -> Result<(), VerifyError> {
        let function: function::Function = meter.phase(Phase::Declared("walk"), |_| walk::walk(bytecode));
        meter.phase(Phase::HandOver, |_| function.hand_over(output));
        meter.inspect_schedule(output, &bytecode.unit, Level::Machine)
    }
}
