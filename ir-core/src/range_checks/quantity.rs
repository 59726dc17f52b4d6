//! Sums of whole numbers, which never wrap, and the claims about them that a test has to decide.

use std::ops::{BitOr, BitOrAssign};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::induction::{Form, InnerCounter};
use super::{Replacement, Slot, Test};
use crate::Opcode::{self, *};
use crate::range::Range;
use crate::{Table, Type, Value, index_type};

const MOST_TERMS: usize = 8;
const LARGEST_COEFFICIENT: u64 = 1 << 31;
/// A factor is at most this large, so that a product and a few more terms fit in 64 bits.
const LARGEST_FACTOR: i64 = 5 << 29;

/// The claims of the test on which something rests, one bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Needs(u128);

impl Needs {
    pub const NONE: Needs = Needs(0);
    /// The checks and loads that the test repeats.
    pub const HOISTING: Needs = Needs(1 << (u128::BITS - 1));

    pub fn is_within(self, other: Needs) -> bool {
        self | other == other
    }
}

impl BitOr for Needs {
    type Output = Needs;

    fn bitor(self, other: Needs) -> Needs {
        Needs(self.0 | other.0)
    }
}

impl BitOrAssign for Needs {
    fn bitor_assign(&mut self, other: Needs) {
        self.0 |= other.0;
    }
}

index_type!(
    /// What a sum is made of. One that is defined by others has a higher number than they have.
    pub AtomId, "a"
);

/// The number of the iteration, from 0.
pub const ITERATION: AtomId = AtomId(0);

#[derive(Clone)]
pub enum Atom {
    /// A signed integer that the test has. All others vary in the loop.
    Known(Slot),
    Iteration,
    /// The product of a quantity that varies and an invariant one, which is not negative if `is_natural` says so.
    Times {
        factor: Quantity,
        by: Quantity,
        is_natural: Option<Needs>,
    },
    /// A value of which at most its bounds are known.
    Between {
        low: Option<Quantity>,
        high: Option<Quantity>,
    },
    Inner(Box<InnerCounter>),
    /// Of two quantities that vary.
    Product([Quantity; 2]),
    /// The lesser of two values, or the greater.
    Extremum {
        sides: [Form; 2],
        is_lesser: bool,
    },
    /// A signed remainder, which is negative only if its dividend is.
    Remainder {
        dividend: Form,
        high: Quantity,
    },
    Shifted {
        operand: Form,
        count: u32,
        is_signed: bool,
    },
}

/// A constant and multiples of atoms. It means what it is said to mean only if its `needs` are met.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Quantity {
    pub constant: i64,
    /// In the order of their atoms, and none with the coefficient 0.
    pub terms: SmallVec<[(AtomId, i64); 4]>,
    pub needs: Needs,
}

impl From<i64> for Quantity {
    fn from(constant: i64) -> Quantity {
        Quantity { constant, ..Quantity::default() }
    }
}

impl From<AtomId> for Quantity {
    fn from(atom: AtomId) -> Quantity {
        Quantity { terms: SmallVec::from_slice(&[(atom, 1)]), ..Quantity::default() }
    }
}

/// Arithmetic gives `None` if the result is too large to be of use.
impl Quantity {
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn needing(self, needs: Needs) -> Quantity {
        Quantity { needs: self.needs | needs, ..self }
    }

    /// `self + other * factor`.
    pub fn plus_multiple(&self, other: &Quantity, factor: i64) -> Option<Quantity> {
        let mut sum: Quantity = self.clone().needing(other.needs);
        sum.constant = sum.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for &(atom, coefficient) in &other.terms {
            let position: usize = sum.terms.binary_search_by_key(&atom, |term| term.0).unwrap_or_else(|position| {
                sum.terms.insert(position, (atom, 0));
                position
            });
            sum.terms[position].1 = sum.terms[position].1.checked_add(coefficient.checked_mul(factor)?)?;
        }
        sum.terms.retain(|term| term.1 != 0);
        let is_small: bool = sum.terms.iter().all(|term| term.1.unsigned_abs() <= LARGEST_COEFFICIENT);
        (is_small && sum.terms.len() <= MOST_TERMS).then_some(sum)
    }

