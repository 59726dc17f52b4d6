//! What Node has and the subset lacks. Each is a placeholder that stops the program with its name when it is used.
//!
//! A missing function is still a function, so a program that only tests for one takes the path that it takes in Node.

use super::{Class, Namespace};
use crate::objects::Call;
use crate::{JsResult, Vm};

const CLASSES: &str = "Blob MessageChannel ReadableStream TransformStream WritableStream";

/// An object's path, and the methods that it lacks.
const METHODS: &[(&str, &str)] =
    &[("", "fetch"), ("performance", "timerify"), ("process", "abort chdir kill resourceUsage umask")];

pub(super) fn install(vm: &mut Vm) {
    for name in CLASSES.split_whitespace() {
        Class::define(vm, name, 0, refuse);
    }
    for &(path, functions) in METHODS {
        let namespace = namespace_at(vm, path);
        methods(vm, &namespace, functions);
    }
}

/// The installed object that a program finds at `path`.
pub(super) fn namespace_at(vm: &mut Vm, path: &str) -> Namespace {
    path.split_terminator('.').fold(Namespace::global(vm), |outer, name| {
        let object = outer.get(vm, name).as_object().expect("the path names objects");
        Namespace::new(object, &outer.path_of(name))
    })
}

pub(super) fn methods(vm: &mut Vm, namespace: &Namespace, names: &str) {
    for name in names.split_whitespace() {
        namespace.method(vm, name, 0, refuse);
    }
}

fn refuse(vm: &mut Vm, call: &Call) -> JsResult {
    Err(vm.unsupported(format_args!("`{}`", call.path())))
}
