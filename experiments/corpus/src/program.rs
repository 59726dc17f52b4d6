//! A program that is ready to measure.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A program whose files are on disk. All paths but `output_file` are absolute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// Unique among the programs of one config. It may hold any character, `/` among them.
    pub name: String,
    pub language: Language,
    /// One module, or scripts to load in order into one global scope.
    pub files: Vec<PathBuf>,
    /// The arguments after the program's name.
    pub args: Vec<String>,
    pub stdin: Option<PathBuf>,
    /// The folder to run in, which WASI sees as `.`. Without one, each run gets a new empty folder.
    pub folder: Option<PathBuf>,
    /// A file, relative to the folder, that the program writes and that is its output in place of standard output.
    pub output_file: Option<PathBuf>,
    /// Without it, a run that exits with status 0 is right.
    pub expected: Option<Expected>,
    /// How many times to call a script's global function `benchmark`, if the corpus says.
    pub iterations: Option<u32>,
    pub compile_only: bool,
    /// It took no part in tuning.
    pub held_out: bool,
    /// The source project, which a program shares with its builds at other levels and sizes.
    pub code_base: String,
    /// The producer's optimisation level (`O0`, `O2`), where it is known.
    pub level: Option<String>,
    /// Of the contents of `files`, one after another, and of the pins of the packages that they load.
    pub sha256: String,
    pub licence: Option<String>,
    /// The version of the compiler that built it from the entry's sources.
    pub toolchain: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Wasm,
    JavaScript,
}

/// The right output, known by its hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expected {
    pub sha256: String,
}

impl Expected {
    pub fn of(output: &[u8]) -> Self {
        Self { sha256: sha256(output) }
    }

    pub fn matches(&self, output: &[u8]) -> bool {
        sha256(output).eq_ignore_ascii_case(&self.sha256)
    }
}

/// The SHA-256 of `bytes`, in lower-case hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A hash of several parts, which tells `["ab", "c"]` from `["a", "bc"]`.
pub(crate) fn fingerprint(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    sha256(parts.into_iter().map(|part| sha256(part.as_ref())).collect::<String>().as_bytes())
}
