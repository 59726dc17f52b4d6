//! The range of each operator's result, from the ranges of its inputs.

use super::Range;
use crate::Opcode::{self, *};
use crate::rules::evaluate;
use crate::{Effects, Input, Operator, Type, Width};

/// The range of an operation other than a constant or phi. Only the ranges of its first three inputs are read, and none
/// of a load's or call's.
#[inline]
pub fn transfer(op: Operator, inputs: &[Range]) -> Range {
    if op.has(Effects::READS) {
        return loaded(op);
    }
    match (op.opcode, inputs) {
        _ if op.has(Effects::CALLS) || op.ty == Type::Void => Range::full(op.ty),
        (CallPure | LoadFixed | CheckInt32 | CheckNumber | CheckExactInt32, _) => Range::full(op.ty),
        (Select, &[condition, a, b]) => match condition.truth() {
            _ if condition.is_empty() => Range::EMPTY,
            Some(holds) => {
                if holds {
                    a
                } else {
                    b
                }
            }
            None => a.join(b),
        },
        (_, &[a]) if !a.is_empty() => unary(op, a),
        (_, &[a, b, ..]) => binary(op, a, b),
        (_, []) => Range::full(op.ty),
        _ => Range::EMPTY,
    }
}

/// The range of a load.
#[inline]
pub(crate) fn loaded(op: Operator) -> Range {
    match op.width() {
        _ if op.opcode == LoadLength => Range::new(0, i32::MAX.into()),
        width @ (Width::U8 | Width::S8 | Width::U16 | Width::S16) if op.ty.is_integer() => of_width(width),
        width @ (Width::U32 | Width::S32) if op.ty == Type::I64 => of_width(width),
        _ => Range::full(op.ty),
    }
}

fn of_width(width: Width) -> Range {
    let mask: i64 = width.mask() as i64;
    if width.is_signed() { Range::new(-(mask / 2) - 1, mask / 2) } else { Range::new(0, mask) }
}

/// `range` if it lies within `limits`, and otherwise all of those, since values beyond them wrap.
#[inline]
fn within(range: Range, limits: Range) -> Range {
    if (limits.low <= range.low) & (range.high <= limits.high) { range } else { limits }
}

/// The type of the first input.
fn input_type(op: Operator) -> Type {
    match op.opcode.inputs()[0] {
        Input::Same => op.ty,
        Input::Operand => op.operand_type(),
        Input::I32 => Type::I32,
        Input::I64 | Input::F64 | Input::Tagged | Input::Ref | Input::Base => Type::I64,
        Input::V128 | Input::Lane | Input::Any | Input::State | Input::Rest => Type::Void,
    }
}

fn unary(op: Operator, a: Range) -> Range {
    if let Some(bits) = a.as_constant(input_type(op)).and_then(|bits| evaluate(op, &[bits])) {
        return Range::constant(op.ty, bits);
    }
    match op.opcode {
        Clz | Ctz | Popcnt => Range::new(0, i64::from(op.ty.bits())),
        Wrap => within(a, Range::full(Type::I32)),
        ExtendS => a,
        UntagI31 => Range::new(0, i32::MAX.into()),
        ExtendU => within(a, of_width(Width::U32)),
        SignExtend => within(a, of_width(op.width())),
        _ if op.has(Effects::COMPARES) => Range::BOOLEAN,
        _ => Range::full(op.ty),
    }
}

/// The bounds of a sum, difference or product, without wrapping.
pub(crate) fn exact(opcode: Opcode, a: Range, b: Range) -> (i128, i128) {
    let [a_low, a_high, b_low, b_high] = [a.low, a.high, b.low, b.high].map(i128::from);
    match opcode {
        Add | CheckedAdd | FloatingAdd => (a_low + b_low, a_high + b_high),
        Sub | CheckedSub | FloatingSub => (a_low - b_high, a_high - b_low),
        Mul | CheckedMul | FloatingMul => [a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high]
            .into_iter()
            .fold((i128::MAX, i128::MIN), |(low, high), corner| (low.min(corner), high.max(corner))),
        _ => unreachable!("{opcode:?} is no sum, difference or product"),
    }
}

/// The range of exact bounds, unless they pass those of `ty`.
pub(crate) fn fitting((low, high): (i128, i128), ty: Type) -> Option<Range> {
    let full: Range = Range::full(ty);
    (low >= i128::from(full.low) && high <= i128::from(full.high)).then(|| Range::new(low as i64, high as i64))
}

