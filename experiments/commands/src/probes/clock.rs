//! The two clocks, for whole pieces of work and for the phases of a compilation.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use serde::Deserialize;
use shoreline_report::format::Clock;

use super::{MAX_REGIONS, Probe};

/// A program waits if it is asleep for more than this share of its run.
const WAITING_SHARE: f64 = 0.01;
/// A phase that lasts longer than this may hold other processes' turns.
const SUSPECT: Duration = Duration::from_micros(100);

static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

/// The time since some fixed moment. The processor's is that of the calling thread, in the kernel too.
pub fn now(clock: Clock) -> Duration {
    match clock {
        Clock::Wall => ORIGIN.elapsed(),
        Clock::Processor => clock_gettime(ClockId::ThreadCPUTime).try_into().expect("processor time is not negative"),
    }
}

/// As [`now`], but the processor's time is that of the child processes that have ended.
pub fn of_children(clock: Clock) -> Duration {
    if clock == Clock::Wall {
        return now(clock);
    }
    let libc::rusage { ru_utime, ru_stime, .. } = usage(libc::RUSAGE_CHILDREN);
    [ru_utime, ru_stime].iter().map(|time| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32)).sum()
}

/// A clock at one mark of a run, in nanoseconds, with what shows whether the program has slept.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Reading {
    pub time: u64,
    wall: u64,
    /// How often the thread has given up the processor of its own accord.
    sleeps: u64,
}

impl Reading {
    /// One that another process took, which cannot tell whether it has slept.
    pub fn at(time: u64) -> Self {
        Self { time, ..Self::default() }
    }

    /// `starts` says on which side of the mark the work lies, so that the clock is read nearest to it.
    pub fn take(clock: Clock, starts: bool) -> Self {
        let time = || now(clock).as_nanos() as u64;
        let rest = || Self {
            time: 0,
            wall: now(Clock::Wall).as_nanos() as u64,
            sleeps: usage(libc::RUSAGE_THREAD).ru_nvcsw as u64,
        };
        match (clock, starts) {
            (Clock::Wall, _) => Self { time: time(), ..Self::default() },
            (Clock::Processor, true) => {
                let rest: Self = rest();
                Self { time: time(), ..rest }
            }
            (Clock::Processor, false) => Self { time: time(), ..rest() },
        }
    }
}

/// Whether the program slept for a part of `intervals`. Time lost to other processes is no sleep.
pub fn waited(intervals: &[std::ops::Range<Reading>]) -> bool {
    let sum = |part: fn(&Reading) -> u64| {
        intervals.iter().map(|range| part(&range.end) - part(&range.start)).sum::<u64>() as f64
    };
    sum(|reading| reading.sleeps) > 0.0
        && sum(|reading| reading.time) < (1.0 - WAITING_SHARE) * sum(|reading| reading.wall)
}

pub fn usage(who: libc::c_int) -> libc::rusage {
    // SAFETY: zeros are a valid `rusage`, and the call only fills it in.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    }
}

/// The time of each region.
///
/// Reading processor time is a system call, and would cost more than many phases do. So boundaries read the wall clock,
/// and only after a long stretch is the kernel asked how much of it the thread was kept off the processor.
pub struct PhaseClock {
    clock: Clock,
    current: usize,
    last: Duration,
    /// Wall time less processor time, when that was last looked up.
    lost: Duration,
    times: [Duration; MAX_REGIONS],
}

impl PhaseClock {
    pub fn new(clock: Clock) -> Self {
        Self { clock, current: 0, last: Duration::ZERO, lost: Duration::ZERO, times: [Duration::ZERO; MAX_REGIONS] }
    }

    pub fn start(&mut self) {
        self.last = now(Clock::Wall);
        self.newly_lost();
        self.times.fill(Duration::ZERO);
    }

    pub fn times(&self) -> [Duration; MAX_REGIONS] {
        self.times
    }

    fn newly_lost(&mut self) -> Duration {
        // The wall clock starts later than the thread's, so an offset keeps the difference positive.
        let lost: Duration = self.last + Duration::from_secs(1 << 20) - now(Clock::Processor);
        lost.saturating_sub(std::mem::replace(&mut self.lost, lost))
    }
}

impl Probe for PhaseClock {
    fn enter(&mut self, region: usize) {
        let before: Duration = std::mem::replace(&mut self.last, now(Clock::Wall));
        let mut stretch: Duration = self.last - before;
        if self.clock == Clock::Processor && stretch > SUSPECT {
            stretch = stretch.saturating_sub(self.newly_lost());
        }
        self.times[self.current] += stretch;
        self.current = region;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_wall_clock_charges_a_phase_for_time_off_the_processor() {
        let asleep = Duration::from_millis(200);
        let [wall, processor] = [Clock::Wall, Clock::Processor].map(|clock| {
            let mut phases = PhaseClock::new(clock);
            phases.start();
            phases.enter(1);
            std::thread::sleep(asleep);
            phases.enter(0);
            phases.times()[1]
        });
        assert!(wall >= asleep && processor < asleep / 2, "{wall:?} and {processor:?}");
    }
}
