//! The temporary folder of a run, which goes away however the run ends.
//!
//! The run holds a lock on a file in the folder. A second process waits for that lock, which the kernel lifts even
//! after `kill -9`, and then removes the folder. If a scheduler kills both, the next run finds the lock free.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::binary::Binary;
use crate::error::{At, Result};

/// The hidden subcommand that makes `experiment` wait and remove.
pub const SUBCOMMAND: &str = "tidy-up";

const PREFIX: &str = "shoreline-";
const LOCK_FILE: &str = "shoreline-run.lock";

pub struct Scratch {
    folder: TempDir,
    janitor: Child,
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let root: PathBuf = std::path::absolute(std::env::temp_dir()).at(std::env::temp_dir())?;
        sweep(&root);
        let folder: TempDir = tempfile::Builder::new().prefix(PREFIX).tempdir_in(&root).at(&root)?;
        // The file gets its name only when it is locked, so that no other run takes the folder for an abandoned one.
        let lock = tempfile::NamedTempFile::new_in(&folder).at(&folder)?;
        lock.as_file().lock().at(&folder)?;
        let lock: File = lock.persist(folder.path().join(LOCK_FILE)).map_err(|failed| failed.error).at(&folder)?;
        let mut janitor = Binary::Own.command();
        janitor.arg(SUBCOMMAND).arg(folder.path()).process_group(0);
        let janitor: Child =
            janitor.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().at(&folder)?;
        Ok(Self { folder, janitor, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A folder for one worker.
    pub fn subfolder(&self) -> Result<TempDir> {
        tempfile::tempdir_in(&self.folder).at(&self.folder)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.janitor.kill().and_then(|()| self.janitor.wait());
    }
}

/// Removes `folder` once its run has ended.
pub fn tidy_up(folder: &Path) -> io::Result<()> {
    File::open(folder.join(LOCK_FILE))?.lock()?;
    // The run's workers are killed with it, but one may still be writing.
    fs::remove_dir_all(folder).or_else(|_| {
        std::thread::sleep(Duration::from_secs(1));
        fs::remove_dir_all(folder)
    })
}

/// Removes the folders of runs that are gone. Those of other users cannot be opened, and stay.
fn sweep(root: &Path) {
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let is_candidate: bool = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes());
        if is_candidate && File::open(entry.path().join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
