//! `Promise`, and `queueMicrotask`.
//!
//! A *capability* is what settles a new promise: a record of the promise and its two functions; or, where no program
//! can tell the difference, the bare promise.

use shoreline_frontend_js::layout::Kind;

use super::promise_combinators::{Combinator, combine};
use super::{Class, Methods, Namespace};
use crate::heap::Gc;
use crate::jobs::{Outcome, Promise, Record};
use crate::objects::{Call, NativeFunction};
use crate::{JsResult, Value, Vm};

const STATICS: Methods = &[
    ("all", 1, |vm, call| combine(vm, call, Combinator::All)),
    ("allSettled", 1, |vm, call| combine(vm, call, Combinator::AllSettled)),
    ("any", 1, |vm, call| combine(vm, call, Combinator::Any)),
    ("resolve", 1, |vm, call| {
        call.receiver(vm, call.this.as_object())?;
        resolved_by(vm, call.this, call.argument(0))
    }),
    ("withResolvers", 0, |vm, call| {
        let [promise, resolve, reject] = capability_of(vm, call.this)?;
        let members = [(vm.key("promise"), promise), (vm.names().resolve, resolve), (vm.key("reject"), reject)];
        Ok(vm.object_with(&members).into())
    }),
    ("race", 1, |vm, call| combine(vm, call, Combinator::Race)),
    ("reject", 1, |vm, call| {
        let capability = new_capability(vm, call.this)?;
        vm.forget_origin_of_primitive();
        deliver(vm, capability, Err(call.argument(0))).map(|()| promise_of(capability))
    }),
];

const METHODS: Methods = &[
    ("then", 2, then),
    ("catch", 1, |vm, call| vm.call_method(call.this, vm.names().then, &[Value::UNDEFINED, call.argument(0)])),
    ("finally", 1, finally),
];

pub(super) fn install(vm: &mut Vm) {
    let class = Class::define(vm, "Promise", 1, construct);
    vm.realm.intrinsics.promise_constructor = class.constructor.object.into();
    vm.realm.intrinsics.promise_prototype = class.prototype.object.into();
    class.constructor.methods(vm, STATICS);
    class.constructor.species(vm);
    class.prototype.methods(vm, METHODS);
    class.prototype.tag(vm, "Promise");
    vm.realm.intrinsics.promise_then = class.prototype.get(vm, "then");

    Namespace::global(vm).method(vm, "queueMicrotask", 1, |vm, call| {
        let callback = call.function(vm, 0)?;
        let run = |vm: &mut Vm, callback: Value, _: Outcome| vm.call(callback, Value::UNDEFINED, &[]).map(drop);
        vm.jobs.enqueue(run, callback, Value::UNDEFINED);
        Ok(Value::UNDEFINED)
    });
}

impl Vm {
    /// A builtin without a name, which reads `data` as [`Call::data`].
    pub(super) fn anonymous_builtin(&mut self, length: u16, run: NativeFunction, data: Value) -> Value {
        let key: (usize, u16) = (run as usize, length);
        let code = self.realm.anonymous.get(&key).copied().unwrap_or_else(|| {
            let code = Namespace::global(self).function(self, "", length, run, false).code();
            self.realm.anonymous.insert(key, code);
            code
        });
        self.new_closure(code, data).into()
    }
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    if call.new_target.is_undefined() {
        return Err(vm.type_error("Promise constructor cannot be invoked without 'new'"));
    }
    let executor = call.argument(0);
    if !executor.is_function() {
        let executor = vm.describe(executor);
        return Err(vm.type_error(format_args!("Promise resolver {executor} is not a function")));
    }
    let prototype = call.instance_prototype(vm)?;
    let promise: Gc<Promise> = vm.special_object(prototype, Kind::Promise);
    let state = unresolved(vm, promise);
    settle_by(vm, state, executor, Value::UNDEFINED).map(|()| promise.into())
}

/// What a pair of resolving functions share: the promise, until one of them is called.
fn unresolved(vm: &mut Vm, promise: Gc<Promise>) -> Value {
    vm.new_record([promise.into(), Value::UNDEFINED, Value::UNDEFINED])
}

