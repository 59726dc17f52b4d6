//! `RegExp.prototype[Symbol.replace]`, and the `$` patterns that it shares with the replacement of plain strings.

use shoreline_frontend_js::regexp::Flags;
use smallvec::SmallVec;

use super::execution::{
    Mode, advance, capture, each_match, exec, matcher_of, named_groups, remember, set_last_index, unmodified,
};
use super::matcher::{Match, Matcher};
use super::{RegExp, get_flat, this_object};
use crate::heap::Gc;
use crate::objects::{Array, Call, Chars, Flat, Text};
use crate::{JsResult, Value, Vm};

/// A match, as a template sees it.
pub(in crate::builtins) struct Occurrence<'a> {
    pub subject: Chars<'a>,
    pub position: usize,
    /// The whole match, and then each group. One that took no part is empty.
    pub groups: &'a [Chars<'a>],
    /// An object, or `undefined`.
    pub named: Value,
}

const DOLLAR: Chars = Chars::Latin1(b"$");
const NOTHING: Chars = Chars::Latin1(b"");

impl<'a> Occurrence<'a> {
    /// `GetSubstitution`: appends `template` with its patterns filled in.
    pub fn substitute(&self, vm: &mut Vm, text: &mut Text, template: Chars) -> JsResult<()> {
        let mut copied: usize = 0;
        while let Some(dollar) = template.find(DOLLAR, copied) {
            let (filling, length) = self.pattern(vm, template.slice(dollar + 1..template.len()))?;
            vm.check_string_length(text.len() + filling.len())?;
            text.push_chars(template.slice(copied..dollar));
            text.push_chars(filling);
            copied = dollar + 1 + length;
        }
        text.push_chars(template.slice(copied..template.len()));
        Ok(())
    }

    /// What a `$` that is followed by `rest` stands for, and how much of that it takes.
    fn pattern(&self, vm: &mut Vm, rest: Chars) -> JsResult<(Chars<'a>, usize)> {
        let character = |index: usize| char::from_u32(rest.get(index)?.into());
        let number = |digits: usize| {
            let number: u32 =
                (0..digits).try_fold(0, |high, index| Some(10 * high + character(index)?.to_digit(10)?))?;
            Some((*self.groups.get(number as usize).filter(|_| number != 0)?, digits))
        };
        let (length, end) = (self.subject.len(), self.position + self.groups[0].len());
        Ok(match character(0) {
            Some('$') => (DOLLAR, 1),
            Some('&') => (self.groups[0], 1),
            Some('`') => (self.subject.slice(0..self.position), 1),
            Some('\'') => (self.subject.slice(end.min(length)..length), 1),
            Some('<') if let Some(close) = rest.find(Chars::Latin1(b">"), 0).filter(|_| self.named.is_object()) => {
                let key = vm.key_of_chars(rest.slice(1..close));
                let value: Value = vm.get(self.named, key)?;
                (if value.is_undefined() { NOTHING } else { vm.to_flat(value)?.chars() }, close + 1)
            }
            _ => number(2).or_else(|| number(1)).unwrap_or((DOLLAR, 0)),
        })
    }
}

/// The subject, with the matches so far replaced.
struct Rewriting {
    subject: Flat,
    /// A function or a flat string.
    replacer: Value,
    text: Text,
    /// How much of the subject has been dealt with.
    copied: usize,
}

impl Rewriting {
    fn template(&self) -> Option<Flat> {
        self.replacer.as_string().map(Flat)
    }

    /// Copies the subject up to a match, and passes over that.
    fn skip(&mut self, vm: &mut Vm, position: usize, length: usize) -> JsResult<()> {
        self.text.push_chars(self.subject.chars().slice(self.copied..position));
        self.copied = position + length;
        vm.check_string_length(self.text.len())
    }

    /// Calls the replacer on `count` groups, of which `group` gives each by its number.
    fn call(
        &self,
        vm: &mut Vm,
        (position, count, named): (usize, usize, Value),
        group: &dyn Fn(&mut Vm, usize) -> Value,
    ) -> JsResult<Flat> {
        let last: [Value; 3] = [position.into(), self.subject.into(), named];
        let last: &[Value] = &last[..if named.is_undefined() { 2 } else { 3 }];
        let result: Value = vm.with_registers(count + last.len(), |vm, arguments| {
            (0..count).for_each(|number| arguments[number] = group(vm, number));
            arguments[count..].copy_from_slice(last);
            vm.call(self.replacer, Value::UNDEFINED, arguments)
        })?;
        vm.to_flat(result)
    }

