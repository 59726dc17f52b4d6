//! Loads from linear memory and stores to it, and how their addresses are formed.
//!
//! Memory 0, if its addresses have 32 bits, is the *guarded* one: its base stays in a register, and an access out of
//! bounds faults. Any other is reached through the context, after a comparison with its size, which the IRs share and
//! hoist like any other check. All memories are one alias class, because two imports may be the same memory.

use shoreline_ir_core::Type::{F32, F64, I32, I64, Void};
use shoreline_ir_core::Width::{S8, S16, S32, U8, U16, U32, U64};
use shoreline_ir_core::{AliasClass, Field, Opcode, Operator, TrapCode, Type, Value, Width};
use wasmparser::{MemArg, MemArgTarget};

use super::Function;
use super::instance::RUNTIME;
use crate::Limits;
use crate::layout::MEMORY_BYTES;

/// A place in a memory, ready to be loaded from or stored to.
#[derive(Clone, Copy)]
pub(super) enum Address {
    /// In the guarded memory, where the access itself traps.
    Guarded { index: Value, offset: u32 },
    /// A pointer and an offset from it, known to be in bounds.
    Checked { pointer: Value, offset: u32 },
}

impl Address {
    /// The place `bytes` further on, which must be within the bytes that the address was formed for.
    pub(super) fn plus(self, bytes: u32) -> Address {
        match self {
            Address::Guarded { index, offset } => Address::Guarded { index, offset: offset + bytes },
            Address::Checked { pointer, offset } => Address::Checked { pointer, offset: offset + bytes },
        }
    }
}

macro_rules! accesses {
    ($($visit:ident => $shape:ident($($argument:expr),*);)*) => {$(
        #[inline]
        pub(super) fn $visit(&mut self, memarg: MemArg) {
            self.$shape($($argument),*, memarg);
        }
    )*};
}

pub(super) use accesses;

impl Function<'_> {
    accesses! {
        visit_i32_load => load(I32, U32);
        visit_i64_load => load(I64, U64);
        visit_f32_load => load(F32, U32);
        visit_f64_load => load(F64, U64);
        visit_i32_load8_s => load(I32, S8);
        visit_i32_load8_u => load(I32, U8);
        visit_i32_load16_s => load(I32, S16);
        visit_i32_load16_u => load(I32, U16);
        visit_i64_load8_s => load(I64, S8);
        visit_i64_load8_u => load(I64, U8);
        visit_i64_load16_s => load(I64, S16);
        visit_i64_load16_u => load(I64, U16);
        visit_i64_load32_s => load(I64, S32);
        visit_i64_load32_u => load(I64, U32);
        visit_i32_store => store(U32);
        visit_i64_store => store(U64);
        visit_f32_store => store(U32);
        visit_f64_store => store(U64);
        visit_i32_store8 => store(U8);
        visit_i32_store16 => store(U16);
        visit_i64_store8 => store(U8);
        visit_i64_store16 => store(U16);
        visit_i64_store32 => store(U32);
    }

    pub(super) fn load(&mut self, ty: Type, width: Width, memarg: MemArg) {
        let address: Address = self.pop_address(memarg, width.bytes());
        let value: Value = self.load_from(address, ty, width);
        self.push(value);
    }

    pub(super) fn store(&mut self, width: Width, memarg: MemArg) {
        let value: Value = self.pop();
        let address: Address = self.pop_address(memarg, width.bytes());
        self.store_to(address, width, value);
    }

    /// Pops the index of an access to `bytes` bytes.
    #[inline]
    pub(super) fn pop_address(&mut self, memarg: MemArg, bytes: u32) -> Address {
        let index: Value = self.pop();
        self.address(memory_of(memarg), index, memarg.offset, bytes)
    }

    #[inline]
    pub(super) fn address(&mut self, memory: u32, index: Value, offset: u64, bytes: u32) -> Address {
        if memory == self.guarded_memory {
            return Address::Guarded { index, offset: offset as u32 };
        }
        self.checked_address(memory, index, offset, bytes)
    }

    /// Demands `index <= size - (offset + bytes)`. Unlike a sum with the index, the right side cannot wrap around,
    /// and it does not change in a loop.
    #[inline(never)]
    fn checked_address(&mut self, memory: u32, index: Value, offset: u64, bytes: u32) -> Address {
        let Limits { minimum, maximum } = self.info.memories[memory as usize].limits;
        let least_size: u64 = minimum.saturating_mul(1 << 16);
        let size: Value = if maximum == Some(minimum) {
            self.b.builder.constant(I64, least_size)
        } else {
            let record: Value = self.context_field(I64, self.layout.memory(memory));
            self.load_state(I64, record, RUNTIME, MEMORY_BYTES)
        };
        let end: u64 = offset.saturating_add(bytes.into());
        let reach: Value = self.b.builder.constant(I64, end);
        if end > least_size {
            self.trap_unless(Opcode::LeU, reach, size, TrapCode::MemoryOutOfBounds);
        }
        let last: Value = self.emit(Operator::new(Opcode::Sub, I64), &[size, reach]);
        let index: Value = self.widen(index);
        self.trap_unless(Opcode::LeU, index, last, TrapCode::MemoryOutOfBounds);

        let base: Value = self.context_field(I64, self.layout.memory_base(memory));
        let pointer: Value = self.emit(Operator::new(Opcode::Add, I64), &[base, index]);
        if end <= Field::MAX_OFFSET.into() {
            return Address::Checked { pointer, offset: offset as u32 };
        }
        let offset: Value = self.b.builder.constant(I64, offset);
        Address::Checked { pointer: self.emit(Operator::new(Opcode::Add, I64), &[pointer, offset]), offset: 0 }
    }

    /// An unsigned integer as an `I64`.
    pub(super) fn widen(&mut self, value: Value) -> Value {
        if self.type_of(value) == I64 { value } else { self.emit(Operator::new(Opcode::ExtendU, I64), &[value]) }
    }

    #[inline(always)]
    pub(super) fn load_from(&mut self, address: Address, ty: Type, width: Width) -> Value {
        let (op, input): (Operator, Value) = match address {
            Address::Guarded { index, offset } => (Operator::load(ty, width, offset), index),
            Address::Checked { pointer, offset } => (raw_access(Opcode::LoadField, ty, width, offset), pointer),
        };
        self.emit(op, &[input])
    }

    #[inline(always)]
    pub(super) fn store_to(&mut self, address: Address, width: Width, value: Value) {
        let (op, input): (Operator, Value) = match address {
            Address::Guarded { index, offset } => (Operator::store(width, offset), index),
            Address::Checked { pointer, offset } => (raw_access(Opcode::StoreState, Void, width, offset), pointer),
        };
        self.emit(op, &[input, value]);
    }
}

#[inline]
pub(super) fn memory_of(memarg: MemArg) -> u32 {
    match memarg.target {
        MemArgTarget::Memory(index) => index,
        MemArgTarget::Array(_) => unreachable!("validation refuses multibyte array access"),
    }
}

fn raw_access(opcode: Opcode, ty: Type, width: Width, offset: u32) -> Operator {
    Operator::access(opcode, ty, Field { class: AliasClass::LINEAR_MEMORY, offset, width })
}
