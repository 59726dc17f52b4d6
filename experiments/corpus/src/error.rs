use std::io;
use std::path::{Path, PathBuf};

/// Why a corpus could not be made ready.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("corpus `{entry}`: {problem}")]
    Entry { entry: String, problem: String },
    #[error("no file matches `{pattern}`")]
    NoMatch { pattern: String },
    #[error("`{pattern}` is not a valid pattern: {problem}")]
    Pattern { pattern: String, problem: &'static str },
    #[error("two programs are named `{name}`; give their corpus entries different names")]
    DuplicateName { name: String },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("cannot start `{tool}` to make {subject}, which {advice} ({cause})")]
    MissingTool { tool: String, subject: String, cause: io::Error, advice: &'static str },
    #[error("`{tool}` failed to make {subject}, which {advice}:\n{output}")]
    ToolFailed { tool: String, subject: String, advice: &'static str, output: String },
    #[error("{package} has the SHA-256 {actual}, not the pinned {expected}")]
    Checksum { package: String, expected: String, actual: String },
}

/// Names the file that an operation failed on.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
