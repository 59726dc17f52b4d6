//! What a run that goes well leaves behind.

use shoreline::extend::ir::{Phase, Stage};
use shoreline_report::format::phase;

use crate::lab::{HELLO, Lab, values};

#[test]
fn a_run_measures_every_pair_and_reports() {
    let lab = Lab::new(
        "repetitions = 3\niterations = 2\nmetrics = [\"compile\", \"run\", \"size\", \"counters\", \"functions\"]",
    );
    lab.run("config.toml").exits(0);
    let rows = lab.rows("out");
    for pipeline in ["son", "cfg"] {
        for (metric, phase, count) in [
            ("compile_time", "total", 2 * 3 * 2),
            ("compile_time", "middle", 2 * 3 * 2),
            ("compile_time_cold", "total", 2 * 3),
            ("run_time", "run", 2 * 3),
            ("peak_memory", "total", 2),
            ("code_bytes", "total", 2),
            ("visits", "middle", 2),
        ] {
            let values = values(&rows, pipeline, metric, phase);
            assert!(values.len() == count && values.iter().all(|&value| value > 0.0), "{metric} {phase}: {values:?}");
        }
        assert_eq!(values(&rows, pipeline, "spills", "total").len(), 2);
        let sized = rows
            .iter()
            .filter(|row| row.pipeline == pipeline && row.metric == "code_bytes" && !row.function.is_empty());
        assert_eq!(sized.count(), 2 * 4);
    }
    assert_eq!(values(&rows, "cfg~again", "run_time", "run").len(), 2 * 3);
    assert_eq!(lab.keys("out").len(), rows.len());

    let summary = lab.read("out/summary.csv");
    assert!(summary.contains("compile_time") && lab.path("out/report.html").exists());
    std::fs::remove_file(lab.path("out/summary.csv")).unwrap();
    lab.run("report out").exits(0);
    assert_eq!(lab.read("out/summary.csv"), summary);
}

#[test]
fn blocks_are_paired_and_their_order_follows_the_seed() {
    let order = |seed: u32| {
        let lab = Lab::new(&format!("seed = {seed}\nrepetitions = 4\nmetrics = \"run\""));
        lab.measure().exits(0);
        lab.rows("out").into_iter().map(|row| (row.program, row.repetition, row.pipeline)).collect::<Vec<_>>()
    };
    let first = order(1);
    assert_eq!(first.len(), 2 * 4 * 3);
    assert!(first.chunks(3).all(|block| block.iter().all(|task| (&task.0, task.1) == (&block[0].0, block[0].1))));
    assert!(first.chunks(3).any(|block| block[0].2 != first[0].2));
    assert_eq!(first, order(1));
    assert_ne!(first, order(2));
}

#[test]
fn a_program_gets_its_input_and_its_output_is_checked() {
    let lab = Lab::with_programs("", &[("echo", "(call $read) (call $write)")]);
    lab.write("input.txt", "tides");
    let entry = "files = [\"echo.wat\"]\nstdin = \"input.txt\"\nexpected_output = \"input.txt\"";
    lab.configure("repetitions = 1\nmetrics = \"run\"", entry);
    lab.measure().exits(0);
    assert_eq!(values(&lab.rows("out"), "son", "run_time", "run").len(), 1);
}

#[test]
fn a_pipeline_with_threads_makes_the_same_code() {
    let settings = "pipelines = [\"son\", \"two\"]\nrepetitions = 1\n[pipeline.two]\nbase = \"son\"\nthreads = 2";
    let lab = Lab::with_programs(settings, &[("a", HELLO)]);
    lab.measure().exits(0);
    let rows = lab.rows("out");
    assert_eq!(values(&rows, "two", "code_bytes", "total"), values(&rows, "son", "code_bytes", "total"));
    assert_eq!(values(&rows, "two", "compile_time", "total").len(), 3);
    assert!(values(&rows, "two", "compile_time", "middle").is_empty());
}

/// The report takes a phase that it does not know for a pass, so it must know all those outside the middle end.
#[test]
fn the_report_charges_each_phase_to_the_stage_that_the_compiler_does() {
    for fixed in Phase::FIXED {
        let expected = match fixed.stage() {
            Stage::Frontend => phase::Stage::Frontend,
            Stage::MiddleEnd | Stage::HandOver => phase::Stage::Middle,
            Stage::Backend | Stage::Link => phase::Stage::Backend,
            new => panic!("the report has no place for {new:?}"),
        };
        assert_eq!(phase::stage(fixed.name()), Some(expected), "{}", fixed.name());
    }
}

#[test]
fn the_embedded_programs_with_gc_are_a_workload_of_their_own() {
    let lab = Lab::with_programs("", &[("plain", "")]);
    let entries = "files = [\"*.wat\"]\n[[corpus]]\nbuiltin = \"objects\"";
    lab.configure(
        "pipelines = [\"son\", \"cfg\"]\nrepetitions = 1\ntiming = \"sequential\"\nmetrics = \"run\"",
        entries,
    );
    lab.measure().exits(0);
    let rows = lab.rows("out");
    assert!(rows.iter().any(|row| row.program == "cloth") && rows.iter().any(|row| row.program == "plain"));
    for row in rows {
        assert_eq!(row.language.as_str(), if row.program == "plain" { "wasm" } else { "wasm-gc" });
    }
}

#[test]
fn the_embedded_programs_with_simd_confirm_their_checksums() {
    let lab = Lab::with_programs("", &[]);
    lab.configure(
        "pipelines = [\"son\", \"cfg\"]\nrepetitions = 1\ntiming = \"sequential\"\nmetrics = \"run\"",
        "builtin = \"vectors\"",
    );
    lab.measure().exits(0);
    let rows = lab.rows("out");
    assert!(["video", "network"].iter().all(|&name| rows.iter().any(|row| row.program == name)));
}

#[test]
fn each_kind_of_module_is_held_to_its_own_targets() {
    let lab = Lab::with_programs("", &[]);
    let shapes = [("many-blocks", "wasm"), ("live-vectors", "wasm-simd"), ("many-casts", "wasm-gc")];
    let entries = shapes.map(|(shape, _)| format!("generate = {{ shape = '{shape}', sizes = [3, 30] }}"));
    lab.configure(
        "pipelines = ['son', 'cfg']\nrepetitions = 1\ntiming = 'sequential'\nmetrics = 'compile'",
        &entries.join("\n[[corpus]]\n"),
    );
    lab.measure().exits(0);
    lab.run("report out");
    for (own, table) in shapes {
        let table = lab.read(&format!("out/tables/targets-{table}.md"));
        assert!(shapes.iter().all(|&(shape, _)| table.contains(shape) == (shape == own)), "{table}");
    }
}

#[test]
fn a_module_has_its_executed_checks_by_kind() {
    let program = r#"(module (type $a (array i8)) (memory (export "memory") 1) (global $at (mut i32) (i32.const 1))
        (func (export "_start")
          (global.set $at (array.get_u $a (array.new_default $a (i32.const 20)) (global.get $at)))))"#;
    let lab = Lab::with_programs("metrics = \"checks\"", &[]);
    lab.write("one.wat", program);
    lab.measure().exits(0);
    let rows = lab.rows("out");
    for pipeline in ["son", "cfg"] {
        let counts = ["checks", "range_checks", "null_checks", "array_accesses"]
            .map(|kind| values(&rows, pipeline, &format!("{kind}_executed"), "run"));
        assert_eq!(counts, [[1.0], [1.0], [0.0], [1.0]], "{pipeline}");
    }
}
