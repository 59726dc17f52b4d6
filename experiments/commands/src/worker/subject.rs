//! One program on one pipeline, as the measurements see it.

use std::rc::Rc;
use std::sync::Arc;

use shoreline::js::Profile;
use shoreline::{Engine, Executed, FunctionStatistics, Observer, Options, PhaseStatistics, Statistics};

use crate::probes::window::Mark;
use crate::protocol::{Failure, Request};

/// What watches a compiler. Peers have no phases, and ignore it.
#[derive(Clone, Default)]
pub enum Watch {
    #[default]
    Nothing,
    FunctionTimes,
    /// The counters of each phase, also for each function.
    Counters,
    Boundaries(Arc<dyn Observer>),
}

#[derive(Clone, Default)]
pub struct Compilation {
    pub code_bytes: usize,
    pub phases: Vec<PhaseStatistics>,
    pub functions: Vec<FunctionStatistics>,
    /// The rules and passes that fired, with how often, if that was counted.
    pub rules: Vec<(&'static str, u64)>,
}

impl From<&Statistics> for Compilation {
    fn from(statistics: &Statistics) -> Self {
        Self {
            code_bytes: statistics.code_bytes,
            phases: statistics.phases.clone(),
            functions: statistics.functions.clone(),
            rules: statistics.rules.iter().copied().filter(|&(_, count)| count > 0).collect(),
        }
    }
}

/// What tiering did in a run of JavaScript. A module has only the checks.
#[derive(Default)]
pub struct Tiering {
    pub compilations: u64,
    pub deoptimisations: u64,
    /// In the part of the run that counts; zero unless they were asked for.
    pub checks: Executed,
    /// Of the part of the run that counts; without samples unless it was asked for.
    pub profile: Profile,
}

/// What a run finds out besides its marks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    Nothing,
    Profile,
    Checks,
}

pub type OnMark = Rc<dyn Fn(Mark)>;

pub trait Subject {
    /// Sets up a new compiler, whose arenas are cold, and everything else that compiling needs.
    fn prepare(&mut self, watch: Watch) -> Result<(), Failure>;

    /// Frees the code of the last compilation, which is no part of the next.
    fn discard(&mut self) {}

    /// Compiles the program with the compiler last prepared.
    fn compile(&mut self) -> Result<Compilation, Failure>;

    /// Runs the program once and checks its output. Compiling it first, where that is needed, lies outside the marks.
    fn run(&mut self, on_mark: OnMark, extra: Extra) -> Result<Option<Tiering>, Failure>;
}

/// The options that every engine of `request` has.
pub fn options(request: &Request) -> Result<Options, Failure> {
    let options = Options::new().threads(request.pipeline.threads as usize).code_padding(request.code_padding);
    Ok(options.processor(request.processor.parse()?))
}

pub fn engine(request: &Request, watch: Watch) -> Result<Engine, Failure> {
    let options = options(request)?;
    let options = match watch {
        Watch::Nothing => options,
        Watch::FunctionTimes => options.time_phases(true).per_function(true),
        Watch::Counters => options.counters(true).per_function(true),
        Watch::Boundaries(observer) => options.observer(observer),
    };
    Ok(Engine::new(request.pipeline.build()?, options)?)
}
