//! What a pass of the CFG is, and what it is run with.
//!
//! A pass is called once for each function, through a pointer. Its stack of reducers is a type, so no operation is.

use std::any::{Any, TypeId};

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{
    BlockId, Bytecode, Level, Meter, Opcode, PassEntry, PassInfo, Phase, Plan, Switches, Unit, VerifyError,
};

use crate::assembler::{Assembler, Reducer, Workspace};
use crate::copier::copy;
use crate::graph::Graph;
use crate::reducers::Tables;

/// An error is a bug that a verifier found.
pub type Outcome = Result<(), VerifyError>;

/// A pass, with whatever it keeps from one function to the next. Its reducers reach that through [`Assembler::pass`].
pub trait Pass: Default + Send + 'static {
    const INFO: &'static PassInfo;

    /// Whether it can start from a graph that has not been through the rules.
    const TAKES_RAW_GRAPH: bool = false;

    /// Reads the pass's own parameters, once, before the first function.
    fn configure(&mut self, _switches: &Switches) {}

    /// False if running would be a waste. It is asked for every function, so it should not walk the graph.
    fn has_work(&self, function: &Survey) -> bool;

    /// Most passes are one call of [`Run::copy`] or [`Run::analyse_and_copy`].
    fn run(&mut self, run: &mut Run) -> Outcome;
}

/// `P` as a value, for a list of passes or for the registry.
pub const fn entry<P: Pass>() -> PassEntry {
    let create: &'static Create = const { &Create(create::<P>) };
    PassEntry { info: P::INFO, middle_end: crate::pipeline::NAME, body: create }
}

struct Create(fn(&Switches) -> Step);

/// A pass at its place in a plan.
pub(crate) struct Step {
    pub pass: Box<dyn AnyPass>,
    pub phase: Phase,
    pub takes_raw_graph: bool,
    id: TypeId,
}

fn create<P: Pass>(switches: &Switches) -> Step {
    let mut pass: P = P::default();
    pass.configure(switches);
    Step { pass: Box::new(pass), phase: P::INFO.phase(), takes_raw_graph: P::TAKES_RAW_GRAPH, id: TypeId::of::<P>() }
}

/// Makes the passes of a plan for the CFG.
pub(crate) fn create_all(plan: &Plan) -> Vec<Step> {
    let create = |entry: &PassEntry| entry.body.downcast_ref::<Create>().expect("a pass of the CFG").0(&plan.switches);
    plan.passes.iter().map(create).collect()
}

/// A [`Pass`] without its type.
pub(crate) trait AnyPass: Send {
    fn is_needed(&self, function: &Survey) -> bool;
    fn perform(&mut self, run: &mut Run) -> Outcome;
}

impl<P: Pass> AnyPass for P {
    fn is_needed(&self, function: &Survey) -> bool {
        self.has_work(function)
    }

    fn perform(&mut self, run: &mut Run) -> Outcome {
        self.run(run)
    }
}

/// What is known of a function without a walk.
#[derive(Clone, Copy)]
pub struct Survey<'a> {
    pub unit: &'a Unit,
    pub switches: &'a Switches,
    pub graph: &'a Graph,
    following: &'a [Step],
}

impl<'a> Survey<'a> {
    /// False only if the graph has none of `opcodes`.
    #[inline]
    pub fn may_contain(&self, opcodes: &[Opcode]) -> bool {
        self.graph.may_contain(opcodes)
    }

    /// Whether the next pass in the list is a `P`.
    pub fn is_next<P: Pass>(&self) -> bool {
        self.following.first().is_some_and(|next| next.id == TypeId::of::<P>())
    }

    /// The view from the next `P` in the list, if no pass before that has work for the graph as it is. Passes use this
    /// to share a copy.
    pub fn at_next<P: Pass>(mut self) -> Option<Survey<'a>> {
        loop {
            let (next, following): (&Step, &[Step]) = self.following.split_first()?;
            self.following = following;
            if next.id == TypeId::of::<P>() {
                return Some(self);
            } else if next.pass.is_needed(&self) {
                return None;
            }
        }
    }
}

