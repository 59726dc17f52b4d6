//! The iteration protocol. Unless a program has replaced them, builtin iterators step without making result objects.

use shoreline_ir_core::layout::js::Kind;

use crate::heap::{Gc, cell_type};
use crate::objects::{Array, Object, Table};
use crate::{JsResult, Value, Vm};

/// What an iterator over a collection gives for each entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Yields {
    Keys,
    Values,
    Entries,
}

cell_type! {
    /// An iterator over an array, a string or a table. Its flags are what it [`Yields`].
    BuiltinIterator: Object, Kind::Iterator, {
        /// `undefined` once it is done.
        pub(crate) source: Value,
        pub(crate) position: Value,
    }
}

impl BuiltinIterator {
    pub(crate) fn yields(&self) -> Yields {
        [Yields::Keys, Yields::Values, Yields::Entries][usize::from(self.flags())]
    }
}

/// An array, typed array or string and the next index in it; or an iterator and its `next` method.
pub type IterationState = [Value; 2];

impl Vm {
    pub(crate) fn new_iterator(&mut self, source: Value, yields: Yields) -> Value {
        let prototypes = &self.realm.prototypes;
        let prototype = match source.kind() {
            Some(Kind::Map) => prototypes.map_iterator,
            Some(Kind::Set) => prototypes.set_iterator,
            Some(Kind::String) => prototypes.string_iterator,
            _ => prototypes.array_iterator,
        };
        let iterator: Gc<BuiltinIterator> = self.special_object(prototype, Kind::Iterator);
        iterator.set_flags(yields as u8);
        iterator.source.set(source);
        iterator.position.set(Value::int(0));
        iterator.into()
    }

    /// The element of a string or of something like an array at `index`, which moves past it.
    #[inline]
    fn step_indexed(&mut self, source: Value, index: &mut usize) -> JsResult<Option<Value>> {
        let start = *index;
        if let Some(string) = source.as_string() {
            let string = self.flatten(string);
            let Some((_, width)) = string.chars().code_point(start) else { return Ok(None) };
            *index += width;
            return Ok(Some(self.substring(string, start..*index).into()));
        }
        let length = match source.as_typed_array() {
            Some(view) => view.len(),
            None => self.length_of(source)?,
        };
        if start >= length {
            return Ok(None);
        }
        *index += 1;
        self.get_index(source, start).map(Some)
    }

    pub(crate) fn step_builtin(&mut self, iterator: Gc<BuiltinIterator>) -> JsResult<Option<Value>> {
        let source = iterator.source.get();
        let mut position = iterator.position.get().as_number().unwrap_or_default();
        let entry = match source.downcast::<Table>() {
            Some(table) => table.advance(&mut position),
            None if source.is_undefined() => None,
            None => {
                let (key, mut index) = (Value::from(position), position as usize);
                let element = self.step_indexed(source, &mut index)?;
                position = index as f64;
                element.map(|element| (key, element))
            }
        };
        iterator.position.set(position.into());
        if entry.is_none() {
            iterator.source.set(Value::UNDEFINED);
        }
        Ok(entry.map(|(key, value)| match iterator.yields() {
            Yields::Keys => key,
            Yields::Values => value,
            Yields::Entries => self.new_array(&[key, value]).into(),
        }))
    }

    pub fn open_iteration(&mut self, source: Value) -> JsResult<IterationState> {
        let method = if source.is_nullish() { source } else { self.get_keyed(source, self.names.iterator)? };
        let standard = match source.kind() {
            Some(Kind::Array | Kind::TypedArray) => self.realm.array_values,
            Some(Kind::String) => self.realm.string_values,
            _ => Value::HOLE,
        };
        if method == standard {
            return Ok([source, Value::int(0)]);
        }
        if !method.is_function() {
            let source = if source.is_object() { "object".into() } else { self.describe(source) };
            return Err(self.type_error(format_args!("{source} is not iterable")));
        }
        let iterator = self.call(method, source, &[])?;
        if !iterator.is_object() {
            return Err(self.type_error("Result of the Symbol.iterator method is not an object"));
        }
        let next = self.get_keyed(iterator, self.names.next)?;
        if next.is_number() {
            return Err(self.not_a(next, "function"));
        }
        Ok([iterator, next])
    }

    /// The next value, if there is one. Only the second half of `state` changes.
    pub fn step_iteration(&mut self, state: &mut IterationState) -> JsResult<Option<Value>> {
        let [source, next] = *state;
        if let Some(index) = next.as_number() {
            let mut index = index as usize;
            let element = self.step_indexed(source, &mut index);
            state[1] = index.into();
            return element;
        }
        if let Some(iterator) = source.downcast().filter(|_| next == self.realm.iterator_next) {
            return self.step_builtin(iterator);
        }
        let result = self.call(next, source, &[])?;
        if !result.is_object() {
            let result = self.describe(result);
            return Err(self.type_error(format_args!("Iterator result {result} is not an object")));
        }
        if self.get_keyed(result, self.names.done)?.is_truthy() {
            return Ok(None);
        }
        self.get_keyed(result, self.names.value).map(Some)
    }

    /// Leaves an iteration early. If `quiet`, an exception is already on its way, and any other is dropped.
    pub fn close_iteration(&mut self, [iterator, next]: IterationState, quiet: bool) -> JsResult<()> {
        if next.is_number() {
            return Ok(());
        }
        let closed = self.get_keyed(iterator, self.names.return_).and_then(|method| {
            if !method.is_nullish() && !self.call(method, iterator, &[])?.is_object() {
                return Err(self.type_error("Iterator result is not an object"));
            }
            Ok(())
        });
        match closed {
            Err(thrown) if quiet => self.catch(thrown).map(drop),
            closed => closed,
        }
    }

    /// `for (value of source) visit(value)`.
    pub(crate) fn iterate(
        &mut self,
        source: Value,
        mut visit: impl FnMut(&mut Self, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let mut state = self.open_iteration(source)?;
        while let Some(value) = self.step_iteration(&mut state)? {
            if let Err(thrown) = visit(self, value) {
                let exception = self.catch(thrown)?;
                self.close_iteration(state, true)?;
                return Err(self.throw(exception));
            }
        }
        Ok(())
    }

    /// The values of `source` if it is iterable, otherwise its elements by `length` and index.
    pub(crate) fn list_from(&mut self, source: Value) -> JsResult<Gc<Array>> {
        if self.get_keyed(source, self.names.iterator)?.is_nullish() {
            return self.list_from_array_like(source);
        }
        let list = self.new_array(&[]);
        self.iterate(source, |vm, value| vm.push(list, value))?;
        Ok(list)
    }
}
