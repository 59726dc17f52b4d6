//! What this machine offers for measuring, and what to tell the user about what it lacks.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use shoreline_report::format::PipelineKind;

use crate::config::{CacheSettings, CacheSource, Config, Geometry};
use crate::group::Group;
use crate::plan::Method;
use crate::probes::events;
use crate::protocol::EventSet;

const NO_VALGRIND: &str = "simulated cache counts need Callgrind: install the package `valgrind`";
const NO_CRANELIFT: &str = "Cranelift is not built in: build or install `experiment` with `--features cranelift`";
const NO_NODE: &str = "the peer `node` needs Node 20 or later: put it on the PATH, or its path in SHORELINE_NODE";
const NO_V8: &str = "V8's two pipelines need Node 22: put it on the PATH, or its path in SHORELINE_NODE";
const NO_NODE_26: &str = "the peer `node-26` needs Node 26: put it on the PATH, or its path in SHORELINE_NODE_26";
const NO_WASMER: &str =
    "the peer `wasmer-llvm` needs Wasmer 7 with LLVM: put it on the PATH, or its path in SHORELINE_WASMER";

/// A program that runs a peer.
#[derive(Clone, Copy)]
pub enum Tool {
    Node,
    Node26,
    Wasmer,
}

impl Tool {
    /// The path that its variable gives, or else its name. A path is made absolute, as it is started in other folders.
    pub fn path(self) -> PathBuf {
        let (variable, name): (&str, &str) = match self {
            Tool::Node => ("SHORELINE_NODE", "node"),
            Tool::Node26 => ("SHORELINE_NODE_26", "node"),
            Tool::Wasmer => ("SHORELINE_WASMER", "wasmer"),
        };
        std::env::var_os(variable).and_then(|path| std::path::absolute(path).ok()).unwrap_or_else(|| name.into())
    }
}

fn node_version(node: Tool) -> Option<String> {
    first_line(node.path(), &["-p", "`${process.version} (V8 ${process.versions.v8})`"])
}

/// `None` unless it was built with LLVM.
fn wasmer_version() -> Option<String> {
    let described: String = printed(Tool::Wasmer.path(), &["-vV"])?;
    let has_llvm: bool = described.lines().any(|line| line.starts_with("runtimes:") && line.contains("llvm"));
    described.lines().next().filter(|_| has_llvm).map(str::to_owned)
}

fn major(version: &Option<String>) -> Option<u32> {
    version.as_ref()?.trim_start_matches("wasmer ").trim_start_matches('v').split('.').next()?.parse().ok()
}

/// Each tool is looked for when the config first needs it.
pub struct Tools {
    valgrind: LazyCell<Option<String>>,
    node: LazyCell<Option<String>>,
    node_26: LazyCell<Option<String>>,
    wasmer: LazyCell<Option<String>>,
    /// Why hardware counters cannot be used.
    hardware_obstacle: LazyCell<Option<String>>,
}

impl Tools {
    pub fn new() -> Self {
        Self {
            valgrind: LazyCell::new(|| first_line("valgrind", &["--version"])),
            node: LazyCell::new(|| node_version(Tool::Node)),
            node_26: LazyCell::new(|| node_version(Tool::Node26)),
            wasmer: LazyCell::new(wasmer_version),
            hardware_obstacle: LazyCell::new(|| events::obstacle(EventSet::Hardware)),
        }
    }

    /// The ways to measure a cache `group` under `settings`, each with the reason why it cannot be, if so.
    pub fn cache_methods(&self, settings: &CacheSettings, group: Group) -> Vec<(Method, Option<String>)> {
        let counters = |set: EventSet| {
            let obstacle: Option<String> =
                if set == EventSet::Hardware { self.hardware_obstacle.clone() } else { events::obstacle(set) };
            let advice = |why: String| format!("these counters cannot be read: {why}; or set `source = \"callgrind\"`");
            vec![(Method::Events(set), obstacle.map(advice))]
        };
        let simulations = |advice: &str| {
            let default = settings.geometries.is_empty().then(Geometry::default);
            let missing = self.valgrind.is_none().then(|| advice.to_owned());
            let geometries = settings.geometries.iter().copied().chain(default);
            geometries.map(|geometry| (Method::Simulated(geometry, group), missing.clone())).collect::<Vec<_>>()
        };
        match settings.source {
            CacheSource::Hardware => counters(EventSet::Hardware),
            CacheSource::Software => counters(EventSet::Software),
            CacheSource::Callgrind => simulations(NO_VALGRIND),
            CacheSource::Auto if let Some(why) = &*self.hardware_obstacle => simulations(&format!(
                "cache counts need hardware counters ({why}) or Callgrind: install the package `valgrind`"
            )),
            CacheSource::Auto if settings.geometries.is_empty() => counters(EventSet::Hardware),
            CacheSource::Auto => [counters(EventSet::Hardware), simulations(NO_VALGRIND)].concat(),
        }
    }

