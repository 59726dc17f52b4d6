//! The phases of the sea, in order.

#[cfg(test)]
mod example_pass;

use shoreline_ir_core::switches::{Ir, Memory};
use shoreline_ir_core::{Bytecode, Convention, Level, Meter, Opcode, Phase, Scheduled, Switches, VerifyError};

use crate::build::Builder;
use crate::editor::{Editor, EditorState, Memories};
use crate::flow::Flow;
use crate::graph::{DEAD, Graph, Storage};
use crate::passes::branch_elimination::BranchElimination;
use crate::passes::compaction::Compaction;
use crate::passes::constant_propagation::ConstantPropagation;
use crate::passes::dead_code::DeadCode;
use crate::passes::escape_analysis::EscapeAnalysis;
use crate::passes::load_elimination::LoadElimination;
use crate::passes::load_elimination_chain::ChainLoadElimination;
use crate::passes::loop_copy::LoopCopier;
use crate::passes::phi_untagging::PhiUntagging;
use crate::passes::{loop_peeling, loop_unrolling, lowering, simplify, store_elimination};
use crate::schedule::block_order::BlockOrderer;
use crate::schedule::code_motion::CodeMotion;
use crate::schedule::hand_over::HandOver;

type Outcome = Result<(), VerifyError>;

/// The buffers of every pass, kept from one function to the next.
#[derive(Default)]
struct Passes<S> {
    builder: Builder,
    flow: Flow,
    copier: LoopCopier,
    phi_untagging: PhiUntagging,
    loads: LoadElimination,
    chained_loads: ChainLoadElimination,
    escapes: EscapeAnalysis,
    branches: BranchElimination,
    constants: ConstantPropagation,
    dead_code: DeadCode,
    compaction: Compaction<S>,
    motion: CodeMotion,
    orderer: BlockOrderer,
    hand_over: HandOver,
}

/// The middle end for one node layout.
#[derive(Default)]
pub struct Sea<S> {
    graph: Graph<S>,
    state: EditorState,
    passes: Passes<S>,
}

/// One function on its way through the phases.
struct Compilation<'a, S> {
    sea: &'a mut Sea<S>,
    function: &'a Bytecode,
    switches: &'a Switches,
    meter: &'a mut Meter,
}

impl<S: Storage> Sea<S> {
    pub fn compile(
        &mut self,
        function: &Bytecode,
        switches: &Switches,
        meter: &mut Meter,
        output: &mut Scheduled,
    ) -> Outcome {
        Compilation { sea: self, function, switches, meter }.run(output)
    }
}