/// The least `2^n - 1` that is not below a non-negative `value`.
pub(crate) fn covering_mask(value: i64) -> i64 {
    u64::MAX.unbounded_shr(value.leading_zeros()) as i64
}

/// Whether `lesser` can lie below `greater`, or also at it unless `is_strict`. It agrees with [`super::refine`].
#[inline(always)]
fn can_precede(lesser: Range, greater: Range, is_strict: bool, is_signed: bool) -> bool {
    let least: i64 = if is_signed { lesser.low } else { lesser.low.max(0) };
    let is_below: bool = (least <= lesser.high) & ((least < greater.high) | (!is_strict & (least == greater.high)));
    is_below | (!is_signed & !greater.is_non_negative())
}

/// The range of an operation on two values. Sums and comparisons are most of them, and call nothing.
pub(crate) fn binary(op: Operator, a: Range, b: Range) -> Range {
    let truth = |can_hold: bool, can_fail: bool| Range::new(i64::from(!can_fail), i64::from(can_hold));
    match op.opcode {
        _ if a.is_empty() | b.is_empty() => Range::EMPTY,
        _ if (a.low == a.high) & (b.low == b.high) => other_binary(op, a, b),
        Add => match (a.low.checked_add(b.low), a.high.checked_add(b.high)) {
            (Some(low), Some(high)) => within(Range { low, high }, Range::full(op.ty)),
            _ => Range::full(op.ty),
        },
        Eq | Ne => {
            let can_be_equal: bool = !a.meet(b).is_empty();
            truth(can_be_equal | (op.opcode == Ne), can_be_equal | (op.opcode == Eq))
        }
        LtS | LeS | LtU | LeU => {
            let (is_strict, is_signed): (bool, bool) = (matches!(op.opcode, LtS | LtU), matches!(op.opcode, LtS | LeS));
            truth(can_precede(a, b, is_strict, is_signed), can_precede(b, a, !is_strict, is_signed))
        }
        _ => other_binary(op, a, b),
    }
}

#[inline(never)]
fn other_binary(op: Operator, a: Range, b: Range) -> Range {
    let (ty, full): (Type, Range) = (op.ty, Range::full(op.ty));
    if a.low == a.high
        && b.low == b.high
        && let Some(bits) = evaluate(op, &[a.low, b.low].map(|value| value as u64 & input_type(op).mask()))
    {
        return Range::constant(ty, bits);
    }
    let count: Option<u32> = (b.low == b.high).then_some(b.low as u32 & (ty.bits() - 1));
    let largest_remainder = || -> i64 { (b.low.unsigned_abs().max(b.high.unsigned_abs()).max(1) - 1) as i64 };
    match (op.opcode, count) {
        (Add | Sub | Mul, _) => fitting(exact(op.opcode, a, b), ty).unwrap_or(full),
        (CheckedAdd | CheckedSub | CheckedMul | FloatingAdd | FloatingSub | FloatingMul, _) => {
            let (low, high) = exact(op.opcode, a, b);
            let clamp = |bound: i128| bound.clamp(full.low.into(), full.high.into()) as i64;
            Range::new(clamp(low), clamp(high))
        }
        (And, _) => [a, b]
            .iter()
            .filter(|side| side.is_non_negative())
            .fold(full, |all, side| all.meet(Range::new(0, side.high))),
        (Or | Xor, _) if a.is_non_negative() && b.is_non_negative() => {
            Range::new(if op.opcode == Or { a.low.max(b.low) } else { 0 }, covering_mask(a.high.max(b.high)))
        }
        (Shl, Some(count)) => fitting((i128::from(a.low) << count, i128::from(a.high) << count), ty).unwrap_or(full),
        (ShrU, Some(count @ 1..)) if !a.is_non_negative() => Range::new(0, (ty.mask() >> count) as i64),
        (ShrS | ShrU, Some(count)) => Range::new(a.low >> count, a.high >> count),
        (ShrS, None) => a.join(Range::new(0, 0)),
        (ShrU | DivU | QuotientU, _) if a.is_non_negative() => Range::new(0, a.high),
        (DivS | QuotientS | CheckedDiv, _) if b.is_non_negative() => a.join(Range::new(0, 0)),
        (RemU | ModuloU, _) if b.is_non_negative() => Range::new(0, largest_remainder()),
        (RemS | ModuloS | CheckedMod, _) => {
            a.join(Range::new(0, 0)).meet(Range::new(-largest_remainder(), largest_remainder()))
        }
        _ if op.has(Effects::COMPARES) => Range::BOOLEAN,
        _ => full,
    }
}
