//! Walks the tree for its scopes, their declarations, and every use of a variable.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;

use rustc_hash::FxHashMap;

use super::modules::{DEFAULT, default_variable};
use super::private;
use super::resolution::{Mode, Target, Use};
use super::scopes::*;
use super::{Dialect, TopLevel};
use crate::bytecode::{Coroutine, FunctionKind};

/// The offset and the message of an early error.
type Complaint = (u32, String);

pub fn analyse(program: &Program, top: TopLevel) -> Result<Scopes, Complaint> {
    let mut analysis = Analysis::default();
    let facts = FunctionFacts { kind: FunctionKind::Script, ..FunctionFacts::default() };
    analysis.in_function(program.span, ScopeKind::Program, facts, |this| {
        this.scopes.scopes[0].strict = top.dialect == Dialect::Module || program.has_use_strict_directive();
        for name in top.parameters {
            this.declare_hidden(name);
        }
        this.in_scope(program.span, ScopeKind::Body, |this| {
            this.scopes.scopes[this.current].is_global = top.is_global;
            this.visit_statements(&program.body);
        });
    });
    analysis.hoist_block_functions();
    if top.is_global {
        analysis.scopes.make_global(top);
    }
    analysis.finish()
}

/// Analyses the text of an `eval` within `outer`, the last of which is its caller's scope, if it has one. If it
/// `is_function`, that does not see its own name.
pub fn analyse_dynamic(program: &Program, outer: Scopes, is_function: bool) -> Result<Scopes, Complaint> {
    let (top, caller) = (outer.scopes.len(), outer.scopes.len().checked_sub(1));
    let mut analysis = Analysis { scopes: outer, current: caller.unwrap_or(0), caller, ..Analysis::default() };
    let kind: FunctionKind = caller.map_or(FunctionKind::Script, |_| FunctionKind::Arrow);
    let strict: bool = program.has_use_strict_directive();
    analysis.in_function(program.span, ScopeKind::Program, FunctionFacts { kind, ..Default::default() }, |this| {
        (this.scopes.scopes[top].strict, this.scopes.scopes[top].injects) = (strict, !strict);
        this.in_scope(program.span, ScopeKind::Body, |this| {
            this.scopes.scopes[this.current].injects = !strict;
            this.visit_statements(&program.body);
        });
    });
    if is_function {
        analysis.scopes.scopes[top + 2].facts.own_name = None;
    }
    analysis.hoist_block_functions();
    if !strict {
        let clash = |name: String| (0, format!("Identifier '{name}' has already been declared"));
        analysis.scopes.inject(top + 1).map_err(clash)?;
    }
    analysis.finish()
}

/// Whether a function's body has a scope of its own, which its parameters' expressions do not see.
pub fn has_complex_parameters(parameters: &FormalParameters) -> bool {
    parameters.rest.is_some()
        || parameters.items.iter().any(|item| item.initializer.is_some() || !item.pattern.is_binding_identifier())
}

/// Whether `call` is a direct `eval`, if the name turns out to be the standard function's.
pub fn may_be_direct_eval(call: &CallExpression) -> bool {
    call.callee.is_specific_id("eval") && !call.optional
}

/// The fields of a class, static or not.
pub fn fields<'c, 'a>(class: &'c Class<'a>) -> impl Iterator<Item = &'c PropertyDefinition<'a>> {
    class.body.body.iter().filter_map(|element| match element {
        ClassElement::PropertyDefinition(field) => Some(&**field),
        _ => None,
    })
}

pub fn constructor_kind(class: &Class) -> FunctionKind {
    if class.heritage.is_some() { FunctionKind::DerivedConstructor } else { FunctionKind::BaseConstructor }
}

#[derive(Default)]
struct Analysis {
    scopes: Scopes,
    current: ScopeId,
    loops: u32,
    uses: Vec<Use>,
    /// Sloppy function declarations in blocks, with their offsets.
    block_functions: Vec<(VariableId, u32)>,
    /// The scopes that have a direct `eval`.
    eval_sites: Vec<ScopeId>,
    /// For the text of a direct `eval`: the scope of the call.
    caller: Option<ScopeId>,
    complaint: Option<Complaint>,
}

impl Analysis {
    fn hoist_block_functions(&mut self) {
        let hoist = |&(function, offset): &(VariableId, u32)| self.scopes.hoist_block_function(function, offset);
        self.uses.extend(self.block_functions.iter().filter_map(hoist));
    }

