//! Load elimination and store-to-load forwarding.
//!
//! A snapshot table says, for each place, which earlier load or store last showed its value. The entries of an alias
//! class also form a list, newest first, which a store walks to forget those that it may overlap. Entries are numbered
//! in order, so a call or a loop forgets a whole class by raising its *floor*, the first number that still counts.
//! A merge keeps what no predecessor forgot. Each step costs a bounded amount of work.

use std::hash::BuildHasher;
use std::marker::PhantomData;

use rustc_hash::FxBuildHasher;
use shoreline_ir_core::memory::{self, Access, Alias};
use shoreline_ir_core::{
    AliasClass, AliasSet, BlockId, Counter, Effects, Operator, Rule, SnapshotTable, Table, Type, View,
};

use super::variables::BlockStates;
use super::{Folding, Tables};
use crate::assembler::{Assembler, LoopSource, Reducer, Through};
use crate::graph::{Graph, OpId};
use crate::scoped_table::{EVERYWHERE, Scope, ScopedTable};

/// A store examines this many entries of its class, and forgets the older ones unseen.
const EXAMINED_BY_STORE: usize = 64;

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
    table: SnapshotTable<u32>,
    at_end: BlockStates,
    /// How many places were known at the end of each block. Later ones mean nothing where it is the dominator.
    places_at_end: Table<BlockId, u32>,
    places: Vec<Access<OpId>>,
    place_numbers: ScopedTable,
    entries: Vec<Entry>,
    overlapping: Vec<u32>,
}

impl Memory {
    fn place(&mut self, scope: &Scope, access: Access<OpId>) -> u32 {
        let hash: u32 = FxBuildHasher.hash_one(access) as u32;
        let found =
            self.place_numbers.find(scope, hash, |place| (self.places[place as usize] == access).then_some(place));
        found.unwrap_or_else(|vacancy| {
            let place: u32 = self.places.len() as u32;
            self.places.push(access);
            self.table.push(0);
            self.place_numbers.fill(scope, vacancy, EVERYWHERE, place);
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
    fn lookup(&self, place: u32, class: AliasClass) -> Option<OpId> {
        let entry: u32 = self.table.get(PLACES + place as usize);
        (entry >= self.floor(class)).then(|| self.entries[entry as usize].access)
    }

    fn record(&mut self, place: u32, class: AliasClass, access: OpId) {
        let entry: u32 = self.entries.len() as u32;
        self.entries.push(Entry { place, access, previous: self.table.get(NEWEST + class.index()) });
        self.table.set(NEWEST + class.index(), entry);
        self.table.set(PLACES + place as usize, entry);
    }

    fn forget(&mut self, classes: AliasSet) {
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

    /// Forgets what a store to `stored` may change. Returns how many entries it examined.
    fn forget_overlapping(&mut self, graph: &Graph, stored: &Access<OpId>) -> usize {
        let (class, floor): (usize, u32) = (stored.class.index(), self.floor(stored.class));
        let (mut next, mut oldest_kept): (u32, u32) = (self.table.get(NEWEST + class), self.entries.len() as u32);
        let mut examined: usize = 0;
        while next >= floor && examined < EXAMINED_BY_STORE {
            let Entry { place, previous, .. } = self.entries[next as usize];
            if self.table.get(PLACES + place as usize) == next {
                match stored.alias(&self.places[place as usize], graph) {
                    Alias::No => oldest_kept = next,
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
        examined
    }
}

pub struct LoadElimination<N>(PhantomData<N>);

impl<N: Reducer> Reducer for LoadElimination<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        let memory: &mut Memory = &mut asm.tables.memory;
        memory.table.reset(PLACES, 0);
        memory.places.clear();
        memory.place_numbers.reset(size / 6);
        memory.entries.clear();
        memory.entries.push(Entry { place: 0, access: OpId::NONE, previous: 0 });
        asm.tables.loops.compute(asm.input);
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        let Memory { table, places, place_numbers, entries, .. } = &tables.memory;
        let lists: usize = size_of_val(places.as_slice()) + size_of_val(entries.as_slice());
        table.bytes() + place_numbers.bytes() + lists + tables.loops.bytes() + N::bytes(tables)
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if op.has(Effects::READS.with(Effects::WRITES)) {
            if asm.switches.load_elimination && (asm.switches.linear_load_elimination || !op.is_linear_access()) {
                return access::<S, N>(asm, op, inputs);
            }
        } else if op.is_call() {
            asm.tables.memory.forget(AliasSet::CALL);
        }
        N::reduce::<S>(asm, op, inputs)
    }

    #[inline]
    fn enter<S: Reducer>(asm: &mut Assembler) {
        let Memory { table, at_end, places_at_end, .. } = &mut asm.tables.memory;
        let dominator: BlockId = asm.output.dominator(asm.block);
        if asm.workspace.labels.sources().len() == 1 {
            table.restore(at_end.get(dominator));
        } else {
            let wanted = PLACES..PLACES + places_at_end[dominator] as usize;
            let mut examined: usize = 0;
            table.merge(
                at_end.gather(asm.workspace.labels.sources()),
                |key| key < NEWEST || wanted.contains(&key),
                |key, values| {
                    examined += values.len();
                    if key < NEWEST { values.iter().copied().fold(0, u32::max) } else { 0 }
                },
            );
            asm.meter.count(Counter::EffectEdges, examined);
        }
        N::enter::<S>(asm);
    }

    #[inline]
    fn leave(asm: &mut Assembler) {
        let Memory { table, at_end, places_at_end, places, .. } = &mut asm.tables.memory;
        at_end.record(asm.block, table.state());
        if places_at_end.len() < asm.output.block_count() {
            places_at_end.resize(2 * asm.output.block_count(), 0);
        }
        places_at_end[asm.block] = places.len() as u32;
        N::leave(asm);
    }

    fn enter_loop(asm: &mut Assembler, source: LoopSource) {
        asm.tables.memory.forget(match source {
            LoopSource::Bytecode(id) => asm.bytecode.loops[id].writes,
            LoopSource::Graph(header) => asm.tables.loops.writes(header),
        });
        N::enter_loop(asm, source);
    }
}

fn access<S: Reducer, N: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
    let access: Access<OpId> = Access::of(asm.output, op, inputs);
    let place: u32 = asm.tables.memory.place(&asm.workspace.scope, access);
    if op.ty == Type::Void {
        let examined: usize = asm.tables.memory.forget_overlapping(asm.output, &access);
        asm.meter.count(Counter::EffectEdges, examined);
    } else {
        asm.meter.count(Counter::EffectEdges, 1);
        if let Some(value) = asm.tables.memory.lookup(place, access.class).and_then(|earlier| reuse(asm, op, earlier)) {
            return value;
        }
    }
    let id: OpId = N::reduce::<S>(asm, op, inputs);
    asm.tables.memory.record(place, access.class, id);
    id
}

/// The value of `load`, from an earlier load or store of the same place.
fn reuse(asm: &mut Assembler, load: Operator, earlier: OpId) -> Option<OpId> {
    let op: Operator = asm.output.operator(earlier);
    let (value, rule): (OpId, Rule) = match asm.output.inputs(earlier).last() {
        Some(&stored) if op.ty == Type::Void => (stored, Rule::ForwardStore),
        _ => (earlier, Rule::ReuseLoad),
    };
    if !memory::can_forward(load, asm.output.ty(value)) || !asm.allow(rule) {
        return None;
    }
    memory::forward(&mut Through::<Folding>::new(asm), load, op, value)
}
