//! What lies behind a ratio: the settings that differ, the rewrites that fired, and the functions that moved.

use std::collections::BTreeMap;

use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId};
use crate::format::PipelineInfo;
use crate::stats::{Estimate, Series};

const PASSES: &str = "passes";

/// How the settings of a pipeline differ from those of its base.
pub struct Settings<'a> {
    pub added_passes: Vec<&'a str>,
    pub dropped_passes: Vec<&'a str>,
    pub is_reordered: bool,
    /// As `name = value`.
    pub others: Vec<String>,
}

impl<'a> Settings<'a> {
    pub fn between(data: &'a Dataset, pair: Pair) -> Self {
        let (ours, theirs): (&PipelineInfo, &PipelineInfo) =
            (&data.pipelines[pair.pipeline], &data.pipelines[pair.baseline]);
        let passes = |info: &'a PipelineInfo| -> Vec<&'a str> {
            info.switches.get(PASSES).into_iter().flat_map(|list| list.split(',')).filter(|it| !it.is_empty()).collect()
        };
        let (mut added_passes, mut dropped_passes): (Vec<&str>, Vec<&str>) = (passes(ours), Vec::new());
        for pass in passes(theirs) {
            match added_passes.iter().position(|&ours| ours == pass) {
                Some(position) => drop(added_passes.remove(position)),
                None => dropped_passes.push(pass),
            }
        }
        let goes_with_a_pass =
            |switch: &str| added_passes.iter().chain(&dropped_passes).any(|pass| pass.replace('-', "_") == switch);
        let differs = |&(switch, value): &(&String, &String)| {
            switch != PASSES && !goes_with_a_pass(switch) && theirs.switches.get(switch).is_some_and(|it| it != value)
        };
        let mut others: Vec<String> =
            ours.switches.iter().filter(differs).map(|(switch, value)| format!("{switch} = {value}")).collect();
        if ours.threads != theirs.threads {
            others.push(format!("threads = {}", ours.threads.unwrap_or(1)));
        }
        others.extend(
            ours.mid_tier.iter().filter(|_| ours.mid_tier != theirs.mid_tier).map(|it| format!("mid_tier = {it}")),
        );
        let is_reordered: bool = added_passes.is_empty() && dropped_passes.is_empty() && passes(ours) != passes(theirs);
        Self { added_passes, dropped_passes, is_reordered, others }
    }
}

/// How often one rule or pass fired in a pipeline, and then in its base.
#[derive(Clone, Copy, Default)]
pub struct Firing<'a> {
    pub name: &'a str,
    pub times: [u64; 2],
    pub programs: [usize; 2],
}

/// The rewrites of two pipelines, over the programs on which both were counted.
pub struct Firings<'a> {
    pub programs: usize,
    pub totals: [u64; 2],
    /// Those that fired a different number of times: first those that only one side has, and then by the difference.
    pub changed: Vec<Firing<'a>>,
}

impl<'a> Firings<'a> {
    pub fn between(data: &'a Dataset, pair: Pair, programs: &[ProgramId]) -> Option<Self> {
        let both = |&program: &ProgramId| {
            Some([data.rewrites(program, pair.pipeline)?, data.rewrites(program, pair.baseline)?])
        };
        let counted: Vec<[&BTreeMap<String, u64>; 2]> = programs.iter().filter_map(both).collect();
        let mut all: BTreeMap<&str, Firing<'_>> = BTreeMap::new();
        for (side, rewrites) in counted.iter().flat_map(|sides| sides.iter().enumerate()) {
            for (name, &times) in *rewrites {
                let firing: &mut Firing<'_> = all.entry(name).or_insert(Firing { name, ..Firing::default() });
                firing.times[side] = firing.times[side].saturating_add(times);
                firing.programs[side] += 1;
            }
        }
        let totals: [u64; 2] = [0, 1].map(|side| all.values().map(|it| it.times[side]).fold(0, u64::saturating_add));
        let mut changed: Vec<Firing<'_>> = all.into_values().filter(|it| it.times[0] != it.times[1]).collect();
        changed.sort_by_key(|it| std::cmp::Reverse((it.times.contains(&0), it.times[0].abs_diff(it.times[1]))));
        (!counted.is_empty()).then_some(Self { programs: counted.len(), totals, changed })
    }
}

/// One function's median of a measure on a pipeline, and then on its base.
#[derive(Clone, Copy)]
pub struct Move<'a> {
    pub program: ProgramId,
    pub function: u32,
    pub values: [f64; 2],
    series: [&'a Series; 2],
}

impl Move<'_> {
    pub fn difference(&self) -> f64 {
        self.values[0] - self.values[1]
    }

    pub fn ratio(&self, data: &Dataset) -> Option<Estimate> {
        data.bootstrap().geometric_mean(&[self.series[0].over(self.series[1])?])
    }
}

/// The functions of `programs` that both sides measured, with the largest difference first.
pub fn moves<'a>(data: &'a Dataset, pair: Pair, measure: Measure<'_>, programs: &[ProgramId]) -> Vec<Move<'a>> {
    let mut moves: Vec<Move<'_>> = Vec::new();
    for &program in programs {
        let side = |pipeline: PipelineId| data.functions(program, pipeline, measure);
        let Some((ours, theirs)) = side(pair.pipeline).zip(side(pair.baseline)) else { continue };
        moves.extend(ours.iter().filter_map(|(&function, ours)| {
            let series: [&Series; 2] = [ours, theirs.get(&function)?];
            Some(Move { program, function, values: series.map(Series::median), series })
        }));
    }
    // Functions are numbered in the order of the rows, which must not show.
    let name = |of: &Move<'_>| (of.program, data.function_key(of.function));
    moves.sort_by(|a, b| b.difference().abs().total_cmp(&a.difference().abs()).then_with(|| name(a).cmp(&name(b))));
    moves
}
