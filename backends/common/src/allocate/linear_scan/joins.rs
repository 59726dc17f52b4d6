//! The scan at the boundaries of blocks: which values a merge or a loop header keeps in which registers, and the
//! parallel copies that bring each predecessor into line.

use shoreline_ir_core::{BlockId, Id, Table, Value};

use super::scan::Scan;
use super::{Edge, Located, Transfer};
use crate::Target;
use crate::allocate::live_sets;
use crate::allocate::liveness::Interval;
use crate::lir::{Home, Span};
use crate::registers::{Reg, RegSet};

/// A merge keeps a value in a register if at least this share of its executions arrive with it in one.
const QUORUM: f32 = 0.6;
/// A phi that its own block does not read stays in its slot if at least this share of its inputs arrive in theirs.
const SLOT_QUORUM: f32 = 0.7;
/// However high the pressure in a loop, its header leaves no more than this many registers for temporaries.
const WORKING_REGISTERS: u32 = 3;
/// Loop headers together look at so many live values for each instruction of the function, and each at the second number
/// more. Otherwise a deep nest would weigh all its values again at every level.
const WEIGHINGS: (usize, usize) = (2, 16);

#[derive(Clone, Copy, Debug)]
struct Held {
    value: Value,
    bit: u16,
    reg: Reg,
    is_dirty: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Boundaries {
    /// Only for a loop header: the registers at its start, and those of its phis among them.
    entry: Span,
    phi_registers: RegSet,
    /// A bare block has its fork's, which may include values that it does not need.
    exit: Span,
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    value: Value,
    /// Where it arrives.
    reg: Reg,
    is_dirty: bool,
    weight: f32,
}

/// A candidate that is to have one of the `allowed` registers, and does not arrive in one.
#[derive(Clone, Copy, Debug)]
struct Homeless {
    candidate: Candidate,
    allowed: RegSet,
}

#[derive(Default)]
pub struct Joins {
    held: Vec<Held>,
    /// The part of `held` that the registers were last saved in, if they have not changed since.
    current: Option<Span>,
    /// What is left of [`WEIGHINGS`].
    weighings: usize,
    blocks: Table<BlockId, Boundaries>,
    candidates: Vec<Candidate>,
    homeless: Vec<Homeless>,
    /// The operand numbers of phis that still need a register.
    displaced: Vec<usize>,
}

impl Joins {
    #[inline]
    pub fn reset(&mut self, blocks: usize, insts: usize) {
        (self.current, self.weighings) = (None, WEIGHINGS.0 * insts);
        self.held.clear();
        self.blocks.reset(blocks, Boundaries::default());
    }
}

impl<T: Target> Scan<'_, T> {
    /// Sets up the registers at the start of `block`.
    #[inline]
    pub fn enter(&mut self, block: BlockId) {
        let scheduled = self.function.scheduled;
        let header = self.function.flow.blocks[block].header;
        (self.current_loop, self.reserved) = (Span::default(), RegSet::EMPTY);
        let latch: Option<BlockId> = self.function.flow.blocks.get(header.index()).map(|header| header.latch);
        if let Some(latch) = latch {
            self.current_loop =
                Span { start: self.lir.blocks[header].insts.start, end: self.lir.blocks[latch].insts.end };
            self.reserved = self.joins.blocks[header].phi_registers;
        }
        match *scheduled.predecessors(block) {
            [] => {}
            [predecessor] => self.inherit(predecessor, block),
            [entry, _] if header == block => {
                self.enter_loop(entry, block);
                self.connect(entry, block);
                self.reserved = self.phi_registers(block);
                self.joins.blocks[block].phi_registers = self.reserved;
                self.joins.blocks[block].entry = self.save();
            }
            ref predecessors => {
                if latch == Some(block) && self.lir.blocks[block].insts.range().len() == 1 {
                    self.enter_latch(block, header);
                } else {
                    self.enter_merge(block, predecessors);
                }
                predecessors.iter().for_each(|&predecessor| self.connect(predecessor, block));
            }
        }
        self.joins.current = None;
    }

