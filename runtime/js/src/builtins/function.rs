//! `Function`.

use shoreline_frontend_js::bytecode::FunctionKind;

use super::{Class, Methods, Namespace};
use crate::heap::Gc;
use crate::objects::{Array, Attributes, Call};
use crate::{JsResult, Value, Vm};

const METHODS: Methods = &[
    ("apply", 2, apply),
    ("bind", 1, bind),
    ("call", 1, |vm, call| vm.call(call.this, call.argument(0), call.rest(1))),
    ("toString", 0, to_string),
];

pub(super) fn install(vm: &mut Vm) {
    let construct = |vm: &mut Vm, call: &Call| super::dynamic::construct(vm, call, None);
    let class = Class::with_prototype(vm, "Function", 1, construct, vm.realm.intrinsics.prototypes.function);
    class.prototype.methods(vm, METHODS);
    install_forbidden(vm, &class.prototype);
    let has_instance = |vm: &mut Vm, call: &Call| Ok(vm.ordinary_has_instance(call.this, call.argument(0))?.into());
    vm.realm.intrinsics.has_instance =
        class.prototype.function(vm, "[Symbol.hasInstance]", 1, has_instance, false).into();
    class.prototype.define(vm, vm.names().has_instance, vm.realm.intrinsics.has_instance, Attributes::NONE);
    vm.realm.bound =
        [false, true].map(|constructs| Some(class.constructor.function(vm, "bound", 0, call_bound, constructs).code()));
}

/// `caller`, `arguments` and a strict `callee` all have one function for their getter and their setter.
fn install_forbidden(vm: &mut Vm, prototype: &Namespace) {
    let function = Namespace::new(prototype.function(vm, "", 0, forbid, false).object(), "");
    function.constant(vm, "length", Value::int(0));
    function.constant(vm, "name", vm.names().empty.raw());
    vm.prevent_extensions(function.object);
    let accessor: Value = vm.new_accessor(function.object.into(), function.object.into());
    vm.realm.intrinsics.forbidden_accessor = accessor;
    for name in ["arguments", "caller"] {
        let key = vm.key(name);
        prototype.define(vm, key, accessor, Attributes::CONFIGURABLE.with(Attributes::ACCESSOR, true));
    }
}

/// Old programs look at the `caller` of sloppy functions, and are told of none.
fn forbid(vm: &mut Vm, call: &Call) -> JsResult {
    let script = call.this.as_function().and_then(|function| function.code().get().script());
    if script.is_some_and(|script| script.template.kind == FunctionKind::Normal && !script.template.strict) {
        return Ok(Value::UNDEFINED);
    }
    Err(vm.type_error(
        "'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions or the arguments \
         objects for calls to them",
    ))
}

fn apply(vm: &mut Vm, call: &Call) -> JsResult {
    if !call.this.is_function() {
        return Err(vm.not_a(call.this, "function"));
    }
    match call.argument(1) {
        list if list.is_nullish() => vm.call(call.this, call.argument(0), &[]),
        list => vm.spreading(&[], list, |vm, arguments| vm.call(call.this, call.argument(0), arguments)),
    }
}

/// A bound function remembers an array: its target, its `this`, its `length`, the target's `name`, and from here on its
/// first arguments. The name is the hole if it is still the one that the target's code gives.
const BOUND_ARGUMENTS: usize = 4;

fn bind(vm: &mut Vm, call: &Call) -> JsResult {
    let target = call.this.as_function().ok_or_else(|| vm.type_error("Bind must be called on a function"))?;
    let prototype = vm.get_prototype(target.object())?;
    let (length, name) = if target.shape().is_new_closure() && vm.bound_target(call.this).is_none() {
        (Value::int(target.code().length().into()), Value::HOLE)
    } else {
        let has_length: bool = vm.get_own_property(target.object(), vm.names().length)?.is_some();
        let length: Value = if has_length { vm.get(call.this, vm.names().length)? } else { Value::NAN };
        (length, vm.get_keyed(call.this, vm.names().name)?)
    };
    let length: f64 = (length.as_number().unwrap_or(0.0).trunc() - call.rest(1).len() as f64).max(0.0) + 0.0;
    let bound = vm.new_array(&[call.this, call.argument(0), length.into(), name]);
    call.rest(1).iter().try_for_each(|&argument| vm.push(bound, argument))?;
    let code = vm.realm.bound[usize::from(target.code().is_constructor())].expect("the library is installed");
    let function = vm.new_closure(code, bound.into()).object();
    vm.set_prototype(function, prototype)?;
    Ok(function.into())
}

fn call_bound(vm: &mut Vm, call: &Call) -> JsResult {
    let bound = call.data().as_dense().expect("set by `bind`");
    let (target, this) = (bound.at(0), bound.at(1));
    if bound.len() == BOUND_ARGUMENTS && call.new_target.is_undefined() {
        // Each link of a chain must take some stack, so that an endless one ends.
        return std::hint::black_box(vm.call(target, this, call.arguments));
    }
    vm.with_registers(bound.len() - BOUND_ARGUMENTS + call.arguments.len(), |vm, arguments| {
        let values = bound.values().skip(BOUND_ARGUMENTS).chain(call.arguments.iter().copied());
        arguments.iter_mut().zip(values).for_each(|(argument, value)| *argument = value);
        match call.new_target {
            Value::UNDEFINED => vm.call(target, this, arguments),
            new_target => {
                vm.construct(target, arguments, if new_target == call.callee.into() { target } else { new_target })
            }
        }
    })
}

fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let code = call.receiver(vm, call.this.as_function())?.code();
    // The text must parse, which it would not with a name such as `get $&`.
    let name = if vm.bound_target(call.this).is_some() || code.name().ends_with(['&', '+', '`', '\'']) {
        ""
    } else {
        code.name()
    };
    Ok(match code.script().map(|script| &script.template.source) {
        Some((text, range)) => vm.new_string(&text[range.clone()]),
        None => vm.new_string(&format!("function {name}() {{ [native code] }}")),
    })
}

impl Vm {
    fn bound_list(&self, function: Value) -> Option<Gc<Array>> {
        function
            .as_function()
            .filter(|function| self.realm.bound.contains(&Some(function.code())))?
            .scope
            .get()
            .as_dense()
    }

    pub(crate) fn bound_target(&self, function: Value) -> Option<Value> {
        self.bound_list(function).map(|bound| bound.at(0))
    }

    /// The target, `this` and first arguments of a bound closure, if those are few.
    pub(crate) fn simple_binding(
        &self,
        function: Value,
    ) -> Option<(Value, Value, impl Iterator<Item = Value> + use<>)> {
        let bound: Gc<Array> = self.bound_list(function).filter(|bound| bound.len() <= BOUND_ARGUMENTS + 8)?;
        bound.at(0).as_function()?.code().script()?;
        Some((bound.at(0), bound.at(1), bound.values().skip(BOUND_ARGUMENTS)))
    }

    /// The `name` and `length` of a bound function.
    pub(crate) fn bound_signature(&mut self, function: Value) -> Option<(Value, Value)> {
        let bound = self.bound_list(function)?;
        let name: Value = match bound.at(3) {
            Value::HOLE => self.initial_name(bound.at(0).as_function()?.code()),
            name => name.as_string().map_or(self.names().empty.raw(), Gc::value),
        };
        Some((self.name_for_key("bound ", name), bound.at(2)))
    }
}
