//! Load elimination as an analysis, whose replacements a later copy makes.

use std::marker::PhantomData;

use shoreline_ir_core::memory::{self, Access};
use shoreline_ir_core::{AliasSet, BlockId, Counter, Meter, Operator, Switches, Table, Type, View};

use super::{Memory, is_tracked, known_value, reuse};
use crate::assembler::{Assembler, Reducer};
use crate::graph::{Graph, OpId};
use crate::loop_forest::LoopForest;

/// The analysis gives up on a function in which more than one load in this many is redundant, beyond the first few.
/// Such code keeps its variables in memory, and has chains that only the reducer can follow.
const LOADS_PER_REDUNDANT: usize = 4;
const FEW: usize = 2;

#[derive(Default)]
pub struct RedundantLoads {
    /// For each redundant load, the load or store before it that shows its value. Empty if there is none.
    earlier: Table<OpId, OpId>,
    loads: usize,
    redundant: usize,
}

/// The graph with each redundant load read as the value that it will become.
struct Replaced<'a>(&'a Graph, &'a Table<OpId, OpId>);

impl Replaced<'_> {
    #[inline]
    fn resolve(&self, mut value: OpId) -> OpId {
        let Replaced(graph, table) = self;
        // A store may have written a load that is redundant in its turn. Longer chains are not worth following.
        for _ in 0..2 {
            let Some(&earlier) = table.get(value.0 as usize).filter(|&&earlier| earlier != OpId::NONE) else { break };
            let (load, known): (Operator, OpId) = (graph.operator(value), known_value(graph, earlier));
            if load.ty == graph.ty(known) && load.width().bits() == load.ty.bits() {
                value = known;
            }
        }
        value
    }
}

impl View for Replaced<'_> {
    type Value = OpId;

    #[inline]
    fn operator(&self, value: OpId) -> Operator {
        self.0.operator(value)
    }

    #[inline]
    fn input(&self, value: OpId, position: usize) -> OpId {
        self.resolve(self.0.input(value, position))
    }

    #[inline]
    fn bits(&self, value: OpId) -> Option<u64> {
        self.0.bits(value)
    }
}

impl RedundantLoads {
    pub fn clear(&mut self) {
        self.earlier.clear();
        (self.loads, self.redundant) = (0, 0);
    }

    /// Returns false, with nothing found, if the function is better left to the reducer.
    pub fn analyse(
        &mut self,
        graph: &Graph,
        memory: &mut Memory,
        loops: &mut LoopForest,
        switches: &Switches,
        meter: &mut Meter,
    ) -> bool {
        memory.reset(graph.len(), switches);
        loops.compute(graph);
        for block in graph.blocks() {
            let predecessors: &[BlockId] = graph.predecessors(block);
            match *predecessors {
                [] => {}
                [only] if graph.first(block) == graph.terminator(block) => {
                    memory.pass_through(block, only);
                    continue;
                }
                [entry, last] if last >= block => {
                    memory.enter(entry, [entry].into_iter(), meter);
                    memory.forget(loops.writes(block));
                }
                _ => memory.enter(graph.dominator(block), predecessors.iter().copied(), meter),
            }
            for id in graph.operations(block) {
                meter.visit(|| id.offset());
                let op: Operator = graph.operator(id);
                if is_tracked(op, switches) && !graph.is_unused(id) {
                    self.access(graph, id, memory, meter);
                } else if op.is_call() {
                    memory.forget(AliasSet::CALL);
                }
            }
            memory.leave(block);
            if self.redundant > FEW + self.loads / LOADS_PER_REDUNDANT {
                self.clear();
                return false;
            }
        }
        meter.count(Counter::Changes, self.redundant);
        meter.side_tables(memory.bytes() + loops.bytes() + self.earlier.bytes());
        true
    }

    fn access(&mut self, graph: &Graph, id: OpId, memory: &mut Memory, meter: &mut Meter) {
        let (op, inputs, view): (Operator, &[OpId], Replaced) =
            (graph.operator(id), graph.inputs(id), Replaced(graph, &self.earlier));
        let address: [OpId; 2] =
            [view.resolve(inputs[0]), if op.is_element_access() { view.resolve(inputs[1]) } else { OpId::NONE }];
        let access: Access<OpId> = Access::of(&view, op, &address);
        let place: u32 = memory.place(access);
        if op.ty == Type::Void {
            if !op.initialises() {
                memory.forget_overlapping(&view, &access, meter);
            }
        } else {
            meter.count(Counter::EffectEdges, 1);
            self.loads += 1;
            let is_usable = |&earlier: &OpId| memory::can_forward(op, graph.ty(known_value(graph, earlier)));
            if let Some(earlier) = memory.lookup(place, access.class).filter(is_usable) {
                self.earlier.resize(graph.len(), OpId::NONE);
                self.earlier[id] = earlier;
                self.redundant += 1;
                return;
            }
        }
        memory.record(place, access.class, id);
    }
}

/// Replaces the loads that [`RedundantLoads::analyse`] found in the input.
pub struct LoadReplacement<N>(PhantomData<N>);

impl<N: Reducer> Reducer for LoadReplacement<N> {
    type Next = N;

    #[inline]
    fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
        if let Some(&earlier) = asm.tables.redundant_loads.earlier.get(old.0 as usize)
            && earlier != OpId::NONE
            && let known = asm.map(known_value(asm.input, earlier))
            && let Some(value) = reuse(asm, asm.input.operator(old), asm.input.operator(earlier), known)
        {
            asm.meter.visit(|| old.offset());
            return S::define(asm, old, value);
        }
        N::copy_operation::<S>(asm, old);
    }
}
