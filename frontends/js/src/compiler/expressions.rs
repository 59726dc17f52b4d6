//! Operators and conditions, and the entry points for every expression.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::emitter::{Emitter, Label};
use super::literals::number_value;
use super::scopes::{NEW_TARGET, THIS};
use crate::bytecode::{BinaryOp, CompareOp, Instruction, Oddball, Reg, Test, UnaryOp};

pub fn arithmetic(operator: BinaryOperator) -> Option<BinaryOp> {
    Some(match operator {
        BinaryOperator::Addition => BinaryOp::Add,
        BinaryOperator::Subtraction => BinaryOp::Subtract,
        BinaryOperator::Multiplication => BinaryOp::Multiply,
        BinaryOperator::Division => BinaryOp::Divide,
        BinaryOperator::Remainder => BinaryOp::Remainder,
        BinaryOperator::Exponential => BinaryOp::Power,
        BinaryOperator::BitwiseAnd => BinaryOp::BitAnd,
        BinaryOperator::BitwiseOR => BinaryOp::BitOr,
        BinaryOperator::BitwiseXOR => BinaryOp::BitXor,
        BinaryOperator::ShiftLeft => BinaryOp::ShiftLeft,
        BinaryOperator::ShiftRight => BinaryOp::ShiftRight,
        BinaryOperator::ShiftRightZeroFill => BinaryOp::ShiftRightUnsigned,
        _ => return None,
    })
}

/// The comparison, and the outcome for which the operator is true.
fn comparison(operator: BinaryOperator) -> Option<(CompareOp, bool)> {
    Some(match operator {
        BinaryOperator::Equality => (CompareOp::Equal, true),
        BinaryOperator::Inequality => (CompareOp::Equal, false),
        BinaryOperator::StrictEquality => (CompareOp::StrictEqual, true),
        BinaryOperator::StrictInequality => (CompareOp::StrictEqual, false),
        BinaryOperator::LessThan => (CompareOp::Less, true),
        BinaryOperator::LessEqualThan => (CompareOp::LessOrEqual, true),
        BinaryOperator::GreaterThan => (CompareOp::Greater, true),
        BinaryOperator::GreaterEqualThan => (CompareOp::GreaterOrEqual, true),
        _ => return None,
    })
}

/// The outcome of the test on the left operand for which a logical operator skips its right one.
pub fn short_circuit(operator: LogicalOperator) -> (Test, bool) {
    match operator {
        LogicalOperator::And => (Test::Truthy, false),
        LogicalOperator::Or => (Test::Truthy, true),
        LogicalOperator::Coalesce => (Test::Nullish, false),
    }
}

/// Whether the code for `expression` writes its destination only once, last.
fn writes_once(expression: &Expression) -> bool {
    use Expression::*;
    expression.is_literal()
        || expression.is_member_expression()
        || expression.is_function()
        || matches!(
            expression,
            Identifier(_) | ThisExpression(_) | BinaryExpression(_) | CallExpression(_) | NewExpression(_)
        )
}

