//! `Object`.

use shoreline_frontend_js::bytecode::PropertyKind;
use shoreline_frontend_js::layout::Kind;

use super::{Class, Methods};
use crate::heap::Gc;
use crate::objects::{Attributes, Call, Chars, Descriptor, Key, Object, Own, ShapeId, Wrapper};
use crate::operations::Yields;
use crate::{JsResult, Value, Vm};

const STATICS: Methods = &[
    ("assign", 2, assign),
    ("create", 2, create),
    ("defineProperties", 2, |vm, call| define_properties(vm, call.argument(0), call.argument(1))),
    ("defineProperty", 3, define_property),
    ("entries", 1, |vm, call| enumerate(vm, call, Yields::Entries)),
    ("freeze", 1, |vm, call| restrict(vm, call, true)),
    ("fromEntries", 1, from_entries),
    ("getOwnPropertyDescriptor", 2, own_descriptor),
    ("getOwnPropertyDescriptors", 1, own_descriptors),
    ("getOwnPropertyNames", 1, |vm, call| own_keys(vm, call, Key::is_string)),
    ("getOwnPropertySymbols", 1, own_symbols),
    ("getPrototypeOf", 1, |vm, call| prototype_of(vm, call.argument(0))),
    ("groupBy", 2, |vm, call| {
        let groups = vm.object_inheriting(None);
        for (key, members) in super::collections::group(vm, call, |vm, key| Ok(vm.to_key(key)?.raw()))?.entries() {
            vm.create_property(groups, Key::from_constant(key), members)?;
        }
        Ok(groups.into())
    }),
    ("hasOwn", 2, |vm, call| {
        let object = vm.to_object(call.argument(0))?;
        vm.has_own_property(object.into(), call.argument(1)).map(Value::from)
    }),
    ("is", 2, |vm, call| Ok(vm.same_value(call.argument(0), call.argument(1)).into())),
    ("isExtensible", 1, |vm, call| Ok(is_extensible(vm, call.argument(0))?.into())),
    ("isFrozen", 1, |vm, call| Ok(lacks(vm, call, Attributes::HIDDEN)?.into())),
    ("isSealed", 1, |vm, call| Ok(lacks(vm, call, Attributes::CONFIGURABLE)?.into())),
    ("keys", 1, |vm, call| enumerate(vm, call, Yields::Keys)),
    ("preventExtensions", 1, |vm, call| {
        call.argument(0).as_object().into_iter().try_for_each(|object| prevent_extensions(vm, object))?;
        Ok(call.argument(0))
    }),
    ("seal", 1, |vm, call| restrict(vm, call, false)),
    ("setPrototypeOf", 2, set_prototype_of),
    ("values", 1, |vm, call| enumerate(vm, call, Yields::Values)),
];

const METHODS: Methods = &[
    ("hasOwnProperty", 1, |vm, call| vm.has_own_property(call.this, call.argument(0)).map(Value::from)),
    ("isPrototypeOf", 1, |vm, call| {
        let Some(object) = call.argument(0).as_object() else { return Ok(Value::FALSE) };
        let this: Value = call.coercible_this(vm)?;
        Ok(vm.has_in_chain(object, this)?.into())
    }),
    ("propertyIsEnumerable", 1, |vm, call| {
        Ok(own_of_this(vm, call)?.is_some_and(|own| own.is(Attributes::ENUMERABLE)).into())
    }),
    ("toLocaleString", 0, |vm, call| vm.call_method(call.this, vm.names().to_string, &[])),
    ("toString", 0, to_string),
    ("valueOf", 0, |vm, call| Ok(vm.to_object(call.this)?.into())),
    ("__defineGetter__", 2, |vm, call| define_half(vm, call, PropertyKind::Getter)),
    ("__defineSetter__", 2, |vm, call| define_half(vm, call, PropertyKind::Setter)),
    ("__lookupGetter__", 1, |vm, call| Ok(inherited(vm, call)?.getter.unwrap_or(Value::UNDEFINED))),
    ("__lookupSetter__", 1, |vm, call| Ok(inherited(vm, call)?.setter.unwrap_or(Value::UNDEFINED))),
];

