//! Where the time goes, and which hot functions are not compiled.
//!
//! One word says what the machine is doing. It changes only where a tier is entered, a collection starts or a function is
//! compiled. A timer samples it with the program counter, which tells compiled code from the runtime that it calls.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use shoreline_runtime_code::sampler::{Sampler, Tick};

use super::PATIENT_DISCARDS;
use crate::Vm;
use crate::interpreter::Script;

/// A function is named for its time alone if it has one in this many samples, and at least [`FEWEST_SAMPLES`].
const HOT_SHARE: u64 = 100;
const FEWEST_SAMPLES: u64 = 3;

/// One of the constants, or the address of the script that is being interpreted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Activity(usize);

impl Activity {
    const OTHER: Activity = Activity(0);
    pub(crate) const RUNNING_CODE: Activity = Activity(1);
    pub(crate) const COLLECTING: Activity = Activity(2);
    pub(crate) const COMPILING: Activity = Activity(3);

    #[inline(always)]
    pub(crate) fn interpreting(script: &Script) -> Activity {
        Activity(std::ptr::from_ref(script) as usize)
    }
}

/// How the samples of a stretch of a run are divided. Each is counted once.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// In the code that a pipeline generated.
    pub optimised: u64,
    /// In the helpers and builtins that such code called.
    pub runtime: u64,
    /// In the interpreter, and in the builtins that it called.
    pub interpreter: u64,
    pub collector: u64,
    pub compiler: u64,
    /// Outside all functions, as in parsing the main file, or between the jobs of the event loop.
    pub other: u64,
    /// The hot functions that ran in the interpreter, those with the most samples first.
    pub interpreted: Vec<InterpretedFunction>,
}

/// A hot function that ran in the interpreter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InterpretedFunction {
    /// Empty if it has none.
    pub name: String,
    pub file: String,
    pub line: u32,
    pub samples: u64,
    /// Why, as a clause.
    pub reason: String,
}

impl Profile {
    pub fn samples(&self) -> u64 {
        self.optimised + self.runtime + self.interpreter + self.collector + self.compiler + self.other
    }

    /// `samples` as a part of all, if there are any.
    pub fn share(&self, samples: u64) -> Option<f64> {
        (self.samples() > 0).then(|| samples as f64 / self.samples() as f64)
    }
}

impl Vm {
    /// Gives the activity before, for the caller to put back.
    #[inline(always)]
    pub(crate) fn turn_to(&self, activity: Activity) -> Activity {
        let before = Activity(self.tiering.activity.load(Relaxed));
        self.tiering.activity.store(activity.0, Relaxed);
        before
    }

    #[inline(always)]
    pub(crate) fn doing<T>(&mut self, activity: Activity, action: impl FnOnce(&mut Self) -> T) -> T {
        let before: Activity = self.turn_to(activity);
        let result: T = action(self);
        self.turn_to(before);
        result
    }

    /// Starts sampling, or forgets the samples so far.
    pub fn start_profile(&mut self) -> io::Result<()> {
        match &self.tiering.sampler {
            Some(sampler) => sampler.restart(),
            // SAFETY: the machine never moves, and the sampler is dropped with it.
            None => self.tiering.sampler = Some(unsafe { Sampler::start(&self.tiering.activity) }?),
        }
        Ok(())
    }

    pub fn pause_profile(&mut self) {
        self.tiering.sampler.iter().for_each(Sampler::pause);
    }

    /// Stops sampling, and sorts the latest `share` of the samples.
    pub fn finish_profile(&mut self, share: f64) -> Profile {
        let mut profile = Profile::default();
        let mut by_script: FxHashMap<Activity, u64> = FxHashMap::default();
        for Tick { program_counter, word } in self.tiering.sampler.take().map_or(Vec::new(), |it| it.finish(share)) {
            *match Activity(word) {
                _ if self.tiering.library.containing(program_counter).is_some() => &mut profile.optimised,
                Activity::RUNNING_CODE => &mut profile.runtime,
                Activity::COLLECTING => &mut profile.collector,
                Activity::COMPILING => &mut profile.compiler,
                Activity::OTHER => &mut profile.other,
                script => {
                    *by_script.entry(script).or_default() += 1;
                    &mut profile.interpreter
                }
            } += 1;
        }
        let least: u64 = profile.samples().div_ceil(HOT_SHARE).max(FEWEST_SAMPLES);
        for script in self.objects.codes().filter_map(|code| code.script()) {
            let samples: u64 = by_script.get(&Activity::interpreting(script)).copied().unwrap_or_default();
            if let Some(reason) = self.why_interpreted(script, samples >= least) {
                let template = &script.template;
                let (name, file, line) = (template.name.clone(), template.file.to_string(), template.line);
                profile.interpreted.push(InterpretedFunction { name, file, line, samples, reason });
            }
        }
        profile.interpreted.sort_by_key(|function| std::cmp::Reverse(function.samples));
        profile
    }

    /// `None` unless the function is hot, by its counts or because it `takes_time`.
    fn why_interpreted(&self, script: &Script, takes_time: bool) -> Option<String> {
        let (state, discards) = (&script.tier, script.tier.discards.get());
        let has_code: bool = state.entry.get() != 0 || !state.loops.borrow().is_empty();
        Some(match state.obstacle.get() {
            Some(obstacle) => obstacle.to_string(),
            None if !takes_time && (has_code || discards <= PATIENT_DISCARDS) => return None,
            None if self.tiering.tiers.is_none() => "compiling is turned off".into(),
            None if discards == 1 => "its code was discarded once".into(),
            None if discards > 1 => format!("its code was discarded {discards} times"),
            None if has_code => "it was compiled only late, or its code leaves exceptions to the interpreter".into(),
            None => "its calls and loop iterations are too few".into(),
        })
    }
}
