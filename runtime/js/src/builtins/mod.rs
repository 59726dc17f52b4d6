//! The standard library, and as much of Node as scripts use.
//!
//! Each module lists its methods in a table. What the standard has and we lack is listed in `missing`, so that using it
//! stops the program with its name instead of giving `undefined`.

mod array;
mod array_copying;
mod array_mutation;
mod array_reading;
mod async_from_sync;
mod bigint;
mod buffer;
mod collections;
mod console;
mod date;
mod dynamic;
mod error;
mod function;
mod generator;
mod global;
mod inspect;
mod inspect_layout;
mod iterator;
mod json_parse;
mod json_stringify;
mod later;
mod math;
mod missing;
mod modules;
mod node;
mod number;
mod object;
mod process;
mod promise;
mod promise_combinators;
mod realm;
mod reflect;
mod regexp;
mod sequence;
mod sort;
mod stack_trace;
mod string;
mod string_patterns;
mod string_unicode;
mod symbol;
mod typed_array;
mod typed_array_methods;
mod weak;

pub use modules::Role;
pub(crate) use modules::run_file;
pub use node::Grant;
pub(crate) use promise::adopt_thenable;
pub(crate) use realm::Realm;
use shoreline_frontend_js::layout::Kind;

use crate::Vm;
use crate::heap::Gc;
use crate::objects::{Attributes, Body, Call, Function, Key, Native, NativeFunction, Object, Own, STANDARD_SPECIES};
use crate::{JsResult, Value};

/// Name, `length` and implementation.
type Methods = &'static [(&'static str, u16, NativeFunction)];

/// An object that is being filled with builtins, and where a program finds it.
struct Namespace {
    object: Gc<Object>,
    path: String,
}

impl Namespace {
    fn new(object: Gc<Object>, path: &str) -> Self {
        Self { object, path: path.into() }
    }

    fn global(vm: &Vm) -> Self {
        Self::new(vm.global_object(), "")
    }

    /// A new plain object within this one.
    fn child(&self, vm: &mut Vm, name: &str) -> Self {
        let object = vm.new_object();
        vm.make_dictionary(object);
        self.value(vm, name, object.into());
        Self { object, path: self.path_of(name) }
    }

    fn path_of(&self, name: &str) -> String {
        if self.path.is_empty() { name.into() } else { [&self.path, ".", name].concat() }
    }

    fn define(&self, vm: &mut Vm, key: Key, value: Value, attributes: Attributes) {
        vm.write_own(self.object, key, Own { value, attributes }).expect("only lengths and elements can fail");
    }

    fn value(&self, vm: &mut Vm, name: &str, value: Value) {
        let key = vm.key(name);
        self.define(vm, key, value, Attributes::HIDDEN);
    }

    fn constant(&self, vm: &mut Vm, name: &str, value: impl Into<Value>) {
        let key = vm.key(name);
        self.define(vm, key, value.into(), Attributes::NONE);
    }

    fn function(
        &self,
        vm: &mut Vm,
        name: &str,
        length: u16,
        run: NativeFunction,
        is_constructor: bool,
    ) -> Gc<Function> {
        // An accessor's name starts with its role, which is no part of its path.
        let path: String = self.path_of(name.strip_prefix("get ").or(name.strip_prefix("set ")).unwrap_or(name));
        let native = Native { run, path, name: name.into(), length, is_constructor };
        let code = vm.add_code(Body::Native(native));
        vm.new_closure(code, Value::UNDEFINED)
    }

    fn method(&self, vm: &mut Vm, name: &str, length: u16, run: NativeFunction) -> Gc<Function> {
        let function = self.function(vm, name, length, run, false);
        self.value(vm, name, function.into());
        function
    }

    fn methods(&self, vm: &mut Vm, methods: Methods) {
        for &(name, length, run) in methods {
            self.method(vm, name, length, run);
        }
    }

    /// Defines an accessor, and returns its getter.
    fn accessor(&self, vm: &mut Vm, name: &str, get: NativeFunction, set: Option<NativeFunction>) -> Gc<Function> {
        let key = vm.key(name);
        self.keyed_accessor(vm, key, name, get, set)
    }

    /// Gives a constructor the standard `Symbol.species`.
    fn species(&self, vm: &mut Vm) {
        self.keyed_accessor(vm, vm.names().species, "[Symbol.species]", |_, call| Ok(call.this), None);
    }

    fn keyed_accessor(
        &self,
        vm: &mut Vm,
        key: Key,
        name: &str,
        get: NativeFunction,
        set: Option<NativeFunction>,
    ) -> Gc<Function> {
        let getter = self.function(vm, &format!("get {name}"), 0, get, false);
        let setter =
            set.map_or(Value::UNDEFINED, |set| self.function(vm, &format!("set {name}"), 1, set, false).into());
        let accessor = vm.new_accessor(getter.into(), setter);
        self.define(vm, key, accessor, Attributes::CONFIGURABLE.with(Attributes::ACCESSOR, true));
        getter
    }

