//! The phase meter: everything that watches a compilation without being part of it.
//!
//! When it is off, a phase is a plain call and a counter is one predictable branch.

mod census;
mod phase;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use census::{Census, Walk};
pub use phase::{Counter, Phase, Stage};
use smallvec::SmallVec;

use crate::origin::Bodies;
use crate::{
    Bytecode, EqualOrigins, Level, Operator, Origin, Rule, Scheduled, Snapshot, SourceMap, Unit, Value, VerifyError,
};

/// Called at the boundaries of every phase, on the thread that runs it.
pub trait Observer: Send + Sync {
    fn enter(&self, phase: Phase);
    fn leave(&self, phase: Phase);
}

/// What to watch. The default is nothing.
#[derive(Clone, Default)]
pub struct MeterOptions {
    /// Time each phase.
    pub time: bool,
    /// Keep the counters, and how often each rule fired.
    pub count: bool,
    /// Run the verifiers after every phase, and the allocation checker.
    pub verify: bool,
    /// Keep a [`Snapshot`] after every phase.
    pub snapshots: bool,
    /// Keep the [`Origin`] of every operation and machine instruction. Snapshots do so too.
    pub origins: bool,
    /// Allow only this many rewrites, to bisect a miscompilation.
    pub step_limit: Option<u64>,
    pub observer: Option<Arc<dyn Observer>>,
}

/// What one phase cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PhaseRecord {
    pub runs: u64,
    pub time: Duration,
    pub counters: [u64; Counter::ALL.len()],
    /// The rewrites that were made under the phase's own name, and not under a [`Rule`].
    pub rewrites: u64,
}

/// The phases that have run, each once. There is room for all of a named pipeline's, so that measuring allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct PhaseRecords(SmallVec<[(Phase, PhaseRecord); 24]>);

impl PhaseRecords {
    fn position(&mut self, phase: Phase) -> usize {
        self.0.iter().position(|&(known, _)| known == phase).unwrap_or_else(|| {
            self.0.push((phase, PhaseRecord::default()));
            self.0.len() - 1
        })
    }

    pub fn add(&mut self, other: &PhaseRecords) {
        for (phase, record) in other.iter() {
            let position: usize = self.position(phase);
            let total: &mut PhaseRecord = &mut self.0[position].1;
            total.runs += record.runs;
            total.time += record.time;
            total.rewrites += record.rewrites;
            total.counters.iter_mut().zip(record.counters).for_each(|(total, count)| *total += count);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Phase, &PhaseRecord)> {
        self.0.iter().map(|(phase, record)| (*phase, record))
    }
}

/// One worker's meter. Take its records after each function.
pub struct Meter {
    options: MeterOptions,
    is_watching_phases: bool,
    is_watching_rules: bool,
    is_watching_visits: bool,
    keeps_origins: bool,
    bodies: Bodies,
    current: Phase,
    /// Where the record of the current phase is.
    position: usize,
    last_visit: Option<usize>,
    side_tables: usize,
    live_nodes: u64,
    /// The graph as the last phase before scheduling left it.
    optimised: Census,
    /// Whether the peepholes have changed nothing since their last visit began.
    is_visit_idle: bool,
    has_stepped: bool,
    records: PhaseRecords,
    /// How often each rule fired, in the order of [`Rule::ALL`].
    pub rules_fired: [u64; Rule::ALL.len()],
    /// The rewrites allowed so far, and the name of the last one's rule or phase.
    pub steps: (u64, Option<&'static str>),
    pub snapshots: Vec<Snapshot>,
}

impl Default for Meter {
    fn default() -> Meter {
        Meter::new(MeterOptions::default())
    }
}

impl Meter {
    pub fn new(options: MeterOptions) -> Meter {
        Meter {
            is_watching_phases: (options.time || options.count || options.verify || options.snapshots)
                || (options.observer.is_some() || options.step_limit.is_some()),
            is_watching_rules: options.count || options.step_limit.is_some(),
            is_watching_visits: options.count || options.origins || options.snapshots,
            keeps_origins: options.origins || options.snapshots,
            bodies: Bodies::default(),
            options,
            current: Phase::Parse,
            position: 0,
            last_visit: None,
            side_tables: 0,
            live_nodes: 0,
            optimised: Census::default(),
            is_visit_idle: false,
            has_stepped: false,
            records: PhaseRecords::default(),
            rules_fired: [0; Rule::ALL.len()],
            steps: (0, None),
            snapshots: Vec::new(),
        }
    }

    #[inline]
    pub fn options(&self) -> &MeterOptions {
        &self.options
    }

    /// Runs `work` as `phase`. Phases do not nest, but one may run several times.
    #[inline]
    pub fn phase<T>(&mut self, phase: Phase, work: impl FnOnce(&mut Meter) -> T) -> T {
        let start: Option<Instant> = if self.is_watching_phases { self.enter(phase) } else { None };
        let result: T = work(self);
        if self.is_watching_phases {
            self.leave(start);
        }
        result
    }

