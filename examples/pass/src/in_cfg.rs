//! In the CFG, a pass copies the graph through a stack of reducers, each of which sees every operation on its way.

use std::marker::PhantomData;

use shoreline::extend::cfg::{Assembler, Folding, OpId, Outcome, Pass, Reducer, Run, Survey};
use shoreline::extend::ir::{Opcode, Operator, PassInfo, View};

#[derive(Default)]
pub struct SkipCounts;

impl Pass for SkipCounts {
    const INFO: &PassInfo = &crate::SKIP_COUNTS;

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(&[Opcode::Popcnt])
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.copy::<Skip<Folding>>(self)
    }
}

struct Skip<N>(PhantomData<N>);

impl<N: Reducer> Reducer for Skip<N> {
    type Next = N;

    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if let (Opcode::Eq, &[count, zero]) = (op.opcode, inputs)
            && asm.output.opcode(count) == Opcode::Popcnt
            && asm.output.bits(zero) == Some(0)
            && asm.allow_own()
        {
            // If the count is now unused, the next copy skips it.
            return N::reduce::<S>(asm, op, &[asm.output.input(count, 0), zero]);
        }
        N::reduce::<S>(asm, op, inputs)
    }
}
