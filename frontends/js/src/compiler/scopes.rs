//! The scopes and variables of a file.
//!
//! `this`, `new.target`, home objects and the like are variables too, under names that no identifier can have, so
//! that arrow functions capture them like any other.

use oxc_span::Span;
use rustc_hash::FxHashMap;

use crate::bytecode::{Coroutine, FunctionKind, Reg};

pub const THIS: &str = "this";
pub const NEW_TARGET: &str = "new.target";
pub const ARGUMENTS: &str = "arguments";
/// The running constructor, whose prototype `super(...)` calls.
pub const CALLEE: &str = "%callee";
/// The home object of an object literal's or a class's methods.
pub const HOME: &str = "%home";
/// The home object of static methods.
pub const STATIC_HOME: &str = "%static";
/// The function that defines a class's fields on a new instance.
pub const FIELDS: &str = "%fields";
/// The private key that marks the instances of a class with private methods or accessors.
pub const BRAND: &str = "%brand";
/// The same for the class itself, if it has static ones.
pub const STATIC_BRAND: &str = "%static brand";

/// The object of a `with`, or the one that holds the `var`s that `eval` adds to a function.
pub const OBJECT: &str = "%object";

/// Whether `name` is one that no identifier can have.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('%') || name == THIS || name == NEW_TARGET
}

/// The most variables that one heap scope holds. Compiled code can address this many.
pub const MAX_SLOTS: u32 = 1 << 22;

/// The variable that holds the computed key of the field at `span`.
pub fn computed_key_name(span: Span) -> String {
    format!("%key{}", span.start)
}

pub type ScopeId = usize;
pub type VariableId = usize;

/// With the span of its node, this identifies a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScopeKind {
    Program,
    Function,
    /// The function that defines a class's instance fields.
    Fields,
    /// The function that defines a class's static fields and runs its static blocks.
    Statics,
    DefaultConstructor,
    /// Holds `var`s apart from the function's own scope: a body after parameter expressions, or a static block.
    Body,
    Block,
    /// A jump may skip its declarations.
    Switch,
    /// The name and hidden variables of a class or an object literal.
    Home,
    With,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// The outermost scope of the function that this is in; possibly itself.
    pub function: ScopeId,
    pub strict: bool,
    pub names: FxHashMap<String, VariableId>,
    pub variables: Vec<VariableId>,
    /// How many variables are captured or have found no register. Without any, there is no heap scope.
    pub slots: u32,
    /// While its code is emitted, the register with the innermost heap scope.
    pub register: Option<Reg>,
    /// Meaningful in a function's outermost scope.
    pub facts: FunctionFacts,
    /// Its [`OBJECT`], whose properties are variables too.
    pub object: Option<VariableId>,
    /// The private members of its class.
    pub private_names: FxHashMap<String, PrivateMember>,
    /// Its `var`s are properties of the global object.
    pub is_global: bool,
    /// It is the top level of a sloppy `eval`, whose `var`s go to the caller.
    pub injects: bool,
}

