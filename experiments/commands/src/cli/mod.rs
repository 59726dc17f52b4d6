//! The command line.

mod terminal;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use clap::{Parser, Subcommand};
use shoreline_report::Requests;
use shoreline_report::format::{self, Shard};

use crate::config::{self, Config};
use crate::store::Folder;
use crate::{merge, protocol, run, scratch, worker};
use terminal::Terminal;

/// The command itself could not go on. Status 1 is for failed measurements and for claims that do not reproduce.
const CANNOT_GO_ON: u8 = 2;

const STARTER_CONFIG: &str = include_str!("starter.toml");

/// Measures compiler pipelines on programs, and reports the comparison. An interrupted run resumes by itself.
#[derive(Parser)]
#[command(name = "experiment", version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(after_help = "Exit status: 1 if a measurement failed or a claim did not reproduce; 2 after any other error.")]
struct Arguments {
    /// The TOML file that says what to measure; `experiment init` writes one
    #[arg(required = true)]
    config: Option<PathBuf>,
    /// Write the results here, not where the config says
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Measure only part I of N, counted from 1; `merge` joins the parts
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<Shard>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Write a commented config that runs the main comparison
    Init {
        #[arg(default_value = "config.toml")]
        file: PathBuf,
    },
    /// Rebuild the statistics, figures, tables and report.html from the samples
    Report {
        dir: PathBuf,
        /// Also make the [figure.NAME] and [table.NAME] of this file, now and in later reports
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// Join the shards of a study, and report on them
    Merge {
        out: PathBuf,
        #[arg(required = true, value_name = "DIR")]
        shards: Vec<PathBuf>,
    },
    /// Test whether the ratios and claims of a reference reproduce in a new run
    Check { dir: PathBuf, reference: PathBuf },
    #[command(name = protocol::MEASURE, hide = true)]
    Measure,
    #[command(name = protocol::DESCRIBE, hide = true)]
    Describe { recipe: String },
    #[command(name = scratch::SUBCOMMAND, hide = true)]
    TidyUp { folder: PathBuf },
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    let parse = |(index, count): (&str, &str)| Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? });
    let shard = text.split_once('/').and_then(parse).filter(|shard| (1..=shard.count).contains(&shard.index));
    shard.ok_or("write it as I/N with I from 1 to N, such as 2/8")
}

/// All of the `experiment` command. The program that calls it must have [`crate::CountingAllocator`] as its global
/// allocator, by which peak memory is measured.
pub fn experiment() -> ExitCode {
    execute().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(CANNOT_GO_ON)
    })
}

/// Both commands in one program: `shore` if that is its first argument, and otherwise [`experiment`].
pub fn commands() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).peekable();
    if arguments.peek().is_some_and(|first| first == "shore") {
        shoreline_shore::shore_with(arguments)
    } else {
        experiment()
    }
}

fn execute() -> Result<ExitCode> {
    // A file that outgrows its limit is then an error like a full disk, and not the end of the process.
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let arguments = Arguments::parse();
    let succeeded = match arguments.command {
        None => measure(&arguments.config.unwrap_or_default(), arguments.output, arguments.shard)?,
        Some(Command::Init { file }) => init(&file).map(|()| true)?,
        Some(Command::Report { dir, config }) => {
            let requests: Requests = config.as_deref().map(config::read_requests).transpose()?.unwrap_or_default();
            if let Some(file) = config.filter(|_| requests.is_empty()) {
                eprintln!("warning: {} has no [figure.NAME] or [table.NAME]", file.display());
            }
            let _lock = Folder::lock_existing(&dir)?;
            // Reporting has not failed because a measurement once did.
            report(&dir, &requests).map(|_| true)?
        }
        Some(Command::Merge { out, shards }) => {
            report(merge::merge(&out, &shards, &|message| eprintln!("{message}"))?.path(), &Requests::default())?
        }
        Some(Command::Check { dir, reference }) => {
            let check = shoreline_report::check(&dir, &reference)?;
            print(&check)?;
            check.reproduced
        }
        Some(Command::Measure) => worker::serve().map(|()| true)?,
        Some(Command::Describe { recipe }) => worker::describe(&recipe).map(|()| true)?,
        Some(Command::TidyUp { folder }) => scratch::tidy_up(&folder).map(|()| true)?,
    };
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A reader that has seen enough, such as `head`, is no error.
fn print(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
        .or_else(|error| (error.kind() == io::ErrorKind::BrokenPipe).then_some(()).ok_or(error))
}

fn init(path: &Path) -> Result<()> {
    ensure!(!path.exists(), "{} exists already; name another file, as in `experiment init mine.toml`", path.display());
    let written = File::create_new(path).and_then(|mut file| file.write_all(STARTER_CONFIG.as_bytes()));
    written.map_err(|cause| anyhow!("{}: {cause}", path.display()))?;
    Ok(print(format_args!("Wrote {0}. Run it with: experiment {0}", path.display()))?)
}

/// Whether every measurement succeeded.
fn report(folder: &Path, requests: &Requests) -> Result<bool> {
    let closing = shoreline_report::report_with(folder, requests)?;
    print(&closing)?;
    print(format_args!("Samples, figures and report.html are in {}", folder.display()))?;
    let unmade: Vec<String> = closing.unmade.iter().map(ToString::to_string).collect();
    ensure!(unmade.is_empty(), "{}", unmade.join("\nerror: "));
    Ok(closing.failures == 0)
}

/// Whether every measurement succeeded.
fn measure(config: &Path, output: Option<PathBuf>, shard: Option<Shard>) -> Result<bool> {
    let config = Config::read(config)?;
    let output =
        output.unwrap_or_else(|| shard.map_or(config.output.clone(), |shard| shard_folder(&config.output, shard)));
    let terminal = Terminal::new();
    let folder = run::run(config, &output, shard, &terminal);
    let warnings = terminal.finish();
    let folder = folder?;
    let succeeded = match shard {
        None => report(folder.path(), &Requests::default())?,
        Some(shard) => close_shard(folder.path(), shard)?,
    };
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(succeeded)
}

/// Beside the study's folder, which `merge` will fill.
fn shard_folder(output: &Path, Shard { index, count }: Shard) -> PathBuf {
    let mut name = output.components().as_path().as_os_str().to_owned();
    name.push(format!("-shard-{index}-of-{count}"));
    name.into()
}

/// A shard holds too little of any program for statistics.
fn close_shard(folder: &Path, Shard { index, count }: Shard) -> Result<bool> {
    let mut failures = 0;
    format::read_samples(&format::samples_path(folder)?, |row| failures += usize::from(row.status.is_failure()))?;
    print(format_args!(
        "Shard {index}/{count} is finished in {}, with {failures} failed measurements. `experiment merge` joins the shards.",
        folder.display()
    ))?;
    Ok(failures == 0)
}
