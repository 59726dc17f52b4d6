//! Property keys, symbols, and the keys that the runtime itself uses.

use shoreline_frontend_js::layout::Kind;

use super::{Chars, Flat, JsString, ShapeId, Text};
use crate::heap::{Gc, Header, Tracer, cell_type};
use crate::operations::{format_number, parse_number};
use crate::{JsResult, Value, Vm};

cell_type! {
    Symbol: Header, Kind::Symbol, {
        /// A string or `undefined`.
        pub(crate) description: Value,
    }
}

impl Symbol {
    /// Flag: a private name or a key of the runtime's own, which no enumeration shows.
    pub(crate) const PRIVATE: u8 = 1;
    /// Flag: made by `Symbol.for`.
    pub(crate) const REGISTERED: u8 = 2;
}

/// An array index, an interned string that is not one, or a symbol: equal keys have equal bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Key(Value);

impl Key {
    /// `index` is below `u32::MAX`.
    #[inline(always)]
    pub(crate) fn from_index(index: u32) -> Self {
        Self(Value::int(index as i32))
    }

    /// A constant of the bytecode that names a property, which is interned and never an index.
    #[inline(always)]
    pub(crate) fn from_constant(constant: Value) -> Self {
        Self(constant)
    }

    #[inline(always)]
    pub(crate) fn index(self) -> Option<u32> {
        self.0.as_int().map(|index| index as u32)
    }

    /// The key's own bits. Use [`Vm::key_value`] for what a program may see.
    #[inline(always)]
    pub(crate) fn raw(self) -> Value {
        self.0
    }

    pub(crate) fn name(self) -> Option<Flat> {
        self.0.as_string().map(Flat)
    }

    pub(crate) fn symbol(self) -> Option<Gc<Symbol>> {
        self.0.downcast()
    }

    /// Whether a program sees it as a string, as it does an index.
    pub(crate) fn is_string(self) -> bool {
        self.symbol().is_none()
    }

    /// Whether it is how some number is written, or `-0`. No such key names an ordinary property of a typed array.
    pub(crate) fn is_numeric(self) -> bool {
        let Some(name) = self.name().map(Flat::chars) else { return self.index().is_some() };
        let may_be: bool =
            name.get(0).is_some_and(|first| b"-0123456789IN".iter().any(|&byte| u16::from(byte) == first));
        may_be
            && (name.equals(Chars::Latin1(b"-0"))
                || format_number(parse_number(name), |text| name.equals(Chars::Latin1(text))))
    }

    pub(crate) fn is_public(self) -> bool {
        !self.is_private()
    }

    #[inline]
    pub(crate) fn is_private(self) -> bool {
        self.symbol().is_some_and(|symbol| symbol.has_flag(Symbol::PRIVATE))
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(symbol) = self.symbol() else {
            return match self.name() {
                Some(name) => name.fmt(formatter),
                None => self.index().unwrap_or_default().fmt(formatter),
            };
        };
        let description = symbol.description.get().as_string().map_or(String::new(), |text| Flat(text).to_string());
        if self.is_private() { formatter.write_str(&description) } else { write!(formatter, "Symbol({description})") }
    }
}

/// Flag of a string: it is interned and spells no index, so it is its own key.
const IS_NAME: u8 = 16;

/// The array index that `chars` spell in the canonical way.
fn parse_index(chars: Chars) -> Option<u32> {
    let digit = |unit: u16| char::from_u32(unit.into())?.to_digit(10);
    if digit(chars.get(0)?)? == 0 && chars.len() > 1 {
        return None;
    }
    let index = chars.units().try_fold(0u32, |index, unit| index.checked_mul(10)?.checked_add(digit(unit)?))?;
    (index != u32::MAX).then_some(index)
}

impl Vm {
    pub(crate) fn key(&mut self, name: &str) -> Key {
        if name.is_ascii() {
            return self.key_of_chars(Chars::Latin1(name.as_bytes()));
        }
        self.key_of_chars(Text::from(name).chars())
    }

    pub(crate) fn key_of_chars(&mut self, chars: Chars) -> Key {
        parse_index(chars).map_or_else(|| Key(self.intern_chars(chars).into()), Key::from_index)
    }

    #[inline]
    fn key_of_string(&mut self, string: Gc<JsString>) -> Key {
        let string = self.flatten(string);
        if let Some(index) = parse_index(string.chars()) {
            return Key::from_index(index);
        }
        let name: Flat = self.intern(string.0);
        name.set_flags(name.flags() | IS_NAME);
        Key(name.into())
    }

    /// `ToPropertyKey`.
    #[inline(always)]
    pub(crate) fn to_key(&mut self, value: Value) -> JsResult<Key> {
        match value.as_string() {
            Some(string) if string.has_flag(IS_NAME) => Ok(Key(value)),
            _ => self.convert_to_key(value),
        }
    }

