//! A result folder in memory, with one value for each block.

mod gaps;
mod load;
mod measure;
mod recognise;
mod tiers;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

pub use measure::Measure;
pub use recognise::{CFG, Pair, SON, TURBOFAN, TURBOSHAFT};
pub use tiers::{Interpreted, LEAST_OPTIMISED_SHARE, RUNNING, Stay};

use crate::format::{Language, Manifest, PipelineInfo, ProgramInfo, Role, Status, metric, phase};
use crate::stats::{Bootstrap, Estimate, Series};

/// An index into [`Dataset::programs`].
pub type ProgramId = usize;
/// An index into [`Dataset::pipelines`].
pub type PipelineId = usize;

pub struct Program {
    pub info: ProgramInfo,
    pub language: Language,
    pub role: Role,
}

/// Rows without a usable value that share a cause.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub status: Status,
    pub program: String,
    pub pipeline: String,
    pub detail: String,
}

/// Everything measured for one program on one pipeline.
#[derive(Default)]
struct Cell {
    whole: FxHashMap<u32, Series>,
    /// By measure, then by function.
    functions: FxHashMap<u32, BTreeMap<u32, Series>>,
    /// How often each rule or pass fired.
    rewrites: BTreeMap<String, u64>,
}

/// Numbers distinct strings in order of first appearance.
#[derive(Default)]
struct Names {
    numbers: FxHashMap<String, u32>,
    names: Vec<String>,
}

impl Names {
    fn add(&mut self, name: &str) -> u32 {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            let number = self.names.len() as u32;
            self.numbers.insert(name.to_owned(), number);
            self.names.push(name.to_owned());
            number
        })
    }
}

/// Metrics, phases and cache labels are few, so they share one table and a measure is three numbers.
#[derive(Default)]
struct Measures {
    words: Names,
    numbers: FxHashMap<[u32; 3], u32>,
}

impl Measures {
    fn add(&mut self, measure: Measure<'_>) -> u32 {
        let key = [measure.metric, measure.phase, measure.cache].map(|word| self.words.add(word));
        let next = self.numbers.len() as u32;
        *self.numbers.entry(key).or_insert(next)
    }

    fn find(&self, measure: Measure<'_>) -> Option<u32> {
        let word = |word: &str| self.words.numbers.get(word).copied();
        self.numbers.get(&[word(measure.metric)?, word(measure.phase)?, word(measure.cache)?]).copied()
    }
}

pub struct Dataset {
    /// Empty, with format version 0, if the folder has none.
    pub manifest: Manifest,
    pub programs: Vec<Program>,
    pub pipelines: Vec<PipelineInfo>,
    /// With the number of rows of each.
    pub problems: BTreeMap<Problem, usize>,
    /// What the folder lacks of its run, in sentences; nothing if it is whole.
    pub gaps: Vec<String>,
    pub rows: usize,
    /// The programs that spend too little of their time in optimised code.
    pub barely_optimised: BTreeSet<ProgramId>,
    pub interpreted: BTreeMap<Interpreted, Stay>,
    measures: Measures,
    function_names: Vec<String>,
    cells: FxHashMap<(ProgramId, PipelineId), Cell>,
}

impl Dataset {
    pub fn bootstrap(&self) -> Bootstrap {
        Bootstrap { seed: self.manifest.seed }
    }

    pub fn name(&self, pipeline: PipelineId) -> &str {
        &self.pipelines[pipeline].name
    }

    pub fn series(&self, program: ProgramId, pipeline: PipelineId, measure: Measure<'_>) -> Option<&Series> {
        self.cells.get(&(program, pipeline))?.whole.get(&self.measures.find(measure)?)
    }

    /// The series of single functions, by a number that is the same for every pipeline and measure.
    pub fn functions(
        &self,
        program: ProgramId,
        pipeline: PipelineId,
        measure: Measure<'_>,
    ) -> Option<&BTreeMap<u32, Series>> {
        self.cells.get(&(program, pipeline))?.functions.get(&self.measures.find(measure)?)
    }

    pub fn function_series(
        &self,
        program: ProgramId,
        pipeline: PipelineId,
        measure: Measure<'_>,
        function: u32,
    ) -> Option<&Series> {
        self.functions(program, pipeline, measure)?.get(&function)
    }

    /// What the samples call a function.
    pub fn function_key(&self, function: u32) -> &str {
        &self.function_names[function as usize]
    }

    pub fn function_name(&self, function: u32) -> String {
        crate::words::function(self.function_key(function))
    }

    /// How often each rule or pass fired, if that was counted.
    pub fn rewrites(&self, program: ProgramId, pipeline: PipelineId) -> Option<&BTreeMap<String, u64>> {
        self.series(program, pipeline, Measure::new(metric::REWRITES, phase::TOTAL))?;
        Some(&self.cells.get(&(program, pipeline))?.rewrites)
    }

