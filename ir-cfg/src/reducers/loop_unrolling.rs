//! Loop unrolling: the body is emitted several times within the loop, and each copy keeps its exits. Like peeling, it
//! happens while building.

use shoreline_ir_core::Rule;
use shoreline_ir_core::bytecode::LoopPlan;

use crate::assembler::Assembler;

/// Emits all iterations but the last. `iterate` emits one, and stops at its back edge.
pub fn unroll(asm: &mut Assembler, plan: LoopPlan, mut iterate: impl FnMut(&mut Assembler)) {
    if plan.unroll > 1 && asm.allow(Rule::Unroll) {
        (1..plan.unroll).for_each(|_| iterate(asm));
    }
}
