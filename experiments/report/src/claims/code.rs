//! Claims about the quality of the generated code.

use super::{BOTH, Case, Claim, Judged, Notation, ON_SON, Setting, TWICE, figures};
use crate::chart::Figure;
use crate::data::{Dataset, Measure, Pair, ProgramId};
use crate::format::{Language, metric, phase};
use crate::plots::{self, Quantity};
use crate::stats::{MARGIN, Threshold};

const SPILLS: Measure<'_> = Measure::new(metric::SPILLS, phase::TOTAL);
const RELOADS: Measure<'_> = Measure::new(metric::RELOADS, phase::TOTAL);
const CHECKS: Measure<'_> = Measure::new(metric::CHECKS_EXECUTED, phase::RUN);

/// The claim's own measure on each of the programs that `keep` accepts.
fn by_program(
    data: &Dataset,
    judged: &Judged,
    pair: fn(&Case<'_>) -> Option<Pair>,
    measure: Measure<'static>,
    keep: fn(&Dataset, ProgramId) -> bool,
) -> Option<Figure> {
    let settings =
        [Setting::AtBest, Setting::AsBuilt].into_iter().filter(|setting| judged.claim.settings.contains(setting));
    let quantities: Vec<(String, Quantity<'_>)> = settings
        .filter_map(|setting| pair(&Case::new(data, None, setting)))
        .map(|pair| {
            let ratio = move |program| data.ratio(program, pair, measure).filter(|_| keep(data, program));
            (data.pair_label(pair), Box::new(ratio) as Quantity<'_>)
        })
        .collect();
    let chart = plots::by_program(data, judged.claim.languages[0], figures::axis(judged), &quantities);
    figures::captioned(judged, "Counts are exact; the intervals of the means are over programs.", chart)
}

pub(super) const V7: Claim = Claim {
    id: "V7",
    statement: "The sea discards a good schedule that Wasm producers made",
    quantity: "spills on optimised input, sea / CFG",
    threshold: Threshold::RatioAtLeast(1.1),
    notation: Notation::Times,
    languages: &[Language::Wasm],
    settings: TWICE,
    evidence: |case| {
        let programs = case.programs.iter().copied().filter(|&program| is_optimised(case.data, program)).collect();
        Case { programs, ..*case }.compare(case.pair()?, SPILLS, &[RELOADS, Measure::RUN_TIME])
    },
    figure: |data, judged| by_program(data, judged, |case| case.pair(), SPILLS, is_optimised),
};

/// Modules that are shipped are optimised, so only those known not to be are left out.
fn is_optimised(data: &Dataset, program: ProgramId) -> bool {
    let program = &data.programs[program];
    program.info.optimised != Some(false) && program.role != crate::format::Role::Generated
}

pub(super) const V8: Claim = Claim {
    id: "V8",
    statement: "Floating checks defeat typing that depends on branches",
    quantity: "checks executed, sea / CFG",
    threshold: Threshold::RatioAtLeast(1.1),
    notation: Notation::Times,
    languages: &[Language::Js],
    settings: TWICE,
    evidence: |case| case.compare(case.pair()?, CHECKS, &[Measure::RUN_TIME]),
    figure: |data, judged| by_program(data, judged, |case| case.pair(), CHECKS, |_, _| true),
};

pub(super) const V9: Claim = Claim {
    id: "V9",
    statement: "The scheduler must undo value numbering",
    quantity: "run time of the sea, cloning off / on",
    threshold: Threshold::RatioAtLeast(MARGIN),
    notation: Notation::Times,
    languages: BOTH,
    settings: TWICE,
    evidence: |case| case.compare(without_cloning(case)?, Measure::RUN_TIME, &[SPILLS, Measure::CODE_SIZE]),
    figure: |data, judged| {
        let rows = [("run time", Measure::RUN_TIME), ("spills", SPILLS), ("code size", Measure::CODE_SIZE)];
        figures::measures(data, judged, without_cloning, &rows)
    },
};

fn without_cloning(case: &Case<'_>) -> Option<Pair> {
    Pair::of(case.data.variant(case.setting.presets().0, &[("clone", "false")]), case.sea())
}

pub(super) const C4: Claim = Claim {
    id: "C4",
    statement: "Guards as casts let checks fold and loads float",
    quantity: "checks executed, casts / checks pinned by control",
    threshold: Threshold::RatioAtMost(0.9),
    notation: Notation::Times,
    languages: &[Language::Js],
    settings: ON_SON,
    evidence: |case| case.compare(casts_over_pinned(case)?, CHECKS, &[Measure::RUN_TIME]),
    figure: |data, judged| by_program(data, judged, casts_over_pinned, CHECKS, |_, _| true),
};

fn casts_over_pinned(case: &Case<'_>) -> Option<Pair> {
    Pair::of(case.sea(), case.hobbled("casts"))
}
