//! Proxies: each internal method as its trap answers it, checked against what the target does not let change.
//!
//! A proxy's shape has no prototype and no public property, so every search ends at it empty-handed, and only then is a
//! trap asked. Ordinary objects pay nothing on the way to a property, and no cache learns anything through a proxy.

use rustc_hash::FxHashSet;
use shoreline_frontend_js::layout::Kind;

use super::property::Refusal;
use super::{Array, Attributes, Call, Code, Descriptor, Function, Key, Object, Own, Variant};
use crate::heap::{Gc, Stable, cell_type};
use crate::{JsResult, Thrown, Value, Vm};

cell_type! {
    /// A proxy, or what a callable one has for its scope. Both fields are `null` once it is revoked.
    Proxy: Object, Kind::Proxy, {
        pub(crate) target: Value,
        pub(crate) handler: Value,
    }
}

/// Flag of a function: it is a proxy.
const CALLABLE: u8 = 0x80;

impl Gc<Object> {
    #[inline(always)]
    pub(crate) fn as_proxy(self) -> Option<Gc<Proxy>> {
        match self.downcast::<Function>() {
            Some(function) if function.has_flag(CALLABLE) => function.scope.get().downcast(),
            _ => self.downcast(),
        }
    }
}

impl Value {
    #[inline(always)]
    pub(crate) fn as_proxy(self) -> Option<Gc<Proxy>> {
        self.as_object()?.as_proxy()
    }
}

/// One internal method of one proxy.
#[derive(Clone, Copy)]
struct Trap {
    name: &'static str,
    target: Gc<Object>,
    handler: Value,
    /// `None` if the handler leaves the method to the target.
    function: Option<Value>,
}

impl Trap {
    fn find(vm: &mut Vm, proxy: Gc<Proxy>, name: &'static str) -> JsResult<Self> {
        vm.check_stack()?;
        let (target, handler) = vm.proxy_parts(proxy, name)?;
        let key: Key = vm.key(name);
        Ok(Self { name, target, handler, function: vm.get_method(handler, key)? })
    }

    /// Calls it with the target, the key if there is one, and `rest`; or gives `None` if there is no trap.
    fn ask(self, vm: &mut Vm, key: Option<Key>, rest: &[Value]) -> JsResult<Option<Value>> {
        let Some(function) = self.function else { return Ok(None) };
        let mut arguments = smallvec::SmallVec::<[Value; 4]>::from_elem(self.target.into(), 1);
        arguments.extend(key.map(|key| vm.key_value(key)));
        arguments.extend_from_slice(rest);
        vm.call(function, self.handler, &arguments).map(Some)
    }

    fn error(self, vm: &mut Vm, problem: impl std::fmt::Display) -> Thrown {
        vm.type_error(format_args!("'{}' on proxy: trap {problem}", self.name))
    }

    /// Fails unless what the trap has said of `key` is `consistent` with the target.
    fn require(self, vm: &mut Vm, key: Key, consistent: bool) -> JsResult<()> {
        if consistent {
            return Ok(());
        }
        Err(self.error(
            vm,
            format_args!("result for property '{key}' contradicts what the proxy target does not let change"),
        ))
    }

    /// The target's property, if it is not configurable.
    fn fixed_property(self, vm: &mut Vm, key: Key) -> JsResult<Option<Own>> {
        Ok(vm.get_own_property(self.target, key)?.filter(|own| !own.is(Attributes::CONFIGURABLE)))
    }

    /// Fails if the target's property `own` cannot go away.
    fn require_removable(self, vm: &mut Vm, key: Key, own: Option<Own>) -> JsResult<()> {
        let Some(own) = own else { return Ok(()) };
        let is_removable: bool = own.is(Attributes::CONFIGURABLE) && vm.is_extensible(self.target)?;
        self.require(vm, key, is_removable)
    }

