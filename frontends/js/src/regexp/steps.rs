//! A pattern as the steps of a matcher that backtracks.
//!
//! The matcher has a position and some registers. When a step fails, it goes back to its last choice, and undoes what it has
//! written since. A group's registers are unset whenever it is entered, since every loop starts by forgetting the groups
//! within it. So a group is set exactly when both of its registers are, and nothing needs to be kept aside.

use std::ops::Range;

use oxc_regular_expression::ast::{
    Alternative, BoundaryAssertionKind, Disjunction, LookAroundAssertion, LookAroundAssertionKind, Pattern, Quantifier,
    Term,
};
use rustc_hash::FxHashMap;

use super::groups::Groups;
use super::{Atom, Flags};

/// Group `n` starts at the position in register `2n`, and ends at that in the next. Group 0 is the match.
pub type Register = usize;

/// No string is this long, so larger counts come to the same.
const MOST_REPEATS: u64 = 1 << 29;

/// An `atom` is a position in [`Steps::atoms`], and a target is one in [`Steps::code`].
pub enum Step {
    /// Takes a character.
    Take {
        atom: usize,
        backwards: bool,
    },
    /// Takes as many characters as it can, and gives them back one at a time. It has bounds only if each character is
    /// one code unit.
    Run {
        atom: usize,
        min: u32,
        max: Option<u32>,
    },
    /// Takes one of the strings of a class, the longest first.
    Strings {
        atom: usize,
        backwards: bool,
    },
    Reference {
        group: usize,
        backwards: bool,
    },
    /// The text must end on this side of the position, or have a character of `line_ends` there.
    Edge {
        backwards: bool,
        line_ends: Option<usize>,
    },
    WordBoundary {
        wanted: bool,
        word: usize,
    },
    /// The steps that follow must, or must not, reach their `Found`. It then goes on at `next`. It owns the two
    /// registers from `state`.
    Look {
        is_positive: bool,
        next: usize,
        state: Register,
    },
    /// The end of a `Look`, which is not backtracked into. `groups` are the registers of those within it.
    Found {
        is_positive: bool,
        state: Register,
        groups: Range<Register>,
    },
    Goal,
    Jump(usize),
    /// Goes to `first`, and if that fails, to `second`.
    Choose {
        first: usize,
        second: usize,
    },
    /// Stores the position. That need not be undone if every match stores it again and nothing reads it before.
    Mark {
        register: Register,
        is_undone: bool,
    },
    /// Sets registers to zero, which for a group is unset.
    Forget(Range<Register>),
    /// The head of a loop that has run `count` times.
    Repeat {
        count: Register,
        min: u32,
        max: Option<u32>,
        is_greedy: bool,
        exit: usize,
    },
    /// The end of an iteration. If it can be empty, `mark` is where it started, and it fails if it was, unless it was needed.
    Again {
        count: Register,
        min: u32,
        mark: Option<Register>,
        head: usize,
    },
}

pub struct Steps {
    pub code: Vec<Step>,
    pub atoms: Vec<Atom>,
    pub registers: usize,
    /// The name of each group, if it has one.
    pub groups: Vec<Option<String>>,
    /// It is sticky or starts with `^`, so only one position is tried.
    pub is_anchored: bool,
}

/// What oxc accepts and ES2023 does not.
type Problem = &'static str;

pub(super) fn of(source: &str, pattern: &Pattern, flags: Flags) -> Result<Steps, Problem> {
    let groups: Groups = Groups::of(pattern)?;
    let registers: usize = 2 * groups.names.len() + 2;
    let mut builder =
        Builder { source, flags, groups, code: Vec::new(), atoms: Vec::new(), known: FxHashMap::default(), registers };
    builder.alternatives(&pattern.body.body, Place { backwards: false, is_certain: true })?;
    builder.push(Step::Goal);
    let Builder { mut code, atoms, registers, groups, .. } = builder;
    if code.iter().any(|step| matches!(step, Step::Reference { .. })) {
        for step in &mut code {
            if let Step::Mark { is_undone, .. } = step {
                *is_undone = true;
            }
        }
    }
    let is_anchored: bool =
        flags.has(Flags::STICKY) || !flags.has(Flags::MULTILINE) && starts_with_caret(&pattern.body);
    Ok(Steps { code, atoms, registers, groups: groups.names, is_anchored })
}

