//! What this machine offers for measuring, and what to tell the user about what it lacks.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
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

/// The program that runs V8. Its path is absolute, because it starts in the folder of the program that it measures.
pub fn node() -> OsString {
    let path = std::env::var_os("SHORELINE_NODE").and_then(|path| std::path::absolute(path).ok());
    path.map_or_else(|| "node".into(), Into::into)
}

/// Each tool is looked for when the config first needs it.
pub struct Tools {
    valgrind: LazyCell<Option<String>>,
    node: LazyCell<Option<String>>,
    /// Why hardware counters cannot be used.
    hardware_obstacle: LazyCell<Option<String>>,
}

impl Tools {
    pub fn new() -> Self {
        Self {
            valgrind: LazyCell::new(|| first_line("valgrind", &["--version"])),
            node: LazyCell::new(|| first_line(node(), &["-p", "`${process.version} (V8 ${process.versions.v8})`"])),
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
            PipelineKind::Cranelift => (!cfg!(feature = "cranelift")).then_some(NO_CRANELIFT),
            PipelineKind::Node => (self.node_major() < Some(20)).then_some(NO_NODE),
            // Earlier releases lack the CFG pipeline for WebAssembly, and later ones drop the sea of nodes.
            PipelineKind::V8Turbofan | PipelineKind::V8Turboshaft => (self.node_major() != Some(22)).then_some(NO_V8),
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

    fn node_major(&self) -> Option<u32> {
        self.node.as_ref()?.trim_start_matches('v').split('.').next()?.parse().ok()
    }

    /// `None` if no peer has needed Node.
    pub fn node_permission_flag(&self) -> Option<String> {
        let major: u32 = LazyCell::get(&self.node).and_then(|_| self.node_major())?;
        Some(if major < 24 { "--experimental-permission" } else { "--permission" }.to_owned())
    }

    /// The versions of the tools that `config` has needed so far.
    pub fn versions(&self, config: &Config) -> BTreeMap<String, String> {
        let cranelift = config.pipelines.iter().any(|pipeline| pipeline.recipe.kind == PipelineKind::Cranelift);
        let hardware =
            LazyCell::get(&self.hardware_obstacle).map(|why| if why.is_none() { "present" } else { "absent" });
        let versions = [
            ("rustc", Some(env!("SHORELINE_RUSTC").to_owned())),
            ("valgrind", LazyCell::get(&self.valgrind).cloned().flatten()),
            ("node", LazyCell::get(&self.node).cloned().flatten()),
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

fn first_line(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().ok()?;
    String::from_utf8_lossy(&output.stdout).lines().next().filter(|_| output.status.success()).map(str::to_owned)
}
