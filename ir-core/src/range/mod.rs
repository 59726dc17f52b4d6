//! Integer ranges: the part of [the lattice](crate::lattice) that knows arithmetic.

mod condition;
mod transfer;

pub use condition::{Comparison, implies, refine};
pub use transfer::transfer;
pub(crate) use transfer::{binary, covering_mask, exact, fitting, loaded};

use crate::Type;

/// The values from `low` to `high`, reading a value's bits as a signed integer of its width.
///
/// That reading serves floats and tagged values too, for which only a single value is of any use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    /// No value: the optimistic start, and what unreachable code has.
    pub const EMPTY: Range = Range { low: i64::MAX, high: i64::MIN };
    pub const BOOLEAN: Range = Range { low: 0, high: 1 };

    #[inline]
    pub const fn new(low: i64, high: i64) -> Range {
        if low <= high { Range { low, high } } else { Range::EMPTY }
    }

    #[inline]
    pub const fn full(ty: Type) -> Range {
        if ty.has_32_bits() { Range::new(i32::MIN as i64, i32::MAX as i64) } else { Range::new(i64::MIN, i64::MAX) }
    }

    #[inline]
    pub const fn constant(ty: Type, bits: u64) -> Range {
        Range { low: ty.signed(bits), high: ty.signed(bits) }
    }

    /// The zero-extended bits of the only value.
    #[inline]
    pub const fn as_constant(self, ty: Type) -> Option<u64> {
        if self.low == self.high { Some(self.low as u64 & ty.mask()) } else { None }
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.low > self.high
    }

    #[inline]
    pub const fn is_non_negative(self) -> bool {
        self.low >= 0
    }

    #[inline]
    pub const fn contains(self, value: i64) -> bool {
        self.low <= value && value <= self.high
    }

    #[inline]
    pub fn join(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline]
    pub fn meet(self, other: Range) -> Range {
        Range::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// The join at a loop phi. A bound that moves jumps to the next of a few limits, so that loops settle quickly.
    /// One short of the extreme is among them: it is what `i + 1 < n` leaves, and keeps the next `i + 1` from wrapping.
    pub fn widen(self, new: Range, ty: Type) -> Range {
        if self.is_empty() {
            return new;
        }
        let full: Range = Range::full(ty);
        let low: i64 = match new.low {
            low if low >= self.low => self.low,
            0.. => 0,
            -1 => -1,
            _ => full.low,
        };
        let high: i64 = if new.high <= self.high { self.high } else { new.high.max(full.high - 1) };
        Range { low, high }
    }

    /// Whether a condition in this range holds, if that is the same for all of it.
    #[inline]
    pub fn truth(self) -> Option<bool> {
        if self.is_empty() || (self.contains(0) && self.low != self.high) { None } else { Some(!self.contains(0)) }
    }

    /// The part of a condition's range in which it holds, or fails.
    #[inline]
    pub fn narrow_condition(self, holds: bool) -> Range {
        if holds { self.without(0) } else { self.meet(Range::new(0, 0)) }
    }

    /// Leaves out `value`, if it is at one end.
    #[inline]
    fn without(self, value: i64) -> Range {
        match (self.low == value, self.high == value) {
            _ if self.is_empty() => self,
            (true, true) => Range::EMPTY,
            (true, false) => Range::new(value + 1, self.high),
            (false, true) => Range::new(self.low, value - 1),
            (false, false) => self,
        }
    }
}
