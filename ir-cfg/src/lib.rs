//! Shoreline's control-flow-graph middle end, after V8's Turboshaft. Other crates reach it as `shoreline::extend::cfg`.
//!
//! Operations lie in order in one buffer. A phase copies them to the other buffer through a stack of reducers.
//! `reducers` lists the passes, each with a twin in the sea of nodes' `passes`, and `pipeline` runs them.

mod assembler;
mod builder;
mod copier;
pub mod graph;
mod hand_over;
mod loop_forest;
mod pass;
mod pipeline;
mod reducers;
mod scoped_table;
mod turboshaft;

pub use assembler::{Assembler, Emit, LoopSource, Reducer, Through};
pub use graph::OpId;
pub use pass::{Outcome, Pass, Run, Survey, entry};
pub use pipeline::{MIDDLE_END, optimise, read};
pub use reducers::{CleanUp, Folding, Tables};
pub use turboshaft::TURBOSHAFT_PHASES;

/// The path and the text of each of this crate's source files.
#[doc(hidden)]
pub const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
