//! The methods of strings that take a pattern: a string, a regular expression, or an object that acts as one.

use shoreline_ir_core::layout::value::to_int32;

use super::Methods;
use super::regexp::{self, Occurrence};
use super::string::this;
use crate::objects::{Call, Chars, Flat, Key, Text};
use crate::{JsResult, Value, Vm};

pub(super) const METHODS: Methods = &[
    ("match", 1, |vm, call| through_regexp(vm, call, vm.names().match_, Value::UNDEFINED)),
    ("matchAll", 1, |vm, call| {
        require_global(vm, call)?;
        let flags: Value = vm.new_string("g");
        through_regexp(vm, call, vm.names().match_all, flags)
    }),
    ("replace", 2, |vm, call| replace(vm, call, 1)),
    ("replaceAll", 2, |vm, call| require_global(vm, call).and_then(|()| replace(vm, call, usize::MAX))),
    ("search", 1, |vm, call| through_regexp(vm, call, vm.names().search, Value::UNDEFINED)),
    ("split", 2, |vm, call| delegate(vm, call, vm.names().split, 2)?.map_or_else(|| split(vm, call), Ok)),
];

/// What the pattern's `method` gives, if it has one. That takes `count` arguments: the string, and our second.
#[inline]
fn delegate(vm: &mut Vm, call: &Call, method: Key, count: usize) -> JsResult<Option<Value>> {
    let (this, pattern) = (call.coercible_this(vm)?, call.argument(0));
    let method: Option<Value> = if pattern.is_object() { vm.get_method(pattern, method)? } else { None };
    method.map(|method| vm.call(method, pattern, &[this, call.argument(1)][..count])).transpose()
}

/// For the methods that make a regular expression, with `flags`, of any other pattern.
fn through_regexp(vm: &mut Vm, call: &Call, method: Key, flags: Value) -> JsResult {
    if let Some(result) = delegate(vm, call, method, 1)? {
        return Ok(result);
    }
    let (string, regexp) = (this(vm, call)?, regexp::create(vm, call.argument(0), flags)?);
    vm.call_method(regexp, method, &[string.into()])
}

fn require_global(vm: &mut Vm, call: &Call) -> JsResult<()> {
    call.coercible_this(vm)?;
    if !regexp::is_regexp(vm, call.argument(0))? {
        return Ok(());
    }
    let flags: Value = vm.get_keyed(call.argument(0), vm.names().flags)?;
    if flags.is_nullish() || vm.to_flat(flags)?.chars().find(Chars::Latin1(b"g"), 0).is_none() {
        return Err(vm.type_error(format_args!("{} called with a non-global RegExp argument", call.path())));
    }
    Ok(())
}

/// The most parts that `split` may give.
pub(super) fn split_limit(vm: &mut Vm, limit: Value) -> JsResult<usize> {
    Ok(if limit.is_undefined() { u32::MAX } else { to_int32(vm.to_number(limit)?) as u32 } as usize)
}

fn split(vm: &mut Vm, call: &Call) -> JsResult {
    let (string, parts) = (this(vm, call)?, vm.new_array(&[]));
    let limit: usize = split_limit(vm, call.argument(1))?;
    let separator = if call.argument(0).is_undefined() { None } else { Some(vm.to_flat(call.argument(0))?) };
    let mut start = 0;
    while parts.len() < limit {
        let end = match separator {
            Some(empty) if empty.is_empty() && start == string.len() => break,
            Some(empty) if empty.is_empty() => Some(start + 1),
            _ => separator.and_then(|separator| string.chars().find(separator.chars(), start)),
        };
        let part = vm.substring(string, start..end.unwrap_or(string.len()));
        vm.push(parts, part.into())?;
        let Some(end) = end else { break };
        start = end + separator.map_or(0, |separator| separator.len());
    }
    Ok(parts.into())
}

fn replace(vm: &mut Vm, call: &Call, limit: usize) -> JsResult {
    if let Some(result) = delegate(vm, call, vm.names().replace, 2)? {
        return Ok(result);
    }
    let (string, pattern, replacer) = (this(vm, call)?, vm.to_flat(call.argument(0))?, call.argument(1));
    let template: Option<Flat> = if replacer.is_function() { None } else { Some(vm.to_flat(replacer)?) };
    let (mut text, mut copied, mut next) = (Text::default(), 0, 0);
    for _ in 0..limit {
        let Some(position) = string.chars().find(pattern.chars(), next) else { break };
        text.push_chars(string.chars().slice(copied..position));
        (copied, next) = (position + pattern.len(), position + pattern.len().max(1));
        if let Some(template) = template {
            let occurrence =
                Occurrence { subject: string.chars(), position, groups: &[pattern.chars()], named: Value::UNDEFINED };
            occurrence.substitute(vm, &mut text, template.chars())?;
        } else {
            let replacement = vm.call(replacer, Value::UNDEFINED, &[pattern.into(), position.into(), string.into()])?;
            text.push_chars(vm.to_flat(replacement)?.chars());
        }
        vm.check_string_length(text.len())?;
    }
    text.push_chars(string.chars().slice(copied..string.len()));
    vm.finish_text(&text)
}
