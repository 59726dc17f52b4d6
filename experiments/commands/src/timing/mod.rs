//! Timing the sides of a block so that they meet the same machine.
//!
//! A shared machine changes speed by half, and more often than a block lasts. So the sides take [`turns`] on one
//! [`core`], each charged its own processor time. A process also has its own luck with addresses, so short work is
//! done in several [`rounds`] of new processes. `docs/timing.md` has the reasons for the constants.

mod core;
mod rounds;
mod turns;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use shoreline_report::format::{Clock, Language, PipelineKind, Sample, Timing, add_aggregates};

use self::core::{Cores, Pin};
use self::rounds::Rounds;
use self::turns::Legs;
use crate::binary::Duplicate;
use crate::error::{At, Result};
use crate::group::Group;
use crate::launch::{Answer, Launcher, Order, Outcome, Worker, locked};
use crate::plan::{Block, Layout, Task};
use crate::protocol::{Failure, Instrument, Stopwatch};
use crate::run::Progress;

/// Sides that take turns are all in memory at once. Beyond this they run one after the other.
const MOST_RESIDENT_BYTES: u64 = 4 << 30;
/// How far the intervals of ten blocks should reach from their ratios, unless `precision` says.
const COMPILE_REACH: f64 = 0.01;
const RUN_REACH: f64 = 0.02;
/// Phases only apportion a total, and get a part of its time.
const PHASES_BUDGET_DIVISOR: u32 = 20;

/// One kind of work that a block times, in processes of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    /// Compilations with the phase clock off.
    Totals,
    Phases,
    Run,
}

/// What earlier processes have shown of one pipeline's work on one program.
#[derive(Clone)]
struct Habit {
    legs: Legs,
    waits: bool,
    resident_bytes: u64,
}

/// By pipeline.
type Outcomes = BTreeMap<usize, Outcome>;

pub struct Timer<'a> {
    launcher: &'a Launcher<'a>,
    /// The pipelines that the report compares.
    pairs: Vec<(usize, usize)>,
    progress: &'a dyn Progress,
    cores: Cores,
    /// By program, work and pipeline.
    habits: Mutex<BTreeMap<(usize, Work, usize), Habit>>,
    /// The programs that were said to be timed sequentially.
    announced: Mutex<BTreeSet<usize>>,
}

impl<'a> Timer<'a> {
    pub fn new(launcher: &'a Launcher<'a>, pairs: Vec<(usize, usize)>, progress: &'a dyn Progress) -> Self {
        Self {
            launcher,
            pairs,
            progress,
            cores: Cores::default(),
            habits: Mutex::default(),
            announced: Mutex::default(),
        }
    }

    pub fn measure(&self, block: &Block, group: Group) -> Result<Vec<Sample>> {
        let duplicates: BTreeMap<usize, Duplicate> = self.duplicates(block)?;
        let mut bout =
            Bout { timer: self, block, duplicates: &duplicates, random: ChaCha8Rng::seed_from_u64(block.seed) };
        let can_take_turns = |task: &&Task| {
            let recipe = &self.launcher.pipeline(task).recipe;
            let language: Language = self.launcher.programs[block.program].language;
            let on_one_thread: bool = recipe.threads == 1 && !recipe.kind.compiles_while_running(language);
            self.launcher.config.timing == Timing::Paired && on_one_thread
        };
        let sides: Vec<&Task> = block.tasks.iter().filter(can_take_turns).collect();
        let paired: Outcomes = bout.time(group, &sides, |_| true, Bout::in_turns)?;

        // The other side of a ratio by the wall clock is timed by it too, unless it has failed already.
        let is_alone = |pipeline: usize| {
            block.tasks.iter().any(|task| task.pipeline == pipeline && task.missing.is_none())
                && !paired.contains_key(&pipeline)
        };
        let is_partner =
            |own: usize| self.pairs.iter().any(|&(a, b)| (a == own && is_alone(b)) || (b == own && is_alone(a)));
        let needs_wall = |task: &&Task| {
            paired
                .get(&task.pipeline)
                .is_none_or(|outcome| outcome.is_ok() && (task.is_also_sequential || is_partner(task.pipeline)))
        };
        let sides: Vec<&Task> = block.tasks.iter().filter(needs_wall).collect();
        let sequential: Outcomes =
            bout.time(group, &sides, |task| !paired.contains_key(&task.pipeline), Bout::back_to_back)?;

        let mut rows: Vec<Sample> = Vec::new();
        for (clock, mut outcomes) in [(Clock::Processor, paired), (Clock::Wall, sequential)] {
            for (task, outcome) in block.tasks.iter().filter_map(|task| Some((task, outcomes.remove(&task.pipeline)?)))
            {
                rows.extend(
                    self.launcher
                        .rows(block, task, group, outcome)
                        .into_iter()
                        .map(|row| Sample { clock: Some(clock), ..row }),
                );
            }
        }
        Ok(rows)
    }

