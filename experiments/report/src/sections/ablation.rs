//! What each switch is worth: pipelines against the one that they vary.

use crate::chart::{Axis, Chart, Figure, Mark, Row, RowChart};
use crate::comparisons::Purpose;
use crate::data::{Dataset, Measure, Pair};
use crate::document::Section;
use crate::summary::Summary;
use crate::{plots, words};

const MAX_ROWS: usize = 36;
pub const MEASURES: [(&str, Measure<'_>); 3] =
    [("compile time", Measure::TOTAL_TIME), ("run time", Measure::RUN_TIME), ("code size", Measure::CODE_SIZE)];

pub fn section(summary: &Summary<'_>) -> Section {
    let data = summary.data;
    let is_variant = |pair: &Pair| {
        data.declared_base(pair.pipeline) == Some(pair.baseline) && data.pipelines[pair.pipeline].sweep.is_none()
    };
    let mut pairs: Vec<Pair> =
        summary.pairs(&[Purpose::Featured, Purpose::Variant]).into_iter().filter(is_variant).collect();
    pairs.sort_by_key(|pair| (pair.baseline, pair.pipeline));

    let mut section = Section::new("ablation", "Ablation");
    for language in data.languages() {
        for (number, variants) in pairs.chunk_by(|a, b| a.baseline == b.baseline).enumerate() {
            let base = data.name(variants[0].baseline);
            let means = |pair| MEASURES.map(|(_, measure)| summary.mean(pair, measure, language));
            let mut rows: Vec<_> = variants.iter().map(|&pair| (label(data, pair), means(pair))).collect();
            rows.retain(|(_, means)| means.iter().any(Option::is_some));
            let key =
                |means: &[Option<crate::stats::Estimate>]| means.iter().flatten().next().map_or(1.0, |mean| mean.value);
            rows.sort_by(|a, b| key(&a.1).total_cmp(&key(&b.1)));
            let heading = plots::extremes(&mut rows, MAX_ROWS, &format!("Variants of {base}"));
            let labels = MEASURES.map(|(label, _)| label.to_owned());
            let mut chart = RowChart::new(Axis::ratio(format!("ratio to {base}")), Mark::Dot, labels);
            chart.group(&heading, rows.into_iter().map(|(label, means)| Row::new(&label, means)));
            section.figure(Figure::new(
                format!("ablation-{}-{}", number + 1, language.as_str()),
                format!("Variants of {base} on {}: geometric means with 95% intervals.", words::language(language)),
                Chart::Rows(chart),
            ));
        }
    }
    section
}

/// The switch that an ablation flips. A pipeline that the user named keeps its name, which is unique.
fn label(data: &Dataset, pair: Pair) -> String {
    let name: &str = data.name(pair.pipeline);
    let flipped = name.strip_prefix(data.name(pair.baseline)).and_then(|rest| rest.strip_prefix(':')?.split_once('='));
    match flipped {
        Some((switch, "false")) => format!("no {switch}"),
        Some((switch, value)) => format!("{switch} = {value}"),
        None => name.to_owned(),
    }
}
