//! How much of a script's run is in optimised code, and whether that is enough to compare pipelines by.

use std::collections::BTreeSet;

use super::{Dataset, Measure, Pair, PipelineId, ProgramId};
use crate::format::{PipelineKind, metric, phase};
use crate::stats::{Estimate, Series};

/// Below this share, code that is a tenth slower makes the run under 2% slower, which counts as equal.
pub const LEAST_OPTIMISED_SHARE: f64 = 0.2;

/// The parts of a steady state other than compiling.
pub const RUNNING: [&str; 4] =
    [metric::OPTIMISED_TIME, metric::CALLED_RUNTIME_TIME, metric::INTERPRETER_TIME, metric::COLLECTOR_TIME];

/// What is taken as a measure of the generated code, although it covers the whole run.
const WHOLE_RUN: [&str; 4] = [metric::RUN_TIME, metric::INSTRUCTIONS, metric::CYCLES, metric::SIM_INSTRUCTIONS];

/// A hot function that ran in the interpreter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interpreted {
    pub program: String,
    pub function: String,
}

/// The longest time that it took there in any run, and the reason in that run.
#[derive(Clone, Debug, Default, PartialEq, PartialOrd)]
pub struct Stay {
    pub time: f64,
    pub reason: String,
}

impl Dataset {
    /// The share of the run time that the metric `part` takes: the median over the pipelines of each one's median.
    pub fn share_of_run(&self, program: ProgramId, part: &str) -> Option<f64> {
        let share = |pipeline: PipelineId| -> Option<f64> {
            let part = self.series(program, pipeline, Measure::new(part, phase::RUN))?;
            Some(part.pair(self.series(program, pipeline, Measure::RUN_TIME)?, |part, whole| part / whole)?.median())
        };
        let distinct = (0..self.pipelines.len()).filter(|&pipeline| self.original(pipeline).is_none());
        let mut shares: Vec<f64> = distinct.filter_map(share).filter(|share| share.is_finite()).collect();
        shares.sort_by(f64::total_cmp);
        Some((shares.get(shares.len() / 2)? + shares[(shares.len() - 1) / 2]) / 2.0)
    }

    /// The ratio of run time in the parts that are [`RUNNING`]. A function that gets hot late is compiled in the steady state,
    /// so the slower compiler also seems to have slower code.
    pub fn mean_without_compiling(&self, programs: &[ProgramId], pair: Pair) -> Option<Estimate> {
        let running = |program: ProgramId, side: PipelineId| -> Option<Series> {
            let mut parts = RUNNING.into_iter().map(|part| self.series(program, side, Measure::new(part, phase::RUN)));
            let first: Series = parts.next()??.clone();
            parts.try_fold(first, |sum, part| sum.plus(part?))
        };
        self.mean_of(programs, |program| {
            let ratio: Series = running(program, pair.pipeline)?.over(&running(program, pair.baseline)?)?;
            self.compares(program, pair, Measure::RUN_TIME).then_some(ratio)
        })
    }

    pub(super) fn find_barely_optimised(&self) -> BTreeSet<ProgramId> {
        let share = |program: ProgramId| self.share_of_run(program, metric::OPTIMISED_TIME);
        (0..self.programs.len())
            .filter(|&program| share(program).is_some_and(|it| it < LEAST_OPTIMISED_SHARE))
            .collect()
    }

    /// Whether `measure` of `program` can tell our pipelines apart.
    pub fn is_telling(&self, program: ProgramId, measure: Measure<'_>) -> bool {
        !(self.barely_optimised.contains(&program)
            && measure.phase == phase::RUN
            && WHOLE_RUN.contains(&measure.metric))
    }

    /// Whether a comparison takes `program` in. One with a peer is about the whole engine, and takes all.
    pub fn compares(&self, program: ProgramId, pair: Pair, measure: Measure<'_>) -> bool {
        self.is_telling(program, measure)
            || [pair.pipeline, pair.baseline].iter().any(|&side| self.pipelines[side].kind != PipelineKind::Shoreline)
    }
}
