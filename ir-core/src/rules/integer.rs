//! Identities, reassociation and strength reduction on integer arithmetic. `right` is `b`, if that is a constant.

use super::shorthand::{Match, Outcome, to_constant, to_immediate, to_operation, to_value};
use super::{Rewriter, Rule, comparison, evaluate};
use crate::Opcode::{self, *};
use crate::{Operator, Type, Width};

/// `(x op c1) op c2` to `x op (c1 op c2)`.
fn gather<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, constant: u64) -> Outcome<R> {
    let (x, inner) = r.with_immediate(a, op.opcode)?;
    to_immediate(r, Rule::GatherConstants, op, x, evaluate(op, &[inner, constant])?)
}

pub fn add<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value, right: Option<u64>) -> Outcome<R> {
    match right {
        Some(0) => to_value(r, Rule::Identity, a),
        Some(constant) => gather(r, op, a, constant),
        None => [(a, b), (b, a)].into_iter().find_map(|(difference, other)| {
            let (x, y) = r.operands(difference, Sub)?;
            if y == other {
                to_value(r, Rule::CancelAddition, x)
            } else if r.bits(x) == Some(0) {
                to_operation(r, Rule::AddNegation, op.with_opcode(Sub), &[other, y])
            } else {
                None
            }
        }),
    }
}

pub fn subtract<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value, right: Option<u64>) -> Outcome<R> {
    if let Some(constant) = right {
        return to_immediate(r, Rule::SubtractConstant, op.with_opcode(Add), a, constant.wrapping_neg());
    }
    if a == b {
        return to_constant(r, Rule::SameOperands, op.ty, 0);
    }
    if let Some(y) = r.negated(b) {
        return to_operation(r, Rule::DoubleNegation, op.with_opcode(Add), &[a, y]);
    }
    match r.operands(a, Add)? {
        (x, y) if y == b => to_value(r, Rule::CancelAddition, x),
        (x, y) if x == b => to_value(r, Rule::CancelAddition, y),
        _ => None,
    }
}

pub fn multiply<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, constant: u64) -> Outcome<R> {
    match constant {
        0 => to_constant(r, Rule::Absorb, op.ty, 0),
        1 => to_value(r, Rule::Identity, a),
        _ if constant.is_power_of_two() && r.with_immediate(a, Mul).is_none() => {
            to_immediate(r, Rule::MultiplyByPowerOfTwo, op.with_opcode(Shl), a, u64::from(constant.trailing_zeros()))
        }
        _ => gather(r, op, a, constant),
    }
}

pub fn bitwise<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value, right: Option<u64>) -> Outcome<R> {
    let Some(constant) = right else {
        return match op.opcode {
            Xor if a == b => to_constant(r, Rule::SameOperands, op.ty, 0),
            _ if a == b => to_value(r, Rule::SameOperands, a),
            Or | Xor => rotation(r, op.ty, a, b).or_else(|| rotation(r, op.ty, b, a)),
            _ => None,
        };
    };
    match op.opcode {
        And if r.possible_bits(a) & constant == 0 => to_constant(r, Rule::Absorb, op.ty, 0),
        And if r.possible_bits(a) & !constant == 0 => to_value(r, Rule::RedundantMask, a),
        Or if constant == op.ty.mask() => to_value(r, Rule::Absorb, b),
        Or | Xor if constant == 0 => to_value(r, Rule::Identity, a),
        Xor if constant == 1 && r.is_boolean(a) => comparison::negate(r, a),
        _ => gather(r, op, a, constant),
    }
}

/// `x << c | x >>> (width - c)` to a rotation.
fn rotation<R: Rewriter>(r: &mut R, ty: Type, a: R::Value, b: R::Value) -> Outcome<R> {
    let ((x, left), (y, right)) = (r.with_immediate(a, Shl)?, r.with_immediate(b, ShrU)?);
    let width: u64 = u64::from(ty.bits());
    if x == y && left % width + right % width == width {
        return to_immediate(r, Rule::Rotate, Operator::new(Rotl, ty), x, left);
    }
    None
}

pub fn shift<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value, right: Option<u64>) -> Outcome<R> {
    let last: u64 = u64::from(op.ty.bits() - 1);
    let Some(count) = right else {
        let (count, _) = r.with_immediate(b, And).filter(|&(_, mask)| mask & last == last)?;
        return to_operation(r, Rule::ShiftCountMask, op, &[a, count]);
    };
    if count > last {
        return to_immediate(r, Rule::ShiftCountMask, op, a, count & last);
    }
    if count == 0 {
        return to_value(r, Rule::Identity, a);
    }
    let inner: Opcode = r.opcode(a);
    if inner == op.opcode {
        let (x, first) = r.with_immediate(a, inner)?;
        let total: u64 = (first & last) + count;
        return match op.opcode {
            Shl | ShrU if total > last => to_constant(r, Rule::GatherShifts, op.ty, 0),
            ShrS => to_immediate(r, Rule::GatherShifts, op, x, total.min(last)),
            Shl | ShrU | Rotl | Rotr => to_immediate(r, Rule::GatherShifts, op, x, total & last),
            _ => None,
        };
    }
    let (x, _) = r.with_immediate(a, Shl).filter(|&(_, first)| first == count)?;
    let kept: u32 = op.ty.bits() - count as u32;
    match op.opcode {
        ShrU if kept <= 32 => to_immediate(r, Rule::ShiftPair, op.with_opcode(And), x, op.ty.mask() >> count),
        ShrS => {
            let width: Width = [Width::S8, Width::S16, Width::S32].into_iter().find(|width| width.bits() == kept)?;
            to_operation(r, Rule::ShiftPair, Operator::sign_extend(op.ty, width), &[x])
        }
        _ => None,
    }
}