    pub fn minus(&self, other: &Quantity) -> Option<Quantity> {
        self.plus_multiple(other, -1)
    }

    pub fn offset(&self, constant: i64) -> Option<Quantity> {
        Some(Quantity { constant: self.constant.checked_add(constant)?, ..self.clone() })
    }

    pub fn times(&self, factor: i64) -> Option<Quantity> {
        Quantity::default().plus_multiple(self, factor)
    }

    pub fn without(&self, atom: AtomId) -> Quantity {
        Quantity { terms: self.terms.iter().copied().filter(|term| term.0 != atom).collect(), ..*self }
    }

    /// Whether the two are the same sum, whatever they need.
    pub fn is_same(&self, other: &Quantity) -> bool {
        self.constant == other.constant && self.terms == other.terms
    }
}

/// The atoms and claims of one loop.
#[derive(Default)]
pub struct Algebra {
    pub atoms: Table<AtomId, Atom>,
    /// The least and the greatest value of each atom, where it has one.
    limits: Table<AtomId, [Option<i64>; 2]>,
    known: FxHashMap<Slot, AtomId>,
    /// The invariant quantities that something needs not to be negative.
    claims: Vec<Quantity>,
    /// What holds whenever the loop begins: these are not negative.
    pub given: Vec<Quantity>,
    may_test: bool,
    pub test: Test,
}

impl Algebra {
    pub fn new(may_test: bool) -> Algebra {
        let mut algebra: Algebra = Algebra { may_test, ..Algebra::default() };
        algebra.atom(Atom::Iteration, [Some(0), None]);
        algebra
    }

    pub fn atom(&mut self, atom: Atom, limits: [Option<i64>; 2]) -> AtomId {
        self.limits.push(limits);
        self.atoms.add(atom)
    }

    /// The integer in `slot`, which lies in `range` whether or not the test passes.
    pub fn known(&mut self, slot: Slot, range: Range, needs: Needs) -> Quantity {
        let atom: Option<AtomId> = self.known.get(&slot).copied();
        let atom: AtomId = atom.unwrap_or_else(|| self.atom(Atom::Known(slot), [Some(range.low), Some(range.high)]));
        self.known.insert(slot, atom);
        Quantity::from(atom).needing(needs)
    }

    /// The 64 bits in `slot`, provided that they fit in 32.
    pub fn narrowed(&mut self, slot: Slot, needs: Needs) -> Option<Quantity> {
        let low: Slot = self.test.unary(Wrap, Type::I32, slot);
        let extended: Slot = self.test.widen(low);
        let fits: Slot = self.test.apply(Eq, slot, extended);
        let claim: Quantity = self.known(fits, Range::BOOLEAN, needs).offset(-1)?;
        let needs: Needs = self.claim(&claim)?;
        Some(self.known(low, Range::full(Type::I32), needs))
    }

    /// The terms that vary in the loop, the highest atom first.
    pub fn varying<'a>(&'a self, quantity: &'a Quantity) -> impl Iterator<Item = (AtomId, i64)> + 'a {
        quantity.terms.iter().rev().copied().filter(|term| !matches!(self.atoms[term.0], Atom::Known(_)))
    }

    pub fn is_invariant(&self, quantity: &Quantity) -> bool {
        self.varying(quantity).next().is_none()
    }

    /// The greatest or least value that an atom's operator can give.
    pub fn limit(&self, atom: AtomId, is_high: bool) -> Option<i64> {
        self.limits[atom][usize::from(is_high)]
    }

    fn extreme(&self, quantity: &Quantity, is_high: bool) -> Option<i128> {
        quantity.terms.iter().try_fold(i128::from(quantity.constant), |sum, &(atom, coefficient)| {
            Some(sum + i128::from(coefficient) * i128::from(self.limit(atom, is_high == (coefficient > 0))?))
        })
    }

