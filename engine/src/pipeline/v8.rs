//! V8's lists of phases, as lists of passes. Each pass decides by the source language whether it runs, so one list serves
//! JavaScript, WebAssembly and its GC.

use shoreline_ir_core::Switches;
use shoreline_ir_core::switches::{Phases, Tier};

use crate::extend::{HYBRID, Ir};

const TURBOFAN_EARLY: &[&str] = &[
    "specialise",
    "tf-typed-lowering",
    "tf-load-elimination",
    "tf-escape-analysis",
    "tf-simplified-lowering",
    "tf-early-optimization",
    "tf-wasm-gc-optimization",
];
const TURBOFAN_LATE: &[&str] = &[
    "tf-lowering",
    "tf-store-store-elimination",
    "tf-late-optimization",
    "tf-wasm-optimization",
    "tf-trimming",
    "tf-machine-operator-optimization",
];
const TURBOSHAFT_EARLY: &[&str] = &[
    "specialise",
    "ts-load-elimination",
    "ts-escape-analysis",
    "ts-simplified-lowering",
    "ts-loop-peeling",
    "ts-loop-unrolling",
    "ts-wasm-gc-optimize",
    "ts-lowering",
];
const TURBOSHAFT_LATE: &[&str] =
    &["ts-store-store-elimination", "ts-optimize", "ts-wasm-optimize", "ts-code-elimination"];

/// The value of `passes` in a pipeline that does not set it.
pub fn default_passes(ir: &Ir, switches: &Switches) -> String {
    let (sea, cfg): (&str, &str) = (shoreline_ir_son::MIDDLE_END.name, shoreline_ir_cfg::MIDDLE_END.name);
    let parts: &[&[&str]] = match switches.phases {
        _ if ir.name == cfg && switches.tier == Tier::Mid => &[&["maglev-lowering"]],
        Phases::V8 if ir.name == sea => &[TURBOFAN_EARLY, TURBOFAN_LATE],
        Phases::V8 if ir.name == cfg => &[TURBOSHAFT_EARLY, TURBOSHAFT_LATE],
        Phases::V8 if ir.name == HYBRID => &[TURBOFAN_EARLY, &["tf-trimming", "lower"], TURBOSHAFT_LATE],
        Phases::V8 | Phases::Own => &[ir.standard_passes],
    };
    parts.concat().join(",")
}
