//! The few rules that are exact on floats. `x * 1` is not among them: it must quieten a signalling NaN.

use super::conversion::{converted_int32, exact_int32};
use super::shorthand::{Build, Match, Outcome, to_built, to_immediate, to_operation, to_value};
use super::{Rewriter, Rule, evaluate};
use crate::Opcode::{self, *};
use crate::{Operator, Type};

pub fn sign<R: Rewriter>(r: &mut R, op: Operator, a: R::Value) -> Outcome<R> {
    match (op.opcode, r.opcode(a)) {
        (FNeg, FNeg) => to_value(r, Rule::FloatSign, r.input(a, 0)),
        (FAbs, FNeg | FAbs) => to_operation(r, Rule::FloatSign, op, &[r.input(a, 0)]),
        _ => None,
    }
}

/// `x * 2` to `x + x`, and division by a power of two to multiplication.
pub fn scale<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, constant: u64) -> Outcome<R> {
    let (one, two, fraction_bits): (u64, u64, u32) = match op.ty {
        Type::F32 => (u64::from(1f32.to_bits()), u64::from(2f32.to_bits()), f32::MANTISSA_DIGITS - 1),
        Type::F64 => (1f64.to_bits(), 2f64.to_bits(), f64::MANTISSA_DIGITS - 1),
        Type::Void | Type::I32 | Type::I64 | Type::Tagged | Type::V128 | Type::Ref => return None,
    };
    if op.opcode == FMul {
        return if constant == two { to_operation(r, Rule::FloatDouble, op.with_opcode(FAdd), &[a, a]) } else { None };
    }
    // Without a fraction, each is a power of two, a zero or an infinity, and the other's exact reciprocal.
    let reciprocal: u64 = evaluate(op, &[one, constant])?;
    if (constant | reciprocal).trailing_zeros() >= fraction_bits {
        return to_immediate(r, Rule::FloatDivideByPowerOfTwo, op.with_opcode(FMul), a, reciprocal);
    }
    None
}

/// Compares doubles that are 32-bit integers as integers.
pub fn compare<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Outcome<R> {
    let is_integer =
        |side: R::Value| converted_int32(r, side).is_some() || r.bits(side).and_then(exact_int32).is_some();
    if op.operand_type() != Type::F64 || !is_integer(a) || !is_integer(b) {
        return None;
    }
    let opcode: Opcode = match op.opcode {
        FEq => Eq,
        FNe => Ne,
        FLt => LtS,
        FLe => LeS,
        _ => return None,
    };
    to_built(r, Rule::IntegerComparison, |r| {
        let [a, b] = [a, b].map(|side| match r.bits(side).and_then(exact_int32) {
            Some(integer) => r.number(Type::I32, integer as u64),
            None => r.input(side, 0),
        });
        r.apply(opcode, a, b)
    })
}
