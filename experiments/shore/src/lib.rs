//! `shore`: compile, run and inspect one program.

mod arguments;
mod compare;
mod names;
mod opt;
mod perf_map;
mod script;
mod stats;
mod test262;
mod wasm;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use shoreline::{Error, Pipeline, SwitchKind};

use arguments::{Command, PipelineChoice, Wast};

/// The status of a native program that aborts.
const TRAPPED: u8 = 134;

/// All of the `shore` command.
pub fn shore() -> ExitCode {
    shore_with(std::env::args_os())
}

/// As [`shore`], with these `arguments`, of which the first is the command's own name.
pub fn shore_with(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    execute(Command::parse_from(arguments)).unwrap_or_else(|error| {
        // The reader has seen enough, as with `shore dump | head`.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::FAILURE;
        }
        eprintln!("error: {error:#}");
        if matches!(error.downcast_ref(), Some(Error::Trap(_))) { TRAPPED.into() } else { ExitCode::FAILURE }
    })
}

/// The system keeps eight bits of a status. A failure must not wrap round to success.
fn exit_code(status: i32) -> ExitCode {
    if status == 0 { ExitCode::SUCCESS } else { (status as u8).max(1).into() }
}

fn execute(command: Command) -> Result<ExitCode> {
    if let Some(outcome) = script::execute(&command) {
        return outcome;
    }
    let (file, outcome) = match &command {
        Command::Run(run) => {
            let (engine, file) = (run.compiler.engine(Some(&run.measuring))?, Path::new(&run.program[0]));
            (file, wasm::run(run, &engine, file))
        }
        Command::Compile(compile) => {
            let engine = compile.compiler.engine(Some(&compile.measuring))?;
            (compile.file.as_path(), wasm::compile(compile, &engine))
        }
        Command::Dump(dump) => (dump.file.as_path(), wasm::dump(dump, &dump.compiler.engine(None)?)),
        Command::Opt(opt) => (opt.file.as_path(), opt::optimise(opt, &opt.engine()?)),
        Command::Compare(command) => return compare::run(command),
        Command::Wast(wast) => return run_scripts(wast),
        Command::Test262(command) => return test262::run(command),
        Command::Switches(choice) => return list_switches(choice),
    };
    outcome.with_context(|| file.display().to_string())
}

fn run_scripts(command: &Wast) -> Result<ExitCode> {
    let engine = command.compiler.engine(None)?;
    let (mut passed, mut failed) = (0, 0);
    let mut files: Vec<PathBuf> = Vec::new();
    for path in &command.files {
        let before: usize = files.len();
        find_scripts(path, &mut files).with_context(|| path.display().to_string())?;
        anyhow::ensure!(files.len() > before, "{}: the folder holds no .wast file", path.display());
    }
    for file in &files {
        let name = file.display();
        match fs::read_to_string(file).map_err(anyhow::Error::from).and_then(|script| Ok(engine.run_wast(&script)?)) {
            Ok(report) => {
                for failure in &report.failures {
                    eprintln!("{name}:{}: {}", failure.line, failure.message);
                }
                writeln!(io::stdout(), "{name}: {} passed, {} failed", report.passed, report.failures.len())?;
                passed += report.passed;
                failed += report.failures.len();
            }
            Err(error) => {
                eprintln!("error: {name}: {error:#}");
                failed += 1;
            }
        }
    }
    if files.len() > 1 {
        writeln!(io::stdout(), "{} scripts: {passed} passed, {failed} failed", files.len())?;
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Adds a file, or every `.wast` file under a folder in the order of their names.
fn find_scripts(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if !path.is_dir() {
        files.push(path.into());
        return Ok(());
    }
    let mut entries: Vec<fs::DirEntry> = fs::read_dir(path)?.collect::<io::Result<_>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        if entry.file_type()?.is_dir() || entry.path().extension().is_some_and(|extension| extension == "wast") {
            find_scripts(&entry.path(), files)?;
        }
    }
    Ok(())
}

fn list_switches(choice: &PipelineChoice) -> Result<ExitCode> {
    let pipeline = choice.pipeline()?;
    for switch in Pipeline::switches() {
        let value = pipeline.get(switch.name).unwrap_or_default();
        let choices: String = match switch.kind {
            SwitchKind::Choice => switch.values.join(", "),
            SwitchKind::Number { least, most } => format!("{least} to {most}"),
            SwitchKind::Passes => format!("any of {}", pipeline.available_passes().join(", ")),
        };
        writeln!(io::stdout(), "{} = {value}  ({choices})\n    {}", switch.name, switch.description)?;
    }
    Ok(ExitCode::SUCCESS)
}
