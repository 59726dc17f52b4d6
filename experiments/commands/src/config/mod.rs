//! Reading a config and the files that it includes.

mod cache;
mod exhibits;
mod file;
mod includes;
mod pipelines;
mod source;
mod sweeps;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use shoreline::{Pipeline, Processor, SwitchKind};
use shoreline_corpus::{BUILTINS, Entry};
use shoreline_report::Requests;
use shoreline_report::format::{BLOCKS_IN_SERIES, PipelineKind, Timing};
use toml::Spanned;

pub(crate) use cache::{CacheSettings, CacheSource, Geometry};
use file::{File, items};
use pipelines::{BinaryKey, Definitions};
pub(crate) use pipelines::{PipelineSpec, switches};
use source::{Source, unknown};

use crate::binary::Binary;
use crate::error::{Error, Result};
use crate::group::{self, Group};
use crate::scratch::Scratch;

const DEFAULT_REPETITIONS: u32 = 10;
const DEFAULT_MAX_REPETITIONS: u32 = 50;
/// The default `block_time`, in seconds: for a study, and for a quick look with fewer repetitions than the default.
const BLOCK_TIME: f64 = 3.0;
const QUICK_BLOCK_TIME: f64 = 0.05;

/// A config with every default filled in. Its serial form holds all that decides what is measured, and no path of
/// the machine, so two runs belong together exactly when these forms are equal.
#[derive(Debug, Serialize)]
pub struct Config {
    #[serde(skip)]
    pub output: PathBuf,
    /// Its figures and tables, which may change without anything being measured again.
    #[serde(skip)]
    pub(crate) requests: Requests,
    pub(crate) seed: u64,
    pub(crate) baseline: String,
    pub(crate) jobs: usize,
    pub(crate) processor: String,
    pub(crate) timing: Timing,
    pub(crate) precision: Option<Precision>,
    /// Those that some section measures, and the baseline's twin.
    pub(crate) pipelines: Vec<PipelineSpec>,
    pub(crate) sections: Vec<Section>,
    /// For each file, the positions of the sections that it would measure if it were run alone.
    #[serde(skip)]
    pub(crate) reach: BTreeMap<String, BTreeSet<usize>>,
}

/// When a program has been timed often enough.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Precision {
    /// How far an interval may reach from its ratio, as a share of it.
    pub reach: f64,
    pub max_repetitions: u32,
}

/// What one file asks for: each of its metrics, for each of its programs, on each of its pipelines.
#[derive(Debug, Serialize)]
pub(crate) struct Section {
    #[serde(skip)]
    pub source: Arc<Source>,
    pub pipelines: Vec<String>,
    pub metrics: BTreeSet<Group>,
    pub repetitions: u32,
    /// How many of them are timed by the wall clock too.
    pub sequential_repetitions: u32,
    /// The number of its first timed block: 0, unless it has blocks of its own.
    pub first_block: u32,
    pub iterations: u32,
    /// Seconds for each side.
    pub block_time: f64,
    /// Seconds.
    pub timeout: f64,
    pub compare_outputs: bool,
    pub cache: CacheSettings,
    pub corpus: Vec<Spanned<Entry>>,
}

