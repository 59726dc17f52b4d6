//! Estimates with intervals, and the verdicts drawn from them.

mod bootstrap;
mod estimate;
mod family;
mod series;
mod stopping;
mod verdict;

pub use bootstrap::Bootstrap;
pub use estimate::{Estimate, Interval};
pub use family::{Best, best_of, jackknife};
pub use series::{Series, median, of_iterations};
pub use stopping::FEWEST_BLOCKS;
pub use verdict::{Difference, MARGIN, Threshold, Verdict, holm};