    /// Saves the registers for the successors of `block`, and notes where the values are that its jumps carry.
    #[inline]
    pub fn leave(&mut self, block: BlockId) {
        let successors: &[BlockId] = self.function.scheduled.successors(block);
        if successors.is_empty() {
            return;
        }
        let exit: Span = self.save();
        (self.joins.blocks[block].exit, self.joins.current) = (exit, Some(exit));
        self.transfers.edges[block].unused = self.allocatable - self.occupied;
        if self.function.flow.blocks[block].join != BlockId::NONE {
            return self.locate_outgoing(block);
        }
        for &next in successors {
            if self.lir.blocks[next].is_bare {
                self.joins.blocks[next].exit = exit;
                self.locate_outgoing(next);
            }
        }
    }

    #[inline]
    fn locate_outgoing(&mut self, block: BlockId) {
        for operand in &mut self.lir.operands[self.lir.blocks[block].outgoing.range()] {
            operand.reg = self.liveness.values[operand.value].reg;
        }
    }

    /// Brings the back edge into line with the header.
    pub fn close_loop(&mut self, latch: BlockId, header: BlockId) {
        self.clear();
        for index in self.joins.blocks[header].entry.range() {
            let Held { value, reg, is_dirty, .. } = self.joins.held[index];
            self.occupy(reg, value, is_dirty);
        }
        self.connect(latch, header);
        self.joins.current = None;
    }

    #[inline]
    fn save(&mut self) -> Span {
        let (start, dirty): (usize, RegSet) = (self.joins.held.len(), self.dirty);
        for reg in self.occupied.iter() {
            let (value, bit): (Value, u16) = (self.holders[reg.index()], self.bits[reg.index()]);
            self.joins.held.push(Held { value, bit, reg, is_dirty: dirty.contains(reg) });
        }
        Span::new(start, self.joins.held.len())
    }

    fn clear(&mut self) {
        self.release_all(self.occupied);
    }

    #[inline]
    fn is_live_in(&self, value: Value, block: BlockId) -> bool {
        live_sets::contains(self.liveness.sets.live_in(block), self.liveness.values[value].bit)
    }

    /// Takes over the registers of `predecessor`, without the values that die on the way.
    fn inherit(&mut self, predecessor: BlockId, block: BlockId) {
        let exit: Span = self.joins.blocks[predecessor].exit;
        let live: &[u64] = self.liveness.sets.live_in(block);
        let held: &[Held] = &self.joins.held[exit.range()];
        let mut wanted = RegSet::EMPTY;
        if self.joins.current == Some(exit) {
            held.iter().for_each(|held| wanted |= RegSet::only_if(held.reg, live_sets::contains(live, held.bit)));
            return self.release_all(self.occupied - wanted);
        }
        let values: &mut [Interval] = &mut self.liveness.values;
        self.occupied.iter().for_each(|reg| values[self.holders[reg.index()].index()].reg = Reg::NONE);
        let mut dirty = RegSet::EMPTY;
        for &Held { value, bit, reg, is_dirty } in held {
            if live_sets::contains(live, bit) {
                let interval: &mut Interval = &mut values[value.index()];
                (interval.reg, interval.hint) = (reg, reg);
                (self.holders[reg.index()], self.bits[reg.index()]) = (value, bit);
                wanted.insert(reg);
                dirty |= RegSet::only_if(reg, is_dirty);
            }
        }
        (self.occupied, self.dirty) = (wanted, dirty);
    }

    /// Follows the most frequent predecessor, for the values that enough of the others have in registers too.
    fn enter_merge(&mut self, block: BlockId, predecessors: &[BlockId]) {
        let flow = &self.function.flow.blocks;
        let frequency = |block: &BlockId| flow[*block].frequency;
        let (mut leader, mut highest, mut total): (BlockId, f32, f32) = (block, 0.0, 0.0);
        for predecessor in predecessors {
            total += frequency(predecessor);
            if frequency(predecessor) >= highest {
                (leader, highest) = (*predecessor, frequency(predecessor));
            }
        }
        self.inherit(leader, block);

        if highest < total * QUORUM {
            let mut votes: [f32; Reg::COUNT] = [0.0; Reg::COUNT];
            for predecessor in predecessors.iter().filter(|&&predecessor| predecessor != leader) {
                let frequency: f32 = frequency(predecessor);
                for held in &self.joins.held[self.joins.blocks[*predecessor].exit.range()] {
                    votes[self.liveness.values[held.value].reg.index()] += frequency;
                }
            }
            let mut outvoted = RegSet::EMPTY;
            for reg in self.occupied.iter() {
                outvoted |= RegSet::only_if(reg, highest + votes[reg.index()] < total * QUORUM);
            }
            self.release_all(outvoted);
        }
        self.place_phis(block, predecessors, total);
    }

