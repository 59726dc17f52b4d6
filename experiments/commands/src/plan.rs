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
use shoreline_report::format::{Language, Planned, Shard};

use crate::config::{Config, Geometry, Section};
use crate::group::Group;
use crate::programs::Listed;
use crate::protocol::EventSet;
use crate::tools::Tools;

/// Both paddings stay below a page, within which the stack's and the code's alignment matter.
const PAGE: usize = 4096;
/// Code moves by whole cache lines, which keeps the alignment that the backend chose for loops.
const CACHE_LINE: usize = 64;
/// How much longer a process may take under Callgrind.
const SIMULATION_SLOWDOWN: f64 = 30.0;
/// In a larger run, rows for single functions would be most of the samples, and must be asked for.
const MAX_PIPELINES_WITH_FUNCTIONS: usize = 8;

/// How a block measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// By the clock, one group a block.
    Timed(Group),
    /// By the kernel's performance counters.
    Events(EventSet),
    /// By Callgrind, one group a block.
    Simulated(Geometry, Group),
    /// By the compiler's counters and the counting allocator.
    Counted,
}

impl Method {
    /// Whether values vary with the machine's load: they are then repeated, in paired blocks, on a quiet machine.
    pub fn is_noisy(self) -> bool {
        matches!(self, Self::Timed(_) | Self::Events(_))
    }

    /// Whether `precision` decides how often it is repeated.
    fn seeks_precision(self) -> bool {
        matches!(self, Self::Timed(Group::CompileTime | Group::Run))
    }
}

/// Where a process's stack and generated code lie.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layout {
    pub environment_padding: usize,
    pub code_padding: usize,
}

impl Layout {
    pub fn draw(random: &mut ChaCha8Rng) -> Self {
        Self {
            environment_padding: random.random_range(0..PAGE),
            code_padding: random.random_range(0..PAGE / CACHE_LINE) * CACHE_LINE,
        }
    }
}

/// What one pipeline measures in a block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    /// A position in `Config::pipelines`.
    pub pipeline: usize,
    pub groups: BTreeSet<Group>,
    pub iterations: u32,
    pub time_limit: Duration,
    /// How long paired timing may repeat its work within one block.
    pub block_time: Duration,
    /// What this machine lacks for the task, which then yields rows without values.
    pub missing: Option<String>,
    /// Whether it is timed by the wall clock even if it can take turns.
    pub is_also_sequential: bool,
    /// The positions of the sections that ask for it.
    sections: BTreeSet<usize>,
    /// Whether the repetition is one that the config asks for in any case.
    is_required: bool,
}

/// Tasks that run together on one host, and are committed together.
#[derive(Debug, PartialEq)]
pub struct Block {
    pub id: usize,
    /// A position in the list of programs.
    pub program: usize,
    pub repetition: u32,
    pub method: Method,
    pub tasks: Vec<Task>,
    /// Draws the layouts and the orders of its processes.
    pub seed: u64,
}

impl Block {
    /// Whether it is measured only while its program's intervals are too wide.
    pub fn is_optional(&self) -> bool {
        !self.tasks.iter().any(|task| task.is_required)
    }

    /// The share of its tasks that one of `sections` asks for.
    pub fn share_of(&self, sections: &BTreeSet<usize>) -> f64 {
        self.tasks.iter().filter(|task| !task.sections.is_disjoint(sections)).count() as f64 / self.tasks.len() as f64
    }

    /// All that is measured of one program in one repetition falls to one shard, and each program visits them all.
    /// With `precision`, a program stays in one, which alone can tell when it has been measured enough.
    pub fn belongs_to(&self, shard: Shard, config: &Config) -> bool {
        let step: usize = if config.precision.is_some() { 0 } else { self.repetition as usize };
        (self.program + step) % shard.count as usize + 1 == shard.index as usize
    }
}

/// For each repetition, program and method, the task of each pipeline.
type Demand = BTreeMap<(u32, usize, Method), BTreeMap<usize, Task>>;

