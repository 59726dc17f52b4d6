//! The one type lattice: what both IRs' constant propagation can know about a value.
//!
//! A type is a set of values, and is the intersection of two sets that are cheap to hold. One is a [`Range`] of the
//! value's bits, which covers constants and integers. The other is a choice of *atoms*. The values of each machine type
//! are divided into at most 64 disjoint parts, and one bit says whether the value may lie in that part:
//!
//! | Machine type | Atoms |
//! |---|---|
//! | `Ref` | Null; `i31`; one for each type that the function names, less its named subtypes; other structs; other arrays; the rest |
//! | `Tagged` | The hole, `null`, `false`, `true`, `undefined`; numbers; cells; the rest |
//! | `I32` | One for the number of each JavaScript shape that the function names; all other numbers |
//!
//! So a join is an "or" and a meet an "and", and a test that fails teaches as much as one that holds, however many
//! come before it.
//!
//! A type is true of a value for ever, but an object's shape changes. So a shape is not part of the type of the object.
//! It is the type of a *load* of the object's shape, which names the memory that it read. Load elimination makes a later
//! load the same value exactly when no store or call between them may have changed the shape.
//!
//! Integers and doubles are one atom, because optimisation may change which of the two holds a number.

mod atoms;
mod reduce;
mod test;
mod transfer;

pub use atoms::Lattice;
pub use reduce::{may_reduce, reduce};
pub use test::Test;

use crate::range::{self, Range};
use crate::{Opcode, Operator, Type};

/// For how many values one merge of control keeps what all its edges know, which keeps a nest of merges linear.
pub const MOST_MERGED: usize = 16;

/// A type. Both parts are empty, or neither is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueSet {
    range: Range,
    atoms: u64,
}

impl From<Range> for ValueSet {
    #[inline]
    fn from(range: Range) -> ValueSet {
        ValueSet::new(range, u64::MAX)
    }
}

impl ValueSet {
    /// No value: the optimistic start, and what unreachable code has.
    pub const EMPTY: ValueSet = ValueSet { range: Range::EMPTY, atoms: 0 };

    #[inline]
    const fn new(range: Range, atoms: u64) -> ValueSet {
        if range.is_empty() || atoms == 0 { ValueSet::EMPTY } else { ValueSet { range, atoms } }
    }

    /// All the values in `atoms`.
    #[inline]
    const fn of_atoms(atoms: u64) -> ValueSet {
        ValueSet::new(Range::full(Type::I64), atoms)
    }

    #[inline]
    pub const fn full(ty: Type) -> ValueSet {
        ValueSet { range: Range::full(ty), atoms: u64::MAX }
    }

    #[inline]
    pub const fn range(self) -> Range {
        self.range
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.atoms == 0
    }

    /// The zero-extended bits of the only value.
    #[inline]
    pub const fn as_constant(self, ty: Type) -> Option<u64> {
        self.range.as_constant(ty)
    }

    /// Whether a condition of this type holds, if that is the same for all of it.
    #[inline]
    pub fn truth(self) -> Option<bool> {
        self.range.truth()
    }

    /// The least type that holds both.
    #[inline]
    pub fn join(self, other: ValueSet) -> ValueSet {
        ValueSet { range: self.range.join(other.range), atoms: self.atoms | other.atoms }
    }

    /// What both hold.
    #[inline]
    pub fn meet(self, other: ValueSet) -> ValueSet {
        ValueSet::new(self.range.meet(other.range), self.atoms & other.atoms)
    }

    #[inline]
    pub fn is_within(self, other: ValueSet) -> bool {
        self.join(other) == other
    }

    /// The join at a loop phi. Only the range needs hurrying: see [`Range::widen`].
    #[inline]
    pub fn widen(self, new: ValueSet, ty: Type) -> ValueSet {
        ValueSet { range: self.range.widen(new.range, ty), atoms: self.atoms | new.atoms }
    }

    /// The part of a condition's type in which it holds, or fails.
    #[inline]
    pub fn narrow_condition(self, holds: bool) -> ValueSet {
        ValueSet::new(self.range.narrow_condition(holds), self.atoms)
    }
}

/// The types of the operands of `comparison`, given that it `holds` or fails. Empty ones mean that it cannot.
#[inline]
pub fn refine(comparison: Operator, holds: bool, left: ValueSet, right: ValueSet) -> (ValueSet, ValueSet) {
    if comparison.opcode == if holds { Opcode::Eq } else { Opcode::Ne } {
        return (left.meet(right), left.meet(right));
    }
    let ranges: (Range, Range) = range::refine(comparison, holds, left.range, right.range);
    (ValueSet::new(ranges.0, left.atoms), ValueSet::new(ranges.1, right.atoms))
}
