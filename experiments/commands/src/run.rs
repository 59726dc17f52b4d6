//! Measuring everything that a config asks for.

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::iter::{ParallelBridge, ParallelIterator};
use shoreline::{Engine, Options, Pipeline};
use shoreline_report::format::{Manifest, Sample, Shard};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::forecast::{Forecast, Outlook};
use crate::group::Group;
use crate::launch::{Launcher, Order, locked};
use crate::plan::{self, Block, Layout, Method};
use crate::precision::Tally;
use crate::programs::Listed;
use crate::protocol::{Instrument, Stopwatch};
use crate::scratch::Scratch;
use crate::store::{Folder, Store};
use crate::timing::Timer;
use crate::tools::Tools;
use crate::{binary, programs, provenance};

/// Hears how a run is going.
pub trait Progress: Sync {
    /// Something that is happening now.
    fn note(&self, message: &str);
    /// Something that limits the results, and is worth repeating beside them.
    fn warn(&self, message: &str);
    /// Measuring begins, perhaps with some of it left over from an earlier run.
    fn start(&self, outlook: Outlook);
    fn measuring(&self, program: &str);
    /// One block has been committed.
    fn measured(&self, rows: &[Sample], outlook: Outlook);
}

/// Measures whatever `output` lacks of `config`, and returns the finished folder, still locked.
pub fn run(mut config: Config, output: &Path, shard: Option<Shard>, progress: &dyn Progress) -> Result<Folder> {
    // An unsupported platform or processor is one error, not a row for each task.
    Engine::new(Pipeline::default(), Options::new().threads(1).processor(config.processor.parse()?))?;
    let scratch = Scratch::new()?;
    config.open_builds(&scratch)?;
    let (config, tools) = (&config, Tools::new());
    // Before the corpus, which may take minutes to build.
    tools.missing(config).iter().for_each(|advice| progress.warn(advice));
    let programs: Vec<Listed> = programs::resolve(config, &|step| progress.note(step))?;
    let manifest: Manifest = provenance::manifest(config, &programs, &tools, shard)?;
    let mut blocks: Vec<Block> = plan::plan(config, &programs, &tools, &shoreline_report::planned_variants(&manifest));
    check_plan(config, &blocks, progress)?;
    config.requests.check(&manifest)?;

    let manifest = Manifest { plan: plan::outline(&blocks, config, &programs), ..manifest };
    let store = Store::open(output, &manifest, &programs, &|message| progress.note(message))?;
    config.requests.remember(output)?;
    blocks.retain(|block| shard.is_none_or(|shard| block.belongs_to(shard, config)));
    let done: usize = blocks.extract_if(.., |block| store.has(block.id)).map(|block| block.tasks.len()).sum();

    let pairs: Vec<(usize, usize, bool)> = shoreline_report::planned_pairs(&manifest);
    let shown = pairs.iter().filter(|(.., is_shown)| *is_shown).map(|&(first, second, _)| (first, second));
    let mut tally = Tally::new(config, &programs, shown.collect());
    if config.precision.is_some() {
        store.read(|row| tally.add(row))?;
    }
    let cores: usize = std::thread::available_parallelism().map_or(1, usize::from);
    let forecast = Forecast::new(done, &blocks, [config.jobs as u32, cores as u32]);
    progress.start(forecast.outlook());

    let launcher = Launcher::new(&programs, config, &scratch, manifest.binary_sha256, tools.node_permission_flag());
    let timer = Timer::new(&launcher, pairs.iter().map(|&(first, second, _)| (first, second)).collect(), progress);
    let run = Run { launcher: &launcher, timer, progress, books: Mutex::new(Books { store, tally, forecast }) };
    let (noisy, exact): (Vec<Block>, Vec<Block>) = blocks.into_iter().partition(|block| block.method.is_noisy());
    run.measure_all(&noisy, config.jobs)?;
    run.measure_all(&exact, cores)?;
    run.books.into_inner().expect("no thread has panicked").store.finish()
}

