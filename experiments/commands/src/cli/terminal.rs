//! Progress on standard error: a bar on a terminal, and a line for each tenth in a log.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use shoreline_report::format::Sample;

use crate::forecast::Outlook;
use crate::run::Progress;

pub struct Terminal {
    bar: ProgressBar,
    said: Mutex<Said>,
}

#[derive(Default)]
struct Said {
    warnings: Vec<String>,
    /// A program that fails does so in every repetition, and once is enough to hear of it.
    failures: BTreeSet<(String, String)>,
    tenths: usize,
}

impl Terminal {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {prefix} {wide_msg}");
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

    fn start(&self, Outlook { done, total, .. }: Outlook) {
        match done {
            0 => self.note(&format!("Taking {total} measurements")),
            _ => self.note(&format!("Resuming: {done} of {total} measurements are done")),
        }
        self.said().tenths = done * 10 / total.max(1);
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
    }

    fn measuring(&self, program: &str) {
        self.bar.set_message(program.escape_debug().to_string());
    }

    fn measured(&self, rows: &[Sample], Outlook { done, total, left }: Outlook) {
        let mut said = self.said();
        for Sample { program, pipeline, status, detail, .. } in rows.iter().filter(|row| row.status.is_failure()) {
            if said.failures.insert((program.clone(), pipeline.clone())) {
                let cause = detail.lines().next().unwrap_or_default();
                self.note(&format!("{}: {} on {pipeline}: {cause}", status.as_str(), program.escape_debug()));
            }
        }
        let left = format!("(about {} left)", HumanDuration(left));
        if self.bar.is_hidden() && done * 10 / total > said.tenths {
            said.tenths = done * 10 / total;
            self.note(&format!("{done}/{total} after {} s {left}", self.bar.elapsed().as_secs()));
        }
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
        self.bar.set_prefix(left);
    }
}
