//! Orders the operands of commutative instructions, so that the result overwrites one that is no longer needed.

use shoreline_ir_core::{Table, Value};

use crate::Target;
use crate::allocate::liveness::Liveness;
use crate::lir::{Home, LEFT, Lir, Operands, Output, RIGHT};

/// Whether a result can take over the register of operand `slot` without a copy. A constant is made for each use.
#[inline]
pub fn is_expendable(inst: &Operands, slot: usize, homes: &Table<Value, Home>) -> bool {
    match homes[inst.uses[slot]] {
        Home::Slot => inst.kills.contains(slot),
        Home::Constant => true,
        Home::Pinned(_) => false,
    }
}

pub fn commute<T: Target>(lir: &mut Lir<T>, liveness: &Liveness) {
    let Lir { insts, homes, .. } = lir;
    let web = |value: Value| liveness.values[value].web;
    for inst in insts.iter_mut().filter(|inst| inst.output == Output::Commutative && inst.uses[RIGHT] != Value::NONE) {
        // Of two that die, the better is the one that shares a phi with the result, as a sum in a loop does.
        let result_web: Value = web(liveness.values[inst.def].follows);
        let merit = |slot: usize| is_expendable(inst, slot, homes).then(|| web(inst.uses[slot]) == result_web);
        if merit(RIGHT) > merit(LEFT) {
            inst.commute();
        }
    }
}
