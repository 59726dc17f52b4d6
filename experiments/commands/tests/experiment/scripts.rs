//! JavaScript: replayed compilations, and live tiering.

use shoreline::js::{Realm, Recording, ScriptOptions};
use shoreline::{DumpFormat, Engine, Options, Pipeline};
use shoreline_report::format::Status;

use crate::lab::{Lab, values};

/// Gets hot on integers, and meets a double in its seventh iteration.
const SCRIPT: &str = "
var calls = 0;
function sum(items) { var total = 0; for (var i = 0; i < items.length; i++) total += items[i]; return total; }
function benchmark() {
  var items = [1, 2, 3, ++calls < 7 ? 4 : 4.5], total = 0;
  for (var i = 0; i < 5000; i++) total += sum(items);
  if (total !== 5000 * (6 + items[3])) throw new Error('wrong sum');
}
function finish() { console.log(calls); }
";

fn lab(settings: &str, script: &str) -> Lab {
    let lab = Lab::with_programs("", &[]);
    lab.write("script.js", script);
    lab.write("expected.txt", "8\n");
    let entry = "files = [\"script.js\"]\niterations = 8\nexpected_output = \"expected.txt\"";
    lab.configure(&format!("repetitions = 1\n{settings}"), entry);
    lab
}

#[test]
fn every_pipeline_replays_the_same_compilations_and_tiers_up_live() {
    let lab = lab(
        "pipelines = [\"son\", \"cfg\", \"interpreter\"]\nmetrics = [\"compile\", \"run\", \"size\", \"checks\"]",
        SCRIPT,
    );
    lab.measure().exits(0);
    let rows = lab.rows("out");
    assert_eq!(values(&rows, "son", "bytecode_ops", "total"), values(&rows, "cfg", "bytecode_ops", "total"));
    for pipeline in ["son", "cfg"] {
        assert!(values(&rows, pipeline, "compile_time", "middle")[0] > 0.0);
        for metric in ["run_time", "warmup_time", "compilations", "deoptimisations", "checks_executed"] {
            assert!(values(&rows, pipeline, metric, "run")[0] > 0.0, "{metric}");
        }
    }
    let interpreted = rows.iter().filter(|row| row.pipeline == "interpreter").map(|row| row.metric.as_str());
    assert_eq!(interpreted.collect::<Vec<_>>(), ["run_time", "warmup_time"]);
}

#[test]
fn a_script_that_never_gets_hot_has_a_run_time_and_no_compile_time() {
    let lab = lab("pipelines = \"son\"\nmetrics = [\"compile-time\", \"run\"]", "console.log(8); process.exit(0);");
    lab.measure().exits(0);
    let rows = lab.rows("out");
    assert_eq!(values(&rows, "son", "run_time", "run").len(), 1);
    assert!(rows.iter().any(|row| row.metric == "compile_time" && row.status == Status::Absent));
}

#[test]
fn an_exception_is_a_row_with_its_line() {
    let lab = lab("pipelines = \"son\"\nmetrics = \"run\"", &SCRIPT.replace("6 +", "7 +"));
    lab.measure().exits(1).says("script.js:7").says("wrong sum");
}

#[test]
fn a_recording_compiles_alike_after_its_journey_to_another_process() {
    let engine = Engine::new(Pipeline::default(), Options::new()).unwrap();
    let mut realm = Realm::new(&engine, ScriptOptions::new().record(true).tier_up_after(20)).unwrap();
    let script = "
        class Point { constructor(x) { this.x = x; } get half() { return Math.sqrt(this.x) / 2; } }
        function clamp(x) { const limit = () => 1e999; return Math.min(new Point(x).half, limit(), 0.1) + 'é'.length; }
        for (let i = 0; i < 300; i++) clamp(i < 200 ? i : i + 0.5);";
    realm.evaluate(script, "script.js").unwrap();
    let recording = realm.recording();
    let dump = |recording: &Recording| engine.dump_recording(recording, None, DumpFormat::Asm).unwrap();
    assert!(recording.len() > 1);
    assert_eq!(dump(&Recording::decode(&recording.encode()).unwrap()), dump(&recording));
}

#[test]
fn only_the_last_file_is_the_main_one() {
    let lab = guarded_lab("pipelines = [\"son\", \"interpreter\"]");
    lab.measure().exits(0);
    assert_eq!(values(&lab.rows("out"), "son", "warmup_time", "run").len(), 1);
}

/// A library that exports to the global scope unless it sees a `module`, and a main file behind Node's guard.
pub fn guarded_lab(settings: &str) -> Lab {
    let lab = Lab::with_programs("", &[]);
    lab.write("library.js", "(typeof module === 'undefined' ? globalThis : module.exports).twice = (x) => 2 * x;");
    let main = "var calls = 0, isMain = false;
        function benchmark() { calls++; }
        function finish() { console.log(isMain, twice(calls), process.argv.slice(2).join()); }
        if (require.main === module) isMain = true;";
    lab.write("main.js", main);
    lab.write("expected.txt", "true 8 a,b\n");
    let entry = "name = \"guarded\"\nscripts = [\"library.js\", \"main.js\"]\nargs = [\"a\", \"b\"]\niterations = 4\nexpected_output = \"expected.txt\"";
    lab.configure(&format!("repetitions = 1\nmetrics = \"run\"\n{settings}"), entry);
    lab
}

pub const QUITTER: &str = "var calls = 0; function benchmark() { if (++calls === 3) process.exit(0); }";

#[test]
fn a_script_that_exits_in_a_call_has_ended_early() {
    let lab = Lab::with_programs("", &[]);
    lab.write("script.js", QUITTER);
    lab.configure("repetitions = 1\nmetrics = [\"compile-time\", \"run\"]", "files = [\"script.js\"]");
    lab.measure().exits(1).says("ended early, after 2 of 20 calls");
    assert!(lab.rows("out").iter().all(|row| row.status == Status::Error));
}
