//! Are the compilers good enough for their comparison to say anything about production ones?

use crate::data::{CFG, Dataset, Measure, Pair, PipelineId, Program, ProgramId, SON};
use crate::document::{Section, Table};
use crate::format::{Language, PipelineKind, Role, metric, phase};
use crate::stats::{Estimate, Series, Threshold, Verdict};
use crate::words::{self, NOTHING};

/// A measured value, and the program that it comes from if it is a single one.
type Outcome = Option<(Estimate, Option<ProgramId>)>;

struct Targets<'a> {
    data: &'a Dataset,
    table: Table,
}

impl<'a> Targets<'a> {
    fn new(data: &'a Dataset, name: &str, caption: &str) -> Self {
        Self { data, table: Table::new(name, caption, &["ratio", "target", SON, CFG]) }
    }

    fn add(&mut self, label: &str, target: Option<Threshold>, outcome: impl Fn(PipelineId) -> Outcome) {
        let outcomes = [SON, CFG].map(|preset| outcome(self.data.preset(preset)?));
        let cell = |outcome: Outcome| {
            let Some((estimate, program)) = outcome else { return NOTHING.to_owned() };
            let place = program.map(|program| format!(" on {}", self.data.programs[program].info.name));
            let verdict = target.map(|target| match target.judge(&estimate) {
                Verdict::Holds => ": met",
                Verdict::DoesNotHold => ": missed",
                Verdict::SmallerThanClaimed | Verdict::Inconclusive => ": unsure",
            });
            format!("{}{}{}", words::estimate(&estimate), place.unwrap_or_default(), verdict.unwrap_or_default())
        };
        if outcomes.iter().any(Option::is_some) {
            let exact = |bound: f64| (bound * 1000.0).round() / 1000.0;
            let bound = target.map_or(NOTHING.to_owned(), |t| format!("{} {}", t.sign(), exact(t.bound())));
            self.table.rows.push(vec![label.to_owned(), bound, cell(outcomes[0]), cell(outcomes[1])]);
        }
    }

    /// A row for the geometric mean of `ratio` over `programs`.
    fn mean(
        &mut self,
        label: &str,
        target: Option<Threshold>,
        programs: &[ProgramId],
        ratio: impl Fn(ProgramId, PipelineId) -> Option<Series>,
    ) {
        let data = self.data;
        self.add(label, target, |ours| Some((data.mean_of(programs, |program| ratio(program, ours))?, None)));
    }

    /// As [`Targets::mean`], and another row for the held-out programs.
    fn with_held_out(
        &mut self,
        label: &str,
        target: Option<Threshold>,
        programs: &[ProgramId],
        ratio: impl Fn(ProgramId, PipelineId) -> Option<Series>,
    ) {
        self.mean(label, target, programs, &ratio);
        self.mean("the same, held-out programs", target, &with_role(self.data, programs, Role::HeldOut), ratio);
    }

    /// A row for the instructions executed in `time`, if the run has counted them on both sides.
    fn instructions(&mut self, time: Measure<'_>, programs: &[ProgramId], pair: impl Fn(PipelineId) -> Option<Pair>) {
        let data = self.data;
        self.mean("the same, in instructions", None, programs, |program, ours| {
            data.ratio(program, pair(ours)?, data.instructions_in(time)?)
        });
    }

    /// A row for the program with the highest `ratio`.
    fn worst(
        &mut self,
        label: &str,
        limit: f64,
        programs: &[ProgramId],
        ratio: impl Fn(ProgramId, PipelineId) -> Option<Series>,
    ) {
        let data = self.data;
        self.add(label, Some(Threshold::AtMost(limit)), |ours| {
            let each = programs.iter().filter_map(|&p| Some((data.mean_of(&[p], |p| ratio(p, ours))?, Some(p))));
            each.max_by(|a, b| a.0.value.total_cmp(&b.0.value))
        });
    }
}

fn at_most(limit: f64) -> Option<Threshold> {
    Some(Threshold::AtMost(limit))
}

/// Our `measure` over that of `peer`.
fn over_peer<'a>(
    data: &'a Dataset,
    peer: PipelineKind,
    measure: Measure<'a>,
) -> impl Fn(ProgramId, PipelineId) -> Option<Series> + 'a {
    move |program, pipeline| data.ratio(program, Pair { pipeline, baseline: data.peer(peer)? }, measure)
}

/// Our run time over that of whichever peer runs the program fastest. Peers may differ in their clock, so ratios decide.
fn over_fastest(data: &Dataset, program: ProgramId, ours: PipelineId) -> Option<Series> {
    let ratios = PipelineKind::PRODUCTION.map(|peer| over_peer(data, peer, Measure::RUN_TIME)(program, ours));
    ratios.into_iter().flatten().max_by(|a, b| a.median().total_cmp(&b.median()))
}

