//! The builds of `experiment` that serve as workers: this one, and those that a config names with `binary`.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};
use serde::Deserialize;
use shoreline_corpus::sha256;
use shoreline_report::format::{Build, Switches};

use crate::child::{Child, Finished};
use crate::protocol::{self, Description, Recipe};
use crate::scratch::Scratch;

/// How long a program may take to say what it is.
const ANSWER_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub enum Binary {
    #[default]
    Own,
    Other(Arc<OtherBuild>),
}

#[derive(Debug)]
pub struct OtherBuild {
    /// Held open, so that a new build at the same path changes nothing in a run.
    file: File,
    pub build: Build,
}

/// A build's file again, in pages of memory that no other side runs from.
pub struct Duplicate(File);

impl Duplicate {
    pub fn command(&self) -> Command {
        command(&held(&self.0))
    }
}

impl Binary {
    /// Opens another build, and makes sure that it is one.
    pub fn open(path: &Path, scratch: &Scratch) -> Result<Self, String> {
        if !fs::metadata(path).map_err(|cause| cause.to_string())?.is_file() {
            return Err("this is not a file".to_owned());
        }
        let file: File = File::open(path).map_err(|cause| cause.to_string())?;
        let version: Finished = ask(&held(&file), &["--version"], scratch)?;
        if !version.stdout.starts_with(b"experiment ") {
            return Err("this is another program, not a build of `experiment`".to_owned());
        }
        let build: Build = describe(&held(&file), &Recipe::default(), scratch)?.build;
        let binary_sha256: String = sha256(&fs::read(held(&file)).map_err(|cause| cause.to_string())?);
        Ok(Self::Other(Arc::new(OtherBuild { file, build: Build { binary_sha256, ..build } })))
    }

    /// Still right after a new build has replaced the file.
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Own => format!("/proc/{}/exe", std::process::id()).into(),
            Self::Other(other) => held(&other.file),
        }
    }

    pub fn command(&self) -> Command {
        command(&self.path())
    }

    pub fn duplicate(&self) -> io::Result<Duplicate> {
        let mut copy = File::from(memfd_create("experiment", MemfdFlags::CLOEXEC)?);
        io::copy(&mut File::open(self.path())?, &mut copy)?;
        Ok(Duplicate(copy))
    }

    pub fn other_build(&self) -> Option<&Build> {
        match self {
            Self::Own => None,
            Self::Other(other) => Some(&other.build),
        }
    }

    /// Every setting of the pipeline that this build makes of `recipe`.
    pub fn switches(&self, recipe: &Recipe, scratch: &Scratch) -> Result<Switches, String> {
        describe(&self.path(), recipe, scratch)?.switches
    }
}

/// This build, but for the hash of its file.
pub fn own_build() -> Build {
    let assertions = if cfg!(debug_assertions) { "on" } else { "off" };
    Build {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        commit: option_env!("SHORELINE_COMMIT").map(str::to_owned),
        build_profile: format!("opt-level {}, assertions {assertions}", env!("SHORELINE_OPT_LEVEL")),
        rustc: env!("SHORELINE_RUSTC").to_owned(),
        binary_sha256: String::new(),
    }
}

/// Whether the compilers of `build` are fit to be timed.
pub fn is_release(build: &Build) -> bool {
    build.build_profile == "opt-level 3, assertions off"
}

fn held(file: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
}

fn command(path: &Path) -> Command {
    let mut command = Command::new(path);
    command.arg0("experiment");
    command
}

fn ask(path: &Path, arguments: &[&str], scratch: &Scratch) -> Result<Finished, String> {
    let folder = scratch.subfolder().map_err(|cause| cause.to_string())?;
    let mut command: Command = command(path);
    let child = Child::start(command.args(arguments).current_dir(&folder), folder.path(), ANSWER_LIMIT);
    child.and_then(Child::finish).map_err(|cause| format!("it cannot be run: {cause}"))
}

fn describe(path: &Path, recipe: &Recipe, scratch: &Scratch) -> Result<Description, String> {
    /// All that every version's description has.
    #[derive(Deserialize)]
    struct Versions {
        protocols: Vec<u32>,
    }
    let recipe: String = serde_json::to_string(recipe).expect("a recipe is plain text");
    let answer: Vec<u8> = ask(path, &[protocol::DESCRIBE, &recipe], scratch)?.stdout;
    let spoken: Vec<u32> = serde_json::from_slice(&answer).map_or(Vec::new(), |found: Versions| found.protocols);
    match spoken.iter().min() {
        _ if spoken.contains(&protocol::VERSION) => serde_json::from_slice(&answer).map_err(|cause| cause.to_string()),
        Some(&oldest) if oldest > protocol::VERSION => Err(format!(
            "this build is too new: it speaks protocol {oldest} and this one {}; let it measure, and name this one as `binary`",
            protocol::VERSION
        )),
        _ => Err(format!(
            "this build of `experiment` is too old to serve as a pipeline: it does not speak protocol {}",
            protocol::VERSION
        )),
    }
}
