//! How far each kind of count strays between two runs of the same compilers on the same programs.

use crate::data::Measure;
use crate::format::metric::{self, Source};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub kind: &'static str,
    /// Whether the count holds only under the same processor features.
    pub needs_same_features: bool,
    /// How far one program's count may stray, as a share of it.
    share: f64,
    /// How far it may always stray: in a small count a few cache conflicts are a large share.
    slack: f64,
    /// How far a pipeline's programs may stray on average, where that is less than `share`.
    pub mean_share: Option<f64>,
}

const COUNTERS: Tolerance =
    Tolerance { kind: "IR counters", needs_same_features: false, share: 0.0, slack: 0.0, mean_share: None };
/// A program's own work may depend on chance, as when it hashes objects by their identity.
const EXECUTED: Tolerance = Tolerance { kind: "executed checks and accesses", share: 0.02, ..COUNTERS };
const EMITTED: Tolerance = Tolerance { kind: "code sizes and spills", needs_same_features: true, ..COUNTERS };
const SIMULATED_WORK: Tolerance =
    Tolerance { kind: "simulated instructions and accesses", share: 0.05, slack: 2000.0, ..EMITTED };
/// Misses move with the addresses that the linker, the loader and the allocator choose, but not all one way.
const SIMULATED_MISSES: Tolerance =
    Tolerance { kind: "simulated misses", share: 0.4, mean_share: Some(0.1), ..SIMULATED_WORK };

const EXECUTED_METRICS: [&str; 7] = [
    metric::CHECKS_EXECUTED,
    metric::NULL_CHECKS_EXECUTED,
    metric::TYPE_CHECKS_EXECUTED,
    metric::RANGE_CHECKS_EXECUTED,
    metric::OVERFLOW_CHECKS_EXECUTED,
    metric::OTHER_CHECKS_EXECUTED,
    metric::ARRAY_ACCESSES_EXECUTED,
];
const WORK_METRICS: [&str; 2] = [metric::SIM_INSTRUCTIONS, metric::SIM_DATA_ACCESSES];

impl Tolerance {
    pub const ALL: [Self; 5] = [COUNTERS, EXECUTED, EMITTED, SIMULATED_WORK, SIMULATED_MISSES];

    /// `None` for what is not compared program by program.
    pub fn of(measure: Measure<'_>) -> Option<Self> {
        Some(match measure.source() {
            Source::Measured => return None,
            Source::Simulated if !measure.is_aggregate() => return None,
            Source::Simulated if WORK_METRICS.contains(&measure.metric) => SIMULATED_WORK,
            Source::Simulated => SIMULATED_MISSES,
            Source::Emitted => EMITTED,
            Source::Counted if EXECUTED_METRICS.contains(&measure.metric) => EXECUTED,
            Source::Counted => COUNTERS,
        })
    }

    /// The difference as a signed share of `expected`, or 0 within the slack.
    pub fn stray(self, found: f64, expected: f64) -> f64 {
        if (found - expected).abs() <= self.slack { 0.0 } else { (found - expected) / expected }
    }

    pub fn allows(self, found: f64, expected: f64) -> bool {
        self.stray(found, expected).abs() <= self.share
    }

    pub fn words(self) -> String {
        let percent = |share: f64| format!("{:.0}%", 100.0 * share);
        let mut words: String = if self.share == 0.0 { "exact".to_owned() } else { percent(self.share) };
        if self.slack > 0.0 {
            words += &format!(" or {}", self.slack);
        }
        if let Some(share) = self.mean_share {
            words += &format!("; {} on average", percent(share));
        }
        words
    }
}
