//! `JSON` and `JSON.stringify`.

use rustc_hash::FxHashSet;
use shoreline_frontend_js::layout::Kind;

use super::Namespace;
use crate::heap::Gc;
use crate::objects::{Array, Call, Chars, Key, Object, Text, Wrapper};
use crate::operations::format_number;
use crate::{JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let json = Namespace::global(vm).child(vm, "JSON");
    json.method(vm, "parse", 2, super::json_parse::parse);
    json.method(vm, "stringify", 3, |vm, call: &Call| {
        stringify(vm, call.argument(0), call.argument(1), call.argument(2))
    });
    json.tag(vm, "JSON");
}

pub(super) fn stringify(vm: &mut Vm, value: Value, replacer: Value, space: Value) -> JsResult {
    let allowed = if !replacer.is_function() && vm.is_array_or_proxy(replacer)? {
        Some(allowed_keys(vm, replacer)?)
    } else {
        None
    };
    let space = unwrap(vm, space)?;
    let gap = match space.as_string() {
        Some(gap) => vm.flatten(gap).chars().units().take(10).collect(),
        None => Text::from(" ".repeat((space.as_number().unwrap_or(0.0) as usize).min(10)).as_str()),
    };
    let (key, root) = (vm.names().empty, vm.object_with(&[(vm.names().empty, value)]));
    let mut writer = Writer { replacer, allowed, gap, open: FxHashSet::default(), text: Text::default() };
    let Some(value) = writer.prepare(vm, root, key)? else { return Ok(Value::UNDEFINED) };
    writer.value(vm, value)?;
    vm.finish_text(&writer.text)
}

/// The distinct keys that a replacer array names.
fn allowed_keys(vm: &mut Vm, replacer: Value) -> JsResult<Gc<Array>> {
    let keys = vm.new_array(&[]);
    for index in 0..vm.length_of(replacer)? {
        let name = vm.get_index(replacer, index)?;
        let primitive: Value = primitive_in(name).unwrap_or(name);
        if primitive.is_number() || primitive.as_string().is_some() {
            let key = vm.to_key(name)?.raw();
            if !keys.values().any(|known| known == key) {
                vm.push(keys, key)?;
            }
        }
    }
    Ok(keys)
}

fn primitive_in(value: Value) -> Option<Value> {
    value.downcast::<Wrapper>().filter(|wrapper| wrapper.kind() == Kind::Wrapper).map(|wrapper| wrapper.primitive.get())
}

/// The primitive, unless it is a symbol, in a wrapper; any other value as it is.
fn unwrap(vm: &mut Vm, value: Value) -> JsResult {
    Ok(match primitive_in(value) {
        Some(primitive) if primitive.is_number() => vm.to_number(value)?.into(),
        Some(primitive) if primitive.as_string().is_some() => vm.to_string(value)?.into(),
        Some(primitive) if primitive.as_bool().is_some() || primitive.as_bigint().is_some() => primitive,
        _ => value,
    })
}

struct Writer {
    replacer: Value,
    allowed: Option<Gc<Array>>,
    gap: Text,
    /// The objects being written.
    open: FxHashSet<Gc<Object>>,
    text: Text,
}

impl Writer {
    /// What to write for a property, if anything.
    fn prepare(&mut self, vm: &mut Vm, holder: Gc<Object>, key: Key) -> JsResult<Option<Value>> {
        let mut value = vm.get_keyed(holder.into(), key)?;
        let has_methods: bool = value.is_object() || value.as_bigint().is_some();
        let convert = if has_methods { vm.get_keyed(value, vm.names().to_json)? } else { Value::UNDEFINED };
        if convert.is_function() {
            let key = vm.key_value(key);
            value = vm.call(convert, value, &[key])?;
        }
        if self.replacer.is_function() {
            let key = vm.key_value(key);
            value = vm.call(self.replacer, holder.into(), &[key, value])?;
        }
        let value = unwrap(vm, value)?;
        Ok((!value.is_undefined() && !matches!(value.kind(), Some(Kind::Function | Kind::Symbol))).then_some(value))
    }

