//! Load elimination on one effect chain, as TurboFan does it.
//!
//! The chain orders every effect against every other, so a load's memory input says nothing about its own field. Each
//! effect node therefore gets an abstract state: the accesses whose values are known after it, in one list for each word of
//! an object. States and lists never change. A load or store copies the state and the list that it adds to, and a phi
//! intersects. A loop's phi starts from its entry, less whatever a walk of the loop's chain shows to be written.
//!
//! So an access is in a state only if it lies on every path there, with nothing after it that may overwrite its place. That
//! stays true as the graph is simplified, and a state that is out of date only misses something. The limits are V8's.

use std::ops::Range;

use shoreline_ir_core::memory::{Access, Alias};
use shoreline_ir_core::{AliasClass, AliasSet, Counter, Effects, Id, Meter, Opcode, Operator, Table, index_type};

use crate::editor::Editor;
use crate::graph::{DEAD, END, Graph, NodeId, START, Storage, is_merge};
use crate::passes::load_elimination::reuse;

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
index_type!(StateId, "s");

const NO_ACCESSES: ListId = ListId(0);
const NOTHING_KNOWN: StateId = StateId(0);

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
pub struct AbstractStates {
    /// The state after each node, or [`StateId::NONE`].
    after: Table<NodeId, StateId>,
    states: Table<StateId, State>,
    lists: Table<ListId, List>,
    known: Vec<Known>,
    /// The number of the last walk of a loop that met each node.
    met_by: Table<NodeId, u32>,
    walks: u32,
    stack: Vec<NodeId>,
}

