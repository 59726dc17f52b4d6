//! Functions, the code that they share, and the scopes that they capture.

use std::cell::Cell;

use shoreline_frontend_js::bytecode::{Coroutine, FunctionKind};
use shoreline_frontend_js::feedback::FunctionId;
use shoreline_frontend_js::layout::{Kind, function as layout, scope};

use super::{Attributes, Life, Object, Own, ShapeId, Symbol, Text};
use crate::heap::{Gc, Header, Stable, Tracer, cell_type};
use crate::interpreter::Script;
use crate::{JsResult, Value, Vm, tiering};

/// The first so many closures of a function get a dictionary for their properties, which caches can take as constants.
/// Later ones share shapes, as objects do.
const FEW_CLOSURES: u8 = 8;

/// What a builtin is called with.
pub struct Call<'a> {
    pub callee: Gc<Function>,
    pub this: Value,
    pub arguments: &'a [Value],
    /// `undefined` unless it is called by `new`.
    pub new_target: Value,
}

impl Call<'_> {
    #[inline(always)]
    pub fn argument(&self, index: usize) -> Value {
        self.arguments.get(index).copied().unwrap_or(Value::UNDEFINED)
    }

    /// The arguments from `index` on.
    pub fn rest(&self, index: usize) -> &[Value] {
        self.arguments.get(index..).unwrap_or_default()
    }
}

pub type NativeFunction = fn(&mut Vm, &Call) -> JsResult;

/// A function written in Rust.
pub struct Native {
    pub run: NativeFunction,
    /// Where the standard puts it, such as `Array.prototype.push`.
    pub path: String,
    pub name: String,
    pub length: u16,
    pub is_constructor: bool,
}

#[allow(clippy::large_enum_variant, reason = "the interpreter reaches a script without a further pointer")]
pub enum Body {
    Native(Native),
    Script(Script),
}

/// What all closures of one function share. `codes` tells how long it lasts.
#[repr(C)]
pub struct Code {
    /// What compiled code calls.
    pub(crate) entries: tiering::Entries,
    pub id: FunctionId,
    pub(crate) life: Cell<Life>,
    pub(super) closure_shape: ShapeId,
    /// How many closures the runtime has made of it, as far as a byte counts.
    pub(crate) closures: Cell<u8>,
    pub body: Body,
}

impl Code {
    #[inline(always)]
    pub fn script(&self) -> Option<&Script> {
        match &self.body {
            Body::Script(script) => Some(script),
            Body::Native(_) => None,
        }
    }

    pub fn native(&self) -> Option<&Native> {
        match &self.body {
            Body::Native(native) => Some(native),
            Body::Script(_) => None,
        }
    }

    pub fn name(&self) -> &str {
        match &self.body {
            Body::Native(native) => &native.name,
            Body::Script(script) => &script.template.name,
        }
    }

    pub fn length(&self) -> u16 {
        match &self.body {
            Body::Native(native) => native.length,
            Body::Script(script) => script.template.length,
        }
    }

    pub fn is_constructor(&self) -> bool {
        match &self.body {
            Body::Native(native) => native.is_constructor,
            Body::Script(script) => script.template.kind == FunctionKind::Normal || script.is_class(),
        }
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        if let Some(script) = self.script() {
            script.trace(tracer);
        }
    }
}

cell_type! {
    Function: Object, Kind::Function, {
        code: Option<Stable<Code>>,
        /// A closure's scope, or whatever a builtin needs to remember.
        pub scope: Value,
    }
}

const _: () = assert!(std::mem::offset_of!(Function, code) == layout::CODE as usize);
const _: () = assert!(std::mem::offset_of!(Function, scope) == layout::SCOPE as usize);

impl Function {
    /// `None` while compiled code is still filling the cell.
    #[inline(always)]
    pub(crate) fn code_if_set(&self) -> Option<Stable<Code>> {
        self.code.get()
    }

    #[inline(always)]
    pub fn code(&self) -> Stable<Code> {
        // SAFETY: a function gets its code as it is allocated.
        unsafe { self.code.get().unwrap_unchecked() }
    }
}

cell_type! {
    Scope: Header, Kind::Scope, {
        pub parent: Value,
    }
}

impl Gc<Scope> {
    /// # Safety
    /// The scope has more than `index` slots.
    #[inline(always)]
    pub unsafe fn variable<'a>(self, index: usize) -> &'a Cell<Value> {
        // SAFETY: the caller's promise.
        unsafe { self.word(scope::SLOTS as usize + 8 * index) }
    }
}

impl Value {
    #[inline(always)]
    pub fn as_function(self) -> Option<Gc<Function>> {
        self.downcast()
    }

    pub fn is_constructor(self) -> bool {
        self.as_function().is_some_and(|function| function.code().is_constructor())
    }
}

impl Vm {
    #[inline]
    pub(crate) fn new_closure(&mut self, code: Stable<Code>, scope: Value) -> Gc<Function> {
        let function: Gc<Function> = self.allocate(code.closure_shape, Kind::Function);
        code.closures.set(code.closures.get().saturating_add(1));
        function.code.set(Some(code));
        function.scope.set(scope);
        function
    }