fn take_promise(state: Value) -> Option<Gc<Promise>> {
    Record::of(state).first.replace(Value::UNDEFINED).downcast()
}

fn resolving_functions(vm: &mut Vm, state: Value) -> [Value; 2] {
    let resolve: NativeFunction = |vm, call| {
        take_promise(call.data()).map_or(Ok(()), |promise| vm.resolve_promise(promise, call.argument(0)))?;
        Ok(Value::UNDEFINED)
    };
    let reject: NativeFunction = |vm, call| {
        if let Some(promise) = take_promise(call.data()) {
            vm.forget_origin_of_primitive();
            vm.reject_promise(promise, call.argument(0));
        }
        Ok(Value::UNDEFINED)
    };
    [resolve, reject].map(|run| vm.anonymous_builtin(1, run, state))
}

/// Calls `function` with resolving functions, and rejects with what it throws.
fn settle_by(vm: &mut Vm, state: Value, function: Value, this: Value) -> JsResult<()> {
    let functions = resolving_functions(vm, state);
    if let Err(thrown) = vm.call(function, this, &functions) {
        let reason = vm.catch(thrown)?;
        take_promise(state).into_iter().for_each(|promise| vm.reject_promise(promise, reason));
    }
    Ok(())
}

/// The job that makes a promise follow a thenable. `adoption` is a record of the promise and the thenable's `then`.
pub(crate) fn adopt_thenable(vm: &mut Vm, adoption: Value, thenable: Outcome) -> JsResult<()> {
    let ([promise, then, _], Ok(thenable) | Err(thenable)) = (Record::fields(adoption), thenable);
    let Some(source) = thenable.downcast::<Promise>().filter(|_| then == vm.intrinsics().promise_then) else {
        return settle_by(vm, adoption, then, thenable);
    };
    // The standard `then` would show its arguments to nobody, and its result only to another species.
    let attached = species(vm, thenable).and_then(|constructor| {
        if constructor == vm.intrinsics().promise_constructor {
            vm.when_settled(source, deliver, promise);
            return Ok(Value::UNDEFINED);
        }
        let handlers = resolving_functions(vm, adoption);
        attach(vm, source, constructor, handlers)
    });
    attached.map(drop).or_else(|thrown| vm.catch(thrown).and_then(|reason| deliver(vm, promise, Err(reason))))
}

/// `NewPromiseCapability`: a promise of `constructor`, and its functions that resolve and reject.
pub(super) fn capability_of(vm: &mut Vm, constructor: Value) -> JsResult<[Value; 3]> {
    if constructor == vm.intrinsics().promise_constructor {
        let promise = vm.new_promise();
        let state = unresolved(vm, promise);
        let [resolve, reject] = resolving_functions(vm, state);
        return Ok([promise.into(), resolve, reject]);
    }
    let receive: NativeFunction = |vm, call| {
        let functions = Record::of(call.data());
        if !functions.first.get().is_undefined() || !functions.second.get().is_undefined() {
            return Err(vm.type_error("Promise executor has already been invoked with non-undefined arguments"));
        }
        functions.first.set(call.argument(0));
        functions.second.set(call.argument(1));
        Ok(Value::UNDEFINED)
    };
    let functions = vm.new_record([Value::UNDEFINED; 3]);
    let executor = vm.anonymous_builtin(2, receive, functions);
    let promise = vm.construct(constructor, &[executor], constructor)?;
    let [resolve, reject, _] = Record::fields(functions);
    if !resolve.is_function() || !reject.is_function() {
        return Err(vm.type_error("Promise resolve or reject function is not callable"));
    }
    Ok([promise, resolve, reject])
}

fn new_capability(vm: &mut Vm, constructor: Value) -> JsResult {
    if constructor == vm.intrinsics().promise_constructor {
        return Ok(vm.new_promise().into());
    }
    capability_of(vm, constructor).map(|parts| vm.new_record(parts))
}

fn promise_of(capability: Value) -> Value {
    capability.downcast::<Record>().map_or(capability, |record| record.first.get())
}

