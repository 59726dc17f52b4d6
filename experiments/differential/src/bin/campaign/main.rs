//! `campaign`: long differential tests, and the tools to take a failure apart.

mod reduce;
mod runner;
mod scripts;
mod supervisor;
mod worker;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use shoreline_differential::js::Trial;
use shoreline_differential::{Family, Reference, Setting, Trace};

/// Compares Shoreline with other engines on generated modules, under random pipelines and switches.
#[derive(Parser)]
#[command(name = "campaign", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    campaign: supervisor::Campaign,
}

#[derive(Subcommand)]
enum Command {
    /// Compare one module under one setting
    Check {
        file: PathBuf,
        /// A pipeline and changes to it, such as `son,hoist=false`
        setting: Setting,
        /// The engine to compare with
        #[arg(long, default_value = "wasmi")]
        reference: Reference,
        /// Make only this many rewrites
        #[arg(long)]
        rewrite_limit: Option<u64>,
    },
    /// Simplify a failing setting, shrink the module if it is text, and find the first bad rewrite
    Reduce {
        file: PathBuf,
        setting: Setting,
        /// The engine to compare with
        #[arg(long, default_value = "wasmi")]
        reference: Reference,
    },
    /// Compare generated JavaScript programs with Node
    Scripts(scripts::Campaign),
    #[command(hide = true)]
    ScriptWorker,
    /// Run one JavaScript program as a trial does
    RunScript {
        file: PathBuf,
        /// A mode and a setting, such as `deoptimise:son,hoist=false`
        trial: Trial,
        /// Make only this many rewrites
        #[arg(long)]
        rewrite_limit: Option<u64>,
    },
    /// Simplify a failing trial, and shrink its JavaScript program
    ReduceScript {
        file: PathBuf,
        trial: Trial,
        #[command(flatten)]
        comparison: scripts::Comparison,
    },
    #[command(hide = true)]
    Worker { family: Family, reference: Reference, first: u64, stride: usize },
}

/// The exit status when the engines differ. Errors in the command itself give 2.
const DIFFERENT: u8 = 1;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let agreed = match arguments.command {
        None => arguments.campaign.run(),
        Some(Command::Check { file, setting, reference, rewrite_limit }) => {
            check(&file, &setting, reference, rewrite_limit)
        }
        Some(Command::Reduce { file, setting, reference }) => reduce::reduce(&file, setting, reference).map(|()| true),
        Some(Command::Scripts(campaign)) => campaign.run(),
        Some(Command::ScriptWorker) => runner::serve().map(|()| true),
        Some(Command::RunScript { file, trial, rewrite_limit }) => {
            scripts::run_script(&file, &trial, rewrite_limit).map(|()| true)
        }
        Some(Command::ReduceScript { file, trial, comparison }) => comparison.reduce(&file, trial).map(|()| true),
        Some(Command::Worker { family, reference, first, stride }) => {
            worker::work(family, reference, first, stride).map(|()| true)
        }
    };
    match agreed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(DIFFERENT),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| file.display().to_string())
}

/// The module in `file`, and what it does.
fn record(file: &Path, reference: Reference) -> Result<(Vec<u8>, Trace)> {
    let module: Vec<u8> = read(file)?;
    let trace: Option<Trace> = reference.record(&module).with_context(|| file.display().to_string())?;
    Ok((module, trace.with_context(|| format!("{} could not finish one call of the module", reference.name()))?))
}

fn check(file: &Path, setting: &Setting, reference: Reference, rewrite_limit: Option<u64>) -> Result<bool> {
    let (module, trace) = record(file, reference)?;
    let result = setting.compile(&module, rewrite_limit).and_then(|compiled| trace.check(&compiled));
    match &result {
        Ok(()) => println!("the engines agree on {} calls", trace.calls()),
        Err(difference) => println!("{difference:#}"),
    }
    Ok(result.is_ok())
}
