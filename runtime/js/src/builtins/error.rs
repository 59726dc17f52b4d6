//! `Error` and its subclasses.

use shoreline_frontend_js::layout::Kind;

use super::Class;
use crate::error::ErrorType;
use crate::heap::Gc;
use crate::objects::{Attributes, Call, Object, Own, Variant};
use crate::{JsResult, Value, Vm};

/// In the order of [`ErrorType`], then one that the runtime never throws.
const NAMES: [&str; 7] = ["Error", "RangeError", "ReferenceError", "SyntaxError", "TypeError", "URIError", "EvalError"];

pub(super) fn install(vm: &mut Vm) {
    let classes = NAMES.map(|name| Class::define(vm, name, 1, construct));
    for (index, (class, name)) in classes.iter().zip(NAMES).enumerate() {
        let name = vm.new_string(name);
        class.prototype.value(vm, "name", name);
        class.prototype.value(vm, "message", vm.names().empty.raw());
        vm.realm.intrinsics.prototypes.errors[index] = Some(class.prototype.object);
        if index != ErrorType::Plain as usize {
            class.extend(vm, &classes[0]);
        }
    }
    let aggregate = Class::define(vm, "AggregateError", 2, construct_aggregate);
    let name = vm.new_string("AggregateError");
    aggregate.prototype.value(vm, "name", name);
    aggregate.prototype.value(vm, "message", vm.names().empty.raw());
    aggregate.extend(vm, &classes[0]);
    vm.realm.intrinsics.aggregate_error_prototype = aggregate.prototype.object.into();
    classes[0].prototype.method(vm, "toString", 0, |vm, call| {
        let error = call.receiver(vm, call.this.as_object())?;
        let text = summary(vm, error.into())?;
        Ok(vm.new_string(&text))
    });
    super::stack_trace::install(vm, &classes[0].constructor);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = call.instance_prototype(vm)?;
    let message = if call.argument(0).is_undefined() { None } else { Some(vm.to_string(call.argument(0))?.into()) };
    let error = vm.error_object(prototype, message, call.new_target);
    if let Some(stack) = vm.prepared_stack(error.into(), call.new_target)? {
        vm.set(error.into(), vm.names().stack, stack, false)?;
    }
    if call.argument(1).is_object() && vm.contains(call.argument(1), vm.names().cause.raw())? {
        let cause = vm.get(call.argument(1), vm.names().cause)?;
        vm.add_slot(error, vm.names().cause, cause, Attributes::HIDDEN);
    }
    Ok(error.into())
}

fn construct_aggregate(vm: &mut Vm, call: &Call) -> JsResult {
    let error = construct(vm, &Call { arguments: call.rest(1), ..*call })?;
    let errors = vm.new_array(&[]);
    vm.iterate(call.argument(0), |vm, item| vm.push(errors, item))?;
    let (object, key) = (vm.to_object(error)?, vm.key("errors"));
    vm.write_own(object, key, Own { value: errors.into(), attributes: Attributes::HIDDEN }).map(|_| error)
}

/// `Error.prototype.toString`.
pub(super) fn summary(vm: &mut Vm, error: Value) -> JsResult<String> {
    let (name, message) = (vm.names().name, vm.names().message);
    let mut part = |key, default: &str| match vm.get(error, key)? {
        Value::UNDEFINED => Ok(default.to_owned()),
        value => vm.to_text(value),
    };
    let (name, message) = (part(name, "Error")?, part(message, "")?);
    Ok(if name.is_empty() || message.is_empty() { name + &message } else { format!("{name}: {message}") })
}

impl Vm {
    /// Its stack leaves out the frames from `constructor` in.
    fn error_object(
        &mut self,
        prototype: Option<Gc<Object>>,
        message: Option<Value>,
        constructor: Value,
    ) -> Gc<Object> {
        let shape = self.empty_shape(prototype, Kind::Error, Variant::InlineSlots(0));
        let error: Gc<Object> = self.allocate(shape, Kind::Error);
        let name = self.lookup(error, self.names().name).and_then(|(_, own)| own.value.as_string());
        let mut stack = name.map_or("Error".into(), |name| self.flatten(name).to_string());
        if let Some(message) = message.and_then(Value::as_string).filter(|message| !message.is_empty()) {
            stack = format!("{stack}: {}", self.flatten(message));
        }
        let stack = self.stack_text(stack, constructor);
        self.add_slot(error, self.names().stack, stack, Attributes::HIDDEN);
        if let Some(message) = message {
            self.add_slot(error, self.names().message, message, Attributes::HIDDEN);
        }
        error
    }

    pub(crate) fn new_error(&mut self, kind: ErrorType, message: &str) -> Gc<Object> {
        let message = self.new_string(message);
        self.error_object(self.realm.intrinsics.prototypes.errors[kind as usize], Some(message), Value::UNDEFINED)
    }

    pub(super) fn new_aggregate_error(&mut self, errors: Value, message: &str) -> Value {
        let (prototype, message) = (self.intrinsics().aggregate_error_prototype.as_object(), self.new_string(message));
        let (error, key) = (self.error_object(prototype, Some(message), Value::UNDEFINED), self.key("errors"));
        self.add_slot(error, key, errors, Attributes::HIDDEN);
        error.into()
    }

    /// What to report of an exception that nothing caught.
    pub(crate) fn describe_exception(&mut self, exception: Value) -> JsResult<String> {
        let base = self.realm.intrinsics.prototypes.errors[ErrorType::Plain as usize].map_or(Value::NULL, Gc::value);
        if exception.as_object().is_some_and(|object| self.inherits_from(object, base) == Some(true)) {
            return summary(self, exception);
        }
        super::inspect::inspect(self, exception)
    }
}
