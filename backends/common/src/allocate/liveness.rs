//! Lifetime analysis: the interval and the uses of every value, where it dies, and its hints.
//!
//! A position is the number of an instruction.

use shoreline_ir_core::{BlockId, Id, Table, Value};

use super::kept;
use super::live_sets::{self, Exposed, LiveSets, NO_BIT};
use crate::lir::{Home, IF_FALSE, LEFT, Lir, Output, SlotSet, Span};
use crate::registers::{Argument, Reg};
use crate::{Function, Instruction, Role, Target};

/// Everything that the allocator knows of one value.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// The defining block.
    pub block: BlockId,
    pub start: u32,
    /// The last position, and the last block, at which it may be live.
    pub end: u32,
    pub last_block: BlockId,
    /// Its part of [`Liveness::uses`], and the first of those that the scan has not passed.
    pub uses: Span,
    pub next_use: u32,
    /// The representative of the phis and phi inputs that should share a register and a slot with it.
    pub web: Value,
    /// The value whose register it would like: itself, or a result that overwrites it.
    pub follows: Value,
    /// Scratch: the block in which a pass last met it.
    pub seen: BlockId,
    /// Scratch: a sum of frequencies.
    pub votes: f32,
    /// The frequency of all the places where it loses its register with no copy in its slot.
    pub spill_cost: f32,
    pub bit: u16,
    pub home: Home,
    /// Its register at the scan's position.
    pub reg: Reg,
    /// The register that it last had, or that a user will want it in.
    pub hint: Reg,
    /// For a representative, the register of its web.
    pub web_hint: Reg,
    pub is_float: bool,
    pub crosses_call: bool,
    /// A shared state names it, and looks for it in its slot.
    pub is_kept: bool,
    pub is_spilled: bool,
    pub is_stored_at_definition: bool,
}

const UNSEEN: Interval = Interval {
    block: BlockId::NONE,
    start: 0,
    end: 0,
    last_block: BlockId(0),
    uses: Span { start: 0, end: 0 },
    next_use: 0,
    web: Value::NONE,
    follows: Value::NONE,
    seen: BlockId::NONE,
    votes: 0.0,
    spill_cost: 0.0,
    bit: NO_BIT,
    home: Home::Slot,
    reg: Reg::NONE,
    hint: Reg::NONE,
    web_hint: Reg::NONE,
    is_float: false,
    crosses_call: false,
    is_kept: false,
    is_spilled: false,
    is_stored_at_definition: false,
};

impl Interval {
    /// Whether it leaves its block but has no bit in the live sets.
    #[inline]
    pub fn is_untracked(&self) -> bool {
        self.bit == NO_BIT && self.last_block != self.block
    }
}

/// A place outside cold code where a register would serve a value better than its slot.
#[derive(Clone, Copy, Debug, Default)]
pub struct Use {
    pub position: u32,
    /// The frequency of this use and all later ones.
    pub remaining: f32,
}

/// What the code of a loop, with its inner loops and without its cold blocks, asks of the registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The most general and float values live at once.
    pub pressure: [u32; 2],
    /// The frequency of its calls.
    pub calls: f32,
}

#[derive(Default)]
pub struct Liveness {
    pub values: Table<Value, Interval>,
    pub uses: Vec<Use>,
    pub sets: LiveSets,
    /// By loop header.
    pub demands: Table<BlockId, Demand>,
    defined: Vec<Value>,
    /// The loops whose ranges include the current block, outermost first.
    open_loops: Vec<Loop>,
    live: Vec<u64>,
    live_across_call: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Loop {
    header: BlockId,
    latch: BlockId,
}

/// The backward walk's place in one block.
struct Walk {
    block: BlockId,
    position: u32,
    /// Of the block; zero if it is cold.
    frequency: f32,
    /// The position of the next call in the block.
    next_call: u32,
    live: [u32; 2],
}

impl Liveness {
    pub fn analyse<T: Target>(&mut self, function: Function<'_>, lir: &mut Lir<T>) {
        let code = &function.scheduled.code;
        self.values.clear();
        self.values.extend(lir.homes.ids().zip(lir.homes.iter()).map(|(value, &home)| {
            let reg = if let Home::Pinned(reg) = home { reg } else { Reg::NONE };
            Interval {
                web: value,
                follows: value,
                home,
                reg,
                is_float: lir.ty(code, value).in_float_register(),
                ..UNSEEN
            }
        }));
        self.find_intervals(function, lir);
        kept::prolong(lir, &mut self.values);

        let mut total = 0;
        self.sets.crossing.clear();
        for &value in &self.defined {
            let interval = &mut self.values[value];
            total += interval.uses.end;
            (interval.uses, interval.seen) = (Span { start: total, end: total }, BlockId::NONE);
            if interval.last_block != interval.block {
                self.sets.crossing.push(value);
            }
        }
        self.uses.resize(total as usize, Use::default());
        self.sets.compute(function, lir, &mut self.values);

        self.demands.reset(lir.blocks.len(), Demand::default());
        self.live_across_call.clear();
        self.live_across_call.resize(self.sets.words(), 0);
        for block in function.scheduled.blocks().rev() {
            self.walk_backwards(function, lir, block);
        }
        self.join_webs();
    }

