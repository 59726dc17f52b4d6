//! What is known of memory at each point of a forward walk.
//!
//! A snapshot table says, for each place, which earlier load or store last showed its value. The entries of an alias
//! class also form a list, newest first, which a store walks to forget those that it may overlap. Entries are numbered
//! in order, so a call or a loop forgets a whole class by raising its *floor*, the first number that still counts.
//! A merge keeps what no predecessor forgot. Each step costs a bounded amount of work, except in the V8-style models.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use shoreline_ir_core::memory::{Access, Alias};
use shoreline_ir_core::switches::Phases;
use shoreline_ir_core::{AliasClass, AliasSet, BlockId, Counter, Meter, SnapshotTable, State, Switches, Table, View};

use crate::graph::OpId;
use crate::reducers::variables::BlockStates;
use crate::scoped_table::{Everywhere, ScopedTable};

/// What the table gives up on.
#[derive(Clone, Copy, Default)]
struct Bounds {
    /// A store examines this many entries of its class, and forgets the older ones unseen.
    examined_by_store: usize,
    /// A merge that would forget more places than this, one by one, forgets all.
    forgotten_by_merge: usize,
    /// Whether it forgets all once the snapshot table is overdrawn.
    limits_walks: bool,
    places: u32,
}

const LINEAR: Bounds = Bounds { examined_by_store: 64, forgotten_by_merge: 64, limits_walks: true, places: u32::MAX };
/// Turboshaft has only `kMaxKeys`.
const TURBOSHAFT: Bounds =
    Bounds { examined_by_store: usize::MAX, forgotten_by_merge: usize::MAX, limits_walks: false, places: 10_000 };

// The keys of the snapshot table: each class's floor, the floor that calls raise, each class's newest entry, and then
// the entry of each place. Entry 0 is none.
const CALL_FLOOR: usize = AliasClass::COUNT;
const NEWEST: usize = CALL_FLOOR + 1;
const PLACES: usize = NEWEST + AliasClass::COUNT;

#[derive(Clone, Copy)]
struct Entry {
    place: u32,
    /// The load or store.
    access: OpId,
    /// The entry of the same class before it.
    previous: u32,
}

#[derive(Default)]
pub struct Memory {
    bounds: Bounds,
    table: SnapshotTable<u32>,
    at_end: BlockStates,
    /// How many places were known at the end of each block. Later ones mean nothing where it is the dominator.
    places_at_end: Table<BlockId, u32>,
    places: Vec<Access<OpId>>,
    place_numbers: ScopedTable,
    entries: Vec<Entry>,
    overlapping: Vec<u32>,
    /// The keys of the places that differ among the sources of a merge.
    changed: Vec<usize>,
}

impl Memory {
    /// Forgets everything, before a walk over about `size` operations.
    pub fn reset(&mut self, size: usize, switches: &Switches) {
        self.bounds = if switches.phases == Phases::V8 { TURBOSHAFT } else { LINEAR };
        self.table.reset(PLACES, 0);
        self.places.clear();
        self.place_numbers.reset(size / 6);
        self.entries.clear();
        self.entries.push(Entry { place: 0, access: OpId::NONE, previous: 0 });
    }

    #[inline]
    pub fn place(&mut self, access: Access<OpId>) -> u32 {
        let hash: u32 = FxBuildHasher.hash_one(access) as u32;
        let found = self
            .place_numbers
            .find(&Everywhere, hash, |place| (self.places[place as usize] == access).then_some(place));
        found.unwrap_or_else(|vacancy| {
            let place: u32 = self.places.len() as u32;
            self.places.push(access);
            self.table.push(0);
            self.place_numbers.fill(&Everywhere, vacancy, BlockId(0), place);
            place
        })
    }

    #[inline]
    fn floor(&self, class: AliasClass) -> u32 {
        let by_calls: u32 = if AliasSet::CALL.contains(class) { self.table.get(CALL_FLOOR) } else { 0 };
        self.table.get(class.index()).max(by_calls).max(1)
    }

    /// The load or store that shows the value at `place`.
    #[inline]
    pub fn lookup(&self, place: u32, class: AliasClass) -> Option<OpId> {
        let entry: u32 = self.table.get(PLACES + place as usize);
        (entry >= self.floor(class)).then(|| self.entries[entry as usize].access)
    }

    #[inline]
    pub fn record(&mut self, place: u32, class: AliasClass, access: OpId) {
        if place >= self.bounds.places {
            return;
        }
        let entry: u32 = self.entries.len() as u32;
        self.entries.push(Entry { place, access, previous: self.table.get(NEWEST + class.index()) });
        self.table.set(NEWEST + class.index(), entry);
        self.table.set(PLACES + place as usize, entry);
    }

