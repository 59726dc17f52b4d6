//! The data on which one verdict is sought, and the means that claims take of it.
//!
//! The builds of one code base are not independent, so every mean here first averages them, and counts them as one.

use std::collections::BTreeMap;

use super::{Evidence, Notation, Setting};
use crate::data::{CFG, Dataset, Measure, Pair, PipelineId, ProgramId, SON, TURBOFAN, TURBOSHAFT};
use crate::format::Language;
use crate::stats::{Estimate, Series, jackknife};

pub(super) type Changes = &'static [(&'static str, &'static str)];

/// A pipeline that a claim needs: a named one, but for some switches.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub preset: &'static str,
    pub changes: Changes,
}

impl Side {
    pub const fn of(preset: &'static str) -> Self {
        Self { preset, changes: &[] }
    }

    pub const fn with(preset: &'static str, changes: Changes) -> Self {
        Self { preset, changes }
    }

    pub fn find(self, data: &Dataset) -> Option<PipelineId> {
        if self.changes.is_empty() { data.preset(self.preset) } else { data.variant(self.preset, self.changes) }
    }
}

#[derive(Clone)]
pub(super) struct Case<'a> {
    pub data: &'a Dataset,
    pub language: Option<Language>,
    pub setting: Setting,
    /// The pipelines that the claim needs, in its order.
    pub sides: Vec<PipelineId>,
    pub programs: Vec<ProgramId>,
}

impl<'a> Case<'a> {
    /// `None` if the run lacks one of the `sides`.
    pub fn new(data: &'a Dataset, language: Option<Language>, setting: Setting, sides: &[Side]) -> Option<Self> {
        let sides: Vec<PipelineId> = sides.iter().map(|side| side.find(data)).collect::<Option<_>>()?;
        let programs: Vec<ProgramId> = language.map(|language| data.benchmarks(language)).unwrap_or_default();
        Some(Self { data, language, setting, sides, programs })
    }

    pub fn on(&self, programs: Vec<ProgramId>) -> Self {
        Self { programs, ..self.clone() }
    }

    /// The first side over the second.
    pub fn pair(&self) -> Pair {
        Pair { pipeline: self.sides[0], baseline: self.sides[1] }
    }

    /// The sea of this setting, but for `changes`.
    pub fn sea(&self, changes: Changes) -> Option<PipelineId> {
        Side::with(if self.setting == Setting::AsBuilt { TURBOFAN } else { SON }, changes).find(self.data)
    }

    pub fn cfg(&self) -> Option<PipelineId> {
        self.data.preset(if self.setting == Setting::AsBuilt { TURBOSHAFT } else { CFG })
    }

    /// A value that repeats exactly. A counter that is zero has no row.
    pub fn count(&self, program: ProgramId, pipeline: PipelineId, metric: &str, phase: &str) -> Option<f64> {
        self.data.series(program, pipeline, Measure::new(metric, phase)).map(Series::median)
    }

    /// What the programs have of `quantity`, gathered by code base, and how many programs have it.
    fn gather<T>(&self, quantity: impl Fn(ProgramId) -> Option<T>) -> (Vec<Vec<T>>, usize) {
        let mut groups: BTreeMap<&str, Vec<T>> = BTreeMap::new();
        for (program, value) in self.programs.iter().filter_map(|&program| Some((program, quantity(program)?))) {
            groups.entry(self.data.code_base(program)).or_default().push(value);
        }
        let programs: usize = groups.values().map(Vec::len).sum();
        (groups.into_values().collect(), programs)
    }

    /// The geometric mean of a positive `quantity`.
    pub fn mean(&self, quantity: impl Fn(ProgramId) -> Option<Series>) -> Option<Evidence> {
        let (groups, programs) = self.gather(|program| Some(quantity(program)?.map(f64::ln)));
        let means: Vec<Series> = groups.iter().map(|builds| mean_by_block(builds).map(f64::exp)).collect();
        Some(Evidence::new(self.data.bootstrap().geometric_mean(&means)?, Notation::Times, programs, means.len()))
    }

    /// The geometric mean of a counted `quotient`, over the programs for which that is positive.
    pub fn mean_quotient(&self, quotient: impl Fn(ProgramId) -> Option<f64>) -> Option<Evidence> {
        self.mean(|program| quotient(program).filter(|value| value.is_normal()).and_then(counted))
    }

    /// The mean of a counted `share`, over the programs for which that is defined.
    pub fn share(&self, share: impl Fn(ProgramId) -> Option<f64>) -> Option<Evidence> {
        let (groups, programs) = self.gather(|program| share(program).filter(|it| it.is_finite()).and_then(counted));
        let means: Vec<Series> = groups.iter().map(|builds| mean_by_block(builds)).collect();
        Some(Evidence::new(self.data.bootstrap().mean_share(&means)?, Notation::Percent, programs, means.len()))
    }

    /// A ratio that `finish` makes of the sums of two counted `parts`, so that a program weighs as much as it has of them.
    pub fn pooled(
        &self,
        parts: impl Fn(ProgramId) -> Option<[f64; 2]>,
        finish: impl Fn([f64; 2]) -> f64,
    ) -> Option<Evidence> {
        let (groups, programs) = self.gather(parts);
        let mean = |builds: &Vec<[f64; 2]>| {
            [0, 1].map(|part| builds.iter().map(|parts| parts[part]).sum::<f64>() / builds.len() as f64)
        };
        let means: Vec<[f64; 2]> = groups.iter().map(mean).collect();
        Some(Evidence::new(jackknife(&means, finish)?, Notation::Times, programs, means.len()))
    }

    pub fn ratio(&self, pair: Pair, measure: Measure<'_>) -> Option<Evidence> {
        Some(self.mean(|program| self.data.ratio(program, pair, measure))?.with_source(measure.source()))
    }

    /// `evidence` with the ratios of `measures` beside it, and those of their instructions where they are times.
    pub fn with_ratios(&self, evidence: Evidence, measures: &[Measure<'_>]) -> Evidence {
        let all = measures.iter().flat_map(|&measure| [Some(measure), self.data.instructions_in(measure)]).flatten();
        all.fold(evidence, |evidence, measure| evidence.beside(measure.label(), self.ratio(self.pair(), measure)))
    }

    /// The estimate of one program's `series`.
    pub fn alone(&self, series: Series) -> Option<Estimate> {
        self.data.bootstrap().geometric_mean(&[series])
    }

    pub fn name(&self, program: ProgramId) -> &'a str {
        &self.data.programs[program].info.name
    }
}

fn counted(value: f64) -> Option<Series> {
    Series::new(vec![(0, value)], true)
}

/// A build that shares no block with those before it, having been timed by the other clock, is left out.
fn mean_by_block(builds: &[Series]) -> Series {
    let add =
        |(sum, count): (Series, f64), next: &Series| sum.plus(next).map_or((sum, count), |sum| (sum, count + 1.0));
    let (sum, count): (Series, f64) = builds[1..].iter().fold((builds[0].clone(), 1.0), add);
    sum.map(|sum| sum / count)
}
