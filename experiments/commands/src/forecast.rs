//! How much of a run is left. Blocks differ a thousandfold in cost, so each is expected to take as long as the last
//! of its own program and method.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::time::Duration;

use crate::plan::{Block, Method};

/// What a task is expected to take before any of its method has been seen.
const FIRST_GUESS: Duration = Duration::from_millis(100);
const FIRST_GUESS_SIMULATED: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outlook {
    /// In tasks.
    pub done: usize,
    pub total: usize,
    pub left: Duration,
}

/// The blocks of one program and method that are yet to come.
#[derive(Default)]
struct Pending {
    required_tasks: usize,
    optional_blocks: usize,
    tasks_in_optional: usize,
    /// How many blocks, required or not, its intervals were last thought to need.
    wanted_blocks: usize,
    task_cost: Option<Duration>,
}

impl Pending {
    fn tasks(&self) -> usize {
        let wanted: usize = (self.wanted_blocks * self.tasks_in_optional).saturating_sub(self.required_tasks);
        self.required_tasks + wanted.min(self.optional_blocks * self.tasks_in_optional)
    }
}

pub struct Forecast {
    done: usize,
    pending: BTreeMap<(usize, Method), Pending>,
    /// How many blocks run at once: noisy ones, and exact ones.
    threads: [u32; 2],
}

impl Forecast {
    pub fn new(done: usize, blocks: &[Block], threads: [u32; 2]) -> Self {
        let mut pending: BTreeMap<(usize, Method), Pending> = BTreeMap::new();
        for block in blocks {
            let own: &mut Pending = pending.entry((block.program, block.method)).or_default();
            if block.is_optional() {
                own.optional_blocks += 1;
                own.tasks_in_optional = block.tasks.len();
            } else {
                own.required_tasks += block.tasks.len();
            }
        }
        Self { done, pending, threads }
    }

    /// `block` took `cost`, and its program now wants so many more like it.
    pub fn measured(&mut self, block: &Block, cost: Duration, wanted_blocks: usize) {
        let own: &mut Pending = self.pending.entry((block.program, block.method)).or_default();
        match block.is_optional() {
            true => own.optional_blocks -= 1,
            false => own.required_tasks -= block.tasks.len(),
        }
        own.wanted_blocks = wanted_blocks;
        own.task_cost = Some(cost / block.tasks.len() as u32);
        self.done += block.tasks.len();
    }

    pub fn outlook(&self) -> Outlook {
        let mut outlook = Outlook { done: self.done, total: self.done, left: Duration::ZERO };
        let mut typical = std::collections::HashMap::new();
        for (&(_, method), own) in &self.pending {
            let guess = || *typical.entry(discriminant(&method)).or_insert_with(|| self.typical_cost(method));
            let cost: Duration = own.task_cost.unwrap_or_else(guess);
            outlook.total += own.tasks();
            outlook.left += cost * own.tasks() as u32 / self.threads[usize::from(!method.is_noisy())];
        }
        outlook
    }

    fn typical_cost(&self, method: Method) -> Duration {
        let alike = self.pending.iter().filter(|((_, other), _)| discriminant(other) == discriminant(&method));
        let costs: Vec<Duration> = alike.filter_map(|(_, own)| own.task_cost).collect();
        let first_guess = if matches!(method, Method::Simulated(..)) { FIRST_GUESS_SIMULATED } else { FIRST_GUESS };
        costs.iter().sum::<Duration>().checked_div(costs.len() as u32).unwrap_or(first_guess)
    }
}
