//! The order of the phases, and the stack of reducers that each one copies the graph through.

#[cfg(test)]
mod example_pass;
use shoreline_ir_core::switches::Tier;
use shoreline_ir_core::{BlockId, Bytecode, Convention, Level, Meter, Opcode, Phase, Scheduled, Switches, VerifyError};

use crate::assembler::{Assembler, Emit, Reducer, Workspace};
use crate::builder::Builder;
use crate::copier::copy;
use crate::graph::Graph;
use crate::hand_over::{HandOver, take_over};
use crate::reducers::{
    BranchElimination, ConstantPropagation, DeadBranches, Folding, LoadElimination, LoadReplacement, Lower,
    PhiUntagging, Placement, ScalarReplacement, Simplify, Specialise, Tables, ValueNumbering, Variables,
};

type KnownConditions = BranchElimination<ValueNumbering<Emit>>;
type CleanUp = Simplify<KnownConditions>;
type KnownMemory = Simplify<LoadElimination<KnownConditions>>;
type KnownRanges = Simplify<ConstantPropagation<KnownConditions>>;
type AllAtOnce = LoadReplacement<Simplify<ConstantPropagation<Lower<KnownConditions>>>>;
type MidTier = Specialise<Variables<KnownMemory>>;

/// How deeply objects may be nested and still be replaced.
const ESCAPE_ROUNDS: u32 = 4;
/// Removing a branch frees its condition, which may empty the branch around it.
const DEAD_BRANCH_ROUNDS: u32 = 2;

type Outcome = Result<(), VerifyError>;

/// The CFG middle end. Keep one for each worker: it reuses all its buffers.
#[derive(Default)]
pub struct MiddleEnd {
    graph: Graph,
    /// The buffer that the next copy writes.
    spare: Graph,
    workspace: Workspace,
    tables: Tables,
    builder: Builder,
    hand_over: HandOver,
}

impl MiddleEnd {
    /// Optimises one function. It fails only if the meter asks for verification and that finds a bug.
    pub fn compile(
        &mut self,
        function: &Bytecode,
        switches: &Switches,
        meter: &mut Meter,
        out: &mut Scheduled,
    ) -> Outcome {
        let mut run: Run = Run { end: self, function, switches, meter };
        run.build()?;
        if switches.tier == Tier::Mid {
            run.lower()?;
            return run.hand_over(false, out);
        }
        run.specialise()?;
        if function.unit.convention == Convention::Wasm && switches.constant_propagation {
            // No tags wait to cancel and no objects to be replaced, so one copy does everything.
            run.find_redundant_loads()?;
            run.propagate_constants::<AllAtOnce>()?;
        } else {
            run.eliminate_loads()?;
            run.replace_objects()?;
            run.untag_phis()?;
            if switches.constant_propagation {
                run.propagate_constants::<KnownRanges>()
            } else {
                run.eliminate_branches()
            }?;
        }
        run.lower()?;
        run.eliminate_stores()?;
        run.eliminate_dead_code()?;
        let moves_code: bool = run.plan_code_motion()?;
        run.hand_over(moves_code, out)
    }

    /// Runs the late phases on the schedule of the sea of nodes, which may still have checked operators.
    pub fn compile_scheduled(
        &mut self,
        scheduled: &Scheduled,
        function: &Bytecode,
        switches: &Switches,
        meter: &mut Meter,
        out: &mut Scheduled,
    ) -> Outcome {
        let mut run: Run = Run { end: self, function, switches, meter };
        run.in_place(Phase::Build, |graph, _, meter| take_over(scheduled, meter, graph))?;
        run.copy(Phase::Lower, copy::<Lower<CleanUp>>)?;
        run.eliminate_loads()?;
        run.eliminate_stores()?;
        run.eliminate_dead_code()?;
        run.hand_over(false, out)
    }
}

/// One compilation.
struct Run<'a> {
    end: &'a mut MiddleEnd,
    function: &'a Bytecode,
    switches: &'a Switches,
    meter: &'a mut Meter,
}

