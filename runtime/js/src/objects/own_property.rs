//! Own properties of every kind of object, wherever each kind keeps them. A proxy keeps only private names.

use std::cell::Cell;

use shoreline_frontend_js::layout::Kind;
use shoreline_ir_core::layout::value::to_int32;

use super::shape::Property;
use super::{Accessor, Array, Attributes, Flat, Key, Object, ShapeId, Wrapper};
use crate::heap::Gc;
use crate::{JsResult, Value, Vm};

/// A property's value, or its [`Accessor`], and attributes.
#[derive(Clone, Copy)]
pub(crate) struct Own {
    pub(crate) value: Value,
    pub(crate) attributes: Attributes,
}

impl Own {
    pub(crate) fn accessor(self) -> Option<Gc<Accessor>> {
        self.value.downcast()
    }

    pub(crate) fn is(self, attribute: Attributes) -> bool {
        self.attributes.has(attribute)
    }
}

/// The parameter that the element `key` of an `arguments` object is mapped to, in the array `shared`.
fn parameter<'a>(shared: Value, key: Key) -> &'a Cell<Value> {
    let (shared, index) = shared.as_dense().zip(key.index()).expect("a mapped element holds the parameters");
    &shared.items()[index as usize]
}

impl Vm {
    /// The string in a `String` object.
    fn wrapped_string(&mut self, object: Gc<Object>) -> Option<Flat> {
        Some(self.flatten(object.downcast::<Wrapper>()?.primitive.get().as_string()?))
    }

    /// How many elements a typed array or a `String` object has by its nature.
    pub(super) fn fixed_elements(&mut self, object: Gc<Object>) -> usize {
        let view = object.value().as_typed_array();
        view.map(|view| view.len()).or_else(|| Some(self.wrapped_string(object)?.len())).unwrap_or(0)
    }

    /// Whether the named property `key` of objects of `shape` is kept somewhere else than in the shape.
    pub(crate) fn is_exotic(&self, shape: ShapeId, key: Key) -> bool {
        let names = self.names();
        match self.objects.shapes[shape].kind {
            Kind::Array if shape == ShapeId::ARGUMENTS => [names.length, names.callee, names.iterator].contains(&key),
            Kind::Array | Kind::SlowArray | Kind::String | Kind::Wrapper => key == names.length,
            Kind::Function => shape.is_new_closure() && [names.prototype, names.name, names.length].contains(&key),
            Kind::TypedArray => key.is_numeric(),
            Kind::Proxy => !key.is_private(),
            kind => kind == Kind::Global,
        }
    }

    #[inline]
    pub(crate) fn own_property(&mut self, object: Gc<Object>, key: Key) -> Option<Own> {
        if key.index().is_some() || object.kind() != Kind::Object && self.is_exotic(object.shape(), key) {
            if object.kind() == Kind::Global {
                return self.objects.globals.property(key);
            }
            if let Some(own) = self.exotic_property(object, key) {
                return Some(own);
            }
        }
        let (Property { attributes, .. }, slot) = self.find_slot(object, key)?;
        let value: Value = if attributes.has(Attributes::MAPPED) { parameter(slot.get(), key) } else { slot }.get();
        Some(Own { value, attributes: attributes.with(Attributes::MAPPED, false) })
    }

    fn exotic_property(&mut self, object: Gc<Object>, key: Key) -> Option<Own> {
        if let Some((array, index)) = object.value().as_dense().zip(key.index()) {
            let value: Value = array.at(index as usize);
            return (!value.is_hole()).then_some(Own { value, attributes: Attributes::PLAIN });
        }
        let string = self.wrapped_string(object);
        let Some(index) = key.index().map(|index| index as usize) else {
            if object.shape() == ShapeId::ARGUMENTS && key != self.names().length {
                return self.arguments_properties(object).into_iter().find(|&(own, _)| own == key).map(|(_, own)| own);
            }
            if let Some(array) = object.downcast::<Array>() {
                let attributes = Attributes::NONE
                    .with(Attributes::WRITABLE, !array.has_flag(Array::FIXED_LENGTH))
                    .with(Attributes::CONFIGURABLE, array.shape() == ShapeId::ARGUMENTS);
                return Some(Own { value: array.len().into(), attributes });
            }
            self.materialize(object);
            return string.map(|string| Own { value: string.len().into(), attributes: Attributes::NONE });
        };
        if let Some(unit) = string.and_then(|string| string.chars().get(index)) {
            return Some(Own { value: self.character(unit).into(), attributes: Attributes::ENUMERABLE });
        }
        let value = match object.value().as_typed_array() {
            Some(view) => self.element_at(view, index)?,
            None => self.dense_elements(object)?.at(index),
        };
        (!value.is_hole()).then_some(Own { value, attributes: Attributes::PLAIN })
    }

