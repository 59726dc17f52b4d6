//! The built-in pipelines. None sets `passes`, so `ir`, `phases` and `tier` choose its list.

use shoreline_ir_core::SwitchInfo;

use super::Assignments;

type Changes<'a> = &'a [(&'static str, &'static str)];

const CFG: Changes = &[("ir", "cfg")];
/// What both V8-style models do alike. V8 finds the targets of WebAssembly's calls only by feedback. Without GC it neither
/// inlines, nor eliminates loads, nor peels. It peels other loops of up to 1,000 nodes. TurboFan unrolls from 50 nodes down,
/// and Turboshaft four times.
const V8: Changes = &[
    ("phases", "v8"),
    ("fold_while_building", "false"),
    ("frontend_folding", "false"),
    ("devirtualisation", "false"),
    ("linear_inlining", "false"),
    ("linear_load_elimination", "false"),
    ("peel_budget", "1000"),
    ("peel_load_budget", "0"),
    ("unroll_budget", "50"),
    ("unroll_factor", "4"),
];
const TURBOFAN: Changes =
    &[("layout", "wide"), ("memory", "chain"), ("visit_order", "end-first"), ("block_order", "pressure")];
const TURBOSHAFT: Changes =
    &[("ir", "cfg"), ("hoist", "false"), ("sink", "false"), ("clone", "false"), ("idle_phi_elimination", "false")];

/// The `noopt` pipelines turn off every optimisation among `switches`.
pub fn built_in_pipelines(switches: &[SwitchInfo]) -> Vec<(&'static str, Assignments)> {
    let optimisations = switches.iter().filter(|switch| switch.is_pass).map(|switch| switch.name);
    let nothing: Vec<(&str, &str)> = optimisations.chain(["fold_while_building"]).map(|name| (name, "false")).collect();
    let pipelines: [(&'static str, &[Changes]); 9] = [
        ("son", &[]),
        ("cfg", &[CFG]),
        ("son-noopt", &[&nothing]),
        ("cfg-noopt", &[CFG, &nothing]),
        ("son-turbofan", &[V8, TURBOFAN]),
        ("cfg-turboshaft", &[V8, TURBOSHAFT]),
        ("cfg-maglev", &[V8, TURBOSHAFT, &[("tier", "mid")]]),
        ("cfg-turbolev", &[V8, TURBOSHAFT, &[("tier", "mid-then-top")]]),
        ("hybrid", &[V8, TURBOFAN, &[("ir", "hybrid")]]),
    ];
    let assign = |changes: &[Changes]| changes.concat().into_iter().map(|(name, value)| (name, value.into())).collect();
    pipelines.into_iter().map(|(name, changes)| (name, assign(changes))).collect()
}
