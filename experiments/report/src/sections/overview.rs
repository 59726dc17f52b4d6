//! Geometric means: every pipeline against the baseline, and every measure of the featured pairs.

use super::{Headline, headlines};
use crate::comparisons::Purpose;
use crate::data::{CFG, Measure, Pair, SON};
use crate::document::latex::Macros;
use crate::document::{Section, Table};
use crate::format::Language;
use crate::stats::Difference;
use crate::summary::{Scope, Summary};
use crate::words::{self, NOTHING};

pub fn section(summary: &Summary<'_>) -> Section {
    let mut section = Section::new("overview", "Geometric means");
    let languages = summary.data.languages();
    section.table(other_costs(summary));
    languages.iter().for_each(|&language| section.table(pipelines(summary, language)));
    let measures = summary.data.measures();
    let measures: Vec<_> = measures.iter().filter(|measure| measure.is_aggregate()).map(|&m| (m.label(), m)).collect();
    languages.iter().for_each(|&language| section.table(featured(summary, language, &measures)));
    section
}

/// What else the sea costs at its best, on every workload.
fn other_costs(summary: &Summary<'_>) -> Table {
    let languages: Vec<Language> = summary.data.languages();
    let header: Vec<&str> = ["son / cfg"].into_iter().chain(languages.iter().map(|&it| words::language(it))).collect();
    let mut table = Table::new("other-costs", "The sea over the CFG in further measures, with 95% intervals.", &header);
    for measure in [Measure::MIDDLE_TIME, Measure::PEAK_MEMORY, Measure::CODE_SIZE] {
        let mean = |&language: &Language| summary.mean(summary.data.preset_pair(SON, CFG)?, measure, language);
        if languages.iter().any(|language| mean(language).is_some()) {
            table
                .rows
                .push([measure.label()].into_iter().chain(languages.iter().map(|it| words::cell(mean(it)))).collect());
        }
    }
    table
}

/// The headline measures of the featured pairs.
pub fn closing_tables(summary: &Summary<'_>) -> Vec<Table> {
    let measures: Vec<_> = headlines(summary.data).iter().map(|h| (h.label.to_owned(), h.measure)).collect();
    let has_others = !summary.pairs(&[Purpose::Variant, Purpose::Other]).is_empty();
    let tables = summary.data.languages().into_iter().flat_map(|language| {
        std::iter::once(featured(summary, language, &measures)).chain(has_others.then(|| pipelines(summary, language)))
    });
    tables.collect()
}

/// A row for each comparison, and a column for each of the main measures.
fn pipelines(summary: &Summary<'_>, language: Language) -> Table {
    let purposes: [&[Purpose]; 3] = [&[Purpose::Featured], &[Purpose::Other, Purpose::Noise], &[Purpose::Variant]];
    let pairs: Vec<Pair> = purposes.map(|purposes| summary.pairs(purposes)).concat();
    let is_shown = |headline: &Headline<'_>| {
        ["compile-time", "middle-time", "peak-memory", "run-time", "code-size"].contains(&headline.slug)
            && pairs.iter().any(|&pair| summary.mean(pair, headline.measure, language).is_some())
    };
    let columns: Vec<Headline<'_>> = headlines(summary.data).into_iter().filter(is_shown).collect();
    let header: Vec<&str> = std::iter::once("ratio").chain(columns.iter().map(|column| column.label)).collect();
    let caption = format!(
        "Every comparison on {}: geometric means with 95% intervals, each over the programs that both sides ran.",
        words::language(language),
    );
    let mut table = Table::new(format!("pipelines-{}", language.as_str()), caption, &header);
    for pair in pairs {
        if columns.iter().any(|column| summary.mean(pair, column.measure, language).is_some()) {
            let cells = columns.iter().map(|column| summary.cell(pair, column.measure, language));
            table.rows.push(std::iter::once(summary.data.pair_label(pair)).chain(cells).collect());
        }
    }
    table
}

fn featured(summary: &Summary<'_>, language: Language, measures: &[(String, Measure<'_>)]) -> Table {
    let pairs = summary.pairs(&[Purpose::Featured]);
    let families =
        |pair| measures.iter().filter_map(move |(label, m)| Some((label, summary.family(pair, *m, language)?)));
    let has_held_out = pairs.iter().flat_map(|&pair| families(pair)).any(|(_, f)| f.mean(Scope::HeldOut).is_some());
    let mut header = vec!["ratio", "measure", "programs", "mean", "verdict", "noise floor"];
    let has_instructions =
        pairs.iter().flat_map(|&pair| families(pair)).any(|(_, f)| summary.instructions(f).is_some());
    header.extend(has_instructions.then_some("instructions"));
    header.extend(has_held_out.then_some("held out"));
    let caption = format!("{}: geometric means of paired ratios, with 95% intervals.", words::language(language));
    let mut table = Table::new(format!("measures-{}", language.as_str()), caption, &header);
    for pair in pairs {
        for (label, family) in families(pair) {
            let mean = family.overall();
            let mut row = vec![
                summary.data.pair_label(pair),
                label.clone(),
                mean.map_or(0, |mean| mean.programs).to_string(),
                words::cell(mean),
                mean.map_or(NOTHING, |mean| Difference::of(&mean).as_str()).to_owned(),
                words::cell(summary.noise(family.measure, language).and_then(|noise| noise.overall())),
            ];
            let instructions = summary.instructions(family).and_then(|counted| counted.overall());
            let instructions: Option<String> = mean.and_then(|mean| words::instructions_beside(instructions, &mean));
            row.extend(has_instructions.then(|| instructions.unwrap_or_else(|| NOTHING.to_owned())));
            row.extend(has_held_out.then(|| words::cell(family.mean(Scope::HeldOut))));
            table.rows.push(row);
        }
    }
    table
}

/// Macros such as `\shoreWasmSonOverCfgCompileTime`.
pub fn macros(summary: &Summary<'_>, macros: &mut Macros) {
    let data = summary.data;
    for language in data.languages() {
        macros.text(&format!("{} programs", language.as_str()), &data.benchmarks(language).len().to_string());
        for Headline { slug, measure, .. } in headlines(data) {
            for pair in
                summary.pairs(&[Purpose::Featured, Purpose::Variant, Purpose::Other, Purpose::Mixed, Purpose::Noise])
            {
                if let Some(mean) = summary.mean(pair, measure, language) {
                    let (pipeline, baseline) = (data.name(pair.pipeline), data.name(pair.baseline));
                    macros.estimate(
                        &format!("{} {pipeline} over {baseline} {slug}", language.as_str()),
                        &mean,
                        words::digits_for(&mean),
                    );
                }
            }
        }
    }
}
