//! Every comparison that a folder allows, and `summary.csv`.

use std::path::Path;

use rayon::prelude::*;

use crate::data::{CFG, Dataset, Measure, Pair, ProgramId, SON};
use crate::format::metric::Source;
use crate::format::{Language, PipelineKind, Role, guard};
use crate::stats::{Difference, Estimate, Series, holm};
use crate::{Error, Result};

/// Up to this many further pipelines are discussed beside the rivals; more are left to the tables.
const MAX_FEATURED_OTHERS: usize = 3;

/// Why two pipelines are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Discussed in the findings, and compared phase by phase.
    Featured,
    /// A pipeline over the baseline or over a peer.
    Other,
    /// A pipeline over the one that it varies.
    Variant,
    /// A pipeline over itself.
    Noise,
}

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

pub struct ProgramRatio {
    pub program: ProgramId,
    pub ratio: Estimate,
    pub blocks: usize,
    /// After Holm's correction within the family.
    pub verdict: Difference,
}

/// One measure compared between two pipelines on the programs of one language.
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
        for program in data.programs_in(language).filter(measured) {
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
    families: Vec<Family<'a>>,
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

    pub fn mean(&self, pair: Pair, measure: Measure<'_>, language: Language) -> Option<Estimate> {
        self.family(pair, measure, language)?.overall()
    }

    /// A pipeline against itself, for a measure that has noise.
    pub fn noise(&self, measure: Measure<'_>, language: Language) -> Option<&Family<'a>> {
        let families =
            self.pairs(&[Purpose::Noise]).into_iter().filter_map(|pair| self.family(pair, measure, language));
        families.max_by_key(|family| family.programs.len()).filter(|_| measure.source() == Source::Measured)
    }

    pub fn write_csv(&self, path: &Path) -> Result<()> {
        self.write_rows(path).map_err(|cause| Error::invalid(path, cause))
    }

    fn write_rows(&self, path: &Path) -> csv::Result<()> {
        let data = self.data;
        let mut writer = csv::Writer::from_path(path)?;
        let header = "program,metric,phase,pipeline,baseline,ratio,ci_low,ci_high,verdict,language,scope,cache,n,value,\
                      baseline_value";
        writer.write_record(header.split(','))?;
        for family in &self.families {
            let (pair, measure) = (family.pair, family.measure);
            let mut write = |name: &str, scope: &str, ratio: Option<(Estimate, Difference)>, n: usize, program| {
                let estimate = ratio.map(|(estimate, _)| estimate);
                let interval = estimate.and_then(|estimate| estimate.interval);
                let decimal = |value: Option<f64>| value.map(|value| format!("{value:.6}")).unwrap_or_default();
                let median = |pipeline| {
                    let series = Option::and_then(program, |program| data.series(program, pipeline, measure));
                    series.map(|series| series.median().to_string()).unwrap_or_default()
                };
                writer.write_record([
                    &*guard(name),
                    &guard(measure.metric),
                    &guard(measure.phase),
                    &guard(data.name(pair.pipeline)),
                    &guard(data.name(pair.baseline)),
                    &decimal(estimate.map(|estimate| estimate.value)),
                    &decimal(interval.map(|interval| interval.low)),
                    &decimal(interval.map(|interval| interval.high)),
                    ratio.map_or("no-ratio", |(_, verdict)| verdict.as_str()),
                    family.language.as_str(),
                    scope,
                    &guard(measure.cache),
                    &n.to_string(),
                    &median(pair.pipeline),
                    &median(pair.baseline),
                ])
            };
            let name = |program: ProgramId| &data.programs[program].info.name;
            for row in &family.programs {
                write(name(row.program), "program", Some((row.ratio, row.verdict)), row.blocks, Some(row.program))?;
            }
            for &program in &family.without_ratio {
                write(name(program), "program", None, 0, Some(program))?;
            }
            for &(scope, mean) in &family.means {
                let name =
                    if scope == Scope::All { "geomean".to_owned() } else { format!("geomean-{}", scope.as_str()) };
                write(&name, scope.as_str(), Some((mean, Difference::of(&mean))), mean.programs, None)?;
            }
        }
        Ok(writer.flush()?)
    }
}

/// The pairs worth comparing, each once, under its first purpose.
fn comparisons(data: &Dataset) -> Vec<(Pair, Purpose)> {
    let baseline = data.baseline();
    let distinct = || (0..data.pipelines.len()).filter(|&id| data.original(id).is_none());
    let over_baseline: Vec<Pair> = distinct().filter_map(|id| Pair::of(Some(id), baseline)).collect();
    let turn = |pair: Pair| if over_baseline.contains(&pair.reversed()) { pair.reversed() } else { pair };
    let rivals: Vec<Pair> = data.rival_pairs().into_iter().map(turn).collect();
    let is_rival = |id| rivals.iter().any(|pair| pair.pipeline == id || pair.baseline == id);
    let others: Vec<Pair> = over_baseline.iter().copied().filter(|pair| !is_rival(pair.pipeline)).collect();
    let featured = if others.len() <= MAX_FEATURED_OTHERS || rivals.is_empty() { MAX_FEATURED_OTHERS } else { 0 };

    let base = |id: usize| data.pipelines[id].base.as_deref().and_then(|name| data.named(name));
    let variants = distinct().filter_map(|id| Pair::of(Some(id), base(id)));
    let twins = (0..data.pipelines.len()).filter_map(|id| Pair::of(Some(id), data.original(id)));
    let over_peers =
        [PipelineKind::Cranelift, PipelineKind::Node, PipelineKind::Interpreter].into_iter().flat_map(|kind| {
            [
                data.preset(SON),
                data.preset(CFG),
                data.peer(PipelineKind::V8Turbofan),
                data.peer(PipelineKind::V8Turboshaft),
            ]
            .map(|ours| Pair::of(ours, data.peer(kind)))
        });

    let mut comparisons: Vec<(Pair, Purpose)> = Vec::new();
    let mut add = |purpose: Purpose, pairs: &mut dyn Iterator<Item = Pair>| {
        for pair in pairs {
            if !comparisons.iter().any(|&(known, _)| known == pair) {
                comparisons.push((pair, purpose));
            }
        }
    };
    add(Purpose::Featured, &mut rivals.iter().chain(others.iter().take(featured)).copied());
    add(Purpose::Variant, &mut variants.into_iter());
    add(Purpose::Other, &mut over_baseline.iter().copied().chain(over_peers.flatten()));
    add(Purpose::Noise, &mut twins.into_iter());
    comparisons
}
