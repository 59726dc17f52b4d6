//! Measuring everything that a config asks for.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

use rayon::iter::{ParallelBridge, ParallelIterator};
use shoreline::{Engine, Options, Pipeline};
use shoreline_report::format::{Sample, Shard};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::launch::Launcher;
use crate::plan::{self, Block};
use crate::store::{Folder, Store};
use crate::tools::Tools;
use crate::{programs, provenance};

/// Hears how a run is going.
pub trait Progress: Sync {
    /// Something that is happening now.
    fn note(&self, message: &str);
    /// Something that limits the results, and is worth repeating beside them.
    fn warn(&self, message: &str);
    /// Measuring begins, with `done` of `total` processes left over from an earlier run.
    fn start(&self, done: usize, total: usize);
    fn measuring(&self, program: &str, pipeline: &str);
    /// One process has ended.
    fn measured(&self, rows: &[Sample]);
}

/// Measures whatever `output` lacks of `config`, and returns the finished folder, still locked.
pub fn run(config: &Config, output: &Path, shard: Option<Shard>, progress: &dyn Progress) -> Result<Folder> {
    // An unsupported platform or processor is one error, not a row for each task.
    Engine::new(Pipeline::default(), Options::new().threads(1).processor(config.processor.parse()?))?;
    let programs = programs::resolve(config, &|step| progress.note(step))?;
    let tools = Tools::new();
    let mut blocks = plan::plan(config, &programs, &tools);
    if blocks.is_empty() {
        return Err(Error::invalid(
            config.path(),
            "none of these metrics applies to these programs on these pipelines",
        ));
    }
    for (position, pipeline) in config.pipelines.iter().enumerate().rev().skip(1) {
        let idle = !blocks.iter().flat_map(|block| &block.tasks).any(|task| task.pipeline == position);
        if idle && !pipeline.javascript_only {
            progress.warn(&format!("`{}` is left out: none of its metrics applies to its programs", pipeline.name));
        }
    }
    blocks.retain(|block| shard.is_none_or(|shard| block.belongs_to(shard)));
    let missing: BTreeSet<_> = blocks.iter().flat_map(|block| &block.tasks).filter_map(|task| task.missing).collect();
    missing.into_iter().for_each(|advice| progress.warn(advice));
    if !provenance::is_release_build() {
        progress.warn("this binary is not built as in release, so its timings say little");
    }

    let manifest = provenance::manifest(config, &programs, &tools, shard)?;
    let store = Store::open(output, &manifest, &|message| progress.note(message))?;
    let count = |blocks: &[Block]| blocks.iter().map(|block| block.tasks.len()).sum::<usize>();
    let total = count(&blocks);
    blocks.retain(|block| !store.has(block.id));
    progress.start(total - count(&blocks), total);

    let launcher = Launcher::new(&programs, config);
    let store = Mutex::new(store);
    let (noisy, exact): (Vec<_>, Vec<_>) = blocks.into_iter().partition(|block| block.method.is_noisy());
    // No threads means a thread for each core.
    for (blocks, threads) in [(noisy, config.jobs), (exact, 0)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|cause| Error::invalid(config.path(), cause.to_string()))?;
        pool.install(|| blocks.iter().par_bridge().try_for_each(|block| measure(block, &launcher, &store, progress)))?;
    }
    store.into_inner().expect("no thread has panicked").finish()
}

fn measure(block: &Block, launcher: &Launcher, store: &Mutex<Store>, progress: &dyn Progress) -> Result<()> {
    let mut rows = Vec::new();
    for task in &block.tasks {
        progress
            .measuring(&launcher.programs[block.program].program.name, &launcher.config.pipelines[task.pipeline].name);
        let measured = launcher.measure(block, task)?;
        progress.measured(&measured);
        rows.extend(measured);
    }
    store.lock().expect("no thread has panicked").commit(block.id, &rows)
}
