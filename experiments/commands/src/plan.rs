//! The order of measurement: randomised, paired blocks.
//!
//! The plan is a function of the config, the programs and the tools alone. A resumed run and every shard therefore
//! compute the same one, and a block is known by its position in it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shoreline_report::format::{Language, Shard};

use crate::config::{Config, Section};
use crate::group::Group;
use crate::programs::Listed;
use crate::protocol::Method;
use crate::tools::Tools;

/// Both paddings stay below a page, within which the stack's and the code's alignment matter.
const PAGE: usize = 4096;
/// Code moves by whole cache lines, which keeps the alignment that the backend chose for loops.
const CACHE_LINE: usize = 64;
/// How much longer a process may take under Callgrind.
const SIMULATION_SLOWDOWN: f64 = 30.0;

/// One child process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    /// A position in `Config::pipelines`.
    pub pipeline: usize,
    pub groups: BTreeSet<Group>,
    pub iterations: u32,
    pub time_limit: Duration,
    pub environment_padding: usize,
    pub code_padding: usize,
    /// What this machine lacks for the task, which then yields rows without values.
    pub missing: Option<&'static str>,
}

/// Tasks that run back to back on one host, and are committed together.
#[derive(Debug, PartialEq)]
pub struct Block {
    pub id: usize,
    /// A position in the list of programs.
    pub program: usize,
    pub repetition: u32,
    pub method: Method,
    pub tasks: Vec<Task>,
}

impl Block {
    /// All that is measured of one program in one repetition falls to one shard, and each program visits them all.
    pub fn belongs_to(&self, shard: Shard) -> bool {
        (self.program + self.repetition as usize) % shard.count as usize + 1 == shard.index as usize
    }
}

/// For each repetition, program and method, the task of each pipeline.
type Demand = BTreeMap<(u32, usize, Method), BTreeMap<usize, Task>>;

pub fn plan(config: &Config, programs: &[Listed], tools: &Tools) -> Vec<Block> {
    let mut random = ChaCha8Rng::seed_from_u64(config.seed);
    let (mut noisy, mut exact) = (Vec::new(), Vec::new());
    for ((repetition, program, method), tasks) in demand(config, programs, tools) {
        let block = |tasks| Block { id: 0, program, repetition, method, tasks };
        let mut tasks: Vec<Task> = tasks.into_values().collect();
        if method.is_noisy() {
            tasks.shuffle(&mut random);
            // Later iterations are warmer, so both sides of a ratio need the same number, whichever files asked.
            let iterations = tasks.iter().map(|task| task.iterations).max().unwrap_or_default();
            for task in &mut tasks {
                task.iterations = iterations;
                task.environment_padding = random.random_range(0..PAGE);
                task.code_padding = random.random_range(0..PAGE / CACHE_LINE) * CACHE_LINE;
            }
            noisy.push(block(tasks));
        } else {
            exact.extend(tasks.into_iter().map(|task| block(vec![task])));
        }
    }
    // Whole repetitions follow each other, so that a slow spell of the machine cannot fall on one program alone.
    noisy.chunk_by_mut(|a, b| a.repetition == b.repetition).for_each(|round| round.shuffle(&mut random));
    // The longest go first, so that no core waits for a straggler at the end.
    exact.sort_by_key(|block| (block.method == Method::Counted, Reverse(programs[block.program].bytes)));
    noisy.into_iter().chain(exact).enumerate().map(|(id, block)| Block { id, ..block }).collect()
}

/// The union of what the sections ask for, so that nothing is measured twice.
fn demand(config: &Config, programs: &[Listed], tools: &Tools) -> Demand {
    let twin = config.pipelines.len() - 1;
    let mut demand = Demand::new();
    for (position, section) in config.sections.iter().enumerate() {
        let ways: Vec<_> = section.metrics.iter().flat_map(|&group| ways(section, group, tools)).collect();
        let listed = programs.iter().enumerate().filter(|(_, listed)| listed.sections.contains(&position));
        for (program, listed) in listed {
            let cached = section.cache.covers(&listed.program.name);
            let ways = ways.iter().filter(|way| cached || !matches!(way.0, Group::CompileCache | Group::RunCache));
            for (pipeline, spec) in config.pipelines.iter().enumerate() {
                let name = if pipeline == twin { &config.baseline } else { &spec.name };
                if !section.pipelines.contains(name) || (spec.javascript_only && listed.language() != Language::Js) {
                    continue;
                }
                for &(group, method, missing) in ways.clone().filter(|way| way.0.applies(&listed.program, spec)) {
                    let missing = tools.missing_peer(spec.kind).or(missing);
                    let repeated = method.is_noisy() && missing.is_none();
                    if pipeline == twin && (!repeated || group == Group::Functions) {
                        continue;
                    }
                    for repetition in 0..if repeated { section.repetitions } else { 1 } {
                        let tasks = demand.entry((repetition, program, method)).or_default();
                        let task = tasks.entry(pipeline).or_insert(Task { pipeline, missing, ..Task::default() });
                        task.add(group, method, section);
                    }
                }
            }
        }
    }
    demand
}

/// The methods that measure `group`, each with what this machine lacks for it.
fn ways(section: &Section, group: Group, tools: &Tools) -> Vec<(Group, Method, Option<&'static str>)> {
    let methods = match group {
        Group::CompileTime | Group::Run => vec![(Method::Timed, None)],
        Group::Memory | Group::Size | Group::Counters | Group::Checks => vec![(Method::Counted, None)],
        Group::Functions => vec![(Method::Timed, None), (Method::Counted, None)],
        Group::CompileCache | Group::RunCache => tools.cache_methods(&section.cache, group),
    };
    methods.into_iter().map(|(method, missing)| (group, method, missing)).collect()
}

impl Task {
    fn add(&mut self, group: Group, method: Method, section: &Section) {
        self.groups.insert(group);
        if group == Group::CompileTime {
            self.iterations = self.iterations.max(section.iterations);
        }
        let slowdown = if matches!(method, Method::Simulated(..)) { SIMULATION_SLOWDOWN } else { 1.0 };
        self.time_limit = self.time_limit.max(Duration::from_secs_f64(section.timeout * slowdown));
    }
}
