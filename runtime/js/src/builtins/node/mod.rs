//! Node's library. Most of it is JavaScript, in `library`, and each file is compiled when a program first uses it.
//!
//! Such a file is a CommonJS module that also sees `binding`: the few functions that it cannot do without.

mod binding;
mod files;

use rustc_hash::FxHashMap;
use shoreline_frontend_js::{Dialect, TopLevel, compile};

pub(super) use self::files::Files;
pub use self::files::Grant;
use super::{Namespace, missing};
use crate::error::ErrorType;
use crate::heap::Tracer;
use crate::jobs::Record;
use crate::objects::{Attributes, Call, Key, Own};
use crate::{Error, JsResult, Value, Vm};

macro_rules! sources {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("library/", $name, ".js")))),*]
    };
}

const SOURCES: &[(&str, &str)] = sources! {
    "assert" "buffer" "events" "fs" "fs/promises" "module" "os" "path" "perf_hooks" "string_decoder" "timers"
    "timers/promises" "tty" "url" "util"
    "internal/call_sites" "internal/clone" "internal/compare" "internal/console" "internal/encodings"
    "internal/event_target" "internal/performance" "internal/process" "internal/support" "internal/text"
};

/// The modules that are a member of another, or without one, a global.
const MEMBERS: &[(&str, Option<&str>, &str)] = &[
    ("assert/strict", Some("assert"), "strict"),
    ("console", None, "console"),
    ("path/posix", Some("path"), "posix"),
    ("process", None, "process"),
    ("util/types", Some("util"), "types"),
];

/// Node's other modules. They can be loaded, and using them stops the program.
const LEFT_OUT: &str = "async_hooks child_process cluster constants crypto dgram diagnostics_channel dns dns/promises \
    domain http http2 https inspector inspector/promises net path/win32 punycode querystring readline \
    readline/promises repl sea sqlite stream stream/consumers stream/promises stream/web test tls trace_events v8 vm \
    wasi worker_threads zlib";

const EMITTER: &str = "addListener emit eventNames listenerCount listeners off on once prependListener \
    prependOnceListener removeAllListeners removeListener setMaxListeners";

/// An object's path, the module that has some of its members, those that are plain functions, and the others.
const LAZY: &[(&str, &str, &str, &str)] = &[
    ("", "timers", "clearImmediate clearInterval clearTimeout setImmediate setInterval setTimeout", ""),
    ("", "buffer", "", "Buffer"),
    ("", "url", "", "URL URLSearchParams"),
    ("", "internal/clone", "structuredClone", ""),
    ("", "internal/event_target", "", "AbortController AbortSignal CustomEvent DOMException Event EventTarget"),
    ("", "internal/text", "atob btoa", "TextDecoder TextEncoder"),
    (
        "console",
        "internal/console",
        "clear count countReset dir dirxml group groupCollapsed groupEnd table time timeEnd timeLog trace",
        "",
    ),
    (
        "performance",
        "internal/performance",
        "clearMarks clearMeasures getEntries getEntriesByName getEntriesByType mark measure",
        "timeOrigin",
    ),
    ("process", "internal/process", EMITTER, ""),
    ("process", "internal/process", "emitWarning", "stdin"),
    ("process.stdout", "internal/process", "emit off on once removeListener", ""),
    ("process.stderr", "internal/process", "emit off on once removeListener", ""),
];

#[derive(Default)]
pub(super) struct Library {
    /// The `module` of each file that has been loaded.
    loaded: FxHashMap<String, Value>,
    binding: Option<Value>,
}

impl Library {
    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.loaded.values().copied().chain(self.binding));
    }
}

pub(super) fn install(vm: &mut Vm) {
    for &(path, module, functions, others) in LAZY {
        let (namespace, module) = (missing::namespace_at(vm, path), vm.new_string(module));
        for name in functions.split_whitespace() {
            namespace.method(vm, name, 0, forward).scope.set(module);
        }
        let data: Value = vm.new_record([module, namespace.object.into(), Value::UNDEFINED]);
        for name in others.split_whitespace() {
            namespace.accessor(vm, name, load_member, Some(take_over)).scope.set(data);
        }
    }
}

/// Calls the function of the same name in the module that the callee remembers.
fn forward(vm: &mut Vm, call: &Call) -> JsResult {
    let module: String = vm.to_text(call.data())?;
    let function: Value = vm.library_member(&module, call.callee.code().name())?;
    vm.call(function, call.this, call.arguments)
}

