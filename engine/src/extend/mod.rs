//! Adding passes, middle ends and pipelines from another crate.
//!
//! Register them at the start of `main`. Every [`Pipeline`] made afterwards, in the whole process, can use them; no named
//! pipeline changes. What this module re-exports follows the compiler, and changes more often than the rest of the crate.

mod composition;
mod registry;

pub use shoreline_ir_cfg as cfg;
pub use shoreline_ir_core as ir;
use shoreline_ir_core::{MiddleEndInfo, PassEntry};
pub use shoreline_ir_son as sea;

pub(crate) use composition::Recipe;
pub(crate) use registry::{HYBRID, IR, Ir, PASSES, Registry};

use crate::{Error, Pipeline};

/// Lets `passes` list a pass, and adds its switches. [`sea::entry`] and [`cfg::entry`] make the argument.
///
/// It fails if a name is malformed, or is taken by something else.
pub fn register_pass(pass: PassEntry) -> Result<(), Error> {
    Registry::change(|registry| registry.add_pass(pass))
}

/// Adds a value to the switch `ir`, with the middle end's own switches and passes.
pub fn register_middle_end(middle_end: MiddleEndInfo) -> Result<(), Error> {
    Registry::change(|registry| registry.add_middle_end(middle_end))
}

/// Adds a value to the switch `ir` for two middle ends in a row. The passes before `lower` go to the `first`, and those
/// after it to the `second`, which must be able to start from a schedule.
pub fn register_composition(
    name: &'static str,
    first: &str,
    second: &str,
    standard_passes: &'static [&'static str],
) -> Result<(), Error> {
    Registry::change(|registry| registry.add_composition(name, first, second, standard_passes))
}

/// Gives `pipeline` a name that [`Pipeline::named`], `--pipeline` and configs accept.
pub fn register_pipeline(name: &'static str, pipeline: Pipeline) -> Result<(), Error> {
    pipeline.check()?;
    Registry::change(|registry| registry.add_pipeline(name, pipeline.into_base()))
}
