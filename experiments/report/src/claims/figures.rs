//! Figures that serve several claims.

use super::{Case, Judged, Setting};
use crate::chart::{Axis, Chart, Figure, Mark, Row, RowChart};
use crate::data::{CFG, Dataset, Measure, Pair, PipelineId, SON, TURBOFAN};
use crate::words;

/// The figure of a claim, with `reading` to say how to read it.
pub(super) fn captioned(judged: &Judged, reading: &str, chart: Chart) -> Option<Figure> {
    let claim = judged.claim;
    Figure::new(claim.figure_name(), format!("{}: {}. {reading}", claim.id, claim.statement), chart)
}

/// The ratios of `measures` under each language, with a series for each setting.
pub(super) fn measures(
    data: &Dataset,
    judged: &Judged,
    pair: fn(&Case<'_>) -> Option<Pair>,
    measures: &[(&str, Measure<'_>)],
) -> Option<Figure> {
    let claim = judged.claim;
    let pairs: Vec<Option<Pair>> = [Setting::AtBest, Setting::AsBuilt]
        .map(|setting| {
            pair(&Case::new(data, claim.languages[0], setting)).filter(|_| claim.settings.contains(&setting))
        })
        .into();
    let labels = pairs.iter().map(|pair| pair.map(|pair| data.pair_label(pair)).unwrap_or_default());
    let shared = measures.first().filter(|(_, first)| measures.iter().all(|(_, other)| other.metric == first.metric));
    let title =
        shared.map_or("ratio".to_owned(), |(_, first)| format!("ratio of {}", Measure::new(first.metric, "").label()));
    let mut chart = RowChart::new(claim.marked(Axis::ratio(title)), Mark::Dot, labels);
    for &language in claim.languages {
        let programs = data.benchmarks(language);
        let row = |(position, &(label, measure)): (usize, &(&str, Measure<'_>))| {
            let row = Row::new(label, pairs.iter().map(|&pair| data.mean_ratio(&programs, pair?, measure)));
            if position == 0 { row.bold() } else { row }
        };
        chart.group(words::language(language), measures.iter().enumerate().map(row));
    }
    let reading = "Geometric means with 95% intervals; the threshold applies to the rows in bold.";
    captioned(judged, reading, Chart::Rows(chart))
}

/// Both seas and the CFG, as far as they were measured.
pub(super) fn rivals(data: &Dataset) -> Vec<PipelineId> {
    [SON, TURBOFAN, CFG].into_iter().filter_map(|name| data.preset(name)).collect()
}
