//! Strings: flat runs of Latin-1 or UTF-16, and slices that share them. `concatenation` has the ropes.

use std::cmp::Ordering;
use std::ops::{Deref, Range};

use shoreline_frontend_js::layout::Kind;
use shoreline_frontend_js::layout::string::{self as layout, ROPE, WIDE};

use super::ShapeId;
use crate::heap::{Gc, Header, cell_type};
use crate::{JsResult, Value, Vm};

/// Flag: the characters follow `data` in the cell, which then has no `owner`.
pub(crate) const INLINE_CHARACTERS: u8 = 8;
const INLINE_OFFSET: usize = 24;
/// Shorter results of concatenation and slicing are copied.
pub(crate) const MIN_SHARED_LENGTH: usize = 24;

cell_type! {
    /// A string. In a rope, `data` and `owner` are the left and the right half.
    JsString: Header, Kind::String, {
        pub(super) length: u32,
        /// Zero until computed. A rope counts here the short pieces that have been appended in a row.
        pub(super) hash: u32,
        pub(super) data: usize,
    }
}

cell_type! {
    /// A string without inline characters.
    Indirect: JsString, Kind::String, {
        /// The cell that holds the characters.
        pub(super) owner: Value,
    }
}

const _: () = assert!(std::mem::offset_of!(JsString, length) == layout::LENGTH as usize);
const _: () = assert!(std::mem::offset_of!(JsString, data) == layout::DATA as usize);
const _: () = assert!(size_of::<JsString>() == INLINE_OFFSET);

impl JsString {
    /// The same limit as Node's.
    pub(crate) const MAX_LENGTH: usize = (1 << 29) - 24;

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get() as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Gc<JsString> {
    #[inline(always)]
    pub(crate) fn as_flat(self) -> Option<Flat> {
        (!self.has_flag(ROPE)).then_some(Flat(self))
    }

    pub(super) fn indirect(self) -> Gc<Indirect> {
        debug_assert!(!self.has_flag(INLINE_CHARACTERS));
        self.downcast().expect("it is a string")
    }
}

/// A string whose characters lie side by side.
#[derive(Clone, Copy)]
pub(crate) struct Flat(pub(crate) Gc<JsString>);

impl Deref for Flat {
    type Target = JsString;

    fn deref(&self) -> &JsString {
        &self.0
    }
}

impl From<Flat> for Value {
    fn from(string: Flat) -> Self {
        string.0.into()
    }
}

impl Flat {
    #[inline(always)]
    pub(crate) fn chars<'a>(self) -> Chars<'a> {
        let (data, length) = (self.data.get(), self.len());
        // SAFETY: a flat string points at that many immutable characters, which the slice itself keeps alive.
        unsafe {
            if self.has_flag(WIDE) {
                Chars::Wide(std::slice::from_raw_parts(data as *const u16, length))
            } else {
                Chars::Latin1(std::slice::from_raw_parts(data as *const u8, length))
            }
        }
    }

    #[inline(always)]
    pub(crate) fn hash(self) -> u32 {
        if self.hash.get() == 0 {
            self.hash.set(self.chars().hash());
        }
        self.hash.get()
    }
}

impl std::fmt::Display for Flat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.chars() {
            Chars::Latin1(bytes) => formatter.write_str(&bytes.iter().copied().map(char::from).collect::<String>()),
            Chars::Wide(units) => formatter.write_str(&String::from_utf16_lossy(units)),
        }
    }
}