pub(super) fn install(vm: &mut Vm) {
    let class = Class::with_prototype(vm, "Object", 1, construct, vm.realm.intrinsics.prototypes.object);
    class.constructor.methods(vm, STATICS);
    class.prototype.methods(vm, METHODS);
    class.prototype.accessor(vm, "__proto__", |vm, call| prototype_of(vm, call.this), Some(set_proto));
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    if call.new_target.is_object() && call.new_target != call.callee.into() {
        let prototype = call.instance_prototype(vm)?;
        return Ok(vm.object_inheriting(prototype).into());
    }
    Ok(if call.argument(0).is_nullish() { vm.new_object() } else { vm.to_object(call.argument(0))? }.into())
}

fn own(vm: &mut Vm, target: Value, key: Value) -> JsResult<Option<Own>> {
    let (object, key) = (vm.to_object(target)?, vm.to_key(key)?);
    vm.get_own_property(object, key)
}

/// Unlike the static functions, the methods convert the key first.
fn own_of_this(vm: &mut Vm, call: &Call) -> JsResult<Option<Own>> {
    let (key, object) = (vm.to_key(call.argument(0))?, vm.to_object(call.this)?);
    vm.get_own_property(object, key)
}

pub(super) fn prototype_of(vm: &mut Vm, value: Value) -> JsResult {
    let object = vm.to_object(value)?;
    Ok(vm.get_prototype(object)?.map_or(Value::NULL, Gc::value))
}

/// The nearest property of `this` that the argument names.
fn inherited(vm: &mut Vm, call: &Call) -> JsResult<Descriptor> {
    let (mut next, key, mut proxies) = (Some(vm.to_object(call.this)?), vm.to_key(call.argument(0))?, 0);
    while let Some(object) = next {
        if let Some(own) = vm.get_own_property(object, key)? {
            return Ok(own.into());
        }
        next = vm.next_in_chain(object, &mut proxies)?;
    }
    Ok(Descriptor::default())
}

pub(super) fn to_prototype(vm: &mut Vm, value: Value) -> JsResult<Option<Gc<Object>>> {
    if value.is_object() || value == Value::NULL {
        return Ok(value.as_object());
    }
    let value = vm.describe(value);
    Err(vm.type_error(format_args!("Object prototype may only be an Object or null: {value}")))
}

fn set_prototype_of(vm: &mut Vm, call: &Call) -> JsResult {
    let (object, prototype) = (vm.to_object(call.argument(0))?, to_prototype(vm, call.argument(1))?);
    vm.set_prototype(object, prototype)?;
    Ok(call.argument(0))
}

fn set_proto(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = call.argument(0);
    if let Some(object) =
        call.coercible_this(vm)?.as_object().filter(|_| prototype.is_object() || prototype == Value::NULL)
    {
        vm.set_prototype(object, prototype.as_object())?;
    }
    Ok(Value::UNDEFINED)
}

fn create(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = to_prototype(vm, call.argument(0))?;
    let object = vm.object_inheriting(prototype).into();
    if call.argument(1).is_undefined() { Ok(object) } else { define_properties(vm, object, call.argument(1)) }
}

fn assign(vm: &mut Vm, call: &Call) -> JsResult {
    let target = vm.to_object(call.argument(0))?.into();
    for &source in call.rest(1).iter().filter(|source| !source.is_nullish()) {
        let object = vm.to_object(source)?;
        vm.each_enumerable(object, Key::is_public, |vm, key| {
            let value = vm.get_keyed(object.into(), key)?;
            vm.set_keyed(target, key, value, true)
        })?;
    }
    Ok(target)
}

fn enumerate(vm: &mut Vm, call: &Call, yields: Yields) -> JsResult {
    let object = vm.to_object(call.argument(0))?;
    if let Some(names) = vm.shared_names(object).filter(|_| yields == Yields::Keys) {
        return Ok(vm.array_from(names.values()).into());
    }
    let list = vm.new_array(&[]);
    vm.each_enumerable(object, Key::is_string, |vm, key| {
        let item = match yields {
            Yields::Keys => vm.key_value(key),
            Yields::Values => vm.get_keyed(object.into(), key)?,
            Yields::Entries => {
                let entry = [vm.key_value(key), vm.get_keyed(object.into(), key)?];
                vm.new_array(&entry).into()
            }
        };
        vm.push(list, item)
    })?;
    Ok(list.into())
}

