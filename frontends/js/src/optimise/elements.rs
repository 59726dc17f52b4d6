//! Elements of arrays, typed arrays and strings, and iteration over them.

use shoreline_ir_core::bytecode::Label;
use shoreline_ir_core::layout::value;
use shoreline_ir_core::{CallFlags, Likelihood, Opcode, Type, Value, Width};

use super::arithmetic::{NUMBERS, ODDBALLS};
use super::frame::Content;
use super::memory::{CAPACITY, Class, ELEMENTS, ITEMS, LENGTH, Slot};
use super::{Helper, Reason, Translator};
use crate::bytecode::{Pc, Reg};
use crate::feedback::{ElementFeedback, ElementKind, Seen, ShapeId};
use crate::layout::typed_array::{self, Element};
use crate::layout::{cell, context, string};
use crate::snapshot::KnownKind;

pub const STRING_LENGTH: Slot = Slot::fixed(string::LENGTH, Type::I32);
pub const STRING_FLAGS: Slot = Slot::new(Class::Storage, cell::FLAGS, Type::I32).narrowed(Width::U8);
pub const STRING_DATA: Slot = Slot::new(Class::Storage, string::DATA, Type::I64);
pub const CODE_UNITS: Slot = Slot::fixed(0, Type::I32);
const CHARACTERS: Slot = Slot::fixed(context::CHARACTERS, Type::Tagged);
const TYPED_LENGTH: Slot = Slot::fixed(typed_array::LENGTH, Type::I32);
const TYPED_DATA: Slot = Slot::fixed(typed_array::DATA, Type::I64);

/// The room that an empty array gets when it is first written.
const FIRST_CAPACITY: u32 = 5;

/// The elements of a typed array.
fn typed_slot(kind: Element) -> Slot {
    let of = |ty| Slot::new(Class::TypedElements, 0, ty);
    match kind {
        Element::Int8 => of(Type::I32).narrowed(Width::S8),
        Element::Uint8 | Element::Uint8Clamped => of(Type::I32).narrowed(Width::U8),
        Element::Int16 => of(Type::I32).narrowed(Width::S16),
        Element::Uint16 => of(Type::I32).narrowed(Width::U16),
        Element::Float32 => of(Type::F32),
        Element::Float64 => of(Type::F64),
        Element::Int32 | Element::Uint32 => of(Type::I32),
        Element::BigInt64 | Element::BigUint64 => unreachable!("a site that has seen BigInts is generic"),
    }
}

/// The shapes that a site has seen, by how they store their elements.
pub fn kinds_of(feedback: &ElementFeedback) -> Vec<(ElementKind, Vec<ShapeId>)> {
    let mut groups: Vec<(ElementKind, Vec<ShapeId>)> = Vec::new();
    for &(shape, kind) in &feedback.cases {
        match groups.iter_mut().find(|group| group.0 == kind) {
            Some((_, shapes)) => shapes.push(shape),
            None => groups.push((kind, vec![shape])),
        }
    }
    groups
}

