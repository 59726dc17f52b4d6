//! What Node has and the subset lacks. Each is a placeholder that stops the program with its name when it is used.
//!
//! A missing function is still a function, so a program that only tests for one takes the path that it takes in Node.

use super::{Class, Namespace};
use crate::objects::{Attributes, Call, Own};
use crate::{JsResult, Value, Vm};

/// Constructors, with their static methods.
const CLASSES: &[(&str, &str)] = &[
    ("AbortController", ""),
    ("Blob", ""),
    ("Buffer", "alloc allocUnsafe byteLength compare concat from isBuffer"),
    ("Event", ""),
    ("EventTarget", ""),
    ("MessageChannel", ""),
    ("TextDecoder", ""),
    ("TextEncoder", ""),
    ("URL", ""),
    ("URLSearchParams", ""),
];

/// An object's path, the methods that it lacks, and the other properties that it lacks.
const MEMBERS: &[(&str, &str, &str)] = &[
    (
        "",
        "atob btoa clearImmediate clearInterval clearTimeout fetch setImmediate setInterval \
         setTimeout structuredClone",
        "crypto",
    ),
    ("console", "clear count countReset dir dirxml group groupCollapsed groupEnd table timeLog trace", ""),
    ("performance", "clearMarks clearMeasures getEntries getEntriesByName mark measure timerify", "timeOrigin"),
    (
        "process",
        "abort chdir cpuUsage cwd emit emitWarning kill memoryUsage nextTick off on once resourceUsage",
        "arch argv0 execArgv execPath pid platform release stdin title version versions",
    ),
];

pub(super) fn install(vm: &mut Vm) {
    for &(name, statics) in CLASSES {
        let class = Class::define(vm, name, 0, refuse);
        methods(vm, &class.constructor, statics);
    }
    for &(path, functions, others) in MEMBERS {
        let mut namespace = Namespace::global(vm);
        for name in path.split_terminator('.') {
            let object = namespace.get(vm, name).as_object().expect("the table names objects");
            namespace = Namespace::new(object, &namespace.path_of(name));
        }
        methods(vm, &namespace, functions);
        values(vm, &namespace, others);
    }
}

pub(super) fn methods(vm: &mut Vm, namespace: &Namespace, names: &str) {
    for name in names.split_whitespace() {
        namespace.method(vm, name, 0, refuse);
    }
}

pub(super) fn values(vm: &mut Vm, namespace: &Namespace, names: &str) {
    for name in names.split_whitespace() {
        namespace.accessor(vm, name, refuse, Some(take_over));
    }
}

fn refuse(vm: &mut Vm, call: &Call) -> JsResult {
    Err(vm.unsupported(format_args!("`{}`", call.path())))
}

/// A program may use the name for a value of its own.
fn take_over(vm: &mut Vm, call: &Call) -> JsResult {
    let (object, key) = (vm.to_object(call.this)?, vm.key(call.callee.code().name().trim_start_matches("set ")));
    vm.write_own(object, key, Own { value: call.argument(0), attributes: Attributes::PLAIN })?;
    Ok(Value::UNDEFINED)
}
