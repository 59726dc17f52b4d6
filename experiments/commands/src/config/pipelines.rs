//! Pipelines by name: the engine's, the peers, those that a config defines, and their ablations.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use shoreline::{Pipeline, Switch, SwitchKind};
use shoreline_report::format::{PipelineInfo, PipelineKind, SweepPoint, Switches, TWIN_SUFFIX};
use toml::Spanned;

use super::file::PipelineTable;
use super::source::{Source, unknown};
use super::sweeps::{self, MOST_POINTS};
use crate::Result;
use crate::binary::Binary;
use crate::protocol::Recipe;

const PEERS: [(&str, PipelineKind); 8] = [
    ("interpreter", PipelineKind::Interpreter),
    ("cranelift", PipelineKind::Cranelift),
    ("cranelift-inlining", PipelineKind::CraneliftInlining),
    ("v8-turbofan", PipelineKind::V8Turbofan),
    ("v8-turboshaft", PipelineKind::V8Turboshaft),
    ("node", PipelineKind::Node),
    ("node-26", PipelineKind::Node26),
    ("wasmer-llvm", PipelineKind::WasmerLlvm),
];

const THREADS: &str = "threads";
const MAX_THREADS: u32 = 1024;

/// The keys of a `[pipeline.NAME]` table that are not switches.
const OWN_KEYS: [&str; 4] = ["base", THREADS, "mid_tier", "binary"];

/// A pipeline as the run knows it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PipelineSpec {
    pub name: String,
    pub base: Option<String>,
    #[serde(flatten)]
    pub recipe: Recipe,
    /// It differs from its base only in a switch that WebAssembly never meets.
    pub javascript_only: bool,
    #[serde(skip)]
    mid_tier: Option<String>,
    /// Where the config names another build for it.
    #[serde(skip)]
    pub(super) binary_key: Option<BinaryKey>,
    /// The build that compiles, and the settings that it makes of the recipe if it is another, once it is opened.
    #[serde(skip)]
    pub binary: Binary,
    #[serde(skip)]
    pub(super) foreign_switches: Option<Switches>,
    /// The keys that have a list of numbers, while this stands for a whole sweep.
    #[serde(skip)]
    pub(super) swept: BTreeMap<String, Vec<u32>>,
    #[serde(skip)]
    pub(super) point: Option<SweepPoint>,
}

#[derive(Clone, Debug)]
pub(super) struct BinaryKey {
    pub path: PathBuf,
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Recipe {
    /// The engine's pipeline; for a peer, which has none, the default one.
    pub fn build(&self) -> Result<Pipeline, shoreline::Error> {
        let mut pipeline = self.preset.as_deref().map_or_else(|| Ok(Pipeline::default()), Pipeline::named)?;
        self.changes.iter().try_for_each(|(switch, value)| pipeline.set(switch, value))?;
        pipeline.check()?;
        Ok(pipeline)
    }

    /// Sets a switch, or `threads`.
    pub(super) fn set_number(&mut self, key: &str, number: u32) {
        match key {
            THREADS => self.threads = number,
            _ => drop(self.changes.insert(key.to_owned(), number.to_string())),
        }
    }
}

impl PipelineSpec {
    fn built_in(name: &str) -> Option<Self> {
        let peer = PEERS.iter().find(|(peer, _)| *peer == name);
        match peer {
            Some(&(_, kind)) => Some(Self {
                recipe: Recipe { kind, threads: 1, ..Recipe::default() },
                name: name.to_owned(),
                ..Self::default()
            }),
            None => Pipeline::names().contains(&name).then(|| Self::preset(name)),
        }
    }

    fn preset(name: &str) -> Self {
        let recipe = Recipe { preset: Some(name.to_owned()), threads: 1, ..Recipe::default() };
        Self { name: name.to_owned(), recipe, ..Self::default() }
    }

    pub fn info(&self) -> Result<PipelineInfo> {
        let own = || {
            self.recipe
                .preset
                .as_ref()
                .map_or(Ok(Switches::new()), |_| self.recipe.build().map(|built| switches(&built)))
        };
        Ok(PipelineInfo {
            name: self.name.clone(),
            kind: self.recipe.kind,
            switches: self.foreign_switches.clone().map_or_else(own, Ok)?,
            base: self.base.clone(),
            threads: Some(self.recipe.threads).filter(|&threads| threads > 1),
            mid_tier: self.mid_tier.clone(),
            build: self.binary.other_build().cloned(),
            sweep: self.point.clone(),
        })
    }

    /// The same pipeline under another name, whose ratio to this one is the noise floor.
    pub fn twin(&self) -> Self {
        Self { name: format!("{}{TWIN_SUFFIX}", self.name), base: None, point: None, ..self.clone() }
    }

    fn variant(&self, name: String) -> Self {
        Self { name, base: Some(self.name.clone()), point: None, ..self.clone() }
    }

