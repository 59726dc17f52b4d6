//! Marking. It is iterative, so the depth of a structure does not matter.
//!
//! A young collection starts with the old cells marked. It must then find those that refer to young ones, and no barrier
//! has noted them, so it [reads them all](crate::space::Space::suspects). Reading memory in order is several times as quick
//! as following references through it, and a store can be neither slowed nor missed.

use rustc_hash::FxHashMap;
use shoreline_runtime_code::{machine, stack};
use smallvec::SmallVec;

use crate::{Cursors, Extent, Heap};

/// How many cells are on their way from memory while an earlier one is scanned.
const PREFETCH_DISTANCE: usize = 16;
/// Most cells end within so many bytes, which may be in the next line of the cache.
const PREFETCH_REACH: usize = 47;

/// A reference that counts only while `key` is alive.
struct Ephemeron {
    key: usize,
    value: usize,
}

/// A collection under way.
pub struct Marking<'h> {
    heap: &'h mut Heap,
    extent: Extent,
    /// Marked cells whose contents are not marked yet.
    pending: Vec<usize>,
    ephemerons: Vec<Ephemeron>,
}

impl<'h> Marking<'h> {
    /// Takes back the runs of `cursors`.
    pub fn begin(heap: &'h mut Heap, cursors: &mut Cursors, extent: Extent) -> Self {
        cursors.release();
        if extent == Extent::Young {
            heap.space.mark_old();
        }
        Self { heap, extent, pending: Vec::new(), ephemerons: Vec::new() }
    }

    /// In a young collection, not every old cell is scanned. So whatever a cell keeps alive in another way than by its
    /// address must be a root.
    #[inline]
    pub fn extent(&self) -> Extent {
        self.extent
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

    /// Frees every cell that is not marked.
    pub fn finish(self) {
        debug_assert!(self.pending.is_empty(), "what is marked has been traced");
        self.heap.policy.note_collection(self.extent, self.heap.space.finish_collection());
    }
}

/// What a language knows of its cells.
pub trait Tracer<'h>: Sized {
    fn marking(&mut self) -> &mut Marking<'h>;

    /// Marks what `cell` refers to. A whole collection calls it once for each marked cell.
    fn scan(&mut self, cell: usize);

    /// Marks all that the marked cells lead to.
    ///
    /// An ephemeron whose key is still unmarked after the ordinary references waits in a table for that key to be
    /// scanned. So each is looked at once however they depend on each other, and a heap without any pays nothing.
    fn trace(&mut self) {
        let is_young: bool = self.marking().extent == Extent::Young;
        for block in 0..if is_young { self.marking().heap.space.block_count() } else { 1 } {
            if is_young {
                let Marking { heap, pending, .. } = self.marking();
                heap.space.suspects(block, pending);
            }
            drain(self, |_, _| {});
        }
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
        if is_young && self.marking().heap.policy.is_stressed {
            verify_old(self);
        }
    }
}

/// Checks that no old cell refers to one that a young collection is about to free.
#[cold]
fn verify_old<'h>(tracer: &mut impl Tracer<'h>) {
    for block in 0..tracer.marking().heap.space.block_count() {
        let old: Vec<usize> = tracer.marking().heap.space.old_cells(block).collect();
        old.into_iter().for_each(|cell| tracer.scan(cell));
        assert!(tracer.marking().pending.is_empty(), "a young collection has missed a reference from an old cell");
    }
}

/// Scans the pending cells and all that they lead to, and tells `scanned` of each.
fn drain<'h>(tracer: &mut impl Tracer<'h>, mut scanned: impl FnMut(&mut Marking<'h>, usize)) {
    let mut arriving: [usize; PREFETCH_DISTANCE] = [0; PREFETCH_DISTANCE];
    let (mut fetched, mut taken): (usize, usize) = (0, 0);
    loop {
        while fetched - taken < PREFETCH_DISTANCE
            && let Some(cell) = tracer.marking().pending.pop()
        {
            machine::prefetch(cell);
            machine::prefetch(cell + PREFETCH_REACH);
            arriving[fetched % PREFETCH_DISTANCE] = cell;
            fetched += 1;
        }
        if taken == fetched {
            return;
        }
        let cell: usize = arriving[taken % PREFETCH_DISTANCE];
        taken += 1;
        tracer.scan(cell);
        scanned(tracer.marking(), cell);
    }
}
