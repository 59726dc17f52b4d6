//! `Function`.

use super::{Class, Methods};
use crate::heap::Gc;
use crate::objects::{Array, Call};
use crate::{JsResult, Value, Vm};

const METHODS: Methods = &[
    ("apply", 2, apply),
    ("bind", 1, bind),
    ("call", 1, |vm, call| vm.call(call.this, call.argument(0), call.rest(1))),
    ("toString", 0, to_string),
];

pub(super) fn install(vm: &mut Vm) {
    let construct = |vm: &mut Vm, _: &Call| Err(vm.unsupported("the `Function` constructor"));
    let class = Class::with_prototype(vm, "Function", 1, construct, vm.realm.prototypes.function);
    class.prototype.methods(vm, METHODS);
    vm.realm.bound =
        [false, true].map(|constructs| Some(class.constructor.function(vm, "bound", 0, call_bound, constructs).code()));
}

fn apply(vm: &mut Vm, call: &Call) -> JsResult {
    match call.argument(1) {
        list if list.is_nullish() => vm.call(call.this, call.argument(0), &[]),
        list => vm.spreading(&[], list, |vm, arguments| vm.call(call.this, call.argument(0), arguments)),
    }
}

/// A bound function remembers an array of its target, its `this` and its first arguments.
fn bind(vm: &mut Vm, call: &Call) -> JsResult {
    let target = call.this.as_function().ok_or_else(|| vm.type_error("Bind must be called on a function"))?;
    let bound = vm.new_array(&[call.this, call.argument(0)]);
    call.rest(1).iter().try_for_each(|&argument| vm.push(bound, argument))?;
    let code = vm.realm.bound[usize::from(target.code().is_constructor())].expect("the library is installed");
    Ok(vm.new_closure(code, bound.into()).into())
}

fn call_bound(vm: &mut Vm, call: &Call) -> JsResult {
    let bound = call.data().as_dense().expect("set by `bind`");
    let (target, this) = (bound.at(0), bound.at(1));
    vm.with_registers(bound.len() - 2 + call.arguments.len(), |vm, arguments| {
        let values = bound.values().skip(2).chain(call.arguments.iter().copied());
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
    let name = if vm.bound_target(call.this).is_some() { "" } else { code.name() };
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

    /// The `name` and `length` of a bound function.
    pub(crate) fn bound_signature(&mut self, function: Value) -> Option<(String, u16)> {
        let (mut target, mut name, mut fixed) = (function, String::new(), 0);
        while let Some(bound) = self.bound_list(target) {
            name.push_str("bound ");
            fixed += bound.len() - 2;
            target = bound.at(0);
        }
        let target = target.as_object().filter(|_| target != function)?;
        let length = self.own_property(target, self.names.length).and_then(|own| own.value.as_int()).unwrap_or(0);
        Some((name + &self.function_name(target), (length.max(0) as usize).saturating_sub(fixed) as u16))
    }
}
