//! The language's operations on properties, in full generality. Caches fall back on these.

use shoreline_frontend_js::bytecode::PropertyKind;
use shoreline_frontend_js::layout::Kind;
use shoreline_frontend_js::layout::cache::Place;

use super::proxy::Proxy;
use super::{Array, Attributes, Descriptor, Key, Object, Own};
use crate::heap::Gc;
use crate::{JsResult, Thrown, Value, Vm};

/// Why an assignment had no effect, which only strict code is told.
#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    ReadOnly,
    NoSetter,
    NotExtensible,
    Primitive,
    Proxy,
}

/// Whether `key` stands for an element of a typed array, though perhaps for none that it has.
fn is_typed_element(object: Gc<Object>, key: Key) -> bool {
    object.kind() == Kind::TypedArray && key.is_numeric()
}

/// The proxy that answers for `key` of `object`. Private names are a proxy's own.
#[inline(always)]
fn proxy_for(object: Gc<Object>, key: Key) -> Option<Gc<Proxy>> {
    object.as_proxy().filter(|_| key.is_public())
}

impl Vm {
    /// The object in which the search for a property of `value` starts.
    #[inline]
    pub(crate) fn lookup_start(&self, value: Value) -> Option<Gc<Object>> {
        let prototypes = &self.intrinsics().prototypes;
        match value.as_cell() {
            Some(cell) => cell.downcast().or_else(|| self.objects.shapes[cell.shape()].prototype),
            None if value.is_number() => prototypes.number,
            None => value.as_bool().and(prototypes.boolean),
        }
    }

    /// The first property `key` on the prototype chain that starts at `object`, and its holder.
    #[inline]
    pub(crate) fn lookup(&mut self, object: Gc<Object>, key: Key) -> Option<(Gc<Object>, Own)> {
        let (holder, own) = self.search_chain(object, key);
        Some((holder, own?))
    }

    /// The object at which the search for `key` ends, and its property. Private names are not inherited, and neither is
    /// anything like a number through a typed array. The chain ends at a proxy, whose shape has no prototype.
    #[inline]
    fn search_chain(&mut self, mut object: Gc<Object>, key: Key) -> (Gc<Object>, Option<Own>) {
        loop {
            let own = self.own_property(object, key);
            let is_final: bool = own.is_some() || key.is_private() || is_typed_element(object, key);
            match self.prototype_of(object).filter(|_| !is_final) {
                Some(prototype) => object = prototype,
                None => return (object, own),
            }
        }
    }

    pub(crate) fn has_property(&mut self, object: Gc<Object>, key: Key) -> JsResult<bool> {
        let (holder, own) = self.search_chain(object, key);
        proxy_for(holder, key).map_or(Ok(own.is_some()), |proxy| self.proxy_has(proxy, key))
    }

    /// `hasOwnProperty`, which converts the key first.
    #[inline]
    pub(crate) fn has_own_property(&mut self, target: Value, key: Value) -> JsResult<bool> {
        let (key, object) = (self.to_key(key)?, self.to_object(target)?);
        match self.place_of(target, key) {
            Some(place) => Ok(place <= Place::Own),
            None => Ok(self.get_own_property(object, key)?.is_some()),
        }
    }

    /// `[[GetOwnProperty]]`.
    #[inline]
    pub(crate) fn get_own_property(&mut self, object: Gc<Object>, key: Key) -> JsResult<Option<Own>> {
        match proxy_for(object, key) {
            Some(proxy) => self.proxy_own_property(proxy, key),
            None => Ok(self.own_property(object, key)),
        }
    }

    /// `value[key]`.
    pub(crate) fn get(&mut self, value: Value, key: Key) -> JsResult {
        if let Some(string) = value.as_string() {
            if key == self.names().length {
                return Ok(string.len().into());
            }
            if let Some(unit) = key.index().and_then(|index| self.flatten(string).chars().get(index as usize)) {
                return Ok(self.character(unit).into());
            }
        }
        match self.lookup_start(value) {
            Some(start) => self.get_from(start, key, value),
            None => {
                let value = self.describe(value);
                Err(self.type_error(format_args!("Cannot read properties of {value} (reading '{key}')")))
            }
        }
    }

    /// Looks from `start`, and calls a getter on `receiver`.
    #[inline]
    pub(crate) fn get_from(&mut self, start: Gc<Object>, key: Key, receiver: Value) -> JsResult {
        match self.search_chain(start, key) {
            (_, Some(own)) => self.read(own, receiver),
            _ if key.is_private() => Err(self.missing_private_error("read", key, "from")),
            (last, None) => last.as_proxy().map_or(Ok(Value::UNDEFINED), |proxy| self.proxy_get(proxy, key, receiver)),
        }
    }

