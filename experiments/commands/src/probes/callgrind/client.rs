//! Steering Callgrind from the process that it runs.
//!
//! A dump at every phase boundary would be a file for each phase of each function. But Callgrind already sums the
//! inclusive cost of every call, and decides by the stack pointer alone when a call has ended. So a boundary
//! *calls* a marker function, with the stack pointer raised above all the compiler's frames, and the marker lowers
//! it again and jumps back. To Callgrind the marker's call lasts until the next boundary raises the stack pointer
//! once more. One dump then holds the exact cost of each phase, as the inclusive cost of its marker, and the
//! simulated caches are never reset in between.

use std::arch::{asm, global_asm};
use std::hint::black_box;

use crate::probes::window::Mark;
use crate::probes::{ByPhase, MAX_REGIONS, Probe};

#[derive(Clone, Copy)]
#[repr(u64)]
enum Request {
    ZeroCounts = 0x4354_0001,
    ToggleCounting = 0x4354_0002,
    StartSimulation = 0x4354_0004,
    StopSimulation = 0x4354_0005,
}

fn request(request: Request) {
    let arguments = [request as u64, 0, 0, 0, 0, 0];
    // SAFETY: Valgrind's request sequence. It reads `arguments` and answers in `rdx`; on a processor the rotations
    // add up to two full turns and nothing happens.
    unsafe {
        asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(), inout("rdx") 0u64 => _, out("rdi") _, options(nostack),
        );
    }
}

/// The name of a marker in the dump, before its region's number.
pub const MARKER_PREFIX: &str = "shoreline_region_";
const MARKER_BYTES: usize = 8;

global_asm!(
    ".pushsection .text",
    ".balign 64",
    ".globl shoreline_markers",
    "shoreline_markers:",
    ".irp eights, 0,1,2,3,4,5,6,7",
    ".irp ones, 0,1,2,3,4,5,6,7",
    ".balign {bytes}",
    ".type shoreline_region_\\eights\\ones, @function",
    "shoreline_region_\\eights\\ones:",
    "mov rsp, r8",
    "jmp r9",
    ".size shoreline_region_\\eights\\ones, . - shoreline_region_\\eights\\ones",
    ".endr",
    ".endr",
    ".popsection",
    bytes = const MARKER_BYTES,
);

unsafe extern "C" {
    /// `MAX_REGIONS` markers, named by two octal digits.
    fn shoreline_markers();
}

/// Charges Callgrind's counts to regions.
pub struct Markers {
    /// While simulating: the thread, and the end of a scratch area on its stack above all the frames of the work.
    anchor: Option<(libc::pthread_t, usize)>,
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::pthread_self() }
}

impl Markers {
    pub fn new() -> Self {
        Self { anchor: None }
    }

    /// Simulates `work`, whose phase boundaries `observer` hears.
    pub fn simulate<T>(observer: &ByPhase<Self>, work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        fn below_anchor<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        /// Takes the anchor back even if `work` panics.
        struct Lent<'a>(&'a ByPhase<Markers>);
        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                let markers = &mut self.0.regions().probe;
                markers.enter(0);
                request(Request::StopSimulation);
                markers.anchor = None;
            }
        }
        let mut scratch = [0usize; 64];
        let end = black_box(scratch.as_mut_ptr_range().end).expose_provenance();
        observer.regions().probe.anchor = Some((this_thread(), end));
        let _lent = Lent(observer);
        request(Request::StartSimulation);
        below_anchor(work)
    }
}

impl Probe for Markers {
    #[inline(never)]
    fn enter(&mut self, region: usize) {
        let Some((thread, anchor)) = self.anchor else { return };
        assert!(region < MAX_REGIONS && thread == this_thread());
        let marker = shoreline_markers as *const () as usize + region * MARKER_BYTES;
        // SAFETY: the call writes its return address into the scratch area of `simulate`, which is live, on this
        // thread's stack and used for nothing else, and the marker restores the stack pointer at once. A process
        // that simulates compilation takes no signal meanwhile. The jump ends a basic block, which is where Callgrind
        // looks at the stack pointer.
        unsafe {
            asm!(
                "mov r8, rsp", "lea r9, [rip + 3f]", "mov rsp, {anchor}", "jmp 2f", "2:", "call {marker}", "3:",
                anchor = in(reg) anchor, marker = in(reg) marker, out("r8") _, out("r9") _,
            );
        }
    }
}

/// Leaves in Callgrind's totals the part of a run that counts. Of the warm-up only the last interval is simulated,
/// to fill the caches.
pub struct RunWindow {
    warm_up: usize,
    started: usize,
    counting: bool,
}

impl RunWindow {
    pub fn new(warm_up: usize) -> Self {
        Self { warm_up, started: 0, counting: true }
    }

    pub fn mark(&mut self, mark: Mark) {
        match mark {
            Mark::Enter => request(Request::StartSimulation),
            Mark::Start => {
                self.started += 1;
                if self.started < self.warm_up {
                    request(Request::StopSimulation);
                } else if self.started == self.warm_up {
                    request(Request::StartSimulation);
                } else if self.started == self.warm_up + 1 {
                    request(Request::ZeroCounts);
                }
                self.count(true);
            }
            Mark::Steady => {}
            Mark::End => self.count(self.started <= self.warm_up),
            Mark::Leave => request(Request::StopSimulation),
        }
    }

    fn count(&mut self, on: bool) {
        if std::mem::replace(&mut self.counting, on) != on {
            request(Request::ToggleCounting);
        }
    }
}
