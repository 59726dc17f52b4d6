//! The paths and patterns in an entry.

use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::error::{At, Error};

const PACKAGE: &str = "{package}";

/// The folders that an entry's paths start from.
pub(crate) struct Roots<'a> {
    pub base: &'a Path,
    pub package: Option<PathBuf>,
}

impl Roots<'_> {
    fn split<'t>(&self, text: &'t str) -> (&Path, &'t str) {
        match (&self.package, text.strip_prefix(PACKAGE)) {
            (Some(package), Some(rest)) => (package, rest.trim_start_matches('/')),
            _ => (self.base, text),
        }
    }

    /// Where the file or folder that `text` names would be.
    pub fn locate(&self, text: &str) -> PathBuf {
        let (root, rest) = self.split(text);
        root.join(rest)
    }

    /// The inverse of [`Self::locate`].
    pub fn name(&self, path: &Path) -> String {
        match self.package.as_ref().and_then(|package| path.strip_prefix(package).ok()) {
            Some(rest) => format!("{PACKAGE}/{}", rest.display()),
            None => path.strip_prefix(self.base).unwrap_or(path).display().to_string(),
        }
    }

    /// The file or folder that `text` names, which must exist.
    pub fn path(&self, text: &str) -> Result<PathBuf, Error> {
        let path: PathBuf = self.locate(text);
        path.metadata().at(&path)?;
        Ok(path)
    }

    /// The files that `patterns` match, in order and once each. Every pattern must match one.
    pub fn files(&self, patterns: &[String]) -> Result<Vec<PathBuf>, Error> {
        let mut files = Vec::new();
        for pattern in patterns {
            let (root, rest) = self.split(pattern);
            let mut found = matches_in(root, rest)?;
            found.retain(|path| path.is_file());
            if found.is_empty() {
                return Err(Error::NoMatch { pattern: root.join(rest).display().to_string() });
            }
            found.retain(|path| !files.contains(path));
            files.extend(found);
        }
        Ok(files)
    }
}

/// The paths that `pattern` matches from `root`, sorted. There is at least one.
pub(crate) fn matches_in(root: &Path, pattern: &str) -> Result<Vec<PathBuf>, Error> {
    let literal = root.join(pattern);
    if literal.exists() {
        return Ok(vec![literal]);
    }
    let full = Path::new(&Pattern::escape(&root.to_string_lossy())).join(pattern);
    let paths = glob::glob(&full.to_string_lossy())
        .map_err(|error| Error::Pattern { pattern: pattern.into(), problem: error.msg })?
        .map(|path| path.map_err(|error| Error::Io { path: error.path().into(), cause: error.into() }))
        .collect::<Result<Vec<_>, _>>()?;
    if paths.is_empty() { Err(Error::NoMatch { pattern: literal.display().to_string() }) } else { Ok(paths) }
}
