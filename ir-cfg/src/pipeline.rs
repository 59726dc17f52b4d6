//! The CFG as a middle end: it builds, runs the passes of a plan, moves code, and hands over.

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::switches::Tier;
use shoreline_ir_core::{
    Bytecode, Level, Meter, MiddleEnd, MiddleEndInfo, Phase, Plan, Scheduled, Successor, Switches, Unit, text,
};

use crate::assembler::{Assembler, Emit};
use crate::builder::Builder;
use crate::graph::Graph;
use crate::hand_over::{HandOver, take_over};
use crate::pass::{self, Buffers, Outcome, Run, Step};
use crate::reducers::{self, CleanUp, Folding, KnownMemory, Lower, Placement, Specialise, Variables};

type MidTier = Specialise<Variables<KnownMemory>>;

pub(crate) const NAME: &str = "cfg";

const STANDARD_PASSES: &[&str] = &[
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
];

pub const MIDDLE_END: MiddleEndInfo = MiddleEndInfo {
    switches: &[Switches::THROUGHOUT, Switches::CFG],
    passes: reducers::ALL,
    standard_passes: STANDARD_PASSES,
    create_successor: Some(|plan| Box::new(Cfg::new(plan))),
    optimise_text: Some(optimise_text),
    catches_exceptions: true,
    ..MiddleEndInfo::new(NAME, |plan| Box::new(Cfg::new(plan)))
};

/// The middle end. It keeps its buffers from one function to the next.
struct Cfg {
    switches: Switches,
    steps: Vec<Step>,
    output: Level,
    buffers: Buffers,
    builder: Builder,
    hand_over: HandOver,
}

impl MiddleEnd for Cfg {
    fn compile(&mut self, function: &Bytecode, meter: &mut Meter, output: &mut Scheduled) -> Outcome {
        self.build(function, meter)?;
        self.run_passes(function, meter, self.switches.tier == Tier::Top && !self.switches.fold_while_building)?;
        let &Switches { hoist, sink, clone, tier, .. } = &self.switches;
        let mut moves_code: bool = false;
        if (hoist || sink || clone) && tier != Tier::Mid && self.buffers.graph.block_count() > 1 {
            let mut run: Run = self.run(Phase::Schedule, function, meter);
            let switches: &Switches = run.switches;
            run.in_place(|graph, tables, meter| {
                moves_code = tables.placement.analyse(graph, &mut tables.loops, switches, meter);
            })?;
        }
        self.hand_over(moves_code, &function.unit, meter, output)
    }
}

/// The schedule has placed every operation already, so nothing is moved. Only the V8-style models use this.
impl Successor for Cfg {
    fn resume(
        &mut self,
        schedule: &Scheduled,
        function: &Bytecode,
        meter: &mut Meter,
        output: &mut Scheduled,
    ) -> Outcome {
        self.run(Phase::Build, function, meter).in_place(|graph, _, meter| take_over(schedule, meter, graph))?;
        self.run(standard::LOWER.phase(), function, meter).copy::<Lower<CleanUp>>(&mut ())?;
        self.run_passes(function, meter, false)?;
        self.hand_over(false, &function.unit, meter, output)
    }
}

/// Runs the passes of `plan` on a graph that was made elsewhere, and is well formed. Nothing is built or scheduled.
pub fn optimise(graph: &mut Graph, unit: &Unit, plan: &Plan, meter: &mut Meter) -> Outcome {
    let mut function: Bytecode = Bytecode::default();
    function.unit = unit.clone();
    let mut cfg: Cfg = Cfg::new(plan);
    std::mem::swap(&mut cfg.buffers.graph, graph);
    let outcome: Outcome = cfg.run_passes(&function, meter, true);
    *graph = cfg.buffers.graph;
    outcome
}

/// The graph of a function that was written in blocks.
pub fn read(function: &text::Function) -> Result<Graph, text::Error> {
    let mut graph: Graph = Graph::default();
    take_over(&function.to_blocks()?, &mut Meter::default(), &mut graph);
    Ok(graph)
}

fn optimise_text(source: &str, plan: &Plan, meter: &mut Meter) -> Result<String, text::Error> {
    text::transform(source, |function| {
        let mut graph: Graph = read(function)?;
        optimise(&mut graph, &function.unit, plan, meter)?;
        // This numbers the operations without gaps.
        let mut blocks: Scheduled = Scheduled::default();
        HandOver::default().write(&graph, None, plan.switches.dead_code, meter, &mut blocks);
        Ok(blocks.to_string())
    })
}

fn simplify(run: &mut Run) -> Outcome {
    let &Switches { constant_folding, algebra, reassociation, strength_reduction, value_numbering, .. } = run.switches;
    if constant_folding || algebra || reassociation || strength_reduction || value_numbering {
        run.copy::<Folding>(&mut ())?;
    }
    Ok(())
}

impl Cfg {
    fn new(plan: &Plan) -> Cfg {
        Cfg {
            switches: plan.switches.clone(),
            steps: pass::create_all(plan),
            output: plan.output,
            buffers: Buffers::default(),
            builder: Builder::default(),
            hand_over: HandOver::default(),
        }
    }

    fn run<'a>(&'a mut self, phase: Phase, function: &'a Bytecode, meter: &'a mut Meter) -> Run<'a> {
        Run { buffers: &mut self.buffers, function, switches: &self.switches, meter, phase, following: &[] }
    }

    fn build(&mut self, function: &Bytecode, meter: &mut Meter) -> Outcome {
        let Cfg { switches, buffers, builder, .. } = self;
        buffers.graph.clear();
        let build = |asm: &mut Assembler| match switches.tier {
            Tier::Mid | Tier::MidThenTop => builder.build::<MidTier>(asm),
            Tier::Top if switches.fold_while_building => builder.build::<Variables<Folding>>(asm),
            Tier::Top => builder.build::<Variables<Emit>>(asm),
        };
        let mut run: Run = Run { buffers, function, switches, meter, phase: Phase::Build, following: &[] };
        run.analyse_and_write(&mut (), |_, _, _, _| true, build).map(drop)
    }

    /// A graph that `is_raw` goes through the rules first, unless a pass that takes it so has run by then.
    fn run_passes(&mut self, function: &Bytecode, meter: &mut Meter, mut is_raw: bool) -> Outcome {
        let Cfg { switches, steps, buffers, .. } = self;
        let mut steps: &mut [Step] = steps;
        while let [step, following @ ..] = steps {
            let mut run: Run = Run { buffers, function, switches, meter, phase: Phase::Simplify, following };
            if !step.takes_raw_graph && std::mem::take(&mut is_raw) {
                simplify(&mut run)?;
            }
            if step.pass.is_needed(&run.survey()) {
                is_raw = false;
                run.phase = step.phase;
                step.pass.perform(&mut run)?;
            }
            steps = following;
        }
        if is_raw { simplify(&mut self.run(Phase::Simplify, function, meter)) } else { Ok(()) }
    }

    fn hand_over(&mut self, moves_code: bool, unit: &Unit, meter: &mut Meter, output: &mut Scheduled) -> Outcome {
        let Buffers { graph, tables, .. } = &self.buffers;
        let placement: Option<&Placement> = moves_code.then_some(&tables.placement);
        let drops_unused: bool = self.switches.dead_code;
        meter.phase(Phase::HandOver, |meter| self.hand_over.write(graph, placement, drops_unused, meter, output));
        meter.inspect_schedule(output, unit, self.output)
    }
}
