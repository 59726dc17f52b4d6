//! The shared half of choosing representations across phis: which values are known numbers, and how to unbox them.

use crate::Opcode::*;
use crate::layout::value;
use crate::rules::shorthand::{Build, Match};
use crate::{Operator, Rewriter, Type, View};

/// `I32` or `F64`, if the tagged `value` is a number that [`untag`] can give without a check.
pub fn representation_of<G: View>(graph: &G, value: G::Value) -> Option<Type> {
    match graph.opcode(value) {
        TagInt32 => Some(Type::I32),
        TagFloat64 => Some(Type::F64),
        _ => graph
            .bits(value)
            .and_then(|bits| value::as_int32(bits).map(|_| Type::I32).or(value::as_number(bits).map(|_| Type::F64))),
    }
}

/// A known number as `ty`, which is its own representation or `F64`.
pub fn untag<R: Rewriter>(r: &mut R, value: R::Value, ty: Type) -> R::Value {
    if let Some(bits) = r.bits(value) {
        return r.number(ty, if ty == Type::I32 { bits } else { value::as_number(bits).unwrap_or(f64::NAN).to_bits() });
    }
    let number: R::Value = r.input(value, 0);
    if r.ty(number) == ty { number } else { r.convert(ConvertS, ty, number) }
}

/// The operator that tags an `I32` or `F64`.
pub fn tag(ty: Type) -> Operator {
    Operator::new(if ty == Type::I32 { TagInt32 } else { TagFloat64 }, Type::Tagged)
}
