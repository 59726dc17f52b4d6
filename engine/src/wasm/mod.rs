//! WebAssembly: compiling whole modules, and running them.

mod compile;
mod link;
mod module;
mod share;
mod store;
mod wast;

pub use module::Module;
pub use store::{BenchEvent, Store};
pub use wast::{WastFailure, WastReport};
