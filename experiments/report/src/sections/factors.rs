//! Why the two IRs differ as V8 built them.
//!
//! The gap is a product of three steps, on the same programs and blocks:
//!
//! ```text
//! son-turbofan / cfg-turboshaft = (son-turbofan / son) × (son / cfg) × (cfg / cfg-turboshaft)
//! ```
//!
//! The first step is split among the switches in which the two seas differ. Each is flipped from both ends: given
//! to `son`, and taken from `son-turbofan`. If it acted alone the two would agree, so their ratio is its
//! interaction with all the others, and their geometric mean is its part of the gap. What the parts leave over is
//! shown as such, so that the product is exact.

use super::main_cache;
use crate::chart::{Axis, Chart, Figure, Mark, Row, RowChart};
use crate::data::{CFG, Dataset, Measure, PipelineId, ProgramId, SON, TURBOFAN, TURBOSHAFT};
use crate::document::{Section, Table};
use crate::format::{Language, metric, phase};
use crate::stats::{Difference, Estimate, Series};
use crate::words::{self, NOTHING};

const NAMED_FACTORS: [(&str, &str); 4] = [
    ("visiting order", "visit_order"),
    ("memory layout", "layout"),
    ("effect chain", "memory"),
    ("scheduling order", "block_order"),
];
const OTHER_FACTOR: &str = "other switches";

/// A product of powers of pipelines' values, such as `a / b` or `sqrt(a / b × c / d)`.
type Contrast = Vec<(PipelineId, f64)>;

fn over(numerator: PipelineId, denominator: PipelineId) -> Contrast {
    vec![(numerator, 1.0), (denominator, -1.0)]
}

fn power(contrast: &Contrast, exponent: f64) -> impl Iterator<Item = (PipelineId, f64)> + '_ {
    contrast.iter().map(move |&(pipeline, weight)| (pipeline, weight * exponent))
}

struct Factor<'a> {
    label: &'static str,
    switches: Vec<&'a str>,
    /// What V8's choice costs `son`.
    added: Contrast,
    /// What V8's choice costs `son-turbofan`.
    removed: Contrast,
}

impl Factor<'_> {
    fn part(&self) -> Contrast {
        power(&self.added, 0.5).chain(power(&self.removed, 0.5)).collect()
    }

    fn interaction(&self) -> Contrast {
        power(&self.removed, 1.0).chain(power(&self.added, -1.0)).collect()
    }
}

/// The pipelines of the analysis.
struct Design<'a> {
    data: &'a Dataset,
    turbofan: PipelineId,
    son: PipelineId,
    cfg: PipelineId,
    turboshaft: PipelineId,
    factors: Vec<Factor<'a>>,
}

impl<'a> Design<'a> {
    fn find(data: &'a Dataset) -> Option<Self> {
        let (turbofan, son) = (data.preset(TURBOFAN)?, data.preset(SON)?);
        let (theirs, ours) = (&data.pipelines[turbofan].switches, &data.pipelines[son].switches);
        let differing =
            theirs.iter().filter(|&(name, value)| ours.get(name) != Some(value)).map(|(name, _)| name.as_str());
        let others = differing.filter(|name| !NAMED_FACTORS.iter().any(|(_, switch)| switch == name)).collect();
        let factor = |(label, switches): (&'static str, Vec<&'a str>)| {
            let added = over(data.crossed(SON, TURBOFAN, &switches).filter(|&flipped| flipped != son)?, son);
            let removed = over(turbofan, data.crossed(TURBOFAN, SON, &switches)?);
            Some(Factor { label, switches, added, removed })
        };
        let named = NAMED_FACTORS.into_iter().map(|(label, switch)| (label, vec![switch]));
        let factors: Vec<_> = named.chain([(OTHER_FACTOR, others)]).filter_map(factor).collect();
        let (cfg, turboshaft) = (data.preset(CFG)?, data.preset(TURBOSHAFT)?);
        (!factors.is_empty()).then_some(Self { data, turbofan, son, cfg, turboshaft, factors })
    }

    /// What the factors' parts leave of the step between the two seas.
    fn unassigned(&self) -> Contrast {
        let parts: Contrast = self.factors.iter().flat_map(Factor::part).collect();
        over(self.turbofan, self.son).into_iter().chain(power(&parts, -1.0)).collect()
    }

    /// How much more two of V8's choices cost `son` together than the product of their single costs.
    fn joint(&self, first: &Factor<'_>, second: &Factor<'_>) -> Option<Contrast> {
        let both = self.data.crossed(SON, TURBOFAN, &[&first.switches[..], &second.switches].concat())?;
        Some(
            over(both, self.son)
                .into_iter()
                .chain(power(&first.added, -1.0))
                .chain(power(&second.added, -1.0))
                .collect(),
        )
    }
}

/// The design applied to one measure and language.
struct Analysis<'a> {
    design: &'a Design<'a>,
    measure: Measure<'a>,
    language: Language,
    /// Those measured on every pipeline of the design.
    programs: Vec<ProgramId>,
}

