//! The kinds of chart that several parts of the report share.

use crate::chart::{
    Axis, Chart, LabelledChart, LabelledPoint, MAX_SERIES, Mark, Point, Row, RowChart, ScatterChart, Speck, Trace,
};
use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId};
use crate::format::metric::Unit;
use crate::format::{Language, PipelineKind, Role};
use crate::functions::{self, SIZE_TITLE, Sized};
use crate::stats::{Estimate, Series};
use crate::words;

/// More rows than this do not fit a page.
const MAX_ROWS: usize = 62;

/// Gives one program's value of a quantity.
pub type Quantity<'a> = Box<dyn Fn(ProgramId) -> Option<Series> + 'a>;

/// Keeps the two ends of sorted rows that are too many, and says so in `heading`.
pub fn extremes<T>(rows: &mut Vec<T>, limit: usize, heading: &str) -> String {
    let count = rows.len();
    if count <= limit {
        return heading.to_owned();
    }
    rows.drain(limit / 2..count - limit / 2);
    format!("{heading} (the {} extremes of {count})", rows.len())
}

/// A row for each program, sorted by the first quantity that it has, and the geometric means below.
pub fn by_program(data: &Dataset, language: Language, axis: Axis, quantities: &[(String, Quantity<'_>)]) -> Chart {
    let mut chart = RowChart::new(axis, Mark::Dot, quantities.iter().map(|(label, _)| label.clone()));
    let means = |programs: &[ProgramId]| -> Vec<Option<Estimate>> {
        quantities.iter().map(|(_, quantity)| data.mean_of(programs, quantity)).collect()
    };
    let with_role = |role: Role| data.programs_in(language).filter(move |&program| data.programs[program].role == role);
    let mut room = MAX_ROWS;
    for (role, heading) in [(Role::Benchmark, "Programs"), (Role::HeldOut, "Held out"), (Role::Generated, "Generated")]
    {
        let first = |values: &[Option<Estimate>]| values.iter().flatten().next().map(|estimate| estimate.value);
        let rows = with_role(role).map(|program| (program, means(&[program])));
        let mut rows: Vec<_> = rows.filter_map(|(program, values)| Some((first(&values)?, program, values))).collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let heading = extremes(&mut rows, room.max(8), heading);
        room = room.saturating_sub(rows.len());
        let row = |(_, program, values): (f64, ProgramId, Vec<Option<Estimate>>)| {
            let name: &str = &data.programs[program].info.name;
            Row::new(name, values).of_program(name)
        };
        chart.group(&heading, rows.into_iter().map(row));
    }
    let held_out: Vec<_> = with_role(Role::HeldOut).collect();
    let summary = [Row::new("held out", means(&held_out)), Row::new("all", means(&data.benchmarks(language))).bold()];
    chart.group("Geometric mean", summary);
    Chart::Rows(chart)
}

/// A row for each of `labels` under each language, and a series for each pipeline.
pub fn by_row(
    data: &Dataset,
    (axis, mark): (Axis, Mark),
    pipelines: &[PipelineId],
    labels: &[&str],
    value: impl Fn(&[ProgramId], PipelineId, &str) -> Option<Estimate>,
) -> Chart {
    let mut chart = RowChart::new(axis, mark, pipelines.iter().map(|&pipeline| data.name(pipeline).to_owned()));
    for language in data.languages() {
        let programs = data.benchmarks(language);
        let row = |&label: &&str| Row::new(label, pipelines.iter().map(|&pipeline| value(&programs, pipeline, label)));
        chart.group(words::language(language), labels.iter().map(row));
    }
    Chart::Rows(chart)
}

/// Every function as a speck, and a line through the mean of each tenth of the range of sizes.
pub fn against_size(data: &Dataset, y: Axis, series: impl IntoIterator<Item = (String, Vec<Sized>)>) -> Chart {
    let trace = |(label, functions): (String, Vec<Sized>)| {
        let tenths = functions::tenths(data, &functions).into_iter();
        let speck = |function: &Sized| Speck {
            x: function.size,
            y: function.series.median(),
            program: data.programs[function.program].info.name.clone(),
            function: data.function_name(function.function),
        };
        Trace {
            label,
            points: tenths.map(|tenth| Point { x: Estimate::exact(tenth.size), y: tenth.mean }).collect(),
            cloud: functions.iter().map(speck).collect(),
        }
    };
    let traces = series.into_iter().take(MAX_SERIES).map(trace).collect();
    Chart::Scatter(ScatterChart { x: Axis::logarithmic(SIZE_TITLE, Unit::Count), y, traces })
}

/// The ratio of `measure` for each function of `programs`.
pub fn function_ratios(data: &Dataset, programs: &[ProgramId], pair: Pair, measure: Measure<'_>) -> Vec<Sized> {
    functions::collect(data, programs.iter().copied(), pair.baseline, |program, function| {
        let side = |pipeline: PipelineId| data.function_series(program, pipeline, measure, function);
        side(pair.pipeline)?.over(side(pair.baseline)?)
    })
}

/// Those of `programs` that every pipeline has data on, leaving aside pipelines that have none at all.
pub fn common_programs(
    programs: &[ProgramId],
    pipelines: &[PipelineId],
    has: impl Fn(ProgramId, PipelineId) -> bool,
) -> Vec<ProgramId> {
    let measured: Vec<_> =
        pipelines.iter().filter(|&&pipeline| programs.iter().any(|&program| has(program, pipeline))).collect();
    programs.iter().copied().filter(|&program| measured.iter().all(|&&pipeline| has(program, pipeline))).collect()
}

/// One phase of `pipeline` as a share of the `total` of `reference`, so that bars compare across pipelines and small
/// programs weigh as much as large ones.
pub fn phase_share(
    data: &Dataset,
    programs: &[ProgramId],
    [pipeline, reference]: [PipelineId; 2],
    total: Measure<'_>,
    phase: &str,
) -> Option<Estimate> {
    let part = |program: ProgramId| data.series(program, pipeline, total.in_phase(phase));
    programs.iter().find_map(|&program| part(program))?;
    let share = |&program: &ProgramId| {
        let whole = data.series(program, reference, total).filter(|whole| whole.values().all(|value| value > 0.0))?;
        // A phase that did not run for this program cost it nothing.
        part(program).map_or(Some(whole.map(|_| 0.0)), |part| part.pair(whole, |part, whole| part / whole))
    };
    data.bootstrap().mean(&programs.iter().filter_map(share).collect::<Vec<_>>())
}

/// A labelled point for each pair, at its `mean` in two measures. A pipeline over itself is at 1, and one that lacks the
/// first measure is a line.
pub fn trade_off<'m>(
    data: &Dataset,
    [(x, across), (y, up)]: [(Axis, Measure<'m>); 2],
    pairs: &[(String, Pair)],
    mean: impl Fn(Pair, Measure<'m>) -> Option<Estimate>,
) -> Chart {
    let point = |&(ref label, pair): &(String, Pair)| {
        let mean = |measure| if pair == pair.reversed() { Some(Estimate::exact(1.0)) } else { mean(pair, measure) };
        let info = &data.pipelines[pair.pipeline];
        let family: usize = match (info.kind, info.switches.get("ir").map(String::as_str)) {
            (PipelineKind::Shoreline, Some("sea")) => 0,
            (PipelineKind::Shoreline, Some("cfg")) => 1,
            (PipelineKind::Shoreline, _) => 2,
            _ => 3,
        };
        Some(LabelledPoint { label: label.clone(), family, x: mean(across), y: mean(up)? })
    };
    let mut points: Vec<LabelledPoint> = pairs.iter().filter_map(point).collect();
    if !points.iter().any(|point| point.x.is_some_and(|x| x.programs > 0)) {
        points.clear();
    }
    let families: Vec<String> = ["sea of nodes", "CFG", "other IR", "peer"].map(String::from).into();
    Chart::Labelled(LabelledChart { x, y, families, points })
}
