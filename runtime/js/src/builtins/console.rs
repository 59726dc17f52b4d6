//! `console`.

use shoreline_frontend_js::layout::Kind;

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
    ("debug", 0, |vm, call| log(vm, call.arguments, Stream::Stdout)),
    ("error", 0, |vm, call| log(vm, call.arguments, Stream::Stderr)),
    ("info", 0, |vm, call| log(vm, call.arguments, Stream::Stdout)),
    ("log", 0, |vm, call| log(vm, call.arguments, Stream::Stdout)),
    ("warn", 0, |vm, call| log(vm, call.arguments, Stream::Stderr)),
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

pub(super) fn log(vm: &mut Vm, values: &[Value], stream: Stream) -> JsResult {
    let mut text: String = format(vm, values)?;
    if vm.realm.console_depth > 0 {
        let margin: String = "  ".repeat(vm.realm.console_depth);
        text = format!("{margin}{}", text.replace('\n', &format!("\n{margin}")));
    }
    write(vm, stream, (text + "\n").as_bytes())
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

/// Node's `util.format`.
pub(super) fn format(vm: &mut Vm, arguments: &[Value]) -> JsResult<String> {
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
        'o' => return inspect_to_depth(vm, value, 4),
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
        'd' | 'i' if value.as_bigint().is_some() => value,
        'd' | 'i' | 'f' if value.kind() == Some(Kind::Symbol) => Value::NAN,
        'd' => vm.to_number(value)?.into(),
        'i' => super::global::parse_int(vm, value, Value::UNDEFINED)?,
        _ => super::global::parse_float(vm, value)?,
    };
    inspect(vm, number)
}
