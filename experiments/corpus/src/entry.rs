//! One `[[corpus]]` table of a config.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{ScriptShape, Shape};

/// Where programs come from and how they run. Exactly one of `builtin`, `files`, `scripts`, `c`, `go`, `rust`,
/// `kotlin` and `generate` is set. Paths are relative to the config, and `{package}` in one stands for the unpacked
/// `package`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entry {
    /// Names the one program that the entry makes, or goes before the name of each file that `files` matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,

    /// One of [`crate::BUILTINS`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builtin: Option<String>,
    /// Patterns; each module or script that they match is a program.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The scripts of one JavaScript program, loaded in this order into one global scope.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scripts: Vec<String>,
    /// C sources: a program for each optimisation level.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub c: Option<CBuild>,
    /// The one source file of a Go program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub go: Option<String>,
    /// A Cargo package with one binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rust: Option<RustBuild>,
    /// Patterns of the source files of one Kotlin program.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kotlin: Vec<String>,
    /// Generated modules or scripts: a program for each size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generate: Option<Generate>,
    /// A package to fetch, whose files the other keys reach through `{package}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<Package>,
    /// Packages that `scripts` load by name. The scripts run from copies, in a folder that has these installed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub node_modules: Vec<Package>,

    /// Patterns of program names to keep; all are kept when there is none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// Patterns of program names to leave out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skip: Vec<String>,

    /// The arguments after the program's name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// The folder to run in, in place of that of the program's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// A file to feed to standard input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
    /// A file that holds the right output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_output: Option<String>,
    /// The SHA-256 of the right output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_sha256: Option<String>,
    /// A file that the program writes, to be checked in place of standard output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_file: Option<PathBuf>,
    /// How many times to call a script's global function `benchmark`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<u32>,
    /// Compile the programs without running them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub compile_only: bool,
    /// The programs took no part in tuning, and are reported apart.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub held_out: bool,
    /// The source project, where several programs share one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_base: Option<String>,
    /// An SPDX expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub licence: Option<String>,
}

/// A package pinned by version and by the SHA-256 of its archive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    pub registry: Registry,
    pub name: String,
    pub version: String,
    pub sha256: String,
}

/// The client that fetches a package, from wherever the user has configured it to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Registry {
    Npm,
    Pip,
    Cargo,
    /// conda-forge, through micromamba.
    Conda,
}

/// A C program for clang to build against WASI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CBuild {
    /// Patterns of the files to compile and link.
    pub sources: Vec<String>,
    /// Folders to search for headers.
    #[serde(default)]
    pub include: Vec<String>,
    /// Further arguments to clang.
    #[serde(default)]
    pub flags: Vec<String>,
    /// Optimisation levels, such as `O0`, `O2` or `Os`.
    #[serde(default = "default_levels")]
    pub levels: Vec<String>,
}

fn default_levels() -> Vec<String> {
    vec!["O2".into()]
}

/// A Rust program for Cargo to build. Its `Cargo.lock` pins its dependencies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RustBuild {
    /// The folder that holds `Cargo.toml`.
    pub folder: String,
    #[serde(default = "default_target")]
    pub target: String,
}

fn default_target() -> String {
    "wasm32-wasip1".into()
}

/// One scalable shape at several sizes: that of a module, or else that of a script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Generate {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Shape>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<ScriptShape>,
    pub sizes: Vec<u32>,
}
