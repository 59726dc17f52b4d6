//! Runs the [`Steps`] of a pattern, by backtracking.

use std::cell::Cell;
use std::ops::Range;

use shoreline_frontend_js::regexp::Flags;
use shoreline_frontend_js::regexp::steps::{Register, Step, Steps};

use super::matcher::Match;
use crate::objects::Chars;

/// In a register of a group that has not matched.
const UNSET: usize = usize::MAX;

/// A pattern of one character, and its answers for Latin-1 as far as it has been asked.
struct Atom {
    regex: regress::Regex,
    answers: [Cell<Option<bool>>; 256],
}

impl Atom {
    fn matches(&self, character: Chars, point: u32) -> bool {
        let known: Option<&Cell<Option<bool>>> = self.answers.get(point as usize);
        known.and_then(Cell::get).unwrap_or_else(|| {
            let units: [u16; 2] = [0, 1].map(|index| character.get(index).unwrap_or_default());
            let answer: bool = self.regex.find_from_utf16(&units[..character.len()], 0).next().is_some();
            known.into_iter().for_each(|known| known.set(Some(answer)));
            answer
        })
    }
}

pub(super) struct Stepper {
    code: Vec<Step>,
    atoms: Vec<Atom>,
    registers: usize,
    groups: usize,
    flags: Flags,
}

/// What backtracking finds on its stack.
enum Undo {
    Choice { step: usize, position: usize },
    Write { register: Register, old: usize },
}

struct Run<'r> {
    stepper: &'r Stepper,
    subject: Chars<'r>,
    registers: Vec<usize>,
    trail: Vec<Undo>,
}

impl Stepper {
    pub(super) fn new(
        steps: Steps,
        groups: usize,
        flags: Flags,
        options: regress::Flags,
    ) -> Result<Self, regress::Error> {
        let mut atoms: Vec<Atom> = Vec::new();
        for text in &steps.atoms {
            let regex = regress::Regex::from_unicode(text.iter().copied(), options)?;
            atoms.push(Atom { regex, answers: [const { Cell::new(None) }; 256] });
        }
        Ok(Self { code: steps.code, atoms, registers: steps.registers, groups, flags })
    }

    /// Roughly what it takes outside the heap.
    pub(super) fn footprint(&self) -> usize {
        2 * size_of_val(&self.atoms[..]) + size_of_val(&self.code[..])
    }

    /// The match at `start`, or else at the first of the positions that `next` gives, each from the one before.
    pub(super) fn find(
        &self,
        subject: Chars,
        mut start: usize,
        next: &dyn Fn(usize) -> Option<usize>,
    ) -> Option<Match> {
        let mut run = Run { stepper: self, subject, registers: vec![UNSET; self.registers], trail: Vec::new() };
        loop {
            if let Some(end) = run.reach_goal(0, start) {
                return Some(Match {
                    range: start..end,
                    captures: (1..=self.groups).map(|it| run.group(it)).collect(),
                });
            }
            start = next(start)?;
        }
    }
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

impl Run<'_> {
    fn has(&self, flag: Flags) -> bool {
        self.stepper.flags.has(flag)
    }

    fn group(&self, number: usize) -> Option<Range<usize>> {
        Some(self.registers[2 * number]..self.registers[2 * number + 1]).filter(|range| range.start != UNSET)
    }

    fn write(&mut self, register: Register, value: usize) {
        self.trail.push(Undo::Write { register, old: std::mem::replace(&mut self.registers[register], value) });
    }

    /// The character after `position`, or before it, and the position on its other side.
    #[inline]
    fn character(&self, position: usize, backwards: bool) -> Option<(u32, usize)> {
        let beyond = |width: usize| if backwards { position.checked_sub(width) } else { Some(position + width) };
        let start = |width: usize| Some(beyond(width)?.min(position));
        match start(2).filter(|_| self.has(Flags::UNICODE)).and_then(|start| self.subject.code_point(start)) {
            Some((point, 2)) => Some((point, beyond(2)?)),
            _ => Some((self.subject.get(start(1)?)?.into(), beyond(1)?)),
        }
    }

    fn is_at_line_edge(&self, position: usize, backwards: bool) -> bool {
        let ends_line = |(point, _)| self.has(Flags::MULTILINE) && matches!(point, 0x0A | 0x0D | 0x2028 | 0x2029);
        self.character(position, backwards).is_none_or(ends_line)
    }

