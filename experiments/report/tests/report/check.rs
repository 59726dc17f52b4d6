//! Comparing a run with a reference.

use shoreline_report::format::{Language, Sample, Status, Timing, metric};

use crate::synthetic::{Plan, Study};

/// Checks a second run of the same model, after `change`, against the first.
fn check(change: impl FnOnce(&mut Study)) -> (bool, String) {
    let mut run = Plan { seed: 2, ..Plan::wasm(4) }.measure();
    change(&mut run);
    let check = shoreline_report::check(run.folder().path(), Plan::wasm(4).measure().folder().path()).unwrap();
    (check.reproduced, check.to_string())
}

#[track_caller]
fn expect(reproduced: bool, phrase: &str, change: impl FnOnce(&mut Study)) {
    let outcome = check(change);
    assert!(outcome.0 == reproduced && outcome.1.contains(phrase), "{}", outcome.1);
}

#[test]
fn noise_alone_reproduces() {
    expect(true, "agrees", |_| {});
}

#[test]
fn a_planted_change_in_either_direction_does_not() {
    for pipeline in ["son", "cfg"] {
        for factor in [3.0, 1.25, 0.8, 0.7] {
            expect(false, "son / cfg in run time", |run| run.scale(pipeline, metric::RUN_TIME, factor));
            expect(false, "the value differs for V1", |run| run.scale(pipeline, metric::COMPILE_TIME, factor));
        }
    }
}

#[test]
fn a_slower_machine_that_favours_one_side_a_little_does() {
    expect(true, "agrees", |run| {
        for (pipeline, factor) in [("son", 2.2), ("cfg", 2.0), ("cfg~again", 2.0)] {
            [metric::COMPILE_TIME, metric::RUN_TIME].iter().for_each(|metric| run.scale(pipeline, metric, factor));
        }
    });
}

#[test]
fn noise_cannot_excuse_a_large_change() {
    expect(false, "son / cfg in run time", |run| {
        let rows = run.samples.iter_mut().filter(|row| row.pipeline == "son" && row.metric == metric::RUN_TIME);
        rows.for_each(|row| row.value = row.value.map(|value| value * [0.5, 8.0][row.repetition as usize % 2]));
    });
}

#[test]
fn another_way_of_timing_is_mentioned() {
    expect(true, "timed differently", |run| run.manifest.timing = Timing::Paired);
    assert!(!check(|_| {}).1.contains("timed differently"));
}

#[test]
fn counters_must_match_exactly() {
    expect(false, "of the IR counters differ", |run| run.scale("cfg", metric::VISITS, 1.0001));
}

#[test]
fn code_sizes_must_match_under_the_same_features() {
    expect(false, "of the code sizes", |run| run.scale("cfg", metric::CODE_BYTES, 1.001));
    expect(true, "processor features differ", |run| {
        run.scale("cfg", metric::CODE_BYTES, 1.001);
        run.manifest.target_features.push("avx".into());
    });
}

#[test]
fn copies_are_compared_exactly_only_within_a_format() {
    let plan = Plan { whole: true, repetitions: 2, ..Plan::wasm(2) };
    let mut reference = plan.measure();
    ["son", "cfg"].iter().for_each(|pipeline| reference.scale(pipeline, metric::SPILLS, 0.9));
    for (format_version, reproduced) in [(2, false), (1, true)] {
        reference.manifest.format_version = format_version;
        let check = shoreline_report::check(plan.measure().folder().path(), reference.folder().path()).unwrap();
        assert_eq!(check.reproduced, reproduced, "{check}");
    }
}

#[test]
fn only_other_bytecode_from_another_commit_excuses_a_counter() {
    let sized = |operations: f64| {
        let mut study = Plan::wasm(2).measure();
        let visits = study.samples.iter().find(|row| row.metric == metric::VISITS).unwrap().clone();
        study.samples.push(Sample {
            metric: metric::BYTECODE_OPS.into(),
            phase: "total".into(),
            value: Some(operations),
            ..visits
        });
        study
    };
    let reference = sized(100.0).folder();
    for (commit, operations, reproduced) in [(None, 101.0, false), (Some("b"), 100.0, false), (Some("b"), 101.0, true)]
    {
        let mut run = sized(operations);
        run.manifest.commit = commit.map(String::from);
        let visits = run.samples.iter_mut().find(|row| row.metric == metric::VISITS).unwrap();
        visits.value = visits.value.map(|value| value + 1.0);
        let check = shoreline_report::check(run.folder().path(), reference.path()).unwrap();
        assert_eq!(
            (check.reproduced, check.to_string().contains("other bytecode")),
            (reproduced, reproduced),
            "{check}"
        );
    }
}

