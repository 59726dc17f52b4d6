//! Differential testing of Shoreline against independent engines. Internal to Shoreline.
//!
//! A [`Family`] turns a seed into a module. A [`Reference`] engine runs it and leaves a [`Trace`], which Shoreline
//! must then reproduce under each [`Setting`].

mod generators;
pub mod js;
mod random;
mod reference;
mod setting;
mod shrink;
mod trace;
mod walks;

pub use generators::Family;
pub use reference::{Reference, node};
pub use setting::Setting;
pub use shrink::shrink;
pub use trace::Trace;
