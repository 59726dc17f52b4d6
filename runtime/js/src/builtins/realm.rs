//! The objects that the runtime itself needs to find, and the state of the library.

use std::io::{self, Read, Write};
use std::time::Instant;

use rustc_hash::FxHashMap;
use shoreline_frontend_js::layout::Kind;

use super::Namespace;
use super::generator::CoroutineIntrinsics;
use super::modules::Modules;
use super::node::{Files, Library};
use super::regexp::RegExps;
use crate::heap::{Gc, Stable, Tracer};
use crate::objects::{Array, Code, Object, ShapeId, Table};
use crate::{Error, Options, Value, Vm};

type Slot = Option<Gc<Object>>;

#[derive(Default)]
pub(crate) struct Prototypes {
    pub(crate) object: Slot,
    pub(crate) function: Slot,
    pub(crate) array: Slot,
    pub(crate) string: Slot,
    pub(crate) symbol: Slot,
    pub(crate) number: Slot,
    pub(crate) boolean: Slot,
    pub(crate) array_buffer: Slot,
    /// By [`Iterated`](crate::operations::Iterated).
    pub(crate) iterators: [Slot; 4],
    /// By the type of their elements.
    pub(crate) typed_arrays: [Slot; 11],
    /// By [`ErrorType`](crate::error::ErrorType).
    pub(crate) errors: [Slot; 7],
}

/// The standard objects that the language itself refers to. Outside the library they can only be read.
#[derive(Default)]
pub(crate) struct Intrinsics {
    pub(crate) global: Slot,
    pub(crate) prototypes: Prototypes,
    pub(crate) promise_constructor: Value,
    pub(crate) promise_prototype: Value,
    pub(crate) promise_then: Value,
    pub(crate) error_constructor: Value,
    pub(crate) aggregate_error_prototype: Value,
    /// That of every BigInt.
    pub(crate) bigint_shape: ShapeId,
    pub(crate) array_constructor: Value,
    pub(crate) array_values: Value,
    pub(crate) string_values: Value,
    pub(crate) typed_array_values: Value,
    /// The `next` of each kind of builtin iterator.
    pub(crate) iterator_next: [Value; 4],
    /// The `Symbol.hasInstance` of functions.
    pub(crate) has_instance: Value,
    /// The getter of a typed array's `length`.
    pub(crate) typed_array_length: Value,
    pub(crate) coroutines: CoroutineIntrinsics,
    pub(crate) eval: Value,
    /// The `callee` of a strict `arguments`, which throws.
    pub(crate) forbidden_accessor: Value,
}

/// The library's part of the machine.
pub(crate) struct Realm {
    pub(super) intrinsics: Intrinsics,
    /// The code of bound functions that are not, and that are, constructors.
    pub(super) bound: [Option<Stable<Code>>; 2],
    /// The same for proxies.
    pub(super) proxies: [Option<Stable<Code>>; 2],
    pub(super) regexps: RegExps,
    /// The targets of the weak references that the current task has used.
    pub(super) kept: Option<Gc<Table>>,
    pub(super) modules: Modules,
    /// The code of the builtins that are made as closures, by their implementation and length.
    pub(super) anonymous: FxHashMap<(usize, u16), Stable<Code>>,
    /// The arrays being joined, to which a cycle adds nothing.
    pub(super) joining: Vec<Value>,
    pub(super) random: u64,
    pub(super) started: Instant,
    pub(super) library: Library,
    pub(super) files: Files,
    pub(super) is_preparing_stack: bool,
    /// How many groups of `console` are open.
    pub(super) console_depth: usize,
    pub(super) exit_code: i32,
    pub(super) arguments: Vec<String>,
    pub(super) environment: Vec<(String, String)>,
    pub(super) stdin: Box<dyn Read>,
    pub(super) stdout: Box<dyn Write>,
    pub(super) stderr: Box<dyn Write>,
}

