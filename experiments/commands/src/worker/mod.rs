//! The worker, a child process that measures one program on one pipeline.

mod compilation;
#[cfg(feature = "cranelift")]
mod cranelift;
mod execution;
mod javascript;
mod node;
mod subject;
mod surroundings;
mod v8_statistics;
mod v8_trace;
mod wasm;
mod wasmer;
mod witness;

use std::io::{self, Write};

use shoreline_report::format::{Language, PipelineKind, add_aggregates};

use crate::group::Group;
use crate::protocol::{self, Description, Failure, Instrument, Measured, Message, Recipe, Request, Stopwatch};
use crate::{binary, config};
use subject::{Compilation, Subject};

/// Says what this build is, and what it makes of `recipe`.
pub fn describe(recipe: &str) -> io::Result<()> {
    let recipe: Recipe = serde_json::from_str(recipe)?;
    let built = recipe.mid_tier.iter().try_for_each(|tier| tier.build().map(drop)).and_then(|()| recipe.build());
    let switches = built.map(|pipeline| config::switches(&pipeline)).map_err(|cause| cause.to_string());
    send(Description { protocols: vec![protocol::VERSION], build: binary::own_build(), switches })
}

/// Answers the request in this process's temporary folder.
pub fn serve() -> io::Result<()> {
    let request: Request = serde_json::from_slice(&std::fs::read(std::env::temp_dir().join(protocol::REQUEST_FILE))?)?;
    if request.instrument == Instrument::Recorder {
        return send(Message::Recorded(javascript::JavaScript::new(&request).record()));
    }
    let in_node = matches!(
        request.pipeline.kind,
        PipelineKind::V8Turbofan | PipelineKind::V8Turboshaft | PipelineKind::Node | PipelineKind::Node26
    );
    let (mut subject, mut counted) = (None, None);
    for &group in &request.groups {
        let outcome: Result<Measured, Failure> = if in_node {
            node::measure(&request, group).map(Measured::Rows)
        } else if request.pipeline.kind == PipelineKind::WasmerLlvm {
            wasmer::measure(&request, group).map(Measured::Rows)
        } else {
            let subject = subject.get_or_insert_with(|| self::subject(&request)).as_mut();
            subject
                .map_err(|failure| failure.clone())
                .and_then(|subject| measure(&mut **subject, group, &request, &mut counted))
        };
        send(Message::Measured { group, outcome })?;
    }
    send(Message::Witnessed(witness::take()))
}

fn send(message: impl serde::Serialize) -> io::Result<()> {
    io::stdout().write_all((serde_json::to_string(&message)? + "\n").as_bytes())
}

/// Ends a leg of the work, and waits until the other sides have ended theirs.
fn pause(stopwatch: Stopwatch) {
    // Without its parent this process is about to be killed.
    if stopwatch.pauses && send(Message::Ready).is_ok() {
        let _ = io::stdin().read_line(&mut String::new());
    }
}

fn subject(request: &Request) -> Result<Box<dyn Subject + '_>, Failure> {
    Ok(match (request.pipeline.kind, request.program.language) {
        #[cfg(feature = "cranelift")]
        (kind, _) if kind.is_cranelift() => Box::new(cranelift::Cranelift::new(request)?),
        (_, Language::Wasm | Language::WasmGc) => Box::new(wasm::Wasm::new(request)?),
        (_, Language::Js) => Box::new(javascript::JavaScript::new(request)),
    })
}

/// `counted` keeps the one compilation with counters for the groups that share it.
fn measure(
    subject: &mut dyn Subject,
    group: Group,
    request: &Request,
    counted: &mut Option<Compilation>,
) -> Result<Measured, Failure> {
    let mut rows = match (group, request.instrument) {
        // Totals and phases come from different processes, and get their aggregates when they meet.
        (Group::CompileTime, _) => return compilation::times(subject, request).map(Measured::Rows),
        (Group::Memory, _) => compilation::peak_memory(subject, request)?,
        (Group::Size, _) => compilation::sizes(compilation::count(subject, counted)?),
        (Group::Counters, _) => compilation::ir_counters(compilation::count(subject, counted)?),
        (Group::Functions, Instrument::Stopwatch(_)) => {
            return compilation::function_times(subject).map(Measured::Rows);
        }
        (Group::Functions, _) => {
            return Ok(Measured::Rows(compilation::function_counts(compilation::count(subject, counted)?)));
        }
        (Group::CompileCache, Instrument::Events(set)) => compilation::events(subject, set)?,
        (Group::CompileCache, _) => return compilation::simulate(subject).map(Measured::Regions),
        (Group::Run, _) => execution::times(subject, request)?,
        (Group::RunCache, Instrument::Events(set)) => execution::events(subject, request, set)?,
        (Group::RunCache, _) => return execution::simulate(subject, request).map(Measured::Regions),
        (Group::Checks, _) => execution::checks(subject)?,
    };
    add_aggregates(&mut rows);
    Ok(Measured::Rows(rows))
}
