//! The prototypes of the builtin iterators.

use super::Namespace;
use crate::objects::{Call, STANDARD_ITERATORS};
use crate::operations::{BuiltinIterator, Iterated};
use crate::{JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let base = Namespace::new(vm.new_object(), "Iterator.prototype");
    let itself = base.function(vm, "[Symbol.iterator]", 0, |_, call| Ok(call.this), false);
    base.iterable_by(vm, itself.into());

    for iterated in Iterated::ALL {
        let name: String = format!("{iterated:?} Iterator");
        let prototype = Namespace::new(vm.object_inheriting(Some(base.object)), &name);
        let next = prototype.method(vm, "next", 0, next);
        next.scope.set(Value::int(iterated as i32));
        prototype.tag(vm, &name);
        vm.realm.intrinsics.iterator_next[iterated as usize] = next.into();
        vm.realm.intrinsics.prototypes.iterators[iterated as usize] = Some(prototype.object);
        if matches!(iterated, Iterated::Array | Iterated::String) {
            vm.guard(STANDARD_ITERATORS, prototype.object, vm.names().next);
            vm.guard(STANDARD_ITERATORS, prototype.object, vm.names().return_);
        }
    }
    for ancestor in [Some(base.object), vm.realm.intrinsics.prototypes.object].into_iter().flatten() {
        vm.guard(STANDARD_ITERATORS, ancestor, vm.names().return_);
    }
}

fn next(vm: &mut Vm, call: &Call) -> JsResult {
    let iterator = call.this.downcast::<BuiltinIterator>();
    let iterator =
        call.receiver(vm, iterator.filter(|iterator| Value::int(iterator.iterated() as i32) == call.data()))?;
    let next = vm.step_builtin(iterator)?;
    Ok(vm.iterator_result(next.unwrap_or(Value::UNDEFINED), next.is_none()))
}
