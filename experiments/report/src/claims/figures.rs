//! Figures that serve several claims.

use super::{Claim, Judged, Judgement, Notation, Setting};
use crate::chart::{Axis, Chart, Figure, Guide, Mark, Row, RowChart};
use crate::data::Dataset;
use crate::stats::Estimate;

pub(super) const SPECKS: &str = "Each speck is a function; lines join the means of each tenth of the size range.";

/// The figure of a claim, with `reading` to say how to read it.
pub(super) fn captioned(claim: &Claim, reading: &str, chart: Chart) -> Option<Figure> {
    let name: String = format!("claim-{}", claim.id.to_lowercase());
    Figure::new(name, format!("{}: {}. {reading}", claim.id, claim.statement), chart)
}

/// `axis`, with the threshold drawn across it.
pub(super) fn marked(claim: &Claim, axis: Axis) -> Axis {
    axis.with_guide(Guide { value: claim.threshold.bound(), label: format!("claim: {}", claim.bound()) })
}

/// Under each workload the judged value and the figures beside it, with a series for each setting.
pub(super) fn values(_: &Dataset, judged: &Judged) -> Option<Figure> {
    let claim: &Claim = judged.claim;
    let axis = if claim.notation == Notation::Percent { Axis::share } else { Axis::ratio };
    let settings: Vec<Setting> = claim.settings.iter().rev().map(|&(setting, _)| setting).collect();
    let labels = settings.iter().map(|setting| setting.as_str().to_owned());
    let mut chart = RowChart::new(marked(claim, axis(claim.quantity)), Mark::Dot, labels);
    for cases in judged.judgements.chunk_by(|a, b| a.language == b.language) {
        let row = |label: &str, value: &dyn Fn(&Judgement) -> Option<Estimate>| {
            Row::new(label, settings.iter().map(|&setting| value(judged.find(cases[0].language, setting)?)))
        };
        let mut rows: Vec<Row> = vec![row("judged", &|case| Some(case.evidence.estimate)).bold()];
        let mut drawn: Vec<&str> = Vec::new();
        for (label, _) in cases.iter().flat_map(|case| &case.evidence.rows) {
            if !drawn.contains(&label.as_str()) {
                drawn.push(label);
                rows.push(row(label, &|case| Some(case.evidence.rows.iter().find(|row| row.0 == *label)?.1)));
            }
        }
        chart.group(cases[0].workload(), rows);
    }
    captioned(claim, "Values with 95% intervals; the threshold applies to the rows in bold.", Chart::Rows(chart))
}
