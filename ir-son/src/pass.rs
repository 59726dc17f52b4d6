//! What a pass of the sea is, and what it is run with.

use std::any::Any;

use shoreline_ir_core::{
    Bytecode, Meter, Opcode, OpcodeSet, PassEntry, PassInfo, Phase, Plan, Switches, Unit, VerifyError,
};

use crate::editor::{Editor, EditorState, Memories};
use crate::flow::Flow;
use crate::graph::{Compact, DEAD, Graph, Storage, Wide};
use crate::passes::branch_elimination::Facts;
use crate::passes::compaction::Compaction;
use crate::passes::simplify;

/// An error is a bug that a verifier found.
pub type Outcome = Result<(), VerifyError>;

/// A pass, with the buffers that it keeps from one function to the next.
pub trait Pass: Default + Send + 'static {
    const INFO: &'static PassInfo;

    /// Whether it can start from a graph that the peepholes have not finished with.
    const TAKES_RAW_GRAPH: bool = false;

    /// Reads the pass's own parameters, once, before the first function.
    fn configure(&mut self, _switches: &Switches) {}

    /// False if running would be a waste. It is asked for every function, so it should not walk the graph.
    fn has_work(&self, function: &Survey) -> bool;

    /// Most passes are one call of [`Run::optimise`]. The peepholes then run on whatever changed.
    fn run<S: Storage>(&mut self, run: &mut Run<'_, S>) -> Outcome;
}

/// `P` as a value, for a list of passes or for the registry.
pub const fn entry<P: Pass>() -> PassEntry {
    let create: &'static Create = const { &Create(create::<P>) };
    PassEntry { info: P::INFO, middle_end: crate::pipeline::NAME, body: create }
}

struct Create(fn(&Switches) -> Box<dyn AnyPass>);

fn create<P: Pass>(switches: &Switches) -> Box<dyn AnyPass> {
    let mut pass: P = P::default();
    pass.configure(switches);
    Box::new(pass)
}

/// A [`Pass`] without its type, compiled for both layouts.
pub(crate) trait AnyPass: Any + Send + RunsOn<Compact> + RunsOn<Wide> {}

impl<P: Pass> AnyPass for P {}

pub(crate) trait RunsOn<S> {
    fn run_if_needed(&mut self, run: &mut Run<'_, S>, function: &Survey) -> Outcome;
}

impl<P: Pass, S: Storage> RunsOn<S> for P {
    fn run_if_needed(&mut self, run: &mut Run<'_, S>, function: &Survey) -> Outcome {
        if !P::TAKES_RAW_GRAPH {
            run.simplify()?;
        }
        if !self.has_work(function) {
            return Ok(());
        }
        run.own_phase = P::INFO.phase();
        self.run(run)
    }
}

/// Makes the passes of a plan for the sea.
pub(crate) fn create_all(plan: &Plan) -> Vec<Box<dyn AnyPass>> {
    let create = |entry: &PassEntry| entry.body.downcast_ref::<Create>().expect("a pass of the sea").0(&plan.switches);
    plan.passes.iter().map(create).collect()
}

/// What is known of a function without a walk.
pub struct Survey<'a> {
    pub unit: &'a Unit,
    pub switches: &'a Switches,
    /// The operators that it had before any pass, and those of the callees that have been inlined.
    pub opcodes: &'a OpcodeSet,
    pub(crate) following: &'a [Box<dyn AnyPass>],
}

impl Survey<'_> {
    /// Whether any of `opcodes` is among [`Survey::opcodes`].
    #[inline]
    pub fn may_contain(&self, opcodes: &[Opcode]) -> bool {
        opcodes.iter().any(|&opcode| self.opcodes.contains(opcode))
    }

    /// Whether the next pass in the list is a `P`.
    pub fn is_next<P: Pass>(&self) -> bool {
        self.following.first().is_some_and(|next| (&**next as &dyn Any).is::<P>())
    }
}

/// The analyses that several passes use.
#[derive(Default)]
pub struct Shared {
    /// Good after [`Flow::update`].
    pub flow: Flow,
    pub(crate) facts: Facts,
}

/// The graph, with the buffers that belong to no one pass.
#[derive(Default)]
pub(crate) struct Workspace<S> {
    pub graph: Graph<S>,
    pub state: EditorState,
    pub shared: Shared,
    compaction: Compaction<S>,
}

/// One function on its way through the passes.
pub struct Run<'a, S> {
    pub(crate) workspace: &'a mut Workspace<S>,
    pub(crate) function: &'a Bytecode,
    pub switches: &'a Switches,
    pub(crate) meter: &'a mut Meter,
    /// That of the pass that is running, or that ran last.
    pub(crate) own_phase: Phase,
}

impl<S: Storage> Run<'_, S> {
    pub fn graph(&self) -> &Graph<S> {
        &self.workspace.graph
    }

    /// Runs `work` as the pass's own phase, and kills the nodes that it left without a use.
    pub fn optimise(&mut self, work: impl FnOnce(&mut Editor<'_, S>, &mut Shared)) -> Outcome {
        self.phase(self.own_phase, |editor, shared| {
            work(editor, shared);
            editor.collect();
        })
    }

    /// Runs the peepholes, if any node waits for them. They are charged to the pass that left them work, as a copy of the
    /// CFG is charged for its folding.
    pub fn simplify(&mut self) -> Outcome {
        if self.workspace.state.has_work() {
            let charged: Phase = if self.own_phase == Phase::Build { Phase::Simplify } else { self.own_phase };
            self.phase_shown_as(charged, Phase::Simplify, |editor, _| simplify::simplify(editor))?;
            self.compact()?;
        }
        Ok(())
    }

    /// Renumbers the live nodes, if the switch says so. The peepholes must have finished.
    pub(crate) fn compact(&mut self) -> Outcome {
        if self.switches.compaction {
            let mut compaction: Compaction<S> = std::mem::take(&mut self.workspace.compaction);
            self.phase(Phase::Compact, |editor, _| compaction.run(editor))?;
            self.workspace.compaction = compaction;
        }
        Ok(())
    }

    /// Runs `work` as `phase`, and then counts, dumps and verifies the graph as the meter asks.
    pub fn phase(&mut self, phase: Phase, work: impl FnOnce(&mut Editor<'_, S>, &mut Shared)) -> Outcome {
        self.phase_shown_as(phase, phase, work)
    }

    fn phase_shown_as(
        &mut self,
        phase: Phase,
        shown: Phase,
        work: impl FnOnce(&mut Editor<'_, S>, &mut Shared),
    ) -> Outcome {
        let Workspace { graph, state, shared, .. } = &mut *self.workspace;
        let (function, switches): (&Bytecode, &Switches) = (self.function, self.switches);
        let first_new: usize = graph.len();
        self.meter.phase(phase, |meter| {
            let mut editor: Editor<'_, S> = Editor {
                graph,
                state,
                function,
                unit: &function.unit,
                switches,
                meter,
                control: DEAD,
                memories: Memories::new(),
                is_folding: true,
                is_building: false,
            };
            work(&mut editor, shared);
            editor.meter.side_tables(editor.state.numbers.bytes());
        });
        if self.meter.keeps_origins() {
            graph.complete_origins(first_new);
        }
        self.meter.inspect(
            || graph.census(switches.visit_order),
            |_| graph.snapshot(shown),
            || graph.verify(&function.unit),
        )
    }
}
