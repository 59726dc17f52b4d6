//! Why the two V8-style models differ.
//!
//! The gap is a product of three steps, on the same programs and blocks:
//!
//! ```text
//! son-turbofan / cfg-turboshaft = (son-turbofan / son) × (son / cfg) × (cfg / cfg-turboshaft)
//! ```
//!
//! The first step is split among the switches in which the two seas differ. Each is flipped from both ends: given
//! to `son`, and taken from `son-turbofan`. If it acted alone the two would agree, so their ratio is its
//! interaction with all the others, and their geometric mean is its part of the gap. What the parts leave over is
//! shown as such, so that the product is exact.

use crate::data::{CFG, Dataset, Measure, Pair, PipelineId, ProgramId, SON, TURBOFAN, TURBOSHAFT};
use crate::format::{Language, phase};
use crate::stats::{Difference, Estimate, Series};

const NAMED_FACTORS: [(&str, &str); 4] = [
    ("visiting order", "visit_order"),
    ("memory layout", "layout"),
    ("effect chain", "memory"),
    ("scheduling order", "block_order"),
];
pub const OTHER_FACTOR: &str = "other switches";

/// A product of powers of pipelines' values, such as `a / b` or `sqrt(a / b × c / d)`.
pub type Contrast = Vec<(PipelineId, f64)>;

pub fn over(numerator: PipelineId, denominator: PipelineId) -> Contrast {
    vec![(numerator, 1.0), (denominator, -1.0)]
}

fn power(contrast: &Contrast, exponent: f64) -> impl Iterator<Item = (PipelineId, f64)> + '_ {
    contrast.iter().map(move |&(pipeline, weight)| (pipeline, weight * exponent))
}

pub struct Factor<'a> {
    pub label: &'static str,
    pub switches: Vec<&'a str>,
    /// What V8's choice costs `son`.
    pub added: Contrast,
    /// What V8's choice costs `son-turbofan`.
    pub removed: Contrast,
}

impl Factor<'_> {
    pub fn part(&self) -> Contrast {
        power(&self.added, 0.5).chain(power(&self.removed, 0.5)).collect()
    }

    pub fn interaction(&self) -> Contrast {
        power(&self.removed, 1.0).chain(power(&self.added, -1.0)).collect()
    }
}

/// The pipelines of the analysis.
pub struct Design<'a> {
    pub data: &'a Dataset,
    pub turbofan: PipelineId,
    pub son: PipelineId,
    pub cfg: PipelineId,
    pub turboshaft: PipelineId,
    pub factors: Vec<Factor<'a>>,
}

impl<'a> Design<'a> {
    pub fn find(data: &'a Dataset) -> Option<Self> {
        let (turbofan, son) = (data.preset(TURBOFAN)?, data.preset(SON)?);
        let (theirs, ours) = (&data.pipelines[turbofan].switches, &data.pipelines[son].switches);
        let differing =
            theirs.iter().filter(|&(name, value)| ours.get(name) != Some(value)).map(|(name, _)| name.as_str());
        let others = differing.filter(|name| !NAMED_FACTORS.iter().any(|(_, switch)| switch == name)).collect();
        let factor = |(label, switches): (&'static str, Vec<&'a str>)| {
            let added = over(data.crossed(SON, TURBOFAN, &switches).filter(|&flipped| flipped != son)?, son);
            let removed = over(turbofan, data.crossed(TURBOFAN, SON, &switches)?);
            Some(Factor { label, switches, added, removed })
        };
        let named = NAMED_FACTORS.into_iter().map(|(label, switch)| (label, vec![switch]));
        let factors: Vec<_> = named.chain([(OTHER_FACTOR, others)]).filter_map(factor).collect();
        let (cfg, turboshaft) = (data.preset(CFG)?, data.preset(TURBOSHAFT)?);
        (!factors.is_empty()).then_some(Self { data, turbofan, son, cfg, turboshaft, factors })
    }

    /// What the factors' parts leave of the step between the two seas.
    pub fn unassigned(&self) -> Contrast {
        let parts: Contrast = self.factors.iter().flat_map(Factor::part).collect();
        over(self.turbofan, self.son).into_iter().chain(power(&parts, -1.0)).collect()
    }

    /// How much more two of V8's choices cost `son` together than the product of their single costs.
    pub fn joint(&self, first: &Factor<'_>, second: &Factor<'_>) -> Option<Contrast> {
        let both = self.data.crossed(SON, TURBOFAN, &[&first.switches[..], &second.switches].concat())?;
        Some(
            over(both, self.son)
                .into_iter()
                .chain(power(&first.added, -1.0))
                .chain(power(&second.added, -1.0))
                .collect(),
        )
    }
}

/// The design applied to one measure and language.
pub struct Analysis<'a> {
    pub design: &'a Design<'a>,
    pub measure: Measure<'a>,
    pub language: Language,
    /// Those measured on every pipeline of the design.
    pub programs: Vec<ProgramId>,
    /// Every pipeline of the design, with no weight. The parts multiply to the gap only if all are of the same blocks.
    everything: Contrast,
}

