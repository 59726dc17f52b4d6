//! What can be read and assigned: variables, properties and elements; and the assignment operators.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::emitter::Emitter;
use super::expressions::{arithmetic, short_circuit};
use super::names::Sought;
use super::scopes::{PrivateMember, THIS};
use crate::bytecode::{ConstantId, ErrorKind, Instruction, Operation, Reg, UnaryOp};

/// The key of a property, once evaluated.
#[derive(Clone, Copy)]
pub enum Key {
    /// Never an array index.
    Name(ConstantId),
    Computed(Reg),
}

/// A reference whose object and key have been evaluated.
#[derive(Clone, Copy)]
pub enum Place<'t> {
    Variable(&'t str, Span, Option<Sought>),
    Property {
        object: Reg,
        key: Key,
        span: Span,
    },
    Private {
        object: Reg,
        member: PrivateMember,
        span: Span,
    },
    /// `super.name`, to be read at once.
    Super {
        this: Reg,
        name: ConstantId,
        span: Span,
    },
    /// Any other property of `super`. The search for it begins at `start`.
    Inherited {
        start: Reg,
        key: Reg,
        this: Reg,
        span: Span,
    },
}

/// Whether a string key can be treated as a name. Those that might be numbers take the way of elements.
pub fn is_name(key: &str) -> bool {
    !key.starts_with(|first: char| first.is_ascii_digit() || first == '-')
}

