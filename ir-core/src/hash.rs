//! How both IRs find an equal operation.
//!
//! A hash table over a large function misses the cache at every probe. But most values have one or two users, which
//! come soon after them. So an operation is filed under its newest input, in a table that is touched nearly in order,
//! and is hashed only if that input's [`NEAR_SLOTS`] are taken.

use crate::Operator;

/// How many operations can be filed under one value.
pub const NEAR_SLOTS: usize = 2;

const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Hashes an operator with its inputs, or with the bits of a constant. Every bit of the result is well mixed.
#[inline]
pub fn hash_operation(op: Operator, words: impl IntoIterator<Item = u64>) -> u32 {
    let mix = |hash: u64, word: u64| -> u64 { (hash.rotate_left(26) ^ word).wrapping_mul(MULTIPLIER) };
    let hash: u64 = words.into_iter().fold(mix(0, op.to_bits()), mix);
    ((hash ^ hash >> 32).wrapping_mul(MULTIPLIER) >> 32) as u32
}
