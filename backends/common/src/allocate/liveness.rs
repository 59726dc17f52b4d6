//! Lifetime analysis: the interval and the uses of every value, where it dies, and its hints.
//!
//! A position is the number of an instruction. One backward walk finds it all, although it reaches a loop's blocks before
//! it knows what is live at their header. That works because of SSA form. A value that is defined before a loop and read
//! in it is live in all of the loop, so none of those reads is its last. A value that is defined in the loop crosses the
//! back edge only as a phi's input, so the forward edges say all about it. The sets of a loop's blocks get their
//! header's afterwards.

use shoreline_ir_core::{BlockId, Id, Table, Value};

use super::kept::{KeptSets, Mention};
use super::live_sets::{self, LiveSets, NO_BIT, Set};
use crate::flow::BlockFlow;
use crate::lir::{Block, Home, IF_FALSE, LEFT, Lir, Operand, Operands, Output, Site, SiteId, SlotSet, Span};
use crate::registers::{Argument, Reg};
use crate::{Function, Instruction, Role, Target};

/// [`Liveness::weight`] follows no more uses than this. Any further ones count as within the range.
const MOST_WEIGHED_USES: usize = 64;

/// Everything that the allocator knows of one value.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// The defining block.
    pub block: BlockId,
    pub start: u32,
    /// The last position at which it may be live. Zero until the walk has met it.
    pub end: u32,
    /// In [`Liveness::uses`], the first that the scan has not passed.
    next_use: u32,
    /// The position of the last one that it has passed, or zero.
    pub previous_use: u32,
    /// The representative of the phis and phi inputs that should share a register and a slot with it.
    pub web: Value,
    /// The value whose register it would like: itself, or a result that overwrites it.
    pub follows: Value,
    /// Scratch: the block in which a pass last met it.
    seen: BlockId,
    /// Scratch: a sum of frequencies.
    votes: f32,
    /// The frequency of all the places where it loses its register with no copy in its slot.
    pub spill_cost: f32,
    pub bit: u16,
    pub home: Home,
    /// Its register at the scan's position.
    pub reg: Reg,
    /// The register that it is defined in.
    pub first_reg: Reg,
    /// The register that it last had, or that a user will want it in.
    pub hint: Reg,
    /// For a representative, the register of its web.
    pub web_hint: Reg,
    pub is_float: bool,
    pub is_phi: bool,
    pub crosses_call: bool,
    /// It leaves its block but has no bit in the live sets.
    pub is_untracked: bool,
    /// A shared state names it, and looks for it in its slot.
    pub is_kept: bool,
    pub is_spilled: bool,
    pub is_stored_at_definition: bool,
}

const UNSEEN: Interval = Interval {
    block: BlockId::NONE,
    start: 0,
    end: 0,
    next_use: 0,
    previous_use: 0,
    web: Value::NONE,
    follows: Value::NONE,
    seen: BlockId::NONE,
    votes: 0.0,
    spill_cost: 0.0,
    bit: NO_BIT,
    home: Home::Slot,
    reg: Reg::NONE,
    first_reg: Reg::NONE,
    hint: Reg::NONE,
    web_hint: Reg::NONE,
    is_float: false,
    is_phi: false,
    crosses_call: false,
    is_untracked: false,
    is_kept: false,
    is_spilled: false,
    is_stored_at_definition: false,
};

/// A place outside cold code where a register would serve a value better than its slot.
#[derive(Clone, Copy, Debug)]
struct Use {
    position: u32,
    /// The frequency of this use and all later ones.
    remaining: f32,
    next: u32,
}

/// The first of [`Liveness::uses`], at which every value's list ends.
const NO_USE: Use = Use { position: u32::MAX, remaining: 0.0, next: 0 };

/// What the code of a loop, with its inner loops and without its cold blocks, asks of the registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The most general and float values live at once, besides those that come from outside.
    pub pressure: [u32; 2],
    /// The frequency of its calls.
    pub calls: f32,
}

