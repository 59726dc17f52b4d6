//! `String`, and the methods that go by code units.

use shoreline_frontend_js::layout::Kind;
use shoreline_ir_core::layout::value::to_int32;

use super::sequence::relative_index;
use super::{Class, Methods, regexp, string_patterns, string_unicode};
use crate::objects::{Call, Chars, Flat, Text};
use crate::operations::{Iterated, Yields, is_whitespace};
use crate::{JsResult, Value, Vm};

const STATICS: Methods = &[
    ("fromCharCode", 1, |vm, call| {
        let mut unit = |&code: &Value| Ok(to_int32(vm.to_number(code)?) as u16);
        if let [code] = call.arguments {
            return unit(code).map(|unit| vm.character(unit).into());
        }
        let text = call.arguments.iter().map(unit).collect::<JsResult<Text>>()?;
        vm.finish_text(&text)
    }),
    ("fromCodePoint", 1, from_code_point),
    ("raw", 1, raw),
];

const METHODS: Methods = &[
    ("at", 1, |vm, call| {
        let string = this(vm, call)?;
        let index = relative_index(vm, call.argument(0), string.len())?;
        Ok(index.map_or(Value::UNDEFINED, |index| vm.substring(string, index..index + 1).into()))
    }),
    ("charAt", 1, |vm, call| {
        Ok(at(vm, call, Chars::get)?.map_or(vm.names().empty.raw(), |unit| vm.character(unit).into()))
    }),
    ("charCodeAt", 1, |vm, call| Ok(at(vm, call, Chars::get)?.map_or(Value::NAN, |unit| Value::int(unit.into())))),
    ("codePointAt", 1, |vm, call| {
        Ok(at(vm, call, Chars::code_point)?.map_or(Value::UNDEFINED, |(point, _)| point.into()))
    }),
    ("concat", 1, |vm, call| {
        let first = Value::from(this(vm, call)?);
        call.arguments.iter().try_fold(first, |left, &right| {
            let (left, right) = (vm.to_string(left)?, vm.to_string(right)?);
            vm.concatenate(left, right)
        })
    }),
    ("endsWith", 1, |vm, call| {
        let (string, suffix, end) = search_arguments(vm, call, usize::MAX)?;
        Ok(end.checked_sub(suffix.len()).is_some_and(|start| string.matches_at(start, suffix)).into())
    }),
    ("includes", 1, |vm, call| {
        let (string, needle, start) = search_arguments(vm, call, 0)?;
        Ok(string.find(needle, start).is_some().into())
    }),
    ("indexOf", 1, |vm, call| {
        let (string, needle) = (this(vm, call)?, vm.to_flat(call.argument(0))?);
        let start = clamped(vm, call.argument(1), 0, string.len())?;
        Ok(string.chars().find(needle.chars(), start).map_or(Value::int(-1), Value::from))
    }),
    ("lastIndexOf", 1, |vm, call| {
        let (string, needle) = (this(vm, call)?.chars(), vm.to_flat(call.argument(0))?.chars());
        // `min` passes over NaN, which here stands for the end.
        let last = vm.to_number(call.argument(1))?.min(string.len() as f64) as usize;
        Ok((0..=last).rfind(|&index| string.matches_at(index, needle)).map_or(Value::int(-1), Value::from))
    }),
    ("padEnd", 1, |vm, call| pad(vm, call, false)),
    ("padStart", 1, |vm, call| pad(vm, call, true)),
    ("repeat", 1, repeat),
    ("slice", 2, |vm, call| {
        let string = this(vm, call)?;
        let range = vm.to_range(call.argument(0), call.argument(1), string.len())?;
        Ok(vm.substring(string, range).into())
    }),
    ("startsWith", 1, |vm, call| {
        let (string, prefix, start) = search_arguments(vm, call, 0)?;
        Ok(string.matches_at(start, prefix).into())
    }),
    ("substr", 2, |vm, call| {
        let string = this(vm, call)?;
        let start = vm.to_position(call.argument(0), string.len(), 0)?;
        let count = clamped(vm, call.argument(1), usize::MAX, string.len() - start)?;
        Ok(vm.substring(string, start..start + count).into())
    }),
    ("substring", 2, |vm, call| {
        let string = this(vm, call)?;
        let from = clamped(vm, call.argument(0), 0, string.len())?;
        let to = clamped(vm, call.argument(1), usize::MAX, string.len())?;
        Ok(vm.substring(string, from.min(to)..from.max(to)).into())
    }),
    ("toString", 0, primitive),
    ("trim", 0, |vm, call| trim(vm, call, true, true)),
    ("trimEnd", 0, |vm, call| trim(vm, call, false, true)),
    ("trimStart", 0, |vm, call| trim(vm, call, true, false)),
    ("valueOf", 0, primitive),
];

