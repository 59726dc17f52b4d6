//! Spill placement and stack slots.
//!
//! A value never changes, so one store after its definition can replace all those at its evictions; the cheaper
//! way is taken. The members of a phi web share a slot unless they interfere, which saves the copies between them.
//! Slots are reused by a second linear scan. A vector's two words are only ever reused together, so no two slots overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use shoreline_ir_core::{BlockId, Table, Type, Value};

use crate::allocate::Allocation;
use crate::allocate::live_sets::{self, Set};
use crate::allocate::liveness::{Interval, Liveness};
use crate::lir::Lir;
use crate::{Function, Target};

const UNASSIGNED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Web {
    /// How many members are spilled.
    members: u32,
    /// The member that is live at the walk's position, if `block` is the one being walked.
    occupant: Value,
    block: BlockId,
    end: u32,
    slot: u32,
}

/// A slot that is taken up to the position `end`. Those that end first are the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Lease {
    end: u32,
    slot: u32,
    is_vector: bool,
}

#[derive(Default)]
pub struct Slots {
    webs: Vec<Web>,
    /// The number in `webs` of each spilled value.
    web_of: Table<Value, u32>,
    active: BinaryHeap<Reverse<Lease>>,
    /// For scalars, and for vectors.
    free: [BinaryHeap<Reverse<u32>>; 2],
}

impl Slots {
    pub fn assign<T: Target>(
        &mut self,
        function: Function<'_>,
        lir: &Lir<T>,
        liveness: &mut Liveness,
        spilled: &mut [Value],
        allocation: &mut Allocation,
    ) {
        allocation.stack_words = lir.outgoing_words;
        if spilled.is_empty() {
            return;
        }
        let values = &mut liveness.values;
        spilled.sort_unstable_by_key(|&value| (values[value].start, !values[value].is_phi, value));
        self.webs.clear();
        self.web_of.reset(values.len(), UNASSIGNED);
        // Until they are assigned, the slots map each representative to its web.
        allocation.slots.reset(values.len(), UNASSIGNED);
        for &value in &*spilled {
            let interval = &mut values[value];
            interval.is_stored_at_definition =
                interval.spill_cost >= function.flow.blocks[interval.block].frequency * 0.99;
            self.web_of[value] = match allocation.slots[interval.web] {
                _ if interval.is_untracked => self.new_web(),
                UNASSIGNED => {
                    allocation.slots[interval.web] = self.new_web();
                    allocation.slots[interval.web]
                }
                web => {
                    self.webs[web as usize].members += 1;
                    web
                }
            };
        }
        self.separate_interfering(function, lir, liveness, spilled);
        let is_vector = |value: Value| lir.has_vectors && lir.ty(&function.scheduled.code, value) == Type::V128;
        self.number(&liveness.values, spilled, is_vector, allocation);
    }

    #[inline]
    fn new_web(&mut self) -> u32 {
        self.webs.push(Web { members: 1, occupant: Value::NONE, block: BlockId::NONE, end: 0, slot: UNASSIGNED });
        self.webs.len() as u32 - 1
    }

    /// Two SSA values interfere only if one is live where the other is defined, so only such blocks are walked.
    fn separate_interfering<T: Target>(
        &mut self,
        function: Function<'_>,
        lir: &Lir<T>,
        liveness: &mut Liveness,
        spilled: &[Value],
    ) {
        let mut walked = BlockId::NONE;
        let mut live: Set = Set::default();
        // The bits whose owners are in a web with others.
        let mut sharing: Set = Set::default();
        for &value in spilled {
            let block = liveness.values[value].block;
            if block == walked || self.webs[self.web_of[value] as usize].members == 1 {
                continue;
            }
            walked = block;
            while let Some(owner) = liveness.crossing.pop_if(|next| liveness.values[*next].block <= block) {
                liveness.sets.set_owner(liveness.values[owner].bit, owner);
                let is_sharing = self.webs.get(self.web_of[owner] as usize).is_some_and(|web| web.members > 1);
                live_sets::put(&mut sharing, liveness.values[owner].bit, is_sharing);
            }
            let (values, body) = (&liveness.values, lir.blocks[block]);
            liveness.sets.live_out(function, block, &mut live);
            liveness.kept.add_to(&mut live, block);
            let live: &mut [u64] = &mut live[..liveness.sets.words()];
            live.iter_mut().zip(&sharing).for_each(|(word, sharing)| *word &= sharing);
            liveness.sets.members(live).for_each(|value| self.occupy(values, block, value));
            let carried = lir.list(body.outgoing).iter().chain(lir.carried_from(function.scheduled, block));
            carried.for_each(|input| self.occupy(values, block, input.value));
            if !lir.shared_states.is_empty() {
                // A kept value of this block may have no bit. It too counts as live to the end.
                let defined = lir
                    .list(body.incoming)
                    .iter()
                    .map(|phi| phi.value)
                    .chain(lir.body(block).iter().map(|inst| inst.def));
                let is_kept = |value: &Value| values.get(value.0 as usize).is_some_and(|interval| interval.is_kept);
                defined.filter(is_kept).for_each(|value| self.occupy(values, block, value));
            }
            for inst in lir.insts[body.insts.range()].iter().rev() {
                if inst.def != Value::NONE {
                    self.occupy(values, block, inst.def);
                    if let Some(web) = self.webs.get_mut(self.web_of[inst.def] as usize) {
                        web.block = BlockId::NONE;
                    }
                }
                lir.for_each_use(inst, |value| self.occupy(values, block, value));
            }
            lir.list(body.incoming).iter().for_each(|phi| self.occupy(values, block, phi.value));
        }
    }

    /// Notes that `value` is live. If another member of its web is too, the younger of them leaves the web.
    #[inline]
    fn occupy(&mut self, values: &Table<Value, Interval>, block: BlockId, value: Value) {
        let Some(web) = self.webs.get_mut(self.web_of[value] as usize) else { return };
        if web.block != block {
            (web.block, web.occupant) = (block, value);
        } else if web.occupant != value {
            let younger = if values[value].start >= values[web.occupant].start {
                value
            } else {
                std::mem::replace(&mut web.occupant, value)
            };
            self.web_of[younger] = self.new_web();
        }
    }

    fn number(
        &mut self,
        values: &Table<Value, Interval>,
        spilled: &[Value],
        is_vector: impl Fn(Value) -> bool,
        allocation: &mut Allocation,
    ) {
        for &value in spilled {
            let web = &mut self.webs[self.web_of[value] as usize];
            web.end = web.end.max(values[value].end);
        }
        self.active.clear();
        self.free.iter_mut().for_each(BinaryHeap::clear);
        for &value in spilled {
            let web = &mut self.webs[self.web_of[value] as usize];
            if web.slot == UNASSIGNED {
                while let Some(&Reverse(Lease { end, slot, is_vector })) = self.active.peek()
                    && end < values[value].start
                {
                    self.active.pop();
                    self.free[usize::from(is_vector)].push(Reverse(slot));
                }
                let is_vector: bool = is_vector(value);
                let words: u32 = 1 + u32::from(is_vector);
                let reused: Option<Reverse<u32>> = self.free[usize::from(is_vector)].pop();
                web.slot = reused.map_or(allocation.stack_words.next_multiple_of(words), |Reverse(slot)| slot);
                allocation.stack_words = allocation.stack_words.max(web.slot + words);
                self.active.push(Reverse(Lease { end: web.end, slot: web.slot, is_vector }));
            }
            allocation.slots[value] = web.slot;
        }
    }
}