    #[inline]
    pub fn forget(&mut self, classes: AliasSet) {
        let next: u32 = self.entries.len() as u32;
        let is_call: bool = classes.union(AliasSet::CALL) == classes;
        if is_call {
            self.table.set(CALL_FLOOR, next);
        }
        let rest: AliasSet = match is_call {
            true if classes.contains(AliasClass::WRITE_ONCE) => AliasSet::of(AliasClass::WRITE_ONCE),
            true => AliasSet::EMPTY,
            false => classes,
        };
        rest.iter().for_each(|class| self.table.set(class.index(), next));
    }

    /// Forgets what a store to `stored` may change.
    pub fn forget_overlapping(&mut self, graph: &impl View<Value = OpId>, stored: &Access<OpId>, meter: &mut Meter) {
        let (class, floor): (usize, u32) = (stored.class.index(), self.floor(stored.class));
        let (mut next, mut oldest_kept): (u32, u32) = (self.table.get(NEWEST + class), self.entries.len() as u32);
        let (mut examined, mut newest_kept): (usize, u32) = (0, 0);
        while next >= floor && examined < self.bounds.examined_by_store {
            let Entry { place, previous, .. } = self.entries[next as usize];
            if self.table.get(PLACES + place as usize) == next {
                match stored.alias(&self.places[place as usize], graph) {
                    Alias::No => (oldest_kept, newest_kept) = (next, newest_kept.max(next)),
                    Alias::May | Alias::Same => self.overlapping.push(next),
                }
            }
            (next, examined) = (previous, examined + 1);
        }
        for entry in self.overlapping.drain(..).filter(|&entry| entry > oldest_kept) {
            self.table.set(PLACES + self.entries[entry as usize].place as usize, 0);
        }
        if examined > 0 {
            self.table.set(class, oldest_kept);
        }
        if newest_kept != 0 {
            // The next store need not pass the entries that this one has forgotten.
            self.table.set(NEWEST + class, newest_kept);
        }
        meter.count(Counter::EffectEdges, examined);
    }

    /// Moves to a block under `dominator`, which `sources` lead to.
    #[inline]
    pub fn enter(&mut self, dominator: BlockId, sources: impl ExactSizeIterator<Item = BlockId>, meter: &mut Meter) {
        if self.table.is_overdrawn() && self.bounds.limits_walks {
            self.forget_all();
        } else if sources.len() == 1 {
            self.table.restore(self.at_end.get(dominator));
        } else {
            self.merge(dominator, sources, meter);
        }
    }

    /// This is right whatever state the table is in.
    #[cold]
    fn forget_all(&mut self) {
        self.forget(AliasSet::CALL.union(AliasSet::of(AliasClass::WRITE_ONCE)));
    }

    /// Takes the highest floors. Each entry is made once, so a place that any source changed is not known in them all.
    fn merge(&mut self, dominator: BlockId, sources: impl ExactSizeIterator<Item = BlockId>, meter: &mut Meter) {
        let places = PLACES..PLACES + self.places_at_end[dominator] as usize;
        let is_floor = |key: usize| -> bool {
            if places.contains(&key) {
                self.changed.push(key);
            }
            key < NEWEST
        };
        let highest = |_: usize, floors: &[u32]| -> u32 {
            meter.count(Counter::EffectEdges, floors.len());
            floors.iter().copied().fold(0, u32::max)
        };
        let states: &[State] = self.at_end.gather(sources);
        let is_merged: bool = self.table.merge_within(self.bounds.limits_walks, states, is_floor, highest);
        let mut changed: Vec<usize> = std::mem::take(&mut self.changed);
        meter.count(Counter::EffectEdges, changed.len());
        changed.retain(|&key| self.table.get(key) >= self.floor(self.places[key - PLACES].class));
        if is_merged && changed.len() <= self.bounds.forgotten_by_merge {
            changed.iter().for_each(|&key| self.table.set(key, 0));
        } else {
            self.forget_all();
        }
        changed.clear();
        self.changed = changed;
    }

    #[inline]
    pub fn leave(&mut self, block: BlockId) {
        self.at_end.record(block, self.table.state());
        if self.places_at_end.len() <= block.0 as usize {
            self.places_at_end.resize(2 * block.0 as usize + 1, 0);
        }
        self.places_at_end[block] = self.places.len() as u32;
    }

    /// Leaves a block that was not entered, because it does nothing to memory, as `predecessor` was left.
    #[inline]
    pub fn pass_through(&mut self, block: BlockId, predecessor: BlockId) {
        self.leave(block);
        self.at_end.record(block, self.at_end.get(predecessor));
    }

    pub fn bytes(&self) -> usize {
        let lists: usize = size_of_val(self.places.as_slice()) + size_of_val(self.entries.as_slice());
        self.table.bytes() + self.place_numbers.bytes() + lists
    }
}
