//! `process` and `performance`.

use std::cell::Cell;
use std::time::Duration;

use shoreline_ir_core::layout::value::to_int32;

use super::console::{Stream, write};
use super::{Namespace, missing};
use crate::objects::{Call, NativeFunction};
use crate::{Error, JsResult, Value, Vm};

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
    // As in WebAssembly's sandbox, a program is given no environment.
    process.child(vm, "env");
    process.method(vm, "exit", 1, |vm, call| {
        if !call.argument(0).is_undefined() {
            set_exit_code(vm, call)?;
        }
        Err(vm.stop(Error::Exit(vm.realm.exit_code)))
    });
    let exit_code = |vm: &mut Vm, _: &Call| {
        Ok(if vm.realm.exit_code == 0 { Value::UNDEFINED } else { Value::int(vm.realm.exit_code) })
    };
    process.accessor(vm, "exitCode", exit_code, Some(set_exit_code));
    let hrtime = process.method(vm, "hrtime", 1, hrtime);
    missing::methods(vm, &Namespace::new(hrtime.object(), "process.hrtime"), "bigint");
    process.method(vm, "uptime", 0, |vm, _| Ok(elapsed(vm).as_secs_f64().into()));

    let streams: [(_, NativeFunction); 2] = [
        ("stdout", |vm, call| write_chunk(vm, call, Stream::Stdout)),
        ("stderr", |vm, call| write_chunk(vm, call, Stream::Stderr)),
    ];
    for (name, write) in streams {
        let stream = process.child(vm, name);
        stream.method(vm, "write", 1, write);
        missing::methods(vm, &stream, "cork end on once uncork");
    }

    global.child(vm, "performance").method(vm, "now", 0, |vm, _| Ok((elapsed(vm).as_secs_f64() * 1e3).into()));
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

fn write_chunk(vm: &mut Vm, call: &Call, stream: Stream) -> JsResult {
    if call.arguments.len() > 1 {
        return Err(vm.unsupported(format_args!("`{}` with an encoding or a callback", call.path())));
    }
    let bytes = match call.argument(0).as_typed_array() {
        Some(view) => view.bytes().iter().map(Cell::get).collect(),
        None if call.argument(0).as_string().is_some() => vm.to_text(call.argument(0))?.into_bytes(),
        None => return Err(vm.type_error("The \"chunk\" argument must be of type string or an instance of Uint8Array")),
    };
    write(vm, stream, &bytes).map(|_| Value::TRUE)
}
