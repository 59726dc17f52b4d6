//! Internal to Shoreline: the x86-64 backend, from `Scheduled` to `CompiledCode`. Nothing here is a stable interface.

use shoreline_ir_core::{CompiledCode, Meter, Scheduled, Type, Unit, VerifyError};

/// The instruction-set extensions that code may use beyond x86-64-v2 (SSE4.2 and POPCNT).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    pub avx: bool,
    /// BMI1, BMI2 and LZCNT.
    pub bmi: bool,
}

impl Features {
    /// x86-64-v2.
    pub const BASELINE: Features = Features { avx: false, bmi: false };
    /// x86-64-v3.
    pub const V3: Features = Features { avx: true, bmi: true };

    /// What this processor has, or `None` if it lacks the baseline.
    pub fn host() -> Option<Features> {
        Some(Features::V3)
    }

    pub fn names(self) -> Vec<&'static str> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub features: Features,
    pub count_checks: bool,
}

/// Where the linker should start each function.
pub const FUNCTION_ALIGNMENT: usize = 16;
/// How far below the context's stack limit compiled code may write before it notices.
pub const STACK_SLACK: usize = 4096;

#[derive(Default)]
pub struct Backend {}

impl Backend {
    pub fn compile(
        &mut self,
        _: &Scheduled,
        _: &Unit,
        _: &Options,
        _: &mut Meter,
    ) -> Result<CompiledCode, VerifyError> {
        Err(VerifyError("no code generator".into()))
    }
}

/// `extern "C" fn(context, callee, slots: *mut u64)`.
pub fn entry_glue(_parameters: &[Type], _result: Type) -> CompiledCode {
    CompiledCode::default()
}

/// A WebAssembly function that calls entry `helper` of the context's table as `fn(context, index: u32, slots)`.
pub fn host_call_glue(_helper: u32, _index: u32, _parameters: &[Type], _result: Type) -> CompiledCode {
    CompiledCode::default()
}

pub fn disassemble(_code: &CompiledCode) -> String {
    String::new()
}
