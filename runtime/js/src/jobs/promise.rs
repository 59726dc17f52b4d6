//! Promises as the machine sees them: making, settling and awaiting them.

use shoreline_frontend_js::bytecode::Pc;
use shoreline_frontend_js::layout::Kind;

use super::{Continuation, Job, Outcome};
use crate::call_stack::Site;
use crate::heap::{Gc, Header, cell_type};
use crate::objects::{Object, ShapeId};
use crate::{JsResult, Value, Vm};

cell_type! {
    Promise: Object, Kind::Promise, {
        /// The data of the first that waits, and later the outcome.
        value: Value,
        /// The number of the first continuation that waits, or the hole.
        first: Value,
        /// The hole, or the last of the others that wait: a record of a number, its data, and the one before.
        others: Value,
        /// Where it was rejected: the function and the instruction, or holes.
        function: Value,
        pc: Value,
    }
}

cell_type! {
    /// Three values that no program sees.
    Record: Header, Kind::Record, {
        pub(crate) first: Value,
        pub(crate) second: Value,
        pub(crate) third: Value,
    }
}

impl Record {
    /// The cell that [`Vm::new_record`] gave.
    pub(crate) fn of(record: Value) -> Gc<Record> {
        record.downcast().expect("it was made a record")
    }

    pub(crate) fn fields(record: Value) -> [Value; 3] {
        let record = Self::of(record);
        [record.first.get(), record.second.get(), record.third.get()]
    }
}

impl Promise {
    const FULFILLED: u8 = 1;
    const REJECTED: u8 = 2;
    const HANDLED: u8 = 4;

    /// `None` while it is pending.
    pub(crate) fn outcome(&self) -> Option<Outcome> {
        match self.flags() & !Self::HANDLED {
            Self::FULFILLED => Some(Ok(self.value.get())),
            Self::REJECTED => Some(Err(self.value.get())),
            _ => None,
        }
    }

    pub(super) fn is_handled(&self) -> bool {
        self.has_flag(Self::HANDLED)
    }

    /// Keeps its rejection from being reported.
    pub(crate) fn mark_handled(&self) {
        self.set_flags(self.flags() | Self::HANDLED);
    }

    pub(crate) fn origin(&self) -> Option<Site> {
        Some(Site { function: self.function.get().as_int()? as u32, pc: Pc(self.pc.get().as_int()? as u32) })
    }
}

impl Vm {
    pub(crate) fn new_record(&mut self, [first, second, third]: [Value; 3]) -> Value {
        let record: Gc<Record> = self.allocate(ShapeId::INTERNAL, Kind::Record);
        record.first.set(first);
        record.second.set(second);
        record.third.set(third);
        record.into()
    }

    pub(crate) fn new_promise(&mut self) -> Gc<Promise> {
        self.special_object(self.intrinsics().promise_prototype.as_object(), Kind::Promise)
    }

    /// What the standard's resolve functions do, the first time. It fails only if the program is being stopped.
    pub(crate) fn resolve_promise(&mut self, promise: Gc<Promise>, value: Value) -> JsResult<()> {
        let then: JsResult = match value {
            _ if !value.is_object() => Ok(Value::UNDEFINED),
            _ if value == promise.into() => Err(self.type_error("Chaining cycle detected for promise #<Promise>")),
            _ => self.get_keyed(value, self.names().then),
        };
        match then {
            Ok(then) if then.is_function() => {
                let adoption = self.new_record([promise.into(), then, Value::UNDEFINED]);
                self.jobs.enqueue(crate::builtins::adopt_thenable, adoption, value);
            }
            Ok(_) => self.settle(promise, Ok(value)),
            Err(thrown) => {
                let reason = self.catch(thrown)?;
                self.reject_promise(promise, reason);
            }
        }
        Ok(())
    }

    /// If `reason` has just been caught, or is that of the running job, its origin becomes the promise's.
    pub(crate) fn reject_promise(&mut self, promise: Gc<Promise>, reason: Value) {
        if let Some(origin) = self.origin_of(reason).or_else(|| self.current_site()) {
            promise.function.set(Value::int(origin.function as i32));
            promise.pc.set(Value::int(origin.pc.0 as i32));
        }
        if !promise.is_handled() && !self.jobs.ignores_rejections {
            self.jobs.note_rejection(promise);
        }
        self.settle(promise, Err(reason));
    }

    /// Resolves with what was returned, or rejects with what was thrown.
    pub(crate) fn settle_promise(&mut self, promise: Gc<Promise>, result: JsResult) -> JsResult<()> {
        match result {
            Ok(value) => self.resolve_promise(promise, value),
            Err(thrown) => self.catch(thrown).map(|reason| self.reject_promise(promise, reason)),
        }
    }

    fn settle(&mut self, promise: Gc<Promise>, outcome: Outcome) {
        debug_assert!(promise.outcome().is_none());
        promise.set_flags(promise.flags() | if outcome.is_ok() { Promise::FULFILLED } else { Promise::REJECTED });
        let (Ok(value) | Err(value)) = outcome;
        let (data, origin) = (promise.value.replace(value), promise.origin());
        let Some(first) = promise.first.get().as_int() else { return };
        let (queue, continuations) = (&mut self.jobs.microtasks, &self.jobs.continuations);
        queue.push_back(Job { run: continuations[first as usize], data, outcome, origin });

        let (mut next, mut start) = (promise.others.replace(Value::HOLE), queue.len());
        while !next.is_hole() {
            let [number, data, before] = Record::fields(next);
            let run: Continuation = continuations[number.as_int().expect("it is a position") as usize];
            queue.push_back(Job { run, data, outcome, origin });
            next = before;
        }
        // They were listed from the last to the first.
        let mut end: usize = queue.len();
        while start + 1 < end {
            end -= 1;
            queue.swap(start, end);
            start += 1;
        }
    }

    /// `PerformPromiseThen`, without a second promise.
    pub(crate) fn when_settled(&mut self, promise: Gc<Promise>, run: Continuation, data: Value) {
        promise.mark_handled();
        if let Some(outcome) = promise.outcome() {
            return self.jobs.microtasks.push_back(Job { run, data, outcome, origin: promise.origin() });
        }
        let number = self.jobs.number_of(run);
        if promise.first.get().is_hole() {
            promise.first.set(number);
            promise.value.set(data);
        } else {
            promise.others.set(self.new_record([number, data, promise.others.get()]));
        }
    }

    /// `PromiseResolve`, for `Promise` itself.
    pub(crate) fn promise_resolve(&mut self, value: Value) -> JsResult<Gc<Promise>> {
        if let Some(promise) = value.downcast::<Promise>()
            && self.get_keyed(value, self.names().constructor)? == self.intrinsics().promise_constructor
        {
            return Ok(promise);
        }
        let promise = self.new_promise();
        self.resolve_promise(promise, value).map(|()| promise)
    }

    /// `Await`. What this throws is thrown at the `await`.
    pub(crate) fn await_value(&mut self, value: Value, run: Continuation, data: Value) -> JsResult<()> {
        if value.is_object() {
            let promise = self.promise_resolve(value)?;
            self.when_settled(promise, run, data);
        } else {
            self.jobs.enqueue(run, data, value);
        }
        Ok(())
    }
}
