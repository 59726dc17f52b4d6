//! Whether the headline findings survive being measured in other ways.

use std::collections::BTreeSet;

use crate::data::{CFG, Dataset, Measure, Pair, ProgramId, SON, TURBOFAN, TURBOSHAFT};
use crate::format::{Language, Role};
use crate::stats::{Difference, Estimate};
use crate::words;

const REGALLOC2: &[(&str, &str)] = &[("allocator", "regalloc2")];
/// Any repeat that is noisy enough finds no clear difference. To confirm that, its interval may be so many times as wide.
const WIDEST: f64 = 2.0;

/// What a headline finding is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    CompileTime,
    RunTime,
    /// The compile time of the V8-style models.
    Models,
}

impl Subject {
    const ALL: [Self; 3] = [Self::CompileTime, Self::RunTime, Self::Models];

    fn presets(self) -> [&'static str; 2] {
        if self == Self::Models { [TURBOFAN, TURBOSHAFT] } else { [SON, CFG] }
    }

    pub fn measure(self) -> Measure<'static> {
        if self == Self::RunTime { Measure::RUN_TIME } else { Measure::TOTAL_TIME }
    }
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Survives,
    Unconfirmed,
    Fails,
}

impl Outcome {
    fn of(main: &Estimate, repeat: &Estimate) -> Self {
        let Some(interval) = repeat.interval else { return Self::Unconfirmed };
        let is_at_odds: bool = !(interval.low..=interval.high).contains(&main.value);
        let is_as_narrow: bool = repeat.reach() <= main.reach().map(|reach| WIDEST * reach);
        match (Difference::of(main), Difference::of(repeat)) {
            (Difference::Inconclusive, Difference::Inconclusive) if !is_as_narrow => Self::Unconfirmed,
            (first, second) if first == second => Self::Survives,
            (Difference::Inconclusive, Difference::Equal) => Self::Survives,
            (first, second) if is_at_odds && (first.is_clear() || second.is_clear()) => Self::Fails,
            _ => Self::Unconfirmed,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Survives => "survives",
            Self::Unconfirmed => "unconfirmed",
            Self::Fails => "fails",
        }
    }
}

/// The ways of repeating a finding, as they end the sentence "It survives".
pub const WAYS: [&str; 4] = ["regalloc2", "the held-out programs", "sequential timing", "leaving out a code base"];

pub struct Repeat<'a> {
    pub estimate: Estimate,
    pub outcome: Outcome,
    /// Of all the code bases, the one whose absence does most harm.
    pub without: Option<&'a str>,
}

pub struct Finding<'a> {
    pub subject: Subject,
    pub language: Language,
    pub pair: Pair,
    pub main: Estimate,
    /// Whether it is a difference in run time that is not clear without what a script compiles as it runs.
    pub needs_compiling: bool,
    /// One for each of [`WAYS`] that the run has the data for.
    pub repeats: [Option<Repeat<'a>>; 4],
}

impl<'a> Finding<'a> {
    fn new(data: &'a Dataset, subject: Subject, language: Language) -> Option<Self> {
        let ([sea, cfg], measure): ([&str; 2], Measure<'_>) = (subject.presets(), subject.measure());
        let pair: Pair = data.preset_pair(sea, cfg)?;
        let mut programs: Vec<ProgramId> = data.benchmarks(language);
        programs.retain(|&program| data.ratio(program, pair, measure).is_some());
        let main: Estimate = data.mean_ratio(&programs, pair, measure)?;

        let repeat = |estimate: Estimate| Repeat { estimate, outcome: Outcome::of(&main, &estimate), without: None };
        let mean_where = |keeps: &dyn Fn(ProgramId) -> bool| {
            data.mean_of(&programs, |program| data.ratio(program, pair, measure).filter(|_| keeps(program)))
        };
        let other_allocator: Option<Pair> = Pair::of(data.variant(sea, REGALLOC2), data.variant(cfg, REGALLOC2));
        let code_bases: BTreeSet<&str> = programs.iter().map(|&program| data.code_base(program)).collect();
        let without = |base: &'a str| {
            Some(Repeat { without: Some(base), ..repeat(mean_where(&|program| data.code_base(program) != base)?) })
        };
        let shift = |it: &Repeat<'_>| (it.estimate.value / main.value).ln().abs();
        let by_harm = |a: &Repeat<'_>, b: &Repeat<'_>| a.outcome.cmp(&b.outcome).then(shift(a).total_cmp(&shift(b)));
        let repeats: [Option<Repeat<'a>>; 4] = [
            other_allocator.and_then(|pair| data.mean_ratio(&programs, pair, measure)).map(repeat),
            mean_where(&|program| data.programs[program].role == Role::HeldOut).map(repeat),
            data.mean_of(&programs, |program| data.ratio(program, pair, measure)?.second_clock()).map(repeat),
            code_bases.into_iter().filter_map(without).max_by(by_harm),
        ];
        let conclusion: Difference = Difference::of(&main);
        let needs_compiling: bool = subject == Subject::RunTime
            && conclusion.is_clear()
            && data.mean_without_compiling(&programs, pair).is_some_and(|rest| Difference::of(&rest) != conclusion);
        Some(Self { subject, language, pair, main, needs_compiling, repeats })
    }

    pub fn is_of(&self, pair: Pair, language: Language, measure: Measure<'_>) -> bool {
        self.pair == pair && self.language == language && self.subject.measure() == measure
    }

    /// The positions in [`WAYS`] of the repeats that it fails.
    pub fn failures(&self) -> impl Iterator<Item = usize> {
        (0..WAYS.len()).filter(|&way| self.repeats[way].as_ref().is_some_and(|it| it.outcome == Outcome::Fails))
    }

    /// Those repeats as a list in words, if there are any.
    pub fn failed_repeats(&self) -> Option<String> {
        let ways: Vec<String> = self.failures().map(|way| WAYS[way].to_owned()).collect();
        (!ways.is_empty()).then(|| words::list(&ways))
    }

    pub fn is_headline(&self) -> bool {
        self.failures().next().is_none()
    }
}

pub fn findings(data: &Dataset) -> Vec<Finding<'_>> {
    let of_subject =
        |subject: Subject| data.languages().into_iter().filter_map(move |on| Finding::new(data, subject, on));
    Subject::ALL.into_iter().flat_map(of_subject).collect()
}
