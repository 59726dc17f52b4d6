//! Clocks and waiting: `poll_oneoff` is how programs sleep, and how Go's scheduler waits for input.

use std::fs::File;
use std::io::{self, Seek};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};

use super::Process;
use super::descriptors::{Descriptor, rights};
use super::errno::{Errno, Outcome};
use super::guest::Guest;

const NANOSECONDS: u64 = 1_000_000_000;
const SUBSCRIPTION_SIZE: u64 = 48;
const EVENT_SIZE: u64 = 32;

/// The `eventtype`s.
const CLOCK: u64 = 0;
const READABLE: u64 = 1;
const WRITABLE: u64 = 2;

fn query_clock(query: fn(ClockId) -> Timespec, id: u64) -> Outcome<u64> {
    const CLOCKS: [ClockId; 4] =
        [ClockId::Realtime, ClockId::Monotonic, ClockId::ProcessCPUTime, ClockId::ThreadCPUTime];
    let time: Timespec = query(*CLOCKS.get(id as usize).ok_or(Errno::INVAL)?);
    Ok(time.tv_sec as u64 * NANOSECONDS + time.tv_nsec as u64)
}

/// Waits until a file is ready or `timeout` nanoseconds have passed, and says whether a file is. The host's signals,
/// such as a profiler's, are not the program's concern.
fn wait(files: &mut [PollFd<'_>], timeout: Option<u64>) -> io::Result<bool> {
    let started: Instant = Instant::now();
    let left = |timeout: u64| Timespec::try_from(Duration::from_nanos(timeout).saturating_sub(started.elapsed())).ok();
    Ok(rustix::io::retry_on_intr(|| poll(files, timeout.and_then(left).as_ref()))? > 0)
}

pub(super) fn has_input(file: &File) -> io::Result<bool> {
    wait(&mut [PollFd::new(file, PollFlags::IN)], Some(0))
}

/// When a subscription fires.
enum Trigger {
    /// With the number of bytes that can be transferred.
    Now(Outcome<u64>),
    After {
        nanoseconds: u64,
    },
    File {
        index: usize,
    },
}

impl Process {
    pub(super) fn clock_res_get(&mut self, guest: &mut Guest, [id, result]: [u64; 2]) -> Outcome {
        guest.put_words(result, [query_clock(clock_getres, id)?])
    }

    pub(super) fn clock_time_get(&mut self, guest: &mut Guest, [id, _precision, result]: [u64; 3]) -> Outcome {
        guest.put_words(result, [query_clock(clock_gettime, id)?])
    }

    fn trigger<'a>(&'a self, guest: &Guest, subscription: u64, files: &mut Vec<PollFd<'a>>) -> Outcome<Trigger> {
        let subject = guest.field(subscription + 16, 4)?;
        let (events, needed) = match guest.field(subscription + 8, 1)? {
            CLOCK => {
                let (time, absolute) =
                    (guest.field(subscription + 24, 8)?, guest.field(subscription + 40, 2)? & 1 != 0);
                let now = query_clock(clock_gettime, subject)?;
                return Ok(Trigger::After { nanoseconds: if absolute { time.saturating_sub(now) } else { time } });
            }
            READABLE => (PollFlags::IN, rights::READ),
            WRITABLE => (PollFlags::OUT, rights::WRITE),
            _ => return Err(Errno::INVAL),
        };
        let open = match self.descriptors.peek(subject)? {
            Descriptor::Folder(_) => return Err(Errno::BADF),
            other if !other.may(needed) => return Err(Errno::BADF),
            Descriptor::Reader(_) | Descriptor::Writer(_) => return Ok(Trigger::Now(Ok(1))),
            Descriptor::File(open) => open,
        };
        if open.regular && needed == rights::READ {
            return Ok(Trigger::Now(Ok(open.file.metadata()?.len().saturating_sub((&open.file).stream_position()?))));
        }
        files.push(PollFd::new(&open.file, events));
        Ok(Trigger::File { index: files.len() - 1 })
    }

    pub(super) fn poll_oneoff(&mut self, guest: &mut Guest, [input, output, count, result]: [u64; 4]) -> Outcome {
        if count == 0 {
            return Err(Errno::INVAL);
        }
        guest.bytes(input, count * SUBSCRIPTION_SIZE)?;
        let (mut subscriptions, mut files) = (Vec::new(), Vec::new());
        for address in (0..count).map(|i| input + i * SUBSCRIPTION_SIZE) {
            let trigger = self.trigger(guest, address, &mut files).unwrap_or_else(|error| Trigger::Now(Err(error)));
            subscriptions.push((guest.field(address, 8)?, guest.field(address + 8, 1)?, trigger));
        }
        let delays = subscriptions.iter().filter_map(|(_, _, trigger)| match *trigger {
            Trigger::Now(_) => Some(0),
            Trigger::After { nanoseconds } => Some(nanoseconds),
            Trigger::File { .. } => None,
        });
        let timeout = delays.min();
        let waited = if wait(&mut files, timeout)? { 0 } else { timeout.unwrap_or(0) };

        let mut fired = 0;
        for (tag, kind, trigger) in subscriptions {
            let (error, available, hung_up): (u16, u64, bool) = match trigger {
                Trigger::Now(Ok(available)) => (0, available, available == 0),
                Trigger::Now(Err(error)) => (error.0, 0, false),
                Trigger::After { nanoseconds } if nanoseconds <= waited => (0, 0, false),
                Trigger::File { index } if !files[index].revents().is_empty() => {
                    (0, 1, files[index].revents().contains(PollFlags::HUP))
                }
                _ => continue,
            };
            guest.put_words(
                output + fired * EVENT_SIZE,
                [tag, u64::from(error) | kind << 16, available, hung_up.into()],
            )?;
            fired += 1;
        }
        guest.put_size(result, fired as usize)
    }
}
