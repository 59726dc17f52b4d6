//! The declarations that leave their own code: a script's globals, and the `var`s of a sloppy `eval`.

use super::emitter::Emitter;
use super::scopes::{ScopeId, Storage, Variable, VariableId, VariableKind};
use crate::bytecode::{GlobalKind, Instruction, Operation, Reg};

impl Emitter<'_> {
    /// On entering a top level: declares all of those variables, or if one cannot be declared, none.
    pub fn declare_outside(&mut self) {
        let mut declarations: Vec<Instruction> = Vec::new();
        for id in self.scopes.scopes[self.scope].variables.clone() {
            let variable = &self.scopes.variables[id];
            let deletable: bool = variable.storage == Storage::Injected;
            if !deletable && variable.storage != Storage::Global {
                continue;
            }
            let (name, kind) = (variable.name.clone(), self.global_kind(variable));
            match self.scopes.injection_target(self.scope).filter(|_| deletable) {
                Some(target) if self.existing_variable(target, &name).is_some() => {}
                Some(target) => self.on_added_variable(Operation::DeclareBinding, target, &name, None),
                None => {
                    let global = self.global(&name);
                    self.emit(Instruction::CheckGlobal { global, kind });
                    declarations.push(Instruction::DeclareGlobal { global, kind, deletable });
                }
            }
        }
        declarations.into_iter().for_each(|declaration| self.emit(declaration));
    }

    fn global_kind(&self, variable: &Variable) -> GlobalKind {
        match variable.kind {
            VariableKind::Const => GlobalKind::Const,
            _ if variable.is_lexical() => GlobalKind::Let,
            _ if variable.is_hoisted => GlobalKind::BlockFunction,
            VariableKind::Var => GlobalKind::Var,
            _ => GlobalKind::Function,
        }
    }

    /// The variable of the function's own that a `var` of an `eval` merely repeats.
    fn existing_variable(&self, target: ScopeId, name: &str) -> Option<VariableId> {
        self.scopes.visible(target, name).filter(|&id| self.scopes.variables[id].kind != VariableKind::OwnName)
    }

    /// Performs `operation` on a variable that `eval` adds to `target`.
    fn on_added_variable(&mut self, operation: Operation, target: ScopeId, name: &str, value: Option<Reg>) {
        self.with_temporaries(|this| {
            let (object, name) = (this.temporary(), this.string_register(name));
            this.load_storage(object, this.scopes.scopes[target].object.expect("a sloppy `eval` gives it one"));
            this.perform(operation, object, &[object, name].into_iter().chain(value).collect::<Vec<Reg>>());
        });
    }

    /// Gives a function to its `var`, which an `eval` has injected or a block has hoisted to the global object. Nothing
    /// in between is asked.
    pub fn assign_outside(&mut self, id: VariableId, src: Reg) {
        let name: String = self.scopes.variables[id].name.clone();
        self.with_temporaries(|this| match this.scopes.injection_target(this.scope) {
            Some(target) => match this.existing_variable(target, &name) {
                Some(existing) => this.store(existing, src),
                None => this.on_added_variable(Operation::SetBinding, target, &name, Some(src)),
            },
            None => {
                let name = this.string_register(&name);
                this.performed(Operation::AssignGlobalVar, &[name, src]);
            }
        });
    }
}
