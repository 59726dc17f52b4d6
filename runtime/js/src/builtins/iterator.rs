//! The prototypes of the builtin iterators.

use super::Namespace;
use crate::objects::Call;
use crate::{JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let base = Namespace::new(vm.new_object(), "Iterator.prototype");
    let itself = base.function(vm, "[Symbol.iterator]", 0, |_, call| Ok(call.this), false);
    base.iterable_by(vm, itself.into());
    vm.realm.iterator_next = base.function(vm, "next", 0, next, false).into();
    super::missing::methods(vm, &base, "drop every filter find flatMap forEach map reduce some take toArray");

    let [array, string, map, set] = ["Array", "String", "Map", "Set"].map(|name| {
        let prototype = Namespace::new(vm.object_inheriting(Some(base.object)), name);
        prototype.value(vm, "next", vm.realm.iterator_next);
        prototype.tag(vm, &format!("{name} Iterator"));
        Some(prototype.object)
    });
    let prototypes = &mut vm.realm.prototypes;
    (prototypes.array_iterator, prototypes.string_iterator) = (array, string);
    (prototypes.map_iterator, prototypes.set_iterator) = (map, set);
}

fn next(vm: &mut Vm, call: &Call) -> JsResult {
    let iterator = call.receiver(vm, call.this.downcast())?;
    let next = vm.step_builtin(iterator)?;
    let result = [(vm.names.value, next.unwrap_or(Value::UNDEFINED)), (vm.names.done, next.is_none().into())];
    Ok(vm.object_with(&result).into())
}
