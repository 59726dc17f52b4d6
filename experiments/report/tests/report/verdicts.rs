//! Each claim's verdict, on samples that are made to have a known one.

use shoreline_report::format::Language::{self, Js, Wasm, WasmGc};
use shoreline_report::format::{
    Clock, Lines, Manifest, PipelineInfo, ProgramInfo, Role, Sample, Switches, metric, phase,
};
use tempfile::TempDir;

use crate::synthetic::{Noise, Record, Study, number, only_row, text};

fn switches(settings: &str) -> Switches {
    let pairs = settings.split_whitespace().filter_map(|setting| setting.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// Samples of 15 programs of each workload, or 8 of Wasm GC. A pipeline is written like `son casts=false`.
pub struct Run {
    pub study: Study,
    noise: Noise,
    /// The deviation of a time from block to block.
    pub sigma: f64,
    pub programs: Option<usize>,
    function: String,
}

impl Run {
    pub fn new() -> Run {
        let common = "casts=true overflow_checks=pinned clone=true alias_classes=true range_check_elimination=true \
                      branch_elimination=true constant_propagation=true visit_order=definitions layout=compact";
        let presets = [
            ("son", "ir=sea phases=own"),
            ("cfg", "ir=cfg phases=own"),
            ("son-turbofan", "ir=sea phases=v8"),
            ("cfg-turboshaft", "ir=cfg phases=v8"),
        ];
        let presets = presets.map(|(name, own)| (name.to_owned(), switches(&format!("{common} {own}")))).into();
        let study = Study { manifest: Manifest { presets, ..Manifest::new() }, samples: Vec::new() };
        Run { study, noise: Noise::new(1), sigma: 0.002, programs: None, function: String::new() }
    }

    /// `what` is a metric and a phase. `value` is asked for each program's number.
    pub fn each(&mut self, language: Language, pipeline: &str, what: &str, value: impl Fn(usize) -> f64) -> &mut Run {
        let manifest = &mut self.study.manifest;
        if manifest.pipelines.iter().all(|known| known.name != pipeline) {
            let mut all = manifest.presets[pipeline.split(' ').next().unwrap()].clone();
            all.extend(switches(pipeline));
            manifest.pipelines.push(PipelineInfo { name: pipeline.to_owned(), switches: all, ..Default::default() });
        }
        let (metric, phase) = what.split_once(' ').unwrap();
        let is_time = metric.ends_with("time");
        for number in 0..self.programs.unwrap_or(if language == WasmGc { 8 } else { 15 }) {
            let program = format!("{}-{number}", language.as_str());
            if manifest.programs.iter().all(|known| known.name != program) {
                manifest.programs.push(ProgramInfo { name: program.clone(), ..Default::default() });
            }
            for repetition in 0..if is_time { 6 } else { 1 } {
                self.study.samples.push(Sample {
                    program: program.clone(),
                    language,
                    pipeline: pipeline.to_owned(),
                    repetition,
                    function: self.function.clone(),
                    metric: metric.to_owned(),
                    phase: phase.to_owned(),
                    cache: if metric.starts_with("sim_") { "32KiB".to_owned() } else { String::new() },
                    value: Some(value(number) * if is_time { self.noise.factor(self.sigma) } else { 1.0 }),
                    clock: is_time.then_some(Clock::Processor),
                    ..Sample::default()
                });
            }
        }
        self
    }

    pub fn all(&mut self, language: Language, pipeline: &str, values: &[(&str, f64)]) -> &mut Run {
        values.iter().fold(self, |run, &(what, value)| run.each(language, pipeline, what, |_| value))
    }

    /// What follows is of a function with so many operations.
    pub fn function(&mut self, language: Language, pipeline: &str, size: f64) -> &mut Run {
        self.function = size.to_string();
        self.all(language, pipeline, &[("bytecode_ops total", size)])
    }

    pub fn judge(&self) -> Judged {
        let folder = self.study.folder();
        shoreline_report::report(folder.path()).unwrap();
        Judged(folder)
    }
}

pub struct Judged(pub TempDir);

impl Judged {
    /// `case` is a claim, a language and a setting. `words` must be beside it, or qualify it.
    #[track_caller]
    fn has(&self, case: &str, verdict: &str, value: f64, words: &str) -> Record {
        let cells: Vec<(&str, &str)> = ["claim", "language", "setting"].into_iter().zip(case.split(' ')).collect();
        let row = only_row(&self.0.path().join("claims.csv"), &cells);
        assert_eq!(row["verdict"], verdict, "{row:?}");
        assert!((number(&row, "value") - value).abs() <= 0.01 * value, "{value} in {row:?}");
        assert!(row["beside"].contains(words) || row["qualification"].contains(words), "{words} in {row:?}");
        assert!(self.0.path().join(format!("figures/claim-{}.pdf", row["claim"].to_lowercase())).exists());
        row
    }

    fn section(&self) -> String {
        text(self.0.path(), "tables/section-claims.md").replace('\\', "")
    }
}

#[test]
fn v1_needs_totals_without_the_phase_clock_and_counts_the_builds_of_a_code_base_once() {
    let mut run = Run::new();
    run.programs = Some(20);
    run.each(Wasm, "son", "compile_time total", |n| if n < 6 { 3e6 * 1.1f64.powi(15) } else { 3e6 });
    run.all(Wasm, "cfg", &[("compile_time total", 1e6)]);
    run.study.manifest.programs[..6].iter_mut().for_each(|program| program.code_base = "zlib".to_owned());
    let row = run.judge().has("V1 wasm at-best", "holds", 3.3, "");
    assert_eq!([&row["n"], &row["code_bases"], &row["late"]], ["20", "15", "false"]);
    run.study.manifest.format_version = 1;
    run.study.samples.retain(|row| row.program == "wasm-9");
    run.judge().has("V1 wasm at-best", "no verdict", 3.0, "with the phase clock on");
}

#[test]
fn v2_finds_its_worst_phase_among_those_that_end_at_the_same_point() {
    let mut run = Run::new();
    let misses = |phases: [(&str, f64); 5]| phases.map(|(phase, count)| (format!("sim_l1d_misses {phase}"), count));
    let sea =
        misses([("middle", 900.0), ("build", 100.0), ("simplify", 400.0), ("schedule", 390.0), ("hand-over", 10.0)]);
    let cfg = misses([("middle", 320.0), ("build", 100.0), ("lower", 20.0), ("schedule", 10.0), ("hand-over", 190.0)]);
    for (pipeline, counts) in [("son", sea), ("cfg", cfg)] {
        run.all(Js, pipeline, &counts.each_ref().map(|(what, count)| (what.as_str(), *count)));
    }
    run.judge().has("V2 js at-best", "smaller than claimed", 900.0 / 320.0, "worst phase (building) 5.00");
}

#[test]
fn the_claims_on_counters_get_their_verdicts_and_the_figures_beside_them() {
    let mut run = Run::new();
    for (pipeline, visits, chained, misses, moved) in [
        ("son-turbofan", 3100.0, 600.0, 800.0, 0.0),
        ("son", 1400.0, 500.0, 500.0, 10.0),
        ("cfg", 900.0, 450.0, 400.0, 4.0),
    ] {
        run.all(Js, pipeline, &[("peephole_visits middle", visits), ("peephole_changes middle", 100.0)]);
        run.all(Js, pipeline, &[("graph_nodes hand-over", 1000.0), ("chain_nodes hand-over", chained)]);
        run.all(Js, pipeline, &[("phi_nodes hand-over", 200.0), ("walk_misses hand-over", misses)]);
        run.all(Js, pipeline, &[("graph_nodes build", 500.0), ("walk_misses build", 200.0)]);
        run.all(Js, pipeline, &[("loads hand-over", 100.0), ("loads_moved middle", moved)]);
    }
    run.all(WasmGc, "son", &[("type_checks_built middle", 200.0), ("type_checks_left hand-over", 10.0)]);
    run.all(WasmGc, "son casts=false", &[("type_checks_built middle", 200.0), ("type_checks_left hand-over", 80.0)]);
    run.all(WasmGc, "cfg", &[("type_checks_built middle", 200.0)]);
    let lines = [("sea", Lines { own: 5000, models: 1000 }), ("cfg", Lines { own: 4500, models: 300 })];
    run.study.manifest.ir_lines = lines.map(|(ir, lines)| (ir.to_owned(), lines)).into();
    let judged = run.judge();
    judged.has("V3 js as-built", "holds", 31.0, "");
    judged.has("V3 js at-best", "does not hold", 14.0, "the CFG 9.00");
    judged.has("V5 js as-built", "holds", 0.6, "without phis and projections 50.0%");
    judged.has("V5 js at-best", "does not hold", 0.5, "not pure in the CFG 45.0%");
    assert_eq!(judged.has("V6 js as-built", "holds", 2.0, "")["simulated"], "true");
    judged.has("V6 js at-best", "smaller than claimed", 1.25, "the CFG 1.00");
    judged.has("V10  at-best", "smaller than claimed", 5000.0 / 4500.0, "with the V8-style models 1.25");
    judged.has("V11 js as-built", "holds", 0.0, "");
    judged.has("V11 js at-best", "does not hold", 0.1, "the CFG 4.0%");
    judged.has("C5 wasm-gc at-best", "holds", 0.95, "without Casts 60.0%; the CFG 100.0%");
    let section = judged.section();
    for words in [
        "| V3* |",
        "debugging, managing the chains by hand, finding loops and adding control flow",
        "| V5 | programs in Wasm; values on Wasm GC; with the metrics counters | claims/v5.toml |",
        "| C6 | pipelines: son (range_check_elimination = false); with the metrics checks | claims/c6.toml |",
    ] {
        assert!(section.contains(words), "{words} in {section}");
    }
    assert!(!section.contains("claims/v3.toml") && !section.contains("claims/v10.toml"));
}

#[test]
fn v4_holds_at_one_size_and_fails_only_after_the_largest() {
    let judge = |size: f64| {
        let mut run = Run::new();
        let pairs =
            [["son-turbofan", "cfg-turboshaft"], ["son branch_elimination=false", "cfg branch_elimination=false"]];
        for ([sea, cfg], widest) in pairs.into_iter().zip([150.0, 3.0]) {
            for (size, programs, gap) in [(50.0, 16, 2.0), (size, 1, widest)] {
                run.programs = Some(programs);
                run.function(Js, sea, size).all(Js, sea, &[("compile_time load-elimination", gap * size)]);
                run.function(Js, cfg, size).all(Js, cfg, &[("compile_time load-elimination", size)]);
            }
        }
        run.study.samples.iter_mut().filter(|row| row.program == "js-0").for_each(|row| row.role = Role::Generated);
        run.judge()
    };
    let (short, whole) = (judge(5000.0), judge(100_000.0));
    short.has("V4 js as-built", "holds", 150.0, "js-0, up to 5000 operations");
    short.has("V4 js at-best", "no verdict", 3.0, "script-shapes");
    whole.has("V4 js at-best", "smaller than claimed", 3.0, "widest in real code 2.0");
}

#[test]
fn v4_is_smaller_than_claimed_if_only_the_mean_of_noisy_programs_is_clearly_above_1() {
    for (gap, expected) in [(1.25, "smaller than claimed"), (1.0, "does not hold")] {
        let mut run = Run::new();
        run.sigma = 0.0;
        for (pipeline, time) in [("son branch_elimination=false", gap * 1e6), ("cfg branch_elimination=false", 1e6)] {
            run.function(Js, pipeline, 100_000.0).all(Js, pipeline, &[("compile_time load-elimination", time)]);
        }
        let sea = run.study.samples.iter_mut().filter(|row| row.pipeline.starts_with("son") && row.clock.is_some());
        sea.for_each(|row| row.value = row.value.map(|time| time * [1.3, 1.0 / 1.3][row.repetition as usize % 2]));
        run.judge().has("V4 js at-best", expected, gap, "mean of the real programs");
    }
}

#[test]
fn v7_pools_the_spills_of_optimised_programs() {
    let mut run = Run::new();
    run.programs = Some(17);
    let spills = |tiny: f64, unoptimised: f64| move |n: usize| [tiny, unoptimised].get(n).copied().unwrap_or(1000.0);
    run.each(Wasm, "son", "spills total", spills(4.0, 90_000.0)).each(Wasm, "cfg", "spills total", spills(0.0, 10.0));
    run.all(Wasm, "son", &[("sim_instructions run", 103.0)]).all(Wasm, "cfg", &[("sim_instructions run", 100.0)]);
    run.each(Wasm, "son-turbofan", "spills total", |n| if n == 2 { 100_000.0 } else { 1000.0 });
    run.each(Wasm, "cfg-turboshaft", "spills total", |n| if n == 2 { 50_000.0 } else { 1000.0 });
    run.study.manifest.programs[1].optimised = Some(false);
    let judged = run.judge();
    judged.has("V7 wasm at-best", "does not hold", 15_004.0 / 15_000.0, "instructions executed 1.03");
    // One program has most of the spills, so the others say little.
    judged.has("V7 wasm as-built", "inconclusive", 115.0 / 65.0, "run-cache");
}

#[test]
fn v9_is_about_single_programs() {
    let mut run = Run::new();
    for (language, programs, first) in [(Wasm, 3, 1.54), (WasmGc, 8, 1.0), (Js, 15, 1.012)] {
        run.programs = Some(programs);
        run.each(language, "son clone=false", "run_time run", |n| if n == 0 { first * 1e6 } else { 1e6 });
        run.all(language, "son", &[("run_time run", 1e6)]);
    }
    run.programs = Some(3);
    run.all(Wasm, "son-turbofan clone=false", &[("run_time run", 1e6)]).all(
        Wasm,
        "son-turbofan",
        &[("run_time run", 1e6)],
    );
    let judged = run.judge();
    judged.has("V9 wasm at-best", "holds", 1.54, "after Holm's correction: wasm-0;");
    judged.has("V9 wasm as-built", "no verdict", 1.0, "3 code bases");
    judged.has("V9 wasm-gc at-best", "does not hold", 1.0, "");
    judged.has("V9 js at-best", "smaller than claimed", 1.012, "that is js-0");
}

#[test]
fn v9_is_not_shown_by_a_program_that_passes_only_without_the_correction() {
    let judge = |programs: usize| {
        let mut run = Run::new();
        (run.programs, run.sigma) = (Some(programs), 0.0);
        run.all(Js, "son clone=false", &[("run_time run", 1e6)]).all(Js, "son", &[("run_time run", 1e6)]);
        // The mean lies 3.5 standard errors above the threshold.
        let slower = run.study.samples.iter_mut().take(6).zip([1.0f64, -1.0].into_iter().cycle());
        slower.for_each(|(row, sign)| row.value = Some(1.02e6 * (0.035 + sign * 0.01 * 5f64.sqrt()).exp()));
        run.judge()
    };
    judge(1).has("V9 js at-best", "holds", 1.056, "");
    judge(15).has("V9 js at-best", "inconclusive", 1.056, "");
}

#[test]
fn the_claims_on_executed_checks_get_their_verdicts() {
    let mut run = Run::new();
    let checks = |run: &mut Run, language: Language, pipeline: &str, count: f64| {
        run.all(language, pipeline, &[("checks_executed run", count)]);
    };
    [("son", 100.0), ("son overflow_checks=floating", 105.0), ("son casts=false", 105.0)]
        .into_iter()
        .chain([("son-turbofan", 100.0), ("son-turbofan overflow_checks=floating", 120.0)])
        .for_each(|(pipeline, count)| checks(&mut run, Js, pipeline, count));
    for (pipeline, count, moved) in [("son", 50.0, 30.0), ("son casts=false", 100.0, 2.0)] {
        checks(&mut run, WasmGc, pipeline, count);
        run.all(WasmGc, pipeline, &[("loads hand-over", 100.0), ("loads_moved middle", moved)]);
    }
    let without = "son range_check_elimination=false";
    run.all(WasmGc, "son", &[("range_checks_executed run", 0.0)]).all(
        WasmGc,
        without,
        &[("range_checks_executed run", 9.0)],
    );
    // One program has nearly all the checks, and one has none.
    run.programs = Some(16);
    run.each(Js, "son", "range_checks_executed run", |n| if n < 2 { 0.0 } else { 80.0 });
    run.each(Js, without, "range_checks_executed run", |n| [1e9, 0.0].get(n).copied().unwrap_or(100.0));
    let judged = run.judge();
    judged.has("V8 js as-built", "holds", 1.2, "");
    judged.has("V8 js at-best", "smaller than claimed", 1.05, "");
    judged.has("C4 wasm-gc at-best", "holds", 0.5, "loads moved with Casts 30.0%; loads moved without 2.0%");
    judged.has("C4 js at-best", "smaller than claimed", 1.0 / 1.05, "");
    judged.has("C6 wasm-gc at-best", "holds", 1.0, "met by 8 programs");
    judged.has(
        "C6 js at-best",
        "does not hold",
        3.8 / 15.0,
        "met by 1 program: js-0; of all programs' checks together 100.0%",
    );
}

#[test]
fn c4_is_not_judged_on_a_folder_whose_casts_carried_only_ranges() {
    let mut run = Run::new();
    run.study.manifest.presets.values_mut().for_each(|switches| drop(switches.remove("overflow_checks")));
    run.all(Js, "son", &[("checks_executed run", 50.0)]).all(Js, "son casts=false", &[("checks_executed run", 100.0)]);
    let section = run.judge().section();
    assert!(!section.contains("C4*") && section.contains("claims/c4.toml"), "{section}");
}

#[test]
fn c1_needs_a_time_that_is_no_worse_and_a_control_that_stays() {
    let judge = |control: Option<f64>| {
        let mut run = Run::new();
        for (language, edges, time) in [(WasmGc, Some(30.0), 0.9), (Js, Some(30.0), 1.1), (Wasm, control, 1.0)] {
            let Some(edges) = edges else { continue };
            run.all(language, "son", &[("effect_edges middle", edges), ("compile_time middle", time * 1e6)]);
            run.all(
                language,
                "son alias_classes=false",
                &[("effect_edges middle", 100.0), ("compile_time middle", 1e6)],
            );
        }
        run.judge()
    };
    let controlled = judge(Some(100.0));
    controlled.has("C1 wasm-gc at-best", "holds", 0.3, "control: linear Wasm 1.00");
    controlled.has("C1 js at-best", "does not hold", 0.3, "because of the time");
    judge(Some(30.0)).has("C1 wasm-gc at-best", "no verdict", 0.3, "the control meets the threshold too");
    judge(None).has("C1 wasm-gc at-best", "no verdict", 0.3, "the control is not measured");
}

#[test]
fn c2_compares_each_order_with_the_best_and_needs_visits_that_do_not_grow() {
    let mut run = Run::new();
    let orders = ["son", "son visit_order=stack", "son visit_order=queue", "son visit_order=random"];
    let even = [1.0, 1.1, 1.05, 1.2];
    for (language, times, growth) in [(Wasm, even, 1.0f64), (WasmGc, [1.0, 0.8, 1.0, 1.1], 1.0), (Js, even, 1.5)] {
        for (order, time) in orders.into_iter().zip(times) {
            run.function.clear();
            run.all(language, order, &[("compile_time middle", time * 1e6)]);
            for (nodes, visits) in [(10.0, 0.1), (100.0, 1.0), (10_000.0, growth.powi(2))] {
                // Programs with larger functions have more visits for each node, which is not growth.
                run.function(language, order, nodes)
                    .each(language, order, "most_nodes middle", |n| nodes * (1.0 + n as f64 / 2.0));
                run.each(language, order, "optimising_visits middle", |n| {
                    visits * nodes * (1.0 + n as f64 / 2.0).powi(2)
                });
            }
        }
    }
    let judged = run.judge();
    judged.has("C2 wasm at-best", "holds", 1.2, "the best order is definitions first");
    judged.has("C2 wasm-gc at-best", "does not hold", 1.1 / 0.8, "the best order is stack");
    let row = judged.has("C2 js at-best", "does not hold", 1.2, "because of the growth of visits");
    assert!(row["beside"].contains("definitions first 1.50"), "{row:?}");
}

#[test]
fn c3_is_judged_at_both_sizes() {
    let mut run = Run::new();
    for size in (1..40).map(f64::from).chain([7020.0]) {
        run.function(WasmGc, "son", size).all(
            WasmGc,
            "son",
            &[(&format!("{} {}", metric::WORKING_SET, phase::MIDDLE), 1024.0 * size)],
        );
    }
    let judged = run.judge();
    judged.has("C3 wasm-gc at-best", "holds", 39.0 / 40.0, "weighted by operations 10.0%");
    judged.has("C3-L1 wasm-gc at-best", "does not hold", 32.0 / 40.0, "");
}
