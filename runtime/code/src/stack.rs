//! The bounds of the calling thread's stack.
//!
//! Generated code runs on the stack of whoever calls it and compares its stack pointer with a limit, so that running
//! out is an ordinary error and the kernel's guard page is never touched.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

/// Left below the limit for runtime helpers, host functions and signal handlers.
const RESERVE: usize = 256 << 10;

/// The most that generated code may use, so that endless recursion ends quickly under `ulimit -s unlimited`.
const BUDGET: usize = 64 << 20;

thread_local! {
    static BOUNDS: Range<usize> = query_bounds();
}

/// The addresses of this thread's stack, which grows down from the end of the range.
pub fn bounds() -> Range<usize> {
    BOUNDS.with(Range::clone)
}

/// The lowest stack pointer that generated code may reach on this thread.
pub fn limit() -> usize {
    let stack = bounds();
    (stack.start + RESERVE).max(stack.end.saturating_sub(BUDGET))
}

fn query_bounds() -> Range<usize> {
    let mut attributes = MaybeUninit::uninit();
    let (mut low, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only after they have been initialised.
    unsafe {
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        assert_eq!(status, 0, "cannot find the bounds of the stack: is /proc mounted?");
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    low as usize..low as usize + size
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_lies_between_the_guard_page_and_the_current_frame() {
        let local = 0u8;
        let here = &raw const local as usize;
        assert!(bounds().start < limit() && limit() < here && here < bounds().end);
    }
}