    /// Creates or replaces an own property, whatever its attributes were. Only a new `length` can be refused.
    pub(crate) fn write_own(&mut self, object: Gc<Object>, key: Key, own: Own) -> JsResult<bool> {
        let Own { value, attributes } = own;
        if object.kind() == Kind::Global {
            self.write_global_property(key, value, attributes);
            return Ok(true);
        }
        self.materialize(object);
        if let Some((old, slot)) = self.find_slot(object, key) {
            let is_mapped: bool = old.attributes.has(Attributes::MAPPED) && !own.is(Attributes::ACCESSOR);
            if is_mapped {
                parameter(slot.get(), key).set(value);
            }
            if is_mapped && own.is(Attributes::WRITABLE) {
                self.replace_slot(object, old, slot.get(), attributes.with(Attributes::MAPPED, true));
            } else {
                self.replace_slot(object, old, value, attributes);
            }
            return Ok(true);
        }
        if let Some(index) = key.index() {
            return self.write_element(object, index, own).map(|()| true);
        }
        match object.downcast::<Array>() {
            Some(array) if key == self.names().length => self.write_length(array, own),
            _ => {
                self.add_slot(object, key, value, attributes);
                Ok(true)
            }
        }
    }

    /// Writes an element that the shape does not list.
    fn write_element(&mut self, object: Gc<Object>, index: u32, own: Own) -> JsResult<()> {
        let position = index as usize;
        if let Some(view) = object.value().as_typed_array() {
            view.store(position, self.to_element(view.element(), own.value)?);
            return Ok(());
        }
        if own.attributes != Attributes::PLAIN {
            self.make_elements_ordinary(object);
            // The element may just have moved into the dictionary.
            self.remove_slot(object, Key::from_index(index));
        } else if let Some(item) = self.dense_elements(object).and_then(|dense| dense.items().get(position)) {
            item.set(own.value);
            return Ok(());
        } else if self.add_dense_element(object, position, own.value)? {
            return Ok(());
        }
        self.add_sparse_element(object, index, own)
    }

    /// The standard converts a new length twice, and compares.
    pub(super) fn to_array_length(&mut self, value: Value) -> JsResult<u32> {
        let length = to_int32(self.to_number(value)?) as u32;
        if f64::from(length) == self.to_number(value)? {
            Ok(length)
        } else {
            Err(self.range_error("Invalid array length"))
        }
    }

    fn write_length(&mut self, array: Gc<Array>, own: Own) -> JsResult<bool> {
        let wanted: u32 = self.to_array_length(own.value)?;
        // The conversion may have fixed it.
        if array.has_flag(Array::FIXED_LENGTH) {
            return Ok(wanted as usize == array.len());
        }
        let object = array.object();
        if !own.is(Attributes::WRITABLE) {
            self.make_elements_ordinary(object);
            array.set_flags(Array::FIXED_LENGTH);
        }
        if array.kind() == Kind::Array {
            return self.resize_dense(array, wanted as usize).map(|()| true);
        }
        let mut length = wanted;
        let indices = self.objects.shapes[object.shape()].indices();
        let doomed: Vec<u32> = indices.into_iter().flat_map(|indices| indices.starting_at(wanted)).collect();
        if let Some(kept) = doomed.into_iter().rev().find(|&index| !self.delete_own(object, Key::from_index(index))) {
            length = kept + 1;
        }
        array.set_sparse_length(length);
        Ok(length == wanted)
    }

    /// Removes an own property, unless it is not configurable.
    pub(crate) fn delete_own(&mut self, object: Gc<Object>, key: Key) -> bool {
        let Some(own) = self.own_property(object, key) else { return true };
        if !own.is(Attributes::CONFIGURABLE) || object.kind() == Kind::TypedArray && key.index().is_some() {
            return false;
        }
        if object.shape() == ShapeId::ARGUMENTS {
            self.detach_arguments(object);
        }
        match key.index().and_then(|index| Some((index as usize, self.dense_elements(object)?))) {
            _ if object.kind() == Kind::Global => self.write_global_property(key, Value::HOLE, Attributes::NONE),
            Some((index, dense)) => {
                dense.items()[index].set(Value::HOLE);
                self.note_deletion(object, dense);
            }
            None => self.remove_slot(object, key),
        }
        true
    }

    /// Indices in order, then names and then symbols as they were created. The object keeps them alive only for as
    /// long as it has them.
    pub(crate) fn own_keys(&mut self, object: Gc<Object>) -> Vec<Key> {
        if object.kind() == Kind::Function {
            self.materialize(object);
        }
        let string = self.wrapped_string(object);
        let mut keys: Vec<Key> = (0..self.fixed_elements(object) as u32).map(Key::from_index).collect();
        if let Some(dense) = self.dense_elements(object) {
            keys.extend(
                (0..).zip(dense.values()).filter(|(_, value)| !value.is_hole()).map(|(i, _)| Key::from_index(i)),
            );
        }
        if string.is_some() || object.downcast::<Array>().is_some() {
            keys.push(self.names().length);
        }
        if object.shape() == ShapeId::ARGUMENTS {
            keys.extend([self.names().callee, self.names().iterator]);
        }
        if object.kind() == Kind::Global {
            keys.extend(self.objects.globals.keys());
        }
        keys.extend(self.objects.shapes[object.shape()].properties().iter().map(|property| property.key));
        keys.retain(|key| !key.is_private());
        keys.sort_by_key(|key| (key.symbol().is_some(), key.index().unwrap_or(u32::MAX)));
        keys
    }
}
