//! Rules for loads, stores and guards.

use super::shorthand::{Match, Outcome, to_operation};
use super::{Inputs, Reduction, Rewriter, Rule, strip_condition};
use crate::Opcode::*;
use crate::Operator;

/// Frees a load whose every possible address lies in the memory that the module starts with.
pub fn load<R: Rewriter>(r: &mut R, op: Operator, index: R::Value) -> Outcome<R> {
    let end: u64 = r.possible_bits(index) + u64::from(op.offset()) + u64::from(op.width().bytes());
    if end > r.unit().minimum_memory {
        return None;
    }
    to_operation(r, Rule::LoadInBounds, op.with_opcode(LoadInBounds), &[index])
}

/// Drops a mask or extension that changes only bits which a narrow store does not write.
pub fn store<R: Rewriter>(r: &mut R, op: Operator, inputs: &[R::Value]) -> Outcome<R> {
    let (&value, address) = inputs.split_last()?;
    let written: u64 = op.width().mask();
    let is_redundant: bool = match r.opcode(value) {
        And => r.bits(r.input(value, 1)).is_some_and(|mask| mask & written == written),
        SignExtend => r.operator(value).width().bits() >= op.width().bits(),
        ExtendS | ExtendU => op.width().bits() <= 32,
        _ => false,
    };
    (is_redundant && r.allow(Rule::NarrowStore))
        .then(|| Reduction::Become(op, address.iter().copied().chain([r.input(value, 0)]).collect()))
}

pub fn guard<R: Rewriter>(r: &mut R, op: Operator, inputs: &[R::Value]) -> Outcome<R> {
    if let Some(bits) = r.bits(inputs[0]) {
        return r.allow(Rule::ConstantGuard).then(|| decide_guard(op, inputs, bits != 0));
    }
    let (condition, is_negated) = strip_condition(r, inputs[0]);
    (condition != inputs[0])
        .then(|| Reduction::Become(op.negate_if(is_negated), [condition].iter().chain(&inputs[1..]).copied().collect()))
}

/// What a `TrapIf` or `DeoptIf` becomes when its condition is known.
pub fn decide_guard<V: Copy>(op: Operator, inputs: &[V], condition: bool) -> Reduction<V> {
    if condition == op.is_negated() {
        return Reduction::Remove;
    }
    Reduction::Become(op.unconditional(), Inputs::from_slice(&inputs[1..]))
}
