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
/// A merge of more states than this never reads the way to each by itself.
const FEW_STATES: usize = 8;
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
    /// During a merge, each key's place in `touched`, plus one. Otherwise all are zero.
    places: Vec<u32>,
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
            places: Vec::new(),
            touched: Vec::new(),
            gathered: Vec::new(),
        }
    }
}

impl<V: Copy + PartialEq> SnapshotTable<V> {
    /// Forgets everything, and makes `keys` keys that hold `initial`.
    pub fn reset(&mut self, keys: usize, initial: V) {
        self.values.clear();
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
        }
    }

    /// Adds one key, which holds `initial` in every state so far.
    #[inline]
    pub fn push(&mut self, initial: V) {
        self.values.push(initial);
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
            self.return_to(state);
        }
    }

    /// Most states that are restored lie a few steps back on the way to the current one.
    fn return_to(&mut self, target: State) {
        let (values, changes): (&mut [V], &[Change<V>]) = (&mut self.values, &self.changes);
        let (mut from, mut steps): (State, usize) = (self.current, 0);
        while from > target && steps < SHORT_WALK {
            let change: &Change<V> = &changes[from.0 as usize];
            values[change.key as usize] = change.old;
            (from, steps) = (change.parent, steps + 1);
        }
        (self.current, self.steps) = (from, self.steps + steps);
        if from != target {
            self.travel::<false>(target);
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
    #[inline(never)]
    fn travel<const NOTE_KEYS: bool>(&mut self, target: State) -> State {
        let SnapshotTable { values, changes, shortcuts, path, places, touched, .. } = self;
        let mut step = |change: &Change<V>, is_undone: bool| {
            if is_undone {
                values[change.key as usize] = change.old
            } else {
                path.push((change.key, change.new))
            }
            if NOTE_KEYS && std::mem::replace(&mut places[change.key as usize], 1) == 0 {
                touched.push(change.key);
            }
        };
        let (mut from, mut to, mut steps): (State, State, usize) = (self.current, target, 0);
        // A parent has a lower number than its children, so the higher of the two is never the common ancestor.
        while from != to && steps < SHORT_WALK {
            if from > to {
                step(&changes[from], true);
                from = changes[from].parent;
            } else {
                step(&changes[to], false);
                to = changes[to].parent;
            }
            steps += 1;
        }
        while from != to {
            std::hint::cold_path();
            let (is_undone, high, low): (bool, State, State) = (from > to, from.max(to), from.min(to));
            let one: (&[Change<V>], State) = (std::slice::from_ref(&changes[high]), changes[high].parent);
            let shortcut: Option<(&[Change<V>], State)> = shortcuts.take(changes, high, low);
            let (summary, ancestor) = shortcut.unwrap_or(one);
            summary.iter().for_each(|change| step(change, is_undone));
            steps += summary.len() + shortcut.map_or(0, |_| SHORTCUT_STEPS);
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
        self.merge_within(false, states, wanted, merge);
    }

    /// As [`SnapshotTable::merge`]. If it `is_bounded`, it stops once the table is overdrawn, in any state, and returns false.
    pub fn merge_within(
        &mut self,
        is_bounded: bool,
        states: &[State],
        wanted: impl FnMut(usize) -> bool,
        mut merge: impl FnMut(usize, &[V]) -> V,
    ) -> bool {
        if states.iter().all(|&state| state == states[0]) {
            self.restore(states[0]);
            return true;
        }
        if self.places.len() < self.values.len() {
            self.places.resize(2 * self.values.len(), 0);
        }
        self.gathered.clear();
        match self.near_ancestor(states) {
            Some(ancestor) => self.gather_near(ancestor, states, wanted),
            None if self.gather_far(is_bounded, states, wanted) => {}
            None => return false,
        }
        for row in 0..self.touched.len() {
            let (key, values): (usize, &[V]) =
                (self.touched[row] as usize, &self.gathered[row * states.len()..][..states.len()]);
            let merged: V = if values.iter().all(|value| *value == values[0]) { values[0] } else { merge(key, values) };
            self.set(key, merged);
        }
        self.touched.clear();
        true
    }

    /// The common ancestor of `states`, if they are few and near it.
    #[inline]
    fn near_ancestor(&self, states: &[State]) -> Option<State> {
        let (mut ancestor, mut steps): (State, usize) = (states[0], 0);
        for mut other in states.get(1..).filter(|others| others.len() < FEW_STATES)?.iter().copied() {
            while other != ancestor {
                (other, ancestor) = (self.changes[other.max(ancestor)].parent, other.min(ancestor));
                steps = Some(steps + 1).filter(|&steps| steps <= SHORT_WALK)?;
            }
        }
        Some(ancestor)
    }

    /// Goes to `ancestor`, with the wanted keys in `touched` and a row of `gathered` for each. It reads the changes that
    /// lead to each state, without making them.
    #[inline]
    fn gather_near(&mut self, ancestor: State, states: &[State], mut wanted: impl FnMut(usize) -> bool) {
        const UNWANTED: u32 = u32::MAX;
        self.restore(ancestor);
        // The last column that each row has had a value for.
        let mut columns: [u8; SHORT_WALK] = [u8::MAX; SHORT_WALK];
        for (column, mut state) in (0..).zip(states.iter().copied()) {
            while state != ancestor {
                let Change { key, new, parent, .. } = self.changes[state];
                let place: &mut u32 = &mut self.places[key as usize];
                if *place == 0 {
                    self.path.push((key, new));
                    *place = UNWANTED;
                    if wanted(key as usize) {
                        self.touched.push(key);
                        *place = self.touched.len() as u32;
                        states.iter().for_each(|_| self.gathered.push(self.values[key as usize]));
                    }
                }
                let row: usize = *place as usize - 1;
                if columns.get_mut(row).is_some_and(|last| std::mem::replace(last, column) != column) {
                    self.gathered[row * states.len() + usize::from(column)] = new;
                }
                (state, self.steps) = (parent, self.steps + 1);
            }
        }
        while let Some((key, _)) = self.path.pop() {
            self.places[key as usize] = 0;
        }
    }

    /// As [`SnapshotTable::gather_near`], by going from each state to the next, which does not walk a shared past again.
    #[inline(never)]
    fn gather_far(&mut self, is_bounded: bool, states: &[State], mut wanted: impl FnMut(usize) -> bool) -> bool {
        self.restore(states[states.len() - 1]);
        let mut ancestor: State = self.current;
        for &state in states.iter().rev().skip(1) {
            if is_bounded && self.is_overdrawn() {
                self.touched.drain(..).for_each(|key| self.places[key as usize] = 0);
                return false;
            }
            ancestor = ancestor.min(self.travel::<true>(state));
        }
        self.touched.retain(|&key| {
            self.places[key as usize] = 0;
            wanted(key as usize)
        });
        if let Some(&any) = self.touched.first() {
            self.gathered.resize(self.touched.len() * states.len(), self.values[any as usize]);
            for (column, &state) in states.iter().enumerate() {
                self.restore(state);
                for (row, &key) in self.touched.iter().enumerate() {
                    self.gathered[row * states.len() + column] = self.values[key as usize];
                }
            }
        }
        self.restore(ancestor);
        true
    }

    pub fn bytes(&self) -> usize {
        self.changes.bytes() + size_of_val(self.values.as_slice())
    }
}
