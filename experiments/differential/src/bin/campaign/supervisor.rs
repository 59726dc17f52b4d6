//! Runs a campaign on worker processes, starts another when one dies or hangs, and keeps the score.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use shoreline_differential::{Family, Reference};

use crate::worker::Event;

/// A family is given up once it has this many more modules skipped than compared.
const SKIPS_FORGIVEN: u64 = 100;

#[derive(clap::Args)]
pub struct Campaign {
    /// Modules to compare from wasm-smith
    #[arg(long, default_value_t = 50_000)]
    smith: u64,
    /// Modules to compare from the generator aimed at the optimisers
    #[arg(long, default_value_t = 50_000)]
    structured: u64,
    /// Csmith programs to compare; needs csmith and clang
    #[arg(long, default_value_t = 500)]
    csmith: u64,
    /// Modules of WebAssembly 3.0 to compare from wasm-smith; needs the feature `wasmtime`
    #[arg(long, default_value_t = 0)]
    smith3: u64,
    /// Modules of WebAssembly 3.0 to compare from the generator aimed at the optimisers; needs the feature `wasmtime`
    #[arg(long, default_value_t = 0)]
    structured3: u64,
    /// Modules with legacy exceptions to compare from that generator; needs Node 24 or later
    #[arg(long, default_value_t = 0)]
    legacy: u64,
    /// Modules of loops over arrays to compare; needs the feature `wasmtime`
    #[arg(long, default_value_t = 0)]
    walks: u64,
    /// The engine to compare with [default: each family's own]
    #[arg(long)]
    reference: Option<Reference>,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Worker processes [default: one for each core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
    /// Seconds after which a trial counts as hung
    #[arg(long, default_value_t = 60)]
    time_limit: u64,
    /// Leave a family of modules after this many failures
    #[arg(long, default_value_t = 20)]
    max_failures: u64,
    /// Where to save failing modules
    #[arg(long, default_value = ".cache/failures")]
    output: PathBuf,
}

#[derive(Default)]
struct Score {
    compared: u64,
    skipped: u64,
    calls: usize,
    traps: usize,
    failures: u64,
    /// Whether each rewrite rule has fired.
    rules: BTreeMap<String, bool>,
}

impl Campaign {
    /// Returns whether the engines always agreed.
    pub fn run(&self) -> Result<bool> {
        let jobs = self.jobs.map_or_else(thread::available_parallelism, Ok)?.get();
        let (mut rules, mut agreed) = (BTreeMap::new(), true);
        let families = [
            (Family::Csmith, self.csmith),
            (Family::Structured, self.structured),
            (Family::Smith, self.smith),
            (Family::Structured3, self.structured3),
            (Family::Smith3, self.smith3),
            (Family::Legacy, self.legacy),
            (Family::Walks, self.walks),
        ];
        for (family, wanted) in families.into_iter().filter(|&(_, wanted)| wanted > 0) {
            let score = Mutex::new(Score { rules, ..Score::default() });
            thread::scope(|scope| {
                let lane = |number: u64| {
                    let share = (wanted + jobs as u64 - 1 - number) / jobs as u64;
                    let reference: Reference = self.reference.unwrap_or(family.reference());
                    let lane = Lane { campaign: self, family, reference, stride: jobs, score: &score };
                    scope.spawn(move || lane.run(self.seed + number, share))
                };
                let lanes: Vec<_> = (0..jobs as u64).map(lane).collect();
                lanes.into_iter().try_for_each(|lane| lane.join().expect("a lane does not panic"))
            })?;
            let Score { compared, skipped, calls, traps, failures, rules: seen } = score.into_inner()?;
            println!(
                "{}: {compared} modules compared and {skipped} skipped; {calls} calls, of which {traps} trapped; \
                 {failures} failures",
                family.name()
            );
            (rules, agreed) = (seen, agreed && failures == 0);
        }
        let idle: Vec<&str> = rules.iter().filter(|(_, fired)| !**fired).map(|(name, _)| name.as_str()).collect();
        println!("{} of {} rewrite rules never fired: {}", idle.len(), rules.len(), idle.join(", "));
        Ok(agreed)
    }
}

/// One worker's share of a family.
struct Lane<'a> {
    campaign: &'a Campaign,
    family: Family,
    reference: Reference,
    stride: usize,
    score: &'a Mutex<Score>,
}

