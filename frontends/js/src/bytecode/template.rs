//! The immutable part of a function, which all of its closures share.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ConstantId, Coroutine, Instruction, Pc, Reg};
use crate::Environment;

/// A compiled function or script.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Template {
    /// The function's `name`; empty if it has none.
    pub name: String,
    /// The file that it came from.
    #[serde(with = "crate::portable::shared")]
    pub file: Arc<str>,
    /// The line on which it starts, from 1.
    pub line: u32,
    /// The text of the whole file, and this function's bytes in it, for `toString`.
    #[serde(with = "crate::portable::range_alone")]
    pub source: (Arc<str>, std::ops::Range<usize>),
    pub kind: FunctionKind,
    /// What a call of it starts, if it is a generator or an async function.
    pub coroutine: Option<Coroutine>,
    /// It is the body of such a function.
    pub is_resumed: bool,
    pub strict: bool,
    /// It is part of a text that was given to `eval` or `Function`.
    pub is_dynamic: bool,
    /// It is one of the [loops](crate::array_loops) that stand in for builtins.
    pub is_builtin: bool,
    /// Its `arguments.callee` can be read: it is sloppy, and its parameters are plain names.
    pub shows_callee: bool,
    /// The function's `length`.
    pub length: u16,
    /// How many arguments arrive in registers. A rest parameter is not one of them.
    pub parameters: u16,
    /// The size of the frame.
    pub registers: u16,
    /// On entry, this register receives an `arguments` object, which does not alias the parameters yet.
    pub arguments: Option<Reg>,
    /// On entry, this register receives an array of the arguments beyond `parameters`.
    pub rest: Option<Reg>,
    /// The `arguments` object stays in its register, and is used only in `arguments.length`, in reading
    /// `arguments[i]`, and in `f.apply(x, arguments)`. The optimiser then need not create it.
    pub arguments_are_only_read: bool,
    /// How many distinct `this.name = ...` and class fields it has: a guess at the size of what it constructs.
    pub expected_properties: u16,
    pub code: Vec<Instruction>,
    pub constants: Vec<Constant>,
    /// The names of the globals that it uses.
    pub globals: Vec<String>,
    /// The functions directly inside it.
    #[serde(skip)]
    pub functions: Vec<Arc<Template>>,
    /// What each of its direct `eval`s sees.
    #[serde(skip)]
    pub environments: Vec<Environment>,
    /// The keys of each object literal: distinct strings, none an array index.
    pub literals: Vec<Vec<ConstantId>>,
    pub cases: Vec<Cases>,
    /// In the order of their targets, so inner handlers come before those around them.
    pub handlers: Vec<Handler>,
    /// Where the source line changes, in order.
    pub lines: Vec<(Pc, u32)>,
    /// Where the column changes, in order. Columns count bytes, from 1.
    #[serde(skip)]
    pub columns: Vec<(Pc, u32)>,
    /// If it is the top level of an ECMAScript module.
    #[serde(skip)]
    pub interface: Option<Box<crate::modules::Interface>>,
    pub slots: SlotCounts,
}

impl Template {
    /// The handler for an exception that the instruction at `pc` throws.
    pub fn handler_at(&self, pc: Pc) -> Option<&Handler> {
        self.handlers.iter().find(|handler| handler.covers(self, pc))
    }

    /// Whether it looks at `new.target` although it may be called without `new`. Only the runtime can pass it then.
    pub fn reads_optional_new_target(&self) -> bool {
        self.kind != FunctionKind::BaseConstructor && matches!(self.code[0], Instruction::LoadNewTarget { .. })
    }

    /// The source line of the instruction at `pc`.
    pub fn line_at(&self, pc: Pc) -> u32 {
        let after = self.lines.partition_point(|&(start, _)| start <= pc);
        after.checked_sub(1).map_or(self.line, |entry| self.lines[entry].1)
    }

    /// The source column of the instruction at `pc`.
    pub fn column_at(&self, pc: Pc) -> u32 {
        let after = self.columns.partition_point(|&(start, _)| start <= pc);
        after.checked_sub(1).map_or(1, |entry| self.columns[entry].1)
    }
}

/// How a function may be entered.
///
/// Under `new`, a `Normal` function or `BaseConstructor` gets a fresh object in register 1, whose prototype is
/// `new.target.prototype`; it never changes that register, which is the result unless it returns an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FunctionKind {
    /// The top level of a file. It is called once, with the global object as `this`, or as a module function.
    Script,
    /// Callable and constructible, with a `prototype` property.
    #[default]
    Normal,
    /// Only callable; it ignores register 1.
    Arrow,
    /// Only callable: methods, accessors, field initialisers, generators and async functions.
    Method,
    /// Only constructible.
    BaseConstructor,
    /// Only constructible. Register 1 holds `new.target`, and it always returns an object.
    DerivedConstructor,
}

/// An entry of the constant pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constant {
    Number(#[serde(with = "crate::portable::bits")] f64),
    /// Decimal digits.
    BigInt(Box<str>),
    /// UTF-16 code units.
    String(Box<[u16]>),
    /// The array that the tag of a template gets.
    Strings(Box<[TemplatePart]>),
}

/// The text between two expressions of a tagged template. Both are earlier constants.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TemplatePart {
    /// `None` if it has a malformed escape.
    pub cooked: Option<ConstantId>,
    pub raw: ConstantId,
}

/// The integers with which a `switch` starts.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cases {
    /// Each in ascending order, with the number of the first test for it.
    pub sorted: Vec<(i32, u32)>,
    pub tests: u32,
}

impl Cases {
    /// Where the test with this number starts, given the position of the `SkipCases`.
    #[inline]
    pub fn position(skip: Pc, test: u32) -> Pc {
        Pc(skip.0 + 1 + 2 * test)
    }

    /// The number of the first test that `number` passes, or else of all of them.
    #[inline]
    pub fn test_for(&self, number: f64) -> u32 {
        let found: Option<usize> = self.sorted.binary_search_by_key(&(number as i32), |&(value, _)| value).ok();
        found
            .map(|at| self.sorted[at])
            .filter(|&(value, _)| f64::from(value) == number)
            .map_or(self.tests, |case| case.1)
    }
}

/// An exception thrown in `start..end` goes to `target`, with the exception in `exception`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handler {
    pub start: Pc,
    pub end: Pc,
    pub target: Pc,
    pub exception: Reg,
    /// The iterator that it is there to close. One that throws is not closed, so its own steps pass the handler by.
    pub closes: Option<Reg>,
}

impl Handler {
    /// Whether it takes the exceptions of the instruction at `pc` that no inner handler does.
    pub fn covers(&self, template: &Template, pc: Pc) -> bool {
        let steps = |iterator: Reg| matches!(template.code[pc.index()], Instruction::IteratorNext { state, .. } if state == iterator);
        (self.start..self.end).contains(&pc) && !self.closes.is_some_and(steps)
    }
}

/// How many feedback slots of each kind a function has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotCounts {
    pub types: u32,
    pub properties: u32,
    pub elements: u32,
    pub calls: u32,
}
