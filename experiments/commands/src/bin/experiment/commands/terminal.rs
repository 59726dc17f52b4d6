//! Progress on standard error: a bar on a terminal, and a line for each tenth in a log.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard};

use indicatif::{ProgressBar, ProgressStyle};
use shoreline_experiments::Progress;
use shoreline_report::format::Sample;

pub struct Terminal {
    bar: ProgressBar,
    said: Mutex<Said>,
}

#[derive(Default)]
struct Said {
    warnings: Vec<String>,
    /// A program that fails does so in every repetition, and once is enough to hear of it.
    failures: BTreeSet<(String, String)>,
}

impl Terminal {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} (about {eta} left) {wide_msg}");
        Self { bar: ProgressBar::no_length().with_style(style.expect("the template is valid")), said: Mutex::default() }
    }

    fn said(&self) -> MutexGuard<'_, Said> {
        self.said.lock().expect("no thread has panicked")
    }

    /// Clears the bar, and returns the warnings that were given.
    pub fn finish(self) -> Vec<String> {
        self.bar.finish_and_clear();
        std::mem::take(&mut self.said().warnings)
    }
}

impl Progress for Terminal {
    fn note(&self, message: &str) {
        match self.bar.length() {
            Some(_) => self.bar.suspend(|| eprintln!("{message}")),
            None => eprintln!("{message}"),
        }
    }

    fn warn(&self, message: &str) {
        self.note(&format!("warning: {message}"));
        self.said().warnings.push(message.to_owned());
    }

    fn start(&self, done: usize, total: usize) {
        match done {
            0 => self.note(&format!("Measuring in {total} processes")),
            _ => self.note(&format!("Resuming: {done} of {total} processes are done")),
        }
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
        self.bar.reset_eta();
    }

    fn measuring(&self, program: &str, pipeline: &str) {
        self.bar.set_message(format!("{} on {pipeline}", program.escape_debug()));
    }

    fn measured(&self, rows: &[Sample]) {
        let mut said = self.said();
        if let Some(Sample { program, pipeline, status, detail, .. }) = rows.iter().find(|row| row.status.is_failure())
            && said.failures.insert((program.clone(), pipeline.clone()))
        {
            let cause = detail.lines().next().unwrap_or_default();
            self.note(&format!("{}: {} on {pipeline}: {cause}", status.as_str(), program.escape_debug()));
        }
        self.bar.inc(1);
        let (done, total) = (self.bar.position(), self.bar.length().unwrap_or(1));
        if self.bar.is_hidden() && done * 10 / total > (done - 1) * 10 / total {
            self.note(&format!("{done}/{total} after {} s", self.bar.elapsed().as_secs()));
        }
    }
}
