//! `ArrayBuffer` and `DataView`.

use std::cell::Cell;

use shoreline_ir_core::layout::js::Kind;
use shoreline_ir_core::layout::js::typed_array::Element;

use super::{Class, Namespace};
use crate::heap::Gc;
use crate::objects::{ArrayBuffer, Call, ELEMENTS, View};
use crate::{JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let class = Class::define(vm, "ArrayBuffer", 1, |vm, call| {
        let prototype = call.new_prototype(vm)?;
        let length = to_size(vm, call.argument(0))?.unwrap_or(usize::MAX);
        Ok(vm.new_buffer(prototype, length)?.into())
    });
    vm.realm.prototypes.array_buffer = Some(class.prototype.object);
    class.constructor.method(vm, "isView", 1, |_, call| Ok(call.argument(0).downcast::<View>().is_some().into()));
    class.prototype.accessor(vm, "byteLength", |vm, call| Ok(this_buffer(vm, call)?.len().into()), None);
    class.prototype.method(vm, "slice", 2, |vm, call| {
        let source = this_buffer(vm, call)?;
        let range = vm.to_range(call.argument(0), call.argument(1), source.len())?;
        let copy = vm.new_buffer(vm.realm.prototypes.array_buffer, range.len())?;
        copy.bytes().iter().zip(&source.bytes()[range]).for_each(|(to, from)| to.set(from.get()));
        Ok(copy.into())
    });
    class.prototype.tag(vm, "ArrayBuffer");

    let class = Class::define(vm, "DataView", 1, new_data_view);
    install_view_accessors(vm, &class.prototype);
    class.prototype.tag(vm, "DataView");
    for element in ELEMENTS.into_iter().filter(|&element| element != Element::Uint8Clamped) {
        let data = Value::int(element as i32);
        class.prototype.method(vm, &format!("get{element:?}"), 1, get).scope.set(data);
        class.prototype.method(vm, &format!("set{element:?}"), 2, set).scope.set(data);
    }
}

pub(super) fn install_view_accessors(vm: &mut Vm, prototype: &Namespace) {
    prototype.accessor(vm, "buffer", |vm, call| Ok(this_view(vm, call)?.buffer.get()), None);
    prototype.accessor(vm, "byteLength", |vm, call| Ok(this_view(vm, call)?.bytes().len().into()), None);
    prototype.accessor(vm, "byteOffset", |vm, call| Ok(this_view(vm, call)?.offset.get().into()), None);
}

/// `ToIndex`, but `None` in place of an error.
pub(super) fn to_size(vm: &mut Vm, value: Value) -> JsResult<Option<usize>> {
    let size = vm.to_integer(value)?;
    Ok((0.0..=f64::from(u32::MAX)).contains(&size).then_some(size as usize))
}

/// The element type that the called builtin is for.
pub(super) fn element_of(call: &Call) -> Element {
    ELEMENTS[call.data().as_int().unwrap_or_default() as usize]
}

fn this_buffer(vm: &mut Vm, call: &Call) -> JsResult<Gc<ArrayBuffer>> {
    call.receiver(vm, call.this.downcast())
}

fn this_view(vm: &mut Vm, call: &Call) -> JsResult<Gc<View>> {
    call.receiver(vm, call.this.downcast())
}

/// The bytes of `buffer` that a view's second and third arguments select, for elements of `1 << shift` bytes.
pub(super) fn view_range(
    vm: &mut Vm,
    call: &Call,
    buffer: Gc<ArrayBuffer>,
    shift: u8,
) -> JsResult<std::ops::Range<usize>> {
    let (name, size) = (call.path(), 1 << shift);
    let Some(start) = to_size(vm, call.argument(1))?.filter(|&start| start <= buffer.len()) else {
        let start = vm.describe(call.argument(1));
        return Err(vm.range_error(format_args!("Start offset {start} is outside the bounds of the buffer")));
    };
    let end = match call.argument(2) {
        Value::UNDEFINED => Some(buffer.len()),
        count => to_size(vm, count)?.map(|count| start + (count << shift)).filter(|&end| end <= buffer.len()),
    };
    let problem = match end {
        _ if start % size != 0 => format!("start offset of {name} should be a multiple of {size}"),
        Some(end) if end % size != 0 => format!("byte length of {name} should be a multiple of {size}"),
        Some(end) => return Ok(start..end),
        None => format!("Invalid typed array length: {}", vm.describe(call.argument(2))),
    };
    Err(vm.range_error(problem))
}

fn new_data_view(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = call.new_prototype(vm)?;
    let Some(buffer) = call.argument(0).downcast() else {
        return Err(vm.type_error("First argument to DataView constructor must be an ArrayBuffer"));
    };
    let range = view_range(vm, call, buffer, 0)?;
    Ok(vm.new_view(prototype, None, buffer, range).into())
}

/// The bytes that a call of a data view's method accesses, least significant first.
fn accessed<'a>(
    vm: &mut Vm,
    call: &Call,
    little_endian: Value,
) -> JsResult<impl Iterator<Item = &'a Cell<u8>> + use<'a>> {
    let view = call.receiver(vm, call.this.downcast::<View>().filter(|view| view.kind() == Kind::DataView))?;
    let size = 1 << element_of(call).shift();
    let bytes = to_size(vm, call.argument(0))?.and_then(|start| view.bytes().get(start..start + size));
    let bytes = bytes.ok_or_else(|| vm.range_error("Offset is outside the bounds of the DataView"))?;
    let little_endian = little_endian.is_truthy();
    Ok((0..size).map(move |index| &bytes[if little_endian { index } else { size - 1 - index }]))
}

fn get(vm: &mut Vm, call: &Call) -> JsResult {
    let mut bytes = [0; 8];
    bytes.iter_mut().zip(accessed(vm, call, call.argument(1))?).for_each(|(byte, source)| *byte = source.get());
    Ok(View::decode(element_of(call), bytes))
}

fn set(vm: &mut Vm, call: &Call) -> JsResult {
    let bytes = View::encode(element_of(call), vm.to_number(call.argument(1))?);
    accessed(vm, call, call.argument(2))?.zip(bytes).for_each(|(target, byte)| target.set(byte));
    Ok(Value::UNDEFINED)
}
