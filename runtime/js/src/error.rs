//! Exceptions, which a program may catch, and the reasons to stop it, which it may not.

use std::fmt::Display;

use shoreline_frontend_js::CompileError;
use shoreline_frontend_js::bytecode::Pc;
use shoreline_frontend_js::feedback::FunctionId;
use shoreline_runtime_code::machine::stack_pointer;

use crate::call_stack::Site;
use crate::heap::Tracer;
use crate::{Value, Vm};

/// Proof that the machine holds an exception, or a reason to stop.
#[derive(Clone, Copy, Debug)]
pub struct Thrown(pub(crate) ());

pub type JsResult<T = Value> = Result<T, Thrown>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
}

fn prefix(location: &Option<SourceLocation>) -> String {
    location.as_ref().map_or(String::new(), |location| format!("{}:{}: ", location.file, location.line))
}

/// Why a program did not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Syntax(#[from] CompileError),
    #[error("{}Uncaught {exception}", prefix(location))]
    Uncaught { location: Option<SourceLocation>, exception: String },
    #[error("{}outside the supported subset of JavaScript: {feature}", prefix(location))]
    Unsupported { location: Option<SourceLocation>, feature: String },
    #[error("{}the JavaScript heap is out of memory", prefix(location))]
    OutOfMemory { location: Option<SourceLocation> },
    #[error("{0} never settles: nothing is left to run")]
    Unsettled(String),
    /// The program called `process.exit`, which is a failure only if the code says so.
    #[error("the program exited with code {0}")]
    Exit(i32),
    #[error("internal compiler error: {0}")]
    Compiler(String),
    #[error("cannot open the folder {}: {}", .0.display(), .1)]
    Folder(std::path::PathBuf, std::io::Error),
    #[error("cannot write the program's output: {0}")]
    Output(std::io::Error),
    #[error("cannot reserve address space for the JavaScript heap: {0}")]
    Reserve(std::io::Error),
}

/// The standard kinds of error object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorType {
    Plain,
    Range,
    Reference,
    Syntax,
    Type,
    Uri,
}

/// The value being thrown, which is kept in the context.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Exception(Value);

impl Exception {
    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        tracer.value(self.0);
    }
}

/// What the machine knows of an exception besides its value.
#[derive(Default)]
pub(crate) struct Unwinding {
    /// Set if the program is being stopped.
    stop: Option<Error>,
    /// The innermost instruction through which the exception has passed.
    site: Option<Site>,
    /// An object that is thrown again, as after `finally`, keeps its site.
    last_caught: Value,
    last_site: Option<Site>,
    /// An exception that is about a line which never ran, such as one with a syntax error.
    blamed: Option<(Value, SourceLocation)>,
}

impl Unwinding {
    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        tracer.value(self.last_caught);
        tracer.values(self.blamed.as_ref().map(|&(exception, _)| exception));
    }
}

impl Vm {
    pub(crate) fn throw(&mut self, exception: Value) -> Thrown {
        let unwinding = &mut self.unwinding;
        unwinding.site = unwinding.last_site.filter(|_| exception == unwinding.last_caught && exception.is_object());
        self.context.exception.0 = exception;
        Thrown(())
    }

    #[cold]
    pub(crate) fn throw_error(&mut self, kind: ErrorType, message: impl Display) -> Thrown {
        let error = self.new_error(kind, &message.to_string());
        self.throw(error.into())
    }

    pub(crate) fn type_error(&mut self, message: impl Display) -> Thrown {
        self.throw_error(ErrorType::Type, message)
    }

    pub(crate) fn range_error(&mut self, message: impl Display) -> Thrown {
        self.throw_error(ErrorType::Range, message)
    }

    pub(crate) fn uninitialized_error(&mut self, name: impl Display) -> Thrown {
        self.throw_error(ErrorType::Reference, format_args!("Cannot access '{name}' before initialization"))
    }

    /// Ends the program: no handler runs.
    #[cold]
    pub(crate) fn stop(&mut self, reason: Error) -> Thrown {
        self.unwinding.stop = Some(reason);
        self.throw(Value::UNDEFINED)
    }

