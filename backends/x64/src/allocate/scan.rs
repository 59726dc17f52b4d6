//! The scan itself: gives registers to the operands of each instruction, and evicts the value whose next use is
//! furthest away when there are too few.

use shoreline_ir_core::{BlockId, Value};

use super::joins::Joins;
use super::liveness::Liveness;
use super::{Function, Transfer, Transfers};
use crate::lir::{Alu, Home, IF_FALSE, IF_TRUE, Inst, LEFT, Lir, Op, Output, RIGHT, Site, Span};
use crate::registers::{self, Reg, RegSet};

/// A value that is used again within this many instructions is worth a free register.
const SOON: u32 = 24;
/// Added to the distance of a use that comes only after the current loop.
const AFTER_LOOP: u32 = 1 << 30;

pub struct Scan<'a> {
    pub function: Function<'a>,
    pub lir: &'a mut Lir,
    pub liveness: &'a mut Liveness,
    pub joins: &'a mut Joins,
    pub transfers: &'a mut Transfers,
    pub allocatable: RegSet,
    /// The registers that survive this function's usual calls.
    pub callee_saved: RegSet,
    pub holders: [Value; Reg::COUNT],
    pub occupied: RegSet,
    /// The registers whose value has no copy in its slot.
    pub dirty: RegSet,
    pub written: RegSet,
    /// The registers that the back edge of the current loop will want, which other values should leave alone.
    pub reserved: RegSet,
    /// The positions of the current loop; empty outside loops.
    pub current_loop: Span,
    pub frequency: f32,
    pub is_cold: bool,
    pub position: u32,
}

/// Returns the registers that the function writes.
pub fn scan(
    function: Function<'_>,
    lir: &mut Lir,
    liveness: &mut Liveness,
    joins: &mut Joins,
    transfers: &mut Transfers,
) -> RegSet {
    transfers.within_blocks.clear();
    transfers.on_edges.clear();
    transfers.spilled.clear();
    transfers.edges.reset(lir.blocks.len(), Span::default());
    joins.reset(lir.blocks.len());
    let allocatable = registers::allocatable(function.unit.convention);
    let mut scan = Scan {
        function,
        lir,
        liveness,
        joins,
        transfers,
        allocatable,
        callee_saved: allocatable & registers::preserved(function.unit.convention),
        holders: [Value::NONE; Reg::COUNT],
        occupied: RegSet::EMPTY,
        dirty: RegSet::EMPTY,
        written: RegSet::EMPTY,
        reserved: RegSet::EMPTY,
        current_loop: Span::default(),
        frequency: 1.0,
        is_cold: false,
        position: 0,
    };
    function.scheduled.blocks().for_each(|block| scan.block(block));
    scan.written
}

