//! Module namespace objects.
//!
//! One is a proxy whose target has a property for each export, and whose traps read the exports' variables. It has a
//! shape of its own, so a site that reads an export which has not changed takes it for a constant and asks no trap.

use rustc_hash::FxHashMap;
use shoreline_frontend_js::bytecode::GlobalKind;
use shoreline_frontend_js::layout::Kind;

use super::linking::Resolution;
use super::loading::ModuleId;
use crate::builtins::{Methods, Namespace};
use crate::heap::{Gc, Stable};
use crate::objects::{Attributes, Call, Descriptor, GlobalCell, Key, Object, Own, Proxy};
use crate::{JsResult, Value, Vm};

type Entries = Vec<(String, Stable<GlobalCell>)>;

const EXPORTED: Attributes = Attributes::PLAIN.with(Attributes::CONFIGURABLE, false);

const TRAPS: Methods = &[
    ("get", 3, |vm, call| Ok(current(vm, call)?.map_or(Value::UNDEFINED, |(_, own)| own.value))),
    ("set", 4, |_, _| Ok(Value::FALSE)),
    ("getOwnPropertyDescriptor", 2, |vm, call| {
        Ok(current(vm, call)?.map_or(Value::UNDEFINED, |(_, own)| vm.descriptor_object(&own.into())))
    }),
    ("defineProperty", 3, |vm, call| {
        let Some((key, own)) = current(vm, call)? else { return Ok(Value::FALSE) };
        let wanted: Descriptor = vm.to_descriptor(call.argument(2))?;
        let changes: bool = wanted.writable.is_some_and(|writable| writable != own.is(Attributes::WRITABLE))
            || wanted.value.is_some_and(|value| !vm.same_value(value, own.value));
        Ok((!changes && vm.define_own(target(call), key, &wanted)?).into())
    }),
];

fn target(call: &Call) -> Gc<Object> {
    call.argument(0).as_object().expect("a trap gets the target")
}

/// The property that a trap is asked about, with its variable's value.
fn current(vm: &mut Vm, call: &Call) -> JsResult<Option<(Key, Own)>> {
    let key: Key = vm.to_key(call.argument(1))?;
    let own: Option<Own> = match vm.realm.modules.namespaces[&call.argument(0)].get(&key) {
        Some(&cell) => Some(Own { value: vm.get_global(cell, false)?, attributes: EXPORTED }),
        None => vm.own_property(target(call), key),
    };
    Ok(own.map(|own| (key, own)))
}

impl Vm {
    /// The variable that holds a module's namespace. That of a foreign module is filled when the module has run.
    pub(super) fn namespace_cell(&mut self, id: ModuleId) -> JsResult<Stable<GlobalCell>> {
        if let Some(cell) = self.module(id).namespace {
            return Ok(cell);
        }
        let cell = self.module_variable("*", GlobalKind::Const);
        let module = self.module(id);
        module.namespace = Some(cell);
        if module.source().is_some() || module.foreign().value.is_some() {
            self.fill_namespace(id, cell).inspect_err(|_| self.module(id).namespace = None)?;
        }
        Ok(cell)
    }

    pub(super) fn fill_namespace(&mut self, id: ModuleId, cell: Stable<GlobalCell>) -> JsResult<()> {
        let entries: Entries = self.namespace_entries(id)?;
        self.new_namespace(entries).map(|namespace| self.initialize_global(cell, namespace))
    }

    pub(super) fn namespace_entries(&mut self, id: ModuleId) -> JsResult<Entries> {
        let mut entries = Entries::new();
        for name in self.exported_names(id)? {
            if let Resolution::Variable(cell) = self.resolve_export(id, &name, &mut Default::default())? {
                entries.push((name, cell));
            }
        }
        Ok(entries)
    }

    pub(super) fn new_namespace(&mut self, mut entries: Entries) -> JsResult {
        entries.sort_by(|(left, _), (right, _)| left.encode_utf16().cmp(right.encode_utf16()));
        let (target, handler) = (Namespace::new(self.object_inheriting(None), ""), self.object_inheriting(None));
        let mut variables: FxHashMap<Key, Stable<GlobalCell>> = FxHashMap::default();
        for (name, cell) in entries {
            let key: Key = self.key(&name);
            target.define(self, key, Value::UNDEFINED, EXPORTED);
            variables.insert(key, cell);
        }
        let tag: Value = self.new_string("Module");
        target.define(self, self.names().to_string_tag, tag, Attributes::NONE);
        self.prevent_extensions(target.object);
        self.realm.modules.namespaces.insert(target.object.into(), variables);
        for &(name, length, run) in TRAPS {
            let (key, trap) = (self.key(name), self.anonymous_builtin(length, run, Value::UNDEFINED));
            self.create_property(handler, key, trap)?;
        }
        // It has no prototype whoever asks, so compiled code may go on assuming that there are no proxies.
        let namespace: Gc<Proxy> = self.special_object(None, Kind::Proxy);
        namespace.target.set(target.object.into());
        namespace.handler.set(handler.into());
        self.make_dictionary(namespace.object());
        Ok(namespace.into())
    }

    fn exports_behind(&self, object: Value) -> Option<&FxHashMap<Key, Stable<GlobalCell>>> {
        self.realm.modules.namespaces.get(&object.as_proxy()?.target.get())
    }

    pub(crate) fn is_namespace(&self, value: Value) -> bool {
        self.exports_behind(value).is_some()
    }

    /// The variable that `key` stands for, if `object` is a namespace.
    pub(crate) fn exported_variable(&self, object: Value, key: Key) -> Option<Stable<GlobalCell>> {
        self.exports_behind(object)?.get(&key).copied()
    }

    /// Gives the target of a namespace the values of its variables, so that it can be shown.
    pub(in crate::builtins) fn update_namespace(&mut self, target: Gc<Object>) -> bool {
        let Some(variables) = self.realm.modules.namespaces.get(&target.into()).cloned() else { return false };
        for (key, cell) in variables {
            Namespace::new(target, "").define(self, key, cell.value.get().or_undefined(), EXPORTED);
        }
        true
    }
}
