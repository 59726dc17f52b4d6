//! What compiling each function costs and gives, on both sides.

use std::collections::HashMap;

use anyhow::Result;
use shoreline::inspect::{Function, PhaseTimes, Program, Stopwatch};
use shoreline::{Engine, FunctionStatistics, Statistics};

use super::Session;
use super::paired::{self, Estimate};
use super::ranking::{Entry, Ranking};
use crate::arguments::Metric;

pub fn rank(session: &Session, program: Program, functions: Vec<Function>) -> Result<Ranking> {
    let count: fn(&FunctionStatistics) -> u64 = match session.command.by {
        Metric::Operations => |function| counter(function, "hand-over", "final_operations"),
        Metric::Spills => |function| counter(function, "allocate", "spills"),
        Metric::CodeBytes => |function| function.code_bytes as u64,
        Metric::CompileTime | Metric::RunTime => return rank_times(session, program, functions),
    };
    let counts: bool = session.command.by != Metric::CodeBytes;
    let [a, b]: [Engine; 2] = session.engines(|options| options.per_function(true).counters(counts))?;
    let [a, b]: [Statistics; 2] = [program.compile(&a)?, program.compile(&b)?];
    let exact = |a: u64, b: u64| Estimate::of(&[vec![a as f64], vec![b as f64]]);
    let entry = |(function, (a, b))| Entry { function, estimate: exact(count(a), count(b)), phase: None };
    let total = |side: &Statistics| side.functions.iter().map(count).sum();
    Ok(Ranking {
        entries: functions.into_iter().zip(a.functions.iter().zip(&b.functions)).map(entry).collect(),
        totals: vec![("all functions", exact(total(&a), total(&b)))],
        method: None,
    })
}

fn counter(function: &FunctionStatistics, phase: &str, name: &str) -> u64 {
    let counters = function.phases.iter().filter(|it| it.phase.name() == phase).flat_map(|it| &it.counters);
    counters.filter(|(counter, _)| *counter == name).map(|&(_, count)| count).sum()
}

/// One function's times in seconds.
#[derive(Default)]
struct Times {
    samples: [Vec<f64>; 2],
    /// The least time of each phase, on each side that has it.
    phases: HashMap<&'static str, [Option<f64>; 2]>,
}

impl Times {
    /// Returns the time of the whole function.
    fn add(&mut self, side: usize, runs: &PhaseTimes) -> f64 {
        for (phase, _) in runs {
            let time: f64 = runs.iter().filter(|run| run.0 == *phase).map(|run| run.1.as_secs_f64()).sum();
            let least: &mut Option<f64> = &mut self.phases.entry(phase).or_default()[side];
            *least = Some(least.map_or(time, |least| least.min(time)));
        }
        let total: f64 = runs.iter().map(|run| run.1.as_secs_f64()).sum();
        self.samples[side].push(total);
        total
    }

    /// The phase that adds most to a difference of this sign.
    fn main_phase(&self, difference: f64) -> Option<&'static str> {
        let share = |[a, b]: &[Option<f64>; 2]| (a.unwrap_or(0.0) - b.unwrap_or(0.0)) * difference.signum();
        self.phases.iter().max_by(|x, y| share(x.1).total_cmp(&share(y.1))).map(|(&name, _)| name)
    }
}

/// Each sample compiles the whole program, so that a function finds the caches as it would in real use.
fn rank_times(session: &Session, program: Program, functions: Vec<Function>) -> Result<Ranking> {
    let [a, b]: [Engine; 2] = session.engines(|options| options)?;
    let stopwatches: [Stopwatch; 2] = [Stopwatch::new(&a)?, Stopwatch::new(&b)?];
    // The first compilation grows an engine's buffers.
    stopwatches.iter().try_for_each(|stopwatch| stopwatch.time(program).map(drop))?;
    let mut times: Vec<Times> = functions.iter().map(|_| Times::default()).collect();
    let mut totals: [Vec<f64>; 2] = Default::default();
    let pairs: usize = paired::repeat(session.command.samples, |side| {
        let rows: Vec<PhaseTimes> = stopwatches[side].time(program)?;
        totals[side].push(times.iter_mut().zip(&rows).map(|(own, row)| own.add(side, row)).sum());
        Ok(())
    })?;
    let entry = |(function, times): (Function, Times)| -> Entry {
        let estimate: Estimate = Estimate::of(&times.samples);
        Entry { function, estimate, phase: times.main_phase(estimate.difference) }
    };
    Ok(Ranking {
        entries: functions.into_iter().zip(times).map(entry).collect(),
        totals: vec![("all functions", Estimate::of(&totals))],
        method: Some(format!("Medians of {} of compilations.", paired::describe(pairs))),
    })
}
