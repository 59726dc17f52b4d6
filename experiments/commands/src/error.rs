//! Why an experiment could not go on. A program that fails is not an error: it is a row.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}:{line}: {problem}", path.display())]
    Config { path: PathBuf, line: usize, problem: String },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: {cause}; the samples so far are safe, and the same command resumes from them", path.display())]
    Commit { path: PathBuf, cause: io::Error },
    #[error("{}: {problem}", path.display())]
    Invalid { path: PathBuf, problem: String },
    #[error("cannot merge these shards:\n  {}", problems.join("\n  "))]
    Merge { problems: Vec<String> },
    #[error(transparent)]
    Report(#[from] shoreline_report::Error),
    #[error(transparent)]
    Engine(#[from] shoreline::Error),
}

impl Error {
    pub(crate) fn invalid(path: &Path, problem: impl Into<String>) -> Self {
        Self::Invalid { path: path.to_owned(), problem: problem.into() }
    }
}

/// Names the file that an operation failed on.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.as_ref().to_owned(), cause })
    }
}
