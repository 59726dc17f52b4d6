//! Turboshaft's phases as passes. Each runs on the languages for which V8 runs it, and makes the copy that V8 makes, even
//! where it could share another's. `docs/v8.md` sets each beside V8's.
//!
//! Only the V8-style models use this.

use std::marker::PhantomData;

use shoreline_ir_core::passes::standard::{BRANCH_ELIMINATION, LOAD_ELIMINATION, LOWER, PATH_STORE_ELIMINATION};
use shoreline_ir_core::passes::v8::{
    BRANCHES, DEAD_CODE, ESCAPES, LINEAR_LOADS, LOADS, Language, PHIS, STORES, TYPES, early_phase, lowering, phase,
};
use shoreline_ir_core::{Meter, PassEntry, PassInfo, Phase, Switches, VerifyError};

use crate::assembler::{Assembler, Emit, Reducer};
use crate::graph::Graph;
use crate::reducers::constant_propagation::ConstantPropagationPass;
use crate::reducers::dead_code::{DeadBranches, DeadCodePass};
use crate::reducers::escape_analysis::EscapeAnalysisPass;
use crate::reducers::lowering::LowerPass;
use crate::reducers::phi_untagging::PhiUntaggingPass;
use crate::reducers::store_elimination::StoreEliminationPass;
use crate::reducers::{CleanUp, Folding, KnownMemory, LoadReplacement, Lower, Simplify, Tables, ValueNumbering};
use crate::{Outcome, Pass, Run, Survey, entry};

pub const TURBOSHAFT_PHASES: &[PassEntry] = &[
    entry::<LoadEliminationPhase>(),
    entry::<EscapeAnalysisPhase>(),
    entry::<SimplifiedLowering>(),
    entry::<LoopPeeling>(),
    entry::<LoopUnrolling>(),
    entry::<WasmGcOptimize>(),
    entry::<Lowering>(),
    entry::<StoreStoreElimination>(),
    entry::<Optimize>(),
    entry::<WasmOptimize>(),
    entry::<CodeElimination>(),
    entry::<MaglevLowering>(),
];

/// Runs one of the CFG's own passes as a part of a phase. It shares no copy with the passes that follow.
fn include<P: Pass>(pass: &mut P, is_on: bool, run: &mut Run) -> Outcome {
    run.phase = P::INFO.phase();
    run.following = &[];
    if is_on && pass.has_work(&run.survey()) { pass.run(run) } else { Ok(()) }
}

/// Leaves the redundant loads for the next copy to replace. If they are many, it makes that copy itself, and says so.
fn find_redundant_loads(run: &mut Run) -> Result<bool, VerifyError> {
    let switches: &Switches = run.switches;
    let analyse = |_: &mut (), graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
        !tables.redundant_loads.analyse(graph, &mut tables.memory, &mut tables.loops, switches, meter)
    };
    run.phase = LOAD_ELIMINATION.phase();
    if switches.load_elimination { run.analyse_and_copy::<KnownMemory, _>(&mut (), analyse) } else { Ok(false) }
}

/// In a stack without value numbering, empties its table all the same: what the rules emit still goes through [`Folding`].
struct Unnumbered<N>(PhantomData<N>);

impl<N: Reducer> Reducer for Unnumbered<N> {
    type Next = N;

    fn start(asm: &mut Assembler, size: usize) {
        ValueNumbering::<N>::start(asm, size);
    }
}

/// Stands where TurboFan has its `LoadElimination`, with the same reducers in one copy.
#[derive(Default)]
struct LoadEliminationPhase;

