//! The terms that match one character.
//!
//! Most are worked out here, as ranges. Those that take Unicode's tables, which are properties, the classes of the `v`
//! flag, and anything under both `i` and `u`, are spelt out as patterns for the crate `regress`, which has the tables.

use std::ops::RangeInclusive;

use oxc_regular_expression::ast::{CharacterClass, CharacterClassContents, CharacterClassEscapeKind, Term};

use super::{Flags, case};

type Ranges = Vec<RangeInclusive<u32>>;

const LAST_POINT: u32 = 0x10_FFFF;
const DIGITS: &[RangeInclusive<u32>] = &[0x30..=0x39];
const WORD: &[RangeInclusive<u32>] = &[0x30..=0x39, 0x41..=0x5A, 0x5F..=0x5F, 0x61..=0x7A];
const LINE_ENDS: &[RangeInclusive<u32>] = &[0x0A..=0x0A, 0x0D..=0x0D, 0x2028..=0x2029];
const SPACES: &[RangeInclusive<u32>] = &[
    0x09..=0x0D,
    0x20..=0x20,
    0xA0..=0xA0,
    0x1680..=0x1680,
    0x2000..=0x200A,
    0x2028..=0x2029,
    0x202F..=0x202F,
    0x205F..=0x205F,
    0x3000..=0x3000,
    0xFEFF..=0xFEFF,
];

/// `\W` in a class under both `i` and `u`, where the long s and the Kelvin sign count as letters.
const FOLDED_NON_WORD: &str = r"\x00-\x2F\x3A-\x40\x5B-\x5E\x60\x7B-\u017E\u0180-\u2129\u212B-\u{10FFFF}";

/// A set of characters.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Atom {
    /// In order, and apart from each other.
    Ranges(Ranges),
    /// The code points of a pattern, to be compiled with the same flags.
    Pattern(Vec<u32>),
}

fn folds_unicode(flags: Flags) -> bool {
    flags.has(Flags::IGNORE_CASE) && flags.has(Flags::UNICODE)
}

impl Atom {
    /// `source` is the text of the whole pattern.
    pub(super) fn of(term: &Term, source: &str, flags: Flags) -> Atom {
        let ranges: Option<Ranges> = match term {
            Term::Dot(_) => Some(complement(if flags.has(Flags::DOT_ALL) { &[] } else { LINE_ENDS })),
            _ if folds_unicode(flags) => None,
            Term::Character(it) => Some(merged(folded(it.value..=it.value, flags))),
            Term::CharacterClassEscape(escape) => Some(escaped(escape.kind)),
            Term::CharacterClass(class) if !flags.has(Flags::UNICODE_SETS) => members(class, flags),
            _ => None,
        };
        ranges.map_or_else(|| Atom::Pattern(spelt(term, source, flags)), Atom::Ranges)
    }

    pub(super) fn line_ends() -> Atom {
        Atom::Ranges(LINE_ENDS.to_vec())
    }

    /// What `\b` takes for a part of a word.
    pub(super) fn word(flags: Flags) -> Atom {
        let others: &[RangeInclusive<u32>] = if folds_unicode(flags) { &[0x17F..=0x17F, 0x212A..=0x212A] } else { &[] };
        Atom::Ranges([WORD, others].concat())
    }

    /// Whether it may match a character that takes two code units.
    pub(super) fn may_be_astral(&self) -> bool {
        !matches!(self, Atom::Ranges(ranges) if ranges.last().is_none_or(|last| *last.end() <= 0xFFFF))
    }
}

fn merged(mut ranges: Ranges) -> Ranges {
    ranges.sort_unstable_by_key(|range| *range.start());
    ranges.dedup_by(|later, earlier| {
        let touches: bool = *later.start() <= earlier.end() + 1;
        if touches {
            *earlier = *earlier.start()..=*earlier.end().max(later.end());
        }
        touches
    });
    ranges
}

fn complement(ranges: &[RangeInclusive<u32>]) -> Ranges {
    let starts = [0].into_iter().chain(ranges.iter().map(|range| range.end() + 1));
    let ends = ranges.iter().map(|range| *range.start()).chain([LAST_POINT + 1]);
    starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| start..=end - 1).collect()
}

fn folded(range: RangeInclusive<u32>, flags: Flags) -> Ranges {
    case::other_cases(&range, flags).into_iter().map(|other| other..=other).chain([range]).collect()
}

fn escaped(kind: CharacterClassEscapeKind) -> Ranges {
    use CharacterClassEscapeKind::*;
    let ranges: &[RangeInclusive<u32>] = match kind {
        D | NegativeD => DIGITS,
        S | NegativeS => SPACES,
        W | NegativeW => WORD,
    };
    if matches!(kind, D | S | W) { ranges.to_vec() } else { complement(ranges) }
}

/// `None` if the class has a property.
fn members(class: &CharacterClass, flags: Flags) -> Option<Ranges> {
    let mut ranges: Ranges = Vec::new();
    for item in &class.body {
        ranges.extend(match item {
            CharacterClassContents::Character(it) => folded(it.value..=it.value, flags),
            CharacterClassContents::CharacterClassRange(it) => folded(it.min.value..=it.max.value, flags),
            CharacterClassContents::CharacterClassEscape(escape) => escaped(escape.kind),
            _ => return None,
        });
    }
    Some(if class.negative { complement(&merged(ranges)) } else { merged(ranges) })
}

fn points(text: &str) -> Vec<u32> {
    text.chars().map(u32::from).collect()
}

/// An escaped surrogate would be joined with the next, so only punctuation is escaped.
fn character(point: u32) -> Vec<u32> {
    match u8::try_from(point) {
        Ok(byte) if byte.is_ascii_punctuation() => points(&format!("\\x{byte:02X}")),
        _ => vec![point],
    }
}

fn spelt(term: &Term, source: &str, flags: Flags) -> Vec<u32> {
    let class: &CharacterClass = match term {
        Term::Character(it) => return character(it.value),
        Term::CharacterClassEscape(escape) => return points(&escape.to_string()),
        Term::UnicodePropertyEscape(escape) => return points(escape.span.source_text(source)),
        Term::CharacterClass(class) if flags.has(Flags::UNICODE_SETS) => return points(class.span.source_text(source)),
        Term::CharacterClass(class) => class,
        _ => unreachable!("the term is one character"),
    };
    let items = class.body.iter().flat_map(|item| match item {
        CharacterClassContents::Character(it) => character(it.value),
        CharacterClassContents::CharacterClassRange(it) => {
            [character(it.min.value), points("-"), character(it.max.value)].concat()
        }
        CharacterClassContents::CharacterClassEscape(escape)
            if folds_unicode(flags) && escape.kind == CharacterClassEscapeKind::NegativeW =>
        {
            points(FOLDED_NON_WORD)
        }
        CharacterClassContents::CharacterClassEscape(escape) => points(&escape.to_string()),
        CharacterClassContents::UnicodePropertyEscape(escape) => points(escape.span.source_text(source)),
        CharacterClassContents::NestedCharacterClass(_) | CharacterClassContents::ClassStringDisjunction(_) => {
            unreachable!("only the `v` flag allows these");
        }
    });
    points(if class.negative { "[^" } else { "[" }).into_iter().chain(items).chain(points("]")).collect()
}
