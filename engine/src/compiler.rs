//! One function from `Bytecode` to machine code.

use shoreline_backend_x64::{self as backend, Backend};
use shoreline_ir_core::{Bytecode, CompiledCode, Meter, MiddleEnd, Scheduled, VerifyError};

use crate::executed::Counts;

/// A middle end and the backend, whose arenas one thread reuses for function after function.
pub(crate) struct Compiler {
    middle_end: Box<dyn MiddleEnd>,
    pub backend: Backend,
    scheduled: Scheduled,
}

impl Compiler {
    pub fn new(middle_end: Box<dyn MiddleEnd>) -> Compiler {
        Compiler { middle_end, backend: Backend::default(), scheduled: Scheduled::default() }
    }

    pub fn compile(
        &mut self,
        function: &Bytecode,
        target: &backend::Options,
        meter: &mut Meter,
    ) -> Result<CompiledCode, VerifyError> {
        self.compile_counting(function, target, None, meter)
    }

    /// Gives code that adds to `counts`, if there are any. The meter sees the compilation without that.
    pub fn compile_counting(
        &mut self,
        function: &Bytecode,
        target: &backend::Options,
        counts: Option<&Counts>,
        meter: &mut Meter,
    ) -> Result<CompiledCode, VerifyError> {
        self.optimise(function, meter)?;
        let plain: CompiledCode = self.backend.compile(&self.scheduled, &function.unit, target, meter)?;
        let Some(counts) = counts else { return Ok(plain) };
        self.backend.compile(&counts.instrument(&self.scheduled), &function.unit, target, &mut Meter::default())
    }

    /// The middle end alone.
    pub fn optimise(&mut self, function: &Bytecode, meter: &mut Meter) -> Result<&Scheduled, VerifyError> {
        meter.begin_function(function);
        self.middle_end.compile(function, meter, &mut self.scheduled)?;
        Ok(&self.scheduled)
    }
}
