//! The time that V8's compilers take in a run with all its tiers, from the events that Node traces.
//!
//! They compile what gets hot, on threads of their own, so no clock outside V8 can tell their work from the program's.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use shoreline_report::format::Language;

use super::surroundings::at;
use crate::protocol::Failure;

/// The events that count, none of which lies within another.
struct Selection {
    categories: &'static str,
    names: &'static [&'static str],
}

/// The optimising tiers. As on our own pipelines, parsing a script and making its bytecode do not count.
const SCRIPTS: Selection = Selection {
    categories: "disabled-by-default-v8.compile",
    names: &[
        "V8.OptimizeCode",
        "V8.OptimizeBackground",
        "V8.OptimizeConcurrentFinalize",
        "V8.MaglevConcurrentPrepare",
        "V8.MaglevBackground",
        "V8.MaglevConcurrentFinalize",
    ],
};

const MODULES: Selection = Selection {
    categories: "v8.wasm,disabled-by-default-v8.wasm.detailed",
    names: &[
        "wasm.DecodeWasmModule",
        "wasm.ValidateFunctionsTask",
        "wasm.BaselineCompilation",
        "wasm.CompileLazy",
        "wasm.TopTierCompilation",
    ],
};

#[derive(Deserialize)]
struct Log {
    #[serde(rename = "traceEvents")]
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    name: String,
    /// Processor time of its thread.
    #[serde(rename = "tdur", default)]
    microseconds: u64,
}

pub struct Trace {
    folder: PathBuf,
    selection: Selection,
}

impl Trace {
    pub fn new(folder: &Path, language: Language) -> Self {
        Self { folder: folder.into(), selection: if language == Language::Js { SCRIPTS } else { MODULES } }
    }

    /// Node starts another file whenever one is full, and numbers them from 1.
    fn file(&self, number: impl std::fmt::Display) -> PathBuf {
        self.folder.join(format!("trace-{number}.json"))
    }

    pub fn flags(&self) -> [String; 2] {
        [
            format!("--trace-event-categories={}", self.selection.categories),
            format!("--trace-event-file-pattern={}", self.file("${rotation}").display()),
        ]
    }

    /// Reads what a Node with these [`flags`](Self::flags) has left.
    pub fn compile_time(&self) -> Result<Duration, Failure> {
        let mut microseconds: u64 = 0;
        for path in (1_u32..).map(|number| self.file(number)).take_while(|path| path.exists()) {
            let log: Log = serde_json::from_slice(&fs::read(&path).map_err(at(&path))?).map_err(Failure::error)?;
            let counted = log.events.iter().filter(|event| self.selection.names.contains(&event.name.as_str()));
            microseconds += counted.map(|event| event.microseconds).sum::<u64>();
        }
        Ok(Duration::from_micros(microseconds))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threads_own_time_is_summed_over_all_files_without_nested_events() {
        let folder = tempfile::tempdir().unwrap();
        let trace = Trace::new(folder.path(), Language::Js);
        let first = r#"{"name": "V8.OptimizeCode", "dur": 900, "tdur": 100}, {"name": "V8.OptimizeConcurrentPrepare", "tdur": 70}"#;
        let second =
            r#"{"name": "V8.MaglevBackground", "tdur": 20}, {"name": "V8.ParseProgram", "tdur": 5}, {"name": "node"}"#;
        for (number, events) in [(1, first), (2, second)] {
            fs::write(trace.file(number), format!(r#"{{"traceEvents": [{events}]}}"#)).unwrap();
        }
        assert_eq!(trace.compile_time().unwrap(), Duration::from_micros(120));
    }
}
