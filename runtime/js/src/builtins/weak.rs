//! `WeakRef` and `FinalizationRegistry`.
//!
//! A registry never calls back, as the standard allows. When a cell dies depends on the tier that last held it, and
//! programs must do the same work on every pipeline.

use shoreline_frontend_js::layout::Kind;

use super::collections::can_be_held_weakly;
use super::{Class, Methods};
use crate::heap::{Gc, cell_type};
use crate::objects::{Call, Object, Table};
use crate::{JsResult, Value, Vm};

cell_type! {
    Holder: Object, Kind::WeakRef | Kind::FinalizationRegistry, {
        /// A weak set: of the target, or of the tokens that can be unregistered.
        held: Option<Gc<Table>>,
    }
}

const REGISTRY: Methods = &[
    ("register", 2, |vm, call| {
        let (tokens, target) = (held(vm, call, Kind::FinalizationRegistry)?, weak_argument(vm, call, 0)?);
        if target == call.argument(1) {
            return Err(vm.type_error("FinalizationRegistry.prototype.register: target and holdings must not be same"));
        }
        if !call.argument(2).is_undefined() {
            weak_argument(vm, call, 2).and_then(|token| vm.table_set(tokens, token, None))?;
        }
        Ok(Value::UNDEFINED)
    }),
    ("unregister", 1, |vm, call| {
        let (tokens, token) = (held(vm, call, Kind::FinalizationRegistry)?, weak_argument(vm, call, 0)?);
        Ok(vm.table_remove(tokens, token)?.into())
    }),
];

pub(super) fn install(vm: &mut Vm) {
    let class = Class::define(vm, "WeakRef", 1, |vm, call| {
        let target: Value = call.require_new(vm).and_then(|()| weak_argument(vm, call, 0))?;
        let (reference, held) = new_holder(vm, call, Kind::WeakRef)?;
        vm.table_set(held, target, None)?;
        keep(vm, target).map(|_| reference)
    });
    class.prototype.method(vm, "deref", 0, |vm, call| {
        held(vm, call, Kind::WeakRef)?.entries().next().map_or(Ok(Value::UNDEFINED), |(target, _)| keep(vm, target))
    });
    class.prototype.tag(vm, "WeakRef");

    let class = Class::define(vm, "FinalizationRegistry", 1, |vm, call| {
        call.require_new(vm).and_then(|()| call.function(vm, 0))?;
        Ok(new_holder(vm, call, Kind::FinalizationRegistry)?.0)
    });
    class.prototype.methods(vm, REGISTRY);
    class.prototype.tag(vm, "FinalizationRegistry");
}

fn new_holder(vm: &mut Vm, call: &Call, kind: Kind) -> JsResult<(Value, Gc<Table>)> {
    let prototype = call.instance_prototype(vm)?;
    let (holder, held): (Gc<Holder>, Gc<Table>) =
        (vm.special_object(prototype, kind), vm.special_object(None, Kind::WeakSet));
    holder.held.set(Some(held));
    Ok((holder.into(), held))
}

fn held(vm: &mut Vm, call: &Call, kind: Kind) -> JsResult<Gc<Table>> {
    call.receiver(
        vm,
        call.this.downcast::<Holder>().filter(|holder| holder.kind() == kind).and_then(|it| it.held.get()),
    )
}

fn weak_argument(vm: &mut Vm, call: &Call, index: usize) -> JsResult {
    let value: Value = call.argument(index);
    if can_be_held_weakly(value) { Ok(value) } else { Err(vm.not_a(value, "value that can be held weakly")) }
}

/// Keeps `target` alive until the current task ends.
fn keep(vm: &mut Vm, target: Value) -> JsResult {
    let kept: Gc<Table> = vm.realm.kept.unwrap_or_else(|| vm.special_object(None, Kind::Set));
    vm.realm.kept = Some(kept);
    vm.table_set(kept, target, None).map(|()| target)
}

impl Vm {
    /// At the end of a task: the targets of weak references may go from now on.
    pub(crate) fn clear_kept_objects(&mut self) {
        self.realm.kept = None;
    }
}