pub(super) fn own_keys(vm: &mut Vm, call: &Call, wanted: fn(Key) -> bool) -> JsResult {
    let (object, list) = (vm.to_object(call.argument(0))?, vm.new_array(&[]));
    for key in vm.key_list(object, wanted)? {
        let key = vm.key_value(key);
        vm.push(list, key)?;
    }
    Ok(list.into())
}

fn own_symbols(vm: &mut Vm, call: &Call) -> JsResult {
    let object: Gc<Object> = vm.to_object(call.argument(0))?;
    if object.shape() == ShapeId::ARRAY || vm.shared_names(object).is_some() {
        return Ok(vm.new_array(&[]).into());
    }
    own_keys(vm, call, |key| key.symbol().is_some())
}

/// The key and the value of an entry given to `Object.fromEntries` or `new Map`.
pub(super) fn split_entry(vm: &mut Vm, entry: Value) -> JsResult<(Value, Value)> {
    if !entry.is_object() {
        let entry = vm.describe(entry);
        return Err(vm.type_error(format_args!("Iterator value {} is not an entry object", entry.trim_matches('"'))));
    }
    Ok((vm.get_index(entry, 0)?, vm.get_index(entry, 1)?))
}

fn from_entries(vm: &mut Vm, call: &Call) -> JsResult {
    let object = vm.new_object();
    vm.iterate(call.argument(0), |vm, entry| {
        let (key, value) = split_entry(vm, entry)?;
        let key = vm.to_key(key)?;
        vm.create_property(object, key, value)
    })?;
    Ok(object.into())
}

pub(super) fn own_descriptor(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(own(vm, call.argument(0), call.argument(1))?.map_or(Value::UNDEFINED, |own| vm.descriptor_object(&own.into())))
}

fn own_descriptors(vm: &mut Vm, call: &Call) -> JsResult {
    let (object, descriptors) = (vm.to_object(call.argument(0))?, vm.new_object());
    for key in vm.key_list(object, Key::is_public)? {
        if let Some(own) = vm.get_own_property(object, key)? {
            let descriptor = vm.descriptor_object(&own.into());
            vm.create_property(descriptors, key, descriptor)?;
        }
    }
    Ok(descriptors.into())
}

fn define_property(vm: &mut Vm, call: &Call) -> JsResult {
    let object =
        call.argument(0).as_object().ok_or_else(|| vm.type_error("Object.defineProperty called on non-object"))?;
    let (key, descriptor) = (vm.to_key(call.argument(1))?, vm.to_descriptor(call.argument(2))?);
    vm.define_property(object, key, &descriptor)?;
    Ok(object.into())
}

fn define_properties(vm: &mut Vm, target: Value, descriptors: Value) -> JsResult {
    let object = target.as_object().ok_or_else(|| vm.type_error("Object.defineProperties called on non-object"))?;
    let descriptors = vm.to_object(descriptors)?;
    // All are read before any is applied. The array keeps alive what the list mentions.
    let (mut list, roots): (Vec<(Key, Descriptor)>, _) = (Vec::new(), vm.new_array(&[]));
    vm.each_enumerable(descriptors, Key::is_public, |vm, key| {
        let descriptor = vm.get(descriptors.into(), key)?;
        let descriptor = vm.to_descriptor(descriptor)?;
        let mentioned =
            [Some(key.raw()), descriptor.value, descriptor.getter, descriptor.setter].map(Option::unwrap_or_default);
        let mentioned = vm.new_array(&mentioned);
        list.push((key, descriptor));
        vm.push(roots, mentioned.into())
    })?;
    list.iter().try_for_each(|(key, descriptor)| vm.define_property(object, *key, descriptor))?;
    std::hint::black_box(roots);
    Ok(target)
}

fn define_half(vm: &mut Vm, call: &Call, kind: PropertyKind) -> JsResult {
    let (object, function, key) = (vm.to_object(call.this)?, call.function(vm, 1)?, vm.to_key(call.argument(0))?);
    vm.define_member(object, key, function, kind, true).map(|()| Value::UNDEFINED)
}

