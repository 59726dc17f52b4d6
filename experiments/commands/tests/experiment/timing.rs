//! Which clock times what, and how often. How precisely is for the benchmarks to show.

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;

use shoreline_report::format::Clock;

use crate::lab::{HELLO, Lab, MEASURE, finish, values, wait_for};

/// The clocks of the rows of `metric` on `pipeline`, for programs whose names contain `program`.
fn clocks(lab: &Lab, program: &str, pipeline: &str, metric: &str) -> Vec<Clock> {
    let rows = lab.rows("out").into_iter().filter(|row| row.program.contains(program) && row.pipeline == pipeline);
    let clocks: BTreeSet<Clock> = rows.filter(|row| row.metric == metric).map(|row| row.clock.unwrap()).collect();
    clocks.into_iter().collect()
}

#[test]
fn paired_is_the_default_and_sequential_uses_the_wall_clock() {
    for (setting, clock) in [("", Clock::Processor), ("timing = \"sequential\"", Clock::Wall)] {
        let lab = Lab::with_programs(&format!("repetitions = 1\n{setting}"), &[("a", HELLO)]);
        lab.measure().exits(0);
        for metric in ["compile_time", "compile_time_cold", "run_time"] {
            assert_eq!(clocks(&lab, "a", "son", metric), [clock]);
        }
        assert!(lab.rows("out").iter().all(|row| row.metric != "code_bytes" || row.clock.is_none()));
    }
}

#[test]
fn threads_and_the_other_side_of_their_ratios_use_the_wall_clock() {
    let settings = "pipelines = [\"son\", \"cfg\", \"two\"]\nrepetitions = 1\nmetrics = \"compile-time\"\n[pipeline.two]\nbase = \"son\"\nthreads = 2";
    let lab = Lab::with_programs(settings, &[("a", HELLO)]);
    lab.measure().exits(0);
    assert_eq!(clocks(&lab, "a", "two", "compile_time"), [Clock::Wall]);
    assert_eq!(clocks(&lab, "a", "son", "compile_time"), [Clock::Wall, Clock::Processor]);
    assert_eq!(clocks(&lab, "a", "cfg~again", "compile_time"), [Clock::Processor]);
}

#[test]
fn the_first_blocks_may_be_timed_by_both_clocks() {
    let lab = Lab::with_programs("repetitions = 3\nsequential_repetitions = 2\nmetrics = 'run'", &[("a", HELLO)]);
    lab.measure().exits(0);
    let blocks = |clock| -> Vec<u32> {
        let rows = lab.rows("out").into_iter().filter(|row| row.pipeline == "son" && row.clock == Some(clock));
        rows.map(|row| row.repetition).collect()
    };
    assert_eq!([blocks(Clock::Processor), blocks(Clock::Wall)], [vec![0, 1, 2], vec![0, 1]]);
}

#[test]
fn a_file_with_blocks_of_its_own_shares_none_and_each_file_is_charged_its_time() {
    let lab = Lab::with_programs("repetitions = 2\nmetrics = 'run'\ninclude = 'parts/own.toml'", &[("a", HELLO)]);
    let own = "pipelines = ['son', 'son-noopt']\nown_blocks = true\nrepetitions = 1\nmetrics = 'run'";
    lab.write("parts/own.toml", format!("{own}\ncorpus = [{{ files = ['../*.wat'] }}]"));
    assert!(!lab.run("config.toml").exits(0).text.contains("incomplete"));
    let blocks = |pipeline: &str| -> Vec<u32> {
        let rows = lab.rows("out").into_iter().filter(|row| row.pipeline == pipeline && row.metric == "run_time");
        rows.map(|row| row.repetition).collect()
    };
    assert_eq!(["son", "cfg", "son-noopt"].map(blocks), [vec![0, 1, 10_000], vec![0, 1], vec![10_000]]);
    let seconds = lab.manifest("out").seconds;
    assert!(
        seconds.len() == 2 && 0.0 < seconds["parts/own.toml"] && seconds["parts/own.toml"] < seconds["config.toml"]
    );
    assert!(lab.read("out/tables/durations.md").contains("| parts/own.toml |"));
}