/// The kinds of WebAssembly that have targets of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    Scalar,
    Simd,
    Gc,
}

impl Workload {
    fn language(self) -> Language {
        if self == Workload::Gc { Language::WasmGc } else { Language::Wasm }
    }

    fn includes(self, data: &Dataset, program: ProgramId) -> bool {
        let Program { info, language, .. } = &data.programs[program];
        *language == self.language() && (self == Workload::Gc || info.simd == (self == Workload::Simd))
    }
}

fn with_role(data: &Dataset, programs: &[ProgramId], role: Role) -> Vec<ProgramId> {
    programs.iter().copied().filter(|&program| data.programs[program].role == role).collect()
}

fn compile_times(targets: &mut Targets, workload: Workload, programs: &[ProgramId]) {
    let data: &Dataset = targets.data;
    let cranelift = |measure| over_peer(data, PipelineKind::Cranelift, measure);
    let (warm, cold): (f64, Option<Threshold>) =
        if workload == Workload::Gc { (0.15, None) } else { (0.125, at_most(0.15)) };
    targets.with_held_out("compile time / Cranelift's", at_most(warm), programs, cranelift(Measure::TOTAL_TIME));
    targets
        .instructions(Measure::TOTAL_TIME, programs, |ours| Pair::of(Some(ours), data.peer(PipelineKind::Cranelift)));
    let first: Measure<'_> = Measure::new(metric::COMPILE_TIME_COLD, phase::TOTAL);
    targets.mean("cold compile time / Cranelift's", cold, programs, cranelift(first));
    let turboshaft = over_peer(data, PipelineKind::V8Turboshaft, Measure::TOTAL_TIME);
    targets.mean("compile time / V8's Turboshaft", None, programs, turboshaft);
    targets.mean("compile time, one thread / two", Some(Threshold::AtLeast(1.7)), programs, |program, pipeline| {
        let baseline = data.with_switches(&data.pipelines[pipeline].switches, 2)?;
        data.ratio(program, Pair { pipeline, baseline }, Measure::TOTAL_TIME)
    });
}

fn run_times(targets: &mut Targets, workload: Workload, programs: &[ProgramId]) {
    let data: &Dataset = targets.data;
    let over = |peer: PipelineKind| over_peer(data, peer, Measure::RUN_TIME);
    let of_cranelift: Option<Threshold> = at_most(0.95).filter(|_| workload == Workload::Simd);
    targets.mean("run time / Cranelift's", of_cranelift, programs, over(PipelineKind::Cranelift));
    targets.instructions(Measure::RUN_TIME, programs, |ours| Pair::of(Some(ours), data.peer(PipelineKind::Cranelift)));
    for (name, peer) in [
        ("Cranelift's with inlining", PipelineKind::CraneliftInlining),
        ("Wasmer's", PipelineKind::WasmerLlvm),
        ("V8's Turboshaft", PipelineKind::V8Turboshaft),
    ] {
        targets.mean(&format!("run time / {name}"), None, programs, over(peer));
    }
    if workload == Workload::Gc {
        targets.with_held_out("run time / Node 26's", at_most(1.0), programs, over(PipelineKind::Node26));
        return targets.worst("the same, worst program", 1.5, programs, over(PipelineKind::Node26));
    }
    targets.mean("run time / Node 26's", None, programs, over(PipelineKind::Node26));
    if workload == Workload::Scalar && data.peer(PipelineKind::Node26).or(data.peer(PipelineKind::WasmerLlvm)).is_some()
    {
        let fastest = |program: ProgramId, ours: PipelineId| over_fastest(data, program, ours);
        targets.with_held_out("run time / the fastest peer's", at_most(0.92), programs, fastest);
        targets.worst("the same, worst program", 1.2, programs, fastest);
    }
}

fn growth(targets: &mut Targets, programs: &[ProgramId]) {
    let (data, shapes): (&Dataset, Vec<ProgramId>) = (targets.data, with_role(targets.data, programs, Role::Generated));
    for (label, measure) in [("compile time", Measure::TOTAL_TIME), ("peak memory", Measure::PEAK_MEMORY)] {
        targets.worst(&format!("{label} at ten times the size, worst shape"), 15.0, &shapes, |program, ours| {
            let tenth = data.series(tenth_of(data, program)?, ours, measure)?;
            let growth = data.series(program, ours, measure)?.over(tenth)?;
            // On one thread, our compilers ask for the same bytes every time.
            Some(if measure.metric == metric::PEAK_MEMORY { growth.into_repeatable() } else { growth })
        });
    }
}