impl Realm {
    /// It is empty until the library is installed.
    pub(crate) fn new(options: Options) -> Result<Self, Error> {
        let Options { arguments, environment, working_folder, folders, stdin, stdout, stderr, .. } = options;
        Ok(Self {
            intrinsics: Intrinsics::default(),
            bound: [None; 2],
            proxies: [None; 2],
            regexps: RegExps::default(),
            kept: None,
            modules: Modules::default(),
            anonymous: FxHashMap::default(),
            joining: Vec::new(),
            random: 0,
            started: Instant::now(),
            library: Library::default(),
            files: Files::new(working_folder, folders)?,
            is_preparing_stack: false,
            console_depth: 0,
            exit_code: 0,
            arguments,
            environment,
            stdin,
            stdout,
            stderr,
        })
    }

    pub(crate) fn exit_code(&self) -> i32 {
        self.exit_code
    }

    pub(crate) fn stderr(&mut self) -> &mut dyn Write {
        &mut self.stderr
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush().and(self.stderr.flush())
    }

    /// Frees what the library keeps outside the heap for cells that a collection has not reached.
    pub(crate) fn retain(&mut self, is_live: impl Fn(Value) -> bool) {
        self.regexps.retain(&is_live);
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        self.intrinsics.trace(tracer);
        self.regexps.trace(tracer);
        tracer.values(self.kept.map(Gc::value));
        self.modules.trace(tracer);
        self.library.trace(tracer);
    }
}

impl Vm {
    #[inline(always)]
    pub(crate) fn intrinsics(&self) -> &Intrinsics {
        &self.realm.intrinsics
    }

    pub(crate) fn global_object(&self) -> Gc<Object> {
        self.realm.intrinsics.global.expect("the library is installed")
    }
}

impl Intrinsics {
    fn trace(&self, tracer: &mut Tracer) {
        // Naming every field makes it an error to add one and forget it here.
        let Prototypes {
            object,
            function,
            array,
            string,
            symbol,
            number,
            boolean,
            array_buffer,
            iterators,
            typed_arrays,
            errors,
        } = self.prototypes;
        let classes = [object, function, array, string, symbol, number, boolean, array_buffer];
        let objects =
            classes.into_iter().chain(iterators).chain(typed_arrays).chain(errors).chain([self.global]).flatten();
        tracer.values(objects.map(Gc::value));
        tracer.values([self.promise_constructor, self.promise_prototype, self.promise_then]);
        tracer.values([self.error_constructor, self.aggregate_error_prototype]);
        tracer.values([self.array_constructor, self.array_values, self.string_values]);
        tracer.values([self.typed_array_values, self.typed_array_length, self.has_instance]);
        tracer.values(self.iterator_next);
        tracer.values([self.eval, self.forbidden_accessor]);
        self.coroutines.trace(tracer);
        tracer.shape(self.bigint_shape);
    }
}

/// Makes the prototypes of the fixed shapes, and the global object.
pub(super) fn create_primordials(vm: &mut Vm) {
    vm.realm.intrinsics.prototypes.object = Some(vm.object_inheriting(None));
    let object = vm.realm.intrinsics.prototypes.object;
    let nothing =
        Namespace::new(vm.new_object(), "Function.prototype").function(vm, "", 0, |_, _| Ok(Value::UNDEFINED), false);
    vm.change_prototype(nothing.object(), object);
    let shapes = [ShapeId::FUNCTION, ShapeId::ARRAY, ShapeId::STRING, ShapeId::SYMBOL];
    let [function, array, string, symbol] = shapes.map(|shape| {
        let prototype: Gc<Object> = match shape {
            ShapeId::FUNCTION => nothing.object(),
            ShapeId::ARRAY => vm.special_object::<Array>(object, Kind::Array).object(),
            ShapeId::STRING => vm.wrap(object, Kind::Wrapper, vm.names().empty.raw()),
            _ => vm.new_object(),
        };
        vm.complete_shape(shape, prototype);
        Some(prototype)
    });
    vm.realm.intrinsics.prototypes = Prototypes { object, function, array, string, symbol, ..Prototypes::default() };
    vm.complete_shape(ShapeId::ARGUMENTS, object.expect("just made"));
    vm.realm.intrinsics.global = Some(vm.special_object(object, Kind::Global));
}
