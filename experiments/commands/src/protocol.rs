//! What `experiment` and its child process say to each other.
//!
//! The child reads one [`Request`] as JSON from its standard input, and writes a line of JSON for each group as soon
//! as it has measured it. So a program that crashes while it runs does not take its compile times with it.

use serde::{Deserialize, Serialize};
use shoreline_corpus::Program;
use shoreline_report::format::{Sample, Status};

use crate::config::{Geometry, PipelineSpec};
use crate::group::Group;

/// How a process measures. Instruments of different methods would disturb each other, so never share a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Method {
    /// By the clock.
    Timed,
    /// By the kernel's performance counters.
    Events(EventSet),
    /// By Callgrind, one group a process.
    Simulated(Geometry, Group),
    /// By the compiler's counters and the counting allocator.
    Counted,
    /// Measures nothing, but runs a script and answers with its compilations.
    Record,
}

impl Method {
    /// Whether values vary with the machine's load: they are then repeated, in paired blocks, on a quiet machine.
    pub fn is_noisy(self) -> bool {
        matches!(self, Self::Timed | Self::Events(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EventSet {
    Hardware,
    Software,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub program: Program,
    pub pipeline: PipelineSpec,
    pub method: Method,
    pub groups: Vec<Group>,
    /// Warm compilations.
    pub iterations: u32,
    pub processor: String,
    pub code_padding: usize,
    /// For JavaScript, the compilations to replay, or why there are none.
    pub recording: Option<Recorded>,
}

/// The answer to [`Method::Record`].
pub type Recorded = Result<String, Failure>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub group: Group,
    pub outcome: Result<Measured, Failure>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Measured {
    /// Rows that lack only the program, the pipeline and the repetition.
    Rows(Vec<Sample>),
    /// The counts are in Callgrind's dump. The first phase is that of its totals; the others, of regions 1 and up.
    Regions(Vec<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub status: Status,
    pub detail: String,
}

impl Failure {
    pub fn new(status: Status, detail: impl ToString) -> Self {
        Self { status, detail: detail.to_string() }
    }

    pub fn error(detail: impl ToString) -> Self {
        Self::new(Status::Error, detail)
    }
}

impl From<shoreline::Error> for Failure {
    fn from(error: shoreline::Error) -> Self {
        Self::error(error)
    }
}

/// A row with a value.
pub fn row(metric: &str, phase: &str, value: f64) -> Sample {
    Sample { metric: metric.to_owned(), phase: phase.to_owned(), value: Some(value), ..Sample::default() }
}
