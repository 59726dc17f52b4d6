//! The headline ratios and the claims' values, which another machine repeats only to within a tolerance.

use super::Check;
use crate::claims::{self, Judged};
use crate::comparisons::{Purpose, comparisons};
use crate::data::{Dataset, Pair, ProgramId};
use crate::document::Table;
use crate::format::{Language, PipelineInfo, PipelineKind};
use crate::sections::{Headline, headlines};
use crate::stats::Estimate;
use crate::words;

/// The factor by which a ratio of two of our own pipelines may move. They are the same kind of program, so a processor
/// treats them much alike.
const OWN_TOLERANCE: f64 = 1.15;
/// The same where one side is another engine or has several threads.
const PEER_TOLERANCE: f64 = 1.4;
/// The noise of the two runs widens a tolerance by at most this factor, so that a noisy run cannot agree with anything.
const MOST_NOISE: f64 = 1.15;
/// More ratios than this are listed only where they differ.
const MAX_LISTED: usize = 40;

/// The cells that compare a value with the reference's.
struct Outcome {
    agrees: bool,
    cells: [String; 3],
}

fn compare(ours: &Estimate, theirs: &Estimate, tolerance: f64) -> Outcome {
    let noise: f64 = ours.noise.zip(theirs.noise).map_or(f64::INFINITY, |(ours, theirs)| ours.hypot(theirs));
    let allowed: f64 = tolerance * noise.exp().min(MOST_NOISE);
    let factor: f64 = if ours.value == theirs.value { 1.0 } else { ours.value / theirs.value };
    let agrees: bool = (1.0 / allowed..=allowed).contains(&factor);
    let word = if agrees { "agrees" } else { "DIFFERS" };
    Outcome { agrees, cells: [words::number(factor) + "×", words::number(allowed) + "×", word.to_owned()] }
}

fn tolerance(data: &Dataset, pair: Pair) -> f64 {
    let is_own = |side: &PipelineInfo| side.kind == PipelineKind::Shoreline && side.threads.is_none();
    if is_own(&data.pipelines[pair.pipeline]) && is_own(&data.pipelines[pair.baseline]) {
        OWN_TOLERANCE
    } else {
        PEER_TOLERANCE
    }
}

/// The mean that a report leads with: over the benchmarks, or over the generated shapes if there is nothing else.
fn mean(data: &Dataset, pair: Pair, headline: &Headline<'_>, language: Language) -> Option<Estimate> {
    let all: Vec<ProgramId> = data.programs_in(language).collect();
    [data.benchmarks(language), all].iter().find_map(|programs| data.mean_ratio(programs, pair, headline.measure))
}

impl Check {
    pub(super) fn compare_ratios(&mut self, run: &Dataset, reference: &Dataset) {
        let header = ["ratio", "on", "measure", "reference", "this run", "moved by", "allowed", "outcome"];
        let mut rows: Vec<(bool, Vec<String>)> = Vec::new();
        let headlines: Vec<Headline<'_>> = headlines(run);
        for (pair, purpose) in comparisons(run) {
            let counterpart =
                Pair::of(reference.named(run.name(pair.pipeline)), reference.named(run.name(pair.baseline)));
            let Some(counterpart) = counterpart.filter(|_| !matches!(purpose, Purpose::Noise | Purpose::Mixed)) else {
                continue;
            };
            for (language, headline) in run.languages().into_iter().flat_map(|l| headlines.iter().map(move |h| (l, h)))
            {
                let means = mean(run, pair, headline, language).zip(mean(reference, counterpart, headline, language));
                let Some((ours, theirs)) = means else { continue };
                let outcome: Outcome = compare(&ours, &theirs, tolerance(run, pair));
                let mut row =
                    vec![run.pair_label(pair), words::language(language).to_owned(), headline.label.to_owned()];
                row.extend([theirs, ours].iter().map(words::estimate).chain(outcome.cells));
                rows.push((outcome.agrees, row));
            }
        }
        let differing =
            rows.iter().filter(|(agrees, _)| !agrees).map(|(_, row)| format!("{} in {} on {}", row[0], row[2], row[1]));
        let differing: Vec<String> = differing.collect();
        if !differing.is_empty() {
            self.objections
                .push(format!("the ratio differs for {}", words::some_of(differing.iter().map(String::as_str), 3)));
        }
        let caption =
            format!("Headline ratios on what both runs measured: {} of {} differ.", differing.len(), rows.len());
        let mut table = Table::new("ratios", caption, &header);
        let listed = rows.into_iter().enumerate().filter(|(position, (agrees, _))| !agrees || *position < MAX_LISTED);
        table.rows = listed.map(|(_, (_, row))| row).collect();
        self.tables.push(table);
    }

    /// Values are compared, not verdicts: a verdict stays the same over a wide range, and flips at its threshold for
    /// nothing.
    pub(super) fn compare_claims(&mut self, run: &Dataset, reference: &Dataset, published: &[Judged]) {
        let header = ["claim", "case", "reference", "this run", "moved by", "allowed", "outcome"];
        let mut table = Table::new("claims", "Claims, both judged on what both runs measured.", &header);
        let (ours, theirs) = (claims::judge(run), claims::judge(reference));
        let (mut failed, mut skipped): (Vec<String>, Vec<String>) = (Vec::new(), Vec::new());
        for whole in published {
            let id: &str = whole.claim.id;
            let [ours, theirs] = [&ours, &theirs].map(|side| side.iter().find(|judged| judged.claim.id == id));
            let before: usize = table.rows.len();
            for expected in theirs.iter().flat_map(|theirs| &theirs.judgements) {
                let Some(found) = ours.and_then(|ours| ours.find(expected.language, expected.setting)) else {
                    continue;
                };
                let outcome: Outcome = compare(&found.evidence.estimate, &expected.evidence.estimate, OWN_TOLERANCE);
                if !outcome.agrees && !failed.iter().any(|failed| failed == id) {
                    failed.push(id.to_owned());
                }
                let values =
                    [expected, found].map(|judgement| format!("{}: {}", judgement.wording(), whole.value(judgement)));
                table
                    .rows
                    .push([id.to_owned(), expected.case()].into_iter().chain(values).chain(outcome.cells).collect());
            }
            match table.rows.len() - before {
                0 => skipped.push(id.to_owned()),
                some if some < whole.judgements.len() => skipped.push(format!("part of {id}")),
                _ => {}
            }
        }
        self.tables.push(table);
        if !skipped.is_empty() {
            self.notes.push(format!("Not measured by this run, and so not checked: {}.", words::list(&skipped)));
        }
        if !failed.is_empty() {
            self.objections.push(format!("the value differs for {}", words::list(&failed)));
        }
    }
}
