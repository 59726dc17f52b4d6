//! The findings in plain sentences, and the headline figure.

use super::{factors, headlines, main_cache};
use crate::chart::{Axis, Chart, Figure, Mark, Row, RowChart};
use crate::claims::{Judged, Setting};
use crate::data::{CFG, Dataset, Measure, Pair, SON, TURBOFAN, TURBOSHAFT};
use crate::document::Section;
use crate::format::metric::Source;
use crate::format::{Language, metric, phase};
use crate::stats::{Difference, Estimate, MARGIN, Verdict};
use crate::summary::{Purpose, Scope, Summary};
use crate::words;

pub fn section(summary: &Summary<'_>, claims: &[Judged]) -> Section {
    let mut section = Section::new("findings", "Findings");
    section.figure(headline(summary));
    section.list(sentences(summary, claims));
    section
        .paragraph("The numbers in parentheses are geometric means of ratios, with their 95% intervals in brackets.");
    section
}

pub fn sentences(summary: &Summary<'_>, claims: &[Judged]) -> Vec<String> {
    let data = summary.data;
    let mut sentences = Vec::new();
    for pair in summary.pairs(&[Purpose::Featured]) {
        sentences.extend(data.languages().into_iter().filter_map(|language| comparison(summary, pair, language)));
    }
    if sentences.is_empty() {
        sentences
            .push("No two pipelines have the same times or sizes measured, so there is no headline ratio.".to_owned());
    }
    sentences.extend(factors::findings(data));
    sentences.extend([Setting::AsBuilt, Setting::AtBest].into_iter().filter_map(|setting| tally(claims, 'V', setting)));
    sentences.extend(tally(claims, 'C', Setting::AtBest));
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
fn substitution(data: &Dataset, pair: Pair) -> String {
    let setting = match Some(pair) {
        pair if pair == data.preset_pair(SON, CFG) => "both at their best",
        pair if pair == data.preset_pair(TURBOFAN, TURBOSHAFT) => "both as V8 built them",
        pair if pair == data.v8_pair() => "in V8 itself",
        _ => return format!("With {} in place of {}", data.name(pair.pipeline), data.name(pair.baseline)),
    };
    format!("With the sea of nodes in place of the CFG, {setting} ({})", data.pair_label(pair))
}

fn comparison(summary: &Summary<'_>, pair: Pair, language: Language) -> Option<String> {
    let data = summary.data;
    let held_out = summary.family(pair, Measure::TOTAL_TIME, language).and_then(|family| family.mean(Scope::HeldOut));
    let mean = |measure| summary.mean(pair, measure, language);
    let misses = Measure::new(metric::L1D_MISSES, phase::MIDDLE);
    let simulated_misses = Measure::new(metric::SIM_L1D_MISSES, phase::MIDDLE).with_cache(main_cache(data));
    let sentences: [&[(&str, Option<Estimate>)]; 3] = [
        &[("compile time", mean(Measure::TOTAL_TIME)), ("on the held-out programs it", held_out)],
        &[
            ("the middle end's time", mean(Measure::MIDDLE_TIME)),
            ("the middle end's L1 miss count", mean(misses)),
            ("the middle end's simulated L1 miss count", mean(simulated_misses)),
        ],
        &[("run time", mean(Measure::RUN_TIME)), ("code size", mean(Measure::CODE_SIZE))],
    ];
    let mut sentences = sentences.into_iter().filter_map(|clauses| {
        let clauses =
            clauses.iter().filter_map(|(subject, mean)| Some(format!("{subject} {}", predicate(mean.as_ref()?))));
        clauses.reduce(|first, next| format!("{first}, and {}", next.replace("the middle end's", "its")))
    });
    let opening = format!("{}, on {}: {}.", substitution(data, pair), words::language(language), sentences.next()?);
    Some(sentences.fold(opening, |text, sentence| format!("{text} {}.", words::capitalised(&sentence))))
}

/// "is 12% higher (1.12 [1.08, 1.16])".
fn predicate(ratio: &Estimate) -> String {
    let wording = match Difference::of(ratio) {
        Difference::Higher if ratio.value >= 2.0 => format!("is {:.1} times as high", ratio.value),
        Difference::Higher => format!("is {:.0}% higher", (ratio.value - 1.0) * 100.0),
        Difference::Lower => format!("is {:.0}% lower", (1.0 - ratio.value) * 100.0),
        Difference::Equal => format!("is equal within {:.0}%", (MARGIN - 1.0) * 100.0),
        Difference::Inconclusive if ratio.interval.is_none() => "was measured only once".to_owned(),
        Difference::Inconclusive => "shows no clear difference".to_owned(),
    };
    format!("{wording} ({})", words::estimate(ratio))
}

/// Which of one author's claims got which verdict.
fn tally(claims: &[Judged], author: char, setting: Setting) -> Option<String> {
    let with_verdict = |verdict: Verdict| {
        let names = claims.iter().filter(|judged| judged.claim.id.starts_with(author)).filter_map(|judged| {
            let all = || judged.judgements.iter().filter(|judgement| judgement.setting == setting);
            let agreeing: Vec<_> = all().filter(|judgement| judgement.verdict == verdict).collect();
            let first = agreeing.first()?;
            let place = if agreeing.len() < all().count() { format!(" on {}", first.subject()) } else { String::new() };
            let basis = if first.evidence.source == Source::Simulated { " (simulated)" } else { "" };
            Some(format!("{}{place}{basis}", judged.claim.id))
        });
        let names: Vec<String> = names.collect();
        let verb = match (verdict, names.len()) {
            (_, 0) => return None,
            (Verdict::Inconclusive, 1) => "is inconclusive",
            (Verdict::Inconclusive, _) => "are inconclusive",
            (_, 1) => verdict.as_str(),
            (Verdict::Holds, _) => "hold",
            (Verdict::InDirection, _) => "hold in direction",
            (Verdict::DoesNotHold, _) => "do not hold",
        };
        Some(format!("{} {verb}", words::list(&names)))
    };
    let parts: Vec<String> = Verdict::ALL.into_iter().filter_map(with_verdict).collect();
    let opening = match (author, setting) {
        ('C', _) => "Of Click's claims",
        (_, Setting::AsBuilt) => "Of V8's claims, with the two IRs as V8 built them",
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

fn headline(summary: &Summary<'_>) -> Option<Figure> {
    let (data, pairs) = (summary.data, summary.pairs(&[Purpose::Featured]));
    let labels = pairs.iter().map(|&pair| data.pair_label(pair));
    let mut chart = RowChart::new(Axis::ratio("ratio (below 1: the first is better)"), Mark::Dot, labels);
    for language in data.languages() {
        let rows = headlines(data).into_iter().map(|headline| {
            Row::new(headline.label, pairs.iter().map(|&pair| summary.mean(pair, headline.measure, language)))
        });
        chart.group(words::language(language), rows);
    }
    Figure::new("headline", "Geometric means of paired ratios, with 95% intervals.", Chart::Rows(chart))
}
