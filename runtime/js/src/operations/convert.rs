//! The standard's conversions between types.

use shoreline_frontend_js::layout::Kind;

use super::numbers::{format_number, parse_number};
use crate::heap::Gc;
use crate::objects::{Chars, Flat, JsString, Key, Object, Wrapper};
use crate::{JsResult, Value, Vm};

const NO_PRIMITIVE: &str = "Cannot convert object to primitive value";

/// Which kind of primitive an object is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hint {
    Default,
    Number,
    String,
}

impl Vm {
    #[inline(always)]
    pub(crate) fn to_primitive(&mut self, value: Value, hint: Hint) -> JsResult {
        if value.is_object() { self.object_to_primitive(value, hint) } else { Ok(value) }
    }

    #[inline(never)]
    fn object_to_primitive(&mut self, object: Value, hint: Hint) -> JsResult {
        let Some(custom) = self.get_method(object, self.names().to_primitive)? else {
            return self.ordinary_to_primitive(object, hint);
        };
        let hint = [self.names().default, self.names().number, self.names().string][hint as usize];
        let result = self.call(custom, object, &[hint.raw()])?;
        if result.is_object() { Err(self.type_error(NO_PRIMITIVE)) } else { Ok(result) }
    }

    /// `OrdinaryToPrimitive`.
    pub(crate) fn ordinary_to_primitive(&mut self, object: Value, hint: Hint) -> JsResult {
        let (value_of, to_string) = (self.names().value_of, self.names().to_string);
        for name in if hint == Hint::String { [to_string, value_of] } else { [value_of, to_string] } {
            let method = self.get_keyed(object, name)?;
            let result = if method.is_function() { self.call(method, object, &[])? } else { object };
            if !result.is_object() {
                return Ok(result);
            }
        }
        Err(self.type_error(NO_PRIMITIVE))
    }

    #[inline(always)]
    pub(crate) fn to_number(&mut self, value: Value) -> JsResult<f64> {
        value.as_number().map_or_else(|| self.other_to_number(value), Ok)
    }

    fn other_to_number(&mut self, value: Value) -> JsResult<f64> {
        let value = self.to_primitive(value, Hint::Number)?;
        if let Some(string) = value.as_string() {
            return Ok(parse_number(self.flatten(string).chars()));
        }
        match value {
            Value::NULL | Value::FALSE => Ok(0.0),
            Value::TRUE => Ok(1.0),
            _ if value.as_bigint().is_some() => Err(self.type_error("Cannot convert a BigInt value to a number")),
            _ if value.kind().is_some() => Err(self.type_error("Cannot convert a Symbol value to a number")),
            _ => Ok(value.as_number().unwrap_or(f64::NAN)),
        }
    }

    /// `ToIntegerOrInfinity`.
    #[inline]
    pub(crate) fn to_integer(&mut self, value: Value) -> JsResult<f64> {
        if let Some(int) = value.as_int() {
            return Ok(int.into());
        }
        let number = self.to_number(value)?;
        Ok(if number.is_nan() { 0.0 } else { number.trunc() + 0.0 })
    }

    /// `ToLength`.
    #[inline]
    pub(crate) fn to_length(&mut self, value: Value) -> JsResult<usize> {
        if let Some(int) = value.as_int() {
            return Ok(int.max(0) as usize);
        }
        Ok((self.to_integer(value)? as usize).min((1 << 53) - 1))
    }

    /// A position within `length` items, counted from the end if it is negative; `default` for `undefined`.
    #[inline]
    pub(crate) fn to_position(&mut self, value: Value, length: usize, default: usize) -> JsResult<usize> {
        if let Some(int) = value.as_int() {
            return Ok(if int < 0 { length.saturating_add_signed(int as isize) } else { length.min(int as usize) });
        }
        if value.is_undefined() {
            return Ok(default);
        }
        let position = self.to_integer(value)?;
        Ok(((if position < 0.0 { position + length as f64 } else { position }) as usize).min(length))
    }

    /// The part of `length` items that a `start` and an `end` argument select.
    #[inline]
    pub(crate) fn to_range(&mut self, start: Value, end: Value, length: usize) -> JsResult<std::ops::Range<usize>> {
        let start = self.to_position(start, length, 0)?;
        Ok(start..self.to_position(end, length, length)?.max(start))
    }

