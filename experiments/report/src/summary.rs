//! Every comparison that a folder allows.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::comparisons::{Purpose, comparisons};
use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId};
use crate::format::metric::Source;
use crate::format::{Clock, Language, Role};
use crate::stats::{Difference, Estimate, Series, holm};
use crate::words;

/// The programs of one language that a geometric mean covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    Tuning,
    HeldOut,
    Generated,
}

impl Scope {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Tuning => "tuning",
            Self::HeldOut => "held-out",
            Self::Generated => "generated",
        }
    }

    fn covers(self, role: Role) -> bool {
        match self {
            Self::All => role != Role::Generated,
            Self::Tuning => role == Role::Benchmark,
            Self::HeldOut => role == Role::HeldOut,
            Self::Generated => role == Role::Generated,
        }
    }
}

#[derive(Clone)]
pub struct ProgramRatio {
    pub program: ProgramId,
    pub ratio: Estimate,
    pub blocks: usize,
    /// That of both sides, if they are times.
    pub clock: Clock,
    /// After Holm's correction within the family.
    pub verdict: Difference,
}

/// One measure compared between two pipelines on the programs of one language.
#[derive(Clone)]
pub struct Family<'a> {
    pub pair: Pair,
    pub measure: Measure<'a>,
    pub language: Language,
    pub programs: Vec<ProgramRatio>,
    /// Programs measured on both sides that have no ratio, because a value is zero or no block has both.
    pub without_ratio: Vec<ProgramId>,
    pub means: Vec<(Scope, Estimate)>,
}

impl<'a> Family<'a> {
    fn compute(data: &Dataset, pair: Pair, measure: Measure<'a>, language: Language) -> Option<Self> {
        let measured = |&program: &ProgramId| {
            [pair.pipeline, pair.baseline].iter().all(|&pipeline| data.series(program, pipeline, measure).is_some())
        };
        let (mut ids, mut ratios, mut without_ratio) = (Vec::new(), Vec::new(), Vec::new());
        for program in data.programs_in(language).filter(measured).filter(|&it| data.compares(it, pair, measure)) {
            match data.ratio(program, pair, measure) {
                Some(ratio) => {
                    ids.push(program);
                    ratios.push(ratio);
                }
                None => without_ratio.push(program),
            }
        }
        if ids.is_empty() && without_ratio.is_empty() {
            return None;
        }

        let estimates: Vec<Estimate> =
            ratios.par_chunks(1).filter_map(|ratio| data.bootstrap().geometric_mean(ratio)).collect();
        let programs = (holm(&estimates).into_iter().enumerate())
            .map(|(i, verdict)| ProgramRatio {
                program: ids[i],
                ratio: estimates[i],
                blocks: ratios[i].values().len(),
                clock: ratios[i].clock(),
                verdict,
            })
            .collect();

        let role = |program: ProgramId| data.programs[program].role;
        let any_held_out = ids.iter().any(|&program| role(program) == Role::HeldOut);
        let means = [Scope::All, Scope::Tuning, Scope::HeldOut, Scope::Generated]
            .into_iter()
            .filter(|&scope| scope != Scope::Tuning || any_held_out)
            .filter_map(|scope| {
                let covered = ids.iter().zip(&ratios).filter(|&(&program, _)| scope.covers(role(program)));
                let covered: Vec<Series> = covered.map(|(_, ratio)| ratio.clone()).collect();
                Some((scope, data.bootstrap().geometric_mean(&covered)?))
            })
            .collect();
        Some(Self { pair, measure, language, programs, without_ratio, means })
    }

    pub fn program(&self, program: ProgramId) -> Option<&ProgramRatio> {
        self.programs.iter().find(|row| row.program == program)
    }

    /// The median of one side on `program`, by the clock of its ratio.
    pub fn median(&self, data: &Dataset, program: ProgramId, side: PipelineId) -> Option<f64> {
        let series: &Series = data.series(program, side, self.measure)?;
        series.median_by(self.program(program).map_or(series.clock(), |row| row.clock))
    }

    pub fn mean(&self, scope: Scope) -> Option<Estimate> {
        self.means.iter().find(|(covered, _)| *covered == scope).map(|&(_, mean)| mean)
    }

    /// The mean over all benchmarks, or over the generated shapes if there is nothing else.
    pub fn overall(&self) -> Option<Estimate> {
        self.means.first().map(|&(_, mean)| mean)
    }
}

pub struct Summary<'a> {
    pub data: &'a Dataset,
    comparisons: Vec<(Pair, Purpose)>,
    pub families: Vec<Family<'a>>,
}

impl<'a> Summary<'a> {
    pub fn compute(data: &'a Dataset) -> Self {
        let comparisons = comparisons(data);
        let (measures, languages) = (data.measures(), data.languages());
        let mut wanted = Vec::new();
        for &(pair, purpose) in &comparisons {
            for &measure in measures.iter().filter(|measure| purpose == Purpose::Featured || measure.is_aggregate()) {
                wanted.extend(languages.iter().map(|&language| (pair, measure, language)));
            }
        }
        let compute = |(pair, measure, language)| Family::compute(data, pair, measure, language);
        Self { data, comparisons, families: wanted.into_par_iter().filter_map(compute).collect() }
    }

    pub fn pairs(&self, purposes: &[Purpose]) -> Vec<Pair> {
        self.comparisons.iter().filter(|(_, purpose)| purposes.contains(purpose)).map(|&(pair, _)| pair).collect()
    }

    pub fn family(&self, pair: Pair, measure: Measure<'_>, language: Language) -> Option<&Family<'a>> {
        self.families
            .iter()
            .find(|family| family.pair == pair && family.language == language && family.measure == measure)
    }

    /// As [`Summary::family`], also for a comparison that `summary.csv` does not have.
    pub fn compare(&self, pair: Pair, measure: Measure<'a>, language: Language) -> Option<Cow<'_, Family<'a>>> {
        let computed = || Family::compute(self.data, pair, measure, language).map(Cow::Owned);
        self.family(pair, measure, language).map(Cow::Borrowed).or_else(computed)
    }

    pub fn mean(&self, pair: Pair, measure: Measure<'_>, language: Language) -> Option<Estimate> {
        self.family(pair, measure, language)?.overall()
    }

    /// The same comparison in instructions executed, if `family` compares times and the run counted them.
    pub fn instructions(&self, family: &Family<'_>) -> Option<&Family<'a>> {
        self.family(family.pair, self.data.instructions_in(family.measure)?, family.language)
    }

    /// The mean of `measure` for a table, with that of the instructions beside a time.
    pub fn cell(&self, pair: Pair, measure: Measure<'_>, language: Language) -> String {
        let family: Option<&Family<'_>> = self.family(pair, measure, language);
        let instructions = family.and_then(|family| self.instructions(family)?.overall());
        words::time_ratio(family.and_then(Family::overall), instructions)
    }

    /// A pipeline against itself, for a measure that has noise.
    pub fn noise(&self, measure: Measure<'_>, language: Language) -> Option<&Family<'a>> {
        let families =
            self.pairs(&[Purpose::Noise]).into_iter().filter_map(|pair| self.family(pair, measure, language));
        families.max_by_key(|family| family.programs.len()).filter(|_| measure.source() == Source::Measured)
    }
}
