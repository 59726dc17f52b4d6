//! Lowering in two stages, by the shared lowerings. What they emit, control flow included, goes through the whole
//! stack, so it is cleaned up in the same copy.

use std::marker::PhantomData;

use shoreline_ir_core::{Level, Operator, lowering};

use crate::assembler::{Assembler, Reducer, Through};
use crate::graph::OpId;

/// Generic operators to checked ones.
pub type Specialise<N> = Lowering<{ Level::Checked as u8 }, N>;
/// All operators to the machine's. Those that the rules emit above it are left for another copy.
pub type Lower<N> = Lowering<{ Level::Machine as u8 }, N>;

/// Lets no operator above `LEVEL` pass.
pub struct Lowering<const LEVEL: u8, N>(PhantomData<N>);

impl<const LEVEL: u8, N: Reducer> Reducer for Lowering<LEVEL, N> {
    type Next = N;

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if op.opcode.level() as u8 <= LEVEL {
            return N::reduce::<S>(asm, op, inputs);
        }
        asm.is_changed = true;
        lowering::lower(&mut Through::<S>::new(asm), op, inputs)
    }
}
