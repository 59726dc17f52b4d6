//! Value numbering, scoped by dominance: an operation is not emitted if an equal one dominates it.
//!
//! Frame states are large and seldom equal, so they are shared only on request.

use std::marker::PhantomData;

use shoreline_ir_core::hash::NearTable;
use shoreline_ir_core::{BlockId, Effects, Opcode, Operator, Rule, View, hash_operation};

use super::Tables;
use crate::assembler::{Assembler, Reducer};
use crate::graph::OpId;
use crate::scoped_table::{Blocks, Scoped, ScopedTable};

#[derive(Default)]
pub struct Numbers {
    near: NearTable<OpId, Scoped>,
    others: ScopedTable,
}

/// What is below it must append each operation as it is.
pub struct ValueNumbering<N>(PhantomData<N>);

impl<N: Reducer> Reducer for ValueNumbering<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.numbers.near.reset(size);
        asm.tables.numbers.others.reset(size / 32);
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        tables.numbers.near.bytes() + tables.numbers.others.bytes() + N::bytes(tables)
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if op.has(Effects::REQUIRED.with(Effects::READS))
            || matches!(op.opcode, Opcode::FrameState | Opcode::StateValues)
        {
            return N::reduce::<S>(asm, op, inputs);
        }
        number(asm, op, inputs, None, |asm| N::reduce::<S>(asm, op, inputs))
    }

    fn phi(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        number(asm, op, inputs, Some(asm.output.first(asm.block)), |asm| N::phi(asm, op, inputs))
    }
}

/// Appends a frame state, unless an equal one dominates this point.
pub fn share_frame_state(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
    number(asm, op, inputs, None, |asm| asm.output.push(op, inputs))
}

/// Finds an equal operation, not before `start` if that is given, or else records the one that `emit` appends.
#[inline]
fn number(
    asm: &mut Assembler,
    op: Operator,
    inputs: &[OpId],
    start: Option<OpId>,
    emit: impl FnOnce(&mut Assembler) -> OpId,
) -> OpId {
    if asm.switches.value_numbering {
        let (graph, Numbers { near, others }, scope) = (&*asm.output, &mut asm.tables.numbers, &asm.workspace.scope);
        let is_equal = |&id: &OpId| -> bool {
            graph.operator(id) == op && graph.inputs(id).iter().eq(inputs) && start.is_none_or(|start| id >= start)
        };
        // The operation is recorded under the id that it is about to get.
        let is_usable = |slot: &&mut Scoped| {
            slot.block == BlockId::NONE || is_equal(&OpId(slot.item)) && scope.contains(slot.block)
        };
        let equal: Option<OpId> = match near.slots(inputs).iter_mut().find(is_usable) {
            Some(vacant @ Scoped { block: BlockId::NONE, .. }) => {
                *vacant = Scoped { block: asm.block, item: graph.next_id().0 };
                None
            }
            Some(slot) => Some(OpId(slot.item)),
            None => {
                let hash: u32 = hash_operation(op, inputs.iter().chain(&start).map(|input| u64::from(input.0)));
                let found = others.find(scope, hash, |item| Some(OpId(item)).filter(is_equal));
                found.map_err(|vacancy| others.fill(scope, vacancy, asm.block, graph.next_id().0)).ok()
            }
        };
        if let Some(equal) = equal.filter(|_| asm.allow(Rule::ValueNumber)) {
            return equal;
        }
    }
    emit(asm)
}
