//! `arguments` objects.
//!
//! One is laid out as an array until it is changed in a way that an array would not follow. Sloppy parameters live in a
//! second array with the same vector, which they keep whatever becomes of the object.

use shoreline_frontend_js::layout::Kind;

use super::{Array, Attributes, Key, Object, ShapeId, Variant};
use crate::heap::Gc;
use crate::{Value, Vm};

impl Vm {
    pub(crate) fn new_arguments(&mut self, values: &[Value]) -> Gc<Array> {
        let arguments = self.new_array(values);
        arguments.set_shape(ShapeId::ARGUMENTS);
        arguments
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
        array.truncate_storage();
        object.set_shape(shape);
        object.set_kind(Kind::Arguments);
        self.add_slot(object, self.names().length, elements.len().into(), Attributes::HIDDEN);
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