type Files = [(Arc<Source>, File)];

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let files: Vec<(Arc<Source>, File)> = includes::read(path)?;
        let mut definitions = Definitions::default();
        for (source, file) in &files {
            file.pipeline.iter().try_for_each(|(name, table)| definitions.add(name, table, source))?;
        }
        definitions.check()?;

        let mut precision: Option<Precision> = precision(&files)?;
        let most: Option<u32> =
            first(&files, |file| &file.max_repetitions).and(precision).map(|given| given.max_repetitions);
        let mut pipelines = Vec::new();
        let mut sections: Vec<Section> = Vec::new();
        for (source, file) in &files {
            sections.extend(section(source, file, &definitions, precision.is_some(), most, &mut pipelines)?);
        }
        if sections.is_empty() {
            return Err(Error::invalid(path, "no programs: add a [[corpus]] table, such as `builtin = \"kernels\"`"));
        }
        for (series, section) in (1..).zip(sections.iter_mut().filter(|section| section.first_block > 0)) {
            section.first_block = series * BLOCKS_IN_SERIES;
        }
        if let Some(precision) = &mut precision {
            precision.max_repetitions =
                sections.iter().map(|s| s.repetitions).fold(precision.max_repetitions, u32::max);
        }
        let baseline = baseline(&files, &pipelines)?;
        pipelines.push(baseline.twin());

        let (source, top) = &files[0];
        let output = top.output.as_ref().map_or(Path::new("results/local"), |output| output.get_ref());
        let integer = |key, field: fn(&File) -> &Option<Spanned<i64>>, range| {
            first(&files, field).map_or(Ok(1), |(source, value)| in_range(source, key, value, range))
        };
        Ok(Self {
            output: source.folder().join(output),
            requests: exhibits::requests(&files)?,
            seed: integer("seed", |file| &file.seed, 0..=i64::MAX)? as u64,
            baseline: baseline.name,
            jobs: integer("jobs", |file| &file.jobs, 1..=1024)? as usize,
            processor: processor(&files)?.to_string(),
            timing: first(&files, |file| &file.timing).map_or(Timing::Paired, |(_, timing)| *timing.get_ref()),
            precision,
            pipelines,
            reach: includes::reach(&files, &sections),
            sections,
        })
    }

    /// Opens the other builds that the measured pipelines name, and lets each judge its pipelines' settings.
    pub(crate) fn open_builds(&mut self, scratch: &Scratch) -> Result<()> {
        let mut opened: BTreeMap<PathBuf, Binary> = BTreeMap::new();
        for spec in &mut self.pipelines {
            let Some(BinaryKey { path, source, span }) = &spec.binary_key else { continue };
            let error = |problem: String| source.error(span.clone(), format!("{}: {problem}", path.display()));
            spec.binary = opened.get(path).cloned().map_or_else(|| Binary::open(path, scratch), Ok).map_err(error)?;
            opened.insert(path.clone(), spec.binary.clone());
            let switches = spec.binary.switches(&spec.recipe, scratch);
            spec.foreign_switches =
                Some(switches.map_err(|why| error(format!("it cannot make `{}`: {why}", spec.name)))?);
        }
        Ok(())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.sections[0].source.path
    }
}

/// The figures and tables of a config, which needs no programs for this.
pub(crate) fn read_requests(path: &Path) -> Result<Requests> {
    exhibits::requests(&includes::read(path)?)
}

/// A setting of the whole run, from the first file that has it.
fn first<T>(files: &Files, field: fn(&File) -> &Option<Spanned<T>>) -> Option<(&Source, &Spanned<T>)> {
    files.iter().find_map(|(source, file)| Some((&**source, field(file).as_ref()?)))
}

fn in_range<T>(source: &Source, key: &str, value: &Spanned<T>, range: RangeInclusive<T>) -> Result<T>
where
    T: Copy + PartialOrd + std::fmt::Display,
{
    let problem = || source.error(value.span(), format!("`{key}` must be from {} to {}", range.start(), range.end()));
    Some(*value.get_ref()).filter(|value| range.contains(value)).ok_or_else(problem)
}

fn precision(files: &Files) -> Result<Option<Precision>> {
    let most = first(files, |file| &file.max_repetitions);
    let Some((source, reach)) = first(files, |file| &file.precision) else {
        let problem = "`max_repetitions` limits the search for `precision`, which is not set; try `precision = 0.01`";
        return most.map_or(Ok(None), |(source, most)| Err(source.error(most.span(), problem)));
    };
    if !(0.0001..1.0).contains(reach.get_ref()) {
        return Err(source.error(reach.span(), "`precision` is a share from 0.0001 to below 1, such as 0.01 for 1%"));
    }
    let most = most.map(|(source, most)| in_range(source, "max_repetitions", most, 1..=1000)).transpose()?;
    Ok(Some(Precision {
        reach: *reach.get_ref(),
        max_repetitions: most.map_or(DEFAULT_MAX_REPETITIONS, |most| most as u32),
    }))
}

