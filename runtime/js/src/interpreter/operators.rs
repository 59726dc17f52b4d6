//! Operators that record the types that they see.

use std::cell::Cell;

use shoreline_frontend_js::bytecode::{BinaryOp, CompareOp, UnaryOp};
use shoreline_frontend_js::feedback::Seen;
use shoreline_frontend_js::layout::Kind;

use crate::operations::{binary_on_ints, binary_on_numbers, compare_ordered};
use crate::{JsResult, Value, Vm};

#[inline(always)]
fn note(seen: &Cell<Seen>, kinds: Seen) {
    seen.set(seen.get() | kinds);
}

#[inline(always)]
pub(super) fn record(seen: &Cell<Seen>, value: Value) -> Value {
    let kind = match value.kind() {
        Some(Kind::String) => Seen::STRING,
        Some(Kind::Symbol) => Seen::SYMBOL,
        Some(Kind::BigInt) => Seen::BIGINT,
        Some(_) => Seen::OBJECT,
        None if value.is_int() => Seen::INT32,
        None if value.is_number() => Seen::DOUBLE,
        None if value.as_bool().is_some() => Seen::BOOLEAN,
        None => Seen::NULLISH,
    };
    note(seen, kind);
    value
}

impl Vm {
    #[inline(always)]
    pub(crate) fn binary_recording(&mut self, op: BinaryOp, left: Value, right: Value, seen: &Cell<Seen>) -> JsResult {
        if let (Some(left), Some(right)) = (left.as_int(), right.as_int()) {
            if let Some(result) = binary_on_ints(op, left, right) {
                note(seen, Seen::INT32);
                return Ok(Value::int(result));
            }
        } else if let (Some(a), Some(b)) = (left.as_number(), right.as_number()) {
            note(seen, if left.is_int() || right.is_int() { Seen::DOUBLE | Seen::INT32 } else { Seen::DOUBLE });
            let result = binary_on_numbers(op, a, b);
            let is_bitwise = op as u8 >= BinaryOp::BitAnd as u8;
            if is_bitwise && result > f64::from(i32::MAX) {
                note(seen, Seen::OVERFLOW);
            }
            // As in compiled code, a whole result stays a double, so that its users do not come to expect an integer.
            let is_double = matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide);
            return Ok(if is_double { Value::double(result) } else { result.into() });
        }
        self.binary_slowly(op, left, right, seen)
    }

    #[inline(never)]
    fn binary_slowly(&mut self, op: BinaryOp, left: Value, right: Value, seen: &Cell<Seen>) -> JsResult {
        let result = self.binary(op, record(seen, left), record(seen, right))?;
        if result.is_number() && !result.is_int() {
            note(seen, Seen::OVERFLOW);
        }
        Ok(result)
    }

    #[inline(always)]
    pub(crate) fn unary_recording(&mut self, op: UnaryOp, value: Value, seen: &Cell<Seen>) -> JsResult {
        let result = value.as_int().and_then(|int| match op {
            UnaryOp::Increment => int.checked_add(1),
            UnaryOp::Decrement => int.checked_sub(1),
            UnaryOp::ToNumber | UnaryOp::ToNumeric | UnaryOp::ToKey => Some(int),
            _ => None,
        });
        let Some(result) = result else { return self.unary_slowly(op, value, seen) };
        note(seen, Seen::INT32);
        Ok(Value::int(result))
    }

    #[inline(never)]
    fn unary_slowly(&mut self, op: UnaryOp, value: Value, seen: &Cell<Seen>) -> JsResult {
        let result = self.unary(op, record(seen, value))?;
        if value.is_int() && result.is_number() && !result.is_int() {
            note(seen, Seen::OVERFLOW);
        }
        Ok(result)
    }

    #[inline(always)]
    pub(crate) fn compare_recording(
        &mut self,
        op: CompareOp,
        left: Value,
        right: Value,
        seen: &Cell<Seen>,
    ) -> JsResult<bool> {
        let (Some(left), Some(right)) = (left.as_int(), right.as_int()) else {
            return self.compare_slowly(op, left, right, seen);
        };
        note(seen, Seen::INT32);
        Ok(compare_ordered(op, left, right))
    }

    #[inline(never)]
    fn compare_slowly(&mut self, op: CompareOp, left: Value, right: Value, seen: &Cell<Seen>) -> JsResult<bool> {
        match (record(seen, left).as_number(), record(seen, right).as_number()) {
            (Some(left), Some(right)) => Ok(compare_ordered(op, left, right)),
            _ => self.compare(op, left, right),
        }
    }
}