/// Resolves or rejects through `capability`.
fn deliver(vm: &mut Vm, capability: Value, outcome: Outcome) -> JsResult<()> {
    match (capability.downcast::<Promise>(), outcome) {
        (Some(promise), Ok(value)) => vm.resolve_promise(promise, value)?,
        (Some(promise), Err(reason)) => vm.reject_promise(promise, reason),
        (None, Ok(value) | Err(value)) => {
            let [_, resolve, reject] = Record::fields(capability);
            vm.call(if outcome.is_ok() { resolve } else { reject }, Value::UNDEFINED, &[value])?;
        }
    }
    Ok(())
}

/// `PromiseResolve`.
fn resolved_by(vm: &mut Vm, constructor: Value, value: Value) -> JsResult {
    if value.kind() == Some(Kind::Promise) && vm.get_keyed(value, vm.names().constructor)? == constructor {
        return Ok(value);
    }
    let capability = new_capability(vm, constructor)?;
    deliver(vm, capability, Ok(value)).map(|()| promise_of(capability))
}

fn species(vm: &mut Vm, promise: Value) -> JsResult {
    match vm.species_of(promise)? {
        None => Ok(vm.intrinsics().promise_constructor),
        Some(species) if species.is_constructor() => Ok(species),
        Some(_) => Err(vm.type_error("object.constructor[Symbol.species] is not a constructor")),
    }
}

fn then(vm: &mut Vm, call: &Call) -> JsResult {
    let promise = call.receiver(vm, call.this.downcast::<Promise>())?;
    let constructor = species(vm, call.this)?;
    attach(vm, promise, constructor, [call.argument(0), call.argument(1)])
}

fn attach(vm: &mut Vm, promise: Gc<Promise>, constructor: Value, [on_value, on_reason]: [Value; 2]) -> JsResult {
    let capability = new_capability(vm, constructor)?;
    let reaction = vm.new_record([on_value, on_reason, capability]);
    vm.when_settled(promise, react, reaction);
    Ok(promise_of(capability))
}

fn react(vm: &mut Vm, reaction: Value, outcome: Outcome) -> JsResult<()> {
    let ([on_value, on_reason, capability], Ok(argument) | Err(argument)) = (Record::fields(reaction), outcome);
    let handler: Value = if outcome.is_ok() { on_value } else { on_reason };
    if !handler.is_function() {
        return deliver(vm, capability, outcome);
    }
    let outcome: Outcome = match vm.call(handler, Value::UNDEFINED, &[argument]) {
        Ok(value) => Ok(value),
        Err(thrown) => Err(vm.catch(thrown)?),
    };
    deliver(vm, capability, outcome)
}

fn finally(vm: &mut Vm, call: &Call) -> JsResult {
    call.receiver(vm, call.this.as_object())?;
    let (constructor, action) = (species(vm, call.this)?, call.argument(0));
    let mut handlers: [Value; 2] = [action; 2];
    if action.is_function() {
        handlers = [false, true].map(|throws| {
            let data = vm.new_record([action, constructor, throws.into()]);
            vm.anonymous_builtin(1, run_finally, data)
        });
    }
    vm.call_method(call.this, vm.names().then, &handlers)
}

/// Runs the action of `finally`, waits for its result, and then passes the earlier outcome on.
fn run_finally(vm: &mut Vm, call: &Call) -> JsResult {
    let [action, constructor, throws] = Record::fields(call.data());
    // A rejected promise keeps the reason together with its origin.
    let earlier = vm.new_promise();
    earlier.mark_handled();
    let pass_on: Value = if throws.is_truthy() {
        vm.reject_promise(earlier, call.argument(0));
        vm.anonymous_builtin(0, |vm, call| vm.unwrap_settled(call.data()), earlier.into())
    } else {
        vm.anonymous_builtin(0, |_, call| Ok(call.data()), call.argument(0))
    };
    let result = vm.call(action, Value::UNDEFINED, &[])?;
    let promise = resolved_by(vm, constructor, result)?;
    vm.call_method(promise, vm.names().then, &[pass_on])
}

impl Vm {
    /// Returns or throws the outcome of a settled promise.
    pub(super) fn unwrap_settled(&mut self, promise: Value) -> JsResult {
        let promise: Gc<Promise> = promise.downcast().expect("it is a promise");
        promise.outcome().expect("it is settled").map_err(|reason| self.throw_from(reason, promise.origin()))
    }
}
