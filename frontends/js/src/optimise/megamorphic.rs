//! The accesses whose sites have seen too much to be specialised.
//!
//! Each looks in the [shared cache](cache), or tries the kinds of array that the site has seen, and else calls a helper,
//! which fills the cache. The fields of an entry tell where a value is, so a hit takes no further branch.
//!
//! A read with a computed name may touch any property, and so belongs to no one alias class. It needs none: it lies
//! between a branch and a merge, whose other side is a call, and no store moves across either. A write would need one, to
//! keep earlier loads before it, so only those with a constant name are made here.

use shoreline_ir_core::bytecode::Label;
use shoreline_ir_core::layout::value;
use shoreline_ir_core::{CallFlags, Likelihood, Opcode, Type, Value, Width};

use super::elements::kinds_of;
use super::memory::{Class, ELEMENTS, ITEMS, Named, OVERFLOW, SHAPE, Slot};
use super::{Helper, Reason, Translator};
use crate::bytecode::Test;
use crate::feedback::{Access, Bits, ElementFeedback, ElementKind, PropertyFeedback, ShapeId};
use crate::layout::cache::{self, Place, Question};

const TAG: Slot = Slot::new(Class::Runtime, cache::TAG, Type::I64);
const CONSTANT: Slot = Slot::new(Class::Runtime, cache::CONSTANT, Type::Tagged);
const NEXT_SHAPE: Slot = Slot::new(Class::Runtime, cache::NEXT_SHAPE, Type::I32);
const WORD: Slot = Slot::new(Class::Runtime, cache::WORD, Type::I32).narrowed(Width::U16);
const PLACE: Slot = Slot::new(Class::Runtime, cache::PLACE, Type::I32).narrowed(Width::U8);

