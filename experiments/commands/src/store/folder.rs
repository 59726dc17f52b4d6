//! The right to write a result folder.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use shoreline_report::format::Manifest;

use super::journal;
use crate::error::{At, Error, Result};

const LOCK_FILE: &str = ".lock";

/// A result folder that no other process is writing. The kernel lifts the lock however this process ends.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be. One that holds anything but results is refused, since it may be moved aside.
    pub fn claim(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).at(path)?;
        let has_manifest = || Manifest::read(path).is_ok_and(|manifest| !manifest.binary_sha256.is_empty());
        if !is_vacant(path)? && !has_manifest() && !journal::is_in(path) {
            return Err(Error::invalid(
                path,
                "this folder holds files that are not results; choose a new or empty one",
            ));
        }
        Self::lock(path)
    }

    /// Locks a folder that a run has written. Any other has no writer to exclude.
    pub fn lock_existing(path: &Path) -> Result<Option<Self>> {
        path.join(LOCK_FILE).exists().then(|| Self::lock(path)).transpose()
    }

    fn lock(path: &Path) -> Result<Self> {
        let lock_path = path.join(LOCK_FILE);
        let busy =
            || Error::invalid(path, "another run is writing this folder; wait for it, or choose another --output");
        let lock = File::options().append(true).create(true).open(&lock_path).at(&lock_path)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(busy()),
            Err(TryLockError::Error(cause)) => return Err(cause).at(&lock_path),
        }
        // The last holder may have moved the folder aside between our opening the file and locking it.
        let locked = lock.metadata().at(&lock_path)?.ino();
        if !fs::metadata(&lock_path).is_ok_and(|current| current.ino() == locked) {
            return Err(busy());
        }
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_vacant(&self) -> Result<bool> {
        is_vacant(&self.path)
    }

    /// Renames the folder to `NAME.old-N`, tells `note` why, and claims an empty one in its place.
    pub fn move_aside(self, reason: &str, note: &dyn Fn(&str)) -> Result<Self> {
        let real = self.path.canonicalize().at(&self.path)?;
        let aside = (1..).map(|number| real.with_added_extension(format!("old-{number}"))).find(|path| !path.exists());
        let aside = aside.expect("some number is free");
        fs::rename(&real, &aside).map_err(|cause| {
            Error::invalid(
                &self.path,
                format!("{reason}, and it cannot be moved aside ({cause}); choose another folder"),
            )
        })?;
        note(&format!("{}: {reason}, so the old results were moved to {}", self.path.display(), aside.display()));
        fs::create_dir_all(&real).at(&real)?;
        Self::claim(&self.path)
    }
}

/// Whether the folder holds no more than a file system, a file manager or a run that was killed at
/// once leaves in an empty one.
fn is_vacant(path: &Path) -> Result<bool> {
    for entry in fs::read_dir(path).at(path)? {
        let name = entry.at(path)?.file_name();
        if ![LOCK_FILE, "manifest.json.partial", "lost+found", ".gitkeep", ".gitignore", ".DS_Store"]
            .iter()
            .any(|ignored| name == *ignored)
        {
            return Ok(false);
        }
    }
    Ok(true)
}
