//! The methods through which those of strings reach a regular expression.
//!
//! Each has the standard's form, which a program can observe and change at every step, and most have a direct one for
//! an [`unmodified`] regular expression.

use shoreline_frontend_js::layout::Kind;
use shoreline_frontend_js::regexp::Flags;

use super::execution::{
    Mode, capture, each_match, exec, last_index, matcher_of, next_index, remember, set_last_index, unmodified,
};
use super::{RegExp, get_flat, replace, this_object};
use crate::builtins::Namespace;
use crate::builtins::string_patterns::split_limit;
use crate::heap::{Gc, cell_type};
use crate::objects::{Array, Attributes, Call, Chars, Flat, Key, NativeFunction, Object};
use crate::{JsResult, Value, Vm};

cell_type! {
    /// What `matchAll` returns.
    Matches: Object, Kind::RegExpIterator, {
        /// `undefined` once it is done.
        regexp: Value,
        subject: Value,
        flag_letters: Value,
    }
}

pub(super) fn install(vm: &mut Vm, prototype: &Namespace) {
    let names = vm.names();
    let methods: [(Key, &str, u16, NativeFunction); 5] = [
        (names.match_, "[Symbol.match]", 1, match_),
        (names.match_all, "[Symbol.matchAll]", 1, match_all),
        (names.replace, "[Symbol.replace]", 2, replace::replace),
        (names.search, "[Symbol.search]", 1, search),
        (names.split, "[Symbol.split]", 2, split),
    ];
    for (key, name, length, run) in methods {
        let method = prototype.function(vm, name, length, run, false);
        prototype.define(vm, key, method.into(), Attributes::HIDDEN);
    }
    let base = vm.intrinsics().prototypes.iterators[0].and_then(|iterator| vm.prototype_of(iterator));
    let iterator = Namespace::new(vm.object_inheriting(base), "RegExp String Iterator");
    vm.realm.regexps.iterator_prototype = Some(iterator.object);
    iterator.method(vm, "next", 0, next_match);
    iterator.tag(vm, "RegExp String Iterator");
}

fn match_(vm: &mut Vm, call: &Call) -> JsResult {
    let (this, subject) = (this_object(vm, call)?, vm.to_flat(call.argument(0))?);
    let list: Gc<Array> = match unmodified(vm, this) {
        Some(regexp) if !regexp.options().has(Flags::GLOBAL) => return exec(vm, this, subject),
        Some(regexp) => {
            let list: Gc<Array> = vm.new_array(&[]);
            each_match(vm, regexp, subject, &mut |vm, found| {
                let matched: Flat = vm.substring(subject, found.range());
                vm.push(list, matched.into())
            })?;
            list
        }
        None => {
            let (mode, list) = (Mode::of(get_flat(vm, this, vm.names().flags)?), vm.new_array(&[]));
            if !mode.is_global {
                return exec(vm, this, subject);
            }
            set_last_index(vm, this, Value::int(0))?;
            while let Some((_, matched)) = mode.step(vm, this, subject)? {
                vm.push(list, matched.into())?;
            }
            list
        }
    };
    Ok(if list.is_empty() { Value::NULL } else { list.into() })
}

/// The constructor that makes copies of `regexp`.
fn species(vm: &mut Vm, regexp: Value) -> JsResult {
    match vm.species_of(regexp)? {
        Some(species) if !species.is_constructor() => Err(vm.not_a(species, "constructor")),
        species => Ok(species.unwrap_or(vm.realm.regexps.constructor)),
    }
}

fn match_all(vm: &mut Vm, call: &Call) -> JsResult {
    let (this, subject) = (this_object(vm, call)?, vm.to_flat(call.argument(0))?);
    let (constructor, flags) = (species(vm, this)?, get_flat(vm, this, vm.names().flags)?);
    let (copy, index) = (vm.construct(constructor, &[this, flags.into()], constructor)?, last_index(vm, this)?);
    set_last_index(vm, copy, index.into())?;
    let matches: Gc<Matches> = vm.special_object(vm.realm.regexps.iterator_prototype, Kind::RegExpIterator);
    matches.regexp.set(copy);
    matches.subject.set(subject.into());
    matches.flag_letters.set(flags.into());
    Ok(matches.into())
}

fn next_match(vm: &mut Vm, call: &Call) -> JsResult {
    let matches: Gc<Matches> = call.receiver(vm, call.this.downcast())?;
    let (subject, mode) = (vm.to_flat(matches.subject.get())?, Mode::of(vm.to_flat(matches.flag_letters.get())?));
    let result: Option<Value> = match matches.regexp.get() {
        Value::UNDEFINED => None,
        regexp if mode.is_global => mode.step(vm, regexp, subject)?.map(|(result, _)| result),
        regexp => Some(exec(vm, regexp, subject)?).filter(|result| result.is_object()),
    };
    if result.is_none() || !mode.is_global {
        matches.regexp.set(Value::UNDEFINED);
    }
    let fields = [(vm.names().value, result.unwrap_or(Value::UNDEFINED)), (vm.names().done, result.is_none().into())];
    Ok(vm.object_with(&fields).into())
}

