//! The findings in plain sentences.

use std::sync::Arc;

use super::{factors, provenance};
use crate::chart::Figure;
use crate::claims::{Judged, Judgement, Setting};
use crate::comparisons::Purpose;
use crate::data::{CFG, Dataset, Measure, Pair, SON, TURBOFAN, TURBOSHAFT};
use crate::document::Section;
use crate::format::metric::{Source, Unit};
use crate::format::{Language, metric, phase};
use crate::robustness::Finding;
use crate::stats::{Difference, Estimate, Interval, MARGIN, Verdict};
use crate::summary::{Family, Scope, Summary};
use crate::words;

pub fn section(sentences: Vec<String>, headline: Option<Arc<Figure>>) -> Section {
    let mut section = Section::new("findings", "Findings");
    section.shared_figure(headline);
    section.list(sentences);
    section
        .paragraph("The numbers in parentheses are geometric means of ratios, with their 95% intervals in brackets.");
    section
}

pub fn sentences(summary: &Summary<'_>, claims: &[Judged], headlines: &[Finding<'_>]) -> Vec<String> {
    let data = summary.data;
    let mut sentences = Vec::new();
    for pair in summary.pairs(&[Purpose::Featured]) {
        sentences.extend(data.languages().into_iter().filter_map(|on| comparison(summary, headlines, pair, on)));
    }
    if sentences.is_empty() {
        sentences
            .push("No two pipelines have the same times or sizes measured, so there is no headline ratio.".to_owned());
    }
    sentences.extend(provenance::differing_recordings(data));
    sentences.extend(super::tiers::finding(data));
    sentences.extend(factors::findings(data));
    sentences.extend([Setting::AsBuilt, Setting::AtBest].into_iter().filter_map(|setting| tally(claims, 'V', setting)));
    sentences.extend(tally(claims, 'C', Setting::AtBest));
    sentences.extend(without_verdict(claims));
    sentences.push(noise_floor(summary));
    if data.failures() > 0 {
        let failed = data.problems.keys().filter(|problem| problem.status.is_failure()).count();
        sentences.push(format!(
            "The run had {} (a crash, a time-out, an error or a wrong output). They are listed under \"Missing \
             values\", and no ratio includes them.",
            words::count(failed, "distinct failure"),
        ));
    }
    sentences
}

/// What putting the first of `pair` in place of the second means.
pub fn substitution(data: &Dataset, pair: Pair) -> String {
    let setting = match Some(pair) {
        pair if pair == data.preset_pair(SON, CFG) => "both at their best",
        pair if pair == data.preset_pair(TURBOFAN, TURBOSHAFT) => "both as V8-style models",
        pair if pair == data.v8_pair() => "in V8 itself",
        _ => {
            let unmeasured = data.pipelines[pair.pipeline].base.as_ref().filter(|base| data.named(base).is_none());
            let caveat =
                unmeasured.map(|base| format!(" (its own base, {base}, was not measured)")).unwrap_or_default();
            return format!("With {} in place of {}{caveat}", data.name(pair.pipeline), data.name(pair.baseline));
        }
    };
    format!("With the sea of nodes in place of the CFG, {setting} ({})", data.pair_label(pair))
}

fn comparison(summary: &Summary<'_>, headlines: &[Finding<'_>], pair: Pair, language: Language) -> Option<String> {
    let data = summary.data;
    let clause = |subject: &str, measure: Measure<'_>, held_out: bool| -> Option<String> {
        let mean = |family: &Family<'_>| if held_out { family.mean(Scope::HeldOut) } else { family.overall() };
        let family: &Family<'_> = summary.family(pair, measure, language)?;
        let ratio: Estimate = mean(family)?;
        let mut figures: String = words::time_ratio(Some(ratio), summary.instructions(family).and_then(mean));
        let v8: Option<Pair> = data.v8_pair().filter(|_| Some(pair) == data.preset_pair(TURBOFAN, TURBOSHAFT));
        if let Some(in_v8) = v8.and_then(|v8| mean(summary.family(v8, measure, language)?)) {
            figures += &format!("; V8 itself {}{}", words::estimate(&in_v8), words::scope_beside(&in_v8, &ratio));
        }
        let headline: Option<&Finding<'_>> = headlines.iter().find(|it| !held_out && it.is_of(pair, language, measure));
        if let Some(repeats) = headline.and_then(Finding::failed_repeats) {
            figures += &format!("; no headline, since it does not survive {repeats}");
        }
        Some(format!("{subject} {} ({figures})", predicate(&ratio, measure.unit() == Unit::Nanoseconds)))
    };
    let misses = Measure::new(metric::L1D_MISSES, phase::MIDDLE);
    let simulated_misses = Measure::new(metric::SIM_L1D_MISSES, phase::MIDDLE).with_cache(data.main_cache());
    let sentences: [&[Option<String>]; 3] = [
        &[
            clause("compiling", Measure::TOTAL_TIME, false),
            clause("on the held-out programs it", Measure::TOTAL_TIME, true),
        ],
        &[
            clause("the middle end", Measure::MIDDLE_TIME, false),
            clause("the middle end's L1 miss count", misses, false),
            clause("the middle end's simulated L1 miss count", simulated_misses, false),
        ],
        &[clause("the generated code", Measure::RUN_TIME, false), clause("code size", Measure::CODE_SIZE, false)],
    ];
    let mut sentences = sentences.into_iter().filter_map(|clauses| {
        let clauses = clauses.iter().flatten().cloned();
        clauses.reduce(|first, next| format!("{first}, and {}", next.replace("the middle end's", "its")))
    });
    let opening = format!("{}, on {}: {}.", substitution(data, pair), words::language(language), sentences.next()?);
    Some(sentences.fold(opening, |text, sentence| format!("{text} {}.", words::capitalised(&sentence))))
}

