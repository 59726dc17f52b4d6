//! The heap of a store: when it is collected, where its roots are, and what its objects refer to.
//!
//! Objects are scanned exactly, by their types. What has no map is scanned conservatively: the native stack and the
//! registers, the contexts with their globals, and the transfer area.

use std::cell::{self, RefCell};
use std::rc::{Rc, Weak};

use shoreline_ir_core::layout::reference::is_address;
use shoreline_ir_core::references::HeapType;
use shoreline_runtime_heap::{Cursors, Extent, Heap, LIVE_LIMIT, Marking, Tracer};

use crate::Trap;
use crate::handles::Handles;
use crate::instance::InstanceState;
use crate::object::Cell;
use crate::types::{Descriptor, Shape, Types};

/// The largest object. It keeps every length below 2^31, as compiled code assumes.
const MAX_OBJECT_BYTES: u64 = 1 << 30;

/// What the instances of a store share for their references.
#[derive(Default)]
pub(crate) struct Collector {
    pub types: RefCell<Types>,
    pub handles: RefCell<Handles>,
    /// What constant expressions have made during the instantiation that is under way.
    pub constants: RefCell<Vec<usize>>,
    pub instances: RefCell<Vec<Weak<InstanceState>>>,
    /// The most bytes that the embedder lets live objects take.
    pub allowance: cell::Cell<Option<u64>>,
    /// Made at the first allocation, so that a store without objects reserves no addresses.
    heap: RefCell<Option<Heap>>,
}

impl Collector {
    pub fn collections(&self) -> u64 {
        self.heap.borrow().as_ref().map_or(0, |heap| heap.statistics().collections)
    }

    fn collect(&self, heap: &mut Heap, extent: Extent) {
        let instances: Vec<Rc<InstanceState>> = self.instances.borrow().iter().filter_map(Weak::upgrade).collect();
        let (types, mut handles) = (self.types.borrow(), self.handles.borrow_mut());
        instances.iter().for_each(|instance| instance.context.with_cursors(Cursors::release));
        let mut scan: Scan = Scan { marking: Marking::begin(heap, &mut Cursors::default(), extent), types: &types };
        scan.marking.guess_from_stack();
        instances.iter().for_each(|instance| scan.instance(instance));
        let transfer = instances.iter().take(1).flat_map(|instance| instance.transfer.iter());
        transfer.for_each(|word| scan.marking.guess(word.get() as usize));
        handles.kept().chain(self.constants.borrow().iter().copied()).for_each(|cell| scan.marking.mark(cell));
        scan.trace();
        handles.retain(|cell| scan.marking.is_marked(cell));
        scan.marking.finish();
    }
}

/// An instance whose constants could not be made dies before its store.
impl Drop for InstanceState {
    fn drop(&mut self) {
        self.context.with_cursors(Cursors::release);
    }
}

impl InstanceState {
    /// A zeroed cell, whose descriptor must be written before the next allocation. This may collect.
    pub fn allocate(&self, bytes: u64) -> Result<usize, Trap> {
        if bytes > MAX_OBJECT_BYTES {
            return Err(Trap::ArrayTooLarge);
        }
        let size: usize = bytes as usize;
        if let Some(cell) = self.context.with_cursors(|cursors| cursors.allocate(size)) {
            return Ok(cell);
        }
        let mut heap = self.heap.heap.borrow_mut();
        let heap: &mut Heap = match &mut *heap {
            Some(heap) => heap,
            none => none.insert(Heap::reserve().map_err(|_| Trap::HeapExhausted)?),
        };
        if self.executable.stress_collection {
            heap.collect_at_every_allocation();
        }
        let limit: u64 = self.heap.allowance.get().unwrap_or(u64::MAX).min(LIVE_LIMIT as u64);
        let is_full = |heap: &Heap| heap.statistics().live_bytes as u64 + bytes > limit;
        let due: &[Extent] = if heap.wants_collection(size) { heap.extents(size) } else { &[] };
        due.iter().for_each(|&extent| self.heap.collect(heap, extent));
        if is_full(heap) && due.last() != Some(&Extent::Whole) {
            self.heap.collect(heap, Extent::Whole);
        }
        if is_full(heap) {
            return Err(Trap::HeapExhausted);
        }
        self.context.with_cursors(|cursors| heap.try_allocate(cursors, size)).ok_or(Trap::HeapExhausted)
    }

    /// A zeroed object of the module's type `ty`.
    pub fn new_object(&self, ty: u32, bytes: u64) -> Result<Cell, Trap> {
        let descriptor: Descriptor = self.heap.types.borrow().descriptor(self.types[ty as usize]);
        let cell: Cell = Cell(self.allocate(bytes)?);
        cell.write(0, 8, descriptor.0 as u128);
        Ok(cell)
    }
}

struct Scan<'a, 'h> {
    marking: Marking<'h>,
    types: &'a Types,
}

impl Scan<'_, '_> {
    /// `word` is a reference, but not to a function.
    #[inline(always)]
    fn reference(&mut self, word: u64) {
        if is_address(word) {
            self.marking.mark(word as usize);
        }
    }

    fn instance(&mut self, instance: &InstanceState) {
        instance.context.words().iter().for_each(|word| self.marking.guess(word.get() as usize));
        for table in &instance.tables {
            let mut table = table.borrow_mut();
            if table.ty().element.as_reference().is_some_and(|ty| self.types.hierarchy.top(ty.heap) != HeapType::Func) {
                table.elements().iter().for_each(|&word| self.reference(word));
            }
        }
        for segment in &instance.elements {
            segment.borrow().iter().for_each(|&word| self.marking.guess(word as usize));
        }
    }
}

impl<'h> Tracer<'h> for Scan<'_, 'h> {
    fn marking(&mut self) -> &mut Marking<'h> {
        &mut self.marking
    }

    #[inline(always)]
    fn scan(&mut self, address: usize) {
        let (cell, types): (Cell, &Types) = (Cell(address), self.types);
        match &types.shapes[cell.descriptor().id() as usize] {
            Shape::Fields(offsets) => offsets.iter().for_each(|&at| self.reference(cell.word(at as usize))),
            Shape::Elements => {
                let (first, _) = cell.descriptor().elements();
                (0..cell.length()).for_each(|index| self.reference(cell.word(first + 8 * index)));
            }
        }
    }
}
