//! TurboFan's phases as passes. Each runs on the languages for which V8 runs it, and is charged to its main reducer.

use shoreline_ir_core::passes::standard::{
    BRANCH_ELIMINATION, LOAD_ELIMINATION, LOWER, PATH_STORE_ELIMINATION, SPECIALISE,
};
use shoreline_ir_core::passes::v8::{
    BRANCHES, DEAD_CODE, ESCAPES, LINEAR_LOADS, LOADS, Language, PHIS, STORES, TYPES, early_phase, lowering, phase,
};
use shoreline_ir_core::{Level, PassEntry, PassInfo, Phase, Switches};

use super::{GraphReducer, Reducers};
use crate::passes::constant_propagation::ConstantPropagation;
use crate::passes::dead_code::DeadCode;
use crate::passes::escape_analysis::EscapeAnalysis;
use crate::passes::load_elimination::LoadElimination;
use crate::passes::lowering::{Lower, lower};
use crate::passes::phi_untagging::PhiUntagging;
use crate::passes::store_elimination::StoreElimination;
use crate::{Outcome, Pass, Run, Storage, Survey, entry};

pub const TURBOFAN_PHASES: &[PassEntry] = &[
    entry::<TypedLowering>(),
    entry::<LoadEliminationPhase>(),
    entry::<EscapeAnalysisPhase>(),
    entry::<SimplifiedLowering>(),
    entry::<EarlyOptimization>(),
    entry::<WasmGcOptimization>(),
    entry::<Lowering>(),
    entry::<StoreStoreElimination>(),
    entry::<LateOptimization>(),
    entry::<WasmOptimization>(),
    entry::<Trimming>(),
    entry::<MachineOperatorOptimization>(),
];

/// Runs one of the sea's own passes as a part of a phase, after the peepholes.
fn include<P: Pass, S: Storage>(pass: &mut P, is_on: bool, run: &mut Run<'_, S>) -> Outcome {
    if !is_on {
        return Ok(());
    }
    run.simplify()?;
    run.own_phase = P::INFO.phase();
    pass.run(run)
}

#[derive(Default)]
struct Traversal {
    reducer: GraphReducer,
    /// On split memory, loads are eliminated before the traversal.
    split: LoadElimination,
}

impl Traversal {
    /// Runs those of the `wanted` reducers that are switched on.
    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>, charged: Phase, wanted: Reducers) -> Outcome {
        let loads: bool = wanted.loads && run.switches.load_elimination;
        let reducers: Reducers = Reducers {
            branches: wanted.branches && run.switches.branch_elimination,
            checks: wanted.checks && run.switches.branch_elimination,
            loads: loads && run.graph().is_chained,
        };
        include(&mut self.split, loads && !reducers.loads, run)?;
        run.own_phase = if reducers == Reducers::NONE && wanted != reducers { Phase::Simplify } else { charged };
        run.optimise(|editor, _| self.reducer.run(editor, reducers))?;
        run.compact()
    }
}

/// The peepholes, over what `specialise` left. In V8 they run as it lowers.
#[derive(Default)]
struct TypedLowering(Traversal);

impl Pass for TypedLowering {
    const INFO: &PassInfo = &phase("tf-typed-lowering", &[]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        self.0.run(run, SPECIALISE.phase(), Reducers::NONE)
    }
}

/// Loads, checks and branches at once.
#[derive(Default)]
struct LoadEliminationPhase(Traversal);

