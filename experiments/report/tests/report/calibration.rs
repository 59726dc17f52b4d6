//! The V8-style models beside V8's own pipelines.

use shoreline_report::format::{PipelineInfo, PipelineKind, Sample, metric, phase};
use shoreline_report::report;

use crate::synthetic::{Plan, Study, text};

/// V8's pipelines take the time of the models, but TurboFan takes `factor` times as long, all of it in `build`.
fn study(factor: f64) -> Study {
    let mut study = Plan { whole: true, repetitions: 2, ..Plan::wasm(3) }.measure();
    study.manifest.pipelines.retain(|pipeline| ["old-sea", "new-cfg"].contains(&pipeline.name.as_str()));
    study
        .samples
        .retain(|row| row.metric == metric::COMPILE_TIME && ["old-sea", "new-cfg"].contains(&row.pipeline.as_str()));
    for (name, kind, model, factor) in [
        ("v8-turbofan", PipelineKind::V8Turbofan, "old-sea", factor),
        ("v8-turboshaft", PipelineKind::V8Turboshaft, "new-cfg", 1.0),
    ] {
        study.manifest.pipelines.push(PipelineInfo { name: name.into(), kind, ..Default::default() });
        let scale = |row: &Sample| match row.phase.as_str() {
            phase::MIDDLE => factor,
            phase::BUILD => 1.0 + (factor - 1.0) / 0.3,
            _ => 1.0,
        };
        let copy = |row: &Sample| Sample {
            pipeline: name.into(),
            value: row.value.map(|time| time * scale(row)),
            ..row.clone()
        };
        let rows: Vec<Sample> = study.samples.iter().filter(|row| row.pipeline == model).map(copy).collect();
        study.samples.extend(rows);
    }
    study
}

/// The cells of the row of a table that starts with `label`.
fn row(markdown: &str, label: &str) -> Vec<String> {
    let line = markdown.lines().find(|line| line.starts_with(&format!("| {label} |"))).unwrap();
    line.trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect()
}

#[test]
fn the_models_are_within_a_fifth_of_v8_or_the_table_says_where_they_are_not() {
    for (factor, quotient, answer) in
        [(1.0, "1.00", "yes"), (0.8, "1.25", "no"), (1.2, "0.83", "yes"), (2.0, "0.50", "no")]
    {
        let folder = study(factor).folder();
        report(folder.path()).unwrap();
        let wasm = row(&text(folder.path(), "tables/calibration.md"), "Wasm");
        assert!(wasm[4].starts_with(quotient) && wasm[5] == answer, "{wasm:?}");
        let parts = text(folder.path(), "tables/calibration-wasm.md");
        let gaps = ["building", "other optimisation", "middle end"].map(|label| row(&parts, label).remove(5));
        assert!(gaps[0] == gaps[2] && gaps[1] == "0" && (gaps[0] == "0") == (factor == 1.0), "{parts}");
    }
}
