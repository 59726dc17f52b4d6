//! What the headline findings survive, the answer in short, and the tables that set the two IRs side by side.

use shoreline_report::format::Language::{Js, Wasm};
use shoreline_report::format::{BLOCKS_IN_SERIES, Clock, PipelineInfo, PipelineKind, Role, Sample};

use crate::synthetic::{number, only_row, text};
use crate::verdicts::Run;

/// The sea compiles in `compile` times the CFG's time, and the code of both is as fast.
fn run(compile: f64) -> Run {
    let mut run = Run::new();
    run.all(Wasm, "son", &[("compile_time total", compile * 1e6), ("run_time run", 1e6)]);
    run.all(Wasm, "cfg", &[("compile_time total", 1e6), ("run_time run", 1e6)]);
    run
}

/// Adds the rows of `son` and `cfg` again, as `change` makes them.
fn again(run: &mut Run, change: impl Fn(&mut Sample)) {
    let mut rows: Vec<Sample> = run.study.samples.iter().filter(|row| row.pipeline.len() == 3).cloned().collect();
    rows.iter_mut().for_each(change);
    run.study.samples.extend(rows);
}

fn table(run: &Run, name: &str) -> String {
    text(run.judge().0.path(), &format!("tables/{name}.md")).replace('\\', "")
}

fn cells(table: &str, label: &str) -> Vec<String> {
    let line = table.lines().find(|line| line.starts_with(&format!("| {label}"))).unwrap();
    line.trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect()
}

#[test]
fn a_repeat_that_contradicts_a_finding_fails_it_and_one_that_is_only_wide_leaves_it_unconfirmed() {
    let mut run = run(1.1);
    run.all(Wasm, "son allocator=regalloc2", &[("compile_time total", 1.8e6), ("run_time run", 1e6)]);
    run.all(Wasm, "cfg allocator=regalloc2", &[("compile_time total", 2e6), ("run_time run", 1e6)]);
    run.study.samples.iter_mut().filter(|row| row.program.len() > 6).for_each(|row| row.role = Role::HeldOut);
    again(&mut run, |row| {
        let noise = if row.pipeline == "son" { [2.0, 0.5][row.repetition as usize % 2] } else { 1.0 };
        (row.clock, row.value) = (Some(Clock::Wall), row.value.map(|time| time * noise));
    });
    let folder = run.judge().0;
    let table = text(folder.path(), "tables/robustness.md");
    let outcomes =
        |label| cells(&table, label)[5..].iter().map(|it| it.split(':').next().unwrap().to_owned()).collect::<Vec<_>>();
    assert_eq!(outcomes("total compile time"), ["fails", "survives", "unconfirmed", "survives"]);
    assert_eq!(outcomes("run time"), ["survives", "survives", "unconfirmed", "survives"]);
    let short = text(folder.path(), "tables/section-in-short.md");
    assert!(short.contains("neither clearly compiles faster") && !short.contains("10%"), "{short}");
    assert!(short.contains("for WebAssembly the outcome depends on the register allocator"), "{short}");
    let figure = text(folder.path(), "figures/in-short.csv");
    assert!(figure.contains("Running the code") && !figure.contains("Compiling"), "{figure}");
    let findings = text(folder.path(), "tables/section-findings.md");
    assert_eq!(findings.matches("no headline, since it does not survive regalloc2").count(), 1, "{findings}");
}

#[test]
fn v8_s_own_ratio_stands_beside_that_of_the_models_and_of_no_other_pair() {
    let mut run = run(1.0);
    run.sigma = 0.0;
    for (name, kind) in [("v8-turbofan", PipelineKind::V8Turbofan), ("v8-turboshaft", PipelineKind::V8Turboshaft)] {
        run.study.manifest.pipelines.push(PipelineInfo { name: name.into(), kind, ..Default::default() });
    }
    for (pipeline, time) in
        [("son-turbofan", 1.5e6), ("cfg-turboshaft", 1e6), ("v8-turbofan", 6e6), ("v8-turboshaft", 5e6)]
    {
        run.all(Wasm, pipeline, &[("compile_time total", time)]);
    }
    let findings = table(&run, "section-findings");
    assert!(findings.contains("(1.50; V8 itself 1.20)") && findings.matches("; V8 itself").count() == 1, "{findings}");
}

