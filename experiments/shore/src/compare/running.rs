//! Running the program on both sides, and sampling which function its time goes to.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use shoreline::inspect::{Function, Profiler, Program};
use shoreline::js::{Realm, Recording, ScriptOptions};
use shoreline::{Engine, Error, Module, Store, Trap, Wasi};

use super::Session;
use super::paired::{self, Estimate};
use super::ranking::{Entry, Ranking};
use crate::arguments::Compare;
use crate::{script, wasm};

/// Standard input, which every run reads from its start. Only what a program asks for is read.
#[derive(Clone, Default)]
struct Input {
    seen: Rc<RefCell<Vec<u8>>>,
    has_ended: Rc<Cell<bool>>,
    position: usize,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let seen: &mut Vec<u8> = &mut self.seen.borrow_mut();
        if self.position == seen.len() && !self.has_ended.get() && !buffer.is_empty() {
            let count: usize = io::stdin().read(buffer)?;
            seen.extend_from_slice(&buffer[..count]);
            self.has_ended.set(count == 0);
        }
        let count: usize = (&seen[self.position..]).read(buffer)?;
        self.position += count;
        Ok(count)
    }
}

/// The compiled functions of a run, and where their code lies.
type Code = Vec<(Range<usize>, Function)>;

/// One sampled run.
struct Run {
    status: i32,
    code: Code,
    samples: Vec<usize>,
    period: Duration,
}

/// One function's time in each run of each side, in seconds.
struct Times {
    /// Of a script's function, the compilation that had most samples in a run of the first side, and their number.
    busiest: (usize, Function),
    samples: [Vec<f64>; 2],
}

pub struct Runner<'a> {
    session: &'a Session<'a>,
    /// `None` for a script.
    module: Option<Vec<u8>>,
    /// The file, and the program's own arguments.
    words: Vec<OsString>,
    input: Input,
}

impl<'a> Runner<'a> {
    pub fn new(session: &'a Session<'a>) -> Result<Runner<'a>> {
        let bytes: Vec<u8> = fs::read(session.file())?;
        let module: Option<Vec<u8>> = (!script::is_script(session.file())).then_some(bytes);
        let words = [session.file().into()].into_iter().chain(session.command.arguments.iter().cloned());
        Ok(Runner { session, module, words: words.collect(), input: Input::default() })
    }

    pub fn module(&self) -> Option<&[u8]> {
        self.module.as_deref()
    }

    /// What a script compiles in a run through the first pipeline.
    pub fn record(&self) -> Result<Recording> {
        let [engine, _] = self.session.engines(|options| options)?;
        let mut realm: Realm = Realm::new(&engine, self.script_options()?.record(true))?;
        self.run_main(&mut realm)?;
        Ok(realm.recording())
    }

    fn script_options(&self) -> Result<ScriptOptions> {
        let Compare { compiler, scripting, host, .. } = self.session.command;
        let options: ScriptOptions = host.script_options(scripting.options(compiler, None)?, &self.words)?;
        Ok(options.stdin(self.input.clone()).stdout(io::sink()))
    }

    fn run_main(&self, realm: &mut Realm) -> Result<i32> {
        let Compare { scripting, host, file, .. } = self.session.command;
        Ok(scripting.run(realm, file, host.invoke.as_deref())?)
    }

    /// Only a first run, whose length is not known yet, shows its standard error.
    fn run_script(&self, engine: &Engine, expected: Option<Duration>) -> Result<Run> {
        let code: Rc<RefCell<Code>> = Rc::default();
        let log: Rc<RefCell<Code>> = code.clone();
        let options = self.script_options()?.on_code(move |it| log.borrow_mut().push((it.addresses, it.function)));
        let mut realm: Realm =
            Realm::new(engine, if expected.is_some() { options.stderr(io::sink()) } else { options })?;
        let run: Run = sample(expected, || self.run_main(&mut realm))?;
        Ok(Run { code: code.take(), ..run })
    }

    fn run_module(&self, module: &Module, functions: &[Function], expected: Option<Duration>) -> Result<Run> {
        let host = &self.session.command.host;
        let (call, mut store) = (host.call(module, &self.words)?, Store::new());
        let wasi: Wasi = host.wasi(&self.words).stdin(self.input.clone()).stdout(io::sink());
        store.define_wasi(if expected.is_some() { wasi.stderr(io::sink()) } else { wasi })?;
        let run: Run = sample(expected, || match wasm::execute(&mut store, module, call) {
            Ok(_) => Ok(0),
            Err(Error::Trap(Trap::Exit(status))) => Ok(status),
            Err(error) => Err(error.into()),
        })?;
        let ranges: Vec<Range<usize>> = module.code_ranges();
        Ok(Run { code: functions.iter().map(|it| (ranges[it.index as usize].clone(), it.clone())).collect(), ..run })
    }

    pub fn rank(&self) -> Result<Ranking> {
        let engines: [Engine; 2] = self.session.engines(|options| options)?;
        let compiled: Option<([Module; 2], Vec<Function>)> = match self.module() {
            Some(source) => {
                Some(([engines[0].compile(source)?, engines[1].compile(source)?], Program::Module(source).functions()?))
            }
            None => None,
        };
        let run = |side: usize, expected: Option<Duration>| -> Result<Run> {
            let run: Result<Run> = match &compiled {
                Some((modules, functions)) => self.run_module(&modules[side], functions, expected),
                None => self.run_script(&engines[side], expected),
            };
            run.with_context(|| format!("with {}", self.session.sides[side].description))
        };
        let started: Instant = Instant::now();
        let status: i32 = run(0, None)?.status;
        let expected: Duration = started.elapsed();

        let mut tally: Tally = Tally::default();
        let pairs: usize = paired::repeat(self.session.command.samples, |side| {
            let run: Run = run(side, Some(expected))?;
            let name: &str = &self.session.sides[side].description;
            ensure!(
                run.status == status,
                "it exited with {status} at first, and then with {} under {name}",
                run.status
            );
            tally.add(side, run);
            Ok(())
        })?;
        let failure: String = if status == 0 { String::new() } else { format!(" The program exits with {status}.") };
        tally.ranking(pairs, &failure)
    }
}

