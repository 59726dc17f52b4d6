//! Verdicts and the factor analysis, on a model whose answers are known.

use std::sync::LazyLock;

use shoreline_report::format::{Language, Role};
use tempfile::TempDir;

use crate::synthetic::{CHOICES, JOINT_COST, Plan, SEA_COST, Study, number, only_row, text};

static REPORTED: LazyLock<TempDir> = LazyLock::new(|| {
    let programs =
        (0..30).map(|n| (format!("p{n}"), if n < 15 { Language::Wasm } else { Language::Js }, Role::Benchmark));
    let plan = Plan { programs: programs.collect(), repetitions: 3, functions: 20, whole: true, seed: 2 };
    let folder = plan.measure().folder();
    shoreline_report::report(folder.path()).unwrap();
    folder
});

#[test]
fn every_claim_gets_the_verdict_that_the_model_implies() {
    let v8_cost = SEA_COST * JOINT_COST * CHOICES.iter().map(|choice| choice.3).product::<f64>();
    for (claim, language, setting, verdict, value) in [
        ("V1", "wasm", "as-built", "smaller than claimed", f64::midpoint(v8_cost, 1.0)),
        ("V1", "js", "at-best", "smaller than claimed", f64::midpoint(SEA_COST, 1.0)),
        ("V2", "wasm", "as-built", "holds", v8_cost.powi(2)),
        ("V2", "js", "at-best", "smaller than claimed", SEA_COST.powi(2)),
        ("V7", "wasm", "as-built", "smaller than claimed", 1.05),
        ("V7", "wasm", "at-best", "does not hold", 1.0),
        ("V9", "wasm", "at-best", "holds", 1.1),
        ("C3", "wasm", "at-best", "does not hold", 0.8),
    ] {
        let cells = [("claim", claim), ("language", language), ("setting", setting)];
        let row = only_row(&REPORTED.path().join("claims.csv"), &cells);
        assert_eq!(row["verdict"], verdict, "{row:?}");
        assert!((number(&row, "value") / value - 1.0).abs() < 0.03, "{value} in {row:?}");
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
fn the_shares_of_the_gap_are_all_given_and_add_up() {
    let findings = text(REPORTED.path(), "tables/section-findings.md");
    let sentences: Vec<&str> =
        findings.lines().filter_map(|line| Some(line.split_once("the shares are:")?.1)).collect();
    assert_eq!(sentences.len(), 2, "{findings}");
    for sentence in sentences {
        let percent =
            |part: &str| part.trim_end_matches(['%', '.']).rsplit(' ').next().unwrap().replace('−', "-").parse::<i32>();
        let shares: Vec<i32> = sentence.split(';').map(|part| percent(part).unwrap()).collect();
        assert_eq!((shares.len(), shares.iter().sum::<i32>()), (8, 100), "{sentence}");
    }
}

#[test]
fn a_verdict_needs_fifteen_code_bases() {
    let v1 = |study: Study| {
        let folder = study.folder();
        let closing = shoreline_report::report(folder.path()).unwrap().to_string();
        let row = only_row(&folder.path().join("claims.csv"), &[("claim", "V1")]);
        assert!((number(&row, "value") / f64::midpoint(SEA_COST, 1.0) - 1.0).abs() < 0.02);
        (row["verdict"].clone(), closing.contains("no verdict for V1"))
    };
    assert_eq!(v1(Plan::wasm(15).measure()), ("smaller than claimed".to_owned(), false));
    let mut two_builds = Plan::wasm(15).measure();
    two_builds.manifest.programs[..2].iter_mut().for_each(|program| program.code_base = "zlib".to_owned());
    assert_eq!(v1(two_builds), ("no verdict".to_owned(), true));
}

#[test]
fn wasm_gc_is_a_workload_of_its_own_with_a_verdict_from_eight_code_bases() {
    let languages = [[Language::Wasm; 8].as_slice(), &[Language::WasmGc; 8], &[Language::Js; 2]].concat();
    let programs = languages.iter().enumerate().map(|(n, &language)| (format!("p{n}"), language, Role::Benchmark));
    let folder = Plan { programs: programs.collect(), ..Plan::wasm(0) }.measure().folder();
    let closing = shoreline_report::report(folder.path()).unwrap().to_string();
    let row = only_row(&folder.path().join("claims.csv"), &[("claim", "V1"), ("language", "wasm-gc")]);
    assert_eq!((&*row["verdict"], &*row["n"]), ("smaller than claimed", "8"));
    assert!(closing.contains("no verdict for V1 on Wasm and JavaScript"), "{closing}");
    assert!(text(folder.path(), "tables/numbers.tex").contains("\\shoreWasmGcPrograms}{8}"));
    assert!(folder.path().join("figures/compile-time-wasm-gc.pdf").exists());
}
