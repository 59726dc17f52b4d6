//! The interpreter, and the feedback that it gathers for the optimiser.
//!
//! Every operation that has an inline cache is a method of the machine that takes the cache, so that compiled code can
//! use it for its slow paths too.

mod calls;
mod dispatch;
mod elements;
mod frame;
mod operators;
mod properties;
mod rare;
mod resolve;
mod script;
mod snapshot;

pub(crate) use dispatch::variable;
pub use frame::Frame;
pub(crate) use frame::{Registers, STACK_REGISTERS};
pub(crate) use properties::StubCache;
pub(crate) use resolve::Intent;
pub use script::Script;
pub(crate) use snapshot::Pinned;

/// How many shapes or targets a site remembers before it counts as generic.
const POLYMORPHISM: usize = 4;
