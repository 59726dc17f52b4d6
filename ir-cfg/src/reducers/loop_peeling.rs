//! Loop peeling: the first iteration is copied in front of the loop, so that the checks and loads in it dominate those
//! that stay inside, and later reducers remove them.
//!
//! A value of a copied loop has a definition in each copy. If it is used after the loop it is kept in a variable, which
//! gets a phi where the exits meet.

use std::marker::PhantomData;

use shoreline_ir_core::bytecode::{LoopId, LoopPlan};
use shoreline_ir_core::{BlockId, Bytecode, Meter, Rule, Switches, Table};

use super::Tables;
use crate::assembler::{Assembler, Reducer};
use crate::copier::copy_iterations;
use crate::graph::{Graph, OpId};

/// What the shared budgets allow for the loop at `header`.
pub fn plan(graph: &Graph, header: BlockId, function: &Bytecode, switches: &Switches) -> LoopPlan {
    let origin: LoopId = graph.origin(header);
    function.loops[origin].plan(switches)
}

/// What is known of one operation.
#[derive(Clone, Copy)]
enum Reach {
    /// It is in no loop that will be copied.
    Uncopied,
    /// It is used only up to this operation, the end of its loop.
    Within(OpId),
    /// It is used after its loop, through this variable.
    Beyond(u32),
}

/// The values that leave the loops that will be peeled or unrolled.
#[derive(Default)]
pub struct CopiedLoops {
    reach: Table<OpId, Reach>,
    variables: u32,
}

impl CopiedLoops {
    /// Returns whether any loop is to be copied.
    pub fn analyse(&mut self, graph: &Graph, function: &Bytecode, switches: &Switches, meter: &mut Meter) -> bool {
        self.reach.reset(graph.len(), Reach::Uncopied);
        self.variables = 0;
        let mut first_exit: OpId = OpId::NONE;
        for header in graph.blocks() {
            if let Some(last) = graph.back_edge(header)
                && plan(graph, header, function, switches) != LoopPlan::NOTHING
            {
                let (start, end): (OpId, OpId) = (graph.first(header), graph.terminator(last));
                self.reach.as_mut_slice()[start.0 as usize..end.0 as usize].fill(Reach::Within(end));
                first_exit = first_exit.min(end);
            }
        }
        graph.leaves().iter().for_each(|&leaf| self.reach[leaf] = Reach::Uncopied);
        for block in graph.blocks().filter(|&block| graph.terminator(block) > first_exit) {
            for user in graph.operations(block) {
                meter.visit(|| user.offset());
                graph.inputs(user).iter().for_each(|&input| self.note_use(input, user));
            }
            // The phi of an enclosing loop comes before the value that its back edge brings.
            if matches!(*graph.successors(block), [header] if header <= block) {
                graph.outgoing(block).for_each(|(_, value)| self.note_use(value, graph.terminator(block)));
            }
        }
        first_exit != OpId::NONE
    }

    #[inline]
    fn note_use(&mut self, value: OpId, position: OpId) {
        if matches!(self.reach[value], Reach::Within(end) if position > end) {
            self.reach[value] = Reach::Beyond(self.variables);
            self.variables += 1;
        }
    }

    /// The variable of a value that leaves its loop.
    pub fn variable(&self, old: OpId) -> u32 {
        match self.reach[old] {
            Reach::Beyond(variable) => variable,
            _ => unreachable!("{old} is used before it is copied"),
        }
    }
}

/// Needs [`super::Variables`] below it, and serves [`super::LoopUnrolling`] too.
pub struct LoopPeeling<N>(PhantomData<N>);

impl<N: Reducer> Reducer for LoopPeeling<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        asm.tables.variables.declare(asm.tables.copied_loops.variables as usize);
        N::start(asm, size);
    }

    fn bytes(tables: &Tables) -> usize {
        tables.copied_loops.reach.bytes() + N::bytes(tables)
    }

    fn copy_loop<S: Reducer>(asm: &mut Assembler, header: BlockId) -> bool {
        if plan(asm.input, header, asm.bytecode, asm.switches).peel && asm.allow(Rule::Peel) {
            copy_iterations::<S>(asm, header, 1, false);
        }
        N::copy_loop::<S>(asm, header)
    }

    #[inline]
    fn define(asm: &mut Assembler, old: OpId, new: OpId) {
        match asm.tables.copied_loops.reach[old] {
            Reach::Beyond(variable) => asm.tables.variables.set(variable, new),
            _ => N::define(asm, old, new),
        }
    }
}
