//! The native stack: the words on it that may be roots.

use std::ops::Range;

pub(super) struct NativeStack;

impl NativeStack {
    /// The words of a part of this thread's stack that is in use.
    pub(super) fn words(range: Range<usize>) -> impl Iterator<Item = usize> {
        // SAFETY: the range is mapped. The read is volatile because the compiler knows nothing of what is there.
        range.step_by(8).map(|address| unsafe { (address as *const usize).read_volatile() })
    }
}
