//! The top level of files: scripts, the main file, and the CommonJS modules that `require` finds.
//!
//! `require`, `module` and the like are parameters of a file's top level and never globals, so each file sees its own
//! or none, whenever its functions run.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use shoreline_frontend_js::{Dialect, TopLevel, compile};

use super::{Namespace, missing};
use crate::error::ErrorType;
use crate::heap::{Gc, Stable, Tracer};
use crate::objects::{Call, Code, Object, Text};
use crate::{Error, JsResult, Value, Vm};

/// What a CommonJS module sees, in the order of its function's parameters.
const BINDINGS: [&str; 5] = ["exports", "require", "module", "__filename", "__dirname"];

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
    require: Option<Stable<Code>>,
    loaded: FxHashMap<PathBuf, Gc<Object>>,
    main: Option<Gc<Object>>,
    consulted: IndexSet<PathBuf>,
}

impl Modules {
    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.loaded.values().copied().chain(self.main).map(Gc::value));
    }
}

impl Vm {
    /// Every path that `require` has read or looked for, in order.
    pub fn paths_consulted(&self) -> Vec<PathBuf> {
        self.realm.modules.consulted.iter().cloned().collect()
    }
}

pub(super) fn install(vm: &mut Vm) {
    vm.realm.modules.require = Some(Namespace::global(vm).function(vm, "require", 1, require, false).code());
}

/// The `module` of the absolute path `file`. `parent` required it, or is `null`.
fn new_module(vm: &mut Vm, file: &Path, parent: Value) -> JsResult<Gc<Object>> {
    let name = vm.new_string(&file.to_string_lossy());
    let folder = vm.new_string(&file.parent().unwrap_or(file).to_string_lossy());
    let (exports, module) = (vm.new_object().into(), vm.new_object());
    let id = if parent.is_object() { name } else { vm.new_string(".") };
    for (key, value) in [("id", id), ("path", folder), ("exports", exports), ("filename", name), ("parent", parent)] {
        let key = vm.key(key);
        vm.create_property(module, key, value)?;
    }
    missing::values(vm, &Namespace::new(module, "module"), "children loaded paths require");
    Ok(module)
}

/// The value of one of the [`BINDINGS`].
fn binding(vm: &mut Vm, module: Gc<Object>, name: &str) -> Value {
    let properties = Namespace::new(module, "module");
    match name {
        "module" => module.into(),
        "__filename" => properties.get(vm, "filename"),
        "__dirname" => properties.get(vm, "path"),
        "require" => {
            let require = vm.new_closure(vm.realm.modules.require.expect("the library is installed"), module.into());
            let namespace = Namespace::new(require.object(), "require");
            namespace.value(vm, "main", vm.realm.modules.main.map_or(Value::UNDEFINED, Gc::value));
            missing::methods(vm, &namespace, "resolve");
            missing::values(vm, &namespace, "cache extensions");
            require.into()
        }
        name => properties.get(vm, name),
    }
}

/// As in Node, only the ending `.mjs`, in lower case, makes an ECMAScript module.
fn form_of<'p>(file: &str, otherwise: TopLevel<'p>) -> TopLevel<'p> {
    if file.ends_with(".mjs") { TopLevel { dialect: Dialect::Module, parameters: &[], ..otherwise } } else { otherwise }
}

/// Compiles and runs the top level of `module`. `file` names it in errors.
fn evaluate(vm: &mut Vm, source: &str, file: &str, top: TopLevel, module: Gc<Object>) -> JsResult {
    let template = compile(source, file, top).map_err(|error| vm.stop(Error::Syntax(error)))?;
    let mut values = [Value::UNDEFINED; BINDINGS.len()];
    for (value, name) in values.iter_mut().zip(top.parameters) {
        *value = binding(vm, module, name);
    }
    let this = match top.dialect {
        Dialect::Module => Value::UNDEFINED,
        _ if top.is_global => vm.global_object().into(),
        _ => binding(vm, module, "exports"),
    };
    let code = vm.link(&template);
    let function = vm.new_closure(code, Value::UNDEFINED);
    vm.call(function.into(), this, &values[..top.parameters.len()])
}

