//! `run`, `compile` and `dump` for JavaScript.
//!
//! What is compiled depends on what the program does, so `compile` and `dump` run it too, without its output.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::thread;
use std::time::Instant;

use anyhow::Result;
use shoreline::js::{Profile, Realm, Recording, ScriptOptions};
use shoreline::{Engine, Error, Executed, Pipeline, Trap};

use crate::arguments::{Command, Compile, Compiler, Dump, Host, Measuring, Run, Scripting, Stress};
use crate::perf_map::PerfMap;
use crate::stats::{interpreted_functions, milliseconds, steady_state};

/// Address space only: a program touches what its recursion needs.
const STACK_BYTES: usize = 128 << 20;
/// The steady state is the second half of the run.
const STEADY_SHARE: f64 = 0.5;

pub fn is_script(file: &Path) -> bool {
    file.extension()
        .is_some_and(|extension| ["js", "cjs", "mjs"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Carries out `command` if its file is JavaScript.
pub fn execute(command: &Command) -> Option<Result<ExitCode>> {
    match command {
        Command::Run(command) if is_script(Path::new(&command.program[0])) => Some(on_large_stack(|| run(command))),
        Command::Compile(command) if is_script(&command.file) => Some(on_large_stack(|| compile(command))),
        Command::Dump(command) if is_script(&command.file) => Some(on_large_stack(|| dump(command))),
        _ => None,
    }
}

pub fn on_large_stack(job: impl FnOnce() -> Result<ExitCode> + Send) -> Result<ExitCode> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, job)?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl Scripting {
    pub fn options(&self, compiler: &Compiler, measuring: Option<&Measuring>) -> Result<ScriptOptions> {
        let options = ScriptOptions::new()
            .interpret_only(self.interpret)
            .tier_up_after(self.tier_up_after)
            .stress_deoptimisation(compiler.stress.contains(&Stress::Deoptimise))
            .stress_collection(compiler.stress.contains(&Stress::Collect))
            .trace_tiers(self.trace_tiers)
            .count_checks(measuring.is_some_and(|measuring| measuring.counters));
        Ok(match &self.mid_tier {
            Some(name) => options.mid_tier(&Engine::new(Pipeline::named(name)?, compiler.options(measuring))?),
            None => options,
        })
    }

    /// Gives the exit status. With a function to invoke, the declarations of `main` are global.
    pub fn run(&self, realm: &mut Realm, main: &Path, invoke: Option<&str>) -> Result<i32, Error> {
        let outcome = self.load.iter().try_for_each(|script| realm.load(script)).and_then(|()| match invoke {
            Some(name) => realm.load_main(main).and_then(|()| realm.call(name)).and_then(|()| realm.end()),
            None => realm.run(main),
        });
        match outcome {
            Ok(()) => Ok(realm.exit_code()),
            Err(Error::Trap(Trap::Exit(status))) => Ok(status),
            Err(error) => Err(error),
        }
    }

    fn record(&self, compiler: &Compiler, file: &Path) -> Result<Recording> {
        let options = self.options(compiler, None)?.record(true).args([file.to_string_lossy()]).stdout(io::sink());
        let mut realm = Realm::new(&compiler.engine(None)?, options)?;
        self.run(&mut realm, file, None)?;
        Ok(realm.recording().relocated())
    }
}

impl Host {
    /// `words` are the file and the program's own arguments.
    pub fn script_options(&self, options: ScriptOptions, words: &[OsString]) -> Result<ScriptOptions> {
        let mut words: Vec<OsString> = words.to_vec();
        // As in Node, where a module compares this with its own path to learn whether it is the main one.
        words[0] = std::path::absolute(&words[0])?.into();
        let options: ScriptOptions = options.args(words.iter().map(|word| word.to_string_lossy()));
        let options: ScriptOptions = self.folders().fold(options, |options, (host, guest)| options.dir(host, guest));
        Ok(self.env.iter().fold(options, |options, (name, value)| options.env(name, value)))
    }
}

fn run(command: &Run) -> Result<ExitCode> {
    let (measuring, scripting) = (&command.measuring, &command.scripting);
    let engine = command.compiler.engine(Some(measuring))?;
    let options: ScriptOptions = scripting.options(&command.compiler, Some(measuring))?;
    let mut options: ScriptOptions = command.host.script_options(options, &command.program)?;
    let perf_map: Option<PerfMap> = command.perf_map.then(PerfMap::create).transpose()?;
    if let Some(map) = &perf_map {
        options = map.follow(options);
    }
    let mut realm = Realm::new(&engine, options)?;

    if measuring.stats.is_some() {
        realm.start_profile()?;
    }
    let started = Instant::now();
    let status = scripting.run(&mut realm, Path::new(&command.program[0]), command.host.invoke.as_deref());
    let (run_time, counts) = (started.elapsed(), realm.statistics());
    let profile: Profile = realm.finish_profile(STEADY_SHARE);
    let mut fields = vec![
        ("run_ms", milliseconds(run_time)),
        ("compilations", counts.compilations.into()),
        ("deoptimisations", counts.deoptimisations.into()),
        ("invalidations", counts.invalidations.into()),
        ("collections", counts.collections.into()),
        ("steady_state", steady_state(&profile)),
        ("interpreted_functions", interpreted_functions(&profile)),
    ];
    fields.extend(counts.executed.iter().flat_map(Executed::named).map(|(name, count)| (name, count.into())));
    measuring.write(&engine, &realm.compile_statistics(), &fields)?;
    perf_map.iter().try_for_each(PerfMap::check)?;
    Ok(crate::exit_code(status?))
}

fn compile(command: &Compile) -> Result<ExitCode> {
    let recording = command.scripting.record(&command.compiler, &command.file)?;
    let engine = command.compiler.engine(Some(&command.measuring))?;
    let statistics = engine.replay(&recording)?;
    command.measuring.write(&engine, &statistics, &[("compilations", recording.len().into())])?;
    let (file, count, bytes) = (command.file.display(), recording.len(), statistics.code_bytes);
    writeln!(io::stdout(), "{file}: {count} compilations, {bytes} bytes of code in {:.1?}", statistics.compile_time)?;
    Ok(ExitCode::SUCCESS)
}

fn dump(command: &Dump) -> Result<ExitCode> {
    let recording = command.scripting.record(&command.compiler, &command.file)?;
    anyhow::ensure!(
        !recording.is_empty(),
        "{}: nothing got hot enough to be compiled; try --tier-up-after 1",
        command.file.display()
    );
    let text =
        command.compiler.engine(None)?.dump_recording(&recording, command.function.as_deref(), command.format)?;
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
