//! The language's operations on properties, in full generality. Caches fall back on these.

use shoreline_frontend_js::bytecode::PropertyKind;
use shoreline_frontend_js::layout::Kind;

use super::{Array, Attributes, Key, Object, Own};
use crate::heap::Gc;
use crate::{JsResult, Thrown, Value, Vm};

/// A property descriptor, of which any part may be absent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Descriptor {
    pub(crate) value: Option<Value>,
    pub(crate) getter: Option<Value>,
    pub(crate) setter: Option<Value>,
    pub(crate) writable: Option<bool>,
    pub(crate) enumerable: Option<bool>,
    pub(crate) configurable: Option<bool>,
}

impl Descriptor {
    pub(crate) fn is_accessor(&self) -> bool {
        self.getter.is_some() || self.setter.is_some()
    }

    pub(crate) fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }
}

/// Why an assignment had no effect, which only strict code is told.
#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    ReadOnly,
    NoSetter,
    NotExtensible,
    Primitive,
}

/// Whether `key` stands for an element of a typed array, though perhaps for none that it has.
fn is_typed_element(object: Gc<Object>, key: Key) -> bool {
    object.kind() == Kind::TypedArray && key.is_numeric()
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
    /// anything like a number through a typed array.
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

    pub(crate) fn has_property(&mut self, object: Gc<Object>, key: Key) -> bool {
        self.lookup(object, key).is_some()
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
        match self.lookup(start, key) {
            Some((_, own)) => self.read(own, receiver),
            None if key.is_private() => Err(self.missing_private_error("read", key, "from")),
            None => Ok(Value::UNDEFINED),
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
        if own.is_none() && is_typed_element(holder, key) {
            // There is no such element to write, but the value is still converted.
            return if receiver == holder.into() { self.to_number(value).map(|_| None) } else { Ok(None) };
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
        })
    }

    /// `Object.defineProperty`.
    pub(crate) fn define_property(&mut self, object: Gc<Object>, key: Key, descriptor: &Descriptor) -> JsResult<()> {
        let mut descriptor: Descriptor = *descriptor;
        if let Some(length) = descriptor.value.filter(|_| key == self.names().length && self.is_array(object.into())) {
            descriptor.value = Some(self.to_array_length(length)?.into());
        }
        let current = self.own_property(object, key);
        let old = match current {
            None if !self.can_add(object, key) => {
                return Err(self.type_error(format_args!("Cannot define property {key}, object is not extensible")));
            }
            None => Own { value: Value::UNDEFINED, attributes: Attributes::NONE },
            Some(own) => own,
        };
        let is_accessor = descriptor.is_accessor() || old.is(Attributes::ACCESSOR) && !descriptor.is_data();
        let flag = |given: Option<bool>, attribute| given.unwrap_or(old.is(attribute));
        let attributes = Attributes::NONE
            .with(Attributes::ACCESSOR, is_accessor)
            .with(Attributes::WRITABLE, !is_accessor && flag(descriptor.writable, Attributes::WRITABLE))
            .with(Attributes::ENUMERABLE, flag(descriptor.enumerable, Attributes::ENUMERABLE))
            .with(Attributes::CONFIGURABLE, flag(descriptor.configurable, Attributes::CONFIGURABLE));
        let old_pair = old.accessor().map(|accessor| (accessor.getter.get(), accessor.setter.get()));
        let (value, unchanged) = if is_accessor {
            let (getter, setter) = old_pair.unwrap_or((Value::UNDEFINED, Value::UNDEFINED));
            let pair = (descriptor.getter.unwrap_or(getter), descriptor.setter.unwrap_or(setter));
            (self.new_accessor(pair.0, pair.1), old_pair == Some(pair))
        } else {
            let value = descriptor.value.unwrap_or(if old_pair.is_some() { Value::UNDEFINED } else { old.value });
            (value, self.same_value(value, old.value))
        };
        if current.is_some() && unchanged && attributes == old.attributes {
            return Ok(());
        }
        let only_loses_writable = attributes.with(Attributes::WRITABLE, true) == old.attributes;
        let allowed = match current {
            _ if object.kind() == Kind::TypedArray && key.index().is_some() => attributes == Attributes::PLAIN,
            None => true,
            Some(own) => own.is(Attributes::CONFIGURABLE) || only_loses_writable,
        };
        if allowed && self.write_own(object, key, Own { value, attributes })? {
            return Ok(());
        }
        Err(self.type_error(format_args!("Cannot redefine property: {key}")))
    }

    /// `CreateDataProperty`: defines a plain property, whatever the prototypes have.
    pub(crate) fn create_property(&mut self, object: Gc<Object>, key: Key, value: Value) -> JsResult<()> {
        if self.can_add(object, key) && self.own_property(object, key).is_none() {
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
        let deleted = self.delete_own(object, key);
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
        Ok(self.has_property(object, key))
    }

    /// `Object.setPrototypeOf`.
    pub(crate) fn set_prototype(&mut self, object: Gc<Object>, prototype: Option<Gc<Object>>) -> JsResult<()> {
        if prototype == self.prototype_of(object) {
            return Ok(());
        }
        if Some(object) == self.intrinsics().prototypes.object {
            return Err(
                self.type_error("Immutable prototype object 'Object.prototype' cannot have their prototype set")
            );
        }
        if !self.objects.shapes[object.shape()].extensible {
            let object = self.describe(object.into());
            return Err(self.type_error(format_args!("{object} is not extensible")));
        }
        if std::iter::successors(prototype, |&ancestor| self.prototype_of(ancestor)).any(|ancestor| ancestor == object)
        {
            return Err(self.type_error("Cyclic __proto__ value"));
        }
        self.change_prototype(object, prototype);
        Ok(())
    }
}
