//! Rules that see through the tagging of JavaScript values.

use super::conversion::{converted_int32, exact_int32};
use super::shorthand::{Build, Match, Outcome, to_built, to_constant, to_immediate, to_operation, to_value};
use super::{Reduction, Rewriter, Rule};
use crate::Opcode::{self, *};
use crate::layout::value;
use crate::{Operator, Type};

/// A test of the tag, or an unchecked untagging.
pub fn inspect<R: Rewriter>(r: &mut R, op: Operator, a: R::Value) -> Outcome<R> {
    match (op.opcode, r.opcode(a)) {
        (UntagInt32, TagInt32) => to_value(r, Rule::CancelTag, r.input(a, 0)),
        (UntagInt32, _) => None,
        (IsInt32, TagInt32) | (IsNumber, TagInt32 | TagFloat64) | (IsCell, Allocate) => {
            to_constant(r, Rule::KnownTag, Type::I32, 1)
        }
        (_, TagInt32 | TagFloat64 | TagBoolean | Allocate) => to_constant(r, Rule::KnownTag, Type::I32, 0),
        _ => None,
    }
}

pub fn check<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, state: R::Value) -> Outcome<R> {
    if let Some(bits) = r.bits(a) {
        let double: u64 = if op.opcode == CheckExactInt32 { bits } else { value::as_number(bits)?.to_bits() };
        let result: u64 = if op.opcode == CheckNumber { double } else { exact_int32(double)? as u64 };
        return to_constant(r, Rule::Evaluate, op.ty, result);
    }
    match (op.opcode, r.opcode(a)) {
        (CheckInt32, TagInt32) | (CheckNumber, TagFloat64) => to_value(r, Rule::CancelTag, r.input(a, 0)),
        (CheckInt32, TagFloat64) => {
            to_operation(r, Rule::CancelTag, op.with_opcode(CheckExactInt32), &[r.input(a, 0), state])
        }
        (CheckNumber, TagInt32) => to_built(r, Rule::CancelTag, |r| r.convert(ConvertS, Type::F64, r.input(a, 0))),
        (CheckExactInt32, _) => to_value(r, Rule::CancelTag, converted_int32(r, a)?),
        _ => None,
    }
}

pub fn checked_arithmetic<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Outcome<R> {
    let identity: i32 = i32::from(op.opcode == CheckedMul);
    match [a, b].map(|side| r.bits(side).map(|bits| bits as i32)) {
        [Some(left), Some(right)] => {
            let result: i32 = match op.opcode {
                CheckedAdd => left.checked_add(right),
                CheckedSub => left.checked_sub(right),
                CheckedMul => left.checked_mul(right),
                _ => None,
            }?;
            to_constant(r, Rule::Evaluate, Type::I32, result as u64)
        }
        [_, Some(right)] if right == identity => to_value(r, Rule::CheckedIdentity, a),
        [Some(left), _] if left == identity && op.opcode != CheckedSub => to_value(r, Rule::CheckedIdentity, b),
        _ => None,
    }
}

/// `Eq` or `Ne` on the bits of tagged values.
pub fn identity<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Outcome<R> {
    let untagged: Operator = Operator::compare(op.opcode, Type::I32);
    let decided =
        |r: &mut R, equal: bool| to_constant(r, Rule::KnownTag, Type::I32, u64::from(equal == (op.opcode == Eq)));
    let (left, right): (Opcode, Opcode) = (r.opcode(a), r.opcode(b));
    match (left, r.bits(b)) {
        _ if a == b => decided(r, true),
        (TagBoolean, Some(bits @ (value::FALSE | value::TRUE))) => {
            to_immediate(r, Rule::CancelTag, untagged, r.input(a, 0), bits - value::FALSE)
        }
        (TagInt32, Some(bits @ value::INT32_TAG..)) => to_immediate(r, Rule::CancelTag, untagged, r.input(a, 0), bits),
        (TagFloat64, Some(bits)) if value::as_number(bits).is_some() => None,
        (TagBoolean | TagInt32 | TagFloat64 | Allocate, Some(_)) => decided(r, false),
        (TagBoolean | TagInt32, None) if left == right => {
            to_operation(r, Rule::CancelTag, untagged, &[r.input(a, 0), r.input(b, 0)])
        }
        (Allocate, None) if right == Allocate => decided(r, false),
        _ => None,
    }
}

/// Lets a frame state hold numbers untagged: the exit can tag them, and the fast path then need not.
pub fn frame_state<R: Rewriter>(r: &mut R, op: Operator, inputs: &[R::Value]) -> Outcome<R> {
    let untagged = |r: &R, input: R::Value| r.operand(input, TagInt32).or_else(|| r.operand(input, TagFloat64));
    (inputs.iter().any(|&input| untagged(r, input).is_some()) && r.allow(Rule::UntagFrameState))
        .then(|| Reduction::Become(op, inputs.iter().map(|&input| untagged(r, input).unwrap_or(input)).collect()))
}
