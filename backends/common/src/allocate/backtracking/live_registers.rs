//! Which registers are read again before they are written, in a function that is already allocated.
//!
//! It follows registers and not values, because regalloc2 drops a reload when an earlier copy is still in place: a
//! register may be read later although no value's range covers it now.

use shoreline_ir_core::{BlockId, Id, Table};

use crate::allocate::{Allocation, Move};
use crate::lir::{Lir, OPERANDS, SlotSet};
use crate::registers::RegSet;
use crate::{Function, Instruction, Target};

#[derive(Clone, Copy, Default)]
struct Summary {
    /// The registers that the block does not write before reading them, if it reads them at all.
    transparent: RegSet,
    live_in: RegSet,
}

#[derive(Default)]
pub struct LiveRegisters {
    blocks: Table<BlockId, Summary>,
    live_out: Table<BlockId, RegSet>,
    worklist: Vec<BlockId>,
}

impl LiveRegisters {
    /// Fills in the live registers of the sites, and the dying operands of the terminators.
    pub fn annotate<T: Target>(&mut self, function: Function<'_>, lir: &mut Lir<T>, allocation: &Allocation) {
        self.solve(function, lir, allocation);
        let allocatable: RegSet = T::allocatable(function.unit.convention);
        for block in function.scheduled.blocks() {
            let mut live: RegSet = self.live_out[block];
            let terminator: &mut T::Inst = &mut lir.insts[lir.blocks[block].insts.end as usize - 1];
            terminator.kills = SlotSet::EMPTY;
            for slot in 0..OPERANDS {
                if (allocatable - live).contains(terminator.regs[slot]) {
                    terminator.kills.insert(slot);
                }
            }
            for position in lir.blocks[block].insts.range().rev() {
                let inst: &T::Inst = &lir.insts[position];
                if let Some(site) = lir.sites.get_mut(inst.site.index()) {
                    site.live = (live & allocatable) - RegSet::only(inst.out);
                }
                live = step_back(lir, allocation, position, live);
            }
        }
    }

    /// A block is queued again only when its set has grown, which it can do once for each register.
    fn solve<T: Target>(&mut self, function: Function<'_>, lir: &Lir<T>, allocation: &Allocation) {
        self.blocks.clear();
        self.blocks.extend(lir.blocks.iter().map(|block| {
            let through = |live_out: RegSet| {
                block.insts.range().rev().fold(live_out, |live, position| step_back(lir, allocation, position, live))
            };
            Summary { transparent: through(T::GENERAL | T::FLOAT), live_in: through(RegSet::EMPTY) }
        }));
        self.live_out.reset(lir.blocks.len(), RegSet::EMPTY);
        self.worklist.extend(function.scheduled.blocks());
        while let Some(block) = self.worklist.pop() {
            let live_in: RegSet = self.blocks[block].live_in;
            for &predecessor in function.scheduled.predecessors(block) {
                self.live_out[predecessor] |= live_in;
                let summary: &mut Summary = &mut self.blocks[predecessor];
                let gained: RegSet = (live_in & summary.transparent) - summary.live_in;
                if !gained.is_empty() {
                    summary.live_in |= gained;
                    self.worklist.push(predecessor);
                }
            }
        }
    }
}

/// From the registers that are live after an instruction to those that are live before its moves.
fn step_back<T: Target>(lir: &Lir<T>, allocation: &Allocation, position: usize, mut live: RegSet) -> RegSet {
    let inst: &T::Inst = &lir.insts[position];
    live = live - inst.destroyed() - RegSet::only(inst.out) - RegSet::only(inst.temp);
    inst.regs.into_iter().for_each(|reg| live.insert(reg));
    if let Some(site) = lir.site(inst) {
        lir.list(site.state).iter().for_each(|operand| live.insert(operand.reg));
        live |= lir.argument_registers(site);
    }
    for &step in allocation.moves_before(position).iter().rev() {
        live = match step {
            Move::Copy { to, from, .. } => (live - to.registers()) | from.registers(),
            Move::Swap(a, b, _) => live | a.registers() | b.registers(),
        };
    }
    live
}