/// A getter that replaces itself by the member of the same name. It remembers the module and its own holder.
fn load_member(vm: &mut Vm, call: &Call) -> JsResult {
    let ([module, holder, _], code) = (Record::fields(call.data()), call.callee.code());
    let (module, name) = (vm.to_text(module)?, code.name().trim_start_matches("get "));
    let (value, key) = (vm.library_member(&module, name)?, vm.key(name));
    let holder = holder.as_object().expect("it was installed on an object");
    if vm.own_property(holder, key).is_some_and(|own| own.is(Attributes::ACCESSOR) && own.is(Attributes::CONFIGURABLE))
    {
        vm.write_own(holder, key, Own { value, attributes: Attributes::HIDDEN })?;
    }
    Ok(value)
}

/// A program may use the name for a value of its own.
fn take_over(vm: &mut Vm, call: &Call) -> JsResult {
    let (object, key) = (vm.to_object(call.this)?, vm.key(call.callee.code().name().trim_start_matches("set ")));
    vm.write_own(object, key, Own { value: call.argument(0), attributes: Attributes::PLAIN })?;
    Ok(Value::UNDEFINED)
}

/// The names of the modules that a program may load.
pub(super) fn builtin_names() -> impl Iterator<Item = &'static str> {
    let own = SOURCES.iter().map(|&(name, _)| name).filter(|name| !name.starts_with("internal/"));
    own.chain(MEMBERS.iter().map(|&(name, ..)| name)).chain(LEFT_OUT.split_whitespace())
}

impl Vm {
    /// The exports of `node:NAME`.
    pub(super) fn builtin_module(&mut self, name: &str) -> JsResult {
        if !builtin_names().any(|known| known == name) {
            let message: String = format!("No such built-in module: node:{name}");
            return Err(self.coded_error(ErrorType::Plain, "ERR_UNKNOWN_BUILTIN_MODULE", &message));
        }
        match MEMBERS.iter().find(|&&(known, ..)| known == name) {
            Some(&(_, Some(module), member)) => self.library_member(module, member),
            Some(&(_, None, global)) => {
                let key: Key = self.key(global);
                self.get(self.global_object().into(), key)
            }
            None => self.library_module(name),
        }
    }

    pub(super) fn library_member(&mut self, module: &str, name: &str) -> JsResult {
        let (exports, key) = (self.library_module(module)?, self.key(name));
        self.get_keyed(exports, key)
    }

    pub(super) fn call_library(&mut self, module: &str, name: &str, arguments: &[Value]) -> JsResult {
        let function: Value = self.library_member(module, name)?;
        self.call(function, Value::UNDEFINED, arguments)
    }

    fn library_module(&mut self, name: &str) -> JsResult {
        let module: Value = match self.realm.library.loaded.get(name) {
            Some(&module) => module,
            None => self.load_library_module(name).inspect_err(|_| _ = self.realm.library.loaded.remove(name))?,
        };
        self.get_keyed(module, self.names().exports)
    }

    fn load_library_module(&mut self, name: &str) -> JsResult {
        let source: Option<&str> = SOURCES.iter().find(|&&(known, _)| known == name).map(|&(_, source)| source);
        let exports: Value = match source {
            Some(_) => self.new_object().into(),
            None => {
                let path: Value = self.new_string(&format!("node:{name}"));
                self.call_library("internal/support", "placeholder", &[path])?
            }
        };
        let module: Value = self.object_with(&[(self.names().exports, exports)]).into();
        self.realm.library.loaded.insert(name.into(), module);
        let Some(source) = source else { return Ok(module) };

        let top = TopLevel {
            dialect: Dialect::CommonJs,
            is_global: false,
            parameters: &["exports", "require", "module", "binding"],
        };
        let template =
            compile(source, &format!("node:{name}"), top).map_err(|error| self.stop(Error::Syntax(error)))?;
        let require = |vm: &mut Vm, call: &Call| vm.to_text(call.argument(0)).and_then(|name| vm.library_module(&name));
        let require: Value = self.anonymous_builtin(1, require, Value::UNDEFINED);
        let binding: Value = self.realm.library.binding.unwrap_or_else(|| {
            let binding = Namespace::new(self.new_object(), "binding");
            binding.methods(self, binding::FUNCTIONS);
            binding.object.into()
        });
        self.realm.library.binding = Some(binding);
        let code = self.link(&template);
        let function = self.new_closure(code, Value::UNDEFINED);
        self.call(function.into(), Value::UNDEFINED, &[exports, require, module, binding]).map(|_| module)
    }
}
