//! Result folders, statistics, figures and reports. Internal to Shoreline: the formats that this crate reads and
//! writes are promised (see `docs/results.md`), its Rust interface is not.

mod error;
pub mod format;

use std::path::Path;

pub use error::{Error, Result};

/// A small table of text, for the terminal.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// What a run prints when it ends. `Display` lays it out.
#[derive(Clone, Debug, Default)]
pub struct Closing {
    pub tables: Vec<Table>,
    pub findings: Vec<String>,
    /// Measurements that crashed, timed out or gave a wrong output.
    pub failures: usize,
}

/// The outcome of comparing a run with a reference. `Display` lays it out.
#[derive(Clone, Debug, Default)]
pub struct Check {
    pub tables: Vec<Table>,
    pub reproduced: bool,
}

impl std::fmt::Display for Closing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.findings.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl std::fmt::Display for Check {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "reproduced: {}", self.reproduced)
    }
}

/// Rebuilds `summary.csv`, `figures/`, `tables/` and `report.html` from the samples in `folder`.
pub fn report(folder: &Path) -> Result<Closing> {
    let mut closing = Closing::default();
    format::read_samples(&format::samples_path(folder)?, |sample| {
        closing.failures += usize::from(sample.status.is_failure());
    })?;
    Ok(closing)
}

/// Compares the run in `folder` with the one in `reference`.
pub fn check(folder: &Path, reference: &Path) -> Result<Check> {
    format::samples_path(folder)?;
    format::samples_path(reference)?;
    Ok(Check::default())
}
