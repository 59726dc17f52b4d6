//! The methods of arrays that make new ones.

use std::ops::Range;

use super::array_mutation::{check_length, spliced_range};
use super::array_reading::callback;
use super::sequence::{Output, Sequence, relative_index, this_object};
use super::{Methods, sort};
use crate::objects::Call;
use crate::{JsResult, Thrown, Value, Vm};

pub(super) const METHODS: Methods = &[
    ("concat", 1, concat),
    ("filter", 1, filter),
    ("flat", 0, |vm, call| {
        let source = Sequence::of(vm, call)?;
        let depth: f64 = if call.argument(0).is_undefined() { 1.0 } else { vm.to_integer(call.argument(0))? };
        let output = source.derive(vm, 0)?;
        append_elements(vm, output, &mut 0, source, depth).map(|()| output.0)
    }),
    ("flatMap", 1, |vm, call| {
        let (source, callback) = (Sequence::of(vm, call)?, callback(vm, call)?);
        let output = source.derive(vm, 0)?;
        let mut count: usize = 0;
        source.each(vm, callback, |vm, _, _, result| append_flattened(vm, output, &mut count, result, 1.0))?;
        Ok(output.0)
    }),
    ("map", 1, |vm, call| {
        let (source, callback) = (Sequence::of(vm, call)?, callback(vm, call)?);
        let output = source.derive(vm, source.length)?;
        source.each(vm, callback, |vm, index, _, result| output.define(vm, index, result)).map(|()| output.0)
    }),
    ("slice", 2, |vm, call| {
        let source = Sequence::of(vm, call)?;
        let range = vm.to_range(call.argument(0), call.argument(1), source.length)?;
        slice(vm, source, range)
    }),
    ("toReversed", 0, |vm, call| {
        let source = Sequence::of(vm, call)?;
        tabulate(vm, source.length, |vm, index| source.get(vm, source.length - 1 - index))
    }),
    ("toSorted", 1, |vm, call| {
        let (comparator, source) = (sort::comparator(vm, call)?, Sequence::of(vm, call)?);
        let copy = tabulate(vm, source.length, |vm, index| source.get(vm, index))?;
        sort::sort_sequence(vm, Sequence { value: copy, ..source }, comparator)
    }),
    ("toSpliced", 2, to_spliced),
    ("with", 2, |vm, call| {
        let source = Sequence::of(vm, call)?;
        let replaced = relative_index(vm, call.argument(0), source.length)?.ok_or_else(|| invalid_index(vm, call))?;
        tabulate(
            vm,
            source.length,
            |vm, index| if index == replaced { Ok(call.argument(1)) } else { source.get(vm, index) },
        )
    }),
];

/// The error of `with`.
pub(super) fn invalid_index(vm: &mut Vm, call: &Call) -> Thrown {
    let index: String = vm.describe(call.argument(0));
    vm.range_error(format_args!("Invalid index : {index}"))
}

/// A plain array of what `element` gives for each index.
pub(super) fn tabulate(vm: &mut Vm, length: usize, mut element: impl FnMut(&mut Vm, usize) -> JsResult) -> JsResult {
    let array = vm.new_array(&[]);
    vm.lengthen(array, length)?;
    for (index, item) in array.items().iter().enumerate() {
        item.set(element(vm, index)?);
    }
    Ok(array.into())
}

pub(super) fn slice(vm: &mut Vm, source: Sequence, range: Range<usize>) -> JsResult {
    let output = source.derive(vm, range.len())?;
    source.copy_to(vm, range.clone(), output, 0)?;
    output.finish(vm, range.len())
}

fn filter(vm: &mut Vm, call: &Call) -> JsResult {
    let (source, callback) = (Sequence::of(vm, call)?, callback(vm, call)?);
    let output = source.derive(vm, 0)?;
    let mut count: usize = 0;
    source.each(vm, callback, |vm, _, element, keep| {
        if keep.is_truthy() { append_flattened(vm, output, &mut count, element, 0.0) } else { Ok(()) }
    })?;
    Ok(output.0)
}

fn concat(vm: &mut Vm, call: &Call) -> JsResult {
    let first: Value = this_object(vm, call)?;
    let output = Sequence { value: first, length: 0 }.derive(vm, 0)?;
    let mut count: usize = 0;
    for &item in std::iter::once(&first).chain(call.arguments) {
        let marker = if item.is_object() { vm.get_keyed(item, vm.names().is_concat_spreadable)? } else { Value::FALSE };
        if if marker.is_undefined() { vm.is_array_or_proxy(item)? } else { marker.is_truthy() } {
            let items = Sequence::new(vm, item)?;
            check_length(vm, count + items.length)?;
            items.copy_to(vm, 0..items.length, output, count)?;
            count += items.length;
        } else {
            append_flattened(vm, output, &mut count, item, 0.0)?;
        }
    }
    output.finish(vm, count)
}

fn to_spliced(vm: &mut Vm, call: &Call) -> JsResult {
    let source = Sequence::of(vm, call)?;
    let (removed, items) = (spliced_range(vm, call, source.length)?, call.rest(2));
    tabulate(vm, source.length - removed.len() + items.len(), |vm, index| match index.checked_sub(removed.start) {
        None => source.get(vm, index),
        Some(offset) if offset < items.len() => Ok(items[offset]),
        Some(offset) => source.get(vm, removed.end + offset - items.len()),
    })
}

/// Appends `value` to an output of `count` elements; or, if it is an array and there is `depth` left, its elements.
#[inline]
fn append_flattened(vm: &mut Vm, output: Output, count: &mut usize, value: Value, depth: f64) -> JsResult<()> {
    if depth > 0.0 && vm.is_array_or_proxy(value)? {
        let source = Sequence::new(vm, value)?;
        return append_elements(vm, output, count, source, depth - 1.0);
    }
    *count += 1;
    output.define(vm, *count - 1, value)
}

fn append_elements(vm: &mut Vm, output: Output, count: &mut usize, source: Sequence, depth: f64) -> JsResult<()> {
    vm.check_stack()?;
    let mut rest: Range<usize> = 0..source.length;
    while let Some((_, element)) = source.next(vm, &mut rest, false)? {
        append_flattened(vm, output, count, element, depth)?;
    }
    Ok(())
}
