//! Internal to Shoreline: a mark-and-sweep heap that never moves a cell, for any language.
//!
//! Memory is handed out as *runs* of free cells of one size, through which both a runtime and its compiled code bump
//! [`Cursors`]. Whoever takes a cell zeroes it. The processor then fetches the memory while the program does other work,
//! which it cannot do for a whole block that is zeroed ahead. Nothing moves, so there are no barriers and no handles.
//!
//! A cell is an address. The heap asks that its first word is not zero by the next allocation, and that it holds each
//! reference as an address in an aligned word. The language says when to collect, where its roots are, and what each cell refers to:
//!
//! 1. When the cursors have no room, it asks [`Heap::wants_collection`].
//! 2. If so, for each of [`Heap::extents`] it marks its roots in a [`Marking`], which can also guess them from the native stack.
//! 3. [`Tracer::trace`] has it scan each marked cell, until there are no more.
//! 4. It drops what is not marked from its weak tables, and calls [`Marking::finish`].

mod classes;
mod marking;
mod policy;
mod space;

pub use classes::Cursors;
pub use marking::{Marking, Tracer};
pub use policy::Extent;
use policy::Policy;
use space::Space;

/// A heap whose live data passes this is exhausted. The rest of its reservation lets a program reach a place to stop at.
pub const LIVE_LIMIT: usize = 3 << 30;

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
    policy: Policy,
}

impl Heap {
    /// Reserves address space, and touches none of it.
    pub fn reserve() -> std::io::Result<Self> {
        Ok(Self { space: Space::reserve()?, policy: Policy::default() })
    }

    /// The stress mode that finds missing roots. It is fully in force after the next collection.
    pub fn collect_at_every_allocation(&mut self) {
        self.policy.is_stressed = true;
    }

    /// Whether to collect before allocating `size` more bytes.
    #[inline]
    pub fn wants_collection(&self, size: usize) -> bool {
        self.policy.wants_collection(size)
    }

    /// The collections to make then.
    pub fn extents(&self, size: usize) -> &'static [Extent] {
        self.policy.extents(size)
    }

    /// A zeroed cell of at least `size` bytes, for when `cursors` had no room. It refills them, and never collects.
    pub fn allocate(&mut self, cursors: &mut Cursors, size: usize) -> usize {
        let cell: Option<usize> = self.try_allocate(cursors, size);
        cell.unwrap_or_else(|| std::alloc::handle_alloc_error(std::alloc::Layout::new::<[u8; space::BLOCK]>()))
    }

    /// As [`Heap::allocate`], for a language that can stop its program at once when the addresses are used up.
    pub fn try_allocate(&mut self, cursors: &mut Cursors, size: usize) -> Option<usize> {
        let Some((class, size)) = classes::size_class(size) else {
            self.policy.allocated += size.next_multiple_of(space::BLOCK);
            return self.space.allocate_large(size);
        };
        let mut run = self.space.next_run(class)?;
        self.policy.allocated += run.limit - run.cursor;
        if self.policy.is_stressed {
            self.space.shorten(&mut run, size);
        }
        if cfg!(debug_assertions) {
            run.spoil();
        }
        let address: usize = run.take(size).expect("a run holds at least one cell");
        std::mem::replace(&mut cursors.runs[class], run).release(size);
        Some(address)
    }

    /// Counts memory outside the heap that only a whole collection frees.
    #[inline]
    pub fn charge(&mut self, bytes: usize) {
        self.policy.charged += bytes;
    }

    /// The usable size of `cell`.
    #[inline(always)]
    pub fn cell_size(&self, cell: usize) -> usize {
        self.space.cell_size(cell)
    }

    /// Allocation does not fail. Instead the language must ask this now and then, and stop the program.
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.policy.last.all > LIVE_LIMIT
    }

    pub fn statistics(&self) -> Statistics {
        let Policy { collections, last, .. } = self.policy;
        Statistics { collections, live_bytes: last.all, peak_bytes: self.space.extent() }
    }
}
