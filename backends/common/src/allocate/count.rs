//! The counters `spills`, `reloads` and `moves`, read from the allocated function so that they mean the same under
//! every allocator.
//!
//! They count copies of a value: to the stack, from the stack, and between registers. One allocator asks for a copy
//! that another leaves to the instruction, swaps where another goes through a third place, or copies within the stack
//! where another goes through a register. So the copies that instructions make count too, a swap is two copies, and a
//! copy within the stack is a reload and a spill. Making a constant is no copy, nor is reading an operand in its slot.

use shoreline_ir_core::{Counter, Meter, Value};

use super::{Allocation, Move, Place};
use crate::lir::{IF_FALSE, IF_TRUE, LEFT, Lir, Output};
use crate::registers::Reg;
use crate::{Instruction, Target};

pub fn count<T: Target>(lir: &Lir<T>, allocation: &Allocation, meter: &mut Meter) {
    for &step in &allocation.moves {
        match step {
            Move::Copy { to, from, .. } => count_copy(to, from, meter),
            Move::Swap(a, b, _) => {
                count_copy(a, b, meter);
                count_copy(b, a, meter);
            }
        }
    }
    for inst in &lir.insts {
        let mut copy_operand = |slot: usize, to: Reg| {
            if inst.uses[slot] != Value::NONE {
                count_copy(Place::Reg(to), allocation.place(lir, inst.uses[slot], inst.regs[slot]), meter);
            }
        };
        if let Some(fixed) = inst.fixed_operand() {
            copy_operand(fixed.slot, fixed.reg);
        }
        match inst.output {
            Output::Any | Output::Fixed(_) => {}
            Output::Either if inst.out == inst.regs[IF_TRUE] => {}
            Output::Either => copy_operand(IF_FALSE, inst.out),
            Output::Tied | Output::Commutative if inst.has_untied_form() && inst.reads_only_registers() => {}
            Output::Tied | Output::Commutative | Output::Distinct => copy_operand(LEFT, inst.out),
        }
    }
}

fn count_copy(to: Place, from: Place, meter: &mut Meter) {
    if to == from || matches!(from, Place::Constant(_)) {
        return;
    }
    let is_spill: bool = matches!(to, Place::Stack(_));
    let is_reload: bool = matches!(from, Place::Stack(_));
    meter.count(Counter::Spills, is_spill.into());
    meter.count(Counter::Reloads, is_reload.into());
    meter.count(Counter::Moves, (!is_spill && !is_reload).into());
}
