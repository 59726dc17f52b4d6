//! `shore` and `experiment` with one more pass, which turns `popcnt(x) == 0` into `x == 0`.

mod in_cfg;
mod in_sea;

use std::process::ExitCode;

use shoreline::extend::ir::{PassInfo, SwitchInfo};
use shoreline::extend::{self, cfg, sea};
use shoreline::{Error, Pipeline};
use shoreline_experiments::CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const SKIP_COUNTS: PassInfo =
    PassInfo::new("skip-counts", SwitchInfo::pass("skip_counts", "Test a value for zero without counting its bits"));

fn main() -> Result<ExitCode, Error> {
    extend::register_pass(sea::entry::<in_sea::SkipCounts>())?;
    extend::register_pass(cfg::entry::<in_cfg::SkipCounts>())?;
    extend::register_pipeline("son-skip", with_the_pass_first("son")?)?;
    extend::register_pipeline("cfg-skip", with_the_pass_first("cfg")?)?;
    Ok(shoreline_experiments::commands())
}

fn with_the_pass_first(base: &str) -> Result<Pipeline, Error> {
    let mut pipeline: Pipeline = Pipeline::named(base)?;
    pipeline.set("passes", &format!("{},{}", SKIP_COUNTS.name, pipeline.get("passes").unwrap_or_default()))?;
    Ok(pipeline)
}
