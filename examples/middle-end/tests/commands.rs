use std::fs;
use std::process::Command;

/// The output of the program, which must succeed.
fn run(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_direct")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn shore_runs_both_languages_through_it() {
    let shore = |arguments: &[&str]| run(&[&["shore", "run", "--verify", "--pipeline", "direct"], arguments].concat());
    assert_eq!(shore(&["--invoke", "digits", "digits.wat", "90817"]).trim(), "25");
    assert_eq!(shore(&["--invoke", "countdown", "countdown.wat", "1000000"]).trim(), "42");
    assert_eq!(shore(&["points.js"]).trim(), "19999.5 20000");
    assert!(run(&["shore", "dump", "--pipeline", "direct", "points.js"]).contains("add (line 2): hand-over"));
}

#[test]
fn experiment_measures_and_reports_it() {
    let folder = tempfile::tempdir().unwrap();
    let closing = run(&["config.toml", "--output", folder.path().to_str().unwrap()]);
    assert!(closing.contains("direct / cfg-noopt"), "{closing}");
    for language in ["wasm", "js"] {
        let figure = fs::read_to_string(folder.path().join(format!("figures/time-by-phase-{language}.svg"))).unwrap();
        assert!(figure.contains("walk"), "{language}");
    }
}
