//! Claims about the time and the cache misses of compilation.

use super::{BOTH, Case, Claim, Evidence, Judged, Notation, Setting, TWICE, figures};
use crate::chart::{Axis, Figure};
use crate::data::{Dataset, Measure, PipelineId};
use crate::format::metric::{self, Source};
use crate::format::phase::{self, Stage};
use crate::functions::{self, Sized};
use crate::stats::{Estimate, Threshold};
use crate::{plots, words};

pub(super) const V1: Claim = Claim {
    id: "V1",
    statement: "The CFG compiles in half the time",
    quantity: "total compile time, sea / CFG",
    threshold: Threshold::RatioAtLeast(2.0),
    notation: Notation::Times,
    languages: BOTH,
    settings: TWICE,
    evidence: |case| case.compare(case.pair()?, Measure::TOTAL_TIME, &TIMES.map(|(_, measure)| measure)[1..]),
    figure: |data, judged| figures::measures(data, judged, |case| case.pair(), &TIMES),
};

const TIMES: [(&str, Measure<'_>); 4] = [
    ("total", Measure::TOTAL_TIME),
    ("total, no hand-over", Measure::new(metric::COMPILE_TIME, phase::TOTAL_NO_HANDOVER)),
    ("middle end", Measure::MIDDLE_TIME),
    ("middle end, no hand-over", Measure::new(metric::COMPILE_TIME, phase::MIDDLE_NO_HANDOVER)),
];

pub(super) const V2: Claim = Claim {
    id: "V2",
    statement: "The sea has about 3× the L1 data misses, 7× in some phases",
    quantity: "middle-end L1 data misses at 32 KiB, sea / CFG",
    threshold: Threshold::RatioAtLeast(3.0),
    notation: Notation::Times,
    languages: BOTH,
    settings: TWICE,
    evidence: cache_misses,
    figure: |data, judged| {
        let rows = miss_rows(data);
        let rows: Vec<_> = rows.iter().map(|(label, measure)| (label.as_str(), *measure)).collect();
        figures::measures(data, judged, |case| case.pair(), &rows)
    },
};

/// The simulation at the size that the claim names, or else what the processor counted.
fn judged_misses(data: &Dataset) -> Measure<'_> {
    let simulated = |cache| Measure::new(metric::SIM_L1D_MISSES, phase::MIDDLE).with_cache(cache);
    data.standard_cache().map_or(Measure::new(metric::L1D_MISSES, phase::MIDDLE), simulated)
}

fn other_sizes(data: &Dataset) -> impl Iterator<Item = Measure<'_>> {
    let judged = judged_misses(data);
    let others = data.caches().into_iter().filter(move |&cache| cache != judged.cache);
    others.map(|cache| Measure::new(metric::SIM_L1D_MISSES, phase::MIDDLE).with_cache(cache))
}

fn middle_phases(data: &Dataset) -> impl Iterator<Item = Measure<'_>> {
    data.by_phase(judged_misses(data)).into_iter().filter(|measure| phase::stage(measure.phase) == Some(Stage::Middle))
}

fn miss_rows(data: &Dataset) -> Vec<(String, Measure<'_>)> {
    let sizes = std::iter::once(judged_misses(data)).chain(other_sizes(data));
    let label = |cache: &str| if cache.is_empty() { "middle end".to_owned() } else { format!("simulated, {cache}") };
    let phases = middle_phases(data).map(|measure| (measure.phase.to_owned(), measure));
    sizes.map(|measure| (label(measure.cache), measure)).chain(phases).collect()
}

fn cache_misses(case: &Case<'_>) -> Option<Evidence> {
    let pair = case.pair()?;
    let mut evidence = case.compare(pair, judged_misses(case.data), &[])?;
    for measure in other_sizes(case.data) {
        evidence = evidence.beside(format!("at {}", measure.cache), case.ratio(pair, measure));
    }
    let phases = middle_phases(case.data).filter_map(|measure| Some((measure.phase, case.ratio(pair, measure)?)));
    let worst = phases.max_by(|a, b| a.1.value.total_cmp(&b.1.value));
    Some(evidence.note(worst.map(|(phase, ratio)| format!("worst phase ({phase}) {}", words::estimate(&ratio)))))
}

