//! CommonJS modules, and scripts.
//!
//! `require`, `module` and the like are parameters of a file's top level and never globals, so each file sees its own
//! or none, whenever its functions run.

use std::path::Path;
use std::sync::Arc;

use shoreline_frontend_js::bytecode::Template;
use shoreline_frontend_js::{Dialect, TopLevel, compile};

use super::compile_module;
use super::resolution::{Asker, Format, Found};
use crate::builtins::{Namespace, json_parse};
use crate::error::{ErrorType, SourceLocation};
use crate::heap::Gc;
use crate::jobs::Record;
use crate::objects::{Attributes, Call, Key, Object, Text};
use crate::{Error, JsResult, Value, Vm};

/// What a CommonJS module sees, in the order of its function's parameters.
const BINDINGS: [&str; 5] = ["exports", "require", "module", "__filename", "__dirname"];

pub(super) fn top_level(is_global: bool) -> TopLevel<'static> {
    TopLevel { dialect: Dialect::CommonJs, is_global, parameters: &BINDINGS }
}

fn cache(vm: &mut Vm) -> Gc<Object> {
    let cache: Value = vm.realm.modules.cache.unwrap_or_else(|| vm.object_inheriting(None).into());
    vm.realm.modules.cache = Some(cache);
    cache.as_object().expect("it was made an object")
}

fn get(vm: &mut Vm, object: Value, name: &str) -> JsResult {
    let key: Key = vm.key(name);
    vm.get(object, key)
}

fn set(vm: &mut Vm, object: Value, name: &str, value: Value) -> JsResult<()> {
    let key: Key = vm.key(name);
    vm.set(object, key, value, false)
}

/// The `module` of the absolute path `file`. `parent` required it, or is `null`.
fn new_module(vm: &mut Vm, file: &str, parent: Value, is_main: bool) -> Value {
    let name: Value = vm.new_string(file);
    let folder: Value = vm.new_string(&Path::new(file).parent().unwrap_or(Path::new("/")).to_string_lossy());
    let members: [(&str, Value); 7] = [
        ("id", if is_main { vm.new_string(".") } else { name }),
        ("path", folder),
        ("exports", vm.new_object().into()),
        ("filename", name),
        ("loaded", Value::FALSE),
        ("children", vm.new_array(&[]).into()),
        ("paths", vm.new_array(&[]).into()),
    ];
    let members: [(Key, Value); 7] = members.map(|(name, value)| (vm.key(name), value));
    let module = Namespace::new(vm.object_with(&members), "module");
    if is_main {
        vm.realm.modules.main = Some(module.object.into());
    }
    let origin: Value = vm.new_record([name, module.object.into(), Value::UNDEFINED]);
    let function: Value = vm.anonymous_builtin(1, require, origin);
    let namespace = Namespace::new(function.as_object().expect("it is a function"), "require");
    let members: [(&str, Value); 4] = [
        ("resolve", vm.anonymous_builtin(1, resolve, origin)),
        ("main", vm.realm.modules.main.unwrap_or(Value::UNDEFINED)),
        ("extensions", vm.object_inheriting(None).into()),
        ("cache", cache(vm).into()),
    ];
    for (name, value) in members {
        let key: Key = vm.key(name);
        namespace.define(vm, key, value, Attributes::PLAIN);
    }
    module.value(vm, "parent", parent);
    module.value(vm, "require", function);
    module.object.into()
}

/// A `require` that starts from the absolute path `file`.
pub(in crate::builtins) fn require_for(vm: &mut Vm, file: &str) -> JsResult {
    let module: Value = new_module(vm, file, Value::NULL, false);
    get(vm, module, "require")
}

/// Runs the top level of `module`, whose parameters are some of the [`BINDINGS`].
fn run(vm: &mut Vm, template: &Arc<Template>, module: Value, top: TopLevel) -> JsResult<()> {
    let mut values = [Value::UNDEFINED; BINDINGS.len()];
    for (value, &name) in values.iter_mut().zip(top.parameters) {
        *value = match name {
            "module" => module,
            "__filename" => get(vm, module, "filename")?,
            "__dirname" => get(vm, module, "path")?,
            name => get(vm, module, name)?,
        };
    }
    let this: Value = if top.is_global { vm.global_object().into() } else { values[0] };
    let code = vm.link(template);
    let function = vm.new_closure(code, Value::UNDEFINED);
    vm.call(function.into(), this, &values[..top.parameters.len()])?;
    set(vm, module, "loaded", Value::TRUE)
}

