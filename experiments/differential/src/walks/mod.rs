//! Loops over arrays, aimed at range-check elimination, as modules and as scripts.
//!
//! A function has loops with every kind of test and step, which read and write three arrays. It is called first with
//! arguments that keep most indices within bounds. Then one argument is moved, call by call, until something breaks. That
//! visits the very edge at which a test before a loop must begin to fail.

pub mod chains;
pub mod module;
pub mod script;

use crate::random::Random;

/// The arguments that are numbers, as the first calls have them. Some loops count from `z` instead of from 0.
const NUMBERS: [(&str, i32); 6] = [("n", 6), ("m", 3), ("k", 2), ("s", 2), ("z", 0), ("flag", 1)];
/// The arrays, with their first lengths.
const ARRAYS: [(&str, i32); 3] = [("a", 8), ("b", 30), ("c", 30)];
/// The two counters; one that follows them, and one that moves only now and then; a sum; and the last element read.
const LOCALS: [&str; 6] = ["i", "j", "p", "q", "sum", "u"];
/// How many iterations one call may make.
const FUEL: i32 = 120;

/// A number, or the length of an array, that starts at a value and moves by a step for so many calls.
#[derive(Clone, Copy)]
struct Sweep(&'static str, i32, i32, i32);

const SWEEPS: [Sweep; 14] = [
    Sweep("a", 8, -1, 9),
    Sweep("b", 30, -1, 31),
    Sweep("c", 30, -1, 31),
    Sweep("n", 6, 1, 28),
    Sweep("n", 6, -1, 9),
    Sweep("n", i32::MAX - 2, 1, 5),
    Sweep("k", 2, -1, 8),
    Sweep("k", 2, 1, 30),
    Sweep("m", 3, 1, 8),
    Sweep("m", 3, -1, 6),
    Sweep("s", 3, -1, 6),
    Sweep("s", i32::MAX - 8, 1, 10),
    Sweep("z", i32::MAX - 14, 1, 17),
    Sweep("z", i32::MIN + 6, -1, 9),
];

#[derive(Clone)]
enum Expression {
    Constant(i32),
    Variable(&'static str),
    Length(&'static str),
    Element(&'static str, Box<Expression>),
    /// With JavaScript's operator, `min` or `max`.
    Binary(Box<Expression>, &'static str, Box<Expression>),
    /// The same, but unsigned in a module.
    Unsigned(Box<Expression>, &'static str, Box<Expression>),
}

use Expression::{Constant, Element, Length, Variable};

impl Expression {
    fn with(self, operator: &'static str, other: Expression) -> Expression {
        Expression::Binary(self.into(), operator, other.into())
    }

    fn plus(self, constant: i32) -> Expression {
        if constant == 0 { self } else { self.with("+", Constant(constant)) }
    }
}

enum Statement {
    Set(&'static str, Expression),
    Store(&'static str, Expression, Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    /// Out of the loop with this counter.
    Break(&'static str),
    Continue(&'static str),
    Return,
    Shrink(&'static str),
    /// A call that throws now and then, which leaves the loop with this counter.
    Call(&'static str),
    /// Leaves the loop with this counter, or `all`, once the fuel is used up.
    Burn(&'static str),
    /// `next` runs after `body`, and `condition` is tested after that; and before the first iteration if `tests_first`.
    Loop {
        counter: &'static str,
        condition: Expression,
        tests_first: bool,
        body: Vec<Statement>,
        next: Vec<Statement>,
    },
}

/// A loop that is being written.
#[derive(Clone)]
struct Counter {
    name: &'static str,
    /// Its value, less `z` if it counts from that.
    position: Expression,
}

struct Generator {
    random: Random,
    counters: Vec<Counter>,
}

impl Generator {
    fn function(&mut self) -> Vec<Statement> {
        let loops: usize = self.random.pick(&[1, 1, 2]);
        let mut body: Vec<Statement> = (0..loops).flat_map(|_| self.walk()).collect();
        if loops == 2 && self.random.percent(60) {
            // The second loop counts on from where the first stopped, and nothing else reads the counters.
            let second: Option<Statement> = body.pop();
            body.truncate(body.len() - 2);
            if let Some(Statement::Loop { body, tests_first, .. }) = body.last_mut() {
                // With one way from here to there, no phi hides how the counter was computed.
                *tests_first = false;
                body.insert(0, Statement::Burn("all"));
                body.retain(|statement| !matches!(statement, Statement::Burn("i")));
            }
            body.extend(second.into_iter().chain(["i", "p"].map(|counter| Statement::Set(counter, Constant(0)))));
        }
        body
    }

    fn array(&mut self) -> &'static str {
        self.random.word("a b b c c")
    }

    fn compare(&mut self, left: Expression, operator: &'static str, right: Expression) -> Expression {
        match self.random.percent(25) {
            true => Expression::Unsigned(left.into(), operator, right.into()),
            false => left.with(operator, right),
        }
    }

    fn walk(&mut self) -> Vec<Statement> {
        let name: &str = ["i", "j"][self.counters.len()];
        let outer: Expression = self.counters.last().map_or(Constant(0), |outer| outer.position.clone());
        let mut low: Expression = self.random.pick(&[Constant(0), Constant(0), Constant(1), Variable("k"), outer]);
        let limit: Expression =
            self.random.pick(&[Variable("n"), Variable("n"), Variable("m"), Length("a"), Length("a")]);
        let mut high: Expression = limit.plus(self.random.pick(&[0, 0, -1, -1, -2]));
        let mut position: Expression = Variable(name);
        if self.random.percent(25) {
            [low, high] = [low, high].map(|end| end.with("+", Variable("z")));
            position = position.with("-", Variable("z"));
        }
        let stride: Option<i32> = self.random.weighted(&[(6, Some(1)), (2, Some(2)), (1, Some(3)), (2, None)]);
        let step: Expression = stride.map_or(Variable("s"), Constant);
        let (start, operator, bound, sign) = match self.random.percent(65) {
            true => (low, self.random.word("< < < <= !="), high, "+"),
            false => (high.plus(-1), self.random.word(">= >= > !="), low, "-"),
        };
        let is_short: bool =
            operator == "<" && matches!((&start, &bound, &step), (Constant(_), Length(_), Constant(_)));
        let mut condition: Expression = self.compare(Variable(name), operator, bound);
        self.counters.push(Counter { name, position });
        if self.random.percent(10) {
            condition = condition.with("&&", self.condition());
        }
        let mut body: Vec<Statement> = (0..1 + self.random.below(3)).flat_map(|_| self.statement(2)).collect();
        let mut next: Vec<Statement> = vec![Statement::Set(name, Variable(name).with(sign, step))];
        if self.random.percent(40) {
            let stride: Expression = self.random.pick(&[Constant(1), Constant(3), Variable("s"), Variable("m")]);
            next.push(Statement::Set("p", Variable("p").with(self.random.word("+ + + -"), stride)));
        }
        if !is_short {
            body.insert(0, Statement::Burn(name));
        }
        self.counters.pop();
        let tests_first: bool = self.random.percent(70);
        let again: Statement = Statement::Loop { counter: name, condition, tests_first, body, next };
        vec![Statement::Set("p", Variable("k")), Statement::Set(name, start), again]
    }

    fn innermost(&self) -> Counter {
        self.counters[self.counters.len() - 1].clone()
    }

    fn index(&mut self, array: &'static str) -> Expression {
        let (at, outer): (Expression, Expression) = (self.innermost().position, self.counters[0].position.clone());
        match self.random.below(24) {
            0..=6 => at.plus(self.random.pick(&[0, 0, 0, 1, 1, 2])),
            7 | 8 => at.with("+", Variable("k")),
            9 => Length(array).plus(-1).with("-", at),
            10 => Variable("n").with("-", at),
            11 => at.with("*", Constant(self.random.pick(&[2, 3]))).plus(self.random.pick(&[0, 1])),
            12 => outer.with("*", Variable("m")).with("+", at),
            13 => at.with("*", Variable(self.random.word("m s"))).with("+", outer),
            14 => at.with(self.random.word(">> <<"), Constant(1)),
            15 => self.value().with("&", self.random.pick(&[Constant(7), Constant(15), Variable("m")])),
            16 => at.plus(self.random.pick(&[-1, 0, 1])).with("%", Variable("n")),
            17 | 18 => Variable("p"),
            19 => Variable("q"),
            20 => {
                at.plus(self.random.pick(&[-1, 1])).with(self.random.word("min max"), Variable(self.random.word("n k")))
            }
            21 => at.with("*", outer),
            _ => self.random.pick(&[Variable("k"), Variable("n"), Constant(5), Variable("k").with("*", Variable("m"))]),
        }
    }

    fn element(&mut self) -> Expression {
        let array: &str = self.array();
        Element(array, self.index(array).into())
    }

    fn value(&mut self) -> Expression {
        if self.random.percent(60) { self.element() } else { Variable(self.random.word("i sum u k")) }
    }

    fn condition(&mut self) -> Expression {
        let at: Expression = self.innermost().position;
        match self.random.below(6) {
            0 => Variable("flag").with("!=", Constant(0)),
            1 => self
                .value()
                .with("&", Constant(self.random.pick(&[1, 3, 7])))
                .with(self.random.word("== !="), Constant(0)),
            2 => at.with("&", Constant(1)).with("!=", Constant(0)),
            _ => {
                let left: Expression = self.random.pick(&[
                    at.clone(),
                    at.clone(),
                    at.plus(1),
                    Variable("p"),
                    Variable("q"),
                    Variable("u"),
                ]);
                let right: Expression =
                    self.random.pick(&[Variable("k"), Variable("m"), Variable("n").plus(-1), Constant(4), Length("b")]);
                let operator: &str = self.random.word("< <= > >= == !=");
                self.compare(left, operator, right)
            }
        }
    }

    /// An access that only the condition before it keeps within bounds.
    fn sheltered(&mut self) -> Statement {
        let (at, array): (Expression, &str) = (self.innermost().position, self.array());
        let (left, operator, right, index): (Expression, &str, Expression, Expression) = match self.random.below(5) {
            0 => (at.clone(), self.random.word(">= >"), Variable("k"), at.with("-", Variable("k"))),
            1 => (at.clone(), "!=", Constant(0), at.plus(-1)),
            2 => (at.clone().plus(2), self.random.word("< <="), Length(array), at.plus(2)),
            3 => (at.clone(), "!=", Length("a").plus(-1), at.plus(1)),
            _ => (Variable("u"), "<", Variable("n"), Variable("u")),
        };
        Statement::If(self.compare(left, operator, right), vec![add(Element(array, index.into()))], Vec::new())
    }

    fn statement(&mut self, depth: usize) -> Vec<Statement> {
        let (inner, any): (&str, &str) = (self.innermost().name, self.random.pick(&self.counters).name);
        vec![match self.random.below(if depth == 0 { 14 } else { 34 }) {
            0..=4 => add(self.element()),
            5..=9 => {
                let array: &str = self.array();
                Statement::Store(array, self.index(array), self.value().with("&", Constant(31)))
            }
            10 => Statement::Set("u", self.element()),
            11 | 12 => Statement::Set("q", Variable("q").plus(self.random.pick(&[1, 1, 2]))),
            13..=15 => self.sheltered(),
            16..=20 => {
                let condition: Expression = self.condition();
                let then: Vec<Statement> =
                    (0..1 + self.random.below(2)).flat_map(|_| self.statement(depth - 1)).collect();
                Statement::If(
                    condition,
                    then,
                    if self.random.percent(30) { self.statement(depth - 1) } else { Vec::new() },
                )
            }
            21..=24 => {
                let (condition, mut then): (Expression, Vec<Statement>) = (self.condition(), self.statement(0));
                then.push(match self.random.below(6) {
                    0..=2 => Statement::Break(any),
                    3 | 4 => Statement::Continue(any),
                    _ => Statement::Return,
                });
                Statement::If(condition, then, Vec::new())
            }
            25 => Statement::If(self.condition(), vec![Statement::Shrink(self.array())], Vec::new()),
            26 => Statement::Call(inner),
            _ if self.counters.len() == 1 => return self.walk(),
            _ => add(self.element()),
        }]
    }
}

fn add(value: Expression) -> Statement {
    Statement::Set("sum", Variable("sum").with("*", Constant(3)).with("+", value).with("&", Constant(0xffff)))
}