    /// Sides that run from one file find each other's code in the caches. That is fair only if all do, so in a block of
    /// several builds each side gets a copy. Where its pages lie is then part of the block's luck.
    fn duplicates(&self, block: &Block) -> Result<BTreeMap<usize, Duplicate>> {
        let binary = |task: &Task| &self.launcher.pipeline(task).binary;
        let is_mixed: bool = block.tasks.iter().any(|task| binary(task).other_build().is_some());
        let duplicate = |task: &Task| Ok((task.pipeline, binary(task).duplicate().at("memfd_create")?));
        block.tasks.iter().filter(|_| is_mixed).map(duplicate).collect()
    }
}

/// Each of `totals`, and its parts in the proportions of `phases`.
fn apportion(mut totals: Vec<Sample>, phases: &[Sample]) -> Vec<Sample> {
    let whole: f64 = phases.iter().filter_map(|phase| phase.value).sum();
    let part = |total: &Sample, phase: &Sample| {
        let value: Option<f64> = total.value.zip(phase.value).map(|(total, part)| (total * part / whole).round());
        Sample { phase: phase.phase.clone(), value, ..total.clone() }
    };
    let parts: Vec<Sample> =
        totals.iter().flat_map(|total| phases.iter().map(move |phase| part(total, phase))).collect();
    totals.extend(parts);
    add_aggregates(&mut totals);
    totals
}

/// The timing of one block.
struct Bout<'a> {
    timer: &'a Timer<'a>,
    block: &'a Block,
    /// By pipeline.
    duplicates: &'a BTreeMap<usize, Duplicate>,
    random: ChaCha8Rng,
}

