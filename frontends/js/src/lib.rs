//! Internal to Shoreline: JavaScript to interpreter bytecode and speculative Bytecode.

pub mod bytecode;
mod compiler;
pub mod feedback;

pub use compiler::{CompileError, SourceKind, compile};
