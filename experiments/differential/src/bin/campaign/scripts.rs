//! The JavaScript campaign. Scripts run in other processes, so a crash or a hang ends only one trial.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, bail};
use shoreline_differential::js::{self, Trial};

use crate::runner::{self, HUNG, Outcome, Runner};

/// What a program's output is compared with.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Reference {
    Node,
    Interpreter,
}

#[derive(clap::Args)]
pub struct Comparison {
    /// What gives the right output
    #[arg(long, value_enum, default_value_t = Reference::Node)]
    reference: Reference,
    /// Seconds after which a run counts as hung
    #[arg(long, default_value_t = 60)]
    time_limit: u64,
}

#[derive(clap::Args)]
pub struct Campaign {
    /// Programs to compare
    #[arg(long, default_value_t = 2_000)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Give each program one of its seven trials, drawn by its seed
    #[arg(long)]
    one_trial: bool,
    /// Generate loops over arrays, aimed at range-check elimination
    #[arg(long)]
    walks: bool,
    /// Programs to run at a time [default: one for each core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
    /// Stop after this many failures
    #[arg(long, default_value_t = 20)]
    max_failures: u64,
    /// Where to save failing programs
    #[arg(long, default_value = ".cache/failures")]
    output: PathBuf,
    #[command(flatten)]
    comparison: Comparison,
}

#[derive(Default)]
struct Score {
    started: u64,
    programs: u64,
    skipped: u64,
    runs: u64,
    failures: u64,
    totals: BTreeMap<String, u64>,
}

fn locked(score: &Mutex<Score>) -> MutexGuard<'_, Score> {
    score.lock().expect("a lane does not panic")
}

impl Comparison {
    /// The reference, and Shoreline.
    fn runners(&self) -> Result<(Runner, Runner)> {
        let time_limit = Duration::from_secs(self.time_limit);
        let reference: Runner = match self.reference {
            Reference::Node => Runner::node(time_limit),
            Reference::Interpreter => Runner::shoreline(time_limit)?,
        };
        Ok((reference, Runner::shoreline(time_limit)?))
    }

    /// Prints the simplest setting and the smallest program that still fail.
    pub fn reduce(&self, file: &Path, mut trial: Trial) -> Result<()> {
        let text = fs::read_to_string(file).with_context(|| file.display().to_string())?;
        let (mut reference, mut ours) = self.runners()?;
        let mut difference = |text: &str, trial: &Trial| -> Result<Option<String>> {
            let expected: Outcome = reference.run(text, &Trial::interpreter()?)?;
            if expected.failure.is_some() {
                return Ok(None);
            }
            Ok(ours.run(text, trial)?.difference(&expected.stdout))
        };
        if difference(&text, &trial)?.is_none() {
            bail!("{} does not fail under {trial}", file.display());
        }
        let mut fails = |text: &str, trial: &Trial| matches!(difference(text, trial), Ok(Some(_)));
        let mode = trial.mode;
        trial.setting = trial.setting.simplified(|setting| fails(&text, &Trial { mode, setting: setting.clone() }));
        let text = js::shrink(text, |text| fails(text, &trial));
        let remark = format!("{trial}\n{}", difference(&text, &trial)?.unwrap_or_default());
        print!("// {}\n{text}", remark.replace('\n', "\n// "));
        Ok(())
    }
}

impl Campaign {
    /// Returns whether every trial printed what the reference did.
    pub fn run(&self) -> Result<bool> {
        let jobs: usize = self.jobs.map_or_else(thread::available_parallelism, Ok)?.get();
        let score: Mutex<Score> = Mutex::default();
        thread::scope(|scope| {
            let lanes: Vec<_> = (0..jobs).map(|_| scope.spawn(|| self.lane(&score))).collect();
            lanes.into_iter().try_for_each(|lane| lane.join().expect("a lane does not panic"))
        })?;
        let Score { programs, skipped, runs, failures, totals, .. } = score.into_inner()?;
        let totals: Vec<_> = totals.iter().map(|(name, count)| format!("{count} {name}")).collect();
        println!(
            "scripts: {programs} programs compared in {runs} runs and {skipped} skipped; {}; {failures} failures",
            totals.join(", ")
        );
        Ok(failures == 0)
    }

    /// A program that is skipped does not count.
    fn next_seed(&self, score: &mut Score) -> Option<u64> {
        let goes_on: bool = score.started - score.skipped < self.count && score.skipped <= self.count;
        (goes_on && score.failures < self.max_failures).then(|| {
            score.started += 1;
            self.seed + score.started - 1
        })
    }

    fn lane(&self, score: &Mutex<Score>) -> Result<()> {
        let (mut reference, mut ours) = self.comparison.runners()?;
        for seed in std::iter::from_fn(|| self.next_seed(&mut locked(score))) {
            let program: String = if self.walks { js::walks(seed) } else { js::program(seed) };
            let expected: Outcome = reference.run(&program, &Trial::interpreter()?)?;
            match expected.failure.as_deref() {
                // A rare program gives an array billions of holes and goes over them, or squares a `BigInt` for ever.
                Some(HUNG) => {
                    locked(score).skipped += 1;
                    continue;
                }
                Some(failure) => bail!("the reference cannot run {}: {failure}", self.save(seed, &program)?.display()),
                None => {}
            }
            for trial in if self.one_trial { vec![Trial::one(seed)?] } else { Trial::all(seed)? } {
                let outcome: Outcome = ours.run(&program, &trial)?;
                let mut score: MutexGuard<'_, Score> = locked(score);
                score.runs += 1;
                if let Some(difference) = outcome.difference(&expected.stdout) {
                    let file: PathBuf = self.save(seed, &program)?;
                    println!("FAILED {} {trial}\n    {}", file.display(), difference.replace('\n', "\n    "));
                    score.failures += 1;
                    // The program's other trials would mostly say the same.
                    break;
                }
                outcome.counts.into_iter().for_each(|(name, count)| *score.totals.entry(name).or_default() += count);
            }
            locked(score).programs += 1;
        }
        Ok(())
    }

    fn save(&self, seed: u64, program: &str) -> Result<PathBuf> {
        let file: PathBuf = self.output.join(format!("script-{seed}.js"));
        let saved = fs::create_dir_all(&self.output).and_then(|()| fs::write(&file, program));
        saved.with_context(|| file.display().to_string())?;
        Ok(file)
    }
}

/// Runs one program, and says on standard error how much the tiers did.
pub fn run_script(file: &Path, trial: &Trial, rewrite_limit: Option<u64>) -> Result<()> {
    let source = fs::read_to_string(file).with_context(|| file.display().to_string())?;
    let statistics = trial.run(&source, rewrite_limit, std::io::stdout())?;
    eprintln!("{}", serde_json::to_string(&runner::counts(statistics))?);
    Ok(())
}
