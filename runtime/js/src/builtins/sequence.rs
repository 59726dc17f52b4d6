//! Anything like an array, as the methods of arrays and typed arrays read and write it.

use std::ops::Range;

use super::array::holes;
use super::typed_array;
use crate::objects::{Call, STANDARD_SPECIES, ShapeId};
use crate::{JsResult, Value, Vm};

/// An object, with the length that it had at the start of a method.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub(super) value: Value,
    pub(super) length: usize,
}

/// `this` as an object. The typed arrays' copy of a method takes only those.
#[inline]
pub(super) fn this_object(vm: &mut Vm, call: &Call) -> JsResult {
    if typed_array::is_their_method(call) {
        return Ok(typed_array::this(vm, call)?.into());
    }
    let this = call.coercible_this(vm)?;
    Ok(vm.to_object(this)?.into())
}

/// An index that counts from the end if it is negative, unless it is out of range.
pub(super) fn relative_index(vm: &mut Vm, index: Value, length: usize) -> JsResult<Option<usize>> {
    let index = vm.to_integer(index)?;
    let index = if index < 0.0 { index + length as f64 } else { index };
    Ok((0.0..length as f64).contains(&index).then_some(index as usize))
}

/// Takes `count` indices off the start of `range`, or off its end.
#[inline]
pub(super) fn skip(range: &mut Range<usize>, count: usize, backwards: bool) {
    let count: usize = count.min(range.len());
    if backwards { range.end -= count } else { range.start += count }
}

/// Takes the first index off `range`, or the last.
#[inline]
pub(super) fn take(range: &mut Range<usize>, backwards: bool) -> Option<usize> {
    if backwards { range.next_back() } else { range.next() }
}

impl Sequence {
    #[inline]
    pub(super) fn new(vm: &mut Vm, object: Value) -> JsResult<Self> {
        Ok(Self { value: object, length: vm.length_of(object)? })
    }