pub(super) fn install(vm: &mut Vm) {
    let class = Class::with_prototype(vm, "String", 1, construct, vm.realm.intrinsics.prototypes.string);
    class.constructor.methods(vm, STATICS);
    for methods in [METHODS, string_patterns::METHODS, string_unicode::METHODS] {
        class.prototype.methods(vm, methods);
    }
    for (index, (name, _, attribute)) in MARKUP.into_iter().enumerate() {
        class.prototype.method(vm, name, (!attribute.is_empty()).into(), mark_up).scope.set(index.into());
    }
    for (alias, name) in [("trimLeft", "trimStart"), ("trimRight", "trimEnd")] {
        let method = class.prototype.get(vm, name);
        class.prototype.value(vm, alias, method);
    }
    let values = |vm: &mut Vm, call: &Call| {
        this(vm, call).map(|string| vm.new_iterator(string.into(), Iterated::String, Yields::Values).into())
    };
    vm.realm.intrinsics.string_values = class.prototype.function(vm, "[Symbol.iterator]", 0, values, false).into();
    class.prototype.iterable_by(vm, vm.realm.intrinsics.string_values);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let string = match *call.arguments {
        [] => vm.names().empty.raw(),
        [symbol, ..] if symbol.kind() == Some(Kind::Symbol) && call.new_target.is_undefined() => {
            let text = vm.describe(symbol);
            vm.new_string(&text)
        }
        [value, ..] => vm.to_string(value)?.into(),
    };
    call.wrap_if_new(vm, string)
}

fn primitive(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(call.receiver(vm, call.primitive_this().as_string())?.into())
}

#[inline]
pub(super) fn this(vm: &mut Vm, call: &Call) -> JsResult<Flat> {
    call.coercible_this(vm).and_then(|this| vm.to_flat(this))
}

#[inline]
fn at<'a, T>(vm: &mut Vm, call: &Call, read: impl Fn(Chars<'a>, usize) -> Option<T>) -> JsResult<Option<T>> {
    let (string, index) = (this(vm, call)?, vm.to_integer(call.argument(0))?);
    Ok(if index < 0.0 { None } else { read(string.chars(), index as usize) })
}

/// An integer from 0 to `limit`; `default`, within that too, for `undefined`.
#[inline]
fn clamped(vm: &mut Vm, value: Value, default: usize, limit: usize) -> JsResult<usize> {
    Ok(if value.is_undefined() { default } else { vm.to_length(value)? }.min(limit))
}

/// The string, what to look for in it, and the position.
fn search_arguments<'a>(vm: &mut Vm, call: &Call, default: usize) -> JsResult<(Chars<'a>, Chars<'a>, usize)> {
    let string: Flat = this(vm, call)?;
    if regexp::is_regexp(vm, call.argument(0))? {
        return Err(vm.type_error(format_args!("First argument to {} must not be a regular expression", call.path())));
    }
    let needle: Flat = vm.to_flat(call.argument(0))?;
    let position = clamped(vm, call.argument(1), default, string.len())?;
    Ok((string.chars(), needle.chars(), position))
}

fn from_code_point(vm: &mut Vm, call: &Call) -> JsResult {
    let mut text = Text::default();
    for &argument in call.arguments {
        let number = vm.to_number(argument)?;
        match char::from_u32(number as u32) {
            _ if f64::from(number as u32) != number || number > f64::from(u32::from(char::MAX)) => {
                let argument = vm.describe(argument);
                return Err(vm.range_error(format_args!("Invalid code point {argument}")));
            }
            Some(character) => text.push_str(character.encode_utf8(&mut [0; 4])),
            None => text.push(number as u16),
        }
    }
    vm.finish_text(&text)
}

