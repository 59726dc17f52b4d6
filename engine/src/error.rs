//! Everything that can go wrong.

use std::io;

use shoreline_frontend_wasm as frontend;
use shoreline_ir_core::{PipelineError, text};
use shoreline_runtime_wasm as runtime;

use crate::Trap;

/// A failure to configure, compile, link or run. Its message is one line, without the name of any file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The processor lacks instructions that the code would use.
    #[error("unsupported platform: {0}")]
    Platform(String),
    /// An unknown pipeline, switch, pass or value, an order of passes that cannot work, or a name that is taken.
    #[error("{0}")]
    Pipeline(String),
    /// The module is truncated, malformed or ill-typed.
    #[error("invalid module: {0}")]
    Invalid(String),
    /// The module needs a proposal that Shoreline lacks.
    #[error("unsupported feature: {0}")]
    Unsupported(String),
    /// The module is past a size limit.
    #[error("too large: {0}")]
    Limit(String),
    /// An import is missing or has the wrong type.
    #[error("{0}")]
    Link(String),
    /// An export or function is missing, or was given the wrong arguments.
    #[error("{0}")]
    Export(String),
    #[error("trap: {0}")]
    Trap(Trap),
    /// A `.wast` script does not parse.
    #[error("line {line}: {message}")]
    Wast { line: usize, message: String },
    /// The text of an IR is malformed or ill-typed, or is past a limit.
    #[error("line {line}: {message}")]
    Ir { line: usize, message: String },
    /// A script has a syntax error, throws an exception that nothing catches, or leaves the supported subset. Since
    /// scripts load one another, this message does name the file, and the line.
    #[error("{0}")]
    Script(String),
    /// A verifier found a bug in the compiler.
    #[error("internal compiler error: {0}")]
    Verifier(String),
    /// The operating system refused.
    #[error("cannot {action}: {cause}")]
    System { action: String, cause: io::Error },
}

impl From<frontend::Error> for Error {
    fn from(error: frontend::Error) -> Error {
        match error {
            frontend::Error::Invalid(message) => Error::Invalid(message),
            frontend::Error::Unsupported(message) => Error::Unsupported(message),
            frontend::Error::Limit(message) => Error::Limit(message),
        }
    }
}

impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Error {
        match error {
            runtime::Error::Link(message) => Error::Link(message),
            runtime::Error::Export(message) => Error::Export(message),
            runtime::Error::Limit(message) => Error::Limit(message),
            runtime::Error::Trap(trap) => Error::Trap(trap),
            runtime::Error::System { action, source } => Error::System { action, cause: source },
        }
    }
}

impl From<text::Error> for Error {
    fn from(error: text::Error) -> Error {
        match error {
            text::Error::Malformed { line, message } => Error::Ir { line, message },
            text::Error::Verifier(error) => Error::Verifier(error.0),
        }
    }
}

impl From<PipelineError> for Error {
    fn from(error: PipelineError) -> Error {
        Error::Pipeline(error.0)
    }
}
