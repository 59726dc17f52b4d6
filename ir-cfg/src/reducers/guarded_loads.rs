//! Takes a guarded load out of a loop if the types before the loop show that it is safe there.
//!
//! Code motion comes after lowering, when no types are left, so this rides on the copy of constant propagation. At the
//! end of the block before a loop it looks at the loads inside. One is emitted at once if its inputs exist already, the
//! loop leaves its class alone, and what is known there meets its [contract](shoreline_ir_core::contract).
//!
//! ```text
//! TrapIf IsNull x                 TrapIf IsNull x
//! Loop                      =>    v = LoadField x
//!   if c: use LoadField x         Loop
//!                                   if c: use v
//! ```

use std::iter::successors;
use std::marker::PhantomData;

use rustc_hash::FxHashMap;
use shoreline_ir_core::contract::Need;
use shoreline_ir_core::motion::MOST_LOOPS;
use shoreline_ir_core::range::Comparison;
use shoreline_ir_core::{AliasClass, AliasSet, BlockId, Effects, Opcode, Operator, Rule, Table, Type, View};

use super::branch_elimination::is_implied;
use super::constant_propagation::type_of;
use crate::assembler::{Assembler, LoopSource, Reducer};
use crate::graph::{Graph, OpId, is_leaf};

#[derive(Default)]
pub struct Loads {
    /// The loads of the input that are in a loop and have a contract, in order.
    candidates: Vec<(BlockId, OpId)>,
    /// How many more of them may be looked at, which keeps a deep nest linear.
    allowance: usize,
    /// For an object of the output, the latest load of its shape or length.
    companions: FxHashMap<OpId, OpId>,
    /// No call lies on a path from an operation of the output with at least this number to the current position.
    since_call: u32,
    /// The same at the end of each block of the output.
    since_call_at_end: Table<BlockId, u32>,
}

/// Needs constant propagation and branch elimination below it.
pub struct GuardedLoads<N>(PhantomData<N>);

#[inline]
fn is_candidate(op: Operator) -> bool {
    op.contract().is_some() && (op.has(Effects::READS) || op.opcode == Opcode::LoadFixed)
}

impl<N: Reducer> Reducer for GuardedLoads<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        let (input, loads): (&Graph, &mut Loads) = (asm.input, &mut asm.tables.guarded_loads);
        loads.candidates.clear();
        if asm.switches.hoist && input.has_loops() && asm.tables.types.known.lattice.has_objects() {
            asm.tables.loops.compute(input);
            for block in input.blocks().filter(|&block| asm.tables.loops.header(block).is_some()) {
                let is_wanted = |&id: &OpId| is_candidate(input.operator(id)) && !input.is_unused(id);
                loads.candidates.extend(input.operations(block).filter(is_wanted).map(|id| (block, id)));
            }
            loads.allowance = MOST_LOOPS * loads.candidates.len();
            loads.companions.clear();
            loads.since_call = 0;
        }
        N::start(asm, size);
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        let id: OpId = N::reduce::<S>(asm, op, inputs);
        if !asm.tables.guarded_loads.candidates.is_empty() {
            if op.is_call() {
                asm.tables.guarded_loads.since_call = asm.output.next_id().0;
            } else if op.opcode == Opcode::LoadLength || asm.tables.types.known.lattice.is_shape(op) {
                asm.tables.guarded_loads.companions.insert(inputs[0], id);
            }
        }
        id
    }

    #[inline]
    fn enter<S: Reducer>(asm: &mut Assembler) {
        let Loads { candidates, since_call, since_call_at_end, .. } = &mut asm.tables.guarded_loads;
        if !candidates.is_empty() {
            *since_call = asm.workspace.labels.sources().map(|source| since_call_at_end[source]).fold(0, u32::max);
        }
        N::enter::<S>(asm);
    }

    #[inline]
    fn leave(asm: &mut Assembler) {
        let Loads { candidates, since_call, since_call_at_end, .. } = &mut asm.tables.guarded_loads;
        if !candidates.is_empty() {
            since_call_at_end.resize(asm.output.block_count(), 0);
            since_call_at_end[asm.block] = *since_call;
        }
        N::leave(asm);
    }

    fn enter_loop(asm: &mut Assembler, source: LoopSource) {
        // A call further down in the loop comes before what follows, from the second iteration on.
        if let LoopSource::Graph(header) = source
            && !asm.tables.guarded_loads.candidates.is_empty()
            && AliasSet::CALL.without(asm.tables.loops.writes(header)) == AliasSet::EMPTY
        {
            asm.tables.guarded_loads.since_call = asm.output.next_id().0;
        }
        N::enter_loop(asm, source);
    }

    #[inline]
    fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
        if !asm.tables.guarded_loads.candidates.is_empty() {
            let op: Operator = asm.input.operator(old);
            if op.opcode == Opcode::Goto {
                hoist_from_next::<S>(asm);
            } else if is_candidate(op) && is_copied(asm, old) {
                return;
            }
        }
        N::copy_operation::<S>(asm, old);
    }
}

