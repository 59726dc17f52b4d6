//! Values as Node's `console.log` shows them: what is shown. `inspect_layout` arranges it.

use shoreline_frontend_js::layout::Kind;

use super::inspect_layout::{Listing, Style, quote, quote_lines};
use super::object::builtin_tag;
use super::{date, regexp};
use crate::heap::Gc;
use crate::objects::{ArrayBuffer, Attributes, Key, Object, Own, Table, View, Wrapper};
use crate::operations::{BuiltinIterator, Yields};
use crate::{JsResult, Value, Vm};

pub(super) fn inspect(vm: &mut Vm, value: Value) -> JsResult<String> {
    show(vm, value, Style::DEFAULT)
}

pub(super) fn inspect_to_depth(vm: &mut Vm, value: Value, depth: isize) -> JsResult<String> {
    show(vm, value, Style { depth, ..Style::DEFAULT })
}

/// `options` are those of `util.inspect`, or `undefined`.
pub(super) fn inspect_with(vm: &mut Vm, value: Value, options: Value) -> JsResult<String> {
    let mut option = |name: &str, default: usize| -> JsResult<f64> {
        let key: Key = vm.key(name);
        match if options.is_object() { vm.get(options, key)? } else { Value::UNDEFINED } {
            Value::UNDEFINED => Ok(default as f64),
            Value::NULL => Ok(f64::INFINITY),
            Value::TRUE if name == "compact" => Ok(f64::INFINITY),
            given => vm.to_number(given),
        }
    };
    let default = Style::DEFAULT;
    let style = Style {
        depth: option("depth", default.depth as usize)? as isize,
        line_width: option("breakLength", default.line_width)? as usize,
        max_items: option("maxArrayLength", default.max_items)? as usize,
        max_string: option("maxStringLength", default.max_string)? as usize,
        compact: option("compact", default.compact)? as u32 as usize,
        is_sorted: option("sorted", 0)? != 0.0,
        is_custom: option("customInspect", 1)? != 0.0,
    };
    show(vm, value, style)
}

fn show(vm: &mut Vm, value: Value, style: Style) -> JsResult<String> {
    Inspector { vm, style, open: Vec::new(), cycles: Vec::new(), latest_depth: 0 }.value(value)
}

struct Inspector<'a> {
    vm: &'a mut Vm,
    style: Style,
    /// The objects being shown, outermost first.
    open: Vec<Gc<Object>>,
    /// The objects that were found within themselves.
    cycles: Vec<Gc<Object>>,
    /// The depth of the object that was opened last.
    latest_depth: usize,
}

fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn and_more(items: &mut Vec<String>, remaining: usize) {
    if remaining != 0 {
        items.push(format!("... {}", plural(remaining, "more item")));
    }
}

/// What an object is called: by its constructor, and by its `Symbol.toStringTag` if that differs.
struct Title {
    constructor: Option<String>,
    tag: String,
}

impl Title {
    /// `size` follows the name, which is `fallback` for an object without a prototype.
    fn prefix(&self, fallback: &str, size: &str) -> String {
        match &self.constructor {
            Some(name) => format!("{name}{size} {}", self.tag),
            None => format!("[{fallback}{size}: null prototype] {}", self.tag),
        }
    }

    fn is(&self, name: &str) -> bool {
        self.constructor.as_deref() == Some(name) && self.tag.is_empty()
    }
}

