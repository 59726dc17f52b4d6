//! One function through both pipelines, with their phases lined up and timed.

use std::time::Duration;

use anyhow::{Result, ensure};
use shoreline::Engine;
use shoreline::extend::ir::Snapshot;
use shoreline::inspect::{Compilation, Function, Inspection, Program, Source, Step};

use super::paired::{self, Estimate};
use super::{Session, Side};
use crate::names;

pub struct Comparison<'a> {
    pub title: String,
    /// The file, the function's index, and the pipelines.
    pub subtitle: String,
    pub method: String,
    pub sides: &'a [Side; 2],
    pub source: Source,
    pub compilations: Vec<Compilation>,
    /// Each phase, with the number of its step on each side that has it.
    pub phases: Vec<(&'static str, [Option<usize>; 2])>,
    /// For each side, the median time of each step in seconds.
    pub times: [Vec<f64>; 2],
    pub total: Estimate,
}

impl<'a> Comparison<'a> {
    pub fn new(
        session: &'a Session,
        program: Program,
        function: &Function,
        all: &[Function],
    ) -> Result<Comparison<'a>> {
        let engines: [Engine; 2] = session.engines(|options| options)?;
        let Inspection { source, compilations, .. } = program.inspect(function.index, &engines.each_ref())?;
        // The first compilation grows an engine's buffers.
        compilations.iter().try_for_each(|compilation| compilation.time().map(drop))?;
        let mut samples: [Vec<Vec<f64>>; 2] = Default::default();
        let pairs: usize = paired::repeat(session.command.samples, |side| {
            let times: Vec<Duration> = compilations[side].time()?;
            let name: &str = &session.sides[side].description;
            ensure!(
                times.len() == compilations[side].steps.len(),
                "{name} runs other phases from one time to the next"
            );
            samples[side].push(times.iter().map(Duration::as_secs_f64).collect());
            Ok(())
        })?;
        let medians = |runs: &Vec<Vec<f64>>| -> Vec<f64> {
            (0..runs[0].len()).map(|step| paired::median(runs.iter().map(|run| run[step]).collect())).collect()
        };
        let is_same = |it: &&Function| (&it.file, it.definition) == (&function.file, function.definition);
        let indices: Vec<String> = all.iter().filter(is_same).map(|it| it.index.to_string()).collect();
        let others: String =
            if indices.len() > 1 { format!(" (it was compiled as {})", indices.join(", ")) } else { String::new() };
        let file: String = names::readable(&session.file().to_string_lossy());
        Ok(Comparison {
            title: names::title(function),
            subtitle: format!("Function {} of {file}{others}: {}", function.index, session.against()),
            method: format!("Times are medians of {} of compilations of this function alone.", paired::describe(pairs)),
            sides: &session.sides,
            source,
            phases: line_up(&compilations[0].steps, &compilations[1].steps),
            compilations,
            times: samples.each_ref().map(medians),
            total: Estimate::of(&samples.each_ref().map(|runs| runs.iter().map(|run| run.iter().sum()).collect())),
        })
    }

    pub fn graph(&self, side: usize, step: Option<usize>) -> Option<&Snapshot> {
        self.compilations[side].steps[step?].graph.as_ref()
    }

    /// What each side ends with.
    pub fn counts(&self) -> [(&'static str, [u64; 2]); 5] {
        let both = |count: fn(&Compilation) -> u64| [count(&self.compilations[0]), count(&self.compilations[1])];
        [
            ("final operations", both(|it| it.final_operations)),
            ("spills", both(|it| it.spills)),
            ("reloads", both(|it| it.reloads)),
            ("moves", both(|it| it.moves)),
            ("code bytes", both(|it| it.code_bytes as u64)),
        ]
    }
}

/// Pairs as many phases of the same name as their orders allow.
fn line_up(a: &[Step], b: &[Step]) -> Vec<(&'static str, [Option<usize>; 2])> {
    // How many pairs there can be among the steps from `i` and from `j` on.
    let mut most: Vec<Vec<usize>> = vec![vec![0; b.len() + 1]; a.len() + 1];
    for (i, j) in (0..a.len()).rev().flat_map(|i| (0..b.len()).rev().map(move |j| (i, j))) {
        most[i][j] = if a[i].phase == b[j].phase { most[i + 1][j + 1] + 1 } else { most[i + 1][j].max(most[i][j + 1]) };
    }
    let (mut i, mut j): (usize, usize) = (0, 0);
    let next = || {
        let (phase, steps): (&'static str, [Option<usize>; 2]) = match (a.get(i), b.get(j)) {
            (Some(x), Some(y)) if x.phase == y.phase => (x.phase, [Some(i), Some(j)]),
            (Some(x), y) if y.is_none() || most[i + 1][j] >= most[i][j + 1] => (x.phase, [Some(i), None]),
            (_, y) => (y?.phase, [None, Some(j)]),
        };
        (i, j) = (i + usize::from(steps[0].is_some()), j + usize::from(steps[1].is_some()));
        Some((phase, steps))
    };
    std::iter::from_fn(next).collect()
}
