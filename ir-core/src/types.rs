//! Machine types of values, and the widths at which memory holds them.

use std::fmt;

/// The machine type of a value. Conditions are `I32`, true when not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Type {
    /// No value: stores, guards, terminators and frame states.
    #[default]
    Void,
    I32,
    /// Also raw pointers.
    I64,
    F32,
    F64,
    /// A JavaScript value. The collector must find it at every safepoint.
    Tagged,
    /// A SIMD vector. Each operator says which [lanes](crate::vector::Lanes) it sees in it.
    V128,
    /// A WebAssembly reference: see [`crate::layout::reference`].
    Ref,
}

impl Type {
    const ALL: [Type; 8] =
        [Type::Void, Type::I32, Type::I64, Type::F32, Type::F64, Type::Tagged, Type::V128, Type::Ref];

    #[inline]
    pub(crate) const fn from_bits(bits: u8) -> Type {
        Type::ALL[(bits & 7) as usize]
    }

    pub const fn name(self) -> &'static str {
        ["void", "i32", "i64", "f32", "f64", "tagged", "v128", "ref"][self as usize]
    }

    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// Floats and vectors share one class of registers.
    #[inline]
    pub const fn in_float_register(self) -> bool {
        matches!(self, Type::F32 | Type::F64 | Type::V128)
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 | Type::Tagged | Type::Ref => 64,
            Type::V128 => 128,
        }
    }

    /// Quicker than comparing [`Type::bits`], and asked for nearly every range and constant.
    #[inline]
    pub const fn has_32_bits(self) -> bool {
        matches!(self, Type::I32 | Type::F32)
    }

    /// How many words of 64 bits it takes on the stack or in an array of slots.
    #[inline]
    pub const fn words(self) -> u32 {
        if matches!(self, Type::V128) { 2 } else { 1 }
    }

    /// Every bit of a scalar type. Constants are kept zero-extended, so this is also its `-1`.
    #[inline]
    pub const fn mask(self) -> u64 {
        if self.has_32_bits() { u32::MAX as u64 } else { u64::MAX }
    }

    /// Reads a constant of this type as a signed number.
    #[inline]
    pub const fn signed(self, bits: u64) -> i64 {
        if self.has_32_bits() { bits as i32 as i64 } else { bits as i64 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// How many bytes an access moves, and how a load extends them.
///
/// An access of a whole value, floats included, is `U32`, `U64` or `U128`. Stores are always unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Width {
    U8,
    S8,
    U16,
    S16,
    U32,
    S32,
    U64,
    U128 = 8,
}

impl Width {
    const BY_BITS: [Width; 16] = {
        use Width::*;
        [U8, S8, U16, S16, U32, S32, U64, U64, U128, U128, U128, U128, U128, U128, U128, U128]
    };

    #[inline]
    pub(crate) const fn from_bits(bits: u8) -> Width {
        Width::BY_BITS[(bits & 15) as usize]
    }

    /// The width of a whole value.
    #[inline]
    pub const fn of(ty: Type) -> Width {
        match ty {
            Type::I32 | Type::F32 => Width::U32,
            Type::Void | Type::I64 | Type::F64 | Type::Tagged | Type::Ref => Width::U64,
            Type::V128 => Width::U128,
        }
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        1 << (self as u8 >> 1)
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// The bits of a scalar that it covers.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> 64u32.saturating_sub(self.bits())
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        self as u8 & 1 == 1
    }

    #[inline]
    pub const fn unsigned(self) -> Width {
        Width::from_bits(self as u8 & !1)
    }
}
