//! The fourteen claims, each judged by a threshold that was fixed before any data.
//!
//! V claims are from Darius Mercadier's "Land ahoy: leaving the Sea of Nodes" (v8.dev, 2025), and C claims from
//! Cliff Click's `ASimpleReply.md`.

mod code;
mod figures;
mod graph;
mod lines;
mod speed;

use rayon::prelude::*;

pub use lines::count_lines;

use crate::chart::{Axis, Figure, Guide};
use crate::data::{CFG, Dataset, Measure, Pair, PipelineId, ProgramId, SON, TURBOFAN, TURBOSHAFT};
use crate::format::Language;
use crate::format::metric::Source;
use crate::stats::{Estimate, Threshold, Verdict};
use crate::words;

const BOTH: &[Language] = &[Language::Wasm, Language::Js];
const TWICE: &[Setting] = &[Setting::AsBuilt, Setting::AtBest];
const ON_SON: &[Setting] = &[Setting::AtBest];

pub const CLAIMS: [&Claim; 14] = [
    &speed::V1,
    &speed::V2,
    &graph::V3,
    &speed::V4,
    &graph::V5,
    &graph::V6,
    &code::V7,
    &code::V8,
    &code::V9,
    &lines::V10,
    &graph::C1,
    &graph::C2,
    &graph::C3,
    &code::C4,
];

pub struct Claim {
    pub id: &'static str,
    pub statement: &'static str,
    /// What is measured, as a noun phrase.
    pub quantity: &'static str,
    pub threshold: Threshold,
    pub notation: Notation,
    /// Empty if the claim is about the compilers' source.
    languages: &'static [Language],
    settings: &'static [Setting],
    evidence: fn(&Case<'_>) -> Option<Evidence>,
    figure: fn(&Dataset, &Judged) -> Option<Figure>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    Times,
    Plain,
    Percent,
}

impl Notation {
    pub fn formatter(self) -> fn(f64) -> String {
        if self == Self::Percent { words::percent } else { words::number }
    }
}

impl Claim {
    /// "≥ 2×".
    pub fn bound(&self) -> String {
        let bound = match self.notation {
            Notation::Times => words::plain(self.threshold.bound()) + "×",
            Notation::Plain => words::plain(self.threshold.bound()),
            Notation::Percent => words::plain(self.threshold.bound() * 100.0) + "%",
        };
        format!("{} {bound}", if self.threshold.is_upper_bound() { "≤" } else { "≥" })
    }

    fn figure_name(&self) -> String {
        format!("claim-{}", self.id.to_lowercase())
    }

    /// `axis`, with the threshold drawn across it.
    fn marked(&self, axis: Axis) -> Axis {
        axis.with_guide(Guide { value: self.threshold.bound(), label: format!("claim: {}", self.bound()) })
    }

    fn judge(&'static self, data: &Dataset) -> Judged {
        let languages: Vec<_> =
            if self.languages.is_empty() { vec![None] } else { self.languages.iter().copied().map(Some).collect() };
        let judge = |(language, setting): (Option<Language>, Setting)| {
            let evidence = (self.evidence)(&Case::new(data, language, setting))?;
            let verdict = self.threshold.judge(&evidence.estimate).max(evidence.at_most);
            Some(Judgement { language, setting, verdict, evidence })
        };
        let cases =
            languages.into_iter().flat_map(|language| self.settings.iter().map(move |&setting| (language, setting)));
        Judged { claim: self, judgements: cases.filter_map(judge).collect() }
    }
}

/// Which sea and which CFG a claim is judged on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    AsBuilt,
    AtBest,
}

impl Setting {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::AsBuilt => "as V8 built it",
            Self::AtBest => "at best",
        }
    }

    /// The presets of the sea and of the CFG.
    fn presets(self) -> (&'static str, &'static str) {
        match self {
            Self::AsBuilt => (TURBOFAN, TURBOSHAFT),
            Self::AtBest => (SON, CFG),
        }
    }
}

/// The data on which one verdict is sought.
struct Case<'a> {
    data: &'a Dataset,
    language: Option<Language>,
    setting: Setting,
    programs: Vec<ProgramId>,
}

