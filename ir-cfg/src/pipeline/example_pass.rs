//! The pass of `docs/adding-a-pass.md`: `popcnt(x) == 0` becomes `x == 0`.

use std::marker::PhantomData;

use shoreline_ir_core::bytecode::Builder;
use shoreline_ir_core::{Convention, Meter, Opcode, Operator, Phase, Rule, Scheduled, Switches, Type, View};

use super::{MiddleEnd, Run};
use crate::assembler::{Assembler, Reducer};
use crate::copier::copy;
use crate::graph::OpId;
use crate::reducers::Folding;

struct SkipPopulationCounts<N>(PhantomData<N>);

impl<N: Reducer> Reducer for SkipPopulationCounts<N> {
    type Next = N;

    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if let (Opcode::Eq, &[count, zero]) = (op.opcode, inputs)
            && asm.output.operator(count).opcode == Opcode::Popcnt
            && asm.output.bits(zero) == Some(0)
            && asm.allow(Rule::CompareDifference)
        {
            // The new operation goes through the whole stack. If the count is now unused, the next copy skips it.
            asm.is_changed = true;
            return S::reduce::<S>(asm, op, &[asm.output.input(count, 0), zero]);
        }
        N::reduce::<S>(asm, op, inputs)
    }
}

#[test]
fn example_pass_removes_the_count() {
    let mut builder = Builder::default();
    builder.begin(Convention::Wasm, &[Type::I64], Type::I32, 0);
    let (x, zero) = (builder.parameter(0), builder.constant(Type::I64, 0));
    let count = builder.emit(Operator::new(Opcode::Popcnt, Type::I64), &[x]);
    let is_zero = builder.emit(Operator::compare(Opcode::Eq, Type::I64), &[count, zero]);
    builder.emit(Operator::new(Opcode::Return, Type::Void), &[is_zero]);
    let (function, switches) = (builder.finish(), &Switches::named("cfg").unwrap());

    for is_on in [false, true] {
        let (end, meter, mut output) = (&mut MiddleEnd::default(), &mut Meter::default(), Scheduled::default());
        let mut run = Run { end, function, switches, meter };
        run.build().unwrap();
        if is_on {
            run.copy(Phase::Simplify, copy::<SkipPopulationCounts<Folding>>).unwrap();
        }
        run.hand_over(false, &mut output).unwrap();
        assert_eq!(output.to_string().contains("Popcnt"), !is_on, "{output}");
    }
}
