//! Globals, tables and references, as accesses through the context.

use shoreline_ir_core::Type::{I32, I64, Void};
use shoreline_ir_core::contract::Need;
use shoreline_ir_core::{AliasClass, Field, Opcode, Operator, TrapCode, Type, Value, Width};

use super::Function;
use super::objects::Region;
use crate::Constant;
use crate::layout::{CONTEXT_FUNCTIONS, FUNCTION_BYTES, Helper, TABLE_ELEMENTS, TABLE_LENGTH};
use crate::types::machine_type;

/// The tables and the sizes of the memories, which only calls change.
pub(super) const RUNTIME: AliasClass = AliasClass::nth(0);
pub(super) const TRANSFER: AliasClass = AliasClass::nth(1);
/// One class for all of them, since two imports may be the same global.
const IMPORTED_GLOBALS: AliasClass = AliasClass::nth(2);
const FIRST_OWN_GLOBAL: u32 = 3;

/// An access to a whole value of type `ty`.
pub(super) fn access(opcode: Opcode, ty: Type, class: AliasClass, offset: u32) -> Operator {
    let result = if opcode == Opcode::StoreState { Void } else { ty };
    Operator::access(opcode, result, Field { class, offset, width: Width::of(ty) })
}

impl Function<'_> {
    pub(super) fn load_fixed(&mut self, ty: Type, base: Value, offset: u32) -> Value {
        self.emit(access(Opcode::LoadFixed, ty, AliasClass::WRITE_ONCE, offset), &[base])
    }

    pub(super) fn context_field(&mut self, ty: Type, offset: u32) -> Value {
        let context = self.b.builder.context();
        self.load_fixed(ty, context, offset)
    }

    pub(super) fn load_state(&mut self, ty: Type, base: Value, class: AliasClass, offset: u32) -> Value {
        self.emit(access(Opcode::LoadState, ty, class, offset), &[base])
    }

    pub(super) fn store_state(&mut self, base: Value, class: AliasClass, offset: u32, value: Value) {
        self.emit(access(Opcode::StoreState, self.type_of(value), class, offset), &[base, value]);
    }

    pub(super) fn trap_unless(&mut self, comparison: Opcode, left: Value, right: Value, code: TrapCode) {
        let holds = self.emit(Operator::compare(comparison, self.type_of(left)), &[left, right]);
        self.emit(Operator::trapping(Opcode::TrapIf, code).negate_if(true), &[holds]);
    }

    /// The base, class and offset of a mutable global.
    fn variable(&mut self, index: u32) -> (Value, AliasClass, u32) {
        let (global, offset) = (&self.info.globals[index as usize], self.layout.global(index));
        let class: AliasClass = match global.initial {
            None => IMPORTED_GLOBALS,
            Some(_) if self.info.uses_gc => self.class_of(Region::Global(index)),
            Some(_) => AliasClass::nth(FIRST_OWN_GLOBAL + index),
        };
        if global.is_indirect() {
            (self.context_field(I64, offset), class, 0)
        } else {
            (self.b.builder.context(), class, offset)
        }
    }

    fn load_global(&mut self, index: u32, load: Operator, base: Value) -> Value {
        let load: Operator = self.declare(load, Need::Guards, Some(self.info.globals[index as usize].ty.content));
        self.emit(load, &[base])
    }

    pub(super) fn visit_global_get(&mut self, index: u32) {
        let global = &self.info.globals[index as usize];
        let ty = machine_type(global.ty.content);
        let value = match global.initial {
            _ if global.ty.mutable => {
                let (base, class, offset) = self.variable(index);
                self.load_global(index, access(Opcode::LoadState, ty, class, offset), base)
            }
            Some(Constant::Bits(bits)) => self.b.builder.constant(ty, bits),
            Some(Constant::Vector(bytes)) => self.b.builder.vector(u128::from_le_bytes(bytes)),
            _ if global.is_indirect() => {
                let address: Value = self.context_field(I64, self.layout.global(index));
                self.load_global(index, access(Opcode::LoadFixed, ty, AliasClass::WRITE_ONCE, 0), address)
            }
            _ => {
                let (context, offset): (Value, u32) = (self.b.builder.context(), self.layout.global(index));
                self.load_global(index, access(Opcode::LoadFixed, ty, AliasClass::WRITE_ONCE, offset), context)
            }
        };
        self.push(value);
    }

    pub(super) fn visit_global_set(&mut self, index: u32) {
        let (value, (base, class, offset)) = (self.pop(), self.variable(index));
        self.store_state(base, class, offset, value);
    }

    pub(super) fn visit_ref_func(&mut self, function: u32) {
        let records = self.context_field(I64, CONTEXT_FUNCTIONS);
        self.push(records);
        self.push_constant(I64, (function * FUNCTION_BYTES).into());
        self.apply::<2>(Operator::new(Opcode::Add, I64));
        self.apply::<1>(Operator::convert(Opcode::Bitcast, I64, Type::Ref));
    }

    fn table_field(&mut self, table: u32, ty: Type, offset: u32) -> Value {
        let record = self.context_field(I64, self.layout.table(table));
        self.load_state(ty, record, RUNTIME, offset)
    }

    fn table_length(&mut self, table: u32) -> Value {
        match self.info.tables[table as usize].fixed_length() {
            Some(length) => self.b.builder.constant(I32, length),
            None => self.table_field(table, I32, TABLE_LENGTH),
        }
    }

    /// Makes an `I32` of the table index or count that lies `depth` values below the top of the stack. One that does not
    /// fit becomes the largest, which is as much out of bounds.
    #[inline]
    pub(super) fn narrow_index(&mut self, depth: usize) {
        let position: usize = self.b.stack.len() - 1 - depth;
        let index: Value = self.b.stack[position];
        if self.type_of(index) == I64 {
            let largest: Value = self.b.builder.constant(I64, u32::MAX.into());
            let fits: Value = self.emit(Operator::compare(Opcode::LtU, I64), &[index, largest]);
            let bounded: Value = self.emit(Operator::new(Opcode::Select, I64), &[fits, index, largest]);
            self.b.stack[position] = self.emit(Operator::new(Opcode::Wrap, I32), &[bounded]);
        }
    }

    /// Pops an index, and loads that element or traps with `code`.
    pub(super) fn pop_element(&mut self, table: u32, code: TrapCode) -> Value {
        self.narrow_index(0);
        let (index, length) = (self.pop(), self.table_length(table));
        self.trap_unless(Opcode::LtU, index, length, code);
        let elements = match self.info.tables[table as usize].fixed_length() {
            Some(_) => self.context_field(I64, self.layout.table(table)),
            None => self.table_field(table, I64, TABLE_ELEMENTS),
        };
        self.emit(access(Opcode::LoadElement, Type::Ref, RUNTIME, 0), &[elements, index])
    }

    pub(super) fn visit_table_get(&mut self, table: u32) {
        let element = self.pop_element(table, TrapCode::TableOutOfBounds);
        self.push(element);
    }

    /// A fill of one element. The instruction is rare, and a call keeps its order among operations that may trap.
    pub(super) fn visit_table_set(&mut self, table: u32) {
        self.push_constant(I32, 1);
        self.visit_table_fill(table);
    }

    pub(super) fn visit_table_size(&mut self, table: u32) {
        let length = self.table_length(table);
        self.push(length);
        self.extend_size(self.info.tables[table as usize].ty.is_64);
    }

    pub(super) fn visit_table_grow(&mut self, table: u32) {
        self.narrow_index(0);
        self.call_helper(Helper::TableGrow, I32, &[table], 2);
        self.extend_size(self.info.tables[table as usize].ty.is_64);
    }

    pub(super) fn visit_table_fill(&mut self, table: u32) {
        self.narrow_index(2);
        self.narrow_index(0);
        self.call_helper(Helper::TableFill, Void, &[table], 3);
    }

    pub(super) fn visit_table_copy(&mut self, target: u32, source: u32) {
        (0..3).for_each(|depth| self.narrow_index(depth));
        self.call_helper(Helper::TableCopy, Void, &[target, source], 3);
    }

    pub(super) fn visit_table_init(&mut self, segment: u32, table: u32) {
        self.narrow_index(2);
        self.call_helper(Helper::TableInit, Void, &[table, segment], 3);
    }

    pub(super) fn visit_elem_drop(&mut self, segment: u32) {
        self.call_helper(Helper::ElementDrop, Void, &[segment], 0);
    }
}
