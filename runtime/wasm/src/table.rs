//! Tables of references.

use std::mem::offset_of;

use shoreline_frontend_wasm::layout::{TABLE_ELEMENTS, TABLE_LENGTH};
use shoreline_frontend_wasm::{Limits, TableType};

use crate::Error;

/// The same limit as web engines have.
const MAX_ELEMENTS: u64 = 10_000_000;

#[repr(C)]
pub(crate) struct Table {
    /// The start and length of `elements`, for generated code.
    start: *mut u64,
    length: u32,
    elements: Vec<u64>,
    declared: TableType,
}

const _: () = assert!(offset_of!(Table, start) == TABLE_ELEMENTS as usize);
const _: () = assert!(offset_of!(Table, length) == TABLE_LENGTH as usize);

impl Table {
    pub fn new(ty: TableType) -> Result<Table, Error> {
        let length = ty.limits.minimum;
        if length > MAX_ELEMENTS {
            return Err(Error::Limit(format!("a table needs {length} elements, and the limit is {MAX_ELEMENTS}")));
        }
        let mut elements = vec![0; length as usize];
        Ok(Table { start: elements.as_mut_ptr(), length: length as u32, elements, declared: ty })
    }

    /// The type at the present size.
    pub fn ty(&self) -> TableType {
        let mut ty = self.declared;
        ty.limits = Limits { minimum: self.length.into(), ..ty.limits };
        ty
    }

    pub fn elements(&mut self) -> &mut [u64] {
        &mut self.elements
    }

    /// Returns the former length, or `None` if the table cannot grow so far.
    pub fn grow(&mut self, added: u32, element: u64) -> Option<u32> {
        let (old, new) = (self.length, u64::from(self.length) + u64::from(added));
        if new > MAX_ELEMENTS.min(self.declared.limits.maximum.unwrap_or(MAX_ELEMENTS)) {
            return None;
        }
        self.elements.try_reserve(added as usize).ok()?;
        self.elements.resize(new as usize, element);
        (self.start, self.length) = (self.elements.as_mut_ptr(), new as u32);
        Some(old)
    }
}
