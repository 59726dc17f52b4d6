//! A snapshot to machine code: for a running script, or again from a recording.

use std::sync::Arc;
use std::time::{Duration, Instant};

use shoreline_frontend_js::optimise::Translation;
use shoreline_frontend_js::snapshot::{Entry, Snapshot};
use shoreline_ir_core::bytecode::Builder;
use shoreline_ir_core::{CompiledCode, Phase, VerifyError};

use crate::dump::{self, Choice, Dumps, FunctionDump};
use crate::executed::Counts;
use crate::inspect::{Function, Listing};
use crate::statistics::Tally;
use crate::{DumpFormat, Engine, Error, FunctionStatistics, Statistics};

/// The compilations of a run, in order, each with all that it knew. Any pipeline can compile them again, from the same
/// input; the code is measured and not run.
#[derive(Clone, Default)]
pub struct Recording(pub(super) Vec<Arc<Snapshot>>);

impl Recording {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn functions(&self) -> Vec<Function> {
        (0..).zip(&self.0).map(|(index, snapshot)| function(snapshot, index)).collect()
    }

    /// The same compilations with made-up addresses and numbers of shapes. Real ones change with the process and with the
    /// length of a path, and take code sizes and counters with them.
    pub fn relocated(&self) -> Recording {
        let mut builder = Builder::default();
        Recording(self.0.iter().map(|snapshot| Arc::new(snapshot.relocated(&mut builder))).collect())
    }

    /// The recording as text, to hand to another process of the same program. The form is not stable.
    pub fn encode(&self) -> String {
        Snapshot::encode(&self.0.iter().map(Arc::as_ref).collect::<Vec<_>>())
    }

    /// Reads what [`Recording::encode`] of this same build wrote. A text that has been cut short or changed is an error.
    pub fn decode(text: &str) -> Result<Recording, Error> {
        let snapshots =
            Snapshot::decode(text).ok_or_else(|| Error::Script("this is not a recording, or it is damaged".into()))?;
        Ok(Recording(snapshots.into_iter().map(Arc::new).collect()))
    }
}

/// What some compilations have cost.
#[derive(Clone, Default)]
pub(super) struct Account {
    tally: Tally,
    pub compilations: u32,
    pub time: Duration,
    pub code_bytes: usize,
}

impl Account {
    pub fn statistics(self, engine: &Engine) -> Statistics {
        self.tally.finish(engine, self.time, self.code_bytes, |_| engine.options().meter.count)
    }
}

/// The function's name, and where it starts.
fn describe(snapshot: &Snapshot) -> String {
    let template = snapshot.template();
    let name = if template.name.is_empty() { "<anonymous>" } else { &template.name };
    match snapshot.request().entry {
        Entry::Call => format!("{name} (line {})", template.line),
        Entry::Loop { header, .. } => format!("{name} (loop at line {})", template.line_at(header)),
    }
}

pub(super) fn function(snapshot: &Snapshot, index: u32) -> Function {
    let template = snapshot.template();
    let (aliases, file): (Vec<String>, String) = (vec![template.name.clone()], template.file.to_string());
    // The texts given to `eval` all have the name of one file.
    let bytes = &template.source.1;
    let definition =
        if template.is_dynamic { (snapshot.request().function as usize, 0) } else { (bytes.start, bytes.end) };
    Function { index, name: describe(snapshot), aliases, file, definition }
}

pub(super) fn fault(snapshot: &Snapshot, error: VerifyError) -> String {
    format!("{}: {}: {error}", snapshot.template().file, describe(snapshot))
}

impl Engine {
    pub(super) fn compile_snapshot(
        &self,
        snapshot: &Snapshot,
        counts: Option<&Counts>,
        account: &mut Account,
    ) -> Result<(CompiledCode, Translation), VerifyError> {
        let (started, mut meter, switches) = (Instant::now(), self.meter(), &self.pipeline().switches);
        // The limit on rewrites is for the whole run.
        meter.steps = account.tally.steps();
        let (code, translation, operations) = self.with_worker(|worker| {
            let builder = &mut worker.builder;
            let (translation, function) =
                meter.phase(Phase::Translate, |_| (snapshot.translate(switches, builder), builder.finish()));
            let code = worker.compiler.compile_counting(function, self.target(), counts, &mut meter)?;
            Ok::<_, VerifyError>((code, translation, function.code.len()))
        })?;
        account.time += started.elapsed();
        let row = self.options().per_function.then(|| FunctionStatistics {
            index: account.compilations,
            name: describe(snapshot),
            source_bytes: snapshot.template().source.1.len(),
            operations,
            code_bytes: code.bytes.len(),
            phases: Vec::new(),
        });
        meter.steps.0 -= account.tally.steps().0;
        account.tally.take_function(&mut meter, row);
        account.tally.take_meter(meter);
        account.compilations += 1;
        account.code_bytes += code.bytes.len();
        Ok((code, translation))
    }

    /// Compiles everything in `recording`, in order and on the calling thread. A function's index is its position.
    pub fn replay(&self, recording: &Recording) -> Result<Statistics, Error> {
        let mut account = Account::default();
        for snapshot in &recording.0 {
            self.compile_snapshot(snapshot, None, &mut account)
                .map_err(|error| Error::Verifier(fault(snapshot, error)))?;
        }
        Ok(account.statistics(self))
    }

    /// As [`Engine::dump`], for a recording. `function` is a position in it, or a name, which stands for the last
    /// compilation of a function so named.
    pub fn dump_recording(
        &self,
        recording: &Recording,
        function: Option<&str>,
        format: DumpFormat,
    ) -> Result<String, Error> {
        let choice: Choice = function.map_or(Choice::All, Choice::Named);
        self.for_format(format)?.dump_snapshots(recording, choice, |dumps| dump::render(dumps, format))
    }

    pub(crate) fn dump_snapshots<T>(
        &self,
        recording: &Recording,
        choice: Choice,
        finish: impl FnOnce(Dumps) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let chosen = match choice {
            Choice::All => &recording.0[..],
            Choice::Index(index) => recording.0.get(index as usize..=index as usize).unwrap_or_default(),
            Choice::Named(wanted) => {
                let named = recording.0.iter().rfind(|snapshot| snapshot.template().name == wanted);
                let found = named.or_else(|| recording.0.get(wanted.parse::<usize>().ok()?));
                let missing = || {
                    Error::Export(format!(
                        "no function with the name or index {wanted:?} got hot enough to be compiled"
                    ))
                };
                std::slice::from_ref(found.ok_or_else(missing)?)
            }
        };
        self.with_worker(|worker| {
            let mut dumps = chosen.iter().map(|snapshot| {
                snapshot.translate(&self.pipeline().switches, &mut worker.builder);
                let list = |id: u32| Listing::of_script(snapshot.template_of(id).expect("it was translated"), id);
                let (name, function) = (describe(snapshot), worker.builder.finish());
                let dump = FunctionDump::new(self, &mut worker.compiler, &name, function, &list);
                dump.map_err(|error| Error::Verifier(fault(snapshot, error)))
            });
            finish(&mut dumps)
        })
    }
}
