//! The 17 claims, each judged on the samples of one run. `docs/claims.md` defines them.
//!
//! V claims are from Darius Mercadier's "Land ahoy: leaving the Sea of Nodes" (v8.dev, 2025), and C claims from
//! Cliff Click's `ASimpleReply.md`.

mod case;
mod checks;
mod code;
mod evidence;
mod figures;
mod graph;
mod growth;
mod lacks;
mod size;
mod speed;

use rayon::prelude::*;

use case::{Case, Side};
pub use evidence::{Evidence, Notation};

use crate::chart::Figure;
use crate::data::{CFG, Dataset, SON, TURBOFAN, TURBOSHAFT};
use crate::format::Language;
use crate::format::metric::Source;
use crate::stats::{Threshold, Verdict};
use crate::words;

/// C3 is judged at two sizes of cache, and so stands here twice.
pub const CLAIMS: [&Claim; 18] = [
    &speed::V1,
    &speed::V2,
    &graph::V3,
    &growth::V4,
    &graph::V5,
    &graph::V6,
    &code::V7,
    &checks::V8,
    &code::V9,
    &size::V10,
    &graph::V11,
    &speed::C1,
    &growth::C2,
    &size::C3,
    &size::C3_IN_L1,
    &checks::C4,
    &checks::C5,
    &checks::C6,
];

/// What the two authors also dispute, and no run measures.
pub const UNTESTED: [&str; 4] = ["debugging", "managing the chains by hand", "finding loops", "adding control flow"];

const EVERY_LANGUAGE: &[Language] = &Language::ALL;
/// The workloads whose objects have types.
const WITH_OBJECTS: &[Language] = &[Language::WasmGc, Language::Js];

/// The pipelines that a claim needs in each setting. Where it compares two, the numerator comes first.
type Settings = &'static [(Setting, &'static [Side])];

const RIVALS: Settings = &[
    (Setting::AsBuilt, &[Side::of(TURBOFAN), Side::of(TURBOSHAFT)]),
    (Setting::AtBest, &[Side::of(SON), Side::of(CFG)]),
];
const BOTH_SEAS: Settings = &[(Setting::AsBuilt, &[Side::of(TURBOFAN)]), (Setting::AtBest, &[Side::of(SON)])];
const ON_SON: Settings = &[(Setting::AtBest, &[Side::of(SON)])];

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
    /// Whether the measure was defined after the first data were seen.
    pub is_late: bool,
    /// Empty for a claim about the compilers themselves.
    pub languages: &'static [Language],
    settings: Settings,
    /// The words of a config's `metrics` that it needs.
    metrics: &'static [&'static str],
    evidence: fn(&Case<'_>) -> Option<Evidence>,
    figure: fn(&Dataset, &Judged) -> Option<Figure>,
}

impl Claim {
    /// "≥ 2×".
    pub fn bound(&self) -> String {
        let bound: String = match self.notation {
            Notation::Times => words::plain(self.threshold.bound()) + "×",
            Notation::Percent => words::plain(self.threshold.bound() * 100.0) + "%",
            Notation::Number => words::plain(self.threshold.bound()),
        };
        format!("{} {bound}", self.threshold.sign())
    }

    /// "V3*", with the mark of a measure that was defined late.
    pub fn marked_id(&self) -> String {
        format!("{}{}", self.id, if self.is_late { "*" } else { "" })
    }

    /// Each workload with each setting.
    fn cases(&self) -> impl Iterator<Item = (Option<Language>, Setting, &'static [Side])> {
        let languages = self.languages.iter().copied().map(Some).chain(self.languages.is_empty().then_some(None));
        languages.flat_map(|language| self.settings.iter().map(move |&(setting, sides)| (language, setting, sides)))
    }

    fn judge(&'static self, data: &Dataset) -> Judged {
        let judge = |(language, setting, sides): (Option<Language>, Setting, &[Side])| {
            let evidence: Evidence = (self.evidence)(&Case::new(data, language, setting, sides)?)?;
            let (verdict, qualification) = evidence.verdict(self.threshold, language.map_or(0, fewest_code_bases));
            Some(Judgement { language, setting, verdict, qualification, evidence })
        };
        Judged { claim: self, judgements: self.cases().filter_map(judge).collect() }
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
            Self::AsBuilt => "V8-style models",
            Self::AtBest => "at best",
        }
    }
}

pub struct Judgement {
    pub language: Option<Language>,
    pub setting: Setting,
    /// `None` if the run gives only a value.
    pub verdict: Option<Verdict>,
    /// Why there is no verdict, which further clause of the claim decided it, or which way an inconclusive one leans.
    pub qualification: Option<String>,
    pub evidence: Evidence,
}

impl Judgement {
    pub fn workload(&self) -> &'static str {
        self.language.map_or("the source", words::language)
    }

    /// "Wasm, at best".
    pub fn case(&self) -> String {
        format!("{}, {}", self.workload(), self.setting.as_str())
    }

    pub fn word(&self) -> &'static str {
        self.verdict.map_or("no verdict", Verdict::as_str)
    }

    /// The verdict with its qualification, and saying so if it rests on simulation.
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

    pub fn find(&self, language: Option<Language>, setting: Setting) -> Option<&Judgement> {
        self.judgements.iter().find(|judgement| judgement.language == language && judgement.setting == setting)
    }

    pub fn value(&self, judgement: &Judgement) -> String {
        self.claim.notation.show(&judgement.evidence.estimate)
    }
}

/// The claims on which `data` has evidence.
pub fn judge(data: &Dataset) -> Vec<Judged> {
    CLAIMS.par_iter().map(|claim| claim.judge(data)).filter(|judged| !judged.judgements.is_empty()).collect()
}