impl Scan<'_> {
    fn block(&mut self, block: BlockId) {
        let (insts, flow) = (self.lir.blocks[block].insts, &self.function.flow.blocks[block]);
        (self.position, self.frequency, self.is_cold) = (insts.start, flow.frequency, flow.is_cold);
        self.enter(block);
        for position in insts.range() {
            self.position = position as u32;
            if self.lir.insts[position].op == Op::Goto {
                continue;
            }
            let mut inst = self.lir.insts[position];
            match inst.op {
                Op::Call(..) => self.call(&mut inst),
                _ => self.instruction(&mut inst),
            }
            self.lir.insts[position] = inst;
        }
        self.leave(block);
    }

    #[inline]
    fn instruction(&mut self, inst: &mut Inst) {
        let (clobbers, early) = inst.clobbers();
        if !clobbers.is_empty() {
            self.make_room(inst, clobbers, early);
        }
        let (mut blocked, mut is_missing) = (clobbers, false);
        for slot in 0..4 {
            if let Some(interval) = self.liveness.values.get(inst.uses[slot].0 as usize) {
                inst.regs[slot] = interval.reg;
                blocked.insert(interval.reg);
                is_missing |= !interval.reg.is_some();
            }
        }
        if is_missing {
            self.load_operands(inst, &mut blocked);
        }
        for temp in [&mut inst.temp, &mut inst.out].into_iter().take(inst.temps as usize) {
            *temp = self.take_register(Value::NONE, false, blocked);
            blocked.insert(*temp);
            self.written.insert(*temp);
        }
        let mut dying = RegSet::EMPTY;
        for slot in 0..4 {
            dying.insert(if inst.kills >> slot & 1 == 1 { inst.regs[slot] } else { Reg::NONE });
        }
        if inst.def != Value::NONE {
            inst.out = self.choose_output(inst, blocked, dying - clobbers);
        }
        if let Some(site) = self.lir.site(inst) {
            self.lir.sites[inst.site as usize].live = self.occupied;
            self.record(site.state);
        }
        (dying & self.occupied).iter().for_each(|reg| self.release(reg));
        self.define_result(inst);
    }

    /// Empties the registers that an instruction destroys, but for the operand that it reads first and last.
    fn make_room(&mut self, inst: &Inst, clobbers: RegSet, early: usize) {
        self.written |= clobbers;
        for reg in (clobbers & self.occupied).iter() {
            let value = self.holders[reg.index()];
            let may_stay =
                inst.kills >> early & 1 == 1 && (0..4).all(|slot| (inst.uses[slot] == value) == (slot == early));
            if !may_stay {
                self.move_or_evict(reg, self.allocatable - clobbers);
            }
        }
    }

    fn load_operands(&mut self, inst: &mut Inst, blocked: &mut RegSet) {
        if inst.output == Output::Commutative && !inst.regs[LEFT].is_some() && inst.kills >> RIGHT & 1 == 1 {
            swap_operands(inst);
        }
        for slot in (0..4).rev() {
            let value = inst.uses[slot];
            if value == Value::NONE || inst.regs[slot].is_some() {
                continue;
            }
            let interval = &self.liveness.values[value];
            let (is_float, is_constant) = (interval.is_float, interval.home == Home::Constant);
            if !interval.reg.is_some() {
                // No instruction has room for both a reference to the constant pool and an immediate.
                if inst.from_home >> slot & 1 == 1 && !(is_constant && slot == RIGHT && inst.has_imm) {
                    let free = (self.allocatable & RegSet::class(is_float)) - self.occupied - *blocked;
                    if is_constant || inst.kills >> slot & 1 == 1 || free.is_empty() || self.distance(value) > SOON {
                        continue;
                    }
                }
                let reg = self.take_register(value, is_float, *blocked);
                self.transfer(value, reg, Reg::NONE);
                self.occupy(reg, value, false);
                blocked.insert(reg);
            }
            inst.regs[slot] = self.liveness.values[value].reg;
        }
    }

    /// `dying` holds operands that the instruction reads for the last time.
    #[inline]
    fn choose_output(&mut self, inst: &mut Inst, blocked: RegSet, dying: RegSet) -> Reg {
        let class = RegSet::class(self.liveness.values[inst.def].is_float);
        let free = (self.allocatable & class) - self.occupied - blocked;
        let only = |slot: usize| dying & RegSet::only(inst.regs[slot]);
        let reusable = match inst.output {
            Output::Fixed(reg) => return reg,
            Output::Distinct => RegSet::EMPTY,
            Output::Any => dying & class,
            Output::Commutative if !matches!(inst.op, Op::Checked(_)) || inst.uses[LEFT] != inst.uses[RIGHT] => {
                only(LEFT) | only(RIGHT)
            }
            Output::Tied | Output::Commutative => only(LEFT),
        };
        // Another register than these would cost a copy.
        let cheapest = match (inst.op, inst.output) {
            (Op::Select, _) => only(IF_TRUE) | only(IF_FALSE),
            (Op::Alu(Alu::Add), _) if inst.has_imm || inst.regs[RIGHT].is_some() => RegSet::EMPTY,
            (_, Output::Any) => RegSet::EMPTY,
            _ => reusable,
        };
        let reg = match self.pick(inst.def, cheapest.or_else(free | reusable), reusable) {
            Some(reg) => reg,
            None => self.evict_furthest((self.allocatable & class) - blocked),
        };
        if inst.output == Output::Commutative && reg == inst.regs[RIGHT] {
            swap_operands(inst);
        }
        reg
    }

    #[inline]
    fn define_result(&mut self, inst: &Inst) {
        if inst.def != Value::NONE {
            self.define(inst.def, inst.out);
            if inst.kills & Inst::UNUSED_RESULT != 0 {
                self.release(inst.out);
            }
        }
    }

    #[inline]
    pub fn define(&mut self, value: Value, reg: Reg) {
        let interval = &mut self.liveness.values[value];
        let (bit, web, is_untracked) = (interval.bit, interval.web, interval.is_untracked());
        self.liveness.sets.set_owner(bit, value);
        if is_untracked {
            self.note_spill(value, f32::INFINITY);
        }
        self.occupy(reg, value, !is_untracked);
        let web_hint = &mut self.liveness.values[web].web_hint;
        if !web_hint.is_some() && !self.is_cold {
            *web_hint = reg;
        }
    }

    fn call(&mut self, inst: &mut Inst) {
        let Site { arguments, state, .. } = self.lir.sites[inst.site as usize];
        let (clobbers, _) = inst.clobbers();
        // The arguments are copied after the evictions, which must therefore leave their registers alone.
        let mut refuges = self.callee_saved - clobbers - self.occupied;
        if self.is_cold {
            refuges = refuges & self.written;
        }
        self.record(arguments);
        self.written |= clobbers;
        let mut threatened = clobbers & self.occupied;
        while !refuges.is_empty()
            && let Some(reg) = self.nearest(threatened & RegSet::GENERAL)
        {
            self.move_or_evict(reg, refuges);
            threatened.remove(reg);
            refuges = refuges - self.occupied;
        }
        threatened.iter().for_each(|reg| self.evict(reg));
        self.record(state);
        if let Output::Fixed(reg) = inst.output {
            inst.out = reg;
        }
        self.define_result(inst);
    }

    /// Notes where the operands of a list are, and frees the registers of those that die.
    fn record(&mut self, list: Span) {
        let mut dying = RegSet::EMPTY;
        for operand in &mut self.lir.operands[list.range()] {
            operand.reg = self.liveness.values[operand.value].reg;
            dying.insert(if operand.dies { operand.reg } else { Reg::NONE });
        }
        dying.iter().for_each(|reg| self.release(reg));
    }

    /// The best of `available` for `value`. Those in `vacated` were just freed by its operands.
    #[inline]
    pub fn pick(&self, value: Value, available: RegSet, vacated: RegSet) -> Option<Reg> {
        let mut choice = available - self.callee_saved;
        if let Some(interval) = self.liveness.values.get(value.0 as usize) {
            let web = self.liveness.values[interval.follows].web;
            let web_hint = self.liveness.values[web].web_hint;
            if interval.crosses_call && !self.is_cold {
                choice = (available & self.callee_saved).or_else(choice);
                if choice.contains(web_hint) {
                    return Some(web_hint);
                }
            } else if available.contains(web_hint) {
                return Some(web_hint);
            }
            if choice.contains(interval.hint) {
                return Some(interval.hint);
            }
        }
        choice = (choice - self.reserved).or_else((available & self.written) - self.reserved).or_else(choice);
        choice = choice.or_else(available);
        // A callee-saved register costs a push and a pop only when it is first used.
        (choice & vacated).or_else(choice - (self.callee_saved - self.written)).or_else(choice).first()
    }

    /// A register outside `blocked` for `value`, or for a temporary if there is none.
    fn take_register(&mut self, value: Value, is_float: bool, blocked: RegSet) -> Reg {
        let candidates = (self.allocatable & RegSet::class(is_float)) - blocked;
        self.pick(value, candidates - self.occupied, RegSet::EMPTY).unwrap_or_else(|| self.evict_furthest(candidates))
    }

    /// How many instructions lie before the next use of `value`, going round the current loop if need be.
    pub fn distance(&mut self, value: Value) -> u32 {
        let (interval, uses) = (&mut self.liveness.values[value], &self.liveness.uses);
        while interval.next_use < interval.uses.end && uses[interval.next_use as usize].position <= self.position {
            interval.next_use += 1;
        }
        let at = |index: u32| interval.uses.range().contains(&(index as usize)).then(|| uses[index as usize].position);
        let Span { start, end } = self.current_loop;
        match (at(interval.next_use), at(interval.next_use.wrapping_sub(1))) {
            (Some(next), _) if next < end || start == end => next - self.position,
            (_, Some(previous)) if start < end && interval.start < start && previous >= start => {
                end - self.position + previous - start
            }
            // It is bound for a phi, a call or a frame state in this loop.
            _ if interval.home == Home::Slot
                && (interval.end + 1 < end || interval.start >= start && interval.end < end) =>
            {
                interval.end.saturating_sub(self.position) + SOON
            }
            (Some(next), _) => AFTER_LOOP + next - self.position,
            _ if interval.home == Home::Slot && start == end => interval.end.saturating_sub(self.position) + SOON,
            _ => u32::MAX,
        }
    }

    fn nearest(&mut self, regs: RegSet) -> Option<Reg> {
        if regs.len() <= 1 {
            regs.first()
        } else {
            regs.iter().min_by_key(|reg| self.distance(self.holders[reg.index()]))
        }
    }

    /// Belady's rule, biased towards values that need no store.
    fn evict_furthest(&mut self, candidates: RegSet) -> Reg {
        let victim = candidates.iter().max_by_key(|&reg| {
            u64::from(self.distance(self.holders[reg.index()])) * if self.dirty.contains(reg) { 2 } else { 3 }
        });
        let victim = victim.expect("no instruction needs every register");
        self.evict(victim);
        victim
    }

    fn evict(&mut self, reg: Reg) {
        let value = self.holders[reg.index()];
        if self.dirty.contains(reg) {
            self.note_spill(value, self.frequency);
            self.transfer(value, Reg::NONE, reg);
        }
        self.release(reg);
    }

    fn move_or_evict(&mut self, reg: Reg, refuges: RegSet) {
        let value = self.holders[reg.index()];
        let free = (refuges & RegSet::class(reg.is_float())) - self.occupied;
        match self.pick(value, free, RegSet::EMPTY) {
            Some(refuge) if self.liveness.values[value].home == Home::Slot => {
                let is_dirty = self.dirty.contains(reg);
                self.transfer(value, refuge, reg);
                self.release(reg);
                self.occupy(refuge, value, is_dirty);
            }
            _ => self.evict(reg),
        }
    }

    pub fn note_spill(&mut self, value: Value, cost: f32) {
        let interval = &mut self.liveness.values[value];
        interval.spill_cost += cost;
        if !std::mem::replace(&mut interval.is_spilled, true) {
            self.transfers.spilled.push(value);
        }
    }

    fn transfer(&mut self, value: Value, to: Reg, from: Reg) {
        self.transfers.within_blocks.push((self.position, Transfer { to: (value, to), from: (value, from) }));
    }

    #[inline]
    pub fn occupy(&mut self, reg: Reg, value: Value, is_dirty: bool) {
        debug_assert!(self.allocatable.contains(reg) && !self.occupied.contains(reg));
        self.holders[reg.index()] = value;
        self.occupied.insert(reg);
        self.written.insert(reg);
        self.dirty.insert(if is_dirty { reg } else { Reg::NONE });
        let interval = &mut self.liveness.values[value];
        (interval.reg, interval.hint) = (reg, reg);
    }

    #[inline]
    pub fn release(&mut self, reg: Reg) {
        self.liveness.values[self.holders[reg.index()]].reg = Reg::NONE;
        self.occupied.remove(reg);
        self.dirty.remove(reg);
    }
}

fn swap_operands(inst: &mut Inst) {
    inst.uses.swap(LEFT, RIGHT);
    inst.regs.swap(LEFT, RIGHT);
    inst.kills = inst.kills & !3 | (inst.kills & 1) << 1 | inst.kills >> 1 & 1;
}
