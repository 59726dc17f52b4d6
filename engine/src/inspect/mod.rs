//! Single functions under the microscope: what `shore compare` and `--perf-map` are made of.
//!
//! Like [`crate::extend`], this module follows the compiler, and changes more often than the rest of the crate.
//!
//! ```
//! use shoreline::inspect::Program;
//! use shoreline::{Engine, Options, Pipeline};
//!
//! let engine = Engine::new(Pipeline::named("cfg")?, Options::new())?;
//! let program = Program::Module(b"(func (param i32) (result i32) (i32.clz (local.get 0)))");
//! let inspection = program.inspect(0, &[&engine])?;
//! let compilation = &inspection.compilations[0];
//! let place = compilation.handed_over().nodes.iter().find_map(|node| compilation.place(node)).unwrap();
//! assert_eq!(inspection.source.row(place).text, "i32.clz");
//! # Ok::<(), shoreline::Error>(())
//! ```

mod compilation;
mod instructions;
mod listing;
mod profiler;
mod source;
mod stopwatch;

use std::ops::Range;

pub use compilation::{Compilation, Step};
pub(crate) use compilation::{Observed, place_of};
pub use instructions::{Instruction, Role};
pub use listing::{Listing, Row};
pub use profiler::Profiler;
use shoreline_frontend_wasm as frontend;
pub use source::{Place, Source};
pub(crate) use stopwatch::PhaseLog;
pub use stopwatch::{PhaseTimes, Stopwatch};

use crate::dump::{Choice, Dumps, FunctionDump};
use crate::js::Recording;
use crate::{Engine, Error, Statistics};

/// The same input for any number of pipelines.
#[derive(Clone, Copy)]
pub enum Program<'a> {
    /// WebAssembly, in the binary or the text format.
    Module(&'a [u8]),
    Recording(&'a Recording),
}

/// A function of a module, or one compilation of a script's function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// Its index in the module, or its position in the recording.
    pub index: u32,
    /// As in [`crate::FunctionStatistics`].
    pub name: String,
    /// The names under which it is exported, or its bare name in a script.
    pub aliases: Vec<String>,
    /// Empty in a module.
    pub file: String,
    /// With `file`, it is the same for all compilations of one function, in every run.
    pub definition: (usize, usize),
}

/// The machine code of a script's function, as it is installed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Symbol {
    pub addresses: Range<usize>,
    pub function: Function,
    pub pipeline: String,
    pub is_mid_tier: bool,
}

/// One function through several pipelines.
#[non_exhaustive]
pub struct Inspection {
    /// What the places of all the compilations refer to.
    pub source: Source,
    /// One for each engine.
    pub compilations: Vec<Compilation>,
}

impl Program<'_> {
    /// Those that get compiled, in the order of their indices.
    pub fn functions(self) -> Result<Vec<Function>, Error> {
        match self {
            Program::Module(source) => module_functions(source),
            Program::Recording(recording) => Ok(recording.functions()),
        }
    }

    /// Compiles all of it, and drops the code.
    pub fn compile(self, engine: &Engine) -> Result<Statistics, Error> {
        match self {
            Program::Module(source) => Ok(engine.compile(source)?.statistics().clone()),
            Program::Recording(recording) => engine.replay(recording),
        }
    }

    /// Compiles the function at `index` with each engine, and keeps all that happens to it.
    pub fn inspect(self, index: u32, engines: &[&Engine]) -> Result<Inspection, Error> {
        let mut inspection: Inspection = Inspection { source: Source::default(), compilations: Vec::new() };
        for &engine in engines {
            let first = |dumps: Dumps| {
                dumps.next().unwrap_or_else(|| Err(Error::Export(format!("there is no function {index}"))))
            };
            let (keeper, choice): (Engine, Choice) = (engine.keeping_sources()?, Choice::Index(index));
            let dump: FunctionDump = match self {
                Program::Module(source) => keeper.dump_module(source, choice, first),
                Program::Recording(recording) => keeper.dump_snapshots(recording, choice, first),
            }?;
            inspection.compilations.push(Compilation::new(engine, dump, &mut inspection.source)?);
        }
        Ok(inspection)
    }
}

fn module_functions(source: &[u8]) -> Result<Vec<Function>, Error> {
    let binary = frontend::to_binary(source)?;
    let (module, _) = frontend::parse(&binary)?;
    let function = |(index, name): (u32, String)| Function {
        index,
        name,
        aliases: Vec::new(),
        file: String::new(),
        definition: (index as usize, 0),
    };
    let mut functions: Vec<Function> = (0..).zip(module.function_names()).map(function).collect();
    for export in &module.info.exports {
        if let frontend::Entity::Function(index) = export.entity {
            functions[index as usize].aliases.push(export.name.clone());
        }
    }
    Ok(functions.split_off(module.info.imported_functions as usize))
}
