//! Claims about the shape of the graph and the walks over it. All rest on counters, which repeat exactly.

use super::{BOTH, Case, Claim, Evidence, Judged, Notation, ON_SON, Setting, TWICE, figures};
use crate::chart::{Axis, Figure, Guide, Mark};
use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId};
use crate::format::metric::{self, Source, Unit};
use crate::format::phase;
use crate::functions::{self, Sized};
use crate::stats::{Estimate, MARGIN, Series, Threshold, Verdict};
use crate::{plots, words};

const VISITS: Measure<'_> = Measure::new(metric::VISITS, phase::MIDDLE);

/// The phases in which `metric` was counted and that `keep` accepts.
fn phases<'a>(data: &'a Dataset, metric: &str, keep: fn(&str) -> bool) -> Vec<&'a str> {
    data.by_phase(Measure::new(metric, "")).iter().map(|measure| measure.phase).filter(|phase| keep(phase)).collect()
}

/// One counter over another, each summed over `phases`.
fn quotient(data: &Dataset, at: (ProgramId, PipelineId), metrics: [&str; 2], phases: &[&str]) -> Option<Series> {
    let [numerator, denominator] = metrics.map(|metric| {
        let parts = phases.iter().filter_map(|phase| data.series(at.0, at.1, Measure::new(metric, phase)));
        parts.cloned().reduce(|sum, part| sum.plus(&part).unwrap_or(sum))
    });
    numerator?.over(&denominator?)
}

/// A counter's quotient by phase, for both seas and the CFG.
fn by_phase(
    data: &Dataset,
    judged: &Judged,
    axis: Axis,
    phases: &[&str],
    value: impl Fn(&[ProgramId], PipelineId, &str) -> Option<Estimate>,
) -> Option<Figure> {
    let chart = plots::by_row(data, (axis, Mark::Dot), &figures::rivals(data), phases, value);
    figures::captioned(judged, "Means over the programs, with 95% intervals.", chart)
}

pub(super) const V3: Claim = Claim {
    id: "V3",
    statement: "Only one visit in 20 changes a node",
    quantity: "visits for each change in the optimising phases",
    threshold: Threshold::AtLeast(20.0),
    notation: Notation::Plain,
    languages: BOTH,
    settings: TWICE,
    evidence: |case| {
        let optimising = phases(case.data, metric::VISITS, phase::is_optimising);
        let mean =
            |pipeline: Option<PipelineId>| visits_for_each_change(case.data, &case.programs, pipeline?, &optimising);
        Some(Evidence::new(mean(case.sea())?, Source::Counted).beside("in the CFG", mean(case.cfg())))
    },
    figure: |data, judged| {
        const ALL: &str = "all optimising phases";
        let optimising = phases(data, metric::VISITS, phase::is_optimising);
        let axis = V3.marked(Axis::logarithmic("visits for each change", Unit::Count));
        by_phase(data, judged, axis, &[&optimising[..], &[ALL]].concat(), |programs, pipeline, phase| {
            let single = [phase];
            visits_for_each_change(data, programs, pipeline, if phase == ALL { &optimising } else { &single })
        })
    },
};

fn visits_for_each_change(
    data: &Dataset,
    programs: &[ProgramId],
    pipeline: PipelineId,
    phases: &[&str],
) -> Option<Estimate> {
    data.mean_of(programs, |program| quotient(data, (program, pipeline), [metric::VISITS, metric::CHANGES], phases))
}

pub(super) const V5: Claim = Claim {
    id: "V5",
    statement: "Most nodes end up on the effect or control chain",
    quantity: "live nodes that are pinned when optimisation ends",
    threshold: Threshold::AtLeast(0.5),
    notation: Notation::Percent,
    languages: BOTH,
    settings: TWICE,
    evidence: |case| {
        let optimising = phases(case.data, metric::PINNED, phase::is_optimising);
        let share =
            |pipeline: Option<PipelineId>, phases: &[&str]| pinned_share(case.data, &case.programs, pipeline?, phases);
        Some(
            Evidence::new(share(case.sea(), &optimising)?, Source::Counted)
                .beside_share("after building", share(case.sea(), &[phase::BUILD]))
                .beside_share("not pure in the CFG", share(case.cfg(), &optimising)),
        )
    },
    figure: |data, judged| {
        let axis = V5.marked(Axis::share("live nodes that are pinned"));
        let (labels, optimising) =
            (["after building", "after optimising"], phases(data, metric::PINNED, phase::is_optimising));
        by_phase(data, judged, axis, &labels, |programs, pipeline, label| {
            pinned_share(data, programs, pipeline, if label == labels[0] { &[phase::BUILD] } else { &optimising })
        })
    },
};