impl<'a> Analysis<'a> {
    pub fn new(design: &'a Design<'a>, measure: Measure<'a>, language: Language) -> Option<Self> {
        let everything: Contrast =
            power(&[design.unassigned(), over(design.cfg, design.turboshaft)].concat(), 0.0).collect();
        let mut analysis = Self { design, measure, language, programs: Vec::new(), everything };
        let complete = |&program: &ProgramId| {
            design.data.is_telling(program, measure) && analysis.series(program, &Contrast::new()).is_some()
        };
        analysis.programs = design.data.benchmarks(language).into_iter().filter(complete).collect();
        (!analysis.programs.is_empty()).then_some(analysis)
    }

    fn series(&self, program: ProgramId, contrast: &Contrast) -> Option<Series> {
        let mut terms = contrast.iter().chain(&self.everything).map(|&(pipeline, weight)| {
            Some(self.design.data.series(program, pipeline, self.measure)?.map(|value| value.powf(weight)))
        });
        let first = terms.next()??;
        let product = terms.try_fold(first, |product, term| product.pair(&term?, |a, b| a * b));
        product.filter(|product| product.values().all(f64::is_normal))
    }

    pub fn estimate(&self, contrast: &Contrast) -> Option<Estimate> {
        self.design.data.mean_of(&self.programs, |program| self.series(program, contrast))
    }

    /// The ratio of the two best pipelines when neither is charged for scheduling.
    pub fn without_scheduling(&self) -> Option<Estimate> {
        let Design { data, son, cfg, .. } = *self.design;
        data.mean_of(&self.programs, |program| {
            let rest = |pipeline| {
                let scheduling = data.series(program, pipeline, self.measure.in_phase(phase::SCHEDULE))?;
                data.series(program, pipeline, self.measure)?.pair(scheduling, |whole, part| whole - part)
            };
            rest(son)?.over(&rest(cfg)?)
        })
    }

    /// The parts whose product is the gap.
    pub fn parts(&self) -> Vec<Part> {
        let design = self.design;
        let factors = design.factors.iter().map(|factor| (factor.label, factor.label, factor.part()));
        let rest = [
            ("left over by the flips", "left over by the flips", design.unassigned()),
            ("remaining: son / cfg", "what remains between son and cfg", over(design.son, design.cfg)),
            (
                "cfg / cfg-turboshaft",
                "what cfg does beyond or short of cfg-turboshaft, which is not about the IR,",
                over(design.cfg, design.turboshaft),
            ),
        ];
        let part = |(label, phrase, contrast)| Part { label, phrase, factor: self.estimate(&contrast), percent: None };
        let mut parts: Vec<Part> = factors.chain(rest).map(part).collect();
        // Shares of a gap that may be nothing mean nothing.
        let gap = self.gap().filter(|gap| matches!(Difference::of(gap), Difference::Higher | Difference::Lower));
        let shares: Option<Vec<f64>> =
            parts.iter().map(|part| Some(part.factor?.value.ln() / gap?.value.ln())).collect();
        for (part, percent) in parts.iter_mut().zip(whole_percents(&shares.unwrap_or_default())) {
            part.percent = Some(percent);
        }
        parts
    }

    /// The gap in instructions executed, on those of the programs that have them.
    pub fn gap_in_instructions(&self) -> Option<Estimate> {
        let Design { data, turbofan, turboshaft, .. } = *self.design;
        data.mean_ratio(
            &self.programs,
            Pair { pipeline: turbofan, baseline: turboshaft },
            data.instructions_in(self.measure)?,
        )
    }

    /// The gap between V8's own pipelines, on those of the programs that they compiled.
    pub fn gap_in_v8(&self) -> Option<Estimate> {
        let data: &Dataset = self.design.data;
        data.mean_ratio(&self.programs, data.v8_pair()?, self.measure)
    }

    pub fn gap(&self) -> Option<Estimate> {
        self.estimate(&over(self.design.turbofan, self.design.turboshaft))
    }
}

/// One part of the gap.
pub struct Part {
    pub label: &'static str,
    /// What it is called in a sentence.
    pub phrase: &'static str,
    pub factor: Option<Estimate>,
    /// Its share of the gap, on the logarithmic scale.
    pub percent: Option<i64>,
}

/// Rounds shares that add up to 1 so that they add up to 100: those with the largest remainders go up.
fn whole_percents(shares: &[f64]) -> Vec<i64> {
    let mut percents: Vec<i64> = shares.iter().map(|share| (100.0 * share).floor() as i64).collect();
    let mut order: Vec<usize> = (0..shares.len()).collect();
    let remainder = |&index: &usize| (100.0 * shares[index]).rem_euclid(1.0);
    order.sort_by(|a, b| remainder(b).total_cmp(&remainder(a)));
    let lacking: i64 = 100 - percents.iter().sum::<i64>();
    order.into_iter().take(lacking.max(0) as usize).for_each(|index| percents[index] += 1);
    percents
}
