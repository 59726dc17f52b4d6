//! The prototypes and constructors of generators, async functions and async generators.

use shoreline_frontend_js::bytecode::{Coroutine, Signal};
use shoreline_frontend_js::layout::Kind;

use super::{Methods, Namespace, async_from_sync, dynamic};
use crate::heap::{Gc, Tracer};
use crate::interpreter::Step;
use crate::objects::{Attributes, Call, NativeFunction, Object, ShapeId};
use crate::{JsResult, Value, Vm};

/// The standard objects that coroutines and their results are made from.
#[derive(Default)]
pub(crate) struct CoroutineIntrinsics {
    pub(crate) generator_prototype: Value,
    pub(crate) generator_next: Value,
    pub(crate) async_generator_prototype: Value,
    pub(super) async_from_sync_prototype: Value,
    /// An object with the shape of `{ value, done }`.
    pub(crate) sample_result: Value,
}

impl CoroutineIntrinsics {
    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.values([self.generator_prototype, self.generator_next, self.async_generator_prototype]);
        tracer.values([self.async_from_sync_prototype, self.sample_result]);
    }
}

const GENERATOR: Methods = &[
    ("next", 1, |vm, call| resume(vm, call, Signal::Next)),
    ("return", 1, |vm, call| resume(vm, call, Signal::Return)),
    ("throw", 1, |vm, call| resume(vm, call, Signal::Throw)),
];

const ASYNC_GENERATOR: Methods = &[
    ("next", 1, |vm, call| request(vm, call, Signal::Next)),
    ("return", 1, |vm, call| request(vm, call, Signal::Return)),
    ("throw", 1, |vm, call| request(vm, call, Signal::Throw)),
];

pub(super) fn install(vm: &mut Vm) {
    let sample = [(vm.names().value, Value::UNDEFINED), (vm.names().done, Value::FALSE)];
    vm.realm.intrinsics.coroutines.sample_result = vm.object_with(&sample).into();
    function_class(vm, Coroutine::Async, |vm, call| dynamic::construct(vm, call, Some(Coroutine::Async)));

    let functions =
        function_class(vm, Coroutine::Generator, |vm, call| dynamic::construct(vm, call, Some(Coroutine::Generator)));
    let iterators = vm.realm.intrinsics.prototypes.iterators[0].and_then(|arrays| vm.prototype_of(arrays));
    let prototype = instance_prototype(vm, &functions, "Generator", iterators, GENERATOR);
    vm.realm.intrinsics.coroutines.generator_prototype = prototype.object.into();
    vm.realm.intrinsics.coroutines.generator_next = prototype.get(vm, "next");

    let iterators = Namespace::new(vm.new_object(), "AsyncIterator.prototype");
    let itself = iterators.function(vm, "[Symbol.asyncIterator]", 0, |_, call| Ok(call.this), false);
    iterators.define(vm, vm.names().async_iterator, itself.into(), Attributes::HIDDEN);
    let functions = function_class(vm, Coroutine::AsyncGenerator, |vm, call| {
        dynamic::construct(vm, call, Some(Coroutine::AsyncGenerator))
    });
    let prototype = instance_prototype(vm, &functions, "AsyncGenerator", Some(iterators.object), ASYNC_GENERATOR);
    vm.realm.intrinsics.coroutines.async_generator_prototype = prototype.object.into();
    async_from_sync::install(vm);
}

/// Makes the constructor of the functions of one kind, which is no global, and gives their prototype.
fn function_class(vm: &mut Vm, coroutine: Coroutine, construct: NativeFunction) -> Namespace {
    let (name, global) = (format!("{coroutine:?}Function"), Namespace::global(vm));
    let prototype = vm.object_inheriting(vm.realm.intrinsics.prototypes.function);
    vm.complete_shape(ShapeId::closure(Some(coroutine)), prototype);
    let constructor = global.function(vm, &name, 1, construct, true).object();
    let parent: Option<Gc<Object>> = global.get(vm, "Function").as_object();
    vm.change_prototype(constructor, parent);
    Namespace::new(constructor, &name).constant(vm, "prototype", prototype);
    let prototype = Namespace::new(prototype, &format!("{name}.prototype"));
    prototype.define(vm, vm.names().constructor, constructor.into(), Attributes::CONFIGURABLE);
    prototype.tag(vm, &name);
    prototype
}

/// Makes what the generators of the `functions` inherit from.
fn instance_prototype(
    vm: &mut Vm,
    functions: &Namespace,
    name: &str,
    parent: Option<Gc<Object>>,
    methods: Methods,
) -> Namespace {
    let prototype = Namespace::new(vm.object_inheriting(parent), &format!("[{name}].prototype"));
    vm.make_prototype(prototype.object);
    functions.define(vm, vm.names().prototype, prototype.object.into(), Attributes::CONFIGURABLE);
    prototype.define(vm, vm.names().constructor, functions.object.into(), Attributes::CONFIGURABLE);
    prototype.methods(vm, methods);
    prototype.tag(vm, name);
    prototype
}

fn resume(vm: &mut Vm, call: &Call, signal: Signal) -> JsResult {
    let generator = call.receiver(vm, call.this.downcast().filter(|_| call.this.kind() == Some(Kind::Generator)))?;
    Ok(match vm.resume_generator(generator, signal, call.argument(0))? {
        Step::Yields(value) => vm.iterator_result(value, false),
        Step::Returns(value) => vm.iterator_result(value, true),
        Step::Delegates(result) => result,
    })
}

fn request(vm: &mut Vm, call: &Call, signal: Signal) -> JsResult {
    let promise = vm.new_promise();
    match call.receiver(vm, call.this.downcast().filter(|_| call.this.kind() == Some(Kind::AsyncGenerator))) {
        Ok(generator) => vm.request_of_generator(generator, signal, call.argument(0), promise)?,
        Err(thrown) => vm.settle_promise(promise, Err(thrown))?,
    }
    Ok(promise.into())
}
