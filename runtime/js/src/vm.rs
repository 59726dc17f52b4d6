//! The machine: its parts, and the ways in.
//!
//! Nearly every operation can allocate, throw or call JavaScript, and so takes the whole [`Vm`]. But each part's fields
//! are private to the module that owns it, and the others have only the methods that it gives them.

use std::io::{Read, Write};
use std::mem::offset_of;
use std::path::PathBuf;
use std::sync::Arc;

use shoreline_frontend_js::bytecode::Template;
use shoreline_frontend_js::layout::context;
use shoreline_ir_core::layout;
use shoreline_runtime_heap::{Cursors, Heap};

use crate::builtins::{self, Grant, Realm, Role};
use crate::error::{Exception, Unwinding};
use crate::heap::Tracer;
use crate::interpreter::Interpreter;
use crate::jobs::Jobs;
use crate::objects::{Characters, ObjectModel, TypeNames};
use crate::tiering::{self, Linkage, Tiering};
use crate::{Error, JsResult, Value};

/// What a machine is started with.
pub struct Options {
    /// `process.argv` after its first element: the main file, then the program's arguments.
    pub arguments: Vec<String>,
    /// `process.env`.
    pub environment: Vec<(String, String)>,
    /// Where the program's relative paths start, if not in the process's own working folder.
    pub working_folder: Option<PathBuf>,
    pub folders: Vec<Grant>,
    pub stdin: Box<dyn Read>,
    pub stdout: Box<dyn Write>,
    pub stderr: Box<dyn Write>,
    /// The stress mode that finds missing roots.
    pub collect_at_every_allocation: bool,
    /// A rejected promise that nothing handles is no error, as in the bare language.
    pub ignore_unhandled_rejections: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            arguments: Vec::new(),
            environment: Vec::new(),
            working_folder: None,
            folders: Vec::new(),
            stdin: Box::new(std::io::stdin()),
            stdout: Box::new(std::io::stdout()),
            stderr: Box::new(std::io::stderr()),
            collect_at_every_allocation: false,
            ignore_unhandled_rejections: false,
        }
    }
}

/// What compiled code reads and writes. After the common header come a piece of the heap, of unwinding, of the object
/// model and of tiering, each as private to its owner as the rest of that part.
#[repr(C)]
pub(crate) struct Context {
    stack_limit: usize,
    /// The address of the table of helpers.
    helpers: usize,
    /// The rest of the header is WebAssembly's.
    unused: [usize; 2],
    pub(crate) cursors: Cursors,
    pub(crate) exception: Exception,
    pub(crate) characters: Characters,
    pub(crate) type_names: TypeNames,
    pub(crate) linkage: Linkage,
}

const _: () = {
    assert!(offset_of!(Vm, context) == 0);
    assert!(offset_of!(Context, stack_limit) == layout::CONTEXT_STACK_LIMIT as usize);
    assert!(offset_of!(Context, helpers) == layout::CONTEXT_HELPERS as usize);
    assert!(offset_of!(Context, cursors) == layout::context_allocation_cursor(16) as usize);
    assert!(offset_of!(Context, exception) == context::EXCEPTION as usize);
    assert!(offset_of!(Context, characters) == context::CHARACTERS as usize);
    assert!(offset_of!(Context, type_names) == context::TYPE_NAMES as usize);
};

impl Context {
    #[inline(always)]
    pub(crate) fn stack_limit(&self) -> usize {
        self.stack_limit
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        self.exception.trace(tracer);
        self.characters.trace(tracer);
        self.linkage.trace(tracer);
    }
}

/// A JavaScript machine. It belongs to the thread that made it, whose stack bounds the depth of recursion.
///
/// Its address is the context of compiled code.
#[repr(C)]
pub struct Vm {
    pub(crate) context: Context,
    pub(crate) objects: ObjectModel,
    pub(crate) interpreter: Interpreter,
    pub(crate) heap: Heap,
    pub(crate) realm: Realm,
    pub(crate) jobs: Jobs,
    pub(crate) unwinding: Unwinding,
    pub(crate) tiering: Tiering,
}

impl Vm {
    pub fn new(options: Options) -> Result<Box<Self>, Error> {
        let Options { collect_at_every_allocation, ignore_unhandled_rejections, .. } = options;
        let mut vm = Box::new(Self {
            context: Context {
                stack_limit: shoreline_runtime_code::stack::limit(),
                helpers: tiering::helper_table(),
                unused: [0; 2],
                cursors: Cursors::default(),
                exception: Exception::default(),
                characters: Characters::new(),
                type_names: TypeNames::new(),
                linkage: Linkage::new(),
            },
            objects: ObjectModel::new(),
            interpreter: Interpreter::new().map_err(Error::Reserve)?,
            heap: Heap::reserve().map_err(Error::Reserve)?,
            realm: Realm::new(options)?,
            jobs: Jobs::new(ignore_unhandled_rejections),
            unwinding: Unwinding::default(),
            tiering: Tiering::default(),
        });
        vm.create_fixed_strings();
        builtins::install(&mut vm);
        if collect_at_every_allocation {
            vm.heap.collect_at_every_allocation();
            vm.collect_garbage();
        }
        Ok(vm)
    }

    /// Runs the top level of `source`, and then the event loop. `file` names it in errors, and is where its `require`
    /// starts from.
    pub fn run_file(&mut self, source: &str, file: &str, role: Role) -> Result<(), Error> {
        self.run(|vm| {
            let result = builtins::run_file(vm, source, file, role);
            vm.survive(result.map(drop))?;
            vm.wait_for(result.unwrap_or(Value::UNDEFINED), &format!("{file}: a top-level `await`"))?;
            if role == Role::Main { vm.end_program() } else { Ok(()) }
        })
    }

    /// Tells the program's listeners that it ends, as running a file with [`Role::Main`] does by itself.
    pub fn end(&mut self) -> Result<(), Error> {
        self.run(Self::end_program)
    }

    /// Runs a compiled script that takes no parameters.
    pub fn run_script(&mut self, template: &Arc<Template>) -> Result<(), Error> {
        self.run(|vm| {
            let code = vm.link(template);
            let function = vm.new_closure(code, Value::UNDEFINED);
            vm.call(function.into(), vm.global_object().into(), &[])?;
            vm.run_event_loop()
        })
    }

    pub fn has_global_function(&mut self, name: &str) -> bool {
        self.global_variable(name).value.get().is_function()
    }

    /// Calls the global function `name` without arguments, and runs the event loop. If the function returns a
    /// promise, that must be fulfilled by then.
    pub fn call_global(&mut self, name: &str) -> Result<(), Error> {
        self.run(|vm| {
            let cell = vm.global_variable(name);
            let function = vm.get_global(cell, false)?;
            let result = vm.call(function, Value::UNDEFINED, &[])?;
            vm.wait_for(result, &format!("the promise that `{name}` returned"))
        })
    }

    /// What the program has left in `process.exitCode`.
    pub fn exit_code(&self) -> i32 {
        self.realm.exit_code()
    }

    fn run(&mut self, action: impl FnOnce(&mut Self) -> JsResult<()>) -> Result<(), Error> {
        let outcome = action(self).map_err(|thrown| self.finish_unwinding(thrown));
        if outcome.is_err() {
            self.abandon_jobs();
        }
        outcome.and(self.realm.flush().map_err(Error::Output))
    }
}
