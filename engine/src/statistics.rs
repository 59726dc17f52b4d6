//! What a compilation cost.

use std::fmt;
use std::time::Duration;

use shoreline_ir_core::{self as ir, Counter, Meter, PhaseRecord, Rule};

/// A step of compilation. Phases order as the pipelines run them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Phase(pub(crate) ir::Phase);

impl Phase {
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    pub fn stage(self) -> Stage {
        match (self.0, self.0.stage()) {
            (ir::Phase::HandOver, _) => Stage::HandOver,
            (ir::Phase::Link, _) => Stage::Link,
            (_, ir::Stage::Frontend) => Stage::Frontend,
            (_, ir::Stage::Middle) => Stage::MiddleEnd,
            (_, ir::Stage::Backend) => Stage::Backend,
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The part of the compiler that a phase belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Parsing, validation, translation and inlining.
    Frontend,
    /// From building the graph to scheduling it.
    MiddleEnd,
    /// Writing the IR out for the backend. It is the middle end's cost, kept apart so that it can be left out.
    HandOver,
    Backend,
    /// Joining the functions and making them executable.
    Link,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Stage::Frontend => "frontend",
            Stage::MiddleEnd => "middle-end",
            Stage::HandOver => "hand-over",
            Stage::Backend => "backend",
            Stage::Link => "link",
        }
    }
}

/// The cost of compiling a module. Most of it is gathered only if the [`crate::Options`] ask.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    /// Wall-clock time from bytes in memory to executable code, validation included.
    pub compile_time: Duration,
    /// All the code, with its tables, its glue and the padding between functions.
    pub code_bytes: usize,
    /// The phases that ran, each summed over functions and threads. Needs `time_phases` or `counters`.
    pub phases: Vec<PhaseStatistics>,
    /// Needs `per_function`.
    pub functions: Vec<FunctionStatistics>,
    /// Every rewrite rule that the language can trigger, and how often it fired. Needs `counters`.
    pub rules: Vec<(&'static str, u64)>,
    /// How many rewrites were made. Needs `counters` or `rewrite_limit`.
    pub rewrites: u64,
    /// The rule behind the last rewrite that `rewrite_limit` allowed.
    pub last_rewrite: Option<&'static str>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PhaseStatistics {
    pub phase: Phase,
    /// Zero without `time_phases`.
    pub time: Duration,
    /// The counters that are not zero. Empty without `counters`.
    pub counters: Vec<(&'static str, u64)>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionStatistics {
    pub index: u32,
    pub name: String,
    pub source_bytes: usize,
    /// The length of the `Bytecode` that the middle end received, after inlining.
    pub operations: usize,
    pub code_bytes: usize,
    pub phases: Vec<PhaseStatistics>,
}

/// Sums what meters recorded.
#[derive(Clone)]
pub(crate) struct Tally {
    records: [PhaseRecord; ir::Phase::ALL.len()],
    rules: [u64; Rule::ALL.len()],
    steps: (u64, Option<Rule>),
    pub functions: Vec<FunctionStatistics>,
}

impl Default for Tally {
    fn default() -> Tally {
        let records = [PhaseRecord::default(); ir::Phase::ALL.len()];
        Tally { records, rules: [0; Rule::ALL.len()], steps: (0, None), functions: Vec::new() }
    }
}

impl Tally {
    /// Takes the meter's phases since the last call. Call it after each function, since a meter keeps only the latest
    /// value of a counter such as the size of the graph. `row` makes the function's own statistics, if they are wanted.
    pub fn take_function(&mut self, meter: &mut Meter, row: Option<FunctionStatistics>) {
        if meter.options().time || meter.options().count || row.is_some() {
            let records = meter.take_records();
            self.add_records(&records);
            self.functions.extend(row.map(|row| FunctionStatistics { phases: phases(&records), ..row }));
        }
    }

    /// How many rewrites have been made, and the last of them.
    pub fn steps(&self) -> (u64, Option<Rule>) {
        self.steps
    }

    /// Takes all that is left in a meter.
    pub fn take_meter(&mut self, mut meter: Meter) {
        self.take_function(&mut meter, None);
        self.add_rules(&meter.rules_fired, meter.steps);
    }

    pub fn merge(&mut self, mut other: Tally) {
        self.add_records(&other.records);
        self.add_rules(&other.rules, other.steps);
        self.functions.append(&mut other.functions);
    }

    fn add_records(&mut self, records: &[PhaseRecord]) {
        for (total, record) in self.records.iter_mut().zip(records).filter(|(_, record)| record.runs > 0) {
            total.runs += record.runs;
            total.time += record.time;
            total.counters.iter_mut().zip(record.counters).for_each(|(total, count)| *total += count);
        }
    }

    fn add_rules(&mut self, fired: &[u64], (steps, last): (u64, Option<Rule>)) {
        self.rules.iter_mut().zip(fired).for_each(|(total, count)| *total += count);
        self.steps = (self.steps.0 + steps, last.or(self.steps.1));
    }

    /// `listed` chooses the rules to report.
    pub fn finish(self, compile_time: Duration, code_bytes: usize, listed: impl Fn(Rule) -> bool) -> Statistics {
        let rules = Rule::ALL.iter().zip(self.rules).filter(|&(&rule, _)| listed(rule));
        Statistics {
            compile_time,
            code_bytes,
            phases: phases(&self.records),
            functions: self.functions,
            rules: rules.map(|(rule, count)| (rule.name(), count)).collect(),
            rewrites: self.steps.0,
            last_rewrite: self.steps.1.map(Rule::name),
        }
    }
}

fn phases(records: &[PhaseRecord]) -> Vec<PhaseStatistics> {
    let ran = ir::Phase::ALL.iter().zip(records).filter(|(_, record)| record.runs > 0);
    ran.map(|(&phase, record)| {
        let counters = Counter::ALL.iter().map(|counter| counter.name()).zip(record.counters);
        PhaseStatistics { phase: Phase(phase), time: record.time, counters: counters.filter(|&(_, n)| n > 0).collect() }
    })
    .collect()
}
