//! The factor analysis in sentences, tables and figures, and V8's own pipelines beside ours.

use crate::chart::{Axis, Chart, Figure, Mark, Row, RowChart};
use crate::data::{Dataset, Measure, ProgramId};
use crate::document::{Section, Table};
use crate::factors::{Analysis, Contrast, Design, Factor, OTHER_FACTOR, Part, over};
use crate::format::{Language, metric, phase};
use crate::stats::Difference;
use crate::words::{self, NOTHING};

impl Analysis<'_> {
    fn subject(&self) -> String {
        let programs = words::count(self.programs.len(), &format!("{} program", words::language(self.language)));
        format!("{} on {programs}", words::capitalised(&self.measure.label()))
    }

    /// What follows the gap in a sentence.
    fn and_in_v8(&self) -> String {
        self.gap_in_v8().map(|gap| format!(", and {} in V8 itself", words::estimate(&gap))).unwrap_or_default()
    }

    fn sentence(&self) -> Option<String> {
        let design = self.design;
        let phrase = |part: &Part| {
            let share = part.percent.map(|percent| format!(" ({percent}% of the gap)")).unwrap_or_default();
            format!("{} {}{share}", part.phrase, words::cell(part.factor))
        };
        let parts: Vec<String> = self.parts().iter().map(phrase).collect();
        let interacts = |factor: &&Factor<'_>| {
            let interaction = self.estimate(&factor.interaction());
            interaction.is_some_and(|ratio| matches!(Difference::of(&ratio), Difference::Higher | Difference::Lower))
        };
        let interacting: Vec<String> = design.factors.iter().filter(interacts).map(|f| f.label.to_owned()).collect();
        let scheduling = self
            .without_scheduling()
            .map(|ratio| format!(" Without the scheduling phase, son over cfg is {}.", words::estimate(&ratio)));
        Some(format!(
            "{}: the gap is {}{}. Its factors are: {}.{} {}",
            self.subject(),
            words::time_ratio(Some(self.gap()?), self.gap_in_instructions()),
            self.and_in_v8(),
            parts.join("; "),
            scheduling.unwrap_or_default(),
            match interacting.is_empty() {
                true => "No factor's cost clearly depends on the others.".to_owned(),
                false => format!("The cost of {} depends on the other factors.", words::list(&interacting)),
            },
        ))
    }

    /// All the gap's parts as shares of it, in one sentence.
    fn finding(&self) -> Option<String> {
        let shares: Option<Vec<String>> =
            self.parts().iter().map(|part| Some(format!("{} {}%", part.phrase, part.percent?))).collect();
        Some(format!(
            "The gap in {} middle-end time is {} between the V8-style models{}. Of the models' gap, the shares are: {}.",
            words::language(self.language),
            words::cell(self.gap()),
            self.and_in_v8(),
            shares?.join("; "),
        ))
    }

    fn table(&self, name: &str) -> Table {
        let header = ["part of the gap", "factor", "share", "given to son", "taken from son-turbofan", "interaction"];
        let mut table = Table::new(name, format!("{}: the parts multiply to the gap.", self.subject()), &header);
        let parts: Vec<Part> = self.parts();
        let whole =
            Part { label: "the gap", phrase: "the gap", factor: self.gap(), percent: parts[0].percent.map(|_| 100) };
        for (position, part) in parts.into_iter().chain([whole]).enumerate() {
            let factor = self.design.factors.get(position);
            let flip =
                |contrast: fn(&Factor<'_>) -> Contrast| words::cell(factor.and_then(|f| self.estimate(&contrast(f))));
            table.rows.push(vec![
                part.label.to_owned(),
                words::cell(part.factor),
                part.percent.map_or_else(|| NOTHING.to_owned(), |percent| format!("{percent}%")),
                flip(|factor| factor.added.clone()),
                flip(|factor| factor.removed.clone()),
                flip(|factor| factor.interaction()),
            ]);
        }
        let in_v8 = self.gap_in_v8().map(|gap| ["the gap in V8 itself".to_owned(), words::estimate(&gap)]);
        table.rows.extend(in_v8.map(|cells| cells.into_iter().chain([NOTHING; 4].map(String::from)).collect()));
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
            Row::new("the gap in V8 itself", [None, None, self.gap_in_v8()]),
        ];
        chart.group("From son-turbofan to cfg-turboshaft", steps);
        Figure::new(name, format!("{}: each factor flipped from both ends.", self.subject()), Chart::Rows(chart))
    }
}

pub fn findings(data: &Dataset) -> Vec<String> {
    let Some(design) = Design::find(data) else { return Vec::new() };
    let finding = |language| Analysis::new(&design, Measure::MIDDLE_TIME, language)?.finding();
    data.languages().into_iter().filter_map(finding).collect()
}

pub fn section(data: &Dataset) -> Section {
    let mut section = Section::new("factors", "What makes the gap");
    if let Some(design) = Design::find(data) {
        describe(&design, &mut section);
        section.table(shares(&design));
    }
    section.table(beside_v8(data));
    section
}

fn describe(design: &Design<'_>, section: &mut Section) {
    let data = design.data;
    let misses = Measure::new(metric::SIM_L1D_MISSES, phase::MIDDLE).with_cache(data.main_cache());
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

/// The parts of the gap in total and in middle-end time, on every workload.
fn shares(design: &Design<'_>) -> Table {
    let mut analyses: Vec<Analysis<'_>> = Vec::new();
    for measure in [Measure::TOTAL_TIME, Measure::MIDDLE_TIME] {
        analyses.extend(design.data.languages().into_iter().filter_map(|on| Analysis::new(design, measure, on)));
    }
    let title = |it: &Analysis<'_>| {
        format!(
            "{}, {}",
            words::language(it.language),
            if it.measure == Measure::TOTAL_TIME { "total" } else { "middle end" }
        )
    };
    let header: Vec<String> = ["cause".to_owned()].into_iter().chain(analyses.iter().map(title)).collect();
    let caption: &str = "The causes of the gap in compile time between the V8-style models. Each has its share, on the \
                         logarithmic scale, and its factor with a 95% interval. The shares add up to 100%.";
    let mut table = Table::new("factor-shares", caption, &header);
    let parts: Vec<Vec<Part>> = analyses.iter().map(Analysis::parts).collect();
    let Some(first) = parts.first() else { return table };
    let mut add = |label: &str, cell: &dyn Fn(usize) -> String| {
        table.rows.push([label.to_owned()].into_iter().chain((0..analyses.len()).map(cell)).collect());
    };
    for (position, Part { label, .. }) in first.iter().enumerate() {
        add(label, &|column| {
            let Part { percent, factor, .. } = parts[column][position];
            percent.map(|percent| format!("{percent}%: ")).unwrap_or_default() + &words::cell(factor)
        });
    }
    add("the gap", &|column| words::cell(analyses[column].gap()));
    add("the gap in V8 itself", &|column| words::cell(analyses[column].gap_in_v8()));
    add("programs", &|column| analyses[column].programs.len().to_string());
    table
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
        let instructions = |time| data.mean_ratio(&common(time), pair, data.instructions_in(time)?);
        if let Some(mean) = compile.or(run) {
            table.rows.push(vec![
                data.pair_label(pair),
                mean.programs.to_string(),
                words::time_ratio(compile, instructions(Measure::TOTAL_TIME)),
                words::time_ratio(run, instructions(Measure::RUN_TIME)),
            ]);
        }
    }
    table
}
