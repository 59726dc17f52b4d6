//! The patterns whose loops `regress` miscounts, as steps for a small matcher of our own.
//!
//! When `regress` enters a loop again it zeroes the loop's count, and backtracking does not bring the old count back. So
//! `/^(?:(a|ab)+c?)*d$/` does not match `abd`, and `/(?:(\s*)?,)*x/` never ends on ` ,`. That takes a loop within
//! another, with a choice in its body and a count that matters. What a single character matches is still left to it.

use std::ops::Range;

use oxc_regular_expression::ast::{
    Alternative, BoundaryAssertionKind, CapturingGroup, Disjunction, LookAroundAssertionKind, Quantifier, Term,
};
use oxc_regular_expression::visit::{Visit, walk};

use super::starts::may_be_empty;
use super::writer::Writer;

/// Group `n` starts at the position in register `2n`, and ends at that in the next. Group 0 is the match.
pub type Register = usize;

pub enum Step {
    /// Takes a character that this one of [`Steps::atoms`] matches.
    Atom {
        index: usize,
        backwards: bool,
    },
    Reference {
        group: usize,
        backwards: bool,
    },
    LineStart,
    LineEnd,
    WordBoundary(bool),
    /// The steps that follow must, or must not, reach a `Goal`. It then goes on at `next`.
    Look {
        is_positive: bool,
        next: usize,
    },
    Goal,
    Jump(usize),
    /// Goes to `first`, and if that fails, to `second`.
    Choose {
        first: usize,
        second: usize,
    },
    /// Stores the position.
    Mark(Register),
    /// Sets a group to what lies between the position and the one in `mark`.
    Capture {
        group: usize,
        mark: Register,
    },
    Forget(Range<Register>),
    Zero(Register),
    /// The head of a loop that has run `count` times.
    Repeat {
        count: Register,
        min: u64,
        max: u64,
        is_greedy: bool,
        exit: usize,
    },
    /// The end of an iteration that started at `mark`. It fails if it was empty and not needed.
    Again {
        count: Register,
        min: u64,
        mark: Register,
        head: usize,
    },
}

#[derive(Default)]
pub struct Steps {
    pub code: Vec<Step>,
    /// Patterns of one character.
    pub atoms: Vec<Vec<u32>>,
    pub registers: usize,
}

fn body_of<'t, 'a>(term: &'t Term<'a>) -> Option<&'t Disjunction<'a>> {
    match term {
        Term::CapturingGroup(group) => Some(&group.body),
        Term::IgnoreGroup(group) => Some(&group.body),
        Term::LookAroundAssertion(assertion) => Some(&assertion.body),
        _ => None,
    }
}

fn any_term(body: &Disjunction, test: &dyn Fn(&Term) -> bool) -> bool {
    body.body.iter().any(|alternative| alternative.body.iter().any(test))
}

fn has_choice(term: &Term) -> bool {
    matches!(term, Term::Quantifier(_))
        || body_of(term).is_some_and(|body| body.body.len() > 1 || any_term(body, &has_choice))
}

fn is_miscounted(term: &Term, in_loop: bool) -> bool {
    let Term::Quantifier(it) = term else {
        return body_of(term).is_some_and(|body| any_term(body, &|term| is_miscounted(term, in_loop)));
    };
    in_loop && has_choice(&it.body) && (it.min != 0 || it.max.is_some() || may_be_empty(&it.body))
        || is_miscounted(&it.body, in_loop || it.max.is_none_or(|max| max > 1))
}

/// Where each group starts in the source.
struct Offsets(Vec<u32>);

impl<'a> Visit<'a> for Offsets {
    fn visit_capturing_group(&mut self, group: &CapturingGroup<'a>) {
        self.0.push(group.span.start);
        walk::walk_capturing_group(self, group);
    }
}

/// The steps of a pattern that needs them. A class that matches whole strings, as the `v` flag allows, has none.
pub(super) fn of(pattern: &Disjunction, writer: &mut Writer) -> Option<Steps> {
    any_term(pattern, &|term| is_miscounted(term, false)).then_some(())?;
    let mut groups = Offsets(Vec::new());
    groups.visit_disjunction(pattern);
    let steps = Steps { registers: 2 * groups.0.len() + 2, ..Steps::default() };
    let mut builder = Builder { writer, groups: groups.0, steps };
    builder.alternatives(&pattern.body, false)?;
    builder.push(Step::Goal);
    Some(builder.steps)
}

struct Builder<'b, 'w> {
    writer: &'b mut Writer<'w>,
    groups: Vec<u32>,
    steps: Steps,
}

impl Builder<'_, '_> {
    fn here(&self) -> usize {
        self.steps.code.len()
    }

