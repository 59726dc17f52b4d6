//! `Date`. The local zone is UTC, so that a program does the same on every machine.

mod calendar;
mod format;
mod parse;

use std::time::{SystemTime, UNIX_EPOCH};

use shoreline_frontend_js::layout::Kind;

use self::calendar::{Fields, clip, join, split, weekday};
use super::string_unicode::require_default_locale;
use super::{Class, Methods};
use crate::heap::Gc;
use crate::objects::{Attributes, Call, Wrapper};
use crate::operations::Hint;
use crate::{JsResult, Value, Vm};

/// Each of the [`Fields`] as the methods name it, and how many fields from it on its setter takes.
const FIELDS: [(&str, u16); 7] =
    [("FullYear", 3), ("Month", 2), ("Date", 1), ("Hours", 4), ("Minutes", 3), ("Seconds", 2), ("Milliseconds", 1)];

const STATICS: Methods = &[
    ("now", 0, |_, _| Ok(now().into())),
    ("parse", 1, |vm, call| Ok(parse::parse(&vm.to_text(call.argument(0))?).into())),
    ("UTC", 7, |vm, call| Ok(time_from_arguments(vm, call)?.into())),
];

const METHODS: Methods = &[
    ("getDay", 0, |vm, call| read(vm, call, |time| weekday(time) as f64)),
    ("getTime", 0, |vm, call| read(vm, call, |time| time)),
    ("getTimezoneOffset", 0, |vm, call| read(vm, call, |_| 0.0)),
    ("getUTCDay", 0, |vm, call| read(vm, call, |time| weekday(time) as f64)),
    ("getYear", 0, |vm, call| read(vm, call, |time| (split(time)[0] - 1900) as f64)),
    ("setTime", 1, |vm, call| Ok(store(this(vm, call)?, vm.to_number(call.argument(0))?))),
    ("setYear", 1, |vm, call| {
        let mut fields: Fields = fields_of(this_time(vm, call)?.unwrap_or(0.0));
        fields[0] = full_year(vm.to_number(call.argument(0))?);
        Ok(store(this(vm, call)?, join(fields)))
    }),
    ("toDateString", 0, |vm, call| write(vm, call, format::date)),
    ("toISOString", 0, |vm, call| {
        let time: f64 = this_time(vm, call)?.ok_or_else(|| vm.range_error("Invalid time value"))?;
        Ok(vm.new_string(&format::iso(time)))
    }),
    ("toJSON", 1, |vm, call| {
        let object: Value = vm.to_object(call.this)?.into();
        if vm.to_primitive(object, Hint::Number)?.as_number().is_some_and(|time| !time.is_finite()) {
            return Ok(Value::NULL);
        }
        let method = vm.key("toISOString");
        vm.call_method(object, method, &[])
    }),
    ("toLocaleDateString", 0, |vm, call| write_locally(vm, call, format::local_date)),
    ("toLocaleString", 0, |vm, call| write_locally(vm, call, format::local)),
    ("toLocaleTimeString", 0, |vm, call| write_locally(vm, call, format::local_time)),
    ("toString", 0, |vm, call| write(vm, call, format::full)),
    ("toTimeString", 0, |vm, call| write(vm, call, format::time_of_day)),
    ("toUTCString", 0, |vm, call| write(vm, call, format::utc)),
    ("valueOf", 0, |vm, call| read(vm, call, |time| time)),
];

const INVALID: &str = "Invalid Date";

pub(super) fn install(vm: &mut Vm) {
    let Class { constructor, prototype } = Class::define(vm, "Date", 7, construct);
    constructor.methods(vm, STATICS);
    prototype.methods(vm, METHODS);
    for (index, (name, count)) in FIELDS.into_iter().enumerate() {
        for zone in ["", "UTC"] {
            prototype.method(vm, &["get", zone, name].concat(), 0, get_field).scope.set(index.into());
            prototype.method(vm, &["set", zone, name].concat(), count, set_fields).scope.set(index.into());
        }
    }
    let to_utc: Value = prototype.get(vm, "toUTCString");
    prototype.value(vm, "toGMTString", to_utc);
    let convert = prototype.function(vm, "[Symbol.toPrimitive]", 1, to_primitive, false);
    prototype.define(vm, vm.names().to_primitive, convert.into(), Attributes::CONFIGURABLE);
}

pub(super) fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64
}

