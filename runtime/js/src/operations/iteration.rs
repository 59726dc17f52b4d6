//! The iteration protocol. Unless a program has replaced them, builtin iterators step without making result objects.

use shoreline_frontend_js::bytecode::Signal;
use shoreline_frontend_js::feedback::Location;
use shoreline_frontend_js::layout::Kind;

use crate::heap::{Gc, cell_type};
use crate::interpreter::Step;
use crate::objects::{Object, STANDARD_ITERATORS, Table};
use crate::{JsResult, Value, Vm};

/// What an iterator over a collection gives for each entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Yields {
    Keys,
    Values,
    Entries,
}

/// What a builtin iterator goes over. Each kind has a prototype and a `next` of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Iterated {
    Array,
    String,
    Map,
    Set,
}

impl Iterated {
    pub(crate) const ALL: [Self; 4] = [Self::Array, Self::String, Self::Map, Self::Set];
}

cell_type! {
    /// An iterator over an array, a string or a table. Its flags are what is [`Iterated`], and what it [`Yields`].
    BuiltinIterator: Object, Kind::Iterator, {
        /// `undefined` once it is done.
        pub(crate) source: Value,
        pub(crate) position: Value,
    }
}

impl BuiltinIterator {
    pub(crate) fn yields(&self) -> Yields {
        [Yields::Keys, Yields::Values, Yields::Entries][usize::from(self.flags() & 3)]
    }

    pub(crate) fn iterated(&self) -> Iterated {
        Iterated::ALL[usize::from(self.flags() >> 2)]
    }
}

/// An array, typed array or string and the next index in it, which is negative if there is nothing to close; or an
/// iterator and its `next` method.
pub type IterationState = [Value; 2];

impl Value {
    /// A position or a serial number that the runtime has boxed.
    #[inline(always)]
    pub(crate) fn as_count(self) -> usize {
        self.as_int().map_or_else(|| self.as_number().unwrap_or_default() as usize, |count| count as usize)
    }
}

impl Vm {
    pub(crate) fn new_iterator(&mut self, source: Value, iterated: Iterated, yields: Yields) -> Gc<BuiltinIterator> {
        let iterator: Gc<BuiltinIterator> =
            self.special_object(self.intrinsics().prototypes.iterators[iterated as usize], Kind::Iterator);
        iterator.set_flags((iterated as u8) << 2 | yields as u8);
        iterator.source.set(source);
        iterator.position.set(Value::int(0));
        iterator
    }

    fn indexed_length(&mut self, source: Value) -> JsResult<usize> {
        source.as_typed_array().map_or_else(|| self.length_of(source), |view| Ok(view.len()))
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
        if start >= self.indexed_length(source)? {
            return Ok(None);
        }
        *index += 1;
        self.get_index(source, start).map(Some)
    }

