//! The parts of `Reflect` that compiled-down classes and generic code use.

use super::{Methods, Namespace, object};
use crate::heap::Gc;
use crate::objects::{Call, Key, Object};
use crate::{JsResult, Value, Vm};

const METHODS: Methods = &[
    ("apply", 3, |vm, call| {
        let function = call.function(vm, 0)?;
        vm.spreading(&[], call.argument(2), |vm, arguments| vm.call(function, call.argument(1), arguments))
    }),
    ("construct", 2, |vm, call| {
        let new_target = call.arguments.get(2).copied().unwrap_or(call.argument(0));
        if let Some(other) = [call.argument(0), new_target].into_iter().find(|value| !value.is_constructor()) {
            return Err(vm.not_a(other, "constructor"));
        }
        vm.spreading(&[], call.argument(1), |vm, arguments| vm.construct(call.argument(0), arguments, new_target))
    }),
    ("deleteProperty", 2, |vm, call| {
        let target = target(vm, call)?;
        Ok(vm.delete(target.into(), call.argument(1), false)?.into())
    }),
    ("get", 2, |vm, call| {
        let (target, key) = (target(vm, call)?, vm.to_key(call.argument(1))?);
        vm.get_from(target, key, call.arguments.get(2).copied().unwrap_or(target.into()))
    }),
    ("getOwnPropertyDescriptor", 2, |vm, call| target(vm, call).and_then(|_| object::own_descriptor(vm, call))),
    ("getPrototypeOf", 1, |vm, call| target(vm, call).and_then(|target| object::prototype_of(vm, target.into()))),
    ("has", 2, |vm, call| Ok(vm.contains(call.argument(0), call.argument(1))?.into())),
    ("ownKeys", 1, |vm, call| target(vm, call).and_then(|_| object::own_keys(vm, call, Key::is_public))),
    ("set", 3, |vm, call| {
        let (target, key) = (target(vm, call)?, vm.to_key(call.argument(1))?);
        let receiver = call.arguments.get(3).copied().unwrap_or(target.into());
        Ok(Value::from(vm.assign(target, key, call.argument(2), receiver)?.is_none()))
    }),
];

pub(super) fn install(vm: &mut Vm) {
    let reflect = Namespace::global(vm).child(vm, "Reflect");
    reflect.methods(vm, METHODS);
    reflect.tag(vm, "Reflect");
}

fn target(vm: &mut Vm, call: &Call) -> JsResult<Gc<Object>> {
    call.argument(0).as_object().ok_or_else(|| vm.type_error(format_args!("{} called on non-object", call.path())))
}
