//! `Symbol` and `Boolean`.

use shoreline_frontend_js::layout::Kind;

use super::Class;
use crate::heap::Gc;
use crate::objects::{Attributes, Call, Key, Symbol, Wrapper};
use crate::{JsResult, Value, Vm};

impl Call<'_> {
    /// `this`, or the primitive in it.
    pub(super) fn primitive_this(&self) -> Value {
        let wrapper = self.this.downcast::<Wrapper>().filter(|wrapper| wrapper.kind() == Kind::Wrapper);
        wrapper.map_or(self.this, |wrapper| wrapper.primitive.get())
    }

    /// What `Number`, `String` or `Boolean` returns for `primitive`: under `new`, a wrapper of it.
    pub(super) fn wrap_if_new(&self, vm: &mut Vm, primitive: Value) -> JsResult {
        if self.new_target.is_undefined() {
            return Ok(primitive);
        }
        let prototype = self.instance_prototype(vm)?;
        Ok(vm.wrap(prototype, Kind::Wrapper, primitive).into())
    }
}

pub(super) fn install(vm: &mut Vm) {
    let class = Class::with_prototype(vm, "Symbol", 0, new_symbol, vm.realm.intrinsics.prototypes.symbol);
    let names = vm.names();
    let well_known = [
        ("asyncIterator", names.async_iterator),
        ("hasInstance", names.has_instance),
        ("isConcatSpreadable", names.is_concat_spreadable),
        ("iterator", names.iterator),
        ("match", names.match_),
        ("matchAll", names.match_all),
        ("replace", names.replace),
        ("search", names.search),
        ("species", names.species),
        ("split", names.split),
        ("toPrimitive", names.to_primitive),
        ("toStringTag", names.to_string_tag),
        ("unscopables", names.unscopables),
    ];
    well_known.into_iter().for_each(|(name, symbol)| class.constructor.constant(vm, name, symbol.raw()));
    class.constructor.method(vm, "for", 1, |vm, call| {
        let description = vm.to_flat(call.argument(0))?;
        Ok(vm.registered_symbol(description).raw())
    });
    class.constructor.method(vm, "keyFor", 1, |vm, call| {
        let symbol = call.argument(0).downcast::<Symbol>().ok_or_else(|| vm.not_a(call.argument(0), "symbol"))?;
        Ok(if symbol.has_flag(Symbol::REGISTERED) { symbol.description.get() } else { Value::UNDEFINED })
    });
    class.prototype.method(vm, "valueOf", 0, |vm, call| Ok(this_symbol(vm, call)?.into()));
    class.prototype.method(vm, "toString", 0, |vm, call| {
        let symbol = Key::from_constant(this_symbol(vm, call)?.into());
        Ok(vm.new_string(&symbol.to_string()))
    });
    class.prototype.accessor(vm, "description", |vm, call| Ok(this_symbol(vm, call)?.description.get()), None);
    class.prototype.tag(vm, "Symbol");
    let primitive =
        class.prototype.function(vm, "[Symbol.toPrimitive]", 1, |vm, call| Ok(this_symbol(vm, call)?.into()), false);
    class.prototype.define(vm, vm.names().to_primitive, primitive.into(), Attributes::CONFIGURABLE);

    let class = Class::of_primitives(vm, "Boolean", Value::FALSE, |vm, call| {
        call.wrap_if_new(vm, call.argument(0).is_truthy().into())
    });
    vm.realm.intrinsics.prototypes.boolean = Some(class.prototype.object);
    class.prototype.method(vm, "valueOf", 0, this_boolean);
    class.prototype.method(vm, "toString", 0, |vm, call| {
        let boolean = this_boolean(vm, call)?;
        Ok(vm.to_string(boolean)?.into())
    });
}

fn new_symbol(vm: &mut Vm, call: &Call) -> JsResult {
    if !call.new_target.is_undefined() {
        return Err(vm.type_error("Symbol is not a constructor"));
    }
    let description =
        if call.argument(0).is_undefined() { Value::UNDEFINED } else { vm.to_flat(call.argument(0))?.into() };
    Ok(vm.new_symbol(description, 0).raw())
}

fn this_symbol(vm: &mut Vm, call: &Call) -> JsResult<Gc<Symbol>> {
    call.receiver(vm, call.primitive_this().downcast())
}

fn this_boolean(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(call.receiver(vm, call.primitive_this().as_bool())?.into())
}
