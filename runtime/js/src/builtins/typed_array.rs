//! The typed arrays. Most of their methods are those of arrays.

use shoreline_ir_core::layout::js::typed_array::Element;

use super::array_reading::Sequence;
use super::buffer::{element_of, install_view_accessors, to_size, view_range};
use super::{Class, Methods, array, array_mutation, array_reading};
use crate::heap::Gc;
use crate::objects::{Call, ELEMENTS, Object, View, element_name};
use crate::{JsResult, Value, Vm};

const STATICS: Methods = &[
    ("from", 1, |vm, call| array::from(vm, call).and_then(|list| array::construct_from(vm, call.this, list))),
    ("of", 0, |vm, call| {
        let list = vm.new_array(call.arguments);
        array::construct_from(vm, call.this, list)
    }),
];

const METHODS: Methods = &[("set", 1, set), ("slice", 2, slice), ("subarray", 2, subarray)];

pub(super) fn install(vm: &mut Vm) {
    let base = Class::define(vm, "TypedArray", 0, |vm, _| {
        Err(vm.type_error("Abstract class TypedArray not directly constructable"))
    });
    let name = vm.key("TypedArray");
    vm.delete_own(vm.global_object(), name);
    base.constructor.methods(vm, STATICS);
    for methods in [array_reading::METHODS, array_mutation::IN_PLACE, METHODS] {
        base.prototype.methods(vm, methods);
    }
    base.prototype.value(vm, "values", vm.realm.array_values);
    base.prototype.iterable_by(vm, vm.realm.array_values);
    install_view_accessors(vm, &base.prototype);
    vm.realm.typed_array_length =
        base.prototype.accessor(vm, "length", |vm, call| Ok(this(vm, call)?.len().into()), None).into();
    super::missing::methods(vm, &base.prototype, "toLocaleString");

    for element in ELEMENTS {
        let name = element_name(element);
        let class = Class::define(vm, &name, 3, construct);
        class.set_data(Value::int(element as i32));
        class.extend(vm, &base);
        class.prototype.tag(vm, &name);
        for namespace in [&class.constructor, &class.prototype] {
            namespace.constant(vm, "BYTES_PER_ELEMENT", Value::int(1 << element.shift()));
        }
    }
}

fn this(vm: &mut Vm, call: &Call) -> JsResult<Gc<View>> {
    call.this.as_typed_array().ok_or_else(|| vm.type_error("this is not a typed array."))
}

fn allocate(vm: &mut Vm, prototype: Option<Gc<Object>>, element: Element, length: usize) -> JsResult<Gc<View>> {
    let buffer = vm.new_buffer(vm.realm.prototypes.array_buffer, length << element.shift())?;
    Ok(vm.new_view(prototype, Some(element), buffer, 0..buffer.len()))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let (prototype, element, source) = (call.new_prototype(vm)?, element_of(call), call.argument(0));
    if let Some(buffer) = source.downcast() {
        let range = view_range(vm, call, buffer, element.shift())?;
        return Ok(vm.new_view(prototype, Some(element), buffer, range).into());
    }
    if source.is_object() {
        let source = if source.as_typed_array().is_some() { source } else { vm.list_from(source)?.into() };
        let source = Sequence::new(vm, source)?;
        let view = allocate(vm, prototype, element, source.length)?;
        return copy_into(vm, view, 0, source).map(|()| view.into());
    }
    let Some(length) = to_size(vm, source)? else {
        let length = vm.describe(source);
        return Err(vm.range_error(format_args!("Invalid typed array length: {length}")));
    };
    Ok(allocate(vm, prototype, element, length)?.into())
}

fn copy_into(vm: &mut Vm, target: Gc<View>, offset: usize, mut source: Sequence) -> JsResult<()> {
    if let Some(view) = source.value.as_typed_array().filter(|view| view.len() == source.length) {
        if view.element() == target.element() {
            target.copy_bytes(offset << view.element().shift(), view.bytes());
            return Ok(());
        }
        if view.buffer == target.buffer {
            source.value = source.copy(vm)?.into();
        }
    }
    for index in 0..source.length {
        let value = source.get(vm, index)?;
        target.store(offset + index, vm.to_number(value)?);
    }
    Ok(())
}

fn set(vm: &mut Vm, call: &Call) -> JsResult {
    let (target, offset, source) =
        (this(vm, call)?, to_size(vm, call.argument(1))?, Sequence::new(vm, call.argument(0))?);
    let offset = offset.filter(|offset| offset + source.length <= target.len());
    let offset = offset.ok_or_else(|| vm.range_error("offset is out of bounds"))?;
    copy_into(vm, target, offset, source).map(|()| Value::UNDEFINED)
}

/// The view, and the bytes of it that the arguments select.
fn selection(vm: &mut Vm, call: &Call) -> JsResult<(Gc<View>, std::ops::Range<usize>)> {
    let view = this(vm, call)?;
    let (range, shift) = (vm.to_range(call.argument(0), call.argument(1), view.len())?, view.element().shift());
    Ok((view, range.start << shift..range.end << shift))
}

fn slice(vm: &mut Vm, call: &Call) -> JsResult {
    let (view, bytes) = selection(vm, call)?;
    let copy = allocate(vm, vm.prototype_of(view.object()), view.element(), bytes.len() >> view.element().shift())?;
    copy.copy_bytes(0, &view.bytes()[bytes]);
    Ok(copy.into())
}

fn subarray(vm: &mut Vm, call: &Call) -> JsResult {
    let (view, bytes) = selection(vm, call)?;
    let (buffer, offset) = (view.buffer.get().downcast().expect("a view has a buffer"), view.offset.get() as usize);
    let prototype = vm.prototype_of(view.object());
    Ok(vm.new_view(prototype, Some(view.element()), buffer, offset + bytes.start..offset + bytes.end).into())
}
