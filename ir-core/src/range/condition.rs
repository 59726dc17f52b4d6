//! What the outcome of one comparison says about its operands, and about another comparison.

use super::Range;
use crate::Opcode::{self, *};
use crate::Operator;

/// The ranges of the operands of `comparison`, given that it `holds` or fails. Empty ones mean that it cannot.
/// An operator that is not an integer comparison refines nothing.
#[inline]
pub fn refine(comparison: Operator, holds: bool, left: Range, right: Range) -> (Range, Range) {
    if left.is_empty() || right.is_empty() {
        return (Range::EMPTY, Range::EMPTY);
    }
    let exclude = |range: Range, other: Range| if other.low == other.high { range.without(other.low) } else { range };
    match comparison.opcode {
        Eq | Ne if holds == (comparison.opcode == Eq) => (left.meet(right), left.meet(right)),
        Eq | Ne => (exclude(left, right), exclude(right, left)),
        LtS | LeS | LtU | LeU => {
            let (is_strict, is_signed) =
                (matches!(comparison.opcode, LtS | LtU), matches!(comparison.opcode, LtS | LeS));
            if holds {
                return ordered(left, right, is_strict, is_signed);
            }
            let (right, left) = ordered(right, left, !is_strict, is_signed);
            (left, right)
        }
        _ => (left, right),
    }
}

#[inline]
fn ordered(mut lesser: Range, greater: Range, is_strict: bool, is_signed: bool) -> (Range, Range) {
    if !is_signed {
        // Read as unsigned, negative numbers are the largest. So what is below a non-negative number is one too.
        if !greater.is_non_negative() {
            return (lesser, greater);
        }
        lesser = lesser.meet(Range::new(0, i64::MAX));
    }
    let gap: i64 = i64::from(is_strict);
    match (greater.high.checked_sub(gap), lesser.low.checked_add(gap)) {
        (Some(high), Some(low)) if lesser.low <= high && !lesser.is_empty() => {
            (lesser.meet(Range::new(i64::MIN, high)), greater.meet(Range::new(low, i64::MAX)))
        }
        _ => (Range::EMPTY, Range::EMPTY),
    }
}

/// A comparison with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison<V> {
    pub op: Operator,
    pub left: V,
    pub right: V,
}

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;

/// The orders in which an integer comparison holds, and whether it is signed, if that matters.
fn orders(opcode: Opcode) -> Option<(u8, Option<bool>)> {
    Some(match opcode {
        Eq => (EQUAL, None),
        Ne => (LESS | GREATER, None),
        LtS | LtU => (LESS, Some(opcode == LtS)),
        LeS | LeU => (LESS | EQUAL, Some(opcode == LeS)),
        _ => return None,
    })
}

/// Decides `asked` from the outcome of `known`, a comparison of the same two values in either order.
pub fn implies<V: PartialEq>(
    known: Comparison<V>,
    holds: bool,
    asked: Comparison<V>,
    both_non_negative: bool,
) -> Option<bool> {
    let ((known_orders, known_sign), (wanted, asked_sign)) = (orders(known.op.opcode)?, orders(asked.op.opcode)?);
    let mut possible: u8 = if holds { known_orders } else { known_orders ^ (LESS | EQUAL | GREATER) };
    if known.left == asked.right && known.right == asked.left {
        possible = possible.reverse_bits() >> 5;
    } else if known.left != asked.left || known.right != asked.right {
        return None;
    }
    if known_sign.zip(asked_sign).is_some_and(|(a, b)| a != b) && !both_non_negative {
        return None;
    }
    if possible & !wanted == 0 { Some(true) } else { (possible & wanted == 0).then_some(false) }
}