    fn enter(&mut self, phase: Phase) -> Option<Instant> {
        (self.current, self.last_visit, self.side_tables) = (phase, None, 0);
        self.position = self.records.position(phase);
        (self.is_visit_idle, self.has_stepped) = (false, false);
        self.options.observer.iter().for_each(|observer| observer.enter(phase));
        self.options.time.then(Instant::now)
    }

    fn leave(&mut self, start: Option<Instant>) {
        let time: Duration = start.map_or(Duration::ZERO, |start| start.elapsed());
        let record: &mut PhaseRecord = self.record();
        record.time += time;
        record.runs += 1;
        self.options.observer.iter().for_each(|observer| observer.leave(self.current));
    }

    /// The record of the current phase. Outside any phase, that of the last.
    fn record(&mut self) -> &mut PhaseRecord {
        if self.position >= self.records.0.len() {
            self.position = self.records.position(self.current);
        }
        &mut self.records.0[self.position].1
    }

    /// Looks at the IR after a phase, off the clock. Each closure runs only if its option is on.
    #[inline]
    pub fn inspect(
        &mut self,
        census: impl FnOnce() -> Census,
        snapshot: impl FnOnce(Phase) -> Snapshot,
        verify: impl FnOnce() -> Result<(), VerifyError>,
    ) -> Result<(), VerifyError> {
        if self.options.count {
            self.record_census(census());
        }
        if self.options.snapshots {
            self.snapshots.push(snapshot(self.current));
        }
        if self.options.verify {
            verify().map_err(|error| VerifyError(format!("after {}: {error}", self.current.name())))?;
        }
        Ok(())
    }

    /// [`Meter::inspect`] after hand-over. No operator may be above `level`.
    #[inline]
    pub fn inspect_schedule(&mut self, schedule: &Scheduled, unit: &Unit, level: Level) -> Result<(), VerifyError> {
        self.inspect(|| schedule.census(), |phase| schedule.snapshot(phase), || schedule.verify(unit, level))
    }

    fn record_census(&mut self, census: Census) {
        self.record();
        let PhaseRecord { runs, counters, .. } = &mut self.records.0[self.position].1;
        if *runs == 1 {
            counters[Counter::NodesIn as usize] = self.live_nodes;
        }
        self.live_nodes = (census.pinned + census.floating) as u64;
        counters[Counter::NodesOut as usize] = self.live_nodes;
        counters[Counter::Pinned as usize] = census.pinned as u64;
        counters[Counter::Floating as usize] = census.floating as u64;
        counters[Counter::DeadNodes as usize] = census.dead as u64;
        counters[Counter::Bytes as usize] = census.bytes as u64;
        if !matches!(self.current, Phase::Schedule | Phase::HandOver) {
            self.optimised = census;
        }
        let Census { pinned, floating, phis, walk, .. } = self.optimised;
        counters[Counter::WalkDistance as usize] = walk.distance as u64;
        counters[Counter::WalkSteps as usize] = walk.steps as u64;
        if matches!(self.current, Phase::Build | Phase::HandOver) {
            counters[Counter::GraphNodes as usize] = (pinned + floating) as u64;
            counters[Counter::ChainNodes as usize] = pinned as u64;
            counters[Counter::PhiNodes as usize] = phis as u64;
            counters[Counter::WalkMisses as usize] = walk.misses as u64;
            counters[Counter::WalkUnprefetchedMisses as usize] = walk.unprefetched_misses as u64;
        }
        if self.current == Phase::HandOver {
            counters[Counter::FinalOperations as usize] = census.operations as u64;
            counters[Counter::Loads as usize] = census.loads as u64;
            counters[Counter::TypeChecksLeft as usize] = census.type_checks as u64;
        }
        let working_set: &mut u64 = &mut counters[Counter::WorkingSet as usize];
        *working_set = (*working_set).max((census.bytes + self.side_tables) as u64);
    }

    /// Adds to a counter of the current phase.
    #[inline]
    pub fn count(&mut self, counter: Counter, amount: usize) {
        if self.options.count {
            self.record_count(counter, amount);
        }
    }

    #[cold]
    fn record_count(&mut self, counter: Counter, amount: usize) {
        self.record().counters[counter as usize] += amount as u64;
    }

    /// Counts a visit to the node that lies `address()` bytes into its arena.
    #[inline]
    pub fn visit(&mut self, address: impl FnOnce() -> usize) {
        if self.options.count {
            self.record_visit(address());
        }
    }

