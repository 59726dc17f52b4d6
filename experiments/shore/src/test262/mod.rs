//! `shore test262`: runs tests of JavaScript's conformance suite, and compares the failures with those that are known.

mod header;
mod suite;
mod supervisor;
mod worker;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::suite::{Suite, read_list};
use crate::arguments::Test262;
use crate::script::on_large_stack;

/// How a test ended.
enum Outcome {
    Passed,
    /// It is a module, which the runner cannot run.
    Skipped,
    Failed(String),
    /// It crashed or hung, which no list excuses.
    Broke(String),
}

pub fn run(command: &Test262) -> Result<ExitCode> {
    let suite = Suite::around(&command.paths[0])?;
    if command.worker {
        return on_large_stack(|| worker::serve(command, &suite).map(|()| ExitCode::SUCCESS));
    }
    // A wrong option is reported once, and not as the crash of every worker.
    command.compiler.engine(None)?;
    let _ = command.scripting.options(&command.compiler, None)?;

    let known: BTreeSet<String> = command.known.as_deref().map(read_list).transpose()?.unwrap_or_default();
    let mut tests: BTreeSet<String> = suite.tests_under(&command.paths)?;
    if let Some(list) = &command.only {
        tests = &tests & &read_list(list)?;
    }
    ensure!(!tests.is_empty(), "{}: there is no test to run", command.paths[0].display());
    let tests: Vec<String> = tests.into_iter().collect();
    let outcomes: Vec<Outcome> = supervisor::run_all(command, &tests)?;
    report(&tests, &outcomes, &known)
}

/// Lists on standard output what is not as `known` says, in a form that `--only` and `--known` read.
fn report(tests: &[String], outcomes: &[Outcome], known: &BTreeSet<String>) -> Result<ExitCode> {
    let mut surprises: usize = 0;
    for (test, outcome) in tests.iter().zip(outcomes) {
        let surprise: &str = match (outcome, known.contains(test)) {
            (Outcome::Passed, true) => "it passes, so take it off the list of known failures",
            (Outcome::Failed(reason), false) | (Outcome::Broke(reason), _) => reason,
            (Outcome::Passed, false) | (Outcome::Failed(_), true) | (Outcome::Skipped, _) => continue,
        };
        surprises += 1;
        writeln!(io::stdout(), "{test}: {surprise}")?;
    }
    let count = |wanted: fn(&Outcome) -> bool| outcomes.iter().filter(|&outcome| wanted(outcome)).count();
    eprintln!(
        "{} tests: {} passed, {} failed, {} crashed or hung, {} skipped; {surprises} unexpected",
        tests.len(),
        count(|outcome| matches!(outcome, Outcome::Passed)),
        count(|outcome| matches!(outcome, Outcome::Failed(_))),
        count(|outcome| matches!(outcome, Outcome::Broke(_))),
        count(|outcome| matches!(outcome, Outcome::Skipped)),
    );
    Ok(if surprises == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
