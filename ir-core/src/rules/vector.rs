//! Rules for arithmetic and logic on vectors. Floats have none but evaluation: even `x * 1` must quieten a NaN.

use smallvec::SmallVec;

use super::shorthand::{Match, Outcome, to_built, to_operation, to_value};
use super::{Inputs, Reduction, Rewriter, Rule, lanes};
use crate::Opcode::{self, *};
use crate::vector::{Lanes, ONES, Shuffle, evaluate};
use crate::{Effects, Operator, Type};

/// The bits of `value`, if it is a constant: all of a vector's, or a scalar's zero-extended.
pub fn bits<R: Rewriter>(r: &R, value: R::Value) -> Option<u128> {
    let bits: u64 = r.bits(value)?;
    Some(if r.ty(value) == Type::V128 { r.unit().vectors.get(bits as u32) } else { bits.into() })
}

/// The opposite of [`bits`].
pub fn constant<R: Rewriter>(r: &mut R, ty: Type, bits: u128) -> R::Value {
    r.constant(ty, if ty == Type::V128 { r.unit().vectors.add(bits).into() } else { bits as u64 })
}

fn to_vector<R: Rewriter>(r: &mut R, rule: Rule, vector: u128) -> Outcome<R> {
    to_built(r, rule, |r| constant(r, Type::V128, vector))
}

/// Becomes `op` on `a` and a constant of type `ty`.
fn to_immediate<R: Rewriter>(r: &mut R, rule: Rule, op: Operator, a: R::Value, ty: Type, bits: u128) -> Outcome<R> {
    r.allow(rule).then(|| Reduction::Become(op, Inputs::from_slice(&[a, constant(r, ty, bits)])))
}

fn bitwise(opcode: Opcode) -> Operator {
    Operator::new(opcode, Type::V128)
}

/// `x`, if `value` is `!x`.
fn inverted<R: Rewriter>(r: &R, value: R::Value) -> Option<R::Value> {
    r.operands(value, VXor).filter(|&(_, mask)| bits(r, mask) == Some(ONES)).map(|(x, _)| x)
}

#[inline(never)]
pub fn reduce<R: Rewriter>(r: &mut R, op: Operator, inputs: &[R::Value]) -> Outcome<R> {
    if let Some(constants) = inputs.iter().map(|&input| bits(r, input)).collect::<Option<SmallVec<[u128; 3]>>>() {
        let result: u128 = evaluate(op, &constants, &r.unit().vectors)?;
        return to_built(r, Rule::Evaluate, |r| constant(r, op.ty, result));
    }
    match (op.opcode, inputs) {
        (VExtract, &[vector]) => lanes::extract(r, op, vector),
        (VSplat, &[scalar]) => lanes::splat(r, op, scalar),
        (VReplace, &[vector, scalar]) => lanes::replace(r, op, vector, scalar),
        (VShuffle, &[a, b]) => lanes::shuffle(r, op, a, b),
        (VSwizzle, &[bytes, indices]) => lanes::swizzle(r, op, bytes, indices),
        (VShl | VShr, &[vector, count]) => shift(r, op, vector, count),
        (VSelect, &[mask, a, b]) => select(r, op, mask, a, b),
        (_, &[a, b]) => binary(r, op, a, b),
        _ => None,
    }
}

