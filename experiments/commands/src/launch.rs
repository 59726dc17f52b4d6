//! From a task to its rows, through a child process.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use shoreline_report::format::{Sample, Status, add_aggregates};

use crate::child::{self, Finished};
use crate::config::PipelineSpec;
use crate::error::{At, Error, Result};
use crate::group::Group;
use crate::plan::{Block, Task};
use crate::probes::callgrind;
use crate::programs::Listed;
use crate::protocol::{Failure, Measured, Method, Reply, Request, row};
use crate::worker;

/// The running binary, even after a new build has replaced its file.
pub fn executable() -> PathBuf {
    format!("/proc/{}/exe", std::process::id()).into()
}

pub struct Launcher<'a> {
    pub programs: &'a [Listed],
    pub pipelines: &'a [PipelineSpec],
    pub processor: &'a str,
}

impl Launcher<'_> {
    /// At least one row for each group of `task`. An error is a fault of the machine, not of the program.
    pub fn measure(&self, block: &Block, task: &Task) -> Result<Vec<Sample>> {
        let (listed, pipeline) = (&self.programs[block.program], &self.pipelines[task.pipeline]);
        let mut rows = match task.missing {
            Some(advice) => {
                let absent = Failure::new(Status::Absent, advice);
                task.groups.iter().map(|&group| failure_row(group, block.method, absent.clone())).collect()
            }
            None => {
                let request = Request {
                    program: listed.program.clone(),
                    pipeline: pipeline.clone(),
                    method: block.method,
                    groups: task.groups.iter().copied().collect(),
                    iterations: task.iterations,
                    processor: self.processor.to_owned(),
                    code_padding: task.code_padding,
                };
                ask(&request, task)?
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
}

fn ask(request: &Request, task: &Task) -> Result<Vec<Sample>> {
    // Made and removed here, because a child that is killed cannot tidy up.
    let scratch = tempfile::Builder::new().prefix("shoreline-").tempdir().at(std::env::temp_dir())?;
    let dump = scratch.path().join("callgrind.out");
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
    let finished = child::run(&mut command, &input, task.time_limit).at(command.get_program())?;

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