impl Inspector<'_> {
    fn indentation(&self) -> usize {
        2 * self.open.len()
    }

    fn value(&mut self, mut value: Value) -> JsResult<String> {
        // A proxy is shown as its target, and its traps are not asked.
        while let Some(proxy) = value.as_proxy() {
            value = proxy.target.get();
            if value == Value::NULL {
                return Ok("<Revoked Proxy>".into());
            }
        }
        if let Some(string) = value.as_string() {
            return Ok(quote_lines(self.vm.flatten(string).chars(), &self.style, self.indentation()));
        }
        match value.as_object() {
            None if value == Value::double(-0.0) => Ok("-0".into()),
            None => Ok(self.vm.describe(value)),
            Some(object) if self.open.contains(&object) => {
                if !self.cycles.contains(&object) {
                    self.cycles.push(object);
                }
                Ok(format!("[Circular *{}]", self.cycle_number(object).unwrap_or_default()))
            }
            Some(object) => self.custom(object)?.map_or_else(|| self.object(object), Ok),
        }
    }

    /// What `object` makes of itself, if it has a method for that.
    fn custom(&mut self, object: Gc<Object>) -> JsResult<Option<String>> {
        self.vm.check_stack()?;
        let name = self.vm.string_of(crate::objects::Chars::Latin1(b"nodejs.util.inspect.custom"));
        let key: Key = self.vm.registered_symbol(name);
        if !self.style.is_custom || self.vm.lookup(object, key).is_none() {
            return Ok(None);
        }
        let depth: f64 = (self.style.depth - self.open.len() as isize) as f64;
        match self.vm.call_library("internal/support", "showCustom", &[object.into(), depth.into()])? {
            shown if shown == object.into() => Ok(None),
            shown if shown.is_object() => self.value(shown).map(Some),
            shown => Ok(Some(self.vm.to_text(shown)?.replace('\n', &format!("\n{}", " ".repeat(self.indentation()))))),
        }
    }

    fn cycle_number(&self, object: Gc<Object>) -> Option<usize> {
        self.cycles.iter().position(|&known| known == object).map(|index| index + 1)
    }

    fn title(&mut self, object: Gc<Object>) -> JsResult<Title> {
        let mut constructor = self.vm.constructor_name(object);
        if let Some(prototype) = self.vm.prototype_of(object).filter(|_| constructor.is_none()) {
            self.vm.check_stack()?;
            let inherited = self.title(prototype)?.prefix("Object", "");
            let is_empty = self.shown_keys(prototype).is_empty();
            constructor = Some(format!("Object <{inherited}{}>", if is_empty { "{}" } else { "" }).replace(" >", ">"));
        }
        let tag = self.vm.get(object.into(), self.vm.names().to_string_tag)?;
        let is_shown = tag.as_string().is_some() && !self.vm.is_enumerable(object, self.vm.names().to_string_tag);
        let tag = if is_shown { self.vm.to_text(tag)? } else { String::new() };
        let tag =
            if tag.is_empty() || Some(&tag) == constructor.as_ref() { String::new() } else { format!("[{tag}] ") };
        Ok(Title { constructor, tag })
    }

    /// The enumerable own keys, but for those that are shown as elements.
    fn shown_keys(&mut self, object: Gc<Object>) -> Vec<Key> {
        let has_elements = object.kind() == Kind::TypedArray || matches!(builtin_tag(object), "Array" | "String");
        let mut keys = self.vm.own_keys(object);
        keys.retain(|&key| !(has_elements && key.index().is_some()) && self.vm.is_enumerable(object, key));
        keys
    }

    fn object(&mut self, object: Gc<Object>) -> JsResult<String> {
        let (title, mut keys) = (self.title(object)?, self.shown_keys(object));
        let mut listing = self.frame(object, &title, &mut keys)?;
        let is_hollow = keys.is_empty() && !self.has_contents(object);
        if is_hollow {
            return Ok(if listing.base.is_empty() { listing.opening + listing.closing } else { listing.base });
        }
        let depth = self.open.len();
        if depth as isize > self.style.depth {
            let name = title.prefix(builtin_tag(object), "");
            return Ok(if title.constructor.is_some() {
                format!("[{}]", name.trim_end())
            } else {
                name.trim_end().into()
            });
        }
        let keys = self.vm.array_from(keys.into_iter().map(Key::raw));
        self.open.push(object);
        self.latest_depth = depth;
        listing.items = self.contents(object)?;
        for key in keys.values().map(Key::from_constant) {
            if let Some((_, own)) = self.vm.lookup(object, key) {
                listing.items.push(format!("{}: {}", key_label(key, own), self.property(own)?));
            }
        }
        self.open.pop();
        if self.style.is_sorted && listing.closing != "]" {
            listing.items.sort();
        }
        if let Some(number) = self.cycle_number(object) {
            listing.base = format!("<ref *{number}> {}", listing.base).trim_end().into();
        }
        if listing.closing == "]" {
            let is_number = |index| {
                self.vm
                    .own_property(object, Key::from_index(index))
                    .is_some_and(|own| own.value.is_number() || own.value.as_bigint().is_some())
            };
            listing.numeric = (0..listing.items.len() as u32).all(is_number);
        }
        Ok(listing.arrange(&self.style, self.indentation(), self.latest_depth - depth))
    }

    /// What comes before and around an object's items.
    fn frame(&mut self, object: Gc<Object>, title: &Title, keys: &mut Vec<Key>) -> JsResult<Listing> {
        let kind = builtin_tag(object);
        let braced = |prefix: String| Listing::new(String::new(), prefix + "{", "}");
        let bracketed = |prefix: String| Listing::new(String::new(), prefix + "[", "]");
        let based = |base: String| Listing::new(base, "{".into(), "}");
        Ok(match object.kind() {
            _ if kind == "Arguments" => braced("[Arguments] ".into()),
            Kind::Array | Kind::SlowArray if title.is("Array") => bracketed(String::new()),
            Kind::Array | Kind::SlowArray | Kind::TypedArray => {
                bracketed(title.prefix(kind, &format!("({})", self.vm.length_of(object.into())?)))
            }
            Kind::Map | Kind::Set => {
                let size = object.downcast::<Table>().map_or(0, |table| table.len());
                braced(title.prefix(&format!("{:?}", object.kind()), &format!("({size})")))
            }
            Kind::Function => based(self.function(object)),
            Kind::Error => based(self.error(object, title, keys)?),
            Kind::Wrapper => {
                let primitive =
                    object.downcast::<Wrapper>().map_or(Value::UNDEFINED, |wrapper| wrapper.primitive.get());
                let other: &str = if primitive.as_bigint().is_some() { "BigInt" } else { "Symbol" };
                based(format!("[{}: {}]", if kind == "Object" { other } else { kind }, self.value(primitive)?))
            }
            Kind::Date | Kind::RegExp => {
                let prefix: String = if title.is(kind) { String::new() } else { title.prefix(kind, "") };
                based(prefix + &regexp::literal(object).unwrap_or_else(|| date::shown(object.into())))
            }
            Kind::Iterator => match table_iterator(object) {
                Some(iterator) if iterator.yields() == Yields::Entries => {
                    braced(title.tag.replace("Iterator", "Entries"))
                }
                Some(_) => braced(title.tag.clone()),
                None => braced(title.prefix(kind, "")),
            },
            _ if self.vm.update_namespace(object) => braced("[Module: null prototype] ".into()),
            _ if title.is("Object") => braced(String::new()),
            _ => braced(title.prefix(kind, "")),
        })
    }

    fn function(&mut self, function: Gc<Object>) -> String {
        let name = self.vm.function_name(function);
        let is_class =
            function.value().as_function().is_some_and(|it| it.code().script().is_some_and(|it| it.is_class()));
        if !is_class {
            let coroutine = function.value().as_function().and_then(|it| it.code().script()?.template.coroutine);
            let kind: String = coroutine.map_or("Function".into(), |coroutine| format!("{coroutine:?}Function"));
            return if name.is_empty() { format!("[{kind} (anonymous)]") } else { format!("[{kind}: {name}]") };
        }
        let parent = self.vm.prototype_of(function).map_or(String::new(), |parent| self.vm.function_name(parent));
        let name = if name.is_empty() { "(anonymous)" } else { &name };
        format!("[class {name}{}{parent}]", if parent.is_empty() { "" } else { " extends " })
    }

    /// The error's stack, which takes the place of the properties that it mentions.
    fn error(&mut self, error: Gc<Object>, title: &Title, keys: &mut Vec<Key>) -> JsResult<String> {
        let vm = &mut *self.vm;
        let stack = vm.get(error.into(), vm.names().stack)?;
        let mut stack = if stack.is_truthy() { vm.to_text(stack)? } else { super::error::summary(vm, error.into())? };
        if let Some(class) =
            title.constructor.as_ref().filter(|class| class.ends_with("Error") && stack.starts_with("Error"))
        {
            stack = stack.replacen("Error", class, 1);
        }
        for key in [vm.names().name, vm.names().message, vm.names().stack] {
            let value = vm.get(error.into(), key)?;
            if value.as_string().is_some() && stack.contains(&vm.to_text(value)?) {
                keys.retain(|&shown| shown != key);
            }
        }
        for key in [vm.names().cause, vm.key("errors")] {
            if vm.own_property(error, key).is_some() && !keys.contains(&key) {
                keys.push(key);
            }
        }
        let stack = if stack.contains("\n    at ") { stack } else { format!("[{stack}]") };
        Ok(stack.replace('\n', &format!("\n{}", " ".repeat(self.indentation()))))
    }

    fn has_contents(&self, object: Gc<Object>) -> bool {
        match object.kind() {
            Kind::Array | Kind::SlowArray if self.vm.is_array(object.into()) => {
                object.downcast::<crate::objects::Array>().is_some_and(|array| !array.is_empty())
            }
            Kind::TypedArray => object.downcast::<View>().is_some_and(|view| view.len() != 0),
            Kind::Map | Kind::Set => object.downcast::<Table>().is_some_and(|table| table.len() != 0),
            Kind::Iterator => table_iterator(object).is_some(),
            Kind::Promise => true,
            kind => matches!(kind, Kind::WeakMap | Kind::WeakSet | Kind::ArrayBuffer | Kind::DataView),
        }
    }

    /// The items that come before the properties.
    fn contents(&mut self, object: Gc<Object>) -> JsResult<Vec<String>> {
        if !self.has_contents(object) {
            return Ok(Vec::new());
        }
        if let Some(promise) = object.downcast::<crate::jobs::Promise>() {
            return Ok(vec![match promise.outcome() {
                None => "<pending>".into(),
                Some(Ok(value)) => self.value(value)?,
                Some(Err(reason)) => format!("<rejected> {}", self.value(reason)?),
            }]);
        }
        if let Some(buffer) = object.downcast::<ArrayBuffer>() {
            let mut bytes: Vec<_> =
                buffer.bytes().iter().take(self.style.max_items).map(|byte| format!("{:02x}", byte.get())).collect();
            if buffer.len() > self.style.max_items {
                bytes.push(format!("... {}", plural(buffer.len() - self.style.max_items, "more byte")));
            }
            return Ok(vec![
                format!("[Uint8Contents]: <{}>", bytes.join(" ")),
                format!("[byteLength]: {}", buffer.len()),
            ]);
        }
        match (object.kind(), object.downcast::<View>()) {
            (Kind::DataView, Some(view)) => Ok(vec![
                format!("[byteLength]: {}", view.len()),
                format!("[byteOffset]: {}", view.offset.get()),
                format!("[buffer]: {}", self.value(view.buffer.get())?),
            ]),
            (Kind::WeakMap | Kind::WeakSet, _) => Ok(vec!["<items unknown>".into()]),
            (Kind::Map | Kind::Set | Kind::Iterator, _) => self.entries(object),
            _ => self.elements(object),
        }
    }

    fn elements(&mut self, array: Gc<Object>) -> JsResult<Vec<String>> {
        let length = self.vm.length_of(array.into())?;
        let indices = self.vm.own_keys(array).into_iter().map_while(Key::index).map(|index| index as usize);
        let (mut items, mut shown) = (Vec::new(), 0);
        for index in indices.chain([length]) {
            if index > shown && items.len() < self.style.max_items {
                items.push(format!("<{}>", plural(index - shown, "empty item")));
                shown = index;
            }
            let own = self.vm.own_property(array, Key::from_index(index as u32));
            let Some(own) = own.filter(|_| index < length && items.len() < self.style.max_items) else { break };
            items.push(self.property(own)?);
            shown += 1;
        }
        and_more(&mut items, length - shown);
        Ok(items)
    }

    /// Those of a map or set, or those that an iterator over one has still to give.
    fn entries(&mut self, object: Gc<Object>) -> JsResult<Vec<String>> {
        let iterator = table_iterator(object);
        let source = iterator.map_or(object.into(), |iterator| iterator.source.get());
        let mut cursor: usize = iterator.map_or(0, |iterator| iterator.position.get().as_count());
        let mut entries = std::iter::from_fn(|| source.downcast::<Table>()?.advance(&mut cursor));
        let mut items = Vec::new();
        for (key, value) in entries.by_ref().take(self.style.max_items) {
            items.push(match iterator.map(|iterator| iterator.yields()) {
                None if object.kind() == Kind::Map => format!("{} => {}", self.value(key)?, self.value(value)?),
                None | Some(Yields::Keys) => self.value(key)?,
                Some(Yields::Values) => self.value(value)?,
                Some(Yields::Entries) => format!("[ {}, {} ]", self.value(key)?, self.value(value)?),
            });
        }
        and_more(&mut items, entries.count());
        Ok(items)
    }

    fn property(&mut self, own: Own) -> JsResult<String> {
        let Some(accessor) = own.accessor() else { return self.value(own.value) };
        let text = match (accessor.getter.get().is_function(), accessor.setter.get().is_function()) {
            (true, true) => "[Getter/Setter]",
            (true, false) => "[Getter]",
            (false, true) => "[Setter]",
            (false, false) => "undefined",
        };
        Ok(text.into())
    }
}

fn table_iterator(object: Gc<Object>) -> Option<Gc<BuiltinIterator>> {
    object.downcast::<BuiltinIterator>().filter(|iterator| iterator.source.get().downcast::<Table>().is_some())
}

fn key_label(key: Key, own: Own) -> String {
    let text = key.to_string();
    let is_word =
        text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match key.name() {
        _ if key.symbol().is_some() || !own.is(Attributes::ENUMERABLE) => format!("[{text}]"),
        Some(_) if text == "__proto__" => "['__proto__']".into(),
        Some(_) if is_word => text,
        Some(name) => quote(name.chars()),
        None => format!("'{text}'"),
    }
}
