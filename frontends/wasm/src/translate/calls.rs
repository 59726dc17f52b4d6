//! Calls and returns. A call's value is its first result; the others pass through the transfer area.

use shoreline_ir_core::Type::{I32, I64, Void};
use shoreline_ir_core::{AliasClass, CallFlags, Opcode, Operator, TrapCode, Type, Value};

use super::Function;
use super::instance::{TRANSFER, access};
use crate::FuncType;
use crate::layout::{
    CONTEXT_FUNCTIONS, CONTEXT_TRANSFER, FUNCTION_BYTES, FUNCTION_CODE, FUNCTION_CONTEXT, FUNCTION_SIGNATURE, Helper,
    slots,
};
use crate::types::{machine_type, returned_type};

impl Function<'_> {
    /// Emits `op` on what `inputs` holds, followed by the top `count` values, which it pops.
    fn emit_call(&mut self, op: Operator, count: usize) {
        self.b.inputs.extend(self.b.stack.drain(self.b.stack.len() - count..));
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
        self.emit_call(Operator::new(Opcode::CallIndirect, returned_type(ty)), ty.params().len());
    }

    pub(super) fn visit_call(&mut self, function: u32) {
        let ty = self.info.function_type(function);
        if function < self.info.imported_functions {
            let (records, record) = (self.context_field(I64, CONTEXT_FUNCTIONS), function * FUNCTION_BYTES);
            let code = self.load_fixed(I64, records, record + FUNCTION_CODE);
            let context = self.load_fixed(I64, records, record + FUNCTION_CONTEXT);
            self.call_code(code, context, ty);
        } else if let Some(callee) = self.inliner.choose(function, self.loop_depth, &mut self.inline_budget) {
            let first = self.b.stack.len() - ty.params().len();
            let result = self.b.splicer.splice(&mut self.b.builder, self.inliner, callee, &self.b.stack[first..]);
            self.b.stack.truncate(first);
            if !self.b.builder.is_reachable() {
                return;
            }
            self.b.stack.extend(result);
        } else {
            self.emit_call(Operator::call(returned_type(ty), function), ty.params().len());
        }
        self.load_further_results(ty);
    }

    pub(super) fn visit_call_indirect(&mut self, type_index: u32, table: u32) {
        let (record, null) = (self.pop_element(table, TrapCode::UndefinedElement), self.b.builder.constant(I64, 0));
        self.trap_unless(Opcode::Ne, record, null, TrapCode::UninitializedElement);
        let field = |this: &mut Self, ty, offset| {
            this.emit(access(Opcode::LoadField, ty, AliasClass::WRITE_ONCE, offset), &[record])
        };
        let expected = self.context_field(I32, self.layout.signature(type_index));
        let signature = field(self, I32, FUNCTION_SIGNATURE);
        self.trap_unless(Opcode::Eq, signature, expected, TrapCode::IndirectCallTypeMismatch);
        let code = field(self, I64, FUNCTION_CODE);
        let context = if self.local_references { self.b.builder.context() } else { field(self, I64, FUNCTION_CONTEXT) };
        let ty = &self.info.types[type_index as usize];
        self.call_code(code, context, ty);
        self.load_further_results(ty);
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
