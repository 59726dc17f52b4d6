//! `console`.

use std::time::Instant;

use super::inspect::{inspect, inspect_to_depth};
use super::{Methods, Namespace};
use crate::objects::Call;
use crate::{Error, JsResult, Value, Vm};

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Stdout,
    Stderr,
}

const METHODS: Methods = &[
    ("assert", 0, assert),
    ("debug", 0, |vm, call| log(vm, call, Stream::Stdout)),
    ("error", 0, |vm, call| log(vm, call, Stream::Stderr)),
    ("info", 0, |vm, call| log(vm, call, Stream::Stdout)),
    ("log", 0, |vm, call| log(vm, call, Stream::Stdout)),
    ("time", 0, |vm, call| {
        let label = label(vm, call)?;
        vm.realm.timers.entry(label).or_insert_with(Instant::now);
        Ok(Value::UNDEFINED)
    }),
    ("timeEnd", 0, |vm, call| {
        let label = label(vm, call)?;
        match vm.realm.timers.remove(&label).map(|start| start.elapsed()) {
            Some(elapsed) => write(vm, Stream::Stdout, format!("{label}: {elapsed:.3?}\n").as_bytes()),
            None => write(
                vm,
                Stream::Stderr,
                format!("Warning: No such label '{label}' for console.timeEnd()\n").as_bytes(),
            ),
        }
    }),
    ("warn", 0, |vm, call| log(vm, call, Stream::Stderr)),
];

pub(super) fn install(vm: &mut Vm) {
    Namespace::global(vm).child(vm, "console").methods(vm, METHODS);
}

pub(super) fn write(vm: &mut Vm, stream: Stream, bytes: &[u8]) -> JsResult {
    let written = match stream {
        Stream::Stdout => vm.realm.stdout.write_all(bytes),
        Stream::Stderr => vm.realm.stderr.write_all(bytes),
    };
    written.map(|()| Value::UNDEFINED).map_err(|error| vm.stop(Error::Output(error)))
}

fn log(vm: &mut Vm, call: &Call, stream: Stream) -> JsResult {
    let line = format(vm, call.arguments)? + "\n";
    write(vm, stream, line.as_bytes())
}

fn assert(vm: &mut Vm, call: &Call) -> JsResult {
    if call.argument(0).is_truthy() {
        return Ok(Value::UNDEFINED);
    }
    let message = format(vm, call.rest(1))?;
    write(
        vm,
        Stream::Stderr,
        format!("Assertion failed{}{message}\n", if message.is_empty() { "" } else { ": " }).as_bytes(),
    )
}

fn label(vm: &mut Vm, call: &Call) -> JsResult<String> {
    vm.to_text(call.arguments.first().copied().unwrap_or(vm.names().default.raw()))
}

/// Node's `util.format`.
fn format(vm: &mut Vm, arguments: &[Value]) -> JsResult<String> {
    let mut rest = arguments.iter().copied();
    let mut parts = Vec::new();
    if let [template, _, ..] = *arguments
        && template.as_string().is_some()
    {
        rest.next();
        let template = vm.to_text(template)?;
        parts.push(substitute(vm, &template, &mut rest)?);
    }
    for value in rest {
        parts.push(if value.as_string().is_some() { vm.to_text(value)? } else { inspect(vm, value)? });
    }
    Ok(parts.join(" "))
}

fn substitute(vm: &mut Vm, template: &str, values: &mut impl ExactSizeIterator<Item = Value>) -> JsResult<String> {
    let (mut text, mut characters) = (String::new(), template.chars().peekable());
    while let Some(character) = characters.next() {
        let is_code =
            |&code: &char| character == '%' && (code == '%' || "sdifjoOc".contains(code) && values.len() != 0);
        match characters.next_if(is_code) {
            None | Some('%') => text.push(character),
            Some(code) => text += &convert(vm, code, values.next().unwrap_or(Value::UNDEFINED))?,
        }
    }
    Ok(text)
}

fn convert(vm: &mut Vm, code: char, value: Value) -> JsResult<String> {
    let number = match code {
        'c' => return Ok(String::new()),
        'O' => return inspect(vm, value),
        'o' if value.is_object() => return Err(vm.unsupported("`%o` of an object")),
        'o' => return inspect(vm, value),
        'j' => {
            let json = super::json_stringify::stringify(vm, value, Value::UNDEFINED, Value::UNDEFINED)?;
            return vm.to_text(json);
        }
        's' => {
            let converts_itself = |method: Value| method.as_function().is_some_and(|it| it.code().script().is_some());
            let is_text = value.as_string().is_some()
                || value.is_function()
                || value.is_object() && converts_itself(vm.get(value, vm.names().to_string)?);
            return if is_text { vm.to_text(value) } else { inspect_to_depth(vm, value, 0) };
        }
        'd' => vm.to_number(value)?.into(),
        'i' => super::global::parse_int(vm, value, Value::UNDEFINED)?,
        _ => super::global::parse_float(vm, value)?,
    };
    inspect(vm, number)
}
