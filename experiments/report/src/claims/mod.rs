//! The claims that are measured, each judged on the samples of one run by a threshold that was fixed before any data.
//!
//! V claims are from Darius Mercadier's "Land ahoy: leaving the Sea of Nodes" (v8.dev, 2025), and C claims from
//! Cliff Click's `ASimpleReply.md`.

mod code;
mod figures;
mod graph;
mod speed;

use rayon::prelude::*;

use crate::chart::{Axis, Figure, Guide};
use crate::data::{CFG, Dataset, Measure, Pair, PipelineId, ProgramId, SON, TURBOFAN, TURBOSHAFT};
use crate::format::Language;
use crate::format::metric::Source;
use crate::stats::{Estimate, Series, Threshold, Verdict};
use crate::words;

const EVERY_LANGUAGE: &[Language] = &Language::ALL;
const TWICE: &[Setting] = &[Setting::AsBuilt, Setting::AtBest];
const ON_SON: &[Setting] = &[Setting::AtBest];

pub const CLAIMS: [&Claim; 6] = [&speed::V1, &speed::V2, &graph::V5, &code::V7, &code::V9, &graph::C3];

/// A verdict on a mean needs programs from this many source projects.
pub fn fewest_code_bases(language: Language) -> usize {
    match language {
        Language::Wasm | Language::Js => 15,
        Language::WasmGc => 8,
    }
}

