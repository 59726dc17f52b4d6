//! Summaries of long runs of changes to few keys.
//!
//! Jumps from deep in a function to a ladder of labels make every merge walk the same history again, which is quadratic.
//! So states are grouped by number into aligned ranges, eight times as long at each level. The shortcut from a state
//! leads to its first ancestor below its range, and lists each key once. Shortcuts are made when a walk asks for them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Change, State};
use crate::Table;

/// The ranges of the lowest level hold `1 << LOWEST` states.
const LOWEST: u32 = 6;
const LEVEL_STEP: u32 = 3;
/// A shortcut with more keys is not kept. Those of the lowest level always are.
const MOST_KEYS: usize = 1 << LOWEST;

#[derive(Clone)]
struct Shortcut {
    changes: Range<usize>,
    ancestor: State,
}

pub struct Shortcuts<V> {
    known: FxHashMap<(State, u32), Option<Shortcut>>,
    /// Each shortcut's keys, the one that changed last first.
    pool: Vec<Change<V>>,
    /// Where each key was last put in the pool.
    position_of: Vec<u32>,
}

impl<V> Default for Shortcuts<V> {
    fn default() -> Self {
        Shortcuts { known: FxHashMap::default(), pool: Vec::new(), position_of: Vec::new() }
    }
}

impl<V: Copy> Shortcuts<V> {
    #[inline]
    pub fn clear(&mut self) {
        if !self.pool.is_empty() {
            *self = Shortcuts::default();
        }
    }

    /// The changes from `high` back towards the lower state `low`, and the ancestor that they lead to. No state that
    /// is skipped is as low as `low`.
    pub fn take(&mut self, tree: &Table<State, Change<V>>, high: State, low: State) -> Option<(&[Change<V>], State)> {
        let levels = (LOWEST..=(high.0 ^ low.0).ilog2()).step_by(LEVEL_STEP as usize);
        let mut longest: Option<Shortcut> = None;
        for level in levels {
            let Some(shortcut) = self.find(tree, high, level) else { break };
            longest = Some(shortcut);
        }
        longest.map(|Shortcut { changes, ancestor }| (&self.pool[changes], ancestor))
    }

    /// Recurses once for each level.
    fn find(&mut self, tree: &Table<State, Change<V>>, from: State, level: u32) -> Option<Shortcut> {
        if let Some(known) = self.known.get(&(from, level)) {
            return known.clone();
        }
        let made: Option<Shortcut> = self.make(tree, from, level);
        self.known.insert((from, level), made.clone());
        made
    }

    fn make(&mut self, tree: &Table<State, Change<V>>, from: State, level: u32) -> Option<Shortcut> {
        let (floor, mut ancestor): (State, State) = (State(from.0 >> level << level), from);
        let mut parts: SmallVec<[Range<usize>; 1 << LEVEL_STEP]> = SmallVec::new();
        while level > LOWEST && ancestor >= floor {
            let part: Shortcut = self.find(tree, ancestor, level - LEVEL_STEP)?;
            parts.push(part.changes);
            ancestor = part.ancestor;
        }
        let start: usize = self.pool.len();
        parts.into_iter().flatten().for_each(|earlier| self.include(start, self.pool[earlier]));
        while ancestor >= floor {
            self.include(start, tree[ancestor]);
            ancestor = tree[ancestor].parent;
        }
        if self.pool.len() - start > MOST_KEYS {
            self.pool.truncate(start);
            return None;
        }
        Some(Shortcut { changes: start..self.pool.len(), ancestor })
    }

    /// Adds a change that came before all those from `start` on.
    fn include(&mut self, start: usize, earlier: Change<V>) {
        let key: usize = earlier.key as usize;
        if self.position_of.len() <= key {
            self.position_of.resize(key + 1, 0);
        }
        let position: usize = self.position_of[key] as usize;
        match self.pool.get_mut(position).filter(|later| position >= start && later.key == earlier.key) {
            Some(later) => later.old = earlier.old,
            None => {
                self.position_of[key] = self.pool.len() as u32;
                self.pool.push(earlier);
            }
        }
    }
}