impl Translator<'_> {
    fn word_op(&mut self, opcode: Opcode, left: Value, right: u64) -> Value {
        let right: Value = self.word(right);
        self.op(opcode, Type::I64, &[left, right])
    }

    /// The address of the entry that answers `question`.
    fn probe(&mut self, question: Question, object: Value, key: Value, miss: Label) -> Value {
        let is_cell: Value = self.is_cell(key);
        self.jump_if(is_cell, false, miss, Likelihood::Unlikely);
        let shape: Value = self.shape_or(object, miss);
        let mut row: Value = self.int_op(Opcode::And, shape, cache::WINDOW as i32 - 1);
        let mut tag: Value = self.op(Opcode::ExtendU, Type::I64, &[shape]);
        let known: Option<Bits> = self.bits(key);
        if known.is_none() {
            let bits: Value = self.convert(Opcode::Bitcast, Type::Tagged, Type::I64, key);
            let low: Value = self.op(Opcode::Wrap, Type::I32, &[bits]);
            let spread: Value = self.int_op(Opcode::Mul, low, cache::SPREAD.0 as i32);
            let window: Value = self.int_op(Opcode::ShrU, spread, cache::SPREAD.1 as i32);
            let high: Value = self.word_op(Opcode::Shl, bits, cache::KEY_SHIFT.into());
            row = self.op(Opcode::Add, Type::I32, &[row, window]);
            tag = self.op(Opcode::Or, Type::I64, &[tag, high]);
        }
        let first: u64 = u64::from(cache::row(question, known.unwrap_or(0), 0) << cache::ENTRY_SHIFT);
        let offset: Value = self.int_op(Opcode::Shl, row, cache::ENTRY_SHIFT as i32);
        let offset: Value = self.op(Opcode::ExtendU, Type::I64, &[offset]);
        let entry: Value = self.word_op(Opcode::Add, offset, self.request.cache + first);
        let wanted: Value = self.word_op(Opcode::Or, tag, cache::tag(question, known.unwrap_or(0), 0));
        let actual: Value = self.load(entry, TAG);
        let hits: Value = self.compare(Opcode::Eq, Type::I64, actual, wanted);
        self.jump_if(hits, false, miss, Likelihood::Unlikely);
        entry
    }

    /// As [`Self::attempt`], for what starts with a probe. Frugal code goes straight to the helper, which probes too.
    fn attempt_probe(
        &mut self,
        ty: Type,
        cached: impl FnOnce(&mut Self, Label) -> Value,
        helped: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        if self.request.is_frugal { helped(self) } else { self.attempt(ty, cached, helped) }
    }

    /// The cell in which the entry's word lies. Every cell has a second word, though only an object's is a vector.
    fn holder(&mut self, object: Value, place: Value) -> Value {
        let (overflows, overflow) =
            (self.compare_int(Opcode::Eq, place, Place::Overflow as i32), self.load(object, OVERFLOW));
        self.op(Opcode::Select, Type::Tagged, &[overflows, overflow, object])
    }

    fn read_cached(&mut self, helper: Helper, object: Value, key: Value) -> Value {
        let cached = |t: &mut Self, miss: Label| {
            let entry: Value = t.probe(Question::Read, object, key, miss);
            let (place, word, constant) = (t.load(entry, PLACE), t.load(entry, WORD), t.load(entry, CONSTANT));
            let holder: Value = t.holder(object, place);
            let field: Value = t.load_element(holder, Slot::new(Class::Elements, 0, Type::Tagged), word);
            t.op(Opcode::Select, Type::Tagged, &[word, field, constant])
        };
        self.attempt_probe(Type::Tagged, cached, |t| t.call_runtime(helper, &[object, key]))
    }

    /// Takes the first of `groups` that has the shape of `object`.
    fn by_shape_or<T: Copy>(
        &mut self,
        object: Value,
        groups: &[(T, Vec<ShapeId>)],
        miss: Label,
        mut access: impl FnMut(&mut Self, T) -> Value,
    ) -> Value {
        let (merge, shape) = (self.merge(Type::Tagged), self.shape_or(object, miss));
        for (kind, shapes) in groups {
            let matches: Value = self.is_shape(shape, shapes);
            self.arm(merge, matches, true, Likelihood::Likely, |t| access(t, *kind));
        }
        self.builder.jump(miss);
        self.join(merge, Value::NONE)
    }

    /// The cache has no lengths, so those that the site has seen are tried first.
    pub(super) fn get_any_property(&mut self, object: Value, key: Bits, feedback: &PropertyFeedback) -> Value {
        let mut lengths: Vec<(Access, Vec<ShapeId>)> = Vec::new();
        for case in &feedback.cases {
            if matches!(case.access, Access::ArrayLength | Access::StringLength | Access::TypedArrayLength) {
                self.assume(&case.assumptions);
                lengths.push((case.access, vec![case.shape]));
            }
        }
        let cached = |t: &mut Self| {
            let name: Value = t.tagged(key);
            t.read_cached(Helper::GetNamed, object, name)
        };
        if lengths.is_empty() {
            return cached(self);
        }
        let length = |t: &mut Self, miss: Label| {
            t.by_shape_or(object, &lengths, miss, |t, access| t.read_by(access, object, object, key))
        };
        self.attempt(Type::Tagged, length, cached)
    }

    pub(super) fn set_any_property(&mut self, object: Value, key: Bits, value: Value) -> Value {
        let name: Value = self.tagged(key);
        let cached = |t: &mut Self, miss: Label| {
            let entry: Value = t.probe(Question::Write, object, name, miss);
            let (place, word, next) = (t.load(entry, PLACE), t.load(entry, WORD), t.load(entry, NEXT_SHAPE));
            let (holder, words) = (t.holder(object, place), t.named_slot(Named::Property(key), 0));
            t.store_element(holder, words, word, value);
            t.store(object, SHAPE, next);
            value
        };
        self.forget_receiver(object);
        self.attempt_probe(Type::Tagged, cached, |t| {
            t.write_generically(Helper::SetNamed, object, name, value);
            value
        })
    }

    /// Does `access` to an element within the bounds of one of the `kinds` of array.
    fn by_index_or(
        &mut self,
        [object, key]: [Value; 2],
        kinds: &[(ElementKind, Vec<ShapeId>)],
        feedback: &ElementFeedback,
        miss: Label,
        mut access: impl FnMut(&mut Self, ElementKind, Value) -> Value,
    ) -> Value {
        let test: Opcode = if feedback.double_keys { Opcode::IsNumber } else { Opcode::IsInt32 };
        let is_number: Value = self.op(test, Type::I32, &[key]);
        self.jump_if(is_number, false, miss, if feedback.names { Likelihood::Unknown } else { Likelihood::Unlikely });
        let index: Value = if feedback.double_keys { self.whole_number_or(key, miss) } else { self.check_int(key) };
        self.by_shape_or(object, kinds, miss, |t, kind| {
            let length: Value = t.length(object, kind);
            let is_inside: Value = t.compare(Opcode::LtU, Type::I32, index, length);
            t.jump_if(is_inside, false, miss, Likelihood::Unlikely);
            access(t, kind, index)
        })
    }

    /// An element of an array, within its bounds. For a hole it goes to `miss`.
    pub(super) fn element_or(&mut self, array: Value, index: Value, miss: Label) -> Value {
        let elements: Value = self.load(array, ELEMENTS);
        let element: Value = self.load_element(elements, ITEMS, index);
        let is_hole: Value = self.is(element, value::HOLE);
        self.jump_if(is_hole, true, miss, Likelihood::Unlikely);
        element
    }

    pub(super) fn get_any_element(&mut self, object: Value, key: Value, feedback: &ElementFeedback) -> Value {
        let other = |t: &mut Self| match feedback.names {
            true => t.read_cached(Helper::GetComputed, object, key),
            false => t.call_runtime(Helper::GetComputed, &[object, key]),
        };
        if feedback.cases.is_empty() || !self.may_speculate() {
            return other(self);
        }
        let holes: bool = feedback.holes && self.assume_plain_holes().is_some();
        let indexed = |t: &mut Self, miss: Label| {
            t.by_index_or([object, key], &kinds_of(feedback), feedback, miss, |t, kind, index| match kind {
                ElementKind::Array if !holes => t.element_or(object, index, miss),
                _ => t.element(object, kind, index, true),
            })
        };
        self.attempt(Type::Tagged, indexed, other)
    }

    pub(super) fn set_any_element(&mut self, operands: [Value; 3], feedback: &ElementFeedback) -> Value {
        let [object, key, value] = operands;
        let other = |t: &mut Self| {
            t.write_generically(Helper::SetComputed, object, key, value);
            value
        };
        let mut arrays: Vec<(ElementKind, Vec<ShapeId>)> = kinds_of(feedback);
        arrays.retain(|&(kind, _)| kind == ElementKind::Array);
        self.forget_receiver(object);
        if arrays.is_empty() || !self.may_speculate() || self.assume_plain_holes().is_none() {
            return other(self);
        }
        let indexed = |t: &mut Self, miss: Label| {
            t.by_index_or([object, key], &arrays, feedback, miss, |t, _, index| {
                let elements: Value = t.load(object, ELEMENTS);
                t.store_element(elements, ITEMS, index, value);
                value
            })
        };
        self.attempt(Type::Tagged, indexed, other)
    }

    /// The next value of an iteration, or the hole; and the second half of its state.
    pub(super) fn step_any_iteration(&mut self, state: [Value; 2], feedback: &ElementFeedback) -> (Value, Value) {
        let ([source, position], next) = (state, self.builder.variable(Type::Tagged));
        let mut kinds: Vec<(ElementKind, Vec<ShapeId>)> = kinds_of(feedback);
        kinds.retain(|(kind, _)| matches!(kind, ElementKind::Array | ElementKind::String));
        let other = |t: &mut Self| {
            let (value, position) = (t.call_runtime(Helper::Step, &state), t.second_result());
            t.builder.set(next, position);
            value
        };
        let indexed = |t: &mut Self, miss: Label| {
            let is_index: Value = t.op(Opcode::IsInt32, Type::I32, &[position]);
            t.jump_if(is_index, false, miss, Likelihood::Unknown);
            let index: Value = t.op(Opcode::UntagInt32, Type::I32, &[position]);
            t.by_shape_or(source, &kinds, miss, |t, kind| {
                let length: Value = t.length(source, kind);
                let is_inside: Value = t.compare(Opcode::LtU, Type::I32, index, length);
                t.jump_if(is_inside, false, miss, Likelihood::Unlikely);
                let element: Value = match kind {
                    ElementKind::String => t.character_or(source, index, miss),
                    _ => t.element_or(source, index, miss),
                };
                let following: Value = t.int_op(Opcode::Add, index, 1);
                let following: Value = t.tag_int(following);
                t.builder.set(next, following);
                element
            })
        };
        let value: Value = if kinds.is_empty() { other(self) } else { self.attempt(Type::Tagged, indexed, other) };
        (value, self.builder.get(next))
    }

    /// Whether `object` has the property `key` in one of the places up to `last`. `helper` gives the same, or throws.
    pub(super) fn has_property(&mut self, helper: Helper, object: Value, key: Value, last: Place) -> Value {
        let cached = |t: &mut Self, miss: Label| {
            let entry: Value = t.probe(Question::Read, object, key, miss);
            if helper == Helper::Contains {
                let is_object: Value = t.has_kind(object, Test::Object);
                t.jump_if(is_object, false, miss, Likelihood::Unlikely);
            }
            let place: Value = t.load(entry, PLACE);
            t.compare_int(Opcode::LeU, place, last as i32)
        };
        let has: Value = self.attempt_probe(Type::I32, cached, |t| {
            let outcome: Value = t.call_runtime(helper, &[object, key]);
            t.is(outcome, value::TRUE)
        });
        self.tag_boolean(has)
    }

    /// Whether `prototype` is in the chain of `value`. It deoptimises if only a proxy can tell.
    pub(super) fn inherits(&mut self, value: Value, prototype: Value) -> Value {
        let cached = |t: &mut Self, miss: Label| {
            let entry: Value = t.probe(Question::Inherits, value, prototype, miss);
            let place: Value = t.load(entry, PLACE);
            t.compare_int(Opcode::Eq, place, Place::Inherited as i32)
        };
        let searched = |t: &mut Self| {
            let inherits: Value = t.call_helper(Helper::Inherits, Type::I32, CallFlags::Plain, &[value, prototype]);
            let is_known: Value = t.compare_int(Opcode::LtU, inherits, 2);
            t.require(is_known, true, Reason::Type);
            inherits
        };
        let is_cell: Value = self.is_cell(value);
        self.choose(Type::I32, is_cell, Likelihood::Unknown, |t| t.attempt(Type::I32, cached, searched), |t| t.int(0))
    }
}
