//! The rewrites that types allow.

use super::ValueSet;
use super::transfer::ranges_of;
use crate::Opcode::{self, *};
use crate::range::{covering_mask, exact, fitting, transfer};
use crate::rules::decide_guard;
use crate::rules::shorthand::{Outcome, to_constant, to_operation, to_value};
use crate::{Effects, Operator, Rewriter, Rule, Type};

/// Whether [`reduce`] can do anything to an operation besides finding it constant.
#[inline(always)]
pub fn may_reduce(opcode: Opcode) -> bool {
    matches!(opcode, TrapIf | DeoptIf | Select | And | ExtendS | SignExtend | CheckedAdd | CheckedSub | CheckedMul)
        || matches!(opcode, DivS | DivU | RemS | RemU | CheckedMod | FloatingAdd | FloatingSub | FloatingMul)
}

/// Rewrites an operation, other than a constant, phi or terminator, given the types that it and its first three inputs
/// have where it stands.
///
/// A result that is not pure holds only there: a `QuotientS`, say, stays under the guards that bounded its divisor.
pub fn reduce<R: Rewriter>(
    r: &mut R,
    op: Operator,
    inputs: &[R::Value],
    types: &[ValueSet],
    result: ValueSet,
) -> Outcome<R> {
    if op.has(Effects::READS.with(Effects::WRITES).with(Effects::CALLS)) || types.iter().any(|ty| ty.is_empty()) {
        return None;
    }
    if !op.has(Effects::REQUIRED)
        && op.opcode.pinned_check().is_none()
        && let Some(bits) = result.as_constant(op.ty)
    {
        return to_constant(r, Rule::RangeConstant, op.ty, bits);
    }
    let (ranges, count) = ranges_of(types);
    match (op.opcode, &ranges[..count]) {
        (TrapIf | DeoptIf, [condition, ..]) => {
            let holds: bool = condition.truth()?;
            r.allow(Rule::RangeBranch).then(|| decide_guard(op, inputs, holds))
        }
        (Select, [condition, ..]) => to_value(r, Rule::RangeBranch, inputs[if condition.truth()? { 1 } else { 2 }]),
        (And, &[a, mask]) if a.is_non_negative() && mask.low == mask.high && covering_mask(a.high) & !mask.low == 0 => {
            to_value(r, Rule::RangeMask, inputs[0])
        }
        (ExtendS, &[a]) if a.is_non_negative() => {
            to_operation(r, Rule::RangeExtension, op.with_opcode(ExtendU), inputs)
        }
        (SignExtend, &[a]) if transfer(op, &[a]) == a => to_value(r, Rule::RangeExtension, inputs[0]),
        (CheckedAdd | CheckedSub | CheckedMul | FloatingAdd | FloatingSub | FloatingMul, &[a, b, ..]) => {
            fitting(exact(op.opcode, a, b), Type::I32)?;
            to_operation(r, Rule::RangeOverflow, Operator::new(op.opcode.unchecked()?, Type::I32), &inputs[..2])
        }
        (DivS | DivU | RemS | RemU | CheckedMod, &[a, b, ..]) if !b.contains(0) => {
            let is_natural: bool = a.is_non_negative() && b.is_non_negative();
            let unchecked: Opcode = match op.opcode {
                DivU => QuotientU,
                RemU => ModuloU,
                DivS if is_natural => QuotientU,
                RemS | CheckedMod if is_natural => ModuloU,
                DivS if !b.contains(-1) => QuotientS,
                RemS if !b.contains(-1) => ModuloS,
                _ => return None,
            };
            to_operation(r, Rule::RangeDivision, Operator::new(unchecked, op.ty), &inputs[..2])
        }
        _ => None,
    }
}
