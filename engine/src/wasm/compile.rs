//! A module from bytes to executable code.
//!
//! Only reading the sections, ordering the call graph and linking are serial. Each thread takes one function at a time
//! all the way from its body to machine code, so the only thing that grows with the module is the code itself.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use shoreline_frontend_wasm::{self as frontend, Candidate, Inliner, ParsedModule, PendingData};
use shoreline_ir_core::{Meter, Phase, Switches, VerifyError};

use super::link::{self, Object};
use crate::dump::{self, Choice, Dumps, FunctionDump};
use crate::engine::Worker;
use crate::executed::Counts;
use crate::inspect::Listing;
use crate::statistics::Tally;
use crate::{DumpFormat, Engine, Error, FunctionStatistics, Module};

/// Less code than this is compiled sooner than other threads wake up.
const MIN_PARALLEL_BYTES: usize = 2048;

/// Hands out the defined functions, each to one thread.
struct Queue {
    functions: Vec<u32>,
    parallel: bool,
    next: AtomicUsize,
    /// Later functions are skipped, and earlier ones are not, so the error reported is always the module's first.
    first_failure: AtomicU32,
}

impl Queue {
    fn new(engine: &Engine, module: &ParsedModule, mut functions: Vec<u32>) -> Queue {
        let bytes = || functions.iter().map(|&function| module.body_size(function)).sum::<usize>();
        let parallel = engine.is_parallel() && functions.len() > 1 && bytes() >= MIN_PARALLEL_BYTES;
        if parallel {
            // Longest first, so that no thread is left alone with a long function at the end.
            functions.sort_by_cached_key(|&function| Reverse(module.body_size(function)));
        }
        Queue { functions, parallel, next: AtomicUsize::new(0), first_failure: AtomicU32::new(u32::MAX) }
    }

    fn take(&self) -> impl Iterator<Item = u32> {
        let taken = std::iter::from_fn(|| self.functions.get(self.next.fetch_add(1, Relaxed)).copied());
        taken.filter(|&function| function < self.first_failure.load(Relaxed))
    }
}

/// What one thread made.
#[derive(Default)]
struct Share {
    object: Object,
    tally: Tally,
    failure: Option<(u32, Error)>,
}

fn compiler_bug(function: u32, error: VerifyError) -> Error {
    Error::Verifier(format!("function {function}: {error}"))
}

impl Engine {
    /// Validates and compiles a module in the binary or the text format. Its imports need not exist.
    pub fn compile(&self, source: &[u8]) -> Result<Module, Error> {
        let (start, mut meter) = (Instant::now(), self.meter());
        let binary = meter.phase(Phase::Parse, |_| frontend::to_binary(source))?;
        self.compile_metered(&binary, start, None, meter)
    }

    /// As [`Engine::compile`], to slower code that counts its checks for [`Module::executed`].
    pub fn compile_counting_checks(&self, source: &[u8]) -> Result<Module, Error> {
        self.compile_metered(&frontend::to_binary(source)?, Instant::now(), Some(Arc::default()), self.meter())
    }

    pub(super) fn compile_binary(&self, binary: &[u8]) -> Result<Module, Error> {
        self.compile_metered(binary, Instant::now(), None, self.meter())
    }

    fn compile_metered(
        &self,
        binary: &[u8],
        start: Instant,
        counts: Option<Arc<Counts>>,
        mut meter: Meter,
    ) -> Result<Module, Error> {
        let (module, pending) = meter.phase(Phase::Parse, |_| self.parse(binary))?;
        let mut tally = Tally::default();
        let inliner = self.plan_inlining(&module, &mut meter, &mut tally);

        let queue = Queue::new(self, &module, module.defined_functions().collect());
        let (data, pending) = (OnceLock::new(), Mutex::new(Some(pending)));
        let shares = self.with_workers(queue.parallel, |worker| {
            let mut meter = self.meter();
            if let Some(pending) = pending.lock().ok().and_then(|mut pending| pending.take())
                && data.get_or_init(|| meter.phase(Phase::Parse, |_| pending.read())).is_err()
            {
                queue.first_failure.store(0, Relaxed);
            }
            self.compile_share(worker, meter, &module, &inliner, &queue, counts.as_deref())
        });
        drop(inliner);
        let data = data.into_inner().expect("the first thread read it")?;
        let (mut objects, mut failures) = (Vec::new(), Vec::new());
        for share in shares {
            objects.push(share.object);
            tally.merge(share.tally);
            failures.extend(share.failure);
        }
        if let Some((_, error)) = failures.into_iter().min_by_key(|&(function, _)| function) {
            return Err(error);
        }
        if self.options().per_function {
            let mut names = module.function_names();
            tally.functions.sort_unstable_by_key(|row| row.index);
            tally.functions.iter_mut().for_each(|row| row.name = std::mem::take(&mut names[row.index as usize]));
        }

        let padding = self.options().code_padding;
        let (mut executable, code_bytes) =
            meter.phase(Phase::Link, |_| link::link(module.info, data, objects, padding))?;
        executable.stress_collection = self.options().stress_collection;
        tally.take_meter(meter);
        let counted = self.options().meter.count;
        let statistics = tally.finish(self, start.elapsed(), code_bytes, |rule| counted && !rule.is_for_scripts());
        Ok(Module { executable: Arc::new(executable), statistics, counts })
    }

