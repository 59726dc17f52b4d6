//! Walks the tree for its scopes, their declarations, and every use of a variable.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;

use rustc_hash::FxHashMap;

use super::private;
use super::resolution::{Mode, Target, Use};
use super::scopes::*;
use super::{Dialect, TopLevel};
use crate::bytecode::FunctionKind;

pub fn analyse(program: &Program, top: TopLevel) -> Scopes {
    let mut analysis = Analysis {
        scopes: Scopes::default(),
        current: 0,
        loops: 0,
        uses: vec![],
        block_functions: vec![],
        private_names: vec![],
    };
    let facts = FunctionFacts { kind: FunctionKind::Script, ..FunctionFacts::default() };
    analysis.in_function(program.span, ScopeKind::Program, facts, |this| {
        this.scopes.scopes[0].strict = top.dialect == Dialect::Module || program.has_use_strict_directive();
        for name in top.parameters {
            this.declare_hidden(name);
        }
        this.in_scope(program.span, ScopeKind::Body, |this| this.visit_statements(&program.body));
    });
    let Analysis { mut scopes, uses, block_functions, .. } = analysis;
    scopes.resolve_all(uses, &block_functions, top);
    scopes
}

/// Whether a function's body has a scope of its own, which its parameters' expressions do not see.
pub fn has_complex_parameters(parameters: &FormalParameters) -> bool {
    parameters.rest.is_some()
        || parameters.items.iter().any(|item| item.initializer.is_some() || !item.pattern.is_binding_identifier())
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

struct Analysis {
    scopes: Scopes,
    current: ScopeId,
    loops: u32,
    uses: Vec<Use>,
    /// Sloppy function declarations in blocks, with their offsets.
    block_functions: Vec<(VariableId, u32)>,
    /// The private members of each enclosing class, innermost last.
    private_names: Vec<FxHashMap<String, PrivateMember>>,
}

impl Analysis {
    fn in_scope(&mut self, span: Span, kind: ScopeKind, visit: impl FnOnce(&mut Self)) {
        let outer = self.current;
        let fresh = self.scopes.scopes.len();
        self.current = *self.scopes.by_node.entry((span, kind)).or_insert(fresh);
        if self.current == fresh {
            let parent = self.scopes.scopes.get(outer);
            let scope = Scope {
                kind,
                parent: parent.map(|_| outer),
                function: parent.map_or(0, |parent| parent.function),
                strict: parent.is_some_and(|parent| parent.strict),
                names: Default::default(),
                variables: Vec::new(),
                slots: 0,
                register: None,
                facts: FunctionFacts::default(),
            };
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

    fn function(&mut self, function: &Function, facts: FunctionFacts) {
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
            self.visit_formal_parameters(parameters);
            self.in_scope(span, ScopeKind::Body, body);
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
        let facts = &self.scopes.scopes[self.scopes.receiver_function(self.current)].facts;
        if facts.kind == FunctionKind::DerivedConstructor {
            if let Some(fields) = facts.fields {
                self.record(Target::Variable(fields), span, Mode::Read);
            }
            [THIS, CALLEE, NEW_TARGET].into_iter().for_each(|name| self.read(name, span));
        }
    }

    /// Visits `expression`, noting `mode` if it is `arguments`.
    fn visit_as(&mut self, expression: &Expression, mode: Mode) {
        if expression.is_specific_id(ARGUMENTS) {
            self.record(Target::Name(ARGUMENTS.to_owned()), expression.span(), mode);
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
            AstKind::IdentifierReference(identifier) => self.read(&identifier.name, identifier.span),
            AstKind::ThisExpression(this) => self.read(THIS, this.span),
            AstKind::NewTarget(target) => self.read(NEW_TARGET, target.span),
            AstKind::AssignmentTargetPropertyIdentifier(target) => self.write(&target.binding.name, target.span),
            AstKind::Super(keyword) => {
                self.read(THIS, keyword.span);
                if let Some(home) = self.scopes.scopes[self.scopes.receiver_function(self.current)].facts.home {
                    self.record(Target::Variable(home), keyword.span, Mode::Read);
                }
            }
            _ => {}
        }
    }

    fn visit_private_identifier(&mut self, id: &PrivateIdentifier<'a>) {
        let declared = self.private_names.iter().rev().find_map(|members| members.get(id.name.as_str()));
        let Some(&member) = declared else { return };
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
            None if call.callee.is_super() => self.super_call(call.span),
            None => self.visit_expression(&call.callee),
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
        let facts = FunctionFacts { kind: FunctionKind::Arrow, ..FunctionFacts::default() };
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
            let members = this.declare_private_members(class);
            this.private_names.push(members);
            this.class_members(class);
            this.private_names.pop();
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
        self.for_each(statement.span, &statement.left, &statement.right, &statement.body);
    }
}