impl<'a> Case<'a> {
    fn new(data: &'a Dataset, language: Option<Language>, setting: Setting) -> Self {
        Self {
            data,
            language,
            setting,
            programs: language.map(|language| data.benchmarks(language)).unwrap_or_default(),
        }
    }

    fn sea(&self) -> Option<PipelineId> {
        self.data.preset(self.setting.presets().0)
    }

    fn cfg(&self) -> Option<PipelineId> {
        self.data.preset(self.setting.presets().1)
    }

    /// The sea over the CFG.
    fn pair(&self) -> Option<Pair> {
        Pair::of(self.sea(), self.cfg())
    }

    /// `son` with one switch set as in `son-turbofan`.
    fn hobbled(&self, switch: &str) -> Option<PipelineId> {
        self.data.crossed(SON, TURBOFAN, &[switch])
    }

    /// Claims about sizes count the generated shapes too: they are the largest graphs.
    fn all_programs(&self) -> impl Iterator<Item = ProgramId> + '_ {
        self.language.into_iter().flat_map(|language| self.data.programs_in(language))
    }

    fn ratio(&self, pair: Pair, measure: Measure<'_>) -> Option<Estimate> {
        self.data.mean_ratio(&self.programs, pair, measure)
    }

    /// The ratio of `measure` as evidence, with the ratios of `others` beside it.
    fn compare(&self, pair: Pair, measure: Measure<'_>, others: &[Measure<'_>]) -> Option<Evidence> {
        let evidence = Evidence::new(self.ratio(pair, measure)?, measure.source());
        Some(others.iter().fold(evidence, |evidence, &other| evidence.beside(other.label(), self.ratio(pair, other))))
    }
}

pub struct Evidence {
    pub estimate: Estimate,
    pub source: Source,
    /// Related figures, as phrases.
    pub context: Vec<String>,
    /// The best verdict that a second condition of the claim allows.
    at_most: Verdict,
}

impl Evidence {
    fn new(estimate: Estimate, source: Source) -> Self {
        Self { estimate, source, context: Vec::new(), at_most: Verdict::Holds }
    }

    fn beside(self, label: impl AsRef<str>, value: Option<Estimate>) -> Self {
        let judged_on = self.estimate.programs;
        self.note(value.map(|value| {
            let is_other_set = judged_on > 1 && value.programs != judged_on;
            let scope =
                if is_other_set { format!(" on {}", words::count(value.programs, "program")) } else { String::new() };
            format!("{} {}{scope}", label.as_ref(), words::estimate(&value))
        }))
    }

    fn beside_share(self, label: &str, value: Option<Estimate>) -> Self {
        self.note(value.map(|value| format!("{label} {}", words::with_interval(&value, words::percent))))
    }

    fn note(mut self, phrase: Option<String>) -> Self {
        self.context.extend(phrase);
        self
    }
}

pub struct Judgement {
    pub language: Option<Language>,
    pub setting: Setting,
    pub verdict: Verdict,
    pub evidence: Evidence,
}

impl Judgement {
    /// "Wasm, at best".
    pub fn case(&self) -> String {
        format!("{}, {}", self.subject(), self.setting.as_str())
    }

    pub fn subject(&self) -> &'static str {
        self.language.map_or("source", words::language)
    }

    /// The verdict, saying so if it rests on simulation.
    pub fn wording(&self) -> String {
        let basis = if self.evidence.source == Source::Simulated { " (simulated)" } else { "" };
        format!("{}{basis}", self.verdict.as_str())
    }
}

/// A claim with a judgement for each case that was measured.
pub struct Judged {
    pub claim: &'static Claim,
    pub judgements: Vec<Judgement>,
}

impl Judged {
    pub fn figure(&self, data: &Dataset) -> Option<Figure> {
        (self.claim.figure)(data, self)
    }

    pub fn find(&self, language: Option<Language>, setting: Setting) -> Option<&Judgement> {
        self.judgements.iter().find(|judgement| judgement.language == language && judgement.setting == setting)
    }

    pub fn value(&self, judgement: &Judgement) -> String {
        words::with_interval(&judgement.evidence.estimate, self.claim.notation.formatter())
    }
}

/// The claims on which `data` has evidence.
pub fn judge(data: &Dataset) -> Vec<Judged> {
    CLAIMS.par_iter().map(|claim| claim.judge(data)).filter(|judged| !judged.judgements.is_empty()).collect()
}
