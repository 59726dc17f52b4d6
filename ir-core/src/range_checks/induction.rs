//! Induction variables, and all that is computed from them, as sums in the number of the iteration.
//!
//! The machine's arithmetic wraps, and a sum does not. But wrapping commutes with adding and multiplying, so a value and
//! its sum agree in all the bits that the value has, whatever overflowed on the way. If the sum is found to be in the
//! range of the value's type, the two are equal. Nothing else is ever assumed.

use super::invariants::Invariant;
use super::quantity::{Atom, AtomId, ITERATION, Needs, Quantity};
use super::{Analysis, Event, EventId, Outcome, Place, unchecked};
use crate::Opcode::{self, *};
use crate::range::{self, Range};
use crate::{Effects, Id, Operator, Type, Value};

/// How deep an expression is taken apart.
const DEPTH: u32 = 10;
/// How many operations may lie between a counter and its next value.
const STEP_OPERATIONS: u32 = 24;
/// A value that cannot be greater is taken to index a table of its whole range.
const LARGEST_CODE: i64 = u8::MAX as i64;

/// A value as a sum.
#[derive(Clone)]
pub struct Form {
    pub sum: Quantity,
    /// The sum is known to equal the value, read as signed.
    pub is_exact: bool,
}

impl Form {
    pub fn exact(sum: Quantity) -> Form {
        Form { sum, is_exact: true }
    }

    pub fn wrapping(sum: Quantity) -> Form {
        Form { sum, is_exact: false }
    }
}

/// The counter of an inner loop in a nest. Its first value is `start`. Any later one has passed a test against `bound`, or
/// follows one that has, and so goes no further than `bound + beyond`. Unless it can wrap from there, it never turns back.
#[derive(Clone)]
pub struct InnerCounter {
    pub start: Form,
    pub bound: Form,
    pub beyond: Quantity,
    /// The size of its largest step.
    pub stride: Quantity,
    pub is_up: bool,
    pub is_signed: bool,
}

/// The least and the most that an iteration adds to a counter.
type Steps = (Quantity, Quantity);

