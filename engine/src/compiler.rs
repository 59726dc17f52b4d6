//! One function from `Bytecode` to machine code: the only place where the two middle ends meet.

use shoreline_backend_x64::{self as backend, Backend};
use shoreline_ir_core::switches::Ir;
use shoreline_ir_core::{Bytecode, CompiledCode, Meter, Scheduled, Switches, VerifyError};

/// The arenas of both IRs and of the backend, which one thread reuses for function after function. Those that its
/// pipeline never touches stay empty.
#[derive(Default)]
pub(crate) struct Compiler {
    sea: shoreline_ir_son::MiddleEnd,
    cfg: shoreline_ir_cfg::MiddleEnd,
    backend: Backend,
    /// What the sea passes to the CFG in the hybrid pipeline.
    halfway: Scheduled,
    scheduled: Scheduled,
}

impl Compiler {
    pub fn compile(
        &mut self,
        function: &Bytecode,
        switches: &Switches,
        target: &backend::Options,
        meter: &mut Meter,
    ) -> Result<CompiledCode, VerifyError> {
        match switches.ir {
            Ir::Sea => self.sea.compile(function, switches, meter, &mut self.scheduled)?,
            Ir::Cfg => self.cfg.compile(function, switches, meter, &mut self.scheduled)?,
            Ir::Hybrid => {
                self.sea.compile(function, switches, meter, &mut self.halfway)?;
                self.cfg.compile_scheduled(&self.halfway, function, switches, meter, &mut self.scheduled)?;
            }
        }
        self.backend.compile(&self.scheduled, &function.unit, target, meter)
    }
}
