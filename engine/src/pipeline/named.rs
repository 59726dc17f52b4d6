//! The built-in pipelines. Each runs the standard passes of its middle end.

use shoreline_ir_core::SwitchInfo;

use super::Assignments;

type Changes<'a> = &'a [(&'static str, &'static str)];

const CFG: Changes = &[("ir", "cfg")];
const TURBOFAN: Changes = &[
    ("layout", "wide"),
    ("memory", "chain"),
    ("fold_while_building", "false"),
    ("visit_order", "end-first"),
    ("casts", "false"),
    ("block_order", "pressure"),
    ("linear_load_elimination", "false"),
];
const TURBOSHAFT: Changes = &[
    ("ir", "cfg"),
    ("hoist", "false"),
    ("sink", "false"),
    ("clone", "false"),
    ("idle_phi_elimination", "false"),
    ("linear_load_elimination", "false"),
];

/// The `noopt` pipelines turn off every optimisation among `switches`.
pub fn built_in_pipelines(switches: &[SwitchInfo]) -> Vec<(&'static str, Assignments)> {
    let optimisations = switches.iter().filter(|switch| switch.is_pass).map(|switch| switch.name);
    let nothing: Vec<(&str, &str)> = optimisations.chain(["fold_while_building"]).map(|name| (name, "false")).collect();
    let pipelines: [(&'static str, &[Changes]); 9] = [
        ("son", &[]),
        ("cfg", &[CFG]),
        ("son-noopt", &[&nothing]),
        ("cfg-noopt", &[CFG, &nothing]),
        ("son-turbofan", &[TURBOFAN]),
        ("cfg-turboshaft", &[TURBOSHAFT]),
        ("cfg-maglev", &[TURBOSHAFT, &[("tier", "mid")]]),
        ("cfg-turbolev", &[TURBOSHAFT, &[("tier", "mid-then-top")]]),
        ("hybrid", &[TURBOFAN, &[("ir", "hybrid")]]),
    ];
    let assign = |changes: &[Changes]| changes.concat().into_iter().map(|(name, value)| (name, value.into())).collect();
    pipelines.into_iter().map(|(name, changes)| (name, assign(changes))).collect()
}