pub fn wasm(data: &Dataset, workload: Workload) -> Section {
    let (name, table, mut section): (&str, &str, Section) = match workload {
        Workload::Scalar => {
            ("Wasm", "targets-wasm", Section::new("performance-wasm", "Wasm beside production compilers"))
        }
        Workload::Simd => (
            "Wasm with SIMD",
            "targets-wasm-simd",
            Section::new("performance-wasm-simd", "SIMD beside production compilers"),
        ),
        Workload::Gc => {
            ("Wasm GC", "targets-wasm-gc", Section::new("performance-wasm-gc", "Wasm GC beside production compilers"))
        }
    };
    let mut targets: Targets = Targets::new(data, table, &caption(name));
    let is_included = |&program: &ProgramId| workload.includes(data, program);
    let programs: Vec<ProgramId> = data.benchmarks(workload.language()).into_iter().filter(is_included).collect();
    compile_times(&mut targets, workload, &programs);
    run_times(&mut targets, workload, &programs);
    for (label, measure, limit) in
        [("code size", Measure::CODE_SIZE, 0.65), ("peak compile memory", Measure::PEAK_MEMORY, 0.32)]
    {
        let target: Option<Threshold> = at_most(limit).filter(|_| workload == Workload::Scalar);
        let ratio = over_peer(data, PipelineKind::Cranelift, measure);
        targets.mean(&format!("{label} / Cranelift's"), target, &programs, ratio);
    }
    growth(&mut targets, &data.programs_in(workload.language()).filter(is_included).collect::<Vec<ProgramId>>());
    section.table(targets.table);
    section
}

fn caption(workload: &str) -> String {
    format!(
        "{workload}: geometric means with 95% intervals, or the worst program. A target is met when the whole interval meets it."
    )
}

/// The generated program `shape-100` for `shape-1000`.
fn tenth_of(data: &Dataset, program: ProgramId) -> Option<ProgramId> {
    let name = data.programs[program].info.name.strip_suffix('0')?;
    data.programs.iter().position(|program| program.info.name == name)
}

pub fn javascript(data: &Dataset) -> Section {
    let mut targets = Targets::new(data, "targets-js", &caption("JavaScript"));
    let (programs, barely_optimised): (Vec<ProgramId>, Vec<ProgramId>) =
        data.benchmarks(Language::Js).into_iter().partition(|&program| data.is_telling(program, Measure::RUN_TIME));
    let node = over_peer(data, PipelineKind::Node, Measure::RUN_TIME);

    targets.mean(
        "steady-state time, interpreter / compiled",
        Some(Threshold::AtLeast(4.0)),
        &programs,
        |program, ours| {
            data.ratio(
                program,
                Pair { pipeline: data.peer(PipelineKind::Interpreter)?, baseline: ours },
                Measure::RUN_TIME,
            )
        },
    );
    targets
        .instructions(Measure::RUN_TIME, &programs, |ours| Pair::of(data.peer(PipelineKind::Interpreter), Some(ours)));
    targets.with_held_out("steady-state time / Node's", at_most(1.0), &programs, &node);
    targets.worst("the same, worst program", 2.0, &programs, &node);
    targets.mean("the same, programs that are barely optimised", None, &barely_optimised, &node);
    targets.mean(
        "steady-state time / Node 26's",
        None,
        &programs,
        over_peer(data, PipelineKind::Node26, Measure::RUN_TIME),
    );
    targets.mean("middle-end time, cfg-maglev / cfg", at_most(1.0 / 3.0), &programs, |program, ours| {
        data.ratio(
            program,
            data.preset_pair("cfg-maglev", CFG).filter(|pair| pair.baseline == ours)?,
            Measure::MIDDLE_TIME,
        )
    });
    targets.instructions(Measure::MIDDLE_TIME, &programs, |ours| {
        data.preset_pair("cfg-maglev", CFG).filter(|pair| pair.baseline == ours)
    });
    targets.mean("time in runtime helpers / steady-state time", None, &programs, |program, ours| {
        let helpers = data.series(program, ours, Measure::new(metric::HELPER_TIME, phase::RUN))?;
        helpers.over(data.series(program, ours, Measure::RUN_TIME)?)
    });
    growth(&mut targets, &data.programs_in(Language::Js).collect::<Vec<ProgramId>>());

    let mut section = Section::new("performance-js", "JavaScript beside the interpreter and Node");
    section.table(targets.table);
    section
}
