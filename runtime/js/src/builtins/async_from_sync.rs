//! The async iterator that stands in for an ordinary one, and awaits each of its values. No program sees it.

use shoreline_frontend_js::bytecode::Signal;
use shoreline_frontend_js::layout::Kind;

use super::{Methods, Namespace};
use crate::heap::Gc;
use crate::jobs::{Outcome, Promise, Record};
use crate::objects::Call;
use crate::{JsResult, Value, Vm};

const METHODS: Methods = &[
    ("next", 1, |vm, call| request(vm, call, Signal::Next)),
    ("return", 1, |vm, call| request(vm, call, Signal::Return)),
    ("throw", 1, |vm, call| request(vm, call, Signal::Throw)),
];

pub(super) fn install(vm: &mut Vm) {
    let prototype = Namespace::new(vm.object_inheriting(None), "AsyncFromSyncIterator");
    prototype.methods(vm, METHODS);
    vm.realm.intrinsics.coroutines.async_from_sync_prototype = prototype.object.into();
}

impl Vm {
    /// What `for await` and an async `yield*` go over.
    pub(crate) fn get_async_iterator(&mut self, source: Value) -> JsResult {
        let method: Value = self.get_keyed(source, self.names().async_iterator)?;
        if !method.is_nullish() {
            return self.iterator_from(source, method);
        }
        let iterator: Value = self.get_iterator(source)?;
        let next: Value = self.get_keyed(iterator, self.names().next)?;
        let record: Value = self.new_record([iterator, next, Value::HOLE]);
        let prototype = self.intrinsics().coroutines.async_from_sync_prototype.as_object();
        Ok(self.wrap(prototype, Kind::Wrapper, record).into())
    }
}

fn request(vm: &mut Vm, call: &Call, signal: Signal) -> JsResult {
    let promise = vm.new_promise();
    if let Err(thrown) = forward(vm, call, signal, promise) {
        vm.settle_promise(promise, Err(thrown))?;
    }
    Ok(promise.into())
}

/// Passes the request to the iterator, and arranges for `promise` to be settled, unless it throws.
fn forward(vm: &mut Vm, call: &Call, signal: Signal, promise: Gc<Promise>) -> JsResult<()> {
    let [iterator, next, _] = Record::fields(call.primitive_this());
    let method: Value = match signal {
        Signal::Return => vm.get_keyed(iterator, vm.names().return_)?,
        Signal::Throw => vm.get_keyed(iterator, vm.names().throw)?,
        _ => next,
    };
    if method.is_nullish() && signal == Signal::Return {
        let result: Value = vm.iterator_result(call.argument(0), true);
        return vm.resolve_promise(promise, result);
    }
    if method.is_nullish() && signal == Signal::Throw {
        vm.close_iteration([iterator, Value::NULL], false)?;
        return Err(vm.type_error("The iterator does not provide a 'throw' method"));
    }
    let result: Value = vm.call(method, iterator, call.arguments)?;
    if !result.is_object() {
        return Err(vm.type_error("Iterator result is not an object"));
    }
    let is_done: bool = vm.get_keyed(result, vm.names().done)?.is_truthy();
    let value: Value = vm.get_keyed(result, vm.names().value)?;
    let open: Value = if is_done || signal == Signal::Return { Value::UNDEFINED } else { iterator };
    let waiting: Value = vm.new_record([promise.into(), is_done.into(), open]);
    vm.await_value(value, finish, waiting).or_else(|thrown| {
        let reason: Value = vm.catch(thrown)?;
        finish(vm, waiting, Err(reason))
    })
}

/// A value that is rejected closes the iterator, if that is still open.
fn finish(vm: &mut Vm, waiting: Value, outcome: Outcome) -> JsResult<()> {
    let [promise, is_done, open] = Record::fields(waiting);
    let promise: Gc<Promise> = promise.downcast().expect("it was put there");
    match outcome {
        Ok(value) => {
            let result: Value = vm.iterator_result(value, is_done.is_truthy());
            vm.resolve_promise(promise, result)
        }
        Err(reason) => {
            if open.is_object() {
                vm.close_iteration([open, Value::NULL], true)?;
            }
            vm.reject_promise(promise, reason);
            Ok(())
        }
    }
}
