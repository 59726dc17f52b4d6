//! Marking. It is iterative, so the depth of a structure does not matter.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use shoreline_runtime_code::{machine, stack};
use smallvec::SmallVec;

use crate::{Cursors, Heap};

/// How many cells are on their way from memory while an earlier one is scanned.
const PREFETCH_DISTANCE: usize = 8;

/// A reference that counts only while `key` is alive.
struct Ephemeron {
    key: usize,
    value: usize,
}

/// A collection under way.
pub struct Marking<'h> {
    heap: &'h mut Heap,
    /// Marked cells whose contents are not marked yet.
    pending: Vec<usize>,
    ephemerons: Vec<Ephemeron>,
}

impl<'h> Marking<'h> {
    pub fn begin(heap: &'h mut Heap) -> Self {
        Self { heap, pending: Vec::new(), ephemerons: Vec::new() }
    }

    /// Keeps `cell` alive, and has it scanned.
    #[inline(always)]
    pub fn mark(&mut self, cell: usize) {
        if self.heap.space.mark(cell) {
            self.pending.push(cell);
        }
    }

    /// Marks the cell that `word` points into, if there is one.
    #[inline]
    pub fn guess(&mut self, word: usize) {
        if let Some(cell) = self.heap.space.cell_containing(word) {
            self.mark(cell);
        }
    }

    /// Marks whatever this thread's frames and registers may refer to, so that neither compiled code nor the runtime
    /// needs stack maps. A register that this function takes for itself is saved in its frame, which is scanned too.
    #[inline(never)]
    pub fn guess_from_stack(&mut self) {
        machine::saved_registers().into_iter().for_each(|word| self.guess(word));
        for address in (machine::stack_pointer()..stack::bounds().end).step_by(size_of::<usize>()) {
            // SAFETY: the range is mapped. The read is volatile because the compiler knows nothing of what is there.
            self.guess(unsafe { (address as *const usize).read_volatile() });
        }
    }

    /// Marks the cell `value` if the cell `key` is marked, now or later.
    #[inline]
    pub fn mark_with(&mut self, key: usize, value: usize) {
        if self.is_marked(key) {
            self.mark(value);
        } else if key != value {
            self.ephemerons.push(Ephemeron { key, value });
        }
    }

    #[inline]
    pub fn is_marked(&self, cell: usize) -> bool {
        self.heap.space.is_marked(cell)
    }

    /// The usable size of `cell`.
    #[inline(always)]
    pub fn cell_size(&self, cell: usize) -> usize {
        self.heap.cell_size(cell)
    }

    /// Frees every cell that is not marked, and takes back the runs of `cursors`.
    pub fn finish(self, cursors: &mut Cursors) {
        debug_assert!(self.pending.is_empty(), "what is marked has been traced");
        *cursors = Cursors::default();
        self.heap.finish_collection();
    }
}

/// What a language knows of its cells.
pub trait Tracer<'h>: Sized {
    fn marking(&mut self) -> &mut Marking<'h>;

    /// Marks what `cell` refers to. It is called once for each marked cell.
    fn scan(&mut self, cell: usize);

    /// Marks all that the marked cells lead to.
    ///
    /// An ephemeron whose key is still unmarked after the ordinary references waits in a table for that key to be
    /// scanned. So each is looked at once however they depend on each other, and a heap without any pays nothing.
    fn trace(&mut self) {
        drain(self, |_, _| {});
        let mut waiting: FxHashMap<usize, SmallVec<[usize; 1]>> = FxHashMap::default();
        while !self.marking().ephemerons.is_empty() {
            let marking = self.marking();
            while let Some(Ephemeron { key, value }) = marking.ephemerons.pop() {
                if marking.is_marked(key) {
                    marking.mark(value);
                } else {
                    waiting.entry(key).or_default().push(value);
                }
            }
            drain(self, |marking, cell| {
                waiting.remove(&cell).into_iter().flatten().for_each(|value| marking.mark(value))
            });
        }
    }
}

/// Scans the pending cells and all that they lead to, and tells `scanned` of each.
fn drain<'h>(tracer: &mut impl Tracer<'h>, mut scanned: impl FnMut(&mut Marking<'h>, usize)) {
    let mut arriving: VecDeque<usize> = VecDeque::with_capacity(PREFETCH_DISTANCE);
    loop {
        while arriving.len() < PREFETCH_DISTANCE
            && let Some(cell) = tracer.marking().pending.pop()
        {
            machine::prefetch(cell);
            arriving.push_back(cell);
        }
        let Some(cell) = arriving.pop_front() else { return };
        tracer.scan(cell);
        scanned(tracer.marking(), cell);
    }
}