pub(super) const V4: Claim = Claim {
    id: "V4",
    statement: "CFG load elimination is up to 190× faster on large graphs",
    quantity: "load-elimination time on the worst large function, sea / CFG",
    threshold: Threshold::RatioAtLeast(100.0),
    notation: Notation::Times,
    languages: BOTH,
    settings: TWICE,
    evidence: load_elimination,
    figure: load_elimination_figure,
};

/// In bytecode operations.
const LARGE_FUNCTION: f64 = 1000.0;
/// Below this size the time of a pass is mostly its fixed cost, which would flatten the fitted growth.
const GROWTH_FROM: f64 = 100.0;
const PASS_TIME: Measure<'_> = Measure::new(metric::COMPILE_TIME, phase::LOAD_ELIMINATION);

fn pass_time_ratios(case: &Case<'_>) -> Option<Vec<Sized>> {
    let pair = case.pair()?;
    Some(functions::collect(case.data, case.all_programs(), pair.pipeline, |program, function| {
        let time = |pipeline| case.data.function_series(program, pipeline, PASS_TIME, function);
        time(pair.pipeline)?.over(time(pair.baseline)?)
    }))
}

fn load_elimination(case: &Case<'_>) -> Option<Evidence> {
    let (data, pair, ratios) = (case.data, case.pair()?, pass_time_ratios(case)?);
    let large: Vec<&Sized> = ratios.iter().filter(|function| function.size >= LARGE_FUNCTION).collect();
    let estimates = large.iter().filter_map(|&function| {
        let estimate = data.bootstrap().geometric_mean(std::slice::from_ref(&function.series))?;
        Some((function, estimate.picked_from(large.len())))
    });
    // One function is enough for the claim, so the one with the best verdict decides, and among those the one
    // that is most surely slow.
    let assured = |estimate: &Estimate| estimate.interval.map_or(estimate.value, |interval| interval.low);
    let (worst, estimate) = estimates.min_by(|(_, a), (_, b)| {
        V4.threshold.judge(a).cmp(&V4.threshold.judge(b)).then(assured(b).total_cmp(&assured(a)))
    })?;

    let by_program = large.chunk_by(|a, b| a.program == b.program).filter_map(functions::geometric_mean_by_block);
    let typical = data.bootstrap().geometric_mean(&by_program.collect::<Vec<_>>());
    let growth = |pipeline: PipelineId| {
        let times = functions::collect(data, case.all_programs(), pipeline, |program, function| {
            data.function_series(program, pipeline, PASS_TIME, function).cloned()
        });
        functions::growth_exponent(&times.iter().filter(|function| function.size >= GROWTH_FROM).collect::<Vec<_>>())
    };
    let place = format!(
        "in function {} of {}, with {} operations",
        data.function_name(worst.function),
        data.programs[worst.program].info.name,
        worst.size,
    );
    let growth = growth(pair.pipeline).zip(growth(pair.baseline));
    Some(
        Evidence::new(estimate, Source::Measured)
            .note(Some(place))
            .beside(format!("over all {}", words::count(large.len(), "large function")), typical)
            .note(
                growth.map(|(sea, cfg)| format!("time grows as size to the power {sea:.2} (sea) and {cfg:.2} (CFG)")),
            ),
    )
}

fn load_elimination_figure(data: &Dataset, judged: &Judged) -> Option<Figure> {
    let cases =
        BOTH.iter().flat_map(|&language| [Setting::AtBest, Setting::AsBuilt].map(|setting| (language, setting)));
    let series = cases.map(|(language, setting)| {
        let ratios = pass_time_ratios(&Case::new(data, Some(language), setting)).unwrap_or_default();
        (format!("{}, {}", words::language(language), setting.as_str()), ratios)
    });
    let chart = plots::against_size(data, V4.marked(Axis::ratio("load-elimination time, sea / CFG")), series);
    figures::captioned(judged, "Each speck is a function; lines join the means of each tenth of the size range.", chart)
}