impl<'a> Analysis<'a> {
    fn new(design: &'a Design<'a>, measure: Measure<'a>, language: Language) -> Option<Self> {
        let mut analysis = Self { design, measure, language, programs: Vec::new() };
        let everything = [design.unassigned(), over(design.cfg, design.turboshaft)].concat();
        let complete = |&program: &ProgramId| analysis.series(program, &everything).is_some();
        analysis.programs = design.data.benchmarks(language).into_iter().filter(complete).collect();
        (!analysis.programs.is_empty()).then_some(analysis)
    }

    fn series(&self, program: ProgramId, contrast: &Contrast) -> Option<Series> {
        let mut terms = contrast.iter().map(|&(pipeline, weight)| {
            Some(self.design.data.series(program, pipeline, self.measure)?.map(|value| value.powf(weight)))
        });
        let first = terms.next()??;
        let product = terms.try_fold(first, |product, term| product.pair(&term?, |a, b| a * b));
        product.filter(|product| product.values().all(f64::is_normal))
    }

    fn estimate(&self, contrast: &Contrast) -> Option<Estimate> {
        self.design.data.mean_of(&self.programs, |program| self.series(program, contrast))
    }

    /// The ratio of the two best pipelines when neither is charged for scheduling.
    fn without_scheduling(&self) -> Option<Estimate> {
        let Design { data, son, cfg, .. } = *self.design;
        data.mean_of(&self.programs, |program| {
            let rest = |pipeline| {
                let scheduling = data.series(program, pipeline, self.measure.in_phase(phase::SCHEDULE))?;
                data.series(program, pipeline, self.measure)?.pair(scheduling, |whole, part| whole - part)
            };
            rest(son)?.over(&rest(cfg)?)
        })
    }

    /// The parts whose product is the gap.
    fn parts(&self) -> Vec<(&'static str, Option<Estimate>)> {
        let design = self.design;
        let factors = design.factors.iter().map(|factor| (factor.label, factor.part()));
        let rest = [
            ("left over by the flips", design.unassigned()),
            ("remaining: son / cfg", over(design.son, design.cfg)),
            ("cfg / cfg-turboshaft", over(design.cfg, design.turboshaft)),
        ];
        factors.chain(rest).map(|(label, contrast)| (label, self.estimate(&contrast))).collect()
    }

    fn gap(&self) -> Option<Estimate> {
        self.estimate(&over(self.design.turbofan, self.design.turboshaft))
    }

    fn subject(&self) -> String {
        let programs = words::count(self.programs.len(), &format!("{} program", words::language(self.language)));
        format!("{} on {programs}", words::capitalised(&self.measure.label()))
    }

    /// A part as a share of the gap, on the logarithmic scale; shares of a gap that may be nothing mean nothing.
    fn share(&self, part: Option<Estimate>) -> Option<String> {
        let gap = self.gap().filter(|gap| matches!(Difference::of(gap), Difference::Higher | Difference::Lower))?;
        Some(format!("{}%", (100.0 * part?.value.ln() / gap.value.ln()).round() as i64))
    }

    fn sentence(&self) -> Option<String> {
        let design = self.design;
        let phrase = |label: &str, contrast: &Contrast| {
            let part = self.estimate(contrast);
            let share = self.share(part).map(|share| format!(" ({share} of the gap)")).unwrap_or_default();
            format!("{label} {}{share}", words::cell(part))
        };
        let factors: Vec<String> = design.factors.iter().map(|factor| phrase(factor.label, &factor.part())).collect();
        let interacts = |factor: &&Factor<'_>| {
            let interaction = self.estimate(&factor.interaction());
            interaction.is_some_and(|ratio| matches!(Difference::of(&ratio), Difference::Higher | Difference::Lower))
        };
        let interacting: Vec<String> = design.factors.iter().filter(interacts).map(|f| f.label.to_owned()).collect();
        let scheduling = self
            .without_scheduling()
            .map(|ratio| format!(", or {} without the scheduling phase", words::estimate(&ratio)));
        Some(format!(
            "{}: the gap is {}. Its factors are {}. {}{}. {}",
            self.subject(),
            words::estimate(&self.gap()?),
            words::list(&factors),
            phrase("Between son and cfg there remains", &over(design.son, design.cfg)),
            scheduling.unwrap_or_default(),
            match interacting.is_empty() {
                true => "No factor's cost clearly depends on the others.".to_owned(),
                false => format!("The cost of {} depends on the other factors.", words::list(&interacting)),
            },
        ))
    }

    fn table(&self, name: &str) -> Table {
        let header = ["part of the gap", "factor", "share", "given to son", "taken from son-turbofan", "interaction"];
        let mut table = Table::new(name, format!("{}: the parts multiply to the gap.", self.subject()), &header);
        for (position, (label, part)) in self.parts().into_iter().chain([("the gap", self.gap())]).enumerate() {
            let factor = self.design.factors.get(position);
            let flip =
                |contrast: fn(&Factor<'_>) -> Contrast| words::cell(factor.and_then(|f| self.estimate(&contrast(f))));
            table.rows.push(vec![
                label.to_owned(),
                words::cell(part),
                self.share(part).unwrap_or_else(|| NOTHING.to_owned()),
                flip(|factor| factor.added.clone()),
                flip(|factor| factor.removed.clone()),
                flip(|factor| factor.interaction()),
            ]);
        }
        table
    }

    fn figure(&self, name: &str) -> Option<Figure> {
        let design = self.design;
        let series = ["given to son", "taken from son-turbofan", "between pipelines"].map(String::from);
        let mut chart = RowChart::new(Axis::ratio(format!("ratio of {}", self.measure.label())), Mark::Dot, series);
        let flips = |f: &Factor<'_>| Row::new(f.label, [self.estimate(&f.added), self.estimate(&f.removed), None]);
        chart.group("The cost of V8's choice of", design.factors.iter().map(flips));
        let step = |label: &str, contrast| Row::new(label, [None, None, self.estimate(&contrast)]);
        let steps = [
            step("son-turbofan / son", over(design.turbofan, design.son)),
            step("son / cfg", over(design.son, design.cfg)),
            step("cfg / cfg-turboshaft", over(design.cfg, design.turboshaft)),
            step("the gap", over(design.turbofan, design.turboshaft)).bold(),
        ];
        chart.group("From son-turbofan to cfg-turboshaft", steps);
        Figure::new(name, format!("{}: each factor flipped from both ends.", self.subject()), Chart::Rows(chart))
    }
}

