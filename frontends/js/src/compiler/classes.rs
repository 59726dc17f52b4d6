//! Classes. Fields and static blocks become hidden methods.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::emitter::Emitter;
use super::functions::Arity;
use super::literals::static_name;
use super::places::Key;
use super::private;
use super::scopes::{BRAND, FIELDS, HOME, STATIC_BRAND, STATIC_HOME, ScopeKind, THIS, computed_key_name};
use crate::bytecode::{self, ChildId, Instruction, Oddball, Reg};

impl Emitter<'_> {
    /// `name`, or a computed `key`, names the class if it has no name of its own.
    pub fn class(&mut self, dst: Reg, class: &Class, name: &str, key: Option<Reg>) {
        if !class.decorators.is_empty() {
            return self.unsupported(class.span, "decorators");
        }
        let name = class.id.as_ref().map_or(name, |id| id.name.as_str());
        self.in_scope(class.span, ScopeKind::Home, |this| this.class_body(dst, class, name, key));
    }

    fn class_body(&mut self, dst: Reg, class: &Class, name: &str, key: Option<Reg>) {
        self.create_private_keys(class, name);
        let parent = self.temporary();
        match &class.heritage {
            Some(heritage) => self.expression(parent, &heritage.expression),
            None => self.load_oddball(parent, Oddball::Hole),
        }
        let function = self.constructor(class, name);
        self.set_source(class.span);
        self.at(class.span);
        self.emit(Instruction::NewClass { dst, function, scope: self.scope_register(), parent });
        key.into_iter().for_each(|key| self.emit(Instruction::NameFunction { function: dst, key }));
        let (prototype, name, slot) = (self.temporary(), self.string("prototype"), self.property_slot());
        self.emit(Instruction::GetProperty { dst: prototype, object: dst, name, slot });
        self.initialize_hidden(HOME, prototype);
        self.initialize_hidden(STATIC_HOME, dst);
        for element in &class.body.body {
            self.with_temporaries(|this| this.class_element(element, if element.r#static() { dst } else { prototype }));
        }
        if let Some(id) = &class.id {
            self.initialize_hidden(&id.name, dst);
        }
        self.define_brand(dst, self.own_variable(STATIC_BRAND));
        if self.own_variable(FIELDS).is_some() {
            let (function, closure) = (self.initializer(class, ScopeKind::Fields), self.temporary());
            self.new_closure(closure, function);
            self.initialize_hidden(FIELDS, closure);
        }
        if self.scopes.by_node.contains_key(&(class.span, ScopeKind::Statics)) {
            let (function, base) = (self.initializer(class, ScopeKind::Statics), self.call_base());
            self.new_closure(base, function);
            self.copy(base.plus(1), dst);
            self.call_without_arguments(base);
        }
    }

    fn constructor(&mut self, class: &Class, name: &str) -> ChildId {
        for element in &class.body.body {
            if let ClassElement::MethodDefinition(method) = element
                && method.kind == MethodDefinitionKind::Constructor
            {
                return self.function_template(&method.value, name);
            }
        }
        let arity = Arity { parameters: 0, rest: class.heritage.is_some() };
        self.child(class.span, ScopeKind::DefaultConstructor, name, arity, |this| {
            let Some(rest) = this.function.template.rest else { return };
            this.function.template.arguments_are_only_read = true;
            let dst = this.temporary();
            this.super_call(dst, class.span, |this, base| {
                let arguments = this.temporary();
                this.copy(arguments, rest);
                this.emit(Instruction::CallSpread { dst: base, base, construct: true });
            });
        })
    }

    /// What happens for `element` while the class is defined. A method goes on `holder`.
    fn class_element(&mut self, element: &ClassElement, holder: Reg) {
        match element {
            ClassElement::MethodDefinition(method) => {
                let kind = match method.kind {
                    MethodDefinitionKind::Constructor => return,
                    MethodDefinitionKind::Method => bytecode::PropertyKind::Value,
                    MethodDefinitionKind::Get => bytecode::PropertyKind::Getter,
                    MethodDefinitionKind::Set => bytecode::PropertyKind::Setter,
                };
                let (role, closure) = (private::role(method.kind), self.temporary());
                if let PropertyKey::PrivateIdentifier(id) = &method.key {
                    let function = self.function_template(&method.value, &format!("{role}#{}", id.name));
                    self.set_source(self.method_text(method));
                    self.new_closure(closure, function);
                    return self.initialize_hidden(&private::variable_name(role, id), closure);
                }
                let key = self.property_key(&method.key);
                let name: &str = static_name(&method.key).filter(|_| matches!(key, Key::Name(_))).unwrap_or_default();
                let function = self.function_template(&method.value, &format!("{role}{name}"));
                self.set_source(self.method_text(method));
                self.new_closure(closure, function);
                if let Key::Computed(key) = key {
                    self.emit(Instruction::NameFunction { function: closure, key });
                }
                self.define(holder, key, closure, kind, false);
            }
            ClassElement::PropertyDefinition(field) if field.computed => {
                let key = self.property_key(&field.key);
                let key = self.key_register(key);
                self.initialize_hidden(&computed_key_name(field.span), key);
            }
            ClassElement::PropertyDefinition(_) | ClassElement::StaticBlock(_) => {}
            _ => self.unsupported(element.span(), "`accessor` fields"),
        }
    }

    /// A method's text starts after `static`.
    fn method_text(&self, method: &MethodDefinition) -> Span {
        let mut start: usize = method.span.start as usize + if method.r#static { "static".len() } else { 0 };
        while let Some(length) = super::nesting::blank_length(&self.source.text.as_bytes()[start..]) {
            start += length;
        }
        Span::new(start as u32, method.span.end)
    }

    /// The hidden method that defines the instance fields, or the static ones.
    fn initializer(&mut self, class: &Class, kind: ScopeKind) -> ChildId {
        let is_static = kind == ScopeKind::Statics;
        let brand = self.own_variable(BRAND).filter(|_| !is_static);
        self.child(class.span, kind, "<fields>", Arity::default(), |this| {
            this.define_brand(Reg::THIS, brand);
            for element in &class.body.body {
                this.with_temporaries(|this| match element {
                    ClassElement::PropertyDefinition(field) if field.r#static == is_static => this.field(field),
                    ClassElement::StaticBlock(block) if is_static => {
                        this.in_scope(block.span, ScopeKind::Body, |this| this.statements(&block.body));
                    }
                    _ => {}
                });
            }
        })
    }

    fn field(&mut self, field: &PropertyDefinition) {
        if let PropertyKey::PrivateIdentifier(id) = &field.key {
            let src = self.undefined();
            field.value.iter().for_each(|value| self.named(src, value, &format!("#{}", id.name)));
            self.at(field.span);
            return self.define_private(Reg::THIS, self.private_member(id).key, src);
        }
        let key = if field.computed {
            Key::Computed(self.variable_operand(&computed_key_name(field.span), field.span))
        } else {
            self.property_key(&field.key)
        };
        let src = self.temporary();
        match &field.value {
            Some(value) => self.named_by_key(src, value, "", &field.key, key),
            None => self.load_oddball(src, Oddball::Undefined),
        }
        self.at(field.span);
        self.define_field(Reg::THIS, key, src);
    }

    /// In a constructor, once there is a `this`: defines the class's fields on it.
    pub fn define_fields(&mut self, span: Span) {
        let Some(initializer) = self.scopes.scopes[self.scopes.receiver_function(self.scope)].facts.fields else {
            return;
        };
        self.with_temporaries(|this| {
            let base = this.call_base();
            this.load_storage(base, initializer);
            this.read_variable(base.plus(1), THIS, span);
            this.call_without_arguments(base);
        });
    }

    fn call_without_arguments(&mut self, base: Reg) {
        let slot = self.call_slot();
        self.emit(Instruction::Call { dst: base, base, count: 0, slot });
    }
}
