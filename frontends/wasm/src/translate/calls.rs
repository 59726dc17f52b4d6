//! Calls and returns. A call's value is its first result; the others pass through the transfer area.

use shoreline_ir_core::Type::{I32, I64, Void};
use shoreline_ir_core::contract::Need;
use shoreline_ir_core::references::{HeapType, RefType};
use shoreline_ir_core::{AliasClass, CallFlags, Opcode, Operator, TrapCode, Type, Value};

use super::Function;
use super::instance::{TRANSFER, access};
use crate::FuncType;
use crate::inline::{Heat, Site};
use crate::layout::{
    CONTEXT_FUNCTIONS, CONTEXT_TRANSFER, FUNCTION_BYTES, FUNCTION_CODE, FUNCTION_CONTEXT, FUNCTION_SIGNATURE, Helper,
    slots,
};
use crate::types::{ValueType, machine_type, returned_type};

/// The encodings of two instructions.
const UNREACHABLE: u8 = 0x00;
const THROW: u8 = 0x08;

impl Function<'_> {
    /// Emits `op` on what `inputs` holds, followed by the top `count` values, which it pops.
    fn emit_call(&mut self, op: Operator, count: usize) {
        let first: usize = self.b.stack.len() - count;
        self.b.stack[first..].iter().for_each(|&argument| self.b.inputs.push(argument));
        self.b.stack.truncate(first);
        let result = self.b.builder.emit(op, &self.b.inputs);
        self.b.inputs.clear();
        if op.ty != Void {
            self.push(result);
        }
    }

    /// Calls a helper with some constants and then the top `count` values.
    pub(super) fn call_helper(&mut self, helper: Helper, result: Type, constants: &[u32], count: usize) {
        self.b.inputs.extend(constants.iter().map(|&constant| self.b.builder.constant(I32, constant.into())));
        self.emit_call(Operator::call_out(Opcode::CallHelper, result, helper as u32, CallFlags::Plain), count);
    }

    /// Calls a helper that makes an array of type `ty` from a segment, and the top two values.
    pub(super) fn call_array_maker(&mut self, helper: Helper, ty: u32, segment: u32) {
        self.b.inputs.extend([ty, segment].map(|constant| self.b.builder.constant(I32, constant.into())));
        let op: Operator = Operator::call_out(Opcode::CallHelper, Type::Ref, helper as u32, CallFlags::Plain);
        let op: Operator =
            self.declare(op, Need::Guards, Some(ValueType::Ref(RefType::non_null(HeapType::Defined(ty)))));
        self.emit_call(op, 2);
    }

    /// Pushes the results of a call after the first.
    fn load_further_results(&mut self, ty: &FuncType) {
        for (word, ty) in slots(ty.results()).skip(1) {
            let area = self.context_field(I64, CONTEXT_TRANSFER);
            let value = self.load_state(machine_type(ty), area, TRANSFER, 8 * word as u32);
            self.push(value);
        }
    }

    /// Calls code that runs in `context`, with the arguments on the stack.
    fn call_code(&mut self, code: Value, context: Value, ty: &FuncType) {
        self.b.inputs.extend([code, context]);
        self.call_function(Operator::new(Opcode::CallIndirect, returned_type(ty)), ty);
    }

    /// Emits a call that may throw.
    #[inline]
    fn call_function(&mut self, op: Operator, ty: &FuncType) {
        let op: Operator = self.declare(op, Need::Guards, ty.results().first().copied());
        self.emit_call(op, ty.params().len());
        if let Some(handler) = self.b.tries.handler() {
            self.b.builder.jump_if_thrown(handler.landing);
        }
    }

    /// The code and the context of an import.
    fn imported_function(&mut self, function: u32) -> (Value, Value) {
        let (records, record) = (self.context_field(I64, CONTEXT_FUNCTIONS), function * FUNCTION_BYTES);
        let code = self.load_fixed(I64, records, record + FUNCTION_CODE);
        (code, self.load_fixed(I64, records, record + FUNCTION_CONTEXT))
    }

    pub(super) fn visit_call(&mut self, function: u32) {
        let ty = self.info.function_type(function);
        let heat = || {
            // The last byte of the function's index has no top bit.
            let next: Option<&u8> = self.body[self.position + 1..].iter().skip_while(|&&byte| byte >= 0x80).nth(1);
            let fails: bool = matches!(next, Some(&(UNREACHABLE | THROW)));
            if fails { Heat::Cold } else { Heat::at(self.loop_depth, self.body.len()) }
        };
        if function < self.info.imported_functions {
            let (code, context) = self.imported_function(function);
            self.call_code(code, context, ty);
        } else if let Some(callee) = self.inliner.choose(function, heat, &mut self.inline_budget) {
            let first = self.b.stack.len() - ty.params().len();
            let site: Site = Site::Inner(self.b.tries.handler());
            let result = self.b.splicer.splice(&mut self.b.builder, self.inliner, callee, &self.b.stack[first..], site);
            self.b.stack.truncate(first);
            if !self.b.builder.is_reachable() {
                return;
            }
            self.b.stack.extend(result);
        } else {
            self.call_function(Operator::call(returned_type(ty), function), ty);
        }
        self.load_further_results(ty);
    }

    fn record_field(&mut self, record: Value, offset: u32) -> Value {
        self.emit(access(Opcode::LoadField, I64, AliasClass::WRITE_ONCE, offset), &[record])
    }

    /// The code and the context of the function that `record`, which is not null, stands for.
    fn record_target(&mut self, record: Value) -> (Value, Value) {
        let code = self.record_field(record, FUNCTION_CODE);
        (
            code,
            if self.local_references { self.b.builder.context() } else { self.record_field(record, FUNCTION_CONTEXT) },
        )
    }

    /// Traps unless the function of `record`, which is not null, has the type or a subtype of it.
    fn check_signature(&mut self, record: Value, type_index: u32) {
        let heap: HeapType = HeapType::Defined(type_index);
        if self.info.hierarchy[type_index].is_final {
            let expected = self.context_field(I64, self.info.hierarchy.descriptor(heap));
            let signature = self.record_field(record, FUNCTION_SIGNATURE);
            self.trap_unless(Opcode::Eq, signature, expected, TrapCode::IndirectCallTypeMismatch);
        } else {
            let fits: Value = self.is_type(record, RefType::non_null(heap), true);
            self.trap_if(fits, false, TrapCode::IndirectCallTypeMismatch);
        }
    }

    /// Pops an index, checks the function there, and gives its code and context.
    fn pop_table_function(&mut self, type_index: u32, table: u32) -> (Value, Value) {
        let (record, null) =
            (self.pop_element(table, TrapCode::UndefinedElement), self.b.builder.constant(Type::Ref, 0));
        self.trap_unless(Opcode::Ne, record, null, TrapCode::UninitializedElement);
        self.check_signature(record, type_index);
        self.record_target(record)
    }

    pub(super) fn visit_call_indirect(&mut self, type_index: u32, table: u32) {
        let ((code, context), ty) = (self.pop_table_function(type_index, table), self.info.signature(type_index));
        self.call_code(code, context, ty);
        self.load_further_results(ty);
    }

    /// Pops a reference to a function, traps if it is null, and gives the function's code and context.
    fn pop_function_reference(&mut self) -> (Value, Value) {
        let record: Value = self.pop_non_null(TrapCode::NullFunction);
        self.record_target(record)
    }

    pub(super) fn visit_call_ref(&mut self, type_index: u32) {
        let ((code, context), ty) = (self.pop_function_reference(), self.info.signature(type_index));
        self.call_code(code, context, ty);
        self.load_further_results(ty);
    }

    /// The callee leaves its further results where our caller looks for ours.
    fn tail_call_code(&mut self, (code, context): (Value, Value), ty: &FuncType) {
        self.b.inputs.extend([code, context]);
        self.emit_call(Operator::new(Opcode::TailCallIndirect, Void), ty.params().len());
    }

    pub(super) fn visit_return_call(&mut self, function: u32) {
        let ty: &FuncType = self.info.function_type(function);
        if function < self.info.imported_functions {
            let callee: (Value, Value) = self.imported_function(function);
            self.tail_call_code(callee, ty);
        } else if let Some(callee) = self.inliner.choose(function, || Heat::Unknown, &mut 0) {
            let arguments: &[Value] = &self.b.stack[self.b.stack.len() - ty.params().len()..];
            self.b.splicer.splice(&mut self.b.builder, self.inliner, callee, arguments, Site::Tail);
        } else {
            self.emit_call(Operator::numbered(Opcode::TailCall, Void, function), ty.params().len());
        }
    }

    pub(super) fn visit_return_call_indirect(&mut self, type_index: u32, table: u32) {
        let callee: (Value, Value) = self.pop_table_function(type_index, table);
        self.tail_call_code(callee, self.info.signature(type_index));
    }

    pub(super) fn visit_return_call_ref(&mut self, type_index: u32) {
        let callee: (Value, Value) = self.pop_function_reference();
        self.tail_call_code(callee, self.info.signature(type_index));
    }

    pub(super) fn visit_return(&mut self) {
        let count = self.ty.results().len();
        let first: usize = self.b.stack.len() - count;
        for (position, (word, _)) in slots(self.ty.results()).enumerate().skip(1) {
            let (value, area) = (self.b.stack[first + position], self.context_field(I64, CONTEXT_TRANSFER));
            self.store_state(area, TRANSFER, 8 * word as u32, value);
        }
        self.b.stack.truncate(first + 1);
        self.emit_call(Operator::new(Opcode::Return, Void), count.min(1));
    }
}
