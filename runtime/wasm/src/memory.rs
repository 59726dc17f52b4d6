//! Linear memory, and the instructions on it that generated code leaves to the runtime.

use std::cell::RefCell;
use std::mem::offset_of;
use std::ops::Range;
use std::time::Duration;
use std::{io, ptr, thread};

use shoreline_frontend_wasm::layout::{MEMORY_BYTES, MEMORY_PAGES};
use shoreline_frontend_wasm::{Limits, MemoryType};
use shoreline_runtime_code::{Access, Mapping};

use crate::{Error, Trap};

const PAGE_SIZE: u64 = 1 << 16;
const MAX_PAGES: u64 = 1 << 16;
/// 64 GiB. Every memory reserves all the addresses that it may come to need, so that it never moves.
const MAX_PAGES_64: u64 = 1 << 20;

/// A 32-bit address plus a 32-bit offset stays within this, so an access either hits the memory or faults.
const GUARDED_RESERVATION: u64 = (8 << 30) + PAGE_SIZE;

/// Programs write a huge timeout for none.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[repr(C)]
pub(crate) struct Memory {
    /// These two are read by generated code.
    pages: u32,
    len: usize,
    declared: MemoryType,
    /// The most pages that its type, the embedder and our own limit allow.
    allowance: u64,
    reservation: usize,
    mapping: Mapping,
}

const _: () = assert!(offset_of!(Memory, pages) == MEMORY_PAGES as usize);
const _: () = assert!(offset_of!(Memory, len) == MEMORY_BYTES as usize);

impl Memory {
    pub fn new(ty: MemoryType, allowed_bytes: u64) -> Result<Memory, Error> {
        let Limits { minimum, maximum } = ty.limits;
        let limit: u64 = if ty.is_64 { MAX_PAGES_64 } else { MAX_PAGES }.min(allowed_bytes / PAGE_SIZE);
        if minimum > limit {
            return Err(Error::Limit(format!("the memory needs {minimum} pages, and the limit is {limit}")));
        }
        let allowance: u64 = maximum.unwrap_or(limit).min(limit);
        let reservation = if ty.is_64 { allowance * PAGE_SIZE } else { GUARDED_RESERVATION } as usize;
        let reserve = || {
            let mapping = Mapping::new(reservation, Access::None)?;
            let mut memory = Memory { pages: 0, len: 0, declared: ty, allowance, reservation, mapping };
            memory.resize(minimum).map(|()| memory)
        };
        let action = || format!("reserve {} GiB of addresses for a linear memory", (reservation >> 30).max(1));
        reserve().map_err(|source| Error::system(action(), source))
    }

    /// The type at the present size.
    pub fn ty(&self) -> MemoryType {
        MemoryType { limits: Limits { minimum: self.pages.into(), ..self.declared.limits }, ..self.declared }
    }

    pub fn base(&self) -> *mut u8 {
        self.mapping.base()
    }

    /// Whether an access to this memory could touch `address`.
    pub fn reserves(&self, address: usize) -> bool {
        address.wrapping_sub(self.base() as usize) < self.reservation
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `resize` made these pages readable, and they live as long as `self`.
        unsafe { std::slice::from_raw_parts(self.base(), self.len) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: `resize` made these pages writable, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.base(), self.len) }
    }

    /// Returns the former number of pages, or `None` if the memory cannot grow so far.
    pub fn grow(&mut self, added: u64) -> Option<u32> {
        let (old, new) = (self.pages, added.checked_add(self.pages.into())?);
        (new <= self.allowance && self.resize(new).is_ok()).then_some(old)
    }

    fn resize(&mut self, pages: u64) -> io::Result<()> {
        let len = (pages * PAGE_SIZE) as usize;
        self.mapping.protect(self.len..len, Access::ReadWrite)?;
        (self.pages, self.len) = (pages as u32, len);
        Ok(())
    }

    pub fn fill(&mut self, to: u64, byte: u8, count: u64) -> Result<(), Trap> {
        let range: Range<usize> = span(to, count, self.len)?;
        self.bytes_mut()[range].fill(byte);
        Ok(())
    }

    pub fn copy_from(&mut self, source: &[u8], to: u64, from: u64, count: u64) -> Result<(), Trap> {
        let (to, from) = (span(to, count, self.len)?, span(from, count, source.len())?);
        self.bytes_mut()[to].copy_from_slice(&source[from]);
        Ok(())
    }

    pub fn copy_within(&mut self, to: u64, from: u64, count: u64) -> Result<(), Trap> {
        let (to, from) = (span(to, count, self.len)?, span(from, count, self.len)?);
        self.bytes_mut().copy_within(from, to.start);
        Ok(())
    }
}

/// `memory.copy`. Two imports may be one memory.
pub(crate) fn copy(
    target: &RefCell<Memory>,
    source: &RefCell<Memory>,
    to: u64,
    from: u64,
    count: u64,
) -> Result<(), Trap> {
    if ptr::eq(target, source) {
        return target.borrow_mut().copy_within(to, from, count);
    }
    target.borrow_mut().copy_from(source.borrow().bytes(), to, from, count)
}

/// The result of `memory.atomic.wait`. With no other thread to notify this one, a wait can only time out.
pub(crate) fn wait(is_expected: bool, nanoseconds: i64) -> Result<u32, Trap> {
    const NOT_EQUAL: u32 = 1;
    const TIMED_OUT: u32 = 2;
    if !is_expected {
        return Ok(NOT_EQUAL);
    }
    let timeout: Option<Duration> = u64::try_from(nanoseconds).ok().map(Duration::from_nanos);
    thread::sleep(timeout.filter(|&timeout| timeout <= LONGEST_WAIT).ok_or(Trap::EndlessWait)?);
    Ok(TIMED_OUT)
}

/// The range of `count` bytes from `start`, if it lies within `len`.
fn span(start: u64, count: u64, len: usize) -> Result<Range<usize>, Trap> {
    match start.checked_add(count) {
        Some(end) if end <= len as u64 => Ok(start as usize..end as usize),
        _ => Err(Trap::MemoryOutOfBounds),
    }
}
