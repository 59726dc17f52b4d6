//! The scan itself: gives registers to the operands of each instruction, and evicts values when there are too few.

use std::ops::BitOr;

use shoreline_ir_core::{BlockId, Id, Value};

use super::choice::SOON;
use super::joins::Joins;
use super::{Edge, Insertion, Transfer, Transfers};
use crate::allocate::live_sets::NO_BIT;
use crate::allocate::liveness::{Interval, Liveness};
use crate::lir::{Home, IF_FALSE, IF_TRUE, LEFT, Lir, OPERANDS, Output, RIGHT, Site, SiteId, Span};
use crate::registers::{Reg, RegSet};
use crate::{Function, Instruction, Role, Target};

pub struct Scan<'a, T: Target> {
    pub function: Function<'a>,
    /// Without its instructions, which are passed one by one.
    pub lir: &'a mut Lir<T>,
    pub liveness: &'a mut Liveness,
    pub joins: &'a mut Joins,
    pub transfers: &'a mut Transfers,
    pub allocatable: RegSet,
    /// The registers that survive this function's usual calls.
    pub callee_saved: RegSet,
    /// The value in each of the `occupied` registers.
    pub holders: [Value; Reg::COUNT],
    /// Their bits in the live sets.
    pub bits: [u16; Reg::COUNT],
    pub occupied: RegSet,
    /// The registers whose value has no copy in its slot.
    pub dirty: RegSet,
    /// Every register that has been used so far.
    pub written: RegSet,
    /// The registers that the back edge of the current loop will want, which other values should leave alone.
    pub reserved: RegSet,
    /// The positions of the current loop; empty outside loops.
    pub current_loop: Span,
    /// Of the current block.
    pub frequency: f32,
    pub is_cold: bool,
    pub position: u32,
}

/// Returns the registers that the function writes.
pub fn scan<T: Target>(
    function: Function<'_>,
    lir: &mut Lir<T>,
    liveness: &mut Liveness,
    joins: &mut Joins,
    transfers: &mut Transfers,
) -> RegSet {
    transfers.within_blocks.clear();
    transfers.on_edges.clear();
    transfers.spilled.clear();
    transfers.edges.reset(lir.blocks.len(), Edge::default());
    joins.reset(lir.blocks.len(), lir.insts.len());
    let allocatable = T::allocatable(function.unit.convention);
    let mut insts: Vec<T::Inst> = std::mem::take(&mut lir.insts);
    let mut scan = Scan {
        function,
        lir,
        liveness,
        joins,
        transfers,
        allocatable,
        callee_saved: allocatable & T::preserved(function.unit.convention),
        holders: [Value::NONE; Reg::COUNT],
        bits: [NO_BIT; Reg::COUNT],
        occupied: RegSet::EMPTY,
        dirty: RegSet::EMPTY,
        written: RegSet::EMPTY,
        reserved: RegSet::EMPTY,
        current_loop: Span::default(),
        frequency: 1.0,
        is_cold: false,
        position: 0,
    };
    function.scheduled.blocks().for_each(|block| scan.block(block, &mut insts));
    scan.lir.insts = insts;
    scan.written
}

