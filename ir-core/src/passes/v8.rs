//! What the passes that stand for V8's phases share, in both IRs.
//!
//! Only the V8-style models use this. They alone may choose their work by the source language, as V8 does.

use super::{PassInfo, standard};
use crate::{Convention, Level, SwitchInfo, Unit};

/// V8 has a list of phases for each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Wasm,
    WasmGc,
    JavaScript,
}

impl Language {
    #[inline]
    pub fn of(unit: &Unit) -> Language {
        match unit.convention {
            Convention::Script => Language::JavaScript,
            // A function that was read from text has no module.
            Convention::Wasm if unit.module_uses_gc || !unit.types.types().is_empty() => Language::WasmGc,
            Convention::Wasm => Language::Wasm,
        }
    }
}

pub const BRANCHES: SwitchInfo = standard::BRANCH_ELIMINATION.switch.unwrap();
pub const DEAD_CODE: SwitchInfo = standard::DEAD_CODE.switch.unwrap();
pub const ESCAPES: SwitchInfo = standard::ESCAPE_ANALYSIS.switch.unwrap();
pub const LOADS: SwitchInfo = standard::LOAD_ELIMINATION.switch.unwrap();
pub const LINEAR_LOADS: SwitchInfo = standard::LOAD_ELIMINATION.parameters[0];
pub const PHIS: SwitchInfo = standard::PHI_UNTAGGING.switch.unwrap();
pub const STORES: SwitchInfo = standard::STORE_ELIMINATION.switch.unwrap();
pub const TYPES: SwitchInfo = standard::CONSTANT_PROPAGATION.switch.unwrap();

/// A phase has no switch of its own. It has those of its `reducers`, each of which can be turned off alone.
pub const fn phase(name: &'static str, reducers: &'static [SwitchInfo]) -> PassInfo {
    PassInfo { name, switch: None, parameters: reducers, levels: Level::Machine..=Level::Checked, lowers_to: None }
}

/// A phase that needs checked operators.
pub const fn early_phase(name: &'static str, reducers: &'static [SwitchInfo]) -> PassInfo {
    PassInfo { levels: Level::Checked..=Level::Checked, ..phase(name, reducers) }
}

/// A phase that takes the place of `lower`.
pub const fn lowering(name: &'static str, reducers: &'static [SwitchInfo]) -> PassInfo {
    PassInfo { name, parameters: reducers, ..standard::LOWER }
}