pub(super) fn run_script(vm: &mut Vm, source: &str, name: &str, file: &str) -> JsResult<()> {
    // An earlier script may have declared one of these for all to use.
    let mut parameters: Vec<&str> = vec!["require", "__filename", "__dirname"];
    parameters.retain(|name| !vm.has_global(name));
    let top = TopLevel { dialect: Dialect::Script, is_global: true, parameters: &parameters };
    let template = compile(source, name, top).map_err(|error| vm.stop(Error::Syntax(error)))?;
    let module: Value = new_module(vm, file, Value::NULL, false);
    run(vm, &template, module, top)
}

pub(super) fn run_main(vm: &mut Vm, template: &Arc<Template>, file: &str, is_global: bool) -> JsResult<()> {
    let (module, cache) = (new_module(vm, file, Value::NULL, true), cache(vm));
    set(vm, cache.into(), file, module)?;
    run(vm, template, module, top_level(is_global))
}

/// What a call of `require`, or of its `resolve`, asks for.
fn find(vm: &mut Vm, call: &Call) -> JsResult<Found> {
    if call.argument(0).as_string().is_none() {
        return Err(vm.coded_error(
            ErrorType::Type,
            "ERR_INVALID_ARG_TYPE",
            "The \"id\" argument must be of type string",
        ));
    }
    let (from, specifier) = (vm.to_text(Record::fields(call.data())[0])?, vm.to_text(call.argument(0))?);
    vm.find_module(Asker::Require, &from, &specifier)
}

fn resolve(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(match find(vm, call)? {
        Found::Builtin(_) => call.argument(0),
        Found::File { path, .. } => vm.new_string(&path),
    })
}

fn require(vm: &mut Vm, call: &Call) -> JsResult {
    let found: Found = find(vm, call)?;
    exports_of(vm, &found, Record::fields(call.data())[1], None)
}

/// Loads a module for `parent`, unless it has been loaded. Its file may have been `compiled` already.
pub(super) fn exports_of(vm: &mut Vm, found: &Found, parent: Value, compiled: Option<Arc<Template>>) -> JsResult {
    let (file, format) = match found {
        Found::Builtin(name) => return vm.builtin_module(name),
        Found::File { path, format, .. } => (path, *format),
    };
    let cache: Gc<Object> = cache(vm);
    let mut module: Value = get(vm, cache.into(), file)?;
    if module.is_undefined() {
        module = new_module(vm, file, parent, false);
        set(vm, cache.into(), file, module)?;
        if let Err(thrown) = load(vm, module, file, format, compiled) {
            let key: Key = vm.key(file);
            vm.delete_own(cache, key);
            return Err(thrown);
        }
        if let Some(children) = parent.as_object().and_then(|_| get(vm, parent, "children").ok()?.as_dense()) {
            vm.push(children, module)?;
        }
    }
    vm.get(module, vm.names().exports)
}

fn load(vm: &mut Vm, module: Value, file: &str, format: Format, compiled: Option<Arc<Template>>) -> JsResult<()> {
    let exports: Value = if let Some(known) = vm.ecmascript_module_at(file) {
        vm.require_module(known)?
    } else if format == Format::Json {
        let source: String = vm.read_source(file)?;
        let parsed = json_parse::parse_chars(vm, Text::from(source.trim_start_matches('\u{FEFF}')).chars());
        parsed.map_err(|thrown| vm.blame(thrown, SourceLocation { file: file.into(), line: 1 }))?
    } else {
        let template: Arc<Template> = compiled.map_or_else(|| vm.compile_file(file, file, format), Ok)?;
        if template.interface.is_none() {
            return run(vm, &template, module, top_level(false));
        }
        let added = vm.add_module(template, file, false)?;
        vm.require_module(added)?
    };
    set(vm, module, "exports", exports)?;
    set(vm, module, "loaded", Value::TRUE)
}

impl Vm {
    /// Reads and compiles `file`, which errors call `name`.
    pub(super) fn compile_file(&mut self, file: &str, name: &str, format: Format) -> JsResult<Arc<Template>> {
        let source: String = self.read_source(file)?;
        compile_module(&source, name, format, false).map_err(|error| self.syntax_error_in_file(error))
    }
}
