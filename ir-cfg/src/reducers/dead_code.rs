//! Dead-code elimination.
//!
//! Every copy drops the operations that count no use, but dead users still count. One backward sweep recounts the uses
//! from the operations that must run, which also finds dead chains and phi cycles; the next walk then drops them all.
//! Only a branch whose two ways do the same nothing, or a loop phi that the last copy left idle, takes a copy of its own.

use std::marker::PhantomData;

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{BlockId, Counter, Meter, Opcode, PassInfo, Table};

use super::{Tables, idle_phis};
use crate::assembler::{Assembler, Emit, Label, Reducer};
use crate::graph::{Graph, OpId, is_leaf};
use crate::{Outcome, Pass, Run, Survey};

/// Removing a branch frees its condition, which may empty the branch around it.
const DEAD_BRANCH_ROUNDS: u32 = 2;

#[derive(Default)]
pub struct DeadCodePass;

impl Pass for DeadCodePass {
    const INFO: &PassInfo = &standard::DEAD_CODE;

    fn has_work(&self, _: &Survey) -> bool {
        true
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        let removes_phis: bool = run.switches.idle_phi_elimination;
        for round in 0..=DEAD_BRANCH_ROUNDS {
            let analyse = |_: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
                tables.liveness.recount_uses(graph, meter);
                round < DEAD_BRANCH_ROUNDS
                    && (tables.liveness.find_dead_branches(graph) || (removes_phis && idle_phis::are_left(graph)))
            };
            if !run.analyse_and_copy::<DeadBranches<Emit>, _>(self, analyse)? {
                break;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Liveness {
    /// Operations that the sweep had passed when a back edge showed them to be live.
    revived: Vec<OpId>,
    /// For each block, the first one from there on that does anything.
    next_work: Table<BlockId, BlockId>,
}

impl Liveness {
    /// Leaves a use count of zero on exactly the dead operations.
    pub fn recount_uses(&mut self, graph: &mut Graph, meter: &mut Meter) {
        let count_dead =
            |graph: &Graph| graph.ids().filter(|&id| graph.is_unused(id) && !is_leaf(graph.opcode(id))).count();
        let dead_before: Option<usize> = meter.options().count.then(|| count_dead(graph));
        graph.clear_uses();
        for position in graph.ids().rev() {
            meter.visit(|| position.offset());
            if !graph.is_unused(position) {
                graph.use_inputs(position, position, |input| self.revived.push(input));
                while let Some(id) = self.revived.pop() {
                    meter.visit(|| id.offset());
                    graph.use_inputs(id, position, |input| self.revived.push(input));
                }
            }
        }
        meter.count(Counter::Changes, dead_before.map_or(0, |before| count_dead(graph) - before));
    }

    /// Returns whether there is a branch for [`DeadBranches`] to remove.
    pub fn find_dead_branches(&mut self, graph: &Graph) -> bool {
        self.next_work.clear();
        self.next_work.extend(graph.blocks());
        let mut found: bool = false;
        for block in graph.blocks().rev() {
            let next: BlockId = match *graph.successors(block) {
                [next] if next > block && graph.phis(next).all(|phi| graph.is_unused(phi)) => self.next_work[next],
                [first, _] if self.is_dead_branch(graph, block) => {
                    found = true;
                    self.next_work[first]
                }
                _ => continue,
            };
            if graph.back_edge(block).is_none()
                && graph.operations(block).rev().skip(1).all(|id| graph.is_skipped(id, true))
            {
                self.next_work[block] = next;
            }
        }
        found
    }

    fn is_dead_branch(&self, graph: &Graph, block: BlockId) -> bool {
        matches!(*graph.successors(block), [a, b] if self.next_work[a] == self.next_work[b])
            // A handler that does nothing still stops the exception.
            && graph.opcode(graph.terminator(block)) != Opcode::Catch
    }
}

/// Needs [`Liveness::find_dead_branches`] to have run on the input.
pub struct DeadBranches<N>(PhantomData<N>);

impl<N: Reducer> Reducer for DeadBranches<N> {
    type Next = N;

    #[inline]
    fn copy_operation<S: Reducer>(asm: &mut Assembler, old: OpId) {
        let block: BlockId = asm.source_block();
        if matches!(asm.input.opcode(old), Opcode::Branch | Opcode::Switch)
            && asm.tables.liveness.is_dead_branch(asm.input, block)
        {
            return asm.visit(old, |asm| {
                asm.is_changed = true;
                asm.goto::<S>(Label::of(asm.input.successors(block)[0]).into());
            });
        }
        N::copy_operation::<S>(asm, old);
    }
}