/// `Object.seal`, or with `freeze`, `Object.freeze`.
fn restrict(vm: &mut Vm, call: &Call, freeze: bool) -> JsResult {
    let Some(object) = call.argument(0).as_object() else { return Ok(call.argument(0)) };
    if object.value().as_typed_array().is_some_and(|view| view.len() != 0) {
        let verb = if freeze { "freeze" } else { "seal" };
        return Err(vm.type_error(format_args!("Cannot {verb} array buffer views with elements")));
    }
    if vm.restrict_shared(object, Attributes::CONFIGURABLE.with(Attributes::WRITABLE, freeze)) {
        return Ok(object.into());
    }
    prevent_extensions(vm, object)?;
    for key in vm.key_list(object, Key::is_public)? {
        let mut writable: Option<bool> = None;
        if freeze {
            let Some(own) = vm.get_own_property(object, key)? else { continue };
            writable = own.accessor().is_none().then_some(false);
        }
        vm.define_property(object, key, &Descriptor { configurable: Some(false), writable, ..Descriptor::default() })?;
    }
    Ok(object.into())
}

fn prevent_extensions(vm: &mut Vm, object: Gc<Object>) -> JsResult<()> {
    let is_done: bool = vm.try_prevent_extensions(object)?;
    if is_done { Ok(()) } else { Err(vm.type_error("'preventExtensions' on proxy: trap returned falsish")) }
}

fn is_extensible(vm: &mut Vm, value: Value) -> JsResult<bool> {
    value.as_object().map_or(Ok(false), |object| vm.is_extensible(object))
}

/// Whether the argument is not extensible and has no property with any of `attributes`.
fn lacks(vm: &mut Vm, call: &Call, attributes: Attributes) -> JsResult<bool> {
    let Some(object) = call.argument(0).as_object() else { return Ok(true) };
    if vm.is_extensible(object)? {
        return Ok(false);
    }
    for key in vm.key_list(object, Key::is_public)? {
        if vm.get_own_property(object, key)?.is_some_and(|own| own.is(attributes)) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The name of the kind of `object`, where it has no `Symbol.toStringTag`.
pub(super) fn builtin_tag(object: Gc<Object>) -> &'static str {
    let primitive = object.downcast::<Wrapper>().map_or(Value::UNDEFINED, |wrapper| wrapper.primitive.get());
    match object.kind() {
        _ if object.shape() == ShapeId::ARGUMENTS => "Arguments",
        Kind::Arguments => "Arguments",
        Kind::Array | Kind::SlowArray => "Array",
        Kind::Function => "Function",
        Kind::Error => "Error",
        Kind::Date => "Date",
        Kind::RegExp => "RegExp",
        _ if primitive.is_number() => "Number",
        _ if primitive.as_bool().is_some() => "Boolean",
        _ if primitive.as_string().is_some() => "String",
        _ => "Object",
    }
}

pub(super) fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let tag: Chars = match call.this {
        Value::UNDEFINED => Chars::Latin1(b"Undefined"),
        Value::NULL => Chars::Latin1(b"Null"),
        this => {
            let object = vm.to_object(this)?;
            let builtin: &str = if vm.is_array_or_proxy(object.into())? { "Array" } else { builtin_tag(object) };
            let tag = vm.get_keyed(object.into(), vm.names().to_string_tag)?;
            let names = vm.names();
            match (tag.as_string(), builtin) {
                (Some(tag), _) => vm.flatten(tag).chars(),
                (None, "Array") => return Ok(names.of_array.raw()),
                (None, "Function") => return Ok(names.of_function.raw()),
                (None, "Number") => return Ok(names.of_number.raw()),
                (None, "Object") => return Ok(names.of_object.raw()),
                (None, "String") => return Ok(names.of_string.raw()),
                (None, _) => Chars::Latin1(builtin.as_bytes()),
            }
        }
    };
    let parts: [Chars; 3] = [Chars::Latin1(b"[object "), tag, Chars::Latin1(b"]")];
    vm.check_string_length(parts.iter().map(|part| part.len()).sum())?;
    Ok(vm.join_chars(&parts).into())
}
