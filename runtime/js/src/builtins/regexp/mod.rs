//! `RegExp`: the constructor, and the prototype's accessors and plain methods.

mod execution;
mod generate;
mod legacy;
mod matcher;
mod oracle;
mod replace;
mod sets;
mod symbols;

use shoreline_frontend_js::feedback::Location;
use shoreline_frontend_js::layout::Kind;
use shoreline_frontend_js::regexp::Flags;

use self::matcher::{Match, Matchers};
pub(super) use self::replace::Occurrence;
use super::{Class, Methods};
use crate::error::ErrorType;
use crate::heap::{Gc, Tracer, cell_type};
use crate::objects::{Attributes, Call, Chars, Flat, Key, Object, STANDARD_REGEXPS, ShapeId, Text, Variant};
use crate::{JsResult, Value, Vm};

cell_type! {
    RegExp: Object, Kind::RegExp, {
        /// An interned string. The compiled pattern is found by it, and lives as long as it does.
        source: Value,
        flag_bits: Value,
    }
}

/// `lastIndex` is the first property of every regular expression, and cannot be deleted or made an accessor.
const LAST_INDEX: Location = Location::Overflow(0);

impl RegExp {
    fn options(&self) -> Flags {
        Flags(self.flag_bits.get().as_int().unwrap_or_default() as u8)
    }

    fn pattern(&self) -> Flat {
        Flat(self.source.get().as_string().expect("it is set with the cell"))
    }
}

/// The library's state for regular expressions.
#[derive(Default)]
pub(super) struct RegExps {
    constructor: Value,
    prototype: Option<Gc<Object>>,
    iterator_prototype: Option<Gc<Object>>,
    /// That of a new regular expression.
    shape: ShapeId,
    /// That of what `exec` returns.
    result_shape: ShapeId,
    /// The subject of the last successful match, and that match.
    last: Option<(Flat, Match)>,
    /// `RegExp.input`, unless that is still empty.
    input: Option<Flat>,
    matchers: Matchers,
}

impl RegExps {
    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.value(self.constructor);
        tracer.values([self.prototype, self.iterator_prototype].into_iter().flatten().map(Gc::value));
        tracer.values(self.last.iter().map(|last| last.0).chain(self.input).map(Value::from));
        tracer.shape(self.shape);
        tracer.shape(self.result_shape);
    }

    pub(super) fn retain(&mut self, is_live: &dyn Fn(Value) -> bool) {
        self.matchers.retain(is_live);
    }
}

/// The accessor for each of [`Flags::LETTERS`].
const FLAG_NAMES: [&str; 8] =
    ["hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"];

const METHODS: Methods = &[
    ("compile", 2, |vm, call| {
        let regexp: Gc<RegExp> = call.receiver(vm, call.this.downcast())?;
        let (pattern, flags) = match call.argument(0).downcast::<RegExp>() {
            None => (call.argument(0), call.argument(1)),
            Some(other) if call.argument(1).is_undefined() => (other.source.get(), flags_string(vm, other)),
            Some(_) => return Err(vm.type_error("Cannot supply flags when constructing one RegExp from another")),
        };
        initialize(vm, regexp, pattern, flags)
    }),
    ("exec", 1, |vm, call| {
        let (regexp, subject) = (call.receiver(vm, call.this.downcast())?, vm.to_flat(call.argument(0))?);
        execution::builtin_exec(vm, regexp, subject)
    }),
    ("test", 1, |vm, call| {
        let (this, subject) = (this_object(vm, call)?, vm.to_flat(call.argument(0))?);
        Ok(execution::test(vm, this, subject)?.into())
    }),
    ("toString", 0, |vm, call| {
        let this: Value = this_object(vm, call)?;
        let (source, flags) = (get_flat(vm, this, vm.names().source)?, get_flat(vm, this, vm.names().flags)?);
        vm.check_string_length(source.len() + flags.len() + 2)?;
        Ok(vm.join_chars(&[Chars::Latin1(b"/"), source.chars(), Chars::Latin1(b"/"), flags.chars()]).into())
    }),
];

