//! The hash of an operation, with which both IRs number values.

use crate::Operator;

const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Hashes an operator with its inputs, or with the bits of a constant. Every bit of the result is well mixed.
#[inline]
pub fn hash_operation(op: Operator, words: impl IntoIterator<Item = u64>) -> u32 {
    let mix = |hash: u64, word: u64| -> u64 { (hash.rotate_left(26) ^ word).wrapping_mul(MULTIPLIER) };
    let hash: u64 = words.into_iter().fold(mix(0, op.to_bits()), mix);
    ((hash ^ hash >> 32).wrapping_mul(MULTIPLIER) >> 32) as u32
}
