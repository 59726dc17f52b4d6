//! Shares the tests among worker processes, and starts another when one crashes or hangs.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result};

use super::Outcome;
use super::worker::{PANICKED, PASSED, SKIPPED};
use crate::arguments::Test262;

/// The outcome of each test, in order.
pub fn run_all(command: &Test262, tests: &[String]) -> Result<Vec<Outcome>> {
    let jobs: usize = command.jobs.map_or_else(thread::available_parallelism, Ok)?.get().min(tests.len());
    let time_limit = Duration::from_secs(command.time_limit.into());
    let lane = |first: usize| -> Result<std::vec::IntoIter<Outcome>> {
        let share: Vec<&str> = tests.iter().skip(first).step_by(jobs).map(String::as_str).collect();
        let mut outcomes: Vec<Outcome> = Vec::new();
        while outcomes.len() < share.len() {
            outcomes.extend(run_until_broken(&share[outcomes.len()..], time_limit)?);
        }
        Ok(outcomes.into_iter())
    };
    let mut lanes = thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs).map(|first| scope.spawn(move || lane(first))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a lane does not panic")).collect::<Result<Vec<_>>>()
    })?;
    Ok((0..tests.len()).filter_map(|index| lanes[index % jobs].next()).collect())
}

/// This command again, as a worker.
fn start_worker() -> Result<Child> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["test262", "--worker"]).args(env::args_os().skip_while(|argument| argument != "test262").skip(1));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot start a worker")
}

/// The outcomes that one worker gives for `tests`, up to and with the first that ends it.
fn run_until_broken(tests: &[&str], time_limit: Duration) -> Result<Vec<Outcome>> {
    let mut worker: Child = start_worker()?;
    let (mut input, names) = (worker.stdin.take().expect("it is piped"), tests.join("\n"));
    thread::spawn(move || writeln!(input, "{names}"));
    let output = BufReader::new(worker.stdout.take().expect("it is piped"));
    let (sender, answers) = mpsc::channel::<String>();
    thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));

    let mut outcomes: Vec<Outcome> = Vec::new();
    while outcomes.len() < tests.len() && !matches!(outcomes.last(), Some(Outcome::Broke(_))) {
        outcomes.push(match answers.recv_timeout(time_limit) {
            Ok(answer) if answer == PASSED => Outcome::Passed,
            Ok(answer) if answer == SKIPPED => Outcome::Skipped,
            Ok(answer) if answer.starts_with(PANICKED) => Outcome::Broke(answer),
            Ok(answer) => Outcome::Failed(answer),
            Err(RecvTimeoutError::Timeout) => Outcome::Broke("it hung".into()),
            Err(RecvTimeoutError::Disconnected) => Outcome::Broke(format!("{PANICKED}{}", worker.wait()?)),
        });
    }
    worker.kill()?;
    worker.wait()?;
    Ok(outcomes)
}
