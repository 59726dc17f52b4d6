//! V8's statistics of its phases, as `--turbo-stats-wasm` prints them, under the names of ours that stand for them.
//!
//! The boundary of the middle end is ours: from building the graph to scheduling it, without inlining. V8 starts
//! TurboFan's clock only once the graph is built. So building is, for both pipelines alike, what is left of a compilation
//! without validation and all later phases. That also has V8 decode each function, and publish its code.

use std::collections::BTreeMap;
use std::time::Duration;

use shoreline_report::format::phase;

/// Our phase, and the phases within `V8.WasmOptimization` that it stands for. The rest of that counts as `simplify`.
const OPTIMISING: [(&str, &[&str]); 7] = [
    ("inline", &["TFWasmInlining"]),
    ("loops", &["TFWasmLoopPeeling", "TFWasmLoopUnrolling", "TFTurboshaftLoopPeeling", "TFTurboshaftLoopUnrolling"]),
    (phase::LOAD_ELIMINATION, &["TFWasmGCOptimization", "TFTurboshaftWasmGCOptimize"]),
    ("constant-propagation", &["TFWasmTyping"]),
    ("lower", &["TFWasmGCLowering", "TFTurboshaftWasmLowering"]),
    ("branch-elimination", &["TFWasmOptimization", "TFTurboshaftWasmOptimize"]),
    ("dead-code", &["TFMemoryOptimization", "TFTurboshaftWasmDeadCodeElimination"]),
];

/// The time of each phase, in compilations that took `whole` and whose validation took `validation`. They add up to the
/// whole. Phases that did not run are left out, so a module without functions has only two.
pub fn phases(printed: &str, whole: Duration, validation: Duration) -> Vec<(&'static str, Duration)> {
    let times: BTreeMap<&str, Duration> = printed.lines().filter_map(parse_line).collect();
    let sum = |names: &[&str]| names.iter().filter_map(|name| times.get(name)).sum::<Duration>();
    let mut phases: Vec<(&str, Duration)> = OPTIMISING.map(|(ours, theirs)| (ours, sum(theirs))).into();
    let total = |phases: &[(&str, Duration)]| phases.iter().map(|&(_, time)| time).sum::<Duration>();
    let scheduling: Duration = sum(&["TFScheduling"]);
    phases.extend([
        (phase::SIMPLIFY, sum(&["WasmOptimization"]).saturating_sub(total(&phases))),
        (phase::SCHEDULE, scheduling),
        ("select", sum(&["InstructionSelection"]).saturating_sub(scheduling)),
        ("allocate", sum(&["TFRegisterAllocation"])),
        ("emit", sum(&["TFCodeGeneration"])),
    ]);
    let rest: Duration = whole.saturating_sub(total(&phases));
    phases.extend([("translate", validation.min(rest)), (phase::BUILD, rest.saturating_sub(validation))]);
    phases.retain(|(_, time)| !time.is_zero());
    phases
}

/// A line such as `V8.TFScheduling  115.745 (14.6%) ...`, whose time is in milliseconds.
fn parse_line(line: &str) -> Option<(&str, Duration)> {
    let mut words = line.split_whitespace();
    let name: &str = words.next()?.strip_prefix("V8.")?;
    Some((name, Duration::try_from_secs_f64(words.next()?.parse::<f64>().ok()? / 1e3).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn milliseconds(printed: &str) -> BTreeMap<&'static str, u32> {
        let phases = phases(printed, Duration::from_millis(100), Duration::from_millis(3));
        phases.into_iter().map(|(name, time)| (name, (time.as_secs_f64() * 1e3).round() as u32)).collect()
    }

    #[test]
    fn building_is_what_the_later_phases_and_validation_leave() {
        let turbofan = "    Turbofan Wasm phase   Time (ms)
            V8.WasmInitializing    1.000 ( 0.3%)   2214528
            V8.TFWasmLoopPeeling   2.000 ( 2.9%)   12487632
            V8.TFWasmLoopUnrolling 3.000 ( 2.4%)   17717976
            V8.TFWasmOptimization  15.000 (16.5%)  64751488
            V8.TFSomethingElse     1.000 ( 0.6%)   2434560
            V8.WasmOptimization    22.000 (27.5%)  114245416
            ------------------------------------------------
            V8.TFScheduling        14.000 (14.6%)  74766552
            V8.InstructionSelection 24.000 (24.6%) 130804680
            V8.TFRegisterAllocation 38.000 (41.5%) 162827224
            V8.TFCodeGeneration    5.000 ( 5.3%)   5618232
            totals                 90.000 (100.0%) 415710080";
        let expected = [
            ("translate", 3),
            ("build", 8),
            ("loops", 5),
            ("branch-elimination", 15),
            ("simplify", 2),
            ("schedule", 14),
            ("select", 10),
            ("allocate", 38),
            ("emit", 5),
        ];
        assert_eq!(milliseconds(turbofan), expected.into());
        assert_eq!(milliseconds(""), [("translate", 3), ("build", 97)].into());
    }
}
