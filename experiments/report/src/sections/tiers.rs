//! Where the time of each script goes, and which scripts say nothing about the generated code.

use crate::comparisons::Purpose;
use crate::data::{Dataset, Interpreted, LEAST_OPTIMISED_SHARE, Measure, ProgramId, RUNNING, Stay};
use crate::document::{Section, Table};
use crate::format::Language;
use crate::format::metric::Unit;
use crate::summary::Summary;
use crate::words::{self, NOTHING};

pub fn section(summary: &Summary<'_>) -> Section {
    let mut section = Section::new("tiers", "Time in optimised code");
    section.table(shares(summary.data));
    section.table(without_compiling(summary));
    section.table(left_out(summary));
    section.table(interpreted(summary.data));
    section
}

pub fn finding(data: &Dataset) -> Option<String> {
    let names: Vec<String> =
        data.barely_optimised.iter().map(|&program| data.programs[program].info.name.clone()).collect();
    (!names.is_empty()).then(|| {
        format!(
            "Run-time comparisons of pipelines leave out each program with under {} of its steady state in optimised code: {}.",
            words::percent(LEAST_OPTIMISED_SHARE),
            words::list(&names)
        )
    })
}

fn shares(data: &Dataset) -> Table {
    let caption: &str = "Shares of the steady state, from samples: medians over the pipelines. The rest goes to compiling, and to what \
                   lies outside all functions.";
    let header = [
        "program",
        "optimised code",
        "helpers and builtins that it calls",
        "interpreter",
        "collector",
        "run-time verdicts",
    ];
    let mut table = Table::new("tiers", caption, &header);
    for (id, program) in data.programs.iter().enumerate().filter(|&(id, _)| data.share_of_run(id, RUNNING[0]).is_some())
    {
        let shares = RUNNING.map(|part| data.share_of_run(id, part).map_or(NOTHING.to_owned(), words::percent));
        let place: &str = if data.barely_optimised.contains(&id) { "left out" } else { "included" };
        table.rows.push([program.info.name.clone()].into_iter().chain(shares).chain([place.to_owned()]).collect());
    }
    table
}

fn without_compiling(summary: &Summary<'_>) -> Table {
    let data: &Dataset = summary.data;
    let caption: &str =
        "JavaScript's steady state as it was timed, and without the share of the samples that went to compiling.";
    let mut table = Table::new("tiers-without-compiling", caption, &["ratio", "as timed", "without compiling"]);
    for pair in summary.pairs(&[Purpose::Featured]) {
        let programs: Vec<ProgramId> = data.benchmarks(Language::Js);
        if let Some(mean) = data.mean_without_compiling(&programs, pair) {
            let timed: String = words::cell(data.mean_ratio(&programs, pair, Measure::RUN_TIME));
            table.rows.push(vec![data.pair_label(pair), timed, words::estimate(&mean)]);
        }
    }
    table
}

fn left_out(summary: &Summary<'_>) -> Table {
    let data: &Dataset = summary.data;
    let caption: &str =
        "Run time of the programs that are left out: paired ratios with 95% intervals, which enter no mean.";
    let mut table = Table::new("tiers-left-out", caption, &["program", "ratio", "value"]);
    for &program in &data.barely_optimised {
        for pair in summary.pairs(&[Purpose::Featured]) {
            if let Some(ratio) = data.mean_of(&[program], |program| data.bare_ratio(program, pair, Measure::RUN_TIME)) {
                table.rows.push(vec![
                    data.programs[program].info.name.clone(),
                    data.pair_label(pair),
                    words::cell(Some(ratio)),
                ]);
            }
        }
    }
    table
}

fn interpreted(data: &Dataset) -> Table {
    let caption: &str =
        "Hot functions that ran in the interpreter, with their longest time there in any one steady state.";
    let mut table = Table::new("tiers-interpreted", caption, &["program", "function", "time", "reason"]);
    for (Interpreted { program, function }, Stay { time, reason }) in &data.interpreted {
        table.rows.push(vec![
            program.clone(),
            function.clone(),
            words::quantity(*time, Unit::Nanoseconds),
            reason.clone(),
        ]);
    }
    table
}
