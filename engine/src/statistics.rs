//! What a compilation cost.

use std::cmp::Ordering;
use std::fmt;
use std::time::Duration;

use shoreline_ir_core::{self as ir, Counter, Meter, PhaseRecords, Rule, Stage};

use crate::Engine;

/// A step of compilation. Phases order as they are run, but those of passes, which have no one order, by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Phase(pub(crate) ir::Phase);

impl Phase {
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    pub fn stage(self) -> Stage {
        self.0.stage()
    }
}

impl Ord for Phase {
    fn cmp(&self, other: &Phase) -> Ordering {
        (self.0.rank(), self.name()).cmp(&(other.0.rank(), other.name()))
    }
}

impl PartialOrd for Phase {
    fn partial_cmp(&self, other: &Phase) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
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
    /// The phases that ran, in order, each summed over functions and threads. Needs `time_phases` or `counters`.
    pub phases: Vec<PhaseStatistics>,
    /// Needs `per_function`.
    pub functions: Vec<FunctionStatistics>,
    /// Every rewrite rule that the language can trigger, and each pass that made rewrites under its own
    /// name, with how often. Needs `counters`.
    pub rules: Vec<(&'static str, u64)>,
    /// How many rewrites were made. Needs `counters` or `rewrite_limit`.
    pub rewrites: u64,
    /// The rule or pass behind the last rewrite that `rewrite_limit` allowed.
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
    records: PhaseRecords,
    rules: [u64; Rule::ALL.len()],
    steps: (u64, Option<&'static str>),
    pub functions: Vec<FunctionStatistics>,
}

impl Default for Tally {
    fn default() -> Tally {
        Tally { records: PhaseRecords::default(), rules: [0; Rule::ALL.len()], steps: (0, None), functions: Vec::new() }
    }
}

impl Tally {
    /// Takes the meter's phases since the last call. Call it after each function, since a meter keeps only the latest
    /// value of a counter such as the size of the graph. `row` makes the function's own statistics, if they are wanted.
    pub fn take_function(&mut self, meter: &mut Meter, row: Option<FunctionStatistics>) {
        if meter.options().time || meter.options().count || row.is_some() {
            let records = meter.take_records();
            self.records.add(&records);
            self.functions.extend(row.map(|row| FunctionStatistics { phases: phases(&records), ..row }));
        }
    }

    /// How many rewrites have been made, and the last of them.
    pub fn steps(&self) -> (u64, Option<&'static str>) {
        self.steps
    }

    /// Takes all that is left in a meter.
    pub fn take_meter(&mut self, mut meter: Meter) {
        self.take_function(&mut meter, None);
        self.add_rules(&meter.rules_fired, meter.steps);
    }

    pub fn merge(&mut self, mut other: Tally) {
        self.records.add(&other.records);
        self.add_rules(&other.rules, other.steps);
        self.functions.append(&mut other.functions);
    }

    fn add_rules(&mut self, fired: &[u64], (steps, last): (u64, Option<&'static str>)) {
        self.rules.iter_mut().zip(fired).for_each(|(total, count)| *total += count);
        self.steps = (self.steps.0 + steps, last.or(self.steps.1));
    }

    /// `listed` chooses the rules to report.
    pub fn finish(
        mut self,
        engine: &Engine,
        compile_time: Duration,
        code_bytes: usize,
        listed: impl Fn(Rule) -> bool,
    ) -> Statistics {
        let mut totals: Vec<PhaseStatistics> = phases(&self.records);
        for rows in self.functions.iter_mut().map(|function| &mut function.phases).chain([&mut totals]) {
            let place = |phase: Phase| engine.recipe().phases().position(|name| name == phase.name());
            rows.sort_by_cached_key(|&PhaseStatistics { phase, .. }| (phase.0.rank(), place(phase), phase.name()));
        }
        let mut own: Vec<(&str, u64)> = self.records.iter().map(|(phase, row)| (phase.name(), row.rewrites)).collect();
        own.retain(|&(_, count)| count > 0 && engine.options().meter.count);
        own.sort_unstable();
        let rules = Rule::ALL.iter().zip(self.rules).filter(|&(&rule, _)| listed(rule));
        Statistics {
            compile_time,
            code_bytes,
            phases: totals,
            functions: self.functions,
            rules: rules.map(|(rule, count)| (rule.name(), count)).chain(own).collect(),
            rewrites: self.steps.0,
            last_rewrite: self.steps.1,
        }
    }
}

fn phases(records: &PhaseRecords) -> Vec<PhaseStatistics> {
    let ran = records.iter().filter(|(_, record)| record.runs > 0);
    ran.map(|(phase, record)| {
        let counters = Counter::ALL.iter().map(|counter| counter.name()).zip(record.counters);
        PhaseStatistics { phase: Phase(phase), time: record.time, counters: counters.filter(|&(_, n)| n > 0).collect() }
    })
    .collect()
}
