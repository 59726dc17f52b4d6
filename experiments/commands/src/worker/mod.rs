//! The child process: measures one program on one pipeline.

mod compilation;
#[cfg(feature = "cranelift")]
mod cranelift;
mod execution;
mod javascript;
mod node;
mod subject;
mod surroundings;
mod wasm;

use std::io::{self, Write};

use shoreline_corpus::Language;
use shoreline_report::format::{PipelineKind, add_aggregates};

use crate::group::Group;
use crate::protocol::{Failure, Measured, Method, Reply, Request};
use subject::{Compilation, Subject};

/// The hidden subcommand that makes `experiment` a child.
pub const SUBCOMMAND: &str = "measure-child";

/// Answers the request on standard input.
pub fn serve() -> io::Result<()> {
    let request: Request = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    if request.method == Method::Record {
        return send(javascript::JavaScript::new(&request).record());
    }
    if matches!(request.pipeline.kind, PipelineKind::V8Turbofan | PipelineKind::V8Turboshaft | PipelineKind::Node) {
        return node::measure(&request).into_iter().try_for_each(send);
    }
    let mut subject = subject(&request);
    let mut counted = None;
    request.groups.iter().try_for_each(|&group| {
        let outcome = subject.as_mut().map_err(|failure| failure.clone());
        send(Reply {
            group,
            outcome: outcome.and_then(|subject| measure(&mut **subject, group, &request, &mut counted)),
        })
    })
}

fn send(reply: impl serde::Serialize) -> io::Result<()> {
    io::stdout().write_all((serde_json::to_string(&reply)? + "\n").as_bytes())
}

fn subject(request: &Request) -> Result<Box<dyn Subject + '_>, Failure> {
    Ok(match (request.pipeline.kind, request.program.language) {
        #[cfg(feature = "cranelift")]
        (PipelineKind::Cranelift, _) => Box::new(cranelift::Cranelift::new(request)?),
        (_, Language::Wasm) => Box::new(wasm::Wasm::new(request)?),
        (_, Language::JavaScript) => Box::new(javascript::JavaScript::new(request)),
    })
}

/// `counted` keeps the one compilation with counters for the groups that share it.
fn measure(
    subject: &mut dyn Subject,
    group: Group,
    request: &Request,
    counted: &mut Option<Compilation>,
) -> Result<Measured, Failure> {
    let mut rows = match (group, request.method) {
        (Group::CompileTime, _) => compilation::times(subject, request)?,
        (Group::Memory, _) => compilation::peak_memory(subject, request)?,
        (Group::Size, _) => compilation::sizes(compilation::count(subject, counted)?),
        (Group::Counters, _) => compilation::ir_counters(compilation::count(subject, counted)?),
        (Group::Functions, Method::Timed) => return compilation::function_times(subject).map(Measured::Rows),
        (Group::Functions, _) => {
            return Ok(Measured::Rows(compilation::function_counts(compilation::count(subject, counted)?)));
        }
        (Group::CompileCache, Method::Events(set)) => compilation::events(subject, set)?,
        (Group::CompileCache, _) => return compilation::simulate(subject).map(Measured::Regions),
        (Group::Run, _) => execution::times(subject, request)?,
        (Group::RunCache, Method::Events(set)) => execution::events(subject, request, set)?,
        (Group::RunCache, _) => return execution::simulate(subject, request).map(Measured::Regions),
        (Group::Checks, _) => execution::checks(subject)?,
    };
    add_aggregates(&mut rows);
    Ok(Measured::Rows(rows))
}