impl<'a> Bout<'a> {
    /// Times `group` on `sides` in one `way`, and the phases of those that have any and that `wants_phases` accepts.
    fn time(
        &mut self,
        group: Group,
        sides: &[&'a Task],
        wants_phases: impl Fn(&Task) -> bool,
        way: fn(&mut Self, Work, &[&'a Task]) -> Result<Outcomes>,
    ) -> Result<Outcomes> {
        if group == Group::Run {
            return way(self, Work::Run, sides);
        }
        let mut totals: Outcomes = way(self, Work::Totals, sides)?;
        // Phases overlap on several threads.
        let has_phases = |task: &&Task| {
            let recipe = &self.timer.launcher.pipeline(task).recipe;
            recipe.kind == PipelineKind::Shoreline
                && recipe.threads == 1
                && totals.get(&task.pipeline).is_some_and(Result::is_ok)
        };
        let in_v8: Vec<&Task> = sides.iter().copied().filter(|task| self.is_v8(task) && wants_phases(task)).collect();
        let sides: Vec<&Task> = sides.iter().copied().filter(has_phases).filter(|task| wants_phases(task)).collect();
        for (pipeline, phases) in way(self, Work::Phases, &sides)? {
            let whole: Outcome = totals.remove(&pipeline).expect("it has a total").and_then(|total| {
                let mut rows: Vec<Sample> = [phases?, total].concat();
                add_aggregates(&mut rows);
                Ok(rows)
            });
            totals.insert(pipeline, whole);
        }
        // V8 reads the wall clock, which runs on while a process waits for its turn. So it runs alone, for shares.
        let in_v8: Vec<&Task> =
            in_v8.into_iter().filter(|task| totals.get(&task.pipeline).is_some_and(Result::is_ok)).collect();
        for (pipeline, phases) in self.back_to_back(Work::Phases, &in_v8)? {
            let total: Outcome = totals.remove(&pipeline).expect("it has a total");
            totals.insert(pipeline, total.and_then(|total| Ok(apportion(total, &phases?))));
        }
        Ok(totals)
    }

    fn is_v8(&self, task: &Task) -> bool {
        matches!(self.timer.launcher.pipeline(task).recipe.kind, PipelineKind::V8Turbofan | PipelineKind::V8Turboshaft)
    }

    fn order(&mut self, work: Work, task: &'a Task, clock: Clock, pauses: bool) -> Order<'a> {
        let instrument = Instrument::Stopwatch(Stopwatch { clock, by_phase: work == Work::Phases, pauses });
        Order {
            block: self.block,
            task,
            instrument,
            layout: Layout::draw(&mut self.random),
            duplicate: self.duplicates.get(&task.pipeline),
        }
    }

    /// One process for each side, unpinned and by the wall clock.
    fn back_to_back(&mut self, work: Work, sides: &[&'a Task]) -> Result<Outcomes> {
        let mut outcomes = Outcomes::new();
        for task in sides {
            let answer: Answer = self.timer.launcher.ask(self.order(work, task, Clock::Wall, false))?;
            outcomes.extend(answer.outcomes.into_iter().map(|outcome| (task.pipeline, outcome)));
        }
        Ok(outcomes)
    }

    /// Gives only the failures if the program cannot take turns.
    fn in_turns(&mut self, work: Work, sides: &[&'a Task]) -> Result<Outcomes> {
        if sides.is_empty() {
            return Ok(Outcomes::new());
        }
        let _pin: Pin<'_> = self.timer.cores.pin().at("sched_setaffinity")?;
        let mut outcomes = Outcomes::new();
        let mut habits: BTreeMap<usize, Habit> = BTreeMap::new();
        let mut is_first: bool = false;
        for &task in sides {
            let known: Option<Habit> =
                locked(&self.timer.habits).get(&(self.block.program, work, task.pipeline)).cloned();
            is_first |= known.is_none();
            match known.map_or_else(|| self.learn_habit(work, task), |habit| Ok(Ok(habit)))? {
                Ok(habit) => drop(habits.insert(task.pipeline, habit)),
                Err(failure) => drop(outcomes.insert(task.pipeline, Err(failure))),
            }
        }
        let mut sides: Vec<&Task> = sides.iter().copied().filter(|task| habits.contains_key(&task.pipeline)).collect();
        if work == Work::Phases || self.suits_turns(&habits) {
            let mut rounds = self.rounds(work);
            while !sides.is_empty() && rounds.needs_another() {
                sides.shuffle(&mut self.random);
                let started = Instant::now();
                let (answers, stayed_paired) = self.round(work, &sides, &mut habits)?;
                let mut round: BTreeMap<usize, Vec<Sample>> = BTreeMap::new();
                for (task, outcome) in sides.iter().zip(answers) {
                    match outcome {
                        Ok(rows) => drop(round.insert(task.pipeline, rows)),
                        Err(failure) => drop(outcomes.insert(task.pipeline, Err(failure))),
                    }
                }
                sides.retain(|task| round.contains_key(&task.pipeline));
                // Lengths from a trial alone may be wrong by as much as the machine's speed changes.
                if !std::mem::take(&mut is_first) || stayed_paired {
                    rounds.add(round, started.elapsed());
                }
            }
            outcomes.extend(sides.iter().map(|task| (task.pipeline, Ok(rounds.combined(task.pipeline)))));
        }
        let program: usize = self.block.program;
        locked(&self.timer.habits)
            .extend(habits.into_iter().map(|(pipeline, habit)| ((program, work, pipeline), habit)));
        Ok(outcomes)
    }

    fn rounds(&self, work: Work) -> Rounds {
        let budget: Duration = self.block.tasks.iter().map(|task| task.block_time).max().unwrap_or_default();
        let asked: Option<f64> = self.timer.launcher.config.precision.map(|precision| precision.reach);
        match work {
            Work::Totals => Rounds::new(budget, asked.unwrap_or(COMPILE_REACH)),
            Work::Phases => Rounds::new(budget / PHASES_BUDGET_DIVISOR, COMPILE_REACH),
            Work::Run => Rounds::new(budget, asked.unwrap_or(RUN_REACH)),
        }
    }

    /// A process may sleep once for a page of a file. A program that waits does so every time, and on every pipeline.
    fn learn_habit(&mut self, work: Work, task: &'a Task) -> Result<Result<Habit, Failure>> {
        match self.try_alone(work, task)? {
            Ok(habit) if habit.waits => self.try_alone(work, task),
            first => Ok(first),
        }
    }

    /// Runs one side by itself, off the record, to learn how it will take turns.
    fn try_alone(&mut self, work: Work, task: &'a Task) -> Result<Result<Habit, Failure>> {
        let launcher: &Launcher<'_> = self.timer.launcher;
        let mut worker: Worker<'_> = launcher.start(self.order(work, task, Clock::Processor, true))?;
        let legs: Legs = worker.child().map(turns::alone).transpose().at("a worker's pipe")?.unwrap_or_default();
        let Answer { mut outcomes, witness } = launcher.finish(worker)?;
        Ok(outcomes.swap_remove(0).map(|_| Habit {
            legs,
            waits: witness.waited,
            resident_bytes: witness.resident_bytes,
        }))
    }

    fn suits_turns(&self, habits: &BTreeMap<usize, Habit>) -> bool {
        let obstacle: &str = if !habits.is_empty() && habits.values().all(|habit| habit.waits) {
            "it waits"
        } else if habits.values().map(|habit| habit.resident_bytes).sum::<u64>() > MOST_RESIDENT_BYTES {
            "its pipelines together need too much memory"
        } else {
            return true;
        };
        if locked(&self.timer.announced).insert(self.block.program) {
            let name: &str = &self.timer.launcher.programs[self.block.program].program.name;
            self.timer
                .progress
                .note(&format!("{} is timed sequentially, by the wall clock: {obstacle}", name.escape_debug()));
        }
        false
    }

    /// A new process for each of `sides`. Also says whether they all were at work for the same span.
    fn round(
        &mut self,
        work: Work,
        sides: &[&'a Task],
        habits: &mut BTreeMap<usize, Habit>,
    ) -> Result<(Vec<Outcome>, bool)> {
        let launcher: &Launcher<'_> = self.timer.launcher;
        let expected: Vec<Legs> = sides.iter().map(|task| habits[&task.pipeline].legs.clone()).collect();
        let only = |mut answer: Answer| answer.outcomes.swap_remove(0);
        if turns::fits_one_turn(&expected) {
            let ask = |task: &&'a Task| launcher.ask(self.order(work, task, Clock::Processor, false)).map(only);
            return Ok((sides.iter().map(ask).collect::<Result<_>>()?, true));
        }
        let mut workers: Vec<Worker<'_>> = Vec::new();
        for task in sides {
            let mut worker: Worker<'_> = launcher.start(self.order(work, task, Clock::Processor, true))?;
            worker.child().expect("its trial has run").advance(None).at("a worker's pipe")?;
            workers.push(worker);
        }
        let mut children: Vec<_> = workers.iter_mut().filter_map(Worker::child).collect();
        let taken = turns::together(&mut children, &expected).at("a worker's pipe")?;
        for (task, legs) in sides.iter().zip(taken.legs) {
            habits.get_mut(&task.pipeline).expect("every side has one").legs.learn(&legs, taken.stayed_paired);
        }
        Ok((
            workers.into_iter().map(|worker| launcher.finish(worker).map(only)).collect::<Result<_>>()?,
            taken.stayed_paired,
        ))
    }
}
