//! A non-moving mark-and-sweep heap.
//!
//! Memory is handed out as zeroed *runs* of free cells of one size, through which both the runtime and compiled code
//! bump a cursor. Nothing moves, so there are no barriers and no handles. Roots are precise in interpreter frames and
//! in the runtime's tables. The native stack is scanned conservatively, interior pointers included, so Rust code may
//! keep a [`Gc`], a [`Value`](crate::Value) or a slice of a cell in a local variable. It must not keep the only
//! reference to a cell in a `Vec` or a `Box`: temporary lists are JavaScript arrays.

mod cell;
mod collector;
mod space;
mod stack;

pub(crate) use cell::cell_type;
pub use cell::{CellType, Gc, Header, Stable};
pub use collector::Tracer;
use shoreline_ir_core::layout::js::Kind;
pub(crate) use space::{Run, Space};
use stack::NativeStack;

use crate::Vm;
use crate::objects::ShapeId;

/// What the collector has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeapStatistics {
    pub collections: u64,
    /// Bytes that survived the last collection.
    pub live_bytes: usize,
    /// The most memory that the heap has ever spanned.
    pub peak_bytes: usize,
}

impl Vm {
    /// A zeroed cell of the size of `T`.
    #[inline(always)]
    pub(crate) fn allocate<T: CellType>(&mut self, shape: ShapeId, kind: Kind) -> Gc<T> {
        self.allocate_sized(size_of::<T>(), shape, kind)
    }

    /// A zeroed cell of at least `size` bytes.
    #[inline(always)]
    pub(crate) fn allocate_sized<T: CellType>(&mut self, size: usize, shape: ShapeId, kind: Kind) -> Gc<T> {
        debug_assert!(size >= size_of::<T>() && T::matches(kind));
        let address = self.allocate_raw(size, shape);
        // SAFETY: the memory is fresh, zeroed and large enough for `T`, for which zeroes are valid.
        unsafe { Gc::initialize(address, shape, kind) }
    }

    /// Zeroed memory for a cell. `shape` survives the collection that this may cause.
    #[inline(always)]
    pub(crate) fn allocate_raw(&mut self, size: usize, shape: ShapeId) -> usize {
        if let Some((class, size)) = space::size_class(size)
            && let Some(address) = self.context.runs[class].take(size)
        {
            return address;
        }
        self.allocate_slowly(size, shape)
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(&mut self, size: usize, shape: ShapeId) -> usize {
        if self.collects_at_every_allocation || self.space.wants_collection(size) {
            self.collect_keeping(shape);
        }
        let Some((class, size)) = space::size_class(size) else {
            return self.space.allocate_large(size);
        };
        let mut run = self.space.next_run(class);
        let address = run.take(size).expect("a run holds at least one cell");
        if !self.collects_at_every_allocation {
            self.context.runs[class] = run;
        }
        address
    }

    pub fn collect_garbage(&mut self) {
        self.collect_keeping(ShapeId::INTERNAL);
    }

    pub fn heap_statistics(&self) -> HeapStatistics {
        self.space.statistics()
    }
}
