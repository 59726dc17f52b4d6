//! The values that are the same in every iteration, as steps of the test before the loop.
//!
//! Peeling has already removed the invariant checks that every iteration makes. Those under an `if` remain, and so do the
//! loads that they guard, such as the length of an array that only one arm uses. The test repeats these checks, and can
//! then repeat the loads.
//!
//! A load is safe in the loop because of earlier conditions on its base, or on the base's *origins*: the references that it
//! was loaded from or chosen among, and theirs. A subtype may narrow the type of a field, so an origin matters however far
//! back it lies. The events are therefore taken in order. A condition that the test does not repeat leaves every reference
//! that it mentions *unsettled*, and nothing more is loaded from or through those. An element also needs a repeated check of
//! its own index into its own array.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Analysis, Event, EventId, Outcome, Outline, Place, Replacement, Slot, Test, unchecked};
use crate::Opcode::*;
use crate::layout::value::DOUBLE_OFFSET;
use crate::{Effects, Id, Operator, Table, Type, Value};

/// How deep an invariant expression in the loop may be.
const DEPTH: u32 = 12;
/// How many operations of a condition are searched for references.
const MENTIONS: usize = 32;
/// A base with more origins than this counts as unsettled.
const ORIGINS: usize = 16;
/// A test stops repeating checks and loads at this many steps.
const MOST_STEPS: usize = 512;

/// A value that can be had before the loop.
#[derive(Clone, Copy)]
pub struct Invariant {
    pub slot: Slot,
    /// It exists there only if the test has passed so far.
    pub is_tested: bool,
}

type References = SmallVec<[Value; 4]>;

#[derive(Default)]
pub struct Invariants {
    known: FxHashMap<Value, Option<Invariant>>,
    /// The checks and loads that the test repeats.
    pub hoisted: Vec<(Value, Replacement)>,
    /// Whether one of them is a check that the loop is likely to make.
    pub spares_check: bool,
    pub spares_range_check: bool,
    may_hoist: bool,
    unsettled: FxHashSet<Value>,
    /// The array and the index of each range check that the test repeats.
    in_bounds: Vec<(Value, Slot)>,
}

impl Invariants {
    pub fn new(may_hoist: bool) -> Invariants {
        Invariants { may_hoist, ..Invariants::default() }
    }
}