/// Runs a file that the host has read.
pub(crate) fn run_file(vm: &mut Vm, source: &str, file: &str, role: Role) -> JsResult {
    let path = std::fs::canonicalize(file).or_else(|_| std::path::absolute(file)).unwrap_or_else(|_| file.into());
    let module = new_module(vm, &path, Value::NULL)?;
    if role == Role::Script {
        // An earlier script may have declared one of these for all to use.
        let mut parameters = vec!["require", "__filename", "__dirname"];
        parameters.retain(|name| !vm.has_global(name));
        let top = TopLevel { dialect: Dialect::Script, is_global: true, parameters: &parameters };
        return evaluate(vm, source, file, form_of(file, top), module);
    }
    vm.realm.modules.loaded.insert(path, module);
    vm.realm.modules.main = Some(module);
    let top = TopLevel { dialect: Dialect::CommonJs, is_global: role == Role::MainScript, parameters: &BINDINGS };
    evaluate(vm, source, file, form_of(file, top), module)
}

fn resolve(folder: &Path, request: &str, consulted: &mut IndexSet<PathBuf>) -> Option<PathBuf> {
    let mut candidates = ["", ".js", ".json", "/index.js"]
        .into_iter()
        .filter_map(|ending| std::path::absolute(folder.join(format!("{request}{ending}"))).ok());
    let found = candidates.find(|candidate| {
        consulted.insert(candidate.clone());
        candidate.is_file()
    });
    let file = found?.canonicalize().ok()?;
    consulted.insert(file.clone());
    Some(file)
}

fn require(vm: &mut Vm, call: &Call) -> JsResult {
    let (parent, path) = (call.data(), vm.key("path"));
    let folder = vm.get(parent, path)?;
    let (request, folder) = (vm.to_text(call.argument(0))?, vm.to_text(folder)?);
    match request.strip_prefix("node:").unwrap_or(&request) {
        "process" => return global_property(vm, "process"),
        "perf_hooks" => {
            let member = (vm.key("performance"), global_property(vm, "performance")?);
            return Ok(vm.object_with(&[member]).into());
        }
        name if name.starts_with(['.', '/']) => {}
        _ => return Err(vm.unsupported(format_args!("`require('{request}')`, which is not a relative file"))),
    }
    let Some(file) = resolve(Path::new(&folder), &request, &mut vm.realm.modules.consulted) else {
        return Err(vm.throw_error(ErrorType::Plain, format_args!("Cannot find module '{request}'")));
    };
    let module = match vm.realm.modules.loaded.get(&file) {
        Some(&module) => module,
        None => load(vm, &file, parent).inspect_err(|_| _ = vm.realm.modules.loaded.remove(&file))?,
    };
    vm.get(module.into(), vm.names().exports)
}

fn global_property(vm: &mut Vm, name: &str) -> JsResult {
    let key = vm.key(name);
    vm.get(vm.global_object().into(), key)
}

fn load(vm: &mut Vm, file: &Path, parent: Value) -> JsResult<Gc<Object>> {
    let name = file.to_string_lossy();
    let bytes = std::fs::read(file)
        .map_err(|error| vm.throw_error(ErrorType::Plain, format_args!("Cannot read '{name}': {error}")))?;
    let source = String::from_utf8_lossy(&bytes);
    let module = new_module(vm, file, parent)?;
    vm.realm.modules.loaded.insert(file.into(), module);
    if name.ends_with(".json") {
        let data = super::json_parse::parse_chars(vm, Text::from(source.trim_start_matches('\u{FEFF}')).chars())?;
        vm.set(module.into(), vm.names().exports, data, true)?;
    } else {
        let top = TopLevel { dialect: Dialect::CommonJs, is_global: false, parameters: &BINDINGS };
        evaluate(vm, &source, &name, form_of(&name, top), module)?;
    }
    Ok(module)
}
