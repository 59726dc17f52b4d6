//! Source text to interpreter bytecode: oxc parses, `analysis` places the variables, and `Emitter` does the rest.

mod analysis;
mod calls;
mod classes;
mod control;
mod coroutines;
mod dynamic;
mod emitter;
mod environment;
mod expressions;
mod functions;
mod globals;
mod literals;
pub mod modules;
mod names;
mod nesting;
mod patterns;
mod places;
mod private;
mod redeclarations;
mod resolution;
mod resumption;
mod scopes;
mod statements;
mod variables;

use std::sync::Arc;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;

pub use self::dynamic::{Dynamic, compile_dynamic};
pub use self::environment::Environment;
use crate::bytecode::Template;

/// The grammar of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Script,
    /// The body of a function, so it may `return`.
    CommonJs,
    /// An ECMAScript module: it is strict, and declares no property of the global object.
    Module,
}

/// How a file's top level runs.
#[derive(Clone, Copy, Debug)]
pub struct TopLevel<'p> {
    pub dialect: Dialect,
    /// Whether other files see its declarations.
    pub is_global: bool,
    /// The names, such as `require`, that only this file sees. It is called with their values.
    pub parameters: &'p [&'p str],
}

/// A file that cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: SyntaxError: {message}")]
pub struct CompileError {
    pub file: String,
    pub line: u32,
    pub message: String,
}

/// A file being compiled.
struct Source {
    file: Arc<str>,
    text: Arc<str>,
    line_starts: Vec<u32>,
    /// It is not a file, but a text that the program has made.
    is_dynamic: bool,
}

impl Source {
    fn new(text: &str, file: &str) -> Source {
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        Source { file: file.into(), text: text.into(), line_starts, is_dynamic: false }
    }

    fn line_of(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    fn error(&self, offset: u32, message: impl Into<String>) -> CompileError {
        CompileError { file: self.file.to_string(), line: self.line_of(offset), message: message.into() }
    }
}

type Compiled = Result<Arc<Template>, CompileError>;

/// Compiles a whole file. What is outside the subset becomes [`crate::bytecode::Instruction::Unsupported`].
pub fn compile(text: &str, file: &str, top: TopLevel) -> Result<Arc<Template>, CompileError> {
    let source = Source::new(text, file);
    with_enough_stack(&source, 0, &|| {
        with_program(&source, top.dialect, &[], &|program| {
            let scopes = analysis::analyse(program, top).map_err(|(offset, message)| source.error(offset, message))?;
            emitter::Emitter::new(&source, scopes).program(program, top)
        })
    })
}

/// Runs `compile` here if the `spare` bytes of this stack are ample, and otherwise on a thread of its own.
fn with_enough_stack(source: &Source, spare: usize, compile: &(dyn Fn() -> Compiled + Sync)) -> Compiled {
    let needed = nesting::stack_to_compile(&source.text).map_err(|offset| source.error(offset, nesting::TOO_DEEP))?;
    if spare > (1 << 20) + 2 * needed {
        return compile();
    }
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size((16 << 20) + needed).spawn_scoped(scope, compile);
        let worker = worker.map_err(|error| source.error(0, format!("no memory to parse the file: {error}")))?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Parses `source`, and unless it has an early error, runs `generate` on it. Complaints that start with one of
/// `excused` do not count.
fn with_program(
    source: &Source,
    dialect: Dialect,
    excused: &[&str],
    generate: &dyn Fn(&Program) -> Compiled,
) -> Compiled {
    let counts = |message: &str| !excused.iter().any(|start| message.starts_with(start));
    let allocator = Allocator::default();
    let source_type = match dialect {
        Dialect::Script => SourceType::script(),
        Dialect::CommonJs => SourceType::cjs(),
        Dialect::Module => SourceType::mjs(),
    };
    let allow_return_outside_function = dialect == Dialect::CommonJs;
    let options = ParseOptions { allow_return_outside_function, preserve_parens: false, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, &source.text, source_type).with_options(options).parse();
    let program = &parsed.program;

    let mut diagnostics = parsed.diagnostics;
    let mut redeclarations = redeclarations::Findings::default();
    if !diagnostics.errors().any(|error| counts(&error.message)) {
        nesting::check_depth(program).map_err(|offset| source.error(offset, nesting::TOO_DEEP))?;
        diagnostics = SemanticBuilder::new().with_check_syntax_error(true).build(program).diagnostics;
        if diagnostics.has_errors() {
            redeclarations = redeclarations::find(program);
        }
    }
    for error in diagnostics.errors() {
        let offsets = || error.labels.iter().map(|label| label.offset());
        if counts(&error.message) && !redeclarations.overrules(&error.message, offsets()) {
            return Err(source.error(offsets().max().unwrap_or(0), error.message.to_string()));
        }
    }
    if let Some((offset, message)) = redeclarations.first_clash {
        return Err(source.error(offset, message));
    }
    generate(program)
}
