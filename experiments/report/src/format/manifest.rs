//! `manifest.json`: what was measured, with what, and where.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Language, Timing, format_1};
use crate::{Error, Result};

pub const FORMAT_VERSION: u32 = 2;
pub const MANIFEST_FILE: &str = "manifest.json";

/// `son~again` is `son` measured a second time, which gives the noise floor.
pub const TWIN_SUFFIX: &str = "~again";

/// The blocks that all files of a config share are numbered from 0, and each file's own from a multiple of this.
pub const BLOCKS_IN_SERIES: u32 = 10_000;

/// Every switch of a pipeline, the choice of IR included, by name. Values are written as in the config, and
/// booleans as `true` and `false`.
pub type Switches = BTreeMap<String, String>;

/// Fields may be added within a format version, so all but the version have defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub format_version: u32,
    /// Shoreline's version.
    pub version: String,
    pub commit: Option<String>,
    pub build_profile: String,
    pub binary_sha256: String,
    pub corpus_sha256: String,
    /// Seconds since 1970.
    pub started: u64,
    /// Seeds the order of the runs and the bootstrap.
    pub seed: u64,
    pub shard: Option<Shard>,
    pub timing: Timing,
    /// Programs were repeated until their intervals reached no further than this share from their ratios.
    pub precision: Option<f64>,
    /// What the whole study measures at least, whichever shard this is.
    pub plan: Vec<Planned>,
    /// How many rows the samples have. A run writes this last, so one without it did not finish.
    pub rows: Option<usize>,
    /// By config file, the time of the measurements that it and the files that it includes ask for. Blocks that ran at the
    /// same time share it.
    pub seconds: BTreeMap<String, f64>,
    /// The config with every default filled in.
    pub config: serde_json::Value,
    /// The denominator of the main ratios. By default `cfg`, or else the first pipeline.
    pub baseline: Option<String>,
    pub pipelines: Vec<PipelineInfo>,
    /// The switches of every named pipeline of this release, measured or not. Claims recognise their pipelines by
    /// comparing with these.
    pub presets: BTreeMap<String, Switches>,
    pub programs: Vec<ProgramInfo>,
    /// The length of the source that the binary was built from, for `sea` and for `cfg`.
    pub ir_lines: BTreeMap<String, Lines>,
    /// The optional processor features that generated code may use. Code sizes are comparable when these agree.
    pub target_features: Vec<String>,
    /// Versions of rustc, valgrind, node, clang and so on, by name.
    pub tools: BTreeMap<String, String>,
    /// Processor, cores, caches, memory, kernel and so on, by name. One entry for each host of a merged run.
    pub machines: Vec<BTreeMap<String, String>>,
}

/// Each of `programs` has, on each of `pipelines`, a row of this metric and phase in so many repetitions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Planned {
    pub metric: String,
    pub phase: String,
    pub repetitions: u32,
    pub pipelines: Vec<String>,
    pub programs: Vec<String>,
}

/// Another build of `experiment`, which serves as a pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Build {
    pub version: String,
    pub commit: Option<String>,
    pub build_profile: String,
    pub rustc: String,
    pub binary_sha256: String,
}

/// The compilations of a script that one build recorded, and replays.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordingInfo {
    pub compilations: usize,
    /// `Bytecode` operations, over all of them.
    pub operations: usize,
    /// Of their functions' names and sizes, in order.
    pub sha256: String,
}

/// The lines of code in the crate of an IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lines {
    /// Without those that only the V8-style models use.
    pub own: usize,
    pub models: usize,
}

/// Shard `index` (from 1) of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PipelineInfo {
    pub name: String,
    pub kind: PipelineKind,
    /// Empty unless the kind is `Shoreline`.
    pub switches: Switches,
    /// The pipeline that this one varies, by the config's `base` or by ablation. The two are compared if both ran.
    pub base: Option<String>,
    /// Compiler threads, if more than one.
    pub threads: Option<u32>,
    /// The pipeline that compiles JavaScript before it is hot enough for this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mid_tier: Option<String>,
    /// The build that compiles, unless it is the one that measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<Build>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<SweepPoint>,
}

/// A pipeline's place in a sweep.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SweepPoint {
    /// The pipeline of the config that has the lists.
    pub name: String,
    /// Its number from each list.
    pub values: BTreeMap<String, u32>,
}

