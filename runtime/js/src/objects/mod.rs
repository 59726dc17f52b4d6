//! The object model: the cells of the heap, hidden classes, and the language's internal methods on them.

mod arguments;
mod array;
mod atoms;
mod codes;
mod enumeration;
mod function;
mod globals;
mod key;
mod model;
mod object;
mod own_property;
mod property;
mod shape;
mod sparse;
mod string;
mod table;
mod typed_array;
mod watchpoints;

pub use array::{Array, Vector};
pub(crate) use codes::Life;
pub use function::{Body, Call, Code, Function, Native, NativeFunction, Scope};
pub(crate) use globals::GlobalCell;
pub use key::{Key, Symbol};
pub(crate) use model::{Characters, ObjectModel};
pub use object::Object;
pub(crate) use object::{Accessor, Wrapper};
pub(crate) use own_property::Own;
pub(crate) use property::Descriptor;
pub use shape::ShapeId;
pub(crate) use shape::{Attributes, Shapes, Variant};
pub use string::JsString;
pub(crate) use string::{Chars, Flat, INLINE_CHARACTERS, MIN_SHARED_LENGTH, Text};
pub(crate) use table::Table;
pub(crate) use typed_array::{ArrayBuffer, Bytes, ELEMENTS, View, element_name};
pub use watchpoints::{NO_INHERITED_ELEMENTS, STANDARD_ITERATORS, STANDARD_SPECIES};
