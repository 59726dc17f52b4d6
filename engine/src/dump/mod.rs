//! A function after every phase, for people and for graph viewers.

mod dot;
mod turbolizer;

use shoreline_backend_x64 as backend;
use shoreline_ir_core::text::print;
use shoreline_ir_core::{Bytecode, EdgeKind, Meter, MeterOptions, Snapshot, SnapshotNode, VerifyError};

use crate::compiler::Compiler;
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

/// All that is known of one function's compilation.
pub(crate) struct FunctionDump {
    name: String,
    /// The lines that start the IR's text after any phase.
    header: String,
    bytecode: String,
    snapshots: Vec<Snapshot>,
    assembly: String,
}

impl FunctionDump {
    pub fn new(engine: &Engine, compiler: &mut Compiler, name: &str, function: &Bytecode) -> Result<Self, VerifyError> {
        let mut meter = Meter::new(MeterOptions { snapshots: true, ..engine.options().meter.clone() });
        let code = compiler.compile(function, engine.target(), &mut meter)?;
        let (bytecode, assembly) = (function.to_string(), backend::disassemble(&code));
        let header: String = print::header(&function.unit).to_string();
        Ok(FunctionDump { name: name.into(), header, bytecode, snapshots: meter.snapshots, assembly })
    }

    fn section(&self, title: &str, body: &str) -> String {
        format!("== {}: {title}\n{}\n\n", self.name.replace(char::is_control, " "), body.trim_end())
    }

    fn phase(&self, after: &Snapshot) -> String {
        self.section(after.phase.name(), &format!("{}{}", self.header, after.text))
    }

    fn text(&self) -> String {
        let phases: String = self.snapshots.iter().map(|after| self.phase(after)).collect();
        self.section("bytecode", &self.bytecode) + &phases + &self.section("machine code", &self.assembly)
    }
}

/// Takes the functions one at a time, so that only their text accumulates.
pub(crate) fn render(
    mut functions: impl Iterator<Item = Result<FunctionDump, Error>>,
    format: DumpFormat,
) -> Result<String, Error> {
    let show: fn(&FunctionDump) -> String = match format {
        DumpFormat::Text => FunctionDump::text,
        DumpFormat::Ir => |function| function.snapshots.iter().take(1).map(|built| function.phase(built)).collect(),
        DumpFormat::Dot => dot::render,
        DumpFormat::Asm => |function| function.section("machine code", &function.assembly),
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