    /// Finds where each value starts and ends, and counts its uses in `uses.end`.
    fn find_intervals<T: Target>(&mut self, function: Function<'_>, lir: &Lir<T>) {
        self.defined.clear();
        self.open_loops.clear();
        self.sets.exposed.clear();
        for state in &lir.shared_states {
            (self.values[state.value].block, self.values[state.value].last_block) = (state.block, state.block);
        }
        let mut shared_states = lir.shared_states.iter().rev().peekable();
        for block in function.scheduled.blocks() {
            while self.open_loops.pop_if(|open| open.latch < block).is_some() {}
            self.open_loops.extend(function.scheduled.back_edge(block).map(|latch| Loop { header: block, latch }));
            let body = lir.blocks[block];
            lir.list(body.incoming).iter().for_each(|phi| self.start(phi.value, block, body.insts.start));
            for (position, inst) in (body.insts.start..).zip(&lir.insts[body.insts.range()]) {
                lir.for_each_use(inst, |value| self.extend(lir, value, block, position));
                if let Some(site) = lir.site(inst) {
                    lir.list(site.shared).iter().for_each(|state| self.extend(lir, state.value, block, position));
                }
                if inst.def != Value::NONE {
                    self.start(inst.def, block, position);
                }
            }
            while let Some(state) = shared_states.next_if(|state| state.block == block) {
                lir.list(state.operands())
                    .iter()
                    .for_each(|input| self.extend(lir, input.value, block, body.insts.start));
            }
            lir.list(body.outgoing).iter().for_each(|input| self.extend(lir, input.value, block, body.insts.end - 1));
        }
    }

    #[inline]
    fn start(&mut self, value: Value, block: BlockId, position: u32) {
        let interval = &mut self.values[value];
        (interval.block, interval.last_block, interval.seen) = (block, block, block);
        (interval.start, interval.end) = (position, position);
        self.defined.push(value);
    }

    #[inline]
    fn extend<T: Target>(&mut self, lir: &Lir<T>, value: Value, block: BlockId, position: u32) {
        let interval = &mut self.values[value];
        if interval.home != Home::Slot {
            return;
        }
        interval.uses.end += 1;
        interval.end = interval.end.max(position);
        if interval.seen != block {
            interval.seen = block;
            self.sets.exposed.push(Exposed { block, value });
            if interval.last_block < block {
                interval.last_block = block;
                let outside = self.open_loops.partition_point(|open| open.header <= interval.block);
                if let Some(&Loop { latch, .. }) = self.open_loops.get(outside) {
                    (interval.last_block, interval.end) = (latch, lir.blocks[latch].insts.end - 1);
                }
            }
        }
    }

