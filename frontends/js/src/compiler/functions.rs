//! Whole functions: prologues, parameters and hoisted declarations.

use std::sync::Arc;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::analysis::has_complex_parameters;
use super::emitter::{Emitter, FunctionState};
use super::patterns::Binding;
use super::scopes::*;
use super::{CompileError, TopLevel};
use crate::bytecode::{ChildId, CompareOp, FunctionKind, Instruction, Oddball, Reg, Template};

/// How a function takes its arguments.
#[derive(Clone, Copy, Default)]
pub struct Arity {
    pub parameters: usize,
    pub rest: bool,
}

impl Emitter<'_> {
    pub fn program(mut self, program: &Program, top: TopLevel) -> Result<Arc<Template>, CompileError> {
        let names = top.parameters;
        self.scopes.scopes[0].facts.simple_parameters = names.iter().map(|name| self.own_variable(name)).collect();
        let arity = Arity { parameters: names.len(), rest: false };
        let template = self.template(program.span, ScopeKind::Program, "", arity, |this| {
            // Both take effect before the first statement runs.
            if let Some(declaration) = program.body.iter().find(|statement| statement.is_module_declaration()) {
                return this.unsupported(declaration.span(), "`import` and `export`");
            }
            this.in_body_scope(program.span, |this| this.statements(&program.body));
        });
        self.error.map_or(Ok(template), Err)
    }

    /// Generates the function whose scope belongs to the node at `span`.
    fn template(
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
            strict: self.scopes.scopes[scope].strict,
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
        std::mem::replace(&mut self.function, outer.0).finish()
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
        self.function.template.functions.push(template);
        ChildId(self.function.template.functions.len() as u32 - 1)
    }

    /// Moves what the caller provides into the variables of the function's scope.
    fn prologue(&mut self, scope: ScopeId, arity: Arity, span: Span) {
        self.scope = scope;
        let kind = self.function.template.kind;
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
                !self.scopes.scopes[scope].facts.arguments_escape && !arity.rest;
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
        let is_callee = |&id: &VariableId| {
            self.scopes.variables[id].kind == VariableKind::OwnName || self.scopes.variables[id].name == CALLEE
        };
        provided
            .extend(self.scopes.scopes[scope].variables.iter().copied().filter(is_callee).map(|id| (id, Reg::CALLEE)));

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

    /// `refused` names the kind of function if it is outside the subset.
    fn with_parameters(
        &mut self,
        span: Span,
        name: &str,
        parameters: &FormalParameters,
        refused: Option<&str>,
        body: impl FnOnce(&mut Self),
    ) -> ChildId {
        let arity = Arity { parameters: parameters.items.len(), rest: parameters.rest.is_some() };
        self.child(span, ScopeKind::Function, name, arity, |this| {
            this.function.template.length =
                parameters.items.iter().take_while(|item| item.initializer.is_none()).count() as u16;
            if let Some(feature) = refused {
                return this.unsupported(span, feature);
            }
            if !has_complex_parameters(parameters) {
                return body(this);
            }
            for (item, register) in parameters.items.iter().zip(Reg::FIRST_PARAMETER.0..u16::MAX) {
                if let Some(default) = &item.initializer {
                    let name = item.pattern.get_binding_identifier().map_or("", |binding| binding.name.as_str());
                    this.apply_default(Reg(register), default, name);
                }
                this.bind_pattern(&item.pattern, Reg(register), Binding::Initialize);
            }
            if let (Some(rest), Some(register)) = (&parameters.rest, this.function.template.rest) {
                this.bind_pattern(&rest.rest.argument, register, Binding::Initialize);
            }
            this.in_body_scope(span, body);
        })
    }

    /// `name` is used if the function has none of its own.
    pub fn function_template(&mut self, function: &Function, name: &str) -> ChildId {
        let name = function.id.as_ref().map_or(name, |id| id.name.as_str());
        let refused = function.generator.then_some("generators").or(function.r#async.then_some("async functions"));
        self.with_parameters(function.span, name, &function.params, refused, |this| {
            function.body.iter().for_each(|body| this.statements(&body.statements));
        })
    }

    pub fn arrow_template(&mut self, arrow: &ArrowFunctionExpression, name: &str) -> ChildId {
        let refused = arrow.r#async.then_some("async functions");
        self.with_parameters(arrow.span, name, &arrow.params, refused, |this| match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => this.statements(&body.statements),
            body => {
                let result = this.operand(body.to_expression());
                this.return_now(result);
            }
        })
    }

    pub fn new_closure(&mut self, dst: Reg, function: ChildId) {
        self.emit(Instruction::NewClosure { dst, function, scope: self.scope_register() });
    }

    /// Creates the functions that `statements` declare, before any of them runs.
    pub fn hoist_functions(&mut self, statements: &[Statement]) {
        for statement in statements {
            if let Statement::FunctionDeclaration(function) = statement
                && let Some(id) = function.id.as_ref().and_then(|id| self.own_variable(&id.name))
            {
                let function = self.function_template(function, "");
                self.initialize_function(id, function);
            }
        }
    }
}
