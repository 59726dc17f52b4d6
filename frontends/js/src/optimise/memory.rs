//! The heap as compiled code sees it: alias classes, fields, shape checks and allocation.

use shoreline_ir_core::bytecode::Label;
use shoreline_ir_core::contract::{Contract, Need, Promise};
use shoreline_ir_core::layout::{MAX_INLINE_ALLOCATION, value};
use shoreline_ir_core::references::TypeHierarchy;
use shoreline_ir_core::{AliasClass, Field, Likelihood, Opcode, Operator, Type, Value, Width};

use super::machine::is_cell;
use super::{Reason, Translator};
use crate::feedback::{Allocation, Bits, Location, ShapeId};
use crate::layout::{Kind, array, cell, function, object, scope, shape, vector};
use crate::snapshot::{Known, KnownKind};

/// The alias classes of the runtime's own fields. The rest are dealt out to properties, variables and globals.
#[derive(Clone, Copy)]
pub enum Class {
    Shape,
    /// Where an object keeps its overflow slots, an array its elements, or a string its characters.
    Storage,
    Length,
    Elements,
    /// All kinds together, since typed arrays of any kinds may share a buffer.
    TypedElements,
    /// The context, and the entries and counters of functions.
    Runtime,
}

const FIXED_CLASSES: u32 = Class::Runtime as u32 + 1;
const NAMED_CLASSES: u32 = 56;

/// What may be given a class of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Named {
    Property(Bits),
    Variable(u32),
    Global(u64),
}

/// An object whose shape has just been tested, and the bits of [`Need::Shape`] for what it may be.
#[derive(Clone, Copy)]
pub struct Receiver {
    object: Value,
    shapes: u64,
}

/// A field with the type of its value.
#[derive(Clone, Copy)]
pub struct Slot(pub Field, pub Type);

impl Slot {
    const fn at(class: AliasClass, offset: i32, ty: Type) -> Slot {
        Slot(Field { class, offset: offset as u32, width: Width::of(ty) }, ty)
    }

    pub const fn new(class: Class, offset: i32, ty: Type) -> Slot {
        Slot::at(AliasClass::nth(class as u32), offset, ty)
    }

    /// A field that never changes.
    pub const fn fixed(offset: i32, ty: Type) -> Slot {
        Slot::at(AliasClass::WRITE_ONCE, offset, ty)
    }

    pub const fn narrowed(self, width: Width) -> Slot {
        Slot(Field { width, ..self.0 }, self.1)
    }

    /// The field `index` words further on.
    pub const fn nth(self, index: usize) -> Slot {
        Slot(Field { offset: self.0.offset + 8 * index as u32, ..self.0 }, self.1)
    }
}

pub const SHAPE: Slot = Slot::new(Class::Shape, cell::SHAPE, Type::I32);
/// A kind may change, but never between those that compiled code tells apart.
pub const KIND: Slot = Slot::fixed(cell::KIND, Type::I32).narrowed(Width::U8);
pub const OVERFLOW: Slot = Slot::new(Class::Storage, object::OVERFLOW, Type::Tagged);
pub const ELEMENTS: Slot = Slot::new(Class::Storage, array::ELEMENTS, Type::Tagged);
pub const LENGTH: Slot = Slot::new(Class::Length, array::LENGTH, Type::I32);
pub const CAPACITY: Slot = Slot::new(Class::Storage, array::CAPACITY, Type::I32);
pub const ITEMS: Slot = Slot::new(Class::Elements, vector::ITEMS, Type::Tagged);
pub const CODE: Slot = Slot::fixed(function::CODE, Type::I64);
pub const CLOSURE_SCOPE: Slot = Slot::fixed(function::SCOPE, Type::Tagged);
pub const PARENT: Slot = Slot::fixed(scope::PARENT, Type::Tagged);

