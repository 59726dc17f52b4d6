//! Null checks, casts and `i31`. What the validator's types already decide is left out.

use shoreline_ir_core::Type::I32;
use shoreline_ir_core::contract::{Contract, Need, Promise};
use shoreline_ir_core::references::{HeapType, RefType};
use shoreline_ir_core::{Opcode, Operator, TrapCode, Value};
use wasmparser::{UnpackedIndex, ValType};

use super::Function;
use crate::types::{ValueType, heap_type, reference_type};

impl Function<'_> {
    /// The type of the reference that the current instruction works on.
    fn subject_type(&self) -> RefType {
        let Some(ValType::Ref(ty)) = self.subject else { unreachable!("reachable code has the types of its operands") };
        match ty.heap_type() {
            wasmparser::HeapType::Concrete(UnpackedIndex::Id(id)) => {
                RefType { nullable: ty.is_nullable(), heap: HeapType::Defined(self.type_numbers[&id]) }
            }
            _ => reference_type(ty),
        }
    }

    fn may_subject_be_null(&self) -> bool {
        !matches!(self.subject, Some(ValType::Ref(ty)) if !ty.is_nullable())
    }

    /// `op`, which `needs` something of its base and gives a value of the type `declared`. The validator forgets that
    /// type when the value goes into a wider local or parameter, and the optimiser need not.
    #[inline]
    pub(super) fn declare(&mut self, op: Operator, needs: Need, declared: Option<ValueType>) -> Operator {
        if !self.info.uses_gc {
            return op;
        }
        let gives: Promise = declared.and_then(ValueType::as_reference).map_or(Promise::Nothing, Promise::Reference);
        let contract: Contract = Contract { needs, gives };
        if contract == Contract::default() {
            op
        } else {
            self.b.builder.under_contract(op, &self.info.hierarchy, contract)
        }
    }

    fn top(&self) -> Value {
        *self.b.stack.last().expect("validated")
    }

    /// Traps if the truth of `condition` is `when`.
    pub(super) fn trap_if(&mut self, condition: Value, when: bool, code: TrapCode) {
        self.emit(Operator::trapping(Opcode::TrapIf, code).negate_if(!when), &[condition]);
    }

    fn is_null(&mut self, reference: Value) -> Value {
        self.emit(Operator::new(Opcode::IsNull, I32), &[reference])
    }

    pub(super) fn check_non_null(&mut self, reference: Value, code: TrapCode) {
        let is_null: Value = self.b.builder.emit(Operator::new(Opcode::IsNull, I32), &[reference]);
        self.b.builder.emit(Operator::trapping(Opcode::TrapIf, code), &[is_null]);
    }

    /// Pops the reference that the current instruction works on, and traps if it is null.
    pub(super) fn pop_non_null(&mut self, code: TrapCode) -> Value {
        let reference: Value = self.pop();
        if self.may_subject_be_null() {
            self.check_non_null(reference, code);
        }
        reference
    }

    pub(super) fn is_type(&mut self, reference: Value, tested: RefType, tests_address: bool) -> Value {
        let heap: HeapType = self.b.builder.heap_type(&self.info.hierarchy, tested.heap);
        self.emit(Operator::type_test(RefType { heap, ..tested }, tests_address), &[reference])
    }

    /// A condition on the reference at the top of the stack, and the truth that it has if that is of type `tested`.
    fn test_top(&mut self, tested: RefType) -> (Value, bool) {
        let (reference, known): (Value, RefType) = (self.top(), self.subject_type());
        match self.info.hierarchy.decide(known.heap, tested.heap) {
            Some(fits) if !known.nullable || fits == tested.nullable => (self.b.builder.constant(I32, 1), fits),
            Some(_) => (self.is_null(reference), tested.nullable),
            None => {
                let nullable: bool = tested.nullable && known.nullable;
                let is_address: bool = !matches!(known.heap, HeapType::Any | HeapType::Eq);
                (self.is_type(reference, RefType { nullable, ..tested }, !nullable && is_address), true)
            }
        }
    }

    /// Pushes whether the truth of `condition` is `when`.
    fn push_condition(&mut self, condition: Value, when: bool) {
        self.push(condition);
        if !when {
            self.visit_i32_eqz();
        }
    }

    fn test(&mut self, tested: RefType) {
        let (condition, when): (Value, bool) = self.test_top(tested);
        self.pop();
        self.push_condition(condition, when);
    }

    fn cast(&mut self, tested: RefType) {
        let (condition, when): (Value, bool) = self.test_top(tested);
        self.trap_if(condition, !when, TrapCode::CastFailure);
    }

    pub(super) fn visit_ref_test_non_null(&mut self, heap: wasmparser::HeapType) {
        self.test(RefType::non_null(heap_type(heap)));
    }

    pub(super) fn visit_ref_test_nullable(&mut self, heap: wasmparser::HeapType) {
        self.test(RefType::nullable(heap_type(heap)));
    }

    pub(super) fn visit_ref_cast_non_null(&mut self, heap: wasmparser::HeapType) {
        self.cast(RefType::non_null(heap_type(heap)));
    }

    pub(super) fn visit_ref_cast_nullable(&mut self, heap: wasmparser::HeapType) {
        self.cast(RefType::nullable(heap_type(heap)));
    }

    pub(super) fn visit_br_on_cast(&mut self, depth: u32, _: wasmparser::RefType, tested: wasmparser::RefType) {
        let (condition, when): (Value, bool) = self.test_top(reference_type(tested));
        self.push_condition(condition, when);
        self.visit_br_if(depth);
    }

    pub(super) fn visit_br_on_cast_fail(&mut self, depth: u32, _: wasmparser::RefType, tested: wasmparser::RefType) {
        let (condition, when): (Value, bool) = self.test_top(reference_type(tested));
        self.push_condition(condition, !when);
        self.visit_br_if(depth);
    }

    pub(super) fn visit_ref_as_non_null(&mut self) {
        let reference: Value = self.pop_non_null(TrapCode::NullReference);
        self.push(reference);
    }

    pub(super) fn visit_br_on_null(&mut self, depth: u32) {
        let reference: Value = self.top();
        self.visit_ref_is_null();
        self.visit_br_if(depth);
        self.push(reference);
    }

    pub(super) fn visit_br_on_non_null(&mut self, depth: u32) {
        let is_null: Value = self.is_null(self.top());
        self.push_condition(is_null, false);
        self.visit_br_if(depth);
        self.pop();
    }

    pub(super) fn visit_i31_get_u(&mut self) {
        let reference: Value = self.pop_non_null(TrapCode::NullI31);
        let bits: Value = self.emit(Operator::new(Opcode::UntagI31, I32), &[reference]);
        self.push(bits);
    }

    pub(super) fn visit_i31_get_s(&mut self) {
        self.visit_i31_get_u();
        for shift in [Opcode::Shl, Opcode::ShrS] {
            self.push_constant(I32, 1);
            self.apply::<2>(Operator::new(shift, I32));
        }
    }

    // A reference has the same bits on either side.

    pub(super) fn visit_any_convert_extern(&mut self) {}

    pub(super) fn visit_extern_convert_any(&mut self) {}
}