fn binary<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Outcome<R> {
    let is_float: bool = op.has_lanes() && op.lanes().is_float();
    let commutes: bool = op.has(Effects::COMMUTES) || (matches!(op.opcode, VMin | VMax) && !op.is_relaxed());
    let right: Option<u128> = bits(r, b);
    if commutes && right.is_none() && (r.bits(a).is_some() || a > b) {
        return to_operation(r, Rule::Commute, op, &[b, a]);
    }
    match (op.opcode, right) {
        _ if is_float => None,
        (VAnd | VOr | VMin | VMax | VAverage, _) if a == b => to_value(r, Rule::SameOperands, a),
        (VXor | VAndNot | VSub | VSubSat | VLt, _) if a == b => to_vector(r, Rule::SameOperands, 0),
        (VEq | VLe, _) if a == b => to_vector(r, Rule::SameOperands, ONES),
        (VAdd | VSub | VAddSat | VSubSat | VOr | VXor, Some(0)) | (VAnd, Some(ONES)) => to_value(r, Rule::Identity, a),
        (VAnd | VMul, Some(0)) | (VOr, Some(ONES)) => to_value(r, Rule::Absorb, b),
        (VAndNot, Some(mask)) => to_immediate(r, Rule::InvertMask, bitwise(VAnd), a, op.ty, !mask),
        (VAnd, None) => {
            let inputs: [R::Value; 2] = inverted(r, b).map(|x| [a, x]).or_else(|| Some([b, inverted(r, a)?]))?;
            to_operation(r, Rule::InvertMask, bitwise(VAndNot), &inputs)
        }
        (VXor, Some(ONES)) if matches!(r.opcode(a), VLt | VLe) && !r.operator(a).lanes().is_float() => {
            let opposite: Operator = r.operator(a).with_opcode(if r.opcode(a) == VLt { VLe } else { VLt });
            to_operation(r, Rule::NegateComparison, opposite, &[r.input(a, 1), r.input(a, 0)])
        }
        (VAdd | VAnd | VOr | VXor, Some(outer)) if r.operator(a) == op => {
            let gathered: u128 = evaluate(op, &[bits(r, r.input(a, 1))?, outer], &r.unit().vectors)?;
            to_immediate(r, Rule::GatherConstants, op, r.input(a, 0), op.ty, gathered)
        }
        (VMul, Some(factors)) => {
            let factor: u64 = op.lanes().repeated(factors).filter(|factor| factor.is_power_of_two())?;
            to_immediate(r, Rule::MultiplyByPowerOfTwo, op.with_opcode(VShl), a, Type::I32, factor.ilog2().into())
        }
        _ => None,
    }
}

fn shift<R: Rewriter>(r: &mut R, op: Operator, vector: R::Value, count: R::Value) -> Outcome<R> {
    let kept: u64 = u64::from(op.lanes().bits() - 1);
    if r.possible_bits(count) & kept == 0 {
        return to_value(r, Rule::Identity, vector);
    }
    let (unmasked, _) = r.with_immediate(count, And).filter(|&(_, mask)| mask & kept == kept)?;
    to_operation(r, Rule::ShiftCountMask, op, &[vector, unmasked])
}

fn select<R: Rewriter>(r: &mut R, op: Operator, mask: R::Value, a: R::Value, b: R::Value) -> Outcome<R> {
    if a == b {
        return to_value(r, Rule::SelectSame, a);
    }
    if let Some(opposite) = inverted(r, mask).filter(|&opposite| r.opcode(opposite) != VXor) {
        return to_operation(r, Rule::InvertMask, op, &[opposite, b, a]);
    }
    match (bits(r, mask), bits(r, a), bits(r, b)) {
        (_, _, Some(0)) => to_operation(r, Rule::ConstantMask, bitwise(VAnd), &[mask, a]),
        (_, Some(0), _) => to_operation(r, Rule::ConstantMask, bitwise(VAndNot), &[b, mask]),
        (_, Some(ONES), _) => to_operation(r, Rule::ConstantMask, bitwise(VOr), &[mask, b]),
        (Some(mask), _, _) if Lanes::U8.iter(mask).all(|byte| byte == 0 || byte == 0xff) => {
            let second: u128 = !mask & Lanes::U8.splat(Shuffle::SECOND.into());
            lanes::to_shuffle(r, Rule::ConstantMask, Shuffle::from_bits(Shuffle::IDENTITY.to_bits() | second), a, b)
        }
        _ => None,
    }
}
