//! When to collect, and how much of the heap. Both depend on counts alone.
//!
//! A whole collection sets the size that the heap may reach. Marking what is alive costs the same however little else has
//! survived, so a large heap that changes slowly gets [young collections](Extent::Young) instead. Those keep all that is
//! old. They go on until what they have added to it takes a quarter of the room.

use crate::LIVE_LIMIT;

/// The least allocation between two collections. Fresh memory is dear, so it starts low. It rises with each collection,
/// until marking the roots counts for little.
const FIRST_BUDGET: usize = 4 << 20;
const BUDGET_STEP: usize = 256 << 10;
const BUDGET_STEPS: u64 = 48;
/// A smaller heap is marked as quickly as its roots.
const LEAST_OLD_BYTES: usize = 3 << 20;
/// So that what is old and dead is freed in the end.
const MOST_YOUNG_IN_A_ROW: u32 = 15;
/// The stress mode makes a young collection before one in so many whole ones.
const STRESS_PERIOD: u64 = 16;

/// Which cells a collection may free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Those made since the last collection. The others are *old*, and count as roots.
    Young,
    Whole,
}

/// The bytes that a collection has kept.
#[derive(Clone, Copy, Default)]
pub(crate) struct Survivors {
    pub all: usize,
    pub young: usize,
}

#[derive(Default)]
pub(crate) struct Policy {
    /// Bytes handed out since the last collection.
    pub allocated: usize,
    /// Bytes outside the heap that only a whole collection frees.
    pub charged: usize,
    pub collections: u64,
    pub last: Survivors,
    pub is_stressed: bool,
    /// What the last whole collection kept.
    settled: usize,
    young_in_a_row: u32,
}

impl Policy {
    /// The heap may triple while it is small, and grows by half once memory matters more than time.
    #[inline]
    fn budget(&self) -> usize {
        let least: usize = FIRST_BUDGET + BUDGET_STEP * self.collections.min(BUDGET_STEPS) as usize;
        (least + 2 * self.settled).min((128 << 20).max(self.settled / 2))
    }

    /// The part of the budget that no young collection can give back.
    #[inline]
    fn promoted(&self) -> usize {
        self.last.all - self.settled + self.charged
    }

    #[inline]
    pub fn wants_collection(&self, size: usize) -> bool {
        self.is_stressed || self.promoted() + self.allocated + size > self.budget()
    }

    /// The next collection is taken to keep as many young cells as the last. An allocation that is large itself must not
    /// come on top of what is old and dead.
    pub fn extents(&self, size: usize) -> &'static [Extent] {
        let young_will_do: bool = self.settled >= LEAST_OLD_BYTES
            && self.young_in_a_row < MOST_YOUNG_IN_A_ROW
            && self.promoted() + self.last.young + size <= self.budget() / 4
            && self.last.all + self.allocated <= LIVE_LIMIT;
        match self.is_stressed {
            true if self.collections.is_multiple_of(STRESS_PERIOD) => &[Extent::Young, Extent::Whole],
            false if young_will_do => &[Extent::Young],
            _ => &[Extent::Whole],
        }
    }

    pub fn note_collection(&mut self, extent: Extent, survivors: Survivors) {
        self.last = survivors;
        self.allocated = 0;
        self.collections += 1;
        self.young_in_a_row += 1;
        if extent == Extent::Whole {
            (self.settled, self.charged, self.young_in_a_row) = (survivors.all, 0, 0);
        }
    }
}
