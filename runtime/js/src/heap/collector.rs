//! Marking. It is iterative, so the depth of a structure does not matter.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use shoreline_ir_core::layout::js::{Kind, string};
use shoreline_runtime_code::machine::{prefetch, saved_registers, stack_pointer};
use shoreline_runtime_code::stack;
use smallvec::SmallVec;

use super::{Gc, Header, NativeStack, Run, Space};
use crate::objects::{Array, INLINE_CHARACTERS, ShapeId, Shapes, Table};
use crate::{Value, Vm};

/// How many cells are on their way from memory while an earlier one is scanned.
const PREFETCH_DISTANCE: usize = 8;

/// Marks what roots refer to.
pub struct Tracer<'a> {
    space: &'a mut Space,
    shapes: &'a Shapes,
    live_shapes: Vec<bool>,
    /// Marked cells whose contents are not marked yet.
    pending: Vec<Gc<Header>>,
    weak_tables: Vec<Gc<Table>>,
}

impl Tracer<'_> {
    #[inline(always)]
    pub fn value(&mut self, value: Value) {
        if let Some(cell) = value.as_cell()
            && self.space.mark(cell.address())
        {
            self.pending.push(cell);
        }
    }

    #[inline(always)]
    pub fn values(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.value(value);
        }
    }

    #[inline(always)]
    pub fn shape(&mut self, shape: ShapeId) {
        if !self.live_shapes[shape.index()] {
            self.new_shape(shape);
        }
    }

    #[cold]
    fn new_shape(&mut self, shape: ShapeId) {
        let shapes = self.shapes;
        let mut next = Some(shape);
        while let Some(shape) = next.filter(|shape| !self.live_shapes[shape.index()]) {
            self.live_shapes[shape.index()] = true;
            next = shapes[shape].trace(self);
        }
    }

    /// Marks the cell that `word` points into, if there is one.
    fn guess(&mut self, word: usize) {
        if let Some(address) = self.space.cell_containing(word) {
            // SAFETY: the space vouches for the cell.
            self.value(unsafe { Value::from_bits(address as u64) });
        }
    }

    /// Marks whatever the native frames in `range`, which have no stack maps, may refer to.
    pub(crate) fn native_frames(&mut self, range: std::ops::Range<usize>) {
        NativeStack::words(range).for_each(|word| self.guess(word));
    }

    /// Scans the pending cells and all that they lead to, and tells `scanned` of each.
    fn drain(&mut self, mut scanned: impl FnMut(&mut Self, Gc<Header>)) {
        let mut arriving = VecDeque::with_capacity(PREFETCH_DISTANCE);
        loop {
            while arriving.len() < PREFETCH_DISTANCE
                && let Some(cell) = self.pending.pop()
            {
                prefetch(cell.address());
                arriving.push_back(cell);
            }
            let Some(cell) = arriving.pop_front() else { return };
            self.scan(cell);
            scanned(self, cell);
        }
    }

    #[inline(always)]
    fn scan(&mut self, cell: Gc<Header>) {
        self.shape(cell.shape());
        // SAFETY: each arm below names only the tagged words of its kind's layout.
        let word = |index: usize| unsafe { cell.word(8 * index) }.get();
        match cell.kind() {
            Kind::Bytes => {}
            Kind::Vector if cell.has_flag(Table::WEAK_ENTRIES) => {}
            Kind::String if cell.has_flag(string::ROPE) => self.values([word(2), word(3)]),
            Kind::String if cell.has_flag(INLINE_CHARACTERS) => {}
            Kind::String => self.value(word(3)),
            Kind::Array if cell.has_flag(Array::SHIFTED) => {
                self.value(word(1));
                self.guess(word(2).bits() as usize);
            }
            Kind::Array | Kind::SlowArray => self.values([word(1), word(2)]),
            Kind::Function => self.values([word(1), word(3)]),
            Kind::TypedArray | Kind::DataView => self.values([word(1), word(4)]),
            kind => {
                if matches!(kind, Kind::WeakMap | Kind::WeakSet) {
                    self.weak_tables.extend(cell.downcast());
                }
                for index in 1..self.space.cell_size(cell.address()) / 8 {
                    self.value(word(index));
                }
            }
        }
    }

    fn is_live(&self, value: Value) -> bool {
        value.as_cell().is_none_or(|cell| self.space.is_marked(cell.address()))
    }

    /// Marks the values of weak tables whose keys are live, and drops the other entries. A value whose key is not marked
    /// yet waits for it, so each entry is looked at once however they depend on each other.
    fn resolve_ephemerons(&mut self) {
        let mut waiting: FxHashMap<Value, SmallVec<[Value; 1]>> = FxHashMap::default();
        let mut visited: usize = 0;
        while let Some(&table) = self.weak_tables.get(visited) {
            visited += 1;
            for (key, value) in table.entries() {
                if self.is_live(key) {
                    self.value(value);
                } else if value != key && !self.is_live(value) {
                    waiting.entry(key).or_default().push(value);
                }
            }
            self.drain(|tracer, cell| tracer.values(waiting.remove(&cell.value()).into_iter().flatten()));
        }
        for table in &self.weak_tables {
            table.retain(|key| self.is_live(key));
        }
    }
}

impl Vm {
    /// Collects garbage. `shape` is that of the cell about to be allocated, to which nothing refers yet.
    #[inline(never)]
    pub(super) fn collect_keeping(&mut self, shape: ShapeId) {
        let registers = saved_registers();
        let mut tracer = Tracer {
            space: &mut self.space,
            shapes: &self.shapes,
            live_shapes: vec![false; self.shapes.capacity()],
            pending: Vec::new(),
            weak_tables: Vec::new(),
        };
        registers.into_iter().for_each(|word| tracer.guess(word));
        self.tiering.trace(&mut tracer, stack_pointer()..stack::bounds().end);
        tracer.shape(shape);
        self.context.trace(&mut tracer);
        self.registers.trace(&mut tracer);
        self.names.trace(&mut tracer);
        self.realm.trace(&mut tracer);
        self.globals.trace(&mut tracer);
        self.codes.iter().for_each(|code| code.trace(&mut tracer));
        self.pinned.trace(&mut tracer);
        tracer.value(self.unwinding.last_caught);
        tracer.drain(|_, _| {});
        tracer.resolve_ephemerons();

        let live_shapes = tracer.live_shapes;
        self.shapes
            .retain(&live_shapes, |key| key.raw().as_cell().is_none_or(|cell| self.space.is_marked(cell.address())));
        self.atoms.retain(|atom| self.space.is_marked(atom.address()));
        self.stub_cache.clear();
        self.context.runs.fill(Run::default());
        self.space.finish_collection();
        if self.space.is_exhausted() {
            self.request_memory_check();
        }
    }
}
