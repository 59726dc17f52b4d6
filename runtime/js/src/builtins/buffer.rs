//! `ArrayBuffer` and `DataView`.

use std::cell::Cell;

use shoreline_frontend_js::layout::Kind;
use shoreline_frontend_js::layout::typed_array::Element;

use super::{Class, Namespace};
use crate::heap::Gc;
use crate::objects::{ArrayBuffer, Call, ELEMENTS, NativeFunction, View};
use crate::{JsResult, Thrown, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let class = Class::define(vm, "ArrayBuffer", 1, |vm, call| {
        call.require_new(vm)?;
        let length = to_index(vm, call.argument(0))?.ok_or_else(|| vm.range_error("Array buffer allocation failed"))?;
        let prototype = call.instance_prototype(vm)?;
        Ok(vm.new_buffer(prototype, length)?.into())
    });
    class.constructor.species(vm);
    vm.realm.intrinsics.prototypes.array_buffer = Some(class.prototype.object);
    class.constructor.method(vm, "isView", 1, |_, call| Ok(call.argument(0).downcast::<View>().is_some().into()));
    class.prototype.accessor(vm, "byteLength", |vm, call| Ok(this_buffer(vm, call)?.len().into()), None);
    class.prototype.method(vm, "slice", 2, slice);
    class.prototype.tag(vm, "ArrayBuffer");

    let class = Class::define(vm, "DataView", 1, new_data_view);
    install_view_accessors(vm, &class.prototype, Kind::DataView);
    class.prototype.tag(vm, "DataView");
    for element in ELEMENTS.into_iter().filter(|&element| element != Element::Uint8Clamped) {
        let data = Value::int(element as i32);
        class.prototype.method(vm, &format!("get{element:?}"), 1, get).scope.set(data);
        class.prototype.method(vm, &format!("set{element:?}"), 2, set).scope.set(data);
    }
}

/// The accessors that typed arrays and data views both have. Each takes only views of `kind`.
pub(super) fn install_view_accessors(vm: &mut Vm, prototype: &Namespace, kind: Kind) {
    let getters: [(&str, NativeFunction); 3] = [
        ("buffer", |vm, call| Ok(this_view(vm, call)?.buffer.get())),
        ("byteLength", |vm, call| Ok(this_view(vm, call)?.bytes().len().into())),
        ("byteOffset", |vm, call| Ok(this_view(vm, call)?.offset.get().into())),
    ];
    for (name, get) in getters {
        prototype.accessor(vm, name, get, None).scope.set(Value::int(kind as i32));
    }
}

/// `ToIndex`, but `None` in place of an error.
pub(super) fn to_index(vm: &mut Vm, value: Value) -> JsResult<Option<usize>> {
    let index: f64 = vm.to_integer(value)?;
    Ok((0.0..(1u64 << 53) as f64).contains(&index).then_some(index as usize))
}

/// The element type that the called builtin is for.
pub(super) fn element_of(call: &Call) -> Element {
    ELEMENTS[call.data().as_int().unwrap_or_default() as usize]
}

fn this_buffer(vm: &mut Vm, call: &Call) -> JsResult<Gc<ArrayBuffer>> {
    call.receiver(vm, call.this.downcast())
}

fn this_view(vm: &mut Vm, call: &Call) -> JsResult<Gc<View>> {
    call.receiver(vm, call.this.downcast::<View>().filter(|view| Value::int(view.kind() as i32) == call.data()))
}

fn slice(vm: &mut Vm, call: &Call) -> JsResult {
    let source = this_buffer(vm, call)?;
    let range = vm.to_range(call.argument(0), call.argument(1), source.len())?;
    let copy: Gc<ArrayBuffer> = match vm.species_of(call.this)? {
        None => vm.new_buffer(vm.realm.intrinsics.prototypes.array_buffer, range.len())?,
        Some(species) => {
            let made = vm.construct(species, &[range.len().into()], species)?.downcast::<ArrayBuffer>();
            let made = made.filter(|&made| made != source && made.len() >= range.len());
            made.ok_or_else(|| vm.type_error("The species did not make another ArrayBuffer that is large enough"))?
        }
    };
    copy.bytes().iter().zip(&source.bytes()[range]).for_each(|(to, from)| to.set(from.get()));
    Ok(copy.into())
}

/// The error for the second argument of a view's constructor.
pub(super) fn invalid_offset(vm: &mut Vm, call: &Call) -> Thrown {
    let start: String = vm.describe(call.argument(1));
    vm.range_error(format_args!("Start offset {start} is outside the bounds of the buffer"))
}

fn new_data_view(vm: &mut Vm, call: &Call) -> JsResult {
    call.require_new(vm)?;
    let Some(buffer) = call.argument(0).downcast::<ArrayBuffer>() else {
        return Err(vm.type_error("First argument to DataView constructor must be an ArrayBuffer"));
    };
    let start = to_index(vm, call.argument(1))?.filter(|&start| start <= buffer.len());
    let start: usize = start.ok_or_else(|| invalid_offset(vm, call))?;
    let end: Option<usize> = match call.argument(2) {
        Value::UNDEFINED => Some(buffer.len()),
        count => to_index(vm, count)?.map(|count| start + count).filter(|&end| end <= buffer.len()),
    };
    let end: usize = end.ok_or_else(|| vm.range_error("Invalid DataView length"))?;
    let prototype = call.instance_prototype(vm)?;
    Ok(vm.new_view(prototype, None, buffer, start..end).into())
}

const OUT_OF_BOUNDS: &str = "Offset is outside the bounds of the DataView";

/// The view and the offset of a call of a data view's method. The offset may still be past the end.
fn position(vm: &mut Vm, call: &Call) -> JsResult<(Gc<View>, usize)> {
    let view = call.receiver(vm, call.this.downcast::<View>().filter(|view| view.kind() == Kind::DataView))?;
    Ok((view, to_index(vm, call.argument(0))?.ok_or_else(|| vm.range_error(OUT_OF_BOUNDS))?))
}

/// The bytes that a call of a data view's method accesses, least significant first.
fn accessed<'a>(
    vm: &mut Vm,
    call: &Call,
    (view, start): (Gc<View>, usize),
    little_endian: Value,
) -> JsResult<impl Iterator<Item = &'a Cell<u8>> + use<'a>> {
    let size = 1 << element_of(call).shift();
    let bytes = view.bytes().get(start..start + size).ok_or_else(|| vm.range_error(OUT_OF_BOUNDS))?;
    let little_endian = little_endian.is_truthy();
    Ok((0..size).map(move |index| &bytes[if little_endian { index } else { size - 1 - index }]))
}

fn get(vm: &mut Vm, call: &Call) -> JsResult {
    let (position, mut bytes) = (position(vm, call)?, [0; 8]);
    bytes
        .iter_mut()
        .zip(accessed(vm, call, position, call.argument(1))?)
        .for_each(|(byte, source)| *byte = source.get());
    Ok(vm.decode_element(element_of(call), bytes))
}

fn set(vm: &mut Vm, call: &Call) -> JsResult {
    let position = position(vm, call)?;
    let bytes = View::encode(element_of(call), vm.to_element(element_of(call), call.argument(1))?);
    accessed(vm, call, position, call.argument(2))?.zip(bytes).for_each(|(target, byte)| target.set(byte));
    Ok(Value::UNDEFINED)
}
