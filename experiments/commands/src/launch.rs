//! From a task to its rows, through a child process.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use shoreline_report::format::{Language, Sample, Status, add_aggregates};
use tempfile::TempDir;

use crate::child::{self, Finished};
use crate::config::Config;
use crate::error::{At, Error, Result};
use crate::group::Group;
use crate::plan::{Block, Task};
use crate::probes::callgrind;
use crate::programs::Listed;
use crate::protocol::{Failure, Measured, Method, Recorded, Reply, Request, row};
use crate::worker;

const DUMP_FILE: &str = "callgrind.out";

/// The running binary, even after a new build has replaced its file.
pub fn executable() -> PathBuf {
    format!("/proc/{}/exe", std::process::id()).into()
}

pub struct Launcher<'a> {
    pub programs: &'a [Listed],
    pub config: &'a Config,
    /// For each script, its one list of compilations, once a task has needed it.
    recordings: Vec<Mutex<Option<Recorded>>>,
}

impl<'a> Launcher<'a> {
    pub fn new(programs: &'a [Listed], config: &'a Config) -> Self {
        Self { programs, config, recordings: programs.iter().map(|_| Mutex::default()).collect() }
    }

    /// At least one row for each group of `task`. An error is a fault of the machine, not of the program.
    pub fn measure(&self, block: &Block, task: &Task) -> Result<Vec<Sample>> {
        let (listed, pipeline) = (&self.programs[block.program], &self.config.pipelines[task.pipeline]);
        let mut rows = match task.missing {
            Some(advice) => {
                let absent = Failure::new(Status::Absent, advice);
                task.groups.iter().map(|&group| failure_row(group, block.method, absent.clone())).collect()
            }
            None => {
                let replays =
                    listed.language() == Language::Js && !task.groups.iter().all(|group| group.runs_the_program());
                let recording = replays.then(|| self.recording(block, task)).transpose()?;
                ask(&Request { recording, ..self.request(block, task) }, task)?
            }
        };
        for row in &mut rows {
            row.program.clone_from(&listed.program.name);
            row.language = listed.language();
            row.role = listed.role;
            row.pipeline.clone_from(&pipeline.name);
            row.repetition = block.repetition;
            if let Method::Simulated(geometry, _) = block.method {
                row.cache = geometry.label();
            }
        }
        Ok(rows)
    }

    fn request(&self, block: &Block, task: &Task) -> Request {
        Request {
            program: self.programs[block.program].program.clone(),
            pipeline: self.config.pipelines[task.pipeline].clone(),
            method: block.method,
            groups: task.groups.iter().copied().collect(),
            iterations: task.iterations,
            processor: self.config.processor.clone(),
            code_padding: task.code_padding,
            recording: None,
        }
    }

    fn recording(&self, block: &Block, task: &Task) -> Result<Recorded> {
        let mut kept = self.recordings[block.program].lock().expect("no thread has panicked");
        if let Some(recorded) = &*kept {
            return Ok(recorded.clone());
        }
        let (finished, _scratch) = start(&Request { method: Method::Record, ..self.request(block, task) }, task)?;
        let recorded: Recorded =
            serde_json::from_slice(&finished.stdout).unwrap_or_else(|_| Err(cause_of_death(&finished, task)));
        let explain =
            |Failure { status, detail }| Failure::new(status, format!("recording its compilations: {detail}"));
        Ok(kept.insert(recorded.map_err(explain)).clone())
    }
}

/// Runs a child to its end. Its temporary folder is made and removed here, because it cannot tidy up if it is killed.
fn start(request: &Request, task: &Task) -> Result<(Finished, TempDir)> {
    let scratch = tempfile::Builder::new().prefix("shoreline-").tempdir().at(std::env::temp_dir())?;
    let dump = scratch.path().join(DUMP_FILE);
    let mut command = match request.method {
        Method::Simulated(geometry, group) => callgrind::command(geometry, group, &dump, &executable()),
        _ => {
            let mut command = Command::new(executable());
            command.arg0("experiment");
            command
        }
    };
    command.arg(worker::SUBCOMMAND).env("TMPDIR", scratch.path());
    command.env("SHORELINE_PADDING", "x".repeat(task.environment_padding));
    let input =
        serde_json::to_vec(request).map_err(|cause| Error::invalid(&request.program.files[0], cause.to_string()))?;
    Ok((child::run(&mut command, &input, task.time_limit).at(command.get_program())?, scratch))
}

fn ask(request: &Request, task: &Task) -> Result<Vec<Sample>> {
    let (finished, scratch) = start(request, task)?;
    let dump = scratch.path().join(DUMP_FILE);
    let lines = finished.stdout.split(|&byte| byte == b'\n');
    let mut replies = lines.filter_map(|line| serde_json::from_slice::<Reply>(line).ok());
    let mut rows = Vec::new();
    for &group in &request.groups {
        let outcome = replies.find(|reply| reply.group == group).map(|reply| reply.outcome);
        let exited = finished.status.is_some_and(|status| status.success());
        match outcome {
            Some(Ok(Measured::Rows(measured))) => rows.extend(measured),
            Some(Ok(Measured::Regions(phases))) if exited => rows.extend(simulated_rows(&dump, &phases)?),
            Some(Err(failure)) => rows.push(failure_row(group, request.method, failure)),
            _ => rows.push(failure_row(group, request.method, cause_of_death(&finished, task))),
        }
    }
    Ok(rows)
}

fn simulated_rows(dump: &Path, phases: &[String]) -> Result<Vec<Sample>> {
    let text = std::fs::read(dump).at(dump)?;
    let mut rows = callgrind::rows(&String::from_utf8_lossy(&text), phases).map_err(|why| Error::invalid(dump, why))?;
    add_aggregates(&mut rows);
    Ok(rows)
}

fn cause_of_death(finished: &Finished, task: &Task) -> Failure {
    match finished.status {
        Some(status) => Failure::new(Status::Crash, child::with_last_words(status, &finished.stderr)),
        None => Failure::new(Status::Timeout, format!("not finished after {} s", task.time_limit.as_secs_f64())),
    }
}

fn failure_row(group: Group, method: Method, Failure { status, detail }: Failure) -> Sample {
    let (metric, phase) = group.headline(matches!(method, Method::Simulated(..)));
    Sample { value: None, status, detail, ..row(metric, phase, 0.0) }
}
