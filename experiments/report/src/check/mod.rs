//! Does a new run reproduce a reference?
//!
//! The reference is first cut down to what the run measured, so that the run of one claim, or a smoke run, is
//! compared like for like.

mod counts;
mod ratios;
mod tolerance;

use std::fmt;
use std::path::Path;

use crate::data::Dataset;
use crate::document::Table;
use crate::{Result, claims, words};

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
    let mut check = Check { tables: Vec::new(), notes: Vec::new(), objections: Vec::new(), reproduced: false };
    let (mut run, mut reference) = (check.load(folder, "the run")?, check.load(reference, "the reference")?);
    check.notes.extend(timing_note(&run, &reference));
    let published = claims::judge(&reference);
    reference.restrict_to(&run);
    run.restrict_to(&reference);

    if run.cells().is_empty() {
        check.objections.push("the two runs have no program measured on the same pipeline".to_owned());
    } else {
        check.compare_ratios(&run, &reference);
        check.compare_claims(&run, &reference, &published);
        check.compare_counts(&run, &reference);
        if check.tables.iter().all(|table| table.rows.is_empty()) {
            check.objections.push("the two runs have no ratio or count in common".to_owned());
        }
    }
    if run.failures() > 0 {
        check.objections.push(format!("{} failed in the run", words::count(run.failures(), "measurement")));
    }
    check.reproduced = check.objections.is_empty();
    Ok(check)
}

impl Check {
    fn load(&mut self, folder: &Path, role: &str) -> Result<Dataset> {
        let data = Dataset::load(folder)?;
        if !data.gaps.is_empty() {
            self.notes.extend(data.gaps.iter().map(|gap| format!("{}: {gap}", folder.display())));
            self.objections.push(format!("{role} is incomplete"));
        }
        Ok(data)
    }
}

fn timing_note(run: &Dataset, reference: &Dataset) -> Option<String> {
    let [ours, theirs] = [run, reference].map(|data| data.manifest.timing_method());
    (ours != theirs).then(|| format!("The two were timed differently: this run {ours}, and the reference {theirs}."))
}