impl Pass for LoadEliminationPhase {
    const INFO: &PassInfo = &phase("tf-load-elimination", &[LOADS, LINEAR_LOADS, BRANCHES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        self.0.run(run, LOAD_ELIMINATION.phase(), Reducers { branches: true, checks: true, loads: true })
    }
}

/// On JavaScript alone.
#[derive(Default)]
struct EscapeAnalysisPhase(EscapeAnalysis);

impl Pass for EscapeAnalysisPhase {
    const INFO: &PassInfo = &phase("tf-escape-analysis", &[ESCAPES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        include(&mut self.0, run.switches.escape_analysis, run)
    }
}

/// Chooses representations, and then removes the checks that types decide. V8's `Typer` finds those earlier, from feedback.
#[derive(Default)]
struct SimplifiedLowering {
    untagging: PhiUntagging,
    typer: ConstantPropagation,
}

impl Pass for SimplifiedLowering {
    const INFO: &PassInfo = &early_phase("tf-simplified-lowering", &[PHIS, TYPES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        include(&mut self.untagging, run.switches.phi_untagging, run)?;
        include(&mut self.typer, run.switches.constant_propagation, run)
    }
}

/// The checks that have become equal.
#[derive(Default)]
struct EarlyOptimization(Traversal);

impl Pass for EarlyOptimization {
    const INFO: &PassInfo = &phase("tf-early-optimization", &[BRANCHES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        self.0.run(run, BRANCH_ELIMINATION.phase(), Reducers::CHECKS)
    }
}

/// With V8's `WasmTyping`. Types belong to values, so here they are found once the loads are shared.
#[derive(Default)]
struct WasmGcOptimization {
    traversal: Traversal,
    typer: ConstantPropagation,
}

impl Pass for WasmGcOptimization {
    const INFO: &PassInfo = &phase("tf-wasm-gc-optimization", &[LOADS, LINEAR_LOADS, BRANCHES, TYPES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::WasmGc
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        self.traversal.run(run, LOAD_ELIMINATION.phase(), Reducers { branches: true, ..Reducers::LOADS })?;
        include(&mut self.typer, run.switches.constant_propagation, run)
    }
}

/// `EffectLinearization`, `WasmGCLowering`, and the checks that V8's WebAssembly builder writes out. The next phase cleans up.
#[derive(Default)]
struct Lowering;

impl Pass for Lowering {
    const INFO: &PassInfo = &lowering("tf-lowering", &[]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Lower.has_work(function)
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        run.own_phase = LOWER.phase();
        run.optimise(|editor, _| lower(editor, Level::Checked))
    }
}

/// On JavaScript alone.
#[derive(Default)]
struct StoreStoreElimination(StoreElimination);

impl Pass for StoreStoreElimination {
    const INFO: &PassInfo = &phase("tf-store-store-elimination", &[STORES, PATH_STORE_ELIMINATION]);
    const TAKES_RAW_GRAPH: bool = true;

    fn configure(&mut self, switches: &Switches) {
        self.0.configure(switches);
    }

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        // The peepholes that wait are those of lowering, which Turboshaft runs in its copy.
        run.own_phase = LOWER.phase();
        include(&mut self.0, run.switches.store_elimination, run)
    }
}

/// The conditions that lowering has made equal.
#[derive(Default)]
struct LateOptimization(Traversal);

impl Pass for LateOptimization {
    const INFO: &PassInfo = &phase("tf-late-optimization", &[BRANCHES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) == Language::JavaScript
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        self.0.run(run, BRANCH_ELIMINATION.phase(), Reducers::BRANCHES)
    }
}

/// All that TurboFan does to WebAssembly without GC is the second round of this. V8 keeps loads and branches apart here,
/// since together they can take quadratic time.
#[derive(Default)]
struct WasmOptimization {
    traversal: Traversal,
    escapes: EscapeAnalysis,
}

impl Pass for WasmOptimization {
    const INFO: &PassInfo = &phase("tf-wasm-optimization", &[LOADS, LINEAR_LOADS, ESCAPES, BRANCHES]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) != Language::JavaScript
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        let uses_gc: bool = Language::of(&run.function.unit) == Language::WasmGc;
        if run.switches.load_elimination && (uses_gc || run.switches.linear_load_elimination) {
            self.traversal.run(run, LOAD_ELIMINATION.phase(), Reducers::LOADS)?;
        }
        include(&mut self.escapes, uses_gc && run.switches.escape_analysis, run)?;
        self.traversal.run(run, BRANCH_ELIMINATION.phase(), Reducers::BRANCHES)
    }
}

/// The trimming with which V8's `MemoryOptimization` begins. Here only cycles outlive their last use.
#[derive(Default)]
struct Trimming(DeadCode);

impl Pass for Trimming {
    const INFO: &PassInfo = &phase("tf-trimming", &[DEAD_CODE]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        self.0.has_work(function)
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        include(&mut self.0, run.switches.dead_code, run)
    }
}

/// The peepholes once more, wherever there are objects.
#[derive(Default)]
struct MachineOperatorOptimization(Traversal);

impl Pass for MachineOperatorOptimization {
    const INFO: &PassInfo = &phase("tf-machine-operator-optimization", &[]);
    const TAKES_RAW_GRAPH: bool = true;

    fn has_work(&self, function: &Survey) -> bool {
        Language::of(function.unit) != Language::Wasm
    }

    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome {
        self.0.run(run, Phase::Simplify, Reducers::NONE)
    }
}
