//! The folder of fetched packages and built modules.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::error::{At, Error};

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
            let draft = tempfile::tempdir_in(&shelf).at(&shelf)?;
            fill(draft.path())?;
            let published = fs::rename(draft.path(), &folder);
            // Another process may have published the same contents first.
            if !folder.is_dir() {
                published.at(&folder)?;
            }
        }
        Ok(folder)
    }
}
