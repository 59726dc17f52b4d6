//! Loop unrolling: the body is copied several times within the loop, and each copy keeps its exits.

use std::marker::PhantomData;

use shoreline_ir_core::{BlockId, Rule};

use super::loop_peeling::plan;
use crate::assembler::{Assembler, Reducer};
use crate::copier::copy_iterations;

/// Needs [`super::LoopPeeling`] above it, which tracks the values that leave the loop.
pub struct LoopUnrolling<N>(PhantomData<N>);

impl<N: Reducer> Reducer for LoopUnrolling<N> {
    type Next = N;

    fn copy_loop<S: Reducer>(asm: &mut Assembler, header: BlockId) -> bool {
        let factor: u32 = plan(asm.input, header, asm.bytecode, asm.switches).unroll;
        if factor > 1 && asm.allow(Rule::Unroll) {
            copy_iterations::<S>(asm, header, factor, true);
            return true;
        }
        N::copy_loop::<S>(asm, header)
    }
}
