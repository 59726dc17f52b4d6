//! Accesses with a computed key, and what their sites record.

use std::cell::Cell;

use shoreline_frontend_js::feedback::Seen;
use shoreline_frontend_js::layout::Kind;

use super::POLYMORPHISM;
use super::operators::record;
use crate::heap::Tracer;
use crate::objects::{Key, NO_INHERITED_ELEMENTS, ShapeId};
use crate::{JsResult, Value, Vm};

#[derive(Default)]
pub struct ElementCache {
    shapes: [Cell<ShapeId>; POLYMORPHISM],
    pub(super) generic: Cell<bool>,
    pub(super) out_of_bounds: Cell<bool>,
    pub(super) holes: Cell<bool>,
    pub(super) double_keys: Cell<bool>,
    pub(super) stored: Cell<Seen>,
}

impl ElementCache {
    pub(super) fn shapes(&self) -> impl Iterator<Item = ShapeId> {
        self.shapes.iter().map(Cell::get).take_while(|&shape| shape != ShapeId::INTERNAL)
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        self.shapes().for_each(|shape| tracer.shape(shape));
    }

    /// Whether `object` has the first shape that this site saw.
    #[inline(always)]
    fn expects(&self, object: Value) -> bool {
        object.shape() == Some(self.shapes[0].get())
    }

    fn record_receiver(&self, object: Value) {
        let is_indexed = matches!(object.kind(), Some(Kind::Array | Kind::String))
            || object.as_typed_array().is_some_and(|view| !view.element().is_big());
        let place =
            self.shapes.iter().find(|seen| seen.get() == ShapeId::INTERNAL || Some(seen.get()) == object.shape());
        match place.zip(object.shape()) {
            Some((place, shape)) if is_indexed => place.set(shape),
            _ => self.generic.set(true),
        }
    }

    /// Records an access, and returns whether it is within the bounds of something indexed.
    fn record_access(&self, object: Value, key: Value) -> bool {
        self.record_receiver(object);
        let index = key.as_number().and_then(|number| Value::number(number + 0.0).as_int());
        let length = (object.as_dense().map(|array| array.len()))
            .or_else(|| object.as_typed_array().map(|view| view.len()))
            .or_else(|| object.as_string().map(|string| string.len()));
        let Some((index, length)) = index.zip(length) else {
            self.generic.set(true);
            return false;
        };
        let in_bounds = (index as usize) < length;
        self.double_keys.set(self.double_keys.get() || !key.is_int());
        self.out_of_bounds.set(self.out_of_bounds.get() || !in_bounds);
        in_bounds
    }
}

/// The element of an array or typed array, or the hole if it takes more to find it.
#[inline(always)]
fn present_element(object: Value, key: Value) -> Value {
    let Some(index) = key.as_int().map(|index| index as usize) else { return Value::HOLE };
    match object.as_dense() {
        Some(array) => array.at(index),
        None => object.as_typed_array().and_then(|view| view.number_at(index)).unwrap_or(Value::HOLE),
    }
}

/// Replaces an element that an array or typed array has, if that takes no conversion.
#[inline(always)]
fn replace_element(object: Value, key: Value, value: Value) -> Option<()> {
    let index = key.as_int()? as usize;
    if let Some(array) = object.as_dense() {
        return array.items().get(index).filter(|item| !item.get().is_hole()).map(|item| item.set(value));
    }
    object
        .as_typed_array()
        .filter(|view| index < view.len() && !view.element().is_big())?
        .store(index, value.as_number()?);
    Some(())
}

impl Vm {
    /// `object[key]`.
    #[inline(always)]
    pub(crate) fn get_element(&mut self, cache: &ElementCache, object: Value, key: Value) -> JsResult {
        match present_element(object, key) {
            element if !element.is_hole() && cache.expects(object) => Ok(element),
            _ => self.get_element_slowly(cache, object, key),
        }
    }

    #[inline(never)]
    fn get_element_slowly(&mut self, cache: &ElementCache, object: Value, key: Value) -> JsResult {
        if !cache.generic.get() && cache.record_access(object, key) {
            let index = key.as_number().unwrap_or_default() as usize;
            cache.holes.set(cache.holes.get() || object.as_dense().is_some_and(|array| array.at(index).is_hole()));
        }
        self.get_computed(object, key)
    }

