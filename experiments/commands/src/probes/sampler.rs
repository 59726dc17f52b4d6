//! The share of a run that is spent outside generated code: in runtime helpers, the collector or the interpreter.
//!
//! Reading a clock round each helper would cost more than most helpers do, so a timer samples the program counter.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const PERIOD_MICROSECONDS: libc::suseconds_t = 2000;

/// The latest samples: about two minutes of them.
static SAMPLES: [AtomicUsize; 1 << 16] = [const { AtomicUsize::new(0) }; _];
static TAKEN: AtomicUsize = AtomicUsize::new(0);

extern "C" fn on_tick(_signal: c_int, _info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the interrupted context to a handler installed with `SA_SIGINFO`.
    let pc = unsafe { (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_RIP as usize] };
    SAMPLES[TAKEN.fetch_add(1, Relaxed) % SAMPLES.len()].store(pc as usize, Relaxed);
}

fn set_timer(microseconds: libc::suseconds_t) {
    let period = libc::timeval { tv_sec: 0, tv_usec: microseconds };
    let timer = libc::itimerval { it_interval: period, it_value: period };
    // SAFETY: `timer` is valid, and the old setting is not asked for.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, ptr::null_mut()) };
}

/// Whether `pc` lies in the binary or one of its libraries, as generated code does not.
fn is_in_a_file(pc: usize) -> bool {
    let mut info = MaybeUninit::uninit();
    // SAFETY: the address is only looked up, and `info` has room for the answer.
    unsafe { libc::dladdr(ptr::without_provenance(pc), info.as_mut_ptr()) != 0 }
}

/// Samples until it is dropped.
pub struct Sampler(());

impl Sampler {
    pub fn start() -> Self {
        TAKEN.store(0, Relaxed);
        // SAFETY: an all-zero action is valid, and the handler only stores to atomics.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_tick as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGALRM, &action, ptr::null_mut());
        }
        set_timer(PERIOD_MICROSECONDS);
        Self(())
    }

    pub fn forget_samples(&self) {
        TAKEN.store(0, Relaxed);
    }

    pub fn stop(&self) {
        set_timer(0);
    }

    /// `None` if the run was too short for a single sample.
    pub fn share_outside_generated_code(self) -> Option<f64> {
        drop(self);
        let samples = &SAMPLES[..TAKEN.load(Relaxed).min(SAMPLES.len())];
        let outside = samples.iter().filter(|pc| is_in_a_file(pc.load(Relaxed))).count();
        (!samples.is_empty()).then(|| outside as f64 / samples.len() as f64)
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.stop();
    }
}