    #[inline]
    pub(crate) fn read(&mut self, own: Own, receiver: Value) -> JsResult {
        match own.accessor().map(|accessor| accessor.getter.get()) {
            None => Ok(own.value),
            Some(Value::UNDEFINED) => Ok(Value::UNDEFINED),
            Some(getter) => self.call(getter, receiver, &[]),
        }
    }

    /// `key` is a field's name, or the brand that guards a class's methods.
    pub(crate) fn missing_private_error(&mut self, verb: &str, key: Key, preposition: &str) -> Thrown {
        if !key.to_string().starts_with('#') {
            return self.type_error(format_args!("Receiver must be an instance of class {key}"));
        }
        let object = "an object whose class did not declare it";
        self.type_error(format_args!("Cannot {verb} private member {key} {preposition} {object}"))
    }

    /// `receiver[key] = value`.
    pub(crate) fn set(&mut self, receiver: Value, key: Key, value: Value, strict: bool) -> JsResult<()> {
        let Some(start) = self.lookup_start(receiver) else {
            let receiver = self.describe(receiver);
            return Err(self.type_error(format_args!("Cannot set properties of {receiver} (setting '{key}')")));
        };
        match self.assign(start, key, value, receiver)? {
            Some(refusal) if strict => Err(self.refusal_error(refusal, receiver, key)),
            _ => Ok(()),
        }
    }

    /// Looks from `start` for what assigning to `receiver` should do, and does it.
    pub(crate) fn assign(
        &mut self,
        start: Gc<Object>,
        key: Key,
        value: Value,
        receiver: Value,
    ) -> JsResult<Option<Refusal>> {
        let (holder, own) = self.search_chain(start, key);
        if let Some(proxy) = proxy_for(holder, key) {
            return self.proxy_set(proxy, key, value, receiver);
        }
        if let Some(view) = holder.value().as_typed_array().filter(|_| own.is_none() && key.is_numeric()) {
            // There is no such element to write, but the value is still converted.
            return if receiver == holder.into() {
                self.to_element(view.element(), value).map(|_| None)
            } else {
                Ok(None)
            };
        }
        let found = own.map(|own| (holder, own));
        match found.map(|(_, own)| (own, own.accessor().map(|accessor| accessor.setter.get()))) {
            Some((_, Some(Value::UNDEFINED))) => return Ok(Some(Refusal::NoSetter)),
            Some((_, Some(setter))) => return self.call(setter, receiver, &[value]).map(|_| None),
            Some((own, None)) if !own.is(Attributes::WRITABLE) => return Ok(Some(Refusal::ReadOnly)),
            None if key.is_private() => return Err(self.missing_private_error("write", key, "to")),
            _ => {}
        }
        let Some(object) = receiver.as_object() else {
            let is_character = |string: Gc<super::JsString>| key.index().is_some_and(|i| (i as usize) < string.len());
            let read_only =
                receiver.as_string().is_some_and(|string| key == self.names().length || is_character(string));
            return Ok(Some(if read_only { Refusal::ReadOnly } else { Refusal::Primitive }));
        };
        if proxy_for(object, key).is_some() {
            return self.assign_to_proxy(object, key, value);
        }
        let existing = match found {
            Some((holder, own)) if holder == object => Some(own),
            _ if start != object => self.own_property(object, key),
            _ => None,
        };
        let attributes = match existing {
            Some(own) if !own.is(Attributes::WRITABLE) => return Ok(Some(Refusal::ReadOnly)),
            Some(own) => own.attributes,
            None if !self.can_add(object, key) => return Ok(Some(Refusal::NotExtensible)),
            None => Attributes::PLAIN,
        };
        Ok((!self.write_own(object, key, Own { value, attributes })?).then_some(Refusal::ReadOnly))
    }

    /// The end of an assignment whose receiver is a proxy, when the search has found nothing that prevents it.
    fn assign_to_proxy(&mut self, receiver: Gc<Object>, key: Key, value: Value) -> JsResult<Option<Refusal>> {
        let descriptor: Descriptor = match self.get_own_property(receiver, key)? {
            Some(own) if !own.is(Attributes::WRITABLE) => return Ok(Some(Refusal::ReadOnly)),
            Some(_) => Descriptor { value: Some(value), ..Descriptor::default() },
            None => Own { value, attributes: Attributes::PLAIN }.into(),
        };
        Ok((!self.define_own(receiver, key, &descriptor)?).then_some(Refusal::Proxy))
    }

