//! How containers store operators: in eight bytes, of which one is theirs.

use super::{Opcode, Operator};
use crate::Type;

/// An operator with one byte of its container's, where an [`Operator`] has padding.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Packed<T> {
    pub opcode: Opcode,
    pub ty: Type,
    variant: u8,
    pub extra: T,
    imm: u32,
}

const _: () = assert!(size_of::<Packed<u8>>() == size_of::<Operator>());

impl<T: Copy> Packed<T> {
    #[inline(always)]
    pub const fn new(op: Operator, extra: T) -> Packed<T> {
        Packed { opcode: op.opcode, ty: op.ty, variant: op.variant, extra, imm: op.imm }
    }

    #[inline(always)]
    pub const fn operator(&self) -> Operator {
        Operator { opcode: self.opcode, ty: self.ty, variant: self.variant, imm: self.imm }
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
        Operator { opcode: Opcode::ALL[opcode as usize], ty: Type::from_bits(ty), variant, imm: (bits >> 32) as u32 }
    }
}
