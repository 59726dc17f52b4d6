//! The folder of fetched packages and built modules.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;

use crate::error::{At, Error};

/// Holds the folders of work in progress.
const DRAFTS: &str = ".shoreline-drafts";
/// Every process shares a lock on this file while it has a draft, and the kernel lets go for one that is killed.
const DRAFTS_LOCK: &str = ".shoreline-drafts.lock";

/// A store of folders, each named after the hash of what went into it. A folder appears whole or not at all, so
/// that processes may share the store and be killed at any moment.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The folder that `SHORELINE_CACHE` names, or else `.cache/corpus` in the working directory.
    pub fn from_environment() -> Self {
        Self::new(env::var_os("SHORELINE_CACHE").unwrap_or_else(|| ".cache/corpus".into()))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The absolute path of the folder for `hash` on `shelf`, which `fill` makes if it is missing. `label` is only
    /// for people who look at the cache.
    pub fn folder<E: From<Error>>(
        &self,
        shelf: &str,
        label: &str,
        hash: &str,
        fill: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<PathBuf, E> {
        let shelf = std::path::absolute(self.root.join(shelf)).at(&self.root)?;
        let name = format!("{label:.60}-{hash:.16}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        let folder = shelf.join(name.trim_start_matches('-'));
        if !folder.is_dir() {
            fs::create_dir_all(&shelf).at(&shelf)?;
            let draft: Draft = self.draft()?;
            fill(draft.path())?;
            draft.publish(&folder)?;
        }
        Ok(folder)
    }

    /// A new empty folder, with an absolute path.
    pub(crate) fn draft(&self) -> Result<Draft, Error> {
        self.sweep();
        let drafts: PathBuf = std::path::absolute(self.root.join(DRAFTS)).at(&self.root)?;
        fs::create_dir_all(&drafts).at(&drafts)?;
        let lock: File = self.open_lock().at(&self.root.join(DRAFTS_LOCK))?;
        // Where the file system has no locks, nothing is ever swept either.
        let _ = lock.lock_shared();
        Ok(Draft { folder: TempDir::with_prefix_in("draft", &drafts).at(&drafts)?, _lock: lock })
    }

    /// Removes the drafts of killed processes, unless some process is at work.
    pub(crate) fn sweep(&self) {
        if let Ok(drafts) = fs::read_dir(self.root.join(DRAFTS))
            && let Ok(lock) = self.open_lock()
            && lock.try_lock().is_ok()
        {
            // What cannot be removed now is tried again the next time.
            drafts.flatten().for_each(|draft| drop(fs::remove_dir_all(draft.path())));
        }
    }

    fn open_lock(&self) -> io::Result<File> {
        File::options().read(true).append(true).create(true).open(self.root.join(DRAFTS_LOCK))
    }
}

/// A folder to work in. Unless it is published it is removed: when it is dropped, or else by a later process.
pub(crate) struct Draft {
    folder: TempDir,
    _lock: File,
}

impl Draft {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn publish(self, folder: &Path) -> Result<(), Error> {
        let published: io::Result<()> = fs::rename(self.path(), folder);
        // Another process may have published the same contents first.
        if folder.is_dir() { Ok(()) } else { published.at(folder) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_draft_of_a_killed_process_is_swept_but_not_one_in_use() {
        let root = TempDir::new().unwrap();
        let cache = Cache::new(root.path());
        let Draft { folder, _lock: lock } = cache.draft().unwrap();
        let folder = folder.keep();
        fs::write(folder.join("half"), "").unwrap();
        cache.sweep();
        assert!(folder.exists());
        drop(lock);
        cache.sweep();
        assert!(!folder.exists());
    }
}
