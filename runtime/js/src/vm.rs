//! The machine: one heap, one global scope, and the ways in.

use std::io::Write;
use std::mem::offset_of;
use std::rc::Rc;

use shoreline_frontend_js::layout::context;
use shoreline_ir_core::layout;
use shoreline_runtime_heap::{Cursors, Heap};

use crate::builtins::{self, Realm, Role};
use crate::error::Unwinding;
use crate::heap::{Gc, Tracer};
use crate::interpreter::{Pinned, Registers, StubCache};
use crate::objects::{Atoms, Chars, Code, Globals, Names, Object, Shapes, Watchpoints};
use crate::tiering::{self, Linkage, Tiering};
use crate::{Error, JsResult, Value};

/// What a machine is started with.
pub struct Options {
    /// `process.argv` after its first element: the main file, then the program's arguments.
    pub arguments: Vec<String>,
    pub stdout: Box<dyn Write>,
    pub stderr: Box<dyn Write>,
    /// The stress mode that finds missing roots.
    pub collect_at_every_allocation: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            arguments: Vec::new(),
            stdout: Box::new(std::io::stdout()),
            stderr: Box::new(std::io::stderr()),
            collect_at_every_allocation: false,
        }
    }
}

/// The part of the machine that compiled code reads and writes.
#[repr(C)]
pub(crate) struct Context {
    pub(crate) stack_limit: usize,
    /// The address of the table of helpers.
    pub(crate) helpers: usize,
    /// Only WebAssembly has a linear memory.
    memory_base: usize,
    pub(crate) checks_executed: u64,
    pub(crate) cursors: Cursors,
    pub(crate) exception: Value,
    pub(crate) characters: [Value; 256],
    pub(crate) linkage: Linkage,
}

const _: () = {
    assert!(offset_of!(Vm, context) == 0);
    assert!(offset_of!(Context, stack_limit) == layout::CONTEXT_STACK_LIMIT as usize);
    assert!(offset_of!(Context, helpers) == layout::CONTEXT_HELPERS as usize);
    assert!(offset_of!(Context, checks_executed) == layout::CONTEXT_CHECKS_EXECUTED as usize);
    assert!(offset_of!(Context, cursors) == layout::context_allocation_cursor(16) as usize);
    assert!(offset_of!(Context, exception) == context::EXCEPTION as usize);
    assert!(offset_of!(Context, characters) == context::CHARACTERS as usize);
};

impl Context {
    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        tracer.value(self.exception);
        tracer.values(self.characters);
        self.linkage.trace(tracer);
    }
}

/// A JavaScript machine. It belongs to the thread that made it, whose stack bounds the depth of recursion.
///
/// Its address is the context of compiled code.
#[repr(C)]
pub struct Vm {
    pub(crate) context: Context,
    pub(crate) watchpoints: Watchpoints,
    pub(crate) registers: Registers,
    pub(crate) space: Heap,
    pub(crate) shapes: Shapes,
    pub(crate) atoms: Atoms,
    pub(crate) names: Names,
    pub(crate) globals: Globals,
    pub(crate) realm: Realm,
    pub(crate) codes: Vec<Rc<Code>>,
    pub(crate) stub_cache: StubCache,
    pub(crate) pinned: Pinned,
    pub(crate) unwinding: Unwinding,
    pub(crate) tiering: Tiering,
    pub(crate) options: Options,
}

impl Vm {
    pub fn new(options: Options) -> Result<Box<Self>, Error> {
        let mut vm = Box::new(Self {
            context: Context {
                stack_limit: shoreline_runtime_code::stack::limit(),
                helpers: tiering::helper_table(),
                memory_base: 0,
                checks_executed: 0,
                cursors: Cursors::default(),
                exception: Value::UNDEFINED,
                characters: [Value::HOLE; 256],
                linkage: Linkage::new(),
            },
            watchpoints: Watchpoints::new(),
            registers: Registers::new(),
            space: Heap::reserve().map_err(Error::Reserve)?,
            shapes: Shapes::new(),
            atoms: Atoms::default(),
            names: Names::default(),
            globals: Globals::default(),
            realm: Realm::default(),
            codes: Vec::new(),
            stub_cache: StubCache::new(),
            pinned: Pinned::default(),
            unwinding: Unwinding::default(),
            tiering: Tiering::default(),
            options,
        });
        for byte in 0..=u8::MAX {
            vm.context.characters[usize::from(byte)] = vm.intern_chars(Chars::Latin1(&[byte])).into();
        }
        Names::create(&mut vm);
        builtins::install(&mut vm);
        if vm.options.collect_at_every_allocation {
            vm.space.collect_at_every_allocation();
            vm.collect_garbage();
        }
        Ok(vm)
    }

    /// Runs the top level of `source`. `file` names it in errors, and is where its `require` starts from.
    pub fn run_file(&mut self, source: &str, file: &str, role: Role) -> Result<(), Error> {
        self.run(|vm| builtins::run_file(vm, source, file, role))
    }

    pub fn has_global_function(&mut self, name: &str) -> bool {
        let key = self.key(name);
        self.globals.variable(key).value.get().is_function()
    }

    /// Calls the global function `name` without arguments.
    pub fn call_global(&mut self, name: &str) -> Result<(), Error> {
        self.run(|vm| {
            let key = vm.key(name);
            let cell = vm.globals.variable(key);
            let function = vm.get_global(cell, false)?;
            vm.call(function, Value::UNDEFINED, &[])
        })
    }

    /// What the program has left in `process.exitCode`.
    pub fn exit_code(&self) -> i32 {
        self.realm.exit_code
    }

    fn run(&mut self, action: impl FnOnce(&mut Self) -> JsResult) -> Result<(), Error> {
        let outcome = action(self).map(drop).map_err(|thrown| self.finish_unwinding(thrown));
        let flushed = self.options.stdout.flush().and(self.options.stderr.flush());
        outcome.and(flushed.map_err(Error::Output))
    }

    pub(crate) fn global_object(&self) -> Gc<Object> {
        self.realm.global.expect("the library is installed")
    }
}
