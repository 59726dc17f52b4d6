//! A list that can grow while it is borrowed.
//!
//! A function's [`crate::Unit`] is borrowed for as long as the function is compiled, and inlining inside an IR adds the
//! callee's entries to its tables. That is harmless, because no entry ever changes or moves.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Chunk `n` has room for 2^n entries.
type Chunks<T> = [OnceLock<Box<[OnceLock<T>]>>; u32::BITS as usize];

/// It allocates nothing while it is empty.
pub struct Appendix<T> {
    chunks: OnceLock<Box<Chunks<T>>>,
    len: AtomicU32,
}

impl<T> Appendix<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len.load(Relaxed) as usize
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn clear(&mut self) {
        if !self.is_empty() {
            *self = Appendix::default();
        }
    }

    pub fn push(&self, entry: T) {
        self.slot(self.len.fetch_add(1, Relaxed) as usize).get_or_init(|| entry);
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// An entry of the list that consists of `first` and then of this one.
    #[inline]
    pub fn after<'a>(&'a self, first: &'a [T], index: usize) -> &'a T {
        first.get(index).unwrap_or_else(|| self.get(index - first.len()))
    }

    #[cold]
    fn get(&self, index: usize) -> &T {
        self.slot(index).get().expect("the entry has been added")
    }

    fn slot(&self, index: usize) -> &OnceLock<T> {
        let chunk: usize = (index + 1).ilog2() as usize;
        let slots = self.chunks.get_or_init(Box::default)[chunk]
            .get_or_init(|| std::iter::repeat_with(OnceLock::new).take(1 << chunk).collect());
        &slots[index + 1 - (1 << chunk)]
    }
}

impl<T> Default for Appendix<T> {
    fn default() -> Self {
        Appendix { chunks: OnceLock::new(), len: AtomicU32::new(0) }
    }
}

impl<T: Clone> Clone for Appendix<T> {
    fn clone(&self) -> Self {
        let copy: Appendix<T> = Appendix::default();
        self.iter().for_each(|entry| copy.push(entry.clone()));
        copy
    }
}

impl<T: fmt::Debug> fmt::Debug for Appendix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
