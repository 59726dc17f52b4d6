//! The methods that arrays and typed arrays share and that only read them.

use std::cell::Cell;
use std::ops::Range;

use shoreline_frontend_js::bytecode::Test;

use super::Methods;
use super::sequence::{Sequence, relative_index, skip, take, this_object};
use crate::objects::{Call, Chars, Text};
use crate::operations::{Iterated, Yields};
use crate::{JsResult, Value, Vm};

pub(super) const METHODS: Methods = &[
    ("at", 1, |vm, call| {
        let source = Sequence::of(vm, call)?;
        relative_index(vm, call.argument(0), source.length)?.map_or(Ok(Value::UNDEFINED), |index| source.get(vm, index))
    }),
    ("entries", 0, |vm, call| iterator(vm, call, Yields::Entries)),
    ("every", 1, |vm, call| Ok((!any(vm, call, false)?).into())),
    ("find", 1, |vm, call| Ok(find(vm, call, false)?.1)),
    ("findIndex", 1, |vm, call| Ok(find(vm, call, false)?.0)),
    ("findLast", 1, |vm, call| Ok(find(vm, call, true)?.1)),
    ("findLastIndex", 1, |vm, call| Ok(find(vm, call, true)?.0)),
    ("forEach", 1, |vm, call| {
        let (source, callback) = (Sequence::of(vm, call)?, callback(vm, call)?);
        source.each(vm, callback, |_, _, _, _| Ok(())).map(|()| Value::UNDEFINED)
    }),
    ("includes", 1, includes),
    ("indexOf", 1, |vm, call| index_of(vm, call, false)),
    ("join", 1, |vm, call| {
        let (source, given) = (Sequence::of(vm, call)?, call.argument(0));
        let separator: Chars = if given.is_undefined() { COMMA } else { vm.to_flat(given)?.chars() };
        join(vm, source, separator, None)
    }),
    ("keys", 0, |vm, call| iterator(vm, call, Yields::Keys)),
    ("lastIndexOf", 1, |vm, call| index_of(vm, call, true)),
    ("reduce", 1, |vm, call| reduce(vm, call, false)),
    ("reduceRight", 1, |vm, call| reduce(vm, call, true)),
    ("some", 1, |vm, call| Ok(any(vm, call, true)?.into())),
    ("toLocaleString", 0, |vm, call| Sequence::of(vm, call).and_then(|source| join(vm, source, COMMA, Some(call)))),
    ("values", 0, |vm, call| iterator(vm, call, Yields::Values)),
];

/// The callback of a method such as `map`, and its `this`.
pub(super) fn callback(vm: &mut Vm, call: &Call) -> JsResult<(Value, Value)> {
    Ok((call.function(vm, 0)?, call.argument(1)))
}

fn iterator(vm: &mut Vm, call: &Call, yields: Yields) -> JsResult {
    let source = this_object(vm, call)?;
    Ok(vm.new_iterator(source, Iterated::Array, yields).into())
}

