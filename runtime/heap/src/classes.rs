//! The sizes that small cells come in, and allocation by bumping a cursor for each.

use shoreline_ir_core::layout::MAX_INLINE_ALLOCATION;
use shoreline_ir_core::layout::allocation::{GRANULE, SIZE_CLASSES};

use crate::space::zero;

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

/// Adjacent free cells of one size. They still hold whatever died there.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Run {
    pub(crate) cursor: usize,
    pub(crate) limit: usize,
}

impl Run {
    /// Zeroes the next cell, and gives it.
    #[inline(always)]
    pub(crate) fn take(&mut self, size: usize) -> Option<usize> {
        let address = self.cursor;
        (address + size <= self.limit).then(|| {
            self.cursor = address + size;
            if size <= 4 * STEP {
                // These cover one to four granules, without a branch or a call.
                let offsets: [usize; 4] = [0, (size / 2 - 1) & !(STEP - 1), (size / 2) & !(STEP - 1), size - STEP];
                offsets.into_iter().for_each(|offset| zero(address + offset, STEP));
            } else {
                zero(address, size);
            }
            address
        })
    }

    /// Fills the cells with junk, so that tests notice a byte that is not zeroed even in fresh memory.
    pub(crate) fn spoil(self) {
        // SAFETY: the cells are free.
        unsafe { std::ptr::write_bytes(self.cursor as *mut u8, 0x5A, self.limit - self.cursor) }
    }

    /// Clears the first word of each cell, so that none is taken for a live one.
    pub(crate) fn release(self, size: usize) {
        (self.cursor..self.limit).step_by(size).for_each(|cell| zero(cell, size_of::<usize>()));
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

    /// Gives up the runs. Cursors that [`crate::Marking::begin`] does not get must do so before it, and before they are
    /// dropped, unless their heap has no further collection.
    pub fn release(&mut self) {
        for (class, run) in self.runs.iter_mut().enumerate() {
            std::mem::take(run).release(class_size(class));
        }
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
