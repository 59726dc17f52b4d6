//! One global scope, and the tiers behind it.

use std::any::Any;
use std::cell::RefCell;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use shoreline_frontend_js::optimise::Translation;
use shoreline_frontend_js::snapshot::Snapshot;
use shoreline_ir_core::CompiledCode;
use shoreline_runtime_js::{self as runtime, Role, Tier, Tiers, Vm};

use super::compile::{Account, fault, function};
use super::options::CodeHook;
use super::{Profile, Recording, Script, ScriptOptions};
use crate::executed::Counts;
use crate::inspect::Symbol;
use crate::{Engine, Error, Executed, Statistics, Trap};

/// A global scope with its heap.
///
/// Scripts run, and are compiled, on the thread that made it. That thread's stack bounds their recursion, and should
/// have 8 MB or more.
pub struct Realm {
    vm: Box<Vm>,
    engine: Engine,
    log: Rc<RefCell<Log>>,
}

/// What a realm has done so far.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ScriptStatistics {
    pub compilations: u64,
    /// The compilations that start at a loop.
    pub loop_entries: u64,
    /// How often compiled code left for the interpreter.
    pub deoptimisations: u64,
    /// How much code was discarded because something that it assumed had changed.
    pub invalidations: u64,
    /// Needs [`ScriptOptions::count_checks`].
    pub checks_executed: Option<u64>,
    /// The same by kind.
    pub executed: Option<Executed>,
    pub collections: u64,
    pub compile_time: Duration,
    pub code_bytes: usize,
}

#[derive(Default)]
struct Log {
    account: Account,
    recording: Option<Recording>,
    counts: Option<Counts>,
}

/// The engines as the runtime sees them.
struct Compilers {
    mid: Option<Engine>,
    top: Engine,
    log: Rc<RefCell<Log>>,
    announcer: Option<Announcer>,
}

/// Tells a hook of each function's code.
struct Announcer {
    hook: CodeHook,
    /// The function that was compiled last, whose addresses are not known yet.
    unplaced: Option<Symbol>,
    /// Holding them keeps their addresses from being reused.
    owners: Vec<Rc<dyn Any>>,
}

impl runtime::Compiler for Compilers {
    fn compile(&mut self, tier: Tier, snapshot: Snapshot) -> Result<(CompiledCode, Translation), String> {
        let engine = self.mid.as_ref().filter(|_| tier == Tier::Mid).unwrap_or(&self.top);
        let log = &mut *self.log.borrow_mut();
        if let Some(announcer) = &mut self.announcer {
            let (function, pipeline) = (function(&snapshot, log.account.compilations), engine.pipeline().name().into());
            announcer.unplaced = Some(Symbol { addresses: 0..0, function, pipeline, is_mid_tier: tier == Tier::Mid });
        }
        let compiled = engine.compile_snapshot(&snapshot, log.counts.as_ref(), &mut log.account);
        let compiled = compiled.map_err(|error| fault(&snapshot, error));
        if let Some(recording) = &mut log.recording {
            recording.0.push(Arc::new(snapshot));
        }
        compiled
    }

    fn placed(&mut self, addresses: Range<usize>, owner: Rc<dyn Any>) {
        if let Some(Announcer { hook, unplaced, owners }) = &mut self.announcer {
            owners.push(owner);
            unplaced.take().into_iter().for_each(|symbol| hook(Symbol { addresses: addresses.clone(), ..symbol }));
        }
    }
}

