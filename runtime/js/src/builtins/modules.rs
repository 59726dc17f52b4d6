//! CommonJS modules: `require` of relative files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use shoreline_frontend_js::bytecode::Template;
use shoreline_frontend_js::{SourceKind, compile};

use super::{Namespace, missing};
use crate::error::ErrorType;
use crate::heap::Gc;
use crate::objects::{Attributes, Call, Object, Text};
use crate::{Error, JsResult, Value, Vm};

/// What a module's code sees, in the order of its function's parameters.
const BINDINGS: [&str; 5] = ["exports", "require", "module", "__filename", "__dirname"];

pub(super) fn install(vm: &mut Vm) {
    vm.realm.require = Some(Namespace::global(vm).function(vm, "require", 1, require, false).code());
}

/// Registers a module for `file`, and returns the values of its [`BINDINGS`]. `parent` required it, or is `null`.
fn new_module(vm: &mut Vm, file: &Path, parent: Value) -> JsResult<(Gc<Object>, [Value; 5])> {
    let file = file.canonicalize().or_else(|_| std::path::absolute(file)).unwrap_or_else(|_| file.into());
    let name = vm.new_string(&file.to_string_lossy());
    let folder = vm.new_string(&file.parent().unwrap_or(&file).to_string_lossy());
    let (exports, module) = (vm.new_object().into(), vm.new_object());
    let id = if parent.is_object() { name } else { vm.new_string(".") };
    for (key, value) in [("id", id), ("path", folder), ("exports", exports), ("filename", name), ("parent", parent)] {
        let key = vm.key(key);
        vm.create_property(module, key, value)?;
    }
    vm.realm.modules.insert(file, module);
    let main = *vm.realm.main_module.get_or_insert(module);
    let require = vm.new_closure(vm.realm.require.expect("the library is installed"), module.into());
    let namespace = Namespace::new(require.object(), "require");
    namespace.value(vm, "main", main.into());
    missing::methods(vm, &namespace, "resolve");
    missing::values(vm, &namespace, "cache extensions");
    missing::values(vm, &Namespace::new(module, "module"), "children loaded paths require");
    Ok((module, [exports, require.into(), module.into(), name, folder]))
}

/// Lets a script that runs in the global scope use `require` and `module` too.
pub(crate) fn expose_module(vm: &mut Vm, file: &Path) -> JsResult<()> {
    vm.realm.main_module = None;
    let (_, values) = new_module(vm, file, Value::NULL)?;
    for (name, value) in BINDINGS.into_iter().zip(values) {
        let key = vm.key(name);
        // An earlier script may have taken the name for itself.
        if vm.own_property(vm.global_object(), key).is_none_or(|own| own.attributes == Attributes::HIDDEN) {
            Namespace::global(vm).value(vm, name, value);
        }
    }
    Ok(())
}

/// Runs a module's code, and returns its exports.
pub(crate) fn run_module(vm: &mut Vm, template: &Arc<Template>, file: &Path, parent: Value) -> JsResult {
    let (module, bindings) = new_module(vm, file, parent)?;
    let code = vm.link(template);
    let function = vm.new_closure(code, Value::UNDEFINED);
    vm.call(function.into(), bindings[0], &bindings)
        .inspect_err(|_| vm.realm.modules.retain(|_, known| *known != module))?;
    vm.get(module.into(), vm.names.exports)
}

fn resolve(folder: &Path, request: &str) -> Option<PathBuf> {
    let candidates = ["", ".js", ".json", "/index.js"].map(|ending| folder.join(format!("{request}{ending}")));
    candidates.into_iter().find(|candidate| candidate.is_file())?.canonicalize().ok()
}

fn require(vm: &mut Vm, call: &Call) -> JsResult {
    let (parent, path) = (call.data(), vm.key("path"));
    let folder = vm.get(parent, path)?;
    let (request, folder) = (vm.to_text(call.argument(0))?, vm.to_text(folder)?);
    match request.strip_prefix("node:").unwrap_or(&request) {
        "process" => return Ok(Namespace::global(vm).get(vm, "process")),
        "perf_hooks" => {
            let member = (vm.key("performance"), Namespace::global(vm).get(vm, "performance"));
            return Ok(vm.object_with(&[member]).into());
        }
        name if name.starts_with(['.', '/']) => {}
        _ => return Err(vm.unsupported(format_args!("`require('{request}')`, which is not a relative file"))),
    }
    let Some(file) = resolve(Path::new(&folder), &request) else {
        return Err(vm.throw_error(ErrorType::Plain, format_args!("Cannot find module '{request}'")));
    };
    if let Some(&module) = vm.realm.modules.get(&file) {
        return vm.get(module.into(), vm.names.exports);
    }
    let source = std::fs::read_to_string(&file)
        .map_err(|error| vm.throw_error(ErrorType::Plain, format_args!("Cannot read '{}': {error}", file.display())))?;
    if file.extension().is_some_and(|extension| extension == "json") {
        let data = super::json_parse::parse_chars(vm, Text::from(source.trim_start_matches('\u{FEFF}')).chars())?;
        let (module, _) = new_module(vm, &file, parent)?;
        return vm.set(module.into(), vm.names.exports, data, true).map(|()| data);
    }
    let template = compile(&source, &file.to_string_lossy(), SourceKind::Module);
    let template = template.map_err(|error| vm.stop(Error::Syntax(error)))?;
    run_module(vm, &template, &file, parent)
}