impl Translator<'_> {
    pub(super) fn named_slot(&mut self, name: Named, offset: i32) -> Slot {
        let next = self.classes.len() as u32;
        let number = *self.classes.entry(name).or_insert(next);
        Slot::at(AliasClass::nth(FIXED_CLASSES + number % NAMED_CLASSES), offset, Type::Tagged)
    }

    pub(super) fn variable_slot(&mut self, index: u32) -> Slot {
        self.named_slot(Named::Variable(index), scope::SLOTS).nth(index as usize)
    }

    /// The cell and the field in which `object` keeps the property `key`.
    pub(super) fn property_slot(&mut self, object: Value, key: Bits, location: Location) -> (Value, Slot) {
        let (base, first, index) = match location {
            Location::Inline(index) => (object, object::SLOTS, index),
            Location::Overflow(index) => (self.load(object, OVERFLOW), vector::ITEMS, index),
        };
        (base, self.named_slot(Named::Property(key), first).nth(index as usize))
    }

    pub(super) fn load(&mut self, base: Value, slot: Slot) -> Value {
        let shapes: Option<u64> =
            self.receiver.filter(|receiver| receiver.object == base).map(|receiver| receiver.shapes);
        self.load_under(
            base,
            slot,
            Contract { needs: shapes.map_or(Need::Guards, Need::Shape), gives: Promise::Nothing },
        )
    }

    pub(super) fn load_under(&mut self, base: Value, Slot(field, ty): Slot, contract: Contract) -> Value {
        let mut load: Operator = Operator::access(Opcode::LoadField, ty, field);
        if contract != Contract::default() {
            load = self.builder.under_contract(load, &TypeHierarchy::default(), contract);
        }
        self.builder.emit(load, &[base])
    }

    /// Emits `access`, whose loads from `object` need nothing but that it has one of `shapes`.
    pub(super) fn with_shapes<T>(
        &mut self,
        object: Value,
        shapes: &[ShapeId],
        access: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let shapes: Option<u64> = shapes.iter().try_fold(0, |all, &shape| Some(all | self.builder.name_shape(shape)?));
        self.receiver = shapes.map(|shapes| Receiver { object, shapes });
        let outcome: T = access(self);
        self.receiver = None;
        outcome
    }

    /// Loads a field that needs no guard.
    pub(super) fn load_state(&mut self, base: Value, Slot(field, ty): Slot) -> Value {
        self.builder.emit(Operator::access(Opcode::LoadState, ty, field), &[base])
    }

    pub(super) fn store(&mut self, base: Value, Slot(field, _): Slot, value: Value) {
        self.builder.emit(Operator::access(Opcode::StoreField, Type::Void, field), &[base, value]);
    }

    pub(super) fn load_element(&mut self, base: Value, Slot(field, ty): Slot, index: Value) -> Value {
        self.builder.emit(Operator::access(Opcode::LoadElement, ty, field), &[base, index])
    }

    pub(super) fn store_element(&mut self, base: Value, Slot(field, _): Slot, index: Value, value: Value) {
        self.builder.emit(Operator::access(Opcode::StoreElement, Type::Void, field), &[base, index, value]);
    }

    /// What the runtime says of `value`, if it is a constant cell.
    pub(super) fn known(&mut self, value: Value) -> Option<Known> {
        self.bits(value).filter(|&bits| is_cell(bits)).and_then(|bits| self.heap.known(bits))
    }

    pub(super) fn known_kind(&mut self, value: Value) -> Option<KnownKind> {
        self.known(value).map(|known| known.kind)
    }

    pub(super) fn is_cell(&mut self, value: Value) -> Value {
        match self.opcode(value) {
            Some(Opcode::Const) => self.int(self.bits(value).is_some_and(is_cell).into()),
            Some(Opcode::Allocate) => self.int(1),
            _ => self.op(Opcode::IsCell, Type::I32, &[value]),
        }
    }

    pub(super) fn require_cell(&mut self, value: Value, reason: Reason) {
        let is_cell = self.is_cell(value);
        self.require(is_cell, true, reason);
    }

    /// The shape of `value`, which must be a cell.
    pub(super) fn checked_shape(&mut self, value: Value) -> Value {
        self.require_cell(value, Reason::Shape);
        self.load_under(value, SHAPE, Contract { needs: Need::Cell, gives: Promise::Shape })
    }

    /// The shape of `value`. If that is no cell, it goes to `miss`.
    pub(super) fn shape_or(&mut self, value: Value, miss: Label) -> Value {
        let is_cell: Value = self.is_cell(value);
        self.jump_if(is_cell, false, miss, Likelihood::Unlikely);
        self.load_under(value, SHAPE, Contract { needs: Need::Cell, gives: Promise::Shape })
    }

    pub(super) fn shape_constant(&mut self, shape: ShapeId) -> Value {
        self.output.shapes.push(shape);
        self.builder.name_shape(shape);
        self.int(shape as i32)
    }

    /// Whether `actual` is one of `shapes`.
    pub(super) fn is_shape(&mut self, actual: Value, shapes: &[ShapeId]) -> Value {
        let mut any = None;
        for &shape in shapes {
            let expected = self.shape_constant(shape);
            let equal = self.compare(Opcode::Eq, Type::I32, actual, expected);
            any = Some(any.map_or(equal, |any| self.op(Opcode::Or, Type::I32, &[any, equal])));
        }
        any.unwrap_or_else(|| self.int(0))
    }

    pub(super) fn require_shape(&mut self, value: Value, shape: ShapeId) {
        let actual = self.checked_shape(value);
        let matches = self.is_shape(actual, &[shape]);
        self.require(matches, true, Reason::Shape);
    }

    pub(super) fn set_shape(&mut self, object: Value, shape: ShapeId) {
        let id = self.shape_constant(shape);
        self.store(object, SHAPE, id);
        self.shape_hints.insert(object, shape);
    }

    /// After a write that may have added a property to `object`.
    pub(super) fn forget_receiver(&mut self, object: Value) {
        self.frames.iter_mut().for_each(|frame| _ = frame.receiver.take_if(|&mut (receiver, _)| receiver == object));
    }

    /// A zeroed cell with its header.
    fn allocate(&mut self, bytes: u32, shape: ShapeId, kind: Kind) -> Value {
        let cell = self.builder.emit(Operator::allocate(bytes), &[]);
        self.set_shape(cell, shape);
        let kind = self.int(kind as i32);
        self.store(cell, KIND, kind);
        cell
    }

    pub(super) fn new_object(&mut self, allocation: Allocation) -> Value {
        self.allocate(object::size(allocation.inline_slots), allocation.shape, Kind::Object)
    }

    /// Room for at least `items` holes, and how many it has.
    pub(super) fn new_vector(&mut self, items: u32) -> (Value, i32) {
        let bytes = vector::size(items);
        (self.allocate(bytes, shape::INTERNAL, Kind::Vector), (bytes as i32 - vector::ITEMS) / 8)
    }

    /// `None` if it is too large to allocate here.
    pub(super) fn new_array(&mut self, values: &[Value]) -> Option<Value> {
        if vector::size(values.len() as u32) > MAX_INLINE_ALLOCATION {
            return None;
        }
        let (mut elements, mut capacity) = (self.tagged(value::HOLE), 0);
        if !values.is_empty() {
            (elements, capacity) = self.new_vector(values.len() as u32);
        }
        for (&value, index) in values.iter().zip(0..) {
            let index = self.int(index);
            self.store_element(elements, ITEMS, index, value);
        }
        let array = self.allocate(array::SIZE, shape::ARRAY, Kind::Array);
        let (length, capacity) = (self.int(values.len() as i32), self.int(capacity));
        self.store(array, ELEMENTS, elements);
        self.store(array, LENGTH, length);
        self.store(array, CAPACITY, capacity);
        Some(array)
    }

    /// A scope whose slots `fill` gives; `None` if it is too large to allocate here.
    pub(super) fn new_scope(
        &mut self,
        parent: Value,
        slots: u32,
        fill: impl Fn(&mut Self, Slot) -> Value,
    ) -> Option<Value> {
        let bytes = scope::size(slots);
        if bytes > MAX_INLINE_ALLOCATION {
            return None;
        }
        let scope = self.allocate(bytes, shape::INTERNAL, Kind::Scope);
        self.store(scope, PARENT, parent);
        for index in 0..slots {
            let slot = self.variable_slot(index);
            let value = fill(self, slot);
            self.store(scope, slot, value);
        }
        Some(scope)
    }

    pub(super) fn new_closure(&mut self, code: u64, scope: Value, shape: ShapeId) -> Value {
        let (closure, code) = (self.allocate(function::SIZE, shape, Kind::Function), self.word(code));
        self.store(closure, CODE, code);
        self.store(closure, CLOSURE_SCOPE, scope);
        closure
    }
}
