//! The instructions on a memory as a whole, or on a range of it.

use shoreline_ir_core::Type::{I32, I64, Void};
use shoreline_ir_core::Width::{U8, U16, U32, U64};
use shoreline_ir_core::{Opcode, Operator, Type, Value, Width};

use super::Function;
use super::instance::RUNTIME;
use super::memory::Address;
use crate::layout::{CONTEXT_MEMORY, Helper, MEMORY_PAGES};

/// A copy or fill of a constant size up to this becomes loads and stores. Compilers use them to move structures.
const MAX_EXPANDED_BYTES: u32 = 64;

/// Covers `bytes` with accesses of one width, which may overlap. The highest comes first: if that store is in bounds
/// they all are, so a trap leaves memory untouched, as the bulk instructions must.
fn pieces(bytes: u32) -> (Type, Width, impl Iterator<Item = u32> + Clone) {
    let width = [U64, U32, U16].into_iter().find(|width| width.bytes() <= bytes).unwrap_or(U8);
    let offsets = (0..bytes.div_ceil(width.bytes())).rev().map(move |i| (i * width.bytes()).min(bytes - width.bytes()));
    (if width == U64 { I64 } else { I32 }, width, offsets)
}

impl Function<'_> {
    /// Calls a helper that takes each of the top `count` values as an `I64`.
    fn call_wide_helper(&mut self, helper: Helper, result: Type, constants: &[u32], count: usize) {
        for position in self.b.stack.len() - count..self.b.stack.len() {
            self.b.stack[position] = self.widen(self.b.stack[position]);
        }
        self.call_helper(helper, result, constants, count);
    }

    /// Gives the size on top of the stack, or -1, the type of a memory's or table's indices. Sizes are below 2^31.
    pub(super) fn extend_size(&mut self, is_64: bool) {
        if is_64 {
            self.apply::<1>(Operator::new(Opcode::ExtendS, I64));
        }
    }

    pub(super) fn visit_memory_size(&mut self, memory: u32) {
        let record: Value =
            self.context_field(I64, if memory == 0 { CONTEXT_MEMORY } else { self.layout.memory(memory) });
        let pages: Value = self.load_state(I32, record, RUNTIME, MEMORY_PAGES);
        self.push(pages);
        self.extend_size(self.info.memories[memory as usize].is_64);
    }

    pub(super) fn visit_memory_grow(&mut self, memory: u32) {
        if memory == self.guarded_memory {
            return self.call_helper(Helper::MemoryGrow, I32, &[], 1);
        }
        self.call_wide_helper(Helper::AnyMemoryGrow, I32, &[memory], 1);
        self.extend_size(self.info.memories[memory as usize].is_64);
    }

    pub(super) fn constant(&self, value: Value) -> Option<u64> {
        self.b.builder.function().code.constant(value)
    }

    /// The size on top of the stack, if it is constant and small.
    fn small_size(&self) -> Option<u32> {
        let bytes: u64 = self.constant(*self.b.stack.last()?)?;
        u32::try_from(bytes).ok().filter(|bytes| (1..=MAX_EXPANDED_BYTES).contains(bytes))
    }

    pub(super) fn visit_memory_copy(&mut self, target: u32, source: u32) {
        let Some(bytes) = self.small_size() else {
            if [target, source] == [self.guarded_memory; 2] {
                return self.call_helper(Helper::MemoryCopy, Void, &[], 3);
            }
            return self.call_wide_helper(Helper::AnyMemoryCopy, Void, &[target, source], 3);
        };
        let [to, from, _] = self.pop_array();
        let (ty, width, offsets) = pieces(bytes);
        let (to, from): (Address, Address) = (self.address(target, to, 0, bytes), self.address(source, from, 0, bytes));
        // Everything is read before anything is written, since the ranges may overlap.
        let mut values = [Value::NONE; MAX_EXPANDED_BYTES as usize / 8];
        for (value, offset) in values.iter_mut().zip(offsets.clone()) {
            *value = self.load_from(from.plus(offset), ty, width);
        }
        for (value, offset) in values.into_iter().zip(offsets) {
            self.store_to(to.plus(offset), width, value);
        }
    }

    pub(super) fn visit_memory_fill(&mut self, memory: u32) {
        let Some((bytes, byte)) = self.small_size().zip(self.constant(self.b.stack[self.b.stack.len() - 2])) else {
            if memory == self.guarded_memory {
                return self.call_helper(Helper::MemoryFill, Void, &[], 3);
            }
            return self.call_wide_helper(Helper::AnyMemoryFill, Void, &[memory], 3);
        };
        let [to, _, _] = self.pop_array();
        let (ty, width, offsets) = pieces(bytes);
        let to: Address = self.address(memory, to, 0, bytes);
        let pattern: Value = self.b.builder.constant(ty, u64::from_le_bytes([byte as u8; 8]) & width.mask());
        for offset in offsets {
            self.store_to(to.plus(offset), width, pattern);
        }
    }

    pub(super) fn visit_memory_init(&mut self, segment: u32, memory: u32) {
        if memory == self.guarded_memory {
            return self.call_helper(Helper::MemoryInit, Void, &[segment], 3);
        }
        self.call_wide_helper(Helper::AnyMemoryInit, Void, &[memory, segment], 3);
    }

    pub(super) fn visit_data_drop(&mut self, segment: u32) {
        self.call_helper(Helper::DataDrop, Void, &[segment], 0);
    }
}
