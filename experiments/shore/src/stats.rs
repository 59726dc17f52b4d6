//! The `--stats` file.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use shoreline::js::Profile;
use shoreline::{Engine, Statistics};

use crate::arguments::Measuring;

pub fn milliseconds(time: Duration) -> Value {
    (time.as_nanos() as f64 / 1e6).into()
}

fn counts(counts: &[(&str, u64)]) -> Value {
    counts.iter().copied().collect()
}

/// The shares are null if the run was too short for a sample.
pub fn steady_state(profile: &Profile) -> Value {
    json!({
        "samples": profile.samples(),
        "optimised": profile.share(profile.optimised),
        "runtime": profile.share(profile.runtime),
        "interpreter": profile.share(profile.interpreter),
        "collector": profile.share(profile.collector),
        "compiler": profile.share(profile.compiler),
        "other": profile.share(profile.other),
    })
}

pub fn interpreted_functions(profile: &Profile) -> Value {
    let functions = profile.interpreted.iter().map(|function| {
        let share: Option<f64> = profile.share(function.samples);
        json!({ "name": function.name, "file": function.file, "line": function.line, "share": share, "reason": function.reason })
    });
    functions.collect()
}

impl Measuring {
    /// Writes the file, if one was asked for. `more` holds the fields that only some commands have.
    pub fn write(&self, engine: &Engine, statistics: &Statistics, more: &[(&str, Value)]) -> Result<()> {
        let Some(path) = &self.stats else { return Ok(()) };
        let phases = statistics.phases.iter().map(|row| {
            let mut fields = json!({ "stage": row.phase.stage().name(), "ms": milliseconds(row.time) });
            if self.counters {
                fields["counters"] = counts(&row.counters);
            }
            (row.phase.name().to_owned(), fields)
        });
        let mut document = json!({
            "pipeline": engine.pipeline().name(),
            "compile_ms": milliseconds(statistics.compile_time),
            "code_bytes": statistics.code_bytes,
        });
        for (name, value) in more {
            document[name] = value.clone();
        }
        document["phases"] = phases.collect::<Map<_, _>>().into();
        if self.counters {
            document["rewrites"] = statistics.rewrites.into();
            document["rules"] = counts(&statistics.rules);
        }
        fs::write(path, format!("{document:#}\n")).with_context(|| format!("cannot write {}", path.display()))
    }
}
