//! `Date`, as a clock: it has no calendar, time zones or parsing.

use std::time::{SystemTime, UNIX_EPOCH};

use shoreline_frontend_js::layout::Kind;

use super::Class;
use crate::objects::{Call, Wrapper};
use crate::{JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let class = Class::define(vm, "Date", 7, construct);
    class.constructor.method(vm, "now", 0, |_, _| Ok(now().into()));
    for name in ["getTime", "valueOf"] {
        class.prototype.method(vm, name, 0, |vm, call| call.receiver(vm, time_of(call.this)));
    }
}

pub(super) fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64
}

fn time_of(date: Value) -> Option<Value> {
    date.downcast::<Wrapper>().filter(|date| date.kind() == Kind::Date).map(|date| date.primitive.get())
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let time = match *call.arguments {
        _ if call.new_target.is_undefined() => None,
        [] => Some(now()),
        [time] => time_of(time).unwrap_or(time).as_number(),
        _ => None,
    };
    let time = time.ok_or_else(|| vm.unsupported("`Date` other than as a clock"))?;
    let time = if time.abs() <= 8.64e15 { time.trunc() + 0.0 } else { f64::NAN };
    let prototype = call.instance_prototype(vm)?;
    Ok(vm.wrap(prototype, Kind::Date, time.into()).into())
}
