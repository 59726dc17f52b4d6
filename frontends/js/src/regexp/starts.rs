//! Where a match can start. Most attempts to match fail at the first character, and are saved by asking this.

use std::ops::RangeInclusive;

use oxc_regular_expression::ast::{
    BoundaryAssertionKind, CharacterClass, CharacterClassContents, CharacterClassEscapeKind, Disjunction, Term,
};

use super::{Flags, case};

/// An entry for each unit of Latin-1, and a last one for all the others together.
type Units = [bool; 257];

const BEYOND: usize = 256;

pub struct Starts {
    units: Units,
    /// It may match without taking a character, so at any position.
    pub anywhere: bool,
    /// Every alternative starts with a `^` that is the start of the text.
    pub only_at_zero: bool,
}

impl Starts {
    pub(super) fn of(pattern: &Disjunction, flags: Flags) -> Self {
        let mut units: Units = [false; 257];
        // What Unicode's folding adds is known only to the matcher.
        let is_unknown: bool = flags.has(Flags::IGNORE_CASE) && flags.has(Flags::UNICODE);
        let anywhere: bool = is_unknown || add_disjunction(&mut units, pattern, flags);
        Self { units, anywhere, only_at_zero: !flags.has(Flags::MULTILINE) && starts_with_caret(pattern) }
    }

    /// False only if no match that takes a character starts with `unit`.
    #[inline]
    pub fn allows(&self, unit: u16) -> bool {
        self.units[usize::from(unit).min(BEYOND)]
    }
}

/// False only if every match of `term` takes a character.
pub(super) fn may_be_empty(term: &Term) -> bool {
    add_term(&mut [false; 257], term, Flags(0))
}

fn starts_with_caret(disjunction: &Disjunction) -> bool {
    disjunction.body.iter().all(|alternative| match alternative.body.first() {
        Some(Term::BoundaryAssertion(assertion)) => assertion.kind == BoundaryAssertionKind::Start,
        Some(Term::CapturingGroup(group)) => starts_with_caret(&group.body),
        Some(Term::IgnoreGroup(group)) => starts_with_caret(&group.body),
        _ => false,
    })
}

/// Adds the units that it can start with, and tells whether it may match the empty string.
fn add_disjunction(units: &mut Units, disjunction: &Disjunction, flags: Flags) -> bool {
    let mut may_be_empty: bool = false;
    for alternative in &disjunction.body {
        may_be_empty |= alternative.body.iter().all(|term| add_term(units, term, flags));
    }
    may_be_empty
}

fn add_term(units: &mut Units, term: &Term, flags: Flags) -> bool {
    match term {
        Term::BoundaryAssertion(_) | Term::LookAroundAssertion(_) => return true,
        Term::Quantifier(quantifier) => return add_term(units, &quantifier.body, flags) || quantifier.min == 0,
        Term::CapturingGroup(group) => return add_disjunction(units, &group.body, flags),
        Term::IgnoreGroup(group) => return add_disjunction(units, &group.body, flags),
        Term::Character(character) => add_range(units, character.value..=character.value, flags),
        Term::CharacterClassEscape(escape) => add_escape(units, escape.kind),
        Term::CharacterClass(class) if !flags.has(Flags::UNICODE_SETS) => add_class(units, class, flags),
        Term::Dot(_) | Term::UnicodePropertyEscape(_) => units.fill(true),
        Term::CharacterClass(_) | Term::IndexedReference(_) | Term::NamedReference(_) => {
            units.fill(true);
            return true;
        }
    }
    false
}

fn add_range(units: &mut Units, range: RangeInclusive<u32>, flags: Flags) {
    let place = |unit: u32| (unit as usize).min(BEYOND);
    units[place(*range.start())..=place(*range.end())].fill(true);
    case::other_cases(&range, flags).into_iter().for_each(|other| units[place(other)] = true);
}

fn add_escape(units: &mut Units, kind: CharacterClassEscapeKind) {
    use CharacterClassEscapeKind::*;
    let is_negated: bool = matches!(kind, NegativeD | NegativeS | NegativeW);
    for byte in 0..=u8::MAX {
        let is_member: bool = match kind {
            D | NegativeD => byte.is_ascii_digit(),
            S | NegativeS => matches!(byte, b'\t'..=b'\r' | b' ' | 0xA0),
            W | NegativeW => byte.is_ascii_alphanumeric() || byte == b'_',
        };
        units[usize::from(byte)] |= is_member != is_negated;
    }
    units[BEYOND] |= !matches!(kind, D | W);
}

fn add_class(units: &mut Units, class: &CharacterClass, flags: Flags) {
    let mut members: Units = [false; 257];
    for item in &class.body {
        match item {
            CharacterClassContents::Character(it) => add_range(&mut members, it.value..=it.value, flags),
            CharacterClassContents::CharacterClassRange(it) => {
                add_range(&mut members, it.min.value..=it.max.value, flags)
            }
            CharacterClassContents::CharacterClassEscape(escape) => add_escape(&mut members, escape.kind),
            _ => return units.fill(true),
        }
    }
    units.iter_mut().zip(members).for_each(|(unit, is_member)| *unit |= is_member != class.negative);
    units[BEYOND] |= class.negative;
}
