//! Arithmetic and bitwise operators.

use shoreline_frontend_js::bytecode::{BinaryOp, UnaryOp};
use shoreline_ir_core::layout::value::to_int32;

use super::{Hint, format_number, power};
use crate::objects::{Chars, MIN_SHARED_LENGTH};
use crate::{JsResult, Value, Vm};

/// The result of `op`, if it is an int32 too and cheap to find.
#[inline(always)]
pub(crate) fn binary_on_ints(op: BinaryOp, left: i32, right: i32) -> Option<i32> {
    match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right).filter(|&product| product != 0 || left | right >= 0),
        BinaryOp::Remainder => (left >= 0 && right > 0).then(|| left % right),
        BinaryOp::Divide | BinaryOp::Power => None,
        BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitOr => Some(left | right),
        BinaryOp::BitXor => Some(left ^ right),
        BinaryOp::ShiftLeft => Some(left.wrapping_shl(right as u32)),
        BinaryOp::ShiftRight => Some(left.wrapping_shr(right as u32)),
        BinaryOp::ShiftRightUnsigned => i32::try_from((left as u32).wrapping_shr(right as u32)).ok(),
    }
}

#[inline(always)]
pub(crate) fn binary_on_numbers(op: BinaryOp, left: f64, right: f64) -> f64 {
    match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide => left / right,
        BinaryOp::Remainder => remainder(left, right),
        BinaryOp::Power => power(left, right),
        _ => bitwise(op, to_int32(left), to_int32(right)),
    }
}

fn bitwise(op: BinaryOp, left: i32, right: i32) -> f64 {
    // Only an unsigned shift can leave the range of int32.
    binary_on_ints(op, left, right).map_or_else(|| (left as u32).wrapping_shr(right as u32).into(), f64::from)
}

/// `%`. Linear congruential generators take it of large whole numbers, for which `fmod` is slow.
pub(crate) fn remainder(left: f64, right: f64) -> f64 {
    let (dividend, divisor) = (left as i64, right as i64);
    if dividend > 0
        && divisor > 0
        && dividend.max(divisor) < i64::MAX
        && dividend as f64 == left
        && divisor as f64 == right
    {
        (dividend % divisor) as f64
    } else {
        left % right
    }
}

impl Vm {
    #[inline]
    pub(crate) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> JsResult {
        if op == BinaryOp::Add && !(left.is_number() && right.is_number()) {
            return self.add(left, right);
        }
        self.binary_on_numerics(op, left, right)
    }

    #[inline]
    fn binary_on_numerics(&mut self, op: BinaryOp, left: Value, right: Value) -> JsResult {
        let (left, right) = (self.to_numeric(left)?, self.to_numeric(right)?);
        match left.as_number().zip(right.as_number()) {
            Some((left, right)) => Ok(binary_on_numbers(op, left, right).into()),
            None => self.binary_on_bigints(op, left, right),
        }
    }

    fn add(&mut self, left: Value, right: Value) -> JsResult {
        match (left.as_string(), right.as_string(), right.as_number()) {
            (Some(left), Some(right), _) => self.concatenate(left, right),
            // Keys and labels are made this way; the digits need no string of their own.
            (Some(left), _, Some(number)) if left.len() < MIN_SHARED_LENGTH => {
                let left = self.flatten(left).chars();
                Ok(format_number(number, |digits| self.join_chars(&[left, Chars::Latin1(digits)])).into())
            }
            _ => self.add_converting(left, right),
        }
    }

    #[inline(never)]
    fn add_converting(&mut self, left: Value, right: Value) -> JsResult {
        let (left, right) = (self.to_primitive(left, Hint::Default)?, self.to_primitive(right, Hint::Default)?);
        if left.as_string().is_some() || right.as_string().is_some() {
            let (left, right) = (self.to_string(left)?, self.to_string(right)?);
            return self.concatenate(left, right);
        }
        self.binary_on_numerics(BinaryOp::Add, left, right)
    }

    pub(crate) fn unary(&mut self, op: UnaryOp, value: Value) -> JsResult {
        Ok(match op {
            UnaryOp::Negate => self.unary_on_numeric(op, value, |number| -number)?,
            UnaryOp::BitNot => self.unary_on_numeric(op, value, |number| f64::from(!to_int32(number)))?,
            UnaryOp::Increment => self.unary_on_numeric(op, value, |number| number + 1.0)?,
            UnaryOp::Decrement => self.unary_on_numeric(op, value, |number| number - 1.0)?,
            UnaryOp::ToNumeric => self.unary_on_numeric(op, value, |number| number)?,
            UnaryOp::ToNumber => self.to_number(value)?.into(),
            UnaryOp::ToString => self.to_string(value)?.into(),
            UnaryOp::ToKey => self.to_primitive(value, Hint::String)?,
            UnaryOp::TypeOf => self.type_of(value),
        })
    }

    #[inline(always)]
    fn unary_on_numeric(&mut self, op: UnaryOp, value: Value, on_number: fn(f64) -> f64) -> JsResult {
        let numeric: Value = self.to_numeric(value)?;
        numeric.as_number().map_or_else(|| self.unary_on_bigint(op, numeric), |number| Ok(on_number(number).into()))
    }
}
