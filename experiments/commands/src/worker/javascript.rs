//! JavaScript on one of our pipelines, or in the interpreter.
//!
//! Runs tier up live. Compilation is measured apart from them, by replaying a recorded list of compilations, so that
//! every pipeline compiles the same functions with the same feedback.

use shoreline::js::{Realm, Recording, ScriptOptions};
use shoreline::{Engine, Error, Pipeline, Trap};
use shoreline_corpus::Program;
use shoreline_report::format::{PipelineKind, Status};

use super::subject::{self, Compilation, Extra, OnMark, Subject, Tiering, Watch};
use super::surroundings::Surroundings;
use crate::probes::sampler::Sampler;
use crate::probes::window::{Mark, warm_up_length};
use crate::protocol::{Failure, Request};

/// What deoptimises depends a little on the pipeline, so the one that records is neither of the rivals.
const RECORDER: &str = "hybrid";

/// How often the global function `benchmark` is called, if the program has one.
pub fn iterations(program: &Program) -> usize {
    program.iterations.unwrap_or(20) as usize
}

pub struct JavaScript<'a> {
    request: &'a Request,
    /// The recording, and the engine that replays it.
    replay: Option<(Recording, Engine)>,
}

/// The instruments that cover only the part of a run that counts.
struct Steady {
    sampler: Option<Sampler>,
    checks_before: u64,
}

impl Steady {
    fn restart(&mut self, realm: &Realm) {
        self.checks_before = checks(realm);
        self.sampler.iter().for_each(Sampler::forget_samples);
    }

    fn end(self, realm: &Realm) -> Tiering {
        let statistics = realm.statistics();
        Tiering {
            helper_share: self.sampler.and_then(Sampler::share_outside_generated_code),
            compilations: statistics.compilations,
            deoptimisations: statistics.deoptimisations,
            checks: checks(realm) - self.checks_before,
        }
    }
}

fn checks(realm: &Realm) -> u64 {
    realm.statistics().checks_executed.unwrap_or_default()
}

impl<'a> JavaScript<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, replay: None }
    }

    fn engine(&self, pipeline: Pipeline) -> Result<Engine, Failure> {
        Ok(Engine::new(pipeline, subject::options(self.request)?)?)
    }

    /// Runs the program, and returns its compilations, encoded.
    pub fn record(&self) -> Result<String, Failure> {
        let options = ScriptOptions::new().record(true);
        let run = self.execute(&self.engine(Pipeline::named(RECORDER)?)?, options, &|_| {}, Extra::Nothing);
        let recording = run?.0.recording();
        if recording.is_empty() {
            return Err(Failure::new(Status::Absent, "nothing in this script gets hot enough to be compiled"));
        }
        Ok(recording.encode())
    }

    fn execute(
        &self,
        engine: &Engine,
        options: ScriptOptions,
        on_mark: &dyn Fn(Mark),
        extra: Extra,
    ) -> Result<(Realm, Tiering), Failure> {
        let program = &self.request.program;
        let surroundings = Surroundings::new(program)?;
        let options = options.args(surroundings.arguments()).count_checks(extra == Extra::Checks);
        let mut realm =
            Realm::new(engine, options.stdout(surroundings.stdout.clone()).stderr(surroundings.stderr.clone()))?;
        let mut steady = Steady { sampler: (extra == Extra::HelperShare).then(Sampler::start), checks_before: 0 };
        on_mark(Mark::Enter);
        let mut ended = program.files.iter().try_for_each(|file| realm.load(file));
        let iterates = ended.is_ok() && realm.has_function("benchmark");
        if iterates {
            let warm_up = warm_up_length(program.language, iterations(program));
            ended = (0..iterations(program)).try_for_each(|iteration| {
                if iteration == warm_up {
                    steady.restart(&realm);
                }
                on_mark(Mark::Start);
                realm.call("benchmark")?;
                on_mark(Mark::End);
                Ok(())
            });
        }
        on_mark(Mark::Leave);
        let tiering = steady.end(&realm);
        if iterates && ended.is_ok() && realm.has_function("finish") {
            ended = realm.call("finish");
        }
        match ended {
            Ok(()) => surroundings.check(realm.exit_code())?,
            Err(Error::Trap(Trap::Exit(status))) => surroundings.check(status)?,
            Err(error) => return Err(error.into()),
        }
        Ok((realm, tiering))
    }
}

impl Subject for JavaScript<'_> {
    fn prepare(&mut self, watch: Watch) -> Result<(), Failure> {
        let recording = match (self.replay.take(), &self.request.recording) {
            (Some((recording, _)), _) => recording,
            (None, Some(recorded)) => Recording::decode(recorded.as_deref().map_err(Failure::clone)?)?,
            (None, None) => return Err(Failure::error("no compilations were recorded")),
        };
        self.replay = Some((recording, subject::engine(self.request, watch)?));
        Ok(())
    }

    fn compile(&mut self) -> Result<Compilation, Failure> {
        let (recording, engine) = self.replay.as_ref().expect("a compiler has been prepared");
        Ok((&engine.replay(recording)?).into())
    }

    fn run(&mut self, on_mark: OnMark, extra: Extra) -> Result<Option<Tiering>, Failure> {
        let pipeline = &self.request.pipeline;
        let interpreted = pipeline.kind == PipelineKind::Interpreter;
        let mut options = ScriptOptions::new().interpret_only(interpreted);
        if let Some(mid_tier) = &pipeline.mid_tier {
            options = options.mid_tier(&self.engine(mid_tier.build()?)?);
        }
        let extra = if interpreted { Extra::Nothing } else { extra };
        let (_, tiering) = self.execute(&self.engine(pipeline.build()?)?, options, &*on_mark, extra)?;
        Ok((!interpreted).then_some(tiering))
    }
}