    fn can_add(&self, object: Gc<Object>, key: Key) -> bool {
        let beyond_fixed_length = object.downcast::<Array>().is_some_and(|array| {
            array.has_flag(Array::FIXED_LENGTH) && key.index().is_some_and(|index| index as usize >= array.len())
        });
        (self.objects.shapes[object.shape()].extensible || key.is_private())
            && !beyond_fixed_length
            && !is_typed_element(object, key)
    }

    pub(crate) fn refusal_error(&mut self, refusal: Refusal, receiver: Value, key: Key) -> Thrown {
        let (kind, target) = (Key::from_constant(self.type_of(receiver)), self.describe(receiver));
        let target = if receiver.is_object() { &target } else { target.trim_matches('"') };
        self.type_error(match refusal {
            Refusal::ReadOnly => format!("Cannot assign to read only property '{key}' of {kind} '{target}'"),
            Refusal::NoSetter => format!("Cannot set property {key} of {target} which has only a getter"),
            Refusal::NotExtensible => format!("Cannot add property {key}, object is not extensible"),
            Refusal::Primitive => format!("Cannot create property '{key}' on {kind} '{target}'"),
            Refusal::Proxy => format!("'set' on proxy: trap returned falsish for property '{key}'"),
        })
    }

    /// `Object.defineProperty`.
    pub(crate) fn define_property(&mut self, object: Gc<Object>, key: Key, descriptor: &Descriptor) -> JsResult<()> {
        if self.define_own(object, key, descriptor)? {
            return Ok(());
        }
        let message: String = match self.own_property(object, key) {
            Some(_) => format!("Cannot redefine property: {key}"),
            None if object.as_proxy().is_none() => format!("Cannot define property {key}, object is not extensible"),
            None => format!("'defineProperty' on proxy: trap returned falsish for property '{key}'"),
        };
        Err(self.type_error(message))
    }

    /// `[[DefineOwnProperty]]`.
    pub(crate) fn define_own(&mut self, object: Gc<Object>, key: Key, descriptor: &Descriptor) -> JsResult<bool> {
        if let Some(proxy) = proxy_for(object, key) {
            return self.proxy_define(proxy, key, descriptor);
        }
        let mut descriptor: Descriptor = *descriptor;
        if let Some(length) = descriptor.value.filter(|_| key == self.names().length && self.is_array(object.into())) {
            descriptor.value = Some(self.to_array_length(length)?.into());
        }
        let current = self.own_property(object, key);
        let (own, is_change) = self.apply_descriptor(current, &descriptor);
        let allowed: bool = match current {
            None => self.can_add(object, key),
            Some(_) if !is_change => return Ok(true),
            Some(_) if is_typed_element(object, key) => own.attributes == Attributes::PLAIN,
            Some(old) => old.may_become(own),
        };
        Ok(allowed && self.write_own(object, key, own)?)
    }

    /// `CreateDataProperty`: defines a plain property, whatever the prototypes have.
    pub(crate) fn create_property(&mut self, object: Gc<Object>, key: Key, value: Value) -> JsResult<()> {
        if self.define_cached(object, key, value) {
            return Ok(());
        }
        if proxy_for(object, key).is_none() && self.can_add(object, key) && self.own_property(object, key).is_none() {
            return self.write_own(object, key, Own { value, attributes: Attributes::PLAIN }).map(drop);
        }
        if key.is_private() {
            return Err(self
                .type_error(format_args!("Cannot initialize the private members of {key} twice on the same object")));
        }
        self.define_member(object, key, value, PropertyKind::Value, true)
    }

    /// Defines a member of a class or of an object literal.
    pub(crate) fn define_member(
        &mut self,
        object: Gc<Object>,
        key: Key,
        value: Value,
        kind: PropertyKind,
        enumerable: bool,
    ) -> JsResult<()> {
        let common = Descriptor { enumerable: Some(enumerable), configurable: Some(true), ..Descriptor::default() };
        let descriptor = match kind {
            PropertyKind::Value => Descriptor { value: Some(value), writable: Some(true), ..common },
            PropertyKind::Getter => Descriptor { getter: Some(value), ..common },
            PropertyKind::Setter => Descriptor { setter: Some(value), ..common },
        };
        self.define_property(object, key, &descriptor)
    }

