//! The operators and conversions of BigInts.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use shoreline_frontend_js::bytecode::{BinaryOp, UnaryOp};

use super::{Hint, is_whitespace};
use crate::error::ErrorType;
use crate::heap::Gc;
use crate::objects::{Chars, JsBigInt};
use crate::{JsResult, Value, Vm};

/// The result of `op`, if it fits and is no error.
#[inline]
fn binary_on_small(op: BinaryOp, left: i128, right: i128) -> Option<i128> {
    let count: Option<u32> = u32::try_from(right).ok().filter(|&count| count < i128::BITS);
    match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        BinaryOp::Divide => left.checked_div(right),
        BinaryOp::Remainder => left.checked_rem(right),
        BinaryOp::Power => left.checked_pow(count?),
        BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitOr => Some(left | right),
        BinaryOp::BitXor => Some(left ^ right),
        BinaryOp::ShiftLeft => count.filter(|&count| left << count >> count == left).map(|count| left << count),
        BinaryOp::ShiftRight => Some(left >> count?),
        BinaryOp::ShiftRightUnsigned => None,
    }
}

/// `value << count`, unless that is too large.
fn shifted(value: BigInt, count: BigInt) -> Option<BigInt> {
    let distance: u64 = count.magnitude().to_u64().unwrap_or(u64::MAX);
    if count.is_negative() || value.is_zero() {
        let bits: u64 = value.bits();
        return Some(value >> distance.min(bits));
    }
    (value.bits().saturating_add(distance) <= JsBigInt::MAX_BITS).then(|| value << distance)
}

/// `base ** exponent`, unless that is sure to be too large.
fn power(base: BigInt, exponent: &BigInt) -> Option<BigInt> {
    if base.bits() <= 1 && !exponent.is_zero() {
        return Some(if exponent.bit(0) { base } else { base.abs() });
    }
    let exponent: u32 = exponent.to_u32()?;
    let bits_each: f64 = if base.bits() < 1000 { base.to_f64()?.abs().log2() } else { (base.bits() - 1) as f64 };
    (exponent == 0 || bits_each * f64::from(exponent) < JsBigInt::MAX_BITS as f64).then(|| base.pow(exponent))
}