impl Scope {
    pub fn new(kind: ScopeKind, parent: Option<ScopeId>, function: ScopeId, strict: bool) -> Scope {
        Scope {
            kind,
            parent,
            function,
            strict,
            names: FxHashMap::default(),
            variables: Vec::new(),
            slots: 0,
            register: None,
            facts: FunctionFacts::default(),
            object: None,
            private_names: FxHashMap::default(),
            is_global: false,
            injects: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct FunctionFacts {
    pub kind: FunctionKind,
    pub coroutine: Option<Coroutine>,
    /// Its parameters are not all plain names, so its body has a scope of its own.
    pub has_parameter_scope: bool,
    /// A declaration, which can run before the code above it.
    pub hoisted: bool,
    /// The name by which a function expression sees itself.
    pub own_name: Option<String>,
    /// Its parameters, if they are all plain names.
    pub simple_parameters: Option<Vec<VariableId>>,
    pub home: Option<VariableId>,
    pub fields: Option<VariableId>,
    /// How many fields its class has.
    pub field_count: usize,
    /// `arguments` is used otherwise than by reading it or by handing it to `apply`.
    pub arguments_escape: bool,
    /// Something may write to the `arguments` object.
    pub arguments_change: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    Var,
    /// A parameter, a function declaration or a hidden variable: it has its value before any use.
    Initialized,
    /// A catch parameter that is a plain name, which a `var` may repeat.
    Caught,
    Let,
    Const,
    /// A function expression's own name, to which sloppy code may assign in vain.
    OwnName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Not given a register yet.
    Pending,
    Register(Reg),
    Slot(u32),
    Global,
    /// A sloppy `eval` declares it for its caller. No use finds it here.
    Injected,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub kind: VariableKind,
    pub scope: ScopeId,
    /// The offset from which a `let` or `const` has its value.
    pub initialized_at: u32,
    pub used: bool,
    /// Some use may come before its initialisation.
    pub checked: bool,
    /// The offsets of the assignments, in order. A `var`'s initialiser is one; a `let`'s is not.
    pub writes: Vec<u32>,
    /// An assignment may run more than once.
    pub repeatedly_written: bool,
    /// It is this element of the object that its storage holds: a sloppy parameter that `arguments` aliases.
    pub alias: Option<i32>,
    /// It is a `var` only because a block declares a function of its name.
    pub is_hoisted: bool,
    pub storage: Storage,
}

impl Variable {
    /// Whether it never changes once it is neither the hole nor `undefined`.
    pub fn is_immutable(&self) -> bool {
        match self.kind {
            VariableKind::Const | VariableKind::OwnName => true,
            VariableKind::Var => self.writes.len() <= 1 && !self.repeatedly_written,
            _ => self.writes.is_empty(),
        }
    }

    /// Whether it is a hidden variable that nothing reads, and so needs no storage.
    pub fn is_idle(&self) -> bool {
        self.name.starts_with('%') && !self.used
    }

    pub fn is_lexical(&self) -> bool {
        matches!(self.kind, VariableKind::Let | VariableKind::Const)
    }
}

/// Where a class keeps a private member. Each evaluation of the class fills these variables anew.
#[derive(Clone, Copy, Debug)]
pub struct PrivateMember {
    /// The key that an object must have: a field's own, or else the brand.
    pub key: VariableId,
    pub method: Option<VariableId>,
    pub getter: Option<VariableId>,
    pub setter: Option<VariableId>,
}

impl PrivateMember {
    /// The variables that hold its functions. A field has none.
    pub fn functions(self) -> impl Iterator<Item = VariableId> {
        [self.method, self.getter, self.setter].into_iter().flatten()
    }

    /// The same member, with each variable replaced.
    pub fn map(self, replace: impl Fn(VariableId) -> VariableId) -> PrivateMember {
        let [method, getter, setter] = [self.method, self.getter, self.setter].map(|variable| variable.map(&replace));
        PrivateMember { key: replace(self.key), method, getter, setter }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scopes {
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable>,
    pub by_node: FxHashMap<(Span, ScopeKind), ScopeId>,
    /// For a sloppy function declaration in a block, by its offset: the `var` that it also assigns.
    pub block_functions: FxHashMap<u32, VariableId>,
    /// The name of the ECMAScript module that these are in. The runtime declares the variables of its top level.
    pub module: Option<std::sync::Arc<str>>,
    /// What each `#name` stands for, by its offset.
    pub private_members: FxHashMap<u32, PrivateMember>,
    /// Some scope has an [`OBJECT`].
    pub has_objects: bool,
}

impl Scopes {
    /// `scope` and the scopes around it, from the inside out.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// Declares `name`, or finds its earlier declaration in the same scope.
    pub fn declare(&mut self, scope: ScopeId, name: &str, kind: VariableKind, initialized_at: u32) -> VariableId {
        if let Some(&existing) = self.scopes[scope].names.get(name) {
            if self.variables[existing].kind == VariableKind::Var {
                self.variables[existing].kind = kind;
            }
            return existing;
        }
        let id = self.variables.len();
        self.variables.push(Variable {
            name: name.to_owned(),
            kind,
            scope,
            initialized_at,
            used: false,
            checked: false,
            writes: Vec::new(),
            repeatedly_written: false,
            alias: None,
            is_hoisted: false,
            storage: Storage::Pending,
        });
        self.scopes[scope].names.insert(name.to_owned(), id);
        self.scopes[scope].variables.push(id);
        id
    }

    /// Gives a variable that has no storage yet a slot of its scope.
    pub fn move_to_heap(&mut self, variable: VariableId) {
        let variable = &mut self.variables[variable];
        if variable.storage == Storage::Pending {
            let slots = &mut self.scopes[variable.scope].slots;
            variable.storage = Storage::Slot(*slots);
            *slots += 1;
        }
    }

    /// The variable that a use of `name` finds in `scope` itself.
    pub fn visible(&self, scope: ScopeId, name: &str) -> Option<VariableId> {
        self.scopes[scope].names.get(name).copied().filter(|&id| self.variables[id].storage != Storage::Injected)
    }

    pub fn lookup(&self, scope: ScopeId, name: &str) -> Option<VariableId> {
        self.chain(scope).find_map(|scope| self.visible(scope, name))
    }

    /// Whether a `var` of the same name may not be hoisted past `variable`.
    pub fn blocks_var(&self, variable: VariableId) -> bool {
        let variable = &self.variables[variable];
        let in_block: bool = matches!(self.scopes[variable.scope].kind, ScopeKind::Block | ScopeKind::Switch);
        variable.is_lexical() || in_block && variable.kind == VariableKind::Initialized
    }

    /// Gives `scope` its [`OBJECT`].
    pub fn declare_object(&mut self, scope: ScopeId) {
        self.scopes[scope].object = Some(self.declare(scope, OBJECT, VariableKind::Initialized, 0));
        self.has_objects = true;
    }

    /// The scope that holds the `var`s of code in `scope`.
    pub fn var_scope(&self, scope: ScopeId) -> ScopeId {
        let function = self.scopes[scope].function;
        self.chain(scope).find(|&id| id == function || self.scopes[id].kind == ScopeKind::Body).unwrap_or(function)
    }

    /// The function whose `this` and `super` code in `scope` sees.
    pub fn receiver_function(&self, scope: ScopeId) -> ScopeId {
        let is_receiver =
            |id: ScopeId| self.scopes[id].function == id && self.scopes[id].facts.kind != FunctionKind::Arrow;
        self.chain(scope).find(|&id| is_receiver(id)).unwrap_or(0)
    }

    /// Whether a use at `offset` in `scope` may run before `variable` is initialised.
    pub fn may_be_uninitialized(&self, variable: VariableId, scope: ScopeId, offset: u32) -> bool {
        let variable = &self.variables[variable];
        variable.is_lexical()
            && (offset < variable.initialized_at
                || self.scopes[variable.scope].kind == ScopeKind::Switch
                || self.chain(scope).take_while(|&id| id != variable.scope).any(|id| self.scopes[id].facts.hoisted))
    }
}
