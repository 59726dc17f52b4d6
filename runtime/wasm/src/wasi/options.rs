//! What a WASI program is given.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use super::watch::Watcher;

/// The arguments, environment, folders and standard streams of a WASI program.
///
/// A new value grants nothing but the three standard streams of this process.
#[derive(Default)]
#[must_use]
pub struct Wasi {
    pub(super) arguments: Vec<OsString>,
    pub(super) environment: Vec<OsString>,
    pub(super) grants: Vec<Grant>,
    pub(super) stdin: Option<Box<dyn Read>>,
    pub(super) stdout: Option<Box<dyn Write>>,
    pub(super) stderr: Option<Box<dyn Write>>,
    pub(super) watcher: Option<Watcher>,
    pub(super) random: Option<Random>,
}

pub(super) type Random = Box<dyn FnMut(&mut [u8])>;

pub(super) struct Grant {
    pub host: PathBuf,
    pub guest: String,
    pub writable: bool,
}

impl Wasi {
    pub fn new() -> Wasi {
        Wasi::default()
    }

    /// Appends arguments. The first is, by convention, the program's name.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Wasi {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Adds an environment variable.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Wasi {
        self.environment.push([name.into(), "=".into(), value.into()].into_iter().collect());
        self
    }

    /// Lets the program read and write everything under `host`, which it knows as `guest`. The name "." makes it
    /// the program's working folder, which is also its "/".
    pub fn dir(mut self, host: impl Into<PathBuf>, guest: impl Into<String>) -> Wasi {
        self.grants.push(Grant { host: host.into(), guest: guest.into(), writable: true });
        self
    }

    /// Lets the program read everything under `host`, which it knows as `guest`.
    pub fn read_only_dir(mut self, host: impl Into<PathBuf>, guest: impl Into<String>) -> Wasi {
        self.grants.push(Grant { host: host.into(), guest: guest.into(), writable: false });
        self
    }

    /// Calls `watcher` just before the program consults a path in a granted folder, whether or not anything is there.
    ///
    /// It is given the folder's host path joined with the program's path; links are not resolved. That ends in a
    /// slash when a folder is listed, and only then. A path that leaves its folder is cut off before it does.
    pub fn watch_paths(mut self, watcher: impl Fn(&Path) + Send + Sync + 'static) -> Wasi {
        self.watcher = Some(Rc::new(watcher));
        self
    }

    /// Has `fill` answer `random_get` in place of the system, as for a run that must repeat.
    pub fn random(mut self, fill: impl FnMut(&mut [u8]) + 'static) -> Wasi {
        self.random = Some(Box::new(fill));
        self
    }

    /// Replaces standard input.
    pub fn stdin(mut self, input: impl Read + 'static) -> Wasi {
        self.stdin = Some(Box::new(input));
        self
    }

    /// Replaces standard output, for example with a [`Capture`].
    pub fn stdout(mut self, output: impl Write + 'static) -> Wasi {
        self.stdout = Some(Box::new(output));
        self
    }

    /// Replaces standard error.
    pub fn stderr(mut self, output: impl Write + 'static) -> Wasi {
        self.stderr = Some(Box::new(output));
        self
    }
}

/// Collects output in memory. Clones share one buffer: give one to the program and read the other.
#[derive(Clone, Debug, Default)]
pub struct Capture(Arc<Mutex<Vec<u8>>>);

impl Capture {
    /// Everything written so far.
    pub fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