/// Borrowed code units. Wide ones may all be below 256, so the width says nothing about equality.
#[derive(Clone, Copy)]
pub(crate) enum Chars<'a> {
    Latin1(&'a [u8]),
    Wide(&'a [u16]),
}

impl<'a> Chars<'a> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Latin1(bytes) => bytes.len(),
            Self::Wide(units) => units.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> Option<u16> {
        match self {
            Self::Latin1(bytes) => bytes.get(index).copied().map(u16::from),
            Self::Wide(units) => units.get(index).copied(),
        }
    }

    /// The text, if it is narrow and all ASCII.
    #[inline]
    pub(crate) fn as_ascii(self) -> Option<&'a str> {
        match self {
            // SAFETY: ASCII is UTF-8.
            Self::Latin1(bytes) if bytes.is_ascii() => Some(unsafe { std::str::from_utf8_unchecked(bytes) }),
            _ => None,
        }
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Latin1(bytes) => Self::Latin1(&bytes[range]),
            Self::Wide(units) => Self::Wide(&units[range]),
        }
    }

    pub(crate) fn units(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + 'a {
        (0..self.len()).map(move |index| self.get(index).unwrap_or_default())
    }

    /// The code point at `index` and its length in units. A lone surrogate stands for itself.
    pub(crate) fn code_point(self, index: usize) -> Option<(u32, usize)> {
        Some(match (self.get(index)?, self.get(index + 1)) {
            (high @ 0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => {
                (0x10000 + (u32::from(high - 0xD800) << 10) + u32::from(low - 0xDC00), 2)
            }
            (unit, _) => (u32::from(unit), 1),
        })
    }

    pub(crate) fn equals(self, other: Chars) -> bool {
        match (self, other) {
            (Self::Latin1(left), Chars::Latin1(right)) => left == right,
            (Self::Wide(left), Chars::Wide(right)) => left == right,
            _ => self.len() == other.len() && self.units().eq(other.units()),
        }
    }

    pub(crate) fn compare(self, other: Chars) -> Ordering {
        match (self, other) {
            (Self::Latin1(left), Chars::Latin1(right)) => left.cmp(right),
            _ => self.units().cmp(other.units()),
        }
    }

    #[inline]
    pub(crate) fn matches_at(self, index: usize, needle: Chars) -> bool {
        index + needle.len() <= self.len()
            && needle.get(0).is_none_or(|first| self.get(index) == Some(first))
            && self.slice(index..index + needle.len()).equals(needle)
    }

    pub(crate) fn find(self, needle: Chars, from: usize) -> Option<usize> {
        let last = self.len().checked_sub(needle.len()).filter(|&last| from <= last)?;
        let Some(first) = needle.get(0) else { return Some(from) };
        let mut start = from;
        loop {
            start += match self.slice(start..last + 1) {
                Self::Latin1(bytes) => memchr::memchr(first.try_into().ok()?, bytes),
                Self::Wide(units) => units.iter().position(|&unit| unit == first),
            }?;
            if needle.len() == 1 || self.matches_at(start, needle) {
                return Some(start);
            }
            start += 1;
        }
    }

    /// Never zero, and the same for both widths.
    #[inline(never)]
    pub(crate) fn hash(self) -> u32 {
        let mix = |hash: u64, unit: u16| (hash ^ u64::from(unit)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mixed = match self {
            Self::Latin1(bytes) => bytes.iter().map(|&byte| u16::from(byte)).fold(0, mix),
            Self::Wide(units) => units.iter().copied().fold(0, mix),
        };
        ((mixed >> 32) as u32).max(1)
    }

    /// # Safety
    /// `target` has room for these characters at the given width, and Latin-1 is wide enough if `wide` is not set.
    #[inline(always)]
    pub(super) unsafe fn copy_to(self, target: usize, wide: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Latin1(bytes) if !wide => {
                    copy_bytes(bytes, std::slice::from_raw_parts_mut(target as *mut u8, bytes.len()))
                }
                Self::Wide(units) => (target as *mut u16).copy_from_nonoverlapping(units.as_ptr(), units.len()),
                Self::Latin1(_) => {
                    self.units().enumerate().for_each(|(i, unit)| (target as *mut u16).add(i).write(unit))
                }
            }
        }
    }
}

/// Most pieces of strings are so short that calling `memcpy` costs more than two moves that overlap.
#[inline(always)]
fn copy_bytes(source: &[u8], target: &mut [u8]) {
    #[inline(always)]
    fn ends<const N: usize>(source: &[u8], target: &mut [u8]) {
        let last: usize = source.len() - N;
        target[..N].copy_from_slice(&source[..N]);
        target[last..last + N].copy_from_slice(&source[last..]);
    }
    match source.len() {
        1 => target[0] = source[0],
        2..4 => ends::<2>(source, target),
        4..8 => ends::<4>(source, target),
        8..16 => ends::<8>(source, target),
        16..32 => ends::<16>(source, target),
        _ => target.copy_from_slice(source),
    }
}

/// A string under construction, outside the heap. It stays Latin-1 for as long as it can.
#[derive(Default)]
pub(crate) struct Text {
    latin1: Vec<u8>,
    wide: Vec<u16>,
}

impl Text {
    pub(crate) fn len(&self) -> usize {
        self.latin1.len() + self.wide.len()
    }

