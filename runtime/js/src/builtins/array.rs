//! `Array`: the constructor, and the methods that make new arrays.

use shoreline_ir_core::layout::js::Kind;

use super::array_reading::Sequence;
use super::{Class, Methods, Namespace, array_mutation, array_reading};
use crate::heap::Gc;
use crate::objects::{Array, Attributes, Call, Variant};
use crate::{JsResult, Value, Vm};

const STATICS: Methods = &[
    ("from", 1, |vm, call| from(vm, call).and_then(|list| instance_of_this(vm, call, list))),
    ("isArray", 1, |vm, call| Ok(vm.is_array(call.argument(0)).into())),
    ("of", 0, |vm, call| {
        let list = vm.new_array(call.arguments);
        instance_of_this(vm, call, list)
    }),
];

const METHODS: Methods = &[
    ("concat", 1, concat),
    ("flat", 0, |vm, call| {
        let (source, list) = (Sequence::of(vm, call)?, vm.new_array(&[]));
        let depth = if call.argument(0).is_undefined() { 1.0 } else { vm.to_integer(call.argument(0))? };
        append_flattened(vm, list, source.value, depth + 1.0)?;
        source.derive(vm, list)
    }),
    ("flatMap", 1, |vm, call| {
        let (source, list) = (Sequence::of(vm, call)?, vm.new_array(&[]));
        source.each(vm, call, |vm, _, _, result| {
            append_flattened(vm, list, result, if vm.is_array(result) { 1.0 } else { 0.0 })
        })?;
        source.derive(vm, list)
    }),
    ("toSpliced", 2, |vm, call| {
        let copy = Sequence::of(vm, call)?.copy(vm)?.into();
        array_mutation::splice(vm, &Call { this: copy, ..*call })?;
        Ok(copy)
    }),
];

pub(super) fn install(vm: &mut Vm) {
    let class = Class::with_prototype(vm, "Array", 1, construct, vm.realm.prototypes.array);
    vm.realm.array_constructor = class.constructor.object.into();
    class.constructor.methods(vm, STATICS);
    class.prototype.define(vm, vm.names.length, Value::int(0), Attributes::WRITABLE);
    for methods in [METHODS, array_reading::METHODS, array_mutation::IN_PLACE, array_mutation::RESIZING] {
        class.prototype.methods(vm, methods);
    }
    vm.realm.array_values = class.prototype.get(vm, "values");
    class.prototype.iterable_by(vm, vm.realm.array_values);

    let arguments = Namespace::new(vm.realm.prototypes.arguments.expect("a primordial"), "arguments");
    arguments.iterable_by(vm, vm.realm.array_values);
    super::missing::values(vm, &arguments, "callee");
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let array = match *call.arguments {
        [length] if length.is_number() => holes(vm, length)?,
        _ => vm.new_array(call.arguments),
    };
    if call.new_target.is_object() && call.new_target != call.callee.into() {
        let prototype = call.instance_prototype(vm)?;
        match array.kind() {
            Kind::Array => array.set_shape(vm.empty_shape(prototype, Kind::Array, Variant::InlineSlots(0))),
            _ => vm.change_prototype(array.object(), prototype),
        }
    }
    Ok(array.into())
}

/// `new Array(length)`.
pub(super) fn holes(vm: &mut Vm, length: Value) -> JsResult<Gc<Array>> {
    if let Some(length @ 0..0x10000) = length.as_int() {
        return Ok(vm.array_of_shape(crate::objects::ShapeId::ARRAY, length as usize));
    }
    let array = vm.new_array(&[]);
    vm.set(array.into(), vm.names.length, length, true)?;
    Ok(array)
}

/// The elements for `Array.from` or a typed array's `from`.
pub(super) fn from(vm: &mut Vm, call: &Call) -> JsResult<Gc<Array>> {
    let source = call.argument(0);
    if call.argument(1).is_undefined() {
        return vm.list_from(source);
    }
    let (map, list) = (call.function(vm, 1)?, vm.new_array(&[]));
    let add = |vm: &mut Vm, value| {
        let mapped = vm.call(map, call.argument(2), &[value, list.len().into()])?;
        vm.push(list, mapped)
    };
    if vm.get_keyed(source, vm.names.iterator)?.is_nullish() {
        (0..vm.length_of(source)?)
            .try_for_each(|index| vm.get_index(source, index).and_then(|value| add(vm, value)))?;
    } else {
        vm.iterate(source, add)?;
    }
    Ok(list)
}

fn instance_of_this(vm: &mut Vm, call: &Call, list: Gc<Array>) -> JsResult {
    if call.this.is_constructor() { construct_from(vm, call.this, list) } else { Ok(list.into()) }
}

/// An instance of `constructor`, which is `Array`, a typed array's or a subclass's, with the elements of `list`.
pub(super) fn construct_from(vm: &mut Vm, constructor: Value, list: Gc<Array>) -> JsResult {
    if constructor == vm.realm.array_constructor {
        return Ok(list.into());
    }
    let instance = vm.construct(constructor, &[list.len().into()], constructor)?;
    for (index, value) in list.values().enumerate().filter(|(_, value)| !value.is_hole()) {
        vm.set_computed(instance, index.into(), value, true)?;
    }
    Ok(instance)
}

fn concat(vm: &mut Vm, call: &Call) -> JsResult {
    let (source, list) = (Sequence::of(vm, call)?, vm.new_array(&[]));
    for &item in std::iter::once(&source.value).chain(call.arguments) {
        let marker = if item.is_object() { vm.get_keyed(item, vm.names.is_concat_spreadable)? } else { Value::FALSE };
        if if marker.is_undefined() { vm.is_array(item) } else { marker.is_truthy() } {
            let items = Sequence::new(vm, item)?;
            items.append_to(vm, list, 0..items.length)?;
        } else {
            vm.push(list, item)?;
        }
    }
    source.derive(vm, list)
}

/// Appends `value`, or with a positive `depth`, its elements flattened to one level less.
fn append_flattened(vm: &mut Vm, list: Gc<Array>, value: Value, depth: f64) -> JsResult<()> {
    if depth < 1.0 {
        return vm.push(list, value);
    }
    vm.check_stack()?;
    let source = Sequence::new(vm, value)?;
    for index in 0..source.length {
        if let Some(element) = source.present(vm, index)? {
            append_flattened(vm, list, element, if vm.is_array(element) { depth - 1.0 } else { 0.0 })?;
        }
    }
    Ok(())
}
