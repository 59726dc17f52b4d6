//! Claims about the time and the cache misses of compilation.

use super::{Case, Claim, EVERY_LANGUAGE, Evidence, Notation, RIVALS, Setting, Side, WITH_OBJECTS, figures};
use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId, SON};
use crate::format::phase::{self, Stage};
use crate::format::{Language, metric};
use crate::stats::{Estimate, MARGIN, Series, Threshold};
use crate::words;

pub(super) const V1: Claim = Claim {
    id: "V1",
    statement: "The CFG compiles in half the time",
    quantity: "total compile time, sea / CFG",
    threshold: Threshold::RatioAtLeast(2.0),
    notation: Notation::Times,
    is_late: false,
    languages: EVERY_LANGUAGE,
    settings: RIVALS,
    metrics: &["compile-time"],
    evidence: compile_time,
    figure: figures::values,
};

fn compile_time(case: &Case<'_>) -> Option<Evidence> {
    let ratio = |phase: &str| case.ratio(case.pair(), Measure::new(metric::COMPILE_TIME, phase));
    let instructions = |time: Measure<'_>| case.ratio(case.pair(), case.data.instructions_in(time)?);
    let real: Option<Pair> = case.data.v8_pair().filter(|_| case.setting == Setting::AsBuilt);
    let has_phase_clock: bool = case.data.manifest.format_version == 1;
    Some(
        ratio(phase::TOTAL)?
            .beside("V8's own pipelines", real.and_then(|real| case.ratio(real, Measure::TOTAL_TIME)))
            .beside("without hand-over", ratio(phase::TOTAL_NO_HANDOVER))
            .beside("instructions", instructions(Measure::TOTAL_TIME))
            .beside("middle end", ratio(phase::MIDDLE))
            .beside("middle end, no hand-over", ratio(phase::MIDDLE_NO_HANDOVER))
            .beside("middle-end instructions", instructions(Measure::MIDDLE_TIME))
            .unless(has_phase_clock.then_some("these totals were timed with the phase clock on")),
    )
}

pub(super) const V2: Claim = Claim {
    id: "V2",
    statement: "The sea has 3× the L1 data misses",
    quantity: "middle-end L1 data misses at 32 KiB, sea / CFG",
    threshold: Threshold::RatioAtLeast(3.0),
    notation: Notation::Times,
    is_late: false,
    languages: EVERY_LANGUAGE,
    settings: RIVALS,
    metrics: &["compile-cache"],
    evidence: cache_misses,
    figure: figures::values,
};

/// The simulation at the size that the claim names, or else what the processor counted.
fn judged_misses(data: &Dataset) -> Measure<'_> {
    let simulated = |cache| Measure::new(metric::SIM_L1D_MISSES, phase::MIDDLE).with_cache(cache);
    data.standard_cache().map_or(Measure::new(metric::L1D_MISSES, phase::MIDDLE), simulated)
}

/// The phase under which both IRs' work in `phase` can be compared. Where the CFG does in one copy what the sea does in
/// several phases, those are taken together.
fn comparable<'a>(case: &Case<'_>, phase: &'a str) -> &'a str {
    let shares_one_copy: bool = case.language == Some(Language::Wasm) && case.setting == Setting::AtBest;
    match phase {
        phase::BUILD | "loops" | phase::SIMPLIFY => "building",
        phase::SCHEDULE | phase::HANDOVER => "scheduling",
        phase::LOAD_ELIMINATION | "branch-elimination" | "constant-propagation" | "lower" if shares_one_copy => {
            "loads, branches, lowering"
        }
        "branch-elimination" | "constant-propagation" => "branches and constants",
        other => other,
    }
}

