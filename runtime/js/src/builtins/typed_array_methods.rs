//! The methods in which typed arrays differ from arrays: those that make new ones, and `set`.

use super::array_copying::{invalid_index, tabulate};
use super::array_reading::callback;
use super::sequence::{Sequence, relative_index};
use super::typed_array::{allocate, create, this, validate};
use super::{Methods, sort};
use crate::heap::Gc;
use crate::objects::{Call, Object, STANDARD_SPECIES, View};
use crate::{JsResult, Value, Vm};

pub(super) const METHODS: Methods = &[
    ("filter", 1, |vm, call| {
        let (view, callback, kept) = (this(vm, call)?, callback(vm, call)?, vm.new_array(&[]));
        sequence(view).each(
            vm,
            callback,
            |vm, _, element, keep| if keep.is_truthy() { vm.push(kept, element) } else { Ok(()) },
        )?;
        let output = derive(vm, view, kept.len())?;
        copy_into(vm, output, 0, Sequence { value: kept.into(), length: kept.len() }).map(|()| output.into())
    }),
    ("map", 1, |vm, call| {
        let (view, callback) = (this(vm, call)?, callback(vm, call)?);
        let output = derive(vm, view, view.len())?;
        sequence(view).each(vm, callback, |vm, index, _, result| {
            vm.to_element(output.element(), result).map(|number| output.store(index, number))
        })?;
        Ok(output.into())
    }),
    ("set", 1, set),
    ("slice", 2, slice),
    ("subarray", 2, subarray),
    ("toReversed", 0, |vm, call| {
        let view = this(vm, call)?;
        let output = allocate(vm, standard_prototype(vm, view), view.element(), view.len())?;
        (0..view.len()).for_each(|index| output.store(index, view.load(view.len() - 1 - index)));
        Ok(output.into())
    }),
    ("toSorted", 1, |vm, call| {
        let (comparator, view) = (sort::comparator(vm, call)?, this(vm, call)?);
        duplicate(vm, view).and_then(|output| sort::sort_view(vm, output, comparator))
    }),
    ("with", 2, |vm, call| {
        let view = this(vm, call)?;
        let (index, number) =
            (relative_index(vm, call.argument(0), view.len())?, vm.to_element(view.element(), call.argument(1))?);
        let (index, output) = (index.ok_or_else(|| invalid_index(vm, call))?, duplicate(vm, view)?);
        output.store(index, number);
        Ok(output.into())
    }),
];

fn sequence(view: Gc<View>) -> Sequence {
    Sequence { value: view.into(), length: view.len() }
}

fn standard_prototype(vm: &Vm, view: Gc<View>) -> Option<Gc<Object>> {
    vm.realm.intrinsics.prototypes.typed_arrays[view.element() as usize]
}

/// A copy of the standard class, whatever that of `view` is.
fn duplicate(vm: &mut Vm, view: Gc<View>) -> JsResult<Gc<View>> {
    let copy = allocate(vm, standard_prototype(vm, view), view.element(), view.len())?;
    copy.copy_bytes(0, view.bytes());
    Ok(copy)
}

/// The constructor that `view` asks its methods to use, unless that is the standard one.
fn species(vm: &mut Vm, view: Gc<View>) -> JsResult<Option<Value>> {
    let is_standard: bool = vm.holds(STANDARD_SPECIES)
        && vm.prototype_of(view.object()) == standard_prototype(vm, view)
        && vm.find_slot(view.object(), vm.names().constructor).is_none();
    if is_standard { Ok(None) } else { vm.species_of(view.into()) }
}

/// `other`, if like `view` it holds BigInts, or like it numbers.
fn require_like(vm: &mut Vm, view: Gc<View>, other: Gc<View>) -> JsResult<Gc<View>> {
    if view.element().is_big() == other.element().is_big() {
        return Ok(other);
    }
    Err(vm.type_error("Cannot mix BigInt and other types, use explicit conversions"))
}

/// `TypedArraySpeciesCreate`.
fn derive(vm: &mut Vm, view: Gc<View>, length: usize) -> JsResult<Gc<View>> {
    match species(vm, view)? {
        Some(constructor) => create(vm, constructor, length).and_then(|made| require_like(vm, view, made)),
        None => allocate(vm, standard_prototype(vm, view), view.element(), length),
    }
}

/// Stores all of `source` in `target` from `offset`, where it fits.
pub(super) fn copy_into(vm: &mut Vm, target: Gc<View>, offset: usize, mut source: Sequence) -> JsResult<()> {
    if let Some(view) = source.value.as_typed_array().filter(|view| view.len() == source.length) {
        if view.element() == target.element() {
            target.copy_bytes(offset << view.element().shift(), view.bytes());
            return Ok(());
        }
        require_like(vm, target, view)?;
        if view.buffer == target.buffer {
            source.value = tabulate(vm, source.length, |vm, index| source.get(vm, index))?;
        }
    }
    for index in 0..source.length {
        let value = source.get(vm, index)?;
        target.store(offset + index, vm.to_element(target.element(), value)?);
    }
    Ok(())
}

fn set(vm: &mut Vm, call: &Call) -> JsResult {
    const OUT_OF_BOUNDS: &str = "offset is out of bounds";
    let (target, offset) = (this(vm, call)?, vm.to_integer(call.argument(1))?);
    if offset < 0.0 {
        return Err(vm.range_error(OUT_OF_BOUNDS));
    }
    let source: Sequence = match call.argument(0).as_typed_array() {
        Some(view) => sequence(view),
        None => vm.to_object(call.argument(0)).and_then(|object| Sequence::new(vm, object.into()))?,
    };
    if offset + source.length as f64 > target.len() as f64 {
        return Err(vm.range_error(OUT_OF_BOUNDS));
    }
    copy_into(vm, target, offset as usize, source).map(|()| Value::UNDEFINED)
}

fn slice(vm: &mut Vm, call: &Call) -> JsResult {
    let view = this(vm, call)?;
    let (range, shift) = (vm.to_range(call.argument(0), call.argument(1), view.len())?, view.element().shift());
    let output = derive(vm, view, range.len())?;
    if output.element() == view.element() && output.buffer != view.buffer {
        output.copy_bytes(0, &view.bytes()[range.start << shift..range.end << shift]);
    } else {
        // Even where a program's constructor has made the two overlap, the copy goes upwards.
        range.enumerate().for_each(|(to, from)| output.store(to, view.load(from)));
    }
    Ok(output.into())
}

fn subarray(vm: &mut Vm, call: &Call) -> JsResult {
    let view = this(vm, call)?;
    let (range, shift) = (vm.to_range(call.argument(0), call.argument(1), view.len())?, view.element().shift());
    let start: usize = view.offset.get() as usize + (range.start << shift);
    if let Some(constructor) = species(vm, view)? {
        let made = vm.construct(constructor, &[view.buffer.get(), start.into(), range.len().into()], constructor)?;
        return Ok(validate(vm, made).and_then(|made| require_like(vm, view, made))?.into());
    }
    let buffer = view.buffer.get().downcast().expect("a view has a buffer");
    Ok(vm
        .new_view(standard_prototype(vm, view), Some(view.element()), buffer, start..start + (range.len() << shift))
        .into())
}
