//! The engine, and the threads that it compiles on.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};
use shoreline_backend_x64 as backend;
use shoreline_frontend_wasm::Translator;
use shoreline_ir_core::bytecode::Builder;
use shoreline_ir_core::{Meter, Plan};

use crate::compiler::Compiler;
use crate::extend::Recipe;
use crate::{Error, Options, Pipeline};

/// A compiler for one pipeline.
///
/// It keeps its threads and their arenas between compilations, so only the first is cold. Clones share them, and may be
/// used from any number of threads.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    pipeline: Pipeline,
    recipe: Recipe,
    options: Options,
    target: backend::Options,
    /// `None` if the calling thread does all the work.
    pool: Option<ThreadPool>,
    idle: Mutex<Vec<Worker>>,
}

/// The buffers of one compiling thread.
pub(crate) struct Worker {
    pub translator: Translator,
    /// For JavaScript.
    pub builder: Builder,
    pub compiler: Compiler,
}

impl Engine {
    pub fn new(pipeline: Pipeline, options: Options) -> Result<Engine, Error> {
        let (features, inline_allocation) = (options.processor.resolve()?, pipeline.switches.inline_allocation);
        let target = backend::Options { features, allocator: pipeline.switches.allocator, inline_allocation };
        let recipe: Recipe = pipeline.recipe()?;
        let pool = if options.threads == 1 || options.meter.step_limit.is_some() {
            None
        } else {
            let builder =
                ThreadPoolBuilder::new().num_threads(options.threads).thread_name(|i| format!("shoreline-{i}"));
            let failed =
                |error| Error::System { action: "start compiler threads".into(), cause: io::Error::other(error) };
            Some(builder.build().map_err(failed)?)
        };
        Ok(Engine(Arc::new(Shared { pipeline, recipe, options, target, pool, idle: Mutex::default() })))
    }

    pub fn pipeline(&self) -> &Pipeline {
        &self.0.pipeline
    }

    /// Reads functions in the text of the pipeline's IR, runs the peepholes and the listed passes, and gives their text.
    ///
    /// ```
    /// # use shoreline::{Engine, Options, Pipeline};
    /// let engine = Engine::new(Pipeline::named("cfg")?, Options::new())?;
    /// let text = engine.optimise_text("function (a: i32) -> i32 \n twice = Mul.i32 a, 2 \n Return twice")?;
    /// assert!(text.contains("Shl.i32"));
    /// # Ok::<(), shoreline::Error>(())
    /// ```
    pub fn optimise_text(&self, text: &str) -> Result<String, Error> {
        let plan: Plan = self.pipeline().plan()?;
        Ok(self.pipeline().text_optimiser()?(text, &plan, &mut self.meter())?)
    }

    /// An engine that compiles alike, and whose dumps say where each operation comes from.
    pub(crate) fn keeping_sources(&self) -> Result<Engine, Error> {
        Engine::new(self.pipeline().clone(), Options { sources: true, ..self.options().clone() })
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) fn recipe(&self) -> &Recipe {
        &self.0.recipe
    }

    pub(crate) fn target(&self) -> &backend::Options {
        &self.0.target
    }

    pub(crate) fn meter(&self) -> Meter {
        Meter::new(self.options().meter.clone())
    }

    pub(crate) fn is_parallel(&self) -> bool {
        self.0.pool.is_some()
    }

    /// Runs `job` on the calling thread, with buffers that no other job is using.
    pub(crate) fn with_worker<T>(&self, job: impl FnOnce(&mut Worker) -> T) -> T {
        let idle: Option<Worker> = self.idle().pop();
        let mut worker: Worker = idle.unwrap_or_else(|| self.new_worker());
        let result = job(&mut worker);
        self.idle().push(worker);
        result
    }

    fn new_worker(&self) -> Worker {
        let (mut translator, mut builder): (Translator, Builder) = Default::default();
        translator.keep_sources(self.options().sources);
        builder.keep_sources(self.options().sources);
        Worker { translator, builder, compiler: Compiler::new(self.recipe().create()) }
    }

    /// Runs `job` once on each thread if `parallel`, and otherwise once on the calling thread.
    pub(crate) fn with_workers<T: Send>(&self, parallel: bool, job: impl Fn(&mut Worker) -> T + Sync) -> Vec<T> {
        match &self.0.pool {
            Some(pool) if parallel => pool.broadcast(|_| self.with_worker(&job)),
            _ => vec![self.with_worker(job)],
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
