//! `JSON.parse`, straight from code units to the heap.

use crate::error::ErrorType;
use crate::objects::{Attributes, Call, Chars, Key, Own, Text};
use crate::operations::digits_value;
use crate::{JsResult, Thrown, Value, Vm};

pub(super) fn parse(vm: &mut Vm, call: &Call) -> JsResult {
    let source = vm.to_flat(call.argument(0))?;
    let value = parse_chars(vm, source.chars())?;
    if !call.argument(1).is_function() {
        return Ok(value);
    }
    let root = vm.object_with(&[(vm.names().empty, value)]);
    revive(vm, root.into(), vm.names().empty, call.argument(1))
}

pub(super) fn parse_chars(vm: &mut Vm, source: Chars) -> JsResult {
    let mut parser = Parser { vm, source, position: 0 };
    let value = parser.value()?;
    if parser.next_token().is_some() { Err(parser.unexpected()) } else { Ok(value) }
}

fn revive(vm: &mut Vm, holder: Value, key: Key, reviver: Value) -> JsResult {
    vm.check_stack()?;
    let value = vm.get(holder, key)?;
    if let Some(object) = value.as_object() {
        let revise = |vm: &mut Vm, key: Key| {
            // Where the reviver has made a property unchangeable, it stays.
            let revived = revive(vm, value, key, reviver)?;
            if revived.is_undefined() {
                return vm.delete(value, key.raw(), false).map(drop);
            }
            vm.define_own(object, key, &Own { value: revived, attributes: Attributes::PLAIN }.into()).map(drop)
        };
        if vm.is_array_or_proxy(value)? {
            (0..vm.length_of(value)?).try_for_each(|index| revise(vm, Key::from_index(index as u32)))?;
        } else {
            vm.enumerable_names(object)?.try_for_each(|key| revise(vm, key))?;
        }
    }
    let key = vm.key_value(key);
    vm.call(reviver, holder, &[key, value])
}

struct Parser<'a> {
    vm: &'a mut Vm,
    source: Chars<'a>,
    position: usize,
}

impl Parser<'_> {
    /// The next unit, with everything beyond Latin-1 as a byte that means nothing in JSON.
    fn peek(&self) -> Option<u8> {
        self.source.get(self.position).map(|unit| u8::try_from(unit).unwrap_or(u8::MAX))
    }

    fn accept(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let accepted = self.peek().is_some_and(wanted);
        self.position += usize::from(accepted);
        accepted
    }

    fn next_token(&mut self) -> Option<u8> {
        while self.accept(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')) {}
        self.peek()
    }

    fn accept_token(&mut self, token: u8) -> bool {
        self.next_token();
        self.accept(|byte| byte == token)
    }

    fn expect(&mut self, token: u8) -> JsResult<()> {
        if self.accept_token(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&mut self) -> Thrown {
        let message = match self.source.get(self.position) {
            Some(unit) => {
                format!(
                    "Unexpected token '{}' in JSON at position {}",
                    String::from_utf16_lossy(&[unit]),
                    self.position
                )
            }
            None => "Unexpected end of JSON input".into(),
        };
        self.vm.throw_error(ErrorType::Syntax, message)
    }

    /// The comma-separated items up to `close`.
    fn items(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> JsResult<()>) -> JsResult<()> {
        self.vm.check_stack()?;
        self.position += 1;
        if self.accept_token(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.accept_token(b',') {
                return self.expect(close);
            }
        }
    }

    fn value(&mut self) -> JsResult {
        match self.next_token() {
            Some(b'[') => {
                let array = self.vm.new_array(&[]);
                self.items(b']', |parser| parser.value().and_then(|value| parser.vm.push(array, value)))?;
                Ok(array.into())
            }
            Some(b'{') => {
                let object = self.vm.new_object();
                self.items(b'}', |parser| {
                    let key = parser.string(Vm::key_of_chars)?;
                    parser.expect(b':')?;
                    let value = parser.value()?;
                    parser.vm.create_property(object, key, value)
                })?;
                Ok(object.into())
            }
            Some(b'"') => Ok(self.string(Vm::string_of)?.into()),
            Some(b't') => self.keyword("true", Value::TRUE),
            Some(b'f') => self.keyword("false", Value::FALSE),
            Some(b'n') => self.keyword("null", Value::NULL),
            _ => self.number().ok_or_else(|| self.unexpected()),
        }
    }

    fn keyword(&mut self, word: &str, value: Value) -> JsResult {
        if word.bytes().all(|letter| self.accept(|byte| byte == letter)) { Ok(value) } else { Err(self.unexpected()) }
    }

    fn digits(&mut self) -> Option<()> {
        let start = self.position;
        while self.accept(|byte| byte.is_ascii_digit()) {}
        (self.position > start).then_some(())
    }

    fn ascii(&self, range: std::ops::Range<usize>) -> Option<String> {
        range.map(|index| char::from_u32(self.source.get(index)?.into())).collect()
    }

    fn number(&mut self) -> Option<Value> {
        let start = self.position;
        self.accept(|byte| byte == b'-');
        if !self.accept(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.accept(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.accept(|byte| matches!(byte, b'e' | b'E')) {
            self.accept(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        self.ascii(start..self.position)?.parse().ok().map(Value::number)
    }

    fn string<T>(&mut self, make: impl FnOnce(&mut Vm, Chars) -> T) -> JsResult<T> {
        self.expect(b'"')?;
        let mut text = Text::default();
        loop {
            let start = self.position;
            while self.accept(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {}
            let run = self.source.slice(start..self.position);
            if self.accept(|byte| byte == b'"') {
                if text.len() == 0 {
                    return Ok(make(self.vm, run));
                }
                text.push_chars(run);
                return Ok(make(self.vm, text.chars()));
            }
            text.push_chars(run);
            text.push(self.escape().ok_or_else(|| self.unexpected())?);
        }
    }

    fn escape(&mut self) -> Option<u16> {
        self.accept(|byte| byte == b'\\').then_some(())?;
        let (unit, length) = match self.peek()? {
            b'u' => (digits_value(&self.ascii(self.position + 1..self.position + 5)?, 16)? as u16, 5),
            code => (b"\"\\/\x08\x0C\n\r\t"[b"\"\\/bfnrt".iter().position(|&known| known == code)?].into(), 1),
        };
        self.position += length;
        Some(unit)
    }
}
