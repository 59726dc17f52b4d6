//! Peak memory, as the bytes requested from the allocator. Unlike the resident set it repeats exactly, belongs to
//! phases, and sees Cranelift as it sees our compiler.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

use super::{MAX_REGIONS, Probe};

static COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// The system's allocator. Timed processes never turn counting on, and pay one predictable branch for it.
pub struct CountingAllocator;

#[inline]
fn count(change: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(LIVE.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(new_size as isize - layout.size() as isize);
        // SAFETY: the caller's contract is the same.
        unsafe { System.realloc(pointer, layout, new_size) }
    }
}

/// For each region, the most bytes that were live in it beyond those live at the start.
pub struct Peaks {
    current: usize,
    peaks: [isize; MAX_REGIONS],
}

impl Peaks {
    pub fn new() -> Self {
        Self { current: 0, peaks: [0; MAX_REGIONS] }
    }

    pub fn start(&mut self) {
        LIVE.store(0, Relaxed);
        PEAK.store(0, Relaxed);
        COUNTING.store(true, Relaxed);
    }

    pub fn stop(&mut self) -> [isize; MAX_REGIONS] {
        self.enter(0);
        COUNTING.store(false, Relaxed);
        self.peaks
    }
}

impl Probe for Peaks {
    fn enter(&mut self, region: usize) {
        let peak = &mut self.peaks[self.current];
        *peak = PEAK.swap(LIVE.load(Relaxed), Relaxed).max(*peak);
        self.current = region;
    }
}
