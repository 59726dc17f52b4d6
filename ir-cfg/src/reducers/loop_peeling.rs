//! Loop peeling: the first iteration is emitted in front of the loop, so that the checks and loads in it dominate those
//! that stay inside, and later reducers remove them.
//!
//! A CFG cannot copy one loop without copying the whole graph, so this happens while building, as in V8's Maglev. The
//! variables then give phis to the values that leave the loop.

use shoreline_ir_core::Rule;
use shoreline_ir_core::bytecode::LoopPlan;

use crate::assembler::Assembler;

/// `iterate` emits one iteration, and stops at its back edge.
pub fn peel(asm: &mut Assembler, plan: LoopPlan, mut iterate: impl FnMut(&mut Assembler)) {
    if plan.peel && asm.allow(Rule::Peel) {
        iterate(asm);
    }
}