/// The graph, with the buffers that belong to no one pass.
#[derive(Default)]
pub(crate) struct Buffers {
    pub graph: Graph,
    /// The buffer that the next copy writes.
    spare: Graph,
    workspace: Workspace,
    pub tables: Tables,
}

/// One function on its way through the passes.
pub struct Run<'a> {
    pub(crate) buffers: &'a mut Buffers,
    pub(crate) function: &'a Bytecode,
    pub switches: &'a Switches,
    pub(crate) meter: &'a mut Meter,
    /// What the next work is charged to. It starts as the phase of the pass that is running.
    pub phase: Phase,
    pub(crate) following: &'a [Step],
}

impl Run<'_> {
    pub fn survey(&self) -> Survey<'_> {
        let (switches, following): (&Switches, &[Step]) = (self.switches, self.following);
        Survey { unit: &self.function.unit, switches, graph: &self.buffers.graph, following }
    }

    /// Copies the graph through the stack `S`.
    pub fn copy<S: Reducer>(&mut self, pass: &mut impl Any) -> Outcome {
        self.analyse_and_write(pass, |_, _, _, _| true, copy::<S>).map(drop)
    }

    /// Analyses the graph, and copies it through the stack `S` if the analysis says so. Returns whether it did.
    pub fn analyse_and_copy<S: Reducer, P: Any>(
        &mut self,
        pass: &mut P,
        analyse: impl FnOnce(&mut P, &mut Graph, &mut Tables, &mut Meter) -> bool,
    ) -> Result<bool, VerifyError> {
        self.analyse_and_write(pass, analyse, copy::<S>)
    }

    /// Works on the graph where it is.
    pub fn in_place(&mut self, work: impl FnOnce(&mut Graph, &mut Tables, &mut Meter)) -> Outcome {
        let analyse = |_: &mut (), graph: &mut Graph, tables: &mut Tables, meter: &mut Meter| {
            work(graph, tables, meter);
            false
        };
        self.analyse_and_write(&mut (), analyse, |_| {}).map(drop)
    }

    /// One phase, after which the graph is counted, dumped and verified as the meter asks.
    pub(crate) fn analyse_and_write<P: Any>(
        &mut self,
        pass: &mut P,
        analyse: impl FnOnce(&mut P, &mut Graph, &mut Tables, &mut Meter) -> bool,
        write: impl FnOnce(&mut Assembler),
    ) -> Result<bool, VerifyError> {
        let Buffers { graph, spare, workspace, tables } = &mut *self.buffers;
        let (bytecode, switches): (&Bytecode, &Switches) = (self.function, self.switches);
        let is_written: bool = self.meter.phase(self.phase, |meter| {
            let is_needed: bool = analyse(pass, graph, tables, meter);
            if is_needed {
                write(&mut Assembler {
                    input: graph,
                    output: spare,
                    bytecode,
                    unit: &bytecode.unit,
                    switches,
                    meter,
                    workspace,
                    tables,
                    pass,
                    block: BlockId::NONE,
                    is_changed: false,
                });
                std::mem::swap(graph, spare);
                // They were found in the graph that has just been replaced.
                tables.redundant_loads.clear();
                if graph.has_idle_phis() && switches.idle_phi_elimination {
                    tables.idle_phis.mark(graph, meter);
                }
            }
            is_needed
        });
        let level = || if self.phase == standard::LOWER.phase() { Level::Machine } else { Level::Generic };
        self.meter.inspect(
            || graph.census(switches.dead_code),
            |phase| graph.snapshot(phase, switches.dead_code),
            || graph.verify(&bytecode.unit, level()),
        )?;
        Ok(is_written)
    }
}
