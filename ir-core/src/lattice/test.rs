//! Conditions that ask whether one value has a type.

use super::atoms::{CELL, HOLE, NUMBER};
use super::{Lattice, ValueSet};
use crate::Opcode::*;
use crate::range::Range;
use crate::rules::shorthand::Match;
use crate::{Operator, Type, View};

/// How deeply the `Or`s of one test may nest. A polymorphic access has one for each shape after the first.
const DEEPEST_OR: u32 = 4;

/// The values of `subject` for which a condition may hold, and those for which it may fail.
#[derive(Clone, Copy, Debug)]
pub struct Test<V> {
    pub subject: V,
    holds: ValueSet,
    fails: ValueSet,
}

impl<V> Test<V> {
    /// What is left of the subject's type `known` where the condition `holds`, or fails.
    #[inline]
    pub fn narrow(&self, known: ValueSet, holds: bool) -> ValueSet {
        known.meet(if holds { self.holds } else { self.fails })
    }

    /// The type of the condition, if the subject has the type `known`.
    pub fn outcome(&self, known: ValueSet) -> ValueSet {
        let [can_fail, can_hold] = [false, true].map(|holds| !self.narrow(known, holds).is_empty());
        Range::new(i64::from(!can_fail), i64::from(can_hold)).into()
    }

    fn or(self, other: Test<V>) -> Test<V> {
        Test { holds: self.holds.join(other.holds), fails: self.fails.meet(other.fails), ..self }
    }
}

impl Lattice {
    /// The test that an operation is, if it is one.
    #[inline]
    pub fn test<G: View>(&self, graph: &G, op: Operator, inputs: &[G::Value]) -> Option<Test<G::Value>> {
        match *inputs {
            _ if !self.has_objects() => None,
            [subject] => self.unary_test(op, subject),
            [a, b] => self.binary_test(graph, op, [a, b], DEEPEST_OR),
            _ => None,
        }
    }

    /// The type that the first input of `check` has once that has passed, if it is a check of a type.
    #[inline]
    pub fn checked_type(check: Operator) -> Option<ValueSet> {
        matches!(check.opcode, CheckInt32 | CheckNumber).then_some(ValueSet::of_atoms(NUMBER))
    }

    pub(super) fn unary_test<V>(&self, op: Operator, subject: V) -> Option<Test<V>> {
        let (holds, certain): (ValueSet, u64) = match op.opcode {
            IsNull | IsType => (self.around(op.tested_type()), self.inside(op.tested_type())),
            IsCell => (ValueSet::of_atoms(CELL | HOLE), CELL | HOLE),
            IsNumber => (ValueSet::of_atoms(NUMBER), NUMBER),
            IsInt32 => (ValueSet::of_atoms(NUMBER), 0),
            _ => return None,
        };
        Some(Test { subject, holds, fails: ValueSet::of_atoms(!certain) })
    }

    fn binary_test<G: View>(
        &self,
        graph: &G,
        op: Operator,
        [a, b]: [G::Value; 2],
        depth: u32,
    ) -> Option<Test<G::Value>> {
        match op.opcode {
            Eq | Ne => {
                let (value, bits) = graph.bits(b).map(|bits| (a, bits)).or_else(|| Some((b, graph.bits(a)?)))?;
                let test: Test<G::Value> = self.equality(graph, value, bits)?;
                Some(if op.opcode == Eq { test } else { Test { holds: test.fails, fails: test.holds, ..test } })
            }
            Or if depth > 0 => {
                let part = |value: G::Value| {
                    let op: Operator = graph.operator(value);
                    let inputs = matches!(op.opcode, Eq | Or).then(|| [0, 1].map(|side| graph.input(value, side)))?;
                    self.binary_test(graph, op, inputs, depth - 1)
                };
                let (first, second): (Test<G::Value>, Test<G::Value>) = (part(a)?, part(b)?);
                (first.subject == second.subject).then(|| first.or(second))
            }
            _ => None,
        }
    }

    /// Whether `value` has these `bits`. Two tagged values that differ in one bit are tested at once, by setting it.
    fn equality<G: View>(&self, graph: &G, value: G::Value, bits: u64) -> Option<Test<G::Value>> {
        let is = |subject: G::Value, bits: u64| -> Test<G::Value> {
            let ty: Type = graph.ty(subject);
            Test { subject, holds: self.constant(ty, bits), fails: ValueSet::of_atoms(!self.sole_atom(ty, bits)) }
        };
        if self.is_narrowed(graph.operator(value)) {
            return Some(is(value, bits));
        }
        let (word, bit) =
            graph.with_immediate(value, Or).filter(|&(_, bit)| bit.is_power_of_two() && bits & bit != 0)?;
        let subject: G::Value = graph.operand(word, Bitcast).filter(|&subject| graph.ty(subject) == Type::Tagged)?;
        (graph.ty(value) == Type::I64).then(|| is(subject, bits).or(is(subject, bits ^ bit)))
    }
}