fn sample(expected: Option<Duration>, run: impl FnOnce() -> Result<i32>) -> Result<Run> {
    let profiler: Profiler = Profiler::start(expected.unwrap_or_default())?;
    let status: i32 = run()?;
    Ok(Run { status, code: Vec::new(), period: profiler.period(), samples: profiler.finish() })
}

/// The samples of all runs so far.
#[derive(Default)]
struct Tally {
    /// By file and definition.
    functions: BTreeMap<(String, (usize, usize)), Times>,
    inside: [Vec<f64>; 2],
    outside: [Vec<f64>; 2],
    samples: usize,
    period: Duration,
}

impl Tally {
    fn add(&mut self, side: usize, Run { code, mut samples, period, .. }: Run) {
        samples.sort_unstable();
        let below = |address: usize| samples.partition_point(|&sample| sample < address);
        let (number, mut inside): (usize, usize) = (self.inside[side].len(), 0);
        for (addresses, function) in code {
            let count: usize = below(addresses.end) - below(addresses.start);
            if count == 0 {
                continue;
            }
            let times: &mut Times = (self.functions.entry((function.file.clone(), function.definition)))
                .or_insert_with(|| Times { busiest: (0, function.clone()), samples: Default::default() });
            if side == 0 && count > times.busiest.0 {
                times.busiest = (count, function);
            }
            times.samples[side].resize(number + 1, 0.0);
            times.samples[side][number] += count as f64 * period.as_secs_f64();
            inside += count;
        }
        self.inside[side].push(inside as f64 * period.as_secs_f64());
        self.outside[side].push((samples.len() - inside) as f64 * period.as_secs_f64());
        (self.samples, self.period) = (self.samples + samples.len(), period);
    }

    fn ranking(self, pairs: usize, remark: &str) -> Result<Ranking> {
        let Tally { functions, inside, outside, samples, period } = self;
        ensure!(
            !functions.is_empty(),
            "none of {samples} samples fell in compiled code; the program must run there for longer than {period:?}.{remark}"
        );
        let entry = |Times { busiest: (_, function), mut samples }: Times| -> Entry {
            samples.iter_mut().for_each(|side| side.resize(pairs, 0.0));
            Entry { function, estimate: Estimate::of(&samples), phase: None }
        };
        Ok(Ranking {
            entries: functions.into_values().map(entry).collect(),
            totals: vec![("all functions", Estimate::of(&inside)), ("outside compiled code", Estimate::of(&outside))],
            method: Some(format!(
                "Medians of {} of runs, with {samples} samples {period:.0?} apart.{remark}",
                paired::describe(pairs)
            )),
        })
    }
}
