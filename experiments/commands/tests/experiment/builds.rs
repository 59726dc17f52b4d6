//! Another build of `experiment` as a pipeline.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use shoreline_report::format::RecordingInfo;

use crate::lab::{HELLO, Lab, finish, values};

const OWN: &str = env!("CARGO_BIN_EXE_experiment");
const SETTINGS: &str = "pipelines = [\"son\", \"yesterday\"]\nrepetitions = 1\niterations = 1\nblock_time = 0
[pipeline.yesterday]\nbase = \"son\"\nbinary = \"builds/old\"";

/// A shell script stands in for the build. Another process writes it, so that none of ours holds it open when it runs.
fn install(lab: &Lab, script: &str) {
    lab.write("builds/source", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(lab.path("builds/source"), Permissions::from_mode(0o755)).unwrap();
    finish(std::process::Command::new("cp").args([lab.path("builds/source"), lab.path("builds/old")])).exits(0);
}

#[test]
fn another_build_is_measured_in_the_same_blocks_and_records_for_itself() {
    let lab = Lab::with_programs("", &[("a", HELLO)]);
    lab.write("hot.js", "function add(x) { return x + 1; } for (let i = 0, x = 0; i < 20000; i++) x = add(x);");
    lab.configure(SETTINGS, "files = [\"a.wat\", \"hot.js\"]");
    install(&lab, &format!("echo \"$1\" >> '{}'\nexec '{OWN}' \"$@\"", lab.path("calls").display()));
    let outcome = lab.run("config.toml").exits(0).says("With yesterday in place of son");
    assert!(lab.read("calls").contains("measure-child") && !outcome.text.contains("recorded"), "{}", outcome.text);
    let rows = lab.rows("out");
    assert_eq!(values(&rows, "yesterday", "compile_time", "total").len(), 2);
    assert_eq!(values(&rows, "yesterday", "run_time", "run").len(), 2);

    let mut manifest = lab.manifest("out");
    let build = manifest.pipelines[1].build.clone().unwrap();
    assert_eq!(build.binary_sha256, shoreline_corpus::sha256(lab.read("builds/old").as_bytes()));
    assert_eq!(build.commit, manifest.commit);
    let script = manifest.programs.iter_mut().find(|program| program.name.contains("hot")).unwrap();
    assert_eq!(script.recordings.len(), 2);
    script.recordings.insert(build.binary_sha256, RecordingInfo { compilations: 99, ..RecordingInfo::default() });
    manifest.write(&lab.path("out")).unwrap();
    lab.run("report out").exits(0).says("recorded");

    install(&lab, &format!("exec '{OWN}' \"$@\""));
    lab.run("config.toml").exits(0).says("old results were moved");
}

#[test]
fn what_is_no_usable_build_is_named_before_anything_is_measured() {
    let version = "[ \"$1\" = --version ] && echo 'experiment 0.1.0' && exit";
    let refuses = r#"echo '{"protocols":[1],"build":{},"switches":{"Err":"unknown switch `hoist`"}}'"#;
    for (script, message) in [
        (None, "builds/old: No such file"),
        (Some("echo 'gcc 12'".to_owned()), "another program"),
        (Some(format!("{version}\nexit 2")), "too old"),
        (Some(format!("{version}\necho '{{\"protocols\":[7]}}'")), "too new"),
        (Some(format!("{version}\n{refuses}")), "it cannot make `yesterday`: unknown switch `hoist`"),
    ] {
        let lab = Lab::new(SETTINGS);
        script.iter().for_each(|script| install(&lab, script));
        lab.measure().exits(2).says("config.toml:8").says(message);
        assert!(!lab.path("out").exists());
    }
}

/// What a released build sends and expects. This text must never change.
#[test]
fn a_request_of_protocol_1_is_answered() {
    let lab = Lab::with_programs("", &[("a", HELLO)]);
    let request = serde_json::json!({
        "protocol": 1,
        "program": {"language": "wasm", "files": [lab.path("a.wat")], "calls": 20},
        "pipeline": {"kind": "shoreline", "preset": "son", "changes": {"hoist": "false"}, "threads": 1, "from_later": 1},
        "instrument": {"stopwatch": {"clock": "processor", "by_phase": false, "pauses": true}},
        "groups": ["compile-time"],
        "iterations": 1,
        "processor": "host",
        "code_padding": 64,
    });
    lab.write("request.json", request.to_string());
    let answer = lab.run("measure-child").exits(0).text;
    let messages: Vec<serde_json::Value> = answer.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(messages[..2], ["ready", "ready"]);
    let warm = &messages[2]["measured"]["outcome"]["Ok"]["rows"][1];
    assert!(
        warm["metric"] == "compile_time" && warm["phase"] == "total" && warm["value"].as_f64() > Some(0.0),
        "{answer}"
    );
    assert!(messages[3]["witnessed"]["resident_bytes"].as_u64() > Some(0), "{answer}");

    let description = lab.run(r#"describe-build {"preset":"cfg","changes":{"hoist":"false"}}"#).exits(0).text;
    let description: serde_json::Value = serde_json::from_str(&description).unwrap();
    assert_eq!((&description["protocols"][0], &description["switches"]["Ok"]["hoist"]), (&1.into(), &"false".into()));
}