/// After the last of `phases` that took a census.
fn pinned_share(data: &Dataset, programs: &[ProgramId], pipeline: PipelineId, phases: &[&str]) -> Option<Estimate> {
    let share = |program: ProgramId, phase: &str| {
        let count = |metric| data.series(program, pipeline, Measure::new(metric, phase));
        let share =
            count(metric::PINNED)?.pair(count(metric::FLOATING)?, |pinned, floating| pinned / (pinned + floating));
        share.filter(|share| share.values().all(f64::is_finite))
    };
    let shares = programs.iter().filter_map(|&program| phases.iter().rev().find_map(|phase| share(program, phase)));
    data.bootstrap().mean_share(&shares.collect::<Vec<_>>())
}

pub(super) const V6: Claim = Claim {
    id: "V6",
    statement: "Locality decays from phase to phase",
    quantity: "mean distance between visits in a pass over the whole graph, after optimising / after building",
    threshold: Threshold::RatioAtLeast(1.5),
    notation: Notation::Times,
    languages: BOTH,
    settings: TWICE,
    evidence: |case| {
        let decay = |pipeline: Option<PipelineId>| {
            case.data.mean_of(&case.programs, |program| {
                let at = (program, pipeline?);
                mean_distance(case.data, at, phase::HANDOVER)?.over(&mean_distance(case.data, at, phase::BUILD)?)
            })
        };
        Some(Evidence::new(decay(case.sea())?, Source::Counted).beside("in the CFG", decay(case.cfg())))
    },
    figure: |data, judged| {
        let axis = Axis::logarithmic("mean distance between visits", Unit::Bytes);
        let labels = ["after building", "after optimising"];
        by_phase(data, judged, axis, &labels, |programs, pipeline, label| {
            let phase = if label == labels[0] { phase::BUILD } else { phase::HANDOVER };
            data.mean_of(programs, |program| mean_distance(data, (program, pipeline), phase))
        })
    },
};

/// Each pass has its own way through the graph, so their own visits would not show decay alone.
fn mean_distance(data: &Dataset, at: (ProgramId, PipelineId), phase: &str) -> Option<Series> {
    quotient(data, at, [metric::WALK_DISTANCE, metric::WALK_STEPS], &[phase])
}

pub(super) const C1: Claim = Claim {
    id: "C1",
    statement: "Alias classes make effect chains sparse and cheap",
    quantity: "effect edges walked, split memory / one chain, with compile time no worse",
    threshold: Threshold::RatioAtMost(0.5),
    notation: Notation::Times,
    languages: BOTH,
    settings: ON_SON,
    evidence: |case| {
        let pair = split_over_chain(case)?;
        let time = case.ratio(pair, Measure::TOTAL_TIME);
        let at_most = time.map_or(Verdict::Inconclusive, |time| Threshold::AtMost(MARGIN).judge(&time));
        let evidence = case.compare(pair, EFFECT_EDGES, &[Measure::TOTAL_TIME, Measure::MIDDLE_TIME])?;
        Some(Evidence { at_most, source: Source::Measured, ..evidence })
    },
    figure: |data, judged| {
        let rows = [
            ("effect edges walked", EFFECT_EDGES),
            ("node visits", VISITS),
            ("middle-end time", Measure::MIDDLE_TIME),
            ("total compile time", Measure::TOTAL_TIME),
        ];
        figures::measures(data, judged, split_over_chain, &rows)
    },
};

const EFFECT_EDGES: Measure<'_> = Measure::new(metric::EFFECT_EDGES, phase::MIDDLE);

fn split_over_chain(case: &Case<'_>) -> Option<Pair> {
    Pair::of(case.sea(), case.hobbled("memory"))
}

