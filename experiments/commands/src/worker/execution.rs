//! Measuring the generated code.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use shoreline::js::Profile;
use shoreline_report::format::{Language, Sample, metric, phase};

use super::subject::{Extra, Subject, Tiering};
use super::{pause, witness};
use crate::probes::callgrind::RunWindow;
use crate::probes::clock::{self, Reading};
use crate::probes::events::{Counters, Counts};
use crate::probes::window::{Mark, Readings, warm_up_length};
use crate::protocol::{EventSet, Failure, Request, row};

/// Runs the program, and calls `read` at each of its marks.
fn read_at_marks<T: 'static>(
    subject: &mut dyn Subject,
    extra: Extra,
    read: impl Fn(Mark) -> T + 'static,
) -> Result<(Readings<T>, Option<Tiering>), Failure> {
    let readings = Rc::new(RefCell::new(Readings::new()));
    let shared = readings.clone();
    let tiering = subject.run(Rc::new(move |mark| shared.borrow_mut().record(mark, read(mark))), extra)?;
    Ok((whole(readings.replace(Readings::new()))?, tiering))
}

/// `readings`, unless their run stopped halfway.
pub fn whole<T>(readings: Readings<T>) -> Result<Readings<T>, Failure> {
    match readings.ended_early() {
        true => Err(Failure::error("it ended early, after `bench.start` and before `bench.end`")),
        false => Ok(readings),
    }
}

fn total(intervals: &[Range<Reading>]) -> f64 {
    intervals.iter().map(|interval| interval.end.time - interval.start.time).sum::<u64>() as f64
}

/// The run time, and the warm-up time if there was a warm-up, from the clock's `readings`.
pub fn time_rows(readings: &Readings<Reading>, language: Language) -> Vec<Sample> {
    let (warm_up, counted) = readings.split(language);
    witness::note(|seen| seen.waited = clock::waited(counted));
    let parts = [(metric::RUN_TIME, counted), (metric::WARMUP_TIME, warm_up)].into_iter();
    parts.filter(|(_, part)| !part.is_empty()).map(|(metric, part)| row(metric, phase::RUN, total(part))).collect()
}

/// The legs of a run are: up to the first interval that counts, and from there to its end.
pub fn times(subject: &mut dyn Subject, request: &Request) -> Result<Vec<Sample>, Failure> {
    let (stopwatch, language) = (request.stopwatch(), request.program.language);
    let has_started: Cell<bool> = Cell::new(false);
    let (readings, tiering) = read_at_marks(subject, Extra::Profile, move |mark| {
        let is_first_of_module: bool = mark == Mark::Start && language == Language::Wasm && !has_started.replace(true);
        if matches!(mark, Mark::Enter | Mark::Steady) || is_first_of_module {
            pause(stopwatch);
        }
        let reading = Reading::take(stopwatch.clock, matches!(mark, Mark::Enter | Mark::Start));
        if mark == Mark::Leave {
            pause(stopwatch);
        }
        reading
    })?;
    let mut rows = time_rows(&readings, language);
    if let Some(Tiering { compilations, deoptimisations, profile, .. }) = tiering {
        rows.push(row(metric::COMPILATIONS, phase::RUN, compilations as f64));
        rows.push(row(metric::DEOPTIMISATIONS, phase::RUN, deoptimisations as f64));
        rows.extend(profile_rows(&profile, total(readings.split(language).1)));
    }
    Ok(rows)
}

/// The parts of the `run_time`, and a row for each hot function that ran in the interpreter.
fn profile_rows(profile: &Profile, run_time: f64) -> Vec<Sample> {
    let time = |samples: u64| profile.share(samples).map(|share| (share * run_time).round());
    let parts: [(&str, u64); 5] = [
        (metric::HELPER_TIME, profile.samples() - profile.optimised),
        (metric::OPTIMISED_TIME, profile.optimised),
        (metric::CALLED_RUNTIME_TIME, profile.runtime),
        (metric::INTERPRETER_TIME, profile.interpreter),
        (metric::COLLECTOR_TIME, profile.collector),
    ];
    // Minified code has many functions of one name on one line.
    let mut functions: BTreeMap<String, (u64, &str)> = BTreeMap::new();
    for function in &profile.interpreted {
        let name: &str = if function.name.is_empty() { "<anonymous>" } else { &function.name };
        let file: &str = function.file.rsplit('/').next().unwrap_or_default();
        functions.entry(format!("{name} ({file}:{})", function.line)).or_insert((0, &function.reason)).0 +=
            function.samples;
    }
    let functions = functions.into_iter().map(|(function, (samples, reason))| {
        let row: Sample = row(metric::INTERPRETER_TIME, phase::RUN, time(samples).unwrap_or_default());
        Sample { function, detail: reason.to_owned(), ..row }
    });
    parts
        .into_iter()
        .filter_map(|(metric, samples)| Some(row(metric, phase::RUN, time(samples)?)))
        .chain(functions)
        .collect()
}

pub fn checks(subject: &mut dyn Subject) -> Result<Vec<Sample>, Failure> {
    let tiering = subject.run(Rc::new(|_| {}), Extra::Checks)?;
    let counts = tiering.iter().flat_map(|tiering| tiering.checks.named());
    Ok(counts.map(|(metric, count)| row(metric, phase::RUN, count as f64)).collect())
}

pub fn events(subject: &mut dyn Subject, request: &Request, set: EventSet) -> Result<Vec<Sample>, Failure> {
    let counters = Rc::new(RefCell::new(Counters::open(set)));
    let shared = counters.clone();
    let (readings, _) = read_at_marks(subject, Extra::Nothing, move |_| shared.borrow_mut().read())?;
    let mut counts = Counts::default();
    for interval in readings.split(request.program.language).1 {
        counts.add_interval(&interval.start, &interval.end);
    }
    Ok(counters.borrow().rows(phase::RUN, &counts))
}

/// Returns the phase of Callgrind's totals.
pub fn simulate(subject: &mut dyn Subject, request: &Request) -> Result<Vec<String>, Failure> {
    let program = &request.program;
    let window = RefCell::new(RunWindow::new(warm_up_length(program.language, program.calls)));
    read_at_marks(subject, Extra::Nothing, move |mark| window.borrow_mut().mark(mark))?;
    Ok(vec![phase::RUN.to_owned()])
}
