//! The methods that arrays and typed arrays share and that leave them unchanged.

use std::ops::Range;

use super::{Methods, array, array_mutation};
use crate::heap::Gc;
use crate::objects::{Array, Call, Chars, ShapeId, Text};
use crate::operations::Yields;
use crate::{JsResult, Value, Vm};

pub(super) const METHODS: Methods = &[
    ("at", 1, |vm, call| {
        let source = Sequence::of(vm, call)?;
        relative_index(vm, call.argument(0), source.length)?.map_or(Ok(Value::UNDEFINED), |index| source.get(vm, index))
    }),
    ("entries", 0, |vm, call| iterator(vm, call, Yields::Entries)),
    ("every", 1, |vm, call| Ok((!any(vm, call, false)?).into())),
    ("filter", 1, |vm, call| {
        let (source, list) = (Sequence::of(vm, call)?, vm.new_array(&[]));
        source.each(vm, call, |vm, _, value, keep| if keep.is_truthy() { vm.push(list, value) } else { Ok(()) })?;
        source.derive(vm, list)
    }),
    ("find", 1, |vm, call| Ok(find(vm, call, false)?.1)),
    ("findIndex", 1, |vm, call| Ok(find(vm, call, false)?.0)),
    ("findLast", 1, |vm, call| Ok(find(vm, call, true)?.1)),
    ("findLastIndex", 1, |vm, call| Ok(find(vm, call, true)?.0)),
    ("forEach", 1, |vm, call| Sequence::of(vm, call)?.each(vm, call, |_, _, _, _| Ok(())).map(|()| Value::UNDEFINED)),
    ("includes", 1, includes),
    ("indexOf", 1, |vm, call| {
        let source = Sequence::of(vm, call)?;
        let start = vm.to_position(call.argument(1), source.length, 0)?;
        source.position(vm, call.argument(0), start..source.length)
    }),
    ("join", 1, join),
    ("keys", 0, |vm, call| iterator(vm, call, Yields::Keys)),
    ("lastIndexOf", 1, |vm, call| {
        let source = Sequence::of(vm, call)?;
        let last = if call.arguments.len() > 1 { vm.to_integer(call.argument(1))? } else { -1.0 };
        let end = (if last < 0.0 { last + source.length as f64 } else { last } + 1.0) as usize;
        source.position(vm, call.argument(0), (0..end.min(source.length)).rev())
    }),
    ("map", 1, |vm, call| {
        let (source, list) = (Sequence::of(vm, call)?, vm.new_array(&[]));
        vm.lengthen(list, source.length)?;
        source.each(vm, call, |_, index, _, result| {
            list.items()[index].set(result);
            Ok(())
        })?;
        source.derive(vm, list)
    }),
    ("reduce", 1, |vm, call| reduce(vm, call, false)),
    ("reduceRight", 1, |vm, call| reduce(vm, call, true)),
    ("slice", 2, |vm, call| {
        let (source, list) = (Sequence::of(vm, call)?, vm.new_array(&[]));
        let range = vm.to_range(call.argument(0), call.argument(1), source.length)?;
        source.append_to(vm, list, range)?;
        source.derive(vm, list)
    }),
    ("some", 1, |vm, call| Ok(any(vm, call, true)?.into())),
    ("toReversed", 0, |vm, call| on_copy(vm, call, array_mutation::reverse)),
    ("toSorted", 1, |vm, call| on_copy(vm, call, super::sort::sort)),
    ("toString", 0, |vm, call| match vm.get_keyed(call.this, vm.names.join)? {
        join if join.is_function() => vm.call(join, call.this, &[]),
        _ => super::object::to_string(vm, call),
    }),
    ("values", 0, |vm, call| iterator(vm, call, Yields::Values)),
    ("with", 2, |vm, call| on_copy(vm, call, replace_one)),
];

/// Anything like an array, with the length that it had at the start of a method.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub(super) value: Value,
    pub(super) length: usize,
}

impl Sequence {
    #[inline]
    pub(super) fn new(vm: &mut Vm, value: Value) -> JsResult<Self> {
        Ok(Self { value, length: vm.length_of(value)? })
    }