pub(super) fn install(vm: &mut Vm) {
    let class = Class::define(vm, "RegExp", 2, construct);
    let (constructor, prototype) = (&class.constructor, &class.prototype);
    vm.realm.regexps.constructor = constructor.object.into();
    vm.realm.regexps.prototype = Some(prototype.object);
    vm.realm.regexps.shape = shape_with(vm, Some(prototype.object));
    let fields: [Key; 3] = [vm.names().index, vm.names().input, vm.names().groups];
    vm.realm.regexps.result_shape = fields
        .into_iter()
        .fold(ShapeId::ARRAY, |shape, key| vm.transition(shape, key, Attributes::PLAIN).expect("the shape is shared"));

    constructor.species(vm);
    legacy::install(vm, constructor);
    prototype.methods(vm, METHODS);
    symbols::install(vm, prototype);
    prototype.accessor(vm, "flags", flags, None);
    prototype.accessor(vm, "source", source, None);
    for (bit, name) in FLAG_NAMES.into_iter().enumerate() {
        prototype.accessor(vm, name, has_flag, None).scope.set(Value::int(1 << bit));
        let key: Key = vm.key(name);
        vm.guard(STANDARD_REGEXPS, prototype.object, key);
    }
    for key in [vm.names().exec, vm.names().flags, vm.names().constructor, vm.names().match_] {
        vm.guard(STANDARD_REGEXPS, prototype.object, key);
    }
    vm.guard(STANDARD_REGEXPS, constructor.object, vm.names().species);
}

fn shape_with(vm: &mut Vm, prototype: Option<Gc<Object>>) -> ShapeId {
    let empty: ShapeId = vm.empty_shape(prototype, Kind::RegExp, Variant::InlineSlots(0));
    vm.transition(empty, vm.names().last_index, Attributes::WRITABLE).expect("the shape is shared")
}

impl Vm {
    /// A literal. `source` is interned and valid; it is compiled when it is first used.
    pub(crate) fn new_regexp(&mut self, source: Value, flags: Flags) -> Gc<Object> {
        allocate(self, self.realm.regexps.shape, source, flags).object()
    }
}

fn allocate(vm: &mut Vm, shape: ShapeId, source: Value, flags: Flags) -> Gc<RegExp> {
    let regexp: Gc<RegExp> = vm.allocate(shape, Kind::RegExp);
    regexp.source.set(source);
    regexp.flag_bits.set(Value::int(flags.0.into()));
    vm.reserve_slot(regexp.object(), LAST_INDEX);
    regexp.object().slot(LAST_INDEX).set(Value::int(0));
    regexp
}

/// `RegExpInitialize`.
fn initialize(vm: &mut Vm, regexp: Gc<RegExp>, pattern: Value, flags: Value) -> JsResult {
    let or_empty =
        |vm: &mut Vm, value: Value| vm.to_flat(if value.is_undefined() { vm.names().empty.raw() } else { value });
    let (pattern, letters) = (or_empty(vm, pattern)?, or_empty(vm, flags)?.to_string());
    let flags: Flags = Flags::parse(&letters).ok_or_else(|| {
        vm.throw_error(ErrorType::Syntax, format_args!("Invalid flags supplied to RegExp constructor '{letters}'"))
    })?;
    let source: Flat = vm.intern_chars(pattern.chars());
    matcher::compiled(vm, source, flags)?;
    regexp.source.set(source.into());
    regexp.flag_bits.set(Value::int(flags.0.into()));
    execution::set_last_index(vm, regexp.into(), Value::int(0)).map(|()| regexp.into())
}

/// `RegExpCreate`.
pub(super) fn create(vm: &mut Vm, pattern: Value, flags: Value) -> JsResult {
    let regexp: Gc<RegExp> = allocate(vm, vm.realm.regexps.shape, vm.names().empty.raw(), Flags(0));
    initialize(vm, regexp, pattern, flags)
}