fn starts_with_caret(disjunction: &Disjunction) -> bool {
    disjunction.body.iter().all(|alternative| match alternative.body.first() {
        Some(Term::BoundaryAssertion(assertion)) => assertion.kind == BoundaryAssertionKind::Start,
        Some(Term::CapturingGroup(group)) => starts_with_caret(&group.body),
        Some(Term::IgnoreGroup(group)) => starts_with_caret(&group.body),
        _ => false,
    })
}

fn is_one_character(term: &Term) -> bool {
    match term {
        Term::Character(_) | Term::Dot(_) | Term::CharacterClassEscape(_) => true,
        Term::CharacterClass(class) => !class.strings,
        Term::UnicodePropertyEscape(escape) => !escape.strings,
        _ => false,
    }
}

/// False only if every match of `term` takes a character.
fn may_be_empty(term: &Term) -> bool {
    let body: &Disjunction = match term {
        Term::Quantifier(quantifier) => return quantifier.min == 0 || may_be_empty(&quantifier.body),
        Term::CapturingGroup(group) => &group.body,
        Term::IgnoreGroup(group) => &group.body,
        _ => return !is_one_character(term),
    };
    body.body.iter().any(|alternative| alternative.body.iter().all(may_be_empty))
}

/// Where a term stands.
#[derive(Clone, Copy)]
struct Place {
    /// In a lookbehind.
    backwards: bool,
    /// Every match goes through it, once.
    is_certain: bool,
}

struct Builder<'s> {
    source: &'s str,
    flags: Flags,
    groups: Groups,
    code: Vec<Step>,
    atoms: Vec<Atom>,
    known: FxHashMap<Atom, usize>,
    registers: usize,
}

