//! What the outcomes of earlier tests of a reference say about another test of it.

use super::{HeapType, RefType, TypeHierarchy};
use crate::{Opcode, Operator};

/// An `IsNull` or `IsType` that is to be decided. It has two parts, which different tests may answer: a cast that lets
/// null pass and a null check together decide a cast that does not.
pub struct Question<'a> {
    types: &'a TypeHierarchy,
    asked: RefType,
    is_null: Option<bool>,
    /// Whether the reference has the heap type that is asked for, supposing that it is not null.
    fits: Option<bool>,
}

impl<'a> Question<'a> {
    /// How many earlier tests of one reference are consulted, which keeps a long ladder of tests linear.
    pub const MOST_FACTS: usize = 8;

    /// Whether `opcode` tests its one input, a reference.
    #[inline]
    pub fn is_test(opcode: Opcode) -> bool {
        matches!(opcode, Opcode::IsNull | Opcode::IsType)
    }

    pub fn new(types: &'a TypeHierarchy, test: Operator) -> Question<'a> {
        let asked: RefType = test.tested_type();
        Question { types, asked, is_null: None, fits: asked.heap.is_bottom().then_some(false) }
    }

    /// Takes in that another `test` of the same reference holds or fails, and gives the answer if that settles it.
    pub fn learn(&mut self, test: Operator, holds: bool) -> Option<bool> {
        let (known, asked): (RefType, HeapType) = (test.tested_type(), self.asked.heap);
        if holds != known.nullable {
            self.is_null = Some(false);
        }
        if holds && known.heap.is_bottom() {
            self.is_null = Some(true);
        } else if holds {
            self.fits = self.fits.or_else(|| self.types.decide(known.heap, asked));
        } else if self.types.is_subtype(asked, known.heap) {
            self.fits = Some(false);
        }
        match self.is_null {
            Some(true) => Some(self.asked.nullable),
            Some(false) => self.fits,
            None => self.fits.filter(|&fits| fits == self.asked.nullable),
        }
    }
}
