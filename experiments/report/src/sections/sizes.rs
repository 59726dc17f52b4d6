//! How compile time, and the difference in it, depend on the size of a function.

use std::ops::Range;

use super::calibration;
use crate::chart::{Axis, Figure};
use crate::comparisons::Purpose;
use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId, TURBOFAN, TURBOSHAFT};
use crate::document::{Section, Table};
use crate::format::Language;
use crate::format::metric::Unit;
use crate::functions::{self, Sized};
use crate::summary::Summary;
use crate::{plots, words};

/// In `Bytecode` operations.
const CLASSES: [(&str, Range<f64>); 4] = [
    ("under 100", 0.0..100.0),
    ("100 to 999", 100.0..1000.0),
    ("1,000 to 9,999", 1000.0..10_000.0),
    ("10,000 or more", 10_000.0..f64::INFINITY),
];

pub fn section(summary: &Summary<'_>) -> Section {
    let data: &Dataset = summary.data;
    let mut section = Section::new("sizes", "The size of a function");
    section.table(table(summary));
    for language in data.languages() {
        section.figure(ratio_against_size(summary, language));
    }
    section
}

fn table(summary: &Summary<'_>) -> Table {
    let data: &Dataset = summary.data;
    let caption: &str = "The ratio of middle-end time by the operations in a function: geometric means in which each program \
                         counts once, with 95% intervals, and the number of functions in parentheses.";
    let header: Vec<&str> = ["on", "ratio"].into_iter().chain(CLASSES.map(|(label, _)| label)).collect();
    let mut table = Table::new("sizes", caption, &header);
    for language in data.languages() {
        for pair in summary.pairs(&[Purpose::Featured]) {
            let ratios: Vec<Sized> =
                plots::function_ratios(data, &data.benchmarks(language), pair, Measure::MIDDLE_TIME);
            if ratios.is_empty() {
                continue;
            }
            let cells = CLASSES.map(|(_, sizes)| {
                let members: Vec<&Sized> = ratios.iter().filter(|function| sizes.contains(&function.size)).collect();
                format!("{} ({})", words::cell(functions::mean(data, &members)), members.len())
            });
            let names: [String; 2] = [words::language(language).to_owned(), label(data, pair, language)];
            table.rows.push(names.into_iter().chain(cells).collect());
        }
    }
    table
}

/// V8 does not time single functions, so its ratio over whole programs stands beside the models.
fn label(data: &Dataset, pair: Pair, language: Language) -> String {
    let is_of_models: bool = Some(pair) == data.preset_pair(TURBOFAN, TURBOSHAFT);
    let in_v8: Option<String> = is_of_models.then(|| calibration::beside(data, language, Measure::MIDDLE_TIME));
    data.pair_label(pair) + &in_v8.unwrap_or_default()
}

pub fn against_size(data: &Dataset, pipelines: &[PipelineId], language: Language) -> Option<Figure> {
    let has = |program, pipeline| data.functions(program, pipeline, Measure::MIDDLE_TIME).is_some();
    let common = plots::common_programs(&data.programs_in(language).collect::<Vec<_>>(), pipelines, has);
    let series = pipelines.iter().map(|&pipeline| {
        let times = functions::collect(data, common.iter().copied(), pipeline, |program, function| {
            data.function_series(program, pipeline, Measure::MIDDLE_TIME, function).cloned()
        });
        (data.name(pipeline).to_owned(), times)
    });
    let caption = format!(
        "Middle-end time against function size on {}. Each speck is a function; lines join the means of each tenth \
         of the size range.",
        words::language(language),
    );
    let chart = plots::against_size(data, Axis::logarithmic("middle-end time", Unit::Nanoseconds), series);
    Figure::new(format!("time-against-size-{}", language.as_str()), caption, chart)
}

fn ratio_against_size(summary: &Summary<'_>, language: Language) -> Option<Figure> {
    let data: &Dataset = summary.data;
    let programs: Vec<ProgramId> = data.programs_in(language).collect();
    let series = (summary.pairs(&[Purpose::Featured]).into_iter())
        .map(|pair| (data.pair_label(pair), plots::function_ratios(data, &programs, pair, Measure::MIDDLE_TIME)));
    let caption = format!(
        "The ratio of middle-end times against function size on {}. Each speck is a function; lines join the means of \
         each tenth of the size range, with 95% intervals.",
        words::language(language),
    );
    let chart = plots::against_size(data, Axis::ratio("ratio of middle-end time"), series);
    Figure::new(format!("ratio-against-size-{}", language.as_str()), caption, chart)
}
