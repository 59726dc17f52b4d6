//! Pipelines by name: the engine's, the peers, those that a config defines, and their ablations.

use serde::{Deserialize, Serialize};
use shoreline::{Pipeline, Switch};
use shoreline_report::format::{PipelineInfo, PipelineKind, Switches, TWIN_SUFFIX};
use toml::Spanned;

use super::file::PipelineTable;
use super::source::{Source, unknown};
use crate::Result;

const PEERS: [(&str, PipelineKind); 5] = [
    ("interpreter", PipelineKind::Interpreter),
    ("cranelift", PipelineKind::Cranelift),
    ("v8-turbofan", PipelineKind::V8Turbofan),
    ("v8-turboshaft", PipelineKind::V8Turboshaft),
    ("node", PipelineKind::Node),
];

const MAX_THREADS: i64 = 1024;

/// Everything that a child process needs to set a pipeline up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PipelineSpec {
    pub name: String,
    pub kind: PipelineKind,
    /// The engine's named pipeline that this one descends from.
    preset: Option<String>,
    /// The switches that were set on top of the preset.
    changes: Switches,
    pub base: Option<String>,
    pub threads: u32,
    /// The pipeline that compiles JavaScript before it is hot enough for this one.
    pub mid_tier: Option<Box<PipelineSpec>>,
    /// It differs from its base only in a switch that WebAssembly never meets.
    pub javascript_only: bool,
}

impl PipelineSpec {
    fn built_in(name: &str) -> Option<Self> {
        let preset = Pipeline::names().contains(&name).then(|| name.to_owned());
        let peer = PEERS.iter().find(|(peer, _)| *peer == name).map(|(_, kind)| *kind);
        Some(Self {
            name: name.to_owned(),
            kind: preset.as_ref().map(|_| PipelineKind::Shoreline).or(peer)?,
            preset,
            changes: Switches::new(),
            base: None,
            threads: 1,
            mid_tier: None,
            javascript_only: false,
        })
    }

    /// The engine's pipeline; for a peer, which has none, the default one.
    pub fn build(&self) -> Result<Pipeline, shoreline::Error> {
        let mut pipeline = self.preset.as_deref().map_or_else(|| Ok(Pipeline::default()), Pipeline::named)?;
        self.changes.iter().try_for_each(|(switch, value)| pipeline.set(switch, value))?;
        Ok(pipeline)
    }

    pub fn info(&self) -> Result<PipelineInfo> {
        Ok(PipelineInfo {
            name: self.name.clone(),
            kind: self.kind,
            switches: if self.preset.is_some() { switches(&self.build()?) } else { Switches::new() },
            base: self.base.clone(),
            threads: Some(self.threads).filter(|&threads| threads > 1),
        })
    }

    /// The same pipeline under another name, whose ratio to this one is the noise floor.
    pub fn twin(&self) -> Self {
        Self { name: format!("{}{TWIN_SUFFIX}", self.name), base: None, ..self.clone() }
    }

    fn variant(&self, name: String) -> Self {
        Self { name, base: Some(self.name.clone()), ..self.clone() }
    }

    /// A pipeline for each other value of each of `switches` that this pipeline heeds.
    pub fn ablations(&self, switches: &[Switch]) -> Result<Vec<Self>> {
        let pipeline = self.build()?;
        let mut ablations = Vec::new();
        // Another IR is another pipeline, not this one with something taken away.
        for switch in switches.iter().filter(|switch| switch.name != "ir" && pipeline.heeds(switch)) {
            for &value in switch.values.iter().filter(|&&value| pipeline.get(switch.name) != Some(value)) {
                let mut ablation = self.variant(format!("{}:{}={value}", self.name, switch.name));
                ablation.changes.insert(switch.name.to_owned(), value.to_owned());
                ablation.javascript_only = switch.javascript_only;
                ablations.push(ablation);
            }
        }
        Ok(ablations)
    }
}

/// Every switch of `pipeline` with its value.
pub fn switches(pipeline: &Pipeline) -> Switches {
    let value = |switch: Switch| Some((switch.name.to_owned(), pipeline.get(switch.name)?.to_owned()));
    Pipeline::switches().into_iter().filter_map(value).collect()
}

struct Definition<'a> {
    name: &'a Spanned<String>,
    table: &'a PipelineTable,
    source: &'a Source,
}

/// The `[pipeline.NAME]` tables of all the files of a config.
#[derive(Default)]
pub struct Definitions<'a>(Vec<Definition<'a>>);

