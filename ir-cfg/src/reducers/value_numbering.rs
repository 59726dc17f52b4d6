//! Value numbering, scoped by dominance: an operation is not emitted if an equal one dominates it.
//!
//! Frame states are left alone: they are large, and cost nothing at run time.

use std::marker::PhantomData;

use shoreline_ir_core::{Effects, Operator, Rule, View, hash_operation};

use super::Tables;
use crate::assembler::{Assembler, Reducer};
use crate::graph::{Graph, OpId};
use crate::scoped_table::ScopedTable;

pub type Numbers = ScopedTable;

pub struct ValueNumbering<N>(PhantomData<N>);

impl<N: Reducer> Reducer for ValueNumbering<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.numbers.reset(size / 4);
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        tables.numbers.bytes() + N::bytes(tables)
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if op.has(Effects::REQUIRED.with(Effects::READS)) || op.opcode.is_frame_description() {
            return N::reduce::<S>(asm, op, inputs);
        }
        number(asm, op, inputs, None, |asm| N::reduce::<S>(asm, op, inputs))
    }

    fn phi(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        number(asm, op, inputs, Some(asm.output.first(asm.block)), |asm| N::phi(asm, op, inputs))
    }
}

/// Finds an equal operation, not before `first` if that is given, or else records the one that `emit` appends.
#[inline]
fn number(
    asm: &mut Assembler,
    op: Operator,
    inputs: &[OpId],
    first: Option<OpId>,
    emit: impl FnOnce(&mut Assembler) -> OpId,
) -> OpId {
    if !asm.switches.value_numbering {
        return emit(asm);
    }
    let hash: u32 = hash_operation(op, inputs.iter().chain(&first).map(|input| u64::from(input.0)));
    let graph: &Graph = asm.output;
    let is_equal = |&id: &OpId| -> bool {
        graph.operator(id) == op && graph.inputs(id).iter().eq(inputs) && first.is_none_or(|first| id >= first)
    };
    let vacancy = match asm.tables.numbers.find(&asm.workspace.scope, hash, |item| Some(OpId(item)).filter(is_equal)) {
        Ok(equal) if asm.allow(Rule::ValueNumber) => return equal,
        found => found.err(),
    };
    let id: OpId = emit(asm);
    if let Some(vacancy) = vacancy {
        asm.tables.numbers.fill(&asm.workspace.scope, vacancy, asm.block, id.0);
    }
    id
}
