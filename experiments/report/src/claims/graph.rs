//! Claims about the shape and the size of the graph. They rest on counters, which repeat exactly.

use super::{Case, Claim, EVERY_LANGUAGE, Evidence, Judged, Notation, ON_SON, Setting, TWICE, figures};
use crate::chart::{Axis, Figure, Guide, Mark};
use crate::data::{Dataset, Measure, PipelineId, ProgramId};
use crate::format::metric::{self, Unit};
use crate::format::phase;
use crate::stats::{Estimate, Series, Threshold};
use crate::{functions, plots, words};

pub(super) const V5: Claim = Claim {
    id: "V5",
    statement: "Most nodes end up on the effect or control chain",
    quantity: "live nodes that are pinned when optimisation ends",
    threshold: Threshold::AtLeast(0.5),
    notation: Notation::Percent,
    languages: EVERY_LANGUAGE,
    settings: TWICE,
    evidence: |case| {
        let optimising: Vec<&str> = optimising_phases(case.data);
        let share = |pipeline: Option<PipelineId>, phases: &[&str]| {
            case.share(|program| pinned_share(case.data, program, pipeline?, phases))
        };
        Some(
            share(case.sea(), &optimising)?
                .beside_share("after building", share(case.sea(), &[phase::BUILD]))
                .beside_share("not pure in the CFG", share(case.cfg(), &optimising)),
        )
    },
    figure: pinned_figure,
};

fn optimising_phases(data: &Dataset) -> Vec<&str> {
    let censuses = data.by_phase(Measure::new(metric::PINNED, ""));
    censuses.iter().map(|measure| measure.phase).filter(|phase| phase::is_optimising(phase)).collect()
}

/// After the last of `phases` that took a census.
fn pinned_share(data: &Dataset, program: ProgramId, pipeline: PipelineId, phases: &[&str]) -> Option<Series> {
    phases.iter().rev().find_map(|phase| {
        let count = |metric| data.series(program, pipeline, Measure::new(metric, phase));
        let share =
            count(metric::PINNED)?.pair(count(metric::FLOATING)?, |pinned, floating| pinned / (pinned + floating));
        share.filter(|share| share.values().all(f64::is_finite))
    })
}

fn pinned_figure(data: &Dataset, judged: &Judged) -> Option<Figure> {
    let axis: Axis = V5.marked(Axis::share("live nodes that are pinned"));
    let labels: [&str; 2] = ["after building", "after optimising"];
    let optimising: Vec<&str> = optimising_phases(data);
    let mean = |programs: &[ProgramId], pipeline: PipelineId, label: &str| -> Option<Estimate> {
        let phases: &[&str] = if label == labels[0] { &[phase::BUILD] } else { &optimising };
        let shares = programs.iter().filter_map(|&program| pinned_share(data, program, pipeline, phases));
        data.bootstrap().mean_share(&shares.collect::<Vec<_>>())
    };
    let chart = plots::by_row(data, (axis, Mark::Dot), &figures::rivals(data), &labels, mean);
    figures::captioned(judged, "Means over the programs, with 95% intervals.", chart)
}

pub(super) const C3: Claim = Claim {
    id: "C3",
    statement: "A compact sea stays in L1 or L2",
    quantity: "functions with a working set of at most 512 KiB",
    threshold: Threshold::AtLeast(0.95),
    notation: Notation::Percent,
    languages: EVERY_LANGUAGE,
    settings: ON_SON,
    evidence: |case| {
        let wide: Option<PipelineId> = case.hobbled("layout");
        Some(
            share_within(case, case.sea(), L2_BYTES)?
                .beside_share("within 32 KiB", share_within(case, case.sea(), L1_BYTES))
                .beside_share("with wide nodes, within 512 KiB", share_within(case, wide, L2_BYTES))
                .beside_share("with wide nodes, within 32 KiB", share_within(case, wide, L1_BYTES)),
        )
    },
    figure: working_set_figure,
};

const L1_BYTES: f64 = 32.0 * 1024.0;
const L2_BYTES: f64 = 512.0 * 1024.0;
const WORKING_SET: Measure<'_> = Measure::new(metric::WORKING_SET, phase::MIDDLE);

fn share_within(case: &Case<'_>, pipeline: Option<PipelineId>, bytes: f64) -> Option<Evidence> {
    case.share(|program| {
        let functions = case.data.functions(program, pipeline?, WORKING_SET)?;
        let within: usize = functions.values().filter(|series| series.median() <= bytes).count();
        Series::new(vec![(0, within as f64 / functions.len() as f64)], true)
    })
}

fn working_set_figure(data: &Dataset, judged: &Judged) -> Option<Figure> {
    let guide = Guide { value: L2_BYTES, label: format!("claim: {} below", C3.bound()) };
    let axis: Axis = Axis::logarithmic("working set", Unit::Bytes).with_guide(guide);
    let series = EVERY_LANGUAGE.iter().flat_map(|&language| {
        let case = Case::new(data, language, Setting::AtBest);
        [(case.sea(), "compact"), (case.hobbled("layout"), "wide")].map(|(pipeline, label)| {
            let functions = pipeline.map(|pipeline| {
                functions::collect(data, case.programs.iter().copied(), pipeline, |program, function| {
                    data.function_series(program, pipeline, WORKING_SET, function).cloned()
                })
            });
            (format!("{}, {label}", words::language(language)), functions.unwrap_or_default())
        })
    });
    let reading = "Each speck is a function; lines join the means of each tenth of the size range.";
    figures::captioned(judged, reading, plots::against_size(data, axis, series))
}
