//! The ways in which an operator divides a vector.

use crate::{Type, Width};

/// What each lane of a vector is. The integers that start with `I` are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Lanes {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Lanes {
    pub const ALL: [Lanes; 10] = {
        use Lanes::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, F32, F64]
    };

    /// The unsigned width at which memory holds one.
    pub fn width(self) -> Width {
        match self {
            Lanes::I8 | Lanes::U8 => Width::U8,
            Lanes::I16 | Lanes::U16 => Width::U16,
            Lanes::I32 | Lanes::U32 | Lanes::F32 => Width::U32,
            Lanes::I64 | Lanes::U64 | Lanes::F64 => Width::U64,
        }
    }

    pub fn bytes(self) -> usize {
        self.width().bytes() as usize
    }

    pub fn bits(self) -> u32 {
        self.width().bits()
    }

    /// How many a vector has.
    pub fn count(self) -> usize {
        size_of::<u128>() / self.bytes()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Lanes::F32 | Lanes::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Lanes::I8 | Lanes::I16 | Lanes::I32 | Lanes::I64)
    }

    /// The type of one lane outside its vector.
    pub fn scalar(self) -> Type {
        match self {
            Lanes::I8 | Lanes::U8 | Lanes::I16 | Lanes::U16 | Lanes::I32 | Lanes::U32 => Type::I32,
            Lanes::I64 | Lanes::U64 => Type::I64,
            Lanes::F32 => Type::F32,
            Lanes::F64 => Type::F64,
        }
    }

    /// The signed integers of twice the width, for integers of up to 32 bits.
    pub fn wider(self) -> Lanes {
        debug_assert!(self.bits() < 64 && !self.is_float());
        Lanes::ALL[(self as usize & !1) + 2]
    }

    /// The top bit of one lane.
    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bits of one lane, zero-extended.
    pub fn get(self, vector: u128, lane: usize) -> u64 {
        (vector >> (lane as u32 * self.bits())) as u64 & self.width().mask()
    }

    pub fn iter(self, vector: u128) -> impl Iterator<Item = u64> {
        (0..self.count()).map(move |lane| self.get(vector, lane))
    }

    /// The vector of what `bits_of` gives for each lane. Bits beyond a lane are dropped.
    pub fn build(self, bits_of: &dyn Fn(usize) -> u64) -> u128 {
        let placed = |lane: usize| u128::from(bits_of(lane) & self.width().mask()) << (lane as u32 * self.bits());
        (0..self.count()).map(placed).sum()
    }

    pub fn splat(self, bits: u64) -> u128 {
        self.build(&|_| bits)
    }

    /// The bits that every lane of `vector` has, if they are all alike.
    pub fn repeated(self, vector: u128) -> Option<u64> {
        Some(self.get(vector, 0)).filter(|&first| self.splat(first) == vector)
    }
}

/// Which integer a float is rounded to. `Nearest` breaks ties towards the even one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Down,
    Up,
    TowardsZero,
}

impl Rounding {
    pub const ALL: [Rounding; 4] = [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::TowardsZero];
}
