//! Node's event loop: after each task the ticks, then the microtasks, then the rejections that nothing has handled.

use super::{Job, Promise};
use crate::heap::Gc;
use crate::{Error, JsResult, Value, Vm};

impl Vm {
    /// Runs until nothing is left to do.
    pub(crate) fn run_event_loop(&mut self) -> JsResult<()> {
        self.drain_queues()?;
        while self.run_task()? {}
        Ok(())
    }

    /// Runs one task and its jobs, if there is one.
    fn run_task(&mut self) -> JsResult<bool> {
        self.clear_kept_objects();
        let result: JsResult<()> = match (self.jobs.loads.pop_front(), self.jobs.next_task) {
            (Some(job), _) => self.run_job(job),
            (None, None) => return Ok(false),
            (None, Some(next_task)) => match self.call(next_task, Value::UNDEFINED, &[]) {
                Ok(Value::FALSE) => return Ok(false),
                result => result.map(drop),
            },
        };
        self.survive(result)?;
        self.drain_queues().map(|()| true)
    }

    fn run_job(&mut self, Job { run, data, outcome, origin }: Job) -> JsResult<()> {
        if let (Ok(value) | Err(value), true) = (outcome, outcome.is_err() || origin.is_some()) {
            self.remember_origin(value, origin);
        }
        run(self, data, outcome)
    }

    /// Emits `beforeExit`, for as long as that gives the loop more to do, and then `exit`.
    pub(crate) fn end_program(&mut self) -> JsResult<()> {
        loop {
            self.emit("beforeExit", [Value::int(self.exit_code()), Value::UNDEFINED])?;
            self.drain_queues()?;
            if !self.run_task()? {
                return self.emit_exit();
            }
            self.run_event_loop()?;
        }
    }

    /// Nothing is emitted after this, even if a listener calls `process.exit`.
    pub(crate) fn emit_exit(&mut self) -> JsResult<()> {
        let Some(emit) = self.jobs.emit.take() else { return Ok(()) };
        let arguments: [Value; 2] = [self.new_string("exit"), Value::int(self.exit_code())];
        self.call(emit, Value::UNDEFINED, &arguments).map(drop)
    }

    fn drain_queues(&mut self) -> JsResult<()> {
        loop {
            while let Some(tick) = self.jobs.ticks.pop_front() {
                let result = self.spreading(&[], tick, |vm, call| vm.call(call[0], Value::UNDEFINED, &call[1..]));
                self.survive(result.map(drop))?;
            }
            self.run_microtasks()?;
            if self.jobs.ticks.is_empty() {
                if self.jobs.rejected.is_empty() {
                    return Ok(());
                }
                while let Some(promise) = self.jobs.rejected.pop_front() {
                    self.report_if_unhandled(promise)?;
                }
            }
        }
    }

    fn run_microtasks(&mut self) -> JsResult<()> {
        while let Some(job) = self.jobs.microtasks.pop_front() {
            let result = self.run_job(job);
            self.survive(result)?;
            self.check_memory()?;
        }
        Ok(())
    }

    /// Gives an exception that has left the last frame to the program's listeners, if it has any.
    pub(crate) fn survive(&mut self, result: JsResult<()>) -> JsResult<()> {
        let (Err(thrown), Some(_)) = (result, self.jobs.emit) else { return result };
        let exception = self.catch(thrown)?;
        let (origin, event) = (self.origin_of(exception), self.new_string("uncaughtException"));
        if self.emit("uncaughtException", [exception, event])? {
            return Ok(());
        }
        Err(self.throw_from(exception, origin))
    }

    fn report_if_unhandled(&mut self, promise: Gc<Promise>) -> JsResult<()> {
        let Some(Err(reason)) = promise.outcome().filter(|_| !promise.is_handled()) else { return Ok(()) };
        let event = self.new_string("unhandledRejection");
        match self.emit("unhandledRejection", [reason, promise.into()]) {
            Ok(false) if !self.emit("uncaughtException", [reason, event])? => {}
            heard => return self.survive(heard.map(drop)),
        }
        let thrown = self.throw_from(reason, promise.origin());
        let mut error: Error = self.finish_unwinding(thrown);
        if let Error::Uncaught { exception, .. } = &mut error {
            exception.insert_str(0, "(in promise) ");
        }
        Err(self.stop(error))
    }

    /// Emits `event` on `process`, and tells whether anything listened.
    pub(crate) fn emit(&mut self, event: &str, [first, second]: [Value; 2]) -> JsResult<bool> {
        let Some(emit) = self.jobs.emit else { return Ok(false) };
        let event = self.new_string(event);
        Ok(self.call(emit, Value::UNDEFINED, &[event, first, second])?.is_truthy())
    }

    /// Runs the loop after a call of the host's has given `result`. If that is a promise, it must be fulfilled by then.
    pub(crate) fn wait_for(&mut self, result: Value, what: &str) -> JsResult<()> {
        let Some(promise) = result.downcast::<Promise>() else { return self.run_event_loop() };
        let rethrow = |vm: &mut Vm, _: Value, outcome: super::Outcome| {
            outcome.map(drop).map_err(|reason| vm.throw_from(reason, vm.origin_of(reason)))
        };
        self.when_settled(promise, rethrow, Value::UNDEFINED);
        // In Node such code runs within a microtask, so the others come before its ticks.
        self.run_microtasks()?;
        self.run_event_loop()?;
        match promise.outcome() {
            None => Err(self.stop(Error::Unsettled(what.into()))),
            Some(_) => Ok(()),
        }
    }

    /// Forgets the jobs of a program that has failed, so that they do not run with the host's next script.
    pub(crate) fn abandon_jobs(&mut self) {
        self.jobs.microtasks.clear();
        self.jobs.ticks.clear();
        self.jobs.loads.clear();
        self.jobs.rejected.clear();
        self.jobs.next_task = None;
    }
}
