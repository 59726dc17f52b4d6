//! The sea as a middle end: it builds, runs the passes of a plan, schedules, and hands over.

use shoreline_ir_core::switches::{Memory, NodeLayout};
use shoreline_ir_core::{
    Bytecode, Level, Meter, MiddleEnd, MiddleEndInfo, OpcodeSet, Phase, Plan, Scheduled, Switches, Unit, text,
};

use crate::build::Builder;
use crate::graph::{Compact, Graph, Storage, Wide};
use crate::pass::{self, AnyPass, Outcome, Run, RunsOn, Survey, Workspace};
use crate::passes;
use crate::passes::loop_copy::LoopCopier;
use crate::schedule::block_order::BlockOrderer;
use crate::schedule::code_motion::CodeMotion;
use crate::schedule::hand_over::HandOver;

pub(crate) const NAME: &str = "sea";

pub const MIDDLE_END: MiddleEndInfo = MiddleEndInfo {
    switches: &[Switches::THROUGHOUT, Switches::SEA],
    passes: passes::ALL,
    standard_passes: &[
        "phi-untagging",
        "check-elimination",
        "load-elimination",
        "escape-analysis",
        "inlining",
        "phi-untagging",
        "branch-elimination",
        "constant-propagation",
        "range-check-elimination",
        "lower",
        "store-elimination",
        "dead-code",
    ],
    optimise_text: Some(optimise_text),
    catches_exceptions: true,
    ..MiddleEndInfo::new(NAME, |plan| match plan.switches.layout {
        NodeLayout::Compact => Box::new(Sea::<Compact>::new(plan)),
        NodeLayout::Wide => Box::new(Sea::<Wide>::new(plan)),
    })
};

/// The middle end for one node layout. It keeps its buffers from one function to the next.
struct Sea<S> {
    switches: Switches,
    passes: Vec<Box<dyn AnyPass>>,
    output: Level,
    workspace: Workspace<S>,
    builder: Builder,
    copier: LoopCopier,
    motion: CodeMotion,
    orderer: BlockOrderer,
    hand_over: HandOver,
}

impl<S: Storage> Sea<S> {
    fn new(plan: &Plan) -> Sea<S> {
        Sea {
            switches: plan.switches.clone(),
            passes: pass::create_all(plan),
            output: plan.output,
            workspace: Workspace::default(),
            builder: Builder::default(),
            copier: LoopCopier::default(),
            motion: CodeMotion::default(),
            orderer: BlockOrderer::default(),
            hand_over: HandOver::default(),
        }
    }
}

impl<S: Storage + Send> MiddleEnd for Sea<S>
where
    dyn AnyPass: RunsOn<S>,
{
    fn compile(&mut self, function: &Bytecode, meter: &mut Meter, output: &mut Scheduled) -> Outcome {
        let Sea { switches, passes, workspace, builder, copier, motion, orderer, hand_over, .. } = self;
        let mut run: Run<'_, S> = Run { workspace, function, switches, meter, own_phase: Phase::Build };
        build(&mut run, builder, copier)?;
        run_passes(&mut run, passes)?;
        run.phase(Phase::Schedule, |editor, shared| {
            shared.flow.update(editor.graph, &function.unit, editor.meter);
            motion.run(editor, &shared.flow);
            orderer.run(editor, &shared.flow, motion);
        })?;
        let Workspace { graph, shared, .. } = workspace;
        meter.phase(Phase::HandOver, |meter| hand_over.run(graph, &shared.flow, &orderer.sequence, meter, output));
        meter.inspect_schedule(output, &function.unit, self.output)
    }
}

/// Runs the peepholes and the passes of `plan` on a graph that was made elsewhere, and is well formed. Nothing is built
/// or scheduled.
pub fn optimise(graph: &mut Graph<Compact>, unit: &Unit, plan: &Plan, meter: &mut Meter) -> Outcome {
    let mut function: Bytecode = Bytecode::default();
    function.unit = unit.clone();
    graph.ids().for_each(|node| function.opcodes.insert(graph.opcode(node)));
    let mut workspace: Workspace<Compact> = Workspace::default();
    std::mem::swap(&mut workspace.graph, graph);
    let (function, switches): (&Bytecode, &Switches) = (&function, &plan.switches);
    let mut run: Run<'_, Compact> =
        Run { workspace: &mut workspace, function, switches, meter, own_phase: Phase::Build };
    let outcome: Outcome = run
        .phase(Phase::Build, |editor, _| editor.adopt_graph())
        .and_then(|()| run_passes(&mut run, &mut pass::create_all(plan)));
    *graph = workspace.graph;
    outcome
}

fn optimise_text(source: &str, plan: &Plan, meter: &mut Meter) -> Result<String, text::Error> {
    text::transform(source, |function| {
        let mut graph: Graph<Compact> = crate::read(function)?;
        optimise(&mut graph, &function.unit, plan, meter)?;
        Ok(graph.renumbered().to_string())
    })
}

fn build<S: Storage>(run: &mut Run<'_, S>, builder: &mut Builder, copier: &mut LoopCopier) -> Outcome {
    run.phase(Phase::Build, |editor, _| {
        editor.graph.reset(editor.switches.memory == Memory::Chain);
        editor.state.numbers.reset(editor.function.code.len());
        editor.state.worklist.reset(editor.switches);
        builder.build(editor);
    })?;
    if builder.closed_loops.is_empty() {
        return Ok(());
    }
    run.phase(Phase::Loops, |editor, _| copier.copy_all(editor, &builder.closed_loops))
}

/// The peepholes run before each pass but those that take a raw graph, and after the last.
fn run_passes<S: Storage>(run: &mut Run<'_, S>, mut passes: &mut [Box<dyn AnyPass>]) -> Outcome
where
    dyn AnyPass: RunsOn<S>,
{
    let (unit, switches): (&Unit, &Switches) = (&run.function.unit, run.switches);
    run.workspace.state.opcodes = run.function.opcodes;
    while let [pass, following @ ..] = passes {
        let opcodes: &OpcodeSet = &run.workspace.state.opcodes.clone();
        RunsOn::<S>::run_if_needed(&mut **pass, run, &Survey { unit, switches, opcodes, following })?;
        passes = following;
    }
    run.simplify()
}
