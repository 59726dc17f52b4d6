//! The kernel's performance counters, for this thread in user mode.

mod catalogue;
mod cores;
mod refusal;

use std::hint::black_box;
use std::os::fd::AsRawFd;
use std::{fs, io};

use perf_event::{Counter, ReadFormat};
use shoreline_report::format::{Sample, Status};

use super::{MAX_REGIONS, Probe};
use crate::protocol::{EventSet, row};
use catalogue::Wanted;
use cores::OneKind;

const MAX_EVENTS: usize = 5;
const NO_REGISTER: &str =
    "no register was free to count it: stop other profilers, or run `sudo sysctl kernel.nmi_watchdog=0`";

/// Why this machine cannot count the first event of `set`, without which the set is of no use, and what may help.
pub fn obstacle(set: EventSet) -> Option<String> {
    Counters::open(set).obstacle()
}

/// A count for each event: since the counters were opened, or over some intervals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// The nanoseconds for which the events were wanted, and those for which they had registers.
    enabled: u64,
    running: u64,
    events: [u64; MAX_EVENTS],
}

impl Counts {
    pub fn add_interval(&mut self, start: &Self, end: &Self) {
        self.enabled += end.enabled.saturating_sub(start.enabled);
        self.running += end.running.saturating_sub(start.running);
        for ((sum, start), end) in self.events.iter_mut().zip(start.events).zip(end.events) {
            *sum += end.saturating_sub(start);
        }
    }
}

/// The events of a set, as one group: they count at the same moments, and one system call reads them all.
pub struct Counters {
    /// The leader comes first.
    group: Vec<Counter>,
    /// Each metric's position in the group, or why it has none.
    metrics: Vec<(&'static str, Result<usize, String>)>,
    _cores: Option<OneKind>,
}

impl Counters {
    pub fn open(set: EventSet) -> Self {
        let cores: Option<OneKind> = if set == EventSet::Hardware { OneKind::enter() } else { None };
        let wanted: Vec<Wanted> = match set {
            EventSet::Hardware => {
                let cpuinfo: String = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
                catalogue::hardware(&cpuinfo, cores.as_ref().map(|cores| cores.pmu_type))
            }
            EventSet::Software => catalogue::software(),
        };
        Self { _cores: cores, ..Self::fitting(&wanted, |counters| counters.read().running > 0) }
    }

    /// The kernel accepts any group that would fit idle registers, and never runs it if others hold too many of them.
    /// So the group is cut down until it `runs`.
    fn fitting(wanted: &[Wanted], runs: impl Fn(&mut Self) -> bool) -> Self {
        let mut limit: usize = MAX_EVENTS;
        loop {
            let mut counters: Self = Self::at_most(limit, wanted);
            if counters.group.is_empty() || runs(&mut counters) {
                return counters;
            }
            limit = counters.group.len() - 1;
        }
    }

    fn at_most(limit: usize, wanted: &[Wanted]) -> Self {
        let mut group: Vec<Counter> = Vec::new();
        let mut join = |(metric, event): &Wanted| {
            let position = event.clone().and_then(|mut event| {
                if group.len() == limit {
                    return Err(NO_REGISTER.into());
                }
                event.read_format(ReadFormat::GROUP | ReadFormat::TOTAL_TIME_ENABLED | ReadFormat::TOTAL_TIME_RUNNING);
                let counter: io::Result<Counter> = match group.first_mut() {
                    Some(leader) => event.enabled(true).build_with_group(leader),
                    None => event.build(),
                };
                group.push(counter.map_err(|error| refusal::explain(&error))?);
                Ok(group.len() - 1)
            });
            (*metric, position)
        };
        let metrics: Vec<(&str, Result<usize, String>)> = wanted.iter().map(&mut join).collect();
        let mut counters: Self = Self { group, metrics, _cores: None };
        // The members wait for their leader.
        if let Some(Err(error)) = counters.group.first_mut().map(Counter::enable) {
            counters.give_up(&error);
        }
        counters
    }

    /// Reads into the stack, because allocating would disturb the caches that are being measured.
    pub fn read(&mut self) -> Counts {
        let Some(leader) = self.group.first() else { return Counts::default() };
        let mut words: [u64; 3 + MAX_EVENTS] = [0; _];
        // SAFETY: the buffer has the size given, and any bytes are valid words.
        if unsafe { libc::read(leader.as_raw_fd(), words.as_mut_ptr().cast(), size_of_val(&words)) } < 0 {
            self.give_up(&io::Error::last_os_error());
        }
        let [_members, enabled, running, events @ ..] = words;
        Counts { enabled, running, events }
    }

