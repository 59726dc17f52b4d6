//! Atomic instructions. A store and its memories never leave their thread, so nothing can come between a load and the
//! store after it: each instruction is a check of alignment, and then plain accesses.

use shoreline_ir_core::Opcode::{self, Add, And, Or, Sub, Xor};
use shoreline_ir_core::Type::{I32, I64};
use shoreline_ir_core::Width::{U8, U16, U32, U64};
use shoreline_ir_core::{Operator, TrapCode, Type, Value, Width};
use wasmparser::MemArg;

use super::Function;
use super::memory::{Address, accesses, memory_of};
use crate::layout::Helper;

impl Function<'_> {
    accesses! {
        visit_i32_atomic_load => atomic_load(I32, U32);
        visit_i32_atomic_load8_u => atomic_load(I32, U8);
        visit_i32_atomic_load16_u => atomic_load(I32, U16);
        visit_i64_atomic_load => atomic_load(I64, U64);
        visit_i64_atomic_load8_u => atomic_load(I64, U8);
        visit_i64_atomic_load16_u => atomic_load(I64, U16);
        visit_i64_atomic_load32_u => atomic_load(I64, U32);
        visit_i32_atomic_store => atomic_store(U32);
        visit_i32_atomic_store8 => atomic_store(U8);
        visit_i32_atomic_store16 => atomic_store(U16);
        visit_i64_atomic_store => atomic_store(U64);
        visit_i64_atomic_store8 => atomic_store(U8);
        visit_i64_atomic_store16 => atomic_store(U16);
        visit_i64_atomic_store32 => atomic_store(U32);
        visit_i32_atomic_rmw_add => modify(Add, U32);
        visit_i32_atomic_rmw8_add_u => modify(Add, U8);
        visit_i32_atomic_rmw16_add_u => modify(Add, U16);
        visit_i64_atomic_rmw_add => modify(Add, U64);
        visit_i64_atomic_rmw8_add_u => modify(Add, U8);
        visit_i64_atomic_rmw16_add_u => modify(Add, U16);
        visit_i64_atomic_rmw32_add_u => modify(Add, U32);
        visit_i32_atomic_rmw_sub => modify(Sub, U32);
        visit_i32_atomic_rmw8_sub_u => modify(Sub, U8);
        visit_i32_atomic_rmw16_sub_u => modify(Sub, U16);
        visit_i64_atomic_rmw_sub => modify(Sub, U64);
        visit_i64_atomic_rmw8_sub_u => modify(Sub, U8);
        visit_i64_atomic_rmw16_sub_u => modify(Sub, U16);
        visit_i64_atomic_rmw32_sub_u => modify(Sub, U32);
        visit_i32_atomic_rmw_and => modify(And, U32);
        visit_i32_atomic_rmw8_and_u => modify(And, U8);
        visit_i32_atomic_rmw16_and_u => modify(And, U16);
        visit_i64_atomic_rmw_and => modify(And, U64);
        visit_i64_atomic_rmw8_and_u => modify(And, U8);
        visit_i64_atomic_rmw16_and_u => modify(And, U16);
        visit_i64_atomic_rmw32_and_u => modify(And, U32);
        visit_i32_atomic_rmw_or => modify(Or, U32);
        visit_i32_atomic_rmw8_or_u => modify(Or, U8);
        visit_i32_atomic_rmw16_or_u => modify(Or, U16);
        visit_i64_atomic_rmw_or => modify(Or, U64);
        visit_i64_atomic_rmw8_or_u => modify(Or, U8);
        visit_i64_atomic_rmw16_or_u => modify(Or, U16);
        visit_i64_atomic_rmw32_or_u => modify(Or, U32);
        visit_i32_atomic_rmw_xor => modify(Xor, U32);
        visit_i32_atomic_rmw8_xor_u => modify(Xor, U8);
        visit_i32_atomic_rmw16_xor_u => modify(Xor, U16);
        visit_i64_atomic_rmw_xor => modify(Xor, U64);
        visit_i64_atomic_rmw8_xor_u => modify(Xor, U8);
        visit_i64_atomic_rmw16_xor_u => modify(Xor, U16);
        visit_i64_atomic_rmw32_xor_u => modify(Xor, U32);
        visit_i32_atomic_rmw_xchg => exchange(U32);
        visit_i32_atomic_rmw8_xchg_u => exchange(U8);
        visit_i32_atomic_rmw16_xchg_u => exchange(U16);
        visit_i64_atomic_rmw_xchg => exchange(U64);
        visit_i64_atomic_rmw8_xchg_u => exchange(U8);
        visit_i64_atomic_rmw16_xchg_u => exchange(U16);
        visit_i64_atomic_rmw32_xchg_u => exchange(U32);
        visit_i32_atomic_rmw_cmpxchg => compare_exchange(U32);
        visit_i32_atomic_rmw8_cmpxchg_u => compare_exchange(U8);
        visit_i32_atomic_rmw16_cmpxchg_u => compare_exchange(U16);
        visit_i64_atomic_rmw_cmpxchg => compare_exchange(U64);
        visit_i64_atomic_rmw8_cmpxchg_u => compare_exchange(U8);
        visit_i64_atomic_rmw16_cmpxchg_u => compare_exchange(U16);
        visit_i64_atomic_rmw32_cmpxchg_u => compare_exchange(U32);
        visit_memory_atomic_wait32 => wait(U32);
        visit_memory_atomic_wait64 => wait(U64);
    }

    /// Combines `value` with a constant of its type.
    pub(super) fn with_constant(&mut self, opcode: Opcode, value: Value, bits: u64) -> Value {
        let ty: Type = self.type_of(value);
        let constant: Value = self.b.builder.constant(ty, bits);
        self.emit(Operator::new(opcode, ty), &[value, constant])
    }

    fn pop_aligned_address(&mut self, memarg: MemArg, width: Width) -> Address {
        let index: Value = self.pop();
        if width != U8 {
            let mask: u64 = u64::from(width.bytes()) - 1;
            let low_bits: Value = self.with_constant(And, index, mask);
            let wanted: Value = self.b.builder.constant(self.type_of(index), memarg.offset.wrapping_neg() & mask);
            self.trap_unless(Opcode::Eq, low_bits, wanted, TrapCode::UnalignedAtomic);
        }
        self.address(memory_of(memarg), index, memarg.offset, width.bytes())
    }

    /// Replaces the index on the stack with what the memory holds there, and also returns that and its address.
    fn atomic_load(&mut self, ty: Type, width: Width, memarg: MemArg) -> (Address, Value) {
        let address: Address = self.pop_aligned_address(memarg, width);
        let value: Value = self.load_from(address, ty, width);
        self.push(value);
        (address, value)
    }

    fn atomic_store(&mut self, width: Width, memarg: MemArg) {
        let value: Value = self.pop();
        let address: Address = self.pop_aligned_address(memarg, width);
        self.store_to(address, width, value);
    }

    fn modify(&mut self, opcode: Opcode, width: Width, memarg: MemArg) {
        let operand: Value = self.pop();
        let ty: Type = self.type_of(operand);
        let (address, old) = self.atomic_load(ty, width, memarg);
        let new: Value = self.emit(Operator::new(opcode, ty), &[old, operand]);
        self.store_to(address, width, new);
    }

    fn exchange(&mut self, width: Width, memarg: MemArg) {
        let new: Value = self.pop();
        let (address, _) = self.atomic_load(self.type_of(new), width, memarg);
        self.store_to(address, width, new);
    }

    fn compare_exchange(&mut self, width: Width, memarg: MemArg) {
        let [expected, replacement] = self.pop_array();
        let ty: Type = self.type_of(expected);
        let (address, old) = self.atomic_load(ty, width, memarg);
        let expected: Value = self.with_constant(And, expected, width.mask());
        let is_equal: Value = self.emit(Operator::compare(Opcode::Eq, ty), &[old, expected]);
        let new: Value = self.emit(Operator::new(Opcode::Select, ty), &[is_equal, replacement, old]);
        self.store_to(address, width, new);
    }

    fn wait(&mut self, width: Width, memarg: MemArg) {
        let [expected, timeout] = self.pop_array();
        let ty: Type = self.type_of(expected);
        self.atomic_load(ty, width, memarg);
        if !self.info.memories[memory_of(memarg) as usize].is_shared {
            self.emit(Operator::trapping(Opcode::Trap, TrapCode::WaitOnUnsharedMemory), &[]);
            return;
        }
        self.push(expected);
        self.apply::<2>(Operator::compare(Opcode::Eq, ty));
        self.push(timeout);
        self.call_helper(Helper::Wait, I32, &[], 2);
    }

    /// Nobody can be waiting, but the address must be good.
    pub(super) fn visit_memory_atomic_notify(&mut self, memarg: MemArg) {
        self.pop();
        self.atomic_load(I32, U32, memarg);
        self.pop();
        self.push_constant(I32, 0);
    }

    pub(super) fn visit_atomic_fence(&mut self, _: wasmparser::Ordering) {}
}
