//! Whatever a program reads belongs to its identity, and what it prints must not depend on the pipeline.

use shoreline_report::format::Status;

use crate::lab::{Lab, module, values};

const RUN_ONCE: &str = "pipelines = \"son\"\nrepetitions = 1\nmetrics = \"run\"\nblock_time = 0";

/// Opens `data.txt`, whether it is there or not.
const READER: &str = r#"(module
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (memory (export "memory") 1) (data (i32.const 16) "data.txt")
  (func (export "_start")
    (drop (call $open (i32.const 3) (i32.const 0) (i32.const 16) (i32.const 8) (i32.const 0) (i64.const 2) (i64.const 0)
      (i32.const 0) (i32.const 0)))))"#;

#[test]
fn a_data_file_that_appears_or_changes_starts_a_new_run() {
    let lab = Lab::with_programs("", &[]);
    lab.write("programs/reader.wat", READER);
    lab.configure(RUN_ONCE, "files = [\"programs/reader.wat\"]");
    lab.measure().exits(0);
    for contents in ["one", "two"] {
        lab.write("programs/data.txt", contents);
        lab.measure().exits(0).says("data.txt, which").says("old results were moved");
    }
    lab.write("programs/notes.txt", "never read");
    lab.measure().exits(0).says("Resuming: 2 of 2");
}

#[test]
fn so_does_a_file_that_a_required_file_requires() {
    let lab = Lab::with_programs("", &[]);
    lab.write("main.js", "console.log(require('./lib/outer.js'));");
    lab.write("lib/outer.js", "module.exports = require('./inner');");
    lab.write("lib/inner.js", "module.exports = 1;");
    lab.configure(RUN_ONCE, "files = [\"main.js\"]");
    lab.measure().exits(0);
    lab.measure().exits(0).says("Resuming: 2 of 2");
    lab.write("lib/inner.js", "module.exports = 2;");
    lab.measure().exits(0).says("lib/inner.js, which");
    assert!(!lab.read("out/manifest.json").contains(lab.path("").to_str().unwrap()));
}

#[test]
fn an_output_that_varies_is_a_failure_unless_the_config_expects_it() {
    let lab = Lab::with_programs("", &[]);
    lab.write("clock.js", "console.log(performance.now(), Date.now());");
    lab.configure(RUN_ONCE, "files = [\"clock.js\"]");
    lab.measure().exits(1).says("differs from run to run").says("compare_outputs = false");
    assert!(lab.rows("out").iter().all(|row| row.status == Status::WrongOutput));
    lab.configure(&format!("{RUN_ONCE}\ncompare_outputs = false"), "files = [\"clock.js\"]");
    lab.measure().exits(0);
}

#[test]
#[ignore = "needs node"]
fn so_does_a_file_that_a_script_reads_under_node() {
    let lab = Lab::with_programs("", &[]);
    lab.write("main.js", "console.log(require('fs').readFileSync('data.txt', 'utf8'));");
    lab.configure(&RUN_ONCE.replace("son", "node"), "files = [\"main.js\"]");
    lab.write("data.txt", "one");
    lab.measure().exits(0);
    lab.measure().exits(0).says("Resuming: 2 of 2");
    lab.write("data.txt", "two");
    lab.measure().exits(0).says("data.txt, which");
}

#[test]
fn every_run_of_a_module_draws_the_same_random_bytes() {
    let lab = Lab::with_programs("pipelines = ['son', 'cfg']\nmetrics = 'run'\nrepetitions = 2", &[]);
    let body = "(drop (call $random (i32.const 32) (i32.const 8))) (drop (call $random (i32.const 16) (i32.const 8)))
        (if (i64.eq (i64.load (i32.const 16)) (i64.load (i32.const 32))) (then unreachable)) (call $write)";
    let import =
        r#"(module (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))"#;
    lab.write("dice.wat", module(body).replace("(module", import));
    lab.measure().exits(0);
    assert_eq!(values(&lab.rows("out"), "son", "run_time", "run").len(), 2);
}
