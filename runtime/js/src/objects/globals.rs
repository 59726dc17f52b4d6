//! Global variables. Each name has a cell at a fixed address, which is also a property of the global object unless
//! the name was declared by `let`, `const` or `class`. The top-level variables of ECMAScript modules are cells too.

use std::cell::Cell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use shoreline_frontend_js::bytecode::GlobalKind;
use shoreline_frontend_js::feedback::{Assumption, GlobalFeedback};

use super::{Attributes, Key, Own};
use crate::error::ErrorType;
use crate::heap::{Stable, Tracer};
use crate::{JsResult, Value, Vm};

pub struct GlobalCell {
    /// The hole if the variable is absent, uninitialised or an accessor.
    pub(crate) value: Cell<Value>,
    /// It is writable and has changed before, so a write needs no more than a store.
    pub(crate) varies: Cell<bool>,
    key: Key,
    accessor: Cell<Value>,
    attributes: Cell<Attributes>,
    lexical: Cell<bool>,
    /// Whether it has had a value other than the `undefined` of its declaration.
    assigned: Cell<bool>,
    /// That the feedback last given for it still describes it.
    assumption: Cell<Option<Assumption>>,
    /// How many functions name it.
    users: Cell<u32>,
}

impl GlobalCell {
    pub(crate) fn add_user(&self) {
        self.users.set(self.users.get() + 1);
    }

    fn own(&self) -> Option<Own> {
        let attributes = self.attributes.get();
        let value = if attributes.has(Attributes::ACCESSOR) { self.accessor.get() } else { self.value.get() };
        (!value.is_hole()).then_some(Own { value, attributes })
    }
}

#[derive(Default)]
pub(crate) struct Globals {
    cells: Vec<Rc<GlobalCell>>,
    variables: FxHashMap<Key, Stable<GlobalCell>>,
    properties: IndexMap<Key, Stable<GlobalCell>, FxBuildHasher>,
    /// The variables of modules, by the names that their code uses.
    of_modules: FxHashMap<String, Stable<GlobalCell>>,
    /// The cells that have just lost their last user, and hold nothing.
    abandoned: FxHashSet<Stable<GlobalCell>>,
}

impl Globals {
    fn new_cell(&mut self, key: Key) -> Stable<GlobalCell> {
        let cell = self.private_cell(key);
        self.properties.insert(key, cell);
        cell
    }

    fn private_cell(&mut self, key: Key) -> Stable<GlobalCell> {
        let cell = GlobalCell {
            key,
            value: Cell::default(),
            varies: Cell::default(),
            accessor: Cell::default(),
            attributes: Cell::default(),
            lexical: Cell::default(),
            assigned: Cell::default(),
            assumption: Cell::default(),
            users: Cell::default(),
        };
        Stable::new(cell, &mut self.cells)
    }

    pub(crate) fn variable(&mut self, key: Key) -> Stable<GlobalCell> {
        self.variables.get(&key).copied().unwrap_or_else(|| {
            let cell = self.new_cell(key);
            self.variables.insert(key, cell);
            cell
        })
    }

    pub(super) fn property(&self, key: Key) -> Option<Own> {
        self.properties.get(&key)?.own()
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        self.properties.values().filter(|cell| cell.own().is_some()).map(|cell| cell.key)
    }

    pub(super) fn remove_user(&mut self, cell: Stable<GlobalCell>) {
        cell.users.set(cell.users.get() - 1);
        if cell.users.get() == 0 && !cell.lexical.get() && cell.own().is_none() {
            self.abandoned.insert(cell);
        }
    }

    /// Frees the cells that only collected code named.
    pub(super) fn sweep(&mut self) {
        let abandoned = std::mem::take(&mut self.abandoned);
        if !abandoned.is_empty() {
            self.variables.retain(|_, cell| !abandoned.contains(cell));
            self.properties.retain(|_, cell| !abandoned.contains(cell));
            self.cells.retain(|cell| !abandoned.contains(&Stable::to(cell)));
        }
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        for cell in &self.cells {
            tracer.values([cell.key.raw(), cell.value.get(), cell.accessor.get()]);
        }
    }
}

