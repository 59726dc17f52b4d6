//! Shares a division, or a conversion that may trap, with an equal one that dominates it.
//!
//! Branch elimination does that for every check that reaches it. But in the copy that also propagates ranges and lowers,
//! a division reaches it as guards and branches, and the machine's division inside those dominates nothing. So this layer
//! stands above both, and remembers what each such operation became.
//!
//! ```text
//! q = DivS a, b           q = Phi(-a, QuotientS a, b)
//! r = DivS a, b     =>    q
//! ```

use std::marker::PhantomData;

use shoreline_ir_core::{Effects, Operator, Rule, Type, hash_operation};

use super::Tables;
use crate::assembler::{Assembler, Reducer};
use crate::graph::OpId;
use crate::scoped_table::ScopedTable;

#[derive(Clone, Copy)]
struct Division {
    op: Operator,
    /// A conversion has its one operand twice.
    operands: [OpId; 2],
    result: OpId,
}

#[derive(Default)]
pub struct Divisions {
    emitted: Vec<Division>,
    /// Indices into `emitted`. It is emptied with the first of those, so that other functions do not pay for that.
    known: ScopedTable,
}

pub struct SharedDivisions<N>(PhantomData<N>);

impl<N: Reducer> Reducer for SharedDivisions<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.divisions.emitted.clear();
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        size_of_val(tables.divisions.emitted.as_slice()) + N::bytes(tables)
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if op.has(Effects::TRAPS) && op.is_check() && op.ty != Type::Void && asm.switches.branch_elimination {
            return share::<S, N>(asm, op, inputs);
        }
        N::reduce::<S>(asm, op, inputs)
    }
}

#[cold]
fn share<S: Reducer, N: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
    let operands: [OpId; 2] = [inputs[0], inputs[inputs.len() - 1]];
    let hash: u32 = hash_operation(op, operands.map(|operand| u64::from(operand.0)));
    let Divisions { emitted, known } = &mut asm.tables.divisions;
    if emitted.is_empty() {
        known.reset(0);
    }
    let is_equal = |earlier: &Division| earlier.op == op && earlier.operands == operands;
    if let Ok(earlier) = known.find(&asm.workspace.scope, hash, |index| Some(emitted[index as usize]).filter(is_equal))
        && asm.allow(Rule::RedundantCheck)
    {
        return earlier.result;
    }
    let result: OpId = N::reduce::<S>(asm, op, inputs);
    if asm.is_reachable() {
        let Divisions { emitted, known } = &mut asm.tables.divisions;
        known.insert(&asm.workspace.scope, hash, asm.block, emitted.len() as u32);
        emitted.push(Division { op, operands, result });
    }
    result
}
