//! A function after every phase, for people and for graph viewers.

mod dot;
mod positions;
mod turbolizer;

use std::collections::HashSet;
use std::sync::Arc;

use shoreline_backend_x64 as backend;
use shoreline_ir_core::text::print;
use shoreline_ir_core::{Bytecode, CompiledCode, EdgeKind, Meter, MeterOptions, Snapshot, SnapshotNode, VerifyError};

use crate::compiler::Compiler;
use crate::inspect::{Listing, Observed, PhaseLog};
use crate::{Engine, Error};

/// How [`Engine::dump`] shows a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DumpFormat {
    /// The `Bytecode`, the IR's text form after each phase, and the machine code.
    Text,
    /// The IR as it is built, which [`Engine::optimise_text`] reads.
    Ir,
    /// A Graphviz graph for each phase.
    Dot,
    /// JSON for V8's Turbolizer. It holds one function.
    Turbolizer,
    /// The machine code alone.
    Asm,
}

/// Which functions to dump.
#[derive(Clone, Copy)]
pub(crate) enum Choice<'a> {
    All,
    /// By a name or an index, as a user gives it.
    Named(&'a str),
    Index(u32),
}

/// Each function is compiled when it is asked for.
pub(crate) type Dumps<'a> = &'a mut dyn Iterator<Item = Result<FunctionDump, Error>>;

/// All that is known of one function's compilation.
pub(crate) struct FunctionDump {
    name: String,
    /// The lines that start the IR's text after any phase.
    header: String,
    bytecode: String,
    pub snapshots: Vec<Snapshot>,
    pub code: CompiledCode,
    /// If the engine keeps sources.
    pub observed: Option<Observed>,
}

impl FunctionDump {
    /// `list` gives the text of a function, by the frontend's number for it.
    pub fn new(
        engine: &Engine,
        compiler: &mut Compiler,
        name: &str,
        function: &Bytecode,
        list: &dyn Fn(u32) -> Listing,
    ) -> Result<Self, VerifyError> {
        let mut options: MeterOptions = MeterOptions { snapshots: true, ..engine.options().meter.clone() };
        let observing: Option<(Arc<PhaseLog>, Bytecode)> =
            engine.options().sources.then(|| (PhaseLog::new(), function.clone()));
        if let Some((log, _)) = &observing {
            options = MeterOptions { count: true, observer: Some(log.clone()), ..options };
        }
        let mut meter: Meter = Meter::new(options);
        let code: CompiledCode = compiler.compile(function, engine.target(), &mut meter)?;
        let observed: Option<Observed> = observing.map(|(log, function)| {
            let (sources, mut seen) = (meter.sources().clone(), HashSet::new());
            let functions = sources.positions().map(|position| position.function);
            let listings: Vec<Listing> = functions.filter(|&number| seen.insert(number)).map(list).collect();
            let equals = std::mem::take(meter.equal_origins());
            Observed { function, runs: log.take(), records: meter.take_records(), sources, equals, listings }
        });
        let (header, bytecode): (String, String) = (print::header(&function.unit).to_string(), function.to_string());
        Ok(FunctionDump { name: name.into(), header, bytecode, snapshots: meter.snapshots, code, observed })
    }

    fn assembly(&self) -> String {
        self.section("machine code", &backend::disassemble(&self.code))
    }

    fn section(&self, title: &str, body: &str) -> String {
        format!("== {}: {title}\n{}\n\n", self.name.replace(char::is_control, " "), body.trim_end())
    }

    fn phase(&self, after: &Snapshot) -> String {
        self.section(after.phase.name(), &format!("{}{}", self.header, after.text))
    }

    fn text(&self) -> String {
        let phases: String = self.snapshots.iter().map(|after| self.phase(after)).collect();
        self.section("bytecode", &self.bytecode) + &phases + &self.assembly()
    }
}

impl Engine {
    /// Only Turbolizer's format shows positions.
    pub(crate) fn for_format(&self, format: DumpFormat) -> Result<Engine, Error> {
        if format == DumpFormat::Turbolizer { self.keeping_sources() } else { Ok(self.clone()) }
    }
}

/// Takes the functions one at a time, so that only their text accumulates.
pub(crate) fn render(functions: Dumps, format: DumpFormat) -> Result<String, Error> {
    let show: fn(&FunctionDump) -> String = match format {
        DumpFormat::Text => FunctionDump::text,
        DumpFormat::Ir => |function| function.snapshots.iter().take(1).map(|built| function.phase(built)).collect(),
        DumpFormat::Dot => dot::render,
        DumpFormat::Asm => FunctionDump::assembly,
        DumpFormat::Turbolizer => {
            let first = functions.next().ok_or_else(|| Error::Export("there is no function to show".into()))?;
            return Ok(turbolizer::render(&first?));
        }
    };
    functions.map(|function| Ok(show(&function?))).collect()
}

fn label(node: &SnapshotNode) -> String {
    print::label(node.operator, node.constant).to_string()
}

fn edge_name(kind: EdgeKind) -> &'static str {
    match kind {
        EdgeKind::Value => "value",
        EdgeKind::Context => "context",
        EdgeKind::FrameState => "frame-state",
        EdgeKind::Effect => "effect",
        EdgeKind::Control => "control",
    }
}