    /// Fails unless the target's property `own` could be defined as `descriptor`, and is as fixed as that says.
    fn require_compatible(
        self,
        vm: &mut Vm,
        key: Key,
        (own, is_extensible): (Option<Own>, bool),
        descriptor: &Descriptor,
    ) -> JsResult<()> {
        let is_fixed: bool = descriptor.configurable == Some(false);
        let Some(own) = own else { return self.require(vm, key, is_extensible && !is_fixed) };
        let (new, is_change) = vm.apply_descriptor(Some(own), descriptor);
        let is_as_fixed: bool = match own.is(Attributes::CONFIGURABLE) {
            true => !is_fixed,
            false => !(own.is(Attributes::WRITABLE) && descriptor.writable == Some(false)),
        };
        self.require(vm, key, (!is_change || own.may_become(new)) && is_as_fixed)
    }
}

/// Keeps the call that gave `result` from being a tail call. A chain of prototypes can lead through a proxy back to its
/// own target, and must then run out of stack instead of going round for ever.
#[inline(always)]
fn forwarded<T>(result: T) -> T {
    std::hint::black_box(result)
}

impl Vm {
    /// A proxy that is callable if it is given the `code` of [`call_proxy`].
    pub(crate) fn new_proxy(&mut self, target: Gc<Object>, handler: Gc<Object>, code: Option<Stable<Code>>) -> Value {
        let proxy: Gc<Proxy> = self.special_object(None, Kind::Proxy);
        proxy.target.set(target.into());
        proxy.handler.set(handler.into());
        let Some(code) = code else { return proxy.into() };
        let function: Gc<Function> = self.new_closure(code, proxy.into());
        // A shape fixes the kind of its cells, so this is not the shape of the other proxies.
        function.set_shape(self.empty_shape(None, Kind::Proxy, Variant::Callable));
        function.set_flags(CALLABLE);
        function.into()
    }

    /// The target and the handler, for the operation `name`.
    pub(super) fn proxy_parts(&mut self, proxy: Gc<Proxy>, name: &str) -> JsResult<(Gc<Object>, Value)> {
        match proxy.target.get().as_object() {
            Some(target) => Ok((target, proxy.handler.get())),
            None => Err(self.type_error(format_args!("Cannot perform '{name}' on a proxy that has been revoked"))),
        }
    }

    pub(super) fn proxy_prototype(&mut self, proxy: Gc<Proxy>) -> JsResult<Option<Gc<Object>>> {
        let trap = Trap::find(self, proxy, "getPrototypeOf")?;
        let Some(answer) = trap.ask(self, None, &[])? else { return self.get_prototype(trap.target) };
        if !answer.is_object() && answer != Value::NULL {
            return Err(trap.error(self, "returned neither object nor null"));
        }
        if !self.is_extensible(trap.target)? && self.get_prototype(trap.target)? != answer.as_object() {
            return Err(trap.error(self, "did not return the prototype of the non-extensible proxy target"));
        }
        Ok(answer.as_object())
    }

    pub(super) fn proxy_set_prototype(
        &mut self,
        proxy: Gc<Proxy>,
        prototype: Option<Gc<Object>>,
    ) -> JsResult<Result<(), String>> {
        let trap = Trap::find(self, proxy, "setPrototypeOf")?;
        match trap.ask(self, None, &[prototype.map_or(Value::NULL, Gc::value)])? {
            None => self.try_set_prototype(trap.target, prototype),
            Some(answer) if !answer.is_truthy() => Ok(Err("'setPrototypeOf' on proxy: trap returned falsish".into())),
            Some(_) if self.is_extensible(trap.target)? || self.get_prototype(trap.target)? == prototype => Ok(Ok(())),
            Some(_) => Err(trap.error(self, "returned truish for a new prototype of the non-extensible proxy target")),
        }
    }

    pub(super) fn proxy_is_extensible(&mut self, proxy: Gc<Proxy>) -> JsResult<bool> {
        let trap = Trap::find(self, proxy, "isExtensible")?;
        let (answer, actual) = (trap.ask(self, None, &[])?, self.is_extensible(trap.target)?);
        if answer.is_some_and(|answer| answer.is_truthy() != actual) {
            return Err(trap.error(self, "result does not reflect extensibility of proxy target"));
        }
        Ok(actual)
    }

