//! `process` and `performance`.

use std::cell::Cell;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use shoreline_ir_core::layout::value::to_int32;

use super::console::{Stream, write};
use super::{Methods, Namespace, missing};
use crate::objects::{Attributes, Call, Key, NativeFunction};
use crate::{Error, JsResult, Value, Vm};

/// The release of Node whose behaviour is followed, which libraries ask for.
const NODE_VERSION: &str = "22.12.0";

const METHODS: Methods = &[
    ("cwd", 0, |vm, _| Ok(vm.new_string(&vm.realm.files.working_folder.display().to_string()))),
    ("nextTick", 1, |vm, call| {
        call.function(vm, 0)?;
        let tick = vm.new_array(call.arguments);
        vm.jobs.enqueue_tick(tick.into());
        Ok(Value::UNDEFINED)
    }),
    ("getBuiltinModule", 1, |vm, call| {
        let name: String = vm.to_text(call.argument(0))?;
        let name: &str = name.strip_prefix("node:").unwrap_or(&name);
        if super::node::builtin_names().any(|known| known == name) {
            vm.builtin_module(name)
        } else {
            Ok(Value::UNDEFINED)
        }
    }),
    ("memoryUsage", 0, |vm, _| {
        let heap = vm.heap_statistics();
        let [peak, live, none] = [heap.peak_bytes, heap.live_bytes, 0].map(Value::from);
        Ok(record(
            vm,
            [("rss", peak), ("heapTotal", peak), ("heapUsed", live), ("external", none), ("arrayBuffers", none)],
        ))
    }),
    // The kernel's share counts as the program's own.
    ("cpuUsage", 1, |vm, call| {
        let (time, key) = (clock_gettime(ClockId::ProcessCPUTime), vm.key("user"));
        let earlier: Value = if call.argument(0).is_object() { vm.get(call.argument(0), key)? } else { Value::int(0) };
        let used: f64 = (time.tv_sec * 1_000_000 + time.tv_nsec / 1_000) as f64 - vm.to_number(earlier)?;
        Ok(record(vm, [("user", used.into()), ("system", Value::int(0))]))
    }),
];

fn record<const N: usize>(vm: &mut Vm, members: [(&str, Value); N]) -> Value {
    let members: [(Key, Value); N] = members.map(|(name, value)| (vm.key(name), value));
    vm.object_with(&members).into()
}