    /// Marks the deaths in a block, and gathers uses, hints and demand.
    fn walk_backwards<T: Target>(&mut self, function: Function<'_>, lir: &mut Lir<T>, block: BlockId) {
        let (body, flow) = (lir.blocks[block], &function.flow.blocks[block]);
        let frequency = if flow.is_cold { 0.0 } else { flow.frequency };
        let mut walk = Walk { block, position: body.insts.end - 1, frequency, next_call: u32::MAX, live: [0; 2] };
        self.sets.live_out(function, block, &mut self.live);
        let has_demand = flow.header != BlockId::NONE && !flow.is_cold;
        if has_demand {
            for (word, &is_float) in self.live.iter().zip(&self.sets.float_words) {
                walk.live[usize::from(is_float)] += word.count_ones();
            }
        }
        if !body.outgoing.is_empty() {
            self.vote_for_phis(lir, &mut walk, function.scheduled.successors(block)[0], flow.frequency);
        }
        let mut demand = Demand { pressure: walk.live, calls: 0.0 };
        for position in body.insts.range().rev() {
            walk.position = position as u32;
            demand.calls += self.instruction(lir, &mut walk);
            demand.pressure = [0, 1].map(|class| demand.pressure[class].max(walk.live[class]));
        }
        for phi in &mut lir.operands[body.incoming.range()] {
            phi.dies = self.define(&mut walk, phi.value);
        }
        if has_demand {
            self.demands[flow.header].include(demand);
        }
        if flow.parent != BlockId::NONE {
            let inner = self.demands[block];
            self.demands[flow.parent].include(inner);
        }
    }

    /// Each value joins the phi to which it flows most often, by Boyer and Moore's majority vote.
    fn vote_for_phis<T: Target>(&mut self, lir: &mut Lir<T>, walk: &mut Walk, target: BlockId, frequency: f32) {
        for (input, phi) in lir.blocks[walk.block].outgoing.range().zip(lir.blocks[target].incoming.range()) {
            let (input, phi) = (lir.operands[input].value, lir.operands[phi].value);
            let interval = &mut self.values[input];
            if interval.home == Home::Slot
                && input != phi
                && !live_sets::contains(self.sets.live_in(target), interval.bit)
            {
                interval.votes += if interval.web == phi { frequency } else { -frequency };
                if interval.votes < 0.0 {
                    (interval.web, interval.votes) = (phi, -interval.votes);
                }
            }
        }
        for input in lir.blocks[walk.block].outgoing.range() {
            // A value that only passes from phi to phi can do so in its slot.
            self.read(walk, lir.operands[input].value, false);
        }
    }

    /// Steps back over one instruction, and returns its frequency if it is a call.
    #[inline]
    fn instruction<T: Target>(&mut self, lir: &mut Lir<T>, walk: &mut Walk) -> f32 {
        let Lir { insts, sites, operands, argument_places, .. } = lir;
        let inst = &mut insts[walk.position as usize];
        let site = sites.get(inst.site.index());
        let is_call: bool = inst.role() == Role::Call;
        inst.is_result_unused = inst.def != Value::NONE && self.define(walk, inst.def);
        if let Some(site) = site {
            // The frame state outlives the operands, unless the exit can undo the instruction.
            let undone = if inst.can_be_undone() { inst.uses[LEFT] } else { Value::NONE };
            for operand in operands[site.state.range()].iter_mut().rev().filter(|operand| operand.value != undone) {
                operand.dies = self.read(walk, operand.value, false);
                if operand.dies && is_call && walk.frequency > 0.0 {
                    self.values[operand.value].crosses_call = true;
                }
            }
        }
        if is_call && let Some(site) = site {
            if walk.frequency > 0.0 {
                walk.next_call = walk.position;
                self.live_across_call.iter_mut().zip(&self.live).for_each(|(word, live)| *word |= live);
            }
            for (operand, &place) in
                operands[site.arguments.range()].iter_mut().zip(&argument_places[site.places as usize..])
            {
                operand.dies = self.read(walk, operand.value, false);
                if let (true, Argument::Reg(reg)) = (operand.dies, place) {
                    self.values[operand.value].hint = reg;
                }
            }
            return walk.frequency;
        }
        let mut kills = SlotSet::EMPTY;
        for (slot, &value) in inst.uses.iter().enumerate() {
            if value != Value::NONE
                && (self.read(walk, value, true)
                    || (0..slot).any(|other| kills.contains(other) && inst.uses[other] == value))
            {
                kills.insert(slot);
            }
        }
        inst.kills = kills;
        self.pass_hints(inst);
        0.0
    }

