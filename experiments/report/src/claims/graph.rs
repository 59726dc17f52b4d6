//! Claims about the shape of the graph and the work on it. They rest on counters, which repeat exactly.

use super::{BOTH_SEAS, Case, Claim, EVERY_LANGUAGE, Evidence, Notation, figures};
use crate::data::{PipelineId, ProgramId};
use crate::format::metric::{self, Source};
use crate::format::{Language, phase};
use crate::stats::Threshold;

/// The phase under which the graph is counted as optimisation left it.
const OPTIMISED: &str = phase::HANDOVER;

pub(super) const V3: Claim = Claim {
    id: "V3",
    statement: "One visit in 20 changes a node",
    quantity: "visits of the peephole reducers for each change",
    threshold: Threshold::AtLeast(20.0),
    notation: Notation::Number,
    is_late: true,
    languages: &[Language::Js],
    settings: BOTH_SEAS,
    metrics: &["counters"],
    evidence: |case| {
        let visits = |pipeline: Option<PipelineId>, skips_building: bool| {
            case.mean_quotient(|program| {
                let count = |metric: &str| {
                    let building = case.count(program, pipeline?, metric, phase::BUILD).filter(|_| skips_building);
                    Some(case.count(program, pipeline?, metric, phase::MIDDLE)? - building.unwrap_or_default())
                };
                Some(count(metric::PEEPHOLE_VISITS)? / count(metric::PEEPHOLE_CHANGES)?)
            })
        };
        Some(
            visits(case.sea(&[]), false)?
                .beside("the CFG", visits(case.cfg(), false))
                .beside("the sea after building", visits(case.sea(&[]), true))
                .beside("the CFG after building", visits(case.cfg(), true)),
        )
    },
    figure: figures::values,
};

pub(super) const V5: Claim = Claim {
    id: "V5",
    statement: "Most nodes are on a chain",
    quantity: "live nodes with an effect or control input, when optimisation ends",
    threshold: Threshold::Above(0.5),
    notation: Notation::Percent,
    is_late: true,
    languages: EVERY_LANGUAGE,
    settings: BOTH_SEAS,
    metrics: &["counters"],
    evidence: |case| {
        let share = |pipeline: Option<PipelineId>, moment: &str, counts_phis: bool| {
            case.share(|program| {
                let count = |metric: &str| case.count(program, pipeline?, metric, moment);
                let left_out: f64 = count(metric::PHI_NODES).filter(|_| !counts_phis).unwrap_or_default();
                Some((count(metric::CHAIN_NODES)? - left_out) / (count(metric::GRAPH_NODES)? - left_out))
            })
        };
        Some(
            share(case.sea(&[]), OPTIMISED, true)?
                .beside("without phis and projections", share(case.sea(&[]), OPTIMISED, false))
                .beside("after building", share(case.sea(&[]), phase::BUILD, true))
                .beside("not pure in the CFG", share(case.cfg(), OPTIMISED, true)),
        )
    },
    figure: figures::values,
};

pub(super) const V6: Claim = Claim {
    id: "V6",
    statement: "Locality decays",
    quantity: "misses for each visit of one walk, after optimising / after building",
    threshold: Threshold::RatioAtLeast(1.5),
    notation: Notation::Times,
    is_late: true,
    languages: EVERY_LANGUAGE,
    settings: BOTH_SEAS,
    metrics: &["counters"],
    evidence: |case| {
        let rate = |program: ProgramId, pipeline: Option<PipelineId>, misses: &str, moment: &str| -> Option<f64> {
            let count = |metric: &str| case.count(program, pipeline?, metric, moment);
            Some(count(misses)? / count(metric::GRAPH_NODES)?)
        };
        let decay = |side: Option<PipelineId>, misses: &str| {
            case.mean_quotient(|it| Some(rate(it, side, misses, OPTIMISED)? / rate(it, side, misses, phase::BUILD)?))
        };
        let last = |side: Option<PipelineId>| case.mean_quotient(|it| rate(it, side, metric::WALK_MISSES, OPTIMISED));
        Some(
            decay(case.sea(&[]), metric::WALK_MISSES)?
                .with_source(Source::Simulated)
                .beside("the CFG", decay(case.cfg(), metric::WALK_MISSES))
                .repeated("with a prefetcher", decay(case.sea(&[]), metric::WALK_UNPREFETCHED_MISSES))
                .beside("the CFG with a prefetcher", decay(case.cfg(), metric::WALK_UNPREFETCHED_MISSES))
                .in_text("misses for each visit in the end, in the sea", last(case.sea(&[])))
                .in_text("in the CFG", last(case.cfg())),
        )
    },
    figure: figures::values,
};

pub(super) const V11: Claim = Claim {
    id: "V11",
    statement: "Loads rarely float",
    quantity: "loads that leave the block where the source had them",
    threshold: Threshold::Below(0.1),
    notation: Notation::Percent,
    is_late: true,
    languages: EVERY_LANGUAGE,
    settings: BOTH_SEAS,
    metrics: &["counters"],
    evidence: |case| {
        Some(loads_moved(case, case.sides[0])?.beside("the CFG", case.cfg().and_then(|cfg| loads_moved(case, cfg))))
    },
    figure: figures::values,
};

pub(super) fn loads_moved(case: &Case<'_>, pipeline: PipelineId) -> Option<Evidence> {
    case.share(|program| {
        let count = |metric: &str, phase: &str| case.count(program, pipeline, metric, phase);
        Some(count(metric::LOADS_MOVED, phase::MIDDLE)? / count(metric::LOADS, phase::HANDOVER)?)
    })
}
