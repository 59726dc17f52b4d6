//! Claims about the checks that optimisation removes.

use super::graph::loads_moved;
use super::{Case, Claim, Evidence, Notation, ON_SON, Setting, Side, WITH_OBJECTS, figures};
use crate::data::{Measure, PipelineId, ProgramId, SON, TURBOFAN};
use crate::format::{Language, metric, phase};
use crate::stats::{Estimate, Threshold};
use crate::{plots, words};

const EXECUTED: Measure<'_> = Measure::new(metric::CHECKS_EXECUTED, phase::RUN);
/// How many of a workload's programs the figure of C6 shows.
const MOST_DRAWN: usize = 24;

const FLOATING: &[(&str, &str)] = &[("casts", "true"), ("overflow_checks", "floating")];
const PINNED: &[(&str, &str)] = &[("casts", "true"), ("overflow_checks", "pinned")];

pub(super) const V8: Claim = Claim {
    id: "V8",
    statement: "Floating checks defeat typing by branches",
    quantity: "checks executed, with overflow checks floating / pinned and typed",
    threshold: Threshold::RatioAtLeast(1.1),
    notation: Notation::Times,
    is_late: true,
    languages: &[Language::Js],
    settings: &[
        (Setting::AsBuilt, &[Side::with(TURBOFAN, FLOATING), Side::with(TURBOFAN, PINNED)]),
        (Setting::AtBest, &[Side::with(SON, FLOATING), Side::with(SON, PINNED)]),
    ],
    metrics: &["checks"],
    evidence: |case| {
        let overflow: Measure<'_> = Measure::new(metric::OVERFLOW_CHECKS_EXECUTED, phase::RUN);
        Some(case.with_ratios(case.ratio(case.pair(), EXECUTED)?, &[overflow, Measure::RUN_TIME]))
    },
    figure: figures::values,
};

pub(super) const C4: Claim = Claim {
    id: "C4",
    statement: "Casts let checks fold and loads float",
    quantity: "checks executed, with Casts / with checks pinned by control",
    threshold: Threshold::RatioAtMost(0.9),
    notation: Notation::Times,
    is_late: true,
    languages: WITH_OBJECTS,
    settings: &[(Setting::AtBest, &[Side::of(SON), Side::with(SON, &[("casts", "false")])])],
    metrics: &["checks", "counters"],
    evidence: |case| {
        // In a folder without the switch `overflow_checks`, Casts carried only ranges and no guarded load floated.
        case.sea(PINNED)?;
        let evidence: Evidence = (case.ratio(case.pair(), EXECUTED)?)
            .beside("loads moved with Casts", loads_moved(case, case.sides[0]))
            .beside("loads moved without", loads_moved(case, case.sides[1]));
        Some(case.with_ratios(evidence, &[Measure::RUN_TIME]))
    },
    figure: figures::values,
};

pub(super) const C5: Claim = Claim {
    id: "C5",
    statement: "Constant propagation removes nine casts in ten",
    quantity: "null and type checks that are built and then removed",
    threshold: Threshold::Above(0.9),
    notation: Notation::Percent,
    is_late: true,
    languages: &[Language::WasmGc],
    settings: ON_SON,
    metrics: &["counters"],
    evidence: |case| {
        let removed = |pipeline: Option<PipelineId>| {
            case.share(|program| {
                let count = |metric: &str, phase: &str| case.count(program, pipeline?, metric, phase);
                let left: f64 = count(metric::TYPE_CHECKS_LEFT, phase::HANDOVER).unwrap_or_default();
                Some(1.0 - left / count(metric::TYPE_CHECKS_BUILT, phase::MIDDLE)?)
            })
        };
        Some(
            removed(case.sea(&[]))?
                .beside("without constant propagation", removed(case.sea(&[("constant_propagation", "false")])))
                .beside("without Casts", removed(case.sea(&[("casts", "false")])))
                .beside("the CFG", removed(case.cfg())),
        )
    },
    figure: figures::values,
};

pub(super) const C6: Claim = Claim {
    id: "C6",
    statement: "Range-check elimination removes nearly all",
    quantity: "executed range checks that it removes, by program",
    threshold: Threshold::AtLeast(0.9),
    notation: Notation::Percent,
    is_late: true,
    languages: WITH_OBJECTS,
    settings: &[(Setting::AtBest, &[Side::of(SON), Side::with(SON, &[("range_check_elimination", "false")])])],
    metrics: &["checks"],
    evidence: range_checks,
    figure: figures::values,
};

/// A program that executes no range check without the pass has no share.
fn range_checks(case: &Case<'_>) -> Option<Evidence> {
    let counts = |program: ProgramId| -> Option<[f64; 2]> {
        let count = |side: PipelineId| case.count(program, side, metric::RANGE_CHECKS_EXECUTED, phase::RUN);
        Some([count(case.sides[0])?, count(case.sides[1]).filter(|&without| without > 0.0)?])
    };
    let removed = |program: ProgramId| counts(program).map(|[with, without]| 1.0 - with / without);
    let evidence: Evidence = case.share(removed)?;
    let row = |&it: &ProgramId| Some((case.name(it).to_owned(), Estimate::exact(removed(it)?.max(0.0))));
    let mut rows: Vec<(String, Estimate)> = case.programs.iter().filter_map(row).collect();
    rows.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
    let meeting: Vec<&str> =
        rows.iter().filter(|row| row.1.value >= C6.threshold.bound()).map(|row| row.0.as_str()).collect();
    let tally: String = match meeting.len() {
        0 => "no single program meets the threshold".to_owned(),
        count => format!("the threshold is met by {}: {}", words::count(count, "program"), words::some_of(meeting, 8)),
    };
    let [with, without] =
        [0, 1].map(|side| case.programs.iter().filter_map(|&it| Some(counts(it)?[side])).sum::<f64>());
    plots::extremes(&mut rows, MOST_DRAWN, "");
    let pooled: String = format!("of all programs' checks together {}", words::percent(1.0 - with / without));
    Some(evidence.note(tally).note(pooled).in_figure(rows))
}
