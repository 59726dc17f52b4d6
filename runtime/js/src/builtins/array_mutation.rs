//! The methods that change an array in place.

use std::ops::Range;

use super::sequence::{Sequence, skip, take};
use super::{Methods, array_copying, typed_array};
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

/// Refuses a length that no object may have.
pub(super) fn check_length(vm: &mut Vm, length: usize) -> JsResult<()> {
    if length >= 1 << 53 { Err(vm.type_error("Invalid array length")) } else { Ok(()) }
}

/// Moves the elements in `source`, holes included, to start at `to`.
fn move_elements(vm: &mut Vm, target: Sequence, source: Range<usize>, to: usize, backwards: bool) -> JsResult<()> {
    if let Some(array) = vm.fast_array(target.value).filter(|array| source.end.max(to + source.len()) <= array.len()) {
        array.move_within(source, to);
    } else if let Some(view) =
        target.value.as_typed_array().filter(|view| source.end.max(to + source.len()) <= view.len())
    {
        let shift = view.element().shift();
        view.copy_bytes(to << shift, &view.bytes()[source.start << shift..source.end << shift]);
    } else {
        let mut offsets: Range<usize> = 0..source.len();
        while let Some(offset) = take(&mut offsets, backwards) {
            let element = target.present(vm, source.start + offset)?;
            target.put(vm, to + offset, element)?;
            if element.is_none() {
                let [from, onto] = [source.start, to].map(|start| target.holes_after(vm, start + offset, backwards));
                skip(&mut offsets, from.min(onto), backwards);
            }
        }
    }
    Ok(())
}

/// Replaces the elements in `range` by `items`, and returns the new length.
fn replace(vm: &mut Vm, target: Sequence, range: Range<usize>, items: &[Value]) -> JsResult {
    let length = target.length - range.len() + items.len();
    check_length(vm, length)?;
    let fast = vm.fast_array(target.value).filter(|array| array.len() == target.length);
    if let Some(array) = fast {
        vm.lengthen(array, length.max(target.length))?;
    }
    if length != target.length {
        move_elements(vm, target, range.end..target.length, range.start + items.len(), length > target.length)?;
    }
    match fast {
        Some(array) => array.truncate(length),
        None => target.clear(vm, length..target.length, true)?,
    }
    (range.start..).zip(items).try_for_each(|(index, &item)| target.put(vm, index, Some(item)))?;
    if fast.is_none() {
        vm.set(target.value, vm.names().length, length.into(), true)?;
    }
    Ok(length.into())
}

fn remove_one(vm: &mut Vm, target: Sequence, index: usize) -> JsResult {
    let removed = if target.length == 0 { Value::UNDEFINED } else { target.get(vm, index)? };
    replace(vm, target, index..target.length.min(index + 1), &[])?;
    Ok(removed)
}

/// What `splice` or `toSpliced` removes of `length` elements.
pub(super) fn spliced_range(vm: &mut Vm, call: &Call, length: usize) -> JsResult<Range<usize>> {
    let start = vm.to_position(call.argument(0), length, 0)?;
    let count = match call.arguments.len() {
        0 => 0,
        1 => length,
        _ => vm.to_length(call.argument(1))?,
    };
    let range: Range<usize> = start..length.min(start + count);
    check_length(vm, length - range.len() + call.rest(2).len()).map(|()| range)
}

fn splice(vm: &mut Vm, call: &Call) -> JsResult {
    let target = Sequence::of(vm, call)?;
    let range = spliced_range(vm, call, target.length)?;
    let removed = array_copying::slice(vm, target, range.clone())?;
    replace(vm, target, range, call.rest(2)).map(|_| removed)
}

fn copy_within(vm: &mut Vm, call: &Call) -> JsResult {
    let target = Sequence::of(vm, call)?;
    let to = vm.to_position(call.argument(0), target.length, 0)?;
    let source = vm.to_range(call.argument(1), call.argument(2), target.length)?;
    let source: Range<usize> = source.start..source.end.min(source.start + target.length - to);
    let backwards: bool = source.start < to && to < source.end;
    move_elements(vm, target, source, to, backwards)?;
    Ok(target.value)
}

fn fill(vm: &mut Vm, call: &Call) -> JsResult {
    let (target, value) = (Sequence::of(vm, call)?, call.argument(0));
    if let Some(view) = target.value.as_typed_array().filter(|_| typed_array::is_their_method(call)) {
        let number: f64 = vm.to_element(view.element(), value)?;
        view.fill(vm.to_range(call.argument(1), call.argument(2), target.length)?, number);
        return Ok(target.value);
    }
    let mut range = vm.to_range(call.argument(1), call.argument(2), target.length)?;
    if let Some(items) = vm.fast_array(target.value).and_then(|array| array.items().get(range.clone())) {
        items.iter().for_each(|item| item.set(value));
    } else {
        range.try_for_each(|index| target.put(vm, index, Some(value)))?;
    }
    Ok(target.value)
}

fn reverse(vm: &mut Vm, call: &Call) -> JsResult {
    let target = Sequence::of(vm, call)?;
    let mut lower_half: Range<usize> = 0..target.length / 2;
    while let Some(low) = lower_half.next() {
        let high: usize = target.length - 1 - low;
        let (first, second) = (target.present(vm, low)?, target.present(vm, high)?);
        if first.or(second).is_some() {
            target.put(vm, low, second)?;
            target.put(vm, high, first)?;
        } else {
            skip(&mut lower_half, target.holes_after(vm, low, false).min(target.holes_after(vm, high, true)), false);
        }
    }
    Ok(target.value)
}