    fn give_up(&mut self, error: &io::Error) {
        self.group.clear();
        for (_, position) in self.metrics.iter_mut().filter(|(_, position)| position.is_ok()) {
            *position = Err(refusal::explain(error));
        }
    }

    /// Some virtual machines accept every event and count none, so this gives the first event something to count.
    fn obstacle(&mut self) -> Option<String> {
        const BEYOND_FIRST_LEVEL: usize = 1 << 20;
        let memory: Vec<u8> = black_box(vec![1; BEYOND_FIRST_LEVEL]);
        let start: Counts = self.read();
        black_box(memory.iter().step_by(64).fold(0, |sum: u8, &byte| sum ^ byte));
        let end: Counts = self.read();
        match &self.metrics[0] {
            (_, Err(reason)) => Some(reason.clone()),
            (_, Ok(position)) if end.events[*position] > start.events[*position] => None,
            (metric, Ok(_)) => {
                Some(format!("the counter of `{metric}` opens but counts nothing, as in some virtual machines"))
            }
        }
    }

    pub fn rows(&self, phase: &str, counts: &Counts) -> Vec<Sample> {
        let event_row = |(metric, position): &(&str, Result<usize, String>)| match position {
            Ok(position) => count_row(metric, phase, counts.events[*position], counts),
            Err(reason) => absent_row(metric, phase, reason.clone()),
        };
        self.metrics.iter().map(event_row).collect()
    }
}

fn absent_row(metric: &str, phase: &str, detail: String) -> Sample {
    Sample { value: None, status: Status::Absent, detail, ..row(metric, phase, 0.0) }
}

fn count_row(metric: &str, phase: &str, events: u64, &Counts { enabled, running, .. }: &Counts) -> Sample {
    let share = running as f64 / enabled as f64;
    match running {
        0 => absent_row(metric, phase, NO_REGISTER.to_owned()),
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
    use perf_event::Builder;
    use perf_event::events::Software;
    use shoreline_report::format::metric;

    use super::*;

    /// Whether the kernel gives the software events, which stand in for the processor's. If not, it must have said why.
    fn can_count() -> bool {
        let built = Builder::new(Software::TASK_CLOCK).build();
        assert_eq!(obstacle(EventSet::Software), built.as_ref().err().map(refusal::explain));
        built.is_ok()
    }

    #[test]
    fn a_group_does_without_events_that_are_refused_or_do_not_fit() {
        let mut unknown = Builder::new(Software::DUMMY);
        unknown.attrs_mut().config = 1 << 20;
        let mut wanted = catalogue::software();
        wanted.insert(1, ("refused", Ok(unknown)));
        wanted.push(("excess", Ok(Builder::new(Software::CPU_CLOCK))));
        let mut counters = Counters::fitting(&wanted, |counters| counters.group.len() <= 2);
        black_box(vec![1u8; 40 << 20]);
        let counts = counters.read();
        let rows = counters.rows("run", &counts);
        let counted: Vec<bool> = rows.iter().map(|row| row.value > Some(0.0)).collect();
        assert_eq!(counted, [can_count(), false, can_count(), false], "{rows:?}");
        assert_eq!(rows[3].detail == NO_REGISTER, can_count());
    }

    #[test]
    fn an_event_that_opens_but_counts_nothing_is_an_obstacle() {
        let obstacle = Counters::at_most(1, &[("idle", Ok(Builder::new(Software::DUMMY)))]).obstacle().unwrap();
        assert_eq!(obstacle.contains("counts nothing"), can_count(), "{obstacle}");
    }

    #[test]
    fn a_shared_counter_is_scaled_and_flagged_and_a_starved_one_is_absent() {
        let reading = |running| {
            let row = count_row(metric::CYCLES, "run", 300, &Counts { enabled: 100, running, ..Counts::default() });
            (row.value, row.status)
        };
        assert_eq!(reading(100), (Some(300.0), Status::Ok));
        assert_eq!(reading(25), (Some(1200.0), Status::Multiplexed));
        assert_eq!(reading(0), (None, Status::Absent));
    }
}
