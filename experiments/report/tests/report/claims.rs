//! Verdicts and the factor analysis, on a model whose answers are known.

use std::sync::LazyLock;

use shoreline_report::format::{Language, Role};
use tempfile::TempDir;

use crate::synthetic::{CHOICES, JOINT_COST, Plan, SEA_COST, number, only_row};

static REPORTED: LazyLock<TempDir> = LazyLock::new(|| {
    let programs =
        (0..8).map(|n| (format!("p{n}"), if n < 4 { Language::Wasm } else { Language::Js }, Role::Benchmark));
    let plan = Plan { programs: programs.collect(), repetitions: 8, functions: 20, whole: true, seed: 2 };
    let folder = plan.measure().folder();
    shoreline_report::report(folder.path()).unwrap();
    folder
});

#[test]
fn every_claim_gets_the_verdict_that_the_model_implies() {
    let v8_cost = SEA_COST * JOINT_COST * CHOICES.iter().map(|choice| choice.3).product::<f64>();
    for (claim, language, setting, verdict, value) in [
        ("V1", "wasm", "as-built", "holds in direction", f64::midpoint(v8_cost, 1.0)),
        ("V1", "js", "at-best", "holds in direction", f64::midpoint(SEA_COST, 1.0)),
        ("V2", "wasm", "as-built", "holds", v8_cost.powi(2)),
        ("V2", "js", "at-best", "holds in direction", SEA_COST.powi(2)),
        ("V3", "wasm", "as-built", "holds", 24.0),
        ("V3", "wasm", "at-best", "does not hold", 8.0),
        ("V4", "wasm", "as-built", "holds", 962.0),
        ("V5", "js", "as-built", "holds", 0.8 / 1.4),
        ("V5", "js", "at-best", "does not hold", 0.4),
        ("V6", "wasm", "as-built", "holds", 3.0),
        ("V6", "wasm", "at-best", "does not hold", 1.0),
        ("V7", "wasm", "as-built", "holds in direction", 1.05),
        ("V8", "js", "as-built", "holds", 1.5),
        ("V8", "js", "at-best", "does not hold", 1.0),
        ("V9", "wasm", "at-best", "holds", 1.1),
        ("V10", "", "as-built", "holds", 1.3),
        ("V10", "", "at-best", "does not hold", 1.0),
        ("C1", "js", "at-best", "holds", 0.25),
        ("C2", "wasm", "at-best", "holds", 2.0),
        ("C3", "wasm", "at-best", "does not hold", 0.8),
        ("C4", "js", "at-best", "holds", 1.0 / 1.5),
    ] {
        let cells = [("claim", claim), ("language", language), ("setting", setting)];
        let row = only_row(&REPORTED.path().join("claims.csv"), &cells);
        assert_eq!(row["verdict"], verdict, "{row:?}");
        assert!((number(&row, "value") / value - 1.0).abs() < 0.02, "{value} in {row:?}");
        assert_eq!(row["simulated"] == "true", claim == "V2");
        assert!(REPORTED.path().join(format!("figures/claim-{}.pdf", claim.to_lowercase())).exists());
    }
}

#[test]
fn the_factors_are_those_of_the_model() {
    let cell = |file: &str, label: &str, column: usize| -> f64 {
        let text = std::fs::read_to_string(REPORTED.path().join("tables").join(file)).unwrap();
        let line = text.lines().find(|line| line.starts_with(&format!("| {label} |"))).unwrap();
        line.split('|').nth(column + 1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let parts = "factors-middle-time-wasm.md";
    for (file, label, column, expected) in [
        (parts, "visiting order", 1, CHOICES[0].3 * JOINT_COST.sqrt()),
        (parts, "visiting order", 3, CHOICES[0].3),
        (parts, "visiting order", 4, CHOICES[0].3 * JOINT_COST),
        (parts, "memory layout", 5, JOINT_COST),
        (parts, "effect chain", 5, 1.0),
        (parts, "other switches", 1, CHOICES[4].3),
        (parts, "left over by the flips", 1, 1.0),
        (parts, "remaining: son / cfg", 1, SEA_COST),
        ("factor-interactions.md", "visiting order and memory layout", 1, JOINT_COST),
    ] {
        let found = cell(file, label, column);
        assert!((found - expected).abs() < 0.03, "{label}, column {column}: {found}, not {expected}");
    }
}

#[test]
fn a_name_does_not_make_a_pipeline() {
    let mut study = Plan::wasm(2).measure();
    study.manifest.pipelines[0].switches.insert("layout".into(), "wide".into());
    let folder = study.folder();
    shoreline_report::report(folder.path()).unwrap();
    assert!(!std::fs::read_to_string(folder.path().join("claims.csv")).unwrap().contains("V1,"));
}

#[test]
fn lines_are_counted_without_comments_blanks_and_tests() {
    let source = "//! About.\n\nfn a() {\n    // Why.\n    b(); // How.\n}\n\n#[cfg(test)]\nmod tests {}\n";
    let lines = shoreline_report::count_lines(&[("loops", source), ("loops", source), ("other", "x")]);
    assert_eq!((lines["loops"], lines["other"]), (6, 1));
}
