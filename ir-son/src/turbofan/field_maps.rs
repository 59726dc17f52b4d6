//! Abstract states as TurboFan keeps them for WebAssembly's GC: persistent maps, without limits.
//!
//! A state has two halves, for immutable and for mutable fields, and a call drops the second whole. A half maps each field
//! to the objects of which that is known. A store looks at all the objects of its field, and a merge at all of each field
//! that differs.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use shoreline_ir_core::memory::{Access, Alias};
use shoreline_ir_core::{AliasClass, AliasSet, Counter, Meter, Operator, Table};
use smallvec::SmallVec;

use super::abstract_state::{NOTHING_KNOWN, StateId, States, Written};
use super::persistent::{Map, Maps};
use crate::graph::{Graph, NodeId, Storage};

/// V8 knows nothing of linear memory. Where a switch asks for it, a store leaves so many of its places known.
const MOST_LINEAR_PLACES: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
struct State {
    /// A map of `sources`.
    immutable: Map,
    /// A map of `classes`.
    mutable: Map,
}

#[derive(Default)]
pub struct FieldMaps {
    states: Table<StateId, State>,
    /// From an alias class to a map of `sources`.
    classes: Maps<Map>,
    /// From the hash of a place to the load or store that shows its value.
    sources: Maps<NodeId>,
}

fn key(access: &Access<NodeId>) -> u32 {
    FxBuildHasher.hash_one(access) as u32
}

/// A place is read from its source each time, so it follows the rewrites of that node's inputs.
fn place_of<S: Storage>(graph: &Graph<S>, source: NodeId) -> Option<Access<NodeId>> {
    (!graph.is_dead(source)).then(|| Access::of(graph, graph.op(source), graph.inputs(source)))
}

impl States for FieldMaps {
    fn reset(&mut self) {
        self.states.reset(1, State { immutable: Map::NONE, mutable: Map::NONE });
        self.classes.clear();
        self.sources.clear();
    }

    fn bytes(&self) -> usize {
        self.states.bytes() + self.classes.bytes() + self.sources.bytes()
    }

    fn are_equal(&self, first: StateId, second: StateId) -> bool {
        let is_within = |part: State, whole: State| {
            self.fields(part).all(|(class, known)| {
                let other: Map = self.field(whole, class);
                known == other || self.sources.entries(known).all(|(key, it)| self.sources.get(other, key) == Some(it))
            })
        };
        let (first, second): (State, State) = (self.states[first], self.states[second]);
        first == second || (is_within(first, second) && is_within(second, first))
    }

    fn lookup<S: Storage>(
        &self,
        graph: &Graph<S>,
        state: StateId,
        _: Operator,
        access: &Access<NodeId>,
    ) -> Option<NodeId> {
        let source: Option<NodeId> = self.sources.get(self.field(self.states[state], access.class), key(access));
        source.filter(|&source| place_of(graph, source) == Some(*access))
    }

    fn extend(
        &mut self,
        state: StateId,
        _: Operator,
        access: Access<NodeId>,
        source: NodeId,
        _: &mut Meter,
    ) -> StateId {
        let known: Map = self.sources.with(self.field(self.states[state], access.class), key(&access), source);
        let extended: State = self.with_field(self.states[state], access.class, known);
        self.states.add(extended)
    }

    fn forget<S: Storage>(&mut self, graph: &Graph<S>, state: StateId, written: Written, meter: &mut Meter) -> StateId {
        let left: State = match written {
            Written::Classes(classes) => {
                debug_assert_eq!(classes, AliasSet::CALL);
                State { mutable: Map::NONE, ..self.states[state] }
            }
            Written::Place(place) => {
                let mut room: usize =
                    if place.class == AliasClass::LINEAR_MEMORY { MOST_LINEAR_PLACES } else { usize::MAX };
                self.filter(self.states[state], place.class, meter, |_, _, source| {
                    room = room.saturating_sub(1);
                    room > 0 && place_of(graph, source).is_some_and(|known| known.alias(&place, graph) == Alias::No)
                })
            }
        };
        self.name(state, left)
    }

    fn intersect(&mut self, state: StateId, other: StateId, meter: &mut Meter) -> StateId {
        let (mut shared, other): (State, State) = (self.states[state], self.states[other]);
        let differing: SmallVec<[(AliasClass, Map); 8]> =
            self.fields(shared).filter(|&(class, known)| known != self.field(other, class)).collect();
        for (class, _) in differing {
            let theirs: Map = self.field(other, class);
            shared = self.filter(shared, class, meter, |sources, key, source| sources.get(theirs, key) == Some(source));
        }
        self.name(state, shared)
    }
}

impl FieldMaps {
    /// The classes of which something is known, each with its sources.
    fn fields(&self, state: State) -> impl Iterator<Item = (AliasClass, Map)> {
        let mutable =
            self.classes.entries(state.mutable).map(|(class, known)| (AliasClass::from_index(class as usize), known));
        mutable.chain([(AliasClass::WRITE_ONCE, state.immutable)]).filter(|&(_, known)| known != Map::NONE)
    }

    fn field(&self, state: State, class: AliasClass) -> Map {
        match class {
            AliasClass::WRITE_ONCE => state.immutable,
            _ => self.classes.get(state.mutable, class.index() as u32).unwrap_or(Map::NONE),
        }
    }

    fn with_field(&mut self, state: State, class: AliasClass, known: Map) -> State {
        match class {
            AliasClass::WRITE_ONCE => State { immutable: known, ..state },
            _ => State { mutable: self.classes.with(state.mutable, class.index() as u32, known), ..state },
        }
    }

    /// `state` without the sources of `class` that fail `keep`.
    fn filter(
        &mut self,
        state: State,
        class: AliasClass,
        meter: &mut Meter,
        mut keep: impl FnMut(&Maps<NodeId>, u32, NodeId) -> bool,
    ) -> State {
        let mut examined: usize = 0;
        let all = self.sources.entries(self.field(state, class)).inspect(|_| examined += 1);
        let kept: SmallVec<[(u32, NodeId); 16]> =
            all.filter(|&(key, source)| keep(&self.sources, key, source)).collect();
        meter.count(Counter::EffectEdges, examined);
        if kept.len() == examined {
            return state;
        }
        let known: Map = kept.into_iter().fold(Map::NONE, |map, (key, source)| self.sources.with(map, key, source));
        self.with_field(state, class, known)
    }

    /// The id of `state`, which was derived from `before`.
    fn name(&mut self, before: StateId, state: State) -> StateId {
        let known: Option<StateId> = [before, NOTHING_KNOWN].into_iter().find(|&id| self.states[id] == state);
        known.unwrap_or_else(|| self.states.add(state))
    }
}