    /// A pipeline for each other value of each of `switches` that this pipeline heeds.
    pub fn ablations(&self, switches: &[Switch]) -> Result<Vec<Self>> {
        let pipeline = self.recipe.build()?;
        let mut ablations = Vec::new();
        // Another IR or another list of phases is another pipeline, not this one with something taken away.
        for switch in
            switches.iter().filter(|switch| !["ir", "phases"].contains(&switch.name) && pipeline.heeds(switch))
        {
            for &value in switch.values.iter().filter(|&&value| pipeline.get(switch.name) != Some(value)) {
                let mut ablation = self.variant(format!("{}:{}={value}", self.name, switch.name));
                ablation.recipe.changes.insert(switch.name.to_owned(), value.to_owned());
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
    source: &'a Arc<Source>,
}

/// The `[pipeline.NAME]` tables of all the files of a config.
#[derive(Default)]
pub struct Definitions<'a>(Vec<Definition<'a>>);

impl<'a> Definitions<'a> {
    pub fn add(&mut self, name: &'a Spanned<String>, table: &'a PipelineTable, source: &'a Arc<Source>) -> Result<()> {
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
        let table: PipelineTable = flatten(table);
        let entry = |key: &str| table.iter().find(|(name, _)| name.get_ref() == key);
        let reference = |key: &str| {
            let (key, value) = entry(key)?;
            let text: String = word(value);
            // Another build may have named pipelines that this one has not.
            let is_foreign: bool =
                entry("binary").is_some() && PipelineSpec::built_in(&text).is_none() && self.find(&text).is_none();
            let spec = if is_foreign {
                Ok(PipelineSpec::preset(&text))
            } else {
                self.resolve_within(&Spanned::new(key.span(), text), source, depth + 1)
            };
            Some(spec.and_then(|spec| match spec.recipe.kind {
                PipelineKind::Shoreline => Ok(spec),
                _ => Err(source.error(key.span(), format!("`{}` is a peer, and cannot be built on", spec.name))),
            }))
        };
        let Some(base) = reference("base") else {
            table.keys().try_for_each(|key| find_switch(key, source).map(drop))?;
            return Err(source.error(name.span(), format!("`{name}` needs a base, such as `base = \"son\"`")));
        };
        let mut spec: PipelineSpec = base?.variant(name.get_ref().clone());
        if let Some((key, value)) = entry("binary") {
            let path = value
                .as_str()
                .ok_or_else(|| source.error(key.span(), "`binary` is the path of another build of `experiment`"))?;
            spec.binary_key =
                Some(BinaryKey { path: source.folder().join(path), source: source.clone(), span: key.span() });
        }
        if let Some(mid_tier) = reference("mid_tier").transpose()? {
            if mid_tier.binary_key.is_some() {
                return Err(source
                    .error(name.span(), "a mid tier runs in the build of its pipeline, and cannot have a `binary`"));
            }
            if !mid_tier.swept.is_empty() {
                return Err(
                    source.error(name.span(), format!("`{}` is a sweep, and cannot be a mid tier", mid_tier.name))
                );
            }
            spec.recipe.mid_tier = Some(Box::new(mid_tier.recipe));
            spec.mid_tier = Some(mid_tier.name);
        }
        if let Some((key, value)) = entry(THREADS) {
            spec.set_numbers(key, value, 1..=MAX_THREADS, source)?;
        }
        // The settings of another build are for that build to judge.
        let is_own: bool = spec.binary_key.is_none();
        for (key, value) in table.iter().filter(|(key, _)| !OWN_KEYS.contains(&key.get_ref().as_str())) {
            let switch: Option<Switch> = if is_own { find_switch(key, source)? } else { None };
            match switch {
                Some(Switch { kind: SwitchKind::Number { least, most }, .. }) => {
                    spec.set_numbers(key, value, least..=most, source)?;
                }
                None if sweeps::is_list_of_numbers(value) => spec.set_numbers(key, value, 0..=u32::MAX, source)?,
                Some(_) | None => {
                    let problem: Option<String> = switch.and_then(|switch| refusal(&switch, value));
                    problem.map_or(Ok(()), |problem| Err(source.error(key.span(), problem)))?;
                    spec.swept.remove(key.get_ref());
                    spec.recipe.changes.insert(key.get_ref().clone(), word(value));
                }
            }
        }
        if spec.point_count() > MOST_POINTS {
            let problem = format!("`{name}` sweeps {} pipelines; the limit is {MOST_POINTS}", spec.point_count());
            return Err(source.error(name.span(), problem));
        }
        if is_own {
            spec.recipe.build().map_err(|cause| source.error(name.span(), cause))?;
        }
        Ok(spec)
    }
}

/// Why a switch that is no number cannot have `value`.
fn refusal(switch: &Switch, value: &toml::Value) -> Option<String> {
    let text: String = word(value);
    if switch.kind == SwitchKind::Passes {
        Pipeline::default().set(switch.name, &text).err().map(|cause| cause.to_string())
    } else if switch.values.contains(&text.as_str()) {
        None
    } else if value.is_array() {
        Some(format!("`{}` takes one value; only numbers can be swept, and `ablate` tries the others", switch.name))
    } else {
        Some(unknown("value", &text, switch.values.iter().copied()))
    }
}

/// The switch that `key` names, unless it is one of [`OWN_KEYS`].
fn find_switch(key: &Spanned<String>, source: &Source) -> Result<Option<Switch>> {
    let switches: Vec<Switch> = Pipeline::switches();
    let found: Option<Switch> = switches.iter().find(|switch| switch.name == key.get_ref()).copied();
    if found.is_none() && !OWN_KEYS.contains(&key.get_ref().as_str()) {
        let keys = OWN_KEYS.into_iter().chain(switches.iter().map(|switch| switch.name));
        return Err(source.error(key.span(), unknown("switch", key.get_ref(), keys)));
    }
    Ok(found)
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

/// A value as `--set` takes it: a list is its items, with commas between them.
fn word(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Array(items) => items.iter().map(word).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_registered_pipeline_can_take_the_name_of_a_peer() {
        for (name, _) in super::PEERS {
            assert!(shoreline::extend::register_pipeline(name, shoreline::Pipeline::default()).is_err(), "{name}");
        }
    }
}
