//! The `experiment` command. Internal to Shoreline: the command line, the config and the result formats are
//! promised (see `docs/experiments.md`), this Rust interface is not.
//!
//! A [`Config`] becomes a plan of blocks. Each task of a block is sent to a child process, the [`worker`], and the
//! rows that come back are committed to the result folder block by block.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod child;
mod config;
mod error;
mod group;
mod launch;
mod merge;
mod plan;
mod probes;
mod programs;
mod protocol;
mod provenance;
mod run;
mod store;
mod tools;
pub mod worker;

pub use config::Config;
pub use error::{Error, Result};
pub use merge::merge;
pub use probes::allocator::CountingAllocator;
pub use run::{Progress, run};
pub use store::Folder;
