//! Joining strings without copying them again and again.
//!
//! A *rope* only names its two halves, and is flattened when its characters are needed. But a text that grows by a few
//! characters at a time would be a rope of as many cells, all alive until the end. So once that pattern shows, the text
//! moves to a *buffer* with room to spare. The string that ends where the spare room starts is flagged. Appending to it
//! writes into that room, which no string covers yet, and gives a longer string of the same buffer, which takes the flag.

use shoreline_frontend_js::layout::Kind;
use shoreline_frontend_js::layout::string::{ROPE, WIDE};
use smallvec::SmallVec;

use super::string::Indirect;
use super::{Bytes, Flat, JsString, MIN_SHARED_LENGTH, ShapeId};
use crate::heap::Gc;
use crate::{JsResult, Value, Vm};

/// Flag: it ends where the spare room of its buffer starts.
const HAS_ROOM: u8 = 32;
/// A longer piece is not copied into a buffer.
const MOST_APPENDED: usize = 256;
/// A rope moves to a buffer after this many appends, if they have paid for the copy at so many characters each.
const FEWEST_APPENDS: usize = 6;
const PRICE_OF_APPEND: usize = 64;
/// A buffer starts with the address of its end.
const BUFFER_HEADER: usize = size_of::<usize>();

fn halves(rope: Gc<JsString>) -> [Gc<JsString>; 2] {
    // SAFETY: in a rope, `data` holds the left half.
    let left = unsafe { Value::from_bits(rope.data.get() as u64) };
    [left, rope.indirect().owner.get()].map(|half| half.as_string().expect("a rope's halves are strings"))
}

/// # Safety
/// `target` has room for the characters of `string`, at a width that is enough for them. `wide` is [`WIDE`] or zero.
#[inline(always)]
unsafe fn copy(string: Gc<JsString>, target: usize, wide: u8) {
    // SAFETY: the caller's promise.
    unsafe {
        match string.as_flat() {
            Some(flat) => flat.chars().copy_to(target, wide != 0),
            None => copy_rope(string, target, wide),
        }
    }
}

/// As [`copy`]. It fills from the end, so that the usual rope, which leans left, needs no deep work list.
#[inline(never)]
unsafe fn copy_rope(rope: Gc<JsString>, target: usize, wide: u8) {
    let (mut end, mut next) = (rope.len(), Some(rope));
    let mut pending: SmallVec<[Gc<JsString>; 16]> = SmallVec::new();
    while let Some(string) = next {
        if let Some(flat) = string.as_flat() {
            end -= flat.len();
            // SAFETY: the leaves' lengths add up to the rope's, which is wide if any of them is.
            unsafe { flat.chars().copy_to(target + (end << wide), wide != 0) };
            next = pending.pop();
        } else {
            let [left, right] = halves(string);
            pending.push(left);
            next = Some(right);
        }
    }
}

impl Vm {
    #[inline]
    pub(crate) fn concatenate(&mut self, left: Gc<JsString>, right: Gc<JsString>) -> JsResult {
        self.check_string_length(left.len() + right.len())?;
        Ok(self.join_strings(left, right).into())
    }

    /// The result must not be too long.
    #[inline]
    pub(crate) fn join_strings(&mut self, left: Gc<JsString>, right: Gc<JsString>) -> Gc<JsString> {
        if left.is_empty() || right.is_empty() {
            return if left.is_empty() { right } else { left };
        }
        let (length, wide) = (left.len() + right.len(), (left.flags() | right.flags()) & WIDE);
        if length < MIN_SHARED_LENGTH {
            // Every rope is longer than this.
            return self.join_chars(&[Flat(left).chars(), Flat(right).chars()]).0;
        }
        let mut appends: usize = 0;
        if right.len() <= MOST_APPENDED {
            appends = if left.has_flag(ROPE) { left.hash.get() as usize + 1 } else { 1 };
            if left.has_flag(HAS_ROOM) || appends >= FEWEST_APPENDS.max(length / PRICE_OF_APPEND) {
                return self.append(left, right, wide);
            }
        }
        let rope: Gc<JsString> = self.indirect_string(ROPE | wide, length, left.address(), right.into());
        rope.hash.set(appends as u32);
        rope
    }

    #[inline(always)]
    pub(super) fn indirect_string(&mut self, flags: u8, length: usize, data: usize, owner: Value) -> Gc<JsString> {
        let string: Gc<Indirect> = self.allocate(ShapeId::STRING, Kind::String);
        string.set_flags(flags);
        string.length.set(length as u32);
        string.data.set(data);
        string.owner.set(owner);
        string.downcast().expect("it is a string")
    }

    #[inline]
    fn append(&mut self, left: Gc<JsString>, right: Gc<JsString>, wide: u8) -> Gc<JsString> {
        let length: usize = left.len() + right.len();
        let own: Option<Gc<Bytes>> = left.indirect().owner.get().downcast();
        // SAFETY: the owner of a string with this flag is a buffer.
        let fits =
            |buffer: &Gc<Bytes>| left.data.get() + (length << wide) <= unsafe { *(buffer.data() as *const usize) };
        let own: Option<Gc<Bytes>> = own.filter(|_| left.flags() & (HAS_ROOM | WIDE) == HAS_ROOM | wide).filter(fits);
        let buffer: Gc<Bytes> = own.unwrap_or_else(|| self.move_to_buffer(left, length, wide));
        let data: usize = buffer.data() + BUFFER_HEADER;
        left.set_flags(left.flags() & !HAS_ROOM);
        // SAFETY: the buffer starts with the characters of `left`, and has room after them that no string covers.
        unsafe { copy(right, data + (left.len() << wide), wide) };
        self.indirect_string(HAS_ROOM | wide, length, data, buffer.into())
    }

    /// A buffer for over `length` characters, which starts with those of `start`.
    #[inline(never)]
    fn move_to_buffer(&mut self, start: Gc<JsString>, length: usize, wide: u8) -> Gc<Bytes> {
        let size: usize = BUFFER_HEADER + ((length + length / 2 + 64) << wide);
        let buffer: Gc<Bytes> = self.new_bytes(size);
        // SAFETY: it has just been made with room for both.
        unsafe {
            (buffer.data() as *mut usize).write(buffer.data() + size);
            copy(start, buffer.data() + BUFFER_HEADER, wide);
        }
        // Its appends pay for one copy only.
        if start.has_flag(ROPE) {
            start.hash.set(0);
        }
        buffer
    }

    #[inline(never)]
    pub(super) fn flatten_rope(&mut self, rope: Gc<JsString>) -> Flat {
        let wide: u8 = rope.flags() & WIDE;
        let bytes: Gc<Bytes> = self.new_bytes(rope.len() << wide);
        // SAFETY: it has just been made with room for them.
        unsafe { copy_rope(rope, bytes.data(), wide) };
        rope.set_flags(wide);
        rope.hash.set(0);
        rope.data.set(bytes.data());
        rope.indirect().owner.set(bytes.into());
        Flat(rope)
    }
}
