//! The [`Step`]s of a pattern as machine code, for text of one width.
//!
//! Backtracking costs a push and an indirect jump, so most of the work here is to do without it:
//!
//! - A choice looks at the next character first. It pushes nothing if only one of its ways can start with that, and
//!   neither does a run of characters if nothing that follows can start with one of them.
//! - Within straight code the trail's last entry is known, so failure jumps directly to its handler.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use shoreline_frontend_js::regexp::{Flags, Register, Step};
use shoreline_runtime_code::machine::patterns::{Assembler, Label, Outcome, Program, Reading, Table};

use super::matcher::Matcher;
use super::oracle::Question;
use super::sets::{Ahead, Beyond, ahead_of_steps};

/// An atom with more ranges than this beyond Latin-1 is left to the oracle there.
const MOST_RANGES: usize = 8;
const UNIT: Reading = Reading { backwards: false, joins_pairs: false };

/// What an entry of the trail does when backtracking reaches it.
enum Handler {
    /// Goes on from the entry's position.
    Resume,
    /// Puts the entry's word back in a register, and clears some others.
    Restore { register: Register, cleared: Range<Register> },
    /// Goes on one character before the entry's position, unless that is before the one in the entry below.
    GiveBack { reading: Reading, exhausted: Label },
    /// Keeps the entry's position as the bound on a class's next string, and goes on from the one in the entry below.
    Shorten,
}

struct Generator<'g> {
    matcher: &'g Matcher,
    is_wide: bool,
    asm: Assembler,
    ahead: Vec<Ahead>,
    /// The label of each step that is jumped to, and the `failure` that holds there.
    targets: Vec<Option<(Label, Label)>>,
    /// Where to go when the present step fails.
    failure: Label,
    /// The `failure` that is right whatever the trail holds.
    backtrack: Label,
    /// Each with its own label, and where it goes on.
    handlers: Vec<(Label, Handler, Label)>,
    tables: FxHashMap<[u128; 2], Table>,
    /// Two registers that mean nothing from one step to the next.
    scratch: Register,
}

pub(super) fn generate(matcher: &Matcher, is_wide: bool) -> io::Result<Program> {
    let mut asm = Assembler::new(is_wide);
    let backtrack: Label = asm.label();
    let mut generator = Generator {
        matcher,
        is_wide,
        asm,
        ahead: ahead_of_steps(&matcher.code, &matcher.sets),
        targets: vec![None; matcher.code.len()],
        failure: backtrack,
        backtrack,
        handlers: Vec::new(),
        tables: FxHashMap::default(),
        scratch: matcher.registers,
    };
    generator.search();
    generator.steps();
    generator.handlers();
    generator.asm.finish(matcher.registers + 2)
}

