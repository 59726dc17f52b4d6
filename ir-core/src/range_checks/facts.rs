//! What the branches of a loop say about its sums.
//!
//! A comparison is of the machine's values, so it says something of their sums only where those have not left the range of
//! their type. For most branches that follows from the loop's own tests, which are those that every iteration must pass.
//! For such a test it is shown by induction: the operands are in range in the first iteration, and in any whose
//! predecessor passed the test. So `i < n` bounds a counter that goes up by 1, and `i <= n` does if `n` is not the maximum.

use smallvec::SmallVec;

use super::induction::Form;
use super::proof::Aim;
use super::quantity::{Atom, ITERATION, Needs, Quantity};
use super::{Analysis, Event, EventId, Outcome, Outline, Slot};
use crate::Opcode::*;
use crate::range::Range;
use crate::{Id, Operator, Table, Type, Value, index_type};

/// The facts that one loop may have.
const MOST_FACTS: usize = 64;
/// How deep `&&` and `||` without a branch are taken apart.
const CONJUNCTIONS: u32 = 3;

#[derive(Clone)]
pub enum Fact {
    /// `slack` is not negative. For one of the loop's own tests, `counter` is the lesser operand.
    Natural { slack: Quantity, counter: Option<Quantity> },
    /// This is not 0.
    Apart(Quantity),
    /// The loop ends at a test of `distance - step * t != 0`, which this iteration may have passed already.
    Stop { distance: Quantity, step: i64, has_passed: bool },
}

index_type!(FactId, "f");

#[derive(Default)]
pub struct Facts {
    /// Each with the nearest one that dominates it.
    all: Table<FactId, (Fact, FactId)>,
    /// The nearest fact at each event.
    scopes: Table<EventId, FactId>,
    /// For each of the loop's own tests, what holds even before it, because the iteration before has passed it.
    carried: Vec<(FactId, Fact)>,
}

impl Facts {
    fn from(&self, scope: FactId) -> Vec<Fact> {
        let chain = std::iter::successors(Some(scope), |id| self.all.get(id.index()).map(|fact| fact.1));
        let chain: SmallVec<[FactId; 8]> = chain.take_while(|&id| id != FactId::NONE).collect();
        let carried = self.carried.iter().filter(|(test, _)| !chain.contains(test)).map(|(_, fact)| fact);
        chain.iter().map(|&id| &self.all[id].0).chain(carried).cloned().collect()
    }

    /// All that holds at an event, nearest first.
    pub fn at(&self, event: EventId) -> Vec<Fact> {
        self.from(self.scopes[event])
    }

    fn add(&mut self, fact: Fact, scope: &mut FactId) {
        *scope = self.all.add((fact, *scope));
    }
}

/// That `lesser + gap <= greater`.
pub struct Order {
    pub lesser: Form,
    pub greater: Form,
    pub gap: i64,
    pub is_signed: bool,
}

impl Order {
    pub fn slack(&self) -> Option<Quantity> {
        self.greater.sum.minus(&self.lesser.sum)?.offset(-self.gap)
    }
}

/// Which branch a fact comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// One before the loop.
    Entry,
    /// One that every iteration must pass.
    Test,
    Other,
}

