//! The peers that run in Node: V8's two optimising pipelines for WebAssembly, Node as it comes, and Node 26.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use serde::Deserialize;
use shoreline_report::format::{Language, PipelineKind, Sample, Status, phase};

use super::surroundings::{Surroundings, at, module_bytes, refused_by_peer};
use super::v8_trace::Trace;
use super::{compilation, execution, javascript, v8_statistics};
use crate::child::{die_with_parent, with_last_words};
use crate::group::Group;
use crate::probes::clock::Reading;
use crate::probes::window::{Mark, Readings};
use crate::protocol::{Failure, Request};
use crate::tools::Tool;

/// The top tier alone compiles every function at once, on one thread.
const EAGER: [&str; 5] = [
    "--single-threaded",
    "--no-liftoff",
    "--no-wasm-lazy-compilation",
    "--no-wasm-dynamic-tiering",
    "--wasm-num-compilation-tasks=0",
];

/// Node 22 compiles again each time that it is asked. Neither pipeline inlines: without the baseline tier's feedback
/// Turboshaft cannot, and TurboFan alone would do so with GC.
const NODE_22: [&str; 2] = ["--no-wasm-native-module-cache-enabled", "--wasm-inlining-budget=0"];

/// Parts of WebAssembly 3.0 that Node 22 has, but not by default.
const PROPOSALS: [&str; 2] = ["--experimental-wasm-exnref", "--experimental-wasm-memory64"];

/// Node 26 compiles again too. It has no feedback, and would not inline if it went by that.
const NODE_26: [&str; 2] = ["--no-wasm-native-module-cache", "--wasm-inlining-ignore-call-counts"];

fn flags(kind: PipelineKind, language: Language) -> Vec<&'static str> {
    let eager = |choice: &[&'static str]| [&EAGER[..], &NODE_22, &PROPOSALS, choice].concat();
    match kind {
        PipelineKind::V8Turbofan => eager(&["--no-turboshaft-wasm"]),
        PipelineKind::V8Turboshaft => eager(&["--turboshaft-wasm", "--turboshaft-wasm-instruction-selection-staged"]),
        PipelineKind::Node26 if language != Language::Js => [&EAGER[..], &NODE_26].concat(),
        _ => Vec::new(),
    }
}

/// What `node.js` had found when it ended.
#[derive(Default, Deserialize)]
struct Findings {
    compile_times: Vec<u64>,
    /// Of validating the module as often as it was compiled.
    validation_time: u64,
    marks: Vec<(Mark, Reading)>,
    has_reached_main: bool,
    /// Of `benchmark`: how many calls were due, and how many returned.
    calls: usize,
    called: usize,
    consulted: Vec<PathBuf>,
    error: Option<String>,
    /// Why the program's module did not compile.
    refusal: Option<String>,
}

pub fn measure(request: &Request, group: Group) -> Result<Vec<Sample>, Failure> {
    let language: Language = request.program.language;
    let is_traced: bool = group == Group::CompileTime && request.pipeline.kind.compiles_while_running(language);
    let trace: Option<Trace> = is_traced.then(|| Trace::new(&std::env::temp_dir(), language));
    let compilations: u32 = if group == Group::CompileTime && !is_traced { 1 + request.iterations } else { 0 };
    let ended = Ended::run(request, compilations, trace.as_ref(), Surroundings::new(&request.program)?)?;
    if let Some(cause) = ended.findings.refusal.as_ref() {
        return Err(refused_by_peer("V8", &module_bytes(&request.program)?, cause));
    }
    if compilations > 0 {
        return ended.compile_rows(request.stopwatch().by_phase);
    }
    let run_rows: Vec<Sample> = ended.run_rows(language)?;
    match trace.as_ref().map(Trace::compile_time).transpose()? {
        None => Ok(run_rows),
        Some(Duration::ZERO) => Err(Failure::new(Status::Absent, "nothing got hot enough for V8 to compile it")),
        Some(time) => Ok(compilation::only_time(time)),
    }
}

/// A copy of `descriptor` that a child process inherits.
fn inherited(descriptor: impl AsFd) -> Result<OwnedFd, Failure> {
    rustix::io::dup(descriptor).map_err(Failure::error)
}

struct Ended<'a> {
    surroundings: Surroundings<'a>,
    /// With what it printed.
    output: Output,
    findings: Findings,
}

