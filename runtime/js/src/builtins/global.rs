//! The functions and values of the global object that belong to no class.

use std::borrow::Cow;

use shoreline_ir_core::layout::value::to_int32;

use super::{Methods, Namespace};
use crate::error::ErrorType;
use crate::objects::{Call, Chars, Text};
use crate::operations::{decimal_prefix, digits_value, is_whitespace};
use crate::{JsResult, Value, Vm};

/// What separates the parts of a URI, and is left alone in a whole one.
const URI_RESERVED: &str = ";/?:@&=+$,#";

const METHODS: Methods = &[
    ("decodeURI", 1, |vm, call| decode(vm, call, URI_RESERVED)),
    ("decodeURIComponent", 1, |vm, call| decode(vm, call, "")),
    ("encodeURI", 1, |vm, call| encode(vm, call, URI_RESERVED)),
    ("encodeURIComponent", 1, |vm, call| encode(vm, call, "")),
    ("escape", 1, escape),
    ("isFinite", 1, |vm, call| Ok(vm.to_number(call.argument(0))?.is_finite().into())),
    ("isNaN", 1, |vm, call| Ok(vm.to_number(call.argument(0))?.is_nan().into())),
    ("parseFloat", 1, |vm, call| parse_float(vm, call.argument(0))),
    ("parseInt", 2, |vm, call| parse_int(vm, call.argument(0), call.argument(1))),
    ("unescape", 1, unescape),
];

pub(super) fn install(vm: &mut Vm) {
    let global = Namespace::global(vm);
    global.methods(vm, METHODS);
    global.constant(vm, "undefined", Value::UNDEFINED);
    global.constant(vm, "NaN", Value::NAN);
    global.constant(vm, "Infinity", f64::INFINITY);
    global.value(vm, "globalThis", global.object.into());
    global.value(vm, "global", global.object.into());
    global.tag(vm, "global");
}

/// The first word of `value`, as far as it is ASCII.
fn trimmed<'a>(vm: &mut Vm, value: Value) -> JsResult<Cow<'a, str>> {
    let chars: Chars = vm.to_flat(value)?.chars();
    let start: usize = chars.units().take_while(|&unit| is_whitespace(unit)).count();
    let rest: Chars = chars.slice(start..chars.len());
    let word: Chars = rest.slice(0..rest.units().take_while(|unit| (0x21..0x7F).contains(unit)).count());
    Ok(word.as_ascii().map_or_else(|| word.units().map(|unit| char::from(unit as u8)).collect(), Cow::Borrowed))
}

pub(super) fn parse_float(vm: &mut Vm, value: Value) -> JsResult {
    Ok(decimal_prefix(&trimmed(vm, value)?).map_or(Value::NAN, |(number, _)| number.into()))
}

pub(super) fn parse_int(vm: &mut Vm, value: Value, radix: Value) -> JsResult {
    // Old programs truncate numbers this way.
    if radix.is_undefined()
        && let Some(number) = value.as_number().filter(|number| (1.0..1e21).contains(&number.abs()))
    {
        return Ok(number.trunc().into());
    }
    let (text, radix) = (trimmed(vm, value)?, to_int32(vm.to_number(radix)?) as u32);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (digits, radix) = match (unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")), radix) {
        (Some(digits), 0 | 16) => (digits, 16),
        (_, 0) => (unsigned, 10),
        (_, 2..=36) => (unsigned, radix),
        _ => return Ok(Value::NAN),
    };
    let digits = digits.split(|c: char| !c.is_digit(radix)).next().unwrap_or_default();
    let magnitude = digits_value(digits, radix).unwrap_or(f64::NAN);
    Ok(if text.starts_with('-') { -magnitude } else { magnitude }.into())
}

fn encode(vm: &mut Vm, call: &Call, kept: &str) -> JsResult {
    let mut text = Text::default();
    for decoded in char::decode_utf16(vm.to_flat(call.argument(0))?.chars().units()) {
        let character = decoded.map_err(|_| vm.throw_error(ErrorType::Uri, "URI malformed"))?;
        if character.is_ascii_alphanumeric() || "-_.!~*'()".contains(character) || kept.contains(character) {
            text.push(character as u16);
        } else {
            character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| text.push_str(&format!("%{byte:02X}")));
        }
    }
    vm.finish_text(&text)
}

/// The number that `digits` hexadecimal digits spell after `prefix`, at `index`.
fn escape_at(chars: Chars, index: usize, prefix: &[u8], digits: usize) -> Option<u16> {
    let digit = |offset: usize| char::from_u32(chars.get(index + prefix.len() + offset)?.into())?.to_digit(16);
    chars.matches_at(index, Chars::Latin1(prefix)).then_some(())?;
    (0..digits).try_fold(0, |high: u16, offset| Some(high << 4 | digit(offset)? as u16))
}

/// The character whose UTF-8 is escaped at `index`.
fn escaped_character(chars: Chars, index: usize) -> Option<char> {
    let byte = |position: usize| Some(escape_at(chars, index + 3 * position, b"%", 2)? as u8);
    let bytes: Vec<u8> = (0..byte(0)?.leading_ones().max(1) as usize).map(byte).collect::<Option<_>>()?;
    str::from_utf8(&bytes).ok()?.chars().next()
}

fn decode(vm: &mut Vm, call: &Call, kept: &str) -> JsResult {
    let (source, mut text, mut copied) = (vm.to_flat(call.argument(0))?.chars(), Text::default(), 0);
    while let Some(index) = source.find(Chars::Latin1(b"%"), copied) {
        let character: char =
            escaped_character(source, index).ok_or_else(|| vm.throw_error(ErrorType::Uri, "URI malformed"))?;
        text.push_chars(source.slice(copied..index));
        copied = index + 3 * character.len_utf8();
        if kept.contains(character) {
            text.push_chars(source.slice(index..copied));
        } else {
            text.push_str(character.encode_utf8(&mut [0; 4]));
        }
    }
    text.push_chars(source.slice(copied..source.len()));
    vm.finish_text(&text)
}

fn escape(vm: &mut Vm, call: &Call) -> JsResult {
    let mut text = Text::default();
    for unit in vm.to_flat(call.argument(0))?.chars().units() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() || b"@*_+-./".contains(&byte) => text.push(unit),
            Ok(byte) => text.push_str(&format!("%{byte:02X}")),
            Err(_) => text.push_str(&format!("%u{unit:04X}")),
        }
    }
    vm.finish_text(&text)
}

fn unescape(vm: &mut Vm, call: &Call) -> JsResult {
    let (source, mut text, mut index) = (vm.to_flat(call.argument(0))?.chars(), Text::default(), 0);
    while let Some(plain) = source.get(index) {
        let long: Option<(u16, usize)> = escape_at(source, index, b"%u", 4).map(|unit| (unit, 6));
        let (unit, length) = long.or_else(|| Some((escape_at(source, index, b"%", 2)?, 3))).unwrap_or((plain, 1));
        text.push(unit);
        index += length;
    }
    vm.finish_text(&text)
}