#[derive(Default)]
pub struct Liveness {
    pub values: Table<Value, Interval>,
    pub sets: LiveSets,
    pub kept: KeptSets,
    /// The values that have bits, from the last to be defined to the first.
    pub crossing: Vec<Value>,
    /// By loop header.
    pub demands: Table<BlockId, Demand>,
    uses: Vec<Use>,
    /// The values that have voted for a phi.
    voters: Vec<Value>,
    /// The loops whose ranges include the current block, outermost first.
    open_loops: Vec<Loop>,
    /// From the last to the first.
    in_loops: Vec<LoopBlock>,
    /// The shared states that have yet to be searched for kept values.
    states: Vec<Value>,
    walk: Walk,
    live: Set,
    live_across_call: Set,
}

#[derive(Clone, Copy)]
struct Loop {
    header: BlockId,
    latch: BlockId,
    /// The position of the jump back.
    end: u32,
}

#[derive(Clone, Copy)]
struct LoopBlock {
    block: BlockId,
    /// How many more general and float values are live at its fullest point than at its start. For a header, this is
    /// later replaced with how many more are live at its start than at that of the loop around it.
    rise: [u32; 2],
}

/// The backward walk's place in one block.
#[derive(Clone, Copy)]
struct Walk {
    block: BlockId,
    /// Of the block's innermost loop; the entry block if there is none.
    header: BlockId,
    position: u32,
    /// Of the block; zero if it is cold.
    frequency: f32,
    /// The position of the next call in the block.
    next_call: u32,
    /// How many more general and float values are live than at the block's end; and the most that were.
    level: [i32; 2],
    peak: [i32; 2],
}

impl Default for Walk {
    #[inline]
    fn default() -> Walk {
        let (block, header): (BlockId, BlockId) = (BlockId(0), BlockId(0));
        Walk { block, header, position: 0, frequency: 0.0, next_call: u32::MAX, level: [0; 2], peak: [0; 2] }
    }
}

impl Liveness {
    pub fn analyse<T: Target>(&mut self, function: Function<'_>, lir: &mut Lir<T>) {
        self.reset(function, lir);
        let mut insts: Vec<T::Inst> = std::mem::take(&mut lir.insts);
        for block in function.scheduled.blocks().rev() {
            let (body, flow): (&Block, &BlockFlow) = (&lir.blocks[block], &function.flow.blocks[block]);
            if flow.join <= block {
                self.open_loops.push(Loop { header: flow.join, latch: block, end: body.insts.end - 1 });
            }
            if body.is_bare {
                self.sets.share(block, flow.join);
            } else {
                self.block(function, lir, &mut insts, block);
            }
        }
        lir.insts = insts;
        self.sets.finish();
        self.kept.compute(function, lir, &self.values, &self.crossing, &mut self.sets);
        self.close_loops(function);
        self.join_webs();
    }

    fn reset<T: Target>(&mut self, function: Function<'_>, lir: &Lir<T>) {
        let code = &function.scheduled.code;
        let unseen = |value: Value, block: BlockId, home: Home, is_float: bool| {
            let reg: Reg = if let Home::Pinned(reg) = home { reg } else { Reg::NONE };
            Interval { block, web: value, follows: value, home, reg, is_float, ..UNSEEN }
        };
        self.values.clear_for(lir.homes.len());
        let given = code.values().zip(lir.defining_blocks.iter().zip(lir.homes.iter()));
        self.values.extend(
            given.map(|(value, (&block, &home))| unseen(value, block, home, code.ty(value).in_float_register())),
        );
        for value in (code.len()..lir.homes.len()).map(Value::new) {
            self.values.push(unseen(value, BlockId::NONE, lir.homes[value], lir.ty(code, value).in_float_register()));
        }
        self.sets.reset(lir.blocks.len());
        self.demands.reset(lir.blocks.len(), Demand::default());
        self.crossing.clear();
        self.uses.clear();
        self.uses.push(NO_USE);
        (self.live, self.live_across_call) = Default::default();
    }

