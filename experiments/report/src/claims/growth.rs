//! Claims about how the work on a function depends on its size.

use std::collections::BTreeMap;

use super::{Case, Claim, EVERY_LANGUAGE, Evidence, Judged, Notation, Setting, Side, figures};
use crate::chart::{Axis, Figure};
use crate::data::{CFG, Dataset, Measure, Pair, PipelineId, ProgramId, SON, TURBOFAN, TURBOSHAFT};
use crate::format::metric::{self, Source};
use crate::format::{Language, phase};
use crate::stats::{Best, Difference, Estimate, Series, Threshold, Verdict, best_of};
use crate::{functions, plots, words};

const LOAD_TIME: Measure<'_> = Measure::new(metric::COMPILE_TIME, phase::LOAD_ELIMINATION);
/// V4 can fail only on a run that has a function of about 100,000 operations.
const NEARLY_LARGEST: f64 = 80_000.0;

/// The models' phases run the same reducers on both sides.
const V8_PHASES: &[(&str, &str)] = &[("phases", "v8")];
/// The CFG's copy would also remove checks, for which the sea has another phase.
const LOADS_ALONE: &[(&str, &str)] = &[("branch_elimination", "false")];

pub(super) const V4: Claim = Claim {
    id: "V4",
    statement: "CFG load elimination is up to 190× faster",
    quantity: "time of load elimination where the gap is widest, sea / CFG",
    threshold: Threshold::RatioAtLeast(100.0),
    notation: Notation::Times,
    is_late: true,
    languages: &[Language::Js],
    settings: &[
        (Setting::AsBuilt, &[Side::with(TURBOFAN, V8_PHASES), Side::with(TURBOSHAFT, V8_PHASES)]),
        (Setting::AtBest, &[Side::with(SON, LOADS_ALONE), Side::with(CFG, LOADS_ALONE)]),
    ],
    metrics: &["functions"],
    evidence: load_elimination,
    figure: load_elimination_figure,
};

/// The functions of one program whose sizes have the same number of digits.
struct SizeClass {
    program: ProgramId,
    largest: f64,
    /// Summed over the functions: the sea's, and the CFG's.
    times: [Series; 2],
}

fn function_times<'a>(case: &Case<'a>, program: ProgramId, function: u32) -> Option<[&'a Series; 2]> {
    let time = |side: PipelineId| case.data.function_series(program, side, LOAD_TIME, function);
    Some([time(case.sides[0])?, time(case.sides[1])?])
}

fn size_classes(case: &Case<'_>, program: ProgramId) -> Option<Vec<SizeClass>> {
    let mut classes: BTreeMap<u32, SizeClass> = BTreeMap::new();
    for (&function, size) in case.data.functions(program, case.sides[0], Measure::SIZE)? {
        let Some([sea, cfg]) = function_times(case, program, function) else { continue };
        let (size, digits): (f64, u32) = (size.median(), size.median().log10() as u32);
        let class: SizeClass = match classes.remove(&digits) {
            None => SizeClass { program, largest: size, times: [sea.clone(), cfg.clone()] },
            Some(SizeClass { largest, times, .. }) => {
                SizeClass { program, largest: largest.max(size), times: [times[0].plus(sea)?, times[1].plus(cfg)?] }
            }
        };
        classes.insert(digits, class);
    }
    Some(classes.into_values().collect())
}

fn load_elimination(case: &Case<'_>) -> Option<Evidence> {
    let classes = case.data.programs_in(Language::Js).filter_map(|program| size_classes(case, program)).flatten();
    let (classes, ratios): (Vec<SizeClass>, Vec<Estimate>) =
        classes.filter_map(|class| case.alone(class.times[0].over(&class.times[1])?).map(|it| (class, it))).unzip();
    let best: Best = best_of(&ratios, V4.threshold)?;
    let place = |class: &SizeClass| format!("{}, up to {} operations", case.name(class.program), class.largest);
    let real: Option<Evidence> = case.mean(|program| {
        let mut own = classes.iter().filter(|class| class.program == program).map(|class| class.times.clone());
        let first: [Series; 2] = own.next()?;
        let [sea, cfg] = own.try_fold(first, |sums, next| Some([sums[0].plus(&next[0])?, sums[1].plus(&next[1])?]))?;
        sea.over(&cfg)
    });
    let in_real = classes.iter().zip(&ratios).filter(|(class, _)| case.programs.contains(&class.program));
    let widest = in_real.max_by(|a, b| a.1.value.total_cmp(&b.1.value));
    let largest: f64 = classes.iter().map(|class| class.largest).fold(0.0, f64::max);
    let is_short: bool = best.verdict != Verdict::Holds && largest < NEARLY_LARGEST;
    // With few blocks no single ratio may pass Holm's correction. If their mean is above 1, one of them is too.
    let is_slower: bool = real.as_ref().is_some_and(|real| Difference::of(&real.estimate) == Difference::Higher);
    let verdict: Verdict =
        if best.verdict == Verdict::DoesNotHold && is_slower { Verdict::SmallerThanClaimed } else { best.verdict };
    let programs: usize = classes.chunk_by(|a, b| a.program == b.program).count();
    Some(
        Evidence::new(best.estimate, Notation::Times, programs, real.as_ref().map_or(0, |real| real.code_bases))
            .with_source(Source::Measured)
            .on_some(verdict)
            .note(format!("that is in {}", place(&classes[best.index])))
            .note(widest.map(|(class, it)| format!("widest in real code {} ({})", words::estimate(it), place(class))))
            .in_text("mean of the real programs", real)
            .note(format!("the largest function has {largest} operations"))
            .unless(is_short.then_some("no function nears 100,000 operations: add the corpus script-shapes")),
    )
}

