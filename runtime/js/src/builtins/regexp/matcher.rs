//! Compiled patterns, and running one over a string.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use shoreline_frontend_js::regexp::{self, Flags, Step, Steps};
use shoreline_runtime_code::machine::patterns::{Outcome, Program, Workspace};
use shoreline_runtime_code::machine::stack_pointer;
use smallvec::SmallVec;

use super::generate::generate;
use super::oracle;
use super::sets::{Beyond, Set};
use crate::error::ErrorType;
use crate::objects::{Chars, Flat};
use crate::{Error, JsResult, Value, Vm};

/// More stack than the parsers and the compiler of patterns use for each level of nesting.
const STACK_PER_LEVEL: usize = 16 << 10;
/// Roughly what a set that takes Unicode's tables costs.
const PATTERN_FOOTPRINT: usize = 4096;

const UNSET: u32 = u32::MAX;

/// The start and the end of each group. Group 0 is the whole match.
#[derive(Clone)]
pub(super) struct Match(SmallVec<[[u32; 2]; 6]>);

impl Match {
    pub(super) fn start(&self) -> usize {
        self.0[0][0] as usize
    }

    pub(super) fn end(&self) -> usize {
        self.0[0][1] as usize
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.start()..self.end()
    }

    /// Group 0 counts too.
    pub(super) fn group_count(&self) -> usize {
        self.0.len()
    }

    pub(super) fn group(&self, number: usize) -> Option<Range<usize>> {
        self.0.get(number).filter(|bounds| bounds[1] != UNSET).map(|&[start, end]| start as usize..end as usize)
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = Option<Range<usize>>> {
        (0..self.group_count()).map(|number| self.group(number))
    }
}

/// The text to search, whose positions the code of a pattern knows by their addresses.
#[derive(Clone, Copy)]
pub(super) struct Subject<'s>(pub(super) Chars<'s>);

impl Subject<'_> {
    #[inline]
    fn is_wide(self) -> bool {
        matches!(self.0, Chars::Wide(_))
    }

    #[inline]
    pub(super) fn address_of(self, index: usize) -> usize {
        match self.0 {
            Chars::Latin1(bytes) => bytes.as_ptr() as usize + index,
            Chars::Wide(units) => units.as_ptr() as usize + 2 * index,
        }
    }

    #[inline]
    pub(super) fn index_at(self, address: usize) -> usize {
        (address - self.address_of(0)) >> u8::from(self.is_wide())
    }

    #[inline]
    pub(super) fn splits_pair(self, index: usize) -> bool {
        index > 0 && matches!(self.0.code_point(index - 1), Some((_, 2)))
    }
}

pub(super) struct Matcher {
    pub(super) code: Vec<Step>,
    /// What each atom matches.
    pub(super) sets: Vec<Set>,
    pub(super) registers: usize,
    /// Group 0 counts too.
    groups: usize,
    pub(super) is_anchored: bool,
    pub(super) flags: Flags,
    /// The groups that have names, with their numbers.
    pub(super) names: Vec<(String, usize)>,
    /// For Latin-1 and for UTF-16, once it has met such a text.
    programs: [OnceCell<Program>; 2],
}

/// What is kept outside the heap. It keeps no source alive, and a matcher goes when its source does.
#[derive(Default)]
pub(super) struct Matchers {
    /// By interned source.
    compiled: FxHashMap<(Value, Flags), Rc<Matcher>>,
    workspace: Workspace,
}

impl Matchers {
    pub(super) fn retain(&mut self, is_live: &dyn Fn(Value) -> bool) {
        self.compiled.retain(|&(source, _), _| is_live(source));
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
    let Steps { code, atoms, registers, groups, is_anchored } =
        regexp::translate(&pattern, flags).map_err(|message| vm.throw_error(ErrorType::Syntax, message))?;
    let sets: Result<Vec<Set>, regress::Error> = atoms.into_iter().map(|atom| Set::new(atom, flags)).collect();
    let sets: Vec<Set> =
        sets.map_err(|error| vm.throw_error(ErrorType::Syntax, regexp::invalid(&pattern, flags, error)))?;
    let patterns: usize = sets.iter().filter(|set| matches!(set.beyond, Beyond::Pattern { .. })).count();
    vm.heap
        .charge(size_of::<Matcher>() + size_of_val(&code[..]) + size_of_val(&sets[..]) + patterns * PATTERN_FOOTPRINT);
    let matcher = Rc::new(Matcher {
        code,
        sets,
        registers,
        groups: groups.len() + 1,
        is_anchored,
        flags,
        names: groups.into_iter().zip(1..).filter_map(|(name, number)| Some((name?, number))).collect(),
        programs: Default::default(),
    });
    vm.realm.regexps.matchers.compiled.insert((source.into(), flags), matcher.clone());
    Ok(matcher)
}

impl Matcher {
    #[cold]
    fn generate(&self, vm: &mut Vm, is_wide: bool) -> JsResult<&Program> {
        let program: Program = generate(self, is_wide).map_err(|cause| vm.stop(Error::Reserve(cause)))?;
        vm.heap.charge(program.footprint());
        Ok(self.programs[usize::from(is_wide)].get_or_init(|| program))
    }

    /// The first match from `start` on; if the pattern is sticky, the one at `start`.
    pub(super) fn find(&self, vm: &mut Vm, subject: Flat, start: usize) -> JsResult<Option<Match>> {
        let (length, subject) = (subject.len(), Subject(subject.chars()));
        if start > length {
            return Ok(None);
        }
        let start: usize = start - usize::from(self.flags.has(Flags::UNICODE) && subject.splits_pair(start));
        let known: Option<&Program> = self.programs[usize::from(subject.is_wide())].get();
        let program: &Program = known.map_or_else(|| self.generate(vm, subject.is_wide()), Ok)?;
        let (text, position) = (subject.address_of(0)..subject.address_of(length), subject.address_of(start));
        let workspace: &mut Workspace = &mut vm.realm.regexps.matchers.workspace;
        // SAFETY: the program was generated for this width. It moves only over characters that it has loaded, and to
        // positions that it has had or that the oracle has found in the text.
        match unsafe { program.run(workspace, text, position, &|query| oracle::answer(self, subject, query)) } {
            Outcome::Failed => return Ok(None),
            Outcome::Overflowed => return Err(vm.stack_overflow()),
            Outcome::Matched => {}
        }
        let index = |address: usize| if address == 0 { UNSET } else { subject.index_at(address) as u32 };
        let mut bounds: SmallVec<[[u32; 2]; 6]> = SmallVec::with_capacity(self.groups);
        for &[start, end] in &workspace.registers().as_chunks().0[..self.groups] {
            bounds.push([index(start), index(end)]);
        }
        Ok(Some(Match(bounds)))
    }
}
