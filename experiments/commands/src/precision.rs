//! Whether a program needs another repetition for its intervals to be as narrow as the config asks.
//!
//! The answer depends on committed samples alone, so a resumed run gives the same one.

use std::collections::BTreeMap;

use shoreline_report::format::{Clock, Sample, metric, phase};
use shoreline_report::stats::{Bootstrap, Series, of_iterations};

use crate::config::Config;
use crate::group::Group;
use crate::plan::{Block, Method};
use crate::programs::Listed;

/// The iterations of one pipeline's blocks, by clock and repetition.
type Times = BTreeMap<(Clock, u32), Vec<f64>>;

pub struct Tally<'a> {
    config: &'a Config,
    programs: &'a [Listed],
    /// The ratios that the report shows, as positions of pipelines.
    pairs: Vec<(usize, usize)>,
    /// By program, group and pipeline.
    times: BTreeMap<(String, Group, String), Times>,
}

impl<'a> Tally<'a> {
    pub fn new(config: &'a Config, programs: &'a [Listed], pairs: Vec<(usize, usize)>) -> Self {
        Self { config, programs, pairs, times: BTreeMap::new() }
    }

    pub fn add(&mut self, row: &Sample) {
        let group: Group = match (row.metric.as_str(), row.phase.as_str(), row.function.as_str()) {
            (metric::COMPILE_TIME, phase::TOTAL, "") => Group::CompileTime,
            (metric::RUN_TIME, phase::RUN, "") => Group::Run,
            _ => return,
        };
        if let (Some(value), Some(clock), Some(_)) = (row.value, row.clock, self.config.precision) {
            let times: &mut Times = self.times.entry((row.program.clone(), group, row.pipeline.clone())).or_default();
            times.entry((clock, row.repetition)).or_default().push(value);
        }
    }

    /// About how many more blocks like `block` its program needs; none once all its ratios are settled.
    pub fn blocks_wanted(&self, block: &Block) -> usize {
        let (Some(precision), Method::Timed(group)) = (self.config.precision, block.method) else { return 0 };
        let bootstrap = Bootstrap { seed: self.config.seed };
        let series = |pipeline: usize| self.series(block.program, group, pipeline);
        let ratios = self.pairs.iter().filter_map(|&(first, second)| series(first)?.over(&series(second)?));
        let open = ratios.filter(|ratios| !bootstrap.is_settled(ratios, precision.reach));
        let lacking =
            |ratios: Series| bootstrap.blocks_to_settle(&ratios, precision.reach).saturating_sub(ratios.values().len());
        open.map(|ratios| lacking(ratios).max(1)).max().unwrap_or(0)
    }

    fn series(&self, program: usize, group: Group, pipeline: usize) -> Option<Series> {
        let key = (self.programs[program].program.name.clone(), group, self.config.pipelines[pipeline].name.clone());
        let times: &Times = self.times.get(&key)?;
        let blocks = |wanted: Clock| -> Vec<(u32, f64)> {
            let own = times.iter().filter(|((clock, _), _)| *clock == wanted);
            own.map(|(&(clock, repetition), values)| (repetition, of_iterations(&mut values.clone(), clock))).collect()
        };
        Series::of_both_clocks(blocks(Clock::Processor), blocks(Clock::Wall), false)
    }
}
