//! Measuring the compiler.

use std::time::Duration;

use shoreline::{FunctionStatistics, PhaseStatistics};
use shoreline_report::format::metric::{self, Combine, Source};
use shoreline_report::format::{Sample, add_aggregates, is_wanted_for_functions, phase};

use super::pause;
use super::subject::{Compilation, Subject, Watch};
use crate::probes::allocator::Peaks;
use crate::probes::callgrind::Markers;
use crate::probes::clock::{self, PhaseClock};
use crate::probes::events::RegionCounts;
use crate::probes::{ByPhase, MAX_REGIONS, Probe};
use crate::protocol::{EventSet, Failure, Request, Stopwatch, row};

type Rows = Result<Vec<Sample>, Failure>;

pub fn nanoseconds(time: Duration) -> f64 {
    time.as_nanos() as f64
}

/// A row of a process's compilation number `round`, of which the first is the cold one.
pub fn time_row(round: u32, phase: &str, time: Duration) -> Sample {
    let metric = if round == 0 { metric::COMPILE_TIME_COLD } else { metric::COMPILE_TIME };
    Sample { iteration: round.saturating_sub(1), ..row(metric, phase, nanoseconds(time)) }
}

/// The rows of a compiler that cannot be asked twice in one process, so that its cold time stands for the warm one too.
pub fn only_time(time: Duration) -> Vec<Sample> {
    vec![time_row(0, phase::TOTAL, time), time_row(1, phase::TOTAL, time)]
}

fn phase_times(phases: &[PhaseStatistics]) -> impl Iterator<Item = (&'static str, Duration)> {
    phases.iter().map(|statistics| (statistics.phase.name(), statistics.time))
}

/// Phases overlap on several threads, so only the whole is measured there.
fn on_one_thread(request: &Request, watch: Watch) -> Watch {
    if request.pipeline.threads == 1 { watch } else { Watch::Nothing }
}

/// The totals of a cold and some warm compilations, with nothing watching them; or else their phases.
pub fn times(subject: &mut dyn Subject, request: &Request) -> Rows {
    let Stopwatch { clock, by_phase, .. } = request.stopwatch();
    let observer = ByPhase::new(PhaseClock::new(clock));
    subject.prepare(if by_phase { Watch::Boundaries(observer.clone()) } else { Watch::Nothing })?;
    let mut times: Vec<(Duration, [Duration; MAX_REGIONS])> = Vec::with_capacity(1 + request.iterations as usize);
    pause(request.stopwatch());
    for _ in 0..=request.iterations {
        subject.discard();
        observer.regions().probe.start();
        let start: Duration = clock::now(clock);
        subject.compile()?;
        times.push((clock::now(clock) - start, observer.regions().probe.times()));
    }
    pause(request.stopwatch());
    let phases: Vec<String> = observer.regions().phases();
    let rows = |(round, (total, regions)): (u32, (Duration, [Duration; MAX_REGIONS]))| match by_phase {
        true => phases.iter().zip(&regions[1..]).map(|(phase, &time)| time_row(round, phase, time)).collect(),
        false => vec![time_row(round, phase::TOTAL, total)],
    };
    Ok((0..).zip(times).flat_map(rows).collect())
}

pub fn peak_memory(subject: &mut dyn Subject, request: &Request) -> Rows {
    let observer = ByPhase::new(Peaks::new());
    subject.prepare(on_one_thread(request, Watch::Boundaries(observer.clone())))?;
    observer.regions().probe.start();
    subject.compile()?;
    let mut regions = observer.regions();
    let peaks = regions.probe.stop();
    let total = peaks.into_iter().fold(0, isize::max);
    let phases = regions.phases();
    let peaks = phases.iter().map(String::as_str).zip(peaks[1..].iter().copied()).chain([(phase::TOTAL, total)]);
    Ok(peaks.map(|(phase, bytes)| row(metric::PEAK_MEMORY, phase, bytes as f64)).collect())
}

pub fn events(subject: &mut dyn Subject, set: EventSet) -> Rows {
    let observer = ByPhase::new(RegionCounts::new(set));
    subject.prepare(Watch::Boundaries(observer.clone()))?;
    observer.regions().probe.start();
    subject.compile()?;
    let mut regions = observer.regions();
    regions.probe.enter(0);
    let (phases, probe) = (regions.phases(), &regions.probe);
    let counts = phases.iter().map(String::as_str).zip(&probe.regions[1..]).chain([(phase::TOTAL, &probe.total)]);
    Ok(counts.flat_map(|(phase, counts)| probe.counters.rows(phase, counts)).collect())
}

/// Returns the phases of Callgrind's regions.
pub fn simulate(subject: &mut dyn Subject) -> Result<Vec<String>, Failure> {
    let observer = ByPhase::new(Markers::new());
    subject.prepare(Watch::Boundaries(observer.clone()))?;
    Markers::simulate(&observer, || subject.compile())?;
    let phases = observer.regions().phases();
    Ok([phase::TOTAL.to_owned()].into_iter().chain(phases).collect())
}