fn cache_misses(case: &Case<'_>) -> Option<Evidence> {
    let (data, pair, misses): (&Dataset, Pair, Measure<'_>) = (case.data, case.pair(), judged_misses(case.data));
    let unforeseen: Measure<'_> = Measure { metric: metric::SIM_UNPREFETCHED_MISSES, ..misses };
    let counted: Option<Measure<'_>> = Some(Measure::new(metric::L1D_MISSES, phase::MIDDLE)).filter(|it| *it != misses);
    let mut evidence: Evidence = (case.ratio(pair, misses)?)
        .repeated("with a prefetcher", case.ratio(pair, unforeseen))
        .repeated("by hardware counters", counted.and_then(|counted| case.ratio(pair, counted)));
    for cache in data.caches().into_iter().filter(|&cache| cache != misses.cache) {
        let other: Measure<'_> = Measure::new(metric::SIM_L1D_MISSES, phase::MIDDLE).with_cache(cache);
        evidence = evidence.beside(format!("simulated at {cache}"), case.ratio(pair, other));
    }
    let mut phases: Vec<Measure<'_>> = data.by_phase(misses);
    phases.retain(|measure| phase::stage(measure.phase) == Some(Stage::Middle));
    let mut rows: Vec<(String, Estimate)> = Vec::new();
    for group in phases.iter().map(|measure| comparable(case, measure.phase)) {
        let sum = |program: ProgramId, pipeline: PipelineId| -> Option<Series> {
            let members = phases.iter().filter(|measure| comparable(case, measure.phase) == group);
            let mut parts = members.filter_map(|&measure| data.series(program, pipeline, measure));
            let first: Series = parts.next()?.clone();
            parts.try_fold(first, |sum, part| sum.plus(part))
        };
        if rows.iter().all(|(known, _)| known != group) {
            let ratio = case.mean(|program| sum(program, pair.pipeline)?.over(&sum(program, pair.baseline)?));
            rows.extend(ratio.map(|ratio| (group.to_owned(), ratio.estimate)));
        }
    }
    let worst: Option<String> = rows.iter().max_by(|a, b| a.1.value.total_cmp(&b.1.value)).map(|(group, ratio)| {
        format!("worst phase ({group}) {}{}", words::estimate(ratio), words::scope_beside(ratio, &evidence.estimate))
    });
    Some(evidence.note(worst).in_figure(rows))
}

pub(super) const C1: Claim = Claim {
    id: "C1",
    statement: "Alias classes make chains sparse and cheap",
    quantity: "memory edges walked, with alias classes / with one",
    threshold: Threshold::RatioAtMost(0.5),
    notation: Notation::Times,
    is_late: true,
    languages: WITH_OBJECTS,
    settings: &[(Setting::AtBest, &[Side::of(SON), Side::with(SON, &[("alias_classes", "false")])])],
    metrics: &["counters", "compile-time"],
    evidence: alias_classes,
    figure: figures::values,
};

/// Linear memory is one class either way. If it gains as much, the switch changes something else than the classes.
fn alias_classes(case: &Case<'_>) -> Option<Evidence> {
    let (pair, edges): (Pair, Measure<'_>) = (case.pair(), Measure::new(metric::EFFECT_EDGES, phase::MIDDLE));
    let mut evidence: Evidence = case.ratio(pair, edges)?;
    let time: Option<Evidence> = case.ratio(pair, Measure::MIDDLE_TIME);
    let control: Option<Evidence> = case.on(case.data.benchmarks(Language::Wasm)).ratio(pair, edges);
    let objection: Option<&str> = match (&time, &control) {
        (None, _) => Some("the time is not measured: add the metrics compile-time"),
        (_, None) => Some("the control is not measured: add programs in Wasm"),
        (Some(time), Some(control)) => {
            evidence = evidence.provided("the time", time, Threshold::AtMost(MARGIN));
            (control.estimate.value <= C1.threshold.bound()).then_some("the control meets the threshold too")
        }
    };
    Some(
        evidence
            .beside("middle-end time", time)
            .beside("edges in load elimination", case.ratio(pair, edges.in_phase(phase::LOAD_ELIMINATION)))
            .beside("control: linear Wasm", control)
            .unless(objection),
    )
}