    #[inline]
    pub(crate) fn new_scope(&mut self, parent: Value, slots: u32) -> Gc<Scope> {
        let size = scope::size(slots) as usize;
        let scope: Gc<Scope> = self.allocate_sized(size, ShapeId::INTERNAL, Kind::Scope);
        scope.parent.set(parent);
        scope
    }

    /// Gives an object that has been putting off its properties, a closure or `arguments`, a shape that lists them.
    #[inline]
    pub(crate) fn materialize(&mut self, object: Gc<Object>) {
        match object.shape() {
            shape if shape.is_new_closure() => {
                self.materialize_function(object.downcast().expect("the shape is a function's"))
            }
            ShapeId::ARGUMENTS => self.detach_arguments(object),
            _ => {}
        }
    }

    fn materialize_function(&mut self, function: Gc<Function>) {
        let (object, code) = (function.object(), function.code());
        let (name, length) = self
            .bound_signature(function.into())
            .unwrap_or_else(|| (self.initial_name(code), Value::int(code.length().into())));
        let is_common: bool = code.closures.get() > FEW_CLOSURES && !code.script().is_some_and(Script::is_class);
        if !is_common {
            self.renew_dictionary(object);
        }
        self.append_slot(object, self.names().length, length, Attributes::CONFIGURABLE);
        self.add_slot(object, self.names().name, name, Attributes::CONFIGURABLE);
        if code.script().is_some_and(|script| script.template.kind == FunctionKind::Normal) {
            let prototype = self.new_object();
            if !is_common {
                self.make_dictionary(prototype);
            }
            self.add_slot(prototype, self.names().constructor, function.into(), Attributes::HIDDEN);
            self.add_slot(object, self.names().prototype, prototype.into(), Attributes::WRITABLE);
        }
        let inherited: Value = match code.script().and_then(|script| script.template.coroutine) {
            Some(Coroutine::Generator) => self.intrinsics().coroutines.generator_prototype,
            Some(Coroutine::AsyncGenerator) => self.intrinsics().coroutines.async_generator_prototype,
            Some(Coroutine::Async) | None => return,
        };
        let prototype = self.object_inheriting(inherited.as_object());
        self.add_slot(object, self.names().prototype, prototype.into(), Attributes::WRITABLE);
    }

    /// The `name` of a closure of `code` that has not been given its properties.
    pub(crate) fn initial_name(&mut self, code: Stable<Code>) -> Value {
        match code.script().map(|script| script.first_key.get()).filter(|key| !key.is_hole()) {
            Some(key) => self.name_for_key(code.name(), key),
            None => self.new_string(code.name()),
        }
    }

    /// `prefix`, and then what a function under the primitive `key` is called.
    pub(crate) fn name_for_key(&mut self, prefix: &str, key: Value) -> Value {
        let mut name = Text::from(prefix);
        match key.downcast::<Symbol>().map(|symbol| symbol.description.get().as_string()) {
            Some(None) => {}
            Some(Some(description)) => {
                name.push_str("[");
                name.push_chars(self.flatten(description).chars());
                name.push_str("]");
            }
            None => name.push_chars(self.to_flat(key).expect("only objects and symbols can fail").chars()),
        }
        self.string_of(name.chars()).into()
    }

    /// Names a new function by a computed key. That is nearly always the same one, which costs a closure nothing.
    pub(crate) fn name_function(&mut self, function: Gc<Function>, key: Value) -> JsResult<()> {
        let code = function.code();
        if let Some(script) = code.script().filter(|_| function.shape().is_new_closure())
            && [Value::HOLE, key].contains(&script.first_key.get())
        {
            script.first_key.set(key);
            return Ok(());
        }
        let own = Own { value: self.name_for_key(code.name(), key), attributes: Attributes::CONFIGURABLE };
        self.write_own(function.object(), self.names().name, own).map(drop)
    }

    /// Makes `prototype` the `prototype` of `constructor`, and the latter its `constructor`.
    pub(crate) fn link_prototype(&mut self, constructor: Gc<Function>, prototype: Gc<Object>) {
        self.make_dictionary(prototype);
        self.add_slot(prototype, self.names().constructor, constructor.into(), Attributes::HIDDEN);
        self.add_slot(constructor.object(), self.names().prototype, prototype.into(), Attributes::NONE);
    }

    /// The constructor of a class. `parent` is the hole without `extends`.
    pub(crate) fn new_class(&mut self, code: Stable<Code>, scope: Value, parent: Value) -> JsResult {
        let inherited = match parent {
            Value::HOLE => self.intrinsics().prototypes.object,
            Value::NULL => None,
            _ if !parent.is_constructor() => {
                let parent = self.describe(parent);
                return Err(self.type_error(format_args!("Class extends value {parent} is not a constructor or null")));
            }
            _ => match self.get(parent, self.names().prototype)? {
                prototype if prototype.is_object() || prototype == Value::NULL => prototype.as_object(),
                _ => return Err(self.type_error("Class extends value does not have valid prototype property")),
            },
        };
        let constructor = self.new_closure(code, scope);
        let prototype = self.object_inheriting(inherited);
        self.link_prototype(constructor, prototype);
        if let Some(parent) = parent.as_object() {
            self.change_prototype(constructor.object(), Some(parent));
        }
        Ok(constructor.into())
    }
}