#[inline]
fn is_copied(asm: &Assembler, old: OpId) -> bool {
    asm.workspace.copier.mapping[old] != OpId::NONE
}

/// Emits the loads that can leave the loop which the current block enters, if it enters one.
fn hoist_from_next<S: Reducer>(asm: &mut Assembler) {
    let header: BlockId = asm.input.successors(asm.source_block())[0];
    let Some(last) = asm.input.back_edge(header).filter(|_| header > asm.source_block()) else { return };
    let Loads { candidates, allowance, .. } = &mut asm.tables.guarded_loads;
    let start: usize = candidates.partition_point(|&(block, _)| block < header);
    let end: usize = candidates.partition_point(|&(block, _)| block <= last);
    let Some(rest) = allowance.checked_sub(end - start) else { return };
    *allowance = rest;
    for position in start..end {
        let (block, old): (BlockId, OpId) = asm.tables.guarded_loads.candidates[position];
        asm.meter.visit(|| old.offset());
        if is_invariant(asm, header, block, old) && is_safe(asm, old) && asm.allow(Rule::FreeLoad) {
            let new: OpId = asm.emit_copy::<S>(old);
            S::define(asm, old, new);
            asm.note_raised(new);
        }
    }
}

/// Whether the load `old` is still in the loop at `header`, and gives the same value in every iteration.
fn is_invariant(asm: &Assembler, header: BlockId, block: BlockId, old: OpId) -> bool {
    let (input, loops) = (asm.input, &asm.tables.loops);
    let mut around = successors(loops.header(block), |&inner| loops.header(input.dominator(inner))).take(MOST_LOOPS);
    let op: Operator = input.operator(old);
    !is_copied(asm, old)
        && input.inputs(old).iter().all(|&value| is_copied(asm, value) || is_leaf(input.opcode(value)))
        && !(op.has(Effects::READS) && loops.writes(header).contains(op.alias_class()))
        && around.any(|outer| outer == header)
}

/// Whether the load `old` could run at the current position.
fn is_safe(asm: &mut Assembler, old: OpId) -> bool {
    let op: Operator = asm.input.operator(old);
    let (base, need): (OpId, Need) =
        (asm.map(asm.input.input(old, 0)), asm.tables.types.known.lattice.contract(op).needs);
    let Loads { companions, since_call, .. } = &asm.tables.guarded_loads;
    let (companion, since_call): (Option<OpId>, u32) = (companions.get(&base).copied(), *since_call);
    let subject: Option<OpId> = match need {
        // A global can be read anywhere. It goes now, so that the loads from its value can follow.
        Need::Guards => return !op.has(Effects::GUARDED),
        Need::Object(_) | Need::Cell => Some(base),
        Need::Shape(_) => companion.filter(|&shape| {
            asm.tables.types.known.lattice.is_shape(asm.output.operator(shape))
                && (shape.0 >= since_call || op.alias_class() == AliasClass::WRITE_ONCE)
        }),
        Need::Element(_) => {
            let (op, index): (Operator, OpId) =
                (Operator::compare(Opcode::LtU, Type::I32), asm.map(asm.input.input(old, 1)));
            let length: Option<OpId> = companion.filter(|&length| asm.output.opcode(length) == Opcode::LoadLength);
            length.is_some_and(|length| is_implied(asm, Comparison { op, left: index, right: length })).then_some(base)
        }
    };
    subject.map(|subject| type_of(asm, subject)).is_some_and(|known| asm.tables.types.known.lattice.meets(need, known))
}
