//! Other engines in the same tables.

use shoreline_report::format::{Clock, Status};

use crate::lab::{Lab, MEASURE, finish, values};
use crate::scripts::{QUITTER, guarded_lab};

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
    let outcome = finish(lab.command(MEASURE).env("SHORELINE_NODE", lab.path("no-node")));
    assert!(outcome.text.find("need Node 22").unwrap() < outcome.text.find("Taking").unwrap(), "{}", outcome.text);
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
    lab.measure().exits(1);
    assert_eq!(run_statuses(&lab, "node"), [Status::Ok, Status::WrongOutput]);
    let rows = lab.rows("out");
    let clocks = |pipeline: &str| {
        let runs =
            rows.iter().filter(|row| row.pipeline == pipeline && row.metric == "run_time" && row.value.is_some());
        runs.filter_map(|row| row.clock).collect::<Vec<_>>()
    };
    assert_eq!((clocks("node"), clocks("cfg")), (vec![Clock::Wall], vec![Clock::Processor, Clock::Wall]));
}

#[test]
#[ignore = "needs node"]
fn node_does_the_same_work_on_scripts() {
    let lab = guarded_lab("pipelines = [\"cfg\", \"node\"]");
    lab.measure().exits(0);
    assert_eq!(run_statuses(&lab, "node"), [Status::Ok]);

    lab.write("script.js", QUITTER);
    lab.configure("pipelines = \"node\"\nrepetitions = 1\nmetrics = \"run\"", "files = [\"script.js\"]");
    lab.measure().exits(1).says("ended early, after 2 of 20 calls");
}

#[test]
#[ignore = "needs node"]
fn node_s_compile_time_is_that_of_what_it_optimised_in_a_run() {
    let lab = Lab::with_programs("", &[]);
    let script = |functions: usize| {
        let hot = |n| {
            format!("(function () {{ let s = 0; for (let i = 0; i < 2e7; i++) s = s * {n} + i | 0; return s; }})()")
        };
        format!("console.log({});", (3..3 + functions).map(hot).collect::<Vec<_>>().join(" ^ "))
    };
    lab.write("hot.js", script(3));
    lab.write("cold.js", "console.log(1);");
    lab.configure("pipelines = ['cfg', 'node']\nrepetitions = 1\nmetrics = 'compile-time'", "files = ['*.js']");
    lab.measure().exits(0);
    let mut rows = lab.rows("out");
    rows.retain(|row| row.pipeline == "node" && row.metric == "compile_time");
    rows.sort_by(|a, b| a.program.cmp(&b.program));
    let found: Vec<_> = rows.iter().map(|row| (row.status, row.value > Some(0.0))).collect();
    assert_eq!(found, [(Status::Absent, false), (Status::Ok, true)]);
}

#[test]
#[ignore = "needs node"]
fn a_module_s_async_benchmark_is_waited_for_alike() {
    let lab = Lab::with_programs("", &[]);
    let script = "import { readFile } from 'node:fs/promises';
        export async function benchmark() { console.log(await readFile('data.txt', 'utf8')); }
        export const finish = () => console.log('end');";
    lab.write("script.mjs", script);
    lab.write("data.txt", "read");
    lab.write("script.out", "read\nread\nend\n");
    lab.configure(
        "pipelines = [\"cfg\", \"node\"]\nrepetitions = 1\nmetrics = \"run\"",
        "files = [\"script.mjs\"]\niterations = 2\nexpected_output = \"script.out\"",
    );
    lab.measure().exits(0);
}

#[test]
#[ignore = "needs node"]
fn an_output_that_differs_is_a_failure_without_an_expected_one() {
    let lab = Lab::with_programs("", &[]);
    lab.write("script.js", "console.log(Object.keys(process).length);");
    lab.configure(
        "pipelines = [\"son\", \"cfg\", \"node\"]\nrepetitions = 1\nmetrics = \"run\"",
        "files = [\"script.js\"]",
    );
    lab.measure().exits(1).says("its output differs from that of cfg, son");
    assert_eq!(run_statuses(&lab, "node"), [Status::WrongOutput]);
}

