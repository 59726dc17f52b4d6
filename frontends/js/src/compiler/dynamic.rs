//! The texts that a program gives to `eval` and `Function`.

use std::sync::Arc;

use oxc_ast::ast::{Expression, Program, Statement};

use super::emitter::Emitter;
use super::functions::Arity;
use super::scopes::{ScopeKind, Scopes};
use super::{CompileError, Dialect, Environment, Source, analysis, with_enough_stack, with_program};
use crate::bytecode::{Instruction, Oddball, Template};

/// What a text is to be compiled as. The template is a function without parameters that gives its value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Dynamic {
    /// Its closure is over the innermost heap scope of the caller.
    DirectEval(Environment),
    /// It is called with the global object as `this`.
    IndirectEval,
    /// One function in parentheses, which does not see its own name. The brace of its body is at this offset.
    Function { body: usize },
}

/// The parser does not know where a direct `eval` stands, so these complaints are left to the analysis.
const CONTEXTUAL: &[&str] = &[
    "'super' can only be referenced",
    "Super calls are not permitted",
    "Unexpected new.target",
    "Private identifier '#",
    "Private field '#",
];

/// Compiles `text`, with up to `spare_stack` bytes of the caller's stack.
pub fn compile_dynamic(text: &str, form: &Dynamic, spare_stack: usize) -> Result<Arc<Template>, CompileError> {
    let environment = if let Dynamic::DirectEval(environment) = form { Some(environment) } else { None };
    let inherits_strictness: bool = environment.is_some_and(Environment::is_strict);
    let mut source = match text.strip_prefix("#!") {
        _ if !inherits_strictness => Source::new(text, "[eval]"),
        Some(comment) => Source::new(&format!("'use strict';//{comment}"), "[eval]"),
        None => Source::new(&format!("'use strict';{text}"), "[eval]"),
    };
    source.is_dynamic = true;
    with_enough_stack(&source, spare_stack, &|| {
        with_program(&source, Dialect::Script, environment.map_or(&[], |_| CONTEXTUAL), &|program| {
            if matches!(form, Dynamic::Function { body } if !is_one_function(program, *body)) {
                return Err(source.error(0, "The parameters or the body of the function are not complete"));
            }
            let outer: Scopes = environment.map(Environment::import).unwrap_or_default();
            let scopes = analysis::analyse_dynamic(program, outer, matches!(form, Dynamic::Function { .. }));
            let scopes = scopes.map_err(|(offset, message)| source.error(offset, message))?;
            Emitter::new(&source, scopes).dynamic_program(program, inherits_strictness.into())
        })
    })
}

/// Whether neither the parameters nor the body have reached beyond their own brackets.
fn is_one_function(program: &Program, body: usize) -> bool {
    matches!(&program.body[..], [Statement::ExpressionStatement(only)]
        if matches!(&only.expression, Expression::FunctionExpression(function)
            if function.body.as_ref().is_some_and(|own| own.span.start as usize == body)))
}

impl Emitter<'_> {
    /// The first `added` directives are not the program's own.
    fn dynamic_program(mut self, program: &Program, added: usize) -> Result<Arc<Template>, CompileError> {
        let template = self.template(program.span, ScopeKind::Program, "eval", Arity::default(), |this| {
            let dst = this.undefined();
            if let Some(last) = program.directives[added..].last() {
                let constant = this.string_literal(&last.expression.value, last.expression.lone_surrogates);
                this.emit(Instruction::LoadConstant { dst, constant });
            }
            this.function.completion = Some(dst);
            this.in_scope(program.span, ScopeKind::Body, |this| this.statements(&program.body));
            this.return_now(dst);
        });
        self.error.map_or(Ok(template), Err)
    }

    /// Starts a statement whose value is `undefined` unless one within it gives another.
    pub fn clear_completion(&mut self) {
        self.function.completion.into_iter().for_each(|dst| self.load_oddball(dst, Oddball::Undefined));
    }

    /// Generates a finaliser, whose value counts only if it jumps away.
    pub fn keeping_completion(&mut self, generate: impl FnOnce(&mut Self)) {
        let Some(completion) = self.function.completion else { return generate(self) };
        let saved = self.temporary();
        self.copy(saved, completion);
        self.clear_completion();
        generate(self);
        self.copy(completion, saved);
    }
}
