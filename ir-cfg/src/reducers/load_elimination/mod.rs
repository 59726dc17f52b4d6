//! Load elimination and store-to-load forwarding, in one forward walk over the [`Memory`] table.
//!
//! As a reducer it sees each address after the loads in it were replaced and the rest was folded and shared, so it finds
//! whole chains at once. Optimised WebAssembly has few such chains: there it runs as an analysis, and needs no copy.

mod analysis;
mod table;

use std::marker::PhantomData;

pub use analysis::{LoadReplacement, RedundantLoads};
use shoreline_ir_core::memory::{self, Access};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{AliasSet, Counter, Effects, Meter, Operator, PassInfo, Rule, Switches, Type, View};
pub use table::Memory;

use super::constant_propagation::{ConstantPropagationPass, does_all_at_once};
use super::{Folding, KnownMemory, Tables};
use crate::assembler::{Assembler, LoopSource, Reducer, Through};
use crate::graph::{Graph, OpId};
use crate::{Outcome, Pass, Run, Survey};

#[derive(Default)]
pub struct LoadEliminationPass;

impl Pass for LoadEliminationPass {
    const INFO: &PassInfo = &standard::LOAD_ELIMINATION;

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(standard::removable_loads(function.switches))
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        if !run.survey().at_next::<ConstantPropagationPass>().is_some_and(|next| does_all_at_once(&next)) {
            return run.copy::<KnownMemory>(self);
        }
        // That copy will replace the loads, unless they are many.
        let switches: &Switches = run.switches;
        let analyse = |_: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            !tables.redundant_loads.analyse(graph, &mut tables.memory, &mut tables.loops, switches, meter)
        };
        run.analyse_and_copy::<KnownMemory, _>(self, analyse).map(drop)
    }
}

/// Whether `op` is a load or store that load elimination may look at.
#[inline]
fn is_tracked(op: Operator, switches: &Switches) -> bool {
    op.has(Effects::READS.with(Effects::WRITES)) && standard::may_eliminate(op, switches)
}

/// The value that a load gave, or a store wrote.
#[inline]
fn known_value(graph: &Graph, access: OpId) -> OpId {
    graph.inputs(access).last().copied().filter(|_| graph.ty(access) == Type::Void).unwrap_or(access)
}

/// The value of `load`, from the `value` that an `earlier` load or store of the same place had.
fn reuse(asm: &mut Assembler, load: Operator, earlier: Operator, value: OpId) -> Option<OpId> {
    let rule: Rule = if earlier.ty == Type::Void { Rule::ForwardStore } else { Rule::ReuseLoad };
    if !memory::can_forward(load, asm.output.ty(value)) || !asm.allow(rule) {
        return None;
    }
    memory::forward(&mut Through::<Folding>::new(asm), load, earlier, value)
}

pub struct LoadElimination<N>(PhantomData<N>);

impl<N: Reducer> Reducer for LoadElimination<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.memory.reset(size, asm.switches);
        asm.tables.loops.compute(asm.input);
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        tables.memory.bytes() + tables.loops.bytes() + N::bytes(tables)
    }

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if is_tracked(op, asm.switches) {
            return access::<S, N>(asm, op, inputs);
        }
        if op.is_call() {
            asm.tables.memory.forget(AliasSet::CALL);
        }
        N::reduce::<S>(asm, op, inputs)
    }

    #[inline]
    fn enter<S: Reducer>(asm: &mut Assembler) {
        asm.tables.memory.enter(asm.output.dominator(asm.block), asm.workspace.labels.sources(), asm.meter);
        N::enter::<S>(asm);
    }

    #[inline]
    fn leave(asm: &mut Assembler) {
        asm.tables.memory.leave(asm.block);
        N::leave(asm);
    }

    fn enter_loop(asm: &mut Assembler, source: LoopSource) {
        asm.tables.memory.forget(match source {
            LoopSource::Bytecode(id) => asm.bytecode.loops[id].writes,
            LoopSource::Graph(header) => asm.tables.loops.writes(header),
        });
        N::enter_loop(asm, source);
    }
}

fn access<S: Reducer, N: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
    let access: Access<OpId> = Access::of(asm.output, op, inputs);
    let place: u32 = asm.tables.memory.place(access);
    if op.ty == Type::Void {
        if !op.initialises() {
            asm.tables.memory.forget_overlapping(asm.output, &access, asm.meter);
        }
    } else {
        asm.meter.count(Counter::EffectEdges, 1);
        if let Some(earlier) = asm.tables.memory.lookup(place, access.class)
            && let Some(value) = reuse(asm, op, asm.output.operator(earlier), known_value(asm.output, earlier))
        {
            return value;
        }
    }
    let id: OpId = N::reduce::<S>(asm, op, inputs);
    asm.tables.memory.record(place, access.class, id);
    id
}
