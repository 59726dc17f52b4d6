//! Are the compilers good enough for their comparison to say anything about production ones?

use crate::data::{CFG, Dataset, Measure, Pair, PipelineId, ProgramId, SON};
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
            let bound = target.map_or(NOTHING.to_owned(), |t| format!("{} {}", t.sign(), words::number(t.bound())));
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

/// The rows for the peers whose code is faster than Cranelift's, if the run has any of them.
fn beside_the_fastest(targets: &mut Targets, language: Language, programs: &[ProgramId], held_out: &[ProgramId]) {
    let data: &Dataset = targets.data;
    for (name, peer) in
        [("Cranelift's with inlining", PipelineKind::CraneliftInlining), ("Wasmer's", PipelineKind::WasmerLlvm)]
    {
        targets.mean(&format!("run time / {name}"), None, programs, over_peer(data, peer, Measure::RUN_TIME));
    }
    let node = over_peer(data, PipelineKind::Node26, Measure::RUN_TIME);
    if language == Language::WasmGc {
        targets.mean("run time / Node 26's", at_most(1.0), programs, &node);
        targets.mean("the same, held-out programs", at_most(1.0), held_out, &node);
        targets.worst("the same, worst program", 1.5, programs, &node);
    } else if data.peer(PipelineKind::Node26).or(data.peer(PipelineKind::WasmerLlvm)).is_some() {
        let fastest = |program: ProgramId, ours: PipelineId| over_fastest(data, program, ours);
        targets.mean("run time / Node 26's", None, programs, &node);
        targets.mean("run time / the fastest peer's", at_most(0.92), programs, fastest);
        targets.mean("the same, held-out programs", at_most(0.92), held_out, fastest);
        targets.worst("the same, worst program", 1.2, programs, fastest);
    }
}

pub fn wasm(data: &Dataset, language: Language) -> Section {
    let (name, slug): (&str, &str) = (words::language(language), language.as_str());
    let caption: String = format!(
        "{name}: geometric means with 95% intervals, or the worst program. A target is met when the whole interval meets it."
    );
    let mut targets = Targets::new(data, &format!("targets-{slug}"), &caption);
    let programs = data.benchmarks(language);
    let held_out: Vec<_> =
        programs.iter().copied().filter(|&program| data.programs[program].role == Role::HeldOut).collect();
    let cranelift = |measure| over_peer(data, PipelineKind::Cranelift, measure);
    let over_cranelift = |pipeline: PipelineId| Pair::of(Some(pipeline), data.peer(PipelineKind::Cranelift));

    targets.mean("compile time / Cranelift's", at_most(0.25), &programs, cranelift(Measure::TOTAL_TIME));
    targets.instructions(Measure::TOTAL_TIME, &programs, over_cranelift);
    targets.mean("the same, held-out programs", at_most(0.25), &held_out, cranelift(Measure::TOTAL_TIME));
    targets.mean("backend time / Cranelift's total", at_most(0.15), &programs, |program, ours| {
        let theirs = data.series(program, data.peer(PipelineKind::Cranelift)?, Measure::TOTAL_TIME)?;
        data.series(program, ours, Measure::TOTAL_TIME.in_phase(phase::BACKEND))?.over(theirs)
    });
    targets.mean("run time / Cranelift's", at_most(1.0), &programs, cranelift(Measure::RUN_TIME));
    targets.instructions(Measure::RUN_TIME, &programs, over_cranelift);
    targets.mean("the same, held-out programs", at_most(1.0), &held_out, cranelift(Measure::RUN_TIME));
    targets.worst("the same, worst program", 1.3, &programs, cranelift(Measure::RUN_TIME));
    beside_the_fastest(&mut targets, language, &programs, &held_out);
    targets.mean("code size / Cranelift's", at_most(1.1), &programs, cranelift(Measure::CODE_SIZE));
    targets.mean("peak compile memory / Cranelift's", at_most(0.5), &programs, cranelift(Measure::PEAK_MEMORY));
    for (label, measure) in [("compile time", Measure::TOTAL_TIME), ("run time", Measure::RUN_TIME)] {
        let label = format!("{label} / V8's Turboshaft");
        targets.mean(&label, None, &programs, over_peer(data, PipelineKind::V8Turboshaft, measure));
    }
    targets.mean("compile time, one thread / two", Some(Threshold::AtLeast(1.7)), &programs, |program, pipeline| {
        let baseline = data.with_switches(&data.pipelines[pipeline].switches, 2)?;
        data.ratio(program, Pair { pipeline, baseline }, Measure::TOTAL_TIME)
    });
    let shapes: Vec<_> = data.programs_in(language).filter(|&p| data.programs[p].role == Role::Generated).collect();
    for (label, measure) in [("compile time", Measure::TOTAL_TIME), ("peak memory", Measure::PEAK_MEMORY)] {
        targets.worst(&format!("{label} at ten times the size, worst shape"), 15.0, &shapes, |program, ours| {
            let tenth = data.series(tenth_of(data, program)?, ours, measure)?;
            let growth = data.series(program, ours, measure)?.over(tenth)?;
            // On one thread, our compilers ask for the same bytes every time.
            Some(if measure.metric == metric::PEAK_MEMORY { growth.into_repeatable() } else { growth })
        });
    }

    let mut section = match language {
        Language::WasmGc => Section::new("performance-wasm-gc", "Wasm GC beside production compilers"),
        _ => Section::new("performance-wasm", "Wasm beside production compilers"),
    };
    section.table(targets.table);
    section
}

/// The generated program `shape-100` for `shape-1000`.
fn tenth_of(data: &Dataset, program: ProgramId) -> Option<ProgramId> {
    let name = data.programs[program].info.name.strip_suffix('0')?;
    data.programs.iter().position(|program| program.info.name == name)
}

pub fn javascript(data: &Dataset) -> Section {
    let caption = "JavaScript: geometric means with 95% intervals, or the worst program. A target is met when the whole interval meets it.";
    let mut targets = Targets::new(data, "targets-js", caption);
    let programs = data.benchmarks(Language::Js);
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
    targets.mean("steady-state time / Node's", at_most(2.0), &programs, &node);
    targets.worst("the same, worst program", 4.0, &programs, &node);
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

    let mut section = Section::new("performance-js", "JavaScript beside the interpreter and Node");
    section.table(targets.table);
    section
}
