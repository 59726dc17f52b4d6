//! Each headline finding beside its noise floor and its repeats.

use super::calibration;
use crate::data::Dataset;
use crate::document::{Section, Table};
use crate::robustness::{Finding, Repeat, Subject, WAYS};
use crate::summary::Summary;
use crate::words::{self, NOTHING};

pub fn section(summary: &Summary<'_>, findings: &[Finding<'_>]) -> Section {
    let data: &Dataset = summary.data;
    let mut section = Section::new("robustness", "What the findings survive");
    if findings.is_empty() {
        return section;
    }
    section.paragraph(
        "A finding fails where a repeat's interval excludes the main estimate and leads to another conclusion. It is then no \
         headline. It is unconfirmed where the repeat neither reaches the same conclusion nor contradicts it, \
         or finds no clear difference with an interval more than twice as wide.",
    );
    let caption: &str = "The sea over the CFG, with 95% intervals. The noise floor is how far the blocks' noise lets that mean stray, and beside it is the \
                         baseline over itself. Each code base is left out in turn, and the one that does most harm is shown.";
    let header: Vec<&str> =
        ["finding", "on", "programs", "main estimate", "noise floor"].into_iter().chain(WAYS).collect();
    let mut table = Table::new("robustness", caption, &header);
    for finding in findings {
        let noise = summary.noise(finding.subject.measure(), finding.language).and_then(|family| family.overall());
        let in_v8: String = match finding.subject {
            Subject::Models => calibration::beside(data, finding.language, finding.subject.measure()),
            Subject::CompileTime | Subject::RunTime => String::new(),
        };
        let cells: [String; 5] = [
            name(data, finding),
            words::language(finding.language).to_owned(),
            finding.main.programs.to_string(),
            words::estimate(&finding.main) + &in_v8,
            format!(
                "{}; {}",
                finding.main.noise.map_or(NOTHING.to_owned(), |noise| format!("±{}", words::percent(noise.exp_m1()))),
                words::cell(noise),
            ),
        ];
        let repeats = finding.repeats.iter().map(|it| it.as_ref().map_or(NOTHING.to_owned(), |it| cell(finding, it)));
        table.rows.push(cells.into_iter().chain(repeats).collect());
    }
    section.table(table);
    section.list(findings.iter().filter_map(|finding| failure(data, finding)).collect());
    section
}

fn name(data: &Dataset, finding: &Finding<'_>) -> String {
    format!("{}, {}", finding.subject.measure().label(), data.pair_label(finding.pair))
}

fn cell(finding: &Finding<'_>, repeat: &Repeat<'_>) -> String {
    let scope = || words::scope_beside(&repeat.estimate, &finding.main);
    let place: String = repeat.without.map_or_else(scope, |base| format!(" without {base}"));
    format!("{}: {}{place}", repeat.outcome.as_str(), words::estimate(&repeat.estimate))
}

fn failure(data: &Dataset, finding: &Finding<'_>) -> Option<String> {
    let repeats: String = finding.failed_repeats()?;
    let (name, workload): (String, &str) = (name(data, finding), words::language(finding.language));
    Some(format!("The finding on {name}, on {workload}, is no headline: it does not survive {repeats}."))
}
