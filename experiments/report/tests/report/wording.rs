//! What the sentences, tables and labels say, and of which pairs.

use shoreline_report::format::{Clock, PipelineInfo, Sample, metric, phase};
use shoreline_report::report;
use tempfile::TempDir;

use crate::synthetic::{Plan, Study, number, only_row, text};

pub fn reported(study: &Study) -> (TempDir, String) {
    let folder = study.folder();
    let closing = report(folder.path()).unwrap().to_string();
    (folder, closing)
}

/// Adds the pipeline `name`, which is `son` with `changes`, and takes `factor` times as long to run.
pub fn add_variant(study: &mut Study, name: &str, changes: &[(&str, &str)], factor: f64) {
    let mut variant =
        PipelineInfo { name: name.into(), base: Some("son".into()), ..study.manifest.pipelines[0].clone() };
    variant.switches.extend(changes.iter().map(|&(switch, value)| (switch.to_owned(), value.to_owned())));
    study.manifest.pipelines.push(variant);
    let own = study.samples.iter().filter(|row| row.pipeline == "son");
    let rows: Vec<Sample> = own.map(|row| Sample { pipeline: name.into(), ..row.clone() }).collect();
    study.samples.extend(rows);
    study.scale(name, metric::RUN_TIME, factor);
}

#[test]
fn an_interval_that_excludes_one_is_a_difference_however_small() {
    let mut study = Plan { repetitions: 20, ..Plan::wasm(6) }.measure();
    study.scale("son", metric::RUN_TIME, 1.012);
    let (folder, closing) = reported(&study);
    let cells = [("program", "geomean"), ("pipeline", "son"), ("metric", "run_time")];
    let row = only_row(&folder.path().join("summary.csv"), &cells);
    assert!(number(&row, "ci_low") > 1.0 && number(&row, "ci_high") < 1.02 && row["verdict"] == "higher", "{row:?}");
    let sentence = closing.split_once("The generated code is ").unwrap().1.split_once(" (").unwrap().0;
    assert!(sentence.contains("% to ") && sentence.ends_with("% slower"), "{sentence}");
    assert!(closing.contains("What this run can resolve"), "{closing}");
}

#[test]
fn a_variant_is_compared_with_its_base() {
    let mut study = Plan::wasm(3).measure();
    add_variant(&mut study, "son:hoist=false", &[("hoist", "false")], 1.1);
    let (_, closing) = reported(&study);
    assert!(closing.contains("With son:hoist=false in place of son"), "{closing}");
    assert!(!closing.contains("son:hoist=false in place of cfg") && !closing.contains("false / cfg"), "{closing}");
}

#[test]
fn no_two_rows_of_the_ablation_have_one_label() {
    let mut study = Plan::wasm(2).measure();
    ["son:hoist=false", "flat", "flat-threads"]
        .iter()
        .for_each(|name| add_variant(&mut study, name, &[("hoist", "false")], 1.1));
    let figure = text(reported(&study).0.path(), "figures/ablation-1-wasm.svg");
    assert_eq!(figure.matches("no hoist").count(), 1);
    assert!(figure.contains("flat-threads"));
}

#[test]
fn the_host_is_named_in_the_manifest_alone() {
    let mut study = Plan::wasm(2).measure();
    study
        .manifest
        .machines
        .push([("host", "ada-laptop"), ("kernel", "6.1-test")].map(|(k, v)| (k.into(), v.into())).into());
    let (folder, closing) = reported(&study);
    let tables = std::fs::read_dir(folder.path().join("tables")).unwrap();
    let tables: String = tables.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    let all = [closing, tables, text(folder.path(), "report.html")].concat();
    assert!(all.contains("6.1-test") && !all.contains("ada-laptop"));
}

#[test]
fn a_ratio_never_mixes_clocks() {
    let mut study = Plan::wasm(2).measure();
    add_variant(&mut study, "threads", &[], 1.0);
    // By the wall clock everything takes five times as long. `son` has both clocks, and `cfg` only the processor's.
    let by_wall =
        |row: &Sample| Sample { clock: Some(Clock::Wall), value: row.value.map(|value| value * 5.0), ..row.clone() };
    let timed = study.samples.iter().filter(|row| row.clock.is_some() && ["son", "threads"].contains(&&*row.pipeline));
    let walled: Vec<Sample> = timed.map(by_wall).collect();
    study.samples.retain(|row| row.pipeline != "threads");
    study.samples.extend(walled);
    let (folder, _) = reported(&study);
    let summary = folder.path().join("summary.csv");
    for (pipeline, baseline, clock) in [("threads", "son", "wall"), ("son", "cfg", "processor")] {
        let row = only_row(
            &summary,
            &[("program", "program-0"), ("pipeline", pipeline), ("baseline", baseline), ("metric", "run_time")],
        );
        assert!((number(&row, "ratio") - 1.0).abs() < 0.03 && row["clock"] == clock, "{row:?}");
    }
    let mixed = only_row(
        &summary,
        &[("program", "program-0"), ("pipeline", "threads"), ("baseline", "cfg"), ("metric", "run_time")],
    );
    assert_eq!(mixed["verdict"], "no-ratio");
}

#[test]
fn instructions_stand_beside_a_time_ratio() {
    let mut study = Plan::wasm(2).measure();
    let runs = study.samples.iter().filter(|row| row.metric == metric::RUN_TIME && row.repetition == 0);
    let count = |row: &Sample| Sample {
        metric: metric::SIM_INSTRUCTIONS.into(),
        cache: "32KiB".into(),
        clock: None,
        value: Some(if row.pipeline == "son" { 1370.0 } else { 1000.0 }),
        ..row.clone()
    };
    study.samples.extend(runs.map(count).collect::<Vec<_>>());
    let (folder, closing) = reported(&study);
    let cells = [("program", "geomean"), ("pipeline", "son"), ("metric", "run_time"), ("phase", phase::RUN)];
    assert_eq!(number(&only_row(&folder.path().join("summary.csv"), &cells), "instructions_ratio"), 1.37);
    let sentence = closing.split_once("The generated code").unwrap().1.split_once(')').unwrap().0;
    assert!(sentence.contains("1.37"), "{sentence}");
    assert!(text(folder.path(), "tables/run-time-wasm.md").contains("1.37"));
}
