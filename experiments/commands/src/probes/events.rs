//! The kernel's performance counters, for this thread in user mode.

use std::io;

use perf_event::events::{Cache, CacheId, CacheOp, CacheResult, Hardware, Software};
use perf_event::{Builder, Counter, ReadFormat};
use shoreline_report::format::{Sample, Status, metric};

use super::{MAX_REGIONS, Probe};
use crate::protocol::{EventSet, row};

const MAX_EVENTS: usize = 5;

/// The events of a set, with the metrics that they give. The first is the one without which the set is of no use.
fn events(set: EventSet) -> Vec<(&'static str, Builder<'static>)> {
    let misses = |which| Builder::new(Cache { which, operation: CacheOp::READ, result: CacheResult::MISS });
    match set {
        EventSet::Hardware => vec![
            (metric::L1D_MISSES, misses(CacheId::L1D)),
            (metric::L1I_MISSES, misses(CacheId::L1I)),
            (metric::LL_MISSES, Builder::new(Hardware::CACHE_MISSES)),
            (metric::INSTRUCTIONS, Builder::new(Hardware::INSTRUCTIONS)),
            (metric::CYCLES, Builder::new(Hardware::CPU_CYCLES)),
        ],
        EventSet::Software => vec![
            (metric::TASK_CLOCK, Builder::new(Software::TASK_CLOCK)),
            (metric::PAGE_FAULTS, Builder::new(Software::PAGE_FAULTS)),
        ],
    }
}

fn open(mut event: Builder) -> io::Result<Counter> {
    event.read_format(ReadFormat::TOTAL_TIME_ENABLED | ReadFormat::TOTAL_TIME_RUNNING).enabled(true).build()
}

pub fn available(set: EventSet) -> bool {
    open(events(set).swap_remove(0).1).is_ok()
}

/// A count, with the nanoseconds for which it was wanted and those for which it had a register.
#[derive(Clone, Copy, Debug, Default)]
struct Count {
    events: u64,
    enabled: u64,
    running: u64,
}

/// A count for each event: since the counters were opened, or over some intervals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts([Count; MAX_EVENTS]);

impl Counts {
    pub fn add_interval(&mut self, start: &Self, end: &Self) {
        for ((sum, start), end) in self.0.iter_mut().zip(start.0).zip(end.0) {
            sum.events += end.events.saturating_sub(start.events);
            sum.enabled += end.enabled.saturating_sub(start.enabled);
            sum.running += end.running.saturating_sub(start.running);
        }
    }
}

/// Each event has a counter of its own: a group that is larger than the free registers would never count at all.
pub struct Counters(Vec<(&'static str, io::Result<Counter>)>);

impl Counters {
    pub fn open(set: EventSet) -> Self {
        Self(events(set).into_iter().map(|(metric, event)| (metric, open(event))).collect())
    }

    pub fn read(&mut self) -> Counts {
        let mut counts = Counts::default();
        for ((_, counter), count) in self.0.iter_mut().zip(&mut counts.0) {
            match counter.as_mut().map(Counter::read_count_and_time) {
                Ok(Ok(read)) => {
                    *count = Count { events: read.count, enabled: read.time_enabled, running: read.time_running };
                }
                Ok(Err(cause)) => *counter = Err(cause),
                Err(_) => {}
            }
        }
        counts
    }

    pub fn rows(&self, phase: &str, counts: &Counts) -> Vec<Sample> {
        let event_row = |((metric, counter), count): (&(&str, io::Result<Counter>), Count)| match counter {
            Ok(_) => count_row(metric, phase, count),
            Err(cause) => absent_row(metric, phase, format!("this machine does not count it: {cause}")),
        };
        self.0.iter().zip(counts.0).map(event_row).collect()
    }
}

fn absent_row(metric: &str, phase: &str, detail: String) -> Sample {
    Sample { value: None, status: Status::Absent, detail, ..row(metric, phase, 0.0) }
}

fn count_row(metric: &str, phase: &str, Count { events, enabled, running }: Count) -> Sample {
    let share = running as f64 / enabled as f64;
    match running {
        0 => absent_row(metric, phase, "the counter never had a register".to_owned()),
        _ if running >= enabled => row(metric, phase, events as f64),
        _ => Sample {
            status: Status::Multiplexed,
            detail: format!("counted for {:.0}% of the time", 100.0 * share),
            ..row(metric, phase, (events as f64 / share).round())
        },
    }
}

/// Counts for each region, and for all of them together.
pub struct RegionCounts {
    pub counters: Counters,
    last: Counts,
    current: usize,
    pub regions: Vec<Counts>,
    pub total: Counts,
}

impl RegionCounts {
    pub fn new(set: EventSet) -> Self {
        let zero = Counts::default();
        Self { counters: Counters::open(set), last: zero, current: 0, regions: vec![zero; MAX_REGIONS], total: zero }
    }

    pub fn start(&mut self) {
        self.last = self.counters.read();
    }
}

impl Probe for RegionCounts {
    fn enter(&mut self, region: usize) {
        let now = self.counters.read();
        self.regions[self.current].add_interval(&self.last, &now);
        self.total.add_interval(&self.last, &now);
        (self.last, self.current) = (now, region);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_counter_is_scaled_and_flagged_and_a_starved_one_is_absent() {
        let reading = |running| {
            let row = count_row(metric::CYCLES, "run", Count { events: 300, enabled: 100, running });
            (row.value, row.status)
        };
        assert_eq!(reading(100), (Some(300.0), Status::Ok));
        assert_eq!(reading(25), (Some(1200.0), Status::Multiplexed));
        assert_eq!(reading(0), (None, Status::Absent));
    }
}
