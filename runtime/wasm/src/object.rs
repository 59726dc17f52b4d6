//! Structs and arrays, as the runtime reads and writes them.

use std::ops::Range;
use std::{ptr, slice};

use shoreline_frontend_wasm::FieldType;
use shoreline_frontend_wasm::layout::ARRAY_LENGTH;

use crate::Trap;
use crate::instance::InstanceState;
use crate::types::Descriptor;

/// The address of an object that is alive. It stays so until the next allocation, and beyond that if a root holds it.
/// Generated code passes helpers nothing else, and of the kind that they expect, which is what makes the methods safe.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Cell(pub usize);

impl Cell {
    /// A function record has one in the same place.
    pub fn descriptor(self) -> Descriptor {
        Descriptor(self.word(0) as usize)
    }

    #[inline]
    pub fn word(self, offset: usize) -> u64 {
        // SAFETY: callers ask for an aligned word of the object.
        unsafe { ((self.0 + offset) as *const u64).read() }
    }

    pub fn length(self) -> usize {
        self.word(ARRAY_LENGTH as usize) as u32 as usize
    }

    /// Reads `bytes`, zero-extended.
    pub fn read(self, offset: usize, bytes: usize) -> u128 {
        let mut value: [u8; 16] = [0; 16];
        // SAFETY: callers read a field or an element of the object.
        value[..bytes].copy_from_slice(unsafe { slice::from_raw_parts((self.0 + offset) as *const u8, bytes) });
        u128::from_le_bytes(value)
    }

    /// Writes the low `bytes` of `value`.
    pub fn write(self, offset: usize, bytes: usize, value: u128) {
        // SAFETY: callers write a field or an element of the object.
        unsafe { ptr::copy_nonoverlapping(value.to_le_bytes().as_ptr(), (self.0 + offset) as *mut u8, bytes) }
    }

    /// The addresses of `count` elements of an array from `start` on, if it has them.
    #[inline]
    fn elements(self, start: u32, count: u32) -> Result<Range<usize>, Trap> {
        let ((first, bytes), end) = (self.descriptor().elements(), start as usize + count as usize);
        if end > self.length() {
            return Err(Trap::ArrayOutOfBounds);
        }
        Ok(self.0 + first + start as usize * bytes..self.0 + first + end * bytes)
    }

    /// Stores the low bytes of `value`, which fill an element of at most a word.
    pub fn fill_elements(self, start: u32, value: u64, count: u32) -> Result<(), Trap> {
        let (first, count): (usize, usize) = (self.elements(start, count)?.start, count as usize);
        // SAFETY: the range is within the array, whose elements are aligned to their size.
        unsafe {
            match self.descriptor().elements().1 {
                1 => slice::from_raw_parts_mut(first as *mut u8, count).fill(value as u8),
                2 => slice::from_raw_parts_mut(first as *mut u16, count).fill(value as u16),
                4 => slice::from_raw_parts_mut(first as *mut u32, count).fill(value as u32),
                _ => slice::from_raw_parts_mut(first as *mut u64, count).fill(value),
            }
        }
        Ok(())
    }

    #[inline]
    pub fn copy_elements(self, to: u32, source: Cell, from: u32, count: u32) -> Result<(), Trap> {
        if to as usize + count as usize > self.length() || from as usize + count as usize > source.length() {
            return Err(Trap::ArrayOutOfBounds);
        }
        let (first, bytes): (usize, usize) = self.descriptor().elements();
        let place = |array: Cell, index: u32| (array.0 + first + index as usize * bytes) as *mut u8;
        // SAFETY: both ranges are within their arrays, whose elements validation has shown to be alike.
        unsafe { copy(place(source, from), place(self, to), count as usize * bytes) };
        Ok(())
    }
}