impl Generator<'_> {
    fn reading(&self, atom: usize, backwards: bool) -> Reading {
        Reading { backwards, joins_pairs: self.joins_pairs() && self.matcher.sets[atom].ahead.others }
    }

    fn joins_pairs(&self) -> bool {
        self.is_wide && self.matcher.flags.has(Flags::UNICODE)
    }

    /// Finds a position to try, and leaves on the trail the way to the next.
    fn search(&mut self) {
        let [attempt, next, exhausted] = [(); 3].map(|()| self.asm.label());
        if self.matcher.is_anchored {
            self.asm.jump(attempt);
            self.asm.bind(next);
        } else {
            let (skip, look) = (self.asm.label(), self.asm.label());
            let whole = Reading { joins_pairs: self.joins_pairs(), ..UNIT };
            self.asm.jump(look);
            self.asm.bind(skip);
            self.asm.advance(UNIT);
            self.asm.bind(look);
            self.asm.load(UNIT, if self.ahead[0].end { attempt } else { exhausted });
            self.jump_if_ahead(self.ahead[0], false, skip);
            self.asm.jump(attempt);
            self.asm.bind(next);
            self.asm.pop(None);
            self.asm.load(whole, exhausted);
            self.asm.advance(whole);
            self.asm.jump(look);
        }
        self.asm.bind(exhausted);
        self.asm.end(Outcome::Failed);
        self.asm.bind(attempt);
        self.asm.mark(0, 0);
        self.asm.push(None, next);
        self.failure = next;
    }

    fn steps(&mut self) {
        let code: &[Step] = &self.matcher.code;
        for (index, step) in code.iter().enumerate() {
            let head: Option<usize> = match *step {
                Step::Choose { first, second } => Some(first.min(second)).filter(|&head| head <= index),
                Step::Again { head, .. } => Some(head),
                _ => None,
            };
            head.into_iter().for_each(|head| self.targets[head] = Some((self.asm.label(), self.backtrack)));
        }
        let mut falls_in: bool = true;
        for (index, step) in code.iter().enumerate() {
            if falls_in && self.targets[index].is_some() {
                self.edge(index);
            }
            if let Some((label, failure)) = self.targets[index] {
                self.asm.bind(label);
                self.failure = failure;
            }
            falls_in = self.step(step, index + 1);
        }
    }

    /// The label of a step, for a jump to it with the trail as it is now.
    fn edge(&mut self, target: usize) -> Label {
        let (label, failure) = self.targets[target].get_or_insert_with(|| (self.asm.label(), self.failure));
        if *failure != self.failure {
            *failure = self.backtrack;
        }
        *label
    }

    /// Pushes a register, or with `None` the position. The handler goes on at `then`.
    fn push(&mut self, register: Option<Register>, handler: Handler, then: Label) {
        self.failure = self.asm.label();
        self.asm.push(register, self.failure);
        self.handlers.push((self.failure, handler, then));
    }

    /// Has backtracking put back what the register holds now.
    fn save(&mut self, register: Register) {
        self.push(Some(register), Handler::Restore { register, cleared: 0..0 }, self.failure);
    }

    /// Gives whether control goes on to the `next` step.
    fn step(&mut self, step: &Step, next: usize) -> bool {
        match *step {
            Step::Take { atom, backwards } => {
                let reading: Reading = self.reading(atom, backwards);
                self.asm.load(reading, self.failure);
                self.jump_if_in(atom, false, self.failure);
                self.asm.advance(reading);
            }
            Step::Run { atom, min, max } => self.run(atom, min, max, self.ahead[next]),
            Step::Strings { .. } => self.strings(next - 1),
            Step::Reference { .. } => {
                self.asm.ask(Question::Step(next - 1).number(), self.failure);
                self.asm.go_to_answer();
            }
            Step::Edge { backwards, line_ends: None } => self.asm.jump_if_at_edge(backwards, false, self.failure),
            Step::Edge { backwards, line_ends: Some(atom) } => {
                let holds: Label = self.asm.label();
                self.asm.load(Reading { backwards, ..UNIT }, holds);
                self.jump_if_in(atom, false, self.failure);
                self.asm.bind(holds);
            }
            Step::WordBoundary { wanted, word } => self.word_boundary(wanted, word),
            Step::Look { is_positive: true, state, .. } => {
                self.asm.save_trail(state);
                self.asm.mark(state + 1, 0);
            }
            Step::Look { next: after, state, .. } => {
                let after: Label = self.edge(after);
                self.jump_unless_next(self.ahead[next], after);
                self.asm.save_trail(state);
                self.push(None, Handler::Resume, after);
            }
            Step::Found { is_positive, state, ref groups } => return self.found(is_positive, state, groups.clone()),
            Step::Goal => {
                self.asm.mark(1, 0);
                self.asm.end(Outcome::Matched);
                return false;
            }
            Step::Jump(target) => return self.go(target, next),
            Step::Choose { first, second } => return self.choose(first, second, next),
            Step::Mark { register, is_undone } => {
                if is_undone {
                    self.save(register);
                }
                self.asm.mark(register, 0);
            }
            Step::Forget(ref registers) => {
                registers.clone().for_each(|register| self.save(register));
                self.asm.clear(registers.clone());
            }
            Step::Repeat { count, min, max, is_greedy, exit } => {
                if min > 0 {
                    let body: Label = self.edge(next);
                    self.asm.jump_if_below(count, min, true, body);
                }
                if let Some(max) = max {
                    let exit: Label = self.edge(exit);
                    self.asm.jump_if_below(count, max, false, exit);
                }
                return if is_greedy { self.choose(next, exit, next) } else { self.choose(exit, next, next) };
            }
            Step::Again { count, min, mark, head } => {
                let counts: Label = self.asm.label();
                if let Some(mark) = mark {
                    self.asm.jump_if_below(count, min, true, counts);
                    self.asm.jump_if_at_mark(mark, self.failure);
                }
                self.asm.bind(counts);
                self.save(count);
                self.asm.increment(count);
                self.asm.check_trail();
                return self.go(head, next);
            }
        }
        true
    }

    /// Gives whether `target` is reached by falling into the `next` step.
    fn go(&mut self, target: usize, next: usize) -> bool {
        if target != next {
            let label: Label = self.edge(target);
            self.asm.jump(label);
        }
        target == next
    }

    fn choose(&mut self, first: usize, second: usize, next: usize) -> bool {
        if first.min(second) < next {
            self.asm.check_trail();
        }
        let other: Label = self.edge(second);
        self.jump_unless_next(self.ahead[first], other);
        if self.ahead[first].meets(self.ahead[second], self.is_wide) {
            self.push(None, Handler::Resume, other);
        }
        self.go(first, next)
    }

    fn found(&mut self, is_positive: bool, state: Register, groups: Range<Register>) -> bool {
        self.asm.cut_trail(state);
        self.failure = self.backtrack;
        if !is_positive {
            self.asm.clear(groups);
            self.asm.backtrack();
            return false;
        }
        self.asm.go_to_mark(state + 1);
        if !groups.is_empty() {
            self.push(None, Handler::Restore { register: self.scratch, cleared: groups }, self.backtrack);
        }
        true
    }

    /// `following` is what the steps after it can start with.
    fn run(&mut self, atom: usize, min: u32, max: Option<u32>, following: Ahead) {
        let (reading, least, most) = (self.reading(atom, false), self.scratch, self.scratch + 1);
        let gives_back: bool = Some(min) != max && self.matcher.sets[atom].ahead.meets(following, self.is_wide);
        let [take, look, done] = [(); 3].map(|()| self.asm.label());
        if min > 0 || gives_back {
            self.asm.mark(least, min);
        }
        max.into_iter().for_each(|max| self.asm.mark(most, max));
        self.asm.jump(look);
        self.asm.bind(take);
        self.asm.advance(reading);
        self.asm.bind(look);
        if max.is_some() {
            self.asm.jump_if_at_mark(most, done);
        }
        self.asm.load(reading, done);
        self.jump_if_in(atom, true, take);
        self.asm.bind(done);
        if min > 0 {
            self.asm.jump_if_before_mark(least, self.failure);
        }
        if gives_back {
            self.save(least);
            let (exhausted, [shorter, check]) = (self.failure, [(); 2].map(|()| self.asm.label()));
            self.asm.jump(check);
            self.asm.bind(shorter);
            give_back(&mut self.asm, reading, exhausted);
            self.asm.bind(check);
            self.jump_unless_next(following, shorter);
            self.push(None, Handler::GiveBack { reading, exhausted }, check);
        }
    }

    /// The oracle finds in the first scratch register where the string that was tried last ends, or zero.
    fn strings(&mut self, step: usize) {
        let again: Label = self.asm.label();
        self.asm.clear(self.scratch..self.scratch + 1);
        self.asm.bind(again);
        self.push(None, Handler::Resume, self.failure);
        self.asm.ask(Question::Step(step).number(), self.failure);
        self.asm.go_to_answer();
        self.push(None, Handler::Shorten, again);
    }

    fn word_boundary(&mut self, wanted: bool, word: usize) {
        let [after_other, holds] = [(); 2].map(|()| self.asm.label());
        self.asm.load(Reading { backwards: true, ..UNIT }, after_other);
        self.jump_if_in(word, false, after_other);
        for (needs_word, end) in [(!wanted, Some(after_other)), (wanted, None)] {
            self.asm.load(UNIT, if needs_word { self.failure } else { holds });
            self.jump_if_in(word, !needs_word, self.failure);
            if let Some(end) = end {
                self.asm.jump(holds);
                self.asm.bind(end);
            }
        }
        self.asm.bind(holds);
    }

    /// Jumps unless what lies at the position is in `set`.
    fn jump_unless_next(&mut self, set: Ahead, label: Label) {
        if set != Ahead::ANYTHING {
            let passes: Label = self.asm.label();
            self.asm.load(UNIT, if set.end { passes } else { label });
            self.jump_if_ahead(set, false, label);
            self.asm.bind(passes);
        }
    }

    /// Jumps if the loaded character is in `set`, or with `inside` false, if it is not.
    fn jump_if_ahead(&mut self, set: Ahead, inside: bool, label: Label) {
        let (range, done) = (set.as_range(), self.asm.label());
        if self.is_wide && (set.others || range.is_none()) {
            self.asm.jump_if_within(0..=0xFF, false, if set.others == inside { label } else { done });
        }
        if let Some(range) = range {
            self.asm.jump_if_within(range, inside, label);
        } else {
            let table: Table = *self.tables.entry(set.latin1).or_insert_with(|| self.asm.table(set.bytes()));
            self.asm.jump_if_listed(table, inside, label);
        }
        self.asm.bind(done);
    }

    /// As [`Self::jump_if_ahead`], but it tells the characters beyond Latin-1 apart.
    fn jump_if_in(&mut self, atom: usize, inside: bool, label: Label) {
        let (set, done) = (&self.matcher.sets[atom], self.asm.label());
        if self.is_wide && set.ahead.others {
            let (narrow, (member, other)) = (self.asm.label(), if inside { (label, done) } else { (done, label) });
            self.asm.jump_if_within(0..=0xFF, true, narrow);
            match &set.beyond {
                Beyond::Ranges(ranges) if ranges.len() <= MOST_RANGES => {
                    ranges.iter().for_each(|range| self.asm.jump_if_within(range.clone(), true, member));
                    self.asm.jump(other);
                }
                _ => {
                    self.asm.ask(Question::Atom(atom).number(), other);
                    self.asm.jump(member);
                }
            }
            self.asm.bind(narrow);
        }
        self.jump_if_ahead(Ahead { others: false, ..set.ahead }, inside, label);
        self.asm.bind(done);
    }

    fn handlers(&mut self) {
        let asm: &mut Assembler = &mut self.asm;
        for (label, handler, then) in self.handlers.drain(..) {
            asm.bind(label);
            match handler {
                Handler::Resume => asm.pop(None),
                Handler::Restore { register, cleared } => {
                    asm.pop(Some(register));
                    asm.clear(cleared);
                }
                Handler::GiveBack { reading, exhausted } => {
                    asm.pop(None);
                    give_back(asm, reading, exhausted);
                }
                Handler::Shorten => {
                    asm.pop(Some(self.scratch));
                    asm.pop(None);
                }
            }
            if then == self.backtrack { asm.backtrack() } else { asm.jump(then) }
        }
        asm.bind(self.backtrack);
        asm.backtrack();
    }
}

/// Moves back by one character of a run, whose least end is the trail's last entry.
fn give_back(asm: &mut Assembler, reading: Reading, exhausted: Label) {
    let reading = Reading { backwards: true, ..reading };
    asm.jump_unless_after_top(exhausted);
    if reading.joins_pairs {
        asm.load(reading, exhausted);
    }
    asm.advance(reading);
}
