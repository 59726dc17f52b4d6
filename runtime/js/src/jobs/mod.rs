//! What runs later: promises, the queues of jobs, and the event loop that empties them.
//!
//! Whatever waits for a promise is a Rust function and one value, so `await` needs neither closures nor a second
//! promise. `then` is one such function, whose value holds the program's handlers.

mod event_loop;
mod promise;

use std::collections::VecDeque;

pub(crate) use promise::{Promise, Record};

use crate::call_stack::Site;
use crate::heap::{Gc, Tracer};
use crate::{JsResult, Value, Vm};

/// What a promise is fulfilled with, or rejected with.
pub(crate) type Outcome = Result<Value, Value>;

/// Goes on with `data` once there is an outcome. What it throws is an uncaught exception.
pub(crate) type Continuation = fn(&mut Vm, Value, Outcome) -> JsResult<()>;

struct Job {
    run: Continuation,
    data: Value,
    outcome: Outcome,
    /// Where a rejection began.
    origin: Option<Site>,
}

/// The part of the machine that holds what is still to run.
#[derive(Default)]
pub(crate) struct Jobs {
    microtasks: VecDeque<Job>,
    /// Those of `process.nextTick`: arrays of a function and its arguments.
    ticks: VecDeque<Value>,
    /// Those of `import()`. Each is a task of its own, since Node reads files in the background.
    loads: VecDeque<Job>,
    /// Promises that had no handler when they were rejected.
    rejected: VecDeque<Gc<Promise>>,
    ignores_rejections: bool,
    /// Every continuation that has waited. A promise names one by its position, which the collector takes for a number.
    continuations: Vec<Continuation>,
    /// Runs the next timer or immediate, and tells whether there was one. Absent until a program uses timers.
    next_task: Option<Value>,
    /// Emits an event on `process`, and tells whether anything listened. Absent until a program may have listeners.
    emit: Option<Value>,
}

impl Jobs {
    pub(crate) fn new(ignores_rejections: bool) -> Self {
        Self { ignores_rejections, ..Self::default() }
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        for job in self.microtasks.iter().chain(&self.loads) {
            let (Ok(value) | Err(value)) = job.outcome;
            tracer.values([job.data, value]);
        }
        tracer.values(self.ticks.iter().copied().chain(self.next_task).chain(self.emit));
        tracer.values(self.rejected.iter().map(|promise| promise.value()));
    }

    pub(crate) fn enqueue(&mut self, run: Continuation, data: Value, value: Value) {
        self.microtasks.push_back(Job { run, data, outcome: Ok(value), origin: None });
    }

    /// The job may ask for the origin of `request`, which is `site`.
    pub(crate) fn enqueue_load(&mut self, run: Continuation, data: Value, request: Value, site: Option<Site>) {
        self.loads.push_back(Job { run, data, outcome: Ok(request), origin: site });
    }

    /// `call` is an array of a function and its arguments.
    pub(crate) fn enqueue_tick(&mut self, call: Value) {
        self.ticks.push_back(call);
    }

    pub(crate) fn take_tasks_from(&mut self, next_task: Value) {
        self.next_task = Some(next_task);
    }

    pub(crate) fn emit_through(&mut self, emit: Value) {
        self.emit = Some(emit);
    }

    fn number_of(&mut self, continuation: Continuation) -> Value {
        let known = self.continuations.iter().position(|&known| std::ptr::fn_addr_eq(known, continuation));
        Value::from(known.unwrap_or_else(|| {
            self.continuations.push(continuation);
            self.continuations.len() - 1
        }))
    }

    /// Most are handled a moment later. Dropping those whenever the list is full keeps it short in a long run of jobs.
    fn note_rejection(&mut self, promise: Gc<Promise>) {
        if self.rejected.len() == self.rejected.capacity() {
            self.rejected.retain(|promise| !promise.is_handled());
            self.rejected.reserve(self.rejected.len());
        }
        self.rejected.push_back(promise);
    }
}
