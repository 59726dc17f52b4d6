//! Entering scopes, and reading and writing variables.

use oxc_span::Span;

use super::emitter::Emitter;
use super::scopes::{MAX_SLOTS, ScopeId, ScopeKind, Storage, VariableId, VariableKind};
use crate::bytecode::*;

impl Emitter<'_> {
    /// Runs `generate` in the scope of the node at `span`, with fresh variables.
    pub fn in_scope<T>(&mut self, span: Span, kind: ScopeKind, generate: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, inner) = (self.scope, self.scopes.by_node[&(span, kind)]);
        let result = self.with_temporaries(|this| {
            this.enter_scope(inner, this.scope_register());
            generate(this)
        });
        self.scope = outer;
        result
    }

    /// `parent` holds the innermost heap scope outside `scope`.
    pub fn enter_scope(&mut self, scope: ScopeId, parent: Reg) {
        self.scope = scope;
        let slots = self.scopes.scopes[scope].slots;
        if slots > MAX_SLOTS {
            self.refuse(format!("more than {MAX_SLOTS} variables in one scope"));
        }
        let dst = if slots > 0 { self.temporary() } else { parent };
        if slots > 0 {
            self.emit(Instruction::NewScope { dst, parent, slots });
        }
        self.scopes.scopes[scope].register = Some(dst);
        if self.scopes.scopes[scope].kind == ScopeKind::Body && self.scopes.module.is_none() {
            self.declare_outside();
        }
        for id in self.scopes.scopes[scope].variables.clone() {
            let variable = &self.scopes.variables[id];
            let (kind, checked) = (variable.kind, variable.checked);
            match variable.storage {
                Storage::Global | Storage::Injected => continue,
                Storage::Pending if variable.is_idle() => continue,
                Storage::Pending => self.scopes.variables[id].storage = Storage::Register(self.temporary()),
                _ => {}
            }
            if kind == VariableKind::Var {
                self.initialize_with(id, |this, dst| this.load_oddball(dst, Oddball::Undefined));
            } else if let (true, Storage::Register(register)) = (checked, self.scopes.variables[id].storage) {
                self.load_oddball(register, Oddball::Hole);
            }
        }
        if let Some(object) =
            self.scopes.scopes[scope].object.filter(|_| self.scopes.scopes[scope].kind != ScopeKind::With)
        {
            self.initialize_with(object, |this, dst| this.perform(Operation::NewBindings, dst, &[]));
        }
    }

    /// Gives back the registers of the current scope's variables, so that it can be entered again.
    pub fn forget_registers(&mut self) {
        for &id in &self.scopes.scopes[self.scope].variables {
            if let storage @ Storage::Register(_) = &mut self.scopes.variables[id].storage {
                *storage = Storage::Pending;
            }
        }
    }

    pub fn scope_register(&self) -> Reg {
        self.scopes.scopes[self.scope].register.expect("the current scope has been entered")
    }

    pub fn lookup(&self, name: &str) -> Option<VariableId> {
        self.scopes.lookup(self.scope, name)
    }

    /// The variable that the current scope itself declares as `name`.
    pub fn own_variable(&self, name: &str) -> Option<VariableId> {
        self.scopes.scopes[self.scope].names.get(name).copied()
    }

    /// The register that is the variable `name`, if it can be read there without a check.
    pub fn readable_register(&self, name: &str, span: Span) -> Option<Reg> {
        let id = self.lookup(name)?;
        let variable = &self.scopes.variables[id];
        let is_plain = variable.alias.is_none() && !self.scopes.may_be_uninitialized(id, self.scope, span.start);
        match variable.storage {
            Storage::Register(register) if is_plain && !self.is_sought(name) => Some(register),
            _ => None,
        }
    }

    /// The register that is the variable `name`, if it can be assigned there without a check.
    pub fn writable_register(&self, name: &str, span: Span) -> Option<Reg> {
        let kind = self.scopes.variables[self.lookup(name)?].kind;
        self.readable_register(name, span).filter(|_| !matches!(kind, VariableKind::Const | VariableKind::OwnName))
    }

    /// Whether the source in `range` assigns to `name`.
    pub fn is_assigned_in(&self, name: &str, range: Span) -> bool {
        self.lookup(name).is_some_and(|id| {
            let writes = &self.scopes.variables[id].writes;
            writes.get(writes.partition_point(|&offset| offset < range.start)).is_some_and(|&next| next < range.end)
        })
    }

    /// A register with a heap scope, and how many parents above it `target` lies.
    fn path_to(&self, target: ScopeId) -> (Reg, u16) {
        let scopes = &self.scopes.scopes;
        let function = scopes[self.scope].function;
        let start = if scopes[target].function == function { target } else { function };
        let depth = self.scopes.chain(start).take_while(|&id| id != target).filter(|&id| scopes[id].slots > 0).count();
        (scopes[start].register.expect("scopes of the current function have been entered"), depth as u16)
    }

    /// Reads a variable's storage, which may hold the hole.
    pub fn load_storage(&mut self, dst: Reg, id: VariableId) {
        let variable = &self.scopes.variables[id];
        match variable.storage {
            Storage::Register(register) => self.copy(dst, register),
            Storage::Slot(index) => {
                let ((scope, depth), immutable) = (self.path_to(variable.scope), variable.is_immutable());
                self.emit(Instruction::GetScoped { dst, scope, depth, index, immutable });
            }
            Storage::Global => self.load_global(dst, &variable.name.clone(), false),
            Storage::Pending | Storage::Injected => unreachable!("a variable that is used has storage"),
        }
    }

    pub fn load_global(&mut self, dst: Reg, name: &str, or_undefined: bool) {
        let global = self.global(name);
        self.emit(Instruction::GetGlobal { dst, global, or_undefined });
    }

    /// Writes a variable's storage, without any check.
    pub fn initialize(&mut self, id: VariableId, src: Reg) {
        let variable = &self.scopes.variables[id];
        match variable.storage {
            Storage::Register(register) => self.copy(register, src),
            Storage::Slot(index) => {
                let (scope, depth) = self.path_to(variable.scope);
                self.emit(Instruction::SetScoped { src, scope, depth, index });
            }
            Storage::Injected => self.assign_outside(id, src),
            Storage::Global if variable.is_hoisted => self.assign_outside(id, src),
            Storage::Global => {
                let is_lexical = variable.is_lexical() || self.scopes.module.is_some();
                let global = self.global(&variable.name.clone());
                self.emit(if is_lexical {
                    Instruction::InitializeGlobal { global, src }
                } else {
                    Instruction::SetGlobal { global, src }
                });
            }
            Storage::Pending => {}
        }
    }

    /// Initialises a variable with what `generate` writes, once and last, to the register that it is given.
    pub fn initialize_with(&mut self, id: VariableId, generate: impl FnOnce(&mut Self, Reg)) {
        self.with_temporaries(|this| {
            let dst = match this.scopes.variables[id].storage {
                Storage::Register(register) => register,
                _ => this.temporary(),
            };
            generate(this, dst);
            this.initialize(id, dst);
        });
    }

    /// Gives the variable of a function declaration its function. It may be a parameter that `arguments` aliases.
    pub fn initialize_function(&mut self, id: VariableId, function: ChildId) {
        if self.scopes.variables[id].alias.is_none() {
            return self.initialize_with(id, |this, dst| this.new_closure(dst, function));
        }
        self.with_temporaries(|this| {
            let src = this.temporary();
            this.new_closure(src, function);
            this.store(id, src);
        });
    }

    /// Writes a variable, or the element that it is, without any check.
    pub fn store(&mut self, id: VariableId, src: Reg) {
        match self.aliased_element(id) {
            Some((object, key, slot)) => self.emit(Instruction::SetElement { object, key, src, slot }),
            None => self.initialize(id, src),
        }
    }

    /// The element that an aliased parameter is: its holder and its index.
    fn aliased_element(&mut self, id: VariableId) -> Option<(Reg, Reg, ElementSlot)> {
        let index = self.scopes.variables[id].alias?;
        let holder = self.temporary();
        self.load_storage(holder, id);
        Some((holder, self.integer(index), self.element_slot()))
    }

    /// Throws if the variable may be, and is, uninitialised. Gives a register with its value if it checked.
    fn check_initialized(&mut self, id: VariableId, span: Span) -> Option<Reg> {
        let variable = &self.scopes.variables[id];
        if variable.storage == Storage::Global || !self.scopes.may_be_uninitialized(id, self.scope, span.start) {
            return None;
        }
        let (name, src) = (self.string(&variable.name.clone()), self.temporary());
        self.load_storage(src, id);
        self.emit(Instruction::CheckInitialized { src, name });
        Some(src)
    }

    /// Reads the variable that `name` is where no object has it.
    pub fn read_declared(&mut self, dst: Reg, name: &str, span: Span) {
        self.at(span);
        self.with_temporaries(|this| match this.lookup(name) {
            None => match name {
                "undefined" => this.load_oddball(dst, Oddball::Undefined),
                "NaN" => this.load_number(dst, f64::NAN),
                "Infinity" => this.load_number(dst, f64::INFINITY),
                _ => this.load_global(dst, name, false),
            },
            Some(id) => {
                if let Some((object, key, slot)) = this.aliased_element(id) {
                    this.emit(Instruction::GetElement { dst, object, key, slot });
                } else if let Some(checked) = this.check_initialized(id, span) {
                    this.copy(dst, checked);
                } else {
                    this.load_storage(dst, id);
                }
            }
        });
    }

    /// A register with the value of `name`: the variable itself, or a new one.
    pub fn variable_operand(&mut self, name: &str, span: Span) -> Reg {
        self.readable_register(name, span).unwrap_or_else(|| {
            let dst = self.temporary();
            self.read_variable(dst, name, span);
            dst
        })
    }

    /// Assigns to the variable that `name` is where no object has it.
    pub fn assign_declared(&mut self, name: &str, span: Span, src: Reg) {
        self.at(span);
        let Some(id) = self.lookup(name).filter(|&id| self.scopes.variables[id].storage != Storage::Global) else {
            // The cell of an import may well be writable, but not from here.
            let is_constant = |id: VariableId| self.scopes.variables[id].kind == VariableKind::Const;
            if self.scopes.module.is_some() && self.lookup(name).is_some_and(is_constant) {
                self.with_temporaries(|this| this.variable_operand(name, span));
                return self.throw_error(ErrorKind::Type, "Assignment to constant variable.");
            }
            let global = self.global(name);
            return self.emit(Instruction::SetGlobal { global, src });
        };
        self.with_temporaries(|this| {
            this.check_initialized(id, span);
            match this.scopes.variables[id].kind {
                VariableKind::OwnName if !this.scopes.scopes[this.scope].strict => {}
                VariableKind::Const | VariableKind::OwnName => {
                    this.throw_error(ErrorKind::Type, "Assignment to constant variable.");
                }
                _ => this.store(id, src),
            }
        });
    }
}
