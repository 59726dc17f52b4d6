//! Whole functions: prologues, parameters and hoisted declarations.

use std::sync::Arc;

use oxc_ast::ast::*;
use oxc_span::Span;

use super::analysis::has_complex_parameters;
use super::emitter::{Emitter, FunctionState};
use super::patterns::Binding;
use super::scopes::*;
use super::{CompileError, Dialect, TopLevel};
use crate::bytecode::{ChildId, CompareOp, Coroutine, FunctionKind, Instruction, Oddball, Reg, Template};

/// How a function takes its arguments.
#[derive(Clone, Copy, Default)]
pub struct Arity {
    pub parameters: usize,
    pub rest: bool,
}

/// The function that `statement` declares, perhaps under labels.
pub fn declared_function<'s, 'a>(mut statement: &'s Statement<'a>) -> Option<&'s Function<'a>> {
    while let Statement::LabeledStatement(labelled) = statement {
        statement = &labelled.body;
    }
    if let Statement::FunctionDeclaration(function) = statement { Some(function) } else { None }
}

impl Emitter<'_> {
    pub fn program(mut self, program: &Program, top: TopLevel) -> Result<Arc<Template>, CompileError> {
        let names = top.parameters;
        self.scopes.module = (top.dialect == Dialect::Module).then(|| self.source.file.clone());
        self.scopes.scopes[0].facts.simple_parameters = names.iter().map(|name| self.own_variable(name)).collect();
        let arity = Arity { parameters: names.len(), rest: false };
        let template = self.template(program.span, ScopeKind::Program, "", arity, |this| {
            this.in_body_scope(program.span, |this| match top.dialect {
                Dialect::Module => this.module(&program.body),
                Dialect::Script | Dialect::CommonJs => this.statements(&program.body),
            });
        });
        self.error.map_or(Ok(template), Err)
    }

    /// Generates the function whose scope belongs to the node at `span`.
    pub fn template(
        &mut self,
        span: Span,
        kind: ScopeKind,
        name: &str,
        arity: Arity,
        body: impl FnOnce(&mut Self),
    ) -> Arc<Template> {
        let scope = self.scopes.by_node[&(span, kind)];
        let facts = &self.scopes.scopes[scope].facts;
        let mut function = FunctionState::default();
        function.template = Template {
            name: name.to_owned(),
            file: self.source.file.clone(),
            line: self.source.line_of(span.start),
            source: (self.source.text.clone(), span.start as usize..span.end as usize),
            kind: facts.kind,
            coroutine: facts.coroutine,
            strict: self.scopes.scopes[scope].strict,
            is_dynamic: self.source.is_dynamic,
            shows_callee: !self.scopes.scopes[scope].strict && !facts.has_parameter_scope,
            parameters: arity.parameters as u16,
            expected_properties: u16::try_from(facts.field_count).unwrap_or(u16::MAX),
            ..Template::default()
        };
        let outer = (std::mem::replace(&mut self.function, function), self.scope, self.offset);
        self.at(span);
        self.prologue(scope, arity, span);
        body(self);
        let result = self.temporary();
        self.load_oddball(result, Oddball::Undefined);
        self.offset = span.end.saturating_sub(1);
        self.return_now(result);
        (self.scope, self.offset) = (outer.1, outer.2);
        Arc::new(std::mem::replace(&mut self.function, outer.0).finish())
    }

    /// Generates a function inside the current one.
    pub fn child(
        &mut self,
        span: Span,
        kind: ScopeKind,
        name: &str,
        arity: Arity,
        body: impl FnOnce(&mut Self),
    ) -> ChildId {
        let template = self.template(span, kind, name, arity, body);
        self.add_child(template)
    }

    pub fn add_child(&mut self, template: Arc<Template>) -> ChildId {
        self.function.template.functions.push(template);
        ChildId(self.function.template.functions.len() as u32 - 1)
    }

    /// Makes `span` the text of the function that was generated last, as its `toString` gives it.
    pub fn set_source(&mut self, span: Span) {
        if let Some(template) = self.function.template.functions.last_mut().and_then(Arc::get_mut) {
            template.source.1 = span.start as usize..span.end as usize;
        }
    }

    /// Moves what the caller provides into the variables of the function's scope.
    fn prologue(&mut self, scope: ScopeId, arity: Arity, span: Span) {
        self.scope = scope;
        let (kind, is_coroutine) = (self.function.template.kind, self.function.template.coroutine.is_some());
        let incoming: Vec<Reg> = (0..arity.parameters + 2).map(|_| self.temporary()).collect();
        let parameters = self.scopes.scopes[scope].facts.simple_parameters.clone().unwrap_or_default();
        let mut provided: Vec<(VariableId, Reg)> =
            parameters.iter().copied().zip(incoming[2..].iter().copied()).collect();

        let arguments = self.own_variable(ARGUMENTS).filter(|&id| {
            kind != FunctionKind::Arrow
                && self.scopes.variables[id].kind == VariableKind::Initialized
                && !parameters.contains(&id)
        });
        if let Some(arguments) = arguments {
            let register = self.temporary();
            self.function.template.arguments = Some(register);
            self.function.template.arguments_are_only_read =
                !self.scopes.scopes[scope].facts.arguments_escape && !arity.rest && !is_coroutine;
            provided.push((arguments, register));
        }
        if arity.rest {
            self.function.template.rest = Some(self.temporary());
        }
        if let Some(id) = self.own_variable(NEW_TARGET) {
            let dst = if kind == FunctionKind::DerivedConstructor { Reg::THIS } else { self.temporary() };
            if dst != Reg::THIS {
                self.emit(Instruction::LoadNewTarget { dst });
            }
            provided.push((id, dst));
        }
        if let Some(id) = self.own_variable(THIS).filter(|_| kind != FunctionKind::DerivedConstructor) {
            if !self.function.template.strict {
                self.emit(Instruction::CoerceThis);
            }
            provided.push((id, Reg::THIS));
        }
        // A coroutine's body has a callee of its own.
        let callee: Reg = if is_coroutine { self.temporary() } else { Reg::CALLEE };
        self.copy(callee, Reg::CALLEE);
        let is_callee = |&id: &VariableId| {
            self.scopes.variables[id].kind == VariableKind::OwnName || self.scopes.variables[id].name == CALLEE
        };
        provided.extend(self.scopes.scopes[scope].variables.iter().copied().filter(is_callee).map(|id| (id, callee)));

        if let Some(arguments) = self.function.template.arguments {
            self.alias_parameters(&parameters, arguments);
        }
        // In reverse, since the last of two parameters with one name wins.
        for &(id, register) in provided.iter().rev() {
            if let storage @ Storage::Pending = &mut self.scopes.variables[id].storage {
                *storage = Storage::Register(register);
            }
        }
        let outer = self.temporary();
        self.emit(Instruction::LoadScope { dst: outer });
        self.enter_scope(scope, outer);
        for (id, register) in provided {
            if matches!(self.scopes.variables[id].storage, Storage::Slot(_)) {
                self.initialize(id, register);
            }
        }
        if kind == FunctionKind::BaseConstructor {
            self.define_fields(span);
        }
    }

    /// Replaces each aliased parameter by its holder: the array behind `arguments` if it was passed, or else one of its
    /// own.
    fn alias_parameters(&mut self, parameters: &[VariableId], arguments: Reg) {
        if parameters.iter().all(|&id| self.scopes.variables[id].alias.is_none()) {
            return;
        }
        self.with_temporaries(|this| {
            let (shared, length, name, slot) =
                (this.temporary(), this.temporary(), this.string("length"), this.property_slot());
            this.emit(Instruction::MapArguments { dst: shared, src: arguments });
            this.emit(Instruction::GetProperty { dst: length, object: shared, name, slot });
            for (&id, index) in parameters.iter().zip(0..u16::MAX - 2) {
                // Of two parameters with one name, the first is neither.
                if this.scopes.variables[id].alias != Some(index.into()) {
                    continue;
                }
                let (dst, missing, end) = (Reg::FIRST_PARAMETER.plus(index), this.label(), this.label());
                let position = this.with_temporaries(|this| this.integer(index.into()));
                this.jump_if_compare(CompareOp::Less, false, position, length, missing);
                this.copy(dst, shared);
                this.jump(end);
                this.bind(missing);
                this.emit(Instruction::NewArray { dst, first: Reg::FIRST_PARAMETER, count: index + 1 });
                this.bind(end);
            }
        });
    }

    /// Enters a body's own scope, where a `var` starts with the value of the parameter that it repeats.
    fn in_body_scope(&mut self, span: Span, body: impl FnOnce(&mut Self)) {
        let function = self.scope;
        self.in_scope(span, ScopeKind::Body, |this| {
            for id in this.scopes.scopes[this.scope].variables.clone() {
                let variable = &this.scopes.variables[id];
                if let Some(&parameter) = this.scopes.scopes[function].names.get(&variable.name)
                    && variable.kind == VariableKind::Var
                    && this.scopes.variables[parameter].kind != VariableKind::OwnName
                {
                    this.scopes.variables[id].repeatedly_written = true;
                    this.initialize_with(id, |this, dst| this.load_storage(dst, parameter));
                }
            }
            body(this);
        });
    }

    fn with_parameters(
        &mut self,
        span: Span,
        name: &str,
        parameters: &FormalParameters,
        body: &dyn Fn(&mut Self),
    ) -> ChildId {
        let arity = Arity { parameters: parameters.items.len(), rest: parameters.rest.is_some() };
        self.child(span, ScopeKind::Function, name, arity, |this| {
            this.function.template.length =
                parameters.items.iter().take_while(|item| item.initializer.is_none()).count() as u16;
            let (rest, coroutine) = (this.function.template.rest, this.function.template.coroutine);
            let bind = |this: &mut Self| this.bind_parameters(parameters, rest);
            let run = |this: &mut Self| match has_complex_parameters(parameters) {
                true => this.in_body_scope(span, body),
                false => body(this),
            };
            match coroutine {
                // What its parameters throw rejects its promise.
                Some(Coroutine::Async) => this.coroutine(Coroutine::Async, |this| {
                    bind(this);
                    run(this);
                }),
                Some(generator) => {
                    bind(this);
                    this.coroutine(generator, run);
                }
                None => {
                    bind(this);
                    run(this);
                }
            }
        })
    }

    /// Plain names need nothing, since they are the registers in which the arguments arrive.
    fn bind_parameters(&mut self, parameters: &FormalParameters, rest: Option<Reg>) {
        if !has_complex_parameters(parameters) {
            return;
        }
        for (item, register) in parameters.items.iter().zip(Reg::FIRST_PARAMETER.0..u16::MAX) {
            if let Some(default) = &item.initializer {
                let name = item.pattern.get_binding_identifier().map_or("", |binding| binding.name.as_str());
                self.apply_default(Reg(register), default, name);
            }
            self.bind_pattern(&item.pattern, Reg(register), Binding::Initialize);
        }
        if let Some((rest, register)) = parameters.rest.as_ref().zip(rest) {
            self.bind_pattern(&rest.rest.argument, register, Binding::Initialize);
        }
    }

    /// `name` is used if the function has none of its own.
    pub fn function_template(&mut self, function: &Function, name: &str) -> ChildId {
        let name = function.id.as_ref().map_or(name, |id| id.name.as_str());
        self.with_parameters(function.span, name, &function.params, &|this| {
            function.body.iter().for_each(|body| this.statements(&body.statements));
        })
    }

    pub fn arrow_template(&mut self, arrow: &ArrowFunctionExpression, name: &str) -> ChildId {
        self.with_parameters(arrow.span, name, &arrow.params, &|this| match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => this.statements(&body.statements),
            body => {
                let result = this.operand(body.to_expression());
                this.return_now(result);
            }
        })
    }

    pub fn new_closure(&mut self, dst: Reg, function: ChildId) {
        let coroutine: Option<Coroutine> = self.function.template.functions[function.index()].coroutine;
        self.emit(Instruction::NewClosure { dst, function, scope: self.scope_register(), coroutine });
    }

    /// Creates the functions that `statements` declare, before any of them runs.
    pub fn hoist_functions(&mut self, statements: &[Statement]) {
        for statement in statements {
            if let Some(function) = declared_function(statement)
                && let Some(id) = function.id.as_ref().and_then(|id| self.own_variable(&id.name))
            {
                let function = self.function_template(function, "");
                self.initialize_function(id, function);
            }
        }
    }
}
