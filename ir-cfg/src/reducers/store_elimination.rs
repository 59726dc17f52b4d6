//! Dead-store elimination: a backward analysis of the places that every path overwrites before anything can see them.
//!
//! Whatever may trap, deoptimise, call or collect garbage sees all memory. Dead stores are blanked out in place, as in
//! Turboshaft, so the phase needs no copy of its own.

use std::ops::Range;

use shoreline_ir_core::memory::{Access, Alias};
use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{
    AliasSet, BlockId, Counter, Effects, Meter, Opcode, Operator, PassInfo, Rule, Switches, Table, View,
};

use crate::graph::{Graph, OpId};
use crate::{Outcome, Pass, Run, Survey};

/// How many places are tracked at once. The stores that come last are forgotten first.
const TRACKED: usize = standard::STORES_BETWEEN;

const SEES_ALL: Effects = Effects::CALLS.with(Effects::TRAPS).with(Effects::DEOPTS).with(Effects::ALLOCATES);

#[derive(Default)]
pub struct StoreEliminationPass {
    follows_paths: bool,
    /// The places that are overwritten from here on.
    current: Vec<Access<OpId>>,
    /// For each block, the part of `saved` that holds at its start.
    at_start: Table<BlockId, Range<u32>>,
    saved: Vec<Access<OpId>>,
}

impl Pass for StoreEliminationPass {
    const INFO: &PassInfo = &standard::STORE_ELIMINATION;

    fn configure(&mut self, switches: &Switches) {
        self.follows_paths = switches.is_on(&standard::PATH_STORE_ELIMINATION);
    }

    fn has_work(&self, function: &Survey) -> bool {
        function.may_contain(standard::REMOVABLE_STORES)
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.in_place(|graph, _, meter| self.remove_dead_stores(graph, meter))
    }
}

impl StoreEliminationPass {
    fn remove_dead_stores(&mut self, graph: &mut Graph, meter: &mut Meter) {
        self.at_start.reset(graph.block_count(), 0..0);
        self.saved.clear();
        for block in graph.blocks().rev() {
            if self.follows_paths {
                self.meet_successors(graph, block);
            }
            if self.current.is_empty() && graph.writes(block) == AliasSet::EMPTY {
                continue;
            }
            for id in graph.operations(block).rev() {
                meter.visit(|| id.offset());
                let op: Operator = graph.operator(id);
                if op.has(Effects::WRITES) {
                    self.store(graph, id, meter);
                } else if op.has(SEES_ALL) {
                    self.current.clear();
                } else if op.has(Effects::READS) && !self.current.is_empty() && !graph.is_unused(id) {
                    let read: Access<OpId> = Access::of(graph, op, graph.inputs(id));
                    meter.count(Counter::EffectEdges, self.current.len());
                    self.current.retain(|place| place.alias(&read, graph) == Alias::No);
                }
            }
            let start: u32 = self.saved.len() as u32;
            self.saved.append(&mut self.current);
            self.at_start[block] = start..self.saved.len() as u32;
        }
        meter.side_tables(self.at_start.bytes() + size_of_val(self.saved.as_slice()));
    }

    /// A loop header has not been analysed when its back edge is, and so counts as overwriting nothing.
    fn meet_successors(&mut self, graph: &Graph, block: BlockId) {
        let at_start =
            |next: &BlockId| &self.saved[self.at_start[*next].start as usize..self.at_start[*next].end as usize];
        if let Some((first, others)) = graph.successors(block).split_first() {
            let everywhere = |place: &&Access<OpId>| others.iter().all(|other| at_start(other).contains(place));
            self.current.extend(at_start(first).iter().filter(everywhere));
        }
    }

    fn store(&mut self, graph: &mut Graph, id: OpId, meter: &mut Meter) {
        let op: Operator = graph.operator(id);
        let place: Access<OpId> = Access::of(graph, op, graph.inputs(id));
        meter.count(Counter::EffectEdges, self.current.len());
        if self.current.contains(&place) && meter.step(Rule::DeadStore) {
            meter.count(Counter::Changes, 1);
            return graph.kill(id);
        }
        if op.opcode == Opcode::Store {
            self.current.clear();
        } else {
            // An earlier store to linear memory may trap, and must do so before this one happens.
            self.current.retain(|place| place.base.is_some());
        }
        if self.current.len() == TRACKED {
            self.current.remove(0);
        }
        self.current.push(place);
    }
}