    fn range(&self, quantity: &Quantity) -> Option<Range> {
        let [low, high] = [false, true].map(|is_high| i64::try_from(self.extreme(quantity, is_high)?).ok());
        Some(Range::new(low?, high?))
    }

    fn is_at_least(&self, a: &Quantity, b: &Quantity) -> bool {
        a.minus(b).and_then(|excess| self.extreme(&excess, false)).is_some_and(|least| least >= 0)
    }

    /// Whether a quantity is never negative, given only its own needs.
    pub fn is_natural(&self, quantity: &Quantity) -> bool {
        self.extreme(quantity, false).is_some_and(|least| least >= 0)
            || self.given.iter().any(|given| given.needs.is_within(quantity.needs) && self.is_at_least(quantity, given))
    }

    /// What it takes for an invariant quantity not to be negative. `None` if it always is, or cannot be tested.
    pub fn claim(&mut self, quantity: &Quantity) -> Option<Needs> {
        if self.is_natural(quantity) {
            return Some(quantity.needs);
        }
        (self.may_test && self.is_invariant(quantity) && self.range(quantity)?.high >= 0).then_some(())?;
        let position: usize = self.claims.iter().position(|claim| claim.is_same(quantity)).unwrap_or(self.claims.len());
        if position == self.claims.len() {
            (position < Needs::HOISTING.0.trailing_zeros() as usize).then_some(())?;
            self.claims.push(quantity.clone());
        }
        Some(quantity.needs | Needs(1 << position))
    }

    /// Computes an invariant quantity in 64 bits, if it fits.
    fn compute(&mut self, quantity: &Quantity) -> Option<(Slot, Range)> {
        let range: Range = self.range(quantity)?;
        let mut sum: Option<Slot> = None;
        let (added, subtracted) =
            (quantity.terms.iter().filter(|it| it.1 > 0), quantity.terms.iter().filter(|it| it.1 < 0));
        for &(atom, coefficient) in added.chain(subtracted) {
            let Atom::Known(slot) = self.atoms[atom] else { return None };
            let mut term: Slot = self.test.widen(slot);
            if coefficient.abs() != 1 {
                term = self.test.apply_immediate(Mul, term, coefficient.abs());
            }
            sum = Some(match sum {
                None if coefficient > 0 => term,
                _ => {
                    let before: Slot = sum.unwrap_or_else(|| self.test.constant(Type::I64, 0));
                    self.test.apply(if coefficient > 0 { Add } else { Sub }, before, term)
                }
            });
        }
        let constant: Slot = self.test.constant(Type::I64, quantity.constant as u64);
        Some((sum.map_or(constant, |sum| self.test.apply(Add, sum, constant)), range))
    }

    /// As [`Algebra::compute`], for an operand of a product or quotient.
    fn factor(&mut self, quantity: &Quantity) -> Option<(Slot, Range, Needs)> {
        let (slot, range) = self.compute(quantity)?;
        if -LARGEST_FACTOR <= range.low && range.high <= LARGEST_FACTOR {
            return Some((slot, range, quantity.needs));
        }
        let narrow: Quantity = self.narrowed(slot, quantity.needs)?;
        self.compute(&narrow).map(|(slot, range)| (slot, range, narrow.needs))
    }

    pub fn product(&mut self, a: &Quantity, b: &Quantity) -> Option<Quantity> {
        if let Some((other, constant)) = a.as_constant().map(|it| (b, it)).or(b.as_constant().map(|it| (a, it))) {
            return Some(other.times(constant)?.needing(a.needs | b.needs));
        }
        let ((a, left, first), (b, right, second)) = (self.factor(a)?, self.factor(b)?);
        let corners: [i64; 4] =
            [left.low * right.low, left.low * right.high, left.high * right.low, left.high * right.high];
        let range: Range = Range::new(corners.into_iter().min()?, corners.into_iter().max()?);
        let product: Slot = self.test.apply(Mul, a, b);
        Some(self.known(product, range, first | second))
    }

