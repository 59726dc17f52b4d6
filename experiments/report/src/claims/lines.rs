//! The claim about the length of the compilers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Case, Claim, Evidence, Notation, Setting, TWICE, figures};
use crate::chart::{Axis, Chart, Mark, Row, RowChart};
use crate::data::{CFG, SON};
use crate::format::metric::{Source, Unit};
use crate::stats::{Estimate, Threshold};

pub(super) const V10: Claim = Claim {
    id: "V10",
    statement: "The CFG compiler is shorter",
    quantity: "lines of the matched passes, sea / CFG",
    threshold: Threshold::RatioAtLeast(1.25),
    notation: Notation::Times,
    languages: &[],
    settings: TWICE,
    evidence,
    figure: |data, judged| {
        let sides = [SON, CFG].map(|side| data.manifest.pass_lines.get(side));
        let topics: BTreeSet<&String> = sides.iter().flatten().flat_map(|lines| lines.keys()).collect();
        let row =
            |topic: &String| Row::new(topic, sides.map(|lines| Some(Estimate::exact(*lines?.get(topic)? as f64))));
        let mut chart =
            RowChart::new(Axis::linear("lines of code", Unit::Count), Mark::Bar, ["sea", "CFG"].map(String::from));
        chart.group("", topics.into_iter().map(row));
        figures::captioned(
            judged,
            "Lines without comments, blanks and tests; the framework is not part of the verdict.",
            Chart::Rows(chart),
        )
    },
};

const FRAMEWORK: &str = "framework";

/// Whether `side` has the code of `topic` in `setting`. V8's CFG does without code motion, while a sea cannot do
/// without its scheduler; and the two seas eliminate loads in different ways.
fn has(setting: Setting, side: &str, topic: &str) -> bool {
    !matches!(
        (setting, side, topic),
        (Setting::AsBuilt, CFG, "code motion")
            | (Setting::AsBuilt, SON, "load elimination")
            | (Setting::AtBest, SON, "load elimination, one chain")
    )
}

fn evidence(case: &Case<'_>) -> Option<Evidence> {
    let totals = |with_framework: bool| {
        let [sea, cfg] = [SON, CFG].map(|side| -> Option<u64> {
            let topics = case.data.manifest.pass_lines.get(side)?.iter();
            let counted =
                topics.filter(|(topic, _)| has(case.setting, side, topic) && (with_framework || *topic != FRAMEWORK));
            Some(counted.map(|(_, lines)| lines).sum()).filter(|&total| total > 0)
        });
        sea.zip(cfg)
    };
    let ratio = |(sea, cfg): (u64, u64)| Estimate::exact(sea as f64 / cfg as f64);
    let passes = totals(false)?;
    Some(
        Evidence::new(ratio(passes), Source::Counted)
            .note(Some(format!("{} lines against {}", passes.0, passes.1)))
            .beside("with each IR's framework", totals(true).map(ratio)),
    )
}

/// The lines of code under each topic, for [`crate::format::Manifest::pass_lines`]. `sources` pairs topics with
/// Rust files. Comments, blank lines and the tests at the end of a file do not count.
pub fn count_lines(sources: &[(&str, &str)]) -> BTreeMap<String, u64> {
    let mut totals = BTreeMap::new();
    for &(topic, source) in sources {
        let lines = source.lines().take_while(|&line| line != "#[cfg(test)]").map(str::trim);
        let code = lines.filter(|line| !line.is_empty() && !line.starts_with("//"));
        *totals.entry(topic.to_owned()).or_default() += code.count() as u64;
    }
    totals
}