    pub(super) fn proxy_prevent_extensions(&mut self, proxy: Gc<Proxy>) -> JsResult<bool> {
        let trap = Trap::find(self, proxy, "preventExtensions")?;
        let Some(answer) = trap.ask(self, None, &[])? else { return self.try_prevent_extensions(trap.target) };
        if answer.is_truthy() && self.is_extensible(trap.target)? {
            return Err(trap.error(self, "returned truish but the proxy target is extensible"));
        }
        Ok(answer.is_truthy())
    }

    pub(super) fn proxy_own_property(&mut self, proxy: Gc<Proxy>, key: Key) -> JsResult<Option<Own>> {
        let trap = Trap::find(self, proxy, "getOwnPropertyDescriptor")?;
        let Some(answer) = trap.ask(self, Some(key), &[])? else { return self.get_own_property(trap.target, key) };
        if !answer.is_object() && !answer.is_undefined() {
            return Err(trap.error(self, format_args!("returned neither object nor undefined for property '{key}'")));
        }
        let actual: Option<Own> = self.get_own_property(trap.target, key)?;
        if answer.is_undefined() {
            return trap.require_removable(self, key, actual).map(|()| None);
        }
        let (is_extensible, descriptor) = (self.is_extensible(trap.target)?, self.to_descriptor(answer)?);
        let (own, _) = self.apply_descriptor(None, &descriptor);
        trap.require_compatible(self, key, (actual, is_extensible), &own.into()).map(|()| Some(own))
    }

    pub(super) fn proxy_define(&mut self, proxy: Gc<Proxy>, key: Key, descriptor: &Descriptor) -> JsResult<bool> {
        let trap = Trap::find(self, proxy, "defineProperty")?;
        if trap.function.is_none() {
            return self.define_own(trap.target, key, descriptor);
        }
        let object: Value = self.descriptor_object(descriptor);
        if !trap.ask(self, Some(key), &[object])?.is_some_and(Value::is_truthy) {
            return Ok(false);
        }
        let actual = (self.get_own_property(trap.target, key)?, self.is_extensible(trap.target)?);
        trap.require_compatible(self, key, actual, descriptor).map(|()| true)
    }

    pub(super) fn proxy_has(&mut self, proxy: Gc<Proxy>, key: Key) -> JsResult<bool> {
        let trap = Trap::find(self, proxy, "has")?;
        match trap.ask(self, Some(key), &[])? {
            None => forwarded(self.has_property(trap.target, key)),
            Some(answer) if answer.is_truthy() => Ok(true),
            Some(_) => {
                let actual: Option<Own> = self.get_own_property(trap.target, key)?;
                trap.require_removable(self, key, actual).map(|()| false)
            }
        }
    }

    #[inline(never)]
    pub(super) fn proxy_get(&mut self, proxy: Gc<Proxy>, key: Key, receiver: Value) -> JsResult {
        let trap = Trap::find(self, proxy, "get")?;
        let Some(answer) = trap.ask(self, Some(key), &[receiver])? else {
            return forwarded(self.get_from(trap.target, key, receiver));
        };
        let consistent: bool = trap.fixed_property(self, key)?.is_none_or(|own| match own.accessor() {
            Some(accessor) => !accessor.getter.get().is_undefined() || answer.is_undefined(),
            None => own.is(Attributes::WRITABLE) || self.same_value(answer, own.value),
        });
        trap.require(self, key, consistent).map(|()| answer)
    }

