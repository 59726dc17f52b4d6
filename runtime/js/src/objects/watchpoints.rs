//! Facts that caches and compiled code take for granted, and that the runtime reports when they stop holding.

use shoreline_frontend_js::feedback::Assumption;

use super::{Key, ShapeId};
use crate::{Vm, tiering};

/// No prototype has an indexed property, so a hole reads as `undefined` and can be filled without a lookup.
pub const NO_INHERITED_ELEMENTS: Assumption = 0;

pub(crate) struct Watchpoints {
    holds: Vec<bool>,
    /// Changes whenever one breaks. The interpreter's caches are tagged with it instead of being tracked one by one.
    pub(crate) epoch: u32,
}

impl Watchpoints {
    pub(crate) fn new() -> Self {
        Self { holds: vec![true], epoch: 1 }
    }

    pub(crate) fn create(&mut self) -> Assumption {
        self.holds.push(true);
        self.holds.len() as Assumption - 1
    }
}

impl Vm {
    #[inline(always)]
    pub fn holds(&self, assumption: Assumption) -> bool {
        self.watchpoints.holds[assumption as usize]
    }

    pub(crate) fn break_assumption(&mut self, assumption: Assumption) {
        if std::mem::take(&mut self.watchpoints.holds[assumption as usize]) {
            self.watchpoints.epoch += 1;
            tiering::invalidate(self, assumption);
        }
    }

    /// The assumption that `key` stays as it is in `shape`; a shared shape never changes and needs none.
    pub(crate) fn watch(&mut self, shape: ShapeId, key: Key) -> Option<Assumption> {
        Some(*self.shapes[shape].dictionary()?.watchpoints.entry(key).or_insert_with(|| self.watchpoints.create()))
    }

    pub(super) fn property_changed(&mut self, shape: ShapeId, key: Key) {
        if let Some(assumption) = self.shapes[shape].dictionary().and_then(|own| own.watchpoints.remove(&key)) {
            self.break_assumption(assumption);
        }
    }

    pub(super) fn every_property_changed(&mut self, shape: ShapeId) {
        let watchpoints = self.shapes[shape].dictionary().map(|own| std::mem::take(&mut own.watchpoints));
        for (_, assumption) in watchpoints.into_iter().flatten() {
            self.break_assumption(assumption);
        }
    }
}
