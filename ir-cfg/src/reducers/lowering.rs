//! Lowering in two stages, by the shared lowerings. What they emit, control flow included, goes through the whole
//! stack, so it is cleaned up in the same copy.

use std::marker::PhantomData;

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{Level, Meter, Operator, PassInfo, lowering};

use super::{CleanUp, Tables};
use crate::assembler::{Assembler, Reducer, Through};
use crate::graph::{Graph, OpId};
use crate::{Outcome, Pass, Run, Survey};

#[derive(Default)]
pub struct SpecialisePass;

impl Pass for SpecialisePass {
    const INFO: &PassInfo = &standard::SPECIALISE;
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        function.graph.may_have_level(Level::Generic)
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.copy::<Specialise<CleanUp>>(self)
    }
}

#[derive(Default)]
pub struct LowerPass;

impl Pass for LowerPass {
    const INFO: &PassInfo = &standard::LOWER;

    fn has_work(&self, function: &Survey) -> bool {
        function.graph.may_have_level(Level::Checked)
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        // A dead operator that lowers to control flow would be harder to remove afterwards.
        let drops_unused: bool = run.switches.dead_code;
        let analyse = |_: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            if drops_unused {
                tables.liveness.recount_uses(graph, meter);
            }
            true
        };
        run.analyse_and_copy::<Lower<CleanUp>, _>(self, analyse).map(drop)
    }
}

/// Generic operators to checked ones.
pub type Specialise<N> = Lowering<{ Level::Checked as u8 }, N>;
/// All operators to the machine's. Those that the rules emit above it are left for another copy.
pub type Lower<N> = Lowering<{ Level::Machine as u8 }, N>;

/// Lets no operator above `LEVEL` pass.
pub struct Lowering<const LEVEL: u8, N>(PhantomData<N>);

impl<const LEVEL: u8, N: Reducer> Reducer for Lowering<LEVEL, N> {
    type Next = N;

    #[inline]
    fn reduce<S: Reducer>(asm: &mut Assembler, op: Operator, inputs: &[OpId]) -> OpId {
        if op.opcode.level() as u8 <= LEVEL {
            return N::reduce::<S>(asm, op, inputs);
        }
        asm.is_changed = true;
        lowering::lower(&mut Through::<S>::new(asm), op, inputs)
    }
}
