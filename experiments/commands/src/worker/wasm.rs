//! WebAssembly on one of our pipelines.

use shoreline::{BenchEvent, Engine, Module, Store};

use super::subject::{self, Compilation, Extra, OnMark, Subject, Tiering, Watch};
use super::surroundings::{Surroundings, module_bytes};
use crate::probes::window::Mark;
use crate::protocol::{Failure, Request};

pub struct Wasm<'a> {
    request: &'a Request,
    bytes: Vec<u8>,
    engine: Engine,
    /// The latest compilation. What watches the compiler does not change its code, so any will do for a run.
    module: Option<Module>,
}

impl<'a> Wasm<'a> {
    pub fn new(request: &'a Request) -> Result<Self, Failure> {
        let engine = subject::engine(request, Watch::Nothing)?;
        Ok(Self { request, bytes: module_bytes(&request.program)?, engine, module: None })
    }
}

impl Subject for Wasm<'_> {
    fn prepare(&mut self, watch: Watch) -> Result<(), Failure> {
        self.discard();
        self.engine = subject::engine(self.request, watch)?;
        Ok(())
    }

    fn discard(&mut self) {
        self.module = None;
    }

    fn compile(&mut self) -> Result<Compilation, Failure> {
        self.discard();
        Ok(self.module.insert(self.engine.compile(&self.bytes)?).statistics().into())
    }

    fn run(&mut self, on_mark: OnMark, extra: Extra) -> Result<Option<Tiering>, Failure> {
        let module: Module = match extra {
            Extra::Checks => self.engine.compile_counting_checks(&self.bytes)?,
            Extra::Nothing | Extra::Profile => {
                self.module.take().map_or_else(|| self.engine.compile(&self.bytes), Ok)?
            }
        };
        let surroundings = Surroundings::new(&self.request.program)?;
        let mut store = Store::new();
        store.define_wasi(surroundings.wasi()?)?;
        let on_bench = on_mark.clone();
        store.on_bench(move |event| on_bench(if matches!(event, BenchEvent::Start) { Mark::Start } else { Mark::End }));
        let instance = store.instantiate(&module)?;
        on_mark(Mark::Enter);
        let status = store.run(instance);
        on_mark(Mark::Leave);
        surroundings.check(status?).map(|()| module.executed().map(|checks| Tiering { checks, ..Tiering::default() }))
    }
}