    /// The phis that can stay where an input is choose first. `total` is the frequency of all predecessors.
    fn place_phis(&mut self, block: BlockId, predecessors: &[BlockId], total: f32) {
        let flow = &self.function.flow.blocks;
        let frequency = |block: &BlockId| flow[*block].frequency;
        let incoming = self.lir.blocks[block].incoming;
        for (number, index) in incoming.range().enumerate() {
            let phi = self.lir.operands[index];
            // How often its input arrives in a slot; and the free register in which the most frequent one arrives.
            let mut in_memory: f32 = 0.0;
            let (mut best, mut best_frequency) = (Reg::NONE, 0.0);
            for predecessor in predecessors {
                let input = self.lir.list(self.lir.blocks[*predecessor].outgoing)[number];
                if !input.reg.is_some() && self.lir.homes[input.value] == Home::Slot {
                    in_memory += frequency(predecessor);
                } else if (self.allocatable - self.occupied).contains(input.reg)
                    && frequency(predecessor) >= best_frequency
                {
                    (best, best_frequency) = (input.reg, frequency(predecessor));
                }
            }
            let end: u32 = self.lir.blocks[block].insts.end;
            let mut is_used_here = || self.liveness.next_use(phi.value, 0).is_some_and(|first| first < end);
            if phi.dies || (in_memory >= total * SLOT_QUORUM && !is_used_here()) {
                self.define_phi(index, Reg::NONE);
            } else if best.is_some() {
                self.define_phi(index, best);
                // The rest of the web had better follow, unless the back edge wants it elsewhere.
                let web: Value = self.liveness.values[phi.value].web;
                let hint: &mut Reg = &mut self.liveness.values[web].web_hint;
                if !self.is_cold && !self.reserved.contains(*hint) {
                    *hint = best;
                }
            } else {
                self.joins.displaced.push(index);
            }
        }
        while let Some(index) = self.joins.displaced.pop() {
            let phi = self.lir.operands[index].value;
            let free = (self.allocatable & T::class(self.liveness.values[phi].is_float)) - self.occupied;
            self.define_phi(index, self.pick_among(phi, free).unwrap_or(Reg::NONE));
        }
    }

    /// A merge that only jumps back adopts the header's registers, so that each path is adjusted once.
    fn enter_latch(&mut self, block: BlockId, header: BlockId) {
        self.clear();
        let (incoming, outgoing) = (self.lir.blocks[block].incoming, self.lir.blocks[block].outgoing);
        for index in self.joins.blocks[header].entry.range() {
            let Held { value, reg, is_dirty, .. } = self.joins.held[index];
            if self.liveness.values[value].block != header {
                self.occupy(reg, value, is_dirty);
            }
        }
        for (phi, input) in self.lir.blocks[header].incoming.range().zip(outgoing.range()) {
            let (reg, value) = (self.lir.operands[phi].reg, self.lir.operands[input].value);
            let interval = &self.liveness.values[value];
            if reg.is_some() && !interval.reg.is_some() && (interval.block == block || self.is_live_in(value, block)) {
                self.occupy(reg, value, false);
            }
        }
        for index in incoming.range() {
            let reg = self.liveness.values[self.lir.operands[index].value].reg;
            if reg.is_some() {
                self.release(reg);
            }
            self.define_phi(index, reg);
        }
    }