fn as_date(value: Value) -> Option<Gc<Wrapper>> {
    value.downcast::<Wrapper>().filter(|date| date.kind() == Kind::Date)
}

/// The time of `value`, if it is a date.
pub(super) fn time_of(value: Value) -> Option<f64> {
    as_date(value)?.primitive.get().as_number()
}

/// How `console.log` shows a date.
pub(super) fn shown(date: Value) -> String {
    time_of(date).filter(|time| !time.is_nan()).map_or(INVALID.into(), format::iso)
}

fn this(vm: &mut Vm, call: &Call) -> JsResult<Gc<Wrapper>> {
    call.receiver(vm, as_date(call.this))
}

/// The time of the receiver, unless that is an invalid date.
fn this_time(vm: &mut Vm, call: &Call) -> JsResult<Option<f64>> {
    Ok(Some(call.receiver(vm, time_of(call.this))?).filter(|time| !time.is_nan()))
}

fn store(date: Gc<Wrapper>, time: f64) -> Value {
    date.primitive.set(clip(time).into());
    date.primitive.get()
}

fn read(vm: &mut Vm, call: &Call, part: fn(f64) -> f64) -> JsResult {
    Ok(this_time(vm, call)?.map_or(f64::NAN, part).into())
}

fn write(vm: &mut Vm, call: &Call, format: fn(f64) -> String) -> JsResult {
    let text: String = this_time(vm, call)?.map_or(INVALID.into(), format);
    Ok(vm.new_string(&text))
}

fn write_locally(vm: &mut Vm, call: &Call, format: fn(f64) -> String) -> JsResult {
    require_default_locale(vm, call, call.arguments).and_then(|()| write(vm, call, format))
}

fn fields_of(time: f64) -> Fields {
    split(time).map(|field| field as f64)
}

/// Which of the fields the called method is for.
fn field_index(call: &Call) -> usize {
    call.data().as_int().unwrap_or_default() as usize
}

fn get_field(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(this_time(vm, call)?.map_or(f64::NAN, |time| fields_of(time)[field_index(call)]).into())
}

/// Converts the arguments into `fields`. The first is converted even if it is absent.
fn overwrite(vm: &mut Vm, call: &Call, fields: &mut [f64]) -> JsResult<()> {
    for (index, field) in fields.iter_mut().enumerate().take(call.arguments.len().max(1)) {
        *field = vm.to_number(call.argument(index))?;
    }
    Ok(())
}

fn set_fields(vm: &mut Vm, call: &Call) -> JsResult {
    let (date, time, first) = (this(vm, call)?, this_time(vm, call)?, field_index(call));
    let mut fields: Fields = fields_of(time.unwrap_or(0.0));
    overwrite(vm, call, &mut fields[first..][..FIELDS[first].1.into()])?;
    // Only a new year makes an invalid date valid.
    Ok(if time.is_some() || first == 0 { store(date, join(fields)) } else { Value::NAN })
}

/// Years below 100 are of the twentieth century.
fn full_year(year: f64) -> f64 {
    if (0.0..100.0).contains(&year.trunc()) { 1900.0 + year.trunc() } else { year }
}

fn time_from_arguments(vm: &mut Vm, call: &Call) -> JsResult<f64> {
    let mut fields: Fields = fields_of(0.0);
    overwrite(vm, call, &mut fields)?;
    fields[0] = full_year(fields[0]);
    Ok(clip(join(fields)))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let time: f64 = match *call.arguments {
        _ if call.new_target.is_undefined() => return Ok(vm.new_string(&format::full(now()))),
        [] => now(),
        [date] if let Some(time) = time_of(date) => time,
        [value] => match vm.to_primitive(value, Hint::Default)? {
            text if text.as_string().is_some() => parse::parse(&vm.to_text(text)?),
            number => clip(vm.to_number(number)?),
        },
        _ => time_from_arguments(vm, call)?,
    };
    let prototype = call.instance_prototype(vm)?;
    Ok(vm.wrap(prototype, Kind::Date, time.into()).into())
}

fn to_primitive(vm: &mut Vm, call: &Call) -> JsResult {
    call.receiver(vm, call.this.as_object())?;
    let hint: Hint = match call.argument(0).as_string().map(|hint| vm.flatten(hint).to_string()).as_deref() {
        Some("string" | "default") => Hint::String,
        Some("number") => Hint::Number,
        _ => return Err(vm.not_a(call.argument(0), "valid hint")),
    };
    vm.ordinary_to_primitive(call.this, hint)
}
