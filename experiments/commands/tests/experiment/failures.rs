//! Programs that go wrong become rows, and the rest goes on.

use shoreline_report::format::Status;

use crate::lab::{ENDLESS, HELLO, Lab, process, values, wait_for, worker_of};

fn statuses(lab: &Lab, program: &str, metric: &str) -> Vec<(Status, String)> {
    let rows = lab.rows("out").into_iter().filter(|row| row.program.contains(program) && row.metric == metric);
    let rows = rows.filter(|row| row.pipeline == "son" && matches!(row.phase.as_str(), "run" | "total"));
    rows.inspect(|row| assert_eq!(row.value.is_some(), row.status == Status::Ok))
        .map(|row| (row.status, row.detail))
        .collect()
}

#[test]
fn traps_wrong_outputs_and_invalid_modules_are_rows() {
    let programs = [
        ("right", HELLO),
        ("traps", "unreachable"),
        ("silent", ""),
        ("quits", "(call $write) (call $exit (i32.const 3))"),
    ];
    let lab = Lab::with_programs("", &programs);
    lab.write("invalid.wat", "(module (func (result i32)))");
    lab.write("expected.txt", "hello");
    let settings = "pipelines = \"son\"\nrepetitions = 1\niterations = 1\nmetrics = [\"compile-time\", \"run\"]";
    lab.configure(settings, "files = [\"*.wat\"]\nexpected_output = \"expected.txt\"");
    lab.run("config.toml").exits(1).says("wrong-output");
    for (program, compiled, ran, detail) in [
        ("right", Status::Ok, Status::Ok, ""),
        ("traps", Status::Ok, Status::Error, "unreachable"),
        ("silent", Status::Ok, Status::WrongOutput, "of 0 bytes"),
        ("quits", Status::Ok, Status::WrongOutput, "exit status 3"),
        ("invalid", Status::Error, Status::Error, "type mismatch"),
    ] {
        assert_eq!(statuses(&lab, program, "compile_time")[0].0, compiled, "{program}");
        let runs = statuses(&lab, program, "run_time");
        assert!(runs.len() == 1 && runs[0].0 == ran && runs[0].1.contains(detail), "{program}: {runs:?}");
    }
}

#[test]
fn a_hang_is_a_row_and_still_fails_a_resumed_run() {
    let lab = Lab::with_programs(
        "pipelines = \"son\"\nrepetitions = 1\nmetrics = \"run\"\ntimeout = 0.3",
        &[("spins", ENDLESS)],
    );
    lab.measure().exits(1);
    assert_eq!(statuses(&lab, "spins", "run_time"), [(Status::Timeout, "not finished after 0.3 s".to_owned())]);
    lab.measure().exits(1).says("Resuming: 2 of 2");
}

#[test]
fn a_crash_is_a_row() {
    let lab = Lab::with_programs(
        "pipelines = \"son\"\nrepetitions = 1\nmetrics = [\"run\", \"size\"]",
        &[("spins", ENDLESS)],
    );
    let mut run = lab.spawn();
    // The pipeline, and then its twin.
    for _ in 0..2 {
        let worker = worker_of(&run);
        // SAFETY: the process is a child of our own child.
        unsafe { libc::kill(worker as i32, libc::SIGUSR1) };
        wait_for(|| process(worker).is_none().then_some(()));
    }
    assert_eq!(run.0.wait().unwrap().code(), Some(1));
    let runs = statuses(&lab, "spins", "run_time");
    assert!(runs[0].0 == Status::Crash && runs[0].1.contains("SIGUSR1"), "{runs:?}");
    assert_eq!(values(&lab.rows("out"), "son", "code_bytes", "total").len(), 1);
}

#[test]
fn no_child_outlives_a_killed_run() {
    let lab = Lab::with_programs("metrics = \"run\"", &[("spins", ENDLESS)]);
    let run = lab.spawn();
    let worker = worker_of(&run);
    drop(run);
    wait_for(|| process(worker).is_none_or(|(state, _)| state == "Z").then_some(()));
    assert_eq!(lab.rows("out"), []);
}

#[test]
fn a_killed_run_leaves_no_temporary_folder_and_is_not_taken_for_whole() {
    let lab = Lab::with_programs("metrics = \"run\"\nrepetitions = 1000\nblock_time = 0", &[("a", HELLO)]);
    let temporary = || {
        std::fs::read_dir(lab.path(""))
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().file_name().to_str().unwrap().starts_with("shoreline-"))
            .count()
    };
    let run = lab.spawn();
    wait_for(|| (lab.read("out/samples.csv").lines().count() > 10).then_some(()));
    assert_eq!(temporary(), 1);
    drop(run);
    wait_for(|| (temporary() == 0).then_some(()));
    assert!(lab.run("report out").exits(0).says("did not finish").text.starts_with("These results are incomplete"));
    lab.run("check out out").exits(1).says("the run is incomplete");
}

#[test]
fn a_module_that_exits_between_its_marks_has_ended_early() {
    let lab = Lab::with_programs(
        "pipelines = \"son\"\nrepetitions = 1\nmetrics = \"run\"",
        &[("quits", "(call $start) (call $exit (i32.const 0))")],
    );
    lab.measure().exits(1).says("ended early");
    assert_eq!(statuses(&lab, "quits", "run_time")[0].0, Status::Error);
}
