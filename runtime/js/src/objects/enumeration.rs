//! Going over enumerable properties. A shared shape keeps the list of its names, so that most objects need no search.

use shoreline_frontend_js::layout::Kind;

use super::{Array, Attributes, Key, Object, Own, ShapeId, Table};
use crate::heap::Gc;
use crate::{JsResult, Value, Vm};

impl Vm {
    /// The enumerable keys of an object that has a shared shape, and neither elements nor symbols.
    pub(crate) fn shared_names(&mut self, object: Gc<Object>) -> Option<Gc<Array>> {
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
        let keys = names.map_or_else(|| self.key_array(object, wanted), Ok)?;
        for key in keys.values().map(Key::from_constant) {
            if names.is_some() && object.shape() == shape || self.ask_enumerable(object, key)? {
                visit(self, key)?;
            }
        }
        Ok(())
    }

    /// The keys of `Object.keys`.
    pub(crate) fn enumerable_names(&mut self, object: Gc<Object>) -> JsResult<impl Iterator<Item = Key> + use<>> {
        let names: Gc<Array> = match self.shared_names(object) {
            Some(names) => names,
            None => {
                let names = self.new_array(&[]);
                self.each_enumerable(object, Key::is_string, |vm, key| vm.push(names, key.raw()))?;
                names
            }
        };
        Ok(names.values().map(Key::from_constant))
    }

    /// Gives a new literal the shape and the values of `source`, if that is one like it with only plain properties.
    fn adopt_properties(&mut self, target: Gc<Object>, source: Gc<Object>) -> bool {
        let shape: ShapeId = source.shape();
        let Some(count) = self.objects.shapes[shape].plain_properties_after(&self.objects.shapes[target.shape()])
        else {
            return false;
        };
        for slot in 0..count {
            let location = self.objects.shapes[shape].location(slot);
            self.reserve_slot(target, location);
            target.slot(location).set(source.slot(location).get());
        }
        target.set_shape(shape);
        true
    }

    /// `{ ...source }`, without the `excluded` keys.
    pub(crate) fn copy_properties(&mut self, target: Gc<Object>, source: Value, excluded: &[Value]) -> JsResult<()> {
        if source.is_nullish() {
            return Ok(());
        }
        let source: Gc<Object> = self.to_object(source)?;
        if excluded.is_empty() && self.adopt_properties(target, source) {
            return Ok(());
        }
        let skipped: Gc<Array> = self.new_array(excluded);
        for item in skipped.items() {
            item.set(self.to_key(item.get())?.raw());
        }
        let is_kept = |key: &Key| !skipped.values().any(|skipped| skipped == key.raw());
        let copy = |vm: &mut Self, key: Key| {
            let value = vm.get_keyed(source.into(), key)?;
            vm.create_property(target, key, value)
        };
        if source.as_proxy().is_none() {
            return self.each_enumerable(
                source,
                Key::is_public,
                |vm, key| if is_kept(&key) { copy(vm, key) } else { Ok(()) },
            );
        }
        // A proxy is not even asked whether an excluded key is enumerable.
        for key in self.key_list(source, Key::is_public)?.filter(is_kept) {
            if self.ask_enumerable(source, key)? {
                copy(self, key)?;
            }
        }
        Ok(())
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
        if let Some(array) = value.as_dense().filter(|array| !inherits_keys && array.shape() == ShapeId::ARRAY) {
            let names: Gc<Array> = self.new_array(&[]);
            for index in (0..array.len()).filter(|&index| !array.at(index).is_hole()) {
                let name: Value = self.key_value(Key::from_index(index as u32));
                self.push(names, name)?;
            }
            return Ok(names);
        }
        let last = std::iter::successors(Some(start), |&object| self.prototype_of(object)).last();
        if last.is_some_and(|last| last.as_proxy().is_some()) {
            return self.enumerate_through_proxies(start);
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

    /// As [`Self::enumerate_keys`], asking each object of the chain for its keys once. All of a proxy's are listed, and
    /// [`Self::still_has`] sorts them out.
    fn enumerate_through_proxies(&mut self, start: Gc<Object>) -> JsResult<Gc<Array>> {
        let (names, seen): (Gc<Array>, Gc<Table>) = (self.new_array(&[]), self.special_object(None, Kind::Set));
        let (mut next, mut proxies) = (Some(start), 0);
        while let Some(holder) = next {
            for key in self.key_list(holder, Key::is_string)? {
                if self.table_get(seen, key.raw()).is_none() {
                    self.table_set(seen, key.raw(), None)?;
                    if holder.as_proxy().is_some() || self.is_enumerable(holder, key) {
                        let name = self.key_value(key);
                        self.push(names, name)?;
                    }
                }
            }
            next = self.next_in_chain(holder, &mut proxies)?;
        }
        Ok(names)
    }

    /// The own keys that pass `wanted`, in an array that keeps them alive while a program runs.
    pub(super) fn key_array(&mut self, object: Gc<Object>, wanted: fn(Key) -> bool) -> JsResult<Gc<Array>> {
        let listed: Option<Gc<Array>> = object.as_proxy().map(|proxy| self.proxy_keys(proxy)).transpose()?;
        let mut keys: Vec<Key> =
            listed.map_or_else(|| self.own_keys(object), |keys| keys.values().map(Key::from_constant).collect());
        keys.retain(|&key| wanted(key));
        let keys: Gc<Array> = self.array_from(keys.into_iter().map(Key::raw));
        std::hint::black_box(listed);
        Ok(keys)
    }

    /// The own keys that pass `wanted`, enumerable or not.
    pub(crate) fn key_list(
        &mut self,
        object: Gc<Object>,
        wanted: fn(Key) -> bool,
    ) -> JsResult<impl Iterator<Item = Key> + use<>> {
        Ok(self.key_array(object, wanted)?.values().map(Key::from_constant))
    }

    /// As [`Self::is_enumerable`], but a proxy is asked.
    fn ask_enumerable(&mut self, object: Gc<Object>, key: Key) -> JsResult<bool> {
        Ok(self.get_own_property(object, key)?.is_some_and(|own| own.is(Attributes::ENUMERABLE)))
    }

    pub(crate) fn is_enumerable(&mut self, object: Gc<Object>, key: Key) -> bool {
        self.own_property(object, key).is_some_and(|own| own.is(Attributes::ENUMERABLE))
    }
}
