//! Rules for WebAssembly's references, where the operation that made one shows its type.

use super::shorthand::{Match, Outcome, to_constant, to_immediate, to_operation};
use super::{Rewriter, Rule};
use crate::Opcode::*;
use crate::layout::{MAX_INLINE_ALLOCATION, reference};
use crate::memory::are_distinct_objects;
use crate::references::HeapType;
use crate::{Operator, Type};

/// The exact type of a reference that is not null, if its operation shows it.
fn exact_type<R: Rewriter>(r: &R, value: R::Value) -> Option<HeapType> {
    match r.opcode(value) {
        Allocate | AllocateSized => Some(HeapType::Defined(r.operator(value).allocated_type())),
        TagI31 => Some(HeapType::I31),
        _ => r.bits(value).is_some_and(reference::is_i31).then_some(HeapType::I31),
    }
}

/// An `IsNull` or `IsType`.
#[inline(never)]
pub fn test<R: Rewriter>(r: &mut R, op: Operator, a: R::Value) -> Outcome<R> {
    if r.bits(a) == Some(0) {
        return to_constant(r, Rule::Evaluate, Type::I32, op.tested_type().nullable.into());
    }
    let holds: bool = r.unit().types.is_subtype(exact_type(r, a)?, op.tested_type().heap);
    to_constant(r, Rule::KnownType, Type::I32, holds.into())
}

#[inline(never)]
pub fn untag<R: Rewriter>(r: &mut R, a: R::Value) -> Outcome<R> {
    let number: R::Value = r.operand(a, TagI31)?;
    to_immediate(r, Rule::KnownType, Operator::new(And, Type::I32), number, reference::I31_MASK)
}

/// `Eq` or `Ne` on references.
#[inline(never)]
pub fn identity<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Outcome<R> {
    (a == b || are_distinct_objects(r, a, b)).then_some(())?;
    to_constant(r, Rule::KnownType, Type::I32, u64::from((a == b) == (op.opcode == Eq)))
}

/// An array whose length has become known may now be small enough for escape analysis.
#[inline(never)]
pub fn allocate<R: Rewriter>(r: &mut R, op: Operator, size: R::Value) -> Outcome<R> {
    let bytes: u32 = r.bits(size).filter(|&bytes| bytes <= MAX_INLINE_ALLOCATION.into())? as u32;
    bytes.is_multiple_of(Operator::CELL_UNIT).then_some(())?;
    to_operation(r, Rule::Evaluate, Operator::allocate_object(op.allocated_type(), bytes), &[])
}
