//! The outside programs that fetch and build corpora.

use std::env;
use std::process::{Command, Stdio};

use crate::Error;

pub(crate) struct Tool {
    name: &'static str,
    /// The environment variable that may give its path.
    variable: &'static str,
    advice: &'static str,
}

pub(crate) const NPM: Tool = Tool { name: "npm", variable: "SHORELINE_NPM", advice: "needs npm and its registry" };
pub(crate) const PIP: Tool = Tool { name: "pip", variable: "SHORELINE_PIP", advice: "needs pip and its index" };
pub(crate) const PYTHON: Tool = Tool { name: "python3", variable: "SHORELINE_PYTHON", advice: "needs Python 3" };
pub(crate) const CARGO: Tool =
    Tool { name: "cargo", variable: "SHORELINE_CARGO", advice: "needs Cargo and its registry" };
pub(crate) const CARGO_FOR_WASM: Tool =
    Tool { advice: "needs Rust with the entry's target: `rustup target add` installs it", ..CARGO };
pub(crate) const GO: Tool = Tool { name: "go", variable: "SHORELINE_GO", advice: "needs Go 1.21 or later" };
pub(crate) const CLANG: Tool = Tool {
    name: "clang",
    variable: "SHORELINE_CLANG",
    advice: "needs clang for WASI: on Debian 12, install clang lld wasi-libc libclang-rt-14-dev-wasm32",
};

impl Tool {
    /// Runs the tool, as `configure` sets it up, to make `subject`.
    pub(crate) fn run(&self, subject: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<(), Error> {
        let path = env::var_os(self.variable).unwrap_or_else(|| self.name.into());
        let (tool, advice) = (path.to_string_lossy().into_owned(), self.advice);
        match configure(Command::new(path).stdin(Stdio::null())).output() {
            Err(cause) => Err(Error::MissingTool { tool, subject: subject.into(), cause, advice }),
            Ok(result) if result.status.success() => Ok(()),
            Ok(result) => {
                let output = String::from_utf8_lossy(&result.stderr).trim_end().into();
                Err(Error::ToolFailed { tool, subject: subject.into(), advice, output })
            }
        }
    }
}