    /// Marks the deaths in a block, and gathers uses, hints and demand.
    #[inline]
    fn block<T: Target>(&mut self, function: Function<'_>, lir: &mut Lir<T>, insts: &mut [T::Inst], block: BlockId) {
        let (body, flow): (Block, &BlockFlow) = (lir.blocks[block], &function.flow.blocks[block]);
        let is_in_loop: bool = flow.header != BlockId::NONE;
        self.walk = Walk {
            block,
            header: if is_in_loop { flow.header } else { BlockId(0) },
            position: body.insts.end - 1,
            frequency: if flow.is_cold { 0.0 } else { flow.frequency },
            ..Walk::default()
        };
        let successors: &[BlockId] = function.scheduled.successors(block);
        self.sets.live_into(successors, &mut self.live);
        let mut positions: Span = body.insts;
        if flow.join == BlockId::NONE {
            for &next in successors {
                let edge: &Block = &lir.blocks[next];
                if edge.is_bare && !edge.outgoing.is_empty() {
                    self.jump(function, lir, next);
                }
            }
        } else {
            positions.end -= 1;
            if !body.outgoing.is_empty() {
                self.jump(function, lir, block);
            }
        }
        self.walk.position = positions.end;
        for inst in insts[positions.range()].iter_mut().rev() {
            self.walk.position -= 1;
            self.instruction(lir, inst);
        }
        for phi in &mut lir.operands[body.incoming.range()] {
            phi.dies = self.define(phi.value);
            let interval: &mut Interval = &mut self.values[phi.value];
            interval.is_phi = true;
            // The inputs of a phi that becomes an argument or the result had best start in its register.
            if flow.header != block && !interval.crosses_call {
                interval.web_hint = interval.hint;
            }
        }
        self.sets.store(block, &self.live);
        if is_in_loop {
            let Walk { level, peak, .. } = self.walk;
            self.in_loops.push(LoopBlock { block, rise: [0, 1].map(|class| peak[class].abs_diff(level[class])) });
            if flow.header == block {
                self.leave_loop(block, flow.parent);
            }
        }
    }

    fn leave_loop(&mut self, header: BlockId, parent: BlockId) {
        self.open_loops.pop();
        let calls: f32 = self.demands[header].calls;
        if calls > 0.0 {
            live_sets::unite(&mut self.live_across_call, &self.live[..self.sets.words()]);
            if parent != BlockId::NONE {
                self.demands[parent].calls += calls;
            }
        }
    }

    /// Steps back over the `Goto` of `block`. Each value joins the phi to which it flows most often, by Boyer and
    /// Moore's majority vote.
    fn jump<T: Target>(&mut self, function: Function<'_>, lir: &Lir<T>, block: BlockId) {
        let BlockFlow { join, frequency, header, .. } = function.flow.blocks[block];
        let header: BlockId = if header == BlockId::NONE { BlockId(0) } else { header };
        for (input, phi) in lir.list(lir.blocks[block].outgoing).iter().zip(lir.list(lir.blocks[join].incoming)) {
            let (input, phi): (Value, Value) = (input.value, phi.value);
            let interval: &mut Interval = &mut self.values[input];
            let lives_on = || interval.block < header || live_sets::contains(self.sets.live_in(join), interval.bit);
            if interval.home == Home::Slot && input != phi && !lives_on() {
                if interval.web == input {
                    self.voters.push(input);
                }
                interval.votes += if interval.web == phi { frequency } else { -frequency };
                if interval.votes < 0.0 {
                    (interval.web, interval.votes) = (phi, -interval.votes);
                }
            }
            // A value that only passes from phi to phi can do so in its slot.
            self.read(input, false);
        }
    }

    /// Steps back over one instruction.
    #[inline]
    fn instruction<T: Target>(&mut self, lir: &mut Lir<T>, inst: &mut T::Inst) {
        inst.is_result_unused = inst.def != Value::NONE && self.define(inst.def);
        if inst.site != SiteId::NONE {
            self.site(lir, inst);
        }
        inst.kills = SlotSet::EMPTY;
        self.operand::<0>(inst);
        self.operand::<1>(inst);
        self.operand::<2>(inst);
        self.operand::<3>(inst);
        self.pass_hints(inst);
    }

    /// Each slot has code of its own, whose branches are predicted apart.
    #[inline(always)]
    fn operand<const SLOT: usize>(&mut self, inst: &mut Operands) {
        let value: Value = inst.uses[SLOT];
        if value != Value::NONE
            && (self.read(value, true)
                || (0..SLOT).any(|other| inst.uses[other] == value && inst.kills.contains(other)))
        {
            inst.kills.insert(SLOT);
        }
    }

