//! Internal to Shoreline: JavaScript to interpreter bytecode, and that with its feedback to speculative `Bytecode`.

pub mod array_loops;
pub mod bytecode;
mod compiler;
pub mod feedback;
pub mod layout;
pub mod numerals;
pub mod optimise;
mod portable;
pub mod regexp;
pub mod snapshot;

pub use compiler::{CompileError, Dialect, Dynamic, Environment, TopLevel, compile, compile_dynamic, modules};