    pub(super) fn proxy_set(
        &mut self,
        proxy: Gc<Proxy>,
        key: Key,
        value: Value,
        receiver: Value,
    ) -> JsResult<Option<Refusal>> {
        let trap = Trap::find(self, proxy, "set")?;
        let Some(answer) = trap.ask(self, Some(key), &[value, receiver])? else {
            return forwarded(self.assign(trap.target, key, value, receiver));
        };
        if !answer.is_truthy() {
            return Ok(Some(Refusal::Proxy));
        }
        let consistent: bool = trap.fixed_property(self, key)?.is_none_or(|own| match own.accessor() {
            Some(accessor) => !accessor.setter.get().is_undefined(),
            None => own.is(Attributes::WRITABLE) || self.same_value(value, own.value),
        });
        trap.require(self, key, consistent).map(|()| None)
    }

    pub(super) fn proxy_delete(&mut self, proxy: Gc<Proxy>, key: Key) -> JsResult<bool> {
        let trap = Trap::find(self, proxy, "deleteProperty")?;
        match trap.ask(self, Some(key), &[])? {
            None => self.delete(trap.target.into(), key.raw(), false),
            Some(answer) if !answer.is_truthy() => Ok(false),
            Some(_) => {
                let actual: Option<Own> = self.get_own_property(trap.target, key)?;
                trap.require_removable(self, key, actual).map(|()| true)
            }
        }
    }

    /// The bits of each key, in a new array.
    pub(super) fn proxy_keys(&mut self, proxy: Gc<Proxy>) -> JsResult<Gc<Array>> {
        let trap = Trap::find(self, proxy, "ownKeys")?;
        let Some(answer) = trap.ask(self, None, &[])? else { return self.key_array(trap.target, Key::is_public) };
        if !answer.is_object() {
            return Err(self.type_error("CreateListFromArrayLike called on non-object"));
        }
        let keys: Gc<Array> = self.new_array(&[]);
        for index in 0..self.length_of(answer)? {
            let name: Value = self.get_index(answer, index)?;
            if !matches!(name.kind(), Some(Kind::String | Kind::Symbol)) {
                return Err(self.not_a(name, "valid property name"));
            }
            let key: Key = self.to_key(name)?;
            self.push(keys, key.raw())?;
        }
        let mut unmatched: FxHashSet<Value> = keys.values().collect();
        if unmatched.len() != keys.len() {
            return Err(trap.error(self, "returned duplicate entries"));
        }
        let is_extensible: bool = self.is_extensible(trap.target)?;
        // The target is asked about every key before the first one that is left out counts.
        let mut left_out: Option<Key> = None;
        for key in self.key_list(trap.target, Key::is_public)? {
            let is_required: bool = trap.fixed_property(self, key)?.is_some() || !is_extensible;
            if !unmatched.remove(&key.raw()) && is_required {
                left_out = left_out.or(Some(key));
            }
        }
        match left_out {
            Some(key) => Err(trap.error(self, format_args!("result did not include '{key}'"))),
            None if is_extensible || unmatched.is_empty() => Ok(keys),
            None => Err(trap.error(self, "returned extra keys but proxy target is non-extensible")),
        }
    }
}

/// `[[Call]]` and `[[Construct]]`: the code of every callable proxy.
pub(crate) fn call_proxy(vm: &mut Vm, call: &Call) -> JsResult {
    let proxy: Gc<Proxy> = call.callee.scope.get().downcast().expect("a callable proxy has one for its scope");
    let constructs: bool = !call.new_target.is_undefined();
    let trap = Trap::find(vm, proxy, if constructs { "construct" } else { "apply" })?;
    let Some(function) = trap.function else {
        return match constructs {
            true => vm.construct(trap.target.into(), call.arguments, call.new_target),
            false => vm.call(trap.target.into(), call.this, call.arguments),
        };
    };
    let list: Value = vm.new_array(call.arguments).into();
    if !constructs {
        return vm.call(function, trap.handler, &[trap.target.into(), call.this, list]);
    }
    let made: Value = vm.call(function, trap.handler, &[trap.target.into(), list, call.new_target])?;
    if made.is_object() { Ok(made) } else { Err(vm.type_error("proxy [[Construct]] must return an object")) }
}
