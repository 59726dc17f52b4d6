//! The top level of files: scripts, CommonJS modules and ECMAScript modules, which load each other as in Node.
//!
//! | Module | Job |
//! |---|---|
//! | `resolution` | From a specifier to a file or a builtin |
//! | `commonjs` | `require`, `module` and `exports` |
//! | `loading` | Reading an ECMAScript module and all that it imports; `import()` and `import.meta` |
//! | `linking` | Finding the variable that each import stands for |
//! | `evaluation` | Running modules in order, through cycles and top-level `await` |
//! | `namespace` | The objects of `import * as` |

mod commonjs;
mod evaluation;
mod linking;
mod loading;
mod namespace;
mod resolution;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use shoreline_frontend_js::bytecode::Template;
use shoreline_frontend_js::{CompileError, Dialect, TopLevel, compile};

pub(super) use self::commonjs::require_for;
use self::loading::{Module, ModuleId};
pub(super) use self::resolution::file_url;
use self::resolution::{Format, Resolver};
use crate::error::{ErrorType, SourceLocation};
use crate::heap::{Stable, Tracer};
use crate::objects::{GlobalCell, Key};
use crate::{Error, JsResult, Thrown, Value, Vm};

/// The part that a file plays in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its declarations are global, and it has no `module`.
    Script,
    /// It is `require.main`, and its declarations are its own, as in Node.
    Main,
    /// It is `require.main`, and its declarations are global, so that the host can call them.
    MainScript,
}

#[derive(Default)]
pub(super) struct Modules {
    resolver: Resolver,
    /// The absolute path of each file that the host has given under a name of its own.
    paths: FxHashMap<String, String>,
    /// `require.cache`, once there is a `require`.
    cache: Option<Value>,
    /// `require.main`.
    main: Option<Value>,
    /// All that has been imported.
    imported: Vec<Module>,
    /// By absolute path, with any query; or by `node:` name.
    by_location: FxHashMap<String, ModuleId>,
    /// How many modules have begun to wait.
    waits: u32,
    /// The exports of each namespace, by the target of its proxy.
    namespaces: FxHashMap<Value, FxHashMap<Key, Stable<GlobalCell>>>,
}

impl Modules {
    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.cache.into_iter().chain(self.main).chain(self.namespaces.keys().copied()));
        self.imported.iter().for_each(|module| module.trace(tracer));
    }

    /// Notes that what the program does may depend on `path`.
    pub(super) fn consult(&self, path: &Path) {
        self.resolver.consult(path);
    }
}

impl Vm {
    /// Every path that the program has read, listed or looked for, in order. One that it listed ends in a slash.
    pub fn paths_consulted(&self) -> Vec<PathBuf> {
        self.realm.modules.resolver.consulted()
    }

    /// The absolute path of the file that errors call `name`.
    pub(super) fn location_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.realm.modules.paths.get(name).map_or(name, String::as_str)
    }

    /// Throws an error that has one of Node's codes.
    pub(super) fn coded_error(&mut self, kind: ErrorType, code: &str, message: &str) -> Thrown {
        let (error, key, code) = (self.new_error(kind, message), self.key("code"), self.new_string(code));
        self.create_property(error, key, code).map_or_else(|thrown| thrown, |()| self.throw(error.into()))
    }

    fn syntax_error_in_file(&mut self, CompileError { file, line, message }: CompileError) -> Thrown {
        let thrown = self.throw_error(ErrorType::Syntax, message);
        self.blame(thrown, SourceLocation { file, line })
    }

    fn read_source(&mut self, file: &str) -> JsResult<String> {
        self.realm.modules.consult(Path::new(file));
        match std::fs::read(file) {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(error) => Err(self.throw_error(ErrorType::Plain, format_args!("Cannot read '{file}': {error}"))),
        }
    }
}

/// Compiles a module of either kind. As in Node, one of no declared format is CommonJS if it can be.
fn compile_module(source: &str, name: &str, format: Format, is_global: bool) -> Result<Arc<Template>, CompileError> {
    let as_commonjs = || compile(source, name, commonjs::top_level(is_global));
    let as_module = || compile(source, name, TopLevel { dialect: Dialect::Module, is_global: true, parameters: &[] });
    match format {
        Format::Module => as_module(),
        Format::Undeclared => as_commonjs()
            .or_else(|first| as_module().map_err(|second| if is_about_modules(&first) { second } else { first })),
        Format::CommonJs | Format::Json => as_commonjs(),
    }
}

fn is_about_modules(error: &CompileError) -> bool {
    ["import", "export", "await"].iter().any(|keyword| error.message.contains(keyword))
}

/// Runs a file that the host has read. For an ECMAScript module, gives the promise of its end.
pub(crate) fn run_file(vm: &mut Vm, source: &str, file: &str, role: Role) -> JsResult {
    let path = std::fs::canonicalize(file).or_else(|_| std::path::absolute(file)).unwrap_or_else(|_| file.into());
    let location: String = path.to_string_lossy().into_owned();
    vm.realm.modules.paths.insert(file.into(), location.clone());
    let format: Format = match role {
        _ if file.ends_with(".mjs") => Format::Module,
        Role::Script => return commonjs::run_script(vm, source, file, &location).map(|_| Value::UNDEFINED),
        Role::Main | Role::MainScript => vm.realm.modules.resolver.format_of(&path),
    };
    let template =
        compile_module(source, file, format, role != Role::Main).map_err(|error| vm.stop(Error::Syntax(error)))?;
    if template.interface.is_none() {
        return commonjs::run_main(vm, &template, &location, role == Role::MainScript).map(|_| Value::UNDEFINED);
    }
    let module: ModuleId = vm.add_module(template, &location, role != Role::Main)?;
    vm.module(module).is_main = role != Role::Script;
    vm.prepare_module(module)?;
    vm.evaluate_module(module).map(Value::from)
}