impl<S: Storage> Compilation<'_, S> {
    fn run(&mut self, output: &mut Scheduled) -> Outcome {
        let (function, switches): (&Bytecode, &Switches) = (self.function, self.switches);
        let is_script: bool = function.unit.convention == Convention::Script;
        self.build()?;
        if function.opcodes.contains(Opcode::JsBinary) {
            self.phase(Phase::Specialise, |_, editor| lowering::lower(editor, Level::Generic))?;
        }
        self.simplify()?;
        if is_script {
            // With their checks shared, equal indices are equal values when loads are compared.
            self.untag_phis()?;
            self.eliminate_branches(false)?;
        }
        self.eliminate_loads()?;
        if is_script {
            let allocates: bool = function.opcodes.contains(Opcode::Allocate);
            self.optimise(switches.escape_analysis && allocates, Phase::EscapeAnalysis, |passes, editor| {
                passes.escapes.run(editor)
            })?;
            self.untag_phis()?;
        }
        self.propagate_constants()?;
        let lowers: bool = switches.ir != Ir::Hybrid;
        let has_checked: bool = is_script || function.opcodes.has_level(Level::Checked);
        self.optimise(lowers && has_checked, Phase::Lower, |_, editor| lowering::lower(editor, Level::Checked))?;
        if lowers && has_checked {
            // Operators that differed may have been lowered to the same guard.
            self.eliminate_branches(false)?;
        }
        let stores: bool = function.stored != Default::default();
        self.optimise(switches.store_elimination && stores, Phase::StoreElimination, |_, editor| {
            store_elimination::eliminate_stores(editor)
        })?;
        let has_cycles: bool = !function.loops.is_empty();
        self.optimise(switches.dead_code && has_cycles, Phase::DeadCode, |passes, editor| {
            passes.dead_code.run(editor)
        })?;
        self.schedule(output, if lowers { Level::Machine } else { Level::Checked })
    }

    fn build(&mut self) -> Outcome {
        self.phase(Phase::Build, |passes, editor| {
            editor.graph.reset(editor.switches.memory == Memory::Chain);
            editor.state.numbers.reset(editor.function.code.len());
            editor.state.worklist.reset(editor.switches.visit_order);
            passes.builder.build(editor);
        })?;
        if self.sea.passes.builder.closed_loops.is_empty() {
            return Ok(());
        }
        self.phase(Phase::Loops, |Passes { builder, copier, .. }, editor| {
            for &body in &builder.closed_loops {
                copier.begin(editor, body);
                loop_peeling::peel(editor, copier, body);
                loop_unrolling::unroll(editor, copier, body);
            }
        })
    }

    fn untag_phis(&mut self) -> Outcome {
        self.optimise(self.switches.phi_untagging, Phase::PhiUntagging, |passes, editor| {
            passes.phi_untagging.run(editor)
        })
    }

    fn eliminate_loads(&mut self) -> Outcome {
        let linear: bool = self.switches.linear_load_elimination && self.function.opcodes.contains(Opcode::Load);
        let others = [Opcode::LoadState, Opcode::LoadField, Opcode::LoadElement];
        let has_loads: bool = linear || others.into_iter().any(|opcode| self.function.opcodes.contains(opcode));
        self.optimise(self.switches.load_elimination && has_loads, Phase::LoadElimination, |passes, editor| {
            if editor.graph.is_chained {
                return passes.chained_loads.run(editor);
            }
            passes.flow.update(editor.graph, &editor.function.unit, editor.meter);
            passes.loads.run(editor, &passes.flow);
        })
    }

    fn eliminate_branches(&mut self, place_casts: bool) -> Outcome {
        if self.switches.branch_elimination || place_casts {
            self.phase(Phase::BranchElimination, |passes, editor| {
                passes.flow.update(editor.graph, &editor.function.unit, editor.meter);
                passes.branches.run(editor, &passes.flow, place_casts);
            })?;
        }
        // Casts stay as they were placed until constant propagation has read and removed them.
        if place_casts { Ok(()) } else { self.simplify() }
    }

    fn propagate_constants(&mut self) -> Outcome {
        let place_casts: bool = self.switches.constant_propagation && self.switches.casts;
        let first_copy: usize = if place_casts { self.sea.graph.len() } else { usize::MAX };
        self.eliminate_branches(place_casts)?;
        self.optimise(self.switches.constant_propagation, Phase::ConstantPropagation, |passes, editor| {
            passes.constants.run(editor, first_copy)
        })
    }

    fn schedule(&mut self, output: &mut Scheduled, level: Level) -> Outcome {
        self.phase(Phase::Schedule, |Passes { flow, motion, orderer, .. }, editor| {
            flow.update(editor.graph, &editor.function.unit, editor.meter);
            motion.run(editor, flow);
            orderer.run(editor, flow, motion);
        })?;
        let Sea { graph, passes: Passes { flow, orderer, hand_over, .. }, .. } = self.sea;
        self.meter.phase(Phase::HandOver, |meter| hand_over.run(graph, flow, &orderer.sequence, meter, output));
        self.meter.inspect(
            || output.census(),
            |phase| output.snapshot(phase),
            || output.verify(&self.function.unit, level),
        )
    }

    /// Runs a pass if it is wanted, and then the peepholes on what it changed.
    fn optimise(
        &mut self,
        is_wanted: bool,
        phase: Phase,
        pass: impl FnOnce(&mut Passes<S>, &mut Editor<'_, S>),
    ) -> Outcome {
        if is_wanted {
            self.phase(phase, |passes, editor| {
                pass(passes, editor);
                editor.collect();
            })?;
            self.simplify()?;
        }
        Ok(())
    }

    fn simplify(&mut self) -> Outcome {
        if self.sea.state.has_work() {
            self.phase(Phase::Simplify, |_, editor| simplify::simplify(editor))?;
            if self.switches.compaction {
                self.phase(Phase::Compact, |passes, editor| passes.compaction.run(editor))?;
            }
        }
        Ok(())
    }

    fn phase(&mut self, phase: Phase, pass: impl FnOnce(&mut Passes<S>, &mut Editor<'_, S>)) -> Outcome {
        let (Sea { graph, state, passes }, function, switches) = (&mut *self.sea, self.function, self.switches);
        self.meter.phase(phase, |meter| {
            let (control, memories) = (DEAD, Memories::new());
            let mut editor = Editor {
                graph,
                state,
                function,
                switches,
                meter,
                control,
                memories,
                is_folding: true,
                is_building: false,
            };
            pass(passes, &mut editor);
            editor.meter.side_tables(editor.state.numbers.bytes());
        });
        self.meter.inspect(
            || graph.census(switches.visit_order),
            |phase| graph.snapshot(phase),
            || graph.verify(&function.unit),
        )
    }
}
