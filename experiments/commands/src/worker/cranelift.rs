//! The peer Cranelift, through Wasmtime: level `speed`, one thread, and our own WASI, so that only the code differs.

use shoreline::{HostFunction, Trap, Value, ValueType};
use shoreline_report::format::PipelineKind;
use wasmtime::{Caller, Config, Engine, Extern, FuncType, Inlining, Linker, Module, OptLevel, Store, Val, ValType};

use super::subject::{Compilation, Extra, OnMark, Subject, Tiering, Watch};
use super::surroundings::{Surroundings, module_bytes, refused_by_peer};
use crate::probes::window::Mark;
use crate::protocol::{Failure, Request};

/// The stack that a program may use, within the 8 MiB of a main thread.
const STACK_BYTES: usize = 6 << 20;

/// Wasmtime's heap would otherwise start empty, and collect again and again while it is small.
const GC_HEAP_BYTES: u64 = 32 << 20;

/// What the imports of one run work on.
struct Host {
    functions: Vec<HostFunction>,
    on_mark: OnMark,
    /// Kept after the first call, which looks it up by name.
    memory: Option<Extern>,
    exit_status: Option<i32>,
}

pub struct Cranelift<'a> {
    request: &'a Request,
    bytes: Vec<u8>,
    engine: Engine,
    module: Option<Module>,
}

fn failure(error: wasmtime::Error) -> Failure {
    Failure::error(error.root_cause())
}

fn engine(request: &Request) -> Result<Engine, Failure> {
    let mut config = Config::new();
    config.cranelift_opt_level(OptLevel::Speed).max_wasm_stack(STACK_BYTES).async_stack_size(2 * STACK_BYTES);
    // We make no such tables either.
    config.generate_address_map(false).native_unwind_info(false);
    config.shared_memory(true).gc_heap_initial_size(GC_HEAP_BYTES);
    if request.pipeline.kind == PipelineKind::CraneliftInlining {
        config.compiler_inlining(Inlining::Yes);
    }
    Engine::new(&config).map_err(failure)
}

impl<'a> Cranelift<'a> {
    pub fn new(request: &'a Request) -> Result<Self, Failure> {
        Ok(Self { request, bytes: module_bytes(&request.program)?, engine: engine(request)?, module: None })
    }

    fn compile_module(&self) -> Result<Module, Failure> {
        let refused = |error: wasmtime::Error| refused_by_peer("Cranelift", &self.bytes, error.root_cause());
        Module::from_binary(&self.engine, &self.bytes).map_err(refused)
    }

    fn linker(&self, functions: &[HostFunction]) -> wasmtime::Result<Linker<Host>> {
        let mut linker = Linker::new(&self.engine);
        for (name, mark) in [("start", Mark::Start), ("end", Mark::End)] {
            linker.func_wrap("bench", name, move |caller: Caller<'_, Host>| (caller.data().on_mark)(mark))?;
        }
        // WASI has only integers.
        let integer = |ty: &ValueType| if *ty == ValueType::I64 { ValType::I64 } else { ValType::I32 };
        for (index, function) in functions.iter().enumerate() {
            let (params, results) = (function.ty().params().iter(), function.ty().results().iter());
            let ty = FuncType::new(&self.engine, params.map(integer), results.map(integer));
            linker.func_new(function.module(), function.name(), ty, move |caller, arguments, results| {
                call(caller, index, arguments, results)
            })?;
        }
        Ok(linker)
    }
}

fn call(mut caller: Caller<'_, Host>, index: usize, arguments: &[Val], results: &mut [Val]) -> wasmtime::Result<()> {
    let memory: Option<Extern> = caller.data().memory.clone().or_else(|| caller.get_export("memory"));
    caller.data_mut().memory.clone_from(&memory);
    let (bytes, host): (&mut [u8], &mut Host) = match &memory {
        Some(Extern::Memory(memory)) => memory.data_and_store_mut(&mut caller),
        Some(Extern::SharedMemory(memory)) => {
            let cells: &[std::cell::UnsafeCell<u8>] = memory.data();
            // SAFETY: the only thread that can reach this memory is here, in a call that runs none of its code.
            let bytes =
                unsafe { std::slice::from_raw_parts_mut(std::cell::UnsafeCell::raw_get(cells.as_ptr()), cells.len()) };
            (bytes, caller.data_mut())
        }
        _ => (&mut [], caller.data_mut()),
    };
    let value = |argument: &Val| argument.i64().map_or_else(|| Value::I32(argument.unwrap_i32()), Value::I64);
    match host.functions[index].call(bytes, &arguments.iter().map(value).collect::<Vec<_>>()) {
        Ok(values) => {
            if let ([result], [Value::I32(errno)]) = (results, values.as_slice()) {
                *result = Val::I32(*errno);
            }
            Ok(())
        }
        Err(trap) => {
            if let Trap::Exit(status) = trap {
                host.exit_status = Some(status);
            }
            Err(wasmtime::format_err!("{trap}"))
        }
    }
}

impl Subject for Cranelift<'_> {
    fn prepare(&mut self, _: Watch) -> Result<(), Failure> {
        self.module = None;
        self.engine = engine(self.request)?;
        Ok(())
    }

    fn discard(&mut self) {
        self.module = None;
    }

    fn compile(&mut self) -> Result<Compilation, Failure> {
        self.discard();
        let module = self.compile_module()?;
        // The text section also holds trampolines and padding to a page, which would flatter us.
        let code_bytes = self.module.insert(module).functions().map(|function| function.len).sum();
        Ok(Compilation { code_bytes, ..Compilation::default() })
    }

    fn run(&mut self, on_mark: OnMark, _: Extra) -> Result<Option<Tiering>, Failure> {
        let module = self.module.take().map_or_else(|| self.compile_module(), Ok)?;
        let surroundings = Surroundings::new(&self.request.program)?;
        let functions = surroundings.wasi()?.into_functions().map_err(Failure::error)?;
        let linker = self.linker(&functions).map_err(failure)?;
        let host = Host { functions, on_mark: on_mark.clone(), memory: None, exit_status: None };
        let mut store = Store::new(&self.engine, host);
        let instance = linker.instantiate(&mut store, &module).map_err(failure)?;
        let start = instance.get_typed_func::<(), ()>(&mut store, "_start").map_err(failure)?;
        on_mark(Mark::Enter);
        let ended = start.call(&mut store, ());
        on_mark(Mark::Leave);
        let status = store.data().exit_status.map_or_else(|| ended.map(|()| 0).map_err(failure), Ok)?;
        surroundings.check(status).map(|()| None)
    }
}