    fn finish(mut self) -> Result<Scopes, Complaint> {
        self.scopes.resolve_all(&self.uses, &self.eval_sites);
        self.complaint.map_or(Ok(self.scopes), Err)
    }

    /// A module becomes async by using `await` at its top level. Any other function that may use it is so already.
    fn note_await(&mut self) {
        let function: ScopeId = self.scopes.scopes[self.current].function;
        self.scopes.scopes[function].facts.coroutine.get_or_insert(Coroutine::Async);
    }

    /// The function whose `this` the current code sees.
    fn receiver(&self) -> &Scope {
        &self.scopes.scopes[self.scopes.receiver_function(self.current)]
    }

    /// Refuses what the parser could not judge, since it depends on where a direct `eval` stands.
    fn refuse_if(&mut self, span: Span, what: &str, is_misplaced: impl FnOnce(&Scope) -> bool) {
        if self.caller.is_some() && is_misplaced(self.receiver()) {
            self.complaint.get_or_insert_with(|| (span.start, format!("'{what}' is not allowed here")));
        }
    }

    fn direct_eval(&mut self, span: Span) {
        self.eval_sites.push(self.current);
        [THIS, ARGUMENTS].into_iter().for_each(|name| self.read(name, span));
        if self.receiver().facts.kind != FunctionKind::Script {
            self.read(NEW_TARGET, span);
        }
        self.super_call(span);
        if !self.scopes.scopes[self.current].strict
            && let Some(target) = self.scopes.injection_target(self.current)
        {
            self.scopes.declare_object(target);
        }
    }

    fn in_scope(&mut self, span: Span, kind: ScopeKind, visit: impl FnOnce(&mut Self)) {
        let outer = self.current;
        let fresh = self.scopes.scopes.len();
        self.current = *self.scopes.by_node.entry((span, kind)).or_insert(fresh);
        if self.current == fresh {
            let parent = self.scopes.scopes.get(outer);
            let (function, strict) = parent.map_or((0, false), |parent| (parent.function, parent.strict));
            let scope = Scope::new(kind, parent.map(|_| outer), function, strict);
            self.scopes.scopes.push(scope);
        }
        visit(self);
        self.current = outer;
    }

    fn in_function(&mut self, span: Span, kind: ScopeKind, facts: FunctionFacts, visit: impl FnOnce(&mut Self)) {
        let loops = std::mem::take(&mut self.loops);
        self.in_scope(span, kind, |this| {
            if facts.kind == FunctionKind::DerivedConstructor {
                this.scopes.declare(this.current, THIS, VariableKind::Const, u32::MAX);
            }
            if let Some(fields) = facts.fields {
                this.record(Target::Variable(fields), span, Mode::Read);
            }
            if matches!(facts.kind, FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor) {
                this.read(THIS, span);
            }
            let scope = &mut this.scopes.scopes[this.current];
            (scope.function, scope.facts) = (this.current, facts);
            visit(this);
        });
        self.loops = loops;
    }

    fn in_loop(&mut self, visit: impl FnOnce(&mut Self)) {
        self.loops += 1;
        visit(self);
        self.loops -= 1;
    }

    fn record(&mut self, target: Target, span: Span, mode: Mode) {
        self.uses.push(Use { target, scope: self.current, offset: span.start, mode });
    }

    fn read(&mut self, name: &str, span: Span) {
        self.record(Target::Name(name.to_owned()), span, Mode::Read);
    }

    fn write(&mut self, name: &str, span: Span) {
        self.record(Target::Name(name.to_owned()), span, Mode::Write { in_loop: self.loops > 0 });
    }

    fn declare_hidden(&mut self, name: &str) -> VariableId {
        self.scopes.declare(self.current, name, VariableKind::Initialized, 0)
    }

    fn declare_pattern(&mut self, pattern: &BindingPattern, kind: VariableKind, initialized_at: u32) {
        for binding in pattern.get_binding_identifiers() {
            self.scopes.declare(self.current, &binding.name, kind, initialized_at);
        }
    }