    pub(crate) fn step_builtin(&mut self, iterator: Gc<BuiltinIterator>) -> JsResult<Option<Value>> {
        let source = iterator.source.get();
        let mut position: usize = iterator.position.get().as_count();
        let key: Value = position.into();
        let entry = match source.downcast::<Table>().filter(|_| iterator.iterated() != Iterated::Array) {
            Some(table) => table.advance(&mut position),
            None if source.is_undefined() => None,
            None if iterator.yields() == Yields::Keys => {
                position += 1;
                (position <= self.indexed_length(source)?).then_some((key, key))
            }
            None => {
                let element = self.step_indexed(source, &mut position);
                iterator.position.set(position.into());
                element?.map(|element| (key, element))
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

    pub(crate) fn open_iteration(&mut self, source: Value) -> JsResult<IterationState> {
        let method = if source.is_nullish() { source } else { self.get_keyed(source, self.names().iterator)? };
        self.open_iteration_with(source, method)
    }

    /// Whether iterating over something of `kind` with `method` is the same as going by index.
    pub(crate) fn iterates_by_index(&self, kind: Option<Kind>, method: Value) -> bool {
        let standard = match kind {
            Some(Kind::Array) => self.intrinsics().array_values,
            Some(Kind::TypedArray) => self.intrinsics().typed_array_values,
            Some(Kind::String) => self.intrinsics().string_values,
            _ => return false,
        };
        method == standard && self.holds(STANDARD_ITERATORS)
    }

    fn open_iteration_with(&mut self, source: Value, method: Value) -> JsResult<IterationState> {
        if self.iterates_by_index(source.kind(), method) {
            return Ok([source, Value::int(0)]);
        }
        let iterator = self.iterator_from(source, method)?;
        let next = self.get_keyed(iterator, self.names().next)?;
        // A number would be taken for an index, and is no more callable than this.
        Ok([iterator, if next.is_number() { Value::NULL } else { next }])
    }

    /// The iterator of `source` as an object, even where an index would do.
    pub(crate) fn get_iterator(&mut self, source: Value) -> JsResult {
        let method = if source.is_nullish() { source } else { self.get_keyed(source, self.names().iterator)? };
        self.iterator_from(source, method)
    }

    /// `{ value, done }`.
    pub(crate) fn iterator_result(&mut self, value: Value, done: bool) -> Value {
        let shape = self.intrinsics().coroutines.sample_result.shape().expect("the library is installed");
        let result = self.object_of_shape(shape);
        result.slot(Location::Inline(0)).set(value);
        result.slot(Location::Inline(1)).set(done.into());
        result.into()
    }

    /// What `method` gives for `source`, which must be an object.
    pub(crate) fn iterator_from(&mut self, source: Value, method: Value) -> JsResult {
        if !method.is_function() {
            let source = if source.is_object() { "object".into() } else { self.describe(source) };
            return Err(self.type_error(format_args!("{source} is not iterable")));
        }
        let iterator = self.call(method, source, &[])?;
        if !iterator.is_object() {
            return Err(self.type_error("Result of the Symbol.iterator method is not an object"));
        }
        Ok(iterator)
    }

    /// The next value, if there is one. Only the second half of `state` changes.
    pub(crate) fn step_iteration(&mut self, state: &mut IterationState) -> JsResult<Option<Value>> {
        let [source, next] = *state;
        if let Some(index) = next.as_number() {
            let mut index = index as usize;
            let element = self.step_indexed(source, &mut index);
            if !matches!(element, Ok(None)) {
                state[1] = index.into();
            }
            return element;
        }
        if let Some(iterator) = source.downcast::<BuiltinIterator>()
            && next == self.intrinsics().iterator_next[iterator.iterated() as usize]
        {
            return self.step_builtin(iterator);
        }
        let is_standard: bool =
            source.kind() == Some(Kind::Generator) && next == self.intrinsics().coroutines.generator_next;
        let result = match source.downcast().filter(|_| is_standard) {
            None => self.call_back(next, source, &[])?,
            Some(generator) => match self.resume_generator(generator, Signal::Next, Value::UNDEFINED)? {
                Step::Yields(value) => return Ok(Some(value)),
                Step::Returns(_) => return Ok(None),
                Step::Delegates(result) => result,
            },
        };
        if !result.is_object() {
            let result = self.describe(result);
            return Err(self.type_error(format_args!("Iterator result {result} is not an object")));
        }
        if self.get_keyed(result, self.names().done)?.is_truthy() {
            return Ok(None);
        }
        self.get_keyed(result, self.names().value).map(Some)
    }

    /// Leaves an iteration early. If `quiet`, an exception is already on its way, and any other is dropped.
    pub(crate) fn close_iteration(&mut self, [source, next]: IterationState, quiet: bool) -> JsResult<()> {
        let iterator: Value = match next.as_number() {
            None => source,
            Some(index) if index < 0.0 || self.holds(STANDARD_ITERATORS) => return Ok(()),
            // The prototypes may have been given a `return` since it began, so the iterator must exist after all.
            Some(_) => {
                let iterated = if source.is_object() { Iterated::Array } else { Iterated::String };
                let iterator = self.new_iterator(source, iterated, Yields::Values);
                iterator.position.set(next);
                iterator.into()
            }
        };
        let closed = self.get_keyed(iterator, self.names().return_).and_then(|method| {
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
        visit: impl FnMut(&mut Self, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let state = self.open_iteration(source)?;
        self.exhaust(state, visit)
    }

    /// An array of the values of `source`. It is `source` itself if nothing could tell that from a copy.
    pub(crate) fn list_to_spread(&mut self, source: Value) -> JsResult {
        let state: IterationState = self.open_iteration(source)?;
        if state[1].is_int() && self.fast_array(source).is_some() {
            return Ok(source);
        }
        let list = self.new_array(&[]);
        self.exhaust(state, |vm, value| vm.push(list, value)).map(|()| list.into())
    }

    /// As [`Self::iterate`], when the source's `Symbol.iterator` has been read already.
    pub(crate) fn iterate_with(
        &mut self,
        source: Value,
        method: Value,
        visit: impl FnMut(&mut Self, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let state = self.open_iteration_with(source, method)?;
        self.exhaust(state, visit)
    }

    fn exhaust(
        &mut self,
        mut state: IterationState,
        mut visit: impl FnMut(&mut Self, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        while let Some(value) = self.step_iteration(&mut state)? {
            if let Err(thrown) = visit(self, value) {
                let exception = self.catch(thrown)?;
                self.close_iteration(state, true)?;
                return Err(self.throw(exception));
            }
        }
        Ok(())
    }

    /// The `Symbol.iterator` of `source`, unless it has none.
    pub(crate) fn iterator_method(&mut self, source: Value) -> JsResult<Option<Value>> {
        self.get_method(source, self.names().iterator)
    }
}
