//! Does a new run reproduce a reference?
//!
//! The reference is first cut down to what the run measured, so that the run of one claim, or a smoke run, is
//! compared like for like.

use std::fmt;
use std::path::Path;

use crate::claims::{self, Judgement};
use crate::data::{Dataset, Measure};
use crate::document::Table;
use crate::format::metric::Source;
use crate::stats::Verdict;
use crate::{Result, words};

/// Simulated counts move with the addresses that the allocator and the loader choose.
const SIMULATED_TOLERANCE: f64 = 0.05;
/// A simulated count may always differ by this much: in small counts a few cache conflicts are a large share.
const SIMULATED_SLACK: f64 = 2000.0;
const MAX_LISTED_DIFFERENCES: usize = 20;

/// The outcome of comparing a run with a reference. `Display` lays it out.
#[derive(Clone, Debug)]
pub struct Check {
    tables: Vec<Table>,
    notes: Vec<String>,
    /// Empty if the run reproduces the reference.
    objections: Vec<String>,
    pub reproduced: bool,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tables.iter().filter(|table| !table.rows.is_empty()).try_for_each(|table| writeln!(f, "{table}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{}", words::printable(note)))?;
        match self.reproduced {
            true => writeln!(f, "Reproduced."),
            false => writeln!(f, "Not reproduced: {}.", self.objections.join("; ")),
        }
    }
}

/// Compares the run in `folder` with the one in `reference`.
pub fn check(folder: &Path, reference: &Path) -> Result<Check> {
    let (mut run, mut reference) = (Dataset::load(folder)?, Dataset::load(reference)?);
    let published = claims::judge(&reference);
    reference.restrict_to(&run);
    run.restrict_to(&reference);

    let mut check = Check { tables: Vec::new(), notes: Vec::new(), objections: Vec::new(), reproduced: false };
    if run.cells().is_empty() {
        check.objections.push("the two runs have no program measured on the same pipeline".to_owned());
    } else {
        check.compare_claims(&run, &reference, &published);
        check.compare_counts(&run, &reference);
    }
    if run.failures() > 0 {
        check.objections.push(format!("{} failed in the run", words::count(run.failures(), "measurement")));
    }
    check.reproduced = check.objections.is_empty();
    Ok(check)
}

/// Timings differ between machines, so a verdict may move to a neighbouring one as long as the intervals overlap.
fn agreement(ours: &Judgement, theirs: &Judgement) -> Option<&'static str> {
    let opposed =
        ours.verdict.min(theirs.verdict) == Verdict::Holds && ours.verdict.max(theirs.verdict) == Verdict::DoesNotHold;
    let overlap = ours.evidence.estimate.interval?.overlaps(theirs.evidence.estimate.interval?);
    match ours.verdict == theirs.verdict {
        true => Some("same verdict"),
        false => (overlap && !opposed).then_some("intervals overlap"),
    }
}

impl Check {
    fn compare_claims(&mut self, run: &Dataset, reference: &Dataset, published: &[claims::Judged]) {
        let header = ["claim", "case", "reference", "this run", "outcome"];
        let mut table = Table::new("claims", "Claims, both judged on what both runs measured.", &header);
        let (ours, theirs) = (claims::judge(run), claims::judge(reference));
        let (mut failed, mut skipped) = (Vec::new(), Vec::new());
        for whole in published {
            let id = whole.claim.id;
            let find = |side: &'_ [claims::Judged]| side.iter().position(|judged| judged.claim.id == id);
            let mut compared = 0;
            if let Some((ours, theirs)) = find(&ours).zip(find(&theirs)).map(|(a, b)| (&ours[a], &theirs[b])) {
                for expected in &theirs.judgements {
                    let Some(found) = ours.find(expected.language, expected.setting) else { continue };
                    let untimed = found.evidence.estimate.interval.zip(expected.evidence.estimate.interval).is_none();
                    let outcome =
                        if untimed { Some("too few repetitions to tell") } else { agreement(found, expected) };
                    compared += usize::from(!untimed);
                    if outcome.is_none() && !failed.contains(&id.to_owned()) {
                        failed.push(id.to_owned());
                    }
                    table.rows.push(vec![
                        id.to_owned(),
                        expected.case(),
                        format!("{}: {}", expected.wording(), theirs.value(expected)),
                        format!("{}: {}", found.wording(), ours.value(found)),
                        outcome.unwrap_or("DIFFERS").to_owned(),
                    ]);
                }
            }
            match compared {
                0 => skipped.push(id.to_owned()),
                some if some < whole.judgements.len() => skipped.push(format!("part of {id}")),
                _ => {}
            }
        }
        self.tables.push(table);
        if !skipped.is_empty() {
            self.notes.push(format!("Not measured by this run, and so not checked: {}.", words::list(&skipped)));
        }
        if !failed.is_empty() {
            self.objections.push(format!("the verdict differs on {}", words::list(&failed)));
        }
    }

