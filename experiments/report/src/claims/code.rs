//! Claims about the quality of the generated code.

use super::{Case, Claim, EVERY_LANGUAGE, Evidence, Notation, RIVALS, Setting, Side, figures};
use crate::data::{Measure, PipelineId, ProgramId, SON, TURBOFAN};
use crate::format::metric::{self, Source};
use crate::format::{Language, phase};
use crate::stats::{Best, Estimate, MARGIN, Threshold, best_of};
use crate::words;

const SPILLS: Measure<'_> = Measure::new(metric::SPILLS, phase::TOTAL);
/// How many of a workload's programs the figure of V9 shows.
const MOST_DRAWN: usize = 5;

pub(super) const V7: Claim = Claim {
    id: "V7",
    statement: "The sea discards the producer's schedule",
    quantity: "spills, pooled over optimised programs, sea / CFG",
    threshold: Threshold::RatioAtLeast(1.1),
    notation: Notation::Times,
    is_late: true,
    languages: &[Language::Wasm],
    settings: RIVALS,
    metrics: &["size", "run-cache"],
    evidence: spills,
    figure: figures::values,
};

/// Modules that are shipped are optimised, so only those known not to be are left out.
fn spills(case: &Case<'_>) -> Option<Evidence> {
    let is_optimised = |&program: &ProgramId| case.data.programs[program].info.optimised != Some(false);
    let case: Case<'_> = case.on(case.programs.iter().copied().filter(is_optimised).collect());
    let pooled = |metric: &str| {
        let count = |program: ProgramId, side: PipelineId| case.count(program, side, metric, phase::TOTAL);
        case.pooled(|it| Some([count(it, case.sides[0])?, count(it, case.sides[1])?]), |[sea, cfg]| sea / cfg)
    };
    let executed = case.data.instructions_in(Measure::RUN_TIME).and_then(|it| case.ratio(case.pair(), it));
    let absence: Option<String> = executed.is_none().then(|| "instructions executed need the metrics run-cache".into());
    Some(
        pooled(metric::SPILLS)?
            .beside("instructions executed", executed)
            .beside("reloads, pooled", pooled(metric::RELOADS))
            .beside("run time", case.ratio(case.pair(), Measure::RUN_TIME))
            .note(absence),
    )
}

pub(super) const V9: Claim = Claim {
    id: "V9",
    statement: "The scheduler must undo value numbering",
    quantity: "run time of the program that loses most, cloning off / on",
    threshold: Threshold::RatioAbove(MARGIN),
    notation: Notation::Times,
    is_late: true,
    languages: EVERY_LANGUAGE,
    settings: &[
        (Setting::AsBuilt, &[Side::with(TURBOFAN, &[("clone", "false")]), Side::of(TURBOFAN)]),
        (Setting::AtBest, &[Side::with(SON, &[("clone", "false")]), Side::of(SON)]),
    ],
    metrics: &["run"],
    evidence: cloning,
    figure: figures::values,
};

fn cloning(case: &Case<'_>) -> Option<Evidence> {
    let mean: Evidence = case.ratio(case.pair(), Measure::RUN_TIME)?;
    let alone = |&program: &ProgramId| -> Option<(String, Estimate)> {
        Some((case.name(program).to_owned(), case.alone(case.data.ratio(program, case.pair(), Measure::RUN_TIME)?)?))
    };
    let mut programs: Vec<(String, Estimate)> = case.programs.iter().filter_map(alone).collect();
    programs.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
    let ratios: Vec<Estimate> = programs.iter().map(|&(_, ratio)| ratio).collect();
    let best: Best = best_of(&ratios, V9.threshold)?;
    let slower: String = words::some_of(best.meeting.iter().map(|&index| programs[index].0.as_str()), MOST_DRAWN);
    let evidence: Evidence = Evidence::new(best.estimate, Notation::Times, programs.len(), mean.code_bases)
        .with_source(Source::Measured)
        .on_some(best.verdict)
        .note(format!("that is {}", programs[best.index].0))
        .note((!slower.is_empty()).then(|| format!("past the threshold after Holm's correction: {slower}")))
        .in_figure(programs.into_iter().take(MOST_DRAWN))
        .beside("mean run time", Some(mean));
    Some(case.with_ratios(evidence, &[SPILLS, Measure::CODE_SIZE]))
}
