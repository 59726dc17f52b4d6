//! Rules that cancel one conversion against another.

use super::shorthand::{Build, Match, Outcome, to_built, to_operation, to_value};
use super::{Rewriter, Rule, View};
use crate::Opcode::*;
use crate::{Effects, Operator, Type};

/// How many additions deep a double is searched for integers. Their sum is far below 2^53, and so exact.
const SUM_DEPTH: u32 = 4;

pub fn reduce<R: Rewriter>(r: &mut R, op: Operator, a: R::Value) -> Outcome<R> {
    let inner: Operator = r.operator(a);
    match (op.opcode, inner.opcode) {
        (Wrap, ExtendS | ExtendU) | (Bitcast, Bitcast) if r.ty(r.input(a, 0)) == op.ty => {
            to_value(r, Rule::CancelConversion, r.input(a, 0))
        }
        // The low half of these depends only on the low halves of their inputs.
        (Wrap, Add | And | Or | Xor) => {
            let (wide, constant) = r.with_immediate(a, inner.opcode)?;
            let x: R::Value = r.operand(wide, ExtendU).or(r.operand(wide, ExtendS))?;
            to_built(r, Rule::CancelConversion, |r| r.apply_immediate(inner.opcode, x, constant))
        }
        (ExtendU, Wrap) if r.possible_bits(r.input(a, 0)) >> 32 == 0 => {
            to_value(r, Rule::CancelConversion, r.input(a, 0))
        }
        (ExtendS, _) if r.possible_bits(a) >> 31 == 0 => {
            to_operation(r, Rule::RedundantExtension, op.with_opcode(ExtendU), &[a])
        }
        (SignExtend, _) => {
            let has_width: bool = inner.opcode == SignExtend || inner.has(Effects::READS);
            let is_extended: bool = has_width && inner.width().is_signed() && inner.width().bits() <= op.width().bits();
            if is_extended || r.possible_bits(a) >> (op.width().bits() - 1) == 0 {
                return to_value(r, Rule::RedundantExtension, a);
            }
            None
        }
        (ToInt32, FDiv) => {
            let (dividend, divisor) = r.with_immediate(a, FDiv)?;
            let (x, divisor) = (converted_int32(r, dividend)?, exact_int32(divisor).filter(|&divisor| divisor > 0)?);
            r.allow(Rule::IntegerArithmetic).then_some(())?;
            super::division::by_constant(r, Operator::new(DivS, Type::I32), x, divisor as u64)
        }
        (ToInt32, _) if is_integer_sum(r, a, SUM_DEPTH) => to_built(r, Rule::IntegerArithmetic, |r| wrapped_sum(r, a)),
        _ => None,
    }
}

/// `x`, if `value` is the `I32` `x` as a double.
pub fn converted_int32<G: View>(graph: &G, value: G::Value) -> Option<G::Value> {
    (graph.operator(value) == Operator::convert(ConvertS, Type::I32, Type::F64)).then(|| graph.input(value, 0))
}

/// The integer that a double's bits stand for. -0 stands for none.
pub fn exact_int32(bits: u64) -> Option<i32> {
    let integer: i32 = f64::from_bits(bits) as i32;
    (f64::from(integer).to_bits() == bits).then_some(integer)
}

/// Whether the rule for `ToInt32` looks through `value` at its inputs. An IR that revisits only the users of what changed
/// must then revisit those of `value` too.
#[inline]
pub fn is_seen_through<G: View>(graph: &G, value: G::Value, op: Operator) -> bool {
    match op.opcode {
        FAdd | FSub => is_integer_sum(graph, value, SUM_DEPTH),
        FDiv => converted_int32(graph, graph.input(value, 0)).is_some(),
        _ => false,
    }
}

/// Whether a double is a sum of 32-bit integers, signed or unsigned.
fn is_integer_sum<G: View>(graph: &G, value: G::Value, depth: u32) -> bool {
    match graph.opcode(value) {
        Const => {
            graph.bits(value).map(f64::from_bits).is_some_and(|number| number.fract() == 0.0 && number.abs() <= 4.3e9)
        }
        ConvertS => converted_int32(graph, value).is_some() || graph.opcode(graph.input(value, 0)) == ExtendU,
        FAdd | FSub => {
            depth > 0 && (0..2).all(|position| is_integer_sum(graph, graph.input(value, position), depth - 1))
        }
        _ => false,
    }
}

/// Such a sum modulo 2^32.
fn wrapped_sum<R: Rewriter>(r: &mut R, value: R::Value) -> R::Value {
    if let Some(bits) = r.bits(value) {
        return r.number(Type::I32, f64::from_bits(bits) as i64 as u64);
    }
    if let Some(integer) = r.operand(value, ConvertS) {
        return r.operand(integer, ExtendU).unwrap_or(integer);
    }
    let [a, b] = [0, 1].map(|position| wrapped_sum(r, r.input(value, position)));
    r.apply(if r.opcode(value) == FAdd { Add } else { Sub }, a, b)
}