impl Pass for LoadEliminationPhase {
    const INFO: &PassInfo = &phase("ts-load-elimination", &[LOADS, LINEAR_LOADS, BRANCHES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.phase = LOAD_ELIMINATION.phase();
        run.copy::<KnownMemory>(self)
    }
}

/// Stands for TurboFan's `EscapeAnalysis`.
#[derive(Default)]
struct EscapeAnalysisPhase(EscapeAnalysisPass);

impl Pass for EscapeAnalysisPhase {
    const INFO: &PassInfo = &phase("ts-escape-analysis", &[ESCAPES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        include(&mut self.0, run.switches.escape_analysis, run)
    }
}

/// Stands for TurboFan's `Typer` and `SimplifiedLowering`.
#[derive(Default)]
struct SimplifiedLowering {
    untagging: PhiUntaggingPass,
    typer: ConstantPropagationPass,
}

impl Pass for SimplifiedLowering {
    const INFO: &PassInfo = &early_phase("ts-simplified-lowering", &[PHIS, TYPES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        include(&mut self.untagging, run.switches.phi_untagging, run)?;
        include(&mut self.typer, run.switches.constant_propagation, run)
    }
}

/// V8 makes this copy even without a loop, for its folding. Here the builder has peeled.
#[derive(Default)]
struct LoopPeeling;

impl Pass for LoopPeeling {
    const INFO: &PassInfo = &phase("ts-loop-peeling", &[]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        function.switches.peel && Language::of(function.unit) == Language::WasmGc
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.phase = Phase::Loops;
        run.copy::<Folding>(self)
    }
}

/// V8 copies, with folding and value numbering, only if there is a loop to unroll. Here the builder has unrolled it.
#[derive(Default)]
struct LoopUnrolling;

impl Pass for LoopUnrolling {
    const INFO: &PassInfo = &phase("ts-loop-unrolling", &[]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        function.graph.has_loops() && Language::of(function.unit) != Language::JavaScript
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.phase = Phase::Loops;
        let has_unrolled: bool = run.function.loops.iter().any(|body| body.plan(run.switches).unroll > 1);
        if has_unrolled { run.copy::<Folding>(self) } else { Ok(()) }
    }
}

/// An analysis of loads and one of types, and one copy that acts on both.
#[derive(Default)]
struct WasmGcOptimize(ConstantPropagationPass);

impl Pass for WasmGcOptimize {
    const INFO: &PassInfo = &phase("ts-wasm-gc-optimize", &[LOADS, LINEAR_LOADS, BRANCHES, TYPES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::WasmGc
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        if !run.switches.constant_propagation {
            run.phase = LOAD_ELIMINATION.phase();
            return run.copy::<KnownMemory>(self);
        }
        find_redundant_loads(run)?;
        include(&mut self.0, true, run)
    }
}

/// `MachineLowering` and `WasmLowering`, which copy every function, and fold but do not number values.
#[derive(Default)]
struct Lowering;

impl Pass for Lowering {
    const INFO: &PassInfo = &lowering("ts-lowering", &[]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, _: &Survey) -> bool {
        true
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        run.phase = LOWER.phase();
        run.copy::<Lower<Simplify<Unnumbered<Emit>>>>(self)
    }
}

/// V8 12.4 leaves its late load elimination off for JavaScript.
#[derive(Default)]
struct StoreStoreElimination(StoreEliminationPass);

impl Pass for StoreStoreElimination {
    const INFO: &PassInfo = &phase("ts-store-store-elimination", &[STORES, PATH_STORE_ELIMINATION, BRANCHES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn configure(&mut self, switches: &Switches) {
        self.0.configure(switches);
    }

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        include(&mut self.0, run.switches.store_elimination, run)?;
        run.phase = BRANCH_ELIMINATION.phase();
        run.copy::<CleanUp>(self)
    }
}

/// Late escape analysis, folding and value numbering.
#[derive(Default)]
struct Optimize(EscapeAnalysisPass);

impl Pass for Optimize {
    const INFO: &PassInfo = &phase("ts-optimize", &[ESCAPES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        include(&mut self.0, run.switches.escape_analysis, run)?;
        run.phase = Phase::Simplify;
        run.copy::<Folding>(self)
    }
}

/// Late escape analysis and load elimination, and one copy with folding, branch elimination and value numbering.
#[derive(Default)]
struct WasmOptimize(EscapeAnalysisPass);

impl Pass for WasmOptimize {
    const INFO: &PassInfo = &phase("ts-wasm-optimize", &[ESCAPES, LOADS, LINEAR_LOADS, BRANCHES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) != Language::JavaScript
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        include(&mut self.0, run.switches.escape_analysis, run)?;
        if find_redundant_loads(run)? {
            return Ok(());
        }
        run.phase = BRANCH_ELIMINATION.phase();
        run.copy::<LoadReplacement<CleanUp>>(self)
    }
}

/// `CodeEliminationAndSimplification` and `WasmDeadCodeElimination`: a backward analysis, and a copy that numbers values.
#[derive(Default)]
struct CodeElimination(DeadCodePass);

impl Pass for CodeElimination {
    const INFO: &PassInfo = &phase("ts-code-elimination", &[DEAD_CODE]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        function.switches.dead_code
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        let mut has_dead_branches: bool = false;
        let analyse = |_: &mut Self, graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            tables.liveness.recount_uses(graph, meter);
            has_dead_branches = tables.liveness.find_dead_branches(graph);
            true
        };
        run.phase = DeadCodePass::INFO.phase();
        run.analyse_and_copy::<DeadBranches<ValueNumbering<Emit>>, _>(self, analyse)?;
        // V8's analysis also sees that the conditions of those branches are dead.
        include(&mut self.0, has_dead_branches, run)
    }
}

/// All that follows the mid tier's builder. Its switches are those of the reducers of both.
#[derive(Default)]
struct MaglevLowering;

impl Pass for MaglevLowering {
    const INFO: &PassInfo = &lowering("maglev-lowering", &[LOADS, LINEAR_LOADS, BRANCHES, DEAD_CODE]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        LowerPass.has_work(function)
    }

    fn run(&mut self, run: &mut Run) -> Outcome {
        include(&mut LowerPass, true, run)
    }
}