    fn compare_counts(&mut self, run: &Dataset, reference: &Dataset) {
        let same_features = run.manifest.target_features == reference.manifest.target_features;
        let same_input = |ours: usize, theirs: usize| {
            let [ours, theirs] = [&run.programs[ours], &reference.programs[theirs]].map(|program| &program.info.sha256);
            ours == theirs || ours.is_empty() || theirs.is_empty()
        };
        let (mut cells, mut rebuilt) = (Vec::new(), Vec::new());
        for (program, pipeline) in run.cells() {
            match run.counterpart(program, pipeline, reference) {
                Some(theirs) if same_input(program, theirs.0) => cells.push(((program, pipeline), theirs)),
                _ => rebuilt.push(run.programs[program].info.name.clone()),
            }
        }
        rebuilt.dedup();
        if !rebuilt.is_empty() {
            self.notes.push(format!(
                "Built to other bytes than in the reference, so counts are not compared: {}.",
                words::list(&rebuilt)
            ));
        }
        if !same_features {
            self.notes.push("The processor features differ, so code sizes and simulated counts are not compared; set `processor` as in the reference.".to_owned());
        }

        let mut totals = Table::new("counts", "Counts.", &["kind", "tolerance", "compared", "outside it"]);
        let header = ["program", "pipeline", "measure", "reference", "this run"];
        let mut differences = Table::new("differences", "The first counts that differ.", &header);
        let measures = run.measures();
        for (source, kind) in [
            (Source::Counted, "IR counters"),
            (Source::Emitted, "code sizes and spills"),
            (Source::Simulated, "simulated counts"),
        ] {
            if source != Source::Counted && !same_features {
                continue;
            }
            let simulated = source == Source::Simulated;
            let is_compared =
                |measure: &&Measure<'_>| measure.source() == source && (!simulated || measure.is_aggregate());
            let (mut compared, mut outside) = (0, 0);
            for &measure in measures.iter().filter(is_compared) {
                for &(ours, theirs) in &cells {
                    let found = run.series(ours.0, ours.1, measure);
                    let Some((found, expected)) = found.zip(reference.series(theirs.0, theirs.1, measure)) else {
                        continue;
                    };
                    let expected = expected.median();
                    let allowed = if simulated { SIMULATED_SLACK.max(SIMULATED_TOLERANCE * expected) } else { 0.0 };
                    compared += 1;
                    let Some(found) = found.values().find(|found| (found - expected).abs() > allowed) else { continue };
                    outside += 1;
                    if differences.rows.len() < MAX_LISTED_DIFFERENCES {
                        let (program, pipeline) = (run.programs[ours.0].info.name.clone(), run.name(ours.1).to_owned());
                        differences.rows.push(vec![
                            program,
                            pipeline,
                            measure.label(),
                            expected.to_string(),
                            found.to_string(),
                        ]);
                    }
                }
            }
            let tolerance = if simulated {
                format!("{:.0}% or {SIMULATED_SLACK}", SIMULATED_TOLERANCE * 100.0)
            } else {
                "exact".to_owned()
            };
            totals.rows.push(vec![kind.to_owned(), tolerance, compared.to_string(), outside.to_string()]);
            if outside > 0 {
                self.objections.push(format!("{outside} of the {kind} differ"));
            }
        }
        self.tables.extend([totals, differences]);
    }
}