    /// An operand that dies would like the register in which the instruction wants it.
    #[inline]
    fn pass_hints(&mut self, inst: &impl Instruction) {
        let dying = |slot: usize| inst.kills.contains(slot).then(|| inst.uses[slot]);
        if let Some(fixed) = inst.fixed_operand() {
            if let Some(operand) = dying(fixed.slot) {
                self.values[operand].hint = fixed.reg;
            }
            return;
        }
        let overwritten: Option<Value> = match inst.output {
            Output::Either => dying(IF_FALSE),
            Output::Tied | Output::Commutative => dying(LEFT),
            Output::Any | Output::Distinct | Output::Fixed(_) => None,
        };
        if let Some(operand) = overwritten {
            let Interval { follows, hint, crosses_call, .. } = self.values[inst.def];
            let interval = &mut self.values[operand];
            if interval.web == operand {
                (interval.follows, interval.hint) = (follows, hint);
                interval.crosses_call |= crosses_call && interval.bit == NO_BIT;
            }
        }
    }

    /// Steps back over a use, and returns whether it is the last.
    #[inline]
    fn read(&mut self, walk: &mut Walk, value: Value, wants_register: bool) -> bool {
        let interval = &mut self.values[value];
        match interval.home {
            Home::Pinned(_) => return false,
            Home::Constant => return std::mem::replace(&mut interval.seen, walk.block) != walk.block,
            Home::Slot => {}
        }
        if walk.frequency > 0.0 && wants_register {
            let later = if interval.uses.is_empty() { 0.0 } else { self.uses[interval.uses.start as usize].remaining };
            interval.uses.start -= 1;
            self.uses[interval.uses.start as usize] =
                Use { position: walk.position, remaining: later + walk.frequency };
        }
        let dies = interval.seen != walk.block && !live_sets::contains(&self.live, interval.bit);
        interval.seen = walk.block;
        if dies {
            live_sets::put(&mut self.live, interval.bit, true);
            walk.live[usize::from(interval.is_float)] += 1;
        }
        dies
    }

    /// Steps back over a definition, and returns whether no register needs to keep the value.
    #[inline]
    fn define(&mut self, walk: &mut Walk, value: Value) -> bool {
        let interval = &mut self.values[value];
        let is_live = interval.seen == walk.block || live_sets::contains(&self.live, interval.bit);
        interval.next_use = interval.uses.start;
        if interval.bit == NO_BIT {
            interval.crosses_call |= walk.next_call < interval.end;
        } else {
            interval.crosses_call |= live_sets::contains(&self.live_across_call, interval.bit);
            live_sets::put(&mut self.live_across_call, interval.bit, false);
            live_sets::put(&mut self.live, interval.bit, false);
        }
        let count = &mut walk.live[usize::from(interval.is_float)];
        *count = count.saturating_sub(u32::from(is_live));
        !is_live
    }

    /// Each value points at one phi, so the webs are trees that hang from a root or from a cycle around a loop.
    fn join_webs(&mut self) {
        let values = &mut self.values;
        for &value in &self.defined {
            // The path is marked with the value that it started from, to notice a cycle.
            let (mark, mut root) = (BlockId(!value.0 - 1), value);
            while values[root].web != root && values[root].seen != mark {
                values[root].seen = mark;
                root = values[root].web;
            }
            let mut member = value;
            while values[member].web != root {
                member = std::mem::replace(&mut values[member].web, root);
            }
            values[root].web = root;
        }
    }

    /// Spares the loops before the next use of `value` from weighing it.
    #[inline]
    pub fn note_idle(&mut self, value: Value, position: u32) {
        let interval = &self.values[value];
        let uses = &self.uses[interval.uses.range()];
        let next = uses.get(uses.partition_point(|earlier| earlier.position < position));
        self.sets.idle_until[usize::from(interval.bit)] = next.map_or(u32::MAX, |next| next.position);
    }

    /// The frequency of a value's uses in a range of positions.
    #[inline]
    pub fn weight(&self, value: Value, range: Span) -> f32 {
        let uses = &self.uses[self.values[value].uses.range()];
        let from = |position: u32| {
            uses.get(uses.partition_point(|earlier| earlier.position < position)).map_or(0.0, |first| first.remaining)
        };
        from(range.start) - from(range.end)
    }
}

impl Demand {
    #[inline]
    fn include(&mut self, other: Demand) {
        self.pressure = [0, 1].map(|class| self.pressure[class].max(other.pressure[class]));
        self.calls += other.calls;
    }
}
