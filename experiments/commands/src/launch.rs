//! From a task to its rows, through workers.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard};

use shoreline_report::format::{Language, Sample, Status, add_aggregates};
use tempfile::TempDir;

use crate::binary::Duplicate;
use crate::child::{self, Child, Finished};
use crate::config::{Config, PipelineSpec};
use crate::error::{At, Error, Result};
use crate::group::Group;
use crate::inputs::Inputs;
use crate::outputs::Outputs;
use crate::plan::{Block, Layout, Method, Task};
use crate::probes::callgrind;
use crate::programs::Listed;
use crate::protocol::{self, Failure, Instrument, Measured, Message, Request, Witness, row};
use crate::scratch::Scratch;

const DUMP_FILE: &str = "callgrind.out";

/// The file with a script's compilations, or why there is none.
type Recorded = Result<PathBuf, Failure>;

/// A group's rows, or why it has none.
pub type Outcome = Result<Vec<Sample>, Failure>;

pub struct Launcher<'a> {
    pub programs: &'a [Listed],
    pub config: &'a Config,
    scratch: &'a Scratch,
    /// The hash of this build.
    own_sha256: String,
    node_permission_flag: Option<String>,
    /// For each script, its one list of compilations for each build that has needed it, by the build's hash.
    recordings: Vec<Mutex<BTreeMap<String, Recorded>>>,
    pub inputs: Mutex<Inputs>,
    pub outputs: Mutex<Outputs>,
}

/// What one worker is to do.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub block: &'a Block,
    pub task: &'a Task,
    pub instrument: Instrument,
    pub layout: Layout,
    /// To run in place of the pipeline's own file.
    pub duplicate: Option<&'a Duplicate>,
}

/// A worker that has been started, or that was not needed to know the answer.
pub struct Worker<'a> {
    order: Order<'a>,
    process: Result<(Child, TempDir), Failure>,
}

impl Worker<'_> {
    pub fn child(&mut self) -> Option<&mut Child> {
        self.process.as_mut().ok().map(|(child, _)| child)
    }
}

/// What a worker has answered.
pub struct Answer {
    /// One for each group of its task.
    pub outcomes: Vec<Outcome>,
    pub witness: Witness,
}

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no thread has panicked")
}

impl<'a> Launcher<'a> {
    pub fn new(
        programs: &'a [Listed],
        config: &'a Config,
        scratch: &'a Scratch,
        own_sha256: String,
        node_permission_flag: Option<String>,
    ) -> Self {
        let recordings = programs.iter().map(|_| Mutex::default()).collect();
        Self {
            programs,
            config,
            scratch,
            own_sha256,
            node_permission_flag,
            recordings,
            inputs: Mutex::default(),
            outputs: Mutex::default(),
        }
    }