impl Analysis<'_> {
    pub(super) fn gather_facts(&mut self, outline: &Outline) {
        for &outcome in outline.entry.iter().rev() {
            self.learn(outcome, Source::Entry, &mut { FactId::NONE }, CONJUNCTIONS);
        }
        let mut sources: Table<EventId, Source> = Table::default();
        sources.reset(outline.events.len(), Source::Other);
        let mut next: Option<EventId> = outline.last;
        while let Some(id) = next.filter(|&id| id != EventId::NONE) {
            (sources[id], next) = (Source::Test, Some(outline.events[id].1));
        }
        self.facts.scopes.reset(outline.events.len(), FactId::NONE);
        // All that dominates a test is one too, and the other branches need what the tests say.
        for source in [Source::Test, Source::Other] {
            for id in outline.events.ids().filter(|&id| sources[id] == source) {
                let (event, dominator): (Event, EventId) = outline.events[id];
                let mut scope: FactId = self.facts.scopes.get(dominator.index()).copied().unwrap_or(FactId::NONE);
                if let Event::Branch(outcome) = event {
                    self.learn(outcome, source, &mut scope, CONJUNCTIONS);
                }
                self.facts.scopes[id] = scope;
            }
        }
    }

    fn learn(&mut self, outcome: Outcome, source: Source, scope: &mut FactId, depth: u32) -> Option<()> {
        let (condition, holds): (Value, bool) = (self.without_casts(outcome.condition)?, outcome.holds);
        let op: Operator = self.operator(condition);
        (self.facts.all.len() < MOST_FACTS).then_some(())?;
        let parts: SmallVec<[(usize, bool); 2]> = match op.opcode {
            And | Or if holds == (op.opcode == And) => [(0, holds), (1, holds)].into(),
            // An arm that is the other outcome cannot have been chosen.
            Select => {
                let is_other = |arm: &usize| {
                    self.input(condition, *arm).and_then(|it| self.constant(it)).is_some_and(|it| (it != 0) != holds)
                };
                let other: usize = [1, 2].into_iter().find(is_other)?;
                [(0, other == 2), (3 - other, holds)].into()
            }
            Eq | Ne if op.operand_type().is_integer() && holds == (op.opcode == Ne) => {
                let (a, b): (Value, Value) = self.operands(condition)?;
                let difference: Quantity = self.form(a).sum.minus(&self.form(b).sum)?;
                return self.learn_apart(difference, source, scope);
            }
            LtS | LeS | LtU | LeU | FLt | FLe => {
                let order: Order = self.order(condition, holds)?;
                return self.learn_order(&order, source, scope);
            }
            Phi | Add | Sub | CheckedAdd | CheckedSub | Param | LoadLength | LoadField if holds => {
                let sum: Quantity = self.form(condition).sum;
                return self.learn_apart(sum, source, scope);
            }
            _ => return None,
        };
        for (position, holds) in parts {
            self.learn(
                Outcome { condition: self.input(condition, position)?, holds },
                source,
                scope,
                depth.checked_sub(1)?,
            );
        }
        Some(())
    }

    /// The outcome of a comparison of integers, or of an integer with an invariant double.
    pub(super) fn order(&mut self, comparison: Value, holds: bool) -> Option<Order> {
        let (op, (a, b)): (Operator, (Value, Value)) = (self.operator(comparison), self.operands(comparison)?);
        let is_strict: bool = matches!(op.opcode, LtS | LtU | FLt);
        let (left, right): (Form, Form) = match op.opcode {
            LtS | LeS | LtU | LeU => (self.form(a), self.form(b)),
            FLt | FLe if op.operand_type() == Type::F64 => (self.rounded(a, !is_strict)?, self.rounded(b, is_strict)?),
            _ => return None,
        };
        // Two rounded doubles need not compare as the doubles did.
        let is_integer = |side: Value| self.converted(side).is_some();
        (op.operand_type().is_integer() || is_integer(a) || is_integer(b)).then_some(())?;
        let (lesser, greater): (Form, Form) = if holds { (left, right) } else { (right, left) };
        Some(Order { lesser, greater, gap: i64::from(is_strict == holds), is_signed: !matches!(op.opcode, LtU | LeU) })
    }

    /// The 32-bit integer that a double was converted from.
    fn converted(&self, double: Value) -> Option<Value> {
        (self.operator(double) == Operator::convert(ConvertS, Type::I32, Type::F64)).then(|| self.input(double, 0))?
    }

    /// The next integer up or down from a double. A NaN or a number out of range becomes the least, and fails the test.
    fn rounded(&mut self, double: Value, is_up: bool) -> Option<Form> {
        if let Some(integer) = self.converted(double) {
            return Some(self.form(integer));
        }
        let slot: Slot = self.invariant(double)?.slot;
        let whole: Slot = self.algebra.test.unary(if is_up { FCeil } else { FFloor }, Type::F64, slot);
        let integer: Slot = self.algebra.test.convert(TruncateRaw, Type::I32, whole);
        let sum: Quantity = self.algebra.known(integer, Range::full(Type::I32), Needs::NONE);
        let needs: Needs = self.algebra.claim(&sum.offset(i32::MAX.into())?)?;
        Some(Form::exact(sum.needing(needs)))
    }

    fn record(&mut self, slack: Quantity, counter: Option<Quantity>, source: Source, scope: &mut FactId) {
        if source == Source::Entry {
            self.algebra.given.extend(self.algebra.is_invariant(&slack).then_some(slack));
        } else {
            self.facts.add(Fact::Natural { slack, counter }, scope);
        }
    }

    /// Equal sums are equal values, so this needs no operand to be in range.
    fn learn_apart(&mut self, difference: Quantity, source: Source, scope: &mut FactId) -> Option<()> {
        let varying: SmallVec<[_; 2]> = self.algebra.varying(&difference).collect();
        match *varying {
            [(ITERATION, slope)] if source == Source::Test => {
                let distance: Quantity = difference.without(ITERATION).times(-slope.signum())?;
                let stop = |has_passed: bool| Fact::Stop { distance: distance.clone(), step: slope.abs(), has_passed };
                self.facts.add(stop(true), scope);
                self.facts.carried.push((*scope, stop(false)));
            }
            [(ITERATION, _)] => self.facts.add(Fact::Apart(difference), scope),
            _ => {
                let natural: Quantity =
                    [difference.times(-1)?, difference].into_iter().find(|it| self.algebra.is_natural(it))?;
                self.record(natural.offset(-1)?, None, source, scope);
            }
        }
        Some(())
    }

    /// An unsigned comparison is used only if its greater operand is not negative. The lesser one then is not either.
    fn learn_order(&mut self, order: &Order, source: Source, scope: &mut FactId) -> Option<()> {
        let mut slacks: SmallVec<[Quantity; 2]> = SmallVec::from_elem(order.slack()?, 1);
        slacks.extend((!order.is_signed).then(|| order.lesser.sum.clone()));
        let mut goals: Vec<Quantity> = order.lesser.limits(i32::MIN.into())?;
        goals.extend(order.greater.limits(if order.is_signed { i32::MIN.into() } else { 0 })?);
        let facts: Vec<Fact> = self.facts.from(*scope);
        let mut needs: Option<Needs> = self.prove_all(&goals, &facts, Aim::Loose);
        if source == Source::Test && needs != Some(Needs::NONE) {
            needs = slacks.iter().find_map(|slack| self.prove_by_induction(&goals, slack, &facts)).or(needs);
        }
        let needs: Needs = needs? | slacks[0].needs;
        for slack in slacks {
            let slack: Quantity = slack.needing(needs);
            let previous: Option<Quantity> = (source == Source::Test).then(|| self.previous_slack(&slack)).flatten();
            let counter: Option<Quantity> = previous.is_some().then(|| order.lesser.sum.clone());
            self.record(slack, counter.clone(), source, scope);
            // A loop that starts past its bound ends in its first iteration, so it is no loss if this claim fails.
            if let Some(previous) = previous
                && let Some(needs) = self.algebra.claim(&self.at_start(&previous))
            {
                self.facts.carried.push((*scope, Fact::Natural { slack: previous.needing(needs), counter }));
            }
        }
        Some(())
    }

    fn prove_by_induction(&mut self, goals: &[Quantity], slack: &Quantity, facts: &[Fact]) -> Option<Needs> {
        // What else varies had other values in the iteration before, of which only their limits are known.
        let mut weak: Quantity = slack.clone();
        for (atom, coefficient) in self.algebra.varying(slack).filter(|term| self.rate(term.0).is_none()) {
            weak = weak.without(atom).plus_multiple(&self.algebra.limit(atom, coefficient > 0)?.into(), coefficient)?;
        }
        let previous: Quantity = self.previous_slack(&weak)?;
        let first: Vec<Quantity> = goals.iter().map(|goal| self.at_start(goal)).collect();
        let mut later: Vec<Fact> = vec![Fact::Natural { slack: previous, counter: Some(Quantity::default()) }];
        later.extend_from_slice(facts);
        Some(self.prove_all(&first, facts, Aim::Loose)? | self.prove_all(goals, &later, Aim::Loose)?)
    }

    /// The value one iteration earlier of a slack that each iteration lessens.
    fn previous_slack(&mut self, slack: &Quantity) -> Option<Quantity> {
        let (_, slope): (Quantity, Quantity) = self.line(slack)?;
        let (atom, _) = self.algebra.varying(slack).next().filter(|term| term.1 < 0)?;
        // A step that is no constant is taken to go towards the bound.
        let needs: Needs = self.algebra.claim(&self.rate(atom)?.offset(-1)?)?;
        if let Atom::Times { is_natural, .. } = &mut self.algebra.atoms[atom] {
            is_natural.get_or_insert(needs);
        }
        Some(slack.minus(&slope)?.needing(needs))
    }
}
