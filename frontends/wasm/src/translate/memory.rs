//! Linear memory.

use shoreline_ir_core::Type::{F32, F64, I32, I64};
use shoreline_ir_core::Width::{S8, S16, S32, U8, U16, U32, U64};
use shoreline_ir_core::{Operator, Type, Value, Width};
use wasmparser::MemArg;

use super::Function;
use super::instance::RUNTIME;
use crate::layout::{CONTEXT_MEMORY, Helper, MEMORY_PAGES};

/// A copy or fill of a constant size up to this becomes loads and stores. Compilers use them to move structures.
const MAX_EXPANDED_BYTES: u32 = 64;

macro_rules! accesses {
    ($($visit:ident => $shape:ident($($argument:expr),*);)*) => {$(
        #[inline]
        pub(super) fn $visit(&mut self, memory: MemArg) {
            self.$shape($($argument),*, memory.offset as u32);
        }
    )*};
}

/// Covers `bytes` with accesses of one width, which may overlap. The highest comes first: if that store is in bounds
/// they all are, so a trap leaves memory untouched, as the bulk instructions must.
fn pieces(bytes: u32) -> (Type, Width, impl Iterator<Item = u32> + Clone) {
    let width = [U64, U32, U16].into_iter().find(|width| width.bytes() <= bytes).unwrap_or(U8);
    let offsets = (0..bytes.div_ceil(width.bytes())).rev().map(move |i| (i * width.bytes()).min(bytes - width.bytes()));
    (if width == U64 { I64 } else { I32 }, width, offsets)
}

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

    fn load(&mut self, ty: Type, width: Width, offset: u32) {
        self.apply::<1>(Operator::load(ty, width, offset));
    }

    fn store(&mut self, width: Width, offset: u32) {
        let inputs = self.pop_array::<2>();
        self.emit(Operator::store(width, offset), &inputs);
    }

    pub(super) fn visit_memory_size(&mut self, _: u32) {
        let memory = self.context_field(I64, CONTEXT_MEMORY);
        let pages = self.load_state(I32, memory, RUNTIME, MEMORY_PAGES);
        self.push(pages);
    }

    pub(super) fn visit_memory_grow(&mut self, _: u32) {
        self.call_helper(Helper::MemoryGrow, I32, &[], 1);
    }

    fn constant(&self, value: Value) -> Option<u64> {
        self.b.builder.function().code.constant(value)
    }

    /// The size on top of the stack, if it is constant and small.
    fn small_size(&self) -> Option<u32> {
        self.constant(*self.b.stack.last()?).map(|bytes| bytes as u32).filter(|b| (1..=MAX_EXPANDED_BYTES).contains(b))
    }

    pub(super) fn visit_memory_copy(&mut self, _: u32, _: u32) {
        let Some(bytes) = self.small_size() else { return self.call_helper(Helper::MemoryCopy, Type::Void, &[], 3) };
        let ([to, from, _], (ty, width, offsets)) = (self.pop_array(), pieces(bytes));
        // Everything is read before anything is written, since the ranges may overlap.
        let mut values = [Value::NONE; MAX_EXPANDED_BYTES as usize / 8];
        for (value, offset) in values.iter_mut().zip(offsets.clone()) {
            *value = self.emit(Operator::load(ty, width, offset), &[from]);
        }
        for (value, offset) in values.into_iter().zip(offsets) {
            self.emit(Operator::store(width, offset), &[to, value]);
        }
    }

    pub(super) fn visit_memory_fill(&mut self, _: u32) {
        let Some((bytes, byte)) = self.small_size().zip(self.constant(self.b.stack[self.b.stack.len() - 2])) else {
            return self.call_helper(Helper::MemoryFill, Type::Void, &[], 3);
        };
        let ([to, _, _], (ty, width, offsets)) = (self.pop_array(), pieces(bytes));
        let pattern = self.b.builder.constant(ty, u64::from_le_bytes([byte as u8; 8]) & width.mask());
        for offset in offsets {
            self.emit(Operator::store(width, offset), &[to, pattern]);
        }
    }

    pub(super) fn visit_memory_init(&mut self, segment: u32, _: u32) {
        self.call_helper(Helper::MemoryInit, Type::Void, &[segment], 3);
    }

    pub(super) fn visit_data_drop(&mut self, segment: u32) {
        self.call_helper(Helper::DataDrop, Type::Void, &[segment], 0);
    }
}