#[test]
fn a_script_of_format_1_had_other_bytecode() {
    let measure = |language: Language| {
        let mut plan = Plan::wasm(2);
        plan.programs.iter_mut().for_each(|program| program.1 = language);
        plan.measure()
    };
    for (language, format, reproduced) in
        [(Language::Js, 1, true), (Language::Js, 2, false), (Language::Wasm, 1, false)]
    {
        let (mut run, mut reference) = (measure(language), measure(language));
        (run.manifest.commit, reference.manifest.format_version) = (Some("b".into()), format);
        let visits = run.samples.iter_mut().find(|row| row.metric == metric::VISITS).unwrap();
        visits.value = visits.value.map(|value| value + 1.0);
        let check = shoreline_report::check(run.folder().path(), reference.folder().path()).unwrap();
        assert_eq!(check.reproduced, reproduced, "{check}");
    }
}

#[test]
fn one_program_s_simulated_misses_may_stray_further_than_all_together() {
    expect(true, "simulated misses", |run| run.scale("son", metric::SIM_L1D_MISSES, 1.03));
    expect(false, "(on average)", |run| run.scale("son", metric::SIM_L1D_MISSES, 1.2));
    for (factors, reproduced) in [([1.2, 1.0], true), ([1.5, 0.67], false)] {
        expect(reproduced, "simulated misses", |run| {
            for (program, factor) in ["program-0", "program-1"].into_iter().zip(factors) {
                let rows = run.samples.iter_mut().filter(|row| row.program == program && !row.cache.is_empty());
                rows.for_each(|row| row.value = row.value.map(|value| value * factor));
            }
        });
    }
}

#[test]
fn only_counts_that_depend_on_addresses_or_chance_may_stray_and_only_a_little() {
    for (language, name, phase, factor, reproduced) in [
        (Language::Js, metric::WORKING_SET, "total", 1.003, false),
        (Language::Js, metric::FINAL_OPERATIONS, "total", 1.003, false),
        (Language::Wasm, metric::WORKING_SET, "total", 1.003, false),
        (Language::Wasm, metric::CHECKS_EXECUTED, "run", 0.993, true),
        (Language::Wasm, metric::CHECKS_EXECUTED, "run", 0.97, false),
        (Language::Wasm, metric::SIM_INSTRUCTIONS, "run", 1.03, true),
        (Language::Wasm, metric::SIM_INSTRUCTIONS, "run", 1.07, false),
    ] {
        let counting = |value: f64| {
            let mut plan = Plan::wasm(2);
            plan.programs.iter_mut().for_each(|program| program.1 = language);
            let mut study = plan.measure();
            let visits = study.samples.iter().find(|row| row.metric == metric::VISITS).unwrap().clone();
            study.samples.push(Sample { metric: name.into(), phase: phase.into(), value: Some(value), ..visits });
            study.folder()
        };
        let check = shoreline_report::check(counting((1e6_f64 * factor).round()).path(), counting(1e6).path()).unwrap();
        assert_eq!(check.reproduced, reproduced, "{name} times {factor}: {check}");
    }
}

#[test]
fn a_partial_run_says_what_it_left_out() {
    expect(true, "not checked: V2", |run| run.samples.retain(|row| row.cache.is_empty() && row.program != "program-0"));
}

#[test]
fn nothing_in_common_is_not_a_reproduction() {
    expect(false, "no program measured", |run| run.samples.iter_mut().for_each(|row| row.program.push('x')));
}

#[test]
fn a_failed_measurement_is_not_a_reproduction() {
    expect(false, "1 measurement failed", |run| (run.samples[0].status, run.samples[0].value) = (Status::Crash, None));
}