pub(super) const C2: Claim = Claim {
    id: "C2",
    statement: "A worklist makes visiting order a non-issue",
    quantity: "the worklist's visits for each node, in the worst tenth of the size range",
    threshold: Threshold::AtMost(3.0),
    notation: Notation::Plain,
    languages: BOTH,
    settings: ON_SON,
    evidence: |case| {
        // Every tenth must meet the threshold, so the one with the worst verdict decides.
        let worst = |pipeline: Option<PipelineId>| {
            let tenths = functions::tenths(case.data, &visits_for_each_node(case, pipeline?));
            let verdict = |tenth: &functions::Tenth| C2.threshold.judge(&tenth.mean);
            tenths.into_iter().max_by(|a, b| verdict(a).cmp(&verdict(b)).then(a.mean.value.total_cmp(&b.mean.value)))
        };
        let tenth = worst(case.sea())?;
        Some(
            Evidence::new(tenth.mean, Source::Counted)
                .note(Some(format!("at about {:.0} operations", tenth.size)))
                .beside("from End with revisits", worst(case.hobbled("visit_order")).map(|tenth| tenth.mean)),
        )
    },
    figure: |data, judged| {
        let axis = C2.marked(Axis::logarithmic("visits for each node", Unit::Count));
        by_size(data, judged, axis, ("visit_order", ["worklist", "from End"]), visits_for_each_node)
    },
};

fn visits_for_each_node(case: &Case<'_>, pipeline: PipelineId) -> Vec<Sized> {
    functions::collect(case.data, case.all_programs(), pipeline, |program, function| {
        let count =
            |metric| case.data.function_series(program, pipeline, Measure::new(metric, phase::SIMPLIFY), function);
        count(metric::VISITS)?.over(count(metric::NODES_IN)?)
    })
}

/// A quantity of single functions on `son`, with and without one switch flipped.
fn by_size(
    data: &Dataset,
    judged: &Judged,
    axis: Axis,
    (switch, labels): (&str, [&str; 2]),
    quantity: fn(&Case<'_>, PipelineId) -> Vec<Sized>,
) -> Option<Figure> {
    let series = BOTH.iter().flat_map(|&language| {
        let case = Case::new(data, Some(language), Setting::AtBest);
        [(case.sea(), labels[0]), (case.hobbled(switch), labels[1])].map(|(pipeline, label)| {
            let functions = pipeline.map(|pipeline| quantity(&case, pipeline)).unwrap_or_default();
            (format!("{}, {label}", words::language(language)), functions)
        })
    });
    let reading = "Each speck is a function; lines join the means of each tenth of the size range.";
    figures::captioned(judged, reading, plots::against_size(data, axis, series))
}

pub(super) const C3: Claim = Claim {
    id: "C3",
    statement: "A compact sea stays in L1 or L2",
    quantity: "functions with a working set of at most 512 KiB",
    threshold: Threshold::AtLeast(0.95),
    notation: Notation::Percent,
    languages: BOTH,
    settings: ON_SON,
    evidence: |case| {
        let wide = case.hobbled("layout");
        Some(
            Evidence::new(share_within(case, case.sea(), L2_BYTES)?, Source::Counted)
                .beside_share("within 32 KiB", share_within(case, case.sea(), L1_BYTES))
                .beside_share("with wide nodes, within 512 KiB", share_within(case, wide, L2_BYTES))
                .beside_share("with wide nodes, within 32 KiB", share_within(case, wide, L1_BYTES)),
        )
    },
    figure: |data, judged| {
        let guide = Guide { value: L2_BYTES, label: format!("claim: {} below", C3.bound()) };
        let axis = Axis::logarithmic("working set", Unit::Bytes).with_guide(guide);
        by_size(data, judged, axis, ("layout", ["compact", "wide"]), |case, pipeline| {
            functions::collect(case.data, case.programs.iter().copied(), pipeline, |program, function| {
                case.data.function_series(program, pipeline, WORKING_SET, function).cloned()
            })
        })
    },
};

const L1_BYTES: f64 = 32.0 * 1024.0;
const L2_BYTES: f64 = 512.0 * 1024.0;
const WORKING_SET: Measure<'_> = Measure::new(metric::WORKING_SET, phase::MIDDLE);

fn share_within(case: &Case<'_>, pipeline: Option<PipelineId>, bytes: f64) -> Option<Estimate> {
    let share = |&program: &ProgramId| {
        let functions = case.data.functions(program, pipeline?, WORKING_SET)?;
        let within = functions.values().filter(|series| series.median() <= bytes).count();
        Series::new(vec![(0, within as f64 / functions.len() as f64)], true)
    };
    case.data.bootstrap().mean_share(&case.programs.iter().filter_map(share).collect::<Vec<_>>())
}