    fn get(&self, vm: &mut Vm, name: &str) -> Value {
        let key = vm.key(name);
        vm.own_property(self.object, key).expect("it was installed before").value
    }

    fn iterable_by(&self, vm: &mut Vm, method: Value) {
        self.define(vm, vm.names().iterator, method, Attributes::HIDDEN);
    }

    /// Sets what `Object.prototype.toString` calls it.
    fn tag(&self, vm: &mut Vm, tag: &str) {
        let tag = vm.new_string(tag);
        self.define(vm, vm.names().to_string_tag, tag, Attributes::CONFIGURABLE);
    }
}

/// A global constructor and its prototype.
struct Class {
    constructor: Namespace,
    prototype: Namespace,
}

impl Class {
    fn define(vm: &mut Vm, name: &str, length: u16, construct: NativeFunction) -> Self {
        let prototype = vm.new_object();
        Self::with_prototype(vm, name, length, construct, Some(prototype))
    }

    /// A class whose prototype is itself a wrapper, of `primitive`.
    fn of_primitives(vm: &mut Vm, name: &str, primitive: Value, construct: NativeFunction) -> Self {
        let prototype = vm.wrap(vm.realm.intrinsics.prototypes.object, Kind::Wrapper, primitive);
        Self::with_prototype(vm, name, 1, construct, Some(prototype))
    }

    /// Lets the methods that make new arrays skip the search for a species, until a program changes this class's.
    fn guard_species(&self, vm: &mut Vm) {
        vm.guard(STANDARD_SPECIES, self.prototype.object, vm.names().constructor);
        vm.guard(STANDARD_SPECIES, self.constructor.object, vm.names().species);
    }

    fn with_prototype(
        vm: &mut Vm,
        name: &str,
        length: u16,
        construct: NativeFunction,
        prototype: Option<Gc<Object>>,
    ) -> Self {
        let (global, prototype) = (Namespace::global(vm), prototype.expect("the prototype has been made"));
        let constructor = global.function(vm, name, length, construct, true);
        vm.make_prototype(prototype);
        vm.link_prototype(constructor, prototype);
        global.value(vm, name, constructor.into());
        Self {
            constructor: Namespace::new(constructor.object(), name),
            prototype: Namespace::new(prototype, &format!("{name}.prototype")),
        }
    }

    /// Gives the constructor a value that its implementation, shared with other classes, reads as [`Call::data`].
    fn set_data(&self, data: Value) {
        self.constructor.object.downcast::<Function>().expect("a constructor is a function").scope.set(data);
    }

    fn extend(&self, vm: &mut Vm, parent: &Class) {
        vm.change_prototype(self.constructor.object, Some(parent.constructor.object));
        vm.change_prototype(self.prototype.object, Some(parent.prototype.object));
    }
}

impl Call<'_> {
    /// What the called builtin was given to remember.
    fn data(&self) -> Value {
        self.callee.scope.get()
    }

    fn path(&self) -> &str {
        self.callee.code().get().native().map_or("", |native| &native.path)
    }

    /// `this` as what the method needs, or a `TypeError`.
    fn receiver<T>(&self, vm: &mut Vm, receiver: Option<T>) -> JsResult<T> {
        receiver.ok_or_else(|| {
            let this = vm.describe(self.this);
            vm.type_error(format_args!("Method {} called on incompatible receiver {this}", self.path()))
        })
    }

    /// An argument that must be callable.
    fn function(&self, vm: &mut Vm, index: usize) -> JsResult {
        let function = self.argument(index);
        if function.is_function() { Ok(function) } else { Err(vm.not_a(function, "function")) }
    }

    fn require_new(&self, vm: &mut Vm) -> JsResult<()> {
        if self.new_target.is_undefined() {
            return Err(vm.type_error(format_args!("Constructor {} requires 'new'", self.path())));
        }
        Ok(())
    }

    /// `this`, for a method that works on any value but `null` and `undefined`.
    #[inline]
    fn coercible_this(&self, vm: &mut Vm) -> JsResult {
        if self.this.is_nullish() {
            return Err(vm.type_error(format_args!("{} called on null or undefined", self.path())));
        }
        Ok(self.this)
    }

    /// The prototype of what a constructor is to make.
    fn instance_prototype(&self, vm: &mut Vm) -> JsResult<Option<Gc<Object>>> {
        let own = vm.prototype_for(self.callee.into(), None)?;
        if self.new_target == self.callee.into() { Ok(own) } else { vm.prototype_for(self.new_target, own) }
    }
}

pub(crate) fn install(vm: &mut Vm) {
    realm::create_primordials(vm);
    let installers = [
        object::install,
        function::install,
        error::install,
        symbol::install,
        reflect::install,
        iterator::install,
        generator::install,
        dynamic::install,
        array::install,
        string::install,
        global::install,
        number::install,
        bigint::install,
        regexp::install,
        math::install,
        buffer::install,
        typed_array::install,
        collections::install,
        weak::install,
        json_stringify::install,
        date::install,
        promise::install,
        console::install,
        process::install,
        node::install,
        missing::install,
    ];
    installers.iter().for_each(|install| install(vm));
}