impl<T: Target> Scan<'_, T> {
    #[inline]
    fn block(&mut self, block: BlockId, insts: &mut [T::Inst]) {
        let (body, flow) = (&self.lir.blocks[block], &self.function.flow.blocks[block]);
        // Its fork has done all that a bare block needs.
        if !body.is_bare {
            let positions =
                Span { start: body.insts.start, end: body.insts.end - u32::from(flow.join != BlockId::NONE) };
            self.position = positions.start;
            (self.frequency, self.is_cold) = (flow.frequency, flow.is_cold);
            self.enter(block);
            for inst in &mut insts[positions.range()] {
                if inst.is_constrained() | (inst.temps > 0) {
                    self.constrained(inst);
                } else {
                    let (blocked, dying): (RegSet, RegSet) = self.find_operands(inst, RegSet::EMPTY);
                    self.execute(inst, blocked, dying, RegSet::EMPTY);
                }
                self.position += 1;
            }
            self.leave(block);
        }
        if flow.join <= block {
            self.close_loop(block, flow.join);
        }
    }

    #[inline(never)]
    fn constrained(&mut self, inst: &mut T::Inst) {
        if inst.role() == Role::Call {
            return self.call(inst);
        }
        let clobbers: RegSet = inst.clobbers();
        if !clobbers.is_empty() {
            self.make_room(inst, clobbers);
        }
        let (mut blocked, dying): (RegSet, RegSet) = self.find_operands(inst, clobbers);
        for number in 0..inst.temps {
            let temp: Reg = self.take_temporary(blocked);
            *(if number == 0 { &mut inst.temp } else { &mut inst.out }) = temp;
            blocked.insert(temp);
            self.written.insert(temp);
        }
        self.execute(inst, blocked, dying, clobbers);
    }

    /// Gives the operands their registers, and adds those to `blocked`: the registers that this instruction has a use
    /// for, and that so cannot be taken for another. Also returns those of the operands that die.
    #[inline(always)]
    fn find_operands(&mut self, inst: &mut T::Inst, mut blocked: RegSet) -> (RegSet, RegSet) {
        let values: &[Interval] = &self.liveness.values;
        let (mut dying, mut is_missing): (RegSet, bool) = (RegSet::EMPTY, false);
        for slot in 0..OPERANDS {
            if let Some(&Interval { reg, .. }) = values.get(inst.uses[slot].index()) {
                inst.regs[slot] = reg;
                blocked.insert(reg);
                dying |= if inst.kills.contains(slot) { RegSet::only(reg) } else { RegSet::EMPTY };
                is_missing |= !reg.is_some();
            }
        }
        if is_missing { self.load_operands(inst, blocked) } else { (blocked, dying) }
    }

    /// Frees the registers of the operands that die, and gives the result its own.
    #[inline(always)]
    fn execute(&mut self, inst: &mut T::Inst, blocked: RegSet, dying: RegSet, clobbers: RegSet) {
        if inst.def != Value::NONE {
            inst.out = self.choose_output(inst, blocked, dying - clobbers);
        }
        if inst.site != SiteId::NONE {
            self.lir.sites[inst.site].live = self.occupied;
            self.record(self.lir.sites[inst.site].state);
        }
        self.release_all(dying & self.occupied);
        self.define_result(inst);
    }

    /// Empties the registers that an instruction destroys. Its fixed operand is read before that happens, so it may
    /// stay in one of them if nothing reads it afterwards, not even another operand of the same instruction.
    fn make_room(&mut self, inst: &T::Inst, clobbers: RegSet) {
        self.written |= clobbers;
        let last_read: Option<usize> =
            inst.fixed_operand().map(|fixed| fixed.slot).filter(|&slot| inst.kills.contains(slot));
        for reg in (clobbers & self.occupied).iter() {
            let value: Value = self.holders[reg.index()];
            let is_only_at = |fixed: usize| (0..OPERANDS).all(|slot| (inst.uses[slot] == value) == (slot == fixed));
            if !last_read.is_some_and(is_only_at) {
                self.move_or_evict(reg, self.allocatable - clobbers);
            }
        }
    }

    /// Loads the operands that are in no register, but for those that are better read where they are. Returns
    /// what [`Self::find_operands`] does.
    #[inline(never)]
    fn load_operands(&mut self, inst: &mut T::Inst, mut blocked: RegSet) -> (RegSet, RegSet) {
        // The result can then overwrite the operand that dies, and the other be read from its home.
        if inst.output == Output::Commutative && !inst.regs[LEFT].is_some() && inst.kills.contains(RIGHT) {
            inst.commute();
        }
        for slot in (0..OPERANDS).rev() {
            let value: Value = inst.uses[slot];
            if value == Value::NONE || inst.regs[slot].is_some() {
                continue;
            }
            // The same value may just have been loaded for another operand.
            if !self.liveness.values[value].reg.is_some() {
                if self.is_better_left_at_home(inst, slot, blocked) {
                    continue;
                }
                let reg: Reg = self.take_register(value, blocked);
                self.transfer(value, reg, Reg::NONE);
                self.occupy(reg, value, false);
                blocked.insert(reg);
            }
            inst.regs[slot] = self.liveness.values[value].reg;
        }
        let if_dying = |slot: usize| RegSet::only_if(inst.regs[slot], inst.kills.contains(slot));
        (blocked, (0..OPERANDS).map(if_dying).fold(RegSet::EMPTY, RegSet::bitor))
    }

    /// Where an instruction can read memory, a load pays only if it evicts nothing and serves another use soon.
    #[inline]
    fn is_better_left_at_home(&mut self, inst: &T::Inst, slot: usize, blocked: RegSet) -> bool {
        if !inst.from_home.contains(slot) {
            return false;
        }
        let interval = &self.liveness.values[inst.uses[slot]];
        if interval.home == Home::Constant {
            return inst.accepts_constant(slot);
        }
        let free: RegSet = (self.allocatable & T::class(interval.is_float)) - self.occupied - blocked;
        inst.kills.contains(slot) || free.is_empty() || self.distance(inst.uses[slot]) > SOON
    }

    /// `dying` are the registers of the operands that the instruction reads for the last time.
    #[inline(always)]
    fn choose_output(&mut self, inst: &mut T::Inst, blocked: RegSet, dying: RegSet) -> Reg {
        let class: RegSet = T::class(self.liveness.values[inst.def].is_float);
        let free: RegSet = (self.allocatable & class) - self.occupied - blocked;
        let if_dying = |slot: usize| dying & RegSet::only(inst.regs[slot]);
        // The operands' registers that the result may take over; and those among them that save the instruction a copy,
        // and so come before any hint.
        let (mut reusable, mut saving_a_copy): (RegSet, RegSet) = (dying & class, RegSet::EMPTY);
        if matches!(inst.output, Output::Tied | Output::Commutative) {
            reusable =
                if_dying(LEFT) | if inst.output == Output::Commutative { if_dying(RIGHT) } else { RegSet::EMPTY };
            let is_untied: bool =
                inst.has_untied_form() & ((inst.uses[RIGHT] == Value::NONE) | inst.regs[RIGHT].is_some());
            saving_a_copy = if is_untied { RegSet::EMPTY } else { reusable };
        } else if inst.output != Output::Any {
            std::hint::cold_path();
            match inst.output {
                Output::Fixed(reg) => return reg,
                Output::Distinct => reusable = RegSet::EMPTY,
                Output::Either => saving_a_copy = if_dying(IF_TRUE) | if_dying(IF_FALSE),
                Output::Any | Output::Tied | Output::Commutative => {}
            }
        }
        let reg: Reg = match self.pick(inst.def, saving_a_copy.or_else(free | reusable), reusable) {
            Some(reg) => reg,
            None => self.evict_one_of((self.allocatable & class) - blocked),
        };
        if inst.output == Output::Commutative && reg == inst.regs[RIGHT] {
            inst.commute();
        }
        reg
    }

    #[inline(always)]
    fn define_result(&mut self, inst: &T::Inst) {
        if inst.def != Value::NONE {
            self.define(inst.def, inst.out);
            if inst.is_result_unused {
                self.release(inst.out);
            }
        }
    }

    #[inline(always)]
    pub fn define(&mut self, value: Value, reg: Reg) {
        let interval = &mut self.liveness.values[value];
        let (bit, web, needs_slot) = (interval.bit, interval.web, interval.is_untracked | interval.is_kept);
        interval.first_reg = reg;
        self.occupy(reg, value, !needs_slot);
        self.liveness.sets.set_owner(bit, value);
        // A value without a bit in the live sets leaves its block in its slot, so it is always stored at once.
        // So is a kept one.
        if needs_slot {
            self.note_spill(value, f32::INFINITY);
        }
        // The first member of a web to be defined outside cold code chooses the register for the rest.
        let web_hint = &mut self.liveness.values[web].web_hint;
        if !web_hint.is_some() && !self.is_cold {
            *web_hint = reg;
        }
    }

    /// Moves the values that are needed soonest to registers that the call preserves, and evicts the rest.
    fn call(&mut self, inst: &mut T::Inst) {
        let Site { arguments, state, .. } = self.lir.sites[inst.site];
        let clobbers: RegSet = inst.clobbers();
        // The arguments are copied after the evictions, which must therefore leave their registers alone.
        let mut refuges = self.callee_saved - clobbers - self.occupied;
        // A cold call is not worth saving one more register in the prologue.
        if self.is_cold {
            refuges = refuges & self.written;
        }
        self.record(arguments);
        self.written |= clobbers;
        let mut threatened = clobbers & self.occupied;
        while !refuges.is_empty()
            && let Some(reg) = self.nearest(threatened & T::classes_of(refuges))
        {
            self.move_or_evict(reg, refuges);
            threatened.remove(reg);
            refuges = refuges - self.occupied;
        }
        threatened.iter().for_each(|reg| self.evict(reg));
        self.record(state);
        self.transfers.within_blocks.push(Insertion { position: self.position, transfer: None });
        if let Output::Fixed(reg) = inst.output {
            inst.out = reg;
        }
        self.define_result(inst);
    }

    /// Notes where the operands of a list are, and frees the registers of those that die.
    #[inline]
    fn record(&mut self, list: Span) {
        let mut dying = RegSet::EMPTY;
        for operand in &mut self.lir.operands[list.range()] {
            operand.reg = self.liveness.values[operand.value].reg;
            dying |= RegSet::only_if(operand.reg, operand.dies);
        }
        self.release_all(dying);
    }

    /// A free register outside `blocked` for `value`. Another value is evicted if there is none.
    fn take_register(&mut self, value: Value, blocked: RegSet) -> Reg {
        let candidates: RegSet = (self.allocatable & T::class(self.liveness.values[value].is_float)) - blocked;
        self.pick_among(value, candidates - self.occupied).unwrap_or_else(|| self.evict_one_of(candidates))
    }

    /// As [`Self::take_register`], for an instruction's own use.
    fn take_temporary(&mut self, blocked: RegSet) -> Reg {
        let candidates: RegSet = (self.allocatable & T::GENERAL) - blocked;
        self.pick_temporary(candidates - self.occupied).unwrap_or_else(|| self.evict_one_of(candidates))
    }

    #[inline(never)]
    fn evict_one_of(&mut self, candidates: RegSet) -> Reg {
        let victim: Reg = self.furthest(candidates).expect("no instruction needs every register");
        self.evict(victim);
        victim
    }

    /// Frees `reg`, after storing its value unless the slot has it already.
    fn evict(&mut self, reg: Reg) {
        let value = self.holders[reg.index()];
        if self.dirty.contains(reg) {
            self.note_spill(value, self.frequency);
            self.transfer(value, Reg::NONE, reg);
        }
        self.release(reg);
    }

    /// Frees `reg` by moving its value to one of `refuges`. A constant is cheaper to make again than to keep.
    fn move_or_evict(&mut self, reg: Reg, refuges: RegSet) {
        let value = self.holders[reg.index()];
        let free = (refuges & T::classes_of(RegSet::only(reg))) - self.occupied;
        match self.pick_among(value, free) {
            Some(refuge) if self.liveness.values[value].home == Home::Slot => {
                let is_dirty = self.dirty.contains(reg);
                self.transfer(value, refuge, reg);
                self.release(reg);
                self.occupy(refuge, value, is_dirty);
            }
            Some(_) | None => self.evict(reg),
        }
    }

    /// Gives `value` a slot. `cost` is how often the store that this place needs would run.
    #[inline(never)]
    pub fn note_spill(&mut self, value: Value, cost: f32) {
        let interval = &mut self.liveness.values[value];
        interval.spill_cost += cost;
        if !std::mem::replace(&mut interval.is_spilled, true) {
            self.transfers.spilled.push(value);
        }
    }

    fn transfer(&mut self, value: Value, to: Reg, from: Reg) {
        self.transfers
            .within_blocks
            .push(Insertion { position: self.position, transfer: Some(Transfer::of(value, to, from)) });
    }

    #[inline(always)]
    pub fn occupy(&mut self, reg: Reg, value: Value, is_dirty: bool) {
        debug_assert!(self.allocatable.contains(reg) && !self.occupied.contains(reg));
        let interval = &mut self.liveness.values[value];
        (interval.reg, interval.hint) = (reg, reg);
        (self.holders[reg.index()], self.bits[reg.index()]) = (value, interval.bit);
        self.occupied.insert(reg);
        self.written.insert(reg);
        self.dirty |= RegSet::only_if(reg, is_dirty);
    }

    #[inline]
    pub fn release(&mut self, reg: Reg) {
        self.liveness.values[self.holders[reg.index()]].reg = Reg::NONE;
        self.occupied.remove(reg);
        self.dirty.remove(reg);
    }

    #[inline(always)]
    pub fn release_all(&mut self, regs: RegSet) {
        let values: &mut [Interval] = &mut self.liveness.values;
        regs.iter().for_each(|reg| values[self.holders[reg.index()].index()].reg = Reg::NONE);
        (self.occupied, self.dirty) = (self.occupied - regs, self.dirty - regs);
    }
}
