//! The constructors of typed arrays.

use std::ops::Range;

use shoreline_frontend_js::layout::Kind;
use shoreline_frontend_js::layout::typed_array::Element;

use super::buffer::{element_of, install_view_accessors, to_index};
use super::sequence::Sequence;
use super::{Class, Methods, Namespace, array, array_mutation, array_reading, typed_array_methods};
use crate::heap::Gc;
use crate::objects::{ArrayBuffer, Call, ELEMENTS, Object, View, element_name};
use crate::{JsResult, Thrown, Value, Vm};

const STATICS: Methods = &[
    ("from", 1, from),
    ("of", 0, |vm, call| {
        let view = create(vm, call.this, call.arguments.len())?;
        for (index, &element) in call.arguments.iter().enumerate() {
            view.store(index, vm.to_element(view.element(), element)?);
        }
        Ok(view.into())
    }),
];

pub(super) fn install(vm: &mut Vm) {
    let base = Class::define(vm, "TypedArray", 0, |vm, _| {
        Err(vm.type_error("Abstract class TypedArray not directly constructable"))
    });
    let name = vm.key("TypedArray");
    vm.delete_own(vm.global_object(), name);
    base.constructor.methods(vm, STATICS);
    base.constructor.species(vm);
    base.guard_species(vm);
    install_prototype(vm, &base.prototype);

    for element in ELEMENTS {
        let name = element_name(element);
        let class = Class::define(vm, &name, 3, construct);
        class.set_data(Value::int(element as i32));
        class.extend(vm, &base);
        class.guard_species(vm);
        vm.realm.intrinsics.prototypes.typed_arrays[element as usize] = Some(class.prototype.object);
        for namespace in [&class.constructor, &class.prototype] {
            namespace.constant(vm, "BYTES_PER_ELEMENT", Value::int(1 << element.shift()));
        }
    }
}

fn install_prototype(vm: &mut Vm, prototype: &Namespace) {
    let tables: [Methods; 3] = [array_reading::METHODS, array_mutation::IN_PLACE, typed_array_methods::METHODS];
    for &(name, length, run) in tables.into_iter().flatten() {
        prototype.method(vm, name, length, run).scope.set(Value::TRUE);
    }
    let to_string = Namespace::new(vm.realm.intrinsics.prototypes.array.expect("a primordial"), "").get(vm, "toString");
    prototype.value(vm, "toString", to_string);
    vm.realm.intrinsics.typed_array_values = prototype.get(vm, "values");
    prototype.iterable_by(vm, vm.realm.intrinsics.typed_array_values);
    install_view_accessors(vm, prototype, Kind::TypedArray);
    vm.realm.intrinsics.typed_array_length =
        prototype.accessor(vm, "length", |vm, call| Ok(this(vm, call)?.len().into()), None).into();
    let tag = |vm: &mut Vm, call: &Call| {
        Ok(call.this.as_typed_array().map_or(Value::UNDEFINED, |view| vm.new_string(&element_name(view.element()))))
    };
    prototype.keyed_accessor(vm, vm.names().to_string_tag, "[Symbol.toStringTag]", tag, None);
}

/// Whether a method whose code arrays share was called as the typed arrays' copy of it.
#[inline]
pub(super) fn is_their_method(call: &Call) -> bool {
    call.data() == Value::TRUE
}

pub(super) fn this(vm: &mut Vm, call: &Call) -> JsResult<Gc<View>> {
    validate(vm, call.this)
}

pub(super) fn validate(vm: &mut Vm, value: Value) -> JsResult<Gc<View>> {
    value.as_typed_array().ok_or_else(|| vm.type_error("this is not a typed array."))
}

pub(super) fn allocate(
    vm: &mut Vm,
    prototype: Option<Gc<Object>>,
    element: Element,
    length: usize,
) -> JsResult<Gc<View>> {
    let buffer = vm.new_buffer(vm.realm.intrinsics.prototypes.array_buffer, length << element.shift())?;
    Ok(vm.new_view(prototype, Some(element), buffer, 0..buffer.len()))
}

