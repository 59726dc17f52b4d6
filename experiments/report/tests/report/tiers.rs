//! Scripts that spend little time in optimised code.

use shoreline_report::format::{Language, Role, Sample, metric};
use shoreline_report::report;

use crate::synthetic::{Plan, Study, number, only_row, text};

/// `son` runs `idle` in twice the time of `cfg`, and the others in the same.
fn study(shares_of_idle: Option<[f64; 2]>) -> Study {
    let programs = ["one", "two", "idle"].map(|name| (name.to_owned(), Language::Js, Role::Benchmark));
    let mut study = Plan { programs: programs.into(), ..Plan::wasm(0) }.measure();
    let mut more = Vec::new();
    for row in study.samples.iter_mut().filter(|row| row.metric == metric::RUN_TIME) {
        let (is_idle, is_sea) = (row.program == "idle", row.pipeline == "son");
        row.value = row.value.map(|time| if is_idle && is_sea { 2.0 * time } else { time });
        let Some(shares) = shares_of_idle else { continue };
        let share = if is_idle { shares[usize::from(is_sea)] } else { 0.9 };
        more.push(Sample {
            metric: metric::OPTIMISED_TIME.into(),
            value: row.value.map(|time| time * share),
            ..row.clone()
        });
        let (function, detail) = ("<slow> (idle.js:7)".into(), "it uses `with`".into());
        more.extend(is_idle.then(|| Sample {
            metric: metric::INTERPRETER_TIME.into(),
            function,
            detail,
            ..row.clone()
        }));
    }
    study.samples.extend(more);
    study
}

/// The mean ratio of run times, and the page.
fn reported(study: &Study) -> (f64, String) {
    let folder = study.folder();
    report(folder.path()).unwrap();
    let cells = [("program", "geomean"), ("pipeline", "son"), ("metric", "run_time")];
    (number(&only_row(&folder.path().join("summary.csv"), &cells), "ratio"), text(folder.path(), "report.html"))
}

#[test]
fn one_that_is_barely_optimised_is_left_out_for_both_sides_and_listed_apart() {
    let (mean, page) = reported(&study(Some([0.22, 0.11])));
    assert!((mean - 1.0).abs() < 0.03, "{mean}");
    assert!(!page.contains("<slow>"));
    for part in ["in optimised code: idle.", "which enter no mean", "(idle.js:7)", "it uses "] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn none_is_left_out_that_has_enough_or_was_not_sampled() {
    for shares in [Some([0.3, 0.15]), None] {
        let (mean, page) = reported(&study(shares));
        assert!((mean - 2f64.cbrt()).abs() < 0.03 && !page.contains("which enter no mean"), "{mean}");
    }
}