    fn parse<'a>(&self, binary: &'a [u8]) -> Result<(ParsedModule<'a>, PendingData<'a>), frontend::Error> {
        let (mut module, pending) = frontend::parse(binary)?;
        module.has_alias_classes = self.pipeline().switches.alias_classes;
        if self.pipeline().switches.devirtualisation {
            module.find_constant_tables();
        }
        Ok((module, pending))
    }

    fn plan_inlining(&self, module: &ParsedModule, meter: &mut Meter, tally: &mut Tally) -> Arc<Inliner> {
        let switches: &Switches = &self.pipeline().switches;
        if !switches.inline && !switches.devirtualisation {
            return Arc::default();
        }
        let queue = Queue::new(self, module, Candidate::shortlist(module, switches));
        let shares = self.with_workers(queue.parallel, |worker| {
            let mut meter = self.meter();
            let translate = |function| Candidate::new(&mut worker.translator, module, function, switches);
            (meter.phase(Phase::Inline, |_| queue.take().filter_map(translate).collect::<Vec<_>>()), meter)
        });
        let mut candidates = Vec::new();
        for (found, meter) in shares {
            candidates.extend(found);
            tally.take_meter(meter);
        }
        meter.phase(Phase::Inline, |_| Inliner::new(module, candidates, switches))
    }

    fn compile_share(
        &self,
        worker: &mut Worker,
        mut meter: Meter,
        module: &ParsedModule,
        inliner: &Inliner,
        queue: &Queue,
        counts: Option<&Counts>,
    ) -> Share {
        let mut share = Share::default();
        share.tally.take_function(&mut meter, None);
        for index in queue.take() {
            let translated = meter.phase(Phase::Translate, |_| worker.translator.translate(module, index, inliner));
            let compiled = translated.map_err(Error::from).and_then(|function| {
                self.recipe().accept(index, function)?;
                let code = worker.compiler.compile_counting(function, self.target(), counts, &mut meter);
                Ok((code.map_err(|error| compiler_bug(index, error))?, function.code.len()))
            });
            match compiled {
                Ok((code, operations)) => {
                    let row = self.options().per_function.then(|| FunctionStatistics {
                        index,
                        name: String::new(),
                        source_bytes: module.body_size(index),
                        operations,
                        code_bytes: code.bytes.len(),
                        phases: Vec::new(),
                    });
                    share.tally.take_function(&mut meter, row);
                    share.object.add(index, &code);
                }
                Err(error) => {
                    queue.first_failure.fetch_min(index, Relaxed);
                    share.failure = Some((index, error));
                }
            }
        }
        worker.translator.end_module();
        share.tally.take_meter(meter);
        share
    }

    /// Shows the function with this name or index after every phase. With no `function` it shows them all, or the first
    /// in a format that holds only one.
    pub fn dump(&self, source: &[u8], function: Option<&str>, format: DumpFormat) -> Result<String, Error> {
        let choice: Choice = function.map_or(Choice::All, Choice::Named);
        self.for_format(format)?.dump_module(source, choice, |dumps| dump::render(dumps, format))
    }

    pub(crate) fn dump_module<T>(
        &self,
        source: &[u8],
        choice: Choice,
        finish: impl FnOnce(Dumps) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let binary = frontend::to_binary(source)?;
        let (module, pending) = self.parse(&binary)?;
        pending.read()?;
        let names = module.function_names();
        let chosen = match choice {
            Choice::All => module.defined_functions(),
            Choice::Named(wanted) => find_function(&module, &names, wanted).map(|index| index..index + 1)?,
            Choice::Index(index) if module.defined_functions().contains(&index) => index..index + 1,
            Choice::Index(_) => 0..0,
        };
        let list = |function: u32| Listing::of_module(&module, &names, function);
        let inliner = self.plan_inlining(&module, &mut self.meter(), &mut Tally::default());
        self.with_worker(|worker| {
            let mut dumps = chosen.map(|index| {
                let function = worker.translator.translate(&module, index, &inliner)?;
                self.recipe().accept(index, function)?;
                let name = &names[index as usize];
                FunctionDump::new(self, &mut worker.compiler, name, function, &list)
                    .map_err(|error| compiler_bug(index, error))
            });
            finish(&mut dumps)
        })
    }
}

/// Looks among the names, then the exports, then the indices.
fn find_function(module: &ParsedModule, names: &[String], wanted: &str) -> Result<u32, Error> {
    let named = module.defined_functions().find(|&index| names[index as usize] == wanted.trim_start_matches('$'));
    let exported = match module.info.export(wanted) {
        Some(frontend::Entity::Function(index)) => Some(index),
        _ => None,
    };
    match named.or(exported).or(wanted.parse().ok()) {
        Some(index) if module.defined_functions().contains(&index) => Ok(index),
        _ => Err(Error::Export(format!("the module defines no function with the name or index {wanted:?}"))),
    }
}
