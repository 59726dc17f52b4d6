//! The peer Wasmer with LLVM. It is a command that takes no imports of ours, so the module reads the clocks itself.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use shoreline_corpus::self_timing::{self, Event, Record, SelfTiming};
use shoreline_corpus::{Cache, sha256};
use shoreline_report::format::{Clock, Sample, Status};

use super::surroundings::{Surroundings, at, module_bytes, refused_by_peer};
use super::{compilation, execution, pause};
use crate::child::{die_with_parent, with_last_words};
use crate::group::Group;
use crate::probes::clock::{self, Reading};
use crate::probes::window::{Mark, Readings};
use crate::protocol::{Failure, Request, Stopwatch};
use crate::tools::Tool;

/// LLVM, with the parts of WebAssembly that it has but not by default.
const FLAGS: [&str; 3] = ["--llvm", "--enable-exceptions", "--enable-relaxed-simd"];
/// Passes the first global in a register. Wasmer fails unless that is an `i32` that callees restore.
const FASTER: &str = "--enable-pass-params-opt";
const ARTIFACT: &str = "module.wasmu";

impl From<shoreline_corpus::Error> for Failure {
    fn from(error: shoreline_corpus::Error) -> Self {
        Failure::error(error)
    }
}

fn finish(command: &mut Command) -> Result<Output, Failure> {
    let program: PathBuf = command.get_program().into();
    die_with_parent(command).output().map_err(at(&program))
}

/// Compiles `bytes`, which are `original` or a copy of it, into `artifact`.
fn compile(original: &[u8], bytes: &[u8], flags: &[&str], artifact: &Path) -> Result<(), Failure> {
    let module: PathBuf = std::env::temp_dir().join("module.wasm");
    fs::write(&module, bytes).map_err(at(&module))?;
    let mut command = Command::new(Tool::Wasmer.path());
    let output: Output = finish(command.arg("compile").args(flags).arg(module).arg("-o").arg(artifact))?;
    let refusal = || refused_by_peer("Wasmer", original, with_last_words(output.status, &output.stderr));
    output.status.success().then_some(()).ok_or_else(refusal)
}

/// The whole command is timed, on one thread.
fn compile_time(original: &[u8], flags: &[&str], stopwatch: Stopwatch) -> Result<Vec<Sample>, Failure> {
    pause(stopwatch);
    let start: Duration = clock::of_children(stopwatch.clock);
    compile(original, original, &[flags, &["--compiler-threads=1"]].concat(), &std::env::temp_dir().join(ARTIFACT))?;
    let time: Duration = clock::of_children(stopwatch.clock) - start;
    pause(stopwatch);
    Ok(compilation::only_time(time))
}

/// LLVM takes minutes for a large module, so the code that is run is kept in the cache.
fn cached_code(original: &[u8], timed: &[u8], flags: &[&str]) -> Result<PathBuf, Failure> {
    let version: Vec<u8> = finish(Command::new(Tool::Wasmer.path()).arg("-vV"))?.stdout;
    let hash: String = sha256(&[&version[..], flags.concat().as_bytes(), timed].concat());
    let make = |folder: &Path| compile(original, timed, flags, &folder.join(ARTIFACT));
    Ok(Cache::from_environment().folder("wasmer", "", &hash, make)?.join(ARTIFACT))
}

/// The folder that Wasmer may change. It has no read-only ones, so a user's own is copied.
fn changeable_folder(surroundings: &Surroundings) -> Result<PathBuf, Failure> {
    if surroundings.writable {
        return Ok(surroundings.folder.clone());
    }
    let copy: PathBuf = tempfile::tempdir().map_err(at(&std::env::temp_dir()))?.keep().join("folder");
    let output: Output = finish(Command::new("cp").arg("-RL").arg(&surroundings.folder).arg(&copy))?;
    output
        .status
        .success()
        .then_some(copy)
        .ok_or_else(|| Failure::error(with_last_words(output.status, &output.stderr)))
}

pub fn measure(request: &Request, group: Group) -> Result<Vec<Sample>, Failure> {
    let (program, stopwatch) = (&request.program, request.stopwatch());
    let original: Vec<u8> = module_bytes(program)?;
    let SelfTiming { bytes, marks_intervals, opens_files, has_stack_pointer } =
        self_timing::time_itself(&original).map_err(|cause| refused_by_peer("Wasmer", &original, cause))?;
    let flags: &[&str] = &FLAGS.into_iter().chain(has_stack_pointer.then_some(FASTER)).collect::<Vec<&str>>();
    if group == Group::CompileTime {
        return compile_time(&original, flags, stopwatch);
    }
    if program.output_file.is_some() {
        return Err(Failure::new(
            Status::Absent,
            "Wasmer keeps new files in memory, so `output_file` cannot be checked",
        ));
    }
    let (artifact, surroundings): (PathBuf, Surroundings) =
        (cached_code(&original, &bytes, flags)?, Surroundings::new(program)?);

    // A program is told the name of its file.
    let (arguments, home): (Vec<String>, PathBuf) =
        (surroundings.arguments(), tempfile::tempdir().map_err(at(&artifact))?.keep());
    std::os::unix::fs::symlink(&artifact, home.join(&arguments[0])).map_err(at(&home))?;
    let mut command = Command::new(Tool::Wasmer.path());
    command.env("WASMER_DIR", &home).current_dir(&home).args(["run", "--quiet", "--no-tty"]).args(flags);
    // With these, one of its threads spends a tenth of a second on a backtrace that nobody sees.
    command.env_remove("RUST_BACKTRACE").env_remove("RUST_LIB_BACKTRACE");
    if opens_files {
        std::os::unix::fs::symlink(changeable_folder(&surroundings)?, home.join(".folder")).map_err(at(&home))?;
        command.args(["--volume", ".folder:/"]);
    }
    command.arg(Path::new(".").join(&arguments[0])).arg("--").args(&arguments[1..]);
    let input: Option<File> = program.stdin.as_ref().map(|path| File::open(path).map_err(at(path))).transpose()?;
    command.stdin(input.map_or_else(Stdio::null, Stdio::from));

    // The module cannot wait for the other sides, so its start-up falls into the leg that counts.
    (0..=usize::from(marks_intervals)).for_each(|_| pause(stopwatch));
    let output: Output = finish(&mut command)?;
    pause(stopwatch);

    let (records, stderr): (Vec<Record>, Vec<u8>) = self_timing::take_records(&output.stderr);
    surroundings.stdout.clone().write_all(&output.stdout).map_err(Failure::error)?;
    surroundings.stderr.clone().write_all(&stderr).map_err(Failure::error)?;
    let has_ended: bool = records.last().is_some_and(|record| record.event == Event::Leave);
    let status: Option<i32> = output.status.code().filter(|_| has_ended);
    surroundings.check(status.ok_or_else(|| Failure::new(Status::Crash, with_last_words(output.status, &stderr)))?)?;
    let mut readings: Readings<Reading> = Readings::new();
    for Record { event, wall, processor } in records {
        let mark: Mark = match event {
            Event::Enter => Mark::Enter,
            Event::Start => Mark::Start,
            Event::End => Mark::End,
            Event::Leave => Mark::Leave,
        };
        readings.record(mark, Reading::at(if stopwatch.clock == Clock::Wall { wall } else { processor }));
    }
    Ok(execution::time_rows(&execution::whole(readings)?, program.language))
}
