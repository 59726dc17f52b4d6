//! What the library's JavaScript asks of the runtime.

use std::cell::Cell;
use std::io::Read;
use std::time::Duration;

use shoreline_frontend_js::layout::typed_array::Element;

use super::files;
use crate::builtins::console::{self, Stream};
use crate::builtins::{Methods, inspect, modules, process};
use crate::objects::Call;
use crate::{Error, JsResult, Value, Vm};

pub(super) const FUNCTIONS: Methods = &[
    ("unsupported", 1, |vm, call| vm.to_text(call.argument(0)).and_then(|feature| Err(vm.unsupported(feature)))),
    ("kindOf", 1, kind_of),
    ("inspect", 2, |vm, call| {
        inspect::inspect_with(vm, call.argument(0), call.argument(1)).map(|text| vm.new_string(&text))
    }),
    ("format", 0, |vm, call| console::format(vm, call.arguments).map(|text| vm.new_string(&text))),
    ("log", 0, |vm, call| console::log(vm, call.arguments, Stream::Stdout)),
    ("error", 0, |vm, call| console::log(vm, call.arguments, Stream::Stderr)),
    ("indent", 1, |vm, call| {
        vm.realm.console_depth = vm.realm.console_depth.saturating_add_signed(vm.to_number(call.argument(0))? as isize);
        Ok(Value::UNDEFINED)
    }),
    ("write", 2, |vm, call| {
        process::write_chunk(
            vm,
            call.argument(1),
            if call.argument(0) == Value::int(1) { Stream::Stdout } else { Stream::Stderr },
        )
    }),
    ("encodeUtf8", 1, |vm, call| vm.to_text(call.argument(0)).and_then(|text| vm.new_byte_array(text.as_bytes()))),
    ("decodeUtf8", 1, |vm, call| {
        let view = call.argument(0).as_typed_array().ok_or_else(|| vm.not_a(call.argument(0), "typed array"))?;
        vm.check_string_length(view.bytes().len())?;
        Ok(vm.new_string(&String::from_utf8_lossy(&view.bytes().iter().map(Cell::get).collect::<Vec<u8>>())))
    }),
    ("now", 0, |vm, _| Ok(process::milliseconds(vm).into())),
    ("sleepUntil", 1, sleep_until),
    ("takeTasksFrom", 1, |vm, call| {
        vm.jobs.take_tasks_from(call.argument(0));
        Ok(Value::UNDEFINED)
    }),
    ("emitThrough", 1, |vm, call| {
        vm.jobs.emit_through(call.argument(0));
        Ok(Value::UNDEFINED)
    }),
    ("builtinNames", 0, |vm, _| Ok(vm.new_string(&super::builtin_names().collect::<Vec<&str>>().join(" ")))),
    ("requireFor", 1, |vm, call| vm.to_text(call.argument(0)).and_then(|file| modules::require_for(vm, &file))),
    ("fileUrl", 1, |vm, call| vm.to_text(call.argument(0)).map(|path| vm.new_string(&modules::file_url(&path)))),
    ("readInput", 0, |vm, _| {
        let mut bytes: Vec<u8> = Vec::new();
        let read = vm.realm.stdin.by_ref().take(files::MAX_BYTES + 1).read_to_end(&mut bytes);
        read.map_err(|error| vm.file_error(&error, "read", "/dev/stdin"))?;
        vm.new_byte_array(&bytes)
    }),
    ("readFile", 1, files::read_file),
    ("readFolder", 1, files::read_folder),
    ("realPath", 1, files::real_path),
    ("status", 2, files::status),
];

/// The name of an object's kind of cell, which no program can feign.
fn kind_of(vm: &mut Vm, call: &Call) -> JsResult {
    let value: Value = call.argument(0);
    Ok(match value.as_object() {
        None => Value::UNDEFINED,
        Some(_) if vm.is_namespace(value) => vm.new_string("Namespace"),
        Some(_) if value.as_proxy().is_some() => vm.new_string("Proxy"),
        Some(object) => vm.new_string(&format!("{:?}", object.kind())),
    })
}

fn sleep_until(vm: &mut Vm, call: &Call) -> JsResult {
    let left: f64 = vm.to_number(call.argument(0))? - process::milliseconds(vm);
    if let Ok(left) = Duration::try_from_secs_f64(left / 1e3) {
        vm.realm.flush().map_err(|error| vm.stop(Error::Output(error)))?;
        std::thread::sleep(left);
    }
    Ok(Value::UNDEFINED)
}

impl Vm {
    /// A `Uint8Array` with a buffer of its own.
    pub(super) fn new_byte_array(&mut self, bytes: &[u8]) -> JsResult {
        let buffer = self.new_buffer(self.intrinsics().prototypes.array_buffer, bytes.len())?;
        buffer.bytes().iter().zip(bytes).for_each(|(cell, &byte)| cell.set(byte));
        let prototype = self.intrinsics().prototypes.typed_arrays[Element::Uint8 as usize];
        Ok(self.new_view(prototype, Some(Element::Uint8), buffer, 0..bytes.len()).into())
    }
}