fn load_elimination_figure(data: &Dataset, _: &Judged) -> Option<Figure> {
    let series = V4.settings.iter().rev().filter_map(|&(setting, sides)| {
        let case: Case<'_> = Case::new(data, Some(Language::Js), setting, sides)?;
        let ratios = functions::collect(data, data.programs_in(Language::Js), case.sides[0], |program, function| {
            function_times(&case, program, function).and_then(|[sea, cfg]| sea.over(cfg))
        });
        Some((setting.as_str().to_owned(), ratios))
    });
    let axis: Axis = figures::marked(&V4, Axis::ratio("time of load elimination, sea / CFG"));
    figures::captioned(&V4, figures::SPECKS, plots::against_size(data, axis, series))
}

/// The names of C2's sides.
const ORDERS: [&str; 4] = ["definitions first", "stack", "queue", "random"];
/// The factor by which the visits for each node may grow when a function is ten times as large.
const NO_GROWTH: Threshold = Threshold::AtMost(1.1);
/// A smaller function has no work for most passes, which would look like growth.
const FEWEST_NODES: f64 = 100.0;

pub(super) const C2: Claim = Claim {
    id: "C2",
    statement: "With a worklist, order does not matter",
    quantity: "middle-end time, the slowest of stack, queue and random order / the best order",
    threshold: Threshold::AtMost(1.25),
    notation: Notation::Times,
    is_late: true,
    languages: EVERY_LANGUAGE,
    settings: &[(
        Setting::AtBest,
        &[
            Side::of(SON),
            Side::with(SON, &[("visit_order", "stack")]),
            Side::with(SON, &[("visit_order", "queue")]),
            Side::with(SON, &[("visit_order", "random")]),
        ],
    )],
    metrics: &["compile-time", "functions"],
    evidence: visiting_orders,
    figure: figures::values,
};

fn visiting_orders(case: &Case<'_>) -> Option<Evidence> {
    let time = |order: usize, over: usize| {
        case.ratio(Pair { pipeline: case.sides[order], baseline: case.sides[over] }, Measure::MIDDLE_TIME)
    };
    let costs: Vec<f64> = (0..ORDERS.len()).map(|order| Some(time(order, 0)?.estimate.value)).collect::<Option<_>>()?;
    let by_cost = |a: &usize, b: &usize| costs[*a].total_cmp(&costs[*b]);
    let (best, worst): (usize, usize) = ((0..ORDERS.len()).min_by(by_cost)?, (1..ORDERS.len()).max_by(by_cost)?);
    let mut evidence: Evidence = time(worst, best)?.note(format!("the best order is {}", ORDERS[best]));
    for (order, name) in ORDERS.into_iter().enumerate().filter(|&(order, _)| order != best) {
        let ratio: Evidence = time(order, best)?;
        if order > 0 {
            evidence = evidence.provided(format!("the time in {name} order"), &ratio, C2.threshold);
        }
        evidence = evidence.beside(name, Some(ratio));
    }
    let mut label: &str = "visits for each node at ten times the size: ";
    for (name, &side) in ORDERS.into_iter().zip(&case.sides) {
        let Some(growth) = growth(case, side) else {
            return Some(
                evidence.unless(Some("growth is not measured: add the metrics functions, and large programs")),
            );
        };
        evidence = evidence.provided("the growth of visits", &growth, NO_GROWTH);
        evidence = evidence.in_text(format!("{}{name}", std::mem::take(&mut label)), Some(growth));
    }
    Some(evidence)
}

/// The slope of the visits for each node against the nodes, both as logarithms. Each function is compared with the
/// others of its own program, so that programs which differ in both do not look like growth.
fn growth(case: &Case<'_>, pipeline: PipelineId) -> Option<Evidence> {
    let [visits, nodes] = [metric::OPTIMISING_VISITS, metric::MOST_NODES].map(|it| Measure::new(it, phase::MIDDLE));
    let moments = |program: ProgramId| -> Option<[f64; 2]> {
        let point = |(&function, nodes): (&u32, &Series)| -> Option<[f64; 2]> {
            let visits: f64 = case.data.function_series(program, pipeline, visits, function)?.median();
            let nodes: f64 = nodes.median();
            (nodes >= FEWEST_NODES && visits > 0.0).then(|| [nodes.log10(), (visits / nodes).log10()])
        };
        let points: Vec<[f64; 2]> = case.data.functions(program, pipeline, nodes)?.iter().filter_map(point).collect();
        let mean = |of: &dyn Fn(&[f64; 2]) -> f64| points.iter().map(of).sum::<f64>() / points.len() as f64;
        let centre: f64 = mean(&|[x, _]| *x);
        (points.len() > 1).then(|| [mean(&|[x, y]| (x - centre) * y), mean(&|[x, _]| (x - centre).powi(2))])
    };
    case.pooled(moments, |[covariance, variance]| 10f64.powf(covariance / variance))
}
