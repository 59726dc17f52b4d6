//! What a pass is, whatever its IR.

mod order;
pub mod standard;
pub mod v8;

use std::any::Any;
use std::ops::RangeInclusive;

pub use order::{MOST_PASSES, arrange, find};

use crate::switches::SwitchInfo;
use crate::{Level, Phase};

/// The declaration of a pass. Its place in `passes`, its switches, its phase, its counters and its dumps follow from it.
/// The versions of one pass for several IRs share one declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassInfo {
    /// In lower case, with hyphens. Its phase has this name too.
    pub name: &'static str,
    /// It runs only if this is on. A lowering has none.
    pub switch: Option<SwitchInfo>,
    /// Its other switches, and its budgets.
    pub parameters: &'static [SwitchInfo],
    /// The stages of lowering at which it can run, each as the level of the graph's highest operators.
    pub levels: RangeInclusive<Level>,
    /// The level that a lowering leaves.
    pub lowers_to: Option<Level>,
}

impl PassInfo {
    /// A pass that can run anywhere after `specialise`.
    pub const fn new(name: &'static str, switch: SwitchInfo) -> PassInfo {
        let levels: RangeInclusive<Level> = Level::Machine..=Level::Checked;
        PassInfo { name, switch: Some(switch), parameters: &[], levels, lowers_to: None }
    }

    pub const fn phase(&self) -> Phase {
        Phase::Declared(self.name)
    }

    /// Its switch, and then its parameters.
    pub fn switches(&self) -> impl Iterator<Item = &SwitchInfo> {
        self.switch.iter().chain(self.parameters)
    }
}

/// One middle end's version of a pass, as a value that can be listed and registered.
#[derive(Clone, Copy, Debug)]
pub struct PassEntry {
    pub info: &'static PassInfo,
    /// The name of the middle end.
    pub middle_end: &'static str,
    /// Whatever that middle end needs to run the pass. Nothing else knows its type.
    pub body: &'static (dyn Any + Send + Sync),
}
