//! The `experiment` command. Its command line, its config and the result formats are promised (see
//! `docs/experiments.md`).
//!
//! A [`Config`] becomes a plan of blocks. Each task of a block is sent to child processes, the workers, and the rows
//! that come back are committed to the result folder block by block.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod affinity;
mod binary;
mod child;
mod cli;
mod config;
mod error;
mod forecast;
mod group;
mod inputs;
mod launch;
mod lines;
mod merge;
mod outputs;
mod plan;
mod precision;
mod probes;
mod programs;
mod protocol;
mod provenance;
mod run;
mod scratch;
mod store;
mod timing;
mod tools;
mod worker;

pub use cli::{commands, experiment};
#[doc(hidden)]
pub use config::Config;
#[doc(hidden)]
pub use error::{Error, Result};
pub use probes::allocator::CountingAllocator;
pub use shoreline_shore::shore;
