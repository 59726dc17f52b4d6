//! Comparing a run with a reference.

use shoreline_report::format::{Status, metric};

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
    expect(true, "same verdict", |_| {});
}

#[test]
fn a_changed_verdict_does_not() {
    expect(false, "the verdict differs on V1", |run| run.scale("son", metric::COMPILE_TIME, 0.7));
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
fn simulated_counts_have_a_tolerance() {
    expect(true, "simulated counts", |run| run.scale("son", metric::SIM_L1D_MISSES, 1.03));
    expect(false, "of the simulated counts differ", |run| run.scale("son", metric::SIM_L1D_MISSES, 1.2));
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
