//! What a numeric parameter is worth: the pipelines of a sweep, in the order of their values.

use std::collections::BTreeMap;

use super::ablation::MEASURES;
use crate::chart::{Axis, Chart, Figure, Mark, Point, Row, RowChart, ScatterChart, Trace};
use crate::data::{Dataset, Pair, PipelineId, ProgramId};
use crate::document::{Section, Table};
use crate::format::metric::Unit;
use crate::format::{Language, SweepPoint};
use crate::stats::Estimate;
use crate::words;

/// One pipeline of a sweep, with its ratio in each of [`MEASURES`].
struct Step<'a> {
    point: &'a SweepPoint,
    ratios: [Option<Estimate>; MEASURES.len()],
}

impl Step<'_> {
    /// The names of the numbers in its label.
    fn parameters(&self) -> String {
        self.point.values.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    fn label(&self) -> String {
        self.point.values.values().map(u32::to_string).collect::<Vec<_>>().join(", ")
    }
}

pub fn section(data: &Dataset) -> Section {
    let mut sweeps: BTreeMap<&str, Vec<(&SweepPoint, PipelineId)>> = BTreeMap::new();
    for (id, point) in data.pipelines.iter().enumerate().filter_map(|(id, info)| Some((id, info.sweep.as_ref()?))) {
        sweeps.entry(&point.name).or_default().push((point, id));
    }
    let mut section = Section::new("sweeps", "Sweeps");
    for (number, (name, mut points)) in (1..).zip(sweeps) {
        points.sort_by_key(|&(point, _)| &point.values);
        let Some(baseline) = data.declared_base(points[0].1).or(data.baseline()) else { continue };
        for language in data.languages() {
            let programs: Vec<ProgramId> = programs(data, language);
            let ratios = |pipeline| {
                MEASURES.map(|(_, measure)| data.mean_ratio(&programs, Pair { pipeline, baseline }, measure))
            };
            let steps: Vec<Step> = points.iter().map(|&(point, id)| Step { point, ratios: ratios(id) }).collect();
            if steps.iter().any(|step| step.ratios.iter().any(Option::is_some)) {
                let stem: String = format!("sweep-{number}-{}", language.as_str());
                let caption: String = format!(
                    "{name} over {} on {}, by {}: geometric means with 95% intervals.",
                    data.name(baseline),
                    words::language(language),
                    steps[0].parameters(),
                );
                let axis: Axis = Axis::ratio(format!("ratio to {}", data.name(baseline)));
                section.figure(Figure::new(&stem, &caption, chart(&steps, axis)));
                section.table(table(stem, caption, &steps));
            }
        }
    }
    section
}

/// The benchmarks, or the generated shapes if there is nothing else.
fn programs(data: &Dataset, language: Language) -> Vec<ProgramId> {
    let benchmarks: Vec<ProgramId> = data.benchmarks(language);
    if benchmarks.is_empty() { data.programs_in(language).collect() } else { benchmarks }
}

/// Lines against the parameter, if there is one and a logarithmic axis can show it; otherwise a row for each pipeline.
fn chart(steps: &[Step], ratio: Axis) -> Chart {
    let position = |step: &Step| match Vec::from_iter(step.point.values.values())[..] {
        [&only] if only > 0 => Some(Estimate::exact(only.into())),
        _ => None,
    };
    let Some(positions) = steps.iter().map(position).collect::<Option<Vec<Estimate>>>() else {
        let mut chart: RowChart = RowChart::new(ratio, Mark::Dot, MEASURES.map(|(label, _)| label.to_owned()));
        chart.group(&steps[0].parameters(), steps.iter().map(|step| Row::new(&step.label(), step.ratios)));
        return Chart::Rows(chart);
    };
    let trace = |measure: usize| Trace {
        label: MEASURES[measure].0.to_owned(),
        points: positions
            .iter()
            .zip(steps)
            .filter_map(|(&x, step)| Some(Point { x, y: step.ratios[measure]? }))
            .collect(),
        cloud: Vec::new(),
    };
    let traces: Vec<Trace> = (0..MEASURES.len()).map(trace).collect();
    Chart::Scatter(ScatterChart { x: Axis::logarithmic(steps[0].parameters(), Unit::Count), y: ratio, traces })
}

fn table(stem: String, caption: String, steps: &[Step]) -> Table {
    let header: Vec<String> =
        std::iter::once(steps[0].parameters()).chain(MEASURES.map(|(label, _)| label.to_owned())).collect();
    let mut table: Table = Table::new(stem, caption, &header);
    let row = |step: &Step| std::iter::once(step.label()).chain(step.ratios.map(words::cell)).collect();
    table.rows.extend(steps.iter().map(row));
    table
}
