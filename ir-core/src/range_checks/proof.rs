//! From a check, and the facts that hold there, to claims that do not depend on the iteration.
//!
//! A *goal* is a sum that must not be negative. It is met if it exceeds the slack of a fact. Otherwise each term that varies
//! is replaced by whichever of its bounds makes the sum least, and what is left is a claim for the test.
//!
//! The facts may rest on checks that are removed too. That is no circle: each fact comes from a branch that ran earlier, so
//! there is never a first check to fail.

use super::facts::{Fact, Order};
use super::induction::{Form, InnerCounter};
use super::quantity::{Atom, AtomId, ITERATION, Needs, Quantity};
use super::{Analysis, EventId, Replacement, unchecked};
use crate::Opcode::{self, *};
use crate::{Operator, Type, Value};

/// The bounds that one goal may ask for.
const FUEL: u32 = 64;

/// How near to the truth the claims for a goal must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// Programs use every element of an array.
    Tight,
    /// They seldom come within one step of overflow.
    Loose,
}

impl Form {
    /// The goals by which a value equals its sum, and is at least `least`.
    pub fn limits(&self, least: i64) -> Option<Vec<Quantity>> {
        let mut goals: Vec<Quantity> = Vec::new();
        if !self.is_exact || least > i32::MIN.into() {
            goals.push(self.sum.offset(-least)?);
        }
        if !self.is_exact {
            goals.push(Quantity::from(i64::from(i32::MAX)).minus(&self.sum)?);
        }
        Some(goals)
    }
}