/// As [`ptr::copy`], with no further call for the few bytes that most copies have.
#[inline(always)]
unsafe fn copy(source: *const u8, target: *mut u8, bytes: usize) {
    /// Reads both ends before it writes either.
    #[inline(always)]
    unsafe fn copy_ends<T>(source: *const u8, target: *mut u8, bytes: usize) {
        let last: usize = bytes - size_of::<T>();
        // SAFETY: both lie within the bytes.
        unsafe {
            let (head, tail): (T, T) =
                (source.cast::<T>().read_unaligned(), source.add(last).cast::<T>().read_unaligned());
            target.cast::<T>().write_unaligned(head);
            target.add(last).cast::<T>().write_unaligned(tail);
        }
    }
    // SAFETY: the caller's promise. Two ends cover up to twice their size.
    unsafe {
        match bytes {
            0 => {}
            2..4 => copy_ends::<u16>(source, target, bytes),
            4..8 => copy_ends::<u32>(source, target, bytes),
            8..16 => copy_ends::<u64>(source, target, bytes),
            16..=32 => copy_ends::<u128>(source, target, bytes),
            _ => ptr::copy(source, target, bytes),
        }
    }
}

/// Where an array takes its elements from.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Data(u32),
    Elements(u32),
}

impl InstanceState {
    /// An array of the module's type `ty`, whose elements are zero.
    pub fn new_array(&self, ty: u32, length: u32) -> Result<Cell, Trap> {
        let element: FieldType = self.info().array_element(ty);
        let array: Cell = self.new_object(ty, element.array_bytes(length))?;
        array.write(ARRAY_LENGTH as usize, 4, length.into());
        Ok(array)
    }

    /// Gives `work` as many `bytes` of a segment as it wants, from the item `from` on.
    fn with_segment<T>(
        &self,
        source: Source,
        from: u32,
        bytes: usize,
        work: impl FnOnce(&[u8]) -> Result<T, Trap>,
    ) -> Result<T, Trap> {
        match source {
            Source::Data(index) => {
                let is_dropped: bool = self.dropped_data[index as usize].get();
                let data: &[u8] = if is_dropped { &[] } else { &self.executable.data[index as usize].items };
                work(data.get(from as usize..from as usize + bytes).ok_or(Trap::MemoryOutOfBounds)?)
            }
            Source::Elements(index) => {
                let items = self.elements[index as usize].borrow();
                let wanted: &[u64] =
                    items.get(from as usize..from as usize + bytes / 8).ok_or(Trap::TableOutOfBounds)?;
                // SAFETY: any words can be read as bytes.
                work(unsafe { slice::from_raw_parts(wanted.as_ptr().cast(), bytes) })
            }
        }
    }

    pub fn array_from_segment(&self, ty: u32, source: Source, from: u32, count: u32) -> Result<Cell, Trap> {
        let bytes: usize = count as usize * self.info().array_element(ty).width.bytes() as usize;
        // A range that is out of bounds is reported before an array that is too large.
        let array: Cell = self.with_segment(source, from, bytes, |_| self.new_array(ty, count))?;
        self.initialise_array(array, 0, source, from, count).map(|()| array)
    }

    pub fn initialise_array(&self, array: Cell, to: u32, source: Source, from: u32, count: u32) -> Result<(), Trap> {
        let target: Range<usize> = array.elements(to, count)?;
        self.with_segment(source, from, target.len(), |bytes| {
            // SAFETY: the range is within the array, and as long as `bytes`.
            unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), target.start as *mut u8, bytes.len()) };
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_of_any_length_may_overlap() {
        for (bytes, from) in (0..40).flat_map(|bytes| [0, 19, 20, 21, 40].map(|from| (bytes, from))) {
            let mut found: Vec<u8> = (0..80).collect();
            let mut expected = found.clone();
            expected.copy_within(from..from + bytes, 20);
            let start = found.as_mut_ptr();
            // SAFETY: both ranges are within the vector.
            unsafe { super::copy(start.add(from), start.add(20), bytes) };
            assert_eq!(found, expected);
        }
    }
}
