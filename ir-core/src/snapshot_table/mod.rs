//! A table whose past states can be returned to, at the cost of the differences only.
//!
//! Every change is a node in a tree, whose parent is the change before it. A state is a node, so taking one is free,
//! and going to another undoes and redoes the changes on the path between them. A merge restarts from the common
//! ancestor of its inputs, so the history inside a finished branch is never walked again.

mod shortcuts;

use shortcuts::Shortcuts;

use crate::{Table, index_type};

/// A walk looks for shortcuts once it has taken this many steps.
const SHORT_WALK: usize = 64;
/// What finding a shortcut costs, in steps.
const SHORTCUT_STEPS: usize = 8;
/// The steps that all walks together may take before the table is overdrawn: for each change, and besides.
const STEPS_PER_CHANGE: usize = 32;
const FREE_STEPS: usize = 1 << 14;

index_type!(
    /// A state of a [`SnapshotTable`].
    pub State, "s"
);

#[derive(Clone, Copy)]
struct Change<V> {
    key: u32,
    old: V,
    new: V,
    parent: State,
}

impl State {
    /// The state before any change.
    pub const INITIAL: State = State(0);
}

/// Maps dense keys to values. Both IRs build SSA form with it, and the CFG's analyses keep their facts in it.
pub struct SnapshotTable<V> {
    values: Vec<V>,
    changes: Table<State, Change<V>>,
    current: State,
    shortcuts: Shortcuts<V>,
    steps: usize,
    /// The keys and values that a walk has yet to set, the last first.
    path: Vec<(u32, V)>,
    is_touched: Vec<bool>,
    touched: Vec<u32>,
    gathered: Vec<V>,
}

impl<V> Default for SnapshotTable<V> {
    fn default() -> Self {
        SnapshotTable {
            values: Vec::new(),
            changes: Table::default(),
            current: State::INITIAL,
            shortcuts: Shortcuts::default(),
            steps: 0,
            path: Vec::new(),
            is_touched: Vec::new(),
            touched: Vec::new(),
            gathered: Vec::new(),
        }
    }
}

impl<V: Copy + PartialEq> SnapshotTable<V> {
    /// Forgets everything, and makes `keys` keys that hold `initial`.
    pub fn reset(&mut self, keys: usize, initial: V) {
        self.values.clear();
        self.is_touched.clear();
        self.grow(keys, initial);
        self.changes.clear();
        self.shortcuts.clear();
        self.steps = 0;
        self.current = self.changes.add(Change { key: 0, old: initial, new: initial, parent: State::NONE });
    }

    /// Adds keys up to `keys`, which hold `initial` in every state so far.
    #[inline]
    pub fn grow(&mut self, keys: usize, initial: V) {
        if keys > self.values.len() {
            self.values.resize(keys, initial);
            self.is_touched.resize(keys, false);
        }
    }

    /// Adds one key, which holds `initial` in every state so far.
    #[inline]
    pub fn push(&mut self, initial: V) {
        self.values.push(initial);
        self.is_touched.push(false);
    }

    /// Replaces the initial value of a key that no change on the way to the current state has set. States in which it
    /// was set must not be returned to.
    #[inline]
    pub fn initialise(&mut self, key: usize, initial: V) {
        self.values[key] = initial;
    }

    #[inline]
    pub fn get(&self, key: usize) -> V {
        self.values[key]
    }

    #[inline]
    pub fn set(&mut self, key: usize, new: V) {
        let old: V = std::mem::replace(&mut self.values[key], new);
        if old != new {
            self.current = self.changes.add(Change { key: key as u32, old, new, parent: self.current });
        }
    }

    #[inline]
    pub fn state(&self) -> State {
        self.current
    }

    #[inline]
    pub fn restore(&mut self, state: State) {
        if state != self.current {
            self.travel::<false>(state);
        }
    }

    /// Whether the walks so far have cost far more than the changes. Shortcuts cannot prevent that when the changes are
    /// to many keys. An analysis then keeps its cost linear by forgetting, instead of walking, until this is false again.
    #[inline]
    pub fn is_overdrawn(&self) -> bool {
        self.steps > FREE_STEPS + STEPS_PER_CHANGE * self.changes.len()
    }

