//! Internal to Shoreline: a mark-and-sweep heap that never moves a cell, for any language.
//!
//! Memory is handed out as zeroed *runs* of free cells of one size, through which both a runtime and its compiled code
//! bump [`Cursors`]. Nothing moves, so there are no barriers and no handles.
//!
//! A cell is an address. All that the heap asks of one is that its first word is not zero by the next allocation. The
//! language says when to collect, where its roots are, and what each cell refers to:
//!
//! 1. When the cursors have no room, it asks [`Heap::wants_collection`].
//! 2. If so, it marks its roots in a [`Marking`], which can also guess them from the native stack.
//! 3. [`Tracer::trace`] has it scan each marked cell, until there are no more.
//! 4. It drops what is not marked from its weak tables, and calls [`Marking::finish`].

mod classes;
mod marking;
mod space;

pub use classes::Cursors;
pub use marking::{Marking, Tracer};
use space::Space;

/// A heap whose live data passes this is exhausted. The rest of its reservation lets a program reach a place to stop at.
pub const LIVE_LIMIT: usize = 3 << 30;
/// The least allocation between two collections.
const MIN_BUDGET: usize = 4 << 20;

/// What the collector has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub collections: u64,
    /// Bytes that survived the last collection.
    pub live_bytes: usize,
    /// The most memory that the heap has ever spanned.
    pub peak_bytes: usize,
}

/// The memory of one program, and the policy of when to collect it. It belongs to the thread whose stack it scans.
pub struct Heap {
    space: Space,
    /// Bytes handed out since the last collection.
    allocated: usize,
    collections: u64,
    live_bytes: usize,
    is_stressed: bool,
}

impl Heap {
    /// Reserves address space, and touches none of it.
    pub fn reserve() -> std::io::Result<Self> {
        Ok(Self { space: Space::reserve()?, allocated: 0, collections: 0, live_bytes: 0, is_stressed: false })
    }

    /// The stress mode that finds missing roots. It is fully in force after the next collection.
    pub fn collect_at_every_allocation(&mut self) {
        self.is_stressed = true;
    }

    /// Whether to collect before allocating `size` more bytes. The heap may triple while it is small, and grows by
    /// half once memory matters more than time.
    #[inline]
    pub fn wants_collection(&self, size: usize) -> bool {
        let budget: usize = (MIN_BUDGET + 2 * self.live_bytes).min((128 << 20).max(self.live_bytes / 2));
        self.is_stressed || self.allocated + size > budget
    }

    /// A zeroed cell of at least `size` bytes, for when `cursors` had no room. It refills them, and never collects.
    pub fn allocate(&mut self, cursors: &mut Cursors, size: usize) -> usize {
        let cell: Option<usize> = self.try_allocate(cursors, size);
        cell.unwrap_or_else(|| std::alloc::handle_alloc_error(std::alloc::Layout::new::<[u8; space::BLOCK]>()))
    }

    /// As [`Heap::allocate`], for a language that can stop its program at once when the addresses are used up.
    pub fn try_allocate(&mut self, cursors: &mut Cursors, size: usize) -> Option<usize> {
        let Some((class, size)) = classes::size_class(size) else {
            self.allocated += size.next_multiple_of(space::BLOCK);
            return self.space.allocate_large(size);
        };
        let mut run = self.space.next_run(class)?;
        self.allocated += run.limit - run.cursor;
        let address: usize = run.take(size).expect("a run holds at least one cell");
        if !self.is_stressed {
            cursors.runs[class] = run;
        }
        Some(address)
    }

    /// Counts memory outside the heap that only a collection frees.
    #[inline]
    pub fn charge(&mut self, bytes: usize) {
        self.allocated += bytes;
    }

    /// The usable size of `cell`.
    #[inline(always)]
    pub fn cell_size(&self, cell: usize) -> usize {
        self.space.cell_size(cell)
    }

    /// Allocation does not fail. Instead the language must ask this now and then, and stop the program.
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.live_bytes > LIVE_LIMIT
    }

    pub fn statistics(&self) -> Statistics {
        Statistics { collections: self.collections, live_bytes: self.live_bytes, peak_bytes: self.space.extent() }
    }

    fn finish_collection(&mut self) {
        self.live_bytes = self.space.finish_collection();
        self.allocated = 0;
        self.collections += 1;
    }
}
