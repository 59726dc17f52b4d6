//! The groups of metrics that a config asks for.

use serde::{Deserialize, Serialize};
use shoreline_corpus::{Language, Program};
use shoreline_report::format::{self, PipelineKind, metric, phase};

use crate::plan::Method;
use crate::protocol::{EventSet, Recipe};

/// Metrics that are taken together. A process measures its groups in this order, so that the first compilation of
/// `CompileTime` or `Memory` is cold, and a program that fails while it runs has already been compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    CompileTime,
    Memory,
    CompileCache,
    Size,
    Counters,
    Functions,
    Run,
    RunCache,
    Checks,
}

/// The words of the config's `metrics`.
pub const WORDS: [(&str, &[Group]); 11] = [
    ("compile", &[Group::CompileTime, Group::Memory]),
    ("compile-time", &[Group::CompileTime]),
    ("memory", &[Group::Memory]),
    ("run", &[Group::Run]),
    ("size", &[Group::Size]),
    ("counters", &[Group::Counters]),
    ("functions", &[Group::Functions]),
    ("cache", &[Group::CompileCache, Group::RunCache]),
    ("compile-cache", &[Group::CompileCache]),
    ("run-cache", &[Group::RunCache]),
    ("checks", &[Group::Checks]),
];

impl Group {
    /// The metric and phase of the row that stands for the group when it has no values.
    pub fn headline(self, method: Method) -> (&'static str, &'static str) {
        let misses: &str = match method {
            Method::Simulated(..) => metric::SIM_L1D_MISSES,
            Method::Events(EventSet::Software) => metric::TASK_CLOCK,
            Method::Events(EventSet::Hardware) | Method::Timed(_) | Method::Counted => metric::L1D_MISSES,
        };
        match self {
            Self::CompileTime => (metric::COMPILE_TIME, phase::TOTAL),
            Self::Memory => (metric::PEAK_MEMORY, phase::TOTAL),
            Self::CompileCache => (misses, phase::TOTAL),
            Self::Size => (metric::CODE_BYTES, phase::TOTAL),
            Self::Counters => (metric::VISITS, phase::MIDDLE),
            Self::Functions => (metric::BYTECODE_OPS, phase::TOTAL),
            Self::Run => (metric::RUN_TIME, phase::RUN),
            Self::RunCache => (misses, phase::RUN),
            Self::Checks => (metric::CHECKS_EXECUTED, phase::RUN),
        }
    }

    /// Whether the group measures the generated code at work, and not the compiler.
    pub fn runs_the_program(self) -> bool {
        matches!(self, Self::Run | Self::RunCache | Self::Checks)
    }

    /// Whether the group means anything for this program on this pipeline. Peers show only what can be seen from
    /// outside, and the probes follow one thread.
    pub fn applies(self, program: &Program, pipeline: &Recipe) -> bool {
        use Group::*;
        let wasm: bool = program.language == Language::Wasm;
        let language: format::Language = if wasm { format::Language::Wasm } else { format::Language::Js };
        if program.compile_only && (self.runs_the_program() || pipeline.kind.compiles_while_running(language)) {
            return false;
        }
        match pipeline.kind {
            PipelineKind::Shoreline if pipeline.threads > 1 => matches!(self, CompileTime | Memory | Size | Run),
            PipelineKind::Shoreline => true,
            PipelineKind::Interpreter => !wasm && matches!(self, Run | RunCache),
            PipelineKind::Cranelift | PipelineKind::CraneliftInlining => {
                wasm && !matches!(self, Counters | Functions | Checks)
            }
            PipelineKind::V8Turbofan | PipelineKind::V8Turboshaft | PipelineKind::WasmerLlvm => {
                wasm && matches!(self, CompileTime | Run)
            }
            PipelineKind::Node | PipelineKind::Node26 => matches!(self, CompileTime | Run),
        }
    }
}
