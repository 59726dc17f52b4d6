//! `Array`: the constructor and its functions.

use shoreline_frontend_js::layout::Kind;

use super::sequence::{Output, Sequence, this_object};
use super::{Class, Methods, Namespace, array_copying, array_mutation, array_reading};
use crate::heap::Gc;
use crate::objects::{Array, Attributes, Call, Variant};
use crate::{JsResult, Value, Vm};

const STATICS: Methods = &[
    ("from", 1, from),
    ("isArray", 1, |vm, call| Ok(vm.is_array_or_proxy(call.argument(0))?.into())),
    ("of", 0, |vm, call| {
        let output = instance_of_this(vm, call, Some(call.arguments.len()))?;
        call.arguments.iter().enumerate().try_for_each(|(index, &element)| output.define(vm, index, element))?;
        output.finish(vm, call.arguments.len())
    }),
];

pub(super) fn install(vm: &mut Vm) {
    let class = Class::with_prototype(vm, "Array", 1, construct, vm.realm.intrinsics.prototypes.array);
    vm.realm.intrinsics.array_constructor = class.constructor.object.into();
    class.constructor.methods(vm, STATICS);
    class.constructor.species(vm);
    class.guard_species(vm);
    class.prototype.method(vm, "toString", 0, to_string);
    for methods in [array_copying::METHODS, array_reading::METHODS, array_mutation::IN_PLACE, array_mutation::RESIZING]
    {
        class.prototype.methods(vm, methods);
    }
    install_unscopables(vm, &class.prototype);
    vm.realm.intrinsics.array_values = class.prototype.get(vm, "values");
    class.prototype.iterable_by(vm, vm.realm.intrinsics.array_values);
}

/// The methods that are newer than `with`, which must not let them hide a program's variables.
fn install_unscopables(vm: &mut Vm, prototype: &Namespace) {
    const NAMES: &str = "at copyWithin entries fill find findIndex findLast findLastIndex flat flatMap includes keys \
                         toReversed toSorted toSpliced values";
    let list = vm.object_inheriting(None);
    vm.make_dictionary(list);
    for name in NAMES.split(' ') {
        let key = vm.key(name);
        vm.add_slot(list, key, Value::TRUE, Attributes::PLAIN);
    }
    prototype.define(vm, vm.names().unscopables, list.into(), Attributes::CONFIGURABLE);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let is_derived: bool = call.new_target.is_object() && call.new_target != call.callee.into();
    let prototype = is_derived.then(|| call.instance_prototype(vm)).transpose()?;
    let array = match *call.arguments {
        [length] if length.is_number() => holes(vm, length)?,
        _ => vm.new_array(call.arguments),
    };
    if let Some(prototype) = prototype {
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
    vm.set(array.into(), vm.names().length, length, true)?;
    Ok(array)
}

/// Calls the function that `from` was given, if any, on an element.
pub(super) fn mapped(vm: &mut Vm, call: &Call, index: usize, element: Value) -> JsResult {
    match call.argument(1) {
        Value::UNDEFINED => Ok(element),
        map => vm.call(map, call.argument(2), &[element, index.into()]),
    }
}

fn from(vm: &mut Vm, call: &Call) -> JsResult {
    if !call.argument(1).is_undefined() {
        call.function(vm, 1)?;
    }
    let add = |vm: &mut Vm, output: Output, index: usize, element: Value| {
        mapped(vm, call, index, element).and_then(|element| output.define(vm, index, element))
    };
    if let Some(method) = vm.iterator_method(call.argument(0))? {
        let output = instance_of_this(vm, call, None)?;
        let mut count: usize = 0;
        vm.iterate_with(call.argument(0), method, |vm, element| {
            count += 1;
            add(vm, output, count - 1, element)
        })?;
        return output.finish(vm, count);
    }
    let source = vm.to_object(call.argument(0))?;
    let source = Sequence::new(vm, source.into())?;
    if makes_plain_array(vm, call) {
        return array_copying::tabulate(vm, source.length, |vm, index| {
            source.get(vm, index).and_then(|element| mapped(vm, call, index, element))
        });
    }
    let output = instance_of_this(vm, call, Some(source.length))?;
    (0..source.length)
        .try_for_each(|index| source.get(vm, index).and_then(|element| add(vm, output, index, element)))?;
    output.finish(vm, source.length)
}

fn makes_plain_array(vm: &Vm, call: &Call) -> bool {
    call.this == vm.realm.intrinsics.array_constructor || !call.this.is_constructor()
}

/// What `from` and `of` fill.
fn instance_of_this(vm: &mut Vm, call: &Call, length: Option<usize>) -> JsResult<Output> {
    if makes_plain_array(vm, call) {
        return Output::array(vm, length.unwrap_or(0));
    }
    vm.construct(call.this, length.map(Value::from).as_slice(), call.this).map(Output)
}

fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let this: Value = this_object(vm, call)?;
    match vm.get_keyed(this, vm.names().join)? {
        join if join.is_function() => vm.call(join, this, &[]),
        _ => super::object::to_string(vm, call),
    }
}
