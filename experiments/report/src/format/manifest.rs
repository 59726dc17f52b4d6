//! `manifest.json`: what was measured, with what, and where.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub const FORMAT_VERSION: u32 = 1;
pub const MANIFEST_FILE: &str = "manifest.json";

/// `son~again` is `son` measured a second time, which gives the noise floor.
pub const TWIN_SUFFIX: &str = "~again";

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
    /// The config with every default filled in.
    pub config: serde_json::Value,
    /// The denominator of the main ratios. By default `cfg`, or else the first pipeline.
    pub baseline: Option<String>,
    pub pipelines: Vec<PipelineInfo>,
    /// The switches of every named pipeline of this release, measured or not. Claims recognise their pipelines by
    /// comparing with these.
    pub presets: BTreeMap<String, Switches>,
    pub programs: Vec<ProgramInfo>,
    /// The optional processor features that generated code may use. Code sizes are comparable when these agree.
    pub target_features: Vec<String>,
    /// Lines of code of the matched passes in the binary that measured: for `son` and `cfg`, by file.
    pub pass_lines: BTreeMap<String, BTreeMap<String, u64>>,
    /// Versions of rustc, valgrind, node, clang and so on, by name.
    pub tools: BTreeMap<String, String>,
    /// Processor, cores, caches, memory, kernel and so on, by name. One entry for each host of a merged run.
    pub machines: Vec<BTreeMap<String, String>>,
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
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PipelineKind {
    #[default]
    Shoreline,
    /// Our JavaScript interpreter alone.
    Interpreter,
    Cranelift,
    /// V8's sea of nodes.
    V8Turbofan,
    /// V8's CFG.
    V8Turboshaft,
    /// Node as it comes.
    Node,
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
}

impl Manifest {
    /// An empty manifest of the current format.
    pub fn new() -> Self {
        Self { format_version: FORMAT_VERSION, ..Self::default() }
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
            Some(_) => serde_json::from_value(json).map_err(|cause| Error::invalid(&path, cause)),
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