impl<'a> Ended<'a> {
    /// Without `compilations` the program is run.
    fn run(
        request: &Request,
        compilations: u32,
        trace: Option<&Trace>,
        surroundings: Surroundings<'a>,
    ) -> Result<Self, Failure> {
        let (program, exchange) = (&request.program, std::env::temp_dir());
        let write = |name: &str, bytes: &[u8]| {
            fs::write(exchange.join(name), bytes).map(|()| exchange.join(name)).map_err(at(&exchange))
        };
        let create = |path: &Path| File::create(path).map_err(at(path));
        let files: Vec<PathBuf> = match program.language {
            Language::Wasm | Language::WasmGc => vec![write("module.wasm", &module_bytes(program)?)?],
            Language::Js => program.files.clone(),
        };
        let (reply, printed) = (exchange.join("reply.json"), exchange.join("stdout"));
        let channels: [OwnedFd; 3] = [inherited(io::stdin())?, inherited(io::stdout())?, inherited(create(&reply)?)?];
        let orders = serde_json::json!({
            "language": program.language,
            "files": files,
            "arguments": surroundings.arguments(),
            "writable": surroundings.writable,
            "compilations": compilations,
            "calls": program.calls,
            "stopwatch": request.stopwatch(),
            "channels": channels.each_ref().map(AsRawFd::as_raw_fd),
        });

        let is_26: bool = request.pipeline.kind == PipelineKind::Node26;
        let node: PathBuf = if is_26 { Tool::Node26 } else { Tool::Node }.path();
        let mut command = Command::new(&node);
        command
            .args(flags(request.pipeline.kind, program.language))
            .args(request.stopwatch().by_phase.then_some("--turbo-stats-wasm"))
            .args(trace.into_iter().flat_map(Trace::flags));
        if program.language == Language::Js {
            // As on our own pipelines, a script changes no file and starts no process.
            command
                .args(if is_26 { Some("--permission") } else { request.node_permission_flag.as_deref() })
                .arg("--allow-fs-read=*");
        }
        command.arg("--no-warnings").arg(write("driver.cjs", include_bytes!("node.js"))?);
        command.arg(write("orders.json", orders.to_string().as_bytes())?);
        command.env_remove("NODE_OPTIONS").env_remove("NODE_PATH").current_dir(&surroundings.folder);
        let input = program.stdin.as_ref().map(|path| File::open(path).map_err(at(path))).transpose()?;
        command.stdin(input.map_or_else(Stdio::null, Stdio::from));
        // Node drops what a full pipe has not taken when a script exits, so its output goes to a file.
        command.stdout(create(&printed)?);
        let output = die_with_parent(&mut command).output().map_err(at(&node))?;

        let stdout = fs::read(&printed).map_err(at(&printed))?;
        surroundings.stdout.clone().write_all(&stdout).map_err(Failure::error)?;
        surroundings.stderr.clone().write_all(&output.stderr).map_err(Failure::error)?;
        let findings: Findings = serde_json::from_slice(&fs::read(&reply).map_err(at(&reply))?).unwrap_or_default();
        let consulted: Vec<PathBuf> = findings.consulted.iter().map(|path| surroundings.folder.join(path)).collect();
        surroundings.note_consulted(&consulted);
        Ok(Self { surroundings, output: Output { stdout, ..output }, findings })
    }

    fn failure(&self) -> Failure {
        let crash = || Failure::new(Status::Crash, with_last_words(self.output.status, &self.output.stderr));
        self.findings.error.as_ref().map_or_else(crash, Failure::error)
    }

    /// V8 sums its phases over all the compilations of a process, so they come as one round.
    fn compile_rows(&self, by_phase: bool) -> Result<Vec<Sample>, Failure> {
        let Findings { compile_times, validation_time, .. } = &self.findings;
        if compile_times.is_empty() {
            return Err(self.failure());
        }
        if by_phase {
            let [whole, validation] = [compile_times.iter().sum(), *validation_time].map(Duration::from_nanos);
            let phases = v8_statistics::phases(&String::from_utf8_lossy(&self.output.stdout), whole, validation);
            return Ok(phases.into_iter().map(|(phase, time)| compilation::time_row(1, phase, time)).collect());
        }
        let row = |(round, &time)| compilation::time_row(round, phase::TOTAL, Duration::from_nanos(time));
        Ok((0..).zip(compile_times).map(row).collect())
    }

    fn run_rows(&self, language: Language) -> Result<Vec<Sample>, Failure> {
        let Findings { marks, has_reached_main, called, calls, error, .. } = &self.findings;
        let status =
            self.output.status.code().filter(|_| error.is_none() && !marks.is_empty()).ok_or_else(|| self.failure())?;
        if let (0, Some(failure)) = (status, javascript::ended_early(*has_reached_main, *called, *calls)) {
            return Err(failure);
        }
        self.surroundings.check(status)?;
        let mut readings = Readings::new();
        marks.iter().for_each(|&(mark, reading)| readings.record(mark, reading));
        Ok(execution::time_rows(&execution::whole(readings)?, language))
    }
}
