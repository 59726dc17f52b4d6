//! Internal to Shoreline: the control-flow-graph middle end, after V8's Turboshaft. Nothing here is a stable interface;
//! embed `shoreline` instead.
//!
//! Operations lie in order in one buffer. A phase copies them to the other buffer through a stack of reducers.
//! `pipeline.rs` lists the phases, and each file in `reducers/` has a twin in the sea of nodes' `passes/`.

mod assembler;
mod builder;
mod copier;
mod graph;
mod hand_over;
mod loop_forest;
mod pipeline;
mod reducers;
mod scoped_table;

pub use pipeline::MiddleEnd;