impl Analysis<'_> {
    /// `value` is an integer.
    pub(super) fn form(&mut self, value: Value) -> Form {
        self.form_within(value, DEPTH)
    }

    fn form_within(&mut self, value: Value, depth: u32) -> Form {
        if let Some(constant) = self.constant(value) {
            return Form::exact(constant.into());
        }
        if let Some(known) = self.forms.get(&value) {
            return known.clone();
        }
        let parts: Option<Form> = depth.checked_sub(1).and_then(|depth| self.take_apart(value, depth));
        let form: Form = parts.or_else(|| self.as_known(value)).unwrap_or_else(|| self.as_varying(value, depth));
        self.forms.insert(value, form.clone());
        form
    }

    fn operand(&mut self, value: Value, position: usize, depth: u32) -> Option<Form> {
        self.input(value, position).map(|input| self.form_within(input, depth))
    }

    fn take_apart(&mut self, value: Value, depth: u32) -> Option<Form> {
        let op: Operator = self.operator(value);
        match op.opcode {
            Phi => match self.view.place(value) {
                Place::Header => self.counter(value, depth).map(Form::wrapping),
                Place::Inner(header) => self.inner_counter(value, header, depth).map(Form::exact),
                Place::Before | Place::Inside => None,
            },
            Add | Sub | Mul | CheckedAdd | CheckedSub | CheckedMul => {
                let (a, b): (Form, Form) = (self.operand(value, 0, depth)?, self.operand(value, 1, depth)?);
                let checked: Option<Opcode> = unchecked(op.opcode);
                let sum: Quantity = self.combine(checked.unwrap_or(op.opcode), &a.sum, &b.sum)?;
                Some(Form { sum, is_exact: checked.is_some() && a.is_exact && b.is_exact })
            }
            Shl => {
                let count: i64 = self.constant(self.input(value, 1)?).filter(|count| (0..31).contains(count))?;
                self.operand(value, 0, depth)?.sum.times(1 << count).map(Form::wrapping)
            }
            Wrap if matches!(self.operator(self.input(value, 0)?).opcode, Phi | Add | Sub | Mul | Shl) => {
                let wide: Quantity = self.operand(value, 0, depth)?.sum;
                (!self.algebra.is_invariant(&wide)).then(|| Form::wrapping(wide))
            }
            ExtendS | ExtendU => {
                let narrow: Form = self.operand(value, 0, depth)?;
                let least: i64 = if op.opcode == ExtendS { i32::MIN.into() } else { 0 };
                self.between(narrow, least).map(Form::exact)
            }
            _ => None,
        }
    }

    /// The sum of a 32-bit value that is at least `least`, if the test can see to that without knowing the iteration.
    fn between(&mut self, form: Form, least: i64) -> Option<Quantity> {
        let mut needs: Needs = self.algebra.claim(&form.sum.offset(-least)?)?;
        if !form.is_exact {
            needs |= self.algebra.claim(&Quantity::from(i64::from(i32::MAX)).minus(&form.sum)?)?;
        }
        Some(form.sum.needing(needs))
    }

    /// A sum, difference or product.
    pub(super) fn combine(&mut self, opcode: Opcode, a: &Quantity, b: &Quantity) -> Option<Quantity> {
        match opcode {
            Add => a.plus_multiple(b, 1),
            Sub => a.minus(b),
            _ if a.terms.is_empty() || b.terms.is_empty() => self.algebra.product(a, b),
            _ => match [a, b].map(|side| self.algebra.is_invariant(side)) {
                [false, true] => self.scaled(a, b),
                [true, false] => self.scaled(b, a),
                [true, true] => None,
                [false, false] => {
                    let product: AtomId = self.algebra.atom(Atom::Product([a.clone(), b.clone()]), [None; 2]);
                    Some(Quantity::from(product).needing(a.needs | b.needs))
                }
            },
        }
    }

    /// A quantity that varies times one that does not. `i -= k` is taken as a multiple of `k`, not of `-k`.
    fn scaled(&mut self, factor: &Quantity, by: &Quantity) -> Option<Quantity> {
        let sign: i64 = if by.terms.iter().all(|term| term.1 < 0) { -1 } else { 1 };
        let by: Quantity = by.times(sign)?;
        let is_equal = |&atom: &AtomId| matches!(&self.algebra.atoms[atom], Atom::Times { factor: a, by: b, .. } if a == factor && *b == by);
        let needs: Needs = factor.needs | by.needs;
        let atom: Option<AtomId> = self.algebra.atoms.ids().find(is_equal);
        let atom: AtomId = atom.unwrap_or_else(|| {
            let is_natural: Option<Needs> = self.algebra.is_natural(&by).then_some(by.needs);
            self.algebra.atom(Atom::Times { factor: factor.clone(), by, is_natural }, [None; 2])
        });
        Quantity::from(atom).needing(needs).times(sign)
    }

    /// A phi of the header to which every iteration adds something invariant.
    fn counter(&mut self, phi: Value, depth: u32) -> Option<Quantity> {
        let (entry, next): (Value, Value) = self.operands(phi)?;
        let (least, most): Steps = self.steps(phi, next, depth, &mut { STEP_OPERATIONS })?;
        let start: Quantity = self.form_within(entry, depth).sum;
        self.algebra.is_invariant(&start).then_some(())?;
        let low: Quantity = self.combine(Mul, &ITERATION.into(), &least)?.plus_multiple(&start, 1)?;
        if least == most {
            return Some(low);
        }
        // One that goes both ways, such as a stack's pointer, stays far within the bounds that its steps give.
        (least.constant >= 0 || most.constant <= 0).then_some(())?;
        let high: Quantity = self.combine(Mul, &ITERATION.into(), &most)?.plus_multiple(&start, 1)?;
        Some(self.algebra.atom(Atom::Between { low: Some(low), high: Some(high) }, [None; 2]).into())
    }

    fn inner_counter(&mut self, phi: Value, header: u32, depth: u32) -> Option<Quantity> {
        let &(_, last) = self.outline.inner.iter().find(|inner| inner.0 == header)?;
        let (entry, next): (Value, Value) = self.operands(phi)?;
        let (least, most): Steps = self.steps(phi, next, depth, &mut { STEP_OPERATIONS })?;
        let is_up: bool = !self.algebra.is_natural(&most.times(-1)?);
        let (smallest, stride): Steps = if is_up { (least, most) } else { (most.times(-1)?, least.times(-1)?) };
        let stride: Quantity = stride.needing(self.algebra.claim(&smallest)?);
        let event = |id: EventId| self.outline.events.get(id.index());
        let (counter, bound, gap, is_signed) = std::iter::successors(event(last), |it| event(it.1)).find_map(|it| {
            let Event::Branch(Outcome { condition, holds }) = it.0 else { return None };
            let opcode: Opcode = self.operator(condition).opcode;
            let is_signed: bool = matches!(opcode, LtS | LeS);
            (is_signed || (is_up && matches!(opcode, LtU | LeU))).then_some(())?;
            let (a, b): (Value, Value) = self.operands(condition)?;
            let (counter, bound): (Value, Value) = if holds == is_up { (a, b) } else { (b, a) };
            [phi, next].contains(&counter).then_some((counter, bound, matches!(opcode, LtS | LtU) == holds, is_signed))
        })?;
        let (start, bound): (Form, Form) = (self.form_within(entry, depth), self.form_within(bound, depth));
        // The bound must stay the same while the inner loop runs.
        self.algebra.is_invariant(&self.at_start(&bound.sum)).then_some(())?;
        let beyond: Quantity =
            stride.times((counter == phi).into())?.offset(-i64::from(gap))?.times(if is_up { 1 } else { -1 })?;
        let range: Range = Range::full(self.operator(phi).ty);
        let counter: InnerCounter = InnerCounter { start, bound, beyond, stride, is_up, is_signed };
        Some(self.algebra.atom(Atom::Inner(counter.into()), [Some(range.low), Some(range.high)]).into())
    }

    /// What has been added to `phi` to give `value`. Only constant steps may differ between the ways there.
    fn steps(&mut self, phi: Value, value: Value, depth: u32, fuel: &mut u32) -> Option<Steps> {
        if value == phi {
            return Some(Steps::default());
        }
        *fuel = fuel.checked_sub(1)?;
        (self.view.place(value) == Place::Inside).then_some(())?;
        let opcode: Opcode = self.operator(value).opcode;
        match unchecked(opcode).unwrap_or(opcode) {
            opcode @ (Add | Sub) => {
                let (a, b): (Value, Value) = self.operands(value)?;
                let ((least, most), added): (Steps, Value) = match self.steps(phi, a, depth, fuel) {
                    Some(before) => (before, b),
                    None if opcode == Add => (self.steps(phi, b, depth, fuel)?, a),
                    None => return None,
                };
                let step: Quantity = self.form_within(added, depth).sum;
                self.algebra.is_invariant(&step).then_some(())?;
                Some((self.combine(opcode, &least, &step)?, self.combine(opcode, &most, &step)?))
            }
            opcode @ (Phi | Select) => {
                let mut position: usize = usize::from(opcode == Select);
                let mut all: Steps = self.steps(phi, self.input(value, position)?, depth, fuel)?;
                while let Some(input) = self.input(value, position + 1) {
                    let other: Steps = self.steps(phi, input, depth, fuel)?;
                    if other != all {
                        let needs: Needs = all.0.needs | all.1.needs | other.0.needs | other.1.needs;
                        let least: i64 = all.0.as_constant()?.min(other.0.as_constant()?);
                        let most: i64 = all.1.as_constant()?.max(other.1.as_constant()?);
                        all = (Quantity::from(least).needing(needs), Quantity::from(most).needing(needs));
                    }
                    position += 1;
                }
                Some(all)
            }
            _ => None,
        }
    }

    /// What a value's own operator says of its range.
    fn own_range(&self, value: Value) -> Range {
        let op: Operator = self.operator(value);
        let of = |input: Value| self.constant(input).map_or(Range::full(op.ty), |it| Range::new(it, it));
        match (op.opcode, self.operands(value)) {
            _ if op.has(Effects::READS) => range::transfer(op, &[]),
            _ if op.has(Effects::COMPARES) => Range::BOOLEAN,
            (And | ShrS | ShrU, Some((a, b))) => range::transfer(op, &[of(a), of(b)]),
            _ => Range::full(op.ty),
        }
    }

    fn as_known(&mut self, value: Value) -> Option<Form> {
        let Invariant { slot, is_tested } = self.invariant(value)?;
        let needs: Needs = if is_tested { Needs::HOISTING } else { Needs::NONE };
        Some(Form::exact(match self.operator(value).ty {
            Type::I32 => self.algebra.known(slot, self.own_range(value), needs),
            _ => self.algebra.narrowed(slot, needs)?,
        }))
    }

    fn as_varying(&mut self, value: Value, depth: u32) -> Form {
        let range: Range = self.own_range(value);
        let is_code: bool = range.is_non_negative() && range.high <= LARGEST_CODE;
        let atom: Option<Atom> = depth.checked_sub(1).and_then(|depth| self.bounded(value, depth));
        let atom: Atom = atom.unwrap_or_else(|| Atom::Between {
            low: is_code.then(|| range.low.into()),
            high: is_code.then(|| range.high.into()),
        });
        Form::exact(self.algebra.atom(atom, [Some(range.low), Some(range.high)]).into())
    }

    /// A mask, remainder, shift to the right, minimum or maximum, whose bounds follow from its operands.
    fn bounded(&mut self, value: Value, depth: u32) -> Option<Atom> {
        let (op, (a, b)): (Operator, (Value, Value)) = (self.operator(value), self.operands(value)?);
        let up_to =
            |high: Quantity| Atom::Between { low: Some(Quantity::default().needing(high.needs)), high: Some(high) };
        match op.opcode {
            And => {
                let mask: Value = [b, a].into_iter().find(|&side| self.invariant(side).is_some())?;
                let mask: Form = self.form_within(mask, depth);
                self.between(mask, 0).map(up_to)
            }
            RemU | ModuloU | RemS | ModuloS | CheckedMod => {
                let modulus: Form = self.form_within(b, depth);
                let high: Quantity = self.between(modulus, 1)?.offset(-1)?;
                let is_unsigned: bool = matches!(op.opcode, RemU | ModuloU);
                Some(if is_unsigned {
                    up_to(high)
                } else {
                    Atom::Remainder { dividend: self.form_within(a, depth), high }
                })
            }
            Select if matches!(self.operator(a).opcode, LtS | LeS) => {
                let (compared, other): ((Value, Value), Value) = (self.operands(a)?, self.input(value, 2)?);
                let is_lesser: bool = compared == (b, other);
                (is_lesser || compared == (other, b)).then_some(())?;
                Some(Atom::Extremum { sides: [b, other].map(|side| self.form_within(side, depth)), is_lesser })
            }
            ShrS | ShrU => {
                let count: u32 = self.constant(b).filter(|count| (0..31).contains(count))? as u32;
                let operand: Form = self.form_within(a, depth);
                operand.sum.terms.first().filter(|term| term.0 == ITERATION)?;
                Some(Atom::Shifted { operand, count, is_signed: op.opcode == ShrS })
            }
            _ => None,
        }
    }
}
