//! Which IR is better, in at most five sentences and one figure, for a reader who knows none of our names.

use crate::chart::{Axis, Chart, Figure, Mark, Row, RowChart};
use crate::data::{CFG, Dataset, Measure, Pair, SON, TURBOFAN, TURBOSHAFT};
use crate::document::Section;
use crate::format::Language;
use crate::robustness::{Finding, Outcome, Subject};
use crate::stats::{Difference, Estimate, MARGIN};
use crate::words;

pub fn section(data: &Dataset, findings: &[Finding<'_>]) -> Section {
    let mut section = Section::new("in-short", "In short");
    let about =
        |subject: Subject| -> Vec<&Finding<'_>> { findings.iter().filter(|it| it.subject == subject).collect() };
    let (compiling, running): (Vec<&Finding<'_>>, Vec<&Finding<'_>>) =
        (about(Subject::CompileTime), about(Subject::RunTime));
    if compiling.is_empty() || running.is_empty() {
        return section;
    }
    let sentences: [Option<String>; 5] = [
        Some(opening(&compiling, &running)),
        Some(format!("With the sea of nodes, compiling {}.", by_workload(&compiling))),
        Some(format!("Running the program {}.", by_workload(&running))),
        as_v8_built_them(data, &about(Subject::Models)),
        confidence(findings),
    ];
    section.paragraph(sentences.into_iter().flatten().collect::<Vec<String>>().join(" "));
    section.figure(figure(data, findings));
    section
}

fn workload(language: Language) -> &'static str {
    match language {
        Language::Wasm => "WebAssembly",
        Language::WasmGc => "garbage-collected WebAssembly",
        Language::Js => "JavaScript",
    }
}