    fn replace_match(&mut self, vm: &mut Vm, matcher: &Matcher, found: &Match) -> JsResult<()> {
        let (subject, position) = (self.subject, found.start());
        self.skip(vm, position, found.range().len())?;
        let group = |vm: &mut Vm, number: usize| capture(vm, subject, found.group(number));
        let named: Value = named_groups(vm, matcher, group)?;
        let Some(template) = self.template() else {
            let replacement: Flat = self.call(vm, (position, found.group_count(), named), &group)?;
            self.text.push_chars(replacement.chars());
            return Ok(());
        };
        if template.chars().find(DOLLAR, 0).is_none() {
            self.text.push_chars(template.chars());
            return Ok(());
        }
        let groups: SmallVec<[Chars; 8]> =
            found.groups().map(|group| subject.chars().slice(group.unwrap_or_default())).collect();
        let occurrence = Occurrence { subject: subject.chars(), position, groups: &groups, named };
        occurrence.substitute(vm, &mut self.text, template.chars())
    }

    /// As [`Self::replace_match`], for whatever object `exec` has returned.
    fn replace_result(&mut self, vm: &mut Vm, result: Value) -> JsResult<()> {
        let count: usize = vm.length_of(result)?;
        let matched: Flat = vm.get_index(result, 0).and_then(|matched| vm.to_flat(matched))?;
        let index: Value = vm.get_keyed(result, vm.names().index)?;
        let position: usize = vm.to_length(index)?.min(self.subject.len());
        let groups: Gc<Array> = vm.new_array(&[matched.into()]);
        for number in 1..count {
            let group: Value = vm.get_index(result, number)?;
            let group: Value = if group.is_undefined() { group } else { vm.to_flat(group)?.into() };
            vm.push(groups, group)?;
        }
        let named: Value = vm.get_keyed(result, vm.names().groups)?;
        let mut replacement = Text::default();
        if let Some(template) = self.template() {
            let named: Value = if named.is_undefined() { named } else { vm.to_object(named)?.into() };
            let chars: Vec<Chars> =
                groups.values().map(|group| group.as_string().map_or(NOTHING, |it| Flat(it).chars())).collect();
            let occurrence = Occurrence { subject: self.subject.chars(), position, groups: &chars, named };
            occurrence.substitute(vm, &mut replacement, template.chars())?;
            std::hint::black_box(groups);
        } else {
            replacement
                .push_chars(self.call(vm, (position, groups.len(), named), &|_, number| groups.at(number))?.chars());
        }
        // A program's own `exec` may give matches that overlap.
        if position >= self.copied {
            self.skip(vm, position, matched.len())?;
            self.text.push_chars(replacement.chars());
        }
        Ok(())
    }

    fn replace_directly(&mut self, vm: &mut Vm, regexp: Gc<RegExp>) -> JsResult<()> {
        let subject: Flat = self.subject;
        if !regexp.options().has(Flags::GLOBAL) {
            let Some((matcher, found)) = advance(vm, regexp, subject)? else { return Ok(()) };
            remember(vm, subject, found.clone());
            return self.replace_match(vm, &matcher, &found);
        }
        let matcher = matcher_of(vm, regexp)?;
        if self.template().is_some() {
            return each_match(vm, regexp, subject, &mut |vm, found| self.replace_match(vm, &matcher, found));
        }
        // A function may use the regular expression itself, so it is called only once all matches are found.
        let mut matches: Vec<Match> = Vec::new();
        each_match(vm, regexp, subject, &mut |_, found| {
            matches.push(found.clone());
            Ok(())
        })?;
        matches.iter().try_for_each(|found| self.replace_match(vm, &matcher, found))
    }

    fn replace_by_exec(&mut self, vm: &mut Vm, object: Value) -> JsResult<()> {
        let mode = Mode::of(get_flat(vm, object, vm.names().flags)?);
        if !mode.is_global {
            let result: Value = exec(vm, object, self.subject)?;
            return if result == Value::NULL { Ok(()) } else { self.replace_result(vm, result) };
        }
        set_last_index(vm, object, Value::int(0))?;
        let results: Gc<Array> = vm.new_array(&[]);
        while let Some((result, _)) = mode.step(vm, object, self.subject)? {
            vm.push(results, result)?;
        }
        results.values().try_for_each(|result| self.replace_result(vm, result))
    }
}

pub(super) fn replace(vm: &mut Vm, call: &Call) -> JsResult {
    let (this, subject) = (this_object(vm, call)?, vm.to_flat(call.argument(0))?);
    let replacer: Value =
        if call.argument(1).is_function() { call.argument(1) } else { vm.to_flat(call.argument(1))?.into() };
    let mut rewriting = Rewriting { subject, replacer, text: Text::default(), copied: 0 };
    match unmodified(vm, this) {
        Some(regexp) => rewriting.replace_directly(vm, regexp)?,
        None => rewriting.replace_by_exec(vm, this)?,
    }
    if rewriting.copied == 0 && rewriting.text.len() == 0 {
        return Ok(subject.into());
    }
    // The rest is shared and not copied, since a parser may cut a long text down one match at a time.
    let start: Value = vm.finish_text(&rewriting.text)?;
    let (start, rest) =
        (vm.to_string(start)?, vm.substring(subject, rewriting.copied.min(subject.len())..subject.len()));
    vm.concatenate(start, rest.0)
}
