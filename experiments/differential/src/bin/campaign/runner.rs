//! A process that runs one script after another. When one crashes or hangs it, the next gets a new process.

use std::collections::BTreeMap;
use std::env;
use std::io::{self, BufRead, BufReader, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use shoreline::Capture;
use shoreline::js::ScriptStatistics;
use shoreline_differential::js::Trial;

pub const HUNG: &str = "it hung";
/// A program that takes Node more than this share of the time limit would take a stress mode too long.
const NODE_TIME_DIVISOR: u32 = 30;

#[derive(Serialize, Deserialize)]
struct Request {
    source: String,
    trial: String,
}

/// How a script ended.
#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub stdout: String,
    pub failure: Option<String>,
    /// How much the tiers did.
    pub counts: BTreeMap<String, u64>,
}

impl Outcome {
    fn failed(failure: String) -> Outcome {
        Outcome { failure: Some(failure), ..Outcome::default() }
    }

    /// How this differs from the `expected` output, if it does.
    pub fn difference(&self, expected: &str) -> Option<String> {
        let same = self.stdout.lines().zip(expected.lines()).take_while(|(line, wanted)| line == wanted).count();
        let line = |text: &str| text.lines().nth(same).unwrap_or_default().to_owned();
        let differs = || format!("it prints `{}`, not `{}`", line(&self.stdout), line(expected));
        self.failure.clone().or_else(|| (self.stdout != expected).then(differs))
    }
}

struct Process {
    child: Child,
    answers: Receiver<String>,
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub struct Runner {
    command: Command,
    process: Option<Process>,
    time_limit: Duration,
}

impl Runner {
    pub fn shoreline(time_limit: Duration) -> Result<Runner> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("script-worker");
        Ok(Runner { command, process: None, time_limit })
    }

    /// It ignores the trial, and its own optimisers are off: they are not what is being tested.
    pub fn node(time_limit: Duration) -> Runner {
        let mut command: Command = shoreline_differential::node();
        command.args(["--max-opt=0", "--eval", include_str!("reference.js")]);
        command.arg((time_limit / NODE_TIME_DIVISOR).as_millis().max(1).to_string());
        Runner { command, process: None, time_limit }
    }

    fn start(&mut self) -> Result<Process> {
        let child = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child: Child = child.with_context(|| format!("cannot run {}", self.command.get_program().display()))?;
        let (output, (sender, answers)) = (BufReader::new(child.stdout.take().expect("it is piped")), mpsc::channel());
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Process { child, answers })
    }

    pub fn run(&mut self, source: &str, trial: &Trial) -> Result<Outcome> {
        let mut process: Process = self.process.take().map_or_else(|| self.start(), Ok)?;
        let request: String =
            serde_json::to_string(&Request { source: source.into(), trial: trial.to_string() })? + "\n";
        // A process that has died shows that by its silence.
        let _ = process.child.stdin.as_mut().expect("it is piped").write_all(request.as_bytes());
        Ok(match process.answers.recv_timeout(self.time_limit) {
            Ok(answer) => {
                self.process = Some(process);
                serde_json::from_str(&answer)?
            }
            Err(RecvTimeoutError::Timeout) => Outcome::failed(HUNG.into()),
            Err(RecvTimeoutError::Disconnected) => Outcome::failed(format!("it crashed ({})", process.child.wait()?)),
        })
    }
}

pub fn counts(statistics: ScriptStatistics) -> BTreeMap<String, u64> {
    let counts: [(&str, u64); 4] = [
        ("compilations", statistics.compilations),
        ("deoptimisations", statistics.deoptimisations),
        ("invalidations", statistics.invalidations),
        ("loop entries", statistics.loop_entries),
    ];
    counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
}

/// The other end of [`Runner::shoreline`].
pub fn serve() -> Result<()> {
    for line in io::stdin().lines() {
        let Request { source, trial } = serde_json::from_str(&line?)?;
        let (trial, output): (Trial, Capture) = (trial.parse()?, Capture::default());
        let outcome: Outcome = match panic::catch_unwind(AssertUnwindSafe(|| trial.run(&source, None, output.clone())))
        {
            Ok(Ok(statistics)) => Outcome {
                stdout: String::from_utf8_lossy(&output.bytes()).into(),
                failure: None,
                counts: counts(statistics),
            },
            Ok(Err(error)) => Outcome::failed(format!("it failed: {error:#}")),
            Err(_) => Outcome::failed("it panicked".into()),
        };
        writeln!(io::stdout(), "{}", serde_json::to_string(&outcome)?)?;
    }
    Ok(())
}