    /// Steps back over a frame state, and the arguments of a call.
    #[inline(never)]
    fn site<T: Target>(&mut self, lir: &mut Lir<T>, inst: &T::Inst) {
        let Site { arguments, places, state, shared, .. } = lir.sites[inst.site];
        let is_warm_call: bool = inst.role() == Role::Call && self.walk.frequency > 0.0;
        if !shared.is_empty() {
            self.mention(lir, shared);
        }
        // The frame state outlives the operands, unless the exit can undo the instruction.
        let undone: Value = if inst.can_be_undone() { inst.uses[LEFT] } else { Value::NONE };
        for operand in lir.operands[state.range()].iter_mut().rev().filter(|operand| operand.value != undone) {
            operand.dies = self.read(operand.value, false);
            if operand.dies && is_warm_call {
                self.values[operand.value].crosses_call = true;
            }
        }
        if is_warm_call {
            self.walk.next_call = self.walk.position;
            self.demands[self.walk.header].calls += self.walk.frequency;
            live_sets::unite(&mut self.live_across_call, &self.live[..self.sets.words()]);
        }
        for (operand, &place) in lir.operands[arguments.range()].iter_mut().zip(&lir.argument_places[places as usize..])
        {
            operand.dies = self.read(operand.value, false);
            if let (true, Argument::Reg(reg)) = (operand.dies, place) {
                self.values[operand.value].hint = reg;
            }
        }
    }

    /// Steps back over a site's list of shared states. The last mention of each ends the intervals below it.
    fn mention<T: Target>(&mut self, lir: &Lir<T>, states: Span) {
        let block: BlockId = self.walk.block;
        for &Operand { value: state, .. } in lir.list(states) {
            if std::mem::replace(&mut self.values[state].seen, block) != block {
                self.kept.mentions.push(Mention { block, state });
                self.states.push(state);
            }
        }
        while let Some(state) = self.states.pop() {
            if std::mem::replace(&mut self.values[state].is_kept, true) {
                continue;
            }
            let state = lir.shared_states[lir.shared_index(state).expect("selection listed it")];
            self.states.extend(lir.list(state.shared).iter().map(|inner| inner.value));
            for &Operand { value, .. } in lir.list(state.kept) {
                let interval: &mut Interval = &mut self.values[value];
                interval.is_kept = true;
                if interval.home == Home::Slot && interval.end == 0 {
                    interval.end = self.walk.position;
                    if interval.block < block {
                        self.track(value);
                    }
                }
            }
        }
    }

