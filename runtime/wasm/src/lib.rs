//! Internal to Shoreline: WebAssembly instances, traps and WASI.
