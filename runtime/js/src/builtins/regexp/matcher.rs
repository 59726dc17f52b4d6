//! Compiled patterns, and running one over a string.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use shoreline_frontend_js::regexp::{self, Flags, Plain, Starts};
use shoreline_runtime_code::machine::stack_pointer;

use super::execution::next_index;
use super::stepper::Stepper;
use crate::error::ErrorType;
use crate::objects::{Chars, Flat};
use crate::{JsResult, Value, Vm};

/// Shorter subjects are widened for each match, which costs less than finding a copy.
const SHORT_SUBJECT: usize = 256;
const KEPT_COPIES: usize = 8;

/// More stack than the parsers and the compiler of patterns use for each level of nesting.
const STACK_PER_LEVEL: usize = 16 << 10;

#[derive(Clone)]
pub(super) struct Match {
    pub(super) range: Range<usize>,
    /// The groups from 1.
    pub(super) captures: Vec<Option<Range<usize>>>,
}

impl Match {
    pub(super) fn start(&self) -> usize {
        self.range.start
    }

    pub(super) fn end(&self) -> usize {
        self.range.end
    }

    /// Group 0 is the whole match.
    pub(super) fn group(&self, number: usize) -> Option<Range<usize>> {
        number.checked_sub(1).map_or(Some(self.range.clone()), |index| self.captures.get(index)?.clone())
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = Option<Range<usize>>> {
        (0..self.captures.len() + 1).map(|number| self.group(number))
    }
}

enum Engine {
    Regress(Box<regress::Regex>),
    Stepper(Stepper),
}

pub(super) struct Matcher {
    engine: Engine,
    starts: Starts,
    is_anchored: bool,
    pub(super) flags: Flags,
    /// The groups that have names, with their numbers.
    pub(super) names: Vec<(String, usize)>,
}

/// The UTF-16 copy of a Latin-1 string. It serves the slices of that string too, as a parser makes of what is left.
struct Widened {
    string: Value,
    address: usize,
    units: Vec<u16>,
}

/// What is kept outside the heap. None of it keeps a string alive, and each part goes when its string does.
#[derive(Default)]
pub(super) struct Matchers {
    /// By interned source.
    compiled: FxHashMap<(Value, Flags), Rc<Matcher>>,
    /// The most recently used comes first.
    widened: Vec<Widened>,
    scratch: Vec<u16>,
}

impl Matchers {
    pub(super) fn retain(&mut self, is_live: &dyn Fn(Value) -> bool) {
        self.compiled.retain(|&(source, _), _| is_live(source));
        self.widened.retain(|copy| is_live(copy.string));
    }
}

/// The matcher for the interned `source`, or a `SyntaxError`.
#[inline]
pub(super) fn compiled(vm: &mut Vm, source: Flat, flags: Flags) -> JsResult<Rc<Matcher>> {
    let known: Option<Rc<Matcher>> = vm.realm.regexps.matchers.compiled.get(&(source.into(), flags)).cloned();
    known.map_or_else(|| compile(vm, source, flags), Ok)
}

/// `pattern` as UTF-8, with an escape for each lone surrogate.
fn spelt_out(pattern: Chars) -> String {
    let (mut text, mut is_escaped): (String, bool) = (String::new(), false);
    for decoded in char::decode_utf16(pattern.units()) {
        match &decoded {
            Ok(character) => text.push(*character),
            Err(lone) => text += &format!("\\u{:04X}", lone.unpaired_surrogate())[usize::from(is_escaped)..],
        }
        is_escaped = !is_escaped && decoded == Ok('\\');
    }
    text
}

#[inline(never)]
fn compile(vm: &mut Vm, source: Flat, flags: Flags) -> JsResult<Rc<Matcher>> {
    let pattern: String = spelt_out(source.chars());
    if stack_pointer() < vm.context.stack_limit() + STACK_PER_LEVEL * regexp::nesting(&pattern, flags) {
        return Err(vm.stack_overflow());
    }
    let Plain { text, groups, starts, is_anchored, steps } =
        regexp::translate(&pattern, flags).map_err(|message| vm.throw_error(ErrorType::Syntax, message))?;
    let options = regress::Flags {
        icase: flags.has(Flags::IGNORE_CASE) && flags.has(Flags::UNICODE),
        multiline: flags.has(Flags::MULTILINE),
        dot_all: flags.has(Flags::DOT_ALL),
        no_opt: false,
        unicode: flags.has(Flags::UNICODE),
        unicode_sets: flags.has(Flags::UNICODE_SETS),
    };
    let engine = match steps {
        None => regress::Regex::from_unicode(text.iter().copied(), options).map(Box::new).map(Engine::Regress),
        Some(steps) => Stepper::new(steps, groups.len(), flags, options).map(Engine::Stepper),
    };
    let engine: Engine =
        engine.map_err(|error| vm.throw_error(ErrorType::Syntax, regexp::invalid(&pattern, flags, error)))?;
    if let Engine::Stepper(stepper) = &engine {
        vm.heap.charge(stepper.footprint());
    }
    // An estimate: an instruction for each character, and a table of ranges for each Unicode property.
    vm.heap.charge(size_of::<Matcher>() + 32 * text.len() + 4096 * pattern.matches("p{").count());
    let names = groups.into_iter().zip(1..).filter_map(|(name, number)| Some((name?, number))).collect();
    let matcher = Rc::new(Matcher { engine, starts, is_anchored, flags, names });
    vm.realm.regexps.matchers.compiled.insert((source.into(), flags), matcher.clone());
    Ok(matcher)
}

/// The code units of `subject`. The matcher reads bytes only as ASCII or UTF-8.
fn units_of(vm: &mut Vm, subject: Flat) -> &[u16] {
    let bytes: &[u8] = match subject.chars() {
        Chars::Wide(units) => return units,
        Chars::Latin1(bytes) => bytes,
    };
    let Matchers { widened, scratch, .. } = &mut vm.realm.regexps.matchers;
    if bytes.len() < SHORT_SUBJECT {
        scratch.clear();
        scratch.extend(bytes.iter().copied().map(u16::from));
        return scratch;
    }
    let address: usize = bytes.as_ptr() as usize;
    let covers = |copy: &Widened| copy.address <= address && address + bytes.len() <= copy.address + copy.units.len();
    if let Some(position) = widened.iter().position(covers) {
        widened[..=position].rotate_right(1);
    } else {
        widened.truncate(KEPT_COPIES - 1);
        let units: Vec<u16> = bytes.iter().copied().map(u16::from).collect();
        widened.insert(0, Widened { string: subject.into(), address, units });
        vm.heap.charge(2 * bytes.len());
    }
    &widened[0].units[address - widened[0].address..][..bytes.len()]
}

impl Matcher {
    /// The first position from `start` at which a match is not ruled out.
    fn candidate(&self, chars: Chars, start: usize) -> Option<usize> {
        let allows = |unit: u16| self.starts.allows(unit);
        match chars {
            _ if start > chars.len() || self.starts.only_at_zero && start != 0 => None,
            _ if self.starts.anywhere => Some(start),
            _ if self.is_anchored => allows(chars.get(start)?).then_some(start),
            Chars::Latin1(bytes) => Some(start + bytes[start..].iter().position(|&byte| allows(byte.into()))?),
            Chars::Wide(units) => Some(start + units[start..].iter().position(|&unit| allows(unit))?),
        }
    }

    /// The first match from `start` on; if the pattern is sticky, the one at `start`.
    pub(super) fn find(&self, vm: &mut Vm, subject: Flat, start: usize) -> Option<Match> {
        let (chars, is_unicode) = (subject.chars(), self.flags.has(Flags::UNICODE));
        let splits_pair: bool = is_unicode && start > 0 && matches!(chars.code_point(start - 1), Some((_, 2)));
        let start: usize = self.candidate(chars, start - usize::from(splits_pair))?;
        let regex: &regress::Regex = match &self.engine {
            Engine::Regress(regex) => regex,
            Engine::Stepper(stepper) if self.is_anchored => return stepper.find(chars, start, &|_| None),
            Engine::Stepper(stepper) => {
                return stepper
                    .find(chars, start, &|failed| self.candidate(chars, next_index(chars, failed, is_unicode)));
            }
        };
        let units: &[u16] = units_of(vm, subject);
        let regress::Match { range, mut captures, .. } = match is_unicode {
            true => regex.find_from_utf16(units, start).next(),
            false => regex.find_from_ucs2(units, start).next(),
        }?;
        let has_failed: bool = self.is_anchored && captures.pop().flatten().is_some();
        (!has_failed).then_some(Match { range, captures })
    }
}
