//! The helpers that spare compiled code the general form of a common instruction or builtin.
//! [`Helper`](shoreline_frontend_js::optimise::Helper) describes each.

use shoreline_frontend_js::feedback::Location;
use shoreline_frontend_js::layout::context::MAX_ARGUMENTS;
use shoreline_frontend_js::layout::function::DIRECT_ARGUMENTS;

use crate::heap::Gc;
use crate::objects::{Array, JsString, Object, Table};
use crate::{JsResult, Value, Vm};

pub(super) extern "C" fn order_strings(vm: &mut Vm, left: Gc<JsString>, right: Gc<JsString>) -> i32 {
    let (left, right) = (vm.flatten(left), vm.flatten(right));
    left.chars().compare(right.chars()) as i32
}

pub(super) extern "C" fn concatenate(vm: &mut Vm, left: Gc<JsString>, right: Gc<JsString>) -> Value {
    let is_refused: bool = left.len() + right.len() > JsString::MAX_LENGTH || vm.heap.is_exhausted();
    if is_refused { Value::HOLE } else { vm.join_strings(left, right).into() }
}

pub(super) extern "C" fn number_to_string(vm: &mut Vm, number: Value) -> Value {
    vm.number_to_string(number.as_number().unwrap_or_default()).into()
}

pub(super) extern "C" fn character(vm: &mut Vm, unit: u32) -> Value {
    vm.character(unit as u16).into()
}

fn clamp(position: i32, length: usize) -> usize {
    (position.max(0) as usize).min(length)
}

/// A position that counts from the end if it is negative.
fn wrap(position: i32, length: usize) -> usize {
    clamp(if position < 0 { position + length as i32 } else { position }, length)
}

pub(super) extern "C" fn slice(vm: &mut Vm, text: Gc<JsString>, start: i32, end: i32) -> Value {
    let (start, end, text) = (wrap(start, text.len()), wrap(end, text.len()), vm.flatten(text));
    vm.substring(text, start..end.max(start)).into()
}

pub(super) extern "C" fn substring(vm: &mut Vm, text: Gc<JsString>, from: i32, to: i32) -> Value {
    let (from, to, text) = (clamp(from, text.len()), clamp(to, text.len()), vm.flatten(text));
    vm.substring(text, from.min(to)..from.max(to)).into()
}

pub(super) extern "C" fn substr(vm: &mut Vm, text: Gc<JsString>, start: i32, count: i32) -> Value {
    let (start, text) = (wrap(start, text.len()), vm.flatten(text));
    vm.substring(text, start..start + clamp(count, text.len() - start)).into()
}

pub(super) extern "C" fn index_of(vm: &mut Vm, text: Gc<JsString>, needle: Gc<JsString>, start: i32) -> i32 {
    let (text, needle) = (vm.flatten(text), vm.flatten(needle));
    text.chars().find(needle.chars(), clamp(start, text.len())).map_or(-1, |index| index as i32)
}

pub(super) extern "C" fn starts_with(vm: &mut Vm, text: Gc<JsString>, prefix: Gc<JsString>, start: i32) -> u32 {
    let (text, prefix) = (vm.flatten(text), vm.flatten(prefix));
    text.chars().matches_at(clamp(start, text.len()), prefix.chars()).into()
}

pub(super) extern "C" fn ends_with(vm: &mut Vm, text: Gc<JsString>, suffix: Gc<JsString>, end: i32) -> u32 {
    let (text, suffix) = (vm.flatten(text), vm.flatten(suffix));
    let start: Option<usize> = clamp(end, text.len()).checked_sub(suffix.len());
    start.is_some_and(|start| text.chars().matches_at(start, suffix.chars())).into()
}

pub(super) extern "C" fn contains(vm: &mut Vm, object: Value, key: Value) -> u64 {
    let result: JsResult = vm.contains(object, key).map(Value::from);
    vm.finish_call(result)
}

pub(super) extern "C" fn still_has(vm: &mut Vm, object: Value, key: Value) -> u64 {
    let result: JsResult = vm.still_has(object, key).map(Value::from);
    vm.finish_call(result)
}

pub(super) extern "C" fn has_own(vm: &mut Vm, object: Value, key: Value) -> u64 {
    let result: JsResult = vm.has_own_property(object, key).map(Value::from);
    vm.finish_call(result)
}

pub(super) extern "C" fn enumerate_keys(vm: &mut Vm, value: Value) -> u64 {
    let result: JsResult = vm.enumerate_keys(value).map(Value::from);
    vm.finish_call(result)
}

pub(super) extern "C" fn step(vm: &mut Vm, iterator: Value, next: Value) -> u64 {
    let mut state: [Value; 2] = [iterator, next];
    let result: JsResult = vm.step_iteration(&mut state).map(|value| value.unwrap_or(Value::HOLE));
    vm.context.linkage.new_target = state[1];
    vm.finish_call(result)
}

pub(super) extern "C" fn reserve_slot(vm: &mut Vm, object: Gc<Object>, index: u32) {
    vm.reserve_slot(object, Location::Overflow(index));
}

pub(super) extern "C" fn push(vm: &mut Vm, array: Gc<Array>, value: Value) -> u64 {
    let result: JsResult = vm.push(array, value).map(|()| array.len().into());
    vm.finish_call(result)
}

pub(super) extern "C" fn unpack(vm: &mut Vm, list: Value) -> i32 {
    let Some(list) = list.as_dense().filter(|list| list.len() <= MAX_ARGUMENTS) else { return -1 };
    let arguments: &mut [Value] = &mut vm.context.linkage.arguments;
    arguments[..DIRECT_ARGUMENTS].fill(Value::UNDEFINED);
    for (argument, value) in arguments.iter_mut().zip(list.values()) {
        if value.is_hole() {
            return -1;
        }
        *argument = value;
    }
    list.len() as i32
}

pub(super) extern "C" fn look_up(vm: &mut Vm, table: Gc<Table>, key: Value) -> Value {
    vm.table_get(table, key).unwrap_or(Value::HOLE)
}

pub(super) extern "C" fn insert(vm: &mut Vm, table: Gc<Table>, key: Value, value: Value) -> u64 {
    let result: JsResult =
        vm.table_set(table, key, Some(value).filter(|value| !value.is_hole())).map(|()| table.into());
    vm.finish_call(result)
}