    /// `assigned_until` is the end of the head of a `for`-`in` or `for`-`of` that assigns the declared names.
    fn declaration(&mut self, declaration: &VariableDeclaration, assigned_until: Option<u32>) {
        for declarator in &declaration.declarations {
            let end = assigned_until.unwrap_or(declarator.span.end);
            match declaration.kind {
                VariableDeclarationKind::Var => {
                    for binding in declarator.id.get_binding_identifiers() {
                        self.scopes.declare(self.scopes.var_scope(self.current), &binding.name, VariableKind::Var, 0);
                        if declarator.init.is_some() || assigned_until.is_some() {
                            self.write(&binding.name, binding.span);
                        }
                    }
                }
                VariableDeclarationKind::Let => self.declare_pattern(&declarator.id, VariableKind::Let, end),
                _ => self.declare_pattern(&declarator.id, VariableKind::Const, end),
            }
            self.visit_variable_declarator(declarator);
        }
    }

    fn for_each<'a>(&mut self, span: Span, left: &ForStatementLeft<'a>, right: &Expression<'a>, body: &Statement<'a>) {
        self.in_scope(span, ScopeKind::Block, |this| {
            this.visit_expression(right);
            this.in_loop(|this| {
                match left {
                    ForStatementLeft::VariableDeclaration(names) => this.declaration(names, Some(right.span().end)),
                    _ => this.visit_for_statement_left(left),
                }
                this.visit_statement(body);
            });
        });
    }

    fn function(&mut self, function: &Function, mut facts: FunctionFacts) {
        facts.coroutine = Coroutine::of(function.r#async, function.generator);
        facts.kind = facts.coroutine.map_or(facts.kind, |_| FunctionKind::Method);
        self.in_function(function.span, ScopeKind::Function, facts, |this| {
            this.scopes.scopes[this.current].strict |= function.has_use_strict_directive();
            this.parameters_and_body(function.span, &function.params, |this| {
                function.body.iter().for_each(|body| this.visit_function_body(body));
            });
        });
    }

    fn parameters_and_body(&mut self, span: Span, parameters: &FormalParameters, body: impl FnOnce(&mut Self)) {
        if has_complex_parameters(parameters) {
            for item in &parameters.items {
                self.declare_pattern(&item.pattern, VariableKind::Let, item.span.end);
            }
            if let Some(rest) = &parameters.rest {
                self.declare_pattern(&rest.rest.argument, VariableKind::Let, rest.span.end);
            }
            self.scopes.scopes[self.current].facts.has_parameter_scope = true;
            self.visit_formal_parameters(parameters);
            self.in_scope(span, ScopeKind::Body, body);
            // A `var` of that name starts as the object.
            let inner: ScopeId = self.scopes.by_node[&(span, ScopeKind::Body)];
            if self.scopes.scopes[inner].names.contains_key(ARGUMENTS) {
                self.read(ARGUMENTS, span);
            }
        } else {
            let names = parameters.items.iter().filter_map(|item| item.pattern.get_binding_identifier());
            let variables = names.map(|binding| self.declare_hidden(&binding.name)).collect();
            self.scopes.scopes[self.current].facts.simple_parameters = Some(variables);
            body(self);
        }
    }

    fn declare_private_members(&mut self, class: &Class) -> FxHashMap<String, PrivateMember> {
        let mut members: FxHashMap<String, PrivateMember> = FxHashMap::default();
        for element in &class.body.body {
            let Some(PropertyKey::PrivateIdentifier(id)) = element.property_key() else { continue };
            let kind: Option<MethodDefinitionKind> = element.method_definition_kind();
            let own = self.declare_hidden(&private::variable_name(kind.map_or("", private::role), id));
            let key = kind.map_or(own, |_| self.declare_hidden(if element.r#static() { STATIC_BRAND } else { BRAND }));
            let member = members.entry(id.name.to_string()).or_insert(PrivateMember {
                key,
                method: None,
                getter: None,
                setter: None,
            });
            match kind {
                None => {}
                Some(MethodDefinitionKind::Get) => member.getter = Some(own),
                Some(MethodDefinitionKind::Set) => member.setter = Some(own),
                Some(MethodDefinitionKind::Method | MethodDefinitionKind::Constructor) => member.method = Some(own),
            }
        }
        members
    }

    fn class_members(&mut self, class: &Class) {
        let (home, static_home) = (self.declare_hidden(HOME), self.declare_hidden(STATIC_HOME));
        let method = |is_static: bool| {
            let home = Some(if is_static { static_home } else { home });
            FunctionFacts { kind: FunctionKind::Method, home, ..FunctionFacts::default() }
        };
        let brand: Option<VariableId> = self.scopes.scopes[self.current].names.get(BRAND).copied();
        if let Some(brand) = brand {
            self.in_function(class.span, ScopeKind::Fields, method(false), |this| {
                this.record(Target::Variable(brand), class.span, Mode::Read)
            });
        }
        let field_count = fields(class).filter(|field| !field.r#static).count() + usize::from(brand.is_some());
        let fields = (field_count > 0).then(|| self.declare_hidden(FIELDS));
        let constructor = || FunctionFacts { kind: constructor_kind(class), fields, field_count, ..method(false) };
        self.in_function(class.span, ScopeKind::DefaultConstructor, constructor(), |this| this.super_call(class.span));
        for element in &class.body.body {
            match element {
                ClassElement::MethodDefinition(definition) => {
                    self.visit_property_key(&definition.key);
                    let is_constructor = definition.kind == MethodDefinitionKind::Constructor;
                    self.function(
                        &definition.value,
                        if is_constructor { constructor() } else { method(definition.r#static) },
                    );
                }
                ClassElement::PropertyDefinition(field) => {
                    self.visit_property_key(&field.key);
                    let key = field.computed.then(|| self.declare_hidden(&computed_key_name(field.span)));
                    let kind = if field.r#static { ScopeKind::Statics } else { ScopeKind::Fields };
                    self.in_function(class.span, kind, method(field.r#static), |this| {
                        key.into_iter().for_each(|key| this.record(Target::Variable(key), field.span, Mode::Read));
                        if let PropertyKey::PrivateIdentifier(id) = &field.key {
                            this.visit_private_identifier(id);
                        }
                        field.value.iter().for_each(|value| this.visit_expression(value));
                    });
                }
                ClassElement::StaticBlock(block) => {
                    self.in_function(class.span, ScopeKind::Statics, method(true), |this| {
                        this.in_scope(block.span, ScopeKind::Body, |this| this.visit_statements(&block.body));
                    })
                }
                _ => {}
            }
        }
    }

    fn super_call(&mut self, span: Span) {
        let facts = &self.receiver().facts;
        if facts.kind == FunctionKind::DerivedConstructor {
            if let Some(fields) = facts.fields {
                self.record(Target::Variable(fields), span, Mode::Read);
            }
            [THIS, CALLEE, NEW_TARGET].into_iter().for_each(|name| self.read(name, span));
        }
    }

    fn identifier(&mut self, name: &str, span: Span, mode: Mode) {
        if name == ARGUMENTS {
            self.refuse_if(span, name, |receiver| matches!(receiver.kind, ScopeKind::Fields | ScopeKind::Statics));
        }
        self.record(Target::Name(name.to_owned()), span, mode);
    }

    /// Visits `expression`, noting `mode` if it is `arguments`.
    fn visit_as(&mut self, expression: &Expression, mode: Mode) {
        if expression.is_specific_id(ARGUMENTS) {
            self.identifier(ARGUMENTS, expression.span(), mode);
        } else {
            self.visit_expression(expression);
        }
    }

    /// Visits a member that is written, deleted or called, so that its object is more than inspected.
    fn visit_exposed(&mut self, member: &MemberExpression) {
        self.visit_expression(member.object());
        match member {
            MemberExpression::ComputedMemberExpression(computed) => self.visit_expression(&computed.expression),
            MemberExpression::PrivateFieldExpression(private) => self.visit_private_identifier(&private.field),
            MemberExpression::StaticMemberExpression(_) => {}
        }
    }
}

impl<'a> Visit<'a> for Analysis {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::IdentifierReference(identifier) => self.identifier(&identifier.name, identifier.span, Mode::Read),
            AstKind::AwaitExpression(_) => self.note_await(),
            AstKind::ImportDeclaration(import) => {
                for specifier in import.specifiers.iter().flatten() {
                    self.scopes.declare(self.current, &specifier.local().name, VariableKind::Const, 0);
                }
            }
            AstKind::ExportDefaultDeclaration(export) if default_variable(export) == DEFAULT => {
                self.scopes.declare(self.current, DEFAULT, VariableKind::Let, export.span.end);
            }
            AstKind::ThisExpression(this) => self.read(THIS, this.span),
            AstKind::NewTarget(target) => {
                self.refuse_if(target.span, NEW_TARGET, |receiver| receiver.facts.kind == FunctionKind::Script);
                self.read(NEW_TARGET, target.span);
            }
            AstKind::AssignmentTargetPropertyIdentifier(target) => self.write(&target.binding.name, target.span),
            AstKind::Super(keyword) => {
                self.refuse_if(keyword.span, "super", |receiver| receiver.facts.home.is_none());
                self.read(THIS, keyword.span);
                if let Some(home) = self.receiver().facts.home {
                    self.record(Target::Variable(home), keyword.span, Mode::Read);
                }
            }
            _ => {}
        }
    }

    fn visit_private_identifier(&mut self, id: &PrivateIdentifier<'a>) {
        let declared = |scope: ScopeId| self.scopes.scopes[scope].private_names.get(id.name.as_str()).copied();
        let declared: Option<PrivateMember> = self.scopes.chain(self.current).find_map(declared);
        let Some(member) = declared else { return self.refuse_if(id.span, &format!("#{}", id.name), |_| true) };
        self.scopes.private_members.insert(id.span.start, member);
        for variable in member.functions().chain([member.key]) {
            self.record(Target::Variable(variable), id.span, Mode::Read);
        }
    }

    fn visit_simple_assignment_target(&mut self, target: &SimpleAssignmentTarget<'a>) {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(identifier) = target {
            self.write(&identifier.name, identifier.span);
        } else if let Some(member) = target.as_member_expression() {
            self.visit_exposed(member);
        }
    }

    fn visit_unary_expression(&mut self, unary: &UnaryExpression<'a>) {
        match unary.argument.as_member_expression() {
            Some(member) if unary.operator.is_delete() => self.visit_exposed(member),
            _ => self.visit_expression(&unary.argument),
        }
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        let is_length = member.property.name == "length" && !member.optional;
        self.visit_as(&member.object, if is_length { Mode::Inspect } else { Mode::Read });
    }

    fn visit_computed_member_expression(&mut self, member: &ComputedMemberExpression<'a>) {
        let is_index = !member.optional && !member.expression.is_string_literal();
        self.visit_as(&member.object, if is_index { Mode::Inspect } else { Mode::Read });
        self.visit_expression(&member.expression);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let member = call.callee.as_member_expression();
        match member {
            Some(member) => self.visit_exposed(member),
            None if call.callee.is_super() => {
                self.refuse_if(call.span, "super", |receiver| receiver.facts.kind != FunctionKind::DerivedConstructor);
                self.super_call(call.span);
            }
            None => self.visit_expression(&call.callee),
        }
        if may_be_direct_eval(call) {
            self.direct_eval(call.span);
        }
        let method = member.and_then(MemberExpression::static_property_name);
        let lent = member.and_then(|member| member.object().as_member_expression()?.static_property_name());
        let is_plain = call.arguments.iter().all(|argument| !argument.is_spread());
        for (position, argument) in call.arguments.iter().enumerate() {
            let mode = match (lent, method, position) {
                (_, Some("apply"), 1) if is_plain && call.arguments.len() == 2 => Mode::Inspect,
                (Some("slice"), Some("call"), 0) => Mode::Copy,
                _ => Mode::Read,
            };
            match argument.as_expression() {
                Some(expression) => self.visit_as(expression, mode),
                None => self.visit_argument(argument),
            }
        }
    }

    fn visit_tagged_template_expression(&mut self, tagged: &TaggedTemplateExpression<'a>) {
        match tagged.tag.as_member_expression() {
            Some(member) => self.visit_exposed(member),
            None => self.visit_expression(&tagged.tag),
        }
        self.visit_expressions(&tagged.quasi.expressions);
    }

    fn visit_with_statement(&mut self, with: &WithStatement<'a>) {
        self.visit_expression(&with.object);
        self.in_scope(with.span, ScopeKind::With, |this| {
            this.scopes.declare_object(this.current);
            this.visit_statement(&with.body);
        });
    }

    fn visit_if_statement(&mut self, statement: &IfStatement<'a>) {
        self.visit_expression(&statement.test);
        for branch in [&statement.consequent].into_iter().chain(&statement.alternate) {
            match branch {
                Statement::FunctionDeclaration(function) => {
                    self.in_scope(function.span, ScopeKind::Block, |this| this.visit_statement(branch));
                }
                _ => self.visit_statement(branch),
            }
        }
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        self.declaration(declaration, None);
    }

    fn visit_function(&mut self, function: &Function<'a>, _: ScopeFlags) {
        let mut facts = FunctionFacts { hoisted: function.is_declaration(), ..FunctionFacts::default() };
        match &function.id {
            Some(id) if facts.hoisted => {
                let earlier: Option<VariableId> = self.scopes.scopes[self.current].names.get(id.name.as_str()).copied();
                let variable = self.declare_hidden(&id.name);
                // It may replace a parameter, which shows in `arguments`.
                if earlier.is_some()
                    && self.scopes.scopes[self.current]
                        .facts
                        .simple_parameters
                        .as_ref()
                        .is_some_and(|all| all.contains(&variable))
                {
                    self.write(&id.name, id.span);
                }
                let scope = &self.scopes.scopes[self.current];
                let is_plain: bool = !function.generator && !function.r#async;
                if is_plain && !scope.strict && self.scopes.var_scope(self.current) != self.current {
                    self.block_functions.push((variable, function.span.start));
                }
            }
            id => facts.own_name = id.as_ref().map(|id| id.name.to_string()),
        }
        self.function(function, facts);
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        let coroutine: Option<Coroutine> = Coroutine::of(arrow.r#async, false);
        let facts = FunctionFacts { kind: FunctionKind::Arrow, coroutine, ..FunctionFacts::default() };
        self.in_function(arrow.span, ScopeKind::Function, facts, |this| {
            this.scopes.scopes[this.current].strict |= arrow.has_use_strict_directive();
            this.parameters_and_body(arrow.span, &arrow.params, |this| this.visit_arrow_function_body(&arrow.body));
        });
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        if let Some(id) = class.id.as_ref().filter(|_| class.is_declaration()) {
            self.scopes.declare(self.current, &id.name, VariableKind::Let, class.span.end);
        }
        self.in_scope(class.span, ScopeKind::Home, |this| {
            this.scopes.scopes[this.current].strict = true;
            if let Some(id) = &class.id {
                this.scopes.declare(this.current, &id.name, VariableKind::Const, class.span.end);
            }
            class.heritage.iter().for_each(|heritage| this.visit_expression(&heritage.expression));
            this.scopes.scopes[this.current].private_names = this.declare_private_members(class);
            this.class_members(class);
        });
    }

    fn visit_object_expression(&mut self, object: &ObjectExpression<'a>) {
        self.in_scope(object.span, ScopeKind::Home, |this| {
            let home = Some(this.declare_hidden(HOME));
            for member in &object.properties {
                if let ObjectPropertyKind::ObjectProperty(property) = member
                    && let Expression::FunctionExpression(function) = &property.value
                    && (property.method || property.kind != PropertyKind::Init)
                {
                    this.visit_property_key(&property.key);
                    this.function(function, FunctionFacts { kind: FunctionKind::Method, home, ..Default::default() });
                } else {
                    this.visit_object_property_kind(member);
                }
            }
        });
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.in_scope(block.span, ScopeKind::Block, |this| this.visit_statements(&block.body));
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause<'a>) {
        self.in_scope(clause.span, ScopeKind::Block, |this| {
            if let Some(parameter) = &clause.param {
                let is_name = parameter.pattern.is_binding_identifier();
                let kind = if is_name { VariableKind::Caught } else { VariableKind::Let };
                this.declare_pattern(&parameter.pattern, kind, parameter.span.end);
            }
            walk::walk_catch_clause(this, clause);
        });
    }

    fn visit_switch_statement(&mut self, switch: &SwitchStatement<'a>) {
        self.visit_expression(&switch.discriminant);
        self.in_scope(switch.span, ScopeKind::Switch, |this| this.visit_switch_cases(&switch.cases));
    }

    fn visit_while_statement(&mut self, statement: &WhileStatement<'a>) {
        self.in_loop(|this| walk::walk_while_statement(this, statement));
    }

    fn visit_do_while_statement(&mut self, statement: &DoWhileStatement<'a>) {
        self.in_loop(|this| walk::walk_do_while_statement(this, statement));
    }

    fn visit_for_statement(&mut self, statement: &ForStatement<'a>) {
        self.in_scope(statement.span, ScopeKind::Block, |this| {
            this.in_loop(|this| walk::walk_for_statement(this, statement))
        });
    }

    fn visit_for_in_statement(&mut self, statement: &ForInStatement<'a>) {
        self.for_each(statement.span, &statement.left, &statement.right, &statement.body);
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        if statement.r#await {
            self.note_await();
        }
        self.for_each(statement.span, &statement.left, &statement.right, &statement.body);
    }
}