    /// Rounds down. The result also needs the divisor to be positive.
    pub fn quotient(&mut self, dividend: &Quantity, divisor: &Quantity) -> Option<Quantity> {
        let needs: Needs = dividend.needs | self.claim(&divisor.offset(-1)?)?;
        match (dividend.as_constant(), divisor.as_constant()) {
            (_, Some(1)) => Some(dividend.clone().needing(needs)),
            (Some(a), Some(b)) => Some(Quantity::from(a.div_euclid(b)).needing(needs)),
            (_, Some(b)) if b.count_ones() == 1 => {
                let ((a, range), count) = (self.compute(dividend)?, b.trailing_zeros());
                let shifted: Slot = self.test.apply_immediate(ShrS, a, count.into());
                Some(self.known(shifted, Range::new(range.low >> count, range.high >> count), needs))
            }
            _ => {
                let ((a, range, first), (b, _, second)) = (self.factor(dividend)?, self.factor(divisor)?);
                let test: &mut Test = &mut self.test;
                // The division comes before the branch that turns a bad divisor away.
                let (is_bad, one): (Slot, Slot) = (test.apply_immediate(LtS, b, 1), test.constant(Type::I64, 1));
                let b: Slot = test.select(is_bad, one, b);
                let (is_negative, rest): (Slot, Slot) = (test.apply_immediate(LtS, a, 0), test.apply(Sub, b, one));
                let lowered: Slot = test.apply(Sub, a, rest);
                let a: Slot = test.select(is_negative, lowered, a);
                let quotient: Slot = test.apply(QuotientS, a, b);
                Some(self.known(quotient, range.join(Range::new(0, 0)), needs | first | second))
            }
        }
    }

    pub fn lesser(&mut self, a: &Quantity, b: &Quantity) -> Option<Quantity> {
        if self.is_natural(&b.minus(a)?) {
            return Some(a.clone().needing(b.needs));
        }
        if self.is_natural(&a.minus(b)?) {
            return Some(b.clone().needing(a.needs));
        }
        self.choose(LtS, a, b)
    }

    /// `b` if it is less than `a` by the `comparison`, and otherwise `a`.
    pub fn choose(&mut self, comparison: Opcode, a: &Quantity, b: &Quantity) -> Option<Quantity> {
        let ((first, left), (second, right)) = (self.compute(a)?, self.compute(b)?);
        let is_less: Slot = self.test.apply(comparison, second, first);
        let chosen: Slot = self.test.select(is_less, second, first);
        let high: i64 = if comparison == LtS { left.high.min(right.high) } else { left.high.max(right.high) };
        Some(self.known(chosen, Range::new(left.low.min(right.low), high), a.needs | b.needs))
    }

    /// The test of the claims among `needs`, less those that another implies. Their signs are gathered in one word.
    pub fn into_test(mut self, needs: Needs, replacements: &[(Value, Replacement)]) -> Test {
        let mut strongest: Vec<Quantity> = Vec::new();
        for (position, claim) in std::mem::take(&mut self.claims).into_iter().enumerate() {
            if Needs(1 << position).is_within(needs) && !strongest.iter().any(|other| self.is_at_least(&claim, other)) {
                strongest.retain(|other| !self.is_at_least(other, &claim));
                strongest.push(claim);
            }
        }
        let mut signs: Option<Slot> = None;
        for claim in strongest {
            let (slot, _) = self.compute(&claim).expect("a claim is invariant, and fits");
            signs = Some(signs.map_or(slot, |signs| self.test.apply(Or, signs, slot)));
        }
        if let Some(signs) = signs {
            let is_negative: Slot = self.test.apply_immediate(LtS, signs, 0);
            self.test.fail_if(is_negative);
        }
        self.test.finish(replacements);
        self.test
    }
}
