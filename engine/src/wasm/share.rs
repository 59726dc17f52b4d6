//! One thread's share of a module's functions, from their bodies to machine code.
//!
//! The frontend, the middle end and the backend together do not fit the processor's caches of instructions and branches,
//! and most functions are too short to repay loading them. So short functions wait in a batch, which passes through each
//! of the three in turn. That saves a tenth of the time, and changes no code.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use shoreline_frontend_wasm::{Inliner, ParsedModule};
use shoreline_ir_core::{Bytecode, CompiledCode, Meter, Phase, Scheduled, Unit, VerifyError};

use super::link::Object;
use crate::compiler::Compiler;
use crate::engine::Worker;
use crate::executed::Counts;
use crate::statistics::Tally;
use crate::{Engine, Error, FunctionStatistics};

/// Less code than this is compiled sooner than other threads wake up.
const MIN_PARALLEL_BYTES: usize = 2048;
/// The most operations in a batch.
const BATCH: usize = 8192;
/// A batch has one operation for so many bytes of code. It then adds little to the peak of memory, and no thread is left
/// long alone with its last.
const BYTES_PER_BATCHED: usize = 32;

/// Hands out the defined functions, each to one thread.
pub(super) struct Queue {
    functions: Vec<u32>,
    bytes: usize,
    pub parallel: bool,
    next: AtomicUsize,
    /// Later functions are skipped, and earlier ones are not, so the error reported is always the module's first.
    pub first_failure: AtomicU32,
}

impl Queue {
    pub fn new(engine: &Engine, module: &ParsedModule, mut functions: Vec<u32>) -> Queue {
        let bytes: usize = functions.iter().map(|&function| module.body_size(function)).sum();
        let parallel: bool = engine.is_parallel() && functions.len() > 1 && bytes >= MIN_PARALLEL_BYTES;
        if parallel {
            // Longest first, so that no thread is left alone with a long function at the end.
            functions.sort_by_cached_key(|&function| Reverse(module.body_size(function)));
        }
        Queue { functions, bytes, parallel, next: AtomicUsize::new(0), first_failure: AtomicU32::new(u32::MAX) }
    }

    pub fn take(&self) -> impl Iterator<Item = u32> {
        let taken = std::iter::from_fn(|| self.functions.get(self.next.fetch_add(1, Relaxed)).copied());
        taken.filter(|&function| function < self.first_failure.load(Relaxed))
    }
}

/// What one thread made.
#[derive(Default)]
pub(super) struct Share {
    pub object: Object,
    pub tally: Tally,
    pub failure: Option<(u32, Error)>,
}

/// What the threads that compile one module have in common.
pub(super) struct Job<'a> {
    pub engine: &'a Engine,
    pub module: &'a ParsedModule<'a>,
    pub inliner: &'a Inliner,
    pub queue: &'a Queue,
    pub counts: Option<&'a Counts>,
}

pub(super) fn compiler_bug(function: u32, error: VerifyError) -> Error {
    Error::Verifier(format!("function {function}: {error}"))
}

impl Job<'_> {
    /// Compiles functions until the queue is empty.
    pub fn work(&self, worker: &mut Worker, mut meter: Meter) -> Share {
        let (mut share, Worker { translator, compiler, .. }): (Share, &mut Worker) = (Share::default(), worker);
        share.tally.take_function(&mut meter, None);
        let (mut batch, mut batched, room): (Vec<(u32, Bytecode)>, usize, usize) = (Vec::new(), 0, self.room(&meter));
        for index in self.queue.take() {
            let translated = meter.phase(Phase::Translate, |_| translator.translate(self.module, index, self.inliner));
            let accepted = translated.map_err(Error::from).and_then(|function| {
                self.engine.recipe().accept(index, function)?;
                Ok(function)
            });
            match accepted {
                Ok(function) if 2 * function.code.len() < room => {
                    batched += function.code.len();
                    batch.push((index, function.clone()));
                }
                Ok(function) => self.compile_alone(compiler, index, function, &mut share, &mut meter),
                Err(error) => self.fail(&mut share, index, error),
            }
            if batched > room {
                self.compile_batch(compiler, &mut batch, &mut share, &mut meter);
                batched = 0;
            }
        }
        self.compile_batch(compiler, &mut batch, &mut share, &mut meter);
        translator.end_module();
        share.tally.take_meter(meter);
        share
    }

    /// How many operations fill a batch. Whatever watches single functions needs them one at a time.
    fn room(&self, meter: &Meter) -> usize {
        let is_watched: bool =
            self.engine.options().per_function || self.counts.is_some() || meter.is_watching_visits();
        let is_bisected: bool = meter.options().step_limit.is_some();
        if is_watched || is_bisected { 0 } else { BATCH.min(self.queue.bytes / BYTES_PER_BATCHED) }
    }

    fn compile_alone(
        &self,
        compiler: &mut Compiler,
        index: u32,
        function: &Bytecode,
        share: &mut Share,
        meter: &mut Meter,
    ) {
        let code: CompiledCode = match compiler.compile_counting(function, self.engine.target(), self.counts, meter) {
            Ok(code) => code,
            Err(error) => return self.fail(share, index, compiler_bug(index, error)),
        };
        let row: Option<FunctionStatistics> = self.engine.options().per_function.then(|| FunctionStatistics {
            index,
            name: String::new(),
            source_bytes: self.module.body_size(index),
            operations: function.code.len(),
            code_bytes: code.bytes.len(),
            phases: Vec::new(),
        });
        share.tally.take_function(meter, row);
        share.object.add(index, &code);
    }

    /// Empties `batch`.
    fn compile_batch(
        &self,
        compiler: &mut Compiler,
        batch: &mut Vec<(u32, Bytecode)>,
        share: &mut Share,
        meter: &mut Meter,
    ) {
        let mut optimised: Vec<(u32, Unit, Scheduled)> = Vec::with_capacity(batch.len());
        for (index, function) in batch.drain(..) {
            match compiler.optimise(&function, meter) {
                Ok(schedule) => optimised.push((index, function.unit, schedule.clone())),
                Err(error) => self.fail(share, index, compiler_bug(index, error)),
            }
        }
        for (index, unit, schedule) in optimised {
            match compiler.backend.compile(&schedule, &unit, self.engine.target(), meter) {
                Ok(code) => share.object.add(index, &code),
                Err(error) => self.fail(share, index, compiler_bug(index, error)),
            }
        }
    }

    fn fail(&self, share: &mut Share, index: u32, error: Error) {
        self.queue.first_failure.fetch_min(index, Relaxed);
        if share.failure.as_ref().is_none_or(|&(earlier, _)| index < earlier) {
            share.failure = Some((index, error));
        }
    }
}