    #[inline]
    pub(super) fn of(vm: &mut Vm, call: &Call) -> JsResult<Self> {
        if call.this.is_nullish() {
            return Err(vm.type_error(format_args!("{} called on null or undefined", call.path())));
        }
        let object = vm.to_object(call.this)?;
        Self::new(vm, object.into())
    }

    #[inline]
    pub(super) fn get(self, vm: &mut Vm, index: usize) -> JsResult {
        vm.get_index(self.value, index)
    }

    /// The element at `index`, unless there is a hole.
    #[inline]
    pub(super) fn present(self, vm: &mut Vm, index: usize) -> JsResult<Option<Value>> {
        match self.value.as_dense().map_or(Value::HOLE, |array| array.at(index)) {
            Value::HOLE if vm.fast_array(self.value).is_some() => Ok(None),
            Value::HOLE => vm.contains(self.value, index.into())?.then(|| self.get(vm, index)).transpose(),
            element => Ok(Some(element)),
        }
    }

    /// Stores an element, or with `None` makes a hole.
    #[inline]
    pub(super) fn put(self, vm: &mut Vm, index: usize, element: Option<Value>) -> JsResult<()> {
        match element {
            Some(element) => vm.set_computed(self.value, index.into(), element, true),
            None => vm.delete(self.value, index.into(), true).map(drop),
        }
    }

    /// Appends the elements in `range`, holes included.
    pub(super) fn append_to(self, vm: &mut Vm, list: Gc<Array>, range: Range<usize>) -> JsResult<()> {
        let start = list.len();
        vm.lengthen(list, start + range.len())?;
        let targets = &list.items()[start..];
        if let Some(items) = vm.fast_array(self.value).and_then(|array| array.items().get(range.clone())) {
            targets.iter().zip(items).for_each(|(target, item)| target.set(item.get()));
            return Ok(());
        }
        for (target, index) in targets.iter().zip(range) {
            target.set(self.present(vm, index)?.unwrap_or(Value::HOLE));
        }
        Ok(())
    }

    /// A plain array of the elements, with `undefined` for holes.
    pub(super) fn copy(self, vm: &mut Vm) -> JsResult<Gc<Array>> {
        vm.list_from_array_like(self.value)
    }

    /// The elements of `list` in an array of this one's class.
    pub(super) fn derive(self, vm: &mut Vm, list: Gc<Array>) -> JsResult {
        if self.value.shape() == Some(ShapeId::ARRAY)
            || !vm.is_array(self.value) && self.value.as_typed_array().is_none()
        {
            return Ok(list.into());
        }
        let constructor = vm.get_keyed(self.value, vm.names.constructor)?;
        let Some(object) = constructor.as_object() else { return Ok(list.into()) };
        let species = if vm.has_property(object, vm.names.species) {
            vm.get(constructor, vm.names.species)?
        } else {
            constructor
        };
        if species.is_nullish() { Ok(list.into()) } else { array::construct_from(vm, species, list) }
    }

