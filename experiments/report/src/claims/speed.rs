//! Claims about the time and the cache misses of compilation.

use super::{Case, Claim, EVERY_LANGUAGE, Evidence, Notation, TWICE, figures};
use crate::data::{Dataset, Measure};
use crate::format::metric;
use crate::format::phase::{self, Stage};
use crate::stats::Threshold;
use crate::words;

pub(super) const V1: Claim = Claim {
    id: "V1",
    statement: "The CFG compiles in half the time",
    quantity: "total compile time, sea / CFG",
    threshold: Threshold::RatioAtLeast(2.0),
    notation: Notation::Times,
    languages: EVERY_LANGUAGE,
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
    languages: EVERY_LANGUAGE,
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
