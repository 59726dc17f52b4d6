//! Internal to Shoreline: WebAssembly to Bytecode.
