//! What `experiment` and its workers say to each other. A worker may be another build, older or newer, so this is a
//! contract: nothing here names a type of the compiler, and pipelines are names and settings as text.
//!
//! - `experiment describe-build RECIPE` prints a [`Description`].
//! - `experiment measure-child` reads a [`Request`] from [`REQUEST_FILE`] in its `TMPDIR`, and prints a [`Message`] a
//!   line. It reports each group as soon as it is measured, so a program that crashes takes nothing else with it.
//!
//! Within a [`VERSION`], fields and messages may be added: a reader ignores those that it does not know, and a new
//! field has a default. Any other change is a new version, and a build lists all the versions that it speaks.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use shoreline_report::format::{Build, Clock, Language, PipelineKind, RecordingInfo, Sample, Status, Switches};

use crate::group::Group;

pub const VERSION: u32 = 1;

pub const DESCRIBE: &str = "describe-build";
pub const MEASURE: &str = "measure-child";

pub const REQUEST_FILE: &str = "request.json";
/// In a worker's `TMPDIR`: the paths that its program consulted, each ended by a zero byte. A folder that was listed
/// ends in a slash. It is a file so that it outlives a worker that is killed.
pub const CONSULTED_FILE: &str = "consulted";

/// All that a worker needs to set a pipeline up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub kind: PipelineKind,
    /// The engine's named pipeline that this one descends from.
    pub preset: Option<String>,
    /// What was set on top of the preset.
    pub changes: Switches,
    pub threads: u32,
    /// The pipeline that compiles JavaScript before it is hot enough for this one.
    pub mid_tier: Option<Box<Recipe>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub protocols: Vec<u32>,
    pub build: Build,
    /// Every setting of the recipe's pipeline, or why this build has no such pipeline.
    pub switches: Result<Switches, String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Program {
    pub language: Language,
    /// One module, or scripts of which the last is the main one.
    pub files: Vec<PathBuf>,
    pub args: Vec<String>,
    pub stdin: Option<PathBuf>,
    /// Without one, it runs in a new empty folder.
    pub folder: Option<PathBuf>,
    pub output_file: Option<PathBuf>,
    pub expected_sha256: Option<String>,
    /// Calls of a script's `benchmark` function.
    pub calls: usize,
}

/// What a worker measures with. Instruments would disturb each other, so never share a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Instrument {
    Stopwatch(Stopwatch),
    /// The kernel's performance counters.
    Events(EventSet),
    /// Callgrind, under which the worker runs.
    Simulation,
    /// The compiler's counters and the counting allocator.
    Counters,
    /// Measures nothing, but runs a script and answers with its compilations.
    Recorder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stopwatch {
    pub clock: Clock,
    /// Time the phases of compilations in place of their totals.
    pub by_phase: bool,
    /// Say [`Message::Ready`] between the legs of the work, and wait for a line on standard input.
    pub pauses: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventSet {
    Hardware,
    Software,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub protocol: u32,
    pub program: Program,
    pub pipeline: Recipe,
    pub instrument: Instrument,
    pub groups: Vec<Group>,
    /// Warm compilations.
    pub iterations: u32,
    pub processor: String,
    pub code_padding: usize,
    /// For JavaScript, the file with the compilations to replay.
    #[serde(default)]
    pub recording: Option<PathBuf>,
    /// For a peer that runs in Node, the flag that turns its permission model on.
    #[serde(default)]
    pub node_permission_flag: Option<String>,
}

impl Request {
    /// The stopwatch, or for another instrument one that never pauses.
    pub fn stopwatch(&self) -> Stopwatch {
        if let Instrument::Stopwatch(stopwatch) = self.instrument { stopwatch } else { Stopwatch::default() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Message {
    /// A leg of the work is over.
    Ready,
    Measured {
        group: Group,
        outcome: Result<Measured, Failure>,
    },
    Recorded(Result<Recording, Failure>),
    /// The worker's last words.
    Witnessed(Witness),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Measured {
    /// Rows that lack only the program, the pipeline, the repetition and the clock.
    Rows(Vec<Sample>),
    /// The counts are in Callgrind's dump. The first phase is that of its totals; the others, of regions 1 and up.
    Regions(Vec<String>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Recording {
    /// In a form that only the build that made it reads.
    pub text: String,
    pub info: RecordingInfo,
}

/// What a worker saw of its program besides the values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Witness {
    /// Of a run that ended well.
    pub output_sha256: Option<String>,
    /// It slept for a part of its run, which processor time leaves out. Only a run that nobody stopped can tell.
    pub waited: bool,
    pub resident_bytes: u64,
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
