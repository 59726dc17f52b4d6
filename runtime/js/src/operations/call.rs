//! Calling and constructing.

use shoreline_frontend_js::bytecode::FunctionKind;
use shoreline_frontend_js::layout::Kind;

use crate::heap::Gc;
use crate::objects::{Body, Call, Function, Object, ShapeId, Variant};
use crate::{JsResult, Thrown, Value, Vm, tiering};

impl Vm {
    /// The caller keeps `arguments` alive and unchanged during the call.
    #[inline]
    pub(crate) fn call(&mut self, callee: Value, this: Value, arguments: &[Value]) -> JsResult {
        match callee.as_function() {
            Some(function) => self.invoke(function, this, arguments, Value::UNDEFINED),
            None => Err(self.not_a(callee, "function")),
        }
    }

    #[cold]
    pub(crate) fn not_a(&mut self, value: Value, what: &str) -> Thrown {
        let value = self.describe(value);
        self.type_error(format_args!("{value} is not a {what}"))
    }

    /// Runs a function's body. Under `new`, `this` is what register 1 is to hold, and the result is not checked.
    #[inline]
    pub(crate) fn invoke(
        &mut self,
        callee: Gc<Function>,
        this: Value,
        arguments: &[Value],
        new_target: Value,
    ) -> JsResult {
        self.check_stack()?;
        if let Some(result) = tiering::enter_directly(self, callee, this, arguments, new_target) {
            return result;
        }
        match &callee.code().get().body {
            Body::Native(native) => (native.run)(self, &Call { callee, this, arguments, new_target }),
            Body::Script(script) => self.enter(callee, script, this, arguments, new_target),
        }
    }

    pub(crate) fn construct(&mut self, callee: Value, arguments: &[Value], new_target: Value) -> JsResult {
        let Some(function) = callee.as_function().filter(|function| function.code().is_constructor()) else {
            return Err(self.not_a(callee, "constructor"));
        };
        match function.code().script().map(|script| script.template.kind) {
            None => self.invoke(function, Value::UNDEFINED, arguments, new_target),
            Some(FunctionKind::DerivedConstructor) => self.invoke(function, new_target, arguments, new_target),
            Some(_) => {
                let shape = self.instance_shape(new_target)?;
                let this = self.object_of_shape(shape);
                let result = self.invoke(function, this.into(), arguments, new_target)?;
                self.count_construction(shape, this);
                Ok(if result.is_object() { result } else { this.into() })
            }
        }
    }

    /// The shape that `new` starts an ordinary object with.
    #[inline]
    fn instance_shape(&mut self, new_target: Value) -> JsResult<ShapeId> {
        let prototype = self.prototype_for(new_target, self.intrinsics().prototypes.object)?;
        Ok(self.empty_shape(prototype, Kind::Object, Variant::Instance))
    }

    /// `new_target.prototype`, or else `default`.
    #[inline]
    pub(crate) fn prototype_for(
        &mut self,
        new_target: Value,
        default: Option<Gc<Object>>,
    ) -> JsResult<Option<Gc<Object>>> {
        let Some(target) = new_target.as_object() else { return Ok(default) };
        let prototype: Option<Gc<Object>> = self.get_keyed(new_target, self.names().prototype)?.as_object();
        // The default comes from the realm of `new_target`, which a revoked proxy no longer has.
        if prototype.is_none() && target.as_proxy().is_some_and(|proxy| proxy.target.get() == Value::NULL) {
            return Err(self.type_error("Cannot construct through a proxy that has been revoked"));
        }
        Ok(prototype.or(default))
    }

    /// `SpeciesConstructor`: what makes objects like `object`, unless it is the default.
    pub(crate) fn species_of(&mut self, object: Value) -> JsResult<Option<Value>> {
        let constructor = self.get_keyed(object, self.names().constructor)?;
        if constructor.is_undefined() {
            return Ok(None);
        }
        if !constructor.is_object() {
            return Err(self.type_error("The .constructor property is not an object"));
        }
        Ok(Some(self.get_keyed(constructor, self.names().species)?).filter(|species| !species.is_nullish()))
    }

    /// Runs `action` on `prefix` followed by the elements of `list`, an array or something like one.
    pub(crate) fn spreading(
        &mut self,
        prefix: &[Value],
        list: Value,
        action: impl FnOnce(&mut Self, &[Value]) -> JsResult,
    ) -> JsResult {
        let list = match list.as_dense() {
            Some(array) if !array.values().any(Value::is_hole) => array,
            _ if list.is_object() => self.list_from_array_like(list)?,
            _ => return Err(self.type_error("CreateListFromArrayLike called on non-object")),
        };
        self.with_registers(prefix.len() + list.len(), |vm, registers| {
            registers.iter_mut().zip(prefix.iter().copied().chain(list.values())).for_each(|(to, from)| *to = from);
            action(vm, registers)
        })
    }

    /// The arguments that something like an array stands for.
    fn list_from_array_like(&mut self, source: Value) -> JsResult<Gc<crate::objects::Array>> {
        let (list, length) = (self.new_array(&[]), self.length_of(source)?);
        if length > crate::interpreter::STACK_REGISTERS {
            return Err(self.stack_overflow());
        }
        for index in 0..length {
            let element = self.get_index(source, index)?;
            self.push(list, element)?;
        }
        Ok(list)
    }

    /// `LengthOfArrayLike`.
    #[inline]
    pub(crate) fn length_of(&mut self, value: Value) -> JsResult<usize> {
        if let Some(array) = value.as_dense() {
            return Ok(array.len());
        }
        let length = self.get_keyed(value, self.names().length)?;
        self.to_length(length)
    }

    #[inline]
    pub(crate) fn get_index(&mut self, value: Value, index: usize) -> JsResult {
        match value.as_dense().map_or(Value::HOLE, |array| array.at(index)) {
            Value::HOLE => self.get_computed(value, index.into()),
            element => Ok(element),
        }
    }

    /// As [`Self::call`], for a loop that calls one function many times.
    #[inline(always)]
    pub(crate) fn call_back(&mut self, callee: Value, this: Value, arguments: &[Value]) -> JsResult {
        let enter = |function: Gc<Function>| tiering::enter_directly(self, function, this, arguments, Value::UNDEFINED);
        callee.as_function().and_then(enter).unwrap_or_else(|| self.call(callee, this, arguments))
    }

    /// `GetMethod`: a function, unless the property is `null` or `undefined`.
    #[inline]
    pub(crate) fn get_method(&mut self, value: Value, name: crate::objects::Key) -> JsResult<Option<Value>> {
        match self.get_keyed(value, name)? {
            method if method.is_nullish() => Ok(None),
            method if method.is_function() => Ok(Some(method)),
            method => Err(self.not_a(method, "function")),
        }
    }

    /// `receiver[name](...arguments)`.
    pub(crate) fn call_method(&mut self, receiver: Value, name: crate::objects::Key, arguments: &[Value]) -> JsResult {
        let method = self.get_keyed(receiver, name)?;
        self.call(method, receiver, arguments)
    }
}
