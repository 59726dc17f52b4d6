//! One function through one pipeline: the graph after each phase, and the machine code.

use std::sync::Arc;
use std::time::Duration;

use shoreline_ir_core::{
    Bytecode, Counter, EqualOrigins, Meter, MeterOptions, Opcode, Phase, PhaseRecords, Snapshot, SnapshotNode,
    SourceMap,
};

use super::{Instruction, Listing, PhaseLog, Source, instructions};
use crate::dump::FunctionDump;
use crate::{Engine, Error};

/// What a dump holds besides its text, if its engine keeps sources.
pub(crate) struct Observed {
    /// As it was before the compilation.
    pub function: Bytecode,
    pub runs: Vec<(Phase, Duration)>,
    pub records: PhaseRecords,
    pub sources: SourceMap,
    pub equals: EqualOrigins,
    /// The function's own, and then those of the functions inlined into it.
    pub listings: Vec<Listing>,
}

/// A phase, with the runs of it that follow at once. In the sea those are the peepholes that a pass is charged for.
#[non_exhaustive]
pub struct Step {
    pub phase: &'static str,
    /// `None` in the backend.
    pub graph: Option<Snapshot>,
}

/// One function through one pipeline.
#[non_exhaustive]
pub struct Compilation {
    pub steps: Vec<Step>,
    pub instructions: Vec<Instruction>,
    pub code_bytes: usize,
    /// This and the next three are the counters of these names.
    pub final_operations: u64,
    pub spills: u64,
    pub reloads: u64,
    pub moves: u64,
    engine: Engine,
    function: Bytecode,
    sources: SourceMap,
    /// The place of each position of `sources`.
    places: Vec<usize>,
}

impl Compilation {
    pub(super) fn new(engine: &Engine, dump: FunctionDump, source: &mut Source) -> Result<Compilation, Error> {
        let Observed { function, runs, records, sources, equals, listings } =
            dump.observed.expect("the engine keeps sources");
        let total = |counter: Counter| records.iter().map(|(_, record)| record.counters[counter as usize]).sum();
        let steps: Vec<Step> = steps(&runs, dump.snapshots);
        let Some(last) = steps.iter().rev().find_map(|step| step.graph.as_ref()) else {
            return Err(Error::Unsupported("the middle end never calls `Meter::inspect_schedule`".into()));
        };
        let places: Vec<usize> = source.add(&sources, &listings);
        for (opcode, origins) in equals.sets() {
            let found = origins.iter().filter_map(|&origin| sources.find(origin));
            source.equals.insert((opcode, found.map(|position| places[position.0 as usize]).collect()));
        }
        Ok(Compilation {
            instructions: instructions::explain(&dump.code, last),
            steps,
            code_bytes: dump.code.bytes.len(),
            final_operations: total(Counter::FinalOperations),
            spills: total(Counter::Spills),
            reloads: total(Counter::Reloads),
            moves: total(Counter::Moves),
            engine: engine.clone(),
            function,
            places,
            sources,
        })
    }

    /// The schedule that the backend received.
    pub fn handed_over(&self) -> &Snapshot {
        self.steps.iter().rev().find_map(|step| step.graph.as_ref()).expect("`new` has found it")
    }

    /// Where a node of any step comes from, as an index of [`Source::places`].
    pub fn place(&self, node: &SnapshotNode) -> Option<usize> {
        place_of(node, &self.sources, &self.places)
    }

    /// Compiles the function's `Bytecode` once more, with nothing kept or counted, and gives the time of each step.
    pub fn time(&self) -> Result<Vec<Duration>, Error> {
        let (log, function): (Arc<PhaseLog>, Bytecode) = (PhaseLog::new(), self.function.clone());
        let step_limit: Option<u64> = self.engine.options().meter.step_limit;
        let mut meter: Meter =
            Meter::new(MeterOptions { observer: Some(log.clone()), step_limit, ..MeterOptions::default() });
        let compiled = self.engine.with_worker(|it| it.compiler.compile(&function, self.engine.target(), &mut meter));
        compiled.map_err(|error| Error::Verifier(error.0))?;
        Ok(log.take().chunk_by(|a, b| a.0 == b.0).map(|runs| runs.iter().map(|run| run.1).sum()).collect())
    }
}

/// What the whole function shares has no place.
pub(crate) fn place_of(node: &SnapshotNode, sources: &SourceMap, places: &[usize]) -> Option<usize> {
    use Opcode::{Const, Context, End, Param, Start};
    let position =
        sources.find(node.origin).filter(|_| !matches!(node.operator.opcode, Const | Context | Param | Start | End));
    position.map(|position| places[position.0 as usize])
}

fn steps(runs: &[(Phase, Duration)], snapshots: Vec<Snapshot>) -> Vec<Step> {
    let mut snapshots = snapshots.into_iter().peekable();
    let step = |runs: &[(Phase, Duration)]| -> Step {
        let phase: Phase = runs[0].0;
        let own = runs.iter().filter_map(|_| snapshots.next_if(|next| [phase, Phase::Simplify].contains(&next.phase)));
        Step { phase: phase.name(), graph: own.last() }
    };
    runs.chunk_by(|a, b| a.0 == b.0).map(step).collect()
}
