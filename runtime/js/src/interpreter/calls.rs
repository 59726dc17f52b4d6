//! What call sites record of their targets.

use std::cell::Cell;

use shoreline_frontend_js::feedback::{CallFeedback, CallTarget, Seen};

use super::POLYMORPHISM;
use super::operators::record;
use crate::heap::{Gc, Stable, Tracer};
use crate::objects::{Code, Function};
use crate::{JsResult, Value, Vm};

#[derive(Clone, Copy, Default)]
struct Target {
    code: Option<Stable<Code>>,
    /// The only closure of that code that was seen.
    exact: Option<Gc<Function>>,
}

impl Target {
    #[inline(always)]
    fn covers(self, function: Gc<Function>) -> bool {
        self.exact.map_or_else(|| self.code == Some(function.code()), |exact| exact == function)
    }

    /// Takes `function` in, unless this target is for other code.
    fn absorb(target: &Cell<Self>, function: Gc<Function>) -> bool {
        match target.get() {
            Self { code: None, .. } => target.set(Self { code: Some(function.code()), exact: Some(function) }),
            known if known.code != Some(function.code()) => return false,
            known => target.set(Self { exact: known.exact.filter(|&exact| exact == function), ..known }),
        }
        true
    }

    fn feedback(self) -> Option<CallTarget> {
        let any = CallTarget::AnyClosure(self.code?.id);
        Some(self.exact.map_or(any, |function| CallTarget::Exact(function.value().bits())))
    }
}

#[derive(Default)]
pub struct CallCache {
    count: Cell<u32>,
    generic: Cell<bool>,
    forwards_variously: Cell<bool>,
    arguments: Cell<Seen>,
    results: Cell<Seen>,
    targets: [Cell<Target>; POLYMORPHISM],
    /// The receiver of a builtin, such as `call` or `apply`, that was called on a function.
    forwarded: Cell<Target>,
}

impl CallCache {
    #[inline(always)]
    pub fn record(&self, callee: Value) {
        self.count.set(self.count.get().saturating_add(1));
        match callee.as_function() {
            Some(function) if self.targets[0].get().covers(function) => {}
            function => self.record_other(function),
        }
    }

    #[inline(never)]
    fn record_other(&self, function: Option<Gc<Function>>) {
        if !function.is_some_and(|function| self.targets.iter().any(|target| Target::absorb(target, function))) {
            self.generic.set(true);
        }
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = Value> {
        self.targets.iter().chain([&self.forwarded]).filter_map(|target| target.get().exact).map(Gc::value)
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.functions());
        let targets = self.targets.iter().chain([&self.forwarded]);
        targets.filter_map(|target| target.get().code).for_each(|code| tracer.code(code));
    }

    pub(super) fn feedback(&self) -> CallFeedback {
        CallFeedback {
            count: self.count.get(),
            targets: self.targets.iter().filter_map(|target| target.get().feedback()).collect(),
            generic: self.generic.get(),
            forwarded: self.forwarded.get().feedback().filter(|_| !self.forwards_variously.get()),
            arguments: self.arguments.get(),
            results: self.results.get(),
        }
    }
}

impl Vm {
    #[inline(always)]
    pub(super) fn call_recording(
        &mut self,
        cache: &CallCache,
        callee: Gc<Function>,
        this: Value,
        arguments: &[Value],
    ) -> JsResult {
        cache.record(callee.into());
        if callee.code().script().is_some() {
            return self.invoke(callee, this, arguments, Value::UNDEFINED);
        }
        self.call_native_recording(cache, callee, this, arguments)
    }

    #[inline(never)]
    fn call_native_recording(
        &mut self,
        cache: &CallCache,
        callee: Gc<Function>,
        this: Value,
        arguments: &[Value],
    ) -> JsResult {
        if !this.as_function().is_some_and(|forwarded| Target::absorb(&cache.forwarded, forwarded)) {
            cache.forwards_variously.set(true);
        }
        for &argument in arguments {
            record(&cache.arguments, argument);
        }
        Ok(record(&cache.results, self.invoke(callee, this, arguments, Value::UNDEFINED)?))
    }
}
