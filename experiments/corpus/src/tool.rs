//! The outside programs that fetch and build corpora.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use crate::Error;

pub(crate) struct Tool {
    name: &'static str,
    /// The environment variable that may give its path.
    variable: &'static str,
    advice: &'static str,
}

pub(crate) const NPM: Tool = Tool { name: "npm", variable: "SHORELINE_NPM", advice: "needs npm and its registry" };
pub(crate) const PIP: Tool = Tool { name: "pip", variable: "SHORELINE_PIP", advice: "needs pip and its index" };
pub(crate) const MICROMAMBA: Tool =
    Tool { name: "micromamba", variable: "SHORELINE_MICROMAMBA", advice: "needs micromamba and conda-forge" };
pub(crate) const PYTHON: Tool = Tool { name: "python3", variable: "SHORELINE_PYTHON", advice: "needs Python 3" };
pub(crate) const CARGO: Tool =
    Tool { name: "cargo", variable: "SHORELINE_CARGO", advice: "needs Cargo and its registry" };
pub(crate) const CARGO_FOR_WASM: Tool =
    Tool { advice: "needs Rust with the entry's target: `rustup target add` installs it", ..CARGO };
/// Found as Cargo finds it.
pub(crate) const RUSTC: Tool = Tool { name: "rustc", variable: "RUSTC", ..CARGO_FOR_WASM };
pub(crate) const GO: Tool = Tool { name: "go", variable: "SHORELINE_GO", advice: "needs Go 1.21 or later" };
pub(crate) const JAVA: Tool = Tool { name: "java", variable: "SHORELINE_JAVA", advice: "needs Java 17 or later" };
pub(crate) const CLANG: Tool = Tool {
    name: "clang",
    variable: "SHORELINE_CLANG",
    advice: "needs clang for WASI: on Debian 12, install clang lld wasi-libc libclang-rt-14-dev-wasm32",
};

/// How the names begin of the environment variables that would change a module. No tool sees them.
#[rustfmt::skip]
const AMBIENT_SETTINGS: &[&str] = &[
    "CCC_", "CFLAGS", "CLANG_", "COMPILER_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "CPPFLAGS", "CXXFLAGS", "C_INCLUDE_PATH",
    "LDFLAGS", "LIBRARY_PATH", "SOURCE_DATE_EPOCH", "TARGET_CFLAGS", "TARGET_CXXFLAGS",
    "GOCOMPILEDEBUG", "GOEXPERIMENT", "GOFIPS140", "GOFLAGS", "GOWASM",
    "CARGO_BUILD_", "CARGO_ENCODED_RUSTFLAGS", "CARGO_INCREMENTAL", "CARGO_PROFILE_", "CARGO_TARGET_", "CARGO_UNSTABLE_",
    "RUSTC_", "RUSTFLAGS",
];

impl Tool {
    fn path(&self) -> PathBuf {
        let path: PathBuf = env::var_os(self.variable).unwrap_or_else(|| self.name.into()).into();
        // Tools run in other folders.
        if path.components().count() > 1 { std::path::absolute(&path).unwrap_or(path) } else { path }
    }

    /// The file that is run, which may be a script round the tool.
    pub(crate) fn executable(&self) -> Option<PathBuf> {
        let folders = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&folders).map(|folder| folder.join(self.path())).find(|file| file.is_file())
    }

    /// Runs the tool, as `configure` sets it up, to make `subject`. Returns its output, and then its messages.
    pub(crate) fn run(
        &self,
        subject: &str,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<String, Error> {
        let mut command: Command = Command::new(self.path());
        for (name, _) in env::vars_os() {
            if AMBIENT_SETTINGS.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
                command.env_remove(name);
            }
        }
        let (tool, advice) = (self.path().display().to_string(), self.advice);
        match configure(command.stdin(Stdio::null())).output() {
            Err(cause) => Err(Error::MissingTool { tool, subject: subject.into(), cause, advice }),
            Ok(Output { status, stdout, stderr }) if status.success() => {
                Ok(String::from_utf8_lossy(&[stdout, stderr].concat()).into())
            }
            Ok(Output { stderr, .. }) => {
                let output: String = String::from_utf8_lossy(&stderr).trim_end().into();
                Err(Error::ToolFailed { tool, subject: subject.into(), advice, output })
            }
        }
    }
}

pub(crate) fn cargo_home() -> PathBuf {
    env::var_os("CARGO_HOME").map_or_else(|| env::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from)
}