    /// `object[key]`, recording nothing.
    pub(crate) fn get_computed(&mut self, object: Value, key: Value) -> JsResult {
        match present_element(object, key) {
            Value::HOLE if let Some((view, index)) = object.as_typed_array().zip(key.as_int()) => {
                Ok(self.element_at(view, index as usize).unwrap_or(Value::UNDEFINED))
            }
            Value::HOLE => {
                let key = self.key_for(object, key)?;
                self.get_keyed(object, key)
            }
            element => Ok(element),
        }
    }

    /// `object[key] = value`.
    #[inline(always)]
    pub(crate) fn set_element(
        &mut self,
        cache: &ElementCache,
        object: Value,
        key: Value,
        value: Value,
        strict: bool,
    ) -> JsResult<()> {
        record(&cache.stored, value);
        if cache.expects(object) && replace_element(object, key, value).is_some() {
            return Ok(());
        }
        self.set_element_slowly(cache, object, key, value, strict)
    }

    #[inline(never)]
    fn set_element_slowly(
        &mut self,
        cache: &ElementCache,
        object: Value,
        key: Value,
        value: Value,
        strict: bool,
    ) -> JsResult<()> {
        if !cache.generic.get() {
            let grows_arguments = !cache.record_access(object, key) && object.shape() == Some(ShapeId::ARGUMENTS);
            cache.generic.set(cache.generic.get() || grows_arguments || object.as_string().is_some());
        }
        self.set_computed(object, key, value, strict)
    }

    /// `object[key] = value`, recording nothing.
    pub(crate) fn set_computed(&mut self, object: Value, key: Value, value: Value, strict: bool) -> JsResult<()> {
        if replace_element(object, key, value).is_some() {
            return Ok(());
        }
        if let Some((view, index)) = object.as_typed_array().zip(key.as_number()) {
            // No number, not even a negative one or a fraction, names an ordinary property of a typed array.
            let number = self.to_element(view.element(), value)?;
            if index >= 0.0 && index.fract() == 0.0 {
                view.store(index as usize, number);
            }
            return Ok(());
        }
        let index = key.as_int().and_then(|index| usize::try_from(index).ok());
        let dense = index.and(object.as_object()).and_then(|object| self.dense_elements(object));
        if let Some((index, dense)) = index.zip(dense).filter(|_| self.holds(NO_INHERITED_ELEMENTS)) {
            if let Some(item) = dense.items().get(index) {
                item.set(value);
                return Ok(());
            }
            if index == dense.len() && dense.shape() != ShapeId::ARGUMENTS {
                return self.push(dense, value);
            }
        }
        let key = self.key_for(object, key)?;
        self.set_keyed(object, key, value, strict)
    }

    /// An access to `null` or `undefined` fails before its key is converted, so that only describes the key.
    #[inline]
    fn key_for(&mut self, object: Value, key: Value) -> JsResult<Key> {
        if object.is_nullish() && key.is_object() {
            let description: String = self.describe(key);
            return Ok(self.key(&description));
        }
        self.to_key(key)
    }

    pub(super) fn open_recording(&mut self, cache: &ElementCache, source: Value) -> JsResult<[Value; 2]> {
        let state = self.open_iteration(source).inspect_err(|_| cache.generic.set(true))?;
        record_iteration(cache, state);
        Ok(state)
    }

    #[inline(always)]
    pub(crate) fn step_recording(&mut self, cache: &ElementCache, state: &mut [Value; 2]) -> JsResult<Option<Value>> {
        let [source, position] = *state;
        match (present_element(source, position), position.as_int()) {
            (element, Some(index)) if !element.is_hole() && cache.expects(source) => {
                state[1] = Value::int(index + 1);
                Ok(Some(element))
            }
            _ => {
                record_iteration(cache, *state);
                self.step_iteration(state)
            }
        }
    }
}

#[inline(never)]
fn record_iteration(cache: &ElementCache, [source, position]: [Value; 2]) {
    let Some(index) = position.as_int().filter(|_| source.is_object()) else { return cache.generic.set(true) };
    cache.record_receiver(source);
    let item = source.as_dense().and_then(|array| array.items().get(index as usize));
    cache.holes.set(cache.holes.get() || item.is_some_and(|item| item.get().is_hole()));
}