    /// Gives the step's position. A `Goal` holds the place of one whose targets are not known yet.
    fn push(&mut self, step: Step) -> usize {
        self.steps.code.push(step);
        self.here() - 1
    }

    fn register(&mut self) -> Register {
        self.steps.registers += 1;
        self.steps.registers - 1
    }

    fn group_at(&self, offset: u32) -> usize {
        self.groups.partition_point(|&start| start <= offset)
    }

    fn alternatives(&mut self, alternatives: &[Alternative], backwards: bool) -> Option<()> {
        let mut exits: Vec<usize> = Vec::new();
        for (index, alternative) in alternatives.iter().enumerate() {
            let choice: Option<usize> = (index + 1 < alternatives.len()).then(|| self.push(Step::Goal));
            let count: usize = alternative.body.len();
            for position in 0..count {
                self.term(&alternative.body[if backwards { count - 1 - position } else { position }], backwards)?;
            }
            if let Some(choice) = choice {
                exits.push(self.push(Step::Goal));
                self.steps.code[choice] = Step::Choose { first: choice + 1, second: self.here() };
            }
        }
        exits.into_iter().for_each(|exit| self.steps.code[exit] = Step::Jump(self.here()));
        Some(())
    }

    fn term(&mut self, term: &Term, backwards: bool) -> Option<()> {
        let step: Step = match term {
            Term::BoundaryAssertion(assertion) => match assertion.kind {
                BoundaryAssertionKind::Start => Step::LineStart,
                BoundaryAssertionKind::End => Step::LineEnd,
                BoundaryAssertionKind::Boundary => Step::WordBoundary(true),
                BoundaryAssertionKind::NegativeBoundary => Step::WordBoundary(false),
            },
            Term::LookAroundAssertion(assertion) => {
                use LookAroundAssertionKind::*;
                let start: usize = self.push(Step::Goal);
                self.alternatives(&assertion.body.body, matches!(assertion.kind, Lookbehind | NegativeLookbehind))?;
                let is_positive: bool = matches!(assertion.kind, Lookahead | Lookbehind);
                self.steps.code[start] = Step::Look { is_positive, next: self.here() + 1 };
                Step::Goal
            }
            Term::Quantifier(quantifier) => return self.repetition(quantifier, backwards),
            Term::IgnoreGroup(group) => return self.alternatives(&group.body.body, backwards),
            Term::CapturingGroup(group) => {
                let mark: Register = self.register();
                self.push(Step::Mark(mark));
                self.alternatives(&group.body.body, backwards)?;
                Step::Capture { group: self.group_at(group.span.start), mark }
            }
            Term::IndexedReference(it) => Step::Reference { group: it.index as usize, backwards },
            Term::NamedReference(it) => Step::Reference { group: self.writer.group_named(&it.name)?, backwards },
            Term::CharacterClass(class) if class.strings => return None,
            Term::UnicodePropertyEscape(escape) if escape.strings => return None,
            _ => {
                self.steps.atoms.push(self.writer.text_of(term));
                Step::Atom { index: self.steps.atoms.len() - 1, backwards }
            }
        };
        self.push(step);
        Some(())
    }

    /// Each iteration starts without the groups of the one before.
    fn iteration(&mut self, body: &Term, backwards: bool) -> Option<()> {
        let mut within = Offsets(Vec::new());
        within.visit_term(body);
        if let Some(first) = within.0.first().map(|&offset| self.group_at(offset)) {
            self.push(Step::Forget(2 * first..2 * (first + within.0.len())));
        }
        self.term(body, backwards)
    }

    fn repetition(&mut self, quantifier: &Quantifier, backwards: bool) -> Option<()> {
        let (min, max, is_greedy) = (quantifier.min, quantifier.max.unwrap_or(u64::MAX), quantifier.greedy);
        // `?`, `*` and `+` of what always takes a character need no count.
        if min <= 1 && matches!(max, 1 | u64::MAX) && !may_be_empty(&quantifier.body) {
            let skip: Option<usize> = (min == 0).then(|| self.push(Step::Goal));
            let body: usize = self.here();
            self.iteration(&quantifier.body, backwards)?;
            let again: Option<usize> = (max != 1).then(|| self.push(Step::Goal));
            let (first, second) = if is_greedy { (body, self.here()) } else { (self.here(), body) };
            skip.into_iter().chain(again).for_each(|choice| self.steps.code[choice] = Step::Choose { first, second });
            return Some(());
        }
        let (count, mark) = (self.register(), self.register());
        self.push(Step::Zero(count));
        let head: usize = self.push(Step::Goal);
        self.push(Step::Mark(mark));
        self.iteration(&quantifier.body, backwards)?;
        self.push(Step::Again { count, min, mark, head });
        self.steps.code[head] = Step::Repeat { count, min, max, is_greedy, exit: self.here() };
        Some(())
    }
}