    /// Calls the callback of `call` on each element, and `consume` with the index, the element and the result.
    #[inline]
    pub(super) fn each(
        self,
        vm: &mut Vm,
        call: &Call,
        mut consume: impl FnMut(&mut Vm, usize, Value, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let (callback, this) = (call.function(vm, 0)?, call.argument(1));
        for index in 0..self.length {
            if let Some(element) = self.present(vm, index)? {
                let result = vm.call(callback, this, &[element, index.into(), self.value])?;
                consume(vm, index, element, result)?;
            }
        }
        Ok(())
    }

    fn position(self, vm: &mut Vm, wanted: Value, indices: impl Iterator<Item = usize>) -> JsResult {
        for index in indices {
            if self.present(vm, index)?.is_some_and(|element| vm.strictly_equal(wanted, element)) {
                return Ok(index.into());
            }
        }
        Ok(Value::int(-1))
    }

    fn indices(self, backwards: bool) -> impl Iterator<Item = usize> {
        (0..self.length).map(move |step| if backwards { self.length - 1 - step } else { step })
    }
}

/// An index that counts from the end if it is negative, unless it is out of range.
pub(super) fn relative_index(vm: &mut Vm, index: Value, length: usize) -> JsResult<Option<usize>> {
    let index = vm.to_integer(index)?;
    let index = if index < 0.0 { index + length as f64 } else { index };
    Ok((0.0..length as f64).contains(&index).then_some(index as usize))
}

fn iterator(vm: &mut Vm, call: &Call, yields: Yields) -> JsResult {
    let source = vm.to_object(call.this)?;
    Ok(vm.new_iterator(source.into(), yields))
}

/// Whether the callback's verdict on any element is `wanted`.
fn any(vm: &mut Vm, call: &Call, wanted: bool) -> JsResult<bool> {
    let (source, callback) = (Sequence::of(vm, call)?, call.function(vm, 0)?);
    for index in 0..source.length {
        if let Some(element) = source.present(vm, index)?
            && vm.call(callback, call.argument(1), &[element, index.into(), source.value])?.is_truthy() == wanted
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The index and the value of the first element that the callback accepts.
fn find(vm: &mut Vm, call: &Call, backwards: bool) -> JsResult<(Value, Value)> {
    let (source, callback) = (Sequence::of(vm, call)?, call.function(vm, 0)?);
    for index in source.indices(backwards) {
        let element = source.get(vm, index)?;
        if vm.call(callback, call.argument(1), &[element, index.into(), source.value])?.is_truthy() {
            return Ok((index.into(), element));
        }
    }
    Ok((Value::int(-1), Value::UNDEFINED))
}

fn includes(vm: &mut Vm, call: &Call) -> JsResult {
    let (source, wanted) = (Sequence::of(vm, call)?, call.argument(0));
    for index in vm.to_position(call.argument(1), source.length, 0)?..source.length {
        let element = source.get(vm, index)?;
        if vm.strictly_equal(wanted, element) || wanted == Value::NAN && element == Value::NAN {
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

fn reduce(vm: &mut Vm, call: &Call, backwards: bool) -> JsResult {
    let (source, callback) = (Sequence::of(vm, call)?, call.function(vm, 0)?);
    let mut total = call.arguments.get(1).copied();
    for index in source.indices(backwards) {
        if let Some(element) = source.present(vm, index)? {
            let combine = |total| vm.call(callback, Value::UNDEFINED, &[total, element, index.into(), source.value]);
            total = Some(total.map_or(Ok(element), combine)?);
        }
    }
    total.ok_or_else(|| vm.type_error("Reduce of empty array with no initial value"))
}

fn join(vm: &mut Vm, call: &Call) -> JsResult {
    let source = Sequence::of(vm, call)?;
    let separator =
        if call.argument(0).is_undefined() { Chars::Latin1(b",") } else { vm.to_flat(call.argument(0))?.chars() };
    if vm.realm.joining.contains(&source.value) {
        return Ok(vm.names.empty.raw());
    }
    vm.realm.joining.push(source.value);
    let mut text = Text::default();
    let joined = (0..source.length).try_for_each(|index| {
        if index != 0 {
            text.push_chars(separator);
        }
        let element = source.get(vm, index)?;
        if !element.is_nullish() {
            text.push_chars(vm.to_flat(element)?.chars());
        }
        vm.check_string_length(text.len())
    });
    vm.realm.joining.pop();
    joined.and_then(|()| vm.finish_text(&text))
}

/// Runs a method that changes an array on a copy of `this`, and returns the copy.
fn on_copy(vm: &mut Vm, call: &Call, change: crate::objects::NativeFunction) -> JsResult {
    let source = Sequence::of(vm, call)?;
    let copy = source.copy(vm)?;
    let copy = if source.value.as_typed_array().is_some() { source.derive(vm, copy)? } else { copy.into() };
    change(vm, &Call { this: copy, ..*call })?;
    Ok(copy)
}

fn replace_one(vm: &mut Vm, call: &Call) -> JsResult {
    let target = Sequence::of(vm, call)?;
    let Some(index) = relative_index(vm, call.argument(0), target.length)? else {
        let index = vm.describe(call.argument(0));
        return Err(vm.range_error(format_args!("Invalid index : {index}")));
    };
    target.put(vm, index, Some(call.argument(1))).map(|()| target.value)
}