    #[inline(never)]
    fn convert_to_key(&mut self, value: Value) -> JsResult<Key> {
        if let Some(string) = value.as_string() {
            return Ok(self.key_of_string(string));
        }
        match value.as_number() {
            Some(number) if f64::from(number as u32) == number && number as u32 != u32::MAX => {
                Ok(Key::from_index(number as u32))
            }
            _ => self.other_key(value),
        }
    }

    fn other_key(&mut self, value: Value) -> JsResult<Key> {
        let primitive = self.to_primitive(value, crate::operations::Hint::String)?;
        if primitive.kind() == Some(Kind::Symbol) {
            return Ok(Key(primitive));
        }
        let string = self.to_string(primitive)?;
        Ok(self.key_of_string(string))
    }

    /// The string or symbol that stands for `key`.
    pub(crate) fn key_value(&mut self, key: Key) -> Value {
        key.index().map_or(key.0, |index| self.number_to_string(f64::from(index)).into())
    }

    /// `description` is flat or `undefined`.
    pub(crate) fn new_symbol(&mut self, description: Value, flags: u8) -> Key {
        let symbol: Gc<Symbol> = self.allocate(ShapeId::SYMBOL, Kind::Symbol);
        symbol.set_flags(flags);
        symbol.description.set(description);
        Key(symbol.into())
    }

    /// `Symbol.for`.
    pub(crate) fn registered_symbol(&mut self, description: Flat) -> Key {
        let description = Value::from(self.intern(description.0));
        if let Some(&symbol) = self.objects.symbols.get(&description) {
            return symbol;
        }
        let symbol = self.new_symbol(description, Symbol::REGISTERED);
        self.objects.symbols.insert(description, symbol);
        symbol
    }
}

macro_rules! names {
    (strings { $($string:ident = $text:literal,)* } symbols { $($symbol:ident = $description:literal, $flags:expr;)* }) => {
        /// Keys that the runtime looks up or returns.
        #[derive(Default)]
        pub(crate) struct Names {
            $(pub(crate) $string: Key,)*
            $(pub(crate) $symbol: Key,)*
        }

        impl Names {
            pub(crate) fn create(vm: &mut Vm) {
                $(vm.objects.names.$string = vm.key($text);)*
                $(
                    let description = vm.new_string($description);
                    vm.objects.names.$symbol = vm.new_symbol(description, $flags);
                )*
            }

            pub(crate) fn trace(&self, tracer: &mut Tracer) {
                tracer.values([$(self.$string.0,)* $(self.$symbol.0,)*]);
            }
        }
    };
}

names! {
    strings {
        bigint = "bigint",
        boolean = "boolean",
        callee = "callee",
        cause = "cause",
        configurable = "configurable",
        constructor = "constructor",
        default = "default",
        done = "done",
        empty = "",
        enumerable = "enumerable",
        exec = "exec",
        exports = "exports",
        false_ = "false",
        flags = "flags",
        function = "function",
        get = "get",
        groups = "groups",
        index = "index",
        input = "input",
        join = "join",
        last_index = "lastIndex",
        length = "length",
        message = "message",
        name = "name",
        next = "next",
        null = "null",
        number = "number",
        of_array = "[object Array]",
        of_function = "[object Function]",
        of_number = "[object Number]",
        of_object = "[object Object]",
        of_string = "[object String]",
        object = "object",
        prepare_stack_trace = "prepareStackTrace",
        prototype = "prototype",
        resolve = "resolve",
        return_ = "return",
        set = "set",
        source = "source",
        stack = "stack",
        stack_trace_limit = "stackTraceLimit",
        string = "string",
        symbol = "symbol",
        then = "then",
        throw = "throw",
        to_json = "toJSON",
        to_string = "toString",
        true_ = "true",
        undefined = "undefined",
        value = "value",
        value_of = "valueOf",
        writable = "writable",
    }
    symbols {
        async_iterator = "Symbol.asyncIterator", 0;
        has_instance = "Symbol.hasInstance", 0;
        is_concat_spreadable = "Symbol.isConcatSpreadable", 0;
        iterator = "Symbol.iterator", 0;
        match_ = "Symbol.match", 0;
        match_all = "Symbol.matchAll", 0;
        replace = "Symbol.replace", 0;
        search = "Symbol.search", 0;
        split = "Symbol.split", 0;
        species = "Symbol.species", 0;
        to_primitive = "Symbol.toPrimitive", 0;
        to_string_tag = "Symbol.toStringTag", 0;
        unscopables = "Symbol.unscopables", 0;
        elements = "elements", Symbol::PRIVATE;
    }
}
