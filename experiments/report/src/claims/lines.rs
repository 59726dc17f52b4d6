//! The claim about the length of the compilers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Case, Claim, Evidence, Notation, Setting, TWICE, figures};
use crate::chart::{Axis, Chart, Mark, Row, RowChart};
use crate::data::{CFG, Dataset, SON};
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
        figures::captioned(judged, "Lines without comments, blanks and tests.", Chart::Rows(chart))
    },
};

/// The topic of the passes that move code, which V8's CFG does without.
const CODE_MOTION: &str = "code motion";

/// As V8 built it, the CFG has no code motion, while a sea cannot do without its scheduler.
fn evidence(case: &Case<'_>) -> Option<Evidence> {
    let counted = |topic: &str, side: &str| !(case.setting == Setting::AsBuilt && side == CFG && topic == CODE_MOTION);
    let total = |side: &str| -> Option<u64> {
        let lines = lines(case.data, side)?.iter().filter(|(topic, _)| counted(topic, side));
        Some(lines.map(|(_, lines)| lines).sum()).filter(|&total| total > 0)
    };
    let (sea, cfg) = (total(SON)?, total(CFG)?);
    let evidence = Evidence::new(Estimate::exact(sea as f64 / cfg as f64), Source::Counted);
    Some(evidence.note(Some(format!("{sea} lines against {cfg}"))))
}

fn lines<'a>(data: &'a Dataset, side: &str) -> Option<&'a BTreeMap<String, u64>> {
    data.manifest.pass_lines.get(side)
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
