//! Abstract states as TurboFan keeps them for JavaScript: one list for each word of an object.
//!
//! A load or store copies the state, and the list that it adds to. The limits are V8's.

use std::ops::Range;

use shoreline_ir_core::memory::{Access, Alias};
use shoreline_ir_core::{AliasClass, AliasSet, Counter, Meter, Opcode, Operator, Table, index_type};

use super::abstract_state::{NOTHING_KNOWN, StateId, States, Written};
use crate::graph::{Graph, NodeId, Storage};

/// An object's header, and `kMaxTrackedFieldsPerObject`. What lies further in is not tracked.
const WORDS: usize = 1 + 32;
/// `kMaxTrackedObjects`: the longest list.
const MOST_OBJECTS: usize = 100;
/// `kMaxTrackedFields`: once a state has this many, no list of fields that has an entry grows.
const MOST_FIELDS: usize = 300;
/// `kMaxTrackedElements`.
const MOST_ELEMENTS: usize = 8;

// A state's lists: one for each word, the same again for constant fields, one for globals, and one for elements.
const HEADER: usize = 0;
const GLOBALS: usize = 2 * WORDS;
const ELEMENTS: usize = GLOBALS + 1;

index_type!(ListId, "l");

const NO_ACCESSES: ListId = ListId(0);

#[derive(Clone, Copy)]
struct Known {
    access: Access<NodeId>,
    source: NodeId,
}

impl Known {
    /// Lists are sorted by this, so they start with the oldest object.
    fn key(&self) -> (Option<NodeId>, NodeId) {
        (self.access.base, self.source)
    }
}

#[derive(Clone)]
struct List {
    known: Range<usize>,
    classes: AliasSet,
}

type State = [ListId; ELEMENTS + 1];

#[derive(Default)]
pub struct FieldLists {
    states: Table<StateId, State>,
    lists: Table<ListId, List>,
    known: Vec<Known>,
    /// How much of those three is needed.
    settled: [usize; 3],
}

/// Which of a state's lists an access belongs in.
fn list_for(op: Operator, access: &Access<NodeId>) -> Option<usize> {
    let word: usize = access.offset as usize / 8;
    match op.opcode {
        _ if access.is_element => Some(ELEMENTS),
        _ if access.class == AliasClass::LINEAR_MEMORY => Some(GLOBALS),
        Opcode::LoadState | Opcode::StoreState => Some(GLOBALS),
        _ if word >= WORDS => None,
        _ => Some(if access.class == AliasClass::WRITE_ONCE { WORDS + word } else { word }),
    }
}

impl States for FieldLists {
    fn reset(&mut self) {
        self.states.reset(1, [NO_ACCESSES; _]);
        self.lists.reset(1, List { known: 0..0, classes: AliasSet::EMPTY });
        self.known.clear();
        self.settle(true);
    }

    fn bytes(&self) -> usize {
        self.states.bytes() + self.lists.bytes() + size_of_val(self.known.as_slice())
    }

    fn are_equal(&self, first: StateId, second: StateId) -> bool {
        let keys = |list: ListId| self.entries(list).iter().map(|known| (known.access, known.source));
        let are_same = |(&a, &b): (&ListId, &ListId)| a == b || keys(a).eq(keys(b));
        first == second || self.states[first].iter().zip(&self.states[second]).all(are_same)
    }

    fn lookup<S: Storage>(
        &self,
        _: &Graph<S>,
        state: StateId,
        load: Operator,
        access: &Access<NodeId>,
    ) -> Option<NodeId> {
        let entries: &[Known] = self.entries(self.states[state][list_for(load, access)?]);
        let first: usize = entries.partition_point(|known| known.access.base < access.base);
        let mut of_object = entries[first..].iter().take_while(|known| known.access.base == access.base);
        of_object.find(|known| known.access == *access).map(|known| known.source)
    }

