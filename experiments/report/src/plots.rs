//! The kinds of chart that several parts of the report share.

use crate::chart::{Axis, Chart, MAX_SERIES, Mark, Point, Row, RowChart, ScatterChart, Trace};
use crate::data::{Dataset, PipelineId, ProgramId};
use crate::format::metric::Unit;
use crate::format::{Language, Role};
use crate::functions::{self, SIZE_TITLE, Sized};
use crate::stats::{Estimate, Series};
use crate::words;

/// More rows than this do not fit a page.
const MAX_ROWS: usize = 48;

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
        chart.group(
            &heading,
            rows.into_iter().map(|(_, program, values)| Row::new(&data.programs[program].info.name, values)),
        );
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
        Trace {
            label,
            points: tenths
                .map(|tenth| Point { x: Estimate::exact(tenth.size), y: Estimate::exact(tenth.mean.value) })
                .collect(),
            cloud: functions.iter().map(|function| (function.size, function.series.median())).collect(),
        }
    };
    let traces = series.into_iter().take(MAX_SERIES).map(trace).collect();
    Chart::Scatter(ScatterChart { x: Axis::logarithmic(SIZE_TITLE, Unit::Count), y, traces })
}
