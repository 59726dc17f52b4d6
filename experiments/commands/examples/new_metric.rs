//! Tries out a new metric without changing `experiment`: how many middle-end phases each pipeline runs.
//!
//!     cargo run --example new_metric -- OUTPUT_FOLDER MODULE.wasm...
//!
//! `docs/adding-a-metric.md` walks through this file.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use shoreline::{Engine, Observer, Options, Phase, Pipeline, Stage};
use shoreline_report::format::{SAMPLES_FILE, Sample, encode_samples, phase, samples_header};

/// The instrument, which hears every phase boundary.
#[derive(Default)]
struct PhasesRun(AtomicU32);

impl Observer for PhasesRun {
    fn boundary(&self, _finished: Option<Phase>, next: Option<Phase>) {
        if next.is_some_and(|phase| phase.stage() == Stage::MiddleEnd) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// The measurement, which turns a reading into a row.
fn measure(program: &str, module: &[u8], pipeline: &str) -> Result<Sample> {
    let instrument = Arc::new(PhasesRun::default());
    Engine::new(Pipeline::named(pipeline)?, Options::new().observer(instrument.clone()))?.compile(module)?;
    Ok(Sample {
        program: program.to_owned(),
        pipeline: pipeline.to_owned(),
        phase: phase::MIDDLE.to_owned(),
        metric: "phases_run".to_owned(),
        value: Some(instrument.0.load(Ordering::Relaxed).into()),
        ..Sample::default()
    })
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().context("usage: new_metric OUTPUT_FOLDER MODULE.wasm...")?);
    let mut rows = Vec::new();
    for path in arguments {
        let module = fs::read(&path).with_context(|| path.clone())?;
        for pipeline in ["son", "cfg"] {
            rows.push(measure(&path, &module, pipeline).with_context(|| path.clone())?);
        }
    }
    // The report needs nothing but the rows, and gives any metric its ratios in `summary.csv`.
    fs::create_dir_all(&folder)?;
    let path = folder.join(SAMPLES_FILE);
    let mut samples = File::create_new(&path).with_context(|| path.display().to_string())?;
    samples.write_all(&[samples_header().into_bytes(), encode_samples(&rows)].concat())?;
    shoreline_report::report(&folder)?;
    println!("The ratios are in {}", folder.join("summary.csv").display());
    Ok(())
}

#[test]
fn an_optimising_pipeline_runs_more_phases() {
    let module = b"(module (func (export \"double\") (param i32) (result i32) (i32.add (local.get 0) (local.get 0))))";
    let [full, bare] = ["son", "son-noopt"].map(|pipeline| measure("double", module, pipeline).unwrap().value.unwrap());
    assert!(full > bare && bare > 0.0);
}