    pub fn pipeline(&self, task: &Task) -> &'a PipelineSpec {
        &self.config.pipelines[task.pipeline]
    }

    /// Lets one worker run by itself. Here and below, an error is a fault of the machine, not of the program.
    pub fn ask(&self, order: Order<'_>) -> Result<Answer> {
        self.finish(self.start(order)?)
    }

    pub fn start<'o>(&self, order: Order<'o>) -> Result<Worker<'o>> {
        let process = match self.prepare(order)? {
            Ok(recording) => Ok(self.spawn(order, recording)?),
            Err(failure) => Err(failure),
        };
        Ok(Worker { order, process })
    }

    /// The recording that `order` replays, if any, or else why it cannot be carried out.
    pub fn prepare(&self, order: Order<'_>) -> Result<Result<Option<PathBuf>, Failure>> {
        if let Some(advice) = &order.task.missing {
            return Ok(Err(Failure::new(Status::Absent, advice)));
        }
        let is_script: bool = self.programs[order.block.program].language == Language::Js;
        let replays: bool = is_script && !order.task.groups.iter().all(|group| group.runs_the_program());
        Ok(replays.then(|| self.recording(order)).transpose()?.transpose())
    }

    pub fn finish(&self, Worker { order, process }: Worker<'_>) -> Result<Answer> {
        let groups = order.task.groups.iter();
        let (child, folder) = match process {
            Ok(process) => process,
            Err(failure) => {
                return Ok(Answer {
                    outcomes: groups.map(|_| Err(failure.clone())).collect(),
                    witness: Witness::default(),
                });
            }
        };
        let (finished, messages) = self.collect(order, child, folder.path())?;
        let (mut replies, mut witness) = (BTreeMap::new(), Witness::default());
        for message in messages {
            match message {
                Message::Measured { group, outcome } => drop(replies.insert(group, outcome)),
                Message::Witnessed(seen) => witness = seen,
                Message::Ready | Message::Recorded(_) => {}
            }
        }
        if let Some(hash) = &witness.output_sha256 {
            locked(&self.outputs).add(order.block.program, &self.pipeline(order.task).name, hash);
        }
        let exited: bool = finished.status.is_some_and(|status| status.success());
        let outcome = |group: &Group| match replies.remove(group) {
            Some(Ok(Measured::Rows(rows))) => Ok(Ok(rows)),
            Some(Ok(Measured::Regions(phases))) if exited => {
                simulated_rows(&folder.path().join(DUMP_FILE), &phases, order.block.method).map(Ok)
            }
            Some(Err(failure)) => Ok(Err(failure)),
            _ => Ok(Err(cause_of_death(&finished, order.task))),
        };
        Ok(Answer { outcomes: groups.map(outcome).collect::<Result<_>>()?, witness })
    }

    /// The rows of `group`, with all their columns: those of `outcome`, or one that says why there are none.
    pub fn rows(&self, block: &Block, task: &Task, group: Group, outcome: Outcome) -> Vec<Sample> {
        let listed: &Listed = &self.programs[block.program];
        let doubt = || {
            let is_compared: bool = group.runs_the_program() && listed.compares_outputs;
            is_compared.then(|| locked(&self.outputs).objection(block.program, &self.pipeline(task).name)).flatten()
        };
        let mut rows: Vec<Sample> = outcome.and_then(|rows| doubt().map_or(Ok(rows), Err)).unwrap_or_else(|failure| {
            let (metric, phase) = group.headline(block.method);
            vec![Sample {
                value: None,
                status: failure.status,
                detail: listed.without_paths(&failure.detail),
                ..row(metric, phase, 0.0)
            }]
        });
        for row in &mut rows {
            row.program.clone_from(&listed.program.name);
            row.language = listed.language;
            row.role = listed.role;
            row.pipeline.clone_from(&self.pipeline(task).name);
            row.repetition = block.repetition;
            if let Method::Simulated(geometry, _) = block.method {
                row.cache = geometry.label();
            }
        }
        rows
    }

    /// A worker's temporary folder is made and removed here, because it cannot tidy up if it is killed.
    fn spawn(&self, order: Order<'_>, recording: Option<PathBuf>) -> Result<(Child, TempDir)> {
        let (listed, pipeline) = (&self.programs[order.block.program], self.pipeline(order.task));
        let request = Request {
            protocol: protocol::VERSION,
            program: listed.for_worker(),
            pipeline: pipeline.recipe.clone(),
            instrument: order.instrument,
            groups: order.task.groups.iter().copied().collect(),
            iterations: order.task.iterations,
            processor: self.config.processor.clone(),
            code_padding: order.layout.code_padding,
            recording,
            node_permission_flag: self.node_permission_flag.clone(),
        };
        let request: Vec<u8> = serde_json::to_vec(&request)
            .map_err(|cause| Error::invalid(&listed.program.files[0], cause.to_string()))?;
        let folder: TempDir = self.scratch.subfolder()?;
        fs::write(folder.path().join(protocol::REQUEST_FILE), request).at(&folder)?;
        let mut command: Command = match (order.instrument, order.block.method) {
            (Instrument::Simulation, Method::Simulated(geometry, group)) => {
                callgrind::command(geometry, group, &folder.path().join(DUMP_FILE), &pipeline.binary.path())
            }
            _ => order.duplicate.map_or_else(|| pipeline.binary.command(), Duplicate::command),
        };
        command.arg(protocol::MEASURE).env("TMPDIR", folder.path());
        command.env("SHORELINE_PADDING", "x".repeat(order.layout.environment_padding));
        Ok((Child::start(&mut command, folder.path(), order.task.time_limit).at(command.get_program())?, folder))
    }

    fn collect(&self, order: Order<'_>, child: Child, folder: &Path) -> Result<(Finished, Vec<Message>)> {
        let finished: Finished = child.finish().at(folder)?;
        let consulted: Vec<u8> = fs::read(folder.join(protocol::CONSULTED_FILE)).unwrap_or_default();
        locked(&self.inputs).add_consulted(&self.programs[order.block.program], &consulted);
        let lines = finished.stdout.split(|&byte| byte == b'\n');
        let messages: Vec<Message> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Ok((finished, messages))
    }

    /// A recording's form belongs to its build, so each build makes its own.
    fn recording(&self, order: Order<'_>) -> Result<Recorded> {
        let (program, binary) = (order.block.program, &self.pipeline(order.task).binary);
        let build: &String = binary.other_build().map_or(&self.own_sha256, |build| &build.binary_sha256);
        let mut kept = locked(&self.recordings[program]);
        if let Some(recorded) = kept.get(build) {
            return Ok(recorded.clone());
        }
        let (child, folder) = self.spawn(Order { instrument: Instrument::Recorder, ..order }, None)?;
        let (finished, messages) = self.collect(order, child, folder.path())?;
        let answer = messages
            .into_iter()
            .find_map(|message| if let Message::Recorded(answer) = message { Some(answer) } else { None });
        let recorded: Recorded = match answer.unwrap_or_else(|| Err(cause_of_death(&finished, order.task))) {
            Ok(recording) => {
                let path: PathBuf = self.scratch.path().join(format!("recording-{program}-{build}"));
                fs::write(&path, recording.text).at(&path)?;
                locked(&self.inputs).add_recording(&self.programs[program], build, recording.info);
                Ok(path)
            }
            Err(Failure { status, detail }) => {
                Err(Failure::new(status, format!("recording its compilations: {detail}")))
            }
        };
        kept.insert(build.clone(), recorded.clone());
        Ok(recorded)
    }
}

fn simulated_rows(dump: &Path, phases: &[String], method: Method) -> Result<Vec<Sample>> {
    let prefetch: bool = matches!(method, Method::Simulated(geometry, _) if geometry.prefetch);
    let text = fs::read(dump).at(dump)?;
    let mut rows =
        callgrind::rows(&String::from_utf8_lossy(&text), phases, prefetch).map_err(|why| Error::invalid(dump, why))?;
    add_aggregates(&mut rows);
    Ok(rows)
}

fn cause_of_death(finished: &Finished, task: &Task) -> Failure {
    match finished.status {
        Some(status) => Failure::new(Status::Crash, child::with_last_words(status, &finished.stderr)),
        None => Failure::new(Status::Timeout, format!("not finished after {} s", task.time_limit.as_secs_f64())),
    }
}
