//! `Promise.all`, `allSettled`, `any` and `race`.

use super::promise::capability_of;
use crate::jobs::Record;
use crate::objects::{Call, NativeFunction};
use crate::{JsResult, Value, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Combinator {
    All,
    AllSettled,
    Any,
    Race,
}

pub(super) fn combine(vm: &mut Vm, call: &Call, combinator: Combinator) -> JsResult {
    let [promise, resolve, reject] = capability_of(vm, call.this)?;
    if let Err(thrown) = subscribe(vm, call, combinator, [resolve, reject]) {
        let reason = vm.catch(thrown)?;
        vm.call(reject, Value::UNDEFINED, &[reason])?;
    }
    Ok(promise)
}

/// The handlers share a *tally*: a record of the results, how many are missing, and the function that gets them all.
/// Those of one element also share a record of the tally and the element's index, which the first to run takes.
fn subscribe(vm: &mut Vm, call: &Call, combinator: Combinator, [resolve, reject]: [Value; 2]) -> JsResult<()> {
    let make_promise = vm.get_keyed(call.this, vm.names().resolve)?;
    if !make_promise.is_function() {
        return Err(vm.type_error("Promise resolve or reject function is not callable"));
    }
    let results = vm.new_array(&[]);
    let finish: Value = if combinator == Combinator::Any { reject } else { resolve };
    let tally = vm.new_record([results.into(), Value::int(1), finish]);
    vm.iterate(call.argument(0), |vm, item| {
        let promise = vm.call(make_promise, call.this, &[item])?;
        let element = vm.new_record([tally, results.len().into(), Value::UNDEFINED]);
        if combinator != Combinator::Race {
            vm.push(results, Value::UNDEFINED)?;
            count(tally, 1);
        }
        let mut handler = |run: NativeFunction| vm.anonymous_builtin(1, run, element);
        let handlers: [Value; 2] = match combinator {
            Combinator::All => [handler(|vm, call| gather(vm, call, call.argument(0))), reject],
            Combinator::AllSettled => [
                handler(|vm, call| gather_status(vm, call, "fulfilled", "value")),
                handler(|vm, call| gather_status(vm, call, "rejected", "reason")),
            ],
            Combinator::Any => [resolve, handler(gather_reason)],
            Combinator::Race => [resolve, reject],
        };
        vm.call_method(promise, vm.names().then, &handlers).map(drop)
    })?;
    match combinator {
        _ if combinator == Combinator::Race || count(tally, -1) != 0 => Ok(()),
        Combinator::Any => {
            let error = all_rejected(vm, results.into());
            Err(vm.throw(error))
        }
        _ => vm.call(resolve, Value::UNDEFINED, &[results.into()]).map(drop),
    }
}

/// Changes how many results are missing, and gives the new count.
fn count(tally: Value, change: i32) -> i32 {
    let tally = Record::of(tally);
    let missing: i32 = tally.second.get().as_int().expect("it is a count") + change;
    tally.second.set(Value::int(missing));
    missing
}

/// Stores an element's result, unless it has one. After the last, gives them all, and the function that gets them.
fn store(element: Value, result: Value) -> Option<(Value, Value)> {
    let element = Record::of(element);
    let (tally, index) = (element.first.get(), element.second.replace(Value::UNDEFINED).as_int()?);
    let [results, _, finish] = Record::fields(tally);
    results.as_dense().expect("no program has seen it yet").items()[index as usize].set(result);
    (count(tally, -1) == 0).then_some((results, finish))
}

fn gather(vm: &mut Vm, call: &Call, result: Value) -> JsResult {
    let Some((results, resolve)) = store(call.data(), result) else { return Ok(Value::UNDEFINED) };
    vm.call(resolve, Value::UNDEFINED, &[results])
}

fn gather_status(vm: &mut Vm, call: &Call, status: &str, name: &str) -> JsResult {
    let members = [(vm.key("status"), vm.key(status).raw()), (vm.key(name), call.argument(0))];
    let result = vm.object_with(&members);
    gather(vm, call, result.into())
}

fn gather_reason(vm: &mut Vm, call: &Call) -> JsResult {
    let Some((reasons, reject)) = store(call.data(), call.argument(0)) else { return Ok(Value::UNDEFINED) };
    let (origin, error) = (vm.origin_of(call.argument(0)), all_rejected(vm, reasons));
    vm.remember_origin(error, origin);
    vm.call(reject, Value::UNDEFINED, &[error])
}

fn all_rejected(vm: &mut Vm, reasons: Value) -> Value {
    vm.new_aggregate_error(reasons, "All promises were rejected")
}
