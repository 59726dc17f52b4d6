//! What a report opens with: what a pipeline costs and gains against its base, and why, in plain sentences.

use std::sync::Arc;

use super::{findings, worth};
use crate::causes::{self, Firing, Firings, Move, Settings};
use crate::chart::{Axis, Chart, Figure, Mark, Row, RowChart};
use crate::comparisons::{Purpose, variants};
use crate::data::{Dataset, Measure, Pair, ProgramId};
use crate::document::{ANSWER, Section};
use crate::format::{Language, Role, phase};
use crate::stats::{Difference, Estimate, MARGIN};
use crate::summary::{ProgramRatio, Summary};
use crate::words;

/// More variants than this get a row of a table each, and no sentences.
const MAX_SPOKEN: usize = 4;
/// With more variants than this, a run of the two IRs is a study of those, and opens with them alone.
const MAX_VARIANTS_BESIDE_RIVALS: usize = 12;
/// How many rewrites, programs or functions a sentence names.
const MAX_NAMED: usize = 3;
/// How many of the functions whose times differ most are tested for a clear difference.
const MAX_TESTED: usize = 30;

/// The variants that get sentences: all if they are few, or else those that are no part of an ablation or a sweep.
pub fn spoken(data: &Dataset) -> Vec<Pair> {
    let mut pairs: Vec<Pair> = variants(data);
    if pairs.len() > MAX_SPOKEN {
        pairs.retain(|pair| !data.name(pair.pipeline).contains(':'));
    }
    if pairs.len() > MAX_SPOKEN { Vec::new() } else { pairs }
}

/// The pairs of the headline figure, with each variant over its base.
pub fn leading(summary: &Summary<'_>) -> Vec<Pair> {
    let mut pairs: Vec<Pair> = spoken(summary.data);
    for pair in summary.pairs(&[Purpose::Featured]) {
        pairs.extend((!pairs.contains(&pair) && !pairs.contains(&pair.reversed())).then_some(pair));
    }
    pairs.truncate(crate::chart::MAX_SERIES);
    pairs
}

/// Whether the answer has the table of all variants.
pub fn has_table(data: &Dataset) -> bool {
    let count: usize = variants(data).len();
    count > spoken(data).len() && (count <= MAX_VARIANTS_BESIDE_RIVALS || data.rival_pairs().is_empty())
}

pub fn section(summary: &Summary<'_>, headline: Option<Arc<Figure>>) -> Section {
    let data: &Dataset = summary.data;
    let mut section: Section = Section::new(ANSWER, "The answer");
    let variants: Vec<Pair> = spoken(data);
    // The two IRs are compared in any case, and another pair if no pipeline varies any other.
    let has_main: bool = !data.rival_pairs().is_empty() || (variants.is_empty() && !has_table(data));
    let main: Option<Pair> = summary.pairs(&[Purpose::Featured]).first().copied();
    let main: Option<Pair> = main.filter(|pair| has_main && !variants.contains(pair));
    for pair in variants.iter().copied().chain(main) {
        let mut sentences: Vec<String> =
            data.languages().into_iter().filter_map(|on| trade(summary, pair, on)).collect();
        if sentences.is_empty() {
            continue;
        }
        let is_variant: bool = Some(pair) != main;
        let difference: String = if is_variant { difference(data, pair) } else { String::new() };
        section.paragraph(format!("{}{difference}:", findings::substitution(data, pair)));
        sentences.extend(is_variant.then(|| fired(data, pair)));
        sentences.extend(programs_that_moved(summary, pair));
        sentences.extend(if is_variant { functions_that_moved(data, pair) } else { Vec::new() });
        section.list(sentences);
    }
    if has_table(data) {
        section.table(worth::table(summary));
    }
    if !section.blocks.is_empty() {
        let next: &str =
            if variants.is_empty() { "" } else { " To rank a program's functions by run time, use shore compare." };
        section.paragraph(format!(
            "Percentages are geometric means of paired ratios, with 95% intervals in brackets.{next}"
        ));
    }
    section.shared_figure(headline);
    section
}

