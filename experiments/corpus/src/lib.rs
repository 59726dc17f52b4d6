//! The programs that experiments measure. Internal to Shoreline: only the config keys of [`Entry`] are stable.
//!
//! An [`Entry`] is one `[[corpus]]` table of a config. [`resolve`] fetches, builds or generates what the entries
//! describe and returns [`Program`]s whose files are on disk.
//!
//! A JavaScript program marks each iteration by calling `bench.start()` and `bench.end()` when the global `bench`
//! exists. The first half of its iterations is the warm-up and the second half the steady state.

mod cache;
mod entry;
mod error;
mod program;

use std::path::Path;

pub use cache::Cache;
pub use entry::{CBuild, Entry, Generate, Package, Registry};
pub use error::Error;
pub use program::{Expected, Language, Program, sha256};

/// The names that [`Entry::builtin`] accepts.
pub const BUILTINS: [&str; 6] = ["kernels", "scripts", "shapes", "real", "real-compile-only", "octane"];

/// Makes the programs of `entries` ready to run. Paths are relative to `base`, the folder of the config.
/// `progress` hears of each slow step before it begins.
pub fn resolve(entries: &[Entry], base: &Path, cache: &Cache, progress: &dyn Fn(&str)) -> Result<Vec<Program>, Error> {
    let _ = (entries, base, cache, progress);
    Err(Error::Entry { entry: String::new(), problem: "no kind of entry is supported yet".into() })
}
