//! What can go wrong with a result folder.

use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every message is one line that names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    #[error("{}: no samples.csv or samples.csv.gz here, so this is not a result folder", folder.display())]
    NotAResultFolder { folder: PathBuf },
    #[error("{}:{line}: {cause}", path.display())]
    Row { path: PathBuf, line: u64, cause: String },
    #[error("{}: {cause}", path.display())]
    Invalid { path: PathBuf, cause: String },
    #[error("{}: format version {found} is newer than this release reads ({supported}); upgrade Shoreline", path.display())]
    NewerFormat { path: PathBuf, found: u64, supported: u32 },
    #[error("cannot draw the figure {name}: {cause}")]
    Figure { name: String, cause: String },
}

impl Error {
    /// For `map_err`: attaches `path` to an I/O error.
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn invalid(path: &Path, cause: impl ToString) -> Self {
        Self::Invalid { path: path.to_owned(), cause: cause.to_string() }
    }
}