/// Compiles with counters, unless `counted` holds that compilation already.
pub fn count<'a>(subject: &mut dyn Subject, counted: &'a mut Option<Compilation>) -> Result<&'a Compilation, Failure> {
    match counted {
        Some(compilation) => Ok(compilation),
        None => {
            subject.prepare(Watch::Counters)?;
            Ok(counted.insert(subject.compile()?))
        }
    }
}

fn counter_rows(phases: &[PhaseStatistics]) -> impl Iterator<Item = Sample> {
    phases.iter().flat_map(|statistics| {
        statistics.counters.iter().map(|&(counter, count)| row(counter, statistics.phase.name(), count as f64))
    })
}

fn describes_machine_code(row: &Sample) -> bool {
    metric::find(&row.metric).is_some_and(|metric| metric.source == Source::Emitted)
}

/// The rows of all counters. The engine lists no zeros, but a sum that is zero has been measured all the same.
fn all_counters(compilation: &Compilation) -> Vec<Sample> {
    let mut rows: Vec<Sample> = counter_rows(&compilation.phases).collect();
    if !compilation.phases.is_empty() {
        let backend = [metric::SPILLS, metric::RELOADS, metric::MOVES].map(|metric| (metric, phase::BACKEND));
        let middle =
            metric::ALL.iter().filter(|metric| metric.source == Source::Counted && metric.combine == Combine::Sum);
        for (metric, stage) in middle.map(|metric| (metric.name, phase::MIDDLE)).chain(backend) {
            if rows.iter().all(|row| row.metric != metric) {
                rows.push(row(metric, stage, 0.0));
            }
        }
    }
    rows
}

pub fn sizes(compilation: &Compilation) -> Vec<Sample> {
    let mut rows = vec![row(metric::CODE_BYTES, phase::TOTAL, compilation.code_bytes as f64)];
    if !compilation.functions.is_empty() {
        let operations: usize = compilation.functions.iter().map(|function| function.operations).sum();
        rows.push(row(metric::BYTECODE_OPS, phase::TOTAL, operations as f64));
    }
    rows.extend(all_counters(compilation).into_iter().filter(describes_machine_code));
    rows.extend(rewrites(compilation));
    rows
}

/// How many rewrites there were, and by which rules and passes. A peer counts none.
fn rewrites(Compilation { rules, phases, .. }: &Compilation) -> impl Iterator<Item = Sample> {
    let total: Option<u64> = (!phases.is_empty()).then(|| rules.iter().map(|&(_, count)| count).sum());
    let fired =
        rules.iter().map(|&(name, count)| row(&format!("{}{name}", metric::REWRITES_BY), phase::TOTAL, count as f64));
    total.map(|total| row(metric::REWRITES, phase::TOTAL, total as f64)).into_iter().chain(fired)
}

pub fn ir_counters(compilation: &Compilation) -> Vec<Sample> {
    all_counters(compilation).into_iter().filter(|row| !describes_machine_code(row)).collect()
}

fn function_rows(compilation: &Compilation, measure: impl Fn(&FunctionStatistics) -> Vec<Sample>) -> Vec<Sample> {
    let wanted_rows = |function: &FunctionStatistics| {
        let mut rows = measure(function);
        add_aggregates(&mut rows);
        rows.retain(is_wanted_for_functions);
        // Names alone need not be unique, and mangled ones are long.
        let name = format!("{} {:.48}", function.index, function.name).trim_end().to_owned();
        rows.into_iter().map(move |row| Sample { function: name.clone(), ..row })
    };
    compilation.functions.iter().flat_map(wanted_rows).collect()
}

pub fn function_times(subject: &mut dyn Subject) -> Rows {
    subject.prepare(Watch::FunctionTimes)?;
    subject.compile()?;
    Ok(function_rows(&subject.compile()?, |function| {
        let times = phase_times(&function.phases);
        times.map(|(phase, time)| row(metric::COMPILE_TIME, phase, nanoseconds(time))).collect()
    }))
}

pub fn function_counts(compilation: &Compilation) -> Vec<Sample> {
    function_rows(compilation, |function| {
        let sizes = [(metric::BYTECODE_OPS, function.operations), (metric::CODE_BYTES, function.code_bytes)];
        let sizes = sizes.map(|(metric, size)| row(metric, phase::TOTAL, size as f64));
        let rows: Vec<Sample> = counter_rows(&function.phases).collect();
        let of = |metric: &'static str| rows.iter().filter(move |row| row.metric == metric);
        let visits = of(metric::VISITS).filter(|row| phase::is_optimising(&row.phase)).filter_map(|row| row.value);
        let nodes = of(metric::NODES_OUT).filter(|row| row.phase != phase::HANDOVER).filter_map(|row| row.value);
        let work: [Sample; 2] = [
            row(metric::OPTIMISING_VISITS, phase::MIDDLE, visits.fold(0.0, |sum, visits| sum + visits)),
            row(metric::MOST_NODES, phase::MIDDLE, nodes.fold(0.0, f64::max)),
        ];
        rows.into_iter().chain(sizes).chain(work).collect()
    })
}
