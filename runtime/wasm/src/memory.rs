//! Linear memory, whose bounds are checked by the processor.

use std::io;

use shoreline_frontend_wasm::Limits;
use shoreline_runtime_code::{Access, Mapping};

use crate::Error;

const PAGE_SIZE: u64 = 1 << 16;
const MAX_PAGES: u64 = 1 << 16;

/// A 32-bit address plus a 32-bit offset stays within this, so an access either hits the memory or faults. It also
/// means that growing never moves the memory, and its base can stay in a register.
const RESERVATION: usize = (8 << 30) + PAGE_SIZE as usize;

#[repr(C)]
pub(crate) struct Memory {
    /// Read by generated code.
    pages: u32,
    maximum: Option<u64>,
    /// The most pages that the embedder allows.
    allowance: u64,
    mapping: Mapping,
}

const _: () = assert!(std::mem::offset_of!(Memory, pages) == shoreline_frontend_wasm::layout::MEMORY_PAGES as usize);

impl Memory {
    pub fn new(limits: Limits, allowed_bytes: u64) -> Result<Memory, Error> {
        let allowance = MAX_PAGES.min(allowed_bytes / PAGE_SIZE);
        if limits.minimum > allowance {
            return Err(Error::Limit(format!(
                "the memory needs {} pages, and the limit is {allowance}",
                limits.minimum
            )));
        }
        let reserve = || {
            let mapping = Mapping::new(RESERVATION, Access::None)?;
            let mut memory = Memory { pages: 0, maximum: limits.maximum, allowance, mapping };
            memory.resize(limits.minimum).map(|()| memory)
        };
        reserve().map_err(|source| Error::system("reserve 8 GiB of addresses for a linear memory", source))
    }

    pub fn limits(&self) -> Limits {
        Limits { minimum: self.pages.into(), maximum: self.maximum }
    }

    pub fn base(&self) -> *mut u8 {
        self.mapping.base()
    }

    /// Whether an access to this memory could touch `address`.
    pub fn reserves(&self, address: usize) -> bool {
        address.wrapping_sub(self.base() as usize) < RESERVATION
    }

    fn len(&self) -> usize {
        self.pages as usize * PAGE_SIZE as usize
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `resize` made these pages readable, and they live as long as `self`.
        unsafe { std::slice::from_raw_parts(self.base(), self.len()) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: `resize` made these pages writable, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.base(), self.len()) }
    }

    /// Returns the former number of pages, or `None` if the memory cannot grow so far.
    pub fn grow(&mut self, added: u32) -> Option<u32> {
        let (old, new) = (self.pages, u64::from(self.pages) + u64::from(added));
        (new <= self.allowance.min(self.maximum.unwrap_or(MAX_PAGES)) && self.resize(new).is_ok()).then_some(old)
    }

    fn resize(&mut self, pages: u64) -> io::Result<()> {
        self.mapping.protect(self.len()..(pages * PAGE_SIZE) as usize, Access::ReadWrite)?;
        self.pages = pages as u32;
        Ok(())
    }
}
