//! What the collector is told of JavaScript: the roots, and what each kind of cell refers to.

use shoreline_frontend_js::layout::{Kind, string};
use shoreline_runtime_heap::{self as collector, Extent, Marking, Tracer as _};

use super::{Gc, Stable};
use crate::objects::{Array, Code, Function, INLINE_CHARACTERS, Life, ShapeId, Shapes, Table};
use crate::{Value, Vm};

/// Marks what roots refer to.
pub struct Tracer<'h, 's> {
    marking: Marking<'h>,
    shapes: &'s Shapes,
    live_shapes: Vec<bool>,
    weak_tables: Vec<Gc<Table>>,
    /// The code that is marked and yet to be traced, while some is being traced.
    pending_code: Option<Vec<Stable<Code>>>,
}

impl Tracer<'_, '_> {
    /// A young collection does not come to every old cell. So it keeps all shapes and code, and what weak tables hold.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.marking.extent() == Extent::Whole
    }

    #[inline(always)]
    pub fn value(&mut self, value: Value) {
        if let Some(cell) = value.as_cell() {
            self.marking.mark(cell.address());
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

    #[inline(always)]
    pub fn code(&mut self, code: Stable<Code>) {
        if code.life.get() == Life::Unmarked {
            self.new_code(code);
        }
    }

    #[cold]
    fn new_code(&mut self, code: Stable<Code>) {
        code.life.set(Life::Marked);
        if let Some(pending) = &mut self.pending_code {
            return pending.push(code);
        }
        self.pending_code = Some(vec![code]);
        while let Some(code) = self.pending_code.as_mut().and_then(Vec::pop) {
            code.trace(self);
        }
        self.pending_code = None;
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

    #[cold]
    fn weak_table(&mut self, table: Gc<Table>) {
        self.weak_tables.push(table);
        for (key, value) in table.entries().filter_map(|(key, value)| key.as_cell().zip(value.as_cell())) {
            self.marking.mark_with(key.address(), value.address());
        }
    }
}

impl<'h> collector::Tracer<'h> for Tracer<'h, '_> {
    #[inline(always)]
    fn marking(&mut self) -> &mut Marking<'h> {
        &mut self.marking
    }

    #[inline(always)]
    fn scan(&mut self, address: usize) {
        // SAFETY: only cells are marked.
        let cell = unsafe { Gc::<super::Header>::from_address(address).unwrap_unchecked() };
        self.shape(cell.shape());
        // SAFETY: each arm below names only the tagged words of its kind's layout.
        let word = |index: usize| unsafe { cell.word(8 * index) }.get();
        match cell.kind() {
            Kind::Bytes | Kind::BigInt => {}
            Kind::Vector if cell.has_flag(Table::WEAK_ENTRIES) && self.is_whole() => {}
            Kind::String if cell.has_flag(string::ROPE) => self.values([word(2), word(3)]),
            Kind::String if cell.has_flag(INLINE_CHARACTERS) => {}
            Kind::String => self.value(word(3)),
            Kind::Array if cell.has_flag(Array::SHIFTED) => {
                self.value(word(1));
                self.marking.guess(word(2).bits() as usize);
            }
            Kind::Array | Kind::SlowArray => self.values([word(1), word(2)]),
            Kind::Function => {
                self.values([word(1), word(3)]);
                if let Some(code) = cell.downcast::<Function>().and_then(|function| function.code_if_set()) {
                    self.code(code);
                }
            }
            Kind::TypedArray | Kind::DataView => self.values([word(1), word(4)]),
            kind => {
                if matches!(kind, Kind::WeakMap | Kind::WeakSet) {
                    self.weak_table(cell.downcast().expect("it is of a table's kind"));
                }
                for index in 1..self.marking.cell_size(address) / 8 {
                    self.value(word(index));
                }
            }
        }
    }
}

impl Vm {
    /// Collects garbage. `shape` is that of the cell about to be allocated, to which nothing refers yet.
    #[inline(never)]
    pub(super) fn collect_keeping(&mut self, shape: ShapeId, extent: Extent) {
        let activity = self.turn_to(crate::tiering::Activity::COLLECTING);
        let mut tracer = Tracer {
            marking: Marking::begin(&mut self.heap, &mut self.context.cursors, extent),
            shapes: self.objects.shapes(),
            live_shapes: vec![false; self.objects.shapes().capacity()],
            weak_tables: Vec::new(),
            pending_code: None,
        };
        // Compiled frames are scanned like the runtime's own, since they keep values in the registers that those save.
        tracer.marking.guess_from_stack();
        tracer.shape(shape);
        self.context.trace(&mut tracer);
        self.objects.trace(&mut tracer);
        self.interpreter.trace(&mut tracer);
        self.realm.trace(&mut tracer);
        self.jobs.trace(&mut tracer);
        self.unwinding.trace(&mut tracer);
        self.tiering.trace(&mut tracer);
        tracer.trace();

        let Tracer { marking, live_shapes, weak_tables, .. } = tracer;
        let is_live = |value: Value| value.as_cell().is_none_or(|cell| marking.is_marked(cell.address()));
        weak_tables.iter().for_each(|table| table.retain(is_live));
        self.objects.retain(extent, &live_shapes, is_live);
        self.interpreter.front_cache().retain(&live_shapes, is_live);
        self.realm.retain(is_live);
        marking.finish();
        if self.heap.is_exhausted() {
            self.request_memory_check();
        }
        self.turn_to(activity);
    }
}
