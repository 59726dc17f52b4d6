//! `RegExp.$1` and the other accessors that describe the last successful match.

use std::ops::Range;

use crate::builtins::Namespace;
use crate::objects::{Call, NativeFunction};
use crate::{JsResult, Value, Vm};

/// The number of a group, or one of the three below, and the names of its accessors.
const PARTS: [(i32, &[&str]); 13] = [
    (0, &["lastMatch", "$&"]),
    (LAST_GROUP, &["lastParen", "$+"]),
    (BEFORE, &["leftContext", "$`"]),
    (AFTER, &["rightContext", "$'"]),
    (1, &["$1"]),
    (2, &["$2"]),
    (3, &["$3"]),
    (4, &["$4"]),
    (5, &["$5"]),
    (6, &["$6"]),
    (7, &["$7"]),
    (8, &["$8"]),
    (9, &["$9"]),
];
const LAST_GROUP: i32 = -1;
const BEFORE: i32 = -2;
const AFTER: i32 = -3;

pub(super) fn install(vm: &mut Vm, constructor: &Namespace) {
    let input: NativeFunction = |vm, call| {
        check_receiver(vm, call)?;
        Ok(vm.realm.regexps.input.map_or(vm.names().empty.raw(), Value::from))
    };
    let set_input: NativeFunction = |vm, call| {
        check_receiver(vm, call)?;
        vm.realm.regexps.input = Some(vm.to_flat(call.argument(0))?);
        Ok(Value::UNDEFINED)
    };
    for name in ["input", "$_"] {
        constructor.accessor(vm, name, input, Some(set_input));
    }
    for (number, names) in PARTS {
        names.iter().for_each(|name| constructor.accessor(vm, name, part, None).scope.set(Value::int(number)));
    }
}

fn check_receiver(vm: &mut Vm, call: &Call) -> JsResult<()> {
    call.receiver(vm, (call.this == vm.realm.regexps.constructor).then_some(()))
}

fn part(vm: &mut Vm, call: &Call) -> JsResult {
    check_receiver(vm, call)?;
    let Some((subject, found)) = &vm.realm.regexps.last else { return Ok(vm.names().empty.raw()) };
    let range: Option<Range<usize>> = match call.data().as_int().unwrap_or_default() {
        LAST_GROUP => found.groups().skip(1).last().flatten(),
        BEFORE => Some(0..found.start()),
        AFTER => Some(found.end()..subject.len()),
        number => found.group(number as usize),
    };
    Ok(vm.substring(*subject, range.unwrap_or_default()).into())
}
