//! Compiles WebAssembly and JavaScript through a sea of nodes or a control-flow graph.
