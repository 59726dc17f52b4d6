//! Which operations both IRs think worth moving.

use crate::Opcode::*;
use crate::{Effects, Operator};

/// How many loops one operation may be hoisted out of, which keeps the cost linear in the depth of a nest.
pub const MOST_LOOPS: usize = 16;

/// Whether an invariant operation should leave its loop. The others cost less than the register that would hold them:
/// constants are immediates, comparisons fuse with their branch, and frame states are no code. They still leave when
/// a user does.
#[inline]
pub fn is_worth_hoisting(op: Operator) -> bool {
    !op.has(Effects::COMPARES) && !matches!(op.opcode, Const | Param | Context) && !op.opcode.is_frame_description()
}

/// Whether an operation is cheap enough to copy into each branch that uses it.
#[inline]
pub fn is_worth_cloning(op: Operator) -> bool {
    op.has(Effects::COMPARES)
        || matches!(op.opcode, Add | Sub | And | Or | Xor | Shl | ShrS | ShrU | Wrap | ExtendS | ExtendU | SignExtend)
        || matches!(op.opcode, Bitcast | LoadFixed)
}
