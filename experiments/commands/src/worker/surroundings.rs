//! What a program finds when it runs, the same on every pipeline, and whether what it leaves is right.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::fmt::Display;
use std::fs;
use std::io::{self, Cursor, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shoreline::Wasi;
use shoreline::js::ScriptOptions;
use shoreline_corpus::sha256;
use shoreline_report::format::Status;
use wasmparser::{Validator, WasmFeatures};

use super::witness;
use crate::child::with_last_words;
use crate::protocol::{Failure, Program};

pub fn at(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |cause| Failure::error(format!("{}: {cause}", path.display()))
}

/// The program's module in the binary format: parsing text is no part of any compile time.
pub fn module_bytes(program: &Program) -> Result<Vec<u8>, Failure> {
    let path = &program.files[0];
    let bytes = fs::read(path).map_err(at(path))?;
    Ok(wat::parse_bytes(&bytes).map_err(Failure::error)?.into_owned())
}

/// What it means that `peer` does not compile `module`: unless that is invalid, the peer lacks something that it uses.
pub fn refused_by_peer(peer: &str, module: &[u8], cause: impl Display) -> Failure {
    match Validator::new_with_features(WasmFeatures::all()).validate_all(module) {
        Ok(_) => Failure::new(Status::Absent, format!("{peer} cannot compile this valid module: {cause}")),
        Err(_) => Failure::error(cause),
    }
}

/// One output stream, in memory. It is bounded, so that a program that prints for ever meets only its time limit.
#[derive(Clone, Default)]
pub struct Stream(Rc<RefCell<Vec<u8>>>);

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const LIMIT: usize = 1 << 30;
        let mut kept = self.0.borrow_mut();
        let room = LIMIT - kept.len();
        kept.extend_from_slice(&bytes[..bytes.len().min(room)]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The folder and the streams of one run.
pub struct Surroundings<'a> {
    program: &'a Program,
    pub folder: PathBuf,
    /// Whether the program may change the folder. In a user's own, runs side by side would disturb each other.
    pub writable: bool,
    pub stdout: Stream,
    pub stderr: Stream,
}

impl<'a> Surroundings<'a> {
    pub fn new(program: &'a Program) -> Result<Self, Failure> {
        if let (Some(folder), None) = (&program.folder, &program.output_file) {
            return Ok(Self::within(program, folder.clone(), false));
        }
        // The parent removes this process's temporary folder.
        let folder = tempfile::tempdir().map_err(at(&std::env::temp_dir()))?.keep();
        if let (Some(original), Some(output)) = (&program.folder, &program.output_file) {
            copy_files(original, &folder, output).map_err(at(original))?;
        }
        Ok(Self::within(program, folder, true))
    }

    fn within(program: &'a Program, folder: PathBuf, writable: bool) -> Self {
        Self { program, folder, writable, stdout: Stream::default(), stderr: Stream::default() }
    }

    /// The program's name, without the path that would differ between machines, and its arguments.
    pub fn arguments(&self) -> Vec<String> {
        let main: Option<&OsStr> = self.program.files.last().and_then(|file| file.file_name());
        let name = main.unwrap_or_default().to_string_lossy().into_owned();
        [name].into_iter().chain(self.program.args.iter().cloned()).collect()
    }

    fn input(&self) -> Result<Cursor<Vec<u8>>, Failure> {
        let input = self.program.stdin.as_ref().map(|path| fs::read(path).map_err(at(path))).transpose()?;
        Ok(Cursor::new(input.unwrap_or_default()))
    }

    pub fn for_scripts(&self, options: ScriptOptions) -> Result<ScriptOptions, Failure> {
        let options = options.args(self.arguments()).working_dir(&self.folder).dir(&self.folder, ".");
        Ok(options.stdin(self.input()?).stdout(self.stdout.clone()).stderr(self.stderr.clone()))
    }

    /// Notes the absolute `paths` that scripts have consulted. Their modules may lie outside the folder.
    pub fn note_consulted(&self, paths: &[PathBuf]) {
        let in_folder = self.watcher();
        for path in paths {
            if path.starts_with(&self.folder) { in_folder(path) } else { witness::consulted(path) }
        }
    }

    pub fn wasi(&self) -> Result<Wasi, Failure> {
        let wasi = Wasi::new().args(self.arguments()).stdin(self.input()?);
        let wasi = wasi.stdout(self.stdout.clone()).stderr(self.stderr.clone());
        // Languages seed their hash tables with these bytes, and every run must do the same work.
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let wasi: Wasi = wasi.watch_paths(self.watcher()).random(move |bytes| random.fill_bytes(bytes));
        Ok(if self.writable { wasi.dir(&self.folder, ".") } else { wasi.read_only_dir(&self.folder, ".") })
    }

    /// Notes each path in the folder that the program consults. A copy stands for its original, but for the output.
    pub fn watcher(&self) -> impl Fn(&Path) + Send + Sync + 'static {
        let (folder, original) = (self.folder.clone(), self.program.folder.clone());
        let output: Option<PathBuf> = self.program.output_file.as_ref().map(|output| folder.join(output));
        move |path: &Path| {
            let inside: Option<&[u8]> = path.as_os_str().as_bytes().strip_prefix(folder.as_os_str().as_bytes());
            if let (Some(original), Some(inside), false) = (&original, inside, output.as_deref() == Some(path)) {
                witness::consulted(Path::new(OsStr::from_bytes(&[original.as_os_str().as_bytes(), inside].concat())));
            }
        }
    }

    /// Judges a run that ended with the exit `status`. Programs that check themselves report through it.
    pub fn check(&self, status: i32) -> Result<(), Failure> {
        let wrong = |detail| Failure::new(Status::WrongOutput, detail);
        if status != 0 {
            return Err(wrong(with_last_words(format!("exit status {status}"), &self.stderr.0.borrow())));
        }
        let output = match &self.program.output_file {
            Some(name) => fs::read(self.folder.join(name)).map_err(|cause| wrong(at(name)(cause).detail))?,
            None => self.stdout.0.take(),
        };
        let found: String = sha256(&output);
        if let Some(expected) =
            self.program.expected_sha256.as_ref().filter(|expected| !expected.eq_ignore_ascii_case(&found))
        {
            return Err(wrong(format!(
                "the output, of {} bytes, has the SHA-256 {found} and not {expected}",
                output.len()
            )));
        }
        witness::note(|seen| seen.output_sha256 = Some(found));
        Ok(())
    }
}

/// Copies the files that lie directly in `from`, but for a stale `output`, which must not pass for a new one.
fn copy_files(from: &Path, to: &Path, output: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.path().is_file() && entry.path() != from.join(output) {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    output.parent().filter(|parent| parent.is_relative()).map_or(Ok(()), |parent| fs::create_dir_all(to.join(parent)))
}
