//! A timer that notes, at even intervals, where its thread is.

use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, mem, ptr};

use crate::machine::Interrupted;

const PERIOD_NANOSECONDS: i64 = 2_000_000;
/// How many ticks are kept: about two minutes' worth at that period.
pub const CAPACITY: usize = 1 << 16;

/// One tick of the timer.
#[derive(Clone, Copy)]
pub struct Tick {
    pub program_counter: usize,
    /// What the watched word held.
    pub word: usize,
}

struct Log {
    watched: *const AtomicUsize,
    taken: AtomicUsize,
    /// The latest ticks, in a ring.
    ticks: Vec<[AtomicUsize; 2]>,
}

extern "C" fn on_tick(_signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the handler has `SA_SIGINFO`. A timer's signal carries its log, which lives as long as the timer and the
    // watched word: its last signal is handled by the time that `timer_delete` returns to the same thread.
    unsafe {
        if (*info).si_code == libc::SI_TIMER {
            let log: &Log = &*(*info).si_value().sival_ptr.cast::<Log>();
            let [program_counter, word] = &log.ticks[log.taken.fetch_add(1, Relaxed) % CAPACITY];
            program_counter.store(Interrupted::new(context).program_counter(), Relaxed);
            word.store((*log.watched).load(Relaxed), Relaxed);
        }
    }
}

/// Samples the thread that made it, with `SIGPROF`, until it is finished or dropped.
pub struct Sampler {
    timer: libc::timer_t,
    log: Rc<Log>,
}

impl Sampler {
    /// # Safety
    /// `watched` must stay valid as long as the sampler.
    pub unsafe fn start(watched: *const AtomicUsize) -> io::Result<Sampler> {
        let ticks: Vec<[AtomicUsize; 2]> = (0..CAPACITY).map(|_| Default::default()).collect();
        let log = Rc::new(Log { watched, taken: AtomicUsize::new(0), ticks });
        let mut timer: libc::timer_t = ptr::null_mut();
        // SAFETY: both structures are valid as zeroes, and the handler only stores to atomics.
        unsafe {
            let (mut action, mut event): (libc::sigaction, libc::sigevent) = (mem::zeroed(), mem::zeroed());
            action.sa_sigaction = on_tick as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGPROF, &action, ptr::null_mut());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, libc::SIGPROF);
            event.sigev_notify_thread_id = libc::gettid();
            event.sigev_value.sival_ptr = Rc::as_ptr(&log).cast_mut().cast();
            if libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        let sampler = Sampler { timer, log };
        sampler.restart();
        Ok(sampler)
    }

    /// In nanoseconds, and less than a second.
    pub fn set_period(&self, tv_nsec: i64) {
        let period = libc::timespec { tv_sec: 0, tv_nsec };
        // SAFETY: the timer exists, and the old setting is not asked for.
        unsafe { libc::timer_settime(self.timer, 0, &libc::itimerspec { it_interval: period, it_value: period }, ptr::null_mut()) };
    }

    /// Forgets the ticks so far, and goes on.
    pub fn restart(&self) {
        self.set_period(PERIOD_NANOSECONDS);
        self.log.taken.store(0, Relaxed);
    }

    pub fn pause(&self) {
        self.set_period(0);
    }

    /// Gives the latest `share` of the ticks, as far as they have been kept.
    pub fn finish(self, share: f64) -> Vec<Tick> {
        let log: Rc<Log> = self.log.clone();
        drop(self);
        let taken: usize = log.taken.load(Relaxed);
        let wanted: usize = ((taken as f64 * share).ceil() as usize).min(taken).min(CAPACITY);
        let ticks = (taken - wanted..taken).map(|index| &log.ticks[index % CAPACITY]);
        ticks.map(|[pc, word]| Tick { program_counter: pc.load(Relaxed), word: word.load(Relaxed) }).collect()
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: the timer exists, and only this deletes it.
        unsafe { libc::timer_delete(self.timer) };
    }
}
