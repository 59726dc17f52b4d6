//! How a realm runs its scripts.

use std::io::{Read, Write};
use std::path::PathBuf;

use shoreline_runtime_js as runtime;

use crate::Engine;
use crate::inspect::Symbol;

pub(super) type CodeHook = Box<dyn FnMut(Symbol)>;

/// The default tiers up straight from the interpreter, and inherits the standard streams.
#[must_use]
pub struct ScriptOptions {
    pub(super) machine: runtime::Options,
    pub(super) mid_tier: Option<Engine>,
    pub(super) interpret_only: bool,
    pub(super) threshold: u32,
    pub(super) stress: bool,
    pub(super) trace: bool,
    pub(super) count_checks: bool,
    pub(super) record: bool,
    pub(super) on_code: Option<CodeHook>,
}

impl Default for ScriptOptions {
    fn default() -> ScriptOptions {
        ScriptOptions {
            machine: runtime::Options::default(),
            mid_tier: None,
            interpret_only: false,
            threshold: ScriptOptions::DEFAULT_THRESHOLD,
            stress: false,
            trace: false,
            count_checks: false,
            record: false,
            on_code: None,
        }
    }
}

impl ScriptOptions {
    /// The default of [`ScriptOptions::tier_up_after`].
    pub const DEFAULT_THRESHOLD: u32 = 1000;

    pub fn new() -> ScriptOptions {
        ScriptOptions::default()
    }

    /// Compiles with `engine` first, and with the realm's own once a function stays hot.
    pub fn mid_tier(mut self, engine: &Engine) -> ScriptOptions {
        self.mid_tier = Some(engine.clone());
        self
    }

    /// Compiles nothing.
    pub fn interpret_only(mut self, on: bool) -> ScriptOptions {
        self.interpret_only = on;
        self
    }

    /// Compiles a function after this many calls and loop iterations.
    pub fn tier_up_after(mut self, count: u32) -> ScriptOptions {
        self.threshold = count;
        self
    }

    /// Makes every check and call of compiled code take its turn to deoptimise, although nothing has failed.
    pub fn stress_deoptimisation(mut self, on: bool) -> ScriptOptions {
        self.stress = on;
        self
    }

    /// Collects garbage at every allocation.
    pub fn stress_collection(mut self, on: bool) -> ScriptOptions {
        self.machine.collect_at_every_allocation = on;
        self
    }

    /// Lets a promise be rejected without a handler. By default that is an error, as in Node.
    pub fn ignore_unhandled_rejections(mut self, on: bool) -> ScriptOptions {
        self.machine.ignore_unhandled_rejections = on;
        self
    }

    /// Reports each compilation and deoptimisation on the scripts' standard error.
    pub fn trace_tiers(mut self, on: bool) -> ScriptOptions {
        self.trace = on;
        self
    }

    /// Makes compiled code count the checks that it executes, which slows it.
    pub fn count_checks(mut self, on: bool) -> ScriptOptions {
        self.count_checks = on;
        self
    }

    /// Keeps the input of each compilation, for [`super::Realm::recording`].
    pub fn record(mut self, on: bool) -> ScriptOptions {
        self.record = on;
        self
    }

    /// Tells `hook` of each function's machine code before it runs. Code is then never freed, so that an address has one
    /// meaning for a profiler.
    pub fn on_code(mut self, hook: impl FnMut(Symbol) + 'static) -> ScriptOptions {
        self.on_code = Some(Box::new(hook));
        self
    }

    /// `process.argv` from its second element: the main file, and then the program's own arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> ScriptOptions {
        self.machine.arguments = args.into_iter().map(Into::into).collect();
        self
    }

    /// Adds a variable to `process.env`, which inherits none.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> ScriptOptions {
        self.machine.environment.push((name.into(), value.into()));
        self
    }

    /// Lets the scripts read under the folder `host`, which they also know as `guest`.
    pub fn dir(mut self, host: impl Into<PathBuf>, guest: impl Into<PathBuf>) -> ScriptOptions {
        self.machine.folders.push(runtime::Grant { host: host.into(), guest: guest.into() });
        self
    }

    /// The absolute path of `process.cwd()`, where the scripts' relative paths start. It grants nothing.
    pub fn working_dir(mut self, folder: impl Into<PathBuf>) -> ScriptOptions {
        self.machine.working_folder = Some(folder.into());
        self
    }

    pub fn stdin(mut self, input: impl Read + 'static) -> ScriptOptions {
        self.machine.stdin = Box::new(input);
        self
    }

    pub fn stdout(mut self, output: impl Write + 'static) -> ScriptOptions {
        self.machine.stdout = Box::new(output);
        self
    }

    pub fn stderr(mut self, output: impl Write + 'static) -> ScriptOptions {
        self.machine.stderr = Box::new(output);
        self
    }
}
