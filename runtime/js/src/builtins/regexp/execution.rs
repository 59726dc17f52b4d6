//! `exec`: `lastIndex`, and the array that describes a match.

use std::ops::Range;
use std::rc::Rc;

use shoreline_frontend_js::feedback::Location;
use shoreline_frontend_js::regexp::Flags;

use super::matcher::{self, Match, Matcher};
use super::{LAST_INDEX, RegExp};
use crate::heap::Gc;
use crate::objects::{Array, Chars, Flat, Key, STANDARD_REGEXPS};
use crate::{JsResult, Value, Vm};

/// `value`, if it is a regular expression whose use runs no code of the program's. The methods then need not go through
/// `exec` and the accessors.
#[inline]
pub(super) fn unmodified(vm: &Vm, value: Value) -> Option<Gc<RegExp>> {
    let regexp: Gc<RegExp> = value.downcast()?;
    let is_standard: bool = regexp.shape() == vm.realm.regexps.shape && vm.holds(STANDARD_REGEXPS);
    (is_standard && regexp.object().slot(LAST_INDEX).get().is_number()).then_some(regexp)
}

pub(super) fn matcher_of(vm: &mut Vm, regexp: Gc<RegExp>) -> JsResult<Rc<Matcher>> {
    matcher::compiled(vm, regexp.pattern(), regexp.options())
}

#[inline]
pub(super) fn set_last_index(vm: &mut Vm, object: Value, index: Value) -> JsResult<()> {
    match object.as_object().filter(|object| object.shape() == vm.realm.regexps.shape) {
        Some(regexp) => regexp.slot(LAST_INDEX).set(index),
        None => vm.set(object, vm.names().last_index, index, true)?,
    }
    Ok(())
}

pub(super) fn last_index(vm: &mut Vm, object: Value) -> JsResult<usize> {
    vm.get_keyed(object, vm.names().last_index).and_then(|index| vm.to_length(index))
}

/// `AdvanceStringIndex`.
pub(super) fn next_index(subject: Chars, index: usize, is_unicode: bool) -> usize {
    index + subject.code_point(index).filter(|_| is_unicode).map_or(1, |(_, width)| width)
}

/// Keeps a match for `RegExp.$1` and the like.
#[inline]
pub(super) fn remember(vm: &mut Vm, subject: Flat, found: Match) {
    vm.realm.regexps.last = Some((subject, found));
    vm.realm.regexps.input = Some(subject);
}

/// `RegExpBuiltinExec`, up to its result.
pub(super) fn advance(vm: &mut Vm, regexp: Gc<RegExp>, subject: Flat) -> JsResult<Option<(Rc<Matcher>, Match)>> {
    let index: usize = vm.to_length(regexp.object().slot(LAST_INDEX).get())?;
    let matcher: Rc<Matcher> = matcher_of(vm, regexp)?;
    let resumes: bool = matcher.flags.has(Flags::GLOBAL) || matcher.flags.has(Flags::STICKY);
    let found: Option<Match> = matcher.find(vm, subject, if resumes { index } else { 0 })?;
    if resumes {
        set_last_index(vm, regexp.into(), found.as_ref().map_or(0, Match::end).into())?;
    }
    Ok(found.map(|found| (matcher, found)))
}

/// Gives `visit`, which runs no JavaScript, each match of an unmodified, global regular expression.
pub(super) fn each_match(
    vm: &mut Vm,
    regexp: Gc<RegExp>,
    subject: Flat,
    visit: &mut dyn FnMut(&mut Vm, &Match) -> JsResult<()>,
) -> JsResult<()> {
    let matcher: Rc<Matcher> = matcher_of(vm, regexp)?;
    set_last_index(vm, regexp.into(), Value::int(0))?;
    let mut start: usize = 0;
    while let Some(found) = matcher.find(vm, subject, start)? {
        start = found.end();
        if found.range().is_empty() {
            start = next_index(subject.chars(), start, matcher.flags.has(Flags::UNICODE));
        }
        visit(vm, &found)?;
        remember(vm, subject, found);
    }
    Ok(())
}

