//! Facts that caches and compiled code take for granted, and that the runtime reports when they stop holding.

use shoreline_frontend_js::feedback::Assumption;

use super::{Key, Object, ShapeId};
use crate::heap::Gc;
use crate::{Vm, tiering};

/// No prototype has an indexed property, so a hole reads as `undefined` and can be filled without a lookup.
pub const NO_INHERITED_ELEMENTS: Assumption = 0;
/// The iterators of arrays and strings have their own `next` and no `return`, so an index can stand in for one.
pub const STANDARD_ITERATORS: Assumption = 1;
/// The `constructor` of arrays and typed arrays, and its `Symbol.species`, are the standard ones.
pub const STANDARD_SPECIES: Assumption = 2;

/// What the methods of regular expressions look up on `RegExp` and its prototype is the standard one.
pub const STANDARD_REGEXPS: Assumption = 3;

pub(crate) struct Watchpoints {
    holds: Vec<bool>,
    epoch: u32,
}

impl Watchpoints {
    pub(crate) fn new() -> Self {
        Self { holds: vec![true; STANDARD_REGEXPS as usize + 1], epoch: 1 }
    }

    pub(crate) fn create(&mut self) -> Assumption {
        self.holds.push(true);
        self.holds.len() as Assumption - 1
    }
}

impl Vm {
    /// Changes whenever an assumption breaks. The interpreter's caches are tagged with it instead of being tracked one by
    /// one.
    #[inline(always)]
    pub(crate) fn epoch(&self) -> u32 {
        self.objects.watchpoints.epoch
    }

    #[inline(always)]
    pub(crate) fn holds(&self, assumption: Assumption) -> bool {
        self.objects.watchpoints.holds[assumption as usize]
    }

    pub(super) fn break_assumption(&mut self, assumption: Assumption) {
        if std::mem::take(&mut self.objects.watchpoints.holds[assumption as usize]) {
            self.objects.watchpoints.epoch += 1;
            self.interpreter.front_cache().forget_assumptions();
            tiering::invalidate(self, assumption);
        }
    }

    /// The assumption that `key` stays as it is in `shape`; a shared shape never changes and needs none.
    pub(crate) fn watch(&mut self, shape: ShapeId, key: Key) -> Option<Assumption> {
        let assumption = self.objects.shapes[shape]
            .dictionary()?
            .watchpoints
            .entry(key)
            .or_insert_with(|| self.objects.watchpoints.create());
        // One that several properties share may have been broken through another.
        if !self.objects.watchpoints.holds[*assumption as usize] {
            *assumption = self.objects.watchpoints.create();
        }
        Some(*assumption)
    }

    /// Makes one of the fixed assumptions rest on the property `key` of `object`, which nothing watches yet.
    pub(crate) fn guard(&mut self, assumption: Assumption, object: Gc<Object>, key: Key) {
        let shape = self.make_dictionary(object);
        let earlier = self.objects.shapes[shape].dictionary().and_then(|own| own.watchpoints.insert(key, assumption));
        debug_assert_eq!(earlier, None);
    }

    /// Has changes to the properties of a dictionary reported to the shared cache.
    pub(crate) fn note_publication(&mut self, shape: ShapeId) {
        if let Some(own) = self.objects.shapes[shape].dictionary() {
            own.is_published = true;
        }
    }

    pub(super) fn property_changed(&mut self, shape: ShapeId, key: Key) {
        let Some(own) = self.objects.shapes[shape].dictionary() else { return };
        let (assumption, is_published) = (own.watchpoints.remove(&key), own.is_published);
        if is_published {
            self.interpreter.front_cache().forget(shape, key);
        }
        if let Some(assumption) = assumption {
            self.break_assumption(assumption);
        }
    }

    pub(super) fn every_property_changed(&mut self, shape: ShapeId) {
        let watchpoints = self.objects.shapes[shape].dictionary().map(|own| std::mem::take(&mut own.watchpoints));
        for (_, assumption) in watchpoints.into_iter().flatten() {
            self.break_assumption(assumption);
        }
    }
}