    /// Why a pipeline of this kind cannot be measured here.
    pub fn missing_peer(&self, kind: PipelineKind) -> Option<String> {
        let advice: Option<&str> = match kind {
            PipelineKind::Shoreline | PipelineKind::Interpreter => None,
            PipelineKind::Cranelift | PipelineKind::CraneliftInlining => {
                (!cfg!(feature = "cranelift")).then_some(NO_CRANELIFT)
            }
            PipelineKind::Node => (major(&self.node) < Some(20)).then_some(NO_NODE),
            PipelineKind::Node26 => (major(&self.node_26) != Some(26)).then_some(NO_NODE_26),
            PipelineKind::WasmerLlvm => (major(&self.wasmer) < Some(7)).then_some(NO_WASMER),
            // Earlier releases lack the CFG pipeline for WebAssembly, and later ones drop the sea of nodes.
            PipelineKind::V8Turbofan | PipelineKind::V8Turboshaft => (major(&self.node) != Some(22)).then_some(NO_V8),
        };
        advice.map(str::to_owned)
    }

    /// What `config` asks for and this machine lacks.
    pub fn missing(&self, config: &Config) -> BTreeSet<String> {
        let peers = config.pipelines.iter().filter_map(|pipeline| self.missing_peer(pipeline.recipe.kind));
        let caches = config.sections.iter().flat_map(|section| {
            let groups = section.metrics.iter().filter(|group| matches!(group, Group::CompileCache | Group::RunCache));
            groups.flat_map(|&group| self.cache_methods(&section.cache, group))
        });
        peers.chain(caches.filter_map(|(_, missing)| missing)).collect()
    }

    /// `None` if no peer has needed Node.
    pub fn node_permission_flag(&self) -> Option<String> {
        let major: u32 = LazyCell::get(&self.node).and_then(major)?;
        Some(if major < 24 { "--experimental-permission" } else { "--permission" }.to_owned())
    }

    /// The versions of the tools that `config` has needed so far.
    pub fn versions(&self, config: &Config) -> BTreeMap<String, String> {
        let cranelift = config.pipelines.iter().any(|pipeline| pipeline.recipe.kind.is_cranelift());
        let hardware =
            LazyCell::get(&self.hardware_obstacle).map(|why| if why.is_none() { "present" } else { "absent" });
        let versions = [
            ("rustc", Some(env!("SHORELINE_RUSTC").to_owned())),
            ("valgrind", LazyCell::get(&self.valgrind).cloned().flatten()),
            ("node", LazyCell::get(&self.node).cloned().flatten()),
            ("node-26", LazyCell::get(&self.node_26).cloned().flatten()),
            ("wasmer", LazyCell::get(&self.wasmer).cloned().flatten()),
            ("wasmtime", wasmtime_version().filter(|_| cranelift)),
            ("hardware counters", hardware.map(str::to_owned)),
        ];
        versions.into_iter().filter_map(|(name, version)| Some((name.to_owned(), version?))).collect()
    }
}

#[cfg(feature = "cranelift")]
fn wasmtime_version() -> Option<String> {
    Some(wasmtime::ModuleVersionStrategy::WasmtimeVersion.as_str().to_owned())
}

#[cfg(not(feature = "cranelift"))]
fn wasmtime_version() -> Option<String> {
    None
}

/// The output of a command that succeeds.
fn printed(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

fn first_line(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    printed(program, arguments)?.lines().next().map(str::to_owned)
}
