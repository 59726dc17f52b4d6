//! How a WebAssembly reference is held in 64 bits, and how its type is found.
//!
//! | Read as signed | Is |
//! |---|---|
//! | Above zero | The address of an object or a function record, whose first word points to its type's descriptor |
//! | Zero | Null |
//! | From -2^31 to -1 | An `i31`, in the low bits |
//! | Below that | A number of the host's, in the low half |
//!
//! So one comparison tells whether a reference has a descriptor.
//!
//! A descriptor ends in a *display*: its kind's descriptor, those of its supertypes from the topmost down, and its own.
//! A type stands at the same depth in every display, so a cast is one load from a fixed offset, and one comparison.
//! It needs no check of the display's length. Descriptors lie side by side, with enough zeroes after the last, so
//! a load past the end of one finds a word of a later one, at less than its own depth. That is never the type sought.

/// The least `i31`, sign-extended.
pub const I31_TAG: u64 = i32::MIN as u64;
pub const I31_MASK: u64 = i32::MAX as u64;
pub const HOST_TAG: u64 = 1 << 63;

/// Nothing is mapped below this address, so an access at a smaller offset from null faults.
pub const NULL_PAGE: u32 = 4096;

/// In an object or a function record: the address of its descriptor.
pub const OBJECT_DESCRIPTOR: u32 = 0;

/// A descriptor's first word is odd, and the runtime's. Then comes the display.
pub const fn display_entry(depth: u8) -> u32 {
    8 + 8 * depth as u32
}

#[inline]
pub const fn from_i31(value: u32) -> u64 {
    I31_TAG | value as u64
}

#[inline]
pub const fn is_i31(bits: u64) -> bool {
    bits >= I31_TAG
}

#[inline]
pub const fn is_address(bits: u64) -> bool {
    bits as i64 > 0
}