    /// `delete target[key]`.
    pub(crate) fn delete(&mut self, target: Value, key: Value, strict: bool) -> JsResult<bool> {
        let object = self.to_object(target)?;
        let key = self.to_key(key)?;
        let deleted: bool = match object.as_proxy() {
            Some(proxy) => self.proxy_delete(proxy, key)?,
            None => self.delete_own(object, key),
        };
        if strict && !deleted {
            let target = self.describe(target);
            return Err(self.type_error(format_args!("Cannot delete property '{key}' of {target}")));
        }
        Ok(deleted)
    }

    /// `key in target`.
    pub(crate) fn contains(&mut self, target: Value, key: Value) -> JsResult<bool> {
        let Some(object) = target.as_object() else {
            let (key, target) = (self.describe(key), self.describe(target));
            let (key, target) = (key.trim_matches('"'), target.trim_matches('"'));
            return Err(self.type_error(format_args!("Cannot use 'in' operator to search for '{key}' in {target}")));
        };
        let key = self.to_key(key)?;
        self.place_of(target, key).map_or_else(|| self.has_property(object, key), |place| Ok(place != Place::Absent))
    }

    /// Whether `for`-`in` is still to visit `key`. As in Node, a proxy is asked only now whether it is there and enumerable.
    pub(crate) fn still_has(&mut self, target: Value, key: Value) -> JsResult<bool> {
        let (object, key) = (self.to_object(target)?, self.to_key(key)?);
        if let Some(place) = self.place_of(target, key) {
            return Ok(place != Place::Absent);
        }
        let (mut next, mut proxies): (Option<Gc<Object>>, u32) = (Some(object), 0);
        while let Some(object) = next {
            let (holder, own) = self.search_chain(object, key);
            if holder.as_proxy().is_none() {
                return Ok(own.is_some());
            }
            if let Some(own) = self.get_own_property(holder, key)? {
                return Ok(own.is(Attributes::ENUMERABLE));
            }
            next = self.next_in_chain(holder, &mut proxies)?;
        }
        Ok(false)
    }

    /// `[[GetPrototypeOf]]`.
    pub(crate) fn get_prototype(&mut self, object: Gc<Object>) -> JsResult<Option<Gc<Object>>> {
        object.as_proxy().map_or(Ok(self.prototype_of(object)), |proxy| self.proxy_prototype(proxy))
    }

    /// The next object of a walk along prototypes, which proxies can make endless. It counts those in `proxies`.
    pub(crate) fn next_in_chain(&mut self, object: Gc<Object>, proxies: &mut u32) -> JsResult<Option<Gc<Object>>> {
        /// As in Node.
        const MAX_PROXIES: u32 = 100 << 10;
        *proxies += u32::from(object.as_proxy().is_some());
        if *proxies > MAX_PROXIES { Err(self.stack_overflow()) } else { self.get_prototype(object) }
    }

    /// `Object.setPrototypeOf`.
    pub(crate) fn set_prototype(&mut self, object: Gc<Object>, prototype: Option<Gc<Object>>) -> JsResult<()> {
        self.try_set_prototype(object, prototype)?.map_err(|reason| self.type_error(reason))
    }

    /// `[[SetPrototypeOf]]`, with the reason for a refusal.
    pub(crate) fn try_set_prototype(
        &mut self,
        object: Gc<Object>,
        prototype: Option<Gc<Object>>,
    ) -> JsResult<Result<(), String>> {
        if let Some(proxy) = object.as_proxy() {
            return self.proxy_set_prototype(proxy, prototype);
        }
        if prototype == self.get_prototype(object)? {
            return Ok(Ok(()));
        }
        if Some(object) == self.intrinsics().prototypes.object {
            return Ok(Err("Immutable prototype object 'Object.prototype' cannot have their prototype set".into()));
        }
        if !self.objects.shapes[object.shape()].extensible {
            return Ok(Err(format!("{} is not extensible", self.describe(object.into()))));
        }
        if std::iter::successors(prototype, |&ancestor| self.prototype_of(ancestor)).any(|ancestor| ancestor == object)
        {
            return Ok(Err("Cyclic __proto__ value".into()));
        }
        self.change_prototype(object, prototype);
        Ok(Ok(()))
    }

    /// `[[IsExtensible]]`.
    pub(crate) fn is_extensible(&mut self, object: Gc<Object>) -> JsResult<bool> {
        object.as_proxy().map_or(Ok(self.shape(object.shape()).extensible), |proxy| self.proxy_is_extensible(proxy))
    }

    /// `[[PreventExtensions]]`.
    pub(crate) fn try_prevent_extensions(&mut self, object: Gc<Object>) -> JsResult<bool> {
        if let Some(proxy) = object.as_proxy() {
            return self.proxy_prevent_extensions(proxy);
        }
        self.prevent_extensions(object);
        Ok(true)
    }
}
