//! The characters that an atom matches, and those with which a match can go on from each step.

use std::ops::RangeInclusive;

use shoreline_frontend_js::regexp::{Atom, Flags, Step};

/// A set of what may lie at a position: each character of Latin-1, any other character, and the end of the text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ahead {
    pub latin1: [u128; 2],
    pub others: bool,
    pub end: bool,
}

impl Ahead {
    const NOTHING: Ahead = Ahead { latin1: [0; 2], others: false, end: false };
    pub const ANYTHING: Ahead = Ahead { latin1: [u128::MAX; 2], others: true, end: true };

    fn insert(&mut self, byte: u32) {
        self.latin1[byte as usize / 128] |= 1 << (byte % 128);
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(move |&byte| self.latin1[usize::from(byte / 128)] >> (byte % 128) & 1 == 1)
    }

    /// Its characters of Latin-1, if there are some and they lie side by side.
    pub fn as_range(self) -> Option<RangeInclusive<u32>> {
        let [low, high] = self.latin1;
        let first: u32 = if low == 0 { 128 + high.trailing_zeros() } else { low.trailing_zeros() };
        let end: u32 = if high == 0 { 128 - low.leading_zeros() } else { 256 - high.leading_zeros() };
        (first + low.count_ones() + high.count_ones() == end).then(|| first..=end - 1)
    }

    fn or(self, other: Ahead) -> Ahead {
        let latin1: [u128; 2] = [0, 1].map(|half| self.latin1[half] | other.latin1[half]);
        Ahead { latin1, others: self.others || other.others, end: self.end || other.end }
    }

    fn and(self, other: Ahead) -> Ahead {
        let latin1: [u128; 2] = [0, 1].map(|half| self.latin1[half] & other.latin1[half]);
        Ahead { latin1, others: self.others && other.others, end: self.end && other.end }
    }

    /// Whether the two have something in common that a text of this width can hold.
    pub fn meets(self, other: Ahead, is_wide: bool) -> bool {
        self.and(other).and(Ahead { others: is_wide, ..Ahead::ANYTHING }) != Ahead::NOTHING
    }
}

/// What an atom matches beyond Latin-1.
pub(super) enum Beyond {
    Ranges(Vec<RangeInclusive<u32>>),
    /// It takes Unicode's tables. `reach` is at least the length of any string that it matches.
    Pattern {
        regex: Box<regress::Regex>,
        reach: usize,
    },
}

pub(super) struct Set {
    pub ahead: Ahead,
    pub beyond: Beyond,
}

impl Set {
    pub fn new(atom: Atom, flags: Flags) -> Result<Set, regress::Error> {
        /// Longer than any sequence of emoji.
        const LONGEST_PROPERTY: usize = 32;
        let mut ahead: Ahead = Ahead::NOTHING;
        let text: Vec<u32> = match atom {
            Atom::Pattern(text) => text,
            Atom::Ranges(mut ranges) => {
                ranges
                    .iter()
                    .flat_map(|range| *range.start()..=(*range.end()).min(0xFF))
                    .for_each(|it| ahead.insert(it));
                ranges.retain(|range| *range.end() > 0xFF);
                return Ok(Set {
                    ahead: Ahead { others: !ranges.is_empty(), ..ahead },
                    beyond: Beyond::Ranges(ranges),
                });
            }
        };
        let (icase, unicode_sets) = (flags.has(Flags::IGNORE_CASE), flags.has(Flags::UNICODE_SETS));
        let options = regress::Flags { icase, unicode: true, unicode_sets, ..regress::Flags::default() };
        let regex = Box::new(regress::Regex::from_unicode([u32::from('^')].iter().chain(&text).copied(), options)?);
        let mut set = Set { ahead, beyond: Beyond::Pattern { regex, reach: LONGEST_PROPERTY + 2 * text.len() } };
        (0..=0xFF).filter(|&unit| set.longest(&[unit]) == Some(1)).for_each(|unit| ahead.insert(unit.into()));
        set.ahead = Ahead { others: true, ..ahead };
        Ok(set)
    }

    /// For a pattern: the length of the longest of its strings that `units` start with.
    pub fn longest(&self, units: &[u16]) -> Option<usize> {
        let Beyond::Pattern { regex, .. } = &self.beyond else { return None };
        regex.find_from_utf16(units, 0).next().map(|found| found.end())
    }

    /// For a character beyond Latin-1.
    pub fn contains(&self, point: u32) -> bool {
        match (&self.beyond, char::from_u32(point)) {
            (Beyond::Ranges(ranges), _) => {
                ranges.get(ranges.partition_point(|range| *range.end() < point)).is_some_and(|it| it.contains(&point))
            }
            (_, Some(character)) => self.longest(character.encode_utf16(&mut [0; 2])).is_some(),
            (_, None) => self.longest(&[point as u16]).is_some(),
        }
    }
}

/// For each step, what must lie at the position if the steps from there are to reach the end of the pattern, or of the
/// lookaround that they are in. Each walk carries that round the loops one level further out.
pub(super) fn ahead_of_steps(code: &[Step], sets: &[Set]) -> Vec<Ahead> {
    let mut all: Vec<Ahead> = vec![Ahead::NOTHING; code.len() + 1];
    let mut has_changed: bool = true;
    while std::mem::take(&mut has_changed) {
        for (index, step) in code.iter().enumerate().rev() {
            let next: Ahead = all[index + 1];
            let ahead: Ahead = match *step {
                Step::Take { atom, backwards: false } | Step::Run { atom, min: 1.., .. } => sets[atom].ahead,
                Step::Run { atom, .. } => sets[atom].ahead.or(next),
                Step::Take { .. } | Step::Strings { .. } | Step::Reference { .. } | Step::Found { .. } | Step::Goal => {
                    Ahead::ANYTHING
                }
                Step::Edge { backwards: false, line_ends } => {
                    next.and(Ahead { end: true, ..line_ends.map_or(Ahead::NOTHING, |atom| sets[atom].ahead) })
                }
                Step::Edge { .. } | Step::WordBoundary { .. } | Step::Mark { .. } | Step::Forget(_) => next,
                Step::Look { is_positive: true, next: after, .. } => all[after].and(next),
                Step::Look { next: target, .. } | Step::Jump(target) | Step::Again { head: target, .. } => all[target],
                Step::Choose { first, second } => all[first].or(all[second]),
                Step::Repeat { exit, .. } => next.or(all[exit]),
            };
            has_changed |= std::mem::replace(&mut all[index], ahead) != ahead;
        }
    }
    all
}
