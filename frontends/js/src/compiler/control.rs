//! Abrupt exits: `break`, `continue`, `return` and exceptions, and the clean-ups that they pass through.

use oxc_ast::ast::TryStatement;
use oxc_span::Span;

use super::emitter::{Emitter, Label};
use super::patterns::Binding;
use super::scopes::{ScopeKind, THIS};
use crate::bytecode::*;

/// A statement that encloses the code being generated.
pub enum Control {
    /// `implicit` if a jump without a label comes here.
    Target { kind: JumpKind, labels: Vec<String>, implicit: bool, target: Label },
    /// A `finally` or an open iterator. Each exit through it stops at its own label, with any result in `value`.
    Cleanup { value: Reg, exits: Vec<(Exit, Label)> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JumpKind {
    Break,
    Continue,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// To the [`Control::Target`] at this depth.
    Jump(usize),
    Return(Reg),
}

/// Code that has been generated under a clean-up, and the ways out of it.
pub struct Guarded {
    pub start: Pc,
    pub end: Pc,
    pub value: Reg,
    pub exits: Vec<(Exit, Label)>,
}

impl Emitter<'_> {
    /// Generates `body`, from which a jump of `kind` goes to just after it.
    pub fn with_target(
        &mut self,
        kind: JumpKind,
        labels: &[String],
        implicit: bool,
        body: impl FnOnce(&mut Self, Label),
    ) {
        let target = self.label();
        self.function.controls.push(Control::Target { kind, labels: labels.to_vec(), implicit, target });
        body(self, target);
        self.function.controls.pop();
        self.bind(target);
    }

    pub fn jump_statement(&mut self, wanted: JumpKind, label: Option<&str>) {
        let depth = self.function.controls.iter().rposition(|control| match control {
            Control::Target { kind, labels, implicit, .. } if *kind == wanted => {
                label.map_or(*implicit, |label| labels.iter().any(|own| own == label))
            }
            _ => false,
        });
        self.exit(Exit::Jump(depth.expect("the early errors include jumps without a target")));
    }

    /// Goes to the innermost clean-up on the way out, or else all the way.
    pub fn exit(&mut self, exit: Exit) {
        let floor = if let Exit::Jump(depth) = exit { depth } else { 0 };
        let fresh = self.label();
        let controls = &mut self.function.controls[floor..];
        let cleanup = controls.iter().rposition(|control| matches!(control, Control::Cleanup { .. }));
        match (controls.get_mut(cleanup.unwrap_or(0)), exit) {
            (Some(Control::Cleanup { value, exits }), _) => {
                let value = *value;
                let onward = if let Exit::Return(_) = exit { Exit::Return(value) } else { exit };
                let label = exits.iter().find(|(known, _)| *known == onward).map_or(fresh, |&(_, label)| label);
                if label == fresh {
                    exits.push((onward, label));
                }
                if let Exit::Return(result) = exit {
                    self.copy(value, result);
                }
                self.jump(label);
            }
            (_, Exit::Return(result)) => self.return_now(result),
            (Some(&mut Control::Target { target, .. }), _) => self.jump(target),
            (None, Exit::Jump(_)) => unreachable!("a jump's target encloses it"),
        }
    }

    /// Returns, with no clean-up left to run.
    pub fn return_now(&mut self, src: Reg) {
        if self.function.template.kind != FunctionKind::DerivedConstructor {
            return self.emit(Instruction::Return { src });
        }
        let (implicit, object) = (self.label(), self.label());
        self.jump_if(Test::Undefined, true, src, implicit);
        self.jump_if(Test::Object, true, src, object);
        self.throw_error(ErrorKind::Type, "Derived constructors may only return object or undefined");
        self.bind(object);
        self.emit(Instruction::Return { src });
        self.bind(implicit);
        let src = self.variable_operand(THIS, Span::empty(self.offset));
        self.emit(Instruction::Return { src });
    }

    pub fn guard(&mut self, body: impl FnOnce(&mut Self)) -> Guarded {
        let (value, start) = (self.temporary(), self.pc());
        self.function.controls.push(Control::Cleanup { value, exits: Vec::new() });
        body(self);
        let Some(Control::Cleanup { exits, .. }) = self.function.controls.pop() else { unreachable!("controls nest") };
        Guarded { start, end: self.pc(), value, exits }
    }

    /// Sends the exceptions of `start..end` to the next instruction.
    pub fn catch_here(&mut self, start: Pc, end: Pc, exception: Reg, closes: Option<Reg>) {
        let target = self.pc();
        self.function.template.handlers.push(Handler { start, end, target, exception, closes });
    }

    /// Generates `body`, closing the iterator `state` on every abrupt way out of it.
    pub fn closing_iterator(&mut self, state: Reg, body: impl FnOnce(&mut Self)) {
        let (guarded, after) = (self.guard(body), self.label());
        self.jump(after);
        self.catch_here(guarded.start, guarded.end, guarded.value, Some(state));
        self.emit(Instruction::IteratorClose { state, quiet: true });
        self.emit(Instruction::Throw { src: guarded.value });
        for (exit, label) in guarded.exits {
            self.bind(label);
            self.emit(Instruction::IteratorClose { state, quiet: false });
            self.exit(exit);
        }
        self.bind(after);
    }

    /// The finaliser is generated once. A token says how to go on after it: 0 normally, 1 by throwing, and higher
    /// numbers by the exits.
    pub fn try_statement(&mut self, statement: &TryStatement) {
        let Some(finalizer) = &statement.finalizer else { return self.try_without_finalizer(statement) };
        let (token, start) = (self.temporary(), self.label());
        let guarded = self.guard(|this| this.try_catch(statement));
        let enter = |this: &mut Self, value: i32| {
            this.emit(Instruction::LoadInt { dst: token, value });
            this.jump(start);
        };
        self.load_oddball(guarded.value, Oddball::Undefined);
        enter(self, 0);
        self.catch_here(guarded.start, guarded.end, guarded.value, None);
        enter(self, 1);
        for (&(exit, label), value) in guarded.exits.iter().zip(2..) {
            self.bind(label);
            if exit != Exit::Return(guarded.value) {
                self.load_oddball(guarded.value, Oddball::Undefined);
            }
            enter(self, value);
        }
        self.bind(start);
        self.keeping_completion(|this| this.block(finalizer));
        for (exit, value) in [None].into_iter().chain(guarded.exits.iter().map(|&(exit, _)| Some(exit))).zip(1..) {
            let (expected, other) = (self.integer(value), self.label());
            self.jump_if_compare(CompareOp::StrictEqual, false, token, expected, other);
            match exit {
                Some(exit) => self.exit(exit),
                None => self.emit(Instruction::Throw { src: guarded.value }),
            }
            self.bind(other);
        }
    }

    /// The checks on a derived constructor's result can throw, which its own handlers must not see. So its exits are
    /// generated after the statement.
    fn try_without_finalizer(&mut self, statement: &TryStatement) {
        if self.function.template.kind != FunctionKind::DerivedConstructor {
            return self.try_catch(statement);
        }
        let (guarded, after) = (self.guard(|this| this.try_catch(statement)), self.label());
        self.jump(after);
        for (exit, label) in guarded.exits {
            self.bind(label);
            self.exit(exit);
        }
        self.bind(after);
    }

    fn try_catch(&mut self, statement: &TryStatement) {
        let start = self.pc();
        self.block(&statement.block);
        let Some(clause) = &statement.handler else { return };
        let (end, after, exception) = (self.pc(), self.label(), self.temporary());
        self.jump(after);
        self.catch_here(start, end, exception, None);
        self.clear_completion();
        self.in_scope(clause.span, ScopeKind::Block, |this| {
            clause
                .param
                .iter()
                .for_each(|parameter| this.bind_pattern(&parameter.pattern, exception, Binding::Initialize));
            this.block(&clause.body);
        });
        self.bind(after);
    }
}