pub struct Claim {
    pub id: &'static str,
    pub statement: &'static str,
    /// What is measured, as a noun phrase.
    pub quantity: &'static str,
    pub threshold: Threshold,
    pub notation: Notation,
    pub languages: &'static [Language],
    settings: &'static [Setting],
    evidence: fn(&Case<'_>) -> Option<Evidence>,
    figure: fn(&Dataset, &Judged) -> Option<Figure>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    Times,
    Percent,
}

impl Notation {
    pub fn formatter(self, estimate: &Estimate) -> fn(f64) -> String {
        if self == Self::Percent { words::percent } else { words::digits_for(estimate) }
    }
}

impl Claim {
    /// "≥ 2×".
    pub fn bound(&self) -> String {
        let bound = match self.notation {
            Notation::Times => words::plain(self.threshold.bound()) + "×",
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
        let judge = |(language, setting): (Language, Setting)| {
            let evidence: Evidence = (self.evidence)(&Case::new(data, language, setting))?;
            let (verdict, qualification) = self.verdict(&evidence, language);
            Some(Judgement { language, setting, verdict, qualification, evidence })
        };
        let cases = self.languages.iter().flat_map(|&language| self.settings.iter().map(move |&s| (language, s)));
        Judged { claim: self, judgements: cases.filter_map(judge).collect() }
    }

    fn verdict(&self, evidence: &Evidence, language: Language) -> (Option<Verdict>, Option<String>) {
        if let Some(objection) = evidence.objection {
            return (None, Some(objection.to_owned()));
        }
        let fewest: usize = fewest_code_bases(language);
        if evidence.code_bases < fewest {
            let found: String = words::count(evidence.code_bases, "code base");
            return (None, Some(format!("{found}, where the method asks for {fewest}")));
        }
        let verdict: Verdict = self.threshold.judge(&evidence.estimate);
        let leans: bool = verdict == Verdict::Inconclusive && self.threshold.is_on_claimed_side(&evidence.estimate);
        (Some(verdict), leans.then(|| "in the claimed direction".to_owned()))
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
    setting: Setting,
    programs: Vec<ProgramId>,
}

impl<'a> Case<'a> {
    fn new(data: &'a Dataset, language: Language, setting: Setting) -> Self {
        Self { data, setting, programs: data.benchmarks(language) }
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

    fn ratio(&self, pair: Pair, measure: Measure<'_>) -> Option<Estimate> {
        self.data.mean_ratio(&self.programs, pair, measure)
    }

    /// The ratio of `measure` as evidence, with the ratios of its instructions and of `others` beside it.
    fn compare(&self, pair: Pair, measure: Measure<'_>, others: &[Measure<'_>]) -> Option<Evidence> {
        let has_ratio = |program: &ProgramId| self.data.ratio(*program, pair, measure).is_some();
        let code_bases: usize = self.data.code_bases(self.programs.iter().copied().filter(has_ratio));
        let evidence = Evidence::new(self.ratio(pair, measure)?, measure.source(), code_bases);
        let with_instructions = others.iter().flat_map(|&other| [Some(other), self.data.instructions_in(other)]);
        let beside = std::iter::once(self.data.instructions_in(measure)).chain(with_instructions).flatten();
        Some(beside.fold(evidence, |evidence, other| evidence.beside(other.label(), self.ratio(pair, other))))
    }

    /// The mean of a counted `share` as evidence.
    fn share(&self, share: impl Fn(ProgramId) -> Option<Series>) -> Option<Evidence> {
        let (programs, shares): (Vec<ProgramId>, Vec<Series>) =
            self.programs.iter().filter_map(|&program| Some((program, share(program)?))).unzip();
        let code_bases: usize = self.data.code_bases(programs.into_iter());
        Some(Evidence::new(self.data.bootstrap().mean_share(&shares)?, Source::Counted, code_bases))
    }
}

pub struct Evidence {
    pub estimate: Estimate,
    pub source: Source,
    /// Related figures, as phrases.
    pub context: Vec<String>,
    /// How many source projects the estimate rests on.
    code_bases: usize,
    /// Why the estimate cannot decide the claim, however many they are.
    objection: Option<&'static str>,
}

impl Evidence {
    fn new(estimate: Estimate, source: Source, code_bases: usize) -> Self {
        Self { estimate, source, context: Vec::new(), code_bases, objection: None }
    }

    fn beside(self, label: impl AsRef<str>, value: Option<Estimate>) -> Self {
        let phrase = |value: Estimate| {
            format!("{} {}{}", label.as_ref(), words::estimate(&value), words::scope_beside(&value, &self.estimate))
        };
        let phrase: Option<String> = value.map(phrase);
        self.note(phrase)
    }

    fn beside_share(self, label: &str, share: Option<Evidence>) -> Self {
        self.note(share.map(|share| format!("{label} {}", words::with_interval(&share.estimate, words::percent))))
    }

    fn note(mut self, phrase: Option<String>) -> Self {
        self.context.extend(phrase);
        self
    }
}

pub struct Judgement {
    pub language: Language,
    pub setting: Setting,
    /// `None` if the run gives only a value.
    pub verdict: Option<Verdict>,
    /// Why there is no verdict, or which way an inconclusive one leans.
    pub qualification: Option<String>,
    pub evidence: Evidence,
}

impl Judgement {
    /// "Wasm, at best".
    pub fn case(&self) -> String {
        format!("{}, {}", words::language(self.language), self.setting.as_str())
    }

    pub fn word(&self) -> &'static str {
        self.verdict.map_or("no verdict", Verdict::as_str)
    }

    /// The verdict, with its direction if it has only that, and saying so if it rests on simulation.
    pub fn wording(&self) -> String {
        let leaning = self.verdict.and(self.qualification.as_ref()).map(|leaning| format!(", {leaning}"));
        let basis = if self.evidence.source == Source::Simulated { " (simulated)" } else { "" };
        format!("{}{}{basis}", self.word(), leaning.unwrap_or_default())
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

    pub fn find(&self, language: Language, setting: Setting) -> Option<&Judgement> {
        self.judgements.iter().find(|judgement| judgement.language == language && judgement.setting == setting)
    }

    pub fn value(&self, judgement: &Judgement) -> String {
        let estimate: &Estimate = &judgement.evidence.estimate;
        words::with_interval(estimate, self.claim.notation.formatter(estimate))
    }
}

/// The claims on which `data` has evidence.
pub fn judge(data: &Dataset) -> Vec<Judged> {
    CLAIMS.par_iter().map(|claim| claim.judge(data)).filter(|judged| !judged.judgements.is_empty()).collect()
}