    pub(crate) fn chars(&self) -> Chars<'_> {
        if self.wide.is_empty() { Chars::Latin1(&self.latin1) } else { Chars::Wide(&self.wide) }
    }

    pub(crate) fn push(&mut self, unit: u16) {
        match u8::try_from(unit) {
            Ok(byte) if self.wide.is_empty() => self.latin1.push(byte),
            _ => {
                self.wide.extend(self.latin1.drain(..).map(u16::from));
                self.wide.push(unit);
            }
        }
    }

    pub(crate) fn push_chars(&mut self, chars: Chars) {
        match chars {
            Chars::Latin1(bytes) if self.wide.is_empty() => self.latin1.extend_from_slice(bytes),
            Chars::Latin1(bytes) => self.wide.extend(bytes.iter().copied().map(u16::from)),
            Chars::Wide(units) if !self.wide.is_empty() => self.wide.extend_from_slice(units),
            Chars::Wide(units) => units.iter().for_each(|&unit| self.push(unit)),
        }
    }

    /// Appends `length` units of `chars` repeated without end.
    pub(crate) fn push_cycle(&mut self, chars: Chars, length: usize) {
        fn double_until<T: Copy>(units: &mut Vec<T>, start: usize, end: usize) {
            while (start + 1..end).contains(&units.len()) {
                units.extend_from_within(start..units.len().min(start + end - units.len()));
            }
        }
        let start: usize = self.len();
        self.push_chars(chars.slice(0..length.min(chars.len())));
        double_until(&mut self.latin1, start, start + length);
        double_until(&mut self.wide, start, start + length);
    }

    pub(crate) fn push_str(&mut self, text: &str) {
        if text.is_ascii() {
            self.push_chars(Chars::Latin1(text.as_bytes()));
        } else {
            text.encode_utf16().for_each(|unit| self.push(unit));
        }
    }
}

impl FromIterator<u16> for Text {
    fn from_iter<I: IntoIterator<Item = u16>>(units: I) -> Self {
        let mut text = Self::default();
        units.into_iter().for_each(|unit| text.push(unit));
        text
    }
}

impl From<&str> for Text {
    fn from(source: &str) -> Self {
        let mut text = Self::default();
        text.push_str(source);
        text
    }
}

impl Vm {
    /// A flat string of `parts`, one after the other.
    #[inline(always)]
    pub(crate) fn join_chars(&mut self, parts: &[Chars]) -> Flat {
        let wide = parts.iter().any(|part| matches!(part, Chars::Wide(_)));
        let length = parts.iter().map(|part| part.len()).sum::<usize>();
        let size = INLINE_OFFSET + (length << u8::from(wide));
        let string: Gc<JsString> = self.allocate_sized(size, ShapeId::STRING, Kind::String);
        string.set_flags(INLINE_CHARACTERS | if wide { WIDE } else { 0 });
        string.length.set(length as u32);
        let mut target = string.address() + INLINE_OFFSET;
        string.data.set(target);
        for part in parts {
            // SAFETY: the cell was sized for all parts at the widest of their widths.
            unsafe { part.copy_to(target, wide) };
            target += part.len() << u8::from(wide);
        }
        Flat(string)
    }

    pub(crate) fn string_of(&mut self, chars: Chars) -> Flat {
        match (chars.len(), chars.get(0)) {
            (1, Some(unit)) => self.character(unit),
            _ => self.join_chars(&[chars]),
        }
    }

    pub(crate) fn new_string(&mut self, text: &str) -> Value {
        if text.is_ascii() {
            self.string_of(Chars::Latin1(text.as_bytes())).into()
        } else {
            self.string_of(Text::from(text).chars()).into()
        }
    }

    pub(crate) fn finish_text(&mut self, text: &Text) -> JsResult {
        self.check_string_length(text.len())?;
        Ok(self.string_of(text.chars()).into())
    }

    pub(crate) fn check_string_length(&mut self, length: usize) -> JsResult<()> {
        if length > JsString::MAX_LENGTH { Err(self.range_error("Invalid string length")) } else { Ok(()) }
    }

    #[inline]
    pub(crate) fn character(&mut self, unit: u16) -> Flat {
        match self.context.characters.0.get(usize::from(unit)).and_then(|string| string.as_string()) {
            Some(string) => Flat(string),
            None => self.join_chars(&[Chars::Wide(&[unit])]),
        }
    }

    pub(crate) fn substring(&mut self, string: Flat, range: Range<usize>) -> Flat {
        if range.len() == string.len() {
            return string;
        }
        if range.len() < MIN_SHARED_LENGTH {
            return self.string_of(string.chars().slice(range));
        }
        let wide: u8 = string.flags() & WIDE;
        let owner: Value =
            if string.has_flag(INLINE_CHARACTERS) { string.into() } else { string.0.indirect().owner.get() };
        Flat(self.indirect_string(wide, range.len(), string.data.get() + (range.start << wide), owner))
    }

    #[inline(always)]
    pub(crate) fn flatten(&mut self, string: Gc<JsString>) -> Flat {
        string.as_flat().unwrap_or_else(|| self.flatten_rope(string))
    }

    #[inline]
    pub(crate) fn strings_equal(&mut self, left: Gc<JsString>, right: Gc<JsString>) -> bool {
        if left == right {
            return true;
        }
        if left.len() != right.len() || left.flags() & right.flags() & layout::ATOM != 0 {
            return false;
        }
        let (left, right) = (self.flatten(left), self.flatten(right));
        left.chars().equals(right.chars())
    }
}
