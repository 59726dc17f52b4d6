//! JavaScript's cells in the collected heap.
//!
//! Nothing moves, so there are no barriers and no handles. Roots are precise in interpreter frames and in the
//! runtime's tables. The native stack is scanned conservatively, interior pointers included, so Rust code may keep a
//! [`Gc`], a [`Value`](crate::Value) or a slice of a cell in a local variable. It must not keep the only reference to a
//! cell in a `Vec` or a `Box`: temporary lists are JavaScript arrays.

mod cell;
mod collector;

pub(crate) use cell::cell_type;
pub use cell::{CellType, Gc, Header, Stable};
pub use collector::Tracer;
use shoreline_frontend_js::layout::Kind;
use shoreline_runtime_heap::Extent;
pub use shoreline_runtime_heap::Statistics as HeapStatistics;

use crate::Vm;
use crate::objects::ShapeId;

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
        self.context.cursors.allocate(size).unwrap_or_else(|| self.allocate_slowly(size, shape))
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(&mut self, size: usize, shape: ShapeId) -> usize {
        if self.heap.wants_collection(size) {
            self.heap.extents(size).iter().for_each(|&extent| self.collect_keeping(shape, extent));
        }
        self.heap.allocate(&mut self.context.cursors, size)
    }

    pub fn collect_garbage(&mut self) {
        self.collect_keeping(ShapeId::INTERNAL, Extent::Whole);
    }

    pub fn heap_statistics(&self) -> HeapStatistics {
        self.heap.statistics()
    }
}