/// " (it adds the pass x)".
fn difference(data: &Dataset, pair: Pair) -> String {
    const MAX_SETTINGS: usize = 4;
    let settings: Settings<'_> = Settings::between(data, pair);
    let clause = |verb: &str, names: &[&str]| {
        (!names.is_empty()).then(|| format!("{verb} {}", words::some_of(names.iter().copied(), MAX_SETTINGS)))
    };
    let [ours, theirs] = [pair.pipeline, pair.baseline].map(|side| &data.pipelines[side].build);
    let clauses = [
        clause("adds", &settings.added_passes),
        clause("drops", &settings.dropped_passes),
        settings.is_reordered.then(|| "orders the passes otherwise".to_owned()),
        clause("sets", &settings.others.iter().map(String::as_str).collect::<Vec<&str>>()),
        (ours != theirs).then(|| "is another build, so up to 1% may be the layout of its code alone".to_owned()),
    ];
    let clauses: Vec<String> = clauses.into_iter().flatten().collect();
    if clauses.is_empty() { String::new() } else { format!(" (it {})", clauses.join("; it ")) }
}

/// "On Wasm (9 programs), it costs 3% in compile time, and gains 5% in run time."
fn trade(summary: &Summary<'_>, pair: Pair, language: Language) -> Option<String> {
    let mean = |measure| summary.compare(pair, measure, language).and_then(|family| family.overall());
    let [compile, run, size] = [Measure::TOTAL_TIME, Measure::RUN_TIME, Measure::CODE_SIZE].map(mean);
    let first: Estimate = compile.or(run).or(size)?;
    let effect = |ratio: Option<Estimate>, what: &str, [worse, better]: [&str; 2]| {
        let ratio: Estimate = ratio?;
        let (size, change): (String, String) = (words::size_of_change(&ratio), words::change(&ratio));
        let effect: String = match Difference::of(&ratio) {
            _ if ratio.interval.is_none() => format!("changes {what} by {change} (measured only once)"),
            Difference::Higher => format!("{worse} {size} in {what}"),
            Difference::Lower => format!("{better} {size} in {what}"),
            Difference::Equal => format!("leaves {what} equal within {:.0}% ({change})", (MARGIN - 1.0) * 100.0),
            Difference::Inconclusive => format!("shows no clear change in {what} ({change})"),
        };
        Some(effect + &words::scope_beside(&ratio, &first))
    };
    let effects: String =
        match (effect(compile, "compile time", ["costs", "saves"]), effect(run, "run time", ["loses", "gains"])) {
            (Some(compile), Some(run)) => format!("{compile}, and {run}"),
            (Some(compile), None) => format!("{compile}; there is no ratio of run times"),
            (None, Some(run)) => format!("{run}; there is no ratio of compile times"),
            (None, None) => format!("{}; there is no ratio of times", effect(size, "code size", ["costs", "saves"])?),
        };
    Some(format!("On {} ({}), it {effects}.", words::language(language), words::count(first.programs, "program")))
}

fn fired(data: &Dataset, pair: Pair) -> String {
    let Some(Firings { programs, totals, mut changed }) = Firings::between(data, pair, &worth::all_programs(data))
    else {
        return "The samples do not have the rewrites of both sides, so they do not say how often anything fired."
            .into();
    };
    let (base, added): (&str, Vec<&str>) = (data.name(pair.baseline), Settings::between(data, pair).added_passes);
    changed.sort_by_key(|firing| !added.contains(&firing.name));
    let times = |count: u64| if count == 1 { "once".to_owned() } else { format!("{count} times") };
    let among = |count: usize| format!("in {count} of {}", words::count(programs, "program"));
    let clause = |firing: &Firing<'_>| match (firing.name, firing.times) {
        (name, [ours, 0]) => format!("{name} fired {}, {}", times(ours), among(firing.programs[0])),
        (name, [0, theirs]) => {
            format!("{name} no longer fires ({} on {base}, {})", times(theirs), among(firing.programs[1]))
        }
        (name, [ours, theirs]) => format!("{name} fired {} against {theirs}", times(ours)),
    };
    // A built-in pass counts its rewrites under the names of its rules, and any other under its own.
    let is_silent = |pass: &&str| {
        !phase::is_listed(pass) && changed.iter().all(|firing| firing.times[1] > 0 && firing.name != *pass)
    };
    let mut clauses: Vec<String> =
        added.iter().copied().filter(is_silent).map(|pass| format!("{pass} never fired")).collect();
    let has_exclusive: bool = changed.iter().any(|firing| firing.times.contains(&0));
    let named =
        changed.iter().filter(|firing| !has_exclusive || firing.times.contains(&0) || added.contains(&firing.name));
    clauses.extend(named.take(MAX_NAMED).map(clause));
    clauses.push(match changed.is_empty() {
        true => format!("each rule and pass fired as often as on {base}, {} in all", times(totals[0])),
        false => format!("in all there are {} against {} on {base}", totals[0], totals[1]),
    });
    format!("Rewrites: {}.", clauses.join("; "))
}

