//! What the source language says about an operation: the type of its result, and what makes a load safe.
//!
//! A guarded load is safe where the frontend wrote it. That does not say which of the guards above it matter, and a
//! guard that is no longer there shows nothing, since something else may have decided it. So a load states what it
//! needs, and rises only to where [the lattice](crate::lattice) proves that. A contract can always be dropped.

use std::fmt;

use crate::Unit;
use crate::references::{HeapType, RefType};
use crate::text::print::list;

/// How many shapes one function can name. Each is an atom of the lattice, and so are all the other numbers together.
pub const MOST_SHAPES: usize = 63;

/// What a load needs of its base.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Need {
    /// Whatever the guards and branches before it show.
    #[default]
    Guards,
    /// It is not null, and of this type.
    Object(HeapType),
    /// The same, and the index is below its `LoadLength`.
    Element(HeapType),
    /// It is a JavaScript cell.
    Cell,
    /// It has had one of these shapes since the last call, or ever if the field never changes. Between calls an object
    /// only gains properties. A bit stands for each of [`Unit::shapes`].
    Shape(u64),
}

/// What is known of a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Promise {
    #[default]
    Nothing,
    Reference(RefType),
    /// It is the shape of the load's base.
    Shape,
}

/// An entry of [`Unit::contracts`], which [`crate::Operator::contract`] names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contract {
    pub needs: Need,
    pub gives: Promise,
}

impl Contract {
    /// As the text of an IR has it, such as ` needs 0 gives null 1`.
    pub(crate) fn display(self, unit: &Unit) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            match self.needs {
                Need::Guards => {}
                Need::Object(heap) => write!(f, " needs {heap}")?,
                Need::Element(heap) => write!(f, " needs element {heap}")?,
                Need::Cell => f.write_str(" needs cell")?,
                Need::Shape(bits) => {
                    let shapes = unit.shapes.iter().enumerate().filter(|&(position, _)| bits >> position & 1 == 1);
                    write!(f, " needs shape [{}]", list(shapes.map(|(_, shape)| shape)))?;
                }
            }
            match self.gives {
                Promise::Nothing => Ok(()),
                Promise::Reference(ty) => write!(f, " gives {ty}"),
                Promise::Shape => f.write_str(" gives shape"),
            }
        })
    }
}

impl Unit {
    /// The bit that stands for `shape` in a [`Need::Shape`]. It is named now if it was not, and there is room.
    pub fn name_shape(&mut self, shape: u32) -> Option<u64> {
        let position: usize = self.shapes.iter().position(|&named| named == shape).or_else(|| {
            (self.shapes.len() < MOST_SHAPES).then(|| self.shapes.push(shape))?;
            Some(self.shapes.len() - 1)
        })?;
        Some(1 << position)
    }
}
