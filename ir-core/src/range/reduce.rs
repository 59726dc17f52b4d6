//! The rewrites that ranges allow.

use super::transfer::{covering_mask, exact, fitting};
use super::{Range, transfer};
use crate::Opcode::{self, *};
use crate::rules::decide_guard;
use crate::rules::shorthand::{Outcome, to_constant, to_operation, to_value};
use crate::{Effects, Operator, Rewriter, Rule, Type};

/// Whether [`reduce`] can do anything to an operation besides finding it constant.
#[inline(always)]
pub fn may_reduce(opcode: Opcode) -> bool {
    matches!(opcode, TrapIf | DeoptIf | Select | And | ExtendS | SignExtend | CheckedAdd | CheckedSub | CheckedMul)
        || matches!(opcode, DivS | DivU | RemS | RemU | CheckedMod)
}

/// Rewrites an operation, other than a constant, phi or terminator, given the ranges that its inputs have where it
/// stands. `ranges` covers its first three inputs.
///
/// A result that is not pure holds only there: a `QuotientS`, say, stays under the guards that bounded its divisor.
pub fn reduce<R: Rewriter>(r: &mut R, op: Operator, inputs: &[R::Value], ranges: &[Range]) -> Outcome<R> {
    if op.has(Effects::READS.with(Effects::WRITES).with(Effects::CALLS)) || ranges.iter().any(|range| range.is_empty())
    {
        return None;
    }
    if !op.has(Effects::REQUIRED)
        && let Some(bits) = transfer(op, ranges).as_constant(op.ty)
    {
        return to_constant(r, Rule::RangeConstant, op.ty, bits);
    }
    match (op.opcode, ranges) {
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
        (SignExtend, &[a]) if transfer(op, ranges) == a => to_value(r, Rule::RangeExtension, inputs[0]),
        (CheckedAdd | CheckedSub | CheckedMul, &[a, b, ..]) => {
            fitting(exact(op.opcode, a, b), Type::I32)?;
            let unchecked: Opcode = match op.opcode {
                CheckedAdd => Add,
                CheckedSub => Sub,
                CheckedMul => Mul,
                _ => return None,
            };
            to_operation(r, Rule::RangeOverflow, Operator::new(unchecked, Type::I32), &inputs[..2])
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