#[test]
fn the_sea_s_other_costs_stand_in_one_table() {
    let mut run = run(1.0);
    run.all(Js, "son", &[("peak_memory total", 135.0)]).all(Js, "cfg", &[("peak_memory total", 100.0)]);
    assert_eq!(cells(&table(&run, "other-costs"), "peak compile memory")[1..], ["–", "1.35"]);
}

#[test]
fn a_smaller_difference_on_the_same_side_survives() {
    let mut run = run(1.3);
    run.all(Wasm, "son allocator=regalloc2", &[("compile_time total", 2.2e6)]);
    run.all(Wasm, "cfg allocator=regalloc2", &[("compile_time total", 2e6)]);
    assert!(cells(&table(&run, "robustness"), "total compile time")[5].starts_with("survives: 1.10"));
}

#[test]
fn a_finding_that_one_code_base_makes_does_not_survive_without_it() {
    let mut run = Run::new();
    run.each(Wasm, "son", "compile_time total", |n| if n < 8 { 1.5e6 } else { 1e6 });
    run.all(Wasm, "cfg", &[("compile_time total", 1e6)]);
    run.study.manifest.programs[..8].iter_mut().for_each(|program| program.code_base = "zlib".to_owned());
    let cell = cells(&table(&run, "robustness"), "total compile time").remove(8);
    assert!(cell.starts_with("fails") && cell.ends_with("without zlib"), "{cell}");
}

#[test]
fn the_answer_in_short_follows_the_data_and_has_none_of_our_names() {
    for (ratio, words) in [
        (1.25, ["the control-flow graph compiles faster,", "25% longer for WebAssembly"]),
        (0.8, ["the sea of nodes compiles faster,", "20% less time for WebAssembly"]),
    ] {
        let short = table(&run(ratio), "section-in-short");
        let sentences = short.lines().next().unwrap();
        assert!(words.iter().all(|words| sentences.contains(words)), "{sentences}");
        assert!(sentences.contains("as long (within 2%)") && !sentences.contains("cfg"), "{sentences}");
        assert_eq!(short.matches("<img").count(), 1);
    }
}

#[test]
fn a_ratio_is_of_the_first_series_of_blocks_that_has_both_sides() {
    let mut run = run(1.1);
    again(&mut run, |row| {
        row.repetition += BLOCKS_IN_SERIES;
        row.value = row.value.map(|time| if row.pipeline == "son" { 9.0 * time } else { time });
    });
    let wanted = [("program", "wasm-0"), ("pipeline", "son"), ("metric", "compile_time")];
    let row = only_row(&run.judge().0.path().join("summary.csv"), &wanted);
    assert!((number(&row, "ratio") - 1.1).abs() < 0.01 && row["n"] == "6", "{row:?}");
}

#[test]
fn the_points_of_the_trade_are_over_the_same_programs() {
    let mut run = run(1.0);
    run.programs = Some(4);
    run.all(Wasm, "son-turbofan", &[("compile_time total", 3e6), ("run_time run", 1e6)]);
    let elsewhere = run.study.samples.iter_mut().filter(|row| row.pipeline == "son" && row.program.len() > 6);
    elsewhere.for_each(|row| row.value = Some(50e6));
    let trade = table(&run, "trade");
    let value = |pipeline| cells(&trade, pipeline)[1].split(' ').next().unwrap().parse::<f64>().unwrap();
    assert!((value("son |") - 1.0).abs() < 0.01 && (value("son-turbofan") - 3.0).abs() < 0.02, "{trade}");
}

