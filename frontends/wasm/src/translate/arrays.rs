//! Arrays. Copying, from another array or a segment, is left to helpers, and so is a long fill.

use shoreline_ir_core::Type::{I32, I64, Void};
use shoreline_ir_core::bytecode::{Label, Variable};
use shoreline_ir_core::contract::Need;
use shoreline_ir_core::layout::allocation::GRANULE;
use shoreline_ir_core::references::HeapType;
use shoreline_ir_core::{AliasClass, Field, Likelihood, Opcode, Operator, TrapCode, Type, Value, Width};

use super::Function;
use super::objects::{Region, signed};
use crate::FieldType;
use crate::layout::{ARRAY_LENGTH, Helper};

const LENGTH: Field = Field { class: AliasClass::WRITE_ONCE, offset: ARRAY_LENGTH, width: Width::U32 };

/// A new array of a constant length up to this gets a store for each element, which escape analysis can follow.
const MOST_STORES: u64 = 8;
/// From so many elements on, a helper that stores whole vectors is quicker than a loop.
const LONG_FILL: u64 = 24;

impl Function<'_> {
    fn element_place(&mut self, ty: u32) -> Field {
        self.place_of(self.info.array_element(ty), |this| Region::Elements(this.topmost(ty, |_| true)))
    }

    /// An array whose elements are zero.
    fn new_array(&mut self, ty: u32, length: Value) -> Value {
        let element: FieldType = self.info.array_element(ty);
        let array: Value = match self.constant(length) {
            Some(length) => self.allocate(ty, element.array_bytes(length as u32)),
            None => {
                let count: Value = self.widen(length);
                let bytes: Value = self.with_constant(Opcode::Shl, count, element.width.bytes().ilog2().into());
                let beyond: Value = self.with_constant(Opcode::Add, bytes, (element.offset + GRANULE - 1).into());
                let size: Value = self.with_constant(Opcode::And, beyond, u64::from(GRANULE).wrapping_neg());
                self.allocate_sized(ty, size)
            }
        };
        self.initialise(array, LENGTH, length);
        array
    }

    fn element_store(&mut self, ty: u32, initialises: bool) -> Operator {
        Operator::access(Opcode::StoreElement, Void, self.element_place(ty)).initialising_if(initialises)
    }

    /// Stores `value` from `start` up to `end`, which is within the array.
    fn fill(&mut self, store: Operator, array: Value, [start, end]: [Value; 2], value: Value) {
        let (counter, done): (Variable, Label) = (self.b.builder.variable(I32), self.b.builder.label());
        // Loads of immutable elements are free to pass a call.
        if store.alias_class() != AliasClass::WRITE_ONCE && store.width() != Width::U128 {
            let (count, short): (Value, Label) =
                (self.emit(Operator::new(Opcode::Sub, I32), &[end, start]), self.b.builder.label());
            let long_fill: Value = self.b.builder.constant(I32, LONG_FILL);
            let is_short: Value = self.emit(Operator::compare(Opcode::LtU, I32), &[count, long_fill]);
            self.b.builder.jump_if(is_short, true, short, Likelihood::Unknown);
            let bits: Value = match self.type_of(value) {
                ty @ Type::F32 => self.emit(Operator::convert(Opcode::Bitcast, ty, I32), &[value]),
                ty @ Type::F64 => self.emit(Operator::convert(Opcode::Bitcast, ty, I64), &[value]),
                _ => value,
            };
            self.b.stack.extend([array, start, bits, count]);
            self.call_helper(Helper::ArrayFill, Void, &[], 4);
            self.b.builder.jump(done);
            self.b.builder.bind(short);
        }
        self.b.builder.set(counter, start);
        self.b.builder.begin_loop();
        let index: Value = self.b.builder.get(counter);
        let goes_on: Value = self.emit(Operator::compare(Opcode::LtU, I32), &[index, end]);
        self.b.builder.jump_if(goes_on, false, done, Likelihood::Unknown);
        self.emit(store, &[array, index, value]);
        let next: Value = self.with_constant(Opcode::Add, index, 1);
        self.b.builder.set(counter, next);
        self.b.builder.end_loop();
        self.b.builder.bind(done);
    }

    pub(super) fn visit_array_new(&mut self, ty: u32) {
        let [value, length] = self.pop_array();
        if let Some(count @ ..=MOST_STORES) = self.constant(length) {
            (0..count).for_each(|_| self.push(value));
            return self.visit_array_new_fixed(ty, count as u32);
        }
        let array: Value = self.new_array(ty, length);
        if self.constant(value) != Some(0) {
            let (store, zero): (Operator, Value) = (self.element_store(ty, true), self.b.builder.constant(I32, 0));
            self.fill(store, array, [zero, length], value);
        }
        self.push(array);
    }

    pub(super) fn visit_array_new_default(&mut self, ty: u32) {
        let length: Value = self.pop();
        self.push_constant(self.info.array_element(ty).machine_type(), 0);
        self.push(length);
        self.visit_array_new(ty);
    }

    pub(super) fn visit_array_new_fixed(&mut self, ty: u32, count: u32) {
        let length: Value = self.b.builder.constant(I32, count.into());
        let (array, store): (Value, Operator) = (self.new_array(ty, length), self.element_store(ty, true));
        let first: usize = self.b.stack.len() - count as usize;
        for position in 0..count {
            let index: Value = self.b.builder.constant(I32, position.into());
            self.emit(store, &[array, index, self.b.stack[first + position as usize]]);
        }
        self.b.stack.truncate(first);
        self.push(array);
    }

    /// Pops an array, traps if it is null, and gives it with its length.
    fn pop_with_length(&mut self) -> (Value, Value) {
        let array: Value = self.pop_non_null(TrapCode::NullArray);
        let load: Operator = Operator::access(Opcode::LoadLength, I32, LENGTH);
        let load: Operator = self.declare(load, Need::Object(HeapType::Array), None);
        (array, self.emit(load, &[array]))
    }

    pub(super) fn visit_array_len(&mut self) {
        let (_, length) = self.pop_with_length();
        self.push(length);
    }

    /// Pops an index and an array, and traps unless the array has that element.
    fn pop_checked_element(&mut self) -> [Value; 2] {
        let (index, (array, length)) = (self.pop(), self.pop_with_length());
        self.trap_unless(Opcode::LtU, index, length, TrapCode::ArrayOutOfBounds);
        [array, index]
    }

    fn get_element(&mut self, ty: u32, extend: fn(Width) -> Width) {
        let (inputs, place): ([Value; 2], Field) = (self.pop_checked_element(), self.element_place(ty));
        let element: FieldType = self.info.array_element(ty);
        let load: Operator = Operator::access(
            Opcode::LoadElement,
            element.machine_type(),
            Field { width: extend(place.width), ..place },
        );
        let load: Operator = self.declare(load, Need::Element(HeapType::Defined(ty)), Some(element.content));
        let value: Value = self.emit(load, &inputs);
        self.push(value);
    }

    pub(super) fn visit_array_get(&mut self, ty: u32) {
        self.get_element(ty, Width::unsigned);
    }

    pub(super) fn visit_array_get_u(&mut self, ty: u32) {
        self.get_element(ty, Width::unsigned);
    }

    pub(super) fn visit_array_get_s(&mut self, ty: u32) {
        self.get_element(ty, signed);
    }

    pub(super) fn visit_array_set(&mut self, ty: u32) {
        let (value, [array, index]) = (self.pop(), self.pop_checked_element());
        let store: Operator = self.element_store(ty, false);
        self.emit(store, &[array, index, value]);
    }

    pub(super) fn visit_array_fill(&mut self, ty: u32) {
        let ([start, value, count], (array, length)) = (self.pop_array(), self.pop_with_length());
        let [wide_start, wide_count, limit] = [start, count, length].map(|number| self.widen(number));
        let wide_end: Value = self.emit(Operator::new(Opcode::Add, I64), &[wide_start, wide_count]);
        self.trap_unless(Opcode::LeU, wide_end, limit, TrapCode::ArrayOutOfBounds);
        let end: Value = self.emit(Operator::new(Opcode::Wrap, I32), &[wide_end]);
        let store: Operator = self.element_store(ty, false);
        self.fill(store, array, [start, end], value);
    }

    /// Traps if the array that lies under `depth` values on the stack is null.
    fn check_array_at(&mut self, depth: usize) {
        self.check_non_null(self.b.stack[self.b.stack.len() - 1 - depth], TrapCode::NullArray);
    }

    pub(super) fn visit_array_copy(&mut self, _: u32, _: u32) {
        self.check_array_at(4);
        self.check_array_at(2);
        self.call_helper(Helper::ArrayCopy, Void, &[], 5);
    }

    pub(super) fn visit_array_new_data(&mut self, ty: u32, segment: u32) {
        self.call_array_maker(Helper::ArrayNewData, ty, segment);
    }

    pub(super) fn visit_array_new_elem(&mut self, ty: u32, segment: u32) {
        self.call_array_maker(Helper::ArrayNewElements, ty, segment);
    }

    pub(super) fn visit_array_init_data(&mut self, _: u32, segment: u32) {
        self.check_array_at(3);
        self.call_helper(Helper::ArrayInitData, Void, &[segment], 4);
    }

    pub(super) fn visit_array_init_elem(&mut self, _: u32, segment: u32) {
        self.check_array_at(3);
        self.call_helper(Helper::ArrayInitElements, Void, &[segment], 4);
    }
}