    /// The receiver of a method. The methods of typed arrays do not ask it for its `length`.
    #[inline]
    pub(super) fn of(vm: &mut Vm, call: &Call) -> JsResult<Self> {
        let value = this_object(vm, call)?;
        match value.as_typed_array().filter(|_| typed_array::is_their_method(call)) {
            Some(view) => Ok(Self { value, length: view.len() }),
            None => Self::new(vm, value),
        }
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
            Value::HOLE if let Some(view) = self.value.as_typed_array() => Ok(vm.element_at(view, index)),
            Value::HOLE => vm.contains(self.value, index.into())?.then(|| self.get(vm, index)).transpose(),
            element => Ok(Some(element)),
        }
    }

    /// How many holes are sure to follow one at `index`. Passing over them cannot be observed, and is what keeps the work
    /// on a sparse array proportional to its elements.
    #[inline]
    pub(super) fn holes_after(self, vm: &mut Vm, index: usize, backwards: bool) -> usize {
        let is_stored: bool = self.value.as_dense().is_some_and(|array| index < array.len());
        let object = self.value.as_object().filter(|_| !is_stored);
        object.map_or(0, |object| vm.absent_run(object, index, backwards).saturating_sub(1))
    }

    /// Takes indices off `range` until there is an element at one.
    #[inline(always)]
    pub(super) fn next(
        self,
        vm: &mut Vm,
        range: &mut Range<usize>,
        backwards: bool,
    ) -> JsResult<Option<(usize, Value)>> {
        let Some(index) = take(&mut range.clone(), backwards) else { return Ok(None) };
        let element: Value = match self.value.as_dense() {
            Some(array) => array.at(index),
            None => self.value.as_typed_array().and_then(|view| view.number_at(index)).unwrap_or(Value::HOLE),
        };
        if element.is_hole() {
            return self.search(vm, range, backwards);
        }
        skip(range, 1, backwards);
        Ok(Some((index, element)))
    }

    #[inline(never)]
    fn search(self, vm: &mut Vm, range: &mut Range<usize>, backwards: bool) -> JsResult<Option<(usize, Value)>> {
        while let Some(index) = take(range, backwards) {
            match self.present(vm, index)? {
                Some(element) => return Ok(Some((index, element))),
                None => skip(range, self.holes_after(vm, index, backwards), backwards),
            }
        }
        Ok(None)
    }

    /// Stores an element, or with `None` makes a hole.
    #[inline]
    pub(super) fn put(self, vm: &mut Vm, index: usize, element: Option<Value>) -> JsResult<()> {
        match element {
            Some(element) => vm.set_computed(self.value, index.into(), element, true),
            None => vm.delete(self.value, index.into(), true).map(drop),
        }
    }

    /// Makes holes of all of `range`.
    pub(super) fn clear(self, vm: &mut Vm, mut range: Range<usize>, backwards: bool) -> JsResult<()> {
        while let Some(index) = take(&mut range, backwards) {
            self.put(vm, index, None)?;
            skip(&mut range, self.holes_after(vm, index, backwards), backwards);
        }
        Ok(())
    }

    /// Calls `callback` on each element, and `consume` with the index, the element and the result.
    #[inline]
    pub(super) fn each(
        self,
        vm: &mut Vm,
        (callback, this): (Value, Value),
        mut consume: impl FnMut(&mut Vm, usize, Value, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let mut rest: Range<usize> = 0..self.length;
        while let Some((index, element)) = self.next(vm, &mut rest, false)? {
            let result = vm.call_back(callback, this, &[element, index.into(), self.value])?;
            consume(vm, index, element, result)?;
        }
        Ok(())
    }

    /// `ArraySpeciesCreate`: a new array of the class that this one asks for.
    #[inline]
    pub(super) fn derive(self, vm: &mut Vm, length: usize) -> JsResult<Output> {
        let is_standard: bool = self.value.shape() == Some(ShapeId::ARRAY) && vm.holds(STANDARD_SPECIES);
        let species = if is_standard || !vm.is_array_or_proxy(self.value)? { None } else { vm.species_of(self.value)? };
        match species {
            Some(species) => vm.construct(species, &[length.into()], species).map(Output),
            None => Output::array(vm, length),
        }
    }

    /// Defines the elements in `range`, but not its holes, in `output` from the index `to`.
    pub(super) fn copy_to(self, vm: &mut Vm, mut range: Range<usize>, output: Output, to: usize) -> JsResult<()> {
        if let Some(items) = vm.fast_array(self.value).and_then(|array| array.items().get(range.clone()))
            && let Some(target) = vm.fast_array(output.0).filter(|target| output.0 != self.value && to <= target.len())
        {
            vm.lengthen(target, target.len().max(to + items.len()))?;
            for (target, item) in target.items()[to..].iter().zip(items).filter(|(_, item)| !item.get().is_hole()) {
                target.set(item.get());
            }
            return Ok(());
        }
        let start: usize = range.start;
        while let Some((index, element)) = self.next(vm, &mut range, false)? {
            output.define(vm, to + index - start, element)?;
        }
        Ok(())
    }
}

/// The object that a method is making. A program's constructor may have given any.
#[derive(Clone, Copy)]
pub(super) struct Output(pub(super) Value);

impl Output {
    /// A plain array of `length` holes.
    pub(super) fn array(vm: &mut Vm, length: usize) -> JsResult<Self> {
        Ok(Self(holes(vm, length.into())?.into()))
    }

    /// `CreateDataPropertyOrThrow`.
    #[inline]
    pub(super) fn define(self, vm: &mut Vm, index: usize, element: Value) -> JsResult<()> {
        match vm.fast_array(self.0).filter(|array| index <= array.len()) {
            Some(array) if index == array.len() => vm.push(array, element),
            Some(array) => {
                array.items()[index].set(element);
                Ok(())
            }
            None => {
                let (object, key) = (vm.to_object(self.0)?, vm.to_key(index.into())?);
                vm.create_property(object, key, element)
            }
        }
    }

    /// Sets its `length`.
    pub(super) fn finish(self, vm: &mut Vm, length: usize) -> JsResult {
        if self.0.as_dense().is_none_or(|array| array.len() != length) {
            vm.set(self.0, vm.names().length, length.into(), true)?;
        }
        Ok(self.0)
    }
}
