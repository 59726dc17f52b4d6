//! Statements.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::control::{Exit, JumpKind};
use super::emitter::{Emitter, Label};
use super::functions::declared_function;
use super::literals::number_value;
use super::patterns::Binding;
use super::scopes::ScopeKind;
use crate::bytecode::{Cases, CasesId, CompareOp, Instruction, Oddball, Reg, Test};

/// Fewer cases are as quickly tried in turn.
const FEWEST_SKIPPED: usize = 4;

/// The value of a literal that is evaluated by one `LoadInt`.
fn small_integer(expression: &Expression) -> Option<i32> {
    let number: f64 = match expression {
        Expression::NumericLiteral(literal) => number_value(literal),
        Expression::UnaryExpression(unary) if unary.operator == UnaryOperator::UnaryNegation => {
            let Expression::NumericLiteral(literal) = &unary.argument else { return None };
            -number_value(literal)
        }
        _ => return None,
    };
    (f64::from(number as i32).to_bits() == number.to_bits()).then_some(number as i32)
}

impl Emitter<'_> {
    pub fn statements(&mut self, statements: &[Statement]) {
        self.hoist_functions(statements);
        statements.iter().for_each(|statement| self.list_item(statement));
    }

    pub fn block(&mut self, block: &BlockStatement) {
        self.in_scope(block.span, ScopeKind::Block, |this| this.statements(&block.body));
    }

    fn list_item(&mut self, statement: &Statement) {
        let Some(function) = declared_function(statement) else { return self.statement(statement) };
        if let (Some(&outer), Some(id)) = (self.scopes.block_functions.get(&function.span.start), &function.id) {
            self.initialize_with(outer, |this, dst| this.read_declared(dst, &id.name, id.span));
        }
    }

    pub fn statement(&mut self, statement: &Statement) {
        self.with_temporaries(|this| this.labelled(statement, Vec::new()));
    }

    fn labelled(&mut self, statement: &Statement, mut labels: Vec<String>) {
        use Statement::{IfStatement, SwitchStatement, TryStatement, WithStatement};
        self.at(statement.span());
        if statement.is_iteration_statement()
            || matches!(statement, IfStatement(_) | SwitchStatement(_) | TryStatement(_) | WithStatement(_))
        {
            self.clear_completion();
        }
        match statement {
            Statement::LabeledStatement(labelled) => {
                labels.push(labelled.label.name.to_string());
                self.labelled(&labelled.body, labels);
            }
            Statement::SwitchStatement(switch) => {
                self.with_target(JumpKind::Break, &labels, true, |this, end| this.switch(switch, end));
            }
            _ if statement.is_iteration_statement() => {
                self.with_target(JumpKind::Break, &labels, true, |this, end| this.iteration(statement, &labels, end));
            }
            _ if labels.is_empty() => self.plain_statement(statement),
            _ => self.with_target(JumpKind::Break, &labels, false, |this, _| this.plain_statement(statement)),
        }
    }

    fn plain_statement(&mut self, statement: &Statement) {
        match statement {
            Statement::EmptyStatement(_) | Statement::DebuggerStatement(_) => {}
            Statement::BlockStatement(block) => self.block(block),
            Statement::ExpressionStatement(statement) => match self.function.completion {
                Some(completion) => self.overwrite(completion, &statement.expression, ""),
                None => self.effect(&statement.expression),
            },
            Statement::VariableDeclaration(declaration) => self.declaration(declaration),
            Statement::ClassDeclaration(class) => {
                let dst = self.temporary();
                self.class(dst, class, "", None);
                if let Some(id) = class.id.as_ref().and_then(|id| self.own_variable(&id.name)) {
                    self.initialize(id, dst);
                }
            }
            Statement::IfStatement(statement) => {
                let (otherwise, end) = (self.label(), self.label());
                self.branch(&statement.test, false, otherwise);
                self.statement(&statement.consequent);
                if statement.alternate.is_some() {
                    self.jump(end);
                }
                self.bind(otherwise);
                statement.alternate.iter().for_each(|alternate| self.statement(alternate));
                self.bind(end);
            }
            Statement::BreakStatement(jump) => {
                self.jump_statement(JumpKind::Break, jump.label.as_ref().map(|label| label.name.as_str()));
            }
            Statement::ContinueStatement(jump) => {
                self.jump_statement(JumpKind::Continue, jump.label.as_ref().map(|label| label.name.as_str()));
            }
            Statement::ReturnStatement(statement) => {
                let result = match &statement.argument {
                    Some(argument) => self.returned(argument),
                    None => self.undefined(),
                };
                self.exit(Exit::Return(result));
            }
            Statement::ThrowStatement(statement) => {
                let src = self.operand(&statement.argument);
                self.at(statement.span);
                self.emit(Instruction::Throw { src });
            }
            Statement::TryStatement(statement) => self.try_statement(statement),
            Statement::WithStatement(with) => self.with_statement(with),
            // The branch of an `if`, which is as if in a block.
            Statement::FunctionDeclaration(function) => {
                self.in_scope(function.span, ScopeKind::Block, |this| this.statements(std::slice::from_ref(statement)));
            }
            _ => self.refuse("Cannot use import or export outside a module".into()),
        }
    }

    /// A new register that holds `undefined`.
    pub fn undefined(&mut self) -> Reg {
        let dst = self.temporary();
        self.load_oddball(dst, Oddball::Undefined);
        dst
    }

    pub fn declaration(&mut self, declaration: &VariableDeclaration) {
        if declaration.kind.is_using() {
            return self.unsupported(declaration.span, "`using` declarations");
        }
        let binding = Binding::of(declaration);
        for declarator in &declaration.declarations {
            self.with_temporaries(|this| match (&declarator.id, &declarator.init, binding) {
                (_, None, Binding::Assign) => {}
                (BindingPattern::BindingIdentifier(id), Some(value), Binding::Assign) => {
                    let place = this.name_place(&id.name, id.span);
                    this.assign_name(place, value);
                }
                (BindingPattern::BindingIdentifier(id), Some(value), Binding::Initialize) => {
                    let variable = this.own_variable(&id.name).expect("a lexical declaration is in its own scope");
                    this.initialize_with(variable, |this, dst| this.overwrite(dst, value, &id.name));
                }
                (pattern, value, _) => {
                    let src = match value {
                        Some(value) => this.fresh(value),
                        None => this.undefined(),
                    };
                    this.bind_pattern(pattern, src, binding);
                }
            });
        }
    }

    fn loop_body(&mut self, body: &Statement, labels: &[String]) {
        self.with_target(JumpKind::Continue, labels, true, |this, _| this.statement(body));
    }

    fn iteration(&mut self, statement: &Statement, labels: &[String], end: Label) {
        match statement {
            Statement::WhileStatement(statement) => self.repeat(|this| {
                this.branch(&statement.test, false, end);
                this.loop_body(&statement.body, labels);
            }),
            Statement::DoWhileStatement(statement) => self.repeat(|this| {
                this.loop_body(&statement.body, labels);
                this.branch(&statement.test, false, end);
            }),
            Statement::ForStatement(statement) => {
                self.in_scope(statement.span, ScopeKind::Block, |this| this.for_loop(statement, labels, end));
            }
            Statement::ForInStatement(statement) => self.for_in(statement, labels, end),
            Statement::ForOfStatement(statement) if !statement.r#await => {
                let source = self.iterated(statement.span, &statement.right);
                let (state, value) = (self.open_iterator(source), self.temporary());
                self.repeat(|this| {
                    this.next_or(value, state, end);
                    this.closing_iterator(state, |this| {
                        this.for_each_body(statement.span, &statement.left, value, &statement.body, labels);
                    });
                });
            }
            Statement::ForOfStatement(statement) => {
                let source = self.iterated(statement.span, &statement.right);
                self.for_await(source, end, |this, value| {
                    this.for_each_body(statement.span, &statement.left, value, &statement.body, labels);
                });
            }
            _ => unreachable!("it is a loop"),
        }
    }

    fn for_loop(&mut self, statement: &ForStatement, labels: &[String], end: Label) {
        match &statement.init {
            Some(ForStatementInit::VariableDeclaration(declaration)) => self.declaration(declaration),
            Some(init) => self.effect(init.to_expression()),
            None => {}
        }
        self.renew_bindings();
        self.repeat(|this| {
            statement.test.iter().for_each(|test| this.branch(test, false, end));
            this.loop_body(&statement.body, labels);
            this.renew_bindings();
            statement.update.iter().for_each(|update| this.effect(update));
        });
    }

    /// Closures keep the `let` bindings of their own iteration.
    fn renew_bindings(&mut self) {
        let (slots, scope) = (self.scopes.scopes[self.scope].slots, self.scope_register());
        if slots > 0 {
            self.emit(Instruction::CloneScope { dst: scope, src: scope, slots });
        }
    }

    fn for_in(&mut self, statement: &ForInStatement, labels: &[String], end: Label) {
        if let ForStatementLeft::VariableDeclaration(declaration) = &statement.left
            && declaration.kind.is_var()
        {
            // Sloppy code may give the name a first value.
            self.declaration(declaration);
        }
        let (object, key) = (self.iterated(statement.span, &statement.right), self.temporary());
        let (state, _, present) = (self.temporary(), self.temporary(), self.temporary());
        self.emit(Instruction::EnumerateKeys { dst: state, src: object });
        self.start_at(state, 0);
        self.repeat(|this| {
            let (visit, skip) = (this.label(), this.label());
            this.next_or(key, state, end);
            // A property that has been deleted meanwhile is not visited.
            this.jump_if(Test::Object, false, object, visit);
            this.emit(Instruction::In { dst: present, key, object, is_operator: false });
            this.jump_if(Test::Truthy, false, present, skip);
            this.bind(visit);
            this.for_each_body(statement.span, &statement.left, key, &statement.body, labels);
            this.bind(skip);
        });
    }

    /// Evaluates what a loop iterates over, where the loop's own variables exist but are uninitialised.
    fn iterated(&mut self, span: Span, source: &Expression) -> Reg {
        let dst = self.temporary();
        self.in_scope(span, ScopeKind::Block, |this| {
            this.expression(dst, source);
            this.forget_registers();
        });
        dst
    }

    fn for_each_body(&mut self, span: Span, left: &ForStatementLeft, value: Reg, body: &Statement, labels: &[String]) {
        self.in_scope(span, ScopeKind::Block, |this| {
            match left {
                ForStatementLeft::VariableDeclaration(declaration) => match &declaration.declarations[..] {
                    [only] if !declaration.kind.is_using() => {
                        this.bind_pattern(&only.id, value, Binding::of(declaration));
                    }
                    _ => this.unsupported(declaration.span, "`using` declarations"),
                },
                _ => this.assign_target(left.to_assignment_target(), value),
            }
            this.loop_body(body, labels);
        });
    }

    fn skip_cases(&mut self, src: Reg, switch: &SwitchStatement) {
        let values = switch.cases.iter().filter_map(|case| case.test.as_ref()).map_while(small_integer);
        let mut sorted: Vec<(i32, u32)> = values.zip(0..).collect();
        if sorted.len() >= FEWEST_SKIPPED {
            let (tests, cases) = (sorted.len() as u32, CasesId(self.function.template.cases.len() as u32));
            sorted.sort_unstable();
            sorted.dedup_by_key(|&mut (value, _)| value);
            self.function.template.cases.push(Cases { sorted, tests });
            let slot = self.type_slot();
            self.emit(Instruction::SkipCases { src, cases, slot });
        }
    }

    fn switch(&mut self, switch: &SwitchStatement, end: Label) {
        let value = self.fresh(&switch.discriminant);
        self.in_scope(switch.span, ScopeKind::Switch, |this| {
            switch.cases.iter().for_each(|case| this.hoist_functions(&case.consequent));
            let starts: Vec<Label> = switch.cases.iter().map(|_| this.label()).collect();
            let mut default = end;
            this.skip_cases(value, switch);
            for (case, &start) in switch.cases.iter().zip(&starts) {
                match &case.test {
                    Some(test) => this.with_temporaries(|this| {
                        let candidate = this.operand(test);
                        this.jump_if_compare(CompareOp::StrictEqual, true, value, candidate, start);
                    }),
                    None => default = start,
                }
            }
            this.jump(default);
            for (case, &start) in switch.cases.iter().zip(&starts) {
                this.bind(start);
                case.consequent.iter().for_each(|statement| this.list_item(statement));
            }
        });
    }
}