impl Emitter<'_> {
    /// Evaluates into `dst`, which no variable occupies.
    pub fn expression(&mut self, dst: Reg, expression: &Expression) {
        self.named(dst, expression, "");
    }

    /// Evaluates into a new register.
    pub fn fresh(&mut self, expression: &Expression) -> Reg {
        let dst = self.temporary();
        self.expression(dst, expression);
        dst
    }

    /// Evaluates into `dst`, which the expression or an exception handler may still read.
    pub fn overwrite(&mut self, dst: Reg, expression: &Expression, name: &str) {
        self.with_temporaries(|this| {
            let result = if writes_once(expression) { dst } else { this.temporary() };
            this.named(result, expression, name);
            this.copy(dst, result);
        });
    }

    /// Evaluates for immediate use: a variable's own register will do.
    pub fn operand(&mut self, expression: &Expression) -> Reg {
        self.operand_until(expression, 0)
    }

    /// Evaluates for use after the source up to the offset `end` has run, which may assign to variables.
    pub fn operand_until(&mut self, expression: &Expression, end: u32) -> Reg {
        match expression {
            Expression::Identifier(id)
                if !self.is_assigned_in(&id.name, Span::new(id.span.end, end.max(id.span.end))) =>
            {
                self.variable_operand(&id.name, id.span)
            }
            Expression::ThisExpression(this) => self.variable_operand(THIS, this.span),
            _ => self.fresh(expression),
        }
    }

    /// Evaluates for the side effects alone.
    pub fn effect(&mut self, expression: &Expression) {
        self.with_temporaries(|this| match expression {
            Expression::AssignmentExpression(assignment) => _ = this.assignment(assignment),
            Expression::UpdateExpression(update) => _ = this.update(update, true),
            Expression::SequenceExpression(sequence) => sequence.expressions.iter().for_each(|part| this.effect(part)),
            _ => _ = this.operand(expression),
        });
    }

    /// As [`Self::expression`]; an anonymous function or class takes `name`.
    pub fn named(&mut self, dst: Reg, expression: &Expression, name: &str) {
        let (top, span) = (self.function.next_register, expression.span());
        match expression {
            Expression::BooleanLiteral(literal) => self.load_boolean(dst, literal.value),
            Expression::NullLiteral(_) => self.load_oddball(dst, Oddball::Null),
            Expression::NumericLiteral(literal) => self.load_number(dst, number_value(literal)),
            Expression::StringLiteral(literal) => {
                let constant = self.string_literal(&literal.value, literal.lone_surrogates);
                self.emit(Instruction::LoadConstant { dst, constant });
            }
            Expression::TemplateLiteral(template) => self.template_string(dst, template),
            Expression::ArrayExpression(array) => self.array(dst, array),
            Expression::ObjectExpression(object) => self.object(dst, object),
            Expression::Identifier(id) => self.read_variable(dst, &id.name, span),
            Expression::ThisExpression(_) => self.read_variable(dst, THIS, span),
            Expression::NewTarget(_) => self.read_variable(dst, NEW_TARGET, span),
            Expression::FunctionExpression(function) => {
                let function = self.function_template(function, name);
                self.new_closure(dst, function);
            }
            Expression::ArrowFunctionExpression(arrow) => {
                let function = self.arrow_template(arrow, name);
                self.new_closure(dst, function);
            }
            Expression::ClassExpression(class) => self.class(dst, class, name, None),
            Expression::AssignmentExpression(assignment) => {
                let result = self.assignment(assignment);
                self.copy(dst, result);
            }
            Expression::UpdateExpression(update) => {
                let result = self.update(update, update.prefix);
                self.copy(dst, result);
            }
            Expression::UnaryExpression(unary) => self.unary_expression(dst, unary),
            Expression::BinaryExpression(binary) => self.binary_expression(dst, binary),
            Expression::PrivateInExpression(test) => self.private_in(dst, test),
            Expression::LogicalExpression(logical) => {
                let ((test, expected), end) = (short_circuit(logical.operator), self.label());
                self.expression(dst, &logical.left);
                self.jump_if(test, expected, dst, end);
                self.expression(dst, &logical.right);
                self.bind(end);
            }
            Expression::ConditionalExpression(conditional) => {
                let (otherwise, end) = (self.label(), self.label());
                self.branch(&conditional.test, false, otherwise);
                self.expression(dst, &conditional.consequent);
                self.jump(end);
                self.bind(otherwise);
                self.expression(dst, &conditional.alternate);
                self.bind(end);
            }
            Expression::SequenceExpression(sequence) => {
                if let Some((last, earlier)) = sequence.expressions.split_last() {
                    earlier.iter().for_each(|part| self.effect(part));
                    self.expression(dst, last);
                }
            }
            Expression::CallExpression(call) => self.call(dst, call),
            Expression::NewExpression(new) => self.construct(dst, new),
            Expression::ChainExpression(chain) => {
                self.optional_chain(dst, Oddball::Undefined, |this| match &chain.expression {
                    ChainElement::CallExpression(call) => this.call(dst, call),
                    member => this.member(dst, member.to_member_expression()),
                })
            }
            Expression::RegExpLiteral(literal) => self.regexp(dst, literal),
            Expression::BigIntLiteral(literal) => self.bigint(dst, literal),
            Expression::TaggedTemplateExpression(tagged) => self.tagged_template(dst, tagged),
            Expression::YieldExpression(expression) => self.yield_expression(dst, expression),
            Expression::AwaitExpression(expression) => {
                let value = self.operand(&expression.argument);
                self.at(span);
                self.await_value(dst, value);
            }
            Expression::ImportExpression(import) => self.import_call(dst, import),
            Expression::ImportMeta(_) => self.perform(crate::bytecode::Operation::ImportMeta, dst, &[]),
            _ => match expression.as_member_expression() {
                Some(member) => self.member(dst, member),
                None => self.unsupported(span, "extensions of the language"),
            },
        }
        self.function.next_register = top;
    }

    pub fn load_boolean(&mut self, dst: Reg, value: bool) {
        self.load_oddball(dst, if value { Oddball::True } else { Oddball::False });
    }

    /// Generates a chain, whose value is `skipped` if one of its `?.` meets `null` or `undefined`.
    pub fn optional_chain(&mut self, dst: Reg, skipped: Oddball, chain: impl FnOnce(&mut Self)) {
        let (short, end) = (self.label(), self.label());
        let outer = self.function.chain_end.replace(short);
        chain(self);
        self.function.chain_end = outer;
        self.jump(end);
        self.bind(short);
        self.load_oddball(dst, skipped);
        self.bind(end);
    }

    /// The `?.` of a chain, if `optional`.
    pub fn skip_chain_if_nullish(&mut self, optional: bool, value: Reg) {
        if let Some(end) = self.function.chain_end.filter(|_| optional) {
            self.jump_if(Test::Nullish, true, value, end);
        }
    }

    fn test(&mut self, test: Test, expected: bool, dst: Reg, src: Reg) {
        let slot = self.type_slot();
        self.emit(Instruction::Test { test, expected, dst, src, slot });
    }

    /// The operand of `typeof`, which may name a global that does not exist.
    fn typeof_operand(&mut self, expression: &Expression) -> Reg {
        match expression {
            Expression::Identifier(id) => self.name_or_undefined(&id.name, id.span),
            _ => self.operand(expression),
        }
    }

    fn unary_expression(&mut self, dst: Reg, unary: &UnaryExpression) {
        let op = match (unary.operator, &unary.argument) {
            (UnaryOperator::UnaryNegation, Expression::NumericLiteral(literal)) => {
                return self.load_number(dst, -number_value(literal));
            }
            (UnaryOperator::Void, argument) => {
                self.effect(argument);
                return self.load_oddball(dst, Oddball::Undefined);
            }
            (UnaryOperator::LogicalNot, argument) => {
                let src = self.operand(argument);
                return self.test(Test::Truthy, false, dst, src);
            }
            (UnaryOperator::Delete, argument) => return self.delete(dst, argument),
            (UnaryOperator::Typeof, _) => UnaryOp::TypeOf,
            (UnaryOperator::UnaryNegation, _) => UnaryOp::Negate,
            (UnaryOperator::UnaryPlus, _) => UnaryOp::ToNumber,
            (UnaryOperator::BitwiseNot, _) => UnaryOp::BitNot,
        };
        let src =
            if op == UnaryOp::TypeOf { self.typeof_operand(&unary.argument) } else { self.operand(&unary.argument) };
        self.at(unary.span);
        self.unary(op, dst, src);
    }

    fn delete(&mut self, dst: Reg, argument: &Expression) {
        match argument {
            Expression::Identifier(id) => self.delete_name(dst, &id.name, id.span),
            Expression::ChainExpression(chain) if chain.expression.is_member_expression() => {
                self.optional_chain(dst, Oddball::True, |this| {
                    this.delete_member(dst, chain.expression.to_member_expression())
                });
            }
            _ if argument.is_member_expression() => self.delete_member(dst, argument.to_member_expression()),
            _ => {
                self.effect(argument);
                self.load_boolean(dst, true);
            }
        }
    }

    /// Evaluates the subject of an equality that is a simple test, such as `x == null` or `typeof x === "number"`.
    fn equality_as_test(&mut self, binary: &BinaryExpression) -> Option<(Test, Reg)> {
        let (op, _) = comparison(binary.operator).filter(|_| binary.operator.is_equality())?;
        let unless_loose = |test| if op == CompareOp::Equal { Test::Nullish } else { test };
        [(&binary.left, &binary.right), (&binary.right, &binary.left)].into_iter().find_map(|pair| match pair {
            (subject, Expression::NullLiteral(_)) => Some((unless_loose(Test::Null), self.operand(subject))),
            (subject, other)
                if other.is_specific_id("undefined")
                    && self.lookup("undefined").is_none()
                    && !self.is_sought("undefined") =>
            {
                Some((unless_loose(Test::Undefined), self.operand(subject)))
            }
            (Expression::UnaryExpression(unary), Expression::StringLiteral(name)) if unary.operator.is_typeof() => {
                let test = match name.value.as_str() {
                    "undefined" => Test::Undefined,
                    "boolean" => Test::Boolean,
                    "number" => Test::Number,
                    "string" => Test::String,
                    "function" => Test::Function,
                    "object" => Test::Data,
                    _ => return None,
                };
                Some((test, self.typeof_operand(&unary.argument)))
            }
            _ => None,
        })
    }

    fn operands(&mut self, binary: &BinaryExpression) -> (Reg, Reg) {
        let operands = (self.operand_until(&binary.left, binary.span.end), self.operand(&binary.right));
        self.offset = binary.left.span().end;
        operands
    }

    fn binary_expression(&mut self, dst: Reg, binary: &BinaryExpression) {
        if let Some((op, expected)) = comparison(binary.operator) {
            if let Some((test, src)) = self.equality_as_test(binary) {
                return self.test(test, expected, dst, src);
            }
            let ((left, right), slot) = (self.operands(binary), self.type_slot());
            self.emit(Instruction::Compare { op, dst, left, right, slot });
            if !expected {
                self.test(Test::Truthy, false, dst, dst);
            }
            return;
        }
        let (left, right) = self.operands(binary);
        match arithmetic(binary.operator) {
            Some(op) => self.binary(op, dst, left, right),
            None if binary.operator.is_in() => {
                self.emit(Instruction::In { dst, key: left, object: right, is_operator: true })
            }
            None => {
                let slot = self.call_slot();
                self.emit(Instruction::InstanceOf { dst, value: left, constructor: right, slot });
            }
        }
    }

    /// Goes to `target` if the truth of `condition` is `expected`, and otherwise falls through.
    pub fn branch(&mut self, condition: &Expression, expected: bool, target: Label) {
        self.with_temporaries(|this| match condition {
            Expression::BooleanLiteral(literal) if literal.value == expected => this.jump(target),
            Expression::BooleanLiteral(_) => {}
            Expression::UnaryExpression(unary) if unary.operator.is_not() => {
                this.branch(&unary.argument, !expected, target)
            }
            Expression::LogicalExpression(logical) if !logical.operator.is_coalesce() => {
                let ((_, decisive), skip) = (short_circuit(logical.operator), this.label());
                this.branch(&logical.left, decisive, if decisive == expected { target } else { skip });
                this.branch(&logical.right, expected, target);
                this.bind(skip);
            }
            Expression::BinaryExpression(binary) if let Some((op, outcome)) = comparison(binary.operator) => {
                if let Some((test, src)) = this.equality_as_test(binary) {
                    this.jump_if(test, outcome == expected, src, target);
                } else {
                    let (left, right) = this.operands(binary);
                    this.jump_if_compare(op, outcome == expected, left, right, target);
                }
            }
            _ => {
                let src = this.operand(condition);
                this.jump_if(Test::Truthy, expected, src, target);
            }
        });
    }
}