#[test]
fn an_optimisation_has_its_cost_and_its_gain_in_each_ir() {
    let mut run = run(1.0);
    run.sigma = 0.0;
    run.study.samples.iter_mut().for_each(|row| row.value = Some(1e6));
    for (ir, compile, time) in [("son", 0.8e6, 2e6), ("cfg", 1e6 / 1.1, 1.25e6)] {
        run.all(Wasm, &format!("{ir} clone=false"), &[("compile_time total", compile), ("run_time run", time)]);
    }
    run.study.manifest.pipelines.iter_mut().for_each(|it| it.name = it.name.replace(' ', ":"));
    run.study.samples.iter_mut().for_each(|row| row.pipeline = row.pipeline.replace(' ', ":"));
    assert_eq!(cells(&table(&run, "optimisations-wasm"), "clone")[1..], ["+25.0%", "-50.0%", "+10.0%", "-20.0%"]);
}

#[test]
fn the_difference_is_given_by_the_size_of_the_function() {
    let mut run = run(1.0);
    run.sigma = 0.0;
    for (size, ratio) in [(50.0, 2.0), (5000.0, 1.5)] {
        run.function(Wasm, "son", size).all(Wasm, "son", &[("compile_time middle", ratio * 1e3)]);
        run.function(Wasm, "cfg", size).all(Wasm, "cfg", &[("compile_time middle", 1e3)]);
    }
    assert_eq!(cells(&table(&run, "sizes"), "Wasm")[2..], ["2.00 (15)", "– (0)", "1.50 (15)", "– (0)"]);
}

#[test]
fn the_claims_on_caches_are_judged_again_with_a_prefetcher() {
    let mut run = Run::new();
    run.all(Js, "son", &[("sim_l1d_misses middle", 200.0), ("sim_unprefetched_misses middle", 160.0)]);
    run.all(Js, "cfg", &[("sim_l1d_misses middle", 100.0), ("sim_unprefetched_misses middle", 40.0)]);
    run.all(
        Js,
        "son",
        &[("graph_nodes build", 100.0), ("walk_misses build", 50.0), ("walk_unprefetched_misses build", 5.0)],
    );
    run.all(Js, "son", &[("graph_nodes hand-over", 50.0), ("walk_misses hand-over", 30.0)]);
    run.all(Js, "son", &[("walk_unprefetched_misses hand-over", 20.0)]);
    let repeats = table(&run, "cache-repeats");
    assert_eq!(cells(&repeats, "V2")[2..], ["smaller than claimed: 2.00", "with a prefetcher", "holds: 4.00"]);
    assert_eq!(cells(&repeats, "V6")[2..], ["smaller than claimed: 1.20", "with a prefetcher", "holds: 8.00"]);
}

#[test]
fn the_three_largest_differences_in_run_time_are_of_either_sign_and_any_workload() {
    let mut run = run(1.0);
    run.each(Js, "son", "run_time run", |n| [1.1e6, 0.7e6, 1.2e6, 1.05e6].get(n).copied().unwrap_or(1e6));
    run.all(Js, "cfg", &[("run_time run", 1e6)]);
    let table = table(&run, "largest-differences");
    let programs: Vec<&str> = table.lines().skip(4).map(|line| line.split(' ').nth(1).unwrap()).collect();
    assert_eq!(programs, ["js-1", "js-2", "js-0"]);
}

#[test]
fn what_a_script_compiles_in_its_steady_state_is_shown_apart() {
    let mut run = Run::new();
    run.sigma = 0.0;
    for (pipeline, whole) in [("son", 1.2e6), ("cfg", 1e6)] {
        run.all(
            Js,
            pipeline,
            &[("run_time run", whole), ("optimised_time run", 6e5), ("called_runtime_time run", 2e5)],
        );
        run.all(Js, pipeline, &[("interpreter_time run", 1e5), ("collector_time run", 0.0)]);
    }
    assert_eq!(cells(&table(&run, "tiers-without-compiling"), "son / cfg")[1..], ["1.20", "1.00"]);
    for pipeline in ["son", "cfg"] {
        run.all(Js, pipeline, &[("compile_time total", 1e6)]);
    }
    let short = table(&run, "section-in-short");
    assert!(
        short.contains("neither clearly generates faster code")
            && short.contains("20% longer for JavaScript (but not clearly once"),
        "{short}"
    );
}
