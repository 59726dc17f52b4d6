//! BigInts. The digits lie in the cell, so they are collected, and counted towards a collection, like any other memory.

use std::mem::offset_of;

use num_bigint::{BigInt, BigUint, Sign};
use shoreline_frontend_js::layout::{Kind, string};

use crate::heap::{Gc, Header, cell_type};
use crate::{JsResult, Thrown, Value, Vm};

cell_type! {
    /// A sign, and a magnitude whose digits follow, least significant first. The last is not zero.
    JsBigInt: Header, Kind::BigInt, {
        length: u32,
    }
}

const DIGITS_OFFSET: usize = offset_of!(JsBigInt, length) + size_of::<u32>();

const _: () = assert!(offset_of!(JsBigInt, length) == string::LENGTH as usize);
const _: () = assert!(JsBigInt::NEGATIVE != string::ATOM);

impl JsBigInt {
    /// The same limit as Node's.
    pub(crate) const MAX_BITS: u64 = 1 << 30;
    const NEGATIVE: u8 = 1;

    pub fn is_zero(&self) -> bool {
        self.length.get() == 0
    }

    fn is_negative(&self) -> bool {
        self.has_flag(Self::NEGATIVE)
    }
}

impl Gc<JsBigInt> {
    #[inline]
    fn digits<'a>(self) -> &'a [u32] {
        // SAFETY: the cell was made with that many digits, which never change, and the slice keeps it alive.
        unsafe {
            std::slice::from_raw_parts((self.address() + DIGITS_OFFSET) as *const u32, self.length.get() as usize)
        }
    }

    pub(crate) fn to_big(self) -> BigInt {
        BigInt::from_biguint(
            if self.is_negative() { Sign::Minus } else { Sign::Plus },
            BigUint::from_slice(self.digits()),
        )
    }

    /// The lowest 128 bits of the magnitude.
    #[inline]
    fn low_magnitude(self) -> u128 {
        self.digits().iter().take(4).rfold(0, |high, &digit| high << 32 | u128::from(digit))
    }

    /// The lowest 64 bits, in two's complement.
    pub(crate) fn low_bits(self) -> u64 {
        if self.is_negative() { (self.low_magnitude() as u64).wrapping_neg() } else { self.low_magnitude() as u64 }
    }

    /// Most BigInts in programs are machine words or their products, and need no general arithmetic.
    #[inline]
    pub(crate) fn to_small(self) -> Option<i128> {
        let magnitude: i128 = i128::try_from(self.low_magnitude()).ok().filter(|_| self.length.get() <= 4)?;
        Some(if self.is_negative() { -magnitude } else { magnitude })
    }

    pub(crate) fn equals(self, other: Self) -> bool {
        self.is_negative() == other.is_negative() && self.digits() == other.digits()
    }

    pub(super) fn hash(self) -> u64 {
        let mix =
            |hash: u64, &digit: &u32| (hash ^ u64::from(digit)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23);
        self.digits().iter().fold(self.is_negative().into(), mix)
    }
}

impl Value {
    #[inline(always)]
    pub fn as_bigint(self) -> Option<Gc<JsBigInt>> {
        self.downcast()
    }
}

impl Vm {
    #[inline]
    fn bigint_of_digits(&mut self, is_negative: bool, digits: impl ExactSizeIterator<Item = u32>) -> Value {
        let length: usize = digits.len();
        let size: usize = (DIGITS_OFFSET + 4 * length).max(size_of::<JsBigInt>());
        let bigint: Gc<JsBigInt> = self.allocate_sized(size, self.intrinsics().bigint_shape, Kind::BigInt);
        bigint.set_flags(if is_negative { JsBigInt::NEGATIVE } else { 0 });
        bigint.length.set(length as u32);
        for (index, digit) in (0..length).zip(digits) {
            // SAFETY: the cell has room for `length` digits.
            unsafe { ((bigint.address() + DIGITS_OFFSET) as *mut u32).add(index).write(digit) };
        }
        bigint.into()
    }

    #[inline]
    pub(crate) fn small_bigint(&mut self, value: i128) -> Value {
        let magnitude: u128 = value.unsigned_abs();
        let length: u32 = (u128::BITS - magnitude.leading_zeros()).div_ceil(32);
        self.bigint_of_digits(value < 0, (0..length).map(|index| (magnitude >> (32 * index)) as u32))
    }

    /// For a value whose size something else has limited.
    pub(crate) fn store_bigint(&mut self, value: &BigInt) -> Value {
        self.bigint_of_digits(value.sign() == Sign::Minus, value.iter_u32_digits())
    }

    pub(crate) fn new_bigint(&mut self, value: &BigInt) -> JsResult {
        if value.bits() > JsBigInt::MAX_BITS {
            return Err(self.bigint_too_large());
        }
        self.check_memory()?;
        Ok(self.store_bigint(value))
    }

    pub(crate) fn bigint_too_large(&mut self) -> Thrown {
        self.range_error("Maximum BigInt size exceeded")
    }
}
