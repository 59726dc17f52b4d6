//! The programs that experiments measure. Internal to Shoreline: only the config keys of [`Entry`] are stable.
//!
//! An [`Entry`] is one `[[corpus]]` table of a config. [`resolve`] fetches, builds or generates what the entries
//! describe and returns [`Program`]s whose files are on disk.
//!
//! A JavaScript program may define a global function `benchmark`, which does one iteration, and another, `finish`,
//! which makes its last checks. Either throws when a result is wrong.

mod builtin;
mod cache;
mod entry;
mod error;
mod fetch;
mod paths;
mod program;
mod project;
mod resolver;
pub mod self_timing;
mod shapes;
mod tool;
mod toolchains;

pub use builtin::BUILTINS;
pub use cache::Cache;
pub use entry::{CBuild, Entry, Generate, Package, Registry, RustBuild};
pub use error::Error;
pub use program::{Expected, Language, Program, sha256};
pub use resolver::resolve;
pub use shapes::{ScriptShape, Shape};