impl Translator<'_> {
    pub(super) fn typed_length(&mut self, array: Value) -> Value {
        match self.known_kind(array) {
            Some(KnownKind::TypedArray { length, .. }) => self.int(length as i32),
            _ => self.load(array, TYPED_LENGTH),
        }
    }

    pub(super) fn typed_data(&mut self, array: Value) -> Value {
        match self.known_kind(array) {
            Some(KnownKind::TypedArray { data, .. }) => self.word(data),
            _ => self.load(array, TYPED_DATA),
        }
    }

    pub(super) fn length(&mut self, object: Value, kind: ElementKind) -> Value {
        match kind {
            ElementKind::Array => self.load(object, LENGTH),
            ElementKind::String => self.load(object, STRING_LENGTH),
            ElementKind::Typed(_) => self.typed_length(object),
        }
    }

    pub(super) fn index(&mut self, key: Value, may_be_double: bool) -> Value {
        if !may_be_double {
            return self.check_int(key);
        }
        let double = self.check_number(key);
        self.checked(Opcode::CheckExactInt32, Type::I32, double)
    }

    /// Assumes that holes need no lookup in the prototypes, if that is so.
    pub(super) fn assume_plain_holes(&mut self) -> Option<()> {
        let assumption = self.heap.no_inherited_elements()?;
        self.assume(&[assumption]);
        Some(())
    }

    /// Does the access that the shape of `object` calls for.
    fn by_kind(
        &mut self,
        object: Value,
        feedback: &ElementFeedback,
        mut access: impl FnMut(&mut Self, ElementKind) -> Value,
    ) -> Value {
        let shape = self.checked_shape(object);
        self.dispatch(
            &kinds_of(feedback),
            Reason::Shape,
            |this, (_, shapes)| this.is_shape(shape, shapes),
            |this, (kind, shapes)| this.with_shapes(object, shapes, |this| access(this, *kind)),
        )
    }

    /// As [`Self::by_kind`]. The elements of a constant typed array are what they are whatever becomes of its shape.
    fn by_elements(
        &mut self,
        object: Value,
        feedback: &ElementFeedback,
        mut access: impl FnMut(&mut Self, ElementKind) -> Value,
    ) -> Value {
        if let Some(KnownKind::TypedArray { element, .. }) = self.known_kind(object)
            && feedback.cases.iter().any(|&(_, kind)| kind == ElementKind::Typed(element))
        {
            return access(self, ElementKind::Typed(element));
        }
        self.by_kind(object, feedback, access)
    }

    /// `Err` with the instruction's outcome if the feedback leaves nothing to specialise.
    fn usable(&mut self, feedback: &ElementFeedback) -> Result<(), Option<Value>> {
        match (feedback.generic, feedback.cases.is_empty()) {
            (true, _) => Err(None),
            (false, true) => Err(Some(self.deoptimise(Reason::Unreached))),
            (false, false) => Ok(()),
        }
    }

    pub(super) fn require_below(&mut self, index: Value, length: Value) {
        let is_inside = self.compare(Opcode::LtU, Type::I32, index, length);
        self.require(is_inside, true, Reason::Bounds);
    }

    /// The element at an index in bounds. Unless `holes`, one deoptimises.
    pub(super) fn element(&mut self, object: Value, kind: ElementKind, index: Value, holes: bool) -> Value {
        match kind {
            ElementKind::Array => {
                let elements = self.load(object, ELEMENTS);
                let element = self.load_element(elements, ITEMS, index);
                let is_hole = self.is(element, value::HOLE);
                if holes {
                    let undefined = self.undefined();
                    return self.op(Opcode::Select, Type::Tagged, &[is_hole, undefined, element]);
                }
                self.require(is_hole, false, Reason::Hole);
                element
            }
            ElementKind::String => {
                let unit = self.code_unit(object, index);
                self.character(unit)
            }
            ElementKind::Typed(kind) => {
                let data = self.typed_data(object);
                let raw = self.load_element(data, typed_slot(kind), index);
                self.tag_typed(raw, kind)
            }
        }
    }

    pub(super) fn tag_typed(&mut self, raw: Value, kind: Element) -> Value {
        let double = match kind {
            Element::Uint32 if self.failures() == 0 => {
                let is_large = self.compare_int(Opcode::LtS, raw, 0);
                self.require(is_large, false, Reason::Type);
                return self.tag_int(raw);
            }
            Element::Uint32 => {
                let double = self.convert(Opcode::ConvertU, Type::I32, Type::F64, raw);
                return self.tag_double(double);
            }
            Element::Float32 => self.convert(Opcode::FResize, Type::F32, Type::F64, raw),
            Element::Float64 => raw,
            _ => return self.tag_int(raw),
        };
        self.builder.allow_any_nan();
        self.tag_double(double)
    }

    /// The code unit at an index in bounds.
    pub(super) fn code_unit(&mut self, text: Value, index: Value) -> Value {
        let (merge, flags) = (self.merge(Type::I32), self.load(text, STRING_FLAGS));
        let read = |this: &mut Self, width| {
            let data = this.load(text, STRING_DATA);
            this.load_element(data, CODE_UNITS.narrowed(width), index)
        };
        let is_unusual = self.int_op(Opcode::And, flags, (string::ROPE | string::WIDE).into());
        self.arm(merge, is_unusual, false, Likelihood::Likely, |this| read(this, Width::U8));
        let is_rope = self.int_op(Opcode::And, flags, string::ROPE.into());
        self.arm(merge, is_rope, false, Likelihood::Unknown, |this| read(this, Width::U16));
        let unit = self.call_helper(Helper::CodeUnit, Type::I32, CallFlags::Plain, &[text, index]);
        self.join(merge, unit)
    }

    /// The character at an index in bounds. Unless that is Latin-1, it goes to `miss`.
    pub(super) fn character_or(&mut self, text: Value, index: Value, miss: Label) -> Value {
        let (unit, context) = (self.code_unit(text, index), self.builder.context());
        let is_listed: Value = self.compare_int(Opcode::LtU, unit, 256);
        self.jump_if(is_listed, false, miss, Likelihood::Unlikely);
        self.load_element(context, CHARACTERS, unit)
    }

    /// The string of one code unit. That is taken to be Latin-1 until something has failed here.
    pub(super) fn character(&mut self, mut unit: Value) -> Value {
        let (limit, context) = (self.int(256), self.builder.context());
        let is_latin1: bool = self.failures() == 0;
        let character: Value = if is_latin1 {
            self.require_below(unit, limit);
            self.load_element(context, CHARACTERS, unit)
        } else {
            unit = self.int_op(Opcode::And, unit, 0xFFFF);
            let is_listed: Value = self.compare(Opcode::LtU, Type::I32, unit, limit);
            let made = |t: &mut Self| t.call_helper(Helper::Character, Type::Tagged, CallFlags::Plain, &[unit]);
            self.choose(
                Type::Tagged,
                is_listed,
                Likelihood::Likely,
                |t| t.load_element(context, CHARACTERS, unit),
                made,
            )
        };
        self.characters.insert(character, unit);
        self.note_string(character, is_latin1)
    }

    pub(super) fn get_element(&mut self, object: Reg, key: Reg, feedback: &ElementFeedback) -> Option<Value> {
        let key = self.read(key);
        if self.frame().content(object) == Content::Arguments {
            return Some(self.argument_at(key));
        }
        if let Err(outcome) = self.usable(feedback) {
            return outcome;
        }
        if feedback.holes || feedback.out_of_bounds {
            self.assume_plain_holes()?;
        }
        let (object, index) = (self.read(object), self.index(key, feedback.double_keys));
        Some(self.by_elements(object, feedback, |this, kind| {
            let length = this.length(object, kind);
            if !feedback.out_of_bounds {
                this.require_below(index, length);
                return this.element(object, kind, index, feedback.holes);
            }
            let is_inside = this.compare(Opcode::LtU, Type::I32, index, length);
            let inside = |this: &mut Self| this.element(object, kind, index, feedback.holes);
            this.choose(Type::Tagged, is_inside, Likelihood::Likely, inside, |this| {
                // A negative index is the name of an ordinary property.
                let is_negative = this.compare_int(Opcode::LtS, index, 0);
                if this.failures() > 2 {
                    return this.choose(
                        Type::Tagged,
                        is_negative,
                        Likelihood::Unlikely,
                        Self::execute,
                        Self::undefined,
                    );
                }
                this.require(is_negative, false, Reason::Bounds);
                this.undefined()
            })
        }))
    }

    /// An element of an `arguments` object that was never created.
    fn argument_at(&mut self, key: Value) -> Value {
        let (arguments, index) =
            (self.frame().arguments.clone(), self.checked_for(Opcode::CheckInt32, Type::I32, key, Reason::Arguments));
        let is_inside = self.compare_int(Opcode::LtU, index, arguments.len() as i32);
        self.require(is_inside, true, Reason::Arguments);
        let mut chosen = self.undefined();
        for (argument, position) in arguments.into_iter().zip(0..) {
            let is_here = self.compare_int(Opcode::Eq, index, position);
            chosen = self.op(Opcode::Select, Type::Tagged, &[is_here, argument, chosen]);
        }
        chosen
    }

    pub(super) fn set_element(&mut self, object: Reg, key: Reg, src: Reg, feedback: &ElementFeedback) -> Option<Value> {
        if let Err(outcome) = self.usable(feedback) {
            return outcome;
        }
        for &(_, kind) in &feedback.cases {
            match kind {
                ElementKind::Array => self.assume_plain_holes()?,
                ElementKind::String => return None,
                _ => feedback.stored.within(NUMBERS | ODDBALLS).then_some(())?,
            }
        }
        let (object, key, value) = (self.read(object), self.read(key), self.read(src));
        let index = self.index(key, feedback.double_keys);
        self.by_elements(object, feedback, |this, kind| {
            match kind {
                ElementKind::Typed(element) => this.store_typed(object, element, index, value, feedback),
                _ => this.store_in_array(object, index, value, feedback.out_of_bounds),
            }
            this.undefined()
        });
        Some(value)
    }

    fn store_in_array(&mut self, array: Value, index: Value, value: Value, may_grow: bool) {
        let length = self.load(array, LENGTH);
        let store = |this: &mut Self| {
            let elements = this.load(array, ELEMENTS);
            this.store_element(elements, ITEMS, index, value);
            value
        };
        if !may_grow {
            self.require_below(index, length);
            store(self);
            return;
        }
        let (merge, is_inside) = (self.merge(Type::Tagged), self.compare(Opcode::LtU, Type::I32, index, length));
        self.arm(merge, is_inside, true, Likelihood::Unknown, store);
        let outcome = self.store_past_end(array, index, value, Self::execute);
        self.join(merge, outcome);
    }

    /// Gives the new length, or what `grow` does if the array has no room.
    fn store_past_end(
        &mut self,
        array: Value,
        index: Value,
        value: Value,
        grow: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let capacity = self.load(array, CAPACITY);
        let has_room = self.compare(Opcode::LtU, Type::I32, index, capacity);
        let store = |this: &mut Self| {
            let (elements, length) = (this.load(array, ELEMENTS), this.int_op(Opcode::Add, index, 1));
            this.store_element(elements, ITEMS, index, value);
            this.store(array, LENGTH, length);
            this.tag_int(length)
        };
        let merge = self.merge(Type::Tagged);
        self.arm(merge, has_room, true, Likelihood::Likely, store);
        // Without room, index 0 means that the array has no storage yet.
        self.arm(merge, index, false, Likelihood::Unknown, |this| {
            let (elements, capacity) = this.new_vector(FIRST_CAPACITY);
            let capacity = this.int(capacity);
            this.store(array, ELEMENTS, elements);
            this.store(array, CAPACITY, capacity);
            store(this)
        });
        let outcome = grow(self);
        self.join(merge, outcome)
    }

    /// As [`Self::store_past_end`], at the end.
    pub(super) fn append(&mut self, array: Value, value: Value) -> Value {
        let length = self.load(array, LENGTH);
        self.store_past_end(array, length, value, |this| this.call_runtime(Helper::Push, &[array, value]))
    }

    fn store_typed(&mut self, array: Value, kind: Element, index: Value, value: Value, feedback: &ElementFeedback) {
        let slot = typed_slot(kind);
        let raw = if slot.1 == Type::I32 && kind != Element::Uint8Clamped && feedback.stored == Seen::INT32 {
            self.check_int(value)
        } else {
            let number = self.numeric(value, feedback.stored);
            let double = self.check_number(number);
            match kind {
                Element::Float64 => double,
                Element::Float32 => self.convert(Opcode::FResize, Type::F64, Type::F32, double),
                Element::Uint8Clamped => {
                    let (least, most) = (self.double(0.0), self.double(255.0));
                    let raised = self.op(Opcode::FMax, Type::F64, &[double, least]);
                    let clamped = self.op(Opcode::FMin, Type::F64, &[raised, most]);
                    let rounded = self.op(Opcode::FNearest, Type::F64, &[clamped]);
                    self.op(Opcode::ToInt32, Type::I32, &[rounded])
                }
                _ => self.op(Opcode::ToInt32, Type::I32, &[double]),
            }
        };
        let length = self.typed_length(array);
        let is_inside = self.compare(Opcode::LtU, Type::I32, index, length);
        let store = |this: &mut Self| {
            let data = this.typed_data(array);
            this.store_element(data, slot, index, raw);
        };
        if feedback.out_of_bounds {
            return self.when(is_inside, true, Likelihood::Likely, store);
        }
        self.require(is_inside, true, Reason::Bounds);
        store(self);
    }

    /// The one kind of array that an iteration has seen. Strings go by code points, which is left to the runtime.
    fn iterated_kind(&mut self, feedback: &ElementFeedback) -> Option<ElementKind> {
        let kind = feedback.cases.first()?.1;
        let is_uniform = kind != ElementKind::String && feedback.cases.iter().all(|case| case.1 == kind);
        (is_uniform && !feedback.generic && self.may_speculate()).then_some(kind)
    }

    pub(super) fn open_iterator(&mut self, state: Reg, src: Reg, feedback: &ElementFeedback) {
        let assumptions = self.iterated_kind(feedback).and_then(|_| {
            feedback.cases.iter().map(|&(shape, _)| self.heap.indexed_iteration(shape)).collect::<Option<Vec<_>>>()
        });
        let (iterator, position) = if let Some(assumptions) = assumptions {
            self.assume(&assumptions.concat());
            let array = self.read(src);
            self.by_kind(array, feedback, |_, _| array);
            (array, self.tagged(value::from_int32(0)))
        } else if !feedback.generic && feedback.cases.is_empty() && self.may_speculate() {
            (self.deoptimise(Reason::Unreached), Value::NONE)
        } else {
            (self.execute(), self.second_result())
        };
        self.write(state, iterator);
        self.write(state.plus(1), position);
    }

    pub(super) fn advance_iterator(&mut self, dst: Reg, state: Reg, done: Pc, feedback: &ElementFeedback) {
        let kind = self.iterated_kind(feedback).filter(|_| !feedback.holes || self.assume_plain_holes().is_some());
        let Some(kind) = kind else {
            let iteration: [Value; 2] = [self.read(state), self.read(state.plus(1))];
            let (value, position): (Value, Value) = match feedback.generic {
                true => self.step_any_iteration(iteration, feedback),
                false => (self.execute(), self.second_result()),
            };
            self.write(state.plus(1), position);
            let is_done = self.is(value, value::HOLE);
            self.branch(is_done, true, done);
            return self.write(dst, value);
        };
        let (array, position) = (self.read(state), self.read(state.plus(1)));
        let index = self.check_int(position);
        self.by_kind(array, feedback, |_, _| array);
        let length = self.length(array, kind);
        let is_inside = self.compare(Opcode::LtU, Type::I32, index, length);
        self.branch(is_inside, false, done);
        let (value, next) = (self.element(array, kind, index, feedback.holes), self.int_op(Opcode::Add, index, 1));
        let next = self.tag_int(next);
        self.write(state.plus(1), next);
        self.write(dst, value);
    }
}
