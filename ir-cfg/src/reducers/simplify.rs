//! The shared rewrite rules, applied to each operation as it is emitted.
//!
//! Its inputs have been through the rules already, so one forward walk leaves nothing to revisit but loop phis.

use std::marker::PhantomData;

use shoreline_ir_core::{Effects, Opcode, Operator, Rule, View, rules};

use super::Folding;
use crate::assembler::{Assembler, Reducer, Through};
use crate::graph::OpId;

pub struct Simplify<N>(PhantomData<N>);

impl<N: Reducer> Reducer for Simplify<N> {
    type Next = N;

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        asm.meter.peephole_visit();
        if (!op.has(Effects::ENDS) || op.opcode == Opcode::TailCallIndirect)
            && let Some(reduction) = rules::reduce(&mut Through::<Folding>::new(asm), op, inputs)
        {
            return asm.apply::<S>(op.ty, reduction);
        }
        N::reduce::<S>(asm, op, inputs)
    }

    #[inline]
    fn strip_condition(asm: &mut Assembler, condition: OpId) -> (OpId, bool) {
        asm.meter.peephole_visit();
        rules::strip_condition(&mut Through::<Folding>::new(asm), condition)
    }

    #[inline]
    fn decide<S: Reducer>(asm: &mut Assembler, condition: OpId) -> Option<bool> {
        match asm.output.bits(condition) {
            Some(bits) if asm.allow(Rule::ConstantBranch) => Some(bits != 0),
            _ => N::decide::<S>(asm, condition),
        }
    }
}
