//! Claims about the quality of the generated code.

use super::{Case, Claim, EVERY_LANGUAGE, Evidence, Judged, Notation, Setting, TWICE, figures};
use crate::chart::{Axis, Figure};
use crate::data::{Dataset, Measure, Pair, ProgramId};
use crate::format::{Language, metric, phase};
use crate::plots::{self, Quantity};
use crate::stats::{MARGIN, Threshold};

const SPILLS: Measure<'_> = Measure::new(metric::SPILLS, phase::TOTAL);
const RELOADS: Measure<'_> = Measure::new(metric::RELOADS, phase::TOTAL);

fn spills_by_program(data: &Dataset, judged: &Judged) -> Option<Figure> {
    let pairs = [Setting::AtBest, Setting::AsBuilt].map(|setting| Case::new(data, Language::Wasm, setting).pair());
    let quantities: Vec<(String, Quantity<'_>)> = (pairs.into_iter().flatten())
        .map(|pair| {
            let ratio = move |program| data.ratio(program, pair, SPILLS).filter(|_| is_optimised(data, program));
            (data.pair_label(pair), Box::new(ratio) as Quantity<'_>)
        })
        .collect();
    let chart = plots::by_program(data, Language::Wasm, V7.marked(Axis::ratio(V7.quantity)), &quantities);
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
    figure: spills_by_program,
};

/// Modules that are shipped are optimised, so only those known not to be are left out.
fn is_optimised(data: &Dataset, program: ProgramId) -> bool {
    let program = &data.programs[program];
    program.info.optimised != Some(false) && program.role != crate::format::Role::Generated
}

pub(super) const V9: Claim = Claim {
    id: "V9",
    statement: "The scheduler must undo value numbering",
    quantity: "run time of the sea, cloning off / on",
    threshold: Threshold::RatioAtLeast(MARGIN),
    notation: Notation::Times,
    languages: EVERY_LANGUAGE,
    settings: TWICE,
    evidence: |case| {
        let mean = case.compare(without_cloning(case)?, Measure::RUN_TIME, &[SPILLS, Measure::CODE_SIZE])?;
        Some(Evidence { objection: Some("the claim is about single programs, which a mean hides"), ..mean })
    },
    figure: |data, judged| {
        let rows = [("run time", Measure::RUN_TIME), ("spills", SPILLS), ("code size", Measure::CODE_SIZE)];
        figures::measures(data, judged, without_cloning, &rows)
    },
};

fn without_cloning(case: &Case<'_>) -> Option<Pair> {
    Pair::of(case.data.variant(case.setting.presets().0, &[("clone", "false")]), case.sea())
}