    fn touches_word(&self, position: usize, backwards: bool) -> bool {
        self.character(position, backwards).is_some_and(|(point, _)| match u8::try_from(point) {
            Ok(byte) => byte.is_ascii_alphanumeric() || byte == b'_',
            Err(_) => matches!(point, 0x17F | 0x212A) && self.has(Flags::IGNORE_CASE) && self.has(Flags::UNICODE),
        })
    }

    /// Takes what `group` has matched once more.
    fn repeat_group(&self, group: usize, mut position: usize, backwards: bool) -> Option<usize> {
        let Some(range) = self.group(group) else { return Some(position) };
        let (mut cursor, end) = if backwards { (range.end, range.start) } else { (range.start, range.end) };
        let fold =
            |point: u32| if self.has(Flags::IGNORE_CASE) { folded(point, self.has(Flags::UNICODE)) } else { point };
        while cursor != end {
            let (wanted, actual) = (self.character(cursor, backwards)?, self.character(position, backwards)?);
            (fold(wanted.0) == fold(actual.0)).then_some(())?;
            (cursor, position) = (wanted.1, actual.1);
        }
        Some(position)
    }

    /// Undoes the trail down to its last choice above `floor`, and gives that.
    fn backtrack(&mut self, floor: usize) -> Option<(usize, usize)> {
        while self.trail.len() > floor {
            match self.trail.pop()? {
                Undo::Choice { step, position } => return Some((step, position)),
                Undo::Write { register, old } => self.registers[register] = old,
            }
        }
        None
    }

    /// The position at which the steps from `step` reach their goal. On failure the registers are as they were.
    fn reach_goal(&mut self, mut step: usize, mut position: usize) -> Option<usize> {
        let floor: usize = self.trail.len();
        while !matches!(self.stepper.code[step], Step::Goal) {
            (step, position) = self.take(step, position).or_else(|| self.backtrack(floor))?;
        }
        Some(position)
    }

    /// A lookaround keeps its groups, but is not backtracked into.
    fn look(&mut self, step: usize, position: usize) -> bool {
        let floor: usize = self.trail.len();
        let matches: bool = self.reach_goal(step, position).is_some();
        self.trail.extract_if(floor.., |undo| matches!(undo, Undo::Choice { .. })).for_each(drop);
        matches
    }

    fn choose(&mut self, first: usize, second: usize, position: usize) -> Option<(usize, usize)> {
        self.trail.push(Undo::Choice { step: second, position });
        Some((first, position))
    }

    /// The next step and position, unless this step fails.
    #[inline]
    fn take(&mut self, step: usize, position: usize) -> Option<(usize, usize)> {
        let (stepper, next) = (self.stepper, step + 1);
        let require = |holds: bool| holds.then_some((next, position));
        match stepper.code[step] {
            Step::Atom { index, backwards } => {
                let (point, beyond) = self.character(position, backwards)?;
                let character: Chars = self.subject.slice(position.min(beyond)..position.max(beyond));
                return stepper.atoms[index].matches(character, point).then_some((next, beyond));
            }
            Step::Reference { group, backwards } => {
                return Some((next, self.repeat_group(group, position, backwards)?));
            }
            Step::LineStart => return require(self.is_at_line_edge(position, true)),
            Step::LineEnd => return require(self.is_at_line_edge(position, false)),
            Step::WordBoundary(wanted) => {
                return require((self.touches_word(position, true) != self.touches_word(position, false)) == wanted);
            }
            Step::Look { is_positive, next: after } => {
                return (self.look(next, position) == is_positive).then_some((after, position));
            }
            Step::Goal => unreachable!("the run ends there"),
            Step::Jump(target) => return Some((target, position)),
            Step::Choose { first, second } => return self.choose(first, second, position),
            Step::Mark(register) => self.write(register, position),
            Step::Capture { group, mark } => {
                self.write(2 * group, position.min(self.registers[mark]));
                self.write(2 * group + 1, position.max(self.registers[mark]));
            }
            Step::Forget(ref registers) => registers.clone().for_each(|register| self.write(register, UNSET)),
            Step::Zero(register) => self.write(register, 0),
            Step::Repeat { count, min, max, is_greedy, exit } => match self.registers[count] as u64 {
                done if done < min => {}
                done if done >= max => return Some((exit, position)),
                _ if is_greedy => return self.choose(next, exit, position),
                _ => return self.choose(exit, next, position),
            },
            Step::Again { count, min, mark, head } => {
                let done: usize = self.registers[count];
                self.write(count, done + 1);
                return ((done as u64) < min || position != self.registers[mark]).then_some((head, position));
            }
        }
        Some((next, position))
    }
}
