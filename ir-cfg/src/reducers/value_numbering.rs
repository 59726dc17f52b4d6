//! Value numbering, scoped by dominance: an operation is not emitted if an equal one dominates it.
//!
//! Frame states are large and seldom equal, so they are shared only on request.

use std::marker::PhantomData;

use shoreline_ir_core::{BlockId, Effects, Id, Opcode, Operator, Rule, Table, View, hash_operation};

use super::Tables;
use crate::assembler::{Assembler, Reducer};
use crate::graph::OpId;
use crate::scoped_table::{Blocks, ScopedTable};

#[derive(Default)]
pub struct Numbers {
    /// The first operation that was filed under each value, and its block. Most values have one user, which then needs
    /// no hashing, and this table is written in order.
    first: Table<OpId, (OpId, BlockId)>,
    others: ScopedTable,
}

const NOBODY: (OpId, BlockId) = (OpId::NONE, BlockId::NONE);

/// What is below it must append each operation as it is.
pub struct ValueNumbering<N>(PhantomData<N>);

impl<N: Reducer> Reducer for ValueNumbering<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.numbers.first.reset(size, NOBODY);
        asm.tables.numbers.others.reset(size / 16);
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        tables.numbers.first.bytes() + tables.numbers.others.bytes() + N::bytes(tables)
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if op.has(Effects::REQUIRED.with(Effects::READS)) || op.opcode == Opcode::FrameState {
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
        let (graph, Numbers { first, others }, scope) = (&*asm.output, &mut asm.tables.numbers, &asm.workspace.scope);
        let key: OpId = match *inputs {
            [a, b] if graph.opcode(b) != Opcode::Const => a.max(b),
            _ => inputs.first().copied().unwrap_or(OpId(0)),
        };
        if first.len() <= key.index() {
            first.resize(2 * key.index() + 1, NOBODY);
        }
        let is_equal = |&id: &OpId| -> bool {
            graph.operator(id) == op && graph.inputs(id).iter().eq(inputs) && start.is_none_or(|start| id >= start)
        };
        // The operation is recorded under the id that it is about to get.
        let equal: Option<OpId> = match first[key] {
            (OpId::NONE, _) => {
                first[key] = (graph.next_id(), asm.block);
                None
            }
            (id, block) if is_equal(&id) && scope.contains(block) => Some(id),
            _ => {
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