impl Vm {
    /// The cell of the global `name`, whether or not anything has declared it.
    pub(crate) fn global_variable(&mut self, name: &str) -> Stable<GlobalCell> {
        if let Some(&cell) = self.objects.globals.of_modules.get(name) {
            return cell;
        }
        let key = self.key(name);
        self.objects.globals.variable(key)
    }

    /// A new, uninitialised variable that is no global, and that errors call `name`.
    pub(crate) fn module_variable(&mut self, name: &str, kind: GlobalKind) -> Stable<GlobalCell> {
        let key = self.key(name);
        let cell = self.objects.globals.private_cell(key);
        cell.lexical.set(true);
        cell.attributes.set(Attributes::NONE.with(Attributes::WRITABLE, kind == GlobalKind::Let));
        cell
    }

    /// Makes `cell` what code that is linked from now on means by the `qualified` name.
    pub(crate) fn name_module_variable(&mut self, qualified: String, cell: Stable<GlobalCell>) {
        self.objects.globals.of_modules.insert(qualified, cell);
    }

    /// Gives a cell a value, or with the hole none, and attributes.
    fn write_cell(&mut self, cell: &GlobalCell, value: Value, attributes: Attributes) {
        let existed = !cell.value.get().is_hole();
        let same_form = existed && !value.is_hole() && attributes == cell.attributes.get();
        if same_form && (cell.varies.get() || value == cell.value.get()) {
            return cell.value.set(value);
        }
        cell.varies.set(same_form && cell.assigned.get() && attributes.has(Attributes::WRITABLE));
        cell.assigned.set(cell.assigned.get() || existed || !value.is_undefined());
        cell.attributes.set(attributes);
        let is_accessor = attributes.has(Attributes::ACCESSOR);
        cell.value.set(if is_accessor { Value::HOLE } else { value });
        cell.accessor.set(if is_accessor { value } else { Value::HOLE });
        if let Some(assumption) = cell.assumption.take() {
            self.break_assumption(assumption);
        }
    }

    /// Sets a property of the global object, or with the hole removes it.
    pub(super) fn write_global_property(&mut self, key: Key, value: Value, attributes: Attributes) {
        if key.index().is_some() && self.shape(self.global_object().shape()).is_prototype() {
            self.break_assumption(super::NO_INHERITED_ELEMENTS);
        }
        self.objects.globals.variable(key);
        let cell = self.objects.globals.properties[&key];
        self.write_cell(&cell, value, attributes);
    }

    fn can_add_global(&self) -> bool {
        self.shape(self.global_object().shape()).extensible
    }

    /// Throws if the global cannot be declared as `kind`.
    pub(crate) fn check_global(&mut self, cell: Stable<GlobalCell>, kind: GlobalKind) -> JsResult<()> {
        let (existing, key) = (cell.own(), cell.key);
        let fixed: Option<Own> = existing.filter(|own| !own.is(Attributes::CONFIGURABLE));
        let is_variable = |own: Own| own.is(Attributes::WRITABLE) && own.is(Attributes::ENUMERABLE);
        match kind {
            GlobalKind::BlockFunction => Ok(()),
            _ if cell.lexical.get() || matches!(kind, GlobalKind::Let | GlobalKind::Const) && fixed.is_some() => {
                Err(self.throw_error(ErrorType::Syntax, format_args!("Identifier '{key}' has already been declared")))
            }
            GlobalKind::Var | GlobalKind::Function if existing.is_none() && !self.can_add_global() => {
                Err(self.type_error(format_args!("Cannot add property {key}, object is not extensible")))
            }
            GlobalKind::Function if !fixed.is_none_or(is_variable) => {
                Err(self.type_error(format_args!("Cannot redefine property: {key}")))
            }
            _ => Ok(()),
        }
    }