    /// Gives the registers to the values that the loop uses most, so that spills and reloads stay outside it.
    fn enter_loop(&mut self, entry: BlockId, header: BlockId) {
        self.inherit(entry, header);
        let mut candidates = std::mem::take(&mut self.joins.candidates);
        self.gather_candidates(entry, header, &mut candidates);
        self.clear();
        self.fill_loop_registers(header, false, &candidates);
        if candidates.iter().any(|candidate| self.liveness.values[candidate.value].is_float) {
            self.fill_loop_registers(header, true, &candidates);
        }
        candidates.clear();
        self.joins.candidates = candidates;
        for index in self.lir.blocks[header].incoming.range() {
            let phi = self.lir.operands[index].value;
            let (reg, web) = (self.liveness.values[phi].reg, self.liveness.values[phi].web);
            if reg.is_some() {
                self.release(reg);
                self.liveness.values[web].web_hint = reg;
            }
            self.define_phi(index, reg);
        }
    }

    /// The phis, the values that the loop uses, and those that arrive in registers: heaviest first.
    fn gather_candidates(&mut self, entry: BlockId, header: BlockId, candidates: &mut Vec<Candidate>) {
        let (liveness, lir) = (&mut *self.liveness, &*self.lir);
        let latch = self.function.scheduled.predecessors(header)[1];
        let inputs = lir.list(lir.blocks[entry].outgoing).iter().zip(lir.list(lir.blocks[latch].outgoing));
        for (phi, (first, next)) in lir.list(lir.blocks[header].incoming).iter().zip(inputs) {
            // In its slot, a phi also costs a store wherever it changes.
            let changes = &liveness.values[next.value];
            let stores = match changes.home {
                Home::Slot if changes.start != lir.blocks[changes.block].insts.start => {
                    self.function.flow.blocks[changes.block].frequency
                }
                _ => 0.0,
            };
            let weight = liveness.weight(phi.value, self.current_loop) * 1.5 + stores;
            if !phi.dies {
                candidates.push(Candidate { value: phi.value, reg: first.reg, is_dirty: true, weight });
            }
        }
        let unweighed =
            |value: Value, reg: Reg| Candidate { value, reg, is_dirty: self.dirty.contains(reg), weight: 0.0 };
        let first_held: usize = candidates.len();
        candidates.extend(self.occupied.iter().map(|reg| unweighed(self.holders[reg.index()], reg)));
        let first_spilled: usize = candidates.len();
        self.joins.weighings += WEIGHINGS.1;
        let spilled = liveness.sets.wanted_before(header, self.current_loop.end, &mut self.joins.weighings);
        candidates.extend(
            spilled.filter(|&value| !liveness.values[value].reg.is_some()).map(|value| unweighed(value, Reg::NONE)),
        );
        for candidate in &mut candidates[first_held..] {
            candidate.weight = liveness.weight(candidate.value, self.current_loop);
        }
        for idle in candidates.extract_if(first_spilled.., |candidate| candidate.weight <= 0.0) {
            liveness.note_idle(idle.value, self.current_loop.start);
        }
        candidates.sort_unstable_by(|a, b| b.weight.total_cmp(&a.weight).then(a.value.cmp(&b.value)));
    }

    fn fill_loop_registers(&mut self, header: BlockId, is_float: bool, candidates: &[Candidate]) {
        let class = self.allocatable & T::class(is_float);
        let demand = self.liveness.demands[header];
        let phis = self.lir.list(self.lir.blocks[header].incoming).iter();
        let phis = phis.filter(|phi| self.liveness.values[phi.value].is_float == is_float).count() as u32;
        let temporaries = (demand.pressure[usize::from(is_float)] + 1).saturating_sub(phis);
        let mut room_for_unused = class.len().saturating_sub(temporaries);
        let mut room = class.len() - temporaries.min(WORKING_REGISTERS);
        let mut safe_room = if demand.calls > 0.0 { (class & self.callee_saved).len() } else { 0 };

        // First decide who gets which kind of register, and let stay those that are in one of that kind.
        let mut homeless = std::mem::take(&mut self.joins.homeless);
        for candidate in candidates {
            if self.liveness.values[candidate.value].is_float != is_float {
                continue;
            }
            if room == 0 || (candidate.weight <= 0.0 && room_for_unused == 0) {
                break;
            }
            let allowed = if safe_room > 0 {
                safe_room -= 1;
                class & self.callee_saved
            } else if demand.calls == 0.0 {
                class
            } else if candidate.weight > demand.calls {
                class - self.callee_saved
            } else {
                break;
            };
            (room, room_for_unused) = (room - 1, room_for_unused.saturating_sub(1));
            if (allowed - self.occupied).contains(candidate.reg) {
                self.occupy(candidate.reg, candidate.value, candidate.is_dirty);
            } else {
                homeless.push(Homeless { candidate: *candidate, allowed });
            }
        }
        for Homeless { candidate: Candidate { value, is_dirty, .. }, allowed } in homeless.drain(..) {
            if let Some(reg) = self.pick_among(value, allowed - self.occupied) {
                self.occupy(reg, value, is_dirty);
            }
        }
        self.joins.homeless = homeless;
    }

