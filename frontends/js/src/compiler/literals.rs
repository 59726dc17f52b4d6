//! Array, object and template literals.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::emitter::Emitter;
use super::places::{Key, is_name};
use super::scopes::{HOME, ScopeKind};
use crate::bytecode::{self, BinaryOp, ConstantId, Instruction, LiteralId, Oddball, Reg, UnaryOp};
use crate::numerals::digits_value;
use crate::regexp;

/// How many values a literal gathers in registers; it adds the others one at a time.
const MAX_GATHERED: usize = 24;

/// An element of an array literal or an argument list.
pub enum Item<'t, 'a> {
    Value(&'t Expression<'a>),
    Spread(&'t Expression<'a>),
    Hole,
}

/// The text of a key that is known without running anything.
pub fn static_name<'t>(key: &'t PropertyKey) -> Option<&'t str> {
    match key {
        PropertyKey::StaticIdentifier(id) => Some(id.name.as_str()),
        PropertyKey::StringLiteral(literal) if !literal.lone_surrogates => Some(literal.value.as_str()),
        _ => None,
    }
}

/// oxc rounds a long binary, octal or hexadecimal literal after each digit, so those are read again.
pub fn number_value(literal: &NumericLiteral) -> f64 {
    let radix: u32 = match literal.base {
        NumberBase::Binary => 2,
        NumberBase::Octal => 8,
        NumberBase::Hex => 16,
        NumberBase::Decimal | NumberBase::Float => return literal.value,
    };
    // The zero of the prefix does no harm, and an old octal literal has no letter after it.
    let text: &str = literal.raw.as_ref().map_or("", |raw| raw.as_str());
    let digits: String = text.chars().filter(|digit| digit.is_digit(radix)).collect();
    digits_value(&digits, radix).unwrap_or(literal.value)
}

fn sets_prototype(property: &ObjectProperty) -> bool {
    let is_plain = property.kind == PropertyKind::Init && !(property.computed || property.shorthand || property.method);
    is_plain && static_name(&property.key) == Some("__proto__")
}

