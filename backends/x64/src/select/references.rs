//! Tests of WebAssembly's references, on the bits that [`shoreline_ir_core::layout::reference`] describes.
//!
//! A null check has no test and no jump. Reading through null faults, and the runtime gives the fault the trap of the last
//! site before it. If the code goes on to an access through the reference, with nothing between that could be seen or could
//! trap in another way, the check is only such a site. Otherwise it reads a byte of the object itself.

use shoreline_backend_common::lir::SlotSet;
use shoreline_ir_core::layout::reference::{I31_TAG, NULL_PAGE, display_entry};
use shoreline_ir_core::references::{HeapType, RefType};
use shoreline_ir_core::{Opcode, Operator, TrapCode, Type, Value, Width};

use super::Selector;
use crate::lir::{BASE, Cond, INDEX, Inst, NoAddress, Op, RIGHT, Test};

/// How many instructions after a null check are searched for the access.
const WINDOW: usize = 4;

impl Selector<'_> {
    pub(super) fn trap_if(&mut self, value: Value, op: Operator) -> Inst {
        let (condition, code): (Value, TrapCode) = (self.input(value, 0), op.trap());
        // With the other codes, the reference may be an `i31` or the host's.
        let is_object: bool = matches!(code, TrapCode::NullStruct | TrapCode::NullArray | TrapCode::NullFunction);
        if is_object && !op.is_negated() && self.code.opcode(condition) == Opcode::IsNull {
            let reference: Value = self.input(condition, 0);
            let mut inst = Inst::new(Op::NullCheck(code), Type::Void, Value::NONE);
            if !self.is_accessed_next(reference) {
                inst.uses[BASE] = reference;
            }
            return inst;
        }
        let mut inst: Inst = self.conditional(Op::TrapIf(code), condition, op.is_negated());
        if inst.test == Test::Descriptor(NoAddress::Fails)
            && op.is_negated()
            && self.code.opcode(condition) == Opcode::IsType
            && self.code.operator(condition).tests_address()
        {
            inst.test = Test::Descriptor(NoAddress::Faults);
        }
        inst
    }

    /// The instructions that follow are the last selected. The block's terminator is among them, and ends the search.
    fn is_accessed_next(&self, reference: Value) -> bool {
        for inst in self.lir.insts.iter().rev().take(WINDOW) {
            let is_plain: bool = matches!(inst.op, Op::Load | Op::Alu(_));
            if inst.uses[BASE] == reference {
                return (is_plain || matches!(inst.op, Op::Store | Op::Modify(_) | Op::TrapIf(_) | Op::Branch))
                    && inst.uses[INDEX] == Value::NONE
                    && (0..NULL_PAGE as i32 - 16).contains(&inst.disp);
            }
            // Only an access to linear memory has its base already, or wraps.
            if !is_plain || inst.regs[BASE].is_some() || inst.wraps {
                break;
            }
        }
        false
    }

    /// Makes `inst` test an `IsNull` or `IsType`.
    pub(super) fn reference_test(&mut self, inst: &mut Inst, value: Value, may_fuse: bool) {
        let RefType { nullable, heap } = self.code.operator(value).tested_type();
        let reference: Value = self.input(value, 0);
        let (cond, bound): (Cond, Option<u64>) = match heap {
            HeapType::Struct | HeapType::Array | HeapType::Defined(_) => {
                let types = &self.unit.types;
                let is_final: bool = matches!(heap, HeapType::Defined(index) if types[index].is_final);
                let entry: u32 = if is_final { 0 } else { display_entry(types.depth(heap)) };
                let no_address: NoAddress = if nullable { NoAddress::PassesIfNull } else { NoAddress::Fails };
                inst.set_descriptor_test(no_address, types.descriptor(heap), entry);
                (Cond::EQUAL, None)
            }
            // Read as signed, everything but the host's numbers is at least the tag. Read as unsigned, only an `i31` is.
            HeapType::Eq if nullable => (Cond::GREATER_OR_EQUAL, Some(I31_TAG)),
            HeapType::I31 if !nullable => (Cond::ABOVE_OR_EQUAL, Some(I31_TAG)),
            HeapType::Eq => {
                inst.test = Test::NullOrHost;
                (Cond::GREATER_OR_EQUAL, None)
            }
            HeapType::I31 => {
                inst.test = Test::NullOrI31;
                (Cond::ABOVE_OR_EQUAL, None)
            }
            // What is left is the top of a tree, or its bottom. Nothing is below zero, read as unsigned.
            _ if heap.is_bottom() => (if nullable { Cond::EQUAL } else { Cond::BELOW }, Some(0)),
            _ => (if nullable { Cond::ABOVE_OR_EQUAL } else { Cond::NOT_EQUAL }, Some(0)),
        };
        (inst.width, inst.cond) = (Width::U64, cond);
        match bound {
            Some(bound) => self.compare_with_immediate(inst, reference, bound as i32, may_fuse),
            None => {
                inst.uses[RIGHT] = reference;
                inst.from_home = SlotSet::EMPTY;
            }
        }
    }
}