/// `variants` are the pipelines that the report compares with their bases, each with that base.
pub fn plan(config: &Config, programs: &[Listed], tools: &Tools, variants: &[[usize; 2]]) -> Vec<Block> {
    let mut random = ChaCha8Rng::seed_from_u64(config.seed);
    let (mut noisy, mut exact) = (Vec::new(), Vec::new());
    for ((repetition, program, method), tasks) in demand(config, programs, tools, variants) {
        let seed: u64 = random.random();
        let block = |tasks| Block { id: 0, program, repetition, method, tasks, seed };
        let mut tasks: Vec<Task> = tasks.into_values().collect();
        if method.is_noisy() {
            tasks.shuffle(&mut random);
            // Later iterations are warmer, so both sides of a ratio need the same number, whichever files asked.
            let iterations = tasks.iter().map(|task| task.iterations).max().unwrap_or_default();
            tasks.iter_mut().for_each(|task| task.iterations = iterations);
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

/// What the samples of `blocks` must hold at least, for the manifest.
pub fn outline(blocks: &[Block], config: &Config, programs: &[Listed]) -> Vec<Planned> {
    type Kind = (&'static str, &'static str);
    let mut repetitions: BTreeMap<(Kind, usize, usize), BTreeSet<u32>> = BTreeMap::new();
    for (block, task) in blocks.iter().flat_map(|block| block.tasks.iter().map(move |task| (block, task))) {
        // Rows of single functions have no counterpart for the whole program.
        for group in task.groups.iter().filter(|&&group| task.is_required && group != Group::Functions) {
            let key: (Kind, usize, usize) = (group.headline(block.method), block.program, task.pipeline);
            repetitions.entry(key).or_default().insert(block.repetition);
        }
    }
    let mut pipelines: BTreeMap<(Kind, u32, usize), Vec<String>> = BTreeMap::new();
    for ((kind, program, pipeline), numbers) in repetitions {
        pipelines
            .entry((kind, numbers.len() as u32, program))
            .or_default()
            .push(config.pipelines[pipeline].name.clone());
    }
    let mut alike: BTreeMap<(Kind, u32, Vec<String>), Vec<String>> = BTreeMap::new();
    for ((kind, count, program), pipelines) in pipelines {
        alike.entry((kind, count, pipelines)).or_default().push(programs[program].program.name.clone());
    }
    let planned = |(((metric, phase), repetitions, pipelines), programs): ((Kind, u32, Vec<String>), Vec<String>)| {
        Planned { metric: metric.to_owned(), phase: phase.to_owned(), repetitions, pipelines, programs }
    };
    alike.into_iter().map(planned).collect()
}

/// The union of what the sections ask for, so that nothing is measured twice.
fn demand(config: &Config, programs: &[Listed], tools: &Tools, variants: &[[usize; 2]]) -> Demand {
    let twin = config.pipelines.len() - 1;
    let mut demand = Demand::new();
    for (position, section) in config.sections.iter().enumerate() {
        let ways: Vec<Way> = section.metrics.iter().flat_map(|&group| ways(section, group, tools)).collect();
        let implied: Vec<Vec<Way>> = (0..=twin).map(|pipeline| implied(config, section, pipeline, variants)).collect();
        let listed = programs.iter().enumerate().filter(|(_, listed)| listed.sections.contains(&position));
        for (program, listed) in listed {
            let cached = section.cache.covers(&listed.program.name);
            let ways = ways.iter().filter(|way| cached || !matches!(way.group, Group::CompileCache | Group::RunCache));
            for (pipeline, spec) in config.pipelines.iter().enumerate() {
                let name = if pipeline == twin { &config.baseline } else { &spec.name };
                if !section.pipelines.contains(name) || (spec.javascript_only && listed.language != Language::Js) {
                    continue;
                }
                let ways = ways.clone().chain(&implied[pipeline]);
                for way in ways.filter(|way| way.group.applies(&listed.program, &spec.recipe)) {
                    let missing: Option<String> = tools.missing_peer(spec.recipe.kind).or_else(|| way.missing.clone());
                    let repeated: bool = way.method.is_noisy() && missing.is_none();
                    if pipeline == twin && (!repeated || way.group == Group::Functions) {
                        continue;
                    }
                    let required: u32 = if repeated { section.repetitions } else { 1 };
                    let first: u32 = if way.method.is_noisy() { section.first_block } else { 0 };
                    let possible = config.precision.filter(|_| repeated && first == 0 && way.method.seeks_precision());
                    for repetition in 0..possible.map_or(required, |precision| precision.max_repetitions) {
                        let tasks = demand.entry((first + repetition, program, way.method)).or_default();
                        let task = tasks.entry(pipeline).or_insert_with(|| Task {
                            pipeline,
                            missing: missing.clone(),
                            ..Task::default()
                        });
                        task.add(way, section);
                        task.sections.insert(position);
                        task.is_also_sequential |= repetition < section.sequential_repetitions;
                        task.is_required |= repetition < required;
                    }
                }
            }
        }
    }
    demand
}

/// A method that measures a group, with what this machine lacks for it.
struct Way {
    group: Group,
    method: Method,
    missing: Option<String>,
}

/// What the report needs in order to explain a ratio, and one counted compilation gives: the rewrites of a variant and of
/// its base, and the size of each function.
fn implied(config: &Config, section: &Section, pipeline: usize, variants: &[[usize; 2]]) -> Vec<Way> {
    let is_listed = |&side: &usize| section.pipelines.contains(&config.pipelines[side].name);
    let is_varied: bool = variants.iter().any(|sides| sides.contains(&pipeline) && sides.iter().all(is_listed));
    let has_size: bool = is_varied || section.metrics.contains(&Group::Size);
    // The last pipeline is the baseline's twin.
    let has_functions: bool = has_size && config.pipelines.len() - 1 <= MAX_PIPELINES_WITH_FUNCTIONS;
    let groups = has_size.then_some(Group::Size).into_iter().chain(has_functions.then_some(Group::Functions));
    groups.map(|group| Way { group, method: Method::Counted, missing: None }).collect()
}

fn ways(section: &Section, group: Group, tools: &Tools) -> Vec<Way> {
    let methods: Vec<(Method, Option<String>)> = match group {
        Group::CompileTime | Group::Run => vec![(Method::Timed(group), None)],
        Group::Memory | Group::Size | Group::Counters | Group::Checks => vec![(Method::Counted, None)],
        Group::Functions => vec![(Method::Timed(group), None), (Method::Counted, None)],
        Group::CompileCache | Group::RunCache => tools.cache_methods(&section.cache, group),
    };
    methods.into_iter().map(|(method, missing)| Way { group, method, missing }).collect()
}

impl Task {
    fn add(&mut self, way: &Way, section: &Section) {
        self.groups.insert(way.group);
        if way.group == Group::CompileTime {
            self.iterations = self.iterations.max(section.iterations);
        }
        self.block_time = self.block_time.max(Duration::from_secs_f64(section.block_time));
        let slowdown = if matches!(way.method, Method::Simulated(..)) { SIMULATION_SLOWDOWN } else { 1.0 };
        self.time_limit = self.time_limit.max(Duration::from_secs_f64(section.timeout * slowdown));
    }
}
