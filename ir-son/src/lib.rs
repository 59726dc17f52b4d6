//! Shoreline's sea-of-nodes middle end, from `Bytecode` to `Scheduled`. Other crates reach it as `shoreline::extend::sea`.
//!
//! `graph` says what the nodes and edges mean, `passes` lists the passes, and `pipeline` runs them.

mod build;
mod editor;
mod flow;
pub mod graph;
mod pass;
mod passes;
mod pipeline;
mod read;
mod schedule;
mod turbofan;
mod worklist;

pub use editor::Editor;
pub use flow::{Block, Flow};
pub use graph::{NodeId, Storage};
pub use pass::{Outcome, Pass, Run, Shared, Survey, entry};
pub use pipeline::{MIDDLE_END, optimise};
pub use read::read;
pub use turbofan::TURBOFAN_PHASES;

/// The path and the text of each of this crate's source files.
#[doc(hidden)]
pub const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
