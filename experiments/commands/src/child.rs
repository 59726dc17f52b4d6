//! Child processes that have a time limit and do not outlive their parent.

use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

pub struct Finished {
    /// `None` if the child was killed at its time limit.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Has the kernel kill the child when the thread that started it ends, even by `kill -9`. A survivor would distort
/// the timings of the resumed run.
pub fn die_with_parent(command: &mut Command) -> &mut Command {
    // SAFETY: between fork and exec the closure makes one system call, which touches no memory.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        })
    }
}

/// Runs `command` on `input` until it closes its output or `limit` passes.
pub fn run(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Finished> {
    let mut child =
        die_with_parent(command).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, stdout), stderr) = pipes.expect("all three streams are piped");
    let (closed, wait_for_close) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let stdout = scope.spawn(move || {
            let _closed = closed;
            // A child that dies before it has read its input explains itself through its status.
            let _ = stdin.write_all(input);
            drop(stdin);
            read_all(stdout)
        });
        let stderr = scope.spawn(|| read_all(stderr));
        let timed_out = wait_for_close.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
        if timed_out {
            child.kill()?;
        }
        let status = Some(child.wait()?).filter(|_| !timed_out);
        if status.is_some_and(was_told_to_stop) {
            // A terminal or a scheduler signals the processes of a job one by one. If our turn is coming, the
            // child's end must not be recorded as a crash first.
            thread::sleep(Duration::from_secs(1));
        }
        let [stdout, stderr] = [stdout, stderr].map(|reader| reader.join().expect("reading a pipe does not panic"));
        Ok(Finished { status, stdout: stdout?, stderr: stderr? })
    })
}

fn was_told_to_stop(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(libc::SIGINT | libc::SIGTERM | libc::SIGHUP | libc::SIGKILL))
}

fn read_all(mut pipe: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes).map(|_| bytes)
}

/// `what` happened, followed by the last words that the process wrote, on one line.
pub fn with_last_words(what: impl std::fmt::Display, stderr: &[u8]) -> String {
    const SHOWN_BYTES: usize = 400;
    let tail = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(SHOWN_BYTES)..]);
    let words: Vec<&str> =
        tail.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect();
    if words.is_empty() { what.to_string() } else { format!("{what}: {}", words.join(" ")) }
}
