//! Manifests of format 1. Their samples are read unchanged; what the manifest now states is worked out from the
//! config that it holds.

use serde::Deserialize;

use super::{Manifest, PipelineKind, Planned, ProgramInfo, metric, phase};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    pipelines: Vec<Pipeline>,
    sections: Vec<Section>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pipeline {
    name: String,
    kind: PipelineKind,
    threads: u32,
    mid_tier: Option<Box<Pipeline>>,
    javascript_only: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Section {
    pipelines: Vec<String>,
    metrics: Vec<String>,
    repetitions: u32,
    corpus: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    name: Option<String>,
    builtin: Option<String>,
    generate: Option<serde_json::Value>,
    only: Vec<String>,
    skip: Vec<String>,
    compile_only: bool,
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

impl Entry {
    fn label(&self) -> &str {
        self.name.as_deref().or(self.builtin.as_deref()).unwrap_or_default()
    }

    fn lists(&self, program: &ProgramInfo) -> bool {
        let matches = |pattern: &String| glob::Pattern::new(pattern).is_ok_and(|glob| glob.matches(&program.name));
        program.corpus == self.label()
            && (self.only.is_empty() || self.only.iter().any(matches))
            && !self.skip.iter().any(matches)
    }

    fn runs(&self) -> bool {
        !self.compile_only
            && self.generate.is_none()
            && !matches!(self.builtin.as_deref(), Some("real-compile-only" | "shapes"))
    }
}

pub(super) fn complete(mut manifest: Manifest) -> Manifest {
    let config: Config = Config::deserialize(&manifest.config).unwrap_or_default();
    manifest.plan = config.sections.iter().flat_map(|section| plan(&config, section, &manifest.programs)).collect();
    for (info, pipeline) in manifest.pipelines.iter_mut().zip(&config.pipelines) {
        info.mid_tier = pipeline.mid_tier.as_ref().map(|tier| tier.name.clone());
    }
    for program in &mut manifest.programs {
        program.code_base = code_base(program).to_owned();
    }
    manifest
}

/// Builds were named `NAME-LEVEL`, and two modules of the built-in corpus were further builds of others.
fn code_base(program: &ProgramInfo) -> &str {
    match (program.corpus.as_str(), program.name.as_str()) {
        ("real-compile-only", "sql-js") => "sqlite",
        ("real-compile-only", "wasmoon") => "lua",
        (_, name) => name.rsplit_once("-O").filter(|_| program.optimised.is_some()).map_or(name, |(stem, _)| stem),
    }
}

/// What `section` surely asked for. The manifest does not give a program's language or the tools' reach, so peers and
/// cache counts are left out, and so are entries whose programs cannot be told from those of another.
fn plan(config: &Config, section: &Section, programs: &[ProgramInfo]) -> Vec<Planned> {
    let is_distinct = |entry: &&Entry| {
        let mut namesakes =
            config.sections.iter().flat_map(|s| &s.corpus).filter(|other| other.label() == entry.label());
        entry.builtin.is_some() || namesakes.all(|other| other.rest == entry.rest && other.generate == entry.generate)
    };
    let planned = |group: &String| {
        let (metric, phase, repetitions) = match group.as_str() {
            "compile-time" => (metric::COMPILE_TIME, phase::TOTAL, section.repetitions),
            "run" => (metric::RUN_TIME, phase::RUN, section.repetitions),
            "memory" => (metric::PEAK_MEMORY, phase::TOTAL, 1),
            "size" => (metric::CODE_BYTES, phase::TOTAL, 1),
            "counters" => (metric::VISITS, phase::MIDDLE, 1),
            _ => return None,
        };
        let pipelines = config.pipelines.iter().filter(|pipeline| {
            section.pipelines.contains(&pipeline.name)
                && pipeline.kind == PipelineKind::Shoreline
                && !pipeline.javascript_only
                && (pipeline.threads == 1 || metric != metric::VISITS)
        });
        let entries = || section.corpus.iter().filter(is_distinct).filter(|entry| entry.runs() || phase != phase::RUN);
        let programs = programs.iter().filter(|program| entries().any(|entry| entry.lists(program)));
        Some(Planned {
            metric: metric.to_owned(),
            phase: phase.to_owned(),
            repetitions,
            pipelines: pipelines.map(|pipeline| pipeline.name.clone()).collect(),
            programs: programs.map(|program| program.name.clone()).collect(),
        })
    };
    section.metrics.iter().filter_map(planned).collect()
}
