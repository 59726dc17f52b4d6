//! What a run shows of one claim in one case, and the verdict that follows.

use crate::format::metric::Source;
use crate::stats::{Estimate, Threshold, Verdict};
use crate::words;

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    Times,
    Percent,
    Number,
}

impl Notation {
    pub fn formatter(self, estimate: &Estimate) -> fn(f64) -> String {
        if self == Self::Percent { words::percent } else { words::digits_for(estimate) }
    }

    pub(super) fn show(self, estimate: &Estimate) -> String {
        words::with_interval(estimate, self.formatter(estimate))
    }
}

/// A further condition of a claim, and the verdict on it alone.
struct Clause {
    /// Completes "because of".
    subject: String,
    verdict: Verdict,
}

pub struct Evidence {
    pub estimate: Estimate,
    pub source: Source,
    /// How many source projects the estimate rests on.
    pub code_bases: usize,
    /// Related figures, as phrases.
    pub context: Vec<String>,
    /// The same quantity under other models, each with its label.
    pub repeats: Vec<(&'static str, Estimate)>,
    /// Those that can share an axis with the estimate, each with its label.
    pub(super) rows: Vec<(String, Estimate)>,
    notation: Notation,
    /// The verdict on a claim that some program meets the threshold. The estimate is then that of the best.
    on_some: Option<Verdict>,
    clauses: Vec<Clause>,
    /// Why the estimate cannot decide the claim, however many the programs are.
    objection: Option<String>,
}

impl Evidence {
    pub(super) fn new(mut estimate: Estimate, notation: Notation, programs: usize, code_bases: usize) -> Self {
        estimate.programs = programs;
        Self {
            estimate,
            source: Source::Counted,
            code_bases,
            context: Vec::new(),
            repeats: Vec::new(),
            rows: Vec::new(),
            notation,
            on_some: None,
            clauses: Vec::new(),
            objection: None,
        }
    }

    pub(super) fn with_source(self, source: Source) -> Self {
        Self { source, ..self }
    }

    pub(super) fn on_some(self, verdict: Verdict) -> Self {
        Self { on_some: Some(verdict), ..self }
    }

    /// Withholds the verdict if `objection` is one.
    pub(super) fn unless(self, objection: Option<impl Into<String>>) -> Self {
        Self { objection: self.objection.or(objection.map(Into::into)), ..self }
    }

    /// Makes the claim depend on `other` meeting its `threshold` too.
    pub(super) fn provided(mut self, subject: impl Into<String>, other: &Evidence, threshold: Threshold) -> Self {
        self.clauses.push(Clause { subject: subject.into(), verdict: threshold.judge(&other.estimate) });
        self
    }

    /// Gives `other` in the text, and in the figure if it is of the same kind.
    pub(super) fn beside(mut self, label: impl Into<String>, other: Option<Evidence>) -> Self {
        let label: String = label.into();
        let same_kind: Option<&Evidence> = other.as_ref().filter(|other| other.notation == self.notation);
        self.rows.extend(same_kind.map(|other| (label.clone(), other.estimate)));
        self.in_text(label, other)
    }

    /// Gives `other` beside the estimate, and judges it by the same threshold.
    pub(super) fn repeated(mut self, label: &'static str, other: Option<Evidence>) -> Self {
        self.repeats.extend(other.as_ref().map(|other| (label, other.estimate)));
        self.beside(label, other)
    }

    pub(super) fn in_text(self, label: impl AsRef<str>, other: Option<Evidence>) -> Self {
        let phrase = |Evidence { estimate, notation, .. }: Evidence| {
            let scope: String = words::scope_beside(&estimate, &self.estimate);
            format!("{} {}{scope}", label.as_ref(), notation.show(&estimate))
        };
        let phrase: Option<String> = other.map(phrase);
        self.note(phrase)
    }

    pub(super) fn in_figure(mut self, rows: impl IntoIterator<Item = (String, Estimate)>) -> Self {
        self.rows.extend(rows);
        self
    }

    pub(super) fn note(mut self, phrase: impl Into<Option<String>>) -> Self {
        self.context.extend(phrase.into());
        self
    }

    /// The verdict, if there is one, and its qualification. One program can show that some program meets a threshold.
    /// Every other verdict needs the `fewest` code bases.
    pub(super) fn verdict(&self, threshold: Threshold, fewest: usize) -> (Option<Verdict>, Option<String>) {
        if self.objection.is_some() {
            return (None, self.objection.clone());
        }
        if self.code_bases < fewest && self.on_some != Some(Verdict::Holds) {
            let found: String = words::count(self.code_bases, "code base");
            return (None, Some(format!("{found}, where the method asks for {fewest}")));
        }
        let verdict: Verdict = self.on_some.unwrap_or_else(|| threshold.judge(&self.estimate));
        let worse = self.clauses.iter().filter(|clause| gravity(clause.verdict) > gravity(verdict));
        if let Some(clause) = worse.max_by_key(|clause| gravity(clause.verdict)) {
            return (Some(clause.verdict), Some(format!("because of {}", clause.subject)));
        }
        let leans: bool = verdict == Verdict::Inconclusive && threshold.is_on_claimed_side(&self.estimate);
        (Some(verdict), leans.then(|| "in the claimed direction".to_owned()))
    }
}

/// A claim with several conditions gets the gravest of their verdicts. A sure miss outweighs a doubt.
fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Holds => 0,
        Verdict::Inconclusive => 1,
        Verdict::SmallerThanClaimed => 2,
        Verdict::DoesNotHold => 3,
    }
}