/// The programs whose ratio in `measure` is clearly not 1, with the furthest from it first. `None` if none has an interval.
pub fn clear_programs<'a>(
    summary: &Summary<'a>,
    pair: Pair,
    measure: Measure<'a>,
    languages: &[Language],
) -> Option<Vec<ProgramRatio>> {
    let families = languages.iter().filter_map(|&language| summary.compare(pair, measure, language));
    let mut rows: Vec<ProgramRatio> = families.flat_map(|family| family.programs.clone()).collect();
    // As in the means, generated shapes count only where there is nothing else.
    let is_real = |row: &ProgramRatio| summary.data.programs[row.program].role != Role::Generated;
    if rows.iter().any(is_real) {
        rows.retain(is_real);
    }
    rows.iter().find(|row| row.ratio.interval.is_some())?;
    rows.retain(|row| row.verdict.is_clear());
    rows.sort_by(|a, b| b.ratio.value.ln().abs().total_cmp(&a.ratio.value.ln().abs()));
    Some(rows)
}

fn programs_that_moved(summary: &Summary<'_>, pair: Pair) -> Vec<String> {
    let data: &Dataset = summary.data;
    let sentence = |(what, measure): (&str, Measure<'static>)| {
        let rows: Vec<ProgramRatio> = clear_programs(summary, pair, measure, &data.languages())?;
        let name =
            |row: &ProgramRatio| format!("{} ({})", data.programs[row.program].info.name, words::change(&row.ratio));
        Some(match &rows.iter().take(MAX_NAMED).map(name).collect::<Vec<String>>()[..] {
            [] => format!("No single program's {what} moved beyond its noise."),
            names => format!("{} moved most in {}.", words::capitalised(what), words::list(names)),
        })
    };
    let measures = [("compile time", Measure::TOTAL_TIME), ("run time", Measure::RUN_TIME)];
    measures.into_iter().filter(|_| data.programs.len() > 1).filter_map(sentence).collect()
}

fn functions_that_moved(data: &Dataset, pair: Pair) -> Vec<String> {
    let programs: Vec<ProgramId> = worth::all_programs(data);
    let names = |moves: &[&Move<'_>], measure: Measure<'_>| {
        let name = |moved: &&Move<'_>| {
            let (function, program) = (data.function_name(moved.function), &data.programs[moved.program].info.name);
            format!("{function} of {program} ({})", words::signed(moved.difference(), measure.unit()))
        };
        words::list(&moves.iter().take(MAX_NAMED).map(name).collect::<Vec<String>>())
    };
    let mut sentences: Vec<String> = Vec::new();

    let sizes: Vec<Move<'_>> = causes::moves(data, pair, Measure::CODE_SIZE, &programs);
    let resized: Vec<&Move<'_>> = sizes.iter().filter(|moved| moved.difference() != 0.0).collect();
    let all: String = words::count(sizes.len(), "function");
    sentences.extend((!sizes.is_empty()).then(|| match resized.len() {
        0 => format!("The code changed size in none of {all}."),
        count => format!("The code changed size in {count} of {all}, most in {}.", names(&resized, Measure::CODE_SIZE)),
    }));

    let times: Vec<Move<'_>> = causes::moves(data, pair, Measure::TOTAL_TIME, &programs);
    let is_clear =
        |moved: &&Move<'_>| moved.ratio(data).is_some_and(|it| Difference::among(&it, times.len()).is_clear());
    let slowed: Vec<&Move<'_>> = times.iter().take(MAX_TESTED).filter(is_clear).collect();
    sentences.extend((!times.is_empty()).then(|| match slowed.len() {
        0 => "Of the functions whose compile times differ most, none moved beyond its noise.".to_owned(),
        _ => format!("Of single functions, compile time moved most in {}.", names(&slowed, Measure::TOTAL_TIME)),
    }));
    sentences
}

pub fn headline(summary: &Summary<'_>) -> Option<Figure> {
    let (data, pairs): (&Dataset, Vec<Pair>) = (summary.data, leading(summary));
    let labels = pairs.iter().map(|&pair| data.pair_label(pair));
    let mut chart: RowChart = RowChart::new(Axis::ratio("ratio (below 1: the first is better)"), Mark::Dot, labels);
    for language in data.languages() {
        let rows = super::headlines(data).into_iter().map(|headline| {
            let mean = |&pair: &Pair| summary.compare(pair, headline.measure, language)?.overall();
            Row::new(headline.label, pairs.iter().map(mean))
        });
        chart.group(words::language(language), rows);
    }
    Figure::new("headline", "Geometric means of paired ratios, with 95% intervals.", Chart::Rows(chart))
}
