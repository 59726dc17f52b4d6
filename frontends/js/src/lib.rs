//! Internal to Shoreline: JavaScript to interpreter bytecode and speculative Bytecode.

pub mod bytecode;
pub mod feedback;
