//! JavaScript programs whose types change after they get hot, and the ways to run them.
//!
//! A program prints a checksum of everything it can see after each change. Node's output is the reference.

mod generator;
mod grammar;
mod library;
mod protocols;
mod shrink;
mod trial;

pub use crate::walks::script::program as walks;
pub use generator::program;
pub use shrink::shrink;
pub use trial::{Mode, Trial};