impl Emitter<'_> {
    /// Evaluates a key for use after the source up to `end` has run.
    pub fn computed_key(&mut self, key: &Expression, end: u32) -> Key {
        match key {
            Expression::StringLiteral(literal) if is_name(&literal.value) => {
                Key::Name(self.string_literal(&literal.value, literal.lone_surrogates))
            }
            _ => Key::Computed(self.operand_until(key, end)),
        }
    }

    /// Evaluates the key of a literal, class or pattern. It is not a private name.
    pub fn property_key(&mut self, key: &PropertyKey) -> Key {
        match key {
            PropertyKey::StaticIdentifier(id) => Key::Name(self.string(&id.name)),
            _ => match self.computed_key(key.to_expression(), 0) {
                Key::Computed(value) => {
                    let converted = self.temporary();
                    self.unary(UnaryOp::ToKey, converted, value);
                    Key::Computed(converted)
                }
                name => name,
            },
        }
    }

    pub fn key_register(&mut self, key: Key) -> Reg {
        match key {
            Key::Name(name) => self.constant_register(name),
            Key::Computed(register) => register,
        }
    }

    /// Evaluates a member for use after the source up to `end` has run. Its object goes to `object_in`, if given.
    pub fn member_place(&mut self, member: &MemberExpression, end: u32, object_in: Option<Reg>) -> Place<'static> {
        let object = match (member.object(), object_in) {
            (Expression::Super(keyword), _) => {
                let this = object_in.unwrap_or_else(|| self.temporary());
                self.read_variable(this, THIS, keyword.span);
                this
            }
            (object, Some(dst)) => {
                self.expression(dst, object);
                dst
            }
            (object, None) => self.operand_until(object, end),
        };
        self.skip_chain_if_nullish(member.optional(), object);
        let (key, span) = match member {
            MemberExpression::StaticMemberExpression(member) => {
                (Key::Name(self.string(&member.property.name)), member.property.span)
            }
            MemberExpression::PrivateFieldExpression(member) => {
                return Place::Private { object, member: self.private_member(&member.field), span: member.field.span };
            }
            MemberExpression::ComputedMemberExpression(member) => {
                (self.computed_key(&member.expression, end), member.expression.span())
            }
        };
        match key {
            _ if !member.object().is_super() => Place::Property { object, key, span },
            Key::Name(name) => Place::Super { this: object, name, span },
            Key::Computed(key) => self.inherited_place(object, key, span),
        }
    }

    /// A new register with the home object of the method.
    fn home_object(&mut self) -> Reg {
        let facts = &self.scopes.scopes[self.scopes.receiver_function(self.scope)].facts;
        let (variable, home) = (facts.home.expect("`super` occurs only in methods"), self.temporary());
        self.load_storage(home, variable);
        home
    }

    fn inherited_place(&mut self, this: Reg, key: Reg, span: Span) -> Place<'static> {
        let start = self.home_object();
        self.emit(Instruction::GetPrototype { dst: start, object: start });
        Place::Inherited { start, key, this, span }
    }

    pub fn target_place<'t>(&mut self, target: &'t SimpleAssignmentTarget, end: u32) -> Place<'t> {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(id) => self.name_place(id.name.as_str(), id.span),
            _ => {
                let member = target.to_member_expression();
                let place = self.member_place(member, end, None);
                if let (Expression::ThisExpression(_), Place::Property { key: Key::Name(name), .. }) =
                    (member.object(), place)
                {
                    self.function.own_properties.insert(name);
                }
                let Place::Super { this, name, span } = place else { return place };
                let key = self.constant_register(name);
                self.inherited_place(this, key, span)
            }
        }
    }

    pub fn member(&mut self, dst: Reg, member: &MemberExpression) {
        let place = self.member_place(member, member.span().end, None);
        self.read_place(dst, place);
    }

    pub fn delete_member(&mut self, dst: Reg, member: &MemberExpression) {
        match self.member_place(member, member.span().end, None) {
            Place::Property { object, key, span } => {
                let key = self.key_register(key);
                self.at(span);
                self.emit(Instruction::Delete { dst, object, key });
            }
            _ => self.throw_error(ErrorKind::Reference, "Unsupported reference to 'super'"),
        }
    }

    pub fn read_place(&mut self, dst: Reg, place: Place) {
        let (span, instruction) = match place {
            Place::Variable(name, span, sought) => return self.read_name(dst, name, span, sought),
            Place::Property { object, key: Key::Name(name), span } => {
                (span, Instruction::GetProperty { dst, object, name, slot: self.property_slot() })
            }
            Place::Property { object, key: Key::Computed(key), span } => {
                (span, Instruction::GetElement { dst, object, key, slot: self.element_slot() })
            }
            Place::Private { object, member, span } => return self.read_private(dst, object, member, span),
            Place::Super { this, name, span } => {
                let home = self.home_object();
                (span, Instruction::GetSuper { dst, home, this, name, slot: self.property_slot() })
            }
            Place::Inherited { start, key, this, span } => {
                self.at(span);
                return self.perform(Operation::GetInherited, dst, &[start, key, this]);
            }
        };
        self.at(span);
        self.emit(instruction);
    }

    pub fn write_place(&mut self, place: Place, src: Reg) {
        let (span, instruction) = match place {
            Place::Variable(name, span, sought) => return self.write_name(name, span, sought, src),
            Place::Property { object, key: Key::Name(name), span } => {
                (span, Instruction::SetProperty { object, name, src, slot: self.property_slot() })
            }
            Place::Property { object, key: Key::Computed(key), span } => {
                (span, Instruction::SetElement { object, key, src, slot: self.element_slot() })
            }
            Place::Private { object, member, span } => return self.write_private(object, member, src, span),
            Place::Inherited { start, key, this, span } => {
                self.at(span);
                self.performed(Operation::SetInherited, &[start, key, this, src]);
                return;
            }
            Place::Super { .. } => unreachable!("a target is made `Inherited`"),
        };
        self.at(span);
        self.emit(instruction);
    }

    /// `name = value`. Gives a register with the value.
    pub fn assign_name(&mut self, place: Place, value: &Expression) -> Reg {
        let Place::Variable(name, span, _) = place else { unreachable!("it is the place of a name") };
        if let Some(variable) = self.writable_register(name, span) {
            self.overwrite(variable, value, name);
            return variable;
        }
        let result = self.temporary();
        self.named(result, value, name);
        self.write_place(place, result);
        result
    }

    /// Gives a register with the value of the assignment.
    pub fn assignment(&mut self, assignment: &AssignmentExpression) -> Reg {
        let (value, operator) = (&assignment.right, assignment.operator);
        let Some(target) = assignment.left.as_simple_assignment_target() else {
            let result = self.fresh(value);
            self.assign_target(&assignment.left, result);
            return result;
        };
        let place = self.target_place(target, assignment.span.end);
        if let Some(op) = operator.to_binary_operator().and_then(arithmetic) {
            let result = self.read_for_update(place, value.span());
            let right = self.operand(value);
            self.at(assignment.span);
            self.binary(op, result, result, right);
            self.write_place(place, result);
            return result;
        }
        if let Some(logical) = operator.to_logical_operator() {
            let ((test, expected), result, end) = (short_circuit(logical), self.temporary(), self.label());
            self.read_place(result, place);
            self.jump_if(test, expected, result, end);
            self.named(result, value, if let Place::Variable(name, ..) = place { name } else { "" });
            self.write_place(place, result);
            self.bind(end);
            return result;
        }
        // A name in parentheses is not passed on to a function.
        if let Place::Variable(_, span, _) = place
            && (span.start == assignment.span.start || !value.is_anonymous_function_definition())
        {
            return self.assign_name(place, value);
        }
        let result = self.operand(value);
        self.write_place(place, result);
        result
    }

    /// Reads `place` into a register where it can be updated after the source in `meanwhile` has run.
    fn read_for_update(&mut self, place: Place, meanwhile: Span) -> Reg {
        let own = match place {
            Place::Variable(name, span, _) if !self.is_assigned_in(name, meanwhile) => {
                self.writable_register(name, span)
            }
            _ => None,
        };
        own.unwrap_or_else(|| {
            let dst = self.temporary();
            self.read_place(dst, place);
            dst
        })
    }

    /// `++` or `--`. Gives a register with the new value if `prefix`, and otherwise with the old one.
    pub fn update(&mut self, update: &UpdateExpression, prefix: bool) -> Reg {
        let op = if update.operator == UpdateOperator::Increment { UnaryOp::Increment } else { UnaryOp::Decrement };
        let place = self.target_place(&update.argument, update.span.end);
        let current = self.read_for_update(place, Span::empty(0));
        let result = if prefix { current } else { self.temporary() };
        self.at(update.span);
        if !prefix {
            self.unary(UnaryOp::ToNumeric, result, current);
        }
        self.unary(op, current, result);
        self.write_place(place, current);
        result
    }
}
