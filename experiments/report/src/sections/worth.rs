//! The tables behind the answer: every variant against its base, the rewrites that differ, and the functions that moved.

use super::answer;
use crate::causes::{self, Firing, Firings, Move};
use crate::comparisons::variants;
use crate::data::{Dataset, Measure, Pair, ProgramId};
use crate::document::{Section, Table};
use crate::format::Language;
use crate::stats::Estimate;
use crate::summary::Summary;
use crate::words::{self, NOTHING};

const MAX_FUNCTIONS: usize = 20;

pub fn all_programs(data: &Dataset) -> Vec<ProgramId> {
    (0..data.programs.len()).collect()
}

pub fn section(summary: &Summary<'_>) -> Section {
    let data: &Dataset = summary.data;
    let mut section: Section = Section::new("worth", "What each change is worth");
    if !answer::has_table(data) {
        section.table(table(summary));
    }
    let programs: Vec<ProgramId> = all_programs(data);
    for (number, pair) in (1..).zip(answer::spoken(data)) {
        section.table(rewrites(data, pair, format!("rewrites-{number}")));
        for (slug, measure) in [("code-size", Measure::CODE_SIZE), ("compile-time", Measure::TOTAL_TIME)] {
            let name: String = format!("functions-{slug}-{number}");
            section.table(functions(data, pair, measure, &programs, name));
        }
    }
    section
}

/// A row for each variant on each language.
pub fn table(summary: &Summary<'_>) -> Table {
    let caption: &str = "Each variant against its base: changes with 95% intervals, the rewrite whose count differs most, and \
                         the program whose run time clearly moved most.";
    let header = ["ratio", "on", "compile time", "run time", "code size", "rewrite", "fired", "on the base", "program"];
    let mut table: Table = Table::new("worth", caption, &header);
    for language in summary.data.languages() {
        table.rows.extend(variants(summary.data).into_iter().filter_map(|pair| row(summary, pair, language)));
    }
    table
}

fn row(summary: &Summary<'_>, pair: Pair, language: Language) -> Option<Vec<String>> {
    let data: &Dataset = summary.data;
    let mean = |measure| summary.compare(pair, measure, language).and_then(|family| family.overall());
    let means: [Option<Estimate>; 3] = [Measure::TOTAL_TIME, Measure::RUN_TIME, Measure::CODE_SIZE].map(mean);
    means.iter().flatten().next()?;
    let firings: Option<Firings<'_>> = Firings::between(data, pair, &data.programs_in(language).collect::<Vec<_>>());
    let firing: Option<Firing<'_>> = firings.and_then(|firings| firings.changed.first().copied());
    let programs = answer::clear_programs(summary, pair, Measure::RUN_TIME, &[language]).unwrap_or_default();
    let cells = means.map(|mean| mean.as_ref().map(words::change)).into_iter().chain([
        firing.map(|firing| firing.name.to_owned()),
        firing.map(|firing| firing.times[0].to_string()),
        firing.map(|firing| firing.times[1].to_string()),
        (programs.first().map(|row| (&data.programs[row.program].info.name, row.ratio.without_interval())))
            .map(|(name, ratio)| format!("{name} ({})", words::change(&ratio))),
    ]);
    let names: [String; 2] = [data.pair_label(pair), words::language(language).to_owned()];
    Some(names.into_iter().chain(cells.map(|cell| cell.unwrap_or_else(|| NOTHING.to_owned()))).collect())
}

fn rewrites(data: &Dataset, pair: Pair, name: String) -> Table {
    let [ours, theirs]: [&str; 2] = [pair.pipeline, pair.baseline].map(|side| data.name(side));
    let caption: String =
        format!("The rules and passes that fired a different number of times on {ours} and on {theirs}.");
    let mut table: Table = Table::new(name, caption, &["rewrite", ours, theirs, "difference"]);
    let firings = Firings::between(data, pair, &all_programs(data)).into_iter().flat_map(|firings| firings.changed);
    table.rows.extend(firings.map(|Firing { name, times: [ours, theirs], .. }| {
        let difference: i128 = i128::from(ours) - i128::from(theirs);
        vec![name.to_owned(), ours.to_string(), theirs.to_string(), format!("{difference:+}")]
    }));
    table
}

/// The functions of `programs` that differ most in `measure`.
pub fn functions(data: &Dataset, pair: Pair, measure: Measure<'_>, programs: &[ProgramId], name: String) -> Table {
    let moves: Vec<Move<'_>> = causes::moves(data, pair, measure, programs);
    // One program's functions are listed even if none differs.
    let is_shown = |moved: &&Move<'_>| programs.len() == 1 || moved.difference() != 0.0;
    let shown: Vec<&Move<'_>> = moves.iter().take(MAX_FUNCTIONS).filter(is_shown).collect();
    let [ours, theirs]: [&str; 2] = [pair.pipeline, pair.baseline].map(|side| data.name(side));
    let caption: String = format!(
        "{} on {ours} and on {theirs}, in {} of {}, with the largest difference first.",
        words::capitalised(&measure.label()),
        shown.len(),
        words::count(moves.len(), "function"),
    );
    let header: [&str; 7] = ["program", "function", "operations", ours, theirs, "difference", "ratio"];
    let skipped: usize = usize::from(programs.len() == 1);
    let mut table: Table = Table::new(name, caption, &header[skipped..]);
    for moved in shown {
        let size = data.function_series(moved.program, pair.baseline, Measure::SIZE, moved.function);
        let cells: [String; 7] = [
            data.programs[moved.program].info.name.clone(),
            data.function_name(moved.function),
            size.map_or_else(|| NOTHING.to_owned(), |size| words::plain(size.median())),
            words::quantity(moved.values[0], measure.unit()),
            words::quantity(moved.values[1], measure.unit()),
            words::signed(moved.difference(), measure.unit()),
            words::cell(moved.ratio(data)),
        ];
        table.rows.push(cells[skipped..].to_vec());
    }
    table
}
