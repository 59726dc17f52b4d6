//! The chart and the table of each kind of request.

use super::selection::{GEOMEAN, Selection};
use super::{Form, Kind, Order, Word};
use crate::chart::{Axis, Chart, MAX_SERIES, Mark, Row, RowChart};
use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId};
use crate::document::Table;
use crate::format::{Language, phase};
use crate::functions::{self, SIZE_TITLE, Sized};
use crate::stats::{Estimate, Series};
use crate::words::{self, NOTHING};
use crate::{Result, plots};

/// The names of more points than this find no room.
const MAX_POINTS: usize = 40;

/// Rows of values under headings, which can be drawn or tabulated.
struct Grid {
    /// What a row is of.
    row_title: &'static str,
    /// Each with its label and with the axis that shows its values.
    series: Vec<(String, Axis)>,
    mark: Mark,
    groups: Vec<(String, Vec<Row>)>,
    caption: String,
}

impl Grid {
    fn without_empty_series(mut self) -> Self {
        for series in (0..self.series.len()).rev() {
            if self.groups.iter().flat_map(|(_, rows)| rows).all(|row| row.values()[series].is_none()) {
                self.series.remove(series);
                self.groups.iter_mut().flat_map(|(_, rows)| rows).for_each(|row| row.remove_series(series));
            }
        }
        self
    }

    fn into_chart(self) -> Chart {
        let axis: Axis = self.series.first().map_or_else(|| Axis::ratio(""), |(_, axis)| axis.clone());
        let mut chart: RowChart = RowChart::new(axis, self.mark, self.series.into_iter().map(|(label, _)| label));
        self.groups.into_iter().for_each(|(heading, rows)| chart.group(&heading, rows));
        Chart::Rows(chart)
    }

    fn table(&self, name: &str) -> Table {
        let has_headings: bool = self.groups.iter().any(|(heading, _)| !heading.is_empty());
        let titles = has_headings.then_some("on").into_iter().chain([self.row_title]);
        let header: Vec<&str> = titles.chain(self.series.iter().map(|(label, _)| label.as_str())).collect();
        let mut table: Table = Table::new(name, &self.caption, &header);
        for (heading, rows) in &self.groups {
            for row in rows.iter().filter(|row| row.values().iter().any(Option::is_some)) {
                let names = has_headings.then(|| heading.clone()).into_iter().chain([row.label().to_owned()]);
                let values = row.values().iter().zip(&self.series);
                let cells =
                    values.map(|(value, (_, axis))| value.map_or_else(|| NOTHING.to_owned(), |it| axis.show(&it)));
                table.rows.push(names.chain(cells).collect());
            }
        }
        table
    }
}

/// The figure, and a caption for it.
pub fn chart(selection: &Selection<'_>) -> Result<(Chart, String)> {
    match selection.request.kind {
        Kind::TradeOff => trade_off(selection),
        Kind::BySize => by_size(selection),
        Kind::Ratios | Kind::Means | Kind::Values | Kind::Phases => {
            let grid: Grid = grid(selection)?.without_empty_series();
            at_most(selection, grid.series.len(), MAX_SERIES, "series")?;
            let caption: String = grid.caption.clone();
            Ok((grid.into_chart(), caption))
        }
    }
}

/// The table, and its values as CSV.
pub fn table(selection: &Selection<'_>) -> Result<(Table, Vec<u8>)> {
    let grid: Grid = grid(selection)?;
    // A pipeline that was asked for keeps its column, which then shows that it has no values.
    let grid: Grid = if selection.request.pipelines.is_empty() { grid.without_empty_series() } else { grid };
    let table: Table = grid.table(&selection.request.name.text);
    if table.rows.is_empty() { Err(selection.nothing_to_show()) } else { Ok((table, grid.into_chart().csv())) }
}

fn grid(selection: &Selection<'_>) -> Result<Grid> {
    match selection.request.kind {
        Kind::Ratios => ratios(selection),
        Kind::Means | Kind::TradeOff => means(selection),
        Kind::Values => values(selection),
        Kind::Phases => Ok(phases(selection)),
        Kind::BySize => sizes(selection),
    }
}

fn at_most(selection: &Selection<'_>, count: usize, most: usize, what: &str) -> Result<()> {
    let request = selection.request;
    let word: &Word = request.pipelines.first().unwrap_or(&request.name);
    let problem =
        format!("this figure would have {count} {what}, and at most {most} can be told apart; list fewer `pipelines`");
    if count <= most { Ok(()) } else { Err(request.error(word, problem)) }
}