impl Emitter<'_> {
    pub fn template_string(&mut self, dst: Reg, template: &TemplateLiteral) {
        let part = self.temporary();
        for (position, quasi) in template.quasis.iter().enumerate() {
            let text = quasi.value.cooked.as_ref().map_or("", |text| text.as_str());
            let constant = self.string_literal(text, quasi.lone_surrogates);
            let starts_with_value: bool = position == 0 && text.is_empty() && !template.expressions.is_empty();
            if position == 0 && !starts_with_value {
                self.emit(Instruction::LoadConstant { dst, constant });
            } else if !text.is_empty() {
                self.emit(Instruction::LoadConstant { dst: part, constant });
                self.binary(BinaryOp::Add, dst, dst, part);
            }
            if let Some(expression) = template.expressions.get(position) {
                self.expression(part, expression);
                self.at(expression.span());
                self.unary(UnaryOp::ToString, if starts_with_value { dst } else { part }, part);
                if !starts_with_value {
                    self.binary(BinaryOp::Add, dst, dst, part);
                }
            }
        }
    }

    pub fn array(&mut self, dst: Reg, array: &ArrayExpression) {
        let items = array.elements.iter().map(|element| match element {
            ArrayExpressionElement::SpreadElement(spread) => Item::Spread(&spread.argument),
            ArrayExpressionElement::Elision(_) => Item::Hole,
            _ => Item::Value(element.to_expression()),
        });
        self.array_of(dst, items.collect());
    }

    pub fn array_of(&mut self, dst: Reg, items: Vec<Item>) {
        let evaluate = |this: &mut Self, item: &Item| match item {
            Item::Value(expression) | Item::Spread(expression) => this.fresh(expression),
            Item::Hole => {
                let hole = this.temporary();
                this.load_oddball(hole, Oddball::Hole);
                hole
            }
        };
        let gathered = items.iter().take(MAX_GATHERED).take_while(|item| !matches!(item, Item::Spread(_))).count();
        self.with_temporaries(|this| {
            let values: Vec<Reg> = items[..gathered].iter().map(|item| evaluate(this, item)).collect();
            this.emit(Instruction::NewArray {
                dst,
                first: values.first().copied().unwrap_or(dst),
                count: gathered as u16,
            });
        });
        for item in &items[gathered..] {
            self.with_temporaries(|this| {
                let src = evaluate(this, item);
                if let Item::Spread(_) = item {
                    let state = this.open_iterator(src);
                    this.append_all(dst, state);
                } else {
                    this.emit(Instruction::Append { array: dst, src });
                }
            });
        }
    }

    /// Appends what is left of the iterator `state` to `array`.
    pub fn append_all(&mut self, array: Reg, state: Reg) {
        let (src, done) = (self.temporary(), self.label());
        self.repeat(|this| {
            this.next_or(src, state, done);
            this.emit(Instruction::Append { array, src });
        });
        self.bind(done);
    }

    pub fn regexp(&mut self, dst: Reg, literal: &RegExpLiteral) {
        self.at(literal.span);
        let flags = regexp::Flags::parse(&literal.regex.flags.to_string()).expect("the parser has checked them");
        if let Err(message) = regexp::translate(&literal.regex.pattern.text, flags) {
            self.refuse(message);
        }
        let source = self.string(&literal.regex.pattern.text);
        self.emit(Instruction::NewRegExp { dst, source, flags: flags.0 });
    }

    pub fn bigint(&mut self, dst: Reg, literal: &BigIntLiteral) {
        let constant = self.constant(bytecode::Constant::BigInt(literal.value.as_str().into()));
        self.emit(Instruction::LoadConstant { dst, constant });
    }

    pub fn new_object(&mut self, dst: Reg, first: Reg, keys: Vec<ConstantId>) {
        let literal = LiteralId(self.function.template.literals.len() as u32);
        self.function.template.literals.push(keys);
        self.emit(Instruction::NewObject { dst, first, literal });
    }

    pub fn object(&mut self, dst: Reg, object: &ObjectExpression) {
        self.in_scope(object.span, ScopeKind::Home, |this| {
            let (first, mut keys) = (Reg(this.function.next_register), Vec::new());
            for member in object.properties.iter().take(MAX_GATHERED) {
                let ObjectPropertyKind::ObjectProperty(property) = member else { break };
                let Some(name) = static_name(&property.key).filter(|name| is_name(name)) else { break };
                let key = this.string(name);
                if property.kind != PropertyKind::Init || sets_prototype(property) || keys.contains(&key) {
                    break;
                }
                keys.push(key);
                let value = this.temporary();
                this.named(value, &property.value, name);
                this.note_method(property);
            }
            let gathered = keys.len();
            this.new_object(dst, if gathered == 0 { dst } else { first }, keys);
            this.initialize_hidden(HOME, dst);
            for member in &object.properties[gathered..] {
                this.with_temporaries(|this| this.object_member(dst, member));
            }
        });
    }

    /// After the value of `property`: a method's text starts with its key.
    fn note_method(&mut self, property: &ObjectProperty) {
        if property.method || property.kind != PropertyKind::Init {
            self.set_source(property.span);
        }
    }

    /// Initialises a hidden variable of the current scope.
    pub fn initialize_hidden(&mut self, name: &str, src: Reg) {
        if let Some(id) = self.own_variable(name) {
            self.initialize(id, src);
        }
    }

    fn object_member(&mut self, object: Reg, member: &ObjectPropertyKind) {
        let property = match member {
            ObjectPropertyKind::ObjectProperty(property) => property,
            ObjectPropertyKind::SpreadProperty(spread) => {
                let src = self.operand(&spread.argument);
                return self.emit(Instruction::CopyProperties { object, src, excluded: object, count: 0 });
            }
        };
        let (key, src) = (self.property_key(&property.key), self.temporary());
        let role = match property.kind {
            PropertyKind::Init => "",
            PropertyKind::Get => "get ",
            PropertyKind::Set => "set ",
        };
        if sets_prototype(property) {
            self.expression(src, &property.value);
        } else {
            self.named_by_key(src, &property.value, role, &property.key, key);
            self.note_method(property);
        }
        match property.kind {
            _ if sets_prototype(property) => self.emit(Instruction::SetPrototype { object, src }),
            PropertyKind::Init => self.define_field(object, key, src),
            PropertyKind::Get => self.define(object, key, src, bytecode::PropertyKind::Getter, true),
            PropertyKind::Set => self.define(object, key, src, bytecode::PropertyKind::Setter, true),
        }
    }

    /// Evaluates the value of a member. An anonymous function or class is named by `role` and the key, which has been
    /// evaluated to `evaluated`.
    pub fn named_by_key(&mut self, dst: Reg, value: &Expression, role: &str, key: &PropertyKey, evaluated: Key) {
        match (evaluated, value) {
            (Key::Name(_), _) => self.named(dst, value, &format!("{role}{}", static_name(key).unwrap_or_default())),
            _ if !value.is_anonymous_function_definition() => self.expression(dst, value),
            (Key::Computed(key), Expression::ClassExpression(class)) => self.class(dst, class, "", Some(key)),
            (Key::Computed(key), _) => {
                self.named(dst, value, role);
                self.emit(Instruction::NameFunction { function: dst, key });
            }
        }
    }

    pub fn define_field(&mut self, object: Reg, key: Key, src: Reg) {
        match key {
            Key::Name(name) => {
                let slot = self.property_slot();
                self.emit(Instruction::DefineField { object, name, src, slot });
            }
            Key::Computed(_) => self.define(object, key, src, bytecode::PropertyKind::Value, true),
        }
    }

    pub fn define(&mut self, object: Reg, key: Key, src: Reg, kind: bytecode::PropertyKind, enumerable: bool) {
        let key = self.key_register(key);
        self.emit(Instruction::Define { object, key, src, kind, enumerable });
    }
}