/// What the headlines among `findings` say of which IR is quicker at something.
fn winner(findings: &[&Finding<'_>], deed: &str) -> String {
    let standing = || findings.iter().filter(|it| it.is_headline() && !it.needs_compiling);
    let wins = |side: Difference| standing().filter(|it| Difference::of(&it.main) == side).count();
    let (name, count): (&str, usize) = match (wins(Difference::Higher), wins(Difference::Lower)) {
        (0, 0) => return format!("neither clearly {deed}"),
        (count, 0) => ("the control-flow graph", count),
        (0, count) => ("the sea of nodes", count),
        _ => return format!("the workload decides which {deed}"),
    };
    match count == findings.len() {
        true => format!("{name} {deed}"),
        false => format!("{name} {deed} for {count} of the {} kinds of program that we tried", findings.len()),
    }
}

fn opening(compiling: &[&Finding<'_>], running: &[&Finding<'_>]) -> String {
    format!(
        "When both do the same optimisations, {}, and {}.",
        winner(compiling, "compiles faster"),
        winner(running, "generates faster code"),
    )
}

/// What a finding depends on if it fails each of the [ways](crate::robustness::WAYS) of repeating it.
const DEPENDS_ON: [&str; 4] = ["the register allocator", "the programs", "the clock", "the programs"];

/// What a headline says of the time with the sea: "takes 8% longer", and what follows the workload's name.
fn duration(finding: &Finding<'_>) -> (String, &'static str) {
    let change: f64 = 100.0 * (finding.main.value - 1.0).abs();
    let change: String = if change < 0.95 { format!("{change:.1}%") } else { format!("{change:.0}%") };
    let predicate: String = match Difference::of(&finding.main) {
        Difference::Higher => format!("takes {change} longer"),
        Difference::Lower => format!("takes {change} less time"),
        Difference::Equal => format!("takes as long (within {:.0}%)", 100.0 * (MARGIN - 1.0)),
        Difference::Inconclusive => "shows no clear difference".to_owned(),
    };
    (predicate, if finding.needs_compiling { " (but not clearly once the compiling in it is left out)" } else { "" })
}

/// "takes 8% longer for WebAssembly and takes 29% longer for JavaScript".
fn by_workload(findings: &[&Finding<'_>]) -> String {
    let (standing, failed): (Vec<&Finding<'_>>, Vec<&Finding<'_>>) = findings.iter().partition(|it| it.is_headline());
    let alike = standing.chunk_by(|a, b| duration(a) == duration(b)).map(|group| {
        let names: Vec<String> = group.iter().map(|it| workload(it.language).to_owned()).collect();
        let (predicate, remark): (String, &str) = duration(group[0]);
        format!("{predicate} for {}{remark}", words::list(&names))
    });
    let alike: Vec<String> = alike.collect();
    let caveats = failed.iter().filter_map(|finding| {
        let way: usize = finding.failures().next()?;
        Some(format!("; for {} the outcome depends on {}", workload(finding.language), DEPENDS_ON[way]))
    });
    let known: String = if alike.is_empty() { "takes more or less time".to_owned() } else { words::list(&alike) };
    known + &caveats.collect::<String>()
}

/// "1.3 to 2.1".
fn span(ratios: impl Iterator<Item = f64> + Clone) -> Option<String> {
    Some(words::range([ratios.clone().reduce(f64::min)?, ratios.reduce(f64::max)?].map(|it| format!("{it:.1}"))))
}

fn compile_ratio(data: &Dataset, pair: Option<Pair>, language: Language) -> Option<Estimate> {
    data.mean_ratio(&data.benchmarks(language), pair?, Measure::TOTAL_TIME)
}

/// V8's own ratio stands beside those of the workloads on which it has one.
fn as_v8_built_them(data: &Dataset, models: &[&Finding<'_>]) -> Option<String> {
    let in_v8 = |finding: &Finding<'_>| Some(compile_ratio(data, data.v8_pair(), finding.language)?.value);
    let clause = |is_script: bool| -> Option<String> {
        let own = models.iter().filter(move |it| it.is_headline() && (it.language == Language::Js) == is_script);
        let ours: String = span(own.clone().map(|it| it.main.value))?;
        let theirs: Option<String> = span(own.filter_map(|it| in_v8(it)));
        Some(match is_script {
            true => format!("{ours} times as long for JavaScript (which cannot be checked against V8)"),
            false => format!(
                "{ours} times as long for WebAssembly{}",
                theirs.map(|span| format!(" (in V8 itself, {span})")).unwrap_or_default()
            ),
        })
    };
    let clauses: Vec<String> = [false, true].into_iter().filter_map(clause).collect();
    (!clauses.is_empty()).then(|| {
        format!("In our models of the two designs that V8 had, compiling with the sea takes {}.", words::list(&clauses))
    })
}

/// Only a run that has every repeat can say this.
fn confidence(findings: &[Finding<'_>]) -> Option<String> {
    findings.iter().all(|finding| finding.repeats.iter().all(Option::is_some)).then(|| {
        let worst = |finding: &Finding<'_>| finding.repeats.iter().flatten().map(|it| it.outcome).max();
        let count = |outcome: Outcome| findings.iter().filter(|it| worst(it) == Some(outcome)).count();
        let parts = [
            (Outcome::Survives, "held every time"),
            (Outcome::Unconfirmed, "could not always be confirmed"),
            (Outcome::Fails, "changed"),
        ];
        let parts = parts.into_iter().filter(|&(outcome, _)| count(outcome) > 0);
        format!(
            "We repeated all {} comparisons behind this with another register allocator, another clock and other programs: {}.",
            findings.len(),
            words::list(&parts.map(|(outcome, text)| format!("{} {text}", count(outcome))).collect::<Vec<String>>()),
        )
    })
}

/// It has no point for a finding that is no headline.
fn figure(data: &Dataset, findings: &[Finding<'_>]) -> Option<Figure> {
    let rivals: [(&str, Option<Pair>); 3] = [
        ("both at their best", data.preset_pair(SON, CFG)),
        ("our models of V8's designs", data.preset_pair(TURBOFAN, TURBOSHAFT)),
        ("V8 itself", data.v8_pair()),
    ];
    let rivals: Vec<(&str, Pair)> = rivals.into_iter().filter_map(|(label, pair)| Some((label, pair?))).collect();
    let failed: Vec<&Finding<'_>> = findings.iter().filter(|it| !it.is_headline()).collect();
    let axis: Axis = Axis::ratio("time with the sea of nodes / with the CFG");
    let mut chart = RowChart::new(axis, Mark::Dot, rivals.iter().map(|&(label, _)| label.to_owned()));
    for (heading, measure) in [("Compiling", Measure::TOTAL_TIME), ("Running the code", Measure::RUN_TIME)] {
        let row = |language: Language| {
            let mean = |&(_, pair): &(&str, Pair)| {
                let stands: bool = !failed.iter().any(|it| it.is_of(pair, language, measure));
                data.mean_ratio(&data.benchmarks(language), pair, measure).filter(|_| stands)
            };
            Row::new(words::language(language), rivals.iter().map(mean))
        };
        chart.group(heading, data.languages().into_iter().map(row));
    }
    let scope: &str = if data.v8_pair().is_some() { " V8 itself may have had fewer of the programs." } else { "" };
    let omission: &str = if failed.is_empty() { "" } else { " A result that changed in a repeat is left out." };
    let caption: String =
        format!("To the right of 1, the control-flow graph (CFG) is faster. Lines are 95% intervals.{scope}{omission}");
    Figure::new("in-short", caption, Chart::Rows(chart))
}