    #[inline]
    pub(crate) fn to_string(&mut self, value: Value) -> JsResult<Gc<JsString>> {
        value.as_string().map_or_else(|| self.other_to_string(value), Ok)
    }

    fn other_to_string(&mut self, value: Value) -> JsResult<Gc<JsString>> {
        let value = self.to_primitive(value, Hint::String)?;
        if let Some(number) = value.as_number() {
            return Ok(self.number_to_string(number).0);
        }
        let names = self.names();
        let string = match value {
            Value::UNDEFINED => names.undefined.raw(),
            Value::NULL => names.null.raw(),
            Value::TRUE => names.true_.raw(),
            Value::FALSE => names.false_.raw(),
            _ if let Some(bigint) = value.as_bigint() => self.new_string(&bigint.to_big().to_string()),
            _ => value,
        };
        string.as_string().ok_or_else(|| self.type_error("Cannot convert a Symbol value to a string"))
    }

    #[inline]
    pub(crate) fn to_flat(&mut self, value: Value) -> JsResult<Flat> {
        let string = self.to_string(value)?;
        Ok(self.flatten(string))
    }

    pub(crate) fn to_text(&mut self, value: Value) -> JsResult<String> {
        Ok(self.to_flat(value)?.to_string())
    }

    pub(crate) fn number_to_string(&mut self, number: f64) -> Flat {
        format_number(number, |text| self.string_of(Chars::Latin1(text)))
    }

    #[inline]
    pub(crate) fn to_object(&mut self, value: Value) -> JsResult<Gc<Object>> {
        if let Some(object) = value.as_object() {
            return Ok(object);
        }
        match self.lookup_start(value) {
            Some(prototype) => Ok(self.wrap(Some(prototype), Kind::Wrapper, value)),
            None => Err(self.type_error("Cannot convert undefined or null to object")),
        }
    }

    pub(crate) fn wrap(&mut self, prototype: Option<Gc<Object>>, kind: Kind, primitive: Value) -> Gc<Object> {
        let wrapper: Gc<Wrapper> = self.special_object(prototype, kind);
        wrapper.primitive.set(primitive);
        wrapper.object()
    }

    /// What `this` is in sloppy code.
    #[inline]
    pub(crate) fn coerce_this(&mut self, this: Value) -> JsResult {
        Ok(if this.is_nullish() { self.global_object() } else { self.to_object(this)? }.into())
    }

    /// A short account of `value` for an error message. It runs no JavaScript.
    pub(crate) fn describe(&mut self, value: Value) -> String {
        match value.kind() {
            None => self.to_text(value).unwrap_or_default(),
            Some(Kind::String) => format!("\"{}\"", self.to_text(value).unwrap_or_default()),
            Some(Kind::Symbol) => Key::from_constant(value).to_string(),
            Some(Kind::BigInt) => self.to_text(value).unwrap_or_default() + "n",
            Some(Kind::Array | Kind::SlowArray) => "[object Array]".into(),
            Some(_) => {
                let name = value.as_object().and_then(|object| self.constructor_name(object));
                format!("#<{}>", name.as_deref().unwrap_or("Object"))
            }
        }
    }

    /// The name of the nearest named constructor of which `object` is an instance.
    pub(crate) fn constructor_name(&mut self, object: Gc<Object>) -> Option<String> {
        let mut next = Some(object);
        while let Some(holder) = next {
            let constructor =
                self.own_property(holder, self.names().constructor).and_then(|own| own.value.as_function());
            if let Some(constructor) = constructor
                && let Some(prototype) = self.own_property(constructor.object(), self.names().prototype)
                && self.inherits_from(object, prototype.value) == Some(true)
                && let name = self.function_name(constructor.object())
                && !name.is_empty()
            {
                return Some(name);
            }
            next = self.prototype_of(holder);
        }
        None
    }

    /// The function's `name` if that is a string, without running a getter.
    pub(crate) fn function_name(&mut self, function: Gc<Object>) -> String {
        let name = self.own_property(function, self.names().name).and_then(|own| own.value.as_string());
        name.map_or(String::new(), |name| self.flatten(name).to_string())
    }
}
