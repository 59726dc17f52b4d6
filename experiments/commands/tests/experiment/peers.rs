//! Other engines in the same tables.

use shoreline_report::format::Status;

use crate::lab::{Lab, MEASURE, finish, values};

/// `peer` on a program that is right, and on one that is not.
fn lab(peer: &str) -> Lab {
    let right = "(call $start) (call $read) (call $end) (call $write) (call $exit (i32.const 0))";
    let lab = Lab::with_programs("", &[("right", right), ("wrong", "(call $write)")]);
    lab.write("input.txt", "tides");
    let entry = "files = [\"*.wat\"]\nstdin = \"input.txt\"\nexpected_output = \"input.txt\"";
    lab.configure(&format!("pipelines = [\"cfg\", \"{peer}\"]\nrepetitions = 1"), entry);
    lab
}

fn run_statuses(lab: &Lab, peer: &str) -> Vec<Status> {
    let mut rows = lab.rows("out");
    rows.retain(|row| row.pipeline == peer && row.metric == "run_time");
    rows.sort_by(|a, b| a.program.cmp(&b.program));
    rows.iter().map(|row| row.status).collect()
}

#[test]
fn a_missing_node_is_absent_and_named() {
    let lab = lab("v8-turboshaft");
    finish(lab.command(MEASURE).env("SHORELINE_NODE", lab.path("no-node"))).says("need Node 22");
    assert_eq!(run_statuses(&lab, "v8-turboshaft"), [Status::Absent; 2]);
}

#[test]
fn cranelift_is_measured_or_its_feature_is_named() {
    let lab = lab("cranelift");
    let outcome = lab.measure().exits(1);
    if cfg!(feature = "cranelift") {
        assert_eq!(run_statuses(&lab, "cranelift"), [Status::Ok, Status::WrongOutput]);
        for metric in ["compile_time", "peak_memory", "code_bytes"] {
            assert!(values(&lab.rows("out"), "cranelift", metric, "total")[0] > 0.0);
        }
    } else {
        outcome.says("--features cranelift");
        assert_eq!(run_statuses(&lab, "cranelift"), [Status::Absent; 2]);
    }
}

#[test]
#[ignore = "needs node"]
fn node_runs_with_the_same_input_and_checks() {
    let lab = lab("node");
    let outcome = lab.measure().exits(1);
    let too_old = outcome.text.contains("needs Node 20") && lab.manifest("out").tools.contains_key("node");
    assert_eq!(
        run_statuses(&lab, "node"),
        if too_old { [Status::Absent; 2] } else { [Status::Ok, Status::WrongOutput] }
    );
}
