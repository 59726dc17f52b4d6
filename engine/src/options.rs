//! How an engine compiles, apart from its pipeline.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use shoreline_backend_x64::Features;
use shoreline_ir_core::{self as ir, MeterOptions};
use shoreline_runtime_code::machine;

use crate::{Error, Phase};

/// The default compiles on every core for this processor, and neither checks nor counts anything.
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(crate) threads: usize,
    pub(crate) processor: Processor,
    pub(crate) code_padding: usize,
    pub(crate) per_function: bool,
    pub(crate) stress_collection: bool,
    /// Whether the frontends keep the position of each operation, and dumps all that an inspection needs.
    pub(crate) sources: bool,
    pub(crate) meter: MeterOptions,
}

impl Options {
    pub fn new() -> Options {
        Options::default()
    }

    /// Compiles on this many threads, or on one for each core if 0. With 1, all work is done on the calling thread.
    /// The code does not depend on it.
    pub fn threads(mut self, threads: usize) -> Options {
        self.threads = threads;
        self
    }

    /// Runs the IR's verifier after every phase, and the checker after register allocation.
    pub fn verify(mut self, on: bool) -> Options {
        self.meter.verify = on;
        self
    }

    /// Reads the clock around every phase of every function.
    pub fn time_phases(mut self, on: bool) -> Options {
        self.meter.time = on;
        self
    }

    /// Keeps the counters of each phase, and counts how often each rewrite rule fires. This slows compilation.
    pub fn counters(mut self, on: bool) -> Options {
        self.meter.count = on;
        self
    }

    /// Keeps statistics for each function.
    pub fn per_function(mut self, on: bool) -> Options {
        self.per_function = on;
        self
    }

    /// Makes WebAssembly collect garbage at every allocation, which is slow and finds missing roots.
    pub fn stress_collection(mut self, on: bool) -> Options {
        self.stress_collection = on;
        self
    }

    /// Pins the instruction set, so that the code is the same on every machine.
    pub fn processor(mut self, processor: Processor) -> Options {
        self.processor = processor;
        self
    }

    /// Shifts the code in memory by this many bytes, rounded up to the alignment of functions. Varying it between runs
    /// averages out the luck of one layout.
    pub fn code_padding(mut self, bytes: usize) -> Options {
        self.code_padding = bytes;
        self
    }

    /// Allows a module only this many rewrites, counted over its functions in order and on one thread. Bisecting on it
    /// finds the rewrite that miscompiles.
    pub fn rewrite_limit(mut self, steps: Option<u64>) -> Options {
        self.meter.step_limit = steps;
        self
    }

    /// Tells `observer` of every phase boundary.
    pub fn observer(mut self, observer: Arc<dyn Observer>) -> Options {
        self.meter.observer = Some(Arc::new(Boundaries(observer)));
        self
    }
}

/// Measures phases by means of its own, such as hardware counters.
pub trait Observer: Send + Sync {
    /// Called on the compiling thread between phases, for every function. `None` stands for work outside any phase.
    fn boundary(&self, finished: Option<Phase>, next: Option<Phase>);
}

struct Boundaries(Arc<dyn Observer>);

impl ir::Observer for Boundaries {
    fn enter(&self, phase: ir::Phase) {
        self.0.boundary(None, Some(Phase(phase)));
    }

    fn leave(&self, phase: ir::Phase) {
        self.0.boundary(Some(Phase(phase)), None);
    }
}

/// The instruction set that code is generated for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Processor {
    /// `host`: all that this processor has.
    #[default]
    Host,
    /// `x86-64-v2`: SSE4.2 and POPCNT, the least that Shoreline needs.
    Baseline,
    /// `x86-64-v3`: also AVX2, FMA, BMI and LZCNT.
    V3,
}

impl Processor {
    const ALL: [Processor; 3] = [Processor::Host, Processor::Baseline, Processor::V3];

    /// The extensions that code may use on this machine.
    pub fn features(self) -> Vec<&'static str> {
        self.resolve().map(Features::names).unwrap_or_default()
    }

    pub(crate) fn resolve(self) -> Result<Features, Error> {
        match (self, Features::host()) {
            (_, None) => Err(Error::Platform("Shoreline needs Linux on a processor of level x86-64-v2".into())),
            (Processor::Host, Some(host)) => Ok(Features { segment: machine::can_set_segment(), ..host }),
            (Processor::Baseline, _) => Ok(Features::BASELINE),
            (Processor::V3, Some(Features::V3)) => Ok(Features::V3),
            (Processor::V3, _) => Err(Error::Platform("this processor cannot run code for x86-64-v3".into())),
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Processor::Host => "host",
            Processor::Baseline => "x86-64-v2",
            Processor::V3 => "x86-64-v3",
        })
    }
}

impl FromStr for Processor {
    type Err = Error;

    fn from_str(name: &str) -> Result<Processor, Error> {
        Processor::ALL.into_iter().find(|processor| processor.to_string() == name).ok_or_else(|| {
            let known = Processor::ALL.map(|processor| processor.to_string()).join(", ");
            Error::Pipeline(format!("unknown processor `{name}`; choose from {known}"))
        })
    }
}