    /// If the list is full, its oldest entry goes.
    fn extend(
        &mut self,
        state: StateId,
        op: Operator,
        access: Access<NodeId>,
        source: NodeId,
        meter: &mut Meter,
    ) -> StateId {
        let Some(index) = list_for(op, &access) else { return state };
        let new: Known = Known { access, source };
        let mut lists: State = self.states[state];
        let old: &[Known] = self.entries(lists[index]);
        let fields = || lists[HEADER + 1..GLOBALS].iter().map(|&list| self.lists[list].known.len()).sum::<usize>();
        let dropped: Option<&Known> = match index {
            _ if let Some(same) = old.iter().find(|known| known.access == new.access) => Some(same),
            ELEMENTS => old.iter().min_by_key(|known| known.source).filter(|_| old.len() >= MOST_ELEMENTS),
            HEADER | GLOBALS => old.first().filter(|_| old.len() >= MOST_OBJECTS),
            _ => old.first().filter(|_| old.len() >= MOST_OBJECTS || fields() >= MOST_FIELDS),
        };
        let dropped: Option<NodeId> = dropped.map(|known| known.source);
        let start: usize = self.known.len();
        self.copy(lists[index], meter, |_, known| Some(known.source) != dropped);
        let position: usize = self.known[start..].partition_point(|known| known.key() < new.key());
        self.known.insert(start + position, new);
        lists[index] = self.finish_list(start);
        self.states.add(lists)
    }

    fn forget<S: Storage>(&mut self, graph: &Graph<S>, state: StateId, written: Written, meter: &mut Meter) -> StateId {
        let classes: AliasSet = match written {
            Written::Classes(classes) => classes,
            Written::Place(place) => AliasSet::of(place.class),
        };
        let is_affected =
            |this: &Self, _: usize, list: ListId| this.lists[list].classes.without(classes) != this.lists[list].classes;
        self.filter(state, meter, is_affected, |_, _, known| match &written {
            Written::Classes(_) => !classes.contains(known.access.class),
            Written::Place(place) => known.access.alias(place, graph) == Alias::No,
        })
    }

    fn intersect(&mut self, state: StateId, other: StateId, meter: &mut Meter) -> StateId {
        let differs = |this: &Self, index: usize, list: ListId| this.states[other][index] != list;
        let is_shared = |this: &Self, index: usize, known: &Known| {
            this.entries(this.states[other][index]).binary_search_by_key(&known.key(), Known::key).is_ok()
        };
        self.filter(state, meter, differs, is_shared)
    }

    fn settle(&mut self, are_needed: bool) {
        if !are_needed {
            self.states.truncate(self.settled[0]);
            self.lists.truncate(self.settled[1]);
            self.known.truncate(self.settled[2]);
        }
        self.settled = [self.states.len(), self.lists.len(), self.known.len()];
    }
}

impl FieldLists {
    fn entries(&self, list: ListId) -> &[Known] {
        &self.known[self.lists[list].known.clone()]
    }

    /// Appends the entries of `list` that pass `keep` to the list that is being made.
    fn copy(&mut self, list: ListId, meter: &mut Meter, keep: impl Fn(&Self, &Known) -> bool) {
        meter.count(Counter::EffectEdges, self.lists[list].known.len());
        for position in self.lists[list].known.clone() {
            let known: Known = self.known[position];
            if keep(self, &known) {
                self.known.push(known);
            }
        }
    }

    fn finish_list(&mut self, start: usize) -> ListId {
        let classes = self.known[start..].iter().map(|known| AliasSet::of(known.access.class));
        match classes.reduce(AliasSet::union) {
            Some(classes) => self.lists.add(List { known: start..self.known.len(), classes }),
            None => NO_ACCESSES,
        }
    }

    /// `state` without the entries that fail `keep`, in the lists that `is_affected` picks. Both get the list's index.
    fn filter(
        &mut self,
        state: StateId,
        meter: &mut Meter,
        is_affected: impl Fn(&Self, usize, ListId) -> bool,
        keep: impl Fn(&Self, usize, &Known) -> bool,
    ) -> StateId {
        let mut changed: Option<State> = None;
        for index in 0..=ELEMENTS {
            let list: ListId = self.states[state][index];
            if list == NO_ACCESSES || !is_affected(self, index, list) {
                continue;
            }
            let start: usize = self.known.len();
            self.copy(list, meter, |this, known| keep(this, index, known));
            if self.known.len() - start == self.lists[list].known.len() {
                self.known.truncate(start);
            } else {
                changed.get_or_insert(self.states[state])[index] = self.finish_list(start);
            }
        }
        match changed {
            None => state,
            Some(lists) if lists == self.states[NOTHING_KNOWN] => NOTHING_KNOWN,
            Some(lists) => self.states.add(lists),
        }
    }
}
