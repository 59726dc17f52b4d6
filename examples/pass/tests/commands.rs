use std::fs;
use std::process::Command;

/// The output of the program, which must succeed.
fn run(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_skip-counts")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn shore_runs_the_pass_where_it_is_listed() {
    for (pipeline, counts) in [("son", true), ("cfg", true), ("son-skip", false), ("cfg-skip", false)] {
        let code = run(&["shore", "dump", "--pipeline", pipeline, "--format", "asm", "empty-masks.wat"]);
        assert_eq!(code.contains("popcnt"), counts, "{pipeline}: {code}");
        let result = run(&[
            "shore",
            "run",
            "--verify",
            "--pipeline",
            pipeline,
            "--invoke",
            "count",
            "empty-masks.wat",
            "64",
            "3",
        ]);
        assert_eq!(result.trim(), "16", "{pipeline}");
    }
}

#[test]
fn experiment_measures_and_reports_the_pass() {
    let folder = tempfile::tempdir().unwrap();
    run(&["config.toml", "--output", folder.path().to_str().unwrap()]);
    let samples = fs::read_to_string(folder.path().join("samples.csv")).unwrap();
    for (pipeline, expected) in [(",son,", false), (",son-skip,", true), (",cfg-skip,", true)] {
        let is_timed = |row: &str| [pipeline, ",compile_time,", ",skip-counts,"].iter().all(|cell| row.contains(cell));
        assert_eq!(samples.lines().any(is_timed), expected, "{pipeline}");
    }
    assert!(fs::read_to_string(folder.path().join("figures/time-by-phase-wasm.svg")).unwrap().contains("skip-counts"));
}
