//! `shore compare`: which functions two pipelines treat differently, and how.

mod compiling;
mod function;
mod page;
mod paired;
mod ranking;
mod running;
mod text;

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use shoreline::inspect::{Function, Program};
use shoreline::js::Recording;
use shoreline::{Engine, Options, Pipeline};

use crate::arguments::{Compare, Metric, PipelineChoice};
use crate::{names, script};
use function::Comparison;
use running::Runner;

/// One of the two pipelines.
struct Side {
    pipeline: Pipeline,
    /// For the head of a column.
    name: String,
    /// With its switches.
    description: String,
}

/// What every part of the command works from.
struct Session<'a> {
    command: &'a Compare,
    sides: [Side; 2],
}

impl Session<'_> {
    fn new(command: &Compare) -> Result<Session<'_>> {
        let against = PipelineChoice { pipeline: command.against.clone(), set: command.against_set.clone() };
        let are_namesakes: bool = command.compiler.choice.pipeline == against.pipeline;
        let side = |choice: &PipelineChoice, letter: &str| -> Result<Side> {
            let changes: Vec<String> = choice.set.iter().map(|(switch, value)| format!("{switch}={value}")).collect();
            let with: &str = if changes.is_empty() { "" } else { " with " };
            let own: String = format!("{}{with}{}", choice.pipeline, changes.join(" "));
            let (name, description): (String, String) = if are_namesakes {
                (letter.into(), format!("{letter} ({own})"))
            } else {
                (choice.pipeline.clone(), own)
            };
            Ok(Side { pipeline: choice.pipeline()?, name, description })
        };
        Ok(Session { command, sides: [side(&command.compiler.choice, "A")?, side(&against, "B")?] })
    }

    fn file(&self) -> &Path {
        &self.command.file
    }

    /// An engine for each side. It has one thread unless more are asked for, and is always timed on one.
    fn engines(&self, adjust: impl Fn(Options) -> Options) -> Result<[Engine; 2]> {
        let options: Options =
            self.command.compiler.options(None).threads(self.command.compiler.threads.unwrap_or(1).into());
        let [a, b] = self.sides.each_ref().map(|side| Engine::new(side.pipeline.clone(), adjust(options.clone())));
        Ok([a?, b?])
    }

    fn against(&self) -> String {
        format!("{} against {}", self.sides[0].description, self.sides[1].description)
    }

    fn execute(&self) -> Result<()> {
        let runner: Runner = Runner::new(self)?;
        if self.command.by == Metric::RunTime && self.command.function.is_none() {
            return print(&runner.rank()?.table(self));
        }
        let recording: Recording;
        let program: Program = match runner.module() {
            Some(source) => Program::Module(source),
            None => {
                recording = runner.record()?;
                ensure!(!recording.is_empty(), "nothing got hot enough to be compiled; try --tier-up-after 1");
                Program::Recording(&recording)
            }
        };
        let functions: Vec<Function> = program.functions()?;
        ensure!(!functions.is_empty(), "the module defines no function");
        let Some(wanted) = &self.command.function else {
            return print(&compiling::rank(self, program, functions)?.table(self));
        };
        let comparison: Comparison = Comparison::new(self, program, names::find(&functions, wanted)?, &functions)?;
        match &self.command.html {
            Some(out) => {
                fs::write(out, page::render(&comparison)).with_context(|| format!("cannot write {}", out.display()))?;
                print(&format!("{}\nWrote {}\n", text::summary(&comparison), out.display()))
            }
            None => print(&text::render(&comparison)),
        }
    }
}

fn print(text: &str) -> Result<()> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

pub fn run(command: &Compare) -> Result<ExitCode> {
    let session: Session = Session::new(command)?;
    if let Some(out) = command.html.as_ref().and_then(|out| out.canonicalize().ok()) {
        let mut inputs = command.scripting.load.iter().chain([&command.file]);
        let is_input: bool = inputs.any(|input| input.canonicalize().is_ok_and(|input| input == out));
        ensure!(!is_input, "{}: the page would overwrite the program", out.display());
    }
    script::on_large_stack(|| {
        session.execute().with_context(|| command.file.display().to_string()).map(|()| ExitCode::SUCCESS)
    })
}