impl PipelineInfo {
    /// Whether its switches and threads say all that there is to say about it.
    pub(crate) fn is_plain(&self) -> bool {
        self.kind == PipelineKind::Shoreline && self.mid_tier.is_none() && self.build.is_none()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PipelineKind {
    #[default]
    Shoreline,
    /// Our JavaScript interpreter alone.
    Interpreter,
    Cranelift,
    CraneliftInlining,
    /// V8's sea of nodes.
    V8Turbofan,
    /// V8's CFG.
    V8Turboshaft,
    /// Node as it comes.
    Node,
    /// Node 26 at its best: its top tier alone for WebAssembly, and all its tiers for JavaScript.
    #[serde(rename = "node-26")]
    Node26,
    WasmerLlvm,
}

impl PipelineKind {
    /// The peers that are measured for how fast their code is.
    pub const PRODUCTION: [PipelineKind; 5] =
        [Self::Cranelift, Self::CraneliftInlining, Self::Node, Self::Node26, Self::WasmerLlvm];

    /// Whether it is V8 with all its tiers, which compiles only what the program needs, on threads of its own.
    pub fn compiles_while_running(self, language: Language) -> bool {
        self == Self::Node || (self == Self::Node26 && language == Language::Js)
    }

    pub fn is_cranelift(self) -> bool {
        matches!(self, Self::Cranelift | Self::CraneliftInlining)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProgramInfo {
    pub name: String,
    pub corpus: String,
    pub sha256: String,
    pub bytes: u64,
    /// Whether an optimising compiler produced this Wasm module, where that is known.
    pub optimised: Option<bool>,
    /// Whether this Wasm module has SIMD instructions.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub simd: bool,
    /// The source project. Its builds count as one program towards a verdict.
    pub code_base: String,
    /// What built the module, if the corpus did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toolchain: Option<String>,
    /// Each path that the program consulted as it ran, from its own folder, with a hash of what was there.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    /// For a script, by the hash of the build that made it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub recordings: BTreeMap<String, RecordingInfo>,
}

impl ProgramInfo {
    /// A path that both consulted, and at which they found different things.
    pub fn differing_input<'a>(&'a self, other: &Self) -> Option<&'a str> {
        let differs =
            |(path, found): &(&String, &String)| other.inputs.get(*path).is_some_and(|theirs| theirs != *found);
        self.inputs.iter().find(differs).map(|(path, _)| path.as_str())
    }
}

impl Manifest {
    /// An empty manifest of the current format.
    pub fn new() -> Self {
        Self { format_version: FORMAT_VERSION, ..Self::default() }
    }

    pub fn add_seconds<'a>(&mut self, seconds: impl Iterator<Item = (&'a String, f64)>) {
        for (file, more) in seconds.filter(|&(_, more)| more > 0.0) {
            *self.seconds.entry(file.clone()).or_default() += more;
        }
    }

    /// How the run was timed, as a phrase. Times of two runs mean the same if their phrases do.
    pub fn timing_method(&self) -> &'static str {
        match (self.format_version, self.timing) {
            (0, _) => "in a way that no manifest records",
            (1, _) => "sequentially, with the phase clock on in total times",
            (_, Timing::Sequential) => "sequentially",
            (_, Timing::Paired) => "in pairs on one core",
        }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST_FILE);
        let text = std::fs::read_to_string(&path).map_err(Error::io(&path))?;
        let json: serde_json::Value = serde_json::from_str(&text).map_err(|cause| Error::invalid(&path, cause))?;
        match json["format_version"].as_u64() {
            None => Err(Error::invalid(&path, "no format_version, so this is not a Shoreline manifest")),
            Some(found) if found > FORMAT_VERSION.into() => {
                Err(Error::NewerFormat { path, found, supported: FORMAT_VERSION })
            }
            Some(found) => {
                let manifest: Self = serde_json::from_value(json).map_err(|cause| Error::invalid(&path, cause))?;
                Ok(if found == 1 { format_1::complete(manifest) } else { manifest })
            }
        }
    }

    /// Replaces the manifest of `folder` atomically.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(MANIFEST_FILE);
        let json = serde_json::to_string_pretty(self).map_err(|cause| Error::invalid(&path, cause))?;
        let partial = path.with_extension("json.partial");
        std::fs::write(&partial, json + "\n").map_err(Error::io(&partial))?;
        std::fs::rename(&partial, &path).map_err(Error::io(&path))
    }
}
