//! A metric in a phase.

use crate::format::metric::{self, Source, Unit};
use crate::format::phase;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Measure<'a> {
    pub metric: &'a str,
    pub phase: &'a str,
    /// The simulated geometry, or empty.
    pub cache: &'a str,
}

impl<'a> Measure<'a> {
    pub const TOTAL_TIME: Self = Self::new(metric::COMPILE_TIME, phase::TOTAL);
    pub const MIDDLE_TIME: Self = Self::new(metric::COMPILE_TIME, phase::MIDDLE);
    pub const RUN_TIME: Self = Self::new(metric::RUN_TIME, phase::RUN);
    pub const CODE_SIZE: Self = Self::new(metric::CODE_BYTES, phase::TOTAL);
    pub const PEAK_MEMORY: Self = Self::new(metric::PEAK_MEMORY, phase::TOTAL);
    pub const SIZE: Self = Self::new(metric::BYTECODE_OPS, phase::TOTAL);

    pub const fn new(metric: &'a str, phase: &'a str) -> Self {
        Self { metric, phase, cache: "" }
    }

    pub fn in_phase(self, phase: &'a str) -> Self {
        Self { phase, ..self }
    }

    pub fn with_cache(self, cache: &'a str) -> Self {
        Self { cache, ..self }
    }

    pub fn source(self) -> Source {
        metric::find(self.metric).map_or(Source::Measured, |metric| metric.source)
    }

    pub fn unit(self) -> Unit {
        metric::find(self.metric).map_or(Unit::Count, |metric| metric.unit)
    }

    /// Whether this covers a whole stage or more, and not one of the meter's phases.
    pub fn is_aggregate(self) -> bool {
        phase::stage(self.phase).is_none()
    }

    /// A noun phrase, such as "middle-end L1 data misses (simulated)".
    pub fn label(self) -> String {
        let known = metric::find(self.metric);
        let what = known.map_or(self.metric, |metric| metric.label);
        let names_its_phase = known.is_some_and(|metric| metric.combine == metric::Combine::Never);
        let label = match self.phase {
            phase::TOTAL if self.metric == metric::COMPILE_TIME => format!("total {what}"),
            phase::TOTAL if self.source() == Source::Simulated || metric::is_hardware(self.metric) => {
                format!("compiler {what}")
            }
            phase::TOTAL | "" => what.to_owned(),
            phase::RUN if names_its_phase => what.to_owned(),
            phase::RUN => format!("run-time {what}"),
            phase::TOTAL_NO_HANDOVER => format!("total {what} without hand-over"),
            phase::MIDDLE => format!("middle-end {what}"),
            phase::MIDDLE_NO_HANDOVER => format!("middle-end {what} without hand-over"),
            phase::FRONTEND | phase::BACKEND => format!("{} {what}", self.phase),
            other => format!("{what} in {other}"),
        };
        match l1_kibibytes(self.cache) {
            None if self.cache.is_empty() => label,
            _ if self.metric == metric::SIM_INSTRUCTIONS || self.metric == metric::SIM_DATA_ACCESSES => label,
            _ => format!("{label} at {}", self.cache),
        }
    }

    /// Sorts by the order of the vocabularies, and unknown names last.
    pub(super) fn rank(self) -> impl Ord + 'a {
        let metric = metric::ALL.iter().position(|metric| metric.name == self.metric).unwrap_or(usize::MAX);
        (metric, self.metric, l1_kibibytes(self.cache), self.cache, phase::rank(self.phase), self.phase)
    }
}

/// The L1 data size with which a geometry's label starts.
pub(super) fn l1_kibibytes(cache: &str) -> Option<u32> {
    cache.split_once("KiB")?.0.parse().ok()
}
