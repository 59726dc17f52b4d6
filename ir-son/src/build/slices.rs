//! How memory is divided into slices, each with its own states.
//!
//! A class that the function stores to has a slice of its own. Only calls change the others, so they share the first. With
//! one effect chain there is a single slice.

use shoreline_ir_core::{AliasClass, AliasSet};

#[derive(Default)]
pub struct Slices {
    /// Those in each slice.
    pub classes: Vec<AliasSet>,
    slice_of: Vec<usize>,
}

impl Slices {
    pub fn reset(&mut self, stored: AliasSet, is_chained: bool) {
        self.classes.clear();
        self.classes.push(AliasSet::CALL);
        self.slice_of.clear();
        self.slice_of.resize(AliasClass::COUNT, 0);
        if !is_chained {
            // Calls leave write-once fields alone, so those cannot share the slice that only calls change.
            for class in stored.union(AliasSet::of(AliasClass::WRITE_ONCE)).iter() {
                self.slice_of[class.index()] = self.classes.len();
                self.classes.push(AliasSet::of(class));
                self.classes[0] = self.classes[0].without(AliasSet::of(class));
            }
        }
    }

    #[inline]
    pub fn of(&self, class: AliasClass) -> usize {
        self.slice_of[class.index()]
    }
}
