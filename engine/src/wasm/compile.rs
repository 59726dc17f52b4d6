//! A module from bytes to executable code.
//!
//! Only reading the sections, ordering the call graph and linking are serial. Each thread takes a few functions at a time
//! all the way from their bodies to machine code, so the only thing that grows with the module is the code itself.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use shoreline_frontend_wasm::{self as frontend, Candidate, Inliner, ParsedModule, PendingData};
use shoreline_ir_core::{Meter, Phase, Switches};

use super::link;
use super::share::{Job, Queue, compiler_bug};
use crate::dump::{self, Choice, Dumps, FunctionDump};
use crate::executed::Counts;
use crate::inspect::Listing;
use crate::statistics::Tally;
use crate::{DumpFormat, Engine, Error, Module};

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
            Job { engine: self, module: &module, inliner: &inliner, queue: &queue, counts: counts.as_deref() }
                .work(worker, meter)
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
            meter.phase(Phase::Link, |_| link::link(module.info, data, objects, self.target().features, padding))?;
        executable.stress_collection = self.options().stress_collection;
        tally.take_meter(meter);
        let counted = self.options().meter.count;
        let statistics = tally.finish(self, start.elapsed(), code_bytes, |rule| counted && !rule.is_for_scripts());
        Ok(Module { executable: Arc::new(executable), statistics, counts })
    }

    fn parse<'a>(&self, binary: &'a [u8]) -> Result<(ParsedModule<'a>, PendingData<'a>), frontend::Error> {
        let (mut module, pending) = frontend::parse(binary)?;
        module.has_alias_classes = self.pipeline().switches.alias_classes;
        module.folds = self.pipeline().switches.frontend_folding;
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
