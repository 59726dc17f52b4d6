//! Internal to Shoreline: the x86-64 backend, from `Scheduled` to `CompiledCode`. Nothing here is a stable interface;
//! embed `shoreline` instead.

mod allocate;
mod disassemble;
mod emit;
mod flow;
mod lir;
mod options;
mod registers;
mod select;

pub use disassemble::disassemble;
pub use emit::{entry_glue, host_call_glue};
pub use options::{Features, Options};
use shoreline_ir_core::{CompiledCode, Meter, Phase, Scheduled, Unit, VerifyError};

/// Where the linker should start each function, for its loops to be aligned.
pub const FUNCTION_ALIGNMENT: usize = 16;
/// How far below the context's stack limit compiled code may write before it notices.
pub const STACK_SLACK: usize = 4096;

/// One worker's backend. It keeps its buffers between functions, and its output does not depend on their past.
#[derive(Default)]
pub struct Backend {
    flow: flow::Flow,
    selection: select::Selection,
    lir: lir::Lir,
    allocator: allocate::Allocator,
    allocation: allocate::Allocation,
    emission: emit::Emission,
}

impl Backend {
    /// # Errors
    ///
    /// Only if the meter asks for verification and the allocation checker finds a bug.
    pub fn compile(
        &mut self,
        scheduled: &Scheduled,
        unit: &Unit,
        options: &Options,
        meter: &mut Meter,
    ) -> Result<CompiledCode, VerifyError> {
        let Backend { flow, selection, lir, allocator, allocation, emission } = self;
        meter.phase(Phase::Select, |_| {
            flow.analyse(scheduled);
            selection.select(scheduled, unit, flow, options.features, lir);
        });
        let function = allocate::Function { scheduled, unit, flow };
        meter.phase(Phase::Allocate, |meter| allocator.allocate(function, lir, allocation, meter));
        if meter.options().verify {
            allocate::check::check(function, lir, allocation)
                .map_err(|error| VerifyError(format!("after {}: {error}", Phase::Allocate.name())))?;
        }
        Ok(meter.phase(Phase::Emit, |_| emission.emit(function, lir, allocation, options)))
    }
}
