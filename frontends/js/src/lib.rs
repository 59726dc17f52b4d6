//! Internal to Shoreline: JavaScript to interpreter bytecode and speculative Bytecode.