/// `StringToBigInt`.
fn parse(chars: Chars) -> Option<BigInt> {
    let text: String = String::from_utf16_lossy(&chars.units().collect::<Vec<u16>>());
    let text: &[u8] = text.trim_matches(|c| u16::try_from(c).is_ok_and(is_whitespace)).as_bytes();
    let (digits, radix): (&[u8], u32) = match text {
        [] => return Some(BigInt::ZERO),
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', b'o' | b'O', digits @ ..] => (digits, 8),
        [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
        [b'+' | b'-', digits @ ..] | digits => (digits, 10),
    };
    let magnitude = digits.iter().all(u8::is_ascii_alphanumeric).then(|| BigInt::parse_bytes(digits, radix))??;
    Some(if text[0] == b'-' { -magnitude } else { magnitude })
}

fn compare_with_number(bigint: &BigInt, number: f64) -> Option<Ordering> {
    match BigInt::from_f64(number.trunc()) {
        Some(whole) => Some(bigint.cmp(&whole).then(0.0.partial_cmp(&number.fract())?)),
        None => 0.0.partial_cmp(&number),
    }
}

impl Vm {
    /// `ToNumeric`: a number or a BigInt.
    #[inline]
    pub(crate) fn to_numeric(&mut self, value: Value) -> JsResult {
        let primitive: Value = self.to_primitive(value, Hint::Number)?;
        if primitive.is_number() || primitive.as_bigint().is_some() {
            return Ok(primitive);
        }
        Ok(self.to_number(primitive)?.into())
    }

    /// `ToBigInt`.
    pub(crate) fn to_bigint(&mut self, value: Value) -> JsResult<Gc<JsBigInt>> {
        let primitive: Value = self.to_primitive(value, Hint::Number)?;
        let converted: Value = match (primitive.as_bool(), primitive.as_string()) {
            (Some(boolean), _) => self.small_bigint(boolean.into()),
            (_, Some(string)) => {
                parse(self.flatten(string).chars()).map_or(Ok(primitive), |it| self.new_bigint(&it))?
            }
            _ => primitive,
        };
        converted.as_bigint().ok_or_else(|| {
            let kind: ErrorType = if primitive.as_string().is_some() { ErrorType::Syntax } else { ErrorType::Type };
            let shown: String = self.describe(primitive);
            self.throw_error(kind, format_args!("Cannot convert {} to a BigInt", shown.trim_matches('"')))
        })
    }

    /// Both operands are numeric, and at least one is a BigInt.
    pub(super) fn binary_on_bigints(&mut self, op: BinaryOp, left: Value, right: Value) -> JsResult {
        let Some((left, right)) = left.as_bigint().zip(right.as_bigint()) else {
            return Err(self.type_error("Cannot mix BigInt and other types, use explicit conversions"));
        };
        if let Some(result) = left.to_small().zip(right.to_small()).and_then(|(a, b)| binary_on_small(op, a, b)) {
            return Ok(self.small_bigint(result));
        }
        let (left, right): (BigInt, BigInt) = (left.to_big(), right.to_big());
        let result: Option<BigInt> = match op {
            BinaryOp::Add => Some(left + right),
            BinaryOp::Subtract => Some(left - right),
            BinaryOp::Multiply => (left.bits() + right.bits() <= JsBigInt::MAX_BITS + 1).then(|| left * right),
            BinaryOp::Divide | BinaryOp::Remainder if right.is_zero() => {
                return Err(self.range_error("Division by zero"));
            }
            BinaryOp::Divide => Some(left / right),
            BinaryOp::Remainder => Some(left % right),
            BinaryOp::Power if right.is_negative() => return Err(self.range_error("Exponent must be non-negative")),
            BinaryOp::Power => power(left, &right),
            BinaryOp::BitAnd => Some(left & right),
            BinaryOp::BitOr => Some(left | right),
            BinaryOp::BitXor => Some(left ^ right),
            BinaryOp::ShiftLeft => shifted(left, right),
            BinaryOp::ShiftRight => shifted(left, -right),
            BinaryOp::ShiftRightUnsigned => {
                return Err(self.type_error("BigInts have no unsigned right shift, use >> instead"));
            }
        };
        let result: BigInt = result.ok_or_else(|| self.bigint_too_large())?;
        self.new_bigint(&result)
    }

    pub(super) fn unary_on_bigint(&mut self, op: UnaryOp, bigint: Value) -> JsResult {
        let (op, constant): (BinaryOp, i128) = match op {
            UnaryOp::Negate => (BinaryOp::Multiply, -1),
            UnaryOp::BitNot => (BinaryOp::BitXor, -1),
            UnaryOp::Increment => (BinaryOp::Add, 1),
            UnaryOp::Decrement => (BinaryOp::Subtract, 1),
            _ => return Ok(bigint),
        };
        let constant: Value = self.small_bigint(constant);
        self.binary_on_bigints(op, bigint, constant)
    }

    /// The order of a BigInt and any primitive, unless that stands for no number.
    pub(super) fn compare_bigint(&mut self, bigint: Gc<JsBigInt>, other: Value) -> JsResult<Option<Ordering>> {
        let small: Option<i128> = other.as_bigint().map_or(other.as_int().map(i128::from), |other| other.to_small());
        if let Some((left, right)) = bigint.to_small().zip(small) {
            return Ok(Some(left.cmp(&right)));
        }
        let bigint: BigInt = bigint.to_big();
        Ok(match (other.as_bigint(), other.as_string()) {
            (Some(other), _) => Some(bigint.cmp(&other.to_big())),
            (_, Some(string)) => parse(self.flatten(string).chars()).map(|other| bigint.cmp(&other)),
            _ => compare_with_number(&bigint, self.to_number(other)?),
        })
    }
}