/// Has `constructor`, which may be a program's, make a typed array of at least `length`.
pub(super) fn create(vm: &mut Vm, constructor: Value, length: usize) -> JsResult<Gc<View>> {
    let view = vm.construct(constructor, &[length.into()], constructor).and_then(|made| validate(vm, made))?;
    if view.len() < length {
        return Err(vm.type_error("Derived TypedArray constructor created an array which was too small"));
    }
    Ok(view)
}

fn invalid_length(vm: &mut Vm, length: Value) -> Thrown {
    let length: String = vm.describe(length);
    vm.range_error(format_args!("Invalid typed array length: {length}"))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    call.require_new(vm)?;
    let (element, source) = (element_of(call), call.argument(0));
    if !source.is_object() {
        let length: usize = to_index(vm, source)?.ok_or_else(|| invalid_length(vm, source))?;
        let prototype = call.instance_prototype(vm)?;
        return Ok(allocate(vm, prototype, element, length)?.into());
    }
    let prototype = call.instance_prototype(vm)?;
    if let Some(buffer) = source.downcast() {
        let range = viewed_bytes(vm, call, buffer, element)?;
        return Ok(vm.new_view(prototype, Some(element), buffer, range).into());
    }
    let source = match source.as_typed_array() {
        Some(view) => Sequence { value: source, length: view.len() },
        None => elements_of(vm, source)?,
    };
    let view = allocate(vm, prototype, element, source.length)?;
    typed_array_methods::copy_into(vm, view, 0, source).map(|()| view.into())
}

/// The bytes of `buffer` that the constructor's second and third arguments select.
fn viewed_bytes(vm: &mut Vm, call: &Call, buffer: Gc<ArrayBuffer>, element: Element) -> JsResult<Range<usize>> {
    let (name, size) = (call.path(), 1 << element.shift());
    let start: usize = to_index(vm, call.argument(1))?.ok_or_else(|| super::buffer::invalid_offset(vm, call))?;
    if !start.is_multiple_of(size) {
        return Err(vm.range_error(format_args!("start offset of {name} should be a multiple of {size}")));
    }
    match call.argument(2) {
        Value::UNDEFINED if !buffer.len().is_multiple_of(size) => {
            Err(vm.range_error(format_args!("byte length of {name} should be a multiple of {size}")))
        }
        Value::UNDEFINED if start > buffer.len() => Err(super::buffer::invalid_offset(vm, call)),
        Value::UNDEFINED => Ok(start..buffer.len()),
        count => {
            let range: Option<Range<usize>> = to_index(vm, count)?.map(|count| start..start + count * size);
            range.filter(|range| range.end <= buffer.len()).ok_or_else(|| invalid_length(vm, count))
        }
    }
}

/// The values of `source` if it is iterable, and otherwise the object itself.
fn elements_of(vm: &mut Vm, source: Value) -> JsResult<Sequence> {
    let Some(method) = vm.iterator_method(source)? else {
        return vm.to_object(source).and_then(|object| Sequence::new(vm, object.into()));
    };
    let list = vm.new_array(&[]);
    vm.iterate_with(source, method, |vm, element| vm.push(list, element))?;
    Sequence::new(vm, list.into())
}

fn from(vm: &mut Vm, call: &Call) -> JsResult {
    if !call.this.is_constructor() {
        return Err(vm.not_a(call.this, "constructor"));
    }
    if !call.argument(1).is_undefined() {
        call.function(vm, 1)?;
    }
    let source = elements_of(vm, call.argument(0))?;
    let view = create(vm, call.this, source.length)?;
    for index in 0..source.length {
        let element = source.get(vm, index).and_then(|element| array::mapped(vm, call, index, element))?;
        view.store(index, vm.to_element(view.element(), element)?);
    }
    Ok(view.into())
}
