//! The peers that run in Node: V8's two optimising pipelines for WebAssembly, and Node as it comes.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use serde::Deserialize;
use shoreline_corpus::Language;
use shoreline_report::format::{PipelineKind, Sample, Status};

use super::subject::Compilation;
use super::surroundings::{Surroundings, at, module_bytes};
use super::{compilation, execution, javascript};
use crate::child::{die_with_parent, with_last_words};
use crate::group::Group;
use crate::probes::window::{Mark, Readings};
use crate::protocol::{Failure, Measured, Reply, Request};
use crate::tools;

/// The top tier alone compiles every function at once, on one thread, and again each time that it is asked.
const EAGER: [&str; 5] = [
    "--no-liftoff",
    "--no-wasm-lazy-compilation",
    "--no-wasm-dynamic-tiering",
    "--wasm-num-compilation-tasks=0",
    "--no-wasm-native-module-cache-enabled",
];

fn flags(kind: PipelineKind) -> Vec<&'static str> {
    let eager = |choice: &[&'static str]| [&EAGER, choice].concat();
    match kind {
        PipelineKind::V8Turbofan => eager(&["--no-turboshaft-wasm"]),
        PipelineKind::V8Turboshaft => eager(&["--turboshaft-wasm", "--turboshaft-wasm-instruction-selection-staged"]),
        _ => Vec::new(),
    }
}

/// What `node.js` had found when it ended.
#[derive(Default, Deserialize)]
struct Findings {
    compile_times: Vec<u64>,
    marks: Vec<(Mark, u64)>,
    error: Option<String>,
}

pub fn measure(request: &Request) -> Vec<Reply> {
    let ended = Surroundings::new(&request.program).and_then(|surroundings| Ended::run(request, surroundings));
    let reply = |&group: &Group| {
        let rows = ended.as_ref().map_err(Failure::clone).and_then(|ended| match group {
            Group::CompileTime => ended.compile_rows(),
            _ => ended.run_rows(request.program.language),
        });
        Reply { group, outcome: rows.map(Measured::Rows) }
    };
    request.groups.iter().map(reply).collect()
}

struct Ended<'a> {
    surroundings: Surroundings<'a>,
    output: Output,
    findings: Findings,
}

impl<'a> Ended<'a> {
    fn run(request: &Request, surroundings: Surroundings<'a>) -> Result<Self, Failure> {
        let (program, exchange) = (&request.program, std::env::temp_dir());
        let mut files = program.files.clone();
        if program.language == Language::Wasm {
            files = vec![exchange.join("module.wasm")];
            fs::write(&files[0], module_bytes(program)?).map_err(at(&exchange))?;
        }
        let orders = serde_json::json!({
            "language": program.language,
            "files": files,
            "arguments": surroundings.arguments(),
            "compilations": if request.groups.contains(&Group::CompileTime) { 1 + request.iterations } else { 0 },
            "run": request.groups.contains(&Group::Run),
            "iterations": javascript::iterations(program),
        });
        fs::write(exchange.join("request.json"), orders.to_string()).map_err(at(&exchange))?;

        let input = program.stdin.as_ref().map(|path| File::open(path).map_err(at(path))).transpose()?;
        // Node drops what a full pipe has not taken when a script exits, so its output goes to a file.
        let printed = exchange.join("stdout");
        let mut command = Command::new(tools::node());
        command.args(flags(request.pipeline.kind));
        command.args(["--no-warnings", "--eval", include_str!("node.js")]).arg(&exchange);
        command.env_remove("NODE_OPTIONS").current_dir(&surroundings.folder);
        command.stdin(input.map_or_else(Stdio::null, Stdio::from));
        command.stdout(File::create(&printed).map_err(at(&printed))?);
        let output = die_with_parent(&mut command).output().map_err(at(tools::node().as_ref()))?;

        let stdout = fs::read(&printed).map_err(at(&printed))?;
        surroundings.stdout.clone().write_all(&stdout).map_err(Failure::error)?;
        surroundings.stderr.clone().write_all(&output.stderr).map_err(Failure::error)?;
        let findings = fs::read(exchange.join("reply.json")).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Ok(Self { surroundings, output, findings: findings.unwrap_or_default() })
    }

    fn failure(&self) -> Failure {
        let crash = || Failure::new(Status::Crash, with_last_words(self.output.status, &self.output.stderr));
        self.findings.error.as_ref().map_or_else(crash, Failure::error)
    }

    fn compile_rows(&self) -> Result<Vec<Sample>, Failure> {
        if self.findings.compile_times.is_empty() {
            return Err(self.failure());
        }
        let rows = |(round, &time)| {
            compilation::time_rows(round, &Compilation { time: Duration::from_nanos(time), ..Compilation::default() })
        };
        Ok((0..).zip(&self.findings.compile_times).flat_map(rows).collect())
    }

    fn run_rows(&self, language: Language) -> Result<Vec<Sample>, Failure> {
        let ended_in_order = self.findings.error.is_none() && !self.findings.marks.is_empty();
        let status = self.output.status.code().filter(|_| ended_in_order).ok_or_else(|| self.failure())?;
        self.surroundings.check(status)?;
        let mut readings = Readings::new();
        self.findings.marks.iter().for_each(|&(mark, time)| readings.record(mark, Duration::from_nanos(time)));
        Ok(execution::time_rows(&readings, language))
    }
}