    /// What all walks have cost.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Goes to `target`, and returns the ancestor that it has in common with the state before.
    fn travel<const NOTE_KEYS: bool>(&mut self, target: State) -> State {
        let SnapshotTable { values, changes, shortcuts, path, is_touched, touched, .. } = self;
        let mut step = |change: &Change<V>, is_undone: bool| {
            if is_undone {
                values[change.key as usize] = change.old
            } else {
                path.push((change.key, change.new))
            }
            if NOTE_KEYS && !std::mem::replace(&mut is_touched[change.key as usize], true) {
                touched.push(change.key);
            }
        };
        let (mut from, mut to, mut steps): (State, State, usize) = (self.current, target, 0);
        // A parent has a lower number than its children, so the higher of the two is never the common ancestor.
        while from != to {
            let (is_undone, high, low): (bool, State, State) = (from > to, from.max(to), from.min(to));
            let shortcut = if steps < SHORT_WALK { None } else { shortcuts.take(changes, high, low) };
            let ancestor: State = if let Some((summary, ancestor)) = shortcut {
                summary.iter().for_each(|change| step(change, is_undone));
                steps += SHORTCUT_STEPS + summary.len();
                ancestor
            } else {
                step(&changes[high], is_undone);
                steps += 1;
                changes[high].parent
            };
            (from, to) = if is_undone { (ancestor, to) } else { (from, ancestor) };
        }
        while let Some((key, value)) = path.pop() {
            values[key as usize] = value;
        }
        (self.current, self.steps) = (target, self.steps + steps);
        from
    }

    /// Goes to the merge of `states`, of which there is at least one.
    ///
    /// For each key that may differ among them and is `wanted`, `merge` gets its value in each state, unless those are
    /// all equal. Keys that are not wanted go back to their value in the common ancestor.
    pub fn merge(&mut self, states: &[State], wanted: impl FnMut(usize) -> bool, merge: impl FnMut(usize, &[V]) -> V) {
        self.merge_while(|_| true, states, wanted, merge);
    }

    /// As [`SnapshotTable::merge`], but once the table is overdrawn it stops, in any state, and returns false.
    pub fn try_merge(
        &mut self,
        states: &[State],
        wanted: impl FnMut(usize) -> bool,
        merge: impl FnMut(usize, &[V]) -> V,
    ) -> bool {
        self.merge_while(|table| !table.is_overdrawn(), states, wanted, merge)
    }

    fn merge_while(
        &mut self,
        goes_on: impl Fn(&Self) -> bool,
        states: &[State],
        mut wanted: impl FnMut(usize) -> bool,
        mut merge: impl FnMut(usize, &[V]) -> V,
    ) -> bool {
        self.restore(states[states.len() - 1]);
        if states.iter().all(|&state| state == self.current) {
            return true;
        }
        let mut ancestor: State = self.current;
        for &state in states.iter().rev().skip(1) {
            if !goes_on(self) {
                self.touched.drain(..).for_each(|key| self.is_touched[key as usize] = false);
                return false;
            }
            ancestor = ancestor.min(self.travel::<true>(state));
        }
        let mut keys: Vec<u32> = std::mem::take(&mut self.touched);
        keys.retain(|&key| {
            self.is_touched[key as usize] = false;
            wanted(key as usize)
        });
        if let Some(&any) = keys.first() {
            self.gathered.clear();
            self.gathered.resize(keys.len() * states.len(), self.values[any as usize]);
            for (column, &state) in states.iter().enumerate() {
                self.restore(state);
                for (row, &key) in keys.iter().enumerate() {
                    self.gathered[row * states.len() + column] = self.values[key as usize];
                }
            }
        }
        self.restore(ancestor);
        for (row, key) in keys.drain(..).enumerate() {
            let values: &[V] = &self.gathered[row * states.len()..][..states.len()];
            let merged: V =
                if values.iter().all(|value| *value == values[0]) { values[0] } else { merge(key as usize, values) };
            self.set(key as usize, merged);
        }
        self.touched = keys;
        true
    }

    pub fn bytes(&self) -> usize {
        self.changes.bytes() + size_of_val(self.values.as_slice())
    }
}
