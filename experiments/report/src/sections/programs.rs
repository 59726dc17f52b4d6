//! The featured comparisons, program by program.

use super::{Headline, headlines};
use crate::chart::{Axis, Figure};
use crate::comparisons::Purpose;
use crate::data::{CFG, Dataset, Measure, Pair, Program, SON};
use crate::document::{Section, Table, html};
use crate::format::{Language, Role};
use crate::plots::{self, Quantity};
use crate::summary::{ProgramRatio, Summary};
use crate::words;

/// With more series than this, a figure of many programs is taller than a page.
const MAX_PAIRS: usize = 3;
/// How many of the largest differences are listed.
const LARGEST: usize = 3;

pub fn section(summary: &Summary<'_>) -> Section {
    let mut section = Section::new("programs", "Program by program");
    let pairs = summary.pairs(&[Purpose::Featured]);
    let headlines = headlines(summary.data);
    section.table(largest_differences(summary));
    for language in summary.data.languages() {
        headlines.iter().for_each(|headline| section.figure(figure(summary, &pairs, headline, language)));
        headlines.iter().for_each(|headline| section.table(table(summary, &pairs, headline, language)));
    }
    section
}

/// Of all workloads together. A difference that noise could explain is none.
fn largest_differences(summary: &Summary<'_>) -> Table {
    let data: &Dataset = summary.data;
    let caption: &str =
        "The programs whose run time differs most between son and cfg, of those that differ after Holm's correction.";
    let mut table = Table::new("largest-differences", caption, &["program", "on", "son / cfg"]);
    let family = |language: Language| summary.compare(data.preset_pair(SON, CFG)?, Measure::RUN_TIME, language);
    let mut rows: Vec<ProgramRatio> =
        data.languages().into_iter().filter_map(family).flat_map(|it| it.programs.clone()).collect();
    rows.retain(|row| row.verdict.is_clear());
    rows.sort_by(|a, b| b.ratio.value.ln().abs().total_cmp(&a.ratio.value.ln().abs()));
    table.rows.extend(rows.iter().take(LARGEST).map(|row| {
        let Program { info, language, .. } = &data.programs[row.program];
        vec![info.name.clone(), words::language(*language).to_owned(), words::estimate(&row.ratio)]
    }));
    table
}

fn figure(summary: &Summary<'_>, pairs: &[Pair], headline: &Headline<'_>, language: Language) -> Option<Figure> {
    let (data, measure) = (summary.data, headline.measure);
    let quantities: Vec<(String, Quantity<'_>)> = (pairs.iter().take(MAX_PAIRS))
        .map(|&pair| {
            (data.pair_label(pair), Box::new(move |program| data.ratio(program, pair, measure)) as Quantity<'_>)
        })
        .collect();
    Figure::new(
        format!("{}-{}", headline.slug, language.as_str()),
        format!(
            "{} on {}: paired ratios with 95% intervals.",
            words::capitalised(&measure.label()),
            words::language(language)
        ),
        plots::by_program(data, language, Axis::ratio(format!("ratio of {}", headline.label)), &quantities),
    )
}

fn table(summary: &Summary<'_>, pairs: &[Pair], headline: &Headline<'_>, language: Language) -> Table {
    let (data, measure) = (summary.data, headline.measure);
    let caption = format!(
        "{} on {}: medians, paired ratios with 95% intervals, and verdicts after Holm's correction.",
        words::capitalised(&measure.label()),
        words::language(language),
    );
    let header = ["program", "ratio", "first", "second", "value", "verdict"];
    let mut table = Table::new(format!("{}-{}", headline.slug, language.as_str()), caption, &header);
    for family in pairs.iter().filter_map(|&pair| summary.family(pair, measure, language)) {
        let rows = family.programs.iter().map(|row| (row.program, Some(row.ratio), row.verdict.as_str()));
        for (id, ratio, verdict) in rows.chain(family.without_ratio.iter().map(|&id| (id, None, "no ratio"))) {
            let program = &data.programs[id];
            let median = |side| family.median(data, id, side).map(|median| words::quantity(median, measure.unit()));
            let instructions = summary.instructions(family).and_then(|counted| Some(counted.program(id)?.ratio));
            let mark = if program.role == Role::HeldOut { html::HELD_OUT } else { "" };
            table.rows.push(vec![
                format!("{}{mark}", program.info.name),
                data.pair_label(family.pair),
                median(family.pair.pipeline).unwrap_or_default(),
                median(family.pair.baseline).unwrap_or_default(),
                words::time_ratio(ratio, instructions),
                verdict.to_owned(),
            ]);
        }
    }
    table
}