/// As in Node, a byte that is not UTF-8, in an old comment for example, reads as U+FFFD.
fn read(path: &Path) -> Result<String, Error> {
    let bytes = fs::read(path).map_err(|cause| Error::System { action: format!("read {}", path.display()), cause })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Realm {
    /// `engine` is the top tier.
    pub fn new(engine: &Engine, options: ScriptOptions) -> Result<Realm, Error> {
        let ScriptOptions {
            machine,
            mid_tier,
            interpret_only,
            threshold,
            stress,
            trace,
            count_checks,
            record,
            on_code,
        } = options;
        let counts: Option<Counts> = count_checks.then(Counts::default);
        let log = Rc::new(RefCell::new(Log { recording: record.then(Recording::default), counts, ..Log::default() }));
        let mut vm = Vm::new(machine)?;
        if !interpret_only {
            let has_mid_tier = mid_tier.is_some();
            let announcer = on_code.map(|hook| Announcer { hook, unplaced: None, owners: Vec::new() });
            let compiler = Box::new(Compilers { mid: mid_tier, top: engine.clone(), log: log.clone(), announcer });
            vm.tier_up_through(Tiers { compiler, has_mid_tier, threshold, stress, trace });
        }
        Ok(Realm { vm, engine: engine.clone(), log })
    }

    /// Runs `source` as a script: its declarations are global, and it has no `module` or `exports`. `name` is its file,
    /// for errors and for `require`.
    ///
    /// Here and below, the event loop runs until it is empty, and a call of `process.exit` comes back as [`Trap::Exit`].
    pub fn evaluate(&mut self, source: &str, name: &str) -> Result<(), Error> {
        Ok(self.vm.run_file(source, name, Role::Script)?)
    }

    /// Runs a script that has been parsed already.
    pub fn execute(&mut self, script: &Script) -> Result<(), Error> {
        Ok(self.vm.run_script(&script.0)?)
    }

    /// Runs a file as a script.
    pub fn load(&mut self, path: &Path) -> Result<(), Error> {
        self.evaluate(&read(path)?, &path.to_string_lossy())
    }

    /// Runs a file as Node runs its main one: as a module, whose declarations are its own.
    pub fn run(&mut self, path: &Path) -> Result<(), Error> {
        Ok(self.vm.run_file(&read(path)?, &path.to_string_lossy(), Role::Main)?)
    }

    /// Runs a file as the main one, so that `require.main === module` in it. Its declarations are global like a
    /// script's, where [`Realm::has_function`] and [`Realm::call`] find them.
    pub fn load_main(&mut self, path: &Path) -> Result<(), Error> {
        Ok(self.vm.run_file(&read(path)?, &path.to_string_lossy(), Role::MainScript)?)
    }

    /// Every path that the scripts and their modules have read or looked for, found or not, in order. All are absolute;
    /// some may be folders, and one that was listed ends in a slash.
    pub fn paths_consulted(&self) -> Vec<PathBuf> {
        self.vm.paths_consulted()
    }

    pub fn has_function(&mut self, name: &str) -> bool {
        self.vm.has_global_function(name)
    }

    /// Calls a global function without arguments. If it returns a promise, that must be fulfilled.
    pub fn call(&mut self, name: &str) -> Result<(), Error> {
        Ok(self.vm.call_global(name)?)
    }

    /// Emits `beforeExit` and `exit` on `process`. [`Realm::run`] does so by itself.
    pub fn end(&mut self) -> Result<(), Error> {
        Ok(self.vm.end()?)
    }

    /// What the scripts have left in `process.exitCode`.
    pub fn exit_code(&self) -> i32 {
        self.vm.exit_code()
    }

    pub fn statistics(&self) -> ScriptStatistics {
        let (log, tiering) = (self.log.borrow(), self.vm.tiering_statistics());
        let executed: Option<Executed> = log.counts.as_ref().map(Counts::read);
        ScriptStatistics {
            compilations: tiering.compilations,
            loop_entries: tiering.loop_compilations,
            deoptimisations: tiering.deoptimisations,
            invalidations: tiering.invalidations,
            checks_executed: executed.map(|executed| executed.checks()),
            executed,
            collections: self.vm.heap_statistics().collections,
            compile_time: log.account.time,
            code_bytes: log.account.code_bytes,
        }
    }

    /// What the compilations so far have cost, in as much detail as the engines' options ask for.
    pub fn compile_statistics(&self) -> Statistics {
        self.log.borrow().account.clone().statistics(&self.engine)
    }

    /// The compilations so far. Empty without [`ScriptOptions::record`].
    pub fn recording(&self) -> Recording {
        self.log.borrow().recording.clone().unwrap_or_default()
    }

    /// Starts sampling what this thread does, every 2 ms and by the signal `SIGPROF`. If that is under way, forgets the
    /// samples so far.
    pub fn start_profile(&mut self) -> Result<(), Error> {
        self.vm.start_profile().map_err(|cause| Error::System { action: "start a timer".into(), cause })
    }

    /// Takes no more samples. Unlike [`Realm::finish_profile`], this costs next to nothing.
    pub fn pause_profile(&mut self) {
        self.vm.pause_profile();
    }

    /// Stops sampling, and sorts the latest `share` of the samples, from 0 to 1. Only two minutes of them are kept.
    pub fn finish_profile(&mut self, share: f64) -> Profile {
        self.vm.finish_profile(share)
    }

    /// The addresses of all the code compiled so far, by which a profiler tells it from the runtime.
    pub fn code_ranges(&self) -> Vec<Range<usize>> {
        self.vm.code_ranges()
    }
}

impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Error {
        match error {
            runtime::Error::Exit(status) => Error::Trap(Trap::Exit(status)),
            runtime::Error::Compiler(fault) => Error::Verifier(fault),
            runtime::Error::Output(cause) => Error::System { action: "write the script's output".into(), cause },
            runtime::Error::Folder(path, cause) => {
                Error::System { action: format!("open the folder {}", path.display()), cause }
            }
            runtime::Error::Reserve(cause) => Error::System { action: "reserve memory for JavaScript".into(), cause },
            error => Error::Script(error.to_string()),
        }
    }
}