    fn phi_registers(&self, block: BlockId) -> RegSet {
        self.lir
            .list(self.lir.blocks[block].incoming)
            .iter()
            .fold(RegSet::EMPTY, |set, phi| set | RegSet::only(phi.reg))
    }

    /// Defines the phi that is operand `index` in `reg`, or in its slot.
    fn define_phi(&mut self, index: usize, reg: Reg) {
        let phi = &mut self.lir.operands[index];
        phi.reg = reg;
        let value = phi.value;
        if reg.is_some() {
            self.define(value, reg);
        } else {
            self.liveness.sets.set_owner(self.liveness.values[value].bit, value);
            self.note_spill(value, 0.0);
        }
    }

    /// Records the parallel copy from the end of `predecessor` to the present registers, which are those of `block`.
    fn connect(&mut self, predecessor: BlockId, block: BlockId) {
        let start = self.transfers.on_edges.len();
        let mut missing = self.occupied;
        let lir = &*self.lir;
        for (phi, input) in lir.list(lir.blocks[block].incoming).iter().zip(lir.list(lir.blocks[predecessor].outgoing))
        {
            missing.remove(phi.reg);
            if !phi.reg.is_some() || phi.reg != input.reg {
                self.transfers.on_edges.push(Transfer {
                    to: Located { value: phi.value, reg: phi.reg },
                    from: Located { value: input.value, reg: input.reg },
                });
            }
        }
        // Most values are where they belong, or are dead.
        let exit: Span = self.joins.blocks[predecessor].exit;
        let live: &[u64] = self.liveness.sets.live_in(block);
        let (mut astray, mut dirty): (RegSet, RegSet) = (RegSet::EMPTY, RegSet::EMPTY);
        for &Held { value, bit, reg, is_dirty } in &self.joins.held[exit.range()] {
            if missing.contains(reg) && self.holders[reg.index()] == value {
                missing.remove(reg);
                dirty |= RegSet::only_if(reg, is_dirty);
            } else {
                astray |= RegSet::only_if(reg, live_sets::contains(live, bit));
            }
        }
        self.dirty |= dirty;
        for index in if astray.is_empty() { 0..0 } else { exit.range() } {
            let Held { value, reg, is_dirty, .. } = self.joins.held[index];
            if !astray.contains(reg) {
                continue;
            }
            let wanted: Reg = self.liveness.values[value].reg;
            if missing.contains(wanted) {
                missing.remove(wanted);
                self.dirty |= RegSet::only_if(wanted, is_dirty);
            } else if is_dirty {
                self.note_spill(value, self.function.flow.blocks[predecessor].frequency);
            } else {
                continue;
            }
            self.transfers.on_edges.push(Transfer::of(value, wanted, reg));
        }
        for reg in missing.iter() {
            let value = self.holders[reg.index()];
            self.transfers.on_edges.push(Transfer::of(value, reg, Reg::NONE));
        }
        let transfers: Span = Span::new(start, self.transfers.on_edges.len());
        let unused: RegSet = (self.written & self.allocatable) - self.occupied;
        self.transfers.edges[predecessor] = Edge { transfers, unused, has_busy_successor: false };
        if !transfers.is_empty() && self.lir.blocks[predecessor].is_bare {
            self.transfers.edges[self.function.scheduled.predecessors(predecessor)[0]].has_busy_successor = true;
        }
    }
}
