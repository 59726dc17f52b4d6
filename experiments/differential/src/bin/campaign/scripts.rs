//! The JavaScript campaign. Each trial is a process of its own, so a crash or a hang ends only that.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use shoreline_differential::js::{self, Trial};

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
    /// Stop after this many failures
    #[arg(long, default_value_t = 20)]
    max_failures: u64,
    /// Where to save failing programs
    #[arg(long, default_value = ".cache/failures")]
    output: PathBuf,
    #[command(flatten)]
    comparison: Comparison,
}

const HUNG: &str = "it hung";

/// How a process ended.
struct Outcome {
    stdout: String,
    stderr: String,
    failure: Option<String>,
}

impl Outcome {
    /// How this differs from the `expected` output, if it does.
    fn difference(&self, expected: &str) -> Option<String> {
        if let Some(failure) = &self.failure {
            return Some(format!("{failure}: {}", self.stderr.trim()));
        }
        let same = self.stdout.lines().zip(expected.lines()).take_while(|(line, wanted)| line == wanted).count();
        let line = |text: &str| text.lines().nth(same).unwrap_or_default().to_owned();
        (self.stdout != expected).then(|| format!("it prints `{}`, not `{}`", line(&self.stdout), line(expected)))
    }
}

fn read_all(mut pipe: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).ok()?;
        sender.send(String::from_utf8_lossy(&bytes).into_owned()).ok()
    });
    receiver
}

impl Comparison {
    fn execute(&self, command: &mut Command) -> Result<Outcome> {
        let program = command.get_program().to_string_lossy().into_owned();
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot run {program}"))?;
        let stdout = read_all(child.stdout.take().expect("it is piped"));
        let stderr = read_all(child.stderr.take().expect("it is piped"));
        let stdout = stdout.recv_timeout(Duration::from_secs(self.time_limit)).ok();
        if stdout.is_none() {
            child.kill()?;
        }
        let failure = match child.wait()? {
            _ if stdout.is_none() => Some(HUNG.into()),
            status => (!status.success()).then(|| format!("it failed ({status})")),
        };
        Ok(Outcome { stdout: stdout.unwrap_or_default(), stderr: stderr.recv().unwrap_or_default(), failure })
    }

    fn run_trial(&self, file: &Path, trial: &Trial) -> Result<Outcome> {
        self.execute(Command::new(env::current_exe()?).arg("run-script").arg(file).arg(trial.to_string()))
    }

    fn run_reference(&self, file: &Path) -> Result<Outcome> {
        match self.reference {
            // Node's own optimisers are not what is being tested.
            Reference::Node => self.execute(Command::new("node").arg("--jitless").arg(file)),
            Reference::Interpreter => self.run_trial(file, &Trial::interpreter()?),
        }
    }

    /// Prints the simplest setting and the smallest program that still fail.
    pub fn reduce(&self, file: &Path, mut trial: Trial) -> Result<()> {
        let text = fs::read_to_string(file).with_context(|| file.display().to_string())?;
        let scratch = tempfile::Builder::new().suffix(".js").tempfile()?;
        let difference = |text: &str, trial: &Trial| -> Result<Option<String>> {
            fs::write(&scratch, text)?;
            let reference = self.run_reference(scratch.path())?;
            if reference.failure.is_some() {
                return Ok(None);
            }
            Ok(self.run_trial(scratch.path(), trial)?.difference(&reference.stdout))
        };
        let fails = |text: &str, trial: &Trial| matches!(difference(text, trial), Ok(Some(_)));
        if difference(&text, &trial)?.is_none() {
            bail!("{} does not fail under {trial}", file.display());
        }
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
        let scratch = tempfile::Builder::new().suffix(".js").tempfile()?;
        let (mut programs, mut skipped, mut runs, mut failures) = (0, 0, 0, 0);
        let mut totals = BTreeMap::<String, u64>::new();
        for seed in (self.seed..).take(self.count as usize) {
            let program = js::program(seed);
            fs::write(&scratch, &program)?;
            let reference = self.comparison.run_reference(scratch.path())?;
            // A rare program gives an array billions of holes, and then goes over them.
            if reference.failure.as_deref() == Some(HUNG) {
                skipped += 1;
                continue;
            }
            if let Some(failure) = reference.failure {
                bail!("the reference cannot run seed {seed}: {failure}: {}", reference.stderr.trim());
            }
            for trial in Trial::all(seed)? {
                let outcome = self.comparison.run_trial(scratch.path(), &trial)?;
                runs += 1;
                if let Some(difference) = outcome.difference(&reference.stdout) {
                    let file = self.output.join(format!("script-{seed}.js"));
                    let saved = fs::create_dir_all(&self.output).and_then(|()| fs::write(&file, &program));
                    saved.with_context(|| file.display().to_string())?;
                    println!("FAILED {} {trial}\n    {}", file.display(), difference.replace('\n', "\n    "));
                    failures += 1;
                }
                for (name, count) in serde_json::from_str::<BTreeMap<String, u64>>(&outcome.stderr).unwrap_or_default()
                {
                    *totals.entry(name).or_default() += count;
                }
            }
            programs += 1;
            if failures >= self.max_failures {
                break;
            }
        }
        let totals: Vec<_> = totals.iter().map(|(name, count)| format!("{count} {name}")).collect();
        println!(
            "scripts: {programs} programs compared in {runs} runs and {skipped} skipped; {}; {failures} failures",
            totals.join(", ")
        );
        Ok(failures == 0)
    }
}

/// Runs one program, and says on standard error how much the tiers did.
pub fn run_script(file: &Path, trial: &Trial, rewrite_limit: Option<u64>) -> Result<()> {
    let source = fs::read_to_string(file).with_context(|| file.display().to_string())?;
    let statistics = trial.run(&source, rewrite_limit, std::io::stdout())?;
    let counts = [
        ("compilations", statistics.compilations),
        ("deoptimisations", statistics.deoptimisations),
        ("invalidations", statistics.invalidations),
        ("loop entries", statistics.loop_entries),
    ];
    eprintln!("{}", serde_json::to_string(&BTreeMap::from(counts))?);
    Ok(())
}
