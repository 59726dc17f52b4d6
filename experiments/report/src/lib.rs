//! Result folders, statistics, figures and reports. Internal to Shoreline: the formats that this crate reads and
//! writes are promised (see `docs/results.md`), its Rust interface is not.
//!
//! Samples ([`format`]) are loaded into `data`, compared in `summary` and judged in `claims`, both with [`stats`].
//! `sections` turn those into a `document` of text, tables and `chart`s, which [`report`] writes.
//! `custom` adds the figures and tables that a config asks for.

mod causes;
mod chart;
mod check;
mod claims;
mod comparisons;
mod custom;
mod data;
mod document;
mod error;
mod factors;
pub mod format;
mod functions;
mod plots;
mod report;
mod robustness;
mod sections;
pub mod stats;
mod summary;
mod summary_file;
mod words;

pub use check::{Check, check};
pub use comparisons::{planned_pairs, planned_variants};
pub use custom::{Form, Kind, Order, Request, Requests, Word};
pub use error::{Error, Result};
pub use report::{Closing, report, report_with};
pub use words::unknown;
