//! The type of each operator's result, from the types of its inputs. A larger input never gives a smaller result.

use super::atoms::{CELL, I31, NUMBER};
use super::{Lattice, ValueSet};
use crate::Opcode::*;
use crate::contract::Promise;
use crate::layout::value;
use crate::range::{self, Range};
use crate::{Effects, Operator, Type};

/// The ranges of up to three types, and how many those are.
#[inline(always)]
pub(super) fn ranges_of(inputs: &[ValueSet]) -> ([Range; 3], usize) {
    let range = |position: usize| inputs.get(position).map_or(Range::EMPTY, |input| input.range);
    (std::array::from_fn(range), inputs.len().min(3))
}

impl ValueSet {
    /// The type of an operation that [is arithmetic](Lattice::is_arithmetic), whose inputs have this type and `other`.
    #[inline(always)]
    pub fn combine(self, op: Operator, other: ValueSet) -> ValueSet {
        let range: Range = range::binary(op, self.range, other.range);
        ValueSet { range, atoms: if range.is_empty() { 0 } else { u64::MAX } }
    }
}

impl Lattice {
    /// The type of an operation other than a constant or phi. Only the types of its first three inputs are read, and
    /// none of a load's or call's.
    pub fn transfer(&self, op: Operator, inputs: &[ValueSet]) -> ValueSet {
        let (ranges, count) = ranges_of(inputs);
        let by_range: ValueSet = range::transfer(op, &ranges[..count]).into();
        if self.has_objects() { by_range.meet(self.by_atoms(op, inputs)) } else { by_range }
    }

    /// Whether the type of `op` follows from the ranges of its two inputs alone, so that [`ValueSet::combine`] gives it.
    #[inline(always)]
    pub fn is_arithmetic(&self, op: Operator) -> bool {
        matches!(op.opcode, Add | Sub | Mul | And | Xor | Shl | ShrS | ShrU | LtS | LeS | LtU | LeU)
            | (matches!(op.opcode, Or | Eq | Ne) & !self.has_objects())
    }

    /// The type of a load or call.
    #[inline(always)]
    pub fn opaque(&self, op: Operator) -> ValueSet {
        match op.ty {
            Type::Ref if self.has_objects() => self.declared(op),
            _ if op.has(Effects::READS) => ValueSet { range: range::loaded(op), atoms: u64::MAX },
            _ => ValueSet::full(op.ty),
        }
    }

    fn declared(&self, op: Operator) -> ValueSet {
        match self.contract(op).gives {
            Promise::Reference(declared) => self.around(declared),
            Promise::Nothing | Promise::Shape => ValueSet::full(op.ty),
        }
    }

    fn by_atoms(&self, op: Operator, inputs: &[ValueSet]) -> ValueSet {
        let anything: ValueSet = ValueSet::full(op.ty);
        if let Promise::Reference(declared) = self.contract(op).gives {
            return self.around(declared);
        }
        match (op.opcode, inputs) {
            (Allocate | AllocateSized, _) if op.ty == Type::Ref => self.exactly(op.allocated_type()),
            (Allocate, _) => ValueSet::of_atoms(CELL),
            (TagI31, _) => ValueSet::of_atoms(I31),
            (TagInt32 | TagFloat64, _) => ValueSet::of_atoms(NUMBER),
            (TagBoolean, _) => self.constant(op.ty, value::FALSE).join(self.constant(op.ty, value::TRUE)),
            (Select, &[condition, a, b]) => condition.truth().map_or(a.join(b), |holds| if holds { a } else { b }),
            (Eq | Ne, &[a, b]) if a.meet(b).is_empty() => Range::constant(op.ty, u64::from(op.opcode == Ne)).into(),
            (_, &[subject]) => self.unary_test(op, ()).map_or(anything, |test| test.outcome(subject)),
            _ => anything,
        }
    }
}
