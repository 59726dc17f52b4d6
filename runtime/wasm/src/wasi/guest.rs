//! Checked access to the calling program's memory.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::errno::{Errno, Outcome};

/// Addresses and lengths are 32-bit values widened to 64 bits, so sums of them cannot overflow.
pub(super) struct Guest<'a>(pub &'a mut [u8]);

impl Guest<'_> {
    fn range(&self, address: u64, len: u64) -> Outcome<Range<usize>> {
        let range = address as usize..(address + len) as usize;
        if range.end <= self.0.len() { Ok(range) } else { Err(Errno::FAULT) }
    }

    pub fn bytes(&self, address: u64, len: u64) -> Outcome<&[u8]> {
        Ok(&self.0[self.range(address, len)?])
    }

    pub fn bytes_mut(&mut self, address: u64, len: u64) -> Outcome<&mut [u8]> {
        let range = self.range(address, len)?;
        Ok(&mut self.0[range])
    }

    pub fn path(&self, address: u64, len: u64) -> Outcome<&Path> {
        Ok(Path::new(OsStr::from_bytes(self.bytes(address, len)?)))
    }

    /// Reads an unsigned little-endian field of `width` bytes.
    pub fn field(&self, address: u64, width: usize) -> Outcome<u64> {
        let mut word = [0; 8];
        word[..width].copy_from_slice(self.bytes(address, width as u64)?);
        Ok(u64::from_le_bytes(word))
    }

    pub fn put(&mut self, address: u64, bytes: &[u8]) -> Outcome {
        self.bytes_mut(address, bytes.len() as u64)?.copy_from_slice(bytes);
        Ok(())
    }

    pub fn put_size(&mut self, address: u64, size: usize) -> Outcome {
        self.put(address, &(size as u32).to_le_bytes())
    }

    /// Writes a record of 64-bit words. Every WASI record can be put so, with narrow fields packed into a word.
    pub fn put_words<const N: usize>(&mut self, address: u64, words: [u64; N]) -> Outcome {
        self.put(address, words.map(u64::to_le_bytes).as_flattened())
    }

    /// The non-empty buffers of an array of `iovec`s. Like a kernel, this takes no more than `IOV_MAX` of them.
    pub fn buffers(&self, address: u64, count: u64) -> Outcome<Vec<Range<usize>>> {
        let mut buffers = Vec::new();
        for entry in (0..count.min(libc::UIO_MAXIOV as u64)).map(|i| address + 8 * i) {
            let buffer = self.range(self.field(entry, 4)?, self.field(entry + 4, 4)?)?;
            if !buffer.is_empty() {
                buffers.push(buffer);
            }
        }
        Ok(buffers)
    }
}