/// Values order rows by the first series that has any, and rows without one come last.
fn ordered(selection: &Selection<'_>, default: Order, rows: impl Iterator<Item = Row>) -> Vec<Row> {
    let mut rows: Vec<Row> = rows.collect();
    let first: usize = rows.iter().filter_map(|row| row.values().iter().position(Option::is_some)).min().unwrap_or(0);
    let key = |row: &Row, sign: f64| {
        row.values().get(first).copied().flatten().map_or(f64::INFINITY, |first| sign * first.value)
    };
    match selection.request.order.unwrap_or(default) {
        Order::Ascending => rows.sort_by(|a, b| key(a, 1.0).total_cmp(&key(b, 1.0))),
        Order::Descending => rows.sort_by(|a, b| key(a, -1.0).total_cmp(&key(b, -1.0))),
        Order::Name => rows.sort_by_cached_key(|row| row.label().to_lowercase()),
        Order::Listed => {}
    }
    rows
}

fn groups(selection: &Selection<'_>, rows: &dyn Fn(&[ProgramId]) -> Vec<Row>) -> Vec<(String, Vec<Row>)> {
    selection.groups.iter().map(|(language, programs)| (selection.heading(*language), rows(programs))).collect()
}

fn program_rows(
    selection: &Selection<'_>,
    programs: &[ProgramId],
    values: &dyn Fn(ProgramId) -> Vec<Option<Estimate>>,
) -> Vec<Row> {
    let row = |&program: &ProgramId| {
        let name: &str = &selection.data.programs[program].info.name;
        Row::new(&selection.label_or(name, name), values(program)).of_program(name)
    };
    ordered(selection, Order::Ascending, programs.iter().map(row))
}

/// "compile time and run time on Wasm".
fn subject(selection: &Selection<'_>) -> String {
    let measures: Vec<String> = selection.measures.iter().map(|(label, _)| label.clone()).collect();
    let name =
        |&(language, _): &(Language, Vec<ProgramId>)| selection.label_or(language.as_str(), words::language(language));
    let languages: Vec<String> = selection.groups.iter().map(name).collect();
    format!("{} on {}", words::capitalised(&words::list(&measures)), words::list(&languages))
}