/// The phases. Each does nothing if it is switched off, or if the graph has nothing for it.
impl Run<'_> {
    fn build(&mut self) -> Outcome {
        let switches: &Switches = self.switches;
        let mut builder: Builder = std::mem::take(&mut self.end.builder);
        self.end.graph.clear();
        let built: Outcome = self.copy(Phase::Build, |asm| match switches.tier {
            Tier::Mid | Tier::MidThenTop => builder.build::<MidTier>(asm),
            Tier::Top if switches.fold_while_building => builder.build::<Variables<Folding>>(asm),
            Tier::Top => builder.build::<Variables<Emit>>(asm),
        });
        self.end.builder = builder;
        built?;
        let &Switches { constant_folding, algebra, reassociation, strength_reduction, value_numbering, .. } = switches;
        let simplifies: bool = constant_folding || algebra || reassociation || strength_reduction || value_numbering;
        if simplifies && switches.tier == Tier::Top && !switches.fold_while_building {
            self.copy(Phase::Simplify, copy::<Folding>)?;
        }
        Ok(())
    }

    fn specialise(&mut self) -> Outcome {
        if !self.end.graph.may_have_level(Level::Generic) {
            return Ok(());
        }
        self.copy(Phase::Specialise, copy::<Specialise<CleanUp>>)
    }

    fn eliminate_loads(&mut self) -> Outcome {
        if !self.has_loads() {
            return Ok(());
        }
        self.copy(Phase::LoadElimination, copy::<KnownMemory>)
    }

    /// As `eliminate_loads`, but leaves it to the next copy to replace the loads, unless they are many.
    fn find_redundant_loads(&mut self) -> Outcome {
        self.end.tables.redundant_loads.clear();
        if !self.has_loads() {
            return Ok(());
        }
        let switches: &Switches = self.switches;
        let analyse = |graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            !tables.redundant_loads.analyse(graph, &mut tables.memory, &mut tables.loops, switches, meter)
        };
        self.phase(Phase::LoadElimination, analyse, copy::<KnownMemory>).map(drop)
    }

    fn has_loads(&self) -> bool {
        let graph: &Graph = &self.end.graph;
        self.switches.load_elimination
            && (graph.may_contain(&[Opcode::LoadState, Opcode::LoadField, Opcode::LoadElement])
                || (self.switches.linear_load_elimination && graph.may_contain(&[Opcode::Load, Opcode::LoadInBounds])))
    }

    fn replace_objects(&mut self) -> Outcome {
        let drops_unused: bool = self.switches.dead_code;
        for round in 0..ESCAPE_ROUNDS {
            if !self.switches.escape_analysis || !self.end.graph.may_contain(&[Opcode::Allocate]) {
                break;
            }
            let analyse = |graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
                if drops_unused {
                    tables.liveness.recount_uses(graph, meter);
                }
                tables.escapes.analyse(graph, round, drops_unused, meter)
            };
            self.phase(Phase::EscapeAnalysis, analyse, copy::<ScalarReplacement<Variables<Folding>>>)?;
            if !self.end.tables.escapes.has_nested() {
                break;
            }
        }
        Ok(())
    }

    fn untag_phis(&mut self) -> Outcome {
        if !self.switches.phi_untagging || self.function.unit.convention == Convention::Wasm {
            return Ok(());
        }
        let analyse =
            |graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| tables.representations.analyse(graph, meter);
        self.phase(Phase::PhiUntagging, analyse, copy::<PhiUntagging<CleanUp>>).map(drop)
    }

    /// `S` has [`ConstantPropagation`] in it.
    fn propagate_constants<S: Reducer>(&mut self) -> Outcome {
        let analyse = |graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            tables.ranges.analyse(graph, meter);
            true
        };
        self.phase(Phase::ConstantPropagation, analyse, copy::<S>).map(drop)
    }

    fn eliminate_branches(&mut self) -> Outcome {
        if !self.switches.branch_elimination {
            return Ok(());
        }
        self.copy(Phase::BranchElimination, copy::<CleanUp>)
    }

    fn lower(&mut self) -> Outcome {
        if !self.end.graph.may_have_level(Level::Checked) {
            return Ok(());
        }
        // A dead operator that lowers to control flow would be harder to remove afterwards.
        let drops_unused: bool = self.switches.dead_code;
        let analyse = |graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            if drops_unused {
                tables.liveness.recount_uses(graph, meter);
            }
            true
        };
        self.phase(Phase::Lower, analyse, copy::<Lower<CleanUp>>).map(drop)
    }

    fn eliminate_stores(&mut self) -> Outcome {
        let stores: [Opcode; 4] = [Opcode::Store, Opcode::StoreState, Opcode::StoreField, Opcode::StoreElement];
        if !self.switches.store_elimination || !self.end.graph.may_contain(&stores) {
            return Ok(());
        }
        self.in_place(Phase::StoreElimination, |graph, tables, meter| {
            tables.overwritten.remove_dead_stores(graph, meter)
        })
    }

    fn eliminate_dead_code(&mut self) -> Outcome {
        for round in (0..=DEAD_BRANCH_ROUNDS).filter(|_| self.switches.dead_code) {
            let analyse = |graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
                tables.liveness.recount_uses(graph, meter);
                round < DEAD_BRANCH_ROUNDS && tables.liveness.find_dead_branches(graph)
            };
            if !self.phase(Phase::DeadCode, analyse, copy::<DeadBranches<Emit>>)? {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether hand-over has anything to move.
    fn plan_code_motion(&mut self) -> Result<bool, VerifyError> {
        let (switches, mut is_any): (&Switches, bool) = (self.switches, false);
        if (switches.hoist || switches.sink || switches.clone) && self.end.graph.block_count() > 1 {
            self.in_place(Phase::Schedule, |graph, tables, meter| {
                is_any = tables.placement.analyse(graph, &mut tables.loops, switches, meter);
            })?;
        }
        Ok(is_any)
    }

    fn hand_over(&mut self, moves_code: bool, out: &mut Scheduled) -> Outcome {
        let (MiddleEnd { graph, hand_over, tables, .. }, drops_unused) = (&mut *self.end, self.switches.dead_code);
        let placement: Option<&Placement> = moves_code.then_some(&tables.placement);
        self.meter.phase(Phase::HandOver, |meter| hand_over.write(graph, placement, drops_unused, meter, out));
        self.meter.inspect(
            || out.census(),
            |phase| out.snapshot(phase),
            || out.verify(&self.function.unit, Level::Machine),
        )
    }
}

/// The three shapes of a phase.
impl Run<'_> {
    /// Analyses the graph, and copies it if the analysis says so. Returns whether it did.
    fn phase(
        &mut self,
        phase: Phase,
        analyse: impl FnOnce(&mut Graph, &mut Tables, &mut Meter) -> bool,
        copy: impl FnOnce(&mut Assembler),
    ) -> Result<bool, VerifyError> {
        let (MiddleEnd { graph, spare, workspace, tables, .. }, bytecode, switches) =
            (&mut *self.end, self.function, self.switches);
        let is_copied: bool = self.meter.phase(phase, |meter| {
            let is_needed: bool = analyse(graph, tables, meter);
            if is_needed {
                let (block, is_changed): (BlockId, bool) = (BlockId::NONE, false);
                copy(&mut Assembler {
                    input: graph,
                    output: spare,
                    bytecode,
                    switches,
                    meter,
                    workspace,
                    tables,
                    block,
                    is_changed,
                });
                std::mem::swap(graph, spare);
            }
            is_needed
        });
        self.meter.inspect(
            || graph.census(switches.dead_code),
            |phase| graph.snapshot(phase, switches.dead_code),
            || graph.verify(&bytecode.unit, if phase == Phase::Lower { Level::Machine } else { Level::Generic }),
        )?;
        Ok(is_copied)
    }

    fn copy(&mut self, phase: Phase, copy: impl FnOnce(&mut Assembler)) -> Outcome {
        self.phase(phase, |_, _, _| true, copy).map(drop)
    }

    fn in_place(&mut self, phase: Phase, work: impl FnOnce(&mut Graph, &mut Tables, &mut Meter)) -> Outcome {
        let analyse = |graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            work(graph, tables, meter);
            false
        };
        self.phase(phase, analyse, |_| {}).map(drop)
    }
}