pub fn section(data: &Dataset) -> Section {
    let mut section = Section::new("factors", "What makes the gap");
    if let Some(design) = Design::find(data) {
        describe(&design, &mut section);
    }
    section.table(beside_v8(data));
    section
}

fn describe(design: &Design<'_>, section: &mut Section) {
    let data = design.data;
    let misses = Measure::new(metric::SIM_L1D_MISSES, phase::MIDDLE).with_cache(main_cache(data));
    let measures =
        [("middle-time", Measure::MIDDLE_TIME), ("compile-time", Measure::TOTAL_TIME), ("simulated-misses", misses)];
    let mut analyses = Vec::new();
    for language in data.languages() {
        for (slug, measure) in measures {
            let name = format!("factors-{slug}-{}", language.as_str());
            analyses.extend(Analysis::new(design, measure, language).map(|analysis| (name, analysis)));
        }
    }
    if analyses.is_empty() {
        return;
    }
    let others = design.factors.iter().find(|factor| factor.label == OTHER_FACTOR);
    let others = others.map(|factor| format!(" The other switches are {}.", factor.switches.join(", ")));
    section.paragraph(format!(
        "The gap is son-turbofan over cfg-turboshaft. Each of V8's choices is given to son and taken from \
         son-turbofan; its factor is the geometric mean of the two costs, and its interaction is their ratio.{}",
        others.unwrap_or_default(),
    ));
    section.list(analyses.iter().filter_map(|(_, analysis)| analysis.sentence()).collect());
    analyses.iter().for_each(|(name, analysis)| section.figure(analysis.figure(name)));
    analyses.iter().for_each(|(name, analysis)| section.table(analysis.table(name)));

    let columns: Vec<_> = analyses.iter().map(|(_, a)| a).filter(|a| a.measure == Measure::MIDDLE_TIME).collect();
    let header: Vec<&str> =
        std::iter::once("pair").chain(columns.iter().map(|a| words::language(a.language))).collect();
    let caption = "Interactions in middle-end time: what two of V8's choices cost son together, over the product of their single costs.";
    let mut table = Table::new("factor-interactions", caption, &header);
    for (position, first) in design.factors.iter().enumerate() {
        for second in &design.factors[position + 1..] {
            if let Some(joint) = design.joint(first, second).filter(|_| !columns.is_empty()) {
                let cells = columns.iter().map(|analysis| words::cell(analysis.estimate(&joint)));
                table
                    .rows
                    .push(std::iter::once(format!("{} and {}", first.label, second.label)).chain(cells).collect());
            }
        }
    }
    section.table(table);
}

/// The three rivalries on the programs that V8 itself compiled.
fn beside_v8(data: &Dataset) -> Table {
    let caption = "V8's own two Wasm pipelines beside ours, on the same programs in the same run.";
    let mut table = Table::new("beside-v8", caption, &["sea / CFG", "programs", "compile time", "run time"]);
    let Some(v8) = data.v8_pair() else { return table };
    let common = |measure| {
        let has_all = |&program: &ProgramId| data.ratio(program, v8, measure).is_some();
        data.benchmarks(Language::Wasm).into_iter().filter(has_all).collect::<Vec<_>>()
    };
    for pair in data.rival_pairs() {
        let [compile, run] = [Measure::TOTAL_TIME, Measure::RUN_TIME].map(|m| data.mean_ratio(&common(m), pair, m));
        if let Some(mean) = compile.or(run) {
            table.rows.push(vec![
                data.pair_label(pair),
                mean.programs.to_string(),
                words::cell(compile),
                words::cell(run),
            ]);
        }
    }
    table
}
