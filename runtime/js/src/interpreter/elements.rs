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
    pub(super) names: Cell<bool>,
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
        if key.as_cell().is_some() {
            self.names.set(true);
            self.generic.set(true);
            return false;
        }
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
        if cache.record_access(object, key) {
            let index = key.as_number().unwrap_or_default() as usize;
            cache.holes.set(cache.holes.get() || object.as_dense().is_some_and(|array| array.at(index).is_hole()));
        }
        self.get_computed(object, key)
    }

    /// `object[key]`, recording nothing.
    #[inline]
    pub(crate) fn get_computed(&mut self, object: Value, key: Value) -> JsResult {
        let key: Key = match key.as_int() {
            Some(index @ 0..) => Key::from_index(index as u32),
            _ => self.key_for(object, key)?,
        };
        match key.index() {
            Some(index) => self.stored_element(object, index as usize).map_or_else(|| self.get(object, key), Ok),
            None => self.get_keyed(object, key),
        }
    }

    /// `object[index]`, unless that takes a search.
    #[inline]
    fn stored_element(&mut self, object: Value, index: usize) -> Option<Value> {
        let element: Value = match object.kind()? {
            Kind::Array => object.as_dense()?.at(index),
            Kind::TypedArray => {
                return Some(self.element_at(object.as_typed_array()?, index).unwrap_or(Value::UNDEFINED));
            }
            Kind::Object if self.shape(object.shape()?).indices().is_none() => {
                self.dense_elements(object.as_object()?).map_or(Value::HOLE, |dense| dense.at(index))
            }
            _ => return None,
        };
        (!element.is_hole() || self.holds(NO_INHERITED_ELEMENTS)).then_some(element.or_undefined())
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
        let grows_arguments = !cache.record_access(object, key) && object.shape() == Some(ShapeId::ARGUMENTS);
        cache.generic.set(cache.generic.get() || grows_arguments || object.as_string().is_some());
        self.set_computed(object, key, value, strict)
    }

    /// `object[key] = value`, recording nothing.
    pub(crate) fn set_computed(&mut self, object: Value, key: Value, value: Value, strict: bool) -> JsResult<()> {
        if key.is_number() && self.set_numbered(object, key, value)? {
            return Ok(());
        }
        let key = self.key_for(object, key)?;
        self.set_keyed(object, key, value, strict)
    }

    /// `object[key] = value` for a number, if that takes no search.
    fn set_numbered(&mut self, object: Value, key: Value, value: Value) -> JsResult<bool> {
        if replace_element(object, key, value).is_some() {
            return Ok(true);
        }
        if let Some((view, index)) = object.as_typed_array().zip(key.as_number()) {
            // No number, not even a negative one or a fraction, names an ordinary property of a typed array.
            let number = self.to_element(view.element(), value)?;
            if index >= 0.0 && index.fract() == 0.0 {
                view.store(index as usize, number);
            }
            return Ok(true);
        }
        let index =
            Value::number(key.as_number().unwrap_or(f64::NAN)).as_int().and_then(|index| usize::try_from(index).ok());
        let dense = index.and(object.as_object()).and_then(|object| self.dense_elements(object));
        if let Some((index, dense)) = index.zip(dense).filter(|_| self.holds(NO_INHERITED_ELEMENTS)) {
            if let Some(item) = dense.items().get(index) {
                item.set(value);
                return Ok(true);
            }
            if index == dense.len() && dense.shape() != ShapeId::ARGUMENTS {
                return self.push(dense, value).map(|()| true);
            }
        }
        Ok(false)
    }

    /// An access to `null` or `undefined` fails before its key is converted, so that only describes the key.
    #[inline(always)]
    fn key_for(&mut self, object: Value, key: Value) -> JsResult<Key> {
        if object.is_nullish() && key.is_object() { Ok(self.description_of(key)) } else { self.to_key(key) }
    }

    #[cold]
    fn description_of(&mut self, key: Value) -> Key {
        let description: String = self.describe(key);
        self.key(&description)
    }

    pub(crate) fn open_recording(&mut self, cache: &ElementCache, source: Value) -> JsResult<[Value; 2]> {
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
    let Some(index) = position.as_int() else { return cache.generic.set(true) };
    cache.record_receiver(source);
    cache.generic.set(cache.generic.get() || !source.is_object());
    let item = source.as_dense().and_then(|array| array.items().get(index as usize));
    cache.holes.set(cache.holes.get() || item.is_some_and(|item| item.get().is_hole()));
}