    /// Declares a global that has been checked.
    pub(crate) fn declare_global(&mut self, cell: Stable<GlobalCell>, kind: GlobalKind, deletable: bool) {
        let existing = cell.own();
        if !matches!(kind, GlobalKind::Let | GlobalKind::Const) {
            let attributes = Attributes::PLAIN.with(Attributes::CONFIGURABLE, deletable);
            let is_new: bool = match existing {
                None => !cell.lexical.get() && self.can_add_global(),
                Some(own) => {
                    kind == GlobalKind::Function && own.is(Attributes::CONFIGURABLE) && own.attributes != attributes
                }
            };
            if is_new {
                self.write_cell(&cell, Value::UNDEFINED, attributes);
            }
            return;
        }
        // The variable hides the property of the same name, which moves to a cell of its own.
        let property = self.objects.globals.new_cell(cell.key);
        if let Some(own) = existing {
            self.write_cell(&property, own.value, own.attributes);
        }
        cell.lexical.set(true);
        self.write_cell(&cell, Value::HOLE, Attributes::NONE.with(Attributes::WRITABLE, kind == GlobalKind::Let));
    }

    fn is_lexical_global(&self, key: Key) -> bool {
        self.objects.globals.variables.get(&key).is_some_and(|cell| cell.lexical.get())
    }

    /// Assigns to the `var` of a function, unless a `let` or the like has the name.
    pub(crate) fn assign_global_var(&mut self, key: Key, value: Value) -> JsResult<()> {
        if self.is_lexical_global(key) { Ok(()) } else { self.set(self.global_object().into(), key, value, false) }
    }

    /// `delete name`.
    pub(crate) fn delete_global(&mut self, key: Key) -> JsResult<bool> {
        Ok(!self.is_lexical_global(key) && self.delete(self.global_object().into(), key.raw(), false)?)
    }

    /// Whether a script has declared or created the global `name`.
    pub(crate) fn has_global(&mut self, name: &str) -> bool {
        let key = self.key(name);
        self.objects.globals.variables.get(&key).is_some_and(|cell| cell.lexical.get() || cell.own().is_some())
    }

    pub(crate) fn initialize_global(&mut self, cell: Stable<GlobalCell>, value: Value) {
        self.write_cell(&cell, value, cell.attributes.get());
    }

    pub(crate) fn get_global(&mut self, cell: Stable<GlobalCell>, or_undefined: bool) -> JsResult {
        if !cell.value.get().is_hole() {
            return Ok(cell.value.get());
        }
        if cell.lexical.get() {
            return Err(self.uninitialized_error(cell.key));
        }
        let global = self.global_object();
        if or_undefined || self.has_property(global, cell.key)? {
            return self.get(global.into(), cell.key);
        }
        Err(self.undefined_error(cell.key))
    }

    pub(crate) fn set_global(&mut self, cell: Stable<GlobalCell>, value: Value, strict: bool) -> JsResult<()> {
        let global = self.global_object();
        if !cell.lexical.get() {
            if strict && !self.has_property(global, cell.key)? {
                return Err(self.undefined_error(cell.key));
            }
            return self.set(global.into(), cell.key, value, strict);
        }
        if cell.value.get().is_hole() {
            return Err(self.uninitialized_error(cell.key));
        }
        if !cell.attributes.get().has(Attributes::WRITABLE) {
            return Err(self.type_error("Assignment to constant variable."));
        }
        self.write_cell(&cell, value, cell.attributes.get());
        Ok(())
    }

    fn undefined_error(&mut self, key: Key) -> crate::Thrown {
        let remark: &str = self.remark_on_absence(self.global_object().into(), &key.to_string());
        self.throw_error(ErrorType::Reference, format_args!("{key} is not defined{remark}"))
    }

    pub(crate) fn global_feedback(&mut self, cell: &GlobalCell) -> GlobalFeedback {
        let value = cell.value.get();
        if value.is_hole() {
            return GlobalFeedback::Generic;
        }
        let assumption = cell.assumption.get().unwrap_or_else(|| self.objects.watchpoints.create());
        cell.assumption.set(Some(assumption));
        if cell.varies.get() {
            GlobalFeedback::Mutable { address: cell.value.as_ptr() as u64, assumption }
        } else {
            GlobalFeedback::Constant { value: value.bits(), assumption }
        }
    }
}
