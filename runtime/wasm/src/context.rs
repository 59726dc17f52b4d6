//! The block of memory through which generated code reaches its instance.

use std::cell::Cell;

use shoreline_ir_core::layout::CURSOR_BYTES;
use shoreline_runtime_heap::Cursors;

use crate::types::Descriptor;

const _: () = assert!(size_of::<Cursors>() == CURSOR_BYTES as usize);

/// Generated code writes globals while Rust holds a shared reference, hence the cells.
pub(crate) struct Context(Box<[Cell<u64>]>);

impl Context {
    pub fn new(size: u32) -> Context {
        Context(vec![Cell::new(0); (CURSOR_BYTES + size) as usize / 8].into())
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize + CURSOR_BYTES as usize
    }

    /// All of it, but the cursors that lie before its address.
    pub fn words(&self) -> &[Cell<u64>] {
        &self.0[CURSOR_BYTES as usize / 8..]
    }

    pub fn with_cursors<T>(&self, work: impl FnOnce(&mut Cursors) -> T) -> T {
        let place: *mut Cursors = self.0.as_ptr().cast_mut().cast();
        // SAFETY: cursors are words, which start as zero. Nothing else in Rust looks at these, and no `work` comes here again.
        work(unsafe { &mut *place })
    }

    /// The word at a byte offset that the layout gave.
    pub fn word(&self, offset: u32) -> &Cell<u64> {
        &self.words()[offset as usize / 8]
    }

    pub fn set_address(&self, offset: u32, address: usize) {
        self.word(offset).set(address as u64);
    }
}

/// What a `funcref` points to.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct FunctionRecord {
    pub signature: Descriptor,
    pub code: usize,
    pub context: usize,
}

const _: () = {
    use shoreline_frontend_wasm::layout::*;
    use std::mem::offset_of;
    assert!(offset_of!(FunctionRecord, code) == FUNCTION_CODE as usize);
    assert!(offset_of!(FunctionRecord, context) == FUNCTION_CONTEXT as usize);
    assert!(offset_of!(FunctionRecord, signature) == FUNCTION_SIGNATURE as usize);
    assert!(size_of::<FunctionRecord>() == FUNCTION_BYTES as usize);
};