fn check_plan(config: &Config, blocks: &[Block], progress: &dyn Progress) -> Result<()> {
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
        if pipeline.binary.other_build().is_some_and(|build| !binary::is_release(build)) {
            progress.warn(&format!(
                "the binary of `{}` is not built as in release, so its timings say little",
                pipeline.name
            ));
        }
    }
    if !binary::is_release(&binary::own_build()) {
        progress.warn("this binary is not built as in release, so its timings say little");
    }
    Ok(())
}

struct Run<'a> {
    launcher: &'a Launcher<'a>,
    timer: Timer<'a>,
    progress: &'a dyn Progress,
    books: Mutex<Books<'a>>,
}

/// What changes when a block is committed.
struct Books<'a> {
    store: Store,
    tally: Tally<'a>,
    forecast: Forecast,
}

impl Run<'_> {
    fn measure_all(&self, blocks: &[Block], threads: usize) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|cause| Error::invalid(self.launcher.config.path(), cause.to_string()))?;
        // Whether an optional repetition is needed depends on all those before it.
        let has_optional: bool = blocks.iter().any(Block::is_optional);
        for repetition in blocks.chunk_by(|a, b| a.repetition == b.repetition || !has_optional) {
            let is_wanted = |block: &&Block| !block.is_optional() || locked(&self.books).tally.blocks_wanted(block) > 0;
            let wanted: Vec<&Block> = repetition.iter().filter(is_wanted).collect();
            pool.install(|| wanted.iter().par_bridge().try_for_each(|block| self.measure(block, threads)))?;
        }
        Ok(())
    }

    fn measure(&self, block: &Block, threads: usize) -> Result<()> {
        self.progress.measuring(&self.launcher.programs[block.program].program.name);
        let started = Instant::now();
        let rows: Vec<Sample> = match block.method {
            Method::Timed(group @ (Group::CompileTime | Group::Run)) => self.timer.measure(block, group)?,
            // A turn that ended within a function would be longer than the function.
            Method::Timed(_) => self.one_by_one(block, Instrument::Stopwatch(Stopwatch::default()))?,
            Method::Events(set) => self.one_by_one(block, Instrument::Events(set))?,
            Method::Simulated(..) => self.one_by_one(block, Instrument::Simulation)?,
            Method::Counted => self.one_by_one(block, Instrument::Counters)?,
        };
        let Books { store, tally, forecast } = &mut *locked(&self.books);
        let seconds: f64 = started.elapsed().as_secs_f64() / threads as f64;
        store.charge(self.launcher.config.reach.iter().map(|(file, reach)| (file, seconds * block.share_of(reach))));
        store.commit(block.id, &rows, &locked(&self.launcher.inputs).take_news())?;
        rows.iter().for_each(|row| tally.add(row));
        forecast.measured(block, started.elapsed(), tally.blocks_wanted(block));
        self.progress.measured(&rows, forecast.outlook());
        Ok(())
    }

    /// A process for each task, back to back.
    fn one_by_one(&self, block: &Block, instrument: Instrument) -> Result<Vec<Sample>> {
        let mut random = ChaCha8Rng::seed_from_u64(block.seed);
        let mut answers = Vec::new();
        for task in &block.tasks {
            let layout: Layout = if block.method.is_noisy() { Layout::draw(&mut random) } else { Layout::default() };
            answers.push((task, self.launcher.ask(Order { block, task, instrument, layout, duplicate: None })?));
        }
        let clock = if let Instrument::Stopwatch(stopwatch) = instrument { Some(stopwatch.clock) } else { None };
        let mut rows: Vec<Sample> = Vec::new();
        for (task, answer) in answers {
            for (&group, outcome) in task.groups.iter().zip(answer.outcomes) {
                rows.extend(
                    self.launcher.rows(block, task, group, outcome).into_iter().map(|row| Sample { clock, ..row }),
                );
            }
        }
        Ok(rows)
    }
}
