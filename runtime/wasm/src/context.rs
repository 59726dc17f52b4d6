//! The block of memory through which generated code reaches its instance.

use std::cell::Cell;

/// Generated code writes globals while Rust holds a shared reference, hence the cells.
pub(crate) struct Context(Box<[Cell<u64>]>);

impl Context {
    pub fn new(size: u32) -> Context {
        Context(vec![Cell::new(0); size as usize / 8].into())
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    /// The word at a byte offset that the layout gave.
    pub fn word(&self, offset: u32) -> &Cell<u64> {
        &self.0[offset as usize / 8]
    }

    pub fn set_address(&self, offset: u32, address: usize) {
        self.word(offset).set(address as u64);
    }
}

/// What a `funcref` points to.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct FunctionRecord {
    pub code: usize,
    pub context: usize,
    /// Equal, within a store, exactly for equal function types.
    pub signature: u32,
}

const _: () = {
    use shoreline_frontend_wasm::layout::*;
    use std::mem::offset_of;
    assert!(offset_of!(FunctionRecord, code) == FUNCTION_CODE as usize);
    assert!(offset_of!(FunctionRecord, context) == FUNCTION_CONTEXT as usize);
    assert!(offset_of!(FunctionRecord, signature) == FUNCTION_SIGNATURE as usize);
    assert!(size_of::<FunctionRecord>() == FUNCTION_BYTES as usize);
};
