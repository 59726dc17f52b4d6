//! `Map`, `Set`, `WeakMap` and `WeakSet`.

use shoreline_frontend_js::layout::Kind;

use super::{Class, Methods, Namespace, object};
use crate::heap::Gc;
use crate::objects::{Call, Symbol, Table};
use crate::operations::{Iterated, Yields};
use crate::{JsResult, Value, Vm};

const COMMON: Methods = &[
    ("delete", 1, |vm, call| {
        this(vm, call).and_then(|table| vm.table_remove(table, call.argument(0))).map(Value::from)
    }),
    ("has", 1, |vm, call| this(vm, call).map(|table| vm.table_get(table, call.argument(0)).is_some().into())),
];

const MAPS: Methods = &[
    ("get", 1, |vm, call| {
        this(vm, call).map(|table| vm.table_get(table, call.argument(0)).unwrap_or(Value::UNDEFINED))
    }),
    ("set", 2, |vm, call| insert(vm, call, Some(call.argument(1)))),
];

const SETS: Methods = &[("add", 1, |vm, call| insert(vm, call, None))];

const ITERABLE: Methods = &[
    ("clear", 0, |vm, call| {
        this(vm, call)?.clear();
        Ok(Value::UNDEFINED)
    }),
    ("entries", 0, |vm, call| iterator(vm, call, Yields::Entries)),
    ("forEach", 1, for_each),
    ("keys", 0, |vm, call| iterator(vm, call, Yields::Keys)),
    ("values", 0, |vm, call| iterator(vm, call, Yields::Values)),
];

const KINDS: [Kind; 4] = [Kind::Map, Kind::Set, Kind::WeakMap, Kind::WeakSet];

fn is_map(kind: Kind) -> bool {
    matches!(kind, Kind::Map | Kind::WeakMap)
}

fn is_weak(kind: Kind) -> bool {
    matches!(kind, Kind::WeakMap | Kind::WeakSet)
}

/// Every builtin here remembers the kind that it is for.
fn kind_of(call: &Call) -> Kind {
    KINDS[call.data().as_int().unwrap_or_default() as usize]
}

pub(super) fn install(vm: &mut Vm) {
    for (data, kind) in (0..).map(Value::int).zip(KINDS) {
        let name = format!("{kind:?}");
        let class = Class::define(vm, &name, 0, construct);
        class.set_data(data);
        class.prototype.tag(vm, &name);
        let tables = [COMMON, if is_map(kind) { MAPS } else { SETS }, if is_weak(kind) { &[] } else { ITERABLE }];
        for &(name, length, run) in tables.into_iter().flatten() {
            class.prototype.method(vm, name, length, run).scope.set(data);
        }
        if kind == Kind::Map {
            class.constructor.method(vm, "groupBy", 2, group_by).scope.set(class.prototype.object.into());
        }
        if !is_weak(kind) {
            class.constructor.species(vm);
            install_iteration(vm, &class.prototype, kind, data);
        }
    }
}

fn install_iteration(vm: &mut Vm, prototype: &Namespace, kind: Kind, data: Value) {
    prototype.accessor(vm, "size", |vm, call| Ok(this(vm, call)?.len().into()), None).scope.set(data);
    let method = prototype.get(vm, if is_map(kind) { "entries" } else { "values" });
    prototype.iterable_by(vm, method);
    if !is_map(kind) {
        prototype.value(vm, "keys", method);
    }
}

fn iterator(vm: &mut Vm, call: &Call, yields: Yields) -> JsResult {
    let table = this(vm, call)?;
    Ok(vm.new_iterator(table.into(), if is_map(table.kind()) { Iterated::Map } else { Iterated::Set }, yields).into())
}

#[inline]
fn this(vm: &mut Vm, call: &Call) -> JsResult<Gc<Table>> {
    call.receiver(vm, call.this.downcast::<Table>().filter(|table| table.kind() == kind_of(call)))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    call.require_new(vm)?;
    let (prototype, kind) = (call.instance_prototype(vm)?, kind_of(call));
    let table = vm.special_object::<Table>(prototype, kind).value();
    if !call.argument(0).is_nullish() {
        let name = vm.key(if is_map(kind) { "set" } else { "add" });
        let adder = vm.get_keyed(table, name)?;
        if !adder.is_function() {
            return Err(vm.not_a(adder, "function"));
        }
        vm.iterate(call.argument(0), |vm, item| {
            if !is_map(kind) {
                return vm.call(adder, table, &[item]).map(drop);
            }
            let (key, value) = object::split_entry(vm, item)?;
            vm.call(adder, table, &[key, value]).map(drop)
        })?;
    }
    Ok(table)
}

/// Whether a program can lose every way to name `value`.
pub(super) fn can_be_held_weakly(value: Value) -> bool {
    value.is_object() || value.downcast::<Symbol>().is_some_and(|symbol| !symbol.has_flag(Symbol::REGISTERED))
}

/// `GroupBy`: a table of arrays, by what `to_key` makes of the callback's results.
pub(super) fn group(vm: &mut Vm, call: &Call, to_key: fn(&mut Vm, Value) -> JsResult) -> JsResult<Gc<Table>> {
    let (callback, groups) = (call.function(vm, 1)?, vm.special_object(None, Kind::Map));
    let mut count: usize = 0;
    vm.iterate(call.argument(0), |vm, item| {
        let key: Value = vm.call(callback, Value::UNDEFINED, &[item, count.into()]).and_then(|key| to_key(vm, key))?;
        count += 1;
        if let Some(members) = vm.table_get(groups, key).and_then(Value::as_dense) {
            return vm.push(members, item);
        }
        let members = vm.new_array(&[item]);
        vm.table_set(groups, key, Some(members.into()))
    })?;
    Ok(groups)
}

/// `Map.groupBy`, which remembers the prototype of maps.
fn group_by(vm: &mut Vm, call: &Call) -> JsResult {
    let groups: Gc<Table> = group(vm, call, |_, key| Ok(key))?;
    vm.change_prototype(groups.object(), call.data().as_object());
    Ok(groups.into())
}

fn insert(vm: &mut Vm, call: &Call, value: Option<Value>) -> JsResult {
    let (table, key) = (this(vm, call)?, call.argument(0));
    if is_weak(table.kind()) && !can_be_held_weakly(key) {
        let place = if value.is_some() { "as weak map key" } else { "in weak set" };
        return Err(vm.type_error(format_args!("Invalid value used {place}")));
    }
    vm.table_set(table, key, value).map(|()| call.this)
}

fn for_each(vm: &mut Vm, call: &Call) -> JsResult {
    let (table, callback, mut cursor) = (this(vm, call)?, call.function(vm, 0)?, 0);
    while let Some((key, value)) = table.advance(&mut cursor) {
        vm.call_back(callback, call.argument(1), &[value, key, call.this])?;
    }
    Ok(Value::UNDEFINED)
}
