//! How a JavaScript value is boxed in 64 bits.
//!
//! | Top 16 bits | Is |
//! |---|---|
//! | `0000` | A pointer to a cell, or one of the constants below, which have bit 1 set |
//! | `0002` to `FFFC` | A double, plus 2^49 |
//! | `FFFE` | A 32-bit integer |

pub const INT32_TAG: u64 = 0xFFFE_0000_0000_0000;
pub const DOUBLE_OFFSET: u64 = 1 << 49;
/// A value with none of these bits is a cell or the hole.
pub const NOT_CELL_MASK: u64 = INT32_TAG | 2;

pub const HOLE: u64 = 0x0;
pub const NULL: u64 = 0x2;
pub const FALSE: u64 = 0x6;
pub const TRUE: u64 = 0x7;
pub const UNDEFINED: u64 = 0xA;
/// What a call returns while an exception is pending. Programs never see it.
pub const EXCEPTION: u64 = 0xE;

#[inline]
pub const fn from_int32(value: i32) -> u64 {
    INT32_TAG | value as u32 as u64
}

/// A NaN must be one that arithmetic produces: others would overflow into the integers.
#[inline]
pub const fn from_double(value: f64) -> u64 {
    value.to_bits().wrapping_add(DOUBLE_OFFSET)
}

#[inline]
pub const fn as_int32(bits: u64) -> Option<i32> {
    if bits >= INT32_TAG { Some(bits as i32) } else { None }
}

/// Either kind of number.
#[inline]
pub const fn as_number(bits: u64) -> Option<f64> {
    match bits {
        INT32_TAG.. => Some(bits as i32 as f64),
        DOUBLE_OFFSET.. => Some(f64::from_bits(bits - DOUBLE_OFFSET)),
        _ => None,
    }
}

/// JavaScript's ToInt32.
#[inline]
pub fn to_int32(value: f64) -> i32 {
    if value.abs() < i64::MAX as f64 { value as i64 as i32 } else { (value % 4_294_967_296.0) as i64 as i32 }
}
