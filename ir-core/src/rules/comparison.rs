//! Rules for integer comparisons, conditions and selects.

use super::shorthand::{Build, Match, Outcome, to_built, to_constant, to_immediate, to_operation, to_value};
use super::{Reduction, Rewriter, Rule};
use crate::Opcode::{self, *};
use crate::{Operator, Type};

/// Removes tests against zero from a condition. Gives what is left, and whether that is the opposite.
#[inline]
pub fn strip_condition<R: Rewriter>(r: &mut R, mut condition: R::Value) -> (R::Value, bool) {
    let mut is_negated: bool = false;
    loop {
        let op: Operator = r.operator(condition);
        let tests_zero: bool =
            matches!(op.opcode, Eq | Ne) && op.operand_type() == Type::I32 && r.bits(r.input(condition, 1)) == Some(0);
        if !tests_zero || !r.allow(Rule::StripCondition) {
            return (condition, is_negated);
        }
        is_negated ^= op.opcode == Eq;
        condition = r.input(condition, 0);
    }
}

/// Becomes the opposite of `comparison`, if one operator says that.
pub fn negate<R: Rewriter>(r: &mut R, comparison: R::Value) -> Outcome<R> {
    let op: Operator = r.operator(comparison);
    let (opposite, swaps): (Opcode, bool) = match op.opcode {
        Eq => (Ne, false),
        Ne => (Eq, false),
        FEq => (FNe, false),
        FNe => (FEq, false),
        LtS => (LeS, true),
        LeS => (LtS, true),
        LtU => (LeU, true),
        LeU => (LtU, true),
        _ => return None,
    };
    let inputs: [R::Value; 2] = [r.input(comparison, usize::from(swaps)), r.input(comparison, usize::from(!swaps))];
    to_operation(r, Rule::NegateComparison, op.with_opcode(opposite), &inputs)
}

pub fn equality<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value, right: Option<u64>) -> Outcome<R> {
    let is_eq: bool = op.opcode == Eq;
    if a == b {
        return to_constant(r, Rule::SameOperands, Type::I32, u64::from(is_eq));
    }
    match (r.opcode(a), right) {
        (ExtendS | ExtendU, _) => narrow(r, op, a, b),
        (Sub | Xor, Some(0)) => to_operation(r, Rule::CompareDifference, op, &[r.input(a, 0), r.input(a, 1)]),
        // A loop's test of `i + 1` is left alone: testing `i` instead would keep both alive.
        (Add, Some(constant)) => {
            let (x, offset) = r.with_immediate(a, Add).filter(|&(x, _)| r.opcode(x) != Phi)?;
            to_immediate(r, Rule::CompareOffset, op, x, constant.wrapping_sub(offset))
        }
        (_, Some(constant @ (0 | 1))) if r.is_boolean(a) => {
            if is_eq == (constant == 1) {
                to_value(r, Rule::CompareBoolean, a)
            } else {
                negate(r, a)
            }
        }
        _ => None,
    }
}

pub fn order<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Outcome<R> {
    let ty: Type = op.operand_type();
    let is_strict: bool = matches!(op.opcode, LtS | LtU);
    let strict: Operator = op.with_opcode(if matches!(op.opcode, LtS | LeS) { LtS } else { LtU });
    let least: u64 = if strict.opcode == LtS { 1 << (ty.bits() - 1) } else { 0 };
    let greatest: u64 = least.wrapping_sub(1) & ty.mask();
    if a == b {
        return to_constant(r, Rule::SameOperands, Type::I32, u64::from(!is_strict));
    }
    match (is_strict, r.bits(a), r.bits(b)) {
        (true, left, right) if left == Some(greatest) || right == Some(least) => {
            to_constant(r, Rule::CompareExtreme, Type::I32, 0)
        }
        (false, left, right) if left == Some(least) || right == Some(greatest) => {
            to_constant(r, Rule::CompareExtreme, Type::I32, 1)
        }
        (true, _, Some(1)) if op.opcode == LtU => to_immediate(r, Rule::CompareExtreme, op.with_opcode(Eq), a, 0),
        (true, Some(0), _) if op.opcode == LtU => to_immediate(r, Rule::CompareExtreme, op.with_opcode(Ne), b, 0),
        (false, _, Some(constant)) => to_immediate(r, Rule::StrictComparison, strict, a, constant.wrapping_add(1)),
        (false, Some(constant), _) => to_built(r, Rule::StrictComparison, |r| {
            let below: R::Value = r.number(ty, constant.wrapping_sub(1));
            r.emit(strict, &[below, b])
        }),
        _ if ty == Type::I64 => narrow(r, op, a, b),
        _ => None,
    }
}

/// Compares two extended values, or one and a constant that could be, in 32 bits.
fn narrow<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Outcome<R> {
    let extension: Opcode =
        [r.opcode(a), r.opcode(b)].into_iter().find(|opcode| matches!(opcode, ExtendS | ExtendU))?;
    let extend = |bits: u64| -> u64 { if extension == ExtendS { bits as i32 as u64 } else { u64::from(bits as u32) } };
    if ![a, b]
        .into_iter()
        .all(|side| r.opcode(side) == extension || r.bits(side).is_some_and(|bits| extend(bits) == bits))
    {
        return None;
    }
    let opcode: Opcode = match (op.opcode, extension) {
        (LtS, ExtendU) => LtU,
        (LeS, ExtendU) => LeU,
        (opcode, _) => opcode,
    };
    to_built(r, Rule::CompareExtended, |r| {
        let [a, b] = [a, b].map(|side| match r.bits(side) {
            Some(bits) => r.number(Type::I32, bits),
            None => r.input(side, 0),
        });
        r.apply(opcode, a, b)
    })
}

pub fn select<R: Rewriter>(r: &mut R, op: Operator, condition: R::Value, a: R::Value, b: R::Value) -> Outcome<R> {
    if let Some(bits) = r.bits(condition) {
        return to_value(r, Rule::ConstantSelect, if bits != 0 { a } else { b });
    }
    if a == b {
        return to_value(r, Rule::SelectSame, a);
    }
    if let (Type::I32, Some(first @ (0 | 1)), Some(second @ (0 | 1))) = (op.ty, r.bits(a), r.bits(b))
        && first != second
    {
        let test: Operator = Operator::compare(if first == 1 { Ne } else { Eq }, Type::I32);
        return to_immediate(r, Rule::SelectBoolean, test, condition, 0);
    }
    let (stripped, is_negated) = strip_condition(r, condition);
    let inputs: [R::Value; 3] = if is_negated { [stripped, b, a] } else { [stripped, a, b] };
    (stripped != condition).then(|| Reduction::Become(op, inputs.into_iter().collect()))
}
