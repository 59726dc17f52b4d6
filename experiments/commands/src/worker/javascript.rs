//! JavaScript on one of our pipelines, or in the interpreter.
//!
//! Runs tier up live. Compilation is measured apart from them, by replaying a recorded list of compilations, so that
//! every pipeline compiles the same functions with the same feedback.

use shoreline::js::{Profile, Realm, Recording, ScriptOptions};
use shoreline::{Engine, Error, Executed, Pipeline, Trap};
use shoreline_corpus::sha256;
use shoreline_report::format::{PipelineKind, RecordingInfo, Status};

use super::subject::{self, Compilation, Extra, OnMark, Subject, Tiering, Watch};
use super::surroundings::{Surroundings, at};
use crate::probes::window::{Mark, warm_up_length};
use crate::protocol::{self, Failure, Request};

/// What deoptimises depends a little on the pipeline, so the one that records is neither of the rivals.
const RECORDER: &str = "hybrid";

pub struct JavaScript<'a> {
    request: &'a Request,
    /// The recording, and the engine that replays it.
    replay: Option<(Recording, Engine)>,
}

/// The instruments that cover only the part of a run that counts.
struct Steady {
    is_sampled: bool,
    checks_before: Executed,
}

impl Steady {
    fn restart(&mut self, realm: &mut Realm) -> Result<(), Error> {
        self.checks_before = checks(realm);
        if self.is_sampled { realm.start_profile() } else { Ok(()) }
    }

    fn end(self, realm: &mut Realm) -> Tiering {
        let statistics = realm.statistics();
        Tiering {
            profile: if self.is_sampled { realm.finish_profile(1.0) } else { Profile::default() },
            compilations: statistics.compilations,
            deoptimisations: statistics.deoptimisations,
            checks: checks(realm) - self.checks_before,
        }
    }
}

fn checks(realm: &Realm) -> Executed {
    realm.statistics().executed.unwrap_or_default()
}

impl<'a> JavaScript<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, replay: None }
    }

    fn engine(&self, pipeline: Pipeline) -> Result<Engine, Failure> {
        Ok(Engine::new(pipeline, subject::options(self.request)?)?)
    }

    /// Runs the program, and returns its compilations.
    pub fn record(&self) -> Result<protocol::Recording, Failure> {
        let engine = Engine::new(Pipeline::named(RECORDER)?, subject::options(self.request)?.per_function(true))?;
        let (realm, _) = self.execute(&engine, ScriptOptions::new().record(true), &|_| {}, Extra::Nothing)?;
        let (recording, functions) = (realm.recording().relocated(), realm.compile_statistics().functions);
        if recording.is_empty() {
            return Err(Failure::new(Status::Absent, "nothing in this script gets hot enough to be compiled"));
        }
        let outline: String =
            functions.iter().map(|function| format!("{} {}\n", function.name, function.operations)).collect();
        let operations: usize = functions.iter().map(|function| function.operations).sum();
        let info = RecordingInfo { compilations: recording.len(), operations, sha256: sha256(outline.as_bytes()) };
        Ok(protocol::Recording { text: recording.encode(), info })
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
        let mut realm = Realm::new(engine, surroundings.for_scripts(options)?.count_checks(extra == Extra::Checks))?;
        let (main, libraries) = program.files.split_last().expect("a program has a file");
        let mut steady = Steady { is_sampled: extra == Extra::Profile, checks_before: Executed::default() };
        // The sampler is set up off the clock, and then forgets the pause at the mark.
        steady.restart(&mut realm)?;
        on_mark(Mark::Enter);
        steady.restart(&mut realm)?;
        let libraries_loaded = libraries.iter().try_for_each(|file| realm.load(file));
        let has_reached_main: bool = libraries_loaded.is_ok();
        let mut ended: Result<(), Error> = libraries_loaded.and_then(|()| realm.load_main(main));
        let calls: usize = if realm.has_function("benchmark") { program.calls } else { 0 };
        let mut called: usize = 0;
        while ended.is_ok() && called < calls {
            if called == warm_up_length(program.language, calls) {
                on_mark(Mark::Steady);
                steady.restart(&mut realm)?;
            }
            on_mark(Mark::Start);
            ended = realm.call("benchmark");
            on_mark(Mark::End);
            called += usize::from(ended.is_ok());
        }
        // The process may pause at a mark, and the sampler would then see only that.
        realm.pause_profile();
        on_mark(Mark::Leave);
        let tiering: Tiering = steady.end(&mut realm);
        if calls > 0 && ended.is_ok() && realm.has_function("finish") {
            ended = realm.call("finish");
        }
        ended = ended.and_then(|()| realm.end());
        surroundings.note_consulted(&realm.paths_consulted());
        let status: i32 = match ended {
            Ok(()) => realm.exit_code(),
            Err(Error::Trap(Trap::Exit(status))) => status,
            Err(error) => return Err(error.into()),
        };
        if let (0, Some(failure)) = (status, ended_early(has_reached_main, called, calls)) {
            return Err(failure);
        }
        surroundings.check(status)?;
        Ok((realm, tiering))
    }
}

/// Why a script that has exited is not a whole run, after so many of its `calls` of `benchmark` had returned.
pub fn ended_early(has_reached_main: bool, called: usize, calls: usize) -> Option<Failure> {
    match has_reached_main {
        false => Some(Failure::error("it ended early, before its last file was loaded")),
        true if called < calls => {
            Some(Failure::error(format!("it ended early, after {called} of {calls} calls of `benchmark`")))
        }
        true => None,
    }
}

impl Subject for JavaScript<'_> {
    fn prepare(&mut self, watch: Watch) -> Result<(), Failure> {
        let recording = match (self.replay.take(), &self.request.recording) {
            (Some((recording, _)), _) => recording,
            (None, Some(path)) => Recording::decode(&std::fs::read_to_string(path).map_err(at(path))?)?,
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