impl<'a> Definitions<'a> {
    pub fn add(&mut self, name: &'a Spanned<String>, table: &'a PipelineTable, source: &'a Source) -> Result<()> {
        let text = name.get_ref();
        let problem = match self.find(text) {
            Some(earlier) if earlier.table == table => return Ok(()),
            Some(earlier) => format!("`{text}` is defined differently in {}", earlier.source.path.display()),
            None if PipelineSpec::built_in(text).is_some() => {
                format!("`{text}` is built in; choose another name and set `base = \"{text}\"`")
            }
            None if text.is_empty() || text.contains([':', '~']) || text.contains(char::is_control) => {
                "a pipeline's name cannot be empty or hold `:`, `~` or a control character".to_owned()
            }
            None => {
                self.0.push(Definition { name, table, source });
                return Ok(());
            }
        };
        Err(source.error(name.span(), problem))
    }

    /// Finds the mistakes in definitions that nothing uses.
    pub fn check(&self) -> Result<()> {
        self.0.iter().try_for_each(|definition| self.resolve(definition.name, definition.source).map(drop))
    }

    pub fn resolve(&self, name: &Spanned<String>, source: &Source) -> Result<PipelineSpec> {
        self.resolve_within(name, source, 0)
    }

    fn find(&self, name: &str) -> Option<&Definition<'a>> {
        self.0.iter().find(|definition| definition.name.get_ref() == name)
    }

    fn resolve_within(&self, name: &Spanned<String>, source: &Source, depth: usize) -> Result<PipelineSpec> {
        let text = name.get_ref();
        match (PipelineSpec::built_in(text), self.find(text)) {
            (Some(spec), _) => Ok(spec),
            (None, Some(_)) if depth > self.0.len() => {
                Err(source.error(name.span(), format!("`{text}` is defined in terms of itself")))
            }
            (None, Some(definition)) => self.define(definition, depth),
            (None, None) => {
                let defined = self.0.iter().map(|definition| definition.name.get_ref().as_str());
                let mut valid: Vec<&str> = Pipeline::names();
                valid.extend(PEERS.map(|(peer, _)| peer).into_iter().chain(defined));
                Err(source.error(name.span(), unknown("pipeline", text, valid)))
            }
        }
    }

    fn define(&self, &Definition { name, table, source }: &Definition, depth: usize) -> Result<PipelineSpec> {
        let (switches, table) = (Pipeline::switches(), flatten(table));
        let keys = || ["base", "threads", "mid_tier"].into_iter().chain(switches.iter().map(|switch| switch.name));
        if let Some(key) = table.keys().find(|key| !keys().any(|valid| valid == key.get_ref())) {
            return Err(source.error(key.span(), unknown("switch", key.get_ref(), keys())));
        }
        let reference = |key: &str| {
            let (key, value) = table.iter().find(|(name, _)| name.get_ref() == key)?;
            let spec = self.resolve_within(&Spanned::new(key.span(), word(value)), source, depth + 1);
            Some(spec.and_then(|spec| match spec.kind {
                PipelineKind::Shoreline => Ok(spec),
                _ => Err(source.error(key.span(), format!("`{}` is a peer, and cannot be built on", spec.name))),
            }))
        };
        let no_base = || source.error(name.span(), format!("`{name}` needs a base, such as `base = \"son\"`"));
        let mut spec = reference("base").ok_or_else(no_base)??.variant(name.get_ref().clone());
        if let Some(mid_tier) = reference("mid_tier") {
            spec.mid_tier = Some(Box::new(mid_tier?));
        }
        for (key, value) in &table {
            if key.get_ref() == "threads" {
                let threads = value.as_integer().filter(|threads| (1..=MAX_THREADS).contains(threads));
                let problem = || source.error(key.span(), format!("`threads` must be from 1 to {MAX_THREADS}"));
                spec.threads = threads.ok_or_else(problem)? as u32;
            } else if let Some(switch) = switches.iter().find(|switch| switch.name == key.get_ref()) {
                let value = word(value);
                if !switch.values.contains(&value.as_str()) {
                    return Err(source.error(key.span(), unknown("value", &value, switch.values.iter().copied())));
                }
                spec.changes.insert(switch.name.to_owned(), value);
            }
        }
        spec.build().map_err(|cause| source.error(name.span(), cause))?;
        Ok(spec)
    }
}

/// TOML reads `builtin.Math.sqrt` as tables within tables; here it is one name.
fn flatten(table: &PipelineTable) -> PipelineTable {
    let mut flat = PipelineTable::new();
    let mut pending: Vec<_> = table.iter().map(|(key, value)| (key.clone(), value)).collect();
    while let Some((key, value)) = pending.pop() {
        match value.as_table() {
            Some(inner) => {
                pending.extend(
                    inner.iter().map(|(part, value)| (Spanned::new(key.span(), format!("{key}.{part}")), value)),
                );
            }
            None => drop(flat.insert(key, value.clone())),
        }
    }
    flat
}

fn word(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