fn processor(files: &Files) -> Result<Processor> {
    first(files, |file| &file.processor).map_or(Ok(Processor::Host), |(source, name)| {
        let problem = || unknown("processor", name.get_ref(), ["host", "x86-64-v2", "x86-64-v3"]);
        name.get_ref().parse().map_err(|_| source.error(name.span(), problem()))
    })
}

fn baseline(files: &Files, pipelines: &[PipelineSpec]) -> Result<PipelineSpec> {
    let find = |name: &str| pipelines.iter().find(|pipeline| pipeline.name == name);
    match first(files, |file| &file.baseline) {
        None => Ok(find("cfg").unwrap_or(&pipelines[0]).clone()),
        Some((source, name)) => find(name.get_ref()).cloned().ok_or_else(|| {
            let measured = pipelines.iter().map(|pipeline| pipeline.name.as_str());
            source.error(name.span(), unknown("measured pipeline", name.get_ref(), measured))
        }),
    }
}

/// The section of `file`, if it has programs. Its pipelines are added to `measured`. `most` is `max_repetitions`, if the
/// config gives it.
fn section(
    source: &Arc<Source>,
    file: &File,
    definitions: &Definitions,
    seeks_precision: bool,
    most: Option<u32>,
    measured: &mut Vec<PipelineSpec>,
) -> Result<Option<Section>> {
    if file.corpus.is_empty() {
        return refuse_section_keys(source, file).map(|()| None);
    }
    for entry in &file.corpus {
        if let Some(name) = entry.get_ref().builtin.as_deref().filter(|name| !BUILTINS.contains(name)) {
            return Err(source.error(entry.span(), unknown("built-in corpus", name, BUILTINS)));
        }
    }
    let mut pipelines = Vec::new();
    for spec in section_pipelines(source, file, definitions)? {
        if !pipelines.contains(&spec.name) {
            pipelines.push(spec.name.clone());
        }
        if !measured.iter().any(|known| known.name == spec.name) {
            measured.push(spec);
        }
    }
    let count = |key, value: &Option<Spanned<i64>>, default| {
        value.as_ref().map_or(Ok(default), |value| {
            in_range(source, key, value, 1..=BLOCKS_IN_SERIES.into()).map(|count| count as u32)
        })
    };
    let repetitions: u32 = count("repetitions", &file.repetitions, DEFAULT_REPETITIONS.min(most.unwrap_or(u32::MAX)))?;
    if let (Some(given), Some(most)) = (&file.repetitions, most.filter(|&most| most < repetitions)) {
        return Err(
            source.error(given.span(), format!("`repetitions` cannot exceed `max_repetitions`, which is {most}"))
        );
    }
    let sequential = |value: &Spanned<i64>| {
        let problem: String = format!("`sequential_repetitions` must be from 0 to {repetitions}, the `repetitions`");
        let count: Option<u32> = u32::try_from(*value.get_ref()).ok().filter(|&count| count <= repetitions);
        count.ok_or_else(|| source.error(value.span(), problem))
    };
    let has_own_blocks: bool = file.own_blocks.as_ref().is_some_and(|own| *own.get_ref());
    let block_time: f64 = match &file.block_time {
        Some(value) => in_range(source, "block_time", value, 0.0..=3600.0)?,
        None if seeks_precision || repetitions >= DEFAULT_REPETITIONS => BLOCK_TIME,
        None => QUICK_BLOCK_TIME,
    };
    let cache =
        file.cache.as_ref().map(|table| table.get_ref().resolve().map_err(|why| source.error(table.span(), why)));
    Ok(Some(Section {
        source: source.clone(),
        pipelines,
        metrics: metrics(source, file)?,
        repetitions,
        sequential_repetitions: file.sequential_repetitions.as_ref().map_or(Ok(0), sequential)?,
        first_block: if has_own_blocks { BLOCKS_IN_SERIES } else { 0 },
        iterations: count("iterations", &file.iterations, 3)?,
        block_time,
        timeout: file.timeout.as_ref().map_or(Ok(120.0), |value| in_range(source, "timeout", value, 0.001..=1e6))?,
        compare_outputs: file.compare_outputs.as_ref().is_none_or(|compare| *compare.get_ref()),
        cache: cache.transpose()?.unwrap_or_default(),
        corpus: file.corpus.clone(),
    }))
}