impl Lane<'_> {
    fn score(&self) -> MutexGuard<'_, Score> {
        self.score.lock().expect("a lane does not panic")
    }

    fn run(&self, mut seed: u64, mut remaining: u64) -> Result<()> {
        let mut worker = Worker::start(self.family, self.reference, seed, self.stride)?;
        // The setting on trial, until it has failed.
        let mut trial = None;
        while remaining > 0 && self.score().failures < self.campaign.max_failures {
            let next_seed = seed + self.stride as u64;
            match worker.events.recv_timeout(Duration::from_secs(self.campaign.time_limit)) {
                Ok(Event::Trying { setting }) => trial = Some(setting),
                Ok(Event::Failed { difference }) => self.report(seed, trial.take(), &difference)?,
                Ok(Event::Rule { name, fired }) => *self.score().rules.entry(name).or_default() |= fired,
                Ok(Event::Broken { error }) => bail!(error),
                Ok(Event::Skipped) => {
                    let mut score = self.score();
                    score.skipped += 1;
                    ensure!(
                        score.skipped < SKIPS_FORGIVEN + score.compared,
                        "{} finishes no call of most modules",
                        self.reference.name()
                    );
                    seed = next_seed;
                }
                Ok(Event::Compared { calls, traps }) => {
                    let mut score = self.score();
                    score.compared += 1;
                    score.calls += calls;
                    score.traps += traps;
                    (seed, remaining, trial) = (next_seed, remaining - 1, None);
                }
                // Only the compiler is on the clock: clang takes a minute over some programs.
                Err(RecvTimeoutError::Timeout) if trial.is_none() => {}
                Err(silence) => {
                    let ending = match silence {
                        RecvTimeoutError::Timeout => "it hung".into(),
                        RecvTimeoutError::Disconnected => format!("it crashed ({})", worker.process.wait()?),
                    };
                    // A panic has already been reported, with its message.
                    if trial.is_some() || !worker.panicked() {
                        self.report(seed, trial.take(), &ending)?;
                    }
                    (seed, remaining) = (next_seed, remaining - 1);
                    worker = Worker::start(self.family, self.reference, seed, self.stride)?;
                }
            }
        }
        Ok(())
    }

    fn report(&self, seed: u64, setting: Option<String>, difference: &str) -> Result<()> {
        let Some(setting) = setting else {
            bail!("{} seed {seed} failed before it reached the compiler: {difference}", self.family.name());
        };
        let folder = &self.campaign.output;
        let file = folder.join(format!("{}-{seed}.{}", self.family.name(), self.family.extension()));
        let module = self.family.module(seed)?;
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&file, module))
            .with_context(|| file.display().to_string())?;
        self.score().failures += 1;
        println!(
            "FAILED {} {setting} --reference {}\n    {}",
            file.display(),
            self.reference.name(),
            difference.replace('\n', "\n    ")
        );
        Ok(())
    }
}

struct Worker {
    process: Child,
    events: Receiver<Event>,
}

impl Worker {
    fn start(family: Family, reference: Reference, first: u64, stride: usize) -> Result<Worker> {
        let mut process = Command::new(env::current_exe()?)
            .args(["worker", family.name(), reference.name(), &first.to_string(), &stride.to_string()])
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        let (sender, events) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(serde_json::from_str(&line).ok()?).ok())
        });
        Ok(Worker { process, events })
    }

    fn panicked(&mut self) -> bool {
        const PANIC_STATUS: i32 = 101;
        matches!(self.process.try_wait(), Ok(Some(status)) if status.code() == Some(PANIC_STATUS))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
