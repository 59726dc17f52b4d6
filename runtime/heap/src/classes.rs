//! The sizes that small cells come in, and allocation by bumping a cursor for each.

use shoreline_ir_core::layout::MAX_INLINE_ALLOCATION;
use shoreline_ir_core::layout::allocation::{GRANULE, SIZE_CLASSES};

const LARGEST_SMALL: usize = 8192;
pub(crate) const STEP: usize = GRANULE as usize;
const LINEAR_CLASSES: usize = MAX_INLINE_ALLOCATION as usize / STEP;

/// The class of cells that hold `size` bytes, and their size: steps of a granule, then four for each doubling.
#[inline(always)]
pub(crate) fn size_class(size: usize) -> Option<(usize, usize)> {
    let class = if size <= MAX_INLINE_ALLOCATION as usize {
        (size - 1) / STEP
    } else if size <= LARGEST_SMALL {
        let power = (size - 1).ilog2() as usize;
        LINEAR_CLASSES + (power - 9) * 4 + ((size - 1) >> (power - 2) & 3)
    } else {
        return None;
    };
    Some((class, class_size(class)))
}

#[inline(always)]
pub(crate) const fn class_size(class: usize) -> usize {
    match class.checked_sub(LINEAR_CLASSES) {
        None => (class + 1) * STEP,
        Some(step) => (5 + step % 4) << (7 + step / 4),
    }
}

const _: () = assert!(class_size(SIZE_CLASSES - 1) == LARGEST_SMALL);

/// Adjacent free cells of one size.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Run {
    pub(crate) cursor: usize,
    pub(crate) limit: usize,
}

impl Run {
    #[inline(always)]
    pub(crate) fn take(&mut self, size: usize) -> Option<usize> {
        let address = self.cursor;
        (address + size <= self.limit).then(|| {
            self.cursor = address + size;
            address
        })
    }
}

/// The current run of each size. A context keeps them where compiled code expects, right after its header.
#[repr(C)]
pub struct Cursors {
    pub(crate) runs: [Run; SIZE_CLASSES],
}

impl Default for Cursors {
    fn default() -> Self {
        Self { runs: [Run::default(); SIZE_CLASSES] }
    }
}

impl Cursors {
    /// A zeroed cell of at least `size` bytes, which is not zero, if the run for that size has room.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let (class, size) = size_class(size)?;
        self.runs[class].take(size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_gets_the_smallest_class_that_holds_it() {
        for size in 1..=LARGEST_SMALL {
            let (class, rounded) = size_class(size).unwrap();
            assert!(rounded >= size && rounded % STEP == 0);
            assert!(class == 0 || class_size(class - 1) < size);
        }
        assert_eq!(size_class(LARGEST_SMALL + 1), None);
    }
}
