//! Names that an object may answer to: those inside a `with`, or in a function to which `eval` may add variables.
//!
//! Each such object between a use and the name's declaration is asked in turn. The first that has the name is its
//! *holder*. Without one, the use is the same as anywhere else.

use oxc_ast::ast::WithStatement;
use oxc_span::Span;

use super::emitter::Emitter;
use super::places::Place;
use super::scopes::{OBJECT, ScopeKind, Storage};
use crate::bytecode::{Instruction, Oddball, Operation, Reg, Test};

/// A name that has been looked for in the objects around it.
#[derive(Clone, Copy)]
pub struct Sought {
    /// The object that has it, or `undefined`.
    holder: Reg,
    key: Reg,
}

impl Emitter<'_> {
    pub fn with_statement(&mut self, with: &WithStatement) {
        let object = self.fresh(&with.object);
        self.perform(Operation::ToObject, object, &[object]);
        self.in_scope(with.span, ScopeKind::With, |this| {
            this.initialize_hidden(OBJECT, object);
            this.statement(&with.body);
        });
    }

    /// Whether an object may answer to `name`.
    pub fn is_sought(&self, name: &str) -> bool {
        !self.scopes.objects_before(self.scope, name).is_empty()
    }

    /// Looks for the holder of `name`, if it may have one. `receiver` gets the `this` for a call of it.
    fn seek(&mut self, name: &str, span: Span, receiver: Option<Reg>) -> Option<Sought> {
        let scopes = Some(self.scopes.objects_before(self.scope, name)).filter(|scopes| !scopes.is_empty())?;
        self.at(span);
        let (holder, key, found) = (self.temporary(), self.string_register(name), self.label());
        for scope in scopes {
            self.load_storage(holder, self.scopes.scopes[scope].object.expect("it was chosen for its object"));
            match receiver {
                Some(receiver) if self.scopes.scopes[scope].kind == ScopeKind::With => self.copy(receiver, holder),
                Some(receiver) => self.load_oddball(receiver, Oddball::Undefined),
                None => {}
            }
            let has = self.with_temporaries(|this| this.performed(Operation::HasBinding, &[holder, key]));
            self.jump_if(Test::Truthy, true, has, found);
        }
        [holder].into_iter().chain(receiver).for_each(|dst| self.load_oddball(dst, Oddball::Undefined));
        self.bind(found);
        Some(Sought { holder, key })
    }

    /// Generates `held`, which gets the holder and the name, for when there is a holder, and `declared` for when not.
    fn either(
        &mut self,
        sought: Option<Sought>,
        held: impl FnOnce(&mut Self, Reg, Reg),
        declared: impl FnOnce(&mut Self),
    ) {
        let Some(Sought { holder, key }) = sought else { return declared(self) };
        let (missing, end) = (self.label(), self.label());
        self.jump_if(Test::Undefined, true, holder, missing);
        self.with_temporaries(|this| held(this, holder, key));
        self.jump(end);
        self.bind(missing);
        declared(self);
        self.bind(end);
    }

    /// Evaluates `name` as a reference.
    pub fn name_place<'t>(&mut self, name: &'t str, span: Span) -> Place<'t> {
        Place::Variable(name, span, self.seek(name, span, None))
    }

    pub fn read_name(&mut self, dst: Reg, name: &str, span: Span, sought: Option<Sought>) {
        let held = |this: &mut Self, holder: Reg, key: Reg| this.perform(Operation::GetBinding, dst, &[holder, key]);
        self.either(sought, held, |this| this.read_declared(dst, name, span));
    }

    pub fn write_name(&mut self, name: &str, span: Span, sought: Option<Sought>, src: Reg) {
        let held =
            |this: &mut Self, holder: Reg, key: Reg| _ = this.performed(Operation::SetBinding, &[holder, key, src]);
        self.either(sought, held, |this| this.assign_declared(name, span, src));
    }

    pub fn read_variable(&mut self, dst: Reg, name: &str, span: Span) {
        self.with_temporaries(|this| {
            let sought = this.seek(name, span, None);
            this.read_name(dst, name, span, sought);
        });
    }

    pub fn assign_variable(&mut self, name: &str, span: Span, src: Reg) {
        self.with_temporaries(|this| {
            let sought = this.seek(name, span, None);
            this.write_name(name, span, sought, src);
        });
    }

    /// Fills the two registers from `base` for a call of `name`.
    pub fn name_as_callee(&mut self, base: Reg, name: &str, span: Span) {
        let sought = self.seek(name, span, Some(base.plus(1)));
        self.read_name(base, name, span, sought);
        if sought.is_none() {
            self.load_oddball(base.plus(1), Oddball::Undefined);
        }
    }

    /// Whether `name` is no variable of this file's own, unless an object has it.
    fn is_global(&self, name: &str) -> bool {
        self.lookup(name).is_none_or(|id| self.scopes.variables[id].storage == Storage::Global)
    }

    /// A register with the value of `name`, or with `undefined` if there is no such variable.
    pub fn name_or_undefined(&mut self, name: &str, span: Span) -> Reg {
        if !self.is_global(name) {
            return self.variable_operand(name, span);
        }
        let (dst, sought) = (self.temporary(), self.seek(name, span, None));
        self.at(span);
        let held = |this: &mut Self, holder: Reg, key: Reg| this.perform(Operation::GetBinding, dst, &[holder, key]);
        self.either(sought, held, |this| this.load_global(dst, name, true));
        dst
    }

    pub fn delete_name(&mut self, dst: Reg, name: &str, span: Span) {
        let sought = self.seek(name, span, None);
        let held = |this: &mut Self, object: Reg, key: Reg| this.emit(Instruction::Delete { dst, object, key });
        self.either(sought, held, |this| {
            if !this.is_global(name) {
                return this.load_boolean(dst, false);
            }
            let name = this.string_register(name);
            this.perform(Operation::DeleteGlobal, dst, &[name]);
        });
    }
}