    fn value(&mut self, vm: &mut Vm, value: Value) -> JsResult<()> {
        match (value.as_object(), value.as_number()) {
            (Some(object), _) => return self.container(vm, object),
            (_, Some(number)) if number.is_finite() => {
                format_number(number, |text| self.text.push_chars(Chars::Latin1(text)))
            }
            (_, Some(_)) => self.text.push_str("null"),
            _ if value.as_bigint().is_some() => return Err(vm.type_error("Do not know how to serialize a BigInt")),
            _ => match vm.to_flat(value)? {
                string if value.as_string().is_some() => self.quote(string.chars()),
                keyword => self.text.push_chars(keyword.chars()),
            },
        }
        Ok(())
    }

    fn container(&mut self, vm: &mut Vm, object: Gc<Object>) -> JsResult<()> {
        vm.check_stack()?;
        if !self.open.insert(object) {
            return Err(vm.type_error("Converting circular structure to JSON"));
        }
        let is_array = vm.is_array_or_proxy(object.into())?;
        self.text.push_str(if is_array { "[" } else { "{" });
        let start = self.text.len();
        if is_array {
            // Each element takes a character and a comma at least.
            let length: usize = vm.length_of(object.into())?;
            vm.check_string_length(2 * length)?;
            for index in 0..length {
                let value = self.prepare(vm, object, Key::from_index(index as u32))?;
                self.separate(vm, start)?;
                self.value(vm, value.unwrap_or(Value::NULL))?;
            }
        } else if let Some(allowed) = self.allowed {
            allowed.values().try_for_each(|key| self.member(vm, object, Key::from_constant(key), start))?;
        } else {
            vm.enumerable_names(object)?.try_for_each(|key| self.member(vm, object, key, start))?;
        }
        self.open.remove(&object);
        if self.text.len() > start {
            self.new_line();
        }
        self.text.push_str(if is_array { "]" } else { "}" });
        Ok(())
    }

    fn member(&mut self, vm: &mut Vm, object: Gc<Object>, key: Key, start: usize) -> JsResult<()> {
        let Some(value) = self.prepare(vm, object, key)? else { return Ok(()) };
        self.separate(vm, start)?;
        let name = vm.key_value(key);
        self.value(vm, name)?;
        self.text.push_str(if self.gap.len() == 0 { ":" } else { ": " });
        self.value(vm, value)
    }

    /// Begins an item of the container whose contents begin at `start`.
    fn separate(&mut self, vm: &mut Vm, start: usize) -> JsResult<()> {
        if self.text.len() > start {
            self.text.push_str(",");
        }
        self.new_line();
        vm.check_string_length(self.text.len())
    }

    fn new_line(&mut self) {
        if self.gap.len() != 0 {
            self.text.push_str("\n");
            (0..self.open.len()).for_each(|_| self.text.push_chars(self.gap.chars()));
        }
    }

    fn quote(&mut self, chars: Chars) {
        self.text.push_str("\"");
        let (mut copied, mut index) = (0, 0);
        while let Some((point, width)) = chars.code_point(index) {
            if matches!(point, 0..0x20 | 0x22 | 0x5C | 0xD800..0xE000) {
                self.text.push_chars(chars.slice(copied..index));
                match b"\"\\\x08\x0C\n\r\t".iter().position(|&known| u32::from(known) == point) {
                    Some(code) => self.text.push_chars(Chars::Latin1(&[b'\\', b"\"\\bfnrt"[code]])),
                    None => self.text.push_str(&format!("\\u{point:04x}")),
                }
                copied = index + width;
            }
            index += width;
        }
        self.text.push_chars(chars.slice(copied..index));
        self.text.push_str("\"");
    }
}