#[test]
#[ignore = "needs node"]
fn under_node_no_program_changes_the_user_s_folder() {
    let lab = Lab::with_programs("", &[]);
    lab.write("programs/data.txt", "years of work");
    let module = r#"(module
      (import "wasi_snapshot_preview1" "path_unlink_file" (func $unlink (param i32 i32 i32) (result i32)))
      (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
      (memory (export "memory") 1) (data (i32.const 16) "data.txt")
      (func (export "_start")
        (if (i32.eqz (call $open (i32.const 3) (i32.const 0) (i32.const 16) (i32.const 8) (i32.const 8) (i64.const 64)
          (i64.const 0) (i32.const 0) (i32.const 0))) (then unreachable))
        (if (i32.eqz (call $unlink (i32.const 3) (i32.const 16) (i32.const 8))) (then unreachable))))"#;
    lab.write("programs/module.wat", module);
    let script = "for (const change of ['unlinkSync', 'writeFileSync']) {
        try { require('fs')[change](__dirname + '/data.txt', 'gone'); } catch { console.log('refused'); } }";
    lab.write("programs/script.js", script);
    lab.configure(
        "pipelines = [\"cfg\", \"node\"]\nrepetitions = 1\nmetrics = \"run\"",
        "files = [\"programs/*.wat\", \"programs/*.js\"]",
    );
    // Our own pipelines stop there.
    lab.measure().exits(1).says("`fs.unlinkSync`");
    assert_eq!((run_statuses(&lab, "node"), &*lab.read("programs/data.txt")), (vec![Status::Ok; 2], "years of work"));
}

#[test]
#[ignore = "needs node"]
fn v8_s_pipelines_take_turns_or_are_absent_under_an_older_node() {
    let lab = lab("v8-turboshaft");
    let outcome = lab.measure().exits(1);
    let rows = lab.rows("out");
    let own = || rows.iter().filter(|row| row.pipeline == "v8-turboshaft");
    if lab.manifest("out").tools["node"].starts_with("v22.") {
        assert_eq!(run_statuses(&lab, "v8-turboshaft"), [Status::Ok, Status::WrongOutput]);
        assert!(own().all(|row| row.clock == Some(Clock::Processor)));
        assert_eq!(values(&rows, "v8-turboshaft", "compile_time", "total").len(), 2 * 3);
        let sum = |phase: &str| values(&rows, "v8-turboshaft", "compile_time", phase).iter().sum::<f64>();
        assert!(sum("lower") > 0.0 && sum("allocate") > 0.0 && sum("schedule") == 0.0);
        assert!((sum("frontend") + sum("middle") + sum("backend") - sum("total")).abs() < 100.0);
    } else {
        outcome.says("need Node 22");
        assert!(own().count() > 0 && own().all(|row| row.status == Status::Absent));
    }
}

#[test]
#[ignore = "needs node"]
fn a_valid_module_that_a_peer_cannot_compile_is_absent_and_an_invalid_one_fails() {
    let lab = Lab::with_programs("", &[]);
    // V8 allows no table to start with as many elements.
    lab.write("vast.wat", "(module (table i64 0x10000000000 funcref))");
    lab.configure("pipelines = \"node\"\nrepetitions = 1\nmetrics = \"run\"", "files = [\"*.wat\"]");
    lab.measure().exits(0);
    assert_eq!(run_statuses(&lab, "node"), [Status::Absent]);
    assert!(lab.rows("out")[0].detail.starts_with("V8 cannot compile this valid module"));

    lab.write("wrong.wat", "(module (func i32.add))");
    lab.measure().exits(1);
    assert_eq!(run_statuses(&lab, "node"), [Status::Absent, Status::Error]);
}

