//! Global variables. Each name has a cell at a fixed address, which is also a property of the global object unless
//! the name was declared by `let`, `const` or `class`.

use std::cell::Cell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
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
}

impl GlobalCell {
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
}

impl Globals {
    fn new_cell(&mut self, key: Key) -> Stable<GlobalCell> {
        let cell = GlobalCell {
            key,
            value: Cell::default(),
            varies: Cell::default(),
            accessor: Cell::default(),
            attributes: Cell::default(),
            lexical: Cell::default(),
            assigned: Cell::default(),
            assumption: Cell::default(),
        };
        let cell = Stable::new(cell, &mut self.cells);
        self.properties.insert(key, cell);
        cell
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

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        for cell in &self.cells {
            tracer.values([cell.key.raw(), cell.value.get(), cell.accessor.get()]);
        }
    }
}

impl Vm {
    /// The cell of the global `name`, whether or not anything has declared it.
    pub(crate) fn global_variable(&mut self, name: &str) -> Stable<GlobalCell> {
        let key = self.key(name);
        self.objects.globals.variable(key)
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
        self.objects.globals.variable(key);
        let cell = self.objects.globals.properties[&key];
        self.write_cell(&cell, value, attributes);
    }

    pub(crate) fn declare_global(&mut self, cell: Stable<GlobalCell>, kind: GlobalKind) -> JsResult<()> {
        let existing = cell.own();
        let is_var = existing.is_some_and(|own| !own.attributes.has(Attributes::CONFIGURABLE));
        if cell.lexical.get() || kind != GlobalKind::Var && is_var {
            let message = format!("Identifier '{}' has already been declared", cell.key);
            return Err(self.throw_error(ErrorType::Syntax, message));
        }
        if kind == GlobalKind::Var {
            // A script may define for itself what the subset lacks, whose placeholders are accessors.
            if cell.value.get().is_hole() {
                self.write_cell(&cell, Value::UNDEFINED, Attributes::PLAIN.with(Attributes::CONFIGURABLE, false));
            }
            return Ok(());
        }
        // The variable hides the property of the same name, which moves to a cell of its own.
        let property = self.objects.globals.new_cell(cell.key);
        if let Some(own) = existing {
            self.write_cell(&property, own.value, own.attributes);
        }
        cell.lexical.set(true);
        self.write_cell(&cell, Value::HOLE, Attributes::NONE.with(Attributes::WRITABLE, kind == GlobalKind::Let));
        Ok(())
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
        if or_undefined || self.has_property(global, cell.key) {
            return self.get(global.into(), cell.key);
        }
        Err(self.undefined_error(cell.key))
    }

    pub(crate) fn set_global(&mut self, cell: Stable<GlobalCell>, value: Value, strict: bool) -> JsResult<()> {
        let global = self.global_object();
        if !cell.lexical.get() {
            if strict && !self.has_property(global, cell.key) {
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
        self.throw_error(ErrorType::Reference, format_args!("{key} is not defined"))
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
