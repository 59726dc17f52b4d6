//! Property descriptors: what they do to a property, and the objects that stand for them.

use smallvec::SmallVec;

use super::{Attributes, Key, Own};
use crate::{JsResult, Value, Vm};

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

impl From<Own> for Descriptor {
    fn from(own: Own) -> Self {
        let accessor = own.accessor();
        Self {
            value: accessor.is_none().then_some(own.value),
            getter: accessor.map(|accessor| accessor.getter.get()),
            setter: accessor.map(|accessor| accessor.setter.get()),
            writable: accessor.is_none().then_some(own.is(Attributes::WRITABLE)),
            enumerable: Some(own.is(Attributes::ENUMERABLE)),
            configurable: Some(own.is(Attributes::CONFIGURABLE)),
        }
    }
}

impl Own {
    /// Whether this property may be redefined as `new`, which differs from it.
    pub(super) fn may_become(self, new: Own) -> bool {
        self.is(Attributes::CONFIGURABLE) || new.attributes.with(Attributes::WRITABLE, true) == self.attributes
    }
}

impl Vm {
    /// The property that `descriptor` makes of `current`, and whether that is a change.
    pub(super) fn apply_descriptor(&mut self, current: Option<Own>, descriptor: &Descriptor) -> (Own, bool) {
        let old: Own = current.unwrap_or(Own { value: Value::UNDEFINED, attributes: Attributes::NONE });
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
        (Own { value, attributes }, current.is_none() || !unchanged || attributes != old.attributes)
    }

    /// `ToPropertyDescriptor`.
    pub(crate) fn to_descriptor(&mut self, value: Value) -> JsResult<Descriptor> {
        let Some(object) = value.as_object() else {
            let value = self.describe(value);
            return Err(self.type_error(format_args!("Property description must be an object: {value}")));
        };
        let names = self.names();
        let keys = [names.enumerable, names.configurable, names.value, names.writable, names.get, names.set];
        let mut fields: [Option<Value>; 6] = [None; 6];
        for (field, key) in fields.iter_mut().zip(keys) {
            *field = self.has_property(object, key)?.then(|| self.get(value, key)).transpose()?;
            if let Some(function) = field.filter(|function| !function.is_function() && !function.is_undefined())
                && [self.names().get, self.names().set].contains(&key)
            {
                let (role, function) =
                    (if key == self.names().get { "Getter" } else { "Setter" }, self.describe(function));
                return Err(self.type_error(format_args!("{role} must be a function: {function}")));
            }
        }
        let [enumerable, configurable, value, writable, getter, setter] = fields;
        let [enumerable, configurable, writable] =
            [enumerable, configurable, writable].map(|it| it.map(Value::is_truthy));
        let descriptor = Descriptor { value, getter, setter, writable, enumerable, configurable };
        if descriptor.is_accessor() && descriptor.is_data() {
            let problem = "Cannot both specify accessors and a value or writable attribute";
            return Err(self.type_error(format_args!("Invalid property descriptor. {problem}")));
        }
        Ok(descriptor)
    }

    /// `FromPropertyDescriptor`.
    pub(crate) fn descriptor_object(&mut self, descriptor: &Descriptor) -> Value {
        let names = self.names();
        let fields: [(Key, Option<Value>); 6] = [
            (names.value, descriptor.value),
            (names.writable, descriptor.writable.map(Value::from)),
            (names.get, descriptor.getter),
            (names.set, descriptor.setter),
            (names.enumerable, descriptor.enumerable.map(Value::from)),
            (names.configurable, descriptor.configurable.map(Value::from)),
        ];
        let present: SmallVec<[(Key, Value); 6]> =
            fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        self.object_with(&present).into()
    }
}
