//! `Error` and its subclasses.

use shoreline_frontend_js::layout::Kind;

use super::Class;
use crate::error::ErrorType;
use crate::heap::Gc;
use crate::objects::{Attributes, Call, Object, Variant};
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
    classes[0].prototype.method(vm, "toString", 0, |vm, call| {
        let error = call.receiver(vm, call.this.as_object())?;
        let text = summary(vm, error.into())?;
        Ok(vm.new_string(&text))
    });
    // Errors record no call stack, so there is nothing to trim.
    classes[0].constructor.method(vm, "captureStackTrace", 2, |_, _| Ok(Value::UNDEFINED));
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = call.instance_prototype(vm)?;
    let message = if call.argument(0).is_undefined() { None } else { Some(vm.to_string(call.argument(0))?.into()) };
    let error = vm.error_object(prototype, message);
    if call.argument(1).as_object().is_some_and(|options| vm.has_property(options, vm.names().cause)) {
        let cause = vm.get(call.argument(1), vm.names().cause)?;
        vm.add_slot(error, vm.names().cause, cause, Attributes::HIDDEN);
    }
    Ok(error.into())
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
    fn error_object(&mut self, prototype: Option<Gc<Object>>, message: Option<Value>) -> Gc<Object> {
        let shape = self.empty_shape(prototype, Kind::Error, Variant::InlineSlots(0));
        let error: Gc<Object> = self.allocate(shape, Kind::Error);
        let name = self.lookup(error, self.names().name).and_then(|(_, own)| own.value.as_string());
        let mut stack = name.map_or("Error".into(), |name| self.flatten(name).to_string());
        if let Some(message) = message.and_then(Value::as_string).filter(|message| !message.is_empty()) {
            stack = format!("{stack}: {}", self.flatten(message));
        }
        let stack = self.new_string(&(stack + "\n    at <anonymous>"));
        self.add_slot(error, self.names().stack, stack, Attributes::HIDDEN);
        if let Some(message) = message {
            self.add_slot(error, self.names().message, message, Attributes::HIDDEN);
        }
        error
    }

    pub(crate) fn new_error(&mut self, kind: ErrorType, message: &str) -> Gc<Object> {
        let message = self.new_string(message);
        self.error_object(self.realm.intrinsics.prototypes.errors[kind as usize], Some(message))
    }

    /// What to report of an exception that nothing caught.
    pub(crate) fn describe_exception(&mut self, exception: Value) -> JsResult<String> {
        let base = self.realm.intrinsics.prototypes.errors[ErrorType::Plain as usize].map_or(Value::NULL, Gc::value);
        if exception.as_object().is_some_and(|object| self.inherits_from(object, base)) {
            return summary(self, exception);
        }
        super::inspect::inspect(self, exception)
    }
}
