//! Private members.
//!
//! Each evaluation of a class makes a key for each private field. Private methods and accessors stay in the class's
//! scope, and one more key, the *brand*, marks the objects that may use them. So all that an object has is fields.

use oxc_ast::ast::*;
use oxc_span::Span;

use super::emitter::Emitter;
use super::scopes::{BRAND, PrivateMember, STATIC_BRAND, VariableId};
use crate::bytecode::{ErrorKind, Instruction, Oddball, Reg};

/// The name of the variable that holds the key of the field, or the function of the method, `#name`.
pub fn variable_name(role: &str, id: &PrivateIdentifier) -> String {
    format!("%{role}#{}", id.name)
}

/// What the name of a method's function starts with.
pub fn role(kind: MethodDefinitionKind) -> &'static str {
    match kind {
        MethodDefinitionKind::Constructor | MethodDefinitionKind::Method => "",
        MethodDefinitionKind::Get => "get ",
        MethodDefinitionKind::Set => "set ",
    }
}

impl Emitter<'_> {
    pub fn private_member(&self, id: &PrivateIdentifier) -> PrivateMember {
        *self.scopes.private_members.get(&id.span.start).expect("the early errors include undeclared private names")
    }

    /// At the start of the body of `class`: makes its keys. A brand is described by the class's `name`.
    pub fn create_private_keys(&mut self, class: &Class, name: &str) {
        let brand: &str = if name.is_empty() { "anonymous" } else { name };
        for variable in [BRAND, STATIC_BRAND] {
            self.own_variable(variable).into_iter().for_each(|variable| self.create_key(variable, brand));
        }
        for field in super::analysis::fields(class) {
            if let PropertyKey::PrivateIdentifier(id) = &field.key {
                self.create_key(self.private_member(id).key, &format!("#{}", id.name));
            }
        }
    }

    fn create_key(&mut self, variable: VariableId, description: &str) {
        let description = self.string(description);
        self.initialize_with(variable, |this, dst| this.emit(Instruction::NewPrivateName { dst, description }));
    }

    fn load_key(&mut self, variable: VariableId) -> Reg {
        let key = self.temporary();
        self.load_storage(key, variable);
        key
    }

    pub fn define_private(&mut self, object: Reg, key: VariableId, src: Reg) {
        let (key, slot) = (self.load_key(key), self.property_slot());
        self.emit(Instruction::DefinePrivate { object, key, src, slot });
    }

    /// Marks `object` with `brand`, if the class has that.
    pub fn define_brand(&mut self, object: Reg, brand: Option<VariableId>) {
        let Some(brand) = brand else { return };
        self.with_temporaries(|this| {
            let src = this.temporary();
            this.load_oddball(src, Oddball::True);
            this.define_private(object, brand, src);
        });
    }

    pub fn private_in(&mut self, dst: Reg, test: &PrivateInExpression) {
        let (object, key) = (self.operand(&test.right), self.load_key(self.private_member(&test.left).key));
        self.at(test.span);
        self.emit(Instruction::In { dst, key, object, is_operator: true });
    }

    pub fn read_private(&mut self, dst: Reg, object: Reg, member: PrivateMember, span: Span) {
        self.at(span);
        self.with_temporaries(|this| {
            let (key, slot) = (this.load_key(member.key), this.property_slot());
            let Some(function) = member.functions().next() else {
                return this.emit(Instruction::GetPrivate { dst, object, key, slot });
            };
            this.emit(Instruction::GetPrivate { dst: key, object, key, slot });
            match (member.method, member.getter) {
                (Some(method), _) => this.load_storage(dst, method),
                (_, Some(getter)) => this.call_accessor(dst, getter, object, None),
                _ => this.refuse_access(function, "was defined without a getter"),
            }
        });
    }

    pub fn write_private(&mut self, object: Reg, member: PrivateMember, src: Reg, span: Span) {
        self.at(span);
        self.with_temporaries(|this| {
            let (key, slot) = (this.load_key(member.key), this.property_slot());
            let Some(function) = member.functions().next() else {
                return this.emit(Instruction::SetPrivate { object, key, src, slot });
            };
            this.emit(Instruction::GetPrivate { dst: key, object, key, slot });
            match (member.method, member.setter) {
                (Some(_), _) => this.refuse_access(function, "is a method, and not writable"),
                (_, Some(setter)) => this.call_accessor(key, setter, object, Some(src)),
                _ => this.refuse_access(function, "was defined without a setter"),
            }
        });
    }

    fn call_accessor(&mut self, dst: Reg, function: VariableId, object: Reg, argument: Option<Reg>) {
        let (base, slot) = (self.call_base(), self.call_slot());
        self.load_storage(base, function);
        self.copy(base.plus(1), object);
        if let Some(argument) = argument {
            let first = self.temporary();
            self.copy(first, argument);
        }
        self.emit(Instruction::Call { dst, base, count: argument.is_some().into(), slot });
    }

    fn refuse_access(&mut self, function: VariableId, problem: &str) {
        let (_, name) = self.scopes.variables[function].name.split_once('#').unwrap_or_default();
        self.throw_error(ErrorKind::Type, &format!("'#{name}' {problem}"));
    }
}
