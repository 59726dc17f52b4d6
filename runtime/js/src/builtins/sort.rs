//! `sort`: a stable merge sort over JavaScript arrays, which keep the values alive while a comparator runs.
//!
//! The standard library's sorts cannot be used with a program's comparator, which may throw or be inconsistent.

use std::cell::Cell;

use shoreline_frontend_js::layout::typed_array::Element;

use super::sequence::Sequence;
use super::typed_array;
use crate::heap::Gc;
use crate::objects::{Call, View};
use crate::{JsResult, Value, Vm};

/// Shorter runs are sorted by binary insertion, as V8 sorts short arrays.
const RUN: usize = 32;

type Items<'a> = &'a [Cell<Value>];

pub(super) fn comparator(vm: &mut Vm, call: &Call) -> JsResult {
    let comparator = call.argument(0);
    if !comparator.is_undefined() && !comparator.is_function() {
        return Err(vm.type_error("The comparison function must be either a function or undefined"));
    }
    Ok(comparator)
}

pub(super) fn sort(vm: &mut Vm, call: &Call) -> JsResult {
    let (comparator, target) = (comparator(vm, call)?, Sequence::of(vm, call)?);
    match target.value.as_typed_array().filter(|_| typed_array::is_their_method(call)) {
        Some(view) => sort_view(vm, view, comparator),
        None => sort_sequence(vm, target, comparator),
    }
}

/// Without a comparator, the order is that of numbers.
pub(super) fn sort_view(vm: &mut Vm, view: Gc<View>, comparator: Value) -> JsResult {
    if !comparator.is_undefined() {
        return sort_sequence(vm, Sequence { value: view.into(), length: view.len() }, comparator);
    }
    let mut numbers: Vec<f64> = (0..view.len()).map(|index| view.load(index)).collect();
    let rank = |number: &f64| match view.element() {
        Element::BigUint64 => number.to_bits(),
        Element::BigInt64 => number.to_bits() ^ 1 << 63,
        _ if number.is_sign_negative() => !number.to_bits(),
        _ => number.to_bits() | 1 << 63,
    };
    numbers.sort_unstable_by_key(rank);
    numbers.into_iter().enumerate().for_each(|(index, number)| view.store(index, number));
    Ok(view.into())
}

/// Without a comparator, the order is that of strings.
pub(super) fn sort_sequence(vm: &mut Vm, target: Sequence, comparator: Value) -> JsResult {
    let (list, mut undefined) = (vm.new_array(&[]), 0);
    let mut rest: std::ops::Range<usize> = 0..target.length;
    while let Some((_, element)) = target.next(vm, &mut rest, false)? {
        if element.is_undefined() { undefined += 1 } else { vm.push(list, element)? }
    }
    let scratch = vm.array_from(list.values().take(list.len() / 2));
    merge_sort(list.items(), scratch.items(), &mut |left, right| {
        if comparator.is_undefined() {
            let (left, right) = (vm.to_flat(left)?, vm.to_flat(right)?);
            return Ok(left.chars().compare(right.chars()).is_lt());
        }
        let order = vm.call_back(comparator, Value::UNDEFINED, &[left, right])?;
        Ok(vm.to_number(order)? < 0.0)
    })?;
    let sorted = list.values().chain(std::iter::repeat_n(Value::UNDEFINED, undefined));
    sorted.enumerate().try_for_each(|(index, element)| target.put(vm, index, Some(element)))?;
    target.clear(vm, list.len() + undefined..target.length, false)?;
    Ok(target.value)
}

/// `precedes` is always asked about a later element and an earlier one, in that order.
fn merge_sort(items: Items, scratch: Items, precedes: &mut impl FnMut(Value, Value) -> JsResult<bool>) -> JsResult<()> {
    if items.len() <= RUN {
        return insertion_sort(items, precedes);
    }
    let (left, right) = items.split_at(items.len() / 2);
    merge_sort(left, scratch, precedes)?;
    merge_sort(right, scratch, precedes)?;
    if !precedes(right[0].get(), left[left.len() - 1].get())? {
        return Ok(());
    }
    scratch.iter().zip(left).for_each(|(saved, item)| saved.set(item.get()));
    let (mut earlier, mut later) = (0, 0);
    while earlier < left.len() {
        let target = &items[earlier + later];
        if later < right.len() && precedes(right[later].get(), scratch[earlier].get())? {
            target.set(right[later].get());
            later += 1;
        } else {
            target.set(scratch[earlier].get());
            earlier += 1;
        }
    }
    Ok(())
}

fn insertion_sort(items: Items, precedes: &mut impl FnMut(Value, Value) -> JsResult<bool>) -> JsResult<()> {
    if items.len() < 2 {
        return Ok(());
    }
    let descending = precedes(items[1].get(), items[0].get())?;
    let mut run = 2;
    while run < items.len() && precedes(items[run].get(), items[run - 1].get())? == descending {
        run += 1;
    }
    if descending {
        (0..run / 2).for_each(|index| items[index].swap(&items[run - 1 - index]));
    }
    for next in run..items.len() {
        let (item, mut low, mut high) = (items[next].get(), 0, next);
        while low < high {
            let middle = (low + high) / 2;
            if precedes(item, items[middle].get())? { high = middle } else { low = middle + 1 }
        }
        items[low..=next].iter().fold(item, |carried, slot| slot.replace(carried));
    }
    Ok(())
}