    pub(crate) fn unsupported(&mut self, feature: impl Display) -> Thrown {
        self.stop(Error::Unsupported { location: None, feature: feature.to_string() })
    }

    /// Notes that the exception passes through the instruction `pc` of `function`.
    pub(crate) fn note_throw_site(&mut self, function: FunctionId, pc: Pc) {
        let site = Site { function, pc };
        if self.unwinding.site.is_none() && self.is_in_program(site) {
            self.unwinding.site = Some(site);
        }
    }

    /// Has the exception reported at `location` if nothing catches it, unless it has a place already.
    pub(crate) fn blame(&mut self, thrown: Thrown, location: SourceLocation) -> Thrown {
        let exception: Value = self.context.exception.0;
        if self.unwinding.blamed.as_ref().is_none_or(|&(known, _)| known != exception) {
            self.unwinding.blamed = Some((exception, location));
        }
        thrown
    }

    /// Throws again what was first thrown at `origin`.
    pub(crate) fn throw_from(&mut self, exception: Value, origin: Option<Site>) -> Thrown {
        let thrown = self.throw(exception);
        self.unwinding.site = origin;
        thrown
    }

    /// Where `exception` was thrown, if it is the last that was caught.
    pub(crate) fn origin_of(&self, exception: Value) -> Option<Site> {
        self.unwinding.last_site.filter(|_| exception == self.unwinding.last_caught)
    }

    /// Takes `exception` for the last that was caught.
    pub(crate) fn remember_origin(&mut self, exception: Value, origin: Option<Site>) {
        self.unwinding.last_caught = exception;
        self.unwinding.last_site = origin;
    }

    /// A primitive that the program now gives may equal the last that was caught, and yet have nothing to do with it.
    pub(crate) fn forget_origin_of_primitive(&mut self) {
        if !self.unwinding.last_caught.is_object() && self.current_site().is_some() {
            self.unwinding.last_site = None;
        }
    }

    /// Takes the exception for a handler, unless the program is being stopped.
    pub(crate) fn catch(&mut self, thrown: Thrown) -> JsResult {
        if self.unwinding.stop.is_some() {
            return Err(thrown);
        }
        self.unwinding.last_caught = self.context.exception.0;
        self.unwinding.last_site = self.unwinding.site;
        Ok(std::mem::replace(&mut self.context.exception.0, Value::UNDEFINED))
    }

    /// Every recursion that a program can drive, through JavaScript or through Rust, passes here.
    #[inline(always)]
    pub(crate) fn check_stack(&mut self) -> JsResult<()> {
        if stack_pointer() < self.context.stack_limit() { Err(self.stack_overflow()) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn stack_overflow(&mut self) -> Thrown {
        self.range_error("Maximum call stack size exceeded")
    }

    /// Allocation never fails; instead this is called wherever much may be allocated, and when a budget runs out.
    pub(crate) fn check_memory(&mut self) -> JsResult<()> {
        if self.heap.is_exhausted() { Err(self.stop(Error::OutOfMemory { location: None })) } else { Ok(()) }
    }

    pub(crate) fn request_memory_check(&mut self) {
        self.objects.codes().filter_map(|code| code.script()).for_each(|script| script.budget.set(0));
    }

    /// The error for an exception that has left the last frame.
    pub(crate) fn finish_unwinding(&mut self, thrown: Thrown) -> Error {
        let site = self.unwinding.site.map(|site| {
            let template = self.template_at(site);
            SourceLocation { file: template.file.to_string(), line: template.line_at(site.pc) }
        });
        let blamed = self.unwinding.blamed.take().filter(|&(exception, _)| exception == self.context.exception.0);
        let site = blamed.map(|(_, location)| location).or(site);
        let Ok(exception) = self.catch(thrown) else {
            let mut reason = self.unwinding.stop.take().expect("only a stop cannot be caught");
            if let Error::Unsupported { location, .. } | Error::OutOfMemory { location } = &mut reason {
                *location = location.take().or(site);
            }
            return reason;
        };
        let text = self.describe_exception(exception).unwrap_or_else(|_| self.describe(exception));
        self.unwinding.stop = None;
        Error::Uncaught { location: site, exception: text }
    }
}