    /// An operand that dies would like the register in which the instruction wants it.
    #[inline]
    fn pass_hints(&mut self, inst: &impl Instruction) {
        let dying = |slot: usize| inst.kills.contains(slot).then(|| inst.uses[slot]);
        if inst.is_constrained()
            && let Some(fixed) = inst.fixed_operand()
        {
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
    #[inline(always)]
    fn read(&mut self, value: Value, wants_register: bool) -> bool {
        let Walk { block, position, frequency, .. } = self.walk;
        let interval: &mut Interval = &mut self.values[value];
        let is_last_in_block: bool = std::mem::replace(&mut interval.seen, block) != block;
        if interval.home != Home::Slot {
            return is_last_in_block && interval.home == Home::Constant;
        }
        if wants_register && frequency > 0.0 {
            let next: u32 = std::mem::replace(&mut interval.next_use, self.uses.len() as u32);
            self.uses.push(Use { position, remaining: self.uses[next as usize].remaining + frequency, next });
        }
        if !is_last_in_block {
            return false;
        }
        let (class, defining_block): (usize, BlockId) = (usize::from(interval.is_float), interval.block);
        let mut bit: u16 = interval.bit;
        if interval.end == 0 {
            interval.end = position;
            if defining_block < block {
                bit = self.track(value);
            }
        }
        let dies: bool =
            bit == NO_BIT || (!live_sets::put(&mut self.live, bit, true) & (defining_block >= self.walk.header));
        self.walk.level[class] += i32::from(dies);
        self.walk.peak[class] = self.walk.peak[class].max(self.walk.level[class]);
        dies
    }

    /// Gives a bit to a value from another block, whose last use this is. It lasts to the end of every loop that it enters.
    #[inline(never)]
    fn track(&mut self, value: Value) -> u16 {
        let interval: &mut Interval = &mut self.values[value];
        let mut last_block: BlockId = self.walk.block;
        if self.open_loops.last().is_some_and(|innermost| innermost.header > interval.block) {
            let outermost: Loop =
                self.open_loops[self.open_loops.partition_point(|open| open.header <= interval.block)];
            (last_block, interval.end) = (outermost.latch, outermost.end);
        }
        interval.bit = self.sets.take_bit(interval.is_float, last_block);
        interval.is_untracked = interval.bit == NO_BIT;
        interval.bit
    }

    /// Steps back over a definition, and returns whether no register needs to keep the value.
    #[inline(always)]
    fn define(&mut self, value: Value) -> bool {
        let Walk { block, position, next_call, .. } = self.walk;
        let interval: &mut Interval = &mut self.values[value];
        let mut is_live: bool = interval.seen == block;
        if interval.bit == NO_BIT {
            interval.crosses_call |= next_call < interval.end;
        } else {
            is_live |= live_sets::put(&mut self.live, interval.bit, false);
            interval.crosses_call |= live_sets::put(&mut self.live_across_call, interval.bit, false);
            self.sets.give_back(interval.bit, interval.is_float, block);
            self.crossing.push(value);
        }
        (interval.block, interval.start, interval.end) = (block, position, interval.end.max(position));
        self.walk.level[usize::from(interval.is_float)] -= i32::from(is_live);
        !is_live
    }

    /// What is live at a header is live in all its loop. What a block has besides makes the loop's pressure.
    fn close_loops(&mut self, function: Function<'_>) {
        let sum = |a: [u32; 2], b: [u32; 2]| [a[0] + b[0], a[1] + b[1]];
        for LoopBlock { block, rise } in self.in_loops.iter_mut().rev() {
            let BlockFlow { header, parent, is_cold, .. } = function.flow.blocks[*block];
            if header == *block {
                self.demands[header].raise(*rise);
                if parent != BlockId::NONE {
                    *rise = self.sets.include(header, parent);
                }
            } else {
                let own: [u32; 2] = self.sets.include(*block, header);
                if !is_cold {
                    self.demands[header].raise(sum(own, *rise));
                }
            }
        }
        for LoopBlock { block, rise } in self.in_loops.drain(..) {
            let parent: BlockId = function.flow.blocks[block].parent;
            if parent != BlockId::NONE {
                let inner: [u32; 2] = self.demands[block].pressure;
                self.demands[parent].raise(sum(inner, rise));
            }
        }
    }

    /// Each value points at one phi, so the webs are trees that hang from a root or from a cycle around a loop.
    fn join_webs(&mut self) {
        let values = &mut self.values;
        for value in self.voters.drain(..).rev() {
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

    /// The position of the first listed use of `value` from `position` on. The positions asked for may only rise.
    #[inline]
    pub fn next_use(&mut self, value: Value, position: u32) -> Option<u32> {
        let interval: &mut Interval = &mut self.values[value];
        let mut next: &Use = &self.uses[interval.next_use as usize];
        while next.position < position {
            (interval.previous_use, interval.next_use) = (next.position, next.next);
            next = &self.uses[next.next as usize];
        }
        (next.position != NO_USE.position).then_some(next.position)
    }

    /// Spares the loops before the next use of `value` from weighing it.
    #[inline]
    pub fn note_idle(&mut self, value: Value, position: u32) {
        self.sets.idle_until[usize::from(self.values[value].bit)] = self.next_use(value, position).unwrap_or(u32::MAX);
    }

    /// The frequency of a value's uses in a range of positions that starts at the scan's.
    pub fn weight(&mut self, value: Value, range: Span) -> f32 {
        self.next_use(value, range.start);
        let first: &Use = &self.uses[self.values[value].next_use as usize];
        let uses = std::iter::successors(Some(first), |earlier| Some(&self.uses[earlier.next as usize]));
        let after: Option<&Use> = uses.take(MOST_WEIGHED_USES).find(|later| later.position >= range.end);
        first.remaining - after.map_or(0.0, |after| after.remaining)
    }
}

impl Demand {
    #[inline]
    fn raise(&mut self, pressure: [u32; 2]) {
        self.pressure = [0, 1].map(|class| self.pressure[class].max(pressure[class]));
    }
}
