//! The methods that change an array in place.

use std::ops::Range;

use super::Methods;
use super::array_reading::Sequence;
use crate::objects::Call;
use crate::{JsResult, Value, Vm};

/// Typed arrays have these too.
pub(super) const IN_PLACE: Methods =
    &[("copyWithin", 2, copy_within), ("fill", 1, fill), ("reverse", 0, reverse), ("sort", 1, super::sort::sort)];

pub(super) const RESIZING: Methods = &[
    ("pop", 0, |vm, call| {
        if let Some(array) = vm.fast_array(call.this).filter(|array| !array.is_empty()) {
            let last = array.at(array.len() - 1);
            array.truncate(array.len() - 1);
            return Ok(last.or_undefined());
        }
        let target = Sequence::of(vm, call)?;
        remove_one(vm, target, target.length.saturating_sub(1))
    }),
    ("push", 1, |vm, call| {
        if let Some(array) = vm.fast_array(call.this) {
            call.arguments.iter().try_for_each(|&value| vm.push(array, value))?;
            return Ok(array.len().into());
        }
        let target = Sequence::of(vm, call)?;
        replace(vm, target, target.length..target.length, call.arguments)
    }),
    ("shift", 0, |vm, call| match vm.fast_array(call.this) {
        Some(array) => Ok(array.shift().map_or(Value::UNDEFINED, Value::or_undefined)),
        None => Sequence::of(vm, call).and_then(|target| remove_one(vm, target, 0)),
    }),
    ("splice", 2, splice),
    ("unshift", 1, |vm, call| Sequence::of(vm, call).and_then(|target| replace(vm, target, 0..0, call.arguments))),
];

/// Moves the elements in `source`, holes included, to start at `to`.
fn move_elements(vm: &mut Vm, target: Sequence, source: Range<usize>, to: usize) -> JsResult<()> {
    if let Some(array) = vm.fast_array(target.value).filter(|array| source.end.max(to + source.len()) <= array.len()) {
        array.move_within(source, to);
    } else if let Some(view) = target.value.as_typed_array().filter(|view| target.length <= view.len()) {
        let shift = view.element().shift();
        view.copy_bytes(to << shift, &view.bytes()[source.start << shift..source.end << shift]);
    } else if to != source.start {
        for step in 0..source.len() {
            let offset = if to < source.start { step } else { source.len() - 1 - step };
            let element = target.present(vm, source.start + offset)?;
            target.put(vm, to + offset, element)?;
        }
    }
    Ok(())
}

/// Replaces the elements in `range` by `items`, and returns the new length.
fn replace(vm: &mut Vm, target: Sequence, range: Range<usize>, items: &[Value]) -> JsResult {
    if target.value.as_typed_array().is_some() {
        return Err(vm.type_error("Cannot change the length of a typed array"));
    }
    let length = target.length - range.len() + items.len();
    let fast = vm.fast_array(target.value).filter(|array| array.len() == target.length);
    if let Some(array) = fast {
        vm.lengthen(array, length.max(target.length))?;
    }
    move_elements(vm, target, range.end..target.length, range.start + items.len())?;
    (range.start..).zip(items).try_for_each(|(index, &item)| target.put(vm, index, Some(item)))?;
    if let Some(array) = fast {
        array.truncate(length);
    } else {
        (length..target.length).rev().try_for_each(|index| target.put(vm, index, None))?;
        vm.set(target.value, vm.names.length, length.into(), true)?;
    }
    Ok(length.into())
}

fn remove_one(vm: &mut Vm, target: Sequence, index: usize) -> JsResult {
    let removed = if target.length == 0 { Value::UNDEFINED } else { target.get(vm, index)? };
    replace(vm, target, index..target.length.min(index + 1), &[])?;
    Ok(removed)
}

pub(super) fn splice(vm: &mut Vm, call: &Call) -> JsResult {
    let (target, removed) = (Sequence::of(vm, call)?, vm.new_array(&[]));
    let start = vm.to_position(call.argument(0), target.length, 0)?;
    let count = match call.arguments.len() {
        0 => 0,
        1 => target.length,
        _ => vm.to_length(call.argument(1))?,
    };
    let range = start..target.length.min(start + count);
    target.append_to(vm, removed, range.clone())?;
    replace(vm, target, range, call.rest(2))?;
    target.derive(vm, removed)
}

fn copy_within(vm: &mut Vm, call: &Call) -> JsResult {
    let target = Sequence::of(vm, call)?;
    let to = vm.to_position(call.argument(0), target.length, 0)?;
    let source = vm.to_range(call.argument(1), call.argument(2), target.length)?;
    move_elements(vm, target, source.start..source.end.min(source.start + target.length - to), to)?;
    Ok(target.value)
}

fn fill(vm: &mut Vm, call: &Call) -> JsResult {
    let (target, value) = (Sequence::of(vm, call)?, call.argument(0));
    let mut range = vm.to_range(call.argument(1), call.argument(2), target.length)?;
    if let Some(items) = vm.fast_array(target.value).and_then(|array| array.items().get(range.clone())) {
        items.iter().for_each(|item| item.set(value));
    } else if let Some(view) = target.value.as_typed_array() {
        view.fill(range, vm.to_number(value)?);
    } else {
        range.try_for_each(|index| target.put(vm, index, Some(value)))?;
    }
    Ok(target.value)
}

pub(super) fn reverse(vm: &mut Vm, call: &Call) -> JsResult {
    let target = Sequence::of(vm, call)?;
    for (low, high) in (0..target.length / 2).zip((0..target.length).rev()) {
        let (first, second) = (target.present(vm, low)?, target.present(vm, high)?);
        target.put(vm, low, second)?;
        target.put(vm, high, first)?;
    }
    Ok(target.value)
}
