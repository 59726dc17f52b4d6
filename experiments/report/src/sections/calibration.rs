//! Do the V8-style models differ as V8's own two pipelines do?

use crate::data::{Dataset, Measure, Pair, PipelineId, ProgramId, TURBOFAN, TURBOSHAFT};
use crate::document::{Section, Table};
use crate::format::{Language, phase};
use crate::stats::{Estimate, Series, Threshold, Verdict};
use crate::words;

/// How far the models' ratio of middle-end time may lie from V8's, as a share of that.
const TOLERANCE: f64 = 0.2;

/// The parts of a middle end. V8 has no hand-over, and its scheduler writes what the backend reads.
const PARTS: [(&str, &[&str]); 5] = [
    ("building", &[phase::BUILD]),
    ("peeling and unrolling", &["loops"]),
    ("lowering", &["lower"]),
    ("dead code", &["dead-code"]),
    ("scheduling and hand-over", &[phase::SCHEDULE, phase::HANDOVER]),
];

/// The programs of one language whose middle end was timed on all four pipelines.
struct Calibration<'a> {
    data: &'a Dataset,
    language: Language,
    models: Pair,
    v8: Pair,
    programs: Vec<ProgramId>,
}

impl<'a> Calibration<'a> {
    fn all(data: &'a Dataset) -> Vec<Self> {
        let of = |language: Language| {
            let (models, v8): (Pair, Pair) = (data.preset_pair(TURBOFAN, TURBOSHAFT)?, data.v8_pair()?);
            let mut calibration = Self { data, language, models, v8, programs: Vec::new() };
            let is_timed = |&program: &ProgramId| calibration.quotient(program).is_some();
            calibration.programs = data.benchmarks(language).into_iter().filter(is_timed).collect();
            (!calibration.programs.is_empty()).then_some(calibration)
        };
        [Language::Wasm, Language::WasmGc].into_iter().filter_map(of).collect()
    }

    /// The models' ratio over V8's.
    fn quotient(&self, program: ProgramId) -> Option<Series> {
        self.series(program, self.models)?.over(&self.series(program, self.v8)?)
    }

    /// The ratio in the blocks that V8 shared, which need not be the models' first series.
    fn series(&self, program: ProgramId, pair: Pair) -> Option<Series> {
        let time = |pipeline: PipelineId| self.data.series(program, pipeline, Measure::MIDDLE_TIME);
        time(pair.pipeline)?.pair(time(self.v8.baseline)?, |time, _| time)?.over(time(pair.baseline)?)
    }

    fn mean_quotient(&self) -> Option<Estimate> {
        self.data.mean_of(&self.programs, |program| self.quotient(program))
    }

    fn ratio(&self, pair: Pair) -> String {
        words::cell(self.data.mean_of(&self.programs, |program| self.series(program, pair)))
    }

    /// Whether the quotient's whole interval is within the tolerance, or wholly outside it; `None` if neither.
    fn is_within(&self) -> Option<bool> {
        let quotient: Estimate = self.mean_quotient()?;
        let bounds: [Threshold; 2] = [Threshold::AtLeast(1.0 - TOLERANCE), Threshold::AtMost(1.0 + TOLERANCE)];
        match bounds.map(|bound| bound.judge(&quotient)) {
            [Verdict::Holds, Verdict::Holds] => Some(true),
            verdicts => verdicts.contains(&Verdict::DoesNotHold).then_some(false),
        }
    }

    fn row(&self) -> Vec<String> {
        vec![
            words::language(self.language).to_owned(),
            self.programs.len().to_string(),
            self.ratio(self.v8),
            self.ratio(self.models),
            words::cell(self.mean_quotient()),
            self.is_within().map_or("unsure", |is_within| if is_within { "yes" } else { "no" }).to_owned(),
        ]
    }

