//! Switches as callers see them.

use shoreline_ir_core::SwitchInfo;
use shoreline_ir_core::switches::Values;

use crate::extend::PASSES;

/// Something that a pipeline sets.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Switch {
    pub name: &'static str,
    pub kind: SwitchKind,
    /// Those of a [`SwitchKind::Choice`]. Empty for the other kinds.
    pub values: &'static [&'static str],
    pub description: &'static str,
    /// Whether it turns an optimisation on, as opposed to choosing between designs.
    pub is_pass: bool,
    /// Whether WebAssembly compiles the same whatever its value.
    pub javascript_only: bool,
}

/// What the text of a switch's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SwitchKind {
    /// One of [`Switch::values`].
    Choice,
    /// A whole number, such as a budget.
    Number { least: u32, most: u32 },
    /// Names of passes, joined by commas. Only `passes` is of this kind.
    Passes,
}

impl Switch {
    pub(super) const PASSES: Switch = Switch {
        name: PASSES,
        kind: SwitchKind::Passes,
        values: &[],
        description: "The optional passes, in order",
        is_pass: false,
        javascript_only: false,
    };

    pub(super) fn new(info: &SwitchInfo) -> Switch {
        let (kind, values): (SwitchKind, &[&str]) = match info.values {
            Values::OneOf(words) => (SwitchKind::Choice, words),
            Values::Number { least, most } => (SwitchKind::Number { least, most }, &[]),
        };
        let SwitchInfo { name, description, is_pass, javascript_only, .. } = *info;
        Switch { name, kind, values, description, is_pass, javascript_only }
    }
}
