//! How containers store operators: in eight bytes, of which one is theirs.

use super::{Opcode, Operator};
use crate::Type;

/// An operator, and one byte of its container's.
#[derive(Clone, Copy, Debug)]
pub struct Packed(Operator);

impl Packed {
    #[inline(always)]
    pub const fn new(mut op: Operator, extra: u8) -> Packed {
        op.spare = extra;
        Packed(op)
    }

    #[inline(always)]
    pub const fn operator(&self) -> Operator {
        Packed::new(self.0, 0).0
    }

    #[inline(always)]
    pub const fn opcode(&self) -> Opcode {
        self.0.opcode
    }

    #[inline(always)]
    pub const fn ty(&self) -> Type {
        self.0.ty
    }

    #[inline(always)]
    pub const fn extra(&self) -> u8 {
        self.0.spare
    }

    #[inline(always)]
    pub const fn set_extra(&mut self, extra: u8) {
        self.0.spare = extra;
    }
}

impl Operator {
    /// The bits of [`Operator::to_bits`] from here to bit 32 are zero, and [`Operator::from_bits`] ignores them.
    pub const SPARE_SHIFT: u32 = 24;

    /// The operator as one word.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.opcode as u64 | (self.ty as u64) << 8 | (self.variant as u64) << 16 | (self.imm as u64) << 32
    }

    #[inline]
    pub const fn from_bits(bits: u64) -> Operator {
        let [opcode, ty, variant, ..] = bits.to_le_bytes();
        Operator::of_parts(Opcode::ALL[opcode as usize], Type::from_bits(ty), variant, (bits >> 32) as u32)
    }
}