#[test]
fn each_missing_peer_is_named_with_its_variable() {
    for (peer, variable) in [("node-26", "SHORELINE_NODE_26"), ("wasmer-llvm", "SHORELINE_WASMER")] {
        let lab = lab(peer);
        finish(lab.command(MEASURE).env(variable, lab.path("missing"))).says(variable);
        assert_eq!(run_statuses(&lab, peer), [Status::Absent; 2]);
    }
}

#[test]
#[ignore = "needs Node 26 and Wasmer"]
fn the_fastest_peers_take_turns_with_the_same_input_and_checks() {
    for peer in ["node-26", "wasmer-llvm"] {
        let lab = lab(peer);
        lab.measure().exits(1);
        assert_eq!(run_statuses(&lab, peer), [Status::Ok, Status::WrongOutput]);
        let rows = lab.rows("out");
        assert!(
            rows.iter()
                .filter(|row| row.pipeline == peer && row.value.is_some())
                .all(|row| row.clock == Some(Clock::Processor))
        );
        assert!(values(&rows, peer, "compile_time", "total")[0] > 0.0);
        lab.run("report out");
        assert!(lab.read("out/tables/targets-wasm.md").contains("run time / the fastest peer's"));
    }
}

#[test]
#[ignore = "needs Wasmer"]
fn wasmer_is_absent_for_a_program_that_is_judged_by_a_file() {
    let lab = Lab::with_programs("", &[("a", "")]);
    lab.configure(
        "pipelines = 'wasmer-llvm'\nrepetitions = 1\nmetrics = 'run'",
        "files = ['a.wat']\noutput_file = 'out.txt'",
    );
    lab.measure().exits(0);
    assert!(lab.read("out/samples.csv").contains("`output_file` cannot be checked"));
    assert_eq!(run_statuses(&lab, "wasmer-llvm"), [Status::Absent]);
}

#[test]
#[ignore = "needs Wasmer"]
fn under_wasmer_only_the_marked_work_counts_and_no_file_is_lost() {
    let lab = Lab::with_programs("", &[]);
    lab.write("programs/data.txt", "years of work");
    let module = |imports: &str, main: &str| {
        format!(
            r#"(module {imports} (memory (export "memory") 1) (data (i32.const 0) "data.txt")
              (func $spin (local $n i32) (loop
                (i32.store (i32.const 64) (i32.rem_u (i32.add (i32.load (i32.const 64)) (local.get $n)) (i32.add (local.get $n) (i32.const 7))))
                (br_if 0 (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 9000000)))))
              (func (export "_start") {main}))"#
        )
    };
    let marks = r#"(import "bench" "start" (func $start)) (import "bench" "end" (func $end))
        (import "wasi_snapshot_preview1" "path_filestat_get" (func $look (param i32 i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "path_unlink_file" (func $unlink (param i32 i32 i32) (result i32)))"#;
    let main = "(call $spin) (call $start) (call $end)
        (if (call $look (i32.const 3) (i32.const 0) (i32.const 0) (i32.const 8) (i32.const 128)) (then unreachable))
        (drop (call $unlink (i32.const 3) (i32.const 0) (i32.const 8)))";
    lab.write("programs/marked.wat", module(marks, main));
    lab.write("programs/whole.wat", module("(global (mut i32) (i32.const 0))", "(call $spin)"));
    lab.configure("pipelines = \"wasmer-llvm\"\nrepetitions = 1\nmetrics = \"run\"", "files = [\"programs/*.wat\"]");
    lab.measure().exits(0);
    let rows = lab.rows("out");
    let time = |program: &str| {
        rows.iter().find(|row| row.program == program && row.metric == "run_time").unwrap().value.unwrap()
    };
    assert!(time("marked") < time("whole"), "{rows:?}");
    assert_eq!(lab.read("programs/data.txt"), "years of work");
}