pub(super) fn install(vm: &mut Vm) {
    let global = Namespace::global(vm);
    let process = global.child(vm, "process");
    process.tag(vm, "process");
    let arguments = vm.new_array(&[]);
    for argument in ["shore".to_owned()].into_iter().chain(vm.realm.arguments.clone()) {
        let argument = vm.new_string(&argument);
        vm.push(arguments, argument).expect("a command line is short");
    }
    process.value(vm, "argv", arguments.into());
    // As in WebAssembly's sandbox, a program inherits no environment.
    let environment = process.child(vm, "env");
    for (name, value) in vm.realm.environment.clone() {
        let (key, value) = (vm.key(&name), vm.new_string(&value));
        environment.define(vm, key, value, Attributes::PLAIN);
    }
    let version: String = format!("v{NODE_VERSION}");
    let facts = [("arch", "x64"), ("platform", "linux"), ("version", &version)];
    for (name, text) in facts.into_iter().chain(["argv0", "execPath", "title"].map(|name| (name, "shore"))) {
        let text: Value = vm.new_string(text);
        process.value(vm, name, text);
    }
    for (name, member, text) in [("versions", "node", NODE_VERSION), ("release", "name", "node")] {
        let text: Value = vm.new_string(text);
        let object: Value = record(vm, [(member, text)]);
        process.value(vm, name, object);
    }
    let no_options = vm.new_array(&[]);
    process.value(vm, "execArgv", no_options.into());
    process.value(vm, "pid", Value::int(1));
    process.child(vm, "features");
    process.methods(vm, METHODS);
    process.method(vm, "exit", 1, |vm, call| {
        if !call.argument(0).is_undefined() {
            set_exit_code(vm, call)?;
        }
        vm.emit_exit()?;
        Err(vm.stop(Error::Exit(vm.realm.exit_code)))
    });
    let exit_code = |vm: &mut Vm, _: &Call| {
        Ok(if vm.realm.exit_code == 0 { Value::UNDEFINED } else { Value::int(vm.realm.exit_code) })
    };
    process.accessor(vm, "exitCode", exit_code, Some(set_exit_code));
    let hrtime = process.method(vm, "hrtime", 1, hrtime);
    Namespace::new(hrtime.object(), "process.hrtime")
        .method(vm, "bigint", 0, |vm, _| vm.new_bigint(&elapsed(vm).as_nanos().into()));
    process.method(vm, "uptime", 0, |vm, _| Ok(elapsed(vm).as_secs_f64().into()));

    let streams: [(_, NativeFunction); 2] = [
        ("stdout", |vm, call| write_to(vm, call, Stream::Stdout)),
        ("stderr", |vm, call| write_to(vm, call, Stream::Stderr)),
    ];
    for ((name, write), descriptor) in streams.into_iter().zip(1..) {
        let stream = process.child(vm, name);
        stream.method(vm, "write", 1, write);
        stream.value(vm, "fd", Value::int(descriptor));
        missing::methods(vm, &stream, "cork end uncork");
    }

    global.child(vm, "performance").method(vm, "now", 0, |vm, _| Ok(milliseconds(vm).into()));
}

pub(super) fn milliseconds(vm: &Vm) -> f64 {
    elapsed(vm).as_secs_f64() * 1e3
}

fn elapsed(vm: &Vm) -> Duration {
    vm.realm.started.elapsed()
}

fn set_exit_code(vm: &mut Vm, call: &Call) -> JsResult {
    vm.realm.exit_code = to_int32(vm.to_number(call.argument(0))?);
    Ok(Value::UNDEFINED)
}

/// Seconds and nanoseconds, since the start or since the time given.
fn hrtime(vm: &mut Vm, call: &Call) -> JsResult {
    let mut nanoseconds = elapsed(vm).as_nanos() as f64;
    if !call.argument(0).is_undefined() {
        for (index, scale) in [1e9, 1.0].into_iter().enumerate() {
            let part = vm.get_index(call.argument(0), index)?;
            nanoseconds -= vm.to_number(part)? * scale;
        }
    }
    Ok(vm.new_array(&[nanoseconds.div_euclid(1e9).into(), nanoseconds.rem_euclid(1e9).into()]).into())
}

/// A stream's `write(chunk, encoding, callback)`, of which the last two are optional.
fn write_to(vm: &mut Vm, call: &Call, stream: Stream) -> JsResult {
    let mut chunk: Value = call.argument(0);
    if chunk.as_string().is_some() && call.argument(1).as_string().is_some() {
        chunk = vm.call_library("buffer", "Buffer", &call.arguments[..2])?;
    }
    write_chunk(vm, chunk, stream)?;
    if let Some(&callback) = call.rest(1).iter().find(|argument| argument.is_function()) {
        let tick = vm.new_array(&[callback]);
        vm.jobs.enqueue_tick(tick.into());
    }
    Ok(Value::TRUE)
}

pub(super) fn write_chunk(vm: &mut Vm, chunk: Value, stream: Stream) -> JsResult {
    let bytes: Vec<u8> = match chunk.as_typed_array() {
        Some(view) => view.bytes().iter().map(Cell::get).collect(),
        None if chunk.as_string().is_some() => vm.to_text(chunk)?.into_bytes(),
        None => return Err(vm.type_error("The \"chunk\" argument must be of type string or an instance of Uint8Array")),
    };
    write(vm, stream, &bytes)
}