/// "is 2% to 8% slower": what the whole interval says.
fn predicate(ratio: &Estimate, is_time: bool) -> String {
    let Some(Interval { low, high }) = ratio.interval else { return "was measured only once".to_owned() };
    let times = || words::range([low, high].map(|end| format!("{end:.1}")));
    match (Difference::of(ratio), is_time) {
        (Difference::Higher, true) if low >= 2.0 => format!("takes {} times as long", times()),
        (Difference::Higher, false) if low >= 2.0 => format!("is {} times as high", times()),
        (Difference::Higher, true) => format!("is {} slower", words::percent_range(low - 1.0, high - 1.0)),
        (Difference::Higher, false) => format!("is {} higher", words::percent_range(low - 1.0, high - 1.0)),
        (Difference::Lower, true) => format!("takes {} less time", words::percent_range(1.0 - high, 1.0 - low)),
        (Difference::Lower, false) => format!("is {} lower", words::percent_range(1.0 - high, 1.0 - low)),
        (Difference::Equal, true) => format!("is as fast, within {:.0}%", (MARGIN - 1.0) * 100.0),
        (Difference::Equal, false) => format!("is equal within {:.0}%", (MARGIN - 1.0) * 100.0),
        (Difference::Inconclusive, _) => "shows no clear difference".to_owned(),
    }
}

/// "V1 on Wasm", or just "V1" if `chosen` accepts all its cases among those that `among` accepts.
fn place(judged: &Judged, among: impl Fn(&Judgement) -> bool, chosen: impl Fn(&Judgement) -> bool) -> Option<String> {
    let cases: Vec<&Judgement> = judged.judgements.iter().filter(|judgement| among(judgement)).collect();
    let first: &Judgement = cases.iter().find(|judgement| chosen(judgement))?;
    let is_chosen = |on: &Language| cases.iter().any(|case| case.language == Some(*on) && chosen(case));
    let (on, elsewhere): (Vec<Language>, Vec<Language>) = judged.claim.languages.iter().copied().partition(is_chosen);
    // The claims were made of JavaScript and linear memory, so a run without Wasm GC leaves nothing out.
    let is_left_out = |&on: &Language| on != Language::WasmGc || cases.iter().any(|case| case.language == Some(on));
    let names: Vec<String> = on.into_iter().map(|on| words::language(on).to_owned()).collect();
    let place: String =
        if elsewhere.iter().any(is_left_out) { format!(" on {}", words::list(&names)) } else { String::new() };
    let basis = if first.evidence.source == Source::Simulated { " (simulated)" } else { "" };
    Some(format!("{}{place}{basis}", judged.claim.id))
}

fn without_verdict(claims: &[Judged]) -> Option<String> {
    let names = claims.iter().filter_map(|judged| place(judged, |_| true, |judgement| judgement.verdict.is_none()));
    let names: Vec<String> = names.collect();
    (!names.is_empty())
        .then(|| format!("This run gives a value but no verdict for {}; \"The claims\" says why.", words::list(&names)))
}

/// Which of one author's claims got which verdict.
fn tally(claims: &[Judged], author: char, setting: Setting) -> Option<String> {
    let with_verdict = |verdict: Verdict| {
        let own = claims.iter().filter(|judged| judged.claim.id.starts_with(author));
        let names = own.filter_map(|judged| place(judged, |j| j.setting == setting, |j| j.verdict == Some(verdict)));
        let names: Vec<String> = names.collect();
        let verbs: [&str; 2] = match verdict {
            Verdict::Holds => ["holds", "hold"],
            Verdict::SmallerThanClaimed => ["is smaller than claimed", "are smaller than claimed"],
            Verdict::Inconclusive => ["is inconclusive", "are inconclusive"],
            Verdict::DoesNotHold => ["does not hold", "do not hold"],
        };
        let verb: &str = verbs[names.len().checked_sub(1)?.min(1)];
        Some(format!("{} {verb}", words::list(&names)))
    };
    let parts: Vec<String> = Verdict::ALL.into_iter().filter_map(with_verdict).collect();
    let opening = match (author, setting) {
        ('C', _) => "Of Click's claims",
        (_, Setting::AsBuilt) => "Of V8's claims, on the V8-style models",
        (_, Setting::AtBest) => "Of V8's claims, with both IRs at their best",
    };
    (!parts.is_empty()).then(|| format!("{opening}: {}.", parts.join("; ")))
}

fn noise_floor(summary: &Summary<'_>) -> String {
    let mut parts = Vec::new();
    for (label, measure) in [("compile time", Measure::TOTAL_TIME), ("run time", Measure::RUN_TIME)] {
        for language in summary.data.languages() {
            let Some(family) = summary.noise(measure, language) else { continue };
            let Some(mean) = family.overall() else { continue };
            let worst = family.programs.iter().map(|row| (row.ratio.value - 1.0).abs()).fold(0.0, f64::max);
            parts.push(format!(
                "{} for {} {label} (single programs stray by up to {})",
                words::estimate(&mean),
                words::language(language),
                words::percent(worst),
            ));
        }
    }
    if parts.is_empty() {
        return "No pipeline was timed against itself, so there is no noise floor.".to_owned();
    }
    format!("The noise floor, one pipeline against itself, is {}.", words::list(&parts))
}
