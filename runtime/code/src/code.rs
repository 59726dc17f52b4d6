//! Code memory, which is first writable and then executable, never both.

use std::{io, slice};

use crate::mapping::{Access, Mapping};

/// Code being written. It already has its final address, so relocations can be applied in place.
#[derive(Debug)]
pub struct CodeBuffer {
    mapping: Mapping,
    len: usize,
}

impl CodeBuffer {
    /// `len` zero bytes, starting on a page boundary.
    pub fn new(len: usize) -> io::Result<CodeBuffer> {
        Ok(CodeBuffer { mapping: Mapping::new(len, Access::ReadWrite)?, len })
    }

    pub fn address(&self) -> usize {
        self.mapping.base() as usize
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is writable, at least `len` long, and borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.mapping.base(), self.len) }
    }

    /// Gives up writing in exchange for executing.
    pub fn finish(mut self) -> io::Result<CodeMemory> {
        self.mapping.protect(0..self.len, Access::ReadExecute)?;
        Ok(CodeMemory { mapping: self.mapping, len: self.len })
    }
}

/// Executable code, freed on drop.
#[derive(Debug)]
pub struct CodeMemory {
    mapping: Mapping,
    len: usize,
}

impl CodeMemory {
    /// An executable copy of position-independent code.
    pub fn new(code: &[u8]) -> io::Result<CodeMemory> {
        let mut buffer = CodeBuffer::new(code.len())?;
        buffer.bytes_mut().copy_from_slice(code);
        buffer.finish()
    }

    pub fn address(&self) -> usize {
        self.mapping.base() as usize
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the mapping is readable, at least `len` long, and never written again.
        unsafe { slice::from_raw_parts(self.mapping.base(), self.len) }
    }

    /// The offset of `address` in this code, if it lies within.
    pub fn offset_of(&self, address: usize) -> Option<usize> {
        address.checked_sub(self.address()).filter(|&offset| offset < self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::RETURN_42;

    fn permissions(address: usize) -> String {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let covering = maps.lines().find_map(|line| {
            let (range, rest) = line.split_once(' ')?;
            let (start, end) = range.split_once('-')?;
            let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
            range.contains(&address).then(|| rest[..3].to_owned())
        });
        covering.unwrap()
    }

    #[test]
    fn code_is_never_writable_and_executable_at_once() {
        let mut buffer = CodeBuffer::new(RETURN_42.len()).unwrap();
        buffer.bytes_mut().copy_from_slice(RETURN_42);
        assert_eq!(permissions(buffer.address()), "rw-");
        let code = buffer.finish().unwrap();
        assert_eq!(permissions(code.address()), "r-x");
        // SAFETY: the bytes above are a complete function of this type.
        let function = unsafe { std::mem::transmute::<usize, extern "C" fn() -> u32>(code.address()) };
        assert_eq!(function(), 42);
    }
}
