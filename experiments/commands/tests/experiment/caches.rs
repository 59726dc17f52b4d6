//! Cache counts from each of their sources, and from none.

use shoreline_report::format::{Sample, Status, phase};

use crate::lab::{Lab, MEASURE, finish, values};

/// Sweeps 64 KiB twenty times between the marks, and much more outside them.
fn sweeper() -> String {
    let sweeps = "(call $touch_lines (i32.const 1024))".repeat(20);
    format!(
        "(call $touch_lines (i32.const 1024)) (call $start) {sweeps} (call $end) (call $touch_lines (i32.const 50000))"
    )
}

#[test]
fn without_a_source_the_run_finishes_and_says_what_to_install() {
    let lab = Lab::new("metrics = [\"cache\", \"size\"]\n[cache]\nsource = \"callgrind\"\nonly = \"a*\"");
    finish(lab.command(MEASURE).env("PATH", lab.path("no-tools"))).exits(0).says("install the package `valgrind`");
    let (absent, measured): (Vec<_>, Vec<_>) =
        lab.rows("out").into_iter().partition(|row| row.metric.starts_with("sim_"));
    assert!(absent.len() == 4 && absent.iter().all(|row| row.status == Status::Absent && row.value.is_none()));
    assert_eq!(values(&measured, "son", "code_bytes", "total").len(), 2);
}

#[test]
fn software_events_take_the_path_of_hardware_counters() {
    let body = "(call $touch_lines (i32.const 6400)) (call $start) (call $touch_lines (i32.const 12800)) (call $end)";
    let lab =
        Lab::with_programs("metrics = \"cache\"\nrepetitions = 1\n[cache]\nsource = \"software\"", &[("a", body)]);
    let outcome = lab.measure().exits(0);
    let rows = lab.rows("out");
    if outcome.text.contains("perf_event_paranoid") {
        return assert!(!rows.is_empty() && rows.iter().all(|row| row.status == Status::Absent));
    }
    // The marked part touches 100 new pages, or a huge one.
    assert!(values(&rows, "son", "page_faults", "run")[0] <= 110.0);
    let [middle, total] = ["middle", "total"].map(|phase| values(&rows, "son", "task_clock", phase)[0]);
    assert!(0.0 < middle && middle < total);
}

#[test]
#[ignore = "needs valgrind"]
fn simulation_follows_the_geometry_and_the_marks() {
    let settings =
        "pipelines = \"son\"\nmetrics = \"run-cache\"\n[cache]\nsource = \"callgrind\"\nl1d = [\"32KiB\", \"128KiB\"]";
    let lab = Lab::with_programs(settings, &[("a", &sweeper())]);
    lab.measure().exits(0);
    let misses = |cache: &str| {
        let rows: Vec<Sample> = lab.rows("out").into_iter().filter(|row| row.cache == cache).collect();
        values(&rows, "son", "sim_l1d_misses", "run")[0]
    };
    assert!((20480.0..20700.0).contains(&misses("32KiB")), "{}", misses("32KiB"));
    assert!(misses("128KiB") < 100.0, "{}", misses("128KiB"));
}

#[test]
#[ignore = "needs valgrind"]
fn the_prefetcher_foresees_a_sweep_and_not_the_same_lines_in_another_order() {
    let scattered = "(local $n i32) (call $start)
        (loop $again
          (i32.store offset=4096 (i32.and (i32.mul (local.get $n) (i32.const 23616)) (i32.const 65535)) (local.get $n))
          (br_if $again (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 20480))))
        (call $end)";
    let settings = "pipelines = 'son'\nmetrics = 'run-cache'\ncache = { source = 'callgrind', prefetch = true }";
    for (program, left) in [(sweeper().as_str(), 0.0..0.1), (scattered, 0.99..1.01)] {
        let lab = Lab::with_programs(settings, &[("a", program)]);
        lab.measure().exits(0);
        let [all, unforeseen] = ["sim_l1d_misses", "sim_unprefetched_misses"]
            .map(|metric| values(&lab.rows("out"), "son", metric, "run")[0]);
        assert!((20480.0..20700.0).contains(&all) && left.contains(&(unforeseen / all)), "{unforeseen} of {all}");
    }
}

#[test]
#[ignore = "needs valgrind"]
fn simulated_phases_add_up_to_nearly_the_whole() {
    let lab = Lab::with_programs(
        "pipelines = \"son\"\nmetrics = \"compile-cache\"\n[cache]\nsource = \"callgrind\"",
        &[("a", &sweeper())],
    );
    lab.measure().exits(0);
    let rows = lab.rows("out");
    let phases = rows.iter().filter(|row| row.metric == "sim_instructions" && phase::stage(&row.phase).is_some());
    let counts: Vec<f64> = phases.filter_map(|row| row.value).collect();
    let share = counts.iter().sum::<f64>() / values(&rows, "son", "sim_instructions", "total")[0];
    assert!(counts.len() > 6 && (0.7..1.0).contains(&share), "{share} in {counts:?}");
}

#[test]
#[ignore = "needs valgrind"]
fn a_simulated_copy_or_fill_is_not_counted_by_the_byte() {
    for operation in ["copy", "fill"] {
        let body = format!(
            "(call $start) (memory.{operation} (i32.const 131072) (i32.const 1024) (i32.const 65536)) (call $end)"
        );
        let settings = "pipelines = 'cfg'\nmetrics = 'run-cache'\ncache.source = 'callgrind'";
        let lab = Lab::with_programs(settings, &[("a", &body)]);
        lab.measure().exits(0);
        let accesses = values(&lab.rows("out"), "cfg", "sim_data_accesses", "run")[0];
        assert!((1024.0..10000.0).contains(&accesses), "{accesses} accesses for memory.{operation}");
    }
}

#[test]
#[ignore = "needs valgrind"]
fn a_program_under_simulation_may_read_the_clock() {
    let lab = Lab::with_programs("pipelines = 'cfg'\nmetrics = 'run-cache'\ncache.source = 'callgrind'", &[]);
    let program = r#"(import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
        (memory (export "memory") 1)
        (func (export "_start") (drop (call $clock (i32.const 1) (i64.const 1) (i32.const 0))))"#;
    lab.write("clock.wat", program);
    lab.measure().exits(0);
    assert!(values(&lab.rows("out"), "cfg", "sim_instructions", "run")[0] > 0.0);
}

#[test]
#[ignore = "needs valgrind"]
fn a_trap_under_simulation_is_still_a_trap() {
    let settings = "pipelines = \"cfg\"\nmetrics = \"run-cache\"\n[cache]\nsource = \"callgrind\"";
    let lab = Lab::with_programs(settings, &[("a", "(call $touch_lines (i32.const 1000000))")]);
    lab.measure().exits(1).says("out of bounds");
    assert_eq!(lab.rows("out")[0].status, Status::Error);
}
