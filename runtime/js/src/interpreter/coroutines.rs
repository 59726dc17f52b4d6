//! Running generators and async functions, by calling their bodies.
//!
//! A body is an ordinary closure, and its scope is the frame that `bytecode::frame_slot` describes.

use std::cell::Cell;

use shoreline_frontend_js::bytecode::{Coroutine, Signal, frame_slot};
use shoreline_frontend_js::layout::Kind;

use super::variable;
use crate::heap::{Gc, cell_type};
use crate::jobs::{Outcome, Promise};
use crate::objects::{Function, Object};
use crate::{JsResult, Value, Vm};

cell_type! {
    Generator: Object, Kind::Generator | Kind::AsyncGenerator, {
        /// The closure of its body, or `undefined` once it is done.
        pub(super) body: Value,
        /// The requests that an async one has yet to answer, as a list.
        pub(super) first_request: Value,
        pub(super) last_request: Value,
    }
}

impl Generator {
    /// Flag: its body has been entered.
    pub(super) const STARTED: u8 = 1;
    /// Flag: it is running or, if it is async, waiting.
    pub(super) const BUSY: u8 = 2;

    pub(super) fn set_busy(&self, is_busy: bool) {
        self.set_flags(if is_busy { self.flags() | Self::BUSY } else { self.flags() & !Self::BUSY });
    }

    /// The body to resume with `signal`, unless there is nothing left to run.
    pub(super) fn body_for(&self, signal: Signal) -> Option<Gc<Function>> {
        if signal != Signal::Next && !self.has_flag(Self::STARTED) {
            self.body.set(Value::UNDEFINED);
        }
        self.set_flags(self.flags() | Self::STARTED);
        self.body.get().as_function()
    }
}

/// What a generator does when it is resumed.
pub(crate) enum Step {
    Yields(Value),
    /// With the result object of another iterator.
    Delegates(Value),
    Returns(Value),
}

fn slot<'a>(body: Gc<Function>, index: u32) -> &'a Cell<Value> {
    variable(body.scope.get(), 0, index)
}

/// How to resume from an `await` of something with this outcome.
pub(super) fn after_await(outcome: Outcome) -> (Signal, Value) {
    outcome.map_or_else(|reason| (Signal::Throw, reason), |value| (Signal::Next, value))
}

impl Vm {
    /// What a call of a generator or of an async function gives.
    pub(super) fn start_coroutine(&mut self, coroutine: Coroutine, body: Value, prototype: Value) -> JsResult {
        let intrinsics = &self.intrinsics().coroutines;
        let (kind, default) = match coroutine {
            Coroutine::Generator => (Kind::Generator, intrinsics.generator_prototype),
            Coroutine::AsyncGenerator => (Kind::AsyncGenerator, intrinsics.async_generator_prototype),
            Coroutine::Async => {
                let (body, promise) = (body.as_function().expect("it has just been made"), self.new_promise());
                slot(body, frame_slot::PROMISE).set(promise.into());
                return continue_async_function(self, body.into(), Ok(Value::UNDEFINED)).map(|()| promise.into());
            }
        };
        let generator: Gc<Generator> = self.special_object(prototype.as_object().or(default.as_object()), kind);
        generator.body.set(body);
        Ok(generator.into())
    }

    /// Runs `body` until it stops, and tells why and with what. If it has finished, that is [`Signal::Return`].
    #[inline]
    pub(super) fn run_body(&mut self, body: Gc<Function>, signal: Signal, sent: Value) -> JsResult<(Signal, Value)> {
        slot(body, frame_slot::SIGNAL).set(Value::int(signal as i32));
        slot(body, frame_slot::SENT).set(sent);
        let value: Value = self.call_back(body.into(), Value::UNDEFINED, &[])?;
        let left: usize = slot(body, frame_slot::SIGNAL).get().as_int().unwrap_or_default() as usize;
        Ok((Signal::ALL[left.max(Signal::Return as usize)], value))
    }

    /// The `next`, `throw` or `return` of a generator that is not async.
    #[inline]
    pub(crate) fn resume_generator(&mut self, generator: Gc<Generator>, signal: Signal, sent: Value) -> JsResult<Step> {
        if generator.has_flag(Generator::BUSY) {
            return Err(self.type_error("Generator is already running"));
        }
        let Some(body) = generator.body_for(signal) else {
            return match signal {
                Signal::Throw => Err(self.throw(sent)),
                Signal::Return => Ok(Step::Returns(sent)),
                _ => Ok(Step::Returns(Value::UNDEFINED)),
            };
        };
        generator.set_busy(true);
        let outcome = self.run_body(body, signal, sent);
        generator.set_busy(false);
        match outcome {
            Ok((Signal::Yield, value)) => Ok(Step::Yields(value)),
            Ok((Signal::Delegate, result)) => Ok(Step::Delegates(result)),
            _ => {
                generator.body.set(Value::UNDEFINED);
                outcome.map(|(_, value)| Step::Returns(value))
            }
        }
    }
}

fn continue_async_function(vm: &mut Vm, body: Value, mut outcome: Outcome) -> JsResult<()> {
    let body: Gc<Function> = body.as_function().expect("an async function waits as its body");
    loop {
        let (signal, sent) = after_await(outcome);
        match vm.run_body(body, signal, sent) {
            Ok((Signal::Await, value)) => match vm.await_value(value, continue_async_function, body.into()) {
                Ok(()) => return Ok(()),
                Err(thrown) => outcome = Err(vm.catch(thrown)?),
            },
            finished => {
                let promise: Gc<Promise> = slot(body, frame_slot::PROMISE).get().downcast().expect("set at the start");
                return vm.settle_promise(promise, finished.map(|(_, value)| value));
            }
        }
    }
}