impl Builder<'_> {
    fn here(&self) -> usize {
        self.code.len()
    }

    /// Gives the step's position. A `Goal` holds the place of one whose targets are not known yet.
    fn push(&mut self, step: Step) -> usize {
        self.code.push(step);
        self.here() - 1
    }

    fn new_registers(&mut self, count: usize) -> Register {
        self.registers += count;
        self.registers - count
    }

    fn number(&mut self, atom: Atom) -> usize {
        *self.known.entry(atom).or_insert_with_key(|atom| {
            self.atoms.push(atom.clone());
            self.atoms.len() - 1
        })
    }

    fn atom(&mut self, term: &Term) -> usize {
        self.number(Atom::of(term, self.source, self.flags))
    }

    fn alternatives(&mut self, alternatives: &[Alternative], place: Place) -> Result<(), Problem> {
        let place = Place { is_certain: place.is_certain && alternatives.len() == 1, ..place };
        let mut exits: Vec<usize> = Vec::new();
        for (index, alternative) in alternatives.iter().enumerate() {
            let choice: Option<usize> = (index + 1 < alternatives.len()).then(|| self.push(Step::Goal));
            let count: usize = alternative.body.len();
            for position in 0..count {
                self.term(&alternative.body[if place.backwards { count - 1 - position } else { position }], place)?;
            }
            if let Some(choice) = choice {
                exits.push(self.push(Step::Goal));
                self.code[choice] = Step::Choose { first: choice + 1, second: self.here() };
            }
        }
        exits.into_iter().for_each(|exit| self.code[exit] = Step::Jump(self.here()));
        Ok(())
    }

    fn term(&mut self, term: &Term, place: Place) -> Result<(), Problem> {
        let backwards: bool = place.backwards;
        let step: Step = match term {
            Term::BoundaryAssertion(assertion) => self.boundary(&assertion.kind),
            Term::LookAroundAssertion(assertion) => return self.look(assertion),
            Term::Quantifier(quantifier) => return self.repetition(quantifier, Place { is_certain: false, ..place }),
            Term::IgnoreGroup(group) if group.modifiers.is_some() => return Err("Invalid group"),
            Term::IgnoreGroup(group) => return self.alternatives(&group.body.body, place),
            Term::CapturingGroup(group) => {
                let (start, is_undone) = (2 * self.groups.within(group.span).start, !place.is_certain);
                self.push(Step::Mark { register: start + usize::from(backwards), is_undone });
                self.alternatives(&group.body.body, place)?;
                Step::Mark { register: start + usize::from(!backwards), is_undone }
            }
            Term::IndexedReference(it) => Step::Reference { group: it.index as usize, backwards },
            Term::NamedReference(it) => {
                let group: usize = self.groups.named(&it.name).ok_or("Invalid named capture referenced")?;
                Step::Reference { group, backwards }
            }
            _ if is_one_character(term) => Step::Take { atom: self.atom(term), backwards },
            _ => Step::Strings { atom: self.atom(term), backwards },
        };
        self.push(step);
        Ok(())
    }

    fn boundary(&mut self, kind: &BoundaryAssertionKind) -> Step {
        use BoundaryAssertionKind::*;
        match kind {
            Start | End => {
                let line_ends: Option<usize> = self.flags.has(Flags::MULTILINE).then(|| self.number(Atom::line_ends()));
                Step::Edge { backwards: *kind == Start, line_ends }
            }
            Boundary | NegativeBoundary => {
                Step::WordBoundary { wanted: *kind == Boundary, word: self.number(Atom::word(self.flags)) }
            }
        }
    }

    fn look(&mut self, assertion: &LookAroundAssertion) -> Result<(), Problem> {
        use LookAroundAssertionKind::*;
        let (start, state) = (self.push(Step::Goal), self.new_registers(2));
        let backwards: bool = matches!(assertion.kind, Lookbehind | NegativeLookbehind);
        self.alternatives(&assertion.body.body, Place { backwards, is_certain: false })?;
        let (is_positive, groups) =
            (matches!(assertion.kind, Lookahead | Lookbehind), self.groups.within(assertion.span));
        self.push(Step::Found { is_positive, state, groups: 2 * groups.start..2 * groups.end });
        self.code[start] = Step::Look { is_positive, next: self.here(), state };
        Ok(())
    }

    /// Each iteration starts without the groups of the one before.
    fn iteration(&mut self, quantifier: &Quantifier, place: Place) -> Result<(), Problem> {
        let groups: Range<usize> = match &quantifier.body {
            Term::CapturingGroup(group) => self.groups.within(group.span),
            Term::IgnoreGroup(group) => self.groups.within(group.span),
            Term::LookAroundAssertion(assertion) => self.groups.within(assertion.span),
            _ => 0..0,
        };
        if !groups.is_empty() && quantifier.max != Some(1) {
            self.push(Step::Forget(2 * groups.start..2 * groups.end));
        }
        self.term(&quantifier.body, place)
    }

    /// False if the characters would have to be counted one by one.
    fn run(&mut self, character: &Term, min: u32, max: Option<u32>) -> bool {
        let atom: usize = self.atom(character);
        if !(self.flags.has(Flags::UNICODE) && self.atoms[atom].may_be_astral()) {
            self.push(Step::Run { atom, min, max });
        } else if min <= 1 && max.is_none() {
            self.code.extend((min == 1).then_some(Step::Take { atom, backwards: false }));
            self.push(Step::Run { atom, min: 0, max });
        } else {
            return false;
        }
        true
    }

    fn repetition(&mut self, quantifier: &Quantifier, place: Place) -> Result<(), Problem> {
        let (body, is_greedy) = (&quantifier.body, quantifier.greedy);
        let min: u32 = quantifier.min.min(MOST_REPEATS) as u32;
        let max: Option<u32> = quantifier.max.filter(|&max| max < MOST_REPEATS).map(|max| max as u32);
        if is_greedy && !place.backwards && max != Some(1) && is_one_character(body) && self.run(body, min, max) {
            return Ok(());
        }
        // `?`, `*` and `+` of what always takes a character need no count.
        if min <= 1 && matches!(max, Some(1) | None) && !may_be_empty(body) {
            let skip: Option<usize> = (min == 0).then(|| self.push(Step::Goal));
            let start: usize = self.here();
            self.iteration(quantifier, place)?;
            let again: Option<usize> = max.is_none().then(|| self.push(Step::Goal));
            let (first, second) = if is_greedy { (start, self.here()) } else { (self.here(), start) };
            skip.into_iter().chain(again).for_each(|choice| self.code[choice] = Step::Choose { first, second });
            return Ok(());
        }
        let (count, mark) = (self.new_registers(1), may_be_empty(body).then(|| self.new_registers(1)));
        self.push(Step::Forget(count..count + 1));
        let head: usize = self.push(Step::Goal);
        self.code.extend(mark.map(|register| Step::Mark { register, is_undone: true }));
        self.iteration(quantifier, place)?;
        self.push(Step::Again { count, min, mark, head });
        self.code[head] = Step::Repeat { count, min, max, is_greedy, exit: self.here() };
        Ok(())
    }
}
