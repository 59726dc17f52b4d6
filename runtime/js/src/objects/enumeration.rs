//! Going over enumerable properties. A shared shape keeps the list of its names, so that most objects need no search.

use shoreline_frontend_js::layout::Kind;

use super::{Array, Attributes, Key, Object, Own};
use crate::heap::Gc;
use crate::{JsResult, Value, Vm};

impl Vm {
    /// The enumerable keys of an object that has a shared shape, and neither elements nor symbols.
    fn shared_names(&mut self, object: Gc<Object>) -> Option<Gc<Array>> {
        let shape = &self.objects.shapes[object.shape()];
        if shape.names.is_some() || shape.kind != Kind::Object || shape.is_dictionary() {
            return shape.names;
        }
        let mut properties = shape.properties();
        properties.retain(|property| !property.key.is_private() || property.key == self.names().elements);
        if properties.iter().any(|property| property.key.name().is_none()) {
            return None;
        }
        properties.retain(|property| property.attributes.has(Attributes::ENUMERABLE));
        let names = self.array_from(properties.iter().map(|property| property.key.raw()));
        self.objects.shapes[object.shape()].names = Some(names);
        Some(names)
    }

    /// Visits each own key that passes `wanted` and is still enumerable when its turn comes.
    pub(crate) fn each_enumerable(
        &mut self,
        object: Gc<Object>,
        wanted: fn(Key) -> bool,
        mut visit: impl FnMut(&mut Self, Key) -> JsResult<()>,
    ) -> JsResult<()> {
        let (shape, names) = (object.shape(), self.shared_names(object));
        let keys = names.unwrap_or_else(|| self.key_array(object, wanted));
        for key in keys.values().map(Key::from_constant) {
            if names.is_some() && object.shape() == shape || self.is_enumerable(object, key) {
                visit(self, key)?;
            }
        }
        Ok(())
    }

    /// The keys of `Object.keys`.
    pub(crate) fn enumerable_names(&mut self, object: Gc<Object>) -> impl Iterator<Item = Key> + use<> {
        let names = self.shared_names(object).unwrap_or_else(|| {
            let mut keys: Vec<Key> = self.own_keys(object);
            keys.retain(|&key| key.is_string() && self.is_enumerable(object, key));
            self.array_from(keys.into_iter().map(Key::raw))
        });
        names.values().map(Key::from_constant)
    }

    /// `{ ...source }`, without the `excluded` keys.
    pub(crate) fn copy_properties(&mut self, target: Gc<Object>, source: Value, excluded: &[Value]) -> JsResult<()> {
        if source.is_nullish() {
            return Ok(());
        }
        let (source, skipped) = (self.to_object(source)?, self.new_array(excluded));
        for item in skipped.items() {
            item.set(self.to_key(item.get())?.raw());
        }
        self.each_enumerable(source, Key::is_public, |vm, key| {
            if skipped.values().any(|skipped| skipped == key.raw()) {
                return Ok(());
            }
            let value = vm.get_keyed(source.into(), key)?;
            vm.create_property(target, key, value)
        })
    }

    /// The keys that `for (key in value)` visits, as strings. The array may be shared, and must not be changed.
    pub(crate) fn enumerate_keys(&mut self, value: Value) -> JsResult<Gc<Array>> {
        if value.is_nullish() {
            return Ok(self.new_array(&[]));
        }
        let start = self.to_object(value)?;
        let mut prototypes = std::iter::successors(self.prototype_of(start), |&object| self.prototype_of(object));
        let inherits_keys = prototypes.any(|prototype| self.objects.shapes[prototype.shape()].may_enumerate());
        if !inherits_keys && let Some(names) = self.shared_names(start) {
            return Ok(names);
        }
        let (names, mut next) = (self.new_array(&[]), Some(start));
        while let Some(holder) = next {
            if self.objects.shapes[holder.shape()].may_enumerate() || holder == start {
                for key in self.own_keys(holder).into_iter().filter(|&key| key.is_string()) {
                    let visible = |(first, own): (_, Own)| first == holder && own.is(Attributes::ENUMERABLE);
                    if self.lookup(start, key).is_some_and(visible) {
                        let name = self.key_value(key);
                        self.push(names, name)?;
                    }
                }
            }
            next = self.prototype_of(holder);
        }
        Ok(names)
    }

    /// The own keys that pass `wanted`, in an array that keeps them alive while a program runs.
    fn key_array(&mut self, object: Gc<Object>, wanted: fn(Key) -> bool) -> Gc<Array> {
        let mut keys = self.own_keys(object);
        keys.retain(|&key| wanted(key));
        self.array_from(keys.into_iter().map(Key::raw))
    }

    /// The own keys that pass `wanted`, enumerable or not.
    pub(crate) fn key_list(
        &mut self,
        object: Gc<Object>,
        wanted: fn(Key) -> bool,
    ) -> impl Iterator<Item = Key> + use<> {
        self.key_array(object, wanted).values().map(Key::from_constant)
    }

    pub(crate) fn is_enumerable(&mut self, object: Gc<Object>, key: Key) -> bool {
        self.own_property(object, key).is_some_and(|own| own.is(Attributes::ENUMERABLE))
    }
}
