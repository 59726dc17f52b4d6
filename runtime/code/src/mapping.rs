//! Anonymous pages from the kernel.

use std::io;
use std::ops::Range;
use std::ptr::{self, NonNull};

/// What may be done with a page. No variant is both writable and executable.
#[derive(Clone, Copy, Debug)]
pub enum Access {
    None,
    ReadWrite,
    ReadExecute,
}

impl Access {
    fn protection(self) -> libc::c_int {
        match self {
            Access::None => libc::PROT_NONE,
            Access::ReadWrite => libc::PROT_READ | libc::PROT_WRITE,
            Access::ReadExecute => libc::PROT_READ | libc::PROT_EXEC,
        }
    }
}

/// A range of zeroed pages, unmapped on drop. Pages cost memory only once touched.
#[derive(Debug)]
pub struct Mapping {
    base: NonNull<u8>,
    len: usize,
}

// SAFETY: a mapping owns its pages, like a `Box<[u8]>`.
unsafe impl Send for Mapping {}
// SAFETY: a shared reference gives out only a raw pointer.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Maps at least `len` bytes, and at least one page.
    pub fn new(len: usize, access: Access) -> io::Result<Mapping> {
        let len = len.max(1);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the kernel chooses the address, so nothing that exists is replaced.
        let base = unsafe { libc::mmap(ptr::null_mut(), len, access.protection(), flags, -1, 0) };
        match NonNull::new(base.cast()) {
            Some(start) if base != libc::MAP_FAILED => Ok(Mapping { base: start, len }),
            _ => Err(io::Error::last_os_error()),
        }
    }

    #[inline]
    pub fn base(&self) -> *mut u8 {
        self.base.as_ptr()
    }

    /// Changes the access to `range`, which starts on a page boundary.
    pub fn protect(&mut self, range: Range<usize>, access: Access) -> io::Result<()> {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range lies within pages that `self` owns.
        match unsafe { libc::mprotect(self.base().add(range.start).cast(), range.len(), access.protection()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `self` owns these pages, and nothing borrows from it any more.
        unsafe { libc::munmap(self.base().cast(), self.len) };
    }
}
