//! Where a thread spends its time, by address.

use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use shoreline_runtime_code::sampler::{self, Sampler};

use crate::Error;

/// Taking a sample costs a few microseconds.
const SHORTEST_PERIOD: Duration = Duration::from_micros(250);

/// Samples the thread that started it, by the signal `SIGPROF`.
pub struct Profiler {
    sampler: Sampler,
    period: Duration,
}

impl Profiler {
    /// Samples as often as leaves room for a run four times as long as `expected`.
    pub fn start(expected: Duration) -> Result<Profiler, Error> {
        static UNWATCHED: AtomicUsize = AtomicUsize::new(0);
        // SAFETY: a static outlives the sampler.
        let started = unsafe { Sampler::start(&UNWATCHED) };
        let sampler: Sampler = started.map_err(|cause| Error::System { action: "start a timer".into(), cause })?;
        let period: Duration =
            (4 * expected / sampler::CAPACITY as u32).clamp(SHORTEST_PERIOD, 2_000 * SHORTEST_PERIOD);
        sampler.set_period(period.subsec_nanos().into());
        Ok(Profiler { sampler, period })
    }

    /// The time that one sample stands for.
    pub fn period(&self) -> Duration {
        self.period
    }

    /// The address of the instruction that each sample fell on.
    pub fn finish(self) -> Vec<usize> {
        self.sampler.finish(1.0).iter().map(|tick| tick.program_counter).collect()
    }
}