/// Each of `sides` in each measure, labelled by what tells it from the others.
fn crossed<'a>(selection: &Selection<'a>, sides: &[(String, Pair)]) -> Vec<(String, Pair, Measure<'a>)> {
    let mut series: Vec<(String, Pair, Measure<'a>)> = Vec::new();
    for (side, pair) in sides {
        series.extend(selection.measures.iter().map(|(what, measure)| {
            let label: String = match (sides.len(), selection.measures.len()) {
                (_, 1) => side.clone(),
                (1, _) => what.clone(),
                _ => format!("{side}: {what}"),
            };
            (label, *pair, *measure)
        }));
    }
    series
}

/// What the labels of [`crossed`] leave unsaid.
fn common(selection: &Selection<'_>, sides: &[(String, Pair)]) -> Option<String> {
    match (sides, &selection.measures[..]) {
        (_, [(only, _)]) | ([(only, _)], _) => Some(only.clone()),
        _ => None,
    }
}

fn ratios(selection: &Selection<'_>) -> Result<Grid> {
    let sides: Vec<(String, Pair)> = selection.ratios()?.into_iter().map(|pair| (selection.pair(pair), pair)).collect();
    let series: Vec<(String, Pair, Measure<'_>)> = crossed(selection, &sides);
    let means = |programs: &[ProgramId]| -> Vec<Option<Estimate>> {
        series.iter().map(|&(_, pair, measure)| selection.data.mean_ratio(programs, pair, measure)).collect()
    };
    let groups = groups(selection, &|programs| {
        let mut rows: Vec<Row> = program_rows(selection, programs, &|program| means(&[program]));
        let mean =
            || Row::new(&selection.label_or(GEOMEAN, "geometric mean"), means(&selection.averaged(programs))).bold();
        rows.extend((programs.len() > 1).then(mean));
        rows
    });
    let title: String = common(selection, &sides).map_or("ratio".to_owned(), |what| format!("{what} (ratio)"));
    let of: String = if let [(only, _)] = &sides[..] { format!(" of {only}") } else { String::new() };
    Ok(Grid {
        row_title: "program",
        series: series.into_iter().map(|(label, ..)| (label, Axis::ratio(&title))).collect(),
        mark: Mark::Dot,
        groups,
        caption: format!("{}: paired ratios{of}, with 95% intervals.", subject(selection)),
    })
}

fn means(selection: &Selection<'_>) -> Result<Grid> {
    let pairs: Vec<Pair> = selection.ratios()?;
    let shares_baseline: bool = pairs.iter().all(|pair| pair.baseline == selection.names.baseline);
    let groups = groups(selection, &|programs| {
        let programs: Vec<ProgramId> = selection.averaged(programs);
        let row = |&pair: &Pair| {
            let means =
                selection.measures.iter().map(|&(_, measure)| selection.data.mean_ratio(&programs, pair, measure));
            Row::new(&if shares_baseline { selection.short_pair(pair) } else { selection.pair(pair) }, means)
        };
        ordered(selection, Order::Listed, pairs.iter().map(row))
    });
    let to: String =
        if shares_baseline { format!(" to {}", selection.pipeline(selection.names.baseline)) } else { String::new() };
    Ok(Grid {
        row_title: if shares_baseline { "pipeline" } else { "ratio" },
        series: selection
            .measures
            .iter()
            .map(|(label, _)| (label.clone(), Axis::ratio(format!("ratio{to}"))))
            .collect(),
        mark: Mark::Dot,
        groups,
        caption: format!("{}: geometric means of paired ratios{to}, with 95% intervals.", subject(selection)),
    })
}

fn values(selection: &Selection<'_>) -> Result<Grid> {
    let (data, request) = (selection.data, selection.request);
    let is_figure: bool = request.form == Form::Figure;
    if is_figure && selection.measures.iter().any(|(_, measure)| measure.unit() != selection.measures[0].1.unit()) {
        return Err(request.error(&selection.names.metrics[0], "metrics of different units cannot share an axis"));
    }
    let sides: Vec<(String, Pair)> =
        selection.names.pairs.iter().map(|&it| (selection.pipeline(it.pipeline), it)).collect();
    let series: Vec<(String, Pair, Measure<'_>)> = crossed(selection, &sides);
    let value = |program: ProgramId, &(_, pair, measure): &(String, Pair, Measure<'_>)| {
        let series: &Series = data.series(program, pair.pipeline, measure)?;
        match series.values().all(|value| value > 0.0) {
            true => data.bootstrap().geometric_mean(std::slice::from_ref(series)),
            // A logarithmic axis has no zero.
            false => data.bootstrap().mean(std::slice::from_ref(series)).filter(|mean| !is_figure || mean.value > 0.0),
        }
    };
    let of_program = |program: ProgramId| series.iter().map(|series| value(program, series)).collect();
    let groups = groups(selection, &|programs| program_rows(selection, programs, &of_program));
    let title: String = common(selection, &sides).unwrap_or_default();
    Ok(Grid {
        row_title: "program",
        series: series
            .into_iter()
            .map(|(label, _, measure)| (label, Axis::logarithmic(&title, measure.unit())))
            .collect(),
        mark: Mark::Dot,
        groups,
        caption: format!("{}: geometric means over the blocks, with 95% intervals.", subject(selection)),
    })
}

fn phases(selection: &Selection<'_>) -> Grid {
    let (data, reference): (&Dataset, PipelineId) = (selection.data, selection.names.baseline);
    let (what, whole): &(String, Measure<'_>) = &selection.measures[0];
    let mut phases: Vec<Measure<'_>> = data.by_phase(*whole);
    phases.retain(|part| phase::covers(whole.phase, part.phase));
    let has_phases = |&pipeline: &PipelineId| {
        selection.names.programs.iter().any(|&id| phases.iter().any(|&part| data.series(id, pipeline, part).is_some()))
    };
    let pipelines: Vec<PipelineId> =
        selection.names.pairs.iter().map(|pair| pair.pipeline).filter(has_phases).collect();
    let groups = groups(selection, &|programs| {
        let has = |program: ProgramId, pipeline: PipelineId| data.series(program, pipeline, *whole).is_some();
        let common: Vec<ProgramId> = plots::common_programs(&selection.averaged(programs), &pipelines, has);
        let row = |&Measure { phase, .. }: &Measure<'_>| {
            let share =
                |&pipeline: &PipelineId| plots::phase_share(data, &common, [pipeline, reference], *whole, phase);
            Row::new(&selection.label_or(phase, phase), pipelines.iter().map(share))
        };
        ordered(selection, Order::Listed, phases.iter().filter(|_| !pipelines.is_empty()).map(row))
    });
    let title: String = format!("share of the {what} of {}", selection.pipeline(reference));
    Grid {
        row_title: "phase",
        series: pipelines.iter().map(|&pipeline| (selection.pipeline(pipeline), Axis::share(&title))).collect(),
        mark: Mark::Bar,
        groups,
        caption: format!("{} by phase: the mean {title}, with 95% intervals.", subject(selection)),
    }
}

fn panels(selection: &Selection<'_>, chart: &dyn Fn(&[ProgramId]) -> Chart) -> Chart {
    Chart::Panels(
        selection.groups.iter().map(|(language, programs)| (selection.heading(*language), chart(programs))).collect(),
    )
}

fn trade_off(selection: &Selection<'_>) -> Result<(Chart, String)> {
    let (mut pairs, baseline): (Vec<Pair>, PipelineId) = (selection.ratios()?, selection.names.baseline);
    let shares_baseline: bool = pairs.iter().all(|pair| pair.baseline == baseline);
    pairs.extend(shares_baseline.then_some(Pair { pipeline: baseline, baseline }));
    at_most(selection, pairs.len(), MAX_POINTS, "points")?;
    let label = |pair: Pair| if shares_baseline { selection.short_pair(pair) } else { selection.pair(pair) };
    let pairs: Vec<(String, Pair)> = pairs.into_iter().map(|pair| (label(pair), pair)).collect();
    let over: String =
        if shares_baseline { format!("/ {}", selection.pipeline(baseline)) } else { "(ratio)".to_owned() };
    let chart: Chart = panels(selection, &|programs| {
        let programs: Vec<ProgramId> = selection.averaged(programs);
        let axes =
            [0, 1].map(|n| (Axis::ratio(format!("{} {over}", selection.measures[n].0)), selection.measures[n].1));
        plots::trade_off(selection.data, axes, &pairs, |pair, measure| {
            selection.data.mean_ratio(&programs, pair, measure)
        })
    });
    let caption: String = format!(
        "{}: geometric means with 95% intervals, each over the programs that both sides ran. A dashed line has no {}.",
        subject(selection),
        selection.measures[0].0,
    );
    Ok((chart, caption))
}

fn by_size(selection: &Selection<'_>) -> Result<(Chart, String)> {
    let (pairs, (what, measure)): (Vec<Pair>, &(String, Measure<'_>)) = (selection.ratios()?, &selection.measures[0]);
    at_most(selection, pairs.len(), MAX_SERIES, "series")?;
    let chart: Chart = panels(selection, &|programs| {
        let series =
            |&pair: &Pair| (selection.pair(pair), plots::function_ratios(selection.data, programs, pair, *measure));
        plots::against_size(selection.data, Axis::ratio(format!("{what} (ratio)")), pairs.iter().map(series))
    });
    let caption: String = format!(
        "{} against function size. Each speck is a function; lines join the means of each tenth of the size range, with \
         95% intervals.",
        subject(selection),
    );
    Ok((chart, caption))
}

/// A row for each power of ten of operations.
fn sizes(selection: &Selection<'_>) -> Result<Grid> {
    const DECADES: i32 = 9;
    let (data, pairs): (&Dataset, Vec<Pair>) = (selection.data, selection.ratios()?);
    let groups = groups(selection, &|programs| {
        let ratios = |&pair: &Pair| plots::function_ratios(data, programs, pair, selection.measures[0].1);
        let ratios: Vec<Vec<Sized>> = pairs.iter().map(ratios).collect();
        let row = |decade: i32| {
            let (least, bound): (f64, f64) = (10f64.powi(decade), 10f64.powi(decade + 1));
            let mean = |functions: &Vec<Sized>| {
                functions::mean(
                    data,
                    &functions.iter().filter(|it| (least..bound).contains(&it.size)).collect::<Vec<_>>(),
                )
            };
            Row::new(&format!("{least} to {}", bound - 1.0), ratios.iter().map(mean))
        };
        (0..DECADES).map(row).collect()
    });
    Ok(Grid {
        row_title: SIZE_TITLE,
        series: pairs.iter().map(|&pair| (selection.pair(pair), Axis::ratio(""))).collect(),
        mark: Mark::Dot,
        groups,
        caption: format!(
            "{} by function size: geometric means of paired ratios, with 95% intervals.",
            subject(selection)
        ),
    })
}