impl Analysis<'_> {
    pub(super) fn invariant(&mut self, value: Value) -> Option<Invariant> {
        self.invariant_within(value, DEPTH)
    }

    pub(super) fn is_hoisted(&self, check: Value) -> bool {
        self.invariants.known.get(&check).is_some_and(Option::is_some)
    }

    fn invariant_within(&mut self, value: Value, depth: u32) -> Option<Invariant> {
        if let Some(&known) = self.invariants.known.get(&value) {
            return known;
        }
        let found: Option<Invariant> = self.find_invariant(value, depth);
        self.invariants.known.insert(value, found);
        found
    }

    fn find_invariant(&mut self, value: Value, depth: u32) -> Option<Invariant> {
        let op: Operator = self.operator(value);
        if self.view.place(value) == Place::Before {
            return Some(Invariant { slot: self.algebra.test.existing(value, op.ty), is_tested: false });
        }
        let is_load: bool = matches!(op.opcode, LoadState | LoadField | LoadLength | LoadElement);
        if !is_load && (!op.is_pure() || matches!(op.opcode, Phi | CallPure)) {
            return None;
        }
        let (mut inputs, mut is_tested): (SmallVec<[Slot; 3]>, bool) = (SmallVec::new(), is_load);
        while let Some(input) = self.input(value, inputs.len()) {
            let invariant: Invariant = self.invariant_within(input, depth.checked_sub(1)?)?;
            inputs.push(invariant.slot);
            is_tested |= invariant.is_tested;
        }
        if !is_load {
            return Some(Invariant { slot: self.algebra.test.compute(op, &inputs), is_tested });
        }
        let base: Value = self.input(value, 0)?;
        let is_safe: bool = match op.opcode {
            LoadState => true,
            _ if self.view.is_safe_before(value) => true,
            _ if !self.outline.is_folded => false,
            LoadElement => self.is_settled(base) && self.is_in_bounds(base, inputs[1]),
            // A raw address is safe by its arithmetic, which is not followed here.
            _ => self.is_settled(base) && self.is_reference(base),
        };
        (is_safe && self.may_hoist() && self.view.is_unchanged(value)).then_some(())?;
        let slot: Slot = self.algebra.test.load(value, op, &inputs);
        self.invariants.hoisted.push((value, Replacement::Hoisted(slot)));
        Some(Invariant { slot, is_tested })
    }

    fn may_hoist(&self) -> bool {
        self.invariants.may_hoist && self.algebra.test.steps.len() < MOST_STEPS
    }

    fn is_reference(&self, value: Value) -> bool {
        matches!(self.operator(value).ty, Type::Tagged | Type::Ref)
    }

    /// The object that `value` was loaded from.
    fn source(&self, value: Value) -> Option<Value> {
        self.operator(value).has(Effects::READS).then(|| self.input(value, 0))?
    }

    fn is_settled(&self, base: Value) -> bool {
        let mut pending: References = References::from_slice(&[base]);
        for _ in 0..ORIGINS {
            let Some(origin) = pending.pop() else { break };
            if self.invariants.unsettled.contains(&origin) {
                return false;
            }
            match self.operator(origin).opcode {
                Select => pending.extend([1, 2].into_iter().filter_map(|arm| self.input(origin, arm))),
                _ => pending.extend(self.source(origin)),
            }
        }
        pending.is_empty()
    }

    /// WebAssembly's array is the base itself. JavaScript's holds the base in a field.
    fn is_in_bounds(&self, base: Value, index: Slot) -> bool {
        let holder: Option<Value> = self.source(base).filter(|_| self.operator(base).ty != Type::Ref);
        [Some(base), holder].into_iter().flatten().any(|array| self.invariants.in_bounds.contains(&(array, index)))
    }

    /// The references about which `condition` may say something. If it is too large to tell, nothing more is hoisted.
    fn mentions(&mut self, condition: Value) -> References {
        let mut references: References = References::new();
        let mut pending: SmallVec<[Value; 8]> = SmallVec::from_slice(&[condition]);
        for _ in 0..MENTIONS {
            let Some(value) = pending.pop() else { return references };
            let op: Operator = self.operator(value);
            references.extend(self.is_reference(value).then_some(value));
            let inputs = (0..3).filter_map(|position| self.input(value, position));
            let is_constant = |input: &Value| self.view.bits(*input).is_some();
            match op.opcode {
                // WebAssembly's fields say nothing about the type of their object. JavaScript's hold its shape.
                LoadField | LoadFixed | LoadState => {
                    pending.extend(inputs.filter(|&base| self.operator(base).ty != Type::Ref))
                }
                // The order of two unknown numbers says nothing of their objects, but `n < test` shows that the test holds.
                Add | Sub | Shl | ShrS | ShrU | LtS | LeS | LtU | LeU if !inputs.clone().any(|it| is_constant(&it)) => {
                    pending.extend(inputs.filter(|&input| self.operator(input).has(Effects::COMPARES)));
                }
                // A new object's fields have been forwarded, and so no longer have it among their origins.
                IsType if inputs.clone().any(|it| matches!(self.operator(it).opcode, Allocate | AllocateSized)) => {
                    pending.push(value);
                    break;
                }
                Add | Sub | Shl | ShrS | ShrU | LtS | LeS | LtU | LeU | Eq | Ne | And | Or | Xor | Select | Bitcast
                | Wrap | ExtendU | IsNull | IsType | IsCell | IsInt32 | IsNumber => {
                    pending.extend(inputs.filter(|input| !is_constant(input)));
                }
                _ => {}
            }
        }
        self.invariants.may_hoist &= pending.is_empty();
        references
    }

    /// Repeats the invariant checks in the test.
    pub(super) fn hoist_checks(&mut self, outline: &Outline) {
        // For each event, whether the invariant branches that lead to it go its way, if there are any.
        let mut ways: Table<EventId, Option<Slot>> = Table::default();
        for &(event, dominator) in outline.events.iter() {
            if !self.invariants.may_hoist {
                return;
            }
            let way: Option<Slot> = ways.get(dominator.index()).copied().flatten();
            ways.push(match event {
                Event::Branch(outcome) => self.take_branch(outcome, way).or(way),
                Event::Check(check) => {
                    self.hoist_check(check, way);
                    way
                }
            });
        }
    }

    fn take_branch(&mut self, outcome: Outcome, way: Option<Slot>) -> Option<Slot> {
        let condition: Value = self.without_casts(outcome.condition)?;
        let invariant: Option<Invariant> = self.invariant(condition);
        let references: References = self.mentions(condition);
        self.invariants.unsettled.extend(references);
        let test: &mut Test = &mut self.algebra.test;
        let is_taken: Slot = test.is(invariant?.slot, outcome.holds);
        Some(way.map_or(is_taken, |way| test.apply(And, way, is_taken)))
    }

    fn hoist_check(&mut self, check: Value, way: Option<Slot>) -> Option<()> {
        let op: Operator = self.operator(check);
        let (failure, value): (Slot, Option<Slot>) = match op.opcode {
            TrapIf | DeoptIf => (self.guard_failure(check, way)?, None),
            _ => self.repeat_conversion(check, op).map(|(failure, value)| (failure, Some(value)))?,
        };
        self.algebra.test.fail_if(failure);
        self.invariants.spares_check |= value.is_some();
        self.invariants.known.insert(check, Some(Invariant { slot: value.unwrap_or(failure), is_tested: true }));
        self.invariants.hoisted.push((check, value.map_or(Replacement::Nothing, Replacement::Hoisted)));
        Some(())
    }

    fn guard_failure(&mut self, guard: Value, way: Option<Slot>) -> Option<Slot> {
        let (condition, is_negated): (Value, bool) = (self.input(guard, 0)?, self.operator(guard).is_negated());
        let references: References = self.mentions(condition);
        let is_wanted: bool = references.iter().all(|&reference| self.is_settled(reference));
        let Some(invariant) = self.invariant(condition).filter(|_| is_wanted && self.may_hoist()) else {
            self.invariants.unsettled.extend(references);
            return None;
        };
        let failure: Slot = self.algebra.test.is(invariant.slot, !is_negated);
        let is_for_zero: bool = way.is_some() && self.operator(condition).opcode == LtS;
        self.invariants.spares_check |= !is_for_zero;
        self.invariants.spares_range_check |=
            references.is_empty() && matches!(self.operator(condition).opcode, LtU | LeU);
        // A check of numbers may well fail on a way that the loop does not take, as that for -0 does unless a product is 0.
        if let Some(way) = way.filter(|_| references.is_empty()) {
            return Some(self.algebra.test.apply(And, way, failure));
        }
        if let (LtU, true, Some((index, length))) =
            (self.operator(condition).opcode, is_negated, self.operands(condition))
            && let Some(array) = self.source(length).filter(|&it| self.is_reference(it))
            && let Some(index) = self.invariant(index)
        {
            self.invariants.in_bounds.push((array, index.slot));
        }
        Some(failure)
    }

    /// Whether a check that gives a number fails, and that number.
    fn repeat_conversion(&mut self, check: Value, op: Operator) -> Option<(Slot, Slot)> {
        let a: Slot = self.invariant(self.input(check, 0)?).filter(|_| self.may_hoist())?.slot;
        if let Some(opcode) = unchecked(op.opcode) {
            let b: Slot = self.invariant(self.input(check, 1)?)?.slot;
            let test: &mut Test = &mut self.algebra.test;
            let result: Slot = test.apply(opcode, a, b);
            let [a, b, wrapped] = [a, b, result].map(|slot| test.widen(slot));
            let exact: Slot = test.apply(opcode, a, b);
            return Some((test.apply(Ne, exact, wrapped), result));
        }
        let test: &mut Test = &mut self.algebra.test;
        matches!(op.opcode, CheckInt32 | CheckNumber).then_some(())?;
        let (is_int32, integer): (Slot, Slot) =
            (test.unary(IsInt32, Type::I32, a), test.unary(UntagInt32, Type::I32, a));
        if op.opcode == CheckInt32 {
            return Some((test.is(is_int32, false), integer));
        }
        let (is_number, tagged): (Slot, Slot) =
            (test.unary(IsNumber, Type::I32, a), test.convert(Bitcast, Type::I64, a));
        let bits: Slot = test.apply_immediate(Sub, tagged, DOUBLE_OFFSET as i64);
        let (double, converted): (Slot, Slot) =
            (test.convert(Bitcast, Type::F64, bits), test.convert(ConvertS, Type::F64, integer));
        Some((test.is(is_number, false), test.select(is_int32, converted, double)))
    }
}
