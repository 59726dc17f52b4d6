//! The command line.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use shoreline::js::ScriptOptions;
use shoreline::{DumpFormat, Engine, Options, Pipeline, Processor};

/// Compiles and runs WebAssembly and JavaScript through a sea of nodes or a control-flow graph.
#[derive(Parser)]
#[command(name = "shore", version)]
pub enum Command {
    /// Compile and run a program
    Run(Run),
    /// Compile a program without running it; its imports need not exist
    Compile(Compile),
    /// Run scripts of the WebAssembly test suite
    Wast(Wast),
    /// Run tests of JavaScript's conformance suite
    Test262(Test262),
    /// Show a function after every phase
    Dump(Dump),
    /// Rank functions by how two pipelines differ, or show one function through both
    Compare(Compare),
    /// Run passes on the text of an IR, and print the result
    Opt(Opt),
    /// List every switch, with its value in a pipeline
    Switches(PipelineChoice),
}

#[derive(Args)]
pub struct PipelineChoice {
    /// The named pipeline to start from
    #[arg(long, value_name = "P", default_value = "son")]
    pub pipeline: String,
    /// Change one switch of the pipeline (repeatable); `shore switches` lists them
    #[arg(long, value_name = "SWITCH=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
}

/// What every command that compiles accepts.
#[derive(Args)]
pub struct Compiler {
    #[command(flatten)]
    pub choice: PipelineChoice,
    /// Threads to compile on [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Run the IR verifiers and the register allocation checker
    #[arg(long)]
    pub verify: bool,
    /// The instruction set to use: host, x86-64-v2 or x86-64-v3
    #[arg(long, value_name = "LEVEL", default_value = "host")]
    pub processor: Processor,
    /// Stop optimising after N rewrites, to bisect a miscompilation
    #[arg(long, value_name = "N")]
    pub rewrite_limit: Option<u64>,
    /// Collect garbage at every allocation, or deoptimise JavaScript at every check in turn (repeatable)
    #[arg(long, value_name = "MODE", value_delimiter = ',')]
    pub stress: Vec<Stress>,
}

#[derive(Args)]
pub struct Measuring {
    /// Write times and sizes to FILE as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Add the IR counters to the statistics; this slows compilation
    #[arg(long, requires = "stats")]
    pub counters: bool,
}

/// How JavaScript runs and tiers up.
#[derive(Args)]
pub struct Scripting {
    /// Run this script first, in the global scope that all share (repeatable)
    #[arg(long, value_name = "FILE", help_heading = "JavaScript")]
    pub load: Vec<PathBuf>,
    /// Compile nothing
    #[arg(long, help_heading = "JavaScript")]
    pub interpret: bool,
    /// Compile with this pipeline first, and with --pipeline once a function stays hot
    #[arg(long, value_name = "P", conflicts_with = "interpret", help_heading = "JavaScript")]
    pub mid_tier: Option<String>,
    /// Compile a function after N calls and loop iterations
    #[arg(long, value_name = "N", default_value_t = ScriptOptions::DEFAULT_THRESHOLD, help_heading = "JavaScript")]
    pub tier_up_after: u32,
    /// Report compilations and deoptimisations on standard error
    #[arg(long, help_heading = "JavaScript")]
    pub trace_tiers: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Stress {
    Deoptimise,
    Collect,
}

/// What a program is given, and how it is started.
#[derive(Args)]
pub struct Host {
    /// Let the program read under DIR, and a module write there too (repeatable); HOST::GUEST gives the folder another name
    #[arg(long, value_name = "DIR")]
    pub dir: Vec<String>,
    /// Give the program an environment variable (repeatable); it inherits none
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub env: Vec<(String, String)>,
    /// Call this export with ARGS and print its results, instead of calling _start; or a script's global function
    #[arg(long, value_name = "NAME")]
    pub invoke: Option<String>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub compiler: Compiler,
    #[command(flatten)]
    pub scripting: Scripting,
    #[command(flatten)]
    pub measuring: Measuring,
    #[command(flatten)]
    pub host: Host,
    /// Name the generated functions for Linux's perf, in /tmp/perf-PID.map
    #[arg(long)]
    pub perf_map: bool,
    /// A .wasm, .wat or .js file, then the program's own arguments
    #[arg(value_names = ["FILE", "ARGS"], required = true, num_args = 1.., trailing_var_arg = true)]
    pub program: Vec<OsString>,
}

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    pub compiler: Compiler,
    #[command(flatten)]
    pub scripting: Scripting,
    #[command(flatten)]
    pub measuring: Measuring,
    /// A .wasm, .wat or .js file
    pub file: PathBuf,
}

