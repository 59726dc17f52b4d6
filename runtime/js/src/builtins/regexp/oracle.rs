//! What the code of a pattern leaves to Rust: large sets of characters, references to groups, and classes of strings.

use std::ops::Range;

use shoreline_frontend_js::regexp::{Flags, Step};
use shoreline_runtime_code::machine::patterns::Query;

use super::matcher::{Matcher, Subject};
use super::sets::{Beyond, Set};

#[derive(Clone, Copy)]
pub(super) enum Question {
    /// Whether this atom matches the character, as 0 or 1.
    Atom(usize),
    /// The position after this step, or zero if it fails.
    Step(usize),
}

impl Question {
    pub fn number(self) -> usize {
        match self {
            Question::Atom(atom) => 2 * atom,
            Question::Step(step) => 2 * step + 1,
        }
    }

    fn numbered(number: usize) -> Question {
        if number & 1 == 0 { Question::Atom(number / 2) } else { Question::Step(number / 2) }
    }
}

pub(super) fn answer(matcher: &Matcher, subject: Subject, query: Query) -> usize {
    let step: &Step = match Question::numbered(query.question) {
        Question::Atom(atom) => return matcher.sets[atom].contains(query.character).into(),
        Question::Step(step) => &matcher.code[step],
    };
    let (oracle, position) = (Oracle { subject, flags: matcher.flags }, subject.index_at(query.position));
    let marked = |register: usize| Some(query.registers[register]).filter(|&it| it != 0).map(|it| subject.index_at(it));
    let after: Option<usize> = match *step {
        Step::Reference { group, backwards } => match marked(2 * group).zip(marked(2 * group + 1)) {
            Some((start, end)) => oracle.repeat(start..end, position, backwards),
            None => Some(position),
        },
        Step::Strings { atom, backwards } => {
            oracle.take_string(&matcher.sets[atom], position, marked(matcher.registers), backwards)
        }
        _ => unreachable!("no other step asks"),
    };
    after.map_or(0, |index| subject.address_of(index))
}

/// What a character is compared as when case is ignored.
fn folded(point: u32, is_unicode: bool) -> u32 {
    let upper: Option<char> =
        char::from_u32(point).map(char::to_uppercase).filter(|it| it.len() == 1).and_then(Iterator::last);
    match upper.or(char::from_u32(point)) {
        Some(upper) if is_unicode && !matches!(point, 0x130 | 0x131) => {
            upper.to_lowercase().next().map_or(point, u32::from)
        }
        Some(upper) if point < 0x80 || !upper.is_ascii() => upper.into(),
        _ => point,
    }
}

struct Oracle<'o> {
    subject: Subject<'o>,
    flags: Flags,
}

impl Oracle<'_> {
    /// The character after `position`, or before it, and the position on its other side.
    fn character(&self, position: usize, backwards: bool) -> Option<(u32, usize)> {
        let beyond = |width: usize| if backwards { position.checked_sub(width) } else { Some(position + width) };
        let start = |width: usize| Some(beyond(width)?.min(position));
        match start(2).filter(|_| self.flags.has(Flags::UNICODE)).and_then(|start| self.subject.0.code_point(start)) {
            Some((point, 2)) => Some((point, beyond(2)?)),
            _ => Some((self.subject.0.get(start(1)?)?.into(), beyond(1)?)),
        }
    }

    /// Takes the characters in `range` once more.
    fn repeat(&self, range: Range<usize>, mut position: usize, backwards: bool) -> Option<usize> {
        let mut cursor: usize = if backwards { range.end } else { range.start };
        let fold = |point: u32| -> u32 { folded(point, self.flags.has(Flags::UNICODE)) };
        while if backwards { cursor > range.start } else { cursor < range.end } {
            let (wanted, actual) = (self.character(cursor, backwards)?, self.character(position, backwards)?);
            (wanted.0 == actual.0 || self.flags.has(Flags::IGNORE_CASE) && fold(wanted.0) == fold(actual.0))
                .then_some(())?;
            (cursor, position) = (wanted.1, actual.1);
        }
        Some(position)
    }

    /// Takes the longest string of a class that stops short of `tried`.
    fn take_string(&self, set: &Set, position: usize, tried: Option<usize>, backwards: bool) -> Option<usize> {
        let Beyond::Pattern { reach, .. } = set.beyond else { unreachable!("only patterns have strings") };
        let chars = self.subject.0;
        let longest = |range: Range<usize>| set.longest(&chars.slice(range).units().collect::<Vec<u16>>());
        let most: usize = match tried {
            Some(tried) => tried.abs_diff(position).checked_sub(1)?,
            None if backwards => position.min(reach),
            None => longest(position..chars.len().min(position + reach))?,
        };
        let ends = (0..=most).rev().map(|length| if backwards { position - length } else { position + length });
        ends.filter(|&end| !self.subject.splits_pair(end))
            .find(|&end| longest(end.min(position)..end.max(position)) == Some(end.abs_diff(position)))
    }
}