pub(super) fn builtin_exec(vm: &mut Vm, regexp: Gc<RegExp>, subject: Flat) -> JsResult {
    let Some((matcher, found)) = advance(vm, regexp, subject)? else { return Ok(Value::NULL) };
    let result: Gc<Array> = vm.array_of_shape(vm.realm.regexps.result_shape, found.group_count());
    vm.reserve_slot(result.object(), Location::Overflow(0));
    result.items().iter().zip(found.groups()).for_each(|(item, group)| item.set(capture(vm, subject, group)));
    let groups: Value = named_groups(vm, &matcher, |_, number| result.at(number))?;
    for (slot, value) in (0..).zip([found.start().into(), subject.into(), groups]) {
        result.object().slot(Location::Overflow(slot)).set(value);
    }
    if matcher.flags.has(Flags::INDICES) {
        let (key, indices) = (vm.key("indices"), indices(vm, &matcher, &found)?);
        vm.create_property(result.object(), key, indices)?;
    }
    remember(vm, subject, found);
    Ok(result.into())
}

pub(super) fn capture(vm: &mut Vm, subject: Flat, group: Option<Range<usize>>) -> Value {
    group.map_or(Value::UNDEFINED, |range| vm.substring(subject, range).into())
}

/// An object with what `value` gives for the number of each named group, or `undefined` if there is none.
pub(super) fn named_groups(vm: &mut Vm, matcher: &Matcher, value: impl Fn(&mut Vm, usize) -> Value) -> JsResult {
    if matcher.names.is_empty() {
        return Ok(Value::UNDEFINED);
    }
    let groups = vm.object_inheriting(None);
    for (name, number) in &matcher.names {
        let (key, value): (Key, Value) = (vm.key(name), value(vm, *number));
        vm.create_property(groups, key, value)?;
    }
    Ok(groups.into())
}

fn indices(vm: &mut Vm, matcher: &Matcher, found: &Match) -> JsResult {
    let pairs: Gc<Array> = vm.new_array(&[]);
    for group in found.groups() {
        let pair = group.map_or(Value::UNDEFINED, |range| vm.new_array(&[range.start.into(), range.end.into()]).into());
        vm.push(pairs, pair)?;
    }
    let groups: Value = named_groups(vm, matcher, |_, number| pairs.at(number))?;
    vm.create_property(pairs.object(), vm.names().groups, groups).map(|()| pairs.into())
}

/// `RegExpExec`: an object or `null`.
pub(super) fn exec(vm: &mut Vm, object: Value, subject: Flat) -> JsResult {
    if let Some(regexp) = unmodified(vm, object) {
        return builtin_exec(vm, regexp, subject);
    }
    let method: Value = vm.get_keyed(object, vm.names().exec)?;
    if !method.is_function() {
        let regexp: Gc<RegExp> = object.downcast().ok_or_else(|| vm.not_a(object, "regular expression"))?;
        return builtin_exec(vm, regexp, subject);
    }
    match vm.call(method, object, &[subject.into()])? {
        result if result.is_object() || result == Value::NULL => Ok(result),
        result => Err(vm.not_a(result, "match: `exec` must return an object or null")),
    }
}

pub(super) fn test(vm: &mut Vm, object: Value, subject: Flat) -> JsResult<bool> {
    let Some(regexp) = unmodified(vm, object) else { return Ok(exec(vm, object, subject)? != Value::NULL) };
    Ok(advance(vm, regexp, subject)?.map(|(_, found)| remember(vm, subject, found)).is_some())
}

/// What the general forms of the methods read from `flags`.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub(super) is_global: bool,
    pub(super) is_unicode: bool,
}

impl Mode {
    pub(super) fn of(flags: Flat) -> Self {
        let has = |letter: u8| flags.chars().units().any(|unit| unit == u16::from(letter));
        Self { is_global: has(b'g'), is_unicode: has(b'u') || has(b'v') }
    }

    /// One step of a global search: the result of `exec` and the text that it matched. It moves on past an empty one.
    pub(super) fn step(self, vm: &mut Vm, object: Value, subject: Flat) -> JsResult<Option<(Value, Flat)>> {
        let result: Value = exec(vm, object, subject)?;
        if result == Value::NULL {
            return Ok(None);
        }
        let matched: Flat = vm.get_index(result, 0).and_then(|matched| vm.to_flat(matched))?;
        if matched.is_empty() {
            let next: usize = next_index(subject.chars(), last_index(vm, object)?, self.is_unicode);
            set_last_index(vm, object, next.into())?;
        }
        Ok(Some((result, matched)))
    }
}
