//! `Reflect` and `Proxy`.

use super::{Methods, Namespace, object};
use crate::heap::Gc;
use crate::objects::{Call, Key, NativeFunction, Object, call_proxy};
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
    ("defineProperty", 3, |vm, call| {
        let (target, key, descriptor) =
            (target(vm, call)?, vm.to_key(call.argument(1))?, vm.to_descriptor(call.argument(2))?);
        Ok(vm.define_own(target, key, &descriptor)?.into())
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
    ("isExtensible", 1, |vm, call| target(vm, call).and_then(|target| vm.is_extensible(target)).map(Value::from)),
    ("ownKeys", 1, |vm, call| target(vm, call).and_then(|_| object::own_keys(vm, call, Key::is_public))),
    ("preventExtensions", 1, |vm, call| {
        target(vm, call).and_then(|target| vm.try_prevent_extensions(target)).map(Value::from)
    }),
    ("set", 3, |vm, call| {
        let (target, key) = (target(vm, call)?, vm.to_key(call.argument(1))?);
        let receiver = call.arguments.get(3).copied().unwrap_or(target.into());
        Ok(Value::from(vm.assign(target, key, call.argument(2), receiver)?.is_none()))
    }),
    ("setPrototypeOf", 2, |vm, call| {
        let (target, prototype) = (target(vm, call)?, object::to_prototype(vm, call.argument(1))?);
        Ok(vm.try_set_prototype(target, prototype)?.is_ok().into())
    }),
];

pub(super) fn install(vm: &mut Vm) {
    let reflect = Namespace::global(vm).child(vm, "Reflect");
    reflect.methods(vm, METHODS);
    reflect.tag(vm, "Reflect");

    // Unlike other constructors, it has no `prototype`.
    let global = Namespace::global(vm);
    let construct: NativeFunction = |vm, call| call.require_new(vm).and_then(|()| new_proxy(vm, call));
    let proxy = Namespace::new(global.function(vm, "Proxy", 2, construct, true).object(), "Proxy");
    global.value(vm, "Proxy", proxy.object.into());
    let revoke = proxy.function(vm, "", 0, revoke, false);
    proxy.method(vm, "revocable", 2, revocable).scope.set(revoke.into());
    vm.realm.proxies = [false, true].map(|constructs| Some(proxy.function(vm, "", 0, call_proxy, constructs).code()));
}

fn new_proxy(vm: &mut Vm, call: &Call) -> JsResult {
    let Some((target, handler)) = call.argument(0).as_object().zip(call.argument(1).as_object()) else {
        return Err(vm.type_error("Cannot create proxy with a non-object as target or handler"));
    };
    let code = vm.realm.proxies[usize::from(target.value().is_constructor())].filter(|_| target.value().is_function());
    Ok(vm.new_proxy(target, handler, code))
}

/// It remembers a function with the code of [`revoke`].
fn revocable(vm: &mut Vm, call: &Call) -> JsResult {
    let proxy: Value = new_proxy(vm, call)?;
    let revoke = vm.new_closure(call.data().as_function().expect("it was installed so").code(), proxy);
    let fields: [(Key, Value); 2] = [(vm.key("proxy"), proxy), (vm.key("revoke"), revoke.into())];
    Ok(vm.object_with(&fields).into())
}

fn revoke(_: &mut Vm, call: &Call) -> JsResult {
    let proxy = call.data().as_proxy().expect("it is made with one");
    proxy.target.set(Value::NULL);
    proxy.handler.set(Value::NULL);
    Ok(Value::UNDEFINED)
}

fn target(vm: &mut Vm, call: &Call) -> JsResult<Gc<Object>> {
    call.argument(0).as_object().ok_or_else(|| vm.type_error(format_args!("{} called on non-object", call.path())))
}
