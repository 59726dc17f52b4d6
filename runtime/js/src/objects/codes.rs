//! The table of all functions' code, and the collection of that which came from `eval` and `Function`.
//!
//! Such code lives while a closure of it does, or the function around it, or a call's feedback. Once the optimiser has
//! seen it, it is kept for good, as is all other code. So that a program that makes ever new texts cannot fill memory
//! that way, a text takes longer to get hot the more of them have been kept.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use shoreline_frontend_js::Dynamic;
use shoreline_frontend_js::feedback::FunctionId;

use super::globals::Globals;
use super::{Body, Code, ShapeId};
use crate::heap::{Stable, Tracer};
use crate::{Vm, tiering};

/// Roughly what a function costs outside the heap, and each of its instructions with its feedback.
const FUNCTION_FOOTPRINT: usize = 1024;
const INSTRUCTION_FOOTPRINT: usize = 64;
/// Each time that this many texts have been kept, new ones must run twice as long before they are compiled.
const TEXTS_PER_DOUBLING: usize = 64;

/// What the collector knows of a function's code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Life {
    Kept,
    Unmarked,
    Marked,
}

#[derive(Default)]
pub(crate) struct Codes {
    /// By the number of each function.
    table: Vec<Option<Rc<Code>>>,
    free: Vec<FunctionId>,
    /// The code that each text has been compiled to. This keeps none alive.
    pub(crate) evaluated: FxHashMap<(Dynamic, String), Stable<Code>>,
    /// The addresses of the texts of which some function is kept.
    kept_texts: FxHashSet<usize>,
}

impl Codes {
    pub(super) fn all(&self) -> impl Iterator<Item = &Code> {
        self.table.iter().flatten().map(Rc::as_ref)
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        self.all().filter(|code| code.life.get() == Life::Kept).for_each(|code| code.trace(tracer));
        if !tracer.is_whole() {
            self.table.iter().flatten().for_each(|code| tracer.code(Stable::to(code)));
        }
    }

    /// Frees the code that a collection has not reached, and the cells of the absent globals that only it named.
    pub(super) fn sweep(&mut self, globals: &mut Globals) {
        self.evaluated.retain(|_, code| code.life.get() != Life::Unmarked);
        for entry in &mut self.table {
            if let Some(code) = entry.take_if(|code| code.life.get() == Life::Unmarked) {
                self.free.push(code.id);
                code.script().iter().flat_map(|script| &script.globals).for_each(|&cell| globals.remove_user(cell));
            } else if let Some(code) = entry.as_ref().filter(|code| code.life.get() == Life::Marked) {
                code.life.set(Life::Unmarked);
            }
        }
        globals.sweep();
    }
}

impl Vm {
    /// Makes `code` last as long as the machine.
    pub(crate) fn keep(&mut self, code: Stable<Code>) {
        if code.life.replace(Life::Kept) != Life::Kept {
            self.objects.codes.kept_texts.extend(code.script().map(|script| script.template.source.0.as_ptr().addr()));
        }
    }

    /// Runs `allocate`, which may collect, with `code` as a root. Nothing else may refer to it yet.
    pub(crate) fn holding<T>(&mut self, code: Stable<Code>, allocate: impl FnOnce(&mut Vm) -> T) -> T {
        let life: Life = code.life.replace(Life::Kept);
        let result: T = allocate(self);
        code.life.set(life);
        result
    }

    /// New code is kept until it is released.
    pub(crate) fn add_code(&mut self, body: Body) -> Stable<Code> {
        let codes = &mut self.objects.codes;
        let id: FunctionId = codes.free.pop().unwrap_or_else(|| {
            codes.table.push(None);
            codes.table.len() as FunctionId - 1
        });
        let coroutine = if let Body::Script(script) = &body { script.template.coroutine } else { None };
        let (entries, life) = (tiering::Entries::new(matches!(body, Body::Native(_))), Life::Kept.into());
        let code = Code { entries, id, life, closure_shape: ShapeId::closure(coroutine), closures: 0.into(), body };
        Stable::to(codes.table[id as usize].insert(Rc::new(code)))
    }

    #[inline]
    pub(crate) fn code(&self, id: FunctionId) -> Stable<Code> {
        Stable::to(self.objects.codes.table[id as usize].as_ref().expect("a function whose number is held is alive"))
    }

    /// Leaves `code` and the functions within it to the collector. They hold `extra` bytes besides their own.
    pub(crate) fn release(&mut self, code: Stable<Code>, extra: usize) {
        self.heap.charge(extra);
        let doublings: usize = self.objects.codes.kept_texts.len() / TEXTS_PER_DOUBLING;
        let mut pending: Vec<Stable<Code>> = vec![code];
        while let Some(code) = pending.pop() {
            code.life.set(Life::Unmarked);
            if let Some(script) = code.script() {
                self.heap.charge(FUNCTION_FOOTPRINT + INSTRUCTION_FOOTPRINT * script.template.code.len());
                self.postpone_compilation(script, doublings.min(31) as u32);
                pending.extend(&script.children);
            }
        }
    }

    /// How many functions' code there is, builtins included.
    pub fn function_count(&self) -> usize {
        self.objects.codes.all().count()
    }
}
