//! Code memory for functions that are compiled one at a time.
//!
//! With pages of its own, each would take an entry of the TLB, and all would start in the same set of the instruction
//! cache. So they are packed. The last page is writable only while a function is added, during which nothing in it runs:
//! an arena and its code belong to one thread.

use std::cell::RefCell;
use std::io;
use std::ops::Range;
use std::rc::Rc;

use crate::mapping::{Access, Mapping};

const PAGE: usize = 4096;
const CHUNK: usize = 4 << 20;
const ALIGNMENT: usize = 64;

#[derive(Default)]
pub struct CodeArena {
    chunk: Option<Rc<RefCell<Mapping>>>,
    /// The offsets in the chunk that are still unused.
    free: Range<usize>,
}

/// Executable code. Its chunk is freed with the last of them.
pub struct PlacedCode {
    pub addresses: Range<usize>,
    _chunk: Rc<RefCell<Mapping>>,
}

impl CodeArena {
    /// An executable copy of position-independent code. The address just past its end is in no other.
    pub fn place(&mut self, code: &[u8]) -> io::Result<PlacedCode> {
        let size: usize = (code.len() + 1).next_multiple_of(ALIGNMENT);
        let chunk: Rc<RefCell<Mapping>> = match self.chunk.clone().filter(|_| size <= self.free.len()) {
            Some(chunk) => chunk,
            None => {
                let chunk: Mapping = Mapping::new(size.max(CHUNK), Access::None)?;
                self.free = 0..size.max(CHUNK);
                self.chunk.insert(Rc::new(RefCell::new(chunk))).clone()
            }
        };
        let start: usize = self.free.start;
        self.free.start += size;
        let (mut mapping, pages) = (chunk.borrow_mut(), start / PAGE * PAGE..start + size);
        let address: usize = mapping.base() as usize + start;
        mapping.protect(pages.clone(), Access::ReadWrite)?;
        // SAFETY: the bytes are within the mapping, writable, and not yet in use.
        unsafe { (address as *mut u8).copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        mapping.protect(pages, Access::ReadExecute)?;
        Ok(PlacedCode { addresses: address..address + code.len(), _chunk: chunk.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::RETURN_42;

    #[test]
    fn functions_share_a_page_and_outlive_their_arena() {
        let mut arena = CodeArena::default();
        let large = [RETURN_42, &vec![0; CHUNK]].concat();
        let placed = [RETURN_42, RETURN_42, &large, RETURN_42].map(|code| arena.place(code).unwrap());
        drop(arena);
        assert_eq!(placed[1].addresses.start - placed[0].addresses.start, ALIGNMENT);
        for code in &placed {
            // SAFETY: the bytes above start with a complete function of this type.
            let function = unsafe { std::mem::transmute::<usize, extern "C" fn() -> u32>(code.addresses.start) };
            assert_eq!(function(), 42);
        }
    }
}
