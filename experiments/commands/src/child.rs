//! Child processes that run only when they are let, have a time limit, and do not outlive their parent.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{self, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};

/// The line with which a child pauses, until it reads one.
const READY: &[u8] = b"\"ready\"\n";

pub struct Finished {
    /// `None` if the child was killed at its time limit.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It has been started, and not yet waited for.
    Running,
    /// Its turn ran out.
    Stopped,
    /// It has paused by itself.
    Ready,
    Ended,
}

/// A process with its descendants, which form a process group.
pub struct Child {
    process: process::Child,
    stdin: ChildStdin,
    stdout: ChildStdout,
    printed: Vec<u8>,
    stderr: PathBuf,
    state: State,
    status: Option<ExitStatus>,
    /// The time for which it has been let run, which alone counts towards the limit.
    spent: Duration,
    limit: Duration,
}

/// Has the kernel kill the child when the thread that started it ends, even by `kill -9`. A survivor would distort
/// the timings of the resumed run.
pub fn die_with_parent(command: &mut Command) -> &mut Command {
    // SAFETY: between fork and exec the closure makes one system call, which touches no memory.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) }
}

impl Child {
    /// Its standard error goes to a file in `folder`, so that it never waits for a reader.
    pub fn start(command: &mut Command, folder: &Path, limit: Duration) -> io::Result<Self> {
        let stderr: PathBuf = folder.join("stderr");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&stderr)?).process_group(0);
        let mut process = die_with_parent(command).spawn()?;
        let (stdin, stdout) = process.stdin.take().zip(process.stdout.take()).expect("both streams are piped");
        Ok(Self {
            process,
            stdin,
            stdout,
            printed: Vec::new(),
            stderr,
            state: State::Running,
            status: None,
            spent: Duration::ZERO,
            limit,
        })
    }

    pub fn state(&self) -> State {
        self.state
    }

    /// Lets it run until it pauses or ends, or for one `turn` at most. Returns how long that took.
    pub fn advance(&mut self, turn: Option<Duration>) -> io::Result<Duration> {
        let started = Instant::now();
        match self.state {
            State::Ended => return Ok(Duration::ZERO),
            State::Running => {}
            State::Stopped => self.signal(Signal::CONT),
            // A child that has died meanwhile explains itself through its status.
            State::Ready => drop(self.stdin.write_all(b"\n")),
        }
        let allowed: Duration = self.limit.saturating_sub(self.spent);
        let state: State = self.listen(started + turn.map_or(allowed, |turn| turn.min(allowed)))?;
        let elapsed: Duration = started.elapsed();
        self.spent += elapsed;
        match state {
            State::Ended => self.status = Some(self.end()?),
            State::Running if self.spent >= self.limit => drop(self.end()?),
            State::Running | State::Stopped => {
                self.signal(Signal::STOP);
                self.state = State::Stopped;
            }
            State::Ready => self.state = State::Ready,
        }
        Ok(elapsed)
    }

    /// Lets it run to its end, through any pauses.
    pub fn finish(mut self) -> io::Result<Finished> {
        while self.state != State::Ended {
            self.advance(None)?;
        }
        if self.status.is_some_and(was_told_to_stop) {
            // A terminal or a scheduler signals the processes of a job one by one. If our turn is coming, the
            // child's end must not be recorded as a crash first.
            thread::sleep(Duration::from_secs(1));
        }
        Ok(Finished { status: self.status, stdout: std::mem::take(&mut self.printed), stderr: fs::read(&self.stderr)? })
    }

    /// Reads what it prints until it pauses, closes its output, or is still running at `deadline`.
    fn listen(&mut self, deadline: Instant) -> io::Result<State> {
        let mut buffer = [0u8; 1 << 14];
        while self.has_output_before(deadline)? {
            let length: usize = self.stdout.read(&mut buffer)?;
            if length == 0 {
                return Ok(State::Ended);
            }
            self.printed.extend_from_slice(&buffer[..length]);
            if let Some(before) = self.printed.strip_suffix(READY) {
                self.printed.truncate(before.len());
                return Ok(State::Ready);
            }
        }
        Ok(State::Running)
    }

    fn has_output_before(&self, deadline: Instant) -> io::Result<bool> {
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let timeout: Timespec = left.try_into().map_err(io::Error::other)?;
            match poll(&mut [PollFd::new(&self.stdout, PollFlags::IN)], Some(&timeout)) {
                Err(Errno::INTR) => {}
                ready => return Ok(ready? > 0),
            }
        }
        Ok(false)
    }

    fn signal(&self, signal: Signal) {
        // The child has not been waited for, so the group is still its own.
        let _ = kill_process_group(Pid::from_child(&self.process), signal);
    }

    /// A process that is already exiting keeps its status.
    fn end(&mut self) -> io::Result<ExitStatus> {
        self.signal(Signal::KILL);
        self.state = State::Ended;
        self.process.wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.state != State::Ended {
            let _ = self.end();
        }
    }
}

fn was_told_to_stop(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(libc::SIGINT | libc::SIGTERM | libc::SIGHUP | libc::SIGKILL))
}

/// `what` happened, followed by the last words that the process wrote, on one line.
pub fn with_last_words(what: impl std::fmt::Display, stderr: &[u8]) -> String {
    const SHOWN_BYTES: usize = 400;
    let tail = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(SHOWN_BYTES)..]);
    let words: Vec<&str> =
        tail.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect();
    if words.is_empty() { what.to_string() } else { format!("{what}: {}", words.join(" ")) }
}
