//! Claims about sizes: of the graph in memory, and of the compilers' source.

use std::collections::BTreeMap;

use super::{Case, Claim, EVERY_LANGUAGE, Evidence, Judged, Notation, ON_SON, Setting, figures};
use crate::chart::{Axis, Figure, Guide};
use crate::data::{Dataset, Measure, PipelineId, SON};
use crate::format::metric::{self, Unit};
use crate::format::{Lines, phase};
use crate::stats::{Estimate, Series, Threshold};
use crate::{functions, plots, words};

pub(super) const V10: Claim = Claim {
    id: "V10",
    statement: "The CFG compiler is shorter",
    quantity: "lines of the IR's crate, sea / CFG",
    threshold: Threshold::RatioAtLeast(1.25),
    notation: Notation::Times,
    is_late: true,
    languages: &[],
    settings: &[(Setting::AtBest, &[])],
    metrics: &[],
    evidence: |case| {
        let lines: &BTreeMap<String, Lines> = &case.data.manifest.ir_lines;
        let (sea, cfg): (&Lines, &Lines) = (lines.get("sea")?, lines.get("cfg")?);
        let ratio = |sea: usize, cfg: usize| {
            (sea > 0 && cfg > 0).then(|| Evidence::new(Estimate::exact(sea as f64 / cfg as f64), Notation::Times, 0, 0))
        };
        Some(
            ratio(sea.own, cfg.own)?
                .note(format!("{} lines against {}", sea.own, cfg.own))
                .beside("with the V8-style models", ratio(sea.own + sea.models, cfg.own + cfg.models)),
        )
    },
    figure: figures::values,
};

const L1_BYTES: f64 = 32.0 * 1024.0;
const L2_BYTES: f64 = 512.0 * 1024.0;
const WORKING_SET: Measure<'_> = Measure::new(metric::WORKING_SET, phase::MIDDLE);
const WIDE: &[(&str, &str)] = &[("layout", "wide")];

pub(super) const C3: Claim = Claim {
    id: "C3",
    statement: "A compact sea fits in L2",
    quantity: "functions with a working set of at most 512 KiB",
    threshold: Threshold::AtLeast(0.95),
    notation: Notation::Percent,
    is_late: true,
    languages: EVERY_LANGUAGE,
    settings: ON_SON,
    metrics: &["functions"],
    evidence: |case| fitting(case, L2_BYTES),
    figure: working_set_figure,
};

pub(super) const C3_IN_L1: Claim = Claim {
    id: "C3-L1",
    statement: "A compact sea nearly always fits in L1",
    quantity: "functions with a working set of at most 32 KiB",
    evidence: |case| fitting(case, L1_BYTES),
    figure: figures::values,
    ..C3
};

fn fitting(case: &Case<'_>, bytes: f64) -> Option<Evidence> {
    let share = |pipeline: Option<PipelineId>, measure: Measure<'_>, is_weighted: bool| {
        case.share(|program| {
            let (mut within, mut all): (f64, f64) = (0.0, 0.0);
            for (&function, size) in case.data.functions(program, pipeline?, measure)? {
                let operations: Option<&Series> =
                    case.data.function_series(program, pipeline?, Measure::SIZE, function);
                let weight: f64 = if is_weighted { operations?.median() } else { 1.0 };
                within += if size.median() <= bytes { weight } else { 0.0 };
                all += weight;
            }
            Some(within / all)
        })
    };
    let sea: Option<PipelineId> = case.sea(&[]);
    Some(
        share(sea, WORKING_SET, false)?
            .beside("weighted by operations", share(sea, WORKING_SET, true))
            .beside("the graph alone", share(sea, Measure::new(metric::IR_BYTES, phase::MIDDLE), false))
            .beside("with wide nodes", share(case.sea(WIDE), WORKING_SET, false))
            .beside("the CFG", share(case.cfg(), WORKING_SET, false)),
    )
}

fn working_set_figure(data: &Dataset, _: &Judged) -> Option<Figure> {
    let guide = Guide { value: L2_BYTES, label: format!("claim: {} below", C3.bound()) };
    let axis: Axis = Axis::logarithmic("working set", Unit::Bytes).with_guide(guide);
    let series = data.languages().into_iter().flat_map(|language| {
        [(data.preset(SON), "compact"), (data.variant(SON, WIDE), "wide")].map(|(pipeline, label)| {
            let functions = pipeline.map(|pipeline| {
                functions::collect(data, data.benchmarks(language).into_iter(), pipeline, |program, function| {
                    data.function_series(program, pipeline, WORKING_SET, function).cloned()
                })
            });
            (format!("{}, {label}", words::language(language)), functions.unwrap_or_default())
        })
    });
    figures::captioned(&C3, figures::SPECKS, plots::against_size(data, axis, series))
}