/// Whether the callback's verdict on any element is `wanted`.
fn any(vm: &mut Vm, call: &Call, wanted: bool) -> JsResult<bool> {
    let (source, (callback, this)) = (Sequence::of(vm, call)?, callback(vm, call)?);
    let mut rest: Range<usize> = 0..source.length;
    while let Some((index, element)) = source.next(vm, &mut rest, false)? {
        if vm.call_back(callback, this, &[element, index.into(), source.value])?.is_truthy() == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The index and the value of the first element that the callback accepts.
fn find(vm: &mut Vm, call: &Call, backwards: bool) -> JsResult<(Value, Value)> {
    let (source, (callback, this)) = (Sequence::of(vm, call)?, callback(vm, call)?);
    let mut rest: Range<usize> = 0..source.length;
    while let Some(index) = take(&mut rest, backwards) {
        let element = source.get(vm, index)?;
        if vm.call_back(callback, this, &[element, index.into(), source.value])?.is_truthy() {
            return Ok((index.into(), element));
        }
    }
    Ok((Value::int(-1), Value::UNDEFINED))
}

/// The indices that a search covers. Where there are none to choose from, its second argument is not converted.
fn searched(vm: &mut Vm, call: &Call, length: usize, backwards: bool) -> JsResult<Range<usize>> {
    if length == 0 || call.arguments.len() < 2 {
        return Ok(0..length);
    }
    if !backwards {
        return Ok(vm.to_position(call.argument(1), length, 0)?..length);
    }
    let last: f64 = vm.to_integer(call.argument(1))?;
    Ok(0..((if last < 0.0 { last + length as f64 } else { last } + 1.0) as usize).min(length))
}

/// The first of `items` that is strictly equal to `wanted`.
fn position(vm: &mut Vm, items: &[Cell<Value>], wanted: Value) -> Option<usize> {
    let mut values = items.iter().map(Cell::get);
    match wanted.as_number() {
        Some(number) => values.position(|value| value.as_number() == Some(number)),
        None if wanted.passes(Test::StringOrBigInt) => values.position(|value| vm.contents_equal(wanted, value)),
        None => values.position(|value| value == wanted),
    }
}

#[inline(always)]
fn index_of(vm: &mut Vm, call: &Call, backwards: bool) -> JsResult {
    let (source, wanted) = (Sequence::of(vm, call)?, call.argument(0));
    let mut rest: Range<usize> = searched(vm, call, source.length, backwards)?;
    if !backwards && let Some(items) = vm.fast_array(source.value).and_then(|array| array.items().get(rest.clone())) {
        return Ok(position(vm, items, wanted).map_or(Value::int(-1), |offset| (rest.start + offset).into()));
    }
    while let Some((index, element)) = source.next(vm, &mut rest, backwards)? {
        if vm.strictly_equal(wanted, element) {
            return Ok(index.into());
        }
    }
    Ok(Value::int(-1))
}

fn includes(vm: &mut Vm, call: &Call) -> JsResult {
    let (source, wanted) = (Sequence::of(vm, call)?, call.argument(0));
    let seeks_nan: bool = wanted.as_number().is_some_and(f64::is_nan);
    let mut rest: Range<usize> = searched(vm, call, source.length, false)?;
    if let Some(items) = vm.fast_array(source.value).and_then(|array| array.items().get(rest.clone()))
        && !(seeks_nan || wanted.is_undefined())
    {
        return Ok(position(vm, items, wanted).is_some().into());
    }
    while let Some(index) = rest.next() {
        let element = source.get(vm, index)?;
        if vm.strictly_equal(wanted, element) || seeks_nan && element.as_number().is_some_and(f64::is_nan) {
            return Ok(Value::TRUE);
        }
        if element.is_undefined() {
            skip(&mut rest, source.holes_after(vm, index, false), false);
        }
    }
    Ok(Value::FALSE)
}

fn reduce(vm: &mut Vm, call: &Call, backwards: bool) -> JsResult {
    let (source, callback) = (Sequence::of(vm, call)?, call.function(vm, 0)?);
    let mut total: Option<Value> = call.arguments.get(1).copied();
    let mut rest: Range<usize> = 0..source.length;
    while let Some((index, element)) = source.next(vm, &mut rest, backwards)? {
        let combine = |total| vm.call_back(callback, Value::UNDEFINED, &[total, element, index.into(), source.value]);
        total = Some(total.map_or(Ok(element), combine)?);
    }
    total.ok_or_else(|| vm.type_error("Reduce of empty array with no initial value"))
}

const COMMA: Chars = Chars::Latin1(b",");

/// For `toLocaleString`, `localised` is its call, whose arguments go to that method of each element.
fn join(vm: &mut Vm, source: Sequence, separator: Chars, localised: Option<&Call>) -> JsResult {
    if vm.realm.joining.contains(&source.value) {
        return Ok(vm.names().empty.raw());
    }
    vm.realm.joining.push(source.value);
    let text = join_elements(vm, source, separator, localised);
    vm.realm.joining.pop();
    vm.finish_text(&text?)
}

fn join_elements(vm: &mut Vm, source: Sequence, separator: Chars, localised: Option<&Call>) -> JsResult<Text> {
    let mut text = Text::default();
    let mut rest: Range<usize> = 0..source.length;
    while let Some(index) = rest.next() {
        if index != 0 {
            text.push_chars(separator);
        }
        let element = source.get(vm, index)?;
        let part: Chars = match localised {
            _ if element.is_nullish() => Chars::Latin1(b""),
            None => vm.to_flat(element)?.chars(),
            Some(call) => {
                let method = vm.key("toLocaleString");
                let text: Value = vm.call_method(element, method, &[call.argument(0), call.argument(1)])?;
                vm.to_flat(text)?.chars()
            }
        };
        // The separators still to come count already, so that a hopeless join fails at once.
        vm.check_string_length(rest.len().saturating_mul(separator.len()).saturating_add(text.len() + part.len()))?;
        text.push_chars(part);
        if element.is_undefined() {
            let holes: usize = source.holes_after(vm, index, false).min(rest.len());
            text.push_cycle(separator, holes * separator.len());
            skip(&mut rest, holes, false);
        }
    }
    Ok(text)
}