/// Included files inherit nothing, so in a file without programs these keys would silently do nothing.
fn refuse_section_keys(source: &Source, file: &File) -> Result<()> {
    let keys = [
        ("pipelines", file.pipelines.as_ref().map(Spanned::span)),
        ("metrics", file.metrics.as_ref().map(Spanned::span)),
        ("repetitions", file.repetitions.as_ref().map(Spanned::span)),
        ("sequential_repetitions", file.sequential_repetitions.as_ref().map(Spanned::span)),
        ("own_blocks", file.own_blocks.as_ref().map(Spanned::span)),
        ("iterations", file.iterations.as_ref().map(Spanned::span)),
        ("block_time", file.block_time.as_ref().map(Spanned::span)),
        ("timeout", file.timeout.as_ref().map(Spanned::span)),
        ("compare_outputs", file.compare_outputs.as_ref().map(Spanned::span)),
        ("ablate", file.ablate.as_ref().map(Spanned::span)),
        ("ablate_switches", file.ablate_switches.as_ref().map(Spanned::span)),
        ("cache", file.cache.as_ref().map(Spanned::span)),
    ];
    keys.into_iter().find_map(|(key, span)| Some((key, span?))).map_or(Ok(()), |(key, span)| {
        Err(source.error(span, format!("`{key}` applies to this file's own programs, but it has no [[corpus]] table")))
    })
}

/// The items of a list that must not be empty, or else `default`.
fn names(
    source: &Source,
    list: &Option<Spanned<file::OneOrMany<String>>>,
    default: &[&str],
) -> Result<Vec<Spanned<String>>> {
    match (list, items(list)) {
        (Some(list), Some(names)) if names.is_empty() => Err(source.error(list.span(), "this list is empty")),
        (_, Some(names)) => Ok(names),
        (_, None) => Ok(default.iter().map(|&name| Spanned::new(0..0, name.to_owned())).collect()),
    }
}

fn metrics(source: &Source, file: &File) -> Result<BTreeSet<Group>> {
    let mut groups = BTreeSet::new();
    for name in names(source, &file.metrics, &["compile", "run", "size"])? {
        let problem =
            || source.error(name.span(), unknown("metric", name.get_ref(), group::WORDS.map(|(word, _)| word)));
        groups.extend(group::WORDS.iter().find(|(word, _)| word == name.get_ref()).ok_or_else(problem)?.1);
    }
    Ok(groups)
}

fn section_pipelines(source: &Source, file: &File, definitions: &Definitions) -> Result<Vec<PipelineSpec>> {
    let ablated = items(&file.ablate).unwrap_or_default();
    let default: &[&str] = if ablated.is_empty() { &["son", "cfg"] } else { &[] };
    let listed = names(source, &file.pipelines, default)?;
    let mut specs: Vec<PipelineSpec> = Vec::new();
    for name in &listed {
        specs.extend(definitions.resolve(name, source)?.points());
    }

    let mut switches = Pipeline::switches();
    let chosen = names(source, &file.ablate_switches, &[])?;
    for name in &chosen {
        let Some(switch) = switches.iter().find(|switch| switch.name == name.get_ref()) else {
            let valid = switches.iter().map(|switch| switch.name);
            return Err(source.error(name.span(), unknown("switch", name.get_ref(), valid)));
        };
        if switch.kind != SwitchKind::Choice {
            let problem = format!("`{name}` has no values to flip; set it in a [pipeline.NAME] table");
            return Err(source.error(name.span(), problem));
        }
        if ablated.is_empty() {
            return Err(source.error(name.span(), "`ablate_switches` needs `ablate` to name a pipeline"));
        }
    }
    switches.retain(|switch| chosen.is_empty() || chosen.iter().any(|name| name.get_ref() == switch.name));
    for name in &ablated {
        let base = definitions.resolve(name, source)?;
        if base.recipe.kind != PipelineKind::Shoreline {
            return Err(source.error(name.span(), format!("`{name}` is a peer, and has no switches to flip")));
        }
        for base in base.points() {
            let ablations = base.ablations(&switches)?;
            specs.push(base);
            specs.extend(ablations);
        }
    }
    Ok(specs)
}