    /// The time of `phases` in V8's sea and CFG and in the models', each over the middle-end time of the CFG beside it.
    fn shares(&self, phases: &[&str]) -> [f64; 4] {
        let time = |program: ProgramId, pipeline: PipelineId, phase: &str| {
            self.data.series(program, pipeline, Measure::MIDDLE_TIME.in_phase(phase)).map_or(0.0, Series::median)
        };
        let mean = |pipeline: PipelineId, cfg: PipelineId| {
            let share = |&program: &ProgramId| {
                phases.iter().map(|phase| time(program, pipeline, phase)).sum::<f64>()
                    / time(program, cfg, phase::MIDDLE)
            };
            self.programs.iter().map(share).sum::<f64>() / self.programs.len() as f64
        };
        let (v8, models): (Pair, Pair) = (self.v8, self.models);
        [(v8.pipeline, v8), (v8.baseline, v8), (models.pipeline, models), (models.baseline, models)]
            .map(|(pipeline, pair)| mean(pipeline, pair.baseline))
    }

    fn by_phase(&self) -> Table {
        let caption: String = format!(
            "{}: where the time goes, as a percentage of the middle-end time of Turboshaft or of its model, averaged over \
             programs. The last column is how much more the sea exceeds the CFG in the models than in V8.",
            words::language(self.language)
        );
        let header: [&str; 6] = ["part", "TurboFan", "Turboshaft", TURBOFAN, TURBOSHAFT, "gap"];
        let mut table = Table::new(format!("calibration-{}", self.language.as_str()), caption, &header);
        let whole: [f64; 4] = self.shares(&[phase::MIDDLE]);
        let mut parts: Vec<(&str, [f64; 4])> = PARTS.map(|(label, phases)| (label, self.shares(phases))).into();
        let rest = std::array::from_fn(|side| whole[side] - parts.iter().map(|(_, shares)| shares[side]).sum::<f64>());
        parts.insert(3, ("other optimisation", rest));
        for (label, shares @ [turbofan, turboshaft, sea, cfg]) in parts.into_iter().chain([("middle end", whole)]) {
            let numbers = shares.into_iter().chain([(sea - cfg) - (turbofan - turboshaft)]);
            let cells = numbers.map(|share| ((100.0 * share).round() as i64).to_string());
            table.rows.push([label.to_owned()].into_iter().chain(cells).collect());
        }
        table
    }
}

/// What follows a ratio of the models: V8's own in the same `measure`, if the run has that.
pub fn beside(data: &Dataset, language: Language, measure: Measure<'_>) -> String {
    let Some(v8) = data.v8_pair() else {
        return String::new();
    };
    match data.mean_ratio(&data.benchmarks(language), v8, measure) {
        Some(ratio) => {
            format!(" (V8 itself: {} on {})", words::estimate(&ratio), words::count(ratio.programs, "program"))
        }
        None if language == Language::Js => " (V8 has no such pair)".to_owned(),
        None => String::new(),
    }
}

pub fn section(data: &Dataset) -> Section {
    let mut section = Section::new("calibration", "The V8-style models beside V8");
    let calibrations: Vec<Calibration<'_>> = Calibration::all(data);
    if calibrations.is_empty() {
        return section;
    }
    section.paragraph(
        "V8's times are from its own statistics of phases. Its middle end is bounded as ours is: from building the graph to \
         scheduling it. V8 has no such pair of pipelines for JavaScript, so nothing calibrates the models there.",
    );
    let within: String = format!("within {}%", words::plain(100.0 * TOLERANCE));
    let caption: &str = "Middle-end time of the sea over the CFG, in V8 and in its models: geometric means with 95% intervals. \
                         The answer is yes or no only if the whole interval gives it.";
    let header: [&str; 6] = ["language", "programs", "V8", "models", "models / V8", &within];
    let mut table = Table::new("calibration", caption, &header);
    table.rows.extend(calibrations.iter().map(Calibration::row));
    section.table(table);
    calibrations.iter().for_each(|calibration| section.table(calibration.by_phase()));
    section
}