    /// The pipelines, without the repeats that give the noise floor.
    pub fn distinct(&self) -> impl Iterator<Item = PipelineId> + '_ {
        (0..self.pipelines.len()).filter(|&id| self.original(id).is_none())
    }

    /// Every measure in the folder, in the order of reports.
    pub fn measures(&self) -> Vec<Measure<'_>> {
        let word = |number: u32| self.measures.words.names[number as usize].as_str();
        let mut measures: Vec<_> = (self.measures.numbers.keys())
            .map(|&[metric, phase, cache]| Measure { metric: word(metric), phase: word(phase), cache: word(cache) })
            .collect();
        measures.sort_by_cached_key(|measure| measure.rank());
        measures
    }

    /// The single phases in which `like`'s metric was measured, in the order of compilation.
    pub fn by_phase(&self, like: Measure<'_>) -> Vec<Measure<'_>> {
        let same =
            |m: &Measure<'_>| m.metric == like.metric && m.cache == like.cache && phase::stage(m.phase).is_some();
        self.measures().into_iter().filter(same).collect()
    }

    /// The labels of the simulated geometries, smallest L1 first.
    pub fn caches(&self) -> Vec<&str> {
        let mut caches: Vec<_> = self.measures().iter().map(|m| m.cache).filter(|cache| !cache.is_empty()).collect();
        caches.sort_by_key(|&cache| (measure::l1_kibibytes(cache), cache));
        caches.dedup();
        caches
    }

    /// The geometry with the 32 KiB L1 data cache that the claims name.
    pub fn standard_cache(&self) -> Option<&str> {
        self.caches().into_iter().find(|cache| measure::l1_kibibytes(cache) == Some(32))
    }

    /// The simulated geometry that stands for all where only one can be shown.
    pub fn main_cache(&self) -> &str {
        self.standard_cache().or_else(|| self.caches().first().copied()).unwrap_or_default()
    }

    /// The instructions executed in the work that `time` measures: as the processor counted them, or else Callgrind.
    pub fn instructions_in<'a>(&'a self, time: Measure<'a>) -> Option<Measure<'a>> {
        if ![metric::COMPILE_TIME, metric::COMPILE_TIME_COLD, metric::RUN_TIME].contains(&time.metric) {
            return None;
        }
        let simulated = || Measure::new(metric::SIM_INSTRUCTIONS, time.phase).with_cache(self.main_cache());
        let is_measured = |measure: &Measure<'_>| self.measures.find(*measure).is_some();
        let counted = Some(Measure::new(metric::INSTRUCTIONS, time.phase)).filter(is_measured);
        counted.or_else(|| Some(simulated()).filter(is_measured))
    }

    /// The source project that `program` comes from.
    pub fn code_base(&self, program: ProgramId) -> &str {
        let ProgramInfo { name, code_base, .. } = &self.programs[program].info;
        if code_base.is_empty() { name } else { code_base }
    }

    pub fn languages(&self) -> Vec<Language> {
        let present = |language: &Language| self.programs.iter().any(|program| program.language == *language);
        Language::ALL.into_iter().filter(present).collect()
    }

    /// Every program of `language`, generated shapes included.
    pub fn programs_in(&self, language: Language) -> impl Iterator<Item = ProgramId> + '_ {
        (0..self.programs.len()).filter(move |&program| self.programs[program].language == language)
    }

    /// The programs that means are taken over: all of `language` but the generated shapes.
    pub fn benchmarks(&self, language: Language) -> Vec<ProgramId> {
        self.programs_in(language).filter(|&program| self.programs[program].role != Role::Generated).collect()
    }

    /// The paired ratio of `measure` for one program, unless the comparison leaves that out.
    pub fn ratio(&self, program: ProgramId, pair: Pair, measure: Measure<'_>) -> Option<Series> {
        self.compares(program, pair, measure).then(|| self.bare_ratio(program, pair, measure))?
    }

    pub fn bare_ratio(&self, program: ProgramId, pair: Pair, measure: Measure<'_>) -> Option<Series> {
        self.series(program, pair.pipeline, measure)?.over(self.series(program, pair.baseline, measure)?)
    }

    /// The geometric mean of `quantity` over those of `programs` that have it.
    pub fn mean_of(&self, programs: &[ProgramId], quantity: impl Fn(ProgramId) -> Option<Series>) -> Option<Estimate> {
        self.bootstrap().geometric_mean(&programs.iter().filter_map(|&program| quantity(program)).collect::<Vec<_>>())
    }

    pub fn mean_ratio(&self, programs: &[ProgramId], pair: Pair, measure: Measure<'_>) -> Option<Estimate> {
        self.mean_of(programs, |program| self.ratio(program, pair, measure))
    }

    /// How many rows record a crash, a time-out, an error or a wrong output.
    pub fn failures(&self) -> usize {
        self.problems.iter().filter(|(problem, _)| problem.status.is_failure()).map(|(_, rows)| rows).sum()
    }

    /// The program and pipeline that have the same names in `other`.
    pub fn counterpart(
        &self,
        program: ProgramId,
        pipeline: PipelineId,
        other: &Self,
    ) -> Option<(ProgramId, PipelineId)> {
        let name = &self.programs[program].info.name;
        Some((other.programs.iter().position(|program| program.info.name == *name)?, other.named(self.name(pipeline))?))
    }

    /// The program and pipeline of everything measured, in order.
    pub fn cells(&self) -> Vec<(ProgramId, PipelineId)> {
        let mut cells: Vec<_> = self.cells.keys().copied().collect();
        cells.sort_unstable();
        cells
    }

    /// Forgets what `other` did not measure, so that the two can be compared like for like.
    pub fn restrict_to(&mut self, other: &Self) {
        let translated: FxHashMap<u32, u32> = (self.measures().into_iter())
            .filter_map(|measure| Some((self.measures.find(measure)?, other.measures.find(measure)?)))
            .collect();
        for (program, pipeline) in self.cells() {
            let theirs = self.counterpart(program, pipeline, other).and_then(|key| other.cells.get(&key));
            match (theirs, self.cells.get_mut(&(program, pipeline))) {
                (Some(theirs), Some(ours)) => {
                    ours.whole.retain(|key, _| translated.get(key).is_some_and(|key| theirs.whole.contains_key(key)));
                    ours.functions
                        .retain(|key, _| translated.get(key).is_some_and(|key| theirs.functions.contains_key(key)));
                }
                _ => drop(self.cells.remove(&(program, pipeline))),
            }
        }
    }
}