#[derive(Args)]
pub struct Wast {
    #[command(flatten)]
    pub compiler: Compiler,
    /// Scripts, or folders that are searched for them
    #[arg(value_name = "PATH", required = true)]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Test262 {
    #[command(flatten)]
    pub compiler: Compiler,
    #[command(flatten)]
    pub scripting: Scripting,
    /// The tests that are known to fail; it is an error if any other does, or if one of these passes
    #[arg(long, value_name = "FILE")]
    pub known: Option<PathBuf>,
    /// Run only the tests that FILE lists, such as the output of an earlier run
    #[arg(long, value_name = "FILE")]
    pub only: Option<PathBuf>,
    /// Worker processes [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// Seconds after which a test counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    pub time_limit: u32,
    #[arg(long, hide = true)]
    pub worker: bool,
    /// The unpacked suite, or folders and files in it
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Dump {
    #[command(flatten)]
    pub compiler: Compiler,
    #[command(flatten)]
    pub scripting: Scripting,
    /// The function's name or index [default: all; for turbolizer, the first]
    #[arg(long, value_name = "F")]
    pub function: Option<String>,
    #[arg(long, default_value = "text", value_parser = dump_format())]
    pub format: DumpFormat,
    /// A .wasm, .wat or .js file
    pub file: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Metric {
    CompileTime,
    Operations,
    Spills,
    CodeBytes,
    RunTime,
}

#[derive(Args)]
#[command(mut_arg("threads", |threads| threads.help("Threads to compile on [default: 1]")))]
pub struct Compare {
    #[command(flatten)]
    pub compiler: Compiler,
    /// The pipeline to compare with
    #[arg(long, value_name = "P", default_value = "cfg")]
    pub against: String,
    /// Change one switch of that pipeline (repeatable)
    #[arg(long, value_name = "SWITCH=VALUE", value_parser = assignment)]
    pub against_set: Vec<(String, String)>,
    /// What to rank the functions by
    #[arg(long, value_name = "METRIC", default_value = "compile-time")]
    pub by: Metric,
    /// Show this many functions
    #[arg(long, value_name = "N", default_value = "20")]
    pub top: NonZero<usize>,
    /// Time each side this often [default: 8 times, or up to 100 if three seconds allow]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub samples: Option<u16>,
    /// Show the function with this name or index, phase by phase
    #[arg(long, value_name = "F")]
    pub function: Option<String>,
    /// Write it as a page, with both graphs drawn
    #[arg(long, value_name = "OUT", requires = "function")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub host: Host,
    #[command(flatten)]
    pub scripting: Scripting,
    /// A .wasm, .wat or .js file
    pub file: PathBuf,
    /// The program's own arguments; put -- before them if one starts with a hyphen
    #[arg(value_name = "ARGS")]
    pub arguments: Vec<OsString>,
}

#[derive(Args)]
pub struct Opt {
    #[command(flatten)]
    pub choice: PipelineChoice,
    /// Stop optimising after N rewrites
    #[arg(long, value_name = "N")]
    pub rewrite_limit: Option<u64>,
    /// Functions in the text of the pipeline's IR, as `shore dump --format ir` writes them; - is standard input
    pub file: PathBuf,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

fn dump_format() -> impl TypedValueParser<Value = DumpFormat> {
    PossibleValuesParser::new(["text", "ir", "dot", "turbolizer", "asm"]).map(|name| match name.as_str() {
        "ir" => DumpFormat::Ir,
        "dot" => DumpFormat::Dot,
        "turbolizer" => DumpFormat::Turbolizer,
        "asm" => DumpFormat::Asm,
        _ => DumpFormat::Text,
    })
}

impl PipelineChoice {
    pub fn pipeline(&self) -> Result<Pipeline> {
        let mut pipeline = Pipeline::named(&self.pipeline)?;
        for (switch, value) in &self.set {
            pipeline.set(switch, value)?;
        }
        pipeline.check()?;
        Ok(pipeline)
    }
}

impl Host {
    /// The name of each granted folder on the host, and for the program.
    pub fn folders(&self) -> impl Iterator<Item = (&str, &str)> {
        self.dir.iter().map(|dir| dir.split_once("::").unwrap_or((dir, dir)))
    }
}

impl Compiler {
    pub fn options(&self, measuring: Option<&Measuring>) -> Options {
        Options::new()
            .threads(self.threads.unwrap_or(0).into())
            .verify(self.verify)
            .processor(self.processor)
            .rewrite_limit(self.rewrite_limit)
            .stress_collection(self.stress.contains(&Stress::Collect))
            .time_phases(measuring.is_some_and(|measuring| measuring.stats.is_some()))
            .counters(measuring.is_some_and(|measuring| measuring.counters))
    }

    pub fn engine(&self, measuring: Option<&Measuring>) -> Result<Engine> {
        Ok(Engine::new(self.choice.pipeline()?, self.options(measuring))?)
    }
}