pub fn is_on_chain<S: Storage>(graph: &Graph<S>, node: NodeId) -> bool {
    node > END && !graph.is_dead(node) && !is_merge(graph.opcode(node)) && !graph.effects(node).is_empty()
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

impl AbstractStates {
    pub fn reset(&mut self, nodes: usize) {
        self.after.reset(nodes.max(START.index() + 1), StateId::NONE);
        self.after[START] = NOTHING_KNOWN;
        self.states.reset(1, [NO_ACCESSES; _]);
        self.lists.reset(1, List { known: 0..0, classes: AliasSet::EMPTY });
        self.known.clear();
        self.met_by.clear();
        self.walks = 0;
    }

    pub fn bytes(&self) -> usize {
        self.after.bytes() + self.states.bytes() + self.lists.bytes() + size_of_val(self.known.as_slice())
    }

    pub fn has_state(&self, node: NodeId) -> bool {
        self.state(node).is_some()
    }

    #[inline]
    fn state(&self, node: NodeId) -> Option<StateId> {
        self.after.get(node.index()).copied().filter(|&state| state != StateId::NONE)
    }

    fn entries(&self, list: ListId) -> &[Known] {
        &self.known[self.lists[list].known.clone()]
    }

    /// Visits a node of the chain, and returns whether it has a new state. It keeps the one that it has unless it `updates`.
    pub fn reduce<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId, updates: bool) -> bool {
        let sizes: [usize; 3] = [self.states.len(), self.lists.len(), self.known.len()];
        let old: Option<StateId> = self.state(node);
        let is_new = |this: &Self, new: StateId| old.is_none_or(|old| updates && !this.are_equal(old, new));
        let Some(new) = self.transfer(editor, node).filter(|&new| is_new(self, new)) else {
            self.states.truncate(sizes[0]);
            self.lists.truncate(sizes[1]);
            self.known.truncate(sizes[2]);
            return false;
        };
        self.after.resize(editor.graph.len(), StateId::NONE);
        self.after[node] = new;
        true
    }

    fn are_equal(&self, first: StateId, second: StateId) -> bool {
        let keys = |list: ListId| self.entries(list).iter().map(|known| (known.access, known.source));
        let are_same = |(&a, &b): (&ListId, &ListId)| a == b || keys(a).eq(keys(b));
        first == second || self.states[first].iter().zip(&self.states[second]).all(are_same)
    }

    /// The state after `node`. There is none yet if an input has none, and none at all if the node is removed.
    fn transfer<S: Storage>(&mut self, editor: &mut Editor<'_, S>, node: NodeId) -> Option<StateId> {
        let op: Operator = editor.graph.op(node);
        editor.meter.count(Counter::EffectEdges, 1);
        let before: StateId = self.state(editor.graph.effect(node))?;
        if op.opcode == Opcode::MemoryPhi {
            return match editor.graph.opcode(editor.graph.control(node)) {
                Opcode::Loop => Some(self.enter_loop(editor, node, before)),
                _ => self.intersect(editor, node, before),
            };
        }
        let after: StateId = self.forget_written(editor.graph, node, before, editor.meter);
        if !op.has(Effects::READS.with(Effects::WRITES)) || !editor.may_eliminate(op) {
            return Some(after);
        }
        let access: Access<NodeId> = Access::of(editor.graph, op, editor.graph.inputs(node));
        let Some(index) = list_for(op, &access) else { return Some(after) };
        if op.has(Effects::READS)
            && let Some(source) = self.lookup(self.states[after][index], &access)
            && !editor.graph.is_dead(source)
            && reuse(editor, node, source)
        {
            return None;
        }
        Some(self.extend(after, index, Known { access, source: node }, editor.meter))
    }

    fn lookup(&self, list: ListId, access: &Access<NodeId>) -> Option<NodeId> {
        let entries: &[Known] = self.entries(list);
        let first: usize = entries.partition_point(|known| known.access.base < access.base);
        let mut of_object = entries[first..].iter().take_while(|known| known.access.base == access.base);
        of_object.find(|known| known.access == *access).map(|known| known.source)
    }

    /// `state` with `new` in one of its lists. If that is full, its oldest entry goes.
    fn extend(&mut self, state: StateId, index: usize, new: Known, meter: &mut Meter) -> StateId {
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

    fn forget_written<S: Storage>(
        &mut self,
        graph: &Graph<S>,
        node: NodeId,
        state: StateId,
        meter: &mut Meter,
    ) -> StateId {
        let op: Operator = graph.op(node);
        let written: AliasSet = op.writes();
        let is_affected = |this: &Self, _: usize, list: ListId| {
            let classes: AliasSet = this.lists[list].classes;
            classes.without(written) != classes
        };
        if written == AliasSet::EMPTY || op.initialises() || state == NOTHING_KNOWN {
            state
        } else if op.is_call() {
            self.filter(state, meter, is_affected, |_, _, known| !written.contains(known.access.class))
        } else {
            let place: Access<NodeId> = Access::of(graph, op, graph.inputs(node));
            self.filter(state, meter, is_affected, |_, _, known| known.access.alias(&place, graph) == Alias::No)
        }
    }

    fn intersect<S: Storage>(&mut self, editor: &mut Editor<'_, S>, phi: NodeId, first: StateId) -> Option<StateId> {
        let inputs: &[NodeId] = &editor.graph.effects(phi)[1..];
        inputs.iter().rev().try_for_each(|&input| self.state(input).map(drop))?;
        editor.meter.count(Counter::EffectEdges, inputs.len());
        let meet = |state: StateId, &input: &NodeId| -> StateId {
            let other: StateId = self.after[input];
            let differs = |this: &Self, index: usize, list: ListId| this.states[other][index] != list;
            let is_shared = |this: &Self, index: usize, known: &Known| {
                this.entries(this.states[other][index]).binary_search_by_key(&known.key(), Known::key).is_ok()
            };
            if state == other || state == NOTHING_KNOWN {
                state
            } else {
                self.filter(state, editor.meter, differs, is_shared)
            }
        };
        Some(inputs.iter().fold(first, meet))
    }

    fn enter_loop<S: Storage>(&mut self, editor: &mut Editor<'_, S>, phi: NodeId, mut state: StateId) -> StateId {
        let graph: &Graph<S> = editor.graph;
        self.walks += 1;
        self.met_by.resize(graph.len(), 0);
        self.met_by[phi] = self.walks;
        self.stack.clear();
        self.stack.push(graph.effects(phi)[1]);
        while let Some(node) = self.stack.pop().filter(|_| state != NOTHING_KNOWN) {
            editor.meter.count(Counter::EffectEdges, 1);
            if node != DEAD && std::mem::replace(&mut self.met_by[node], self.walks) != self.walks {
                editor.meter.visit(|| graph.address(node));
                state = self.forget_written(graph, node, state, editor.meter);
                self.stack.extend_from_slice(graph.effects(node));
            }
        }
        state
    }
}
