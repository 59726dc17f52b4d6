//! The object model's part of the machine, and what the other parts may ask of it.

use rustc_hash::FxHashMap;
use shoreline_frontend_js::layout::{Kind, context, shape};
use shoreline_runtime_heap::Extent;

use super::atoms::Atoms;
use super::codes::Codes;
use super::globals::Globals;
use super::key::Names;
use super::shape::{Shape, Shapes};
use super::sparse::Loans;
use super::watchpoints::Watchpoints;
use super::{Chars, Code, Key, ShapeId};
use crate::heap::Tracer;
use crate::{Value, Vm};

/// What gives cells their meaning, and lives outside the heap.
pub(crate) struct ObjectModel {
    pub(super) watchpoints: Watchpoints,
    pub(super) shapes: Shapes,
    pub(super) atoms: Atoms,
    pub(super) names: Names,
    pub(super) globals: Globals,
    pub(super) loans: Loans,
    pub(crate) codes: Codes,
    /// The symbols of `Symbol.for`, by interned description.
    pub(super) symbols: FxHashMap<Value, Key>,
}

impl ObjectModel {
    pub(crate) fn new() -> Self {
        Self {
            watchpoints: Watchpoints::new(),
            shapes: Shapes::new(),
            atoms: Atoms::default(),
            names: Names::default(),
            globals: Globals::default(),
            loans: Loans::default(),
            codes: Codes::default(),
            symbols: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn shapes(&self) -> &Shapes {
        &self.shapes
    }

    pub(crate) fn codes(&self) -> impl Iterator<Item = &Code> {
        self.codes.all()
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        self.names.trace(tracer);
        self.globals.trace(tracer);
        self.codes.trace(tracer);
        tracer.values(self.symbols.values().map(|symbol| symbol.raw()));
        (0..shape::COROUTINES.end).for_each(|fixed| tracer.shape(ShapeId(fixed)));
        if !tracer.is_whole() {
            self.shapes.ids().for_each(|shape| tracer.shape(shape));
        }
    }

    /// Drops the code, shapes, interned strings and loans that a collection has not reached.
    pub(crate) fn retain(&mut self, extent: Extent, live_shapes: &[bool], is_live: impl Fn(Value) -> bool) {
        self.codes.sweep(&mut self.globals);
        self.shapes.retain(live_shapes, |key| is_live(key.raw()));
        self.atoms.retain(|atom| is_live(atom.into()));
        self.loans.retain(extent, is_live);
    }
}

/// The strings of one Latin-1 character, which compiled code finds in the context.
#[repr(transparent)]
pub(crate) struct Characters(pub(super) [Value; 256]);

impl Characters {
    pub(crate) fn new() -> Self {
        Self([Value::HOLE; 256])
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.0);
    }
}

/// What `typeof` gives, as compiled code finds it in the context. The [`Names`] keep the strings alive.
#[repr(transparent)]
pub(crate) struct TypeNames([Value; context::TYPE_NAME_COUNT]);

impl TypeNames {
    pub(crate) fn new() -> Self {
        Self([Value::HOLE; context::TYPE_NAME_COUNT])
    }

    fn of(names: &Names) -> Self {
        let mut all: [Key; context::TYPE_NAME_COUNT] = [names.object; context::TYPE_NAME_COUNT];
        all[0] = names.number;
        for (value, name) in
            [(Value::FALSE, names.boolean), (Value::TRUE, names.boolean), (Value::UNDEFINED, names.undefined)]
        {
            all[value.bits() as usize] = name;
        }
        let kinds: [Kind; 4] = [Kind::BigInt, Kind::String, Kind::Symbol, Kind::Function];
        for (kind, name) in kinds.into_iter().zip([names.bigint, names.string, names.symbol, names.function]) {
            all[context::FIRST_KIND + kind as usize] = name;
        }
        Self(all.map(Key::raw))
    }
}

impl Vm {
    pub(crate) fn type_of(&self, value: Value) -> Value {
        self.context.type_names.0[match value.kind() {
            Some(kind) => context::FIRST_KIND + kind as usize,
            None if value.is_number() => 0,
            None => value.bits() as usize,
        }]
    }

    /// Fills the [`Characters`], the [`Names`] and the [`TypeNames`], before anything else is allocated.
    pub(crate) fn create_fixed_strings(&mut self) {
        for byte in 0..=u8::MAX {
            self.context.characters.0[usize::from(byte)] = self.intern_chars(Chars::Latin1(&[byte])).into();
        }
        Names::create(self);
        self.context.type_names = TypeNames::of(self.names());
    }

    #[inline(always)]
    pub(crate) fn shape(&self, id: ShapeId) -> &Shape {
        &self.objects.shapes[id]
    }

    #[inline(always)]
    pub(crate) fn names(&self) -> &Names {
        &self.objects.names
    }
}
