//! From a result folder to a [`Dataset`].

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::gaps::Attendance;
use super::{Cell, Dataset, Interpreted, Measure, Measures, Names, Problem, Program, Stay};
use crate::format::metric::{self, Source};
use crate::format::{self, Clock, Language, MANIFEST_FILE, Manifest, PipelineInfo, ProgramInfo, Role, Sample, Status};
use crate::stats::{Series, of_iterations};
use crate::{Error, Result};

/// A usable row, with its text replaced by numbers.
struct Row {
    series: SeriesKey,
    clock: Clock,
    block: u32,
    value: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SeriesKey {
    program: u32,
    pipeline: u32,
    measure: u32,
    function: Option<u32>,
    repeatable: bool,
}

#[derive(Default)]
struct Loader {
    programs: Names,
    traits: Vec<(Language, Role)>,
    pipelines: Names,
    measures: Measures,
    functions: Names,
    problems: BTreeMap<Problem, usize>,
    interpreted: BTreeMap<Interpreted, Stay>,
    rewrites: FxHashMap<(u32, u32), BTreeMap<String, u64>>,
    rows: Vec<Row>,
    row_count: usize,
    attendance: Attendance,
}

impl Dataset {
    /// Reads `folder`. The samples alone are enough; the manifest adds the switches and the provenance.
    pub fn load(folder: &Path) -> Result<Self> {
        let samples = format::samples_path(folder)?;
        let manifest = if folder.join(MANIFEST_FILE).exists() { Manifest::read(folder)? } else { Manifest::default() };
        let mut loader = Loader::default();
        let torn: Option<Error> = format::read_until_torn(&samples, |sample| loader.add(sample))?;
        if loader.row_count == 0 {
            return Err(torn.unwrap_or_else(|| Error::invalid(&samples, "there are no samples to report")));
        }
        let gaps: Vec<String> = loader.attendance.gaps(&manifest, loader.row_count, torn.is_some());
        Ok(Self { gaps, ..loader.finish(manifest) })
    }

    /// The pipelines of `manifest`, before anything is measured on them.
    pub fn unmeasured(manifest: &Manifest) -> Self {
        Self { pipelines: manifest.pipelines.clone(), ..Loader::default().finish(manifest.clone()) }
    }
}

impl Loader {
    fn add(&mut self, sample: &Sample) {
        self.row_count += 1;
        self.attendance.add(sample);
        let program = self.programs.add(&sample.program);
        if program as usize == self.traits.len() {
            self.traits.push((sample.language, sample.role));
        }
        let pipeline = self.pipelines.add(&sample.pipeline);
        if let Some(time) =
            sample.value.filter(|_| sample.metric == metric::INTERPRETER_TIME && !sample.function.is_empty())
        {
            let key = Interpreted { program: sample.program.clone(), function: sample.function.clone() };
            let (stay, longest) =
                (Stay { time, reason: sample.detail.clone() }, self.interpreted.entry(key).or_default());
            if stay > *longest {
                *longest = stay;
            }
        } else if let (Status::Ok, Some(count), Some(rule)) =
            (sample.status, sample.value, sample.metric.strip_prefix(metric::REWRITES_BY))
        {
            self.rewrites.entry((program, pipeline)).or_default().insert(rule.to_owned(), count as u64);
        } else if let (Status::Ok, Some(value)) = (sample.status, sample.value) {
            let measure = Measure { metric: &sample.metric, phase: &sample.phase, cache: &sample.cache };
            let series = SeriesKey {
                program,
                pipeline,
                measure: self.measures.add(measure),
                function: (!sample.function.is_empty()).then(|| self.functions.add(&sample.function)),
                repeatable: measure.source() != Source::Measured,
            };
            self.rows.push(Row { series, clock: sample.clock.unwrap_or_default(), block: sample.repetition, value });
        } else {
            let Sample { status, program, pipeline, detail, .. } = sample.clone();
            *self.problems.entry(Problem { status, program, pipeline, detail }).or_default() += 1;
        }
    }

    fn finish(mut self, manifest: Manifest) -> Dataset {
        let program_order = order(&self.programs, manifest.programs.iter().map(|info| info.name.as_str()));
        let pipeline_order = order(&self.pipelines, manifest.pipelines.iter().map(|info| info.name.as_str()));
        let (program_ids, pipeline_ids) = (inverse(&program_order), inverse(&pipeline_order));

        let mut cells: FxHashMap<_, Cell> = FxHashMap::default();
        self.rows.sort_unstable_by_key(|row| (row.series, row.clock, row.block));
        for rows in self.rows.chunk_by(|a, b| a.series == b.series) {
            let key = rows[0].series;
            let blocks = |clock: Clock| -> Vec<(u32, f64)> {
                let blocks = rows.chunk_by(|a, b| (a.clock, a.block) == (b.clock, b.block));
                let value =
                    |rows: &[Row]| of_iterations(&mut rows.iter().map(|row| row.value).collect::<Vec<_>>(), clock);
                blocks.filter(|rows| rows[0].clock == clock).map(|rows| (rows[0].block, value(rows))).collect()
            };
            let series = Series::of_both_clocks(blocks(Clock::Processor), blocks(Clock::Wall), key.repeatable);
            let series: Series = series.expect("a chunk is never empty");
            let cell =
                cells.entry((program_ids[key.program as usize], pipeline_ids[key.pipeline as usize])).or_default();
            match key.function {
                None => cell.whole.insert(key.measure, series),
                Some(function) => cell.functions.entry(key.measure).or_default().insert(function, series),
            };
        }

        for ((program, pipeline), rewrites) in self.rewrites {
            cells.entry((program_ids[program as usize], pipeline_ids[pipeline as usize])).or_default().rewrites =
                rewrites;
        }

        let programs = program_order.iter().map(|&(number, listed)| {
            let unlisted = || ProgramInfo { name: self.programs.names[number].clone(), ..ProgramInfo::default() };
            let (language, role) = self.traits[number];
            Program { info: listed.map_or_else(unlisted, |index| manifest.programs[index].clone()), language, role }
        });
        let pipelines = pipeline_order.iter().map(|&(number, listed)| {
            let unlisted = || PipelineInfo { name: self.pipelines.names[number].clone(), ..PipelineInfo::default() };
            listed.map_or_else(unlisted, |index| manifest.pipelines[index].clone())
        });
        let data = Dataset {
            programs: programs.collect(),
            pipelines: pipelines.collect(),
            manifest,
            problems: self.problems,
            gaps: Vec::new(),
            rows: self.row_count,
            barely_optimised: Default::default(),
            interpreted: self.interpreted,
            measures: self.measures,
            function_names: self.functions.names,
            cells,
        };
        Dataset { barely_optimised: data.find_barely_optimised(), ..data }
    }
}

/// The numbers of `seen`, each with its position in `listed`: in the manifest's order, then by name. The rows
/// themselves come in random order, which must not show in a report.
fn order<'a>(seen: &Names, listed: impl Iterator<Item = &'a str>) -> Vec<(usize, Option<usize>)> {
    let positions: FxHashMap<&str, usize> = listed.enumerate().map(|(position, name)| (name, position)).collect();
    let mut order: Vec<_> = seen.names.iter().map(|name| positions.get(name.as_str()).copied()).enumerate().collect();
    order.sort_by_key(|&(number, position)| (position.unwrap_or(usize::MAX), &seen.names[number]));
    order
}

fn inverse(order: &[(usize, Option<usize>)]) -> Vec<usize> {
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, &(number, _))| positions[number] = position);
    positions
}