    #[cold]
    fn record_visit(&mut self, address: usize) {
        let distance: usize = self.last_visit.replace(address).map_or(0, |last| last.abs_diff(address));
        self.count(Counter::Visits, 1);
        self.count(Counter::VisitDistance, distance);
    }

    /// Counts that the peepholes take up a node, or an operation that is being made.
    #[inline]
    pub fn peephole_visit(&mut self) {
        if self.options.count {
            self.is_visit_idle = true;
            self.record_count(Counter::PeepholeVisits, 1);
        }
    }

    /// Counts that this visit changes it, once however many rewrites that takes. [`Meter::step`] does so for the rules.
    #[inline]
    pub fn peephole_change(&mut self) {
        if self.is_visit_idle {
            self.is_visit_idle = false;
            self.record_count(Counter::PeepholeChanges, 1);
        }
    }

    /// Notes an operation of the source, or a copy of one, before anything can fold it.
    #[inline]
    pub fn built(&mut self, op: Operator) {
        if self.options.count {
            self.record_built(op);
        }
    }

    #[cold]
    fn record_built(&mut self, op: Operator) {
        self.record_count(Counter::TypeChecksBuilt, usize::from(census::is_type_check(op)));
        // The sea copies a loop after it has folded it, and the CFG folds each copy.
        self.record_count(Counter::DirectCalls, usize::from(op.is_revealed_call()));
    }

    /// Whether a visit is counted, or says where the next operations come from.
    #[inline]
    pub fn is_watching_visits(&self) -> bool {
        self.is_watching_visits
    }

    #[inline]
    pub fn keeps_origins(&self) -> bool {
        self.keeps_origins
    }

    /// Starts the origins of the function that a middle end is about to get.
    #[inline]
    pub fn begin_function(&mut self, function: &Bytecode) {
        if self.keeps_origins {
            self.bodies = Bodies::default();
            self.begin_inlined(function, Origin::NONE);
        }
    }

    /// Says that the next `Bytecode` to be built is that of a callee, which is inlined at `call`.
    #[inline]
    pub fn begin_inlined(&mut self, callee: &Bytecode, call: Origin) {
        if self.keeps_origins {
            self.bodies.add(&callee.sources, callee.code.len(), call);
        }
    }

    /// Goes back from a callee to the `Bytecode` whose first operation has the origin `first`.
    pub fn resume_body(&mut self, first: Origin) {
        self.bodies.start = first.0;
    }

    /// The origin that an operation of the `Bytecode` being built stands for.
    pub fn origin(&self, value: Value) -> Origin {
        self.bodies.origin(value)
    }

    /// The positions of the last function's origins.
    pub fn sources(&self) -> &SourceMap {
        &self.bodies.sources
    }

    /// Those of the function being compiled, or of the last.
    pub fn equal_origins(&mut self) -> &mut EqualOrigins {
        &mut self.bodies.equals
    }

    /// Adds a pass's own tables to the working set of the current phase.
    #[inline]
    pub fn side_tables(&mut self, bytes: usize) {
        self.side_tables = self.side_tables.wrapping_add(bytes);
    }

    /// Asks leave for one rewrite. Every optimisation must ask just before it changes anything.
    #[inline]
    pub fn step(&mut self, rule: Rule) -> bool {
        !self.is_watching_rules || self.record_step(rule)
    }

    /// As [`Meter::step`], for a rewrite that is no [`Rule`]. It goes by the name of the current phase.
    #[inline]
    pub fn own_step(&mut self) -> bool {
        !self.is_watching_rules || self.record_own_step()
    }

    #[cold]
    fn record_step(&mut self, rule: Rule) -> bool {
        let allowed: bool = self.take_step(rule.name());
        self.rules_fired[rule as usize] += u64::from(allowed);
        if allowed && rule.is_peephole() {
            self.peephole_change();
        }
        match rule {
            Rule::DirectCall => self.count(Counter::DirectCalls, allowed.into()),
            Rule::InlineCall => self.count(Counter::InlinedCalls, allowed.into()),
            _ => {}
        }
        allowed
    }

    #[cold]
    fn record_own_step(&mut self) -> bool {
        let allowed: bool = self.take_step(self.current.name());
        self.record().rewrites += u64::from(allowed);
        allowed
    }

    fn take_step(&mut self, name: &'static str) -> bool {
        let allowed: bool = self.options.step_limit.is_none_or(|limit| self.steps.0 < limit);
        if allowed {
            self.steps = (self.steps.0 + 1, Some(name));
            self.has_stepped = true;
        }
        allowed
    }

    /// Whether a rewrite has been counted in this phase since this was last asked.
    pub fn take_has_stepped(&mut self) -> bool {
        std::mem::take(&mut self.has_stepped)
    }

    /// The records since they were last taken.
    pub fn take_records(&mut self) -> PhaseRecords {
        self.live_nodes = 0;
        std::mem::take(&mut self.records)
    }
}