#[test]
fn a_program_that_waits_is_charged_for_it() {
    let sleeper = r#"(module
      (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
      (memory (export "memory") 1)
      (func (export "_start")
        (i32.store (i32.const 16) (i32.const 1)) (i64.store (i32.const 24) (i64.const 30000000))
        (if (call $poll (i32.const 0) (i32.const 64) (i32.const 1) (i32.const 128)) (then unreachable))))"#;
    let lab = Lab::with_programs("repetitions = 1\nmetrics = \"run\"", &[("works", HELLO)]);
    lab.write("sleeps.wat", sleeper);
    lab.measure().exits(0).says("it waits");
    assert_eq!(clocks(&lab, "sleeps", "son", "run_time"), [Clock::Wall]);
    assert_eq!(clocks(&lab, "works", "son", "run_time"), [Clock::Processor]);
    assert!(lab.rows("out").iter().all(|row| !row.program.contains("sleeps") || row.value.unwrap() >= 3e7));
}

#[test]
fn long_work_takes_turns_on_the_only_processor_that_is_allowed() {
    let long = "(local $n i32) (loop $again (call $touch_lines (i32.const 1000))
        (br_if $again (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 100000)))) (call $write)";
    let lab = Lab::with_programs("repetitions = 1\nmetrics = \"run\"", &[("long", long)]);
    let mut command = lab.command(MEASURE);
    // SAFETY: between fork and exec the closure makes two system calls, on a set of its own.
    unsafe {
        command.pre_exec(|| {
            let mut only: libc::cpu_set_t = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut only);
            libc::sched_setaffinity(0, size_of_val(&only), &only);
            Ok(())
        });
    }
    finish(&mut command).exits(0);
    assert_eq!(clocks(&lab, "long", "son", "run_time"), [Clock::Processor]);
}

fn blocks(lab: &Lab, folder: &str) -> usize {
    values(&lab.rows(folder), "son", "run_time", "run").len()
}

#[test]
fn precision_repeats_until_it_is_met_or_up_to_the_limit() {
    let lab = |precision: f64| {
        let settings = format!(
            "metrics = \"run\"\nrepetitions = 2\nblock_time = 0\nprecision = {precision}\nmax_repetitions = 40"
        );
        Lab::with_programs(&settings, &[("a", "(call $touch_lines (i32.const 50000))")])
    };
    let (loose, tight) = (lab(0.99), lab(0.0001));
    loose.run("config.toml").exits(0).says("programs within 99%").says("left)");
    assert!((8..40).contains(&blocks(&loose, "out")), "{}", blocks(&loose, "out"));
    let samples = loose.read("out/samples.csv");
    loose.run("config.toml").exits(0);
    assert_eq!(loose.read("out/samples.csv"), samples);

    let run = tight.spawn();
    wait_for(|| (tight.read("out/samples.csv").lines().count() > 12).then_some(()));
    drop(run);
    tight.measure().exits(0).says("Resuming");
    assert_eq!((blocks(&tight, "out"), tight.keys("out").len()), (40, 3 * 40));
}

#[test]
fn shards_seek_precision_for_whole_programs() {
    let lab = Lab::new("metrics = \"run\"\nrepetitions = 2\nblock_time = 0\nprecision = 0.0001\nmax_repetitions = 4");
    for index in 1..=2 {
        lab.run(&format!("config.toml --shard {index}/2 --output part-{index}")).exits(0);
        let programs: BTreeSet<String> =
            lab.rows(&format!("part-{index}")).into_iter().map(|row| row.program).collect();
        assert_eq!(programs.len(), 1);
    }
    assert!(!lab.run("merge merged part-1 part-2").exits(0).text.contains("incomplete"));
    assert_eq!(blocks(&lab, "merged"), 2 * 4);
}

#[test]
fn shards_that_were_timed_differently_do_not_merge() {
    let lab = Lab::new("");
    for (index, timing) in [(1, "paired"), (2, "sequential")] {
        lab.configure(&format!("metrics = \"run\"\nrepetitions = 1\ntiming = \"{timing}\""), "files = [\"*.wat\"]");
        lab.run(&format!("config.toml --shard {index}/2 --output {timing}")).exits(0);
    }
    lab.run("merge merged paired sequential").exits(2).says("was timed differently");
}
