//! The bytes of a function, written a word at a time.
//!
//! An instruction is put together in a register and stored whole. There is always room for a word past the end, so its
//! length decides nothing but how far the end moves.

use dynasmrt::{AssemblyOffset, DynasmApi};

/// What one write may touch.
const SLACK: usize = 20;

#[derive(Default)]
pub struct Bytes {
    /// Anything may stand past `len`.
    room: Vec<u8>,
    len: u32,
}

#[inline(always)]
fn write(room: &mut [u8], word: u64, count: u32, field: i32) {
    room[..8].copy_from_slice(&word.to_le_bytes());
    room[count as usize % 16..][..4].copy_from_slice(&field.to_le_bytes());
}

impl Bytes {
    /// Appends the lowest `count` bytes of `word`.
    #[inline(always)]
    pub fn put(&mut self, word: u64, count: u32) {
        self.put_with_field(word, count, 0, 0);
    }

    /// Appends the lowest `count` bytes of `word`, and then the lowest `field_count` of `field`.
    #[inline(always)]
    pub fn put_with_field(&mut self, word: u64, count: u32, field: i32, field_count: u32) {
        let start: usize = self.len as usize;
        self.len += count + field_count;
        match self.room.get_mut(start..start + SLACK) {
            Some(room) => write(room, word, count, field),
            None => self.grow_with(start, word, count, field),
        }
    }

    #[cold]
    fn grow_with(&mut self, start: usize, word: u64, count: u32, field: i32) {
        self.room.resize(start + 1024, 0);
        write(&mut self.room[start..], word, count, field);
    }

    /// Leaves it empty. The bytes that it had start the slice, and their number is returned too.
    pub fn take(&mut self) -> (&[u8], usize) {
        (&self.room, std::mem::take(&mut self.len) as usize)
    }
}

impl Extend<u8> for Bytes {
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        bytes.into_iter().for_each(|byte| self.push(byte));
    }
}

impl<'a> Extend<&'a u8> for Bytes {
    fn extend<I: IntoIterator<Item = &'a u8>>(&mut self, bytes: I) {
        self.extend(bytes.into_iter().copied());
    }
}

impl DynasmApi for Bytes {
    #[inline]
    fn offset(&self) -> AssemblyOffset {
        AssemblyOffset(self.len as usize)
    }

    #[inline]
    fn push(&mut self, byte: u8) {
        self.put(byte.into(), 1);
    }

    #[inline]
    fn push_i32(&mut self, value: i32) {
        self.push_u32(value as u32);
    }

    #[inline]
    fn push_u32(&mut self, value: u32) {
        self.put(value.into(), 4);
    }

    #[inline]
    fn push_u64(&mut self, value: u64) {
        self.put(value, 8);
    }

    fn align(&mut self, alignment: usize, with: u8) {
        let len: usize = self.len as usize;
        self.extend(std::iter::repeat_n(with, len.next_multiple_of(alignment) - len));
    }
}
