//! The manifest of a run, and whether two manifests describe the same experiment.

use std::collections::BTreeMap;
use std::fs;
use std::time::SystemTime;

use shoreline::{Pipeline, Processor};
use shoreline_corpus::sha256;
use shoreline_report::format::{Build, Manifest, Shard};

use crate::binary::{self, Binary};
use crate::config::{self, Config, PipelineSpec};
use crate::error::{At, Error, Result};
use crate::programs::{self, Listed};
use crate::tools::Tools;

pub fn manifest(config: &Config, programs: &[Listed], tools: &Tools, shard: Option<Shard>) -> Result<Manifest> {
    let preset = |name: &str| Ok((name.to_owned(), config::switches(&Pipeline::named(name)?)));
    let Build { version, commit, build_profile, .. } = binary::own_build();
    let processor: Processor = config.processor.parse()?;
    Ok(Manifest {
        version,
        commit,
        build_profile,
        binary_sha256: sha256(&fs::read(Binary::Own.path()).at(Binary::Own.path())?),
        corpus_sha256: programs::corpus_sha256(programs)?,
        started: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
        seed: config.seed,
        shard,
        timing: config.timing,
        precision: config.precision.map(|precision| precision.reach),
        config: serde_json::to_value(config).map_err(|cause| Error::invalid(config.path(), cause.to_string()))?,
        baseline: Some(config.baseline.clone()),
        pipelines: config.pipelines.iter().map(PipelineSpec::info).collect::<Result<_>>()?,
        presets: Pipeline::names().into_iter().map(preset).collect::<Result<_>>()?,
        programs: programs.iter().map(Listed::info).collect(),
        ir_lines: crate::lines::of_both_irs(),
        target_features: processor.features().into_iter().map(str::to_owned).collect(),
        tools: tools.versions(config),
        machines: vec![machine()],
        ..Manifest::new()
    })
}

/// What keeps the samples of two runs from being one study, whichever hosts they ran on.
pub fn differences(a: &Manifest, b: &Manifest) -> Vec<&'static str> {
    let builds = |manifest: &Manifest| -> Vec<String> {
        let others =
            manifest.pipelines.iter().filter_map(|pipeline| Some(pipeline.build.as_ref()?.binary_sha256.clone()));
        others.collect()
    };
    let parts = [
        ("timing", a.timing_method() != b.timing_method()),
        ("config", a.config != b.config),
        ("binary", a.binary_sha256 != b.binary_sha256 || (a.config == b.config && builds(a) != builds(b))),
        ("corpus", a.corpus_sha256 != b.corpus_sha256),
        ("set of tools", a.tools != b.tools),
    ];
    parts.into_iter().filter_map(|(part, differs)| differs.then_some(part)).collect()
}

/// Adds the hosts of `other` to `manifest`, which then names only the processor features that all of them have.
pub fn add_hosts(manifest: &mut Manifest, other: &Manifest) {
    for machine in &other.machines {
        if !manifest.machines.contains(machine) {
            manifest.machines.push(machine.clone());
        }
    }
    manifest.target_features.retain(|feature| other.target_features.contains(feature));
}

/// Whatever this kernel tells of the host.
fn machine() -> BTreeMap<String, String> {
    let read = |path: &str| fs::read_to_string(path).ok().map(|text| text.trim().to_owned());
    let field = |path: &str, key: &str| {
        let text = read(path)?;
        Some(text.lines().find(|line| line.starts_with(key))?.split_once(':')?.1.trim().to_owned())
    };
    let cache = |index: usize| {
        let part = |name| read(&format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}"));
        Some(format!("L{} {} {}", part("level")?, part("type")?.to_lowercase(), part("size")?))
    };
    let caches: Vec<String> = (0..).map_while(cache).collect();
    let facts = [
        ("host", read("/proc/sys/kernel/hostname")),
        ("processor", field("/proc/cpuinfo", "model name")),
        ("cores", std::thread::available_parallelism().ok().map(|cores| cores.to_string())),
        ("caches", (!caches.is_empty()).then(|| caches.join(", "))),
        ("memory", field("/proc/meminfo", "MemTotal")),
        ("kernel", read("/proc/sys/kernel/osrelease")),
        ("governor", read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")),
        ("virtual", field("/proc/cpuinfo", "flags").map(|flags| flags.contains("hypervisor").to_string())),
    ];
    facts.into_iter().filter_map(|(name, fact)| Some((name.to_owned(), fact?))).collect()
}
