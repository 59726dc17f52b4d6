//! Async generators, which answer their requests one at a time and in order.
//!
//! A request is a record of its promise, a record of how and with what it resumes, and the next request. A generator
//! is busy from when it takes one up until its list is empty, so a request that comes meanwhile only joins the list.

use shoreline_frontend_js::bytecode::Signal;

use super::coroutines::{Generator, after_await};
use crate::heap::Gc;
use crate::jobs::{Outcome, Promise, Record};
use crate::{JsResult, Value, Vm};

impl Vm {
    /// The `next`, `throw` or `return` of an async generator, which is to settle `promise`.
    pub(crate) fn request_of_generator(
        &mut self,
        generator: Gc<Generator>,
        signal: Signal,
        sent: Value,
        promise: Gc<Promise>,
    ) -> JsResult<()> {
        let resumption: Value = self.new_record([Value::int(signal as i32), sent, Value::HOLE]);
        let request: Value = self.new_record([promise.into(), resumption, Value::HOLE]);
        match generator.last_request.replace(request) {
            Value::HOLE => generator.first_request.set(request),
            last => Record::of(last).third.set(request),
        }
        if generator.has_flag(Generator::BUSY) { Ok(()) } else { self.serve(generator, None) }
    }

    /// Answers requests until none is left, or one must wait. `resumed` is how the first goes on, if it has waited.
    fn serve(&mut self, generator: Gc<Generator>, mut resumed: Option<(Signal, Value)>) -> JsResult<()> {
        generator.set_busy(true);
        while !generator.first_request.get().is_hole() {
            let [promise, resumption, _] = Record::fields(generator.first_request.get());
            let [signal, sent, _] = Record::fields(resumption);
            let asked: Signal = Signal::ALL[signal.as_int().unwrap_or_default() as usize];
            let stop: JsResult<(Signal, Value)> = match (resumed.take(), generator.body_for(asked)) {
                // What `return` is given is awaited first.
                (None, _) if asked == Signal::Return => match self.await_value(sent, returning, generator.into()) {
                    Ok(()) => return Ok(()),
                    Err(thrown) => {
                        resumed = Some((Signal::Throw, self.catch(thrown)?));
                        continue;
                    }
                },
                (resumed, body) => match (resumed.unwrap_or((asked, sent)), body) {
                    ((signal, sent), Some(body)) => self.run_body(body, signal, sent),
                    ((Signal::Throw, reason), None) => Err(self.throw(reason)),
                    ((Signal::Return, value), None) => Ok((Signal::Return, value)),
                    (_, None) => Ok((Signal::Return, Value::UNDEFINED)),
                },
            };
            if let Ok((Signal::Await, value)) = stop {
                match self.await_value(value, continuing, generator.into()) {
                    Ok(()) => return Ok(()),
                    Err(thrown) => resumed = Some((Signal::Throw, self.catch(thrown)?)),
                }
                continue;
            }
            self.answer(generator, promise, stop)?;
        }
        generator.set_busy(false);
        Ok(())
    }

    /// Removes the first request, and settles its `promise` by how the body has stopped.
    fn answer(&mut self, generator: Gc<Generator>, promise: Value, stop: JsResult<(Signal, Value)>) -> JsResult<()> {
        let next: Value = Record::of(generator.first_request.get()).third.get();
        generator.first_request.set(next);
        if next.is_hole() {
            generator.last_request.set(Value::HOLE);
        }
        let is_done: bool = !matches!(stop, Ok((Signal::Yield, _)));
        if is_done {
            generator.body.set(Value::UNDEFINED);
        }
        let result: JsResult = stop.map(|(_, value)| self.iterator_result(value, is_done));
        self.settle_promise(promise.downcast().expect("a request has a promise"), result)
    }
}

fn continuing(vm: &mut Vm, generator: Value, outcome: Outcome) -> JsResult<()> {
    vm.serve(generator.downcast().expect("it waits as itself"), Some(after_await(outcome)))
}

fn returning(vm: &mut Vm, generator: Value, outcome: Outcome) -> JsResult<()> {
    let resumed = outcome.map_or_else(|reason| (Signal::Throw, reason), |value| (Signal::Return, value));
    vm.serve(generator.downcast().expect("it waits as itself"), Some(resumed))
}