impl Analysis<'_> {
    /// What can take the place of a check of a range or for overflow, and on which claims.
    pub(super) fn examine(&mut self, check: Value, event: EventId) -> Option<(Replacement, Needs)> {
        let op: Operator = self.operator(check);
        if self.is_hoisted(check) {
            return None;
        }
        if let Some(opcode) = unchecked(op.opcode) {
            let needs: Needs = self.never_overflows(opcode, check, event)?;
            return Some((Replacement::Unchecked(Operator::new(opcode, Type::I32)), needs));
        }
        let condition: Value = self.input(check, 0).filter(|_| matches!(op.opcode, TrapIf | DeoptIf))?;
        matches!(self.operator(condition).opcode, LtU | LeU).then_some(())?;
        let order: Order = self.order(condition, op.is_negated())?;
        let (index, facts): (&Quantity, Vec<Fact>) = (&order.lesser.sum, self.facts.at(event));
        // The exact last value of a counter with an unknown step takes a division, and its bound does as well.
        let is_counter: bool =
            matches!(&*facts, [Fact::Natural { counter: Some(counter), .. }] if counter.is_same(index));
        let is_strided: bool = self.line(index).is_some_and(|(_, slope)| slope.as_constant().is_none());
        let aim: Aim = if is_counter && is_strided { Aim::Loose } else { Aim::Tight };
        let within: Needs = self.prove_all(&[order.slack()?, index.clone()], &facts, aim)?;
        let is_length: Needs = self.prove_all(&order.greater.limits(i32::MIN.into())?, &facts, Aim::Loose)?;
        Some((Replacement::Nothing, within | is_length))
    }

    fn never_overflows(&mut self, opcode: Opcode, check: Value, event: EventId) -> Option<Needs> {
        let (a, b): (Value, Value) = self.operands(check)?;
        let (a, b): (Form, Form) = (self.form(a), self.form(b));
        let result: Form = Form::wrapping(self.combine(opcode, &a.sum, &b.sum)?);
        let facts: Vec<Fact> = self.facts.at(event);
        [result, a, b].iter().try_fold(Needs::NONE, |needs, form| {
            Some(needs | self.prove_all(&form.limits(i32::MIN.into())?, &facts, Aim::Loose)?)
        })
    }

    pub(super) fn prove_all(&mut self, goals: &[Quantity], facts: &[Fact], aim: Aim) -> Option<Needs> {
        goals.iter().try_fold(Needs::NONE, |needs, goal| {
            self.fuel = FUEL;
            Some(needs | self.prove(goal, facts, aim)?)
        })
    }

    fn prove(&mut self, goal: &Quantity, facts: &[Fact], aim: Aim) -> Option<Needs> {
        if self.algebra.is_natural(goal) {
            return Some(goal.needs);
        }
        let excesses = facts.iter().filter_map(|fact| match fact {
            Fact::Natural { slack, .. } => goal.minus(slack),
            Fact::Apart(_) | Fact::Stop { .. } => None,
        });
        let certain = excesses.clone().filter(|excess| self.algebra.is_natural(excess));
        if let Some(excess) = certain.min_by_key(|excess| excess.needs != goal.needs) {
            return Some(excess.needs);
        }
        if aim == Aim::Loose
            && !self.algebra.is_invariant(goal)
            && let Some(needs) = excesses.clone().find_map(|excess| self.algebra.claim(&excess))
        {
            return Some(needs);
        }
        let least: Quantity = self.extreme(goal, false, facts)?;
        self.algebra.claim(&least)
    }

    /// An invariant bound on a quantity, from above or from below.
    fn extreme(&mut self, quantity: &Quantity, is_high: bool, facts: &[Fact]) -> Option<Quantity> {
        let mut rest: Quantity = quantity.clone();
        loop {
            let Some((atom, coefficient)) = self.algebra.varying(&rest).next() else { return Some(rest) };
            self.fuel = self.fuel.checked_sub(1)?;
            let bound: Quantity = self.bound(atom, is_high == (coefficient > 0), facts)?;
            rest = rest.without(atom).plus_multiple(&bound, coefficient)?;
        }
    }

    /// A bound on an atom, in which only lower atoms vary.
    fn bound(&mut self, atom: AtomId, is_high: bool, facts: &[Fact]) -> Option<Quantity> {
        let sign: i64 = if is_high { -1 } else { 1 };
        let stated = facts.iter().find_map(|fact| match fact {
            Fact::Natural { slack, .. } if self.algebra.varying(slack).next() == Some((atom, sign)) => {
                slack.without(atom).times(-sign)
            }
            _ => None,
        });
        match self.algebra.atoms[atom].clone() {
            Atom::Known(_) => None,
            Atom::Iteration if is_high => self.last_iteration(facts),
            Atom::Iteration => self.first_iteration(facts),
            Atom::Times { factor, by, is_natural: Some(needs) } => {
                let factor: Quantity = self.extreme(&factor, is_high, facts)?;
                Some(self.algebra.product(&factor, &by)?.needing(needs))
            }
            Atom::Times { factor, by, is_natural: None } => self.corner(&[factor, by], is_high, facts),
            _ if stated.is_some() => stated,
            Atom::Between { low, high } => {
                if is_high {
                    high
                } else {
                    low
                }
            }
            Atom::Inner(counter) => self.inner_bound(&counter, is_high, facts),
            Atom::Product(factors) => self.corner(&factors, is_high, facts),
            Atom::Extremum { sides, is_lesser } => {
                let sign: i64 = if is_lesser { 1 } else { -1 };
                let [a, b] = sides.map(|side| {
                    let needs: Needs = self.is_within(&side, i32::MIN.into(), facts)?;
                    self.extreme(&side.sum, is_high, facts)?.needing(needs).times(sign)
                });
                self.algebra.lesser(&a?, &b?)?.times(sign)
            }
            Atom::Remainder { high, .. } if is_high => Some(high),
            Atom::Remainder { dividend, .. } => Some(Quantity::default().needing(self.is_within(&dividend, 0, facts)?)),
            Atom::Shifted { operand, count, is_signed } => {
                let needs: Needs = self.is_within(&operand, if is_signed { i32::MIN.into() } else { 0 }, facts)?;
                let end: Quantity = self.extreme(&operand.sum, is_high, facts)?;
                Some(self.algebra.quotient(&end, &(1 << count).into())?.needing(needs))
            }
        }
    }

    /// A product of factors whose signs are unknown is greatest and least where each is at one of its ends.
    fn corner(&mut self, factors: &[Quantity; 2], is_high: bool, facts: &[Fact]) -> Option<Quantity> {
        let sign: i64 = if is_high { -1 } else { 1 };
        let mut least: Option<Quantity> = None;
        for ends in [[false, false], [false, true], [true, false], [true, true]] {
            let [a, b] = [0, 1].map(|side| self.extreme(&factors[side], ends[side], facts));
            let corner: Quantity = self.algebra.product(&a?, &b?)?.times(sign)?;
            least = Some(least.map_or(Some(corner.clone()), |other| self.algebra.lesser(&other, &corner))?);
        }
        least?.times(sign)
    }

    fn inner_bound(&mut self, counter: &InnerCounter, is_high: bool, facts: &[Fact]) -> Option<Quantity> {
        let InnerCounter { start, bound, beyond, stride, is_up, is_signed } = counter;
        let mut needs: Needs = self.is_within(start, i32::MIN.into(), facts)?;
        needs |= self.is_within(bound, if *is_signed { i32::MIN.into() } else { 0 }, facts)?;
        let back: i64 = if *is_up { -1 } else { 1 };
        let [first, later] =
            [&start.sum, &bound.sum.plus_multiple(beyond, 1)?].map(|end| self.extreme(end, *is_up, facts)?.times(back));
        let furthest: Quantity = self.algebra.lesser(&first?, &later?)?;
        needs |= self.algebra.claim(&furthest.minus(stride)?.offset(i32::MAX.into())?)?;
        Some(if is_high == *is_up { furthest.times(back)? } else { start.sum.clone() }.needing(needs))
    }

    fn is_within(&mut self, form: &Form, least: i64, facts: &[Fact]) -> Option<Needs> {
        let goals: Vec<Quantity> = form.limits(least)?;
        goals.iter().try_fold(form.sum.needs, |needs, goal| Some(needs | self.prove(goal, facts, Aim::Tight)?))
    }

    /// What each iteration adds to an atom, if that is invariant and the atom starts at 0.
    pub(super) fn rate(&self, atom: AtomId) -> Option<Quantity> {
        match &self.algebra.atoms[atom] {
            Atom::Iteration => Some(1.into()),
            Atom::Times { factor, by, .. } if factor.is_same(&ITERATION.into()) => Some(by.clone()),
            _ => None,
        }
    }

    /// A quantity in the first iteration.
    pub(super) fn at_start(&self, quantity: &Quantity) -> Quantity {
        let counting = self.algebra.varying(quantity).filter(|term| self.rate(term.0).is_some());
        counting.fold(quantity.clone(), |rest, (atom, _)| rest.without(atom))
    }

    /// A quantity as `start + slope * t`.
    pub(super) fn line(&self, quantity: &Quantity) -> Option<(Quantity, Quantity)> {
        let mut varying = self.algebra.varying(quantity);
        let (atom, coefficient): (AtomId, i64) = varying.next().filter(|_| varying.next().is_none())?;
        Some((quantity.without(atom), self.rate(atom)?.times(coefficient)?))
    }

    /// No earlier iteration gets to where `facts` hold.
    fn first_iteration(&mut self, facts: &[Fact]) -> Option<Quantity> {
        let mut negated: Quantity = Quantity::default();
        for fact in facts {
            if let Fact::Natural { slack, .. } = fact
                && let Some((start, slope)) = self.line(slack).filter(|(_, slope)| slope.as_constant() > Some(0))
                && !self.algebra.is_natural(&start)
                && let Some(end) = self.algebra.quotient(&start, &slope)
            {
                negated = self.algebra.lesser(&negated, &end)?;
            }
        }
        self.skip_excluded(negated.times(-1)?, 1, facts)
    }

    /// No later iteration gets to where `facts` hold.
    fn last_iteration(&mut self, facts: &[Fact]) -> Option<Quantity> {
        let mut last: Option<Quantity> = None;
        let mut has_test: bool = false;
        for fact in facts {
            if let Fact::Natural { slack, counter } = fact
                && let Some((start, slope)) = self.line(slack)
                && slope.as_constant().map_or(counter.is_some(), |slope| slope < 0)
                && let Some(end) = self.algebra.quotient(&start, &slope.times(-1)?)
            {
                last = Some(last.map_or(Some(end.clone()), |other| self.algebra.lesser(&other, &end))?);
                has_test |= counter.is_some();
            }
        }
        for fact in facts.iter().rev() {
            let &Fact::Stop { ref distance, step, has_passed } = fact else { continue };
            match &last {
                // Beside another test, this may be one that never fails. Its distance is then negative, and so not less.
                Some(other) if has_test && step == 1 => {
                    last = Some(self.algebra.choose(LtU, other, &distance.offset(-i64::from(has_passed))?)?);
                }
                _ if has_test => {}
                _ => {
                    let end: Quantity = self.exact_steps(distance, step)?.offset(-i64::from(has_passed))?;
                    last = Some(last.map_or(Some(end.clone()), |other| self.algebra.lesser(&other, &end))?);
                    has_test = true;
                }
            }
        }
        self.skip_excluded(last?, -1, facts)
    }

    /// How many steps cover a distance, provided that they go towards its end and meet it.
    fn exact_steps(&mut self, distance: &Quantity, step: i64) -> Option<Quantity> {
        let steps: Quantity = self.algebra.quotient(distance, &step.into())?;
        let meets: Needs = self.algebra.claim(&steps.times(step)?.minus(distance)?)?;
        Some(steps.needing(meets | self.algebra.claim(distance)?))
    }

    /// Moves an end of the iterations `inwards` if a fact such as `i != n - 1` excludes just that one.
    fn skip_excluded(&self, end: Quantity, inwards: i64, facts: &[Fact]) -> Option<Quantity> {
        let excluding = facts.iter().find_map(|fact| {
            let Fact::Apart(difference) = fact else { return None };
            let (start, slope): (Quantity, Quantity) = self.line(difference)?;
            start.plus_multiple(&end, slope.as_constant()?).filter(|there| there.as_constant() == Some(0))
        });
        match excluding {
            Some(zero) => end.needing(zero.needs).offset(inwards),
            None => Some(end),
        }
    }
}
