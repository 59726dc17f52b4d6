//! `arguments` objects.
//!
//! One is laid out as an array until it is changed in a way that an array would not follow. Sloppy parameters live in a
//! second array with the same vector, which they keep whatever becomes of the object. Until then it has no
//! overflow storage, and keeps its function in that place.

use std::cell::Cell;

use shoreline_frontend_js::layout::{Kind, object};

use super::{Array, Attributes, Key, Object, Own, ShapeId, Variant};
use crate::heap::Gc;
use crate::{Value, Vm};

fn callee<'a>(arguments: Gc<Object>) -> &'a Cell<Value> {
    debug_assert_eq!(arguments.shape(), ShapeId::ARGUMENTS);
    // SAFETY: every object has this word, the collector takes it for a value, and this shape lists nothing in it.
    unsafe { arguments.word(object::OVERFLOW as usize) }
}

impl Gc<Array> {
    /// Makes a new array the `arguments` of `function`.
    #[inline]
    pub(crate) fn into_arguments(self, function: Value) -> Self {
        self.set_shape(ShapeId::ARGUMENTS);
        callee(self.object()).set(function);
        self
    }
}

impl Vm {
    pub(crate) fn new_arguments(&mut self, values: &[Value], function: Value) -> Gc<Array> {
        self.new_array(values).into_arguments(function)
    }

    /// What one that is laid out as an array has besides its elements and its length.
    pub(super) fn arguments_properties(&self, arguments: Gc<Object>) -> [(Key, Own); 2] {
        let function: Value = callee(arguments).get();
        let script = function.as_function().and_then(|function| function.code().get().script());
        let own = match script.is_some_and(|script| script.template.shows_callee) {
            true => Own { value: function, attributes: Attributes::HIDDEN },
            false => Own { value: self.intrinsics().forbidden_accessor, attributes: Attributes::ACCESSOR },
        };
        let iterator = Own { value: self.intrinsics().array_values, attributes: Attributes::HIDDEN };
        [(self.names().callee, own), (self.names().iterator, iterator)]
    }

    /// An array that shares its elements with `arguments`.
    pub(crate) fn map_arguments(&mut self, arguments: Gc<Array>) -> Gc<Array> {
        let shared = self.new_array(&[]);
        shared.share_storage(arguments);
        arguments.set_flags(Array::MAPPED);
        shared
    }

    /// Turns an `arguments` object into an ordinary one. Its elements stay mapped, each until it is deleted or redefined.
    pub(super) fn detach_arguments(&mut self, object: Gc<Object>) {
        let Some(array) = object.value().as_dense().filter(|array| array.shape() == ShapeId::ARGUMENTS) else { return };
        let is_mapped: bool = array.has_flag(Array::MAPPED);
        let elements = self.map_arguments(array);
        let shape = self.empty_shape(self.prototype_of(object), Kind::Arguments, Variant::InlineSlots(0));
        let properties = self.arguments_properties(object);
        array.truncate_storage();
        object.drop_overflow();
        object.set_shape(shape);
        object.set_kind(Kind::Arguments);
        self.add_slot(object, self.names().length, elements.len().into(), Attributes::HIDDEN);
        properties.into_iter().for_each(|(key, own)| self.add_slot(object, key, own.value, own.attributes));
        if !is_mapped {
            return self.add_slot(object, self.names().elements, elements.into(), Attributes::HIDDEN);
        }
        for index in 0..elements.len() as u32 {
            self.add_slot(
                object,
                Key::from_index(index),
                elements.into(),
                Attributes::PLAIN.with(Attributes::MAPPED, true),
            );
        }
    }
}
