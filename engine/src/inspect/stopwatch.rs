//! The time of each phase, without the time for which its thread was not running.
//!
//! On a busy machine the scheduler takes the processor away for milliseconds, which is more than most functions need. The
//! thread's own clock leaves that out, but reading it is a system call, which is long beside a short phase. So phases are
//! timed by the wall clock. Only after a stretch that is long enough to hide a pause is the thread's clock read, and what it
//! has fallen behind since the last reading is taken off that stretch.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use shoreline_ir_core::{MeterOptions, Observer, Phase, Stage};

use super::Program;
use crate::{Engine, Error, Options};

const SHORTEST_PAUSE: Duration = Duration::from_micros(30);

/// Both clocks at one moment.
#[derive(Clone, Copy)]
struct Reading {
    wall: Instant,
    thread: Duration,
}

impl Reading {
    fn now() -> Reading {
        // The system call itself may end in a pause, which the wall clock must then have seen.
        let thread: Duration = clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default();
        Reading { wall: Instant::now(), thread }
    }

    fn paused_since(self, earlier: Reading) -> Duration {
        (self.wall - earlier.wall).saturating_sub(self.thread.saturating_sub(earlier.thread))
    }
}

/// Notes the phases that one thread runs.
pub(crate) struct PhaseLog(Mutex<Runs>);

struct Runs {
    /// When a phase last began or ended.
    boundary: Instant,
    reading: Reading,
    finished: Vec<(Phase, Duration)>,
}

impl Runs {
    /// For how long the thread has run since the last boundary.
    fn lap(&mut self) -> Duration {
        let now: Instant = Instant::now();
        let stretch: Duration = now - std::mem::replace(&mut self.boundary, now);
        if stretch < SHORTEST_PAUSE {
            return stretch;
        }
        let earlier: Reading = std::mem::replace(&mut self.reading, Reading::now());
        self.boundary = self.reading.wall;
        (stretch + (self.boundary - now)).saturating_sub(self.reading.paused_since(earlier))
    }
}

impl PhaseLog {
    pub fn new() -> Arc<PhaseLog> {
        let (reading, finished) = (Reading::now(), Vec::with_capacity(64));
        Arc::new(PhaseLog(Mutex::new(Runs { boundary: reading.wall, reading, finished })))
    }

    pub fn take(&self) -> Vec<(Phase, Duration)> {
        self.runs().finished.drain(..).collect()
    }

    fn runs(&self) -> MutexGuard<'_, Runs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for PhaseLog {
    fn enter(&self, _: Phase) {
        self.runs().lap();
    }

    fn leave(&self, phase: Phase) {
        let mut runs: MutexGuard<Runs> = self.runs();
        let time: Duration = runs.lap();
        runs.finished.push((phase, time));
    }
}

/// The name and the time of each run of a phase, in order.
pub type PhaseTimes = Vec<(&'static str, Duration)>;

/// Times whole programs function by function, on the calling thread.
pub struct Stopwatch {
    engine: Engine,
    log: Arc<PhaseLog>,
}

impl Stopwatch {
    /// It compiles as `engine` does, but counts and verifies nothing.
    pub fn new(engine: &Engine) -> Result<Stopwatch, Error> {
        let (log, step_limit) = (PhaseLog::new(), engine.options().meter.step_limit);
        let meter: MeterOptions = MeterOptions { observer: Some(log.clone()), step_limit, ..MeterOptions::default() };
        let options: Options = Options { threads: 1, meter, ..engine.options().clone() };
        Ok(Stopwatch { engine: Engine::new(engine.pipeline().clone(), options)?, log })
    }

    /// Compiles all of `program`, and gives the times of each of its [`Program::functions`].
    pub fn time(&self, program: Program) -> Result<Vec<PhaseTimes>, Error> {
        let (outcome, mut runs) = (program.compile(&self.engine), self.log.take());
        runs.retain(|&(phase, _)| phase == Phase::Translate || !matches!(phase.stage(), Stage::Frontend | Stage::Link));
        let functions = runs.chunk_by(|_, next| next.0 != Phase::Translate);
        outcome
            .map(|_| functions.map(|runs| runs.iter().map(|&(phase, time)| (phase.name(), time)).collect()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_what_the_threads_clock_has_fallen_behind() {
        let earlier = Reading::now();
        let after = |wall, thread| Reading {
            wall: earlier.wall + Duration::from_millis(wall),
            thread: earlier.thread + Duration::from_millis(thread),
        };
        assert_eq!(after(9, 5).paused_since(earlier), Duration::from_millis(4));
        assert_eq!(after(5, 6).paused_since(earlier), Duration::ZERO);
    }
}