fn search(vm: &mut Vm, call: &Call) -> JsResult {
    let (this, subject) = (this_object(vm, call)?, vm.to_flat(call.argument(0))?);
    if let Some(regexp) = unmodified(vm, this) {
        let Some(found) = matcher_of(vm, regexp)?.find(vm, subject, 0)? else { return Ok(Value::int(-1)) };
        let index: usize = found.start();
        remember(vm, subject, found);
        return Ok(index.into());
    }
    let swap_last_index = |vm: &mut Vm, wanted: Value| {
        let current: Value = vm.get_keyed(this, vm.names().last_index)?;
        if vm.same_value(current, wanted) { Ok(current) } else { set_last_index(vm, this, wanted).map(|()| current) }
    };
    let previous: Value = swap_last_index(vm, Value::int(0))?;
    let result: Value = exec(vm, this, subject)?;
    swap_last_index(vm, previous)?;
    if result == Value::NULL { Ok(Value::int(-1)) } else { vm.get_keyed(result, vm.names().index) }
}

fn split(vm: &mut Vm, call: &Call) -> JsResult {
    let (this, subject) = (this_object(vm, call)?, vm.to_flat(call.argument(0))?);
    let parts: Gc<Array> = vm.new_array(&[]);
    match unmodified(vm, this).filter(|regexp| !regexp.options().has(Flags::STICKY) && !call.argument(1).is_object()) {
        Some(regexp) => split_directly(vm, regexp, subject, call.argument(1), parts)?,
        None => split_by_exec(vm, this, subject, call.argument(1), parts)?,
    }
    Ok(parts.into())
}

/// Appends a part unless there are `limit` already.
fn add_part(vm: &mut Vm, parts: Gc<Array>, limit: usize, part: Value) -> JsResult<()> {
    if parts.len() < limit { vm.push(parts, part) } else { Ok(()) }
}

fn split_directly(vm: &mut Vm, regexp: Gc<RegExp>, subject: Flat, limit: Value, parts: Gc<Array>) -> JsResult<()> {
    let (limit, matcher) = (split_limit(vm, limit)?, matcher_of(vm, regexp)?);
    if subject.is_empty() && matcher.find(vm, subject, 0)?.is_some() {
        return Ok(());
    }
    let (mut taken, mut next): (usize, usize) = (0, 0);
    while parts.len() < limit
        && let Some(found) = matcher.find(vm, subject, next)?.filter(|found| found.start() < subject.len())
    {
        if found.end() == taken {
            next = next_index(subject.chars(), next, matcher.flags.has(Flags::UNICODE));
            continue;
        }
        for range in [Some(taken..found.start())].into_iter().chain(found.groups().skip(1)) {
            let part: Value = capture(vm, subject, range);
            add_part(vm, parts, limit, part)?;
        }
        (taken, next) = (found.end(), found.end());
        remember(vm, subject, found);
    }
    let rest: Flat = vm.substring(subject, taken..subject.len());
    add_part(vm, parts, limit, rest.into())
}

fn split_by_exec(vm: &mut Vm, regexp: Value, subject: Flat, limit: Value, parts: Gc<Array>) -> JsResult<()> {
    let (constructor, flags) = (species(vm, regexp)?, get_flat(vm, regexp, vm.names().flags)?);
    let sticky = Chars::Latin1(b"y");
    let letters: Flat =
        if flags.chars().find(sticky, 0).is_some() { flags } else { vm.join_chars(&[flags.chars(), sticky]) };
    let splitter: Value = vm.construct(constructor, &[regexp, letters.into()], constructor)?;
    let (limit, is_unicode) = (split_limit(vm, limit)?, Mode::of(flags).is_unicode);
    if limit == 0 || subject.is_empty() && exec(vm, splitter, subject)? != Value::NULL {
        return Ok(());
    }
    let (mut taken, mut next): (usize, usize) = (0, 0);
    while next < subject.len() && parts.len() < limit {
        set_last_index(vm, splitter, next.into())?;
        let result: Value = exec(vm, splitter, subject)?;
        let end: usize = if result == Value::NULL { taken } else { last_index(vm, splitter)?.min(subject.len()) };
        if end == taken {
            next = next_index(subject.chars(), next, is_unicode);
            continue;
        }
        let part: Flat = vm.substring(subject, taken..next);
        vm.push(parts, part.into())?;
        let groups: usize = if parts.len() < limit { vm.length_of(result)? } else { 0 };
        for number in (1..groups).take(limit - parts.len()) {
            let part: Value = vm.get_index(result, number)?;
            vm.push(parts, part)?;
        }
        (taken, next) = (end, end);
    }
    let rest: Flat = vm.substring(subject, taken..subject.len());
    add_part(vm, parts, limit, rest.into())
}