fn trim(vm: &mut Vm, call: &Call, start: bool, end: bool) -> JsResult {
    let string = this(vm, call)?;
    let leading = string.chars().units().take_while(|&unit| start && is_whitespace(unit)).count();
    let trailing = string.chars().units().rev().take_while(|&unit| end && is_whitespace(unit)).count();
    Ok(vm.substring(string, leading..leading.max(string.len() - trailing)).into())
}

fn pad(vm: &mut Vm, call: &Call, at_start: bool) -> JsResult {
    let (string, length) = (this(vm, call)?, vm.to_length(call.argument(0))?);
    if length <= string.len() {
        return Ok(string.into());
    }
    let filler =
        if call.argument(1).is_undefined() { Chars::Latin1(b" ") } else { vm.to_flat(call.argument(1))?.chars() };
    if filler.len() == 0 {
        return Ok(string.into());
    }
    vm.check_string_length(length)?;
    let mut padding = Text::default();
    padding.push_cycle(filler, length - string.len());
    let parts = if at_start { [padding.chars(), string.chars()] } else { [string.chars(), padding.chars()] };
    Ok(vm.join_chars(&parts).into())
}

fn repeat(vm: &mut Vm, call: &Call) -> JsResult {
    let (string, count) = (this(vm, call)?, vm.to_integer(call.argument(0))?);
    if count < 0.0 || count.is_infinite() {
        let count = vm.describe(call.argument(0));
        return Err(vm.range_error(format_args!("Invalid count value: {count}")));
    }
    let length = string.len().saturating_mul(count as usize);
    vm.check_string_length(length)?;
    let mut text = Text::default();
    text.push_cycle(string.chars(), length);
    vm.finish_text(&text)
}

/// `String.raw`.
fn raw(vm: &mut Vm, call: &Call) -> JsResult {
    let (template, key) = (vm.to_object(call.argument(0))?, vm.key("raw"));
    let pieces: Value = vm.get(template.into(), key).and_then(|pieces| vm.to_object(pieces))?.into();
    let mut text = Text::default();
    for index in 0..vm.length_of(pieces)? {
        if let Some(&substitution) = call.arguments.get(index).filter(|_| index != 0) {
            text.push_chars(vm.to_flat(substitution)?.chars());
        }
        let piece: Value = vm.get_index(pieces, index)?;
        text.push_chars(vm.to_flat(piece)?.chars());
        vm.check_string_length(text.len())?;
    }
    vm.finish_text(&text)
}

/// The methods that wrap a string in HTML: the name, the tag, and the attribute that takes the argument.
const MARKUP: [(&str, &str, &str); 13] = [
    ("anchor", "a", "name"),
    ("big", "big", ""),
    ("blink", "blink", ""),
    ("bold", "b", ""),
    ("fixed", "tt", ""),
    ("fontcolor", "font", "color"),
    ("fontsize", "font", "size"),
    ("italics", "i", ""),
    ("link", "a", "href"),
    ("small", "small", ""),
    ("strike", "strike", ""),
    ("sub", "sub", ""),
    ("sup", "sup", ""),
];

fn mark_up(vm: &mut Vm, call: &Call) -> JsResult {
    let (string, (_, tag, attribute)) = (this(vm, call)?, MARKUP[call.data().as_int().unwrap_or_default() as usize]);
    let mut text = Text::from(format!("<{tag}").as_str());
    if !attribute.is_empty() {
        text.push_str(&format!(" {attribute}=\""));
        for unit in vm.to_flat(call.argument(0))?.chars().units() {
            if unit == u16::from(b'"') { text.push_str("&quot;") } else { text.push(unit) }
        }
        text.push_str("\"");
    }
    text.push_str(">");
    text.push_chars(string.chars());
    text.push_str(&format!("</{tag}>"));
    vm.finish_text(&text)
}