/// `IsRegExp`.
pub(super) fn is_regexp(vm: &mut Vm, value: Value) -> JsResult<bool> {
    let marker: Value = if value.is_object() { vm.get_keyed(value, vm.names().match_)? } else { Value::FALSE };
    Ok(if marker.is_undefined() { value.kind() == Some(Kind::RegExp) } else { marker.is_truthy() })
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let (mut pattern, mut flags) = (call.argument(0), call.argument(1));
    let is_regexp: bool = is_regexp(vm, pattern)?;
    let may_be_kept: bool = call.new_target.is_undefined() && is_regexp && flags.is_undefined();
    if may_be_kept && vm.get_keyed(pattern, vm.names().constructor)? == call.callee.into() {
        return Ok(pattern);
    }
    if let Some(other) = pattern.downcast::<RegExp>() {
        pattern = other.source.get();
        flags = if flags.is_undefined() { flags_string(vm, other) } else { flags };
    } else if is_regexp {
        pattern = vm.get_keyed(call.argument(0), vm.names().source)?;
        flags = if flags.is_undefined() { vm.get_keyed(call.argument(0), vm.names().flags)? } else { flags };
    }
    let prototype = call.instance_prototype(vm)?;
    let shape: ShapeId = shape_with(vm, prototype);
    let regexp: Gc<RegExp> = allocate(vm, shape, vm.names().empty.raw(), Flags(0));
    initialize(vm, regexp, pattern, flags)
}

fn this_object(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(call.receiver(vm, call.this.as_object())?.into())
}

fn get_flat(vm: &mut Vm, object: Value, key: Key) -> JsResult<Flat> {
    vm.get_keyed(object, key).and_then(|value| vm.to_flat(value))
}

fn flags_string(vm: &mut Vm, regexp: Gc<RegExp>) -> Value {
    vm.new_string(&regexp.options().to_string())
}

/// The receiver of an accessor, or `None` for the prototype, which is no regular expression but may be asked.
fn this_unless_prototype(vm: &mut Vm, call: &Call) -> JsResult<Option<Gc<RegExp>>> {
    if call.this.as_object() == vm.realm.regexps.prototype {
        return Ok(None);
    }
    call.receiver(vm, call.this.downcast()).map(Some)
}

fn has_flag(vm: &mut Vm, call: &Call) -> JsResult {
    let flag = Flags(call.data().as_int().unwrap_or_default() as u8);
    Ok(this_unless_prototype(vm, call)?.map_or(Value::UNDEFINED, |regexp| regexp.options().has(flag).into()))
}

fn flags(vm: &mut Vm, call: &Call) -> JsResult {
    let this: Value = this_object(vm, call)?;
    if let Some(regexp) = execution::unmodified(vm, this) {
        return Ok(flags_string(vm, regexp));
    }
    let mut bits: u8 = 0;
    for (bit, name) in FLAG_NAMES.into_iter().enumerate() {
        let key: Key = vm.key(name);
        bits |= u8::from(vm.get_keyed(this, key)?.is_truthy()) << bit;
    }
    Ok(vm.new_string(&Flags(bits).to_string()))
}

fn source(vm: &mut Vm, call: &Call) -> JsResult {
    let pattern: Chars = this_unless_prototype(vm, call)?.map_or(Chars::Latin1(b""), |regexp| regexp.pattern().chars());
    vm.finish_text(&escaped(pattern))
}

/// `EscapeRegExpPattern`: the pattern as it could stand between slashes.
fn escaped(pattern: Chars) -> Text {
    let mut text = Text::from(if pattern.len() == 0 { "(?:)" } else { "" });
    let (mut in_class, mut is_escaped): (bool, bool) = (false, false);
    for unit in pattern.units() {
        let character: char = char::from_u32(unit.into()).unwrap_or_default();
        let spelling: Option<&str> = match character {
            '\n' => Some("\\n"),
            '\r' => Some("\\r"),
            '\u{2028}' => Some("\\u2028"),
            '\u{2029}' => Some("\\u2029"),
            '/' if !in_class => Some("\\/"),
            _ => None,
        };
        match spelling {
            Some(spelling) => text.push_str(&spelling[usize::from(is_escaped)..]),
            None => text.push(unit),
        }
        if !is_escaped && matches!(character, '[' | ']') {
            in_class = character == '[';
        }
        is_escaped = !is_escaped && character == '\\';
    }
    text
}

/// How `console.log` shows `object`, if it is a regular expression.
pub(super) fn literal(object: Gc<Object>) -> Option<String> {
    let regexp: Gc<RegExp> = object.downcast()?;
    let units: Vec<u16> = escaped(regexp.pattern().chars()).chars().units().collect();
    Some(format!("/{}/{}", String::from_utf16_lossy(&units), regexp.options()))
}
