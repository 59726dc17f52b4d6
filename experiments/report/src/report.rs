//! Writes everything that is derived from the samples.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use rayon::prelude::*;

use crate::chart::{Drawing, Figure};
use crate::custom::{Exhibits, Requests};
use crate::data::Dataset;
use crate::document::latex::Macros;
use crate::document::{ANSWER, Section, Table, html, latex, markdown};
use crate::robustness::{self, Finding};
use crate::summary::Summary;
use crate::{Error, Result, claims, sections, summary_file, words};

/// Lists the files of `figures/` and `tables/` that a report wrote, so that the next removes those and no others.
const WRITTEN_FILE: &str = ".written";

/// What a run prints when it ends. `Display` lays it out.
#[derive(Debug)]
pub struct Closing {
    /// What the folder lacks of its run.
    gaps: Vec<String>,
    answer: String,
    tables: Vec<Table>,
    findings: Vec<String>,
    /// Rows that record a crash, a time-out, an error or a wrong output.
    pub failures: usize,
    /// Why figures or tables that the folder remembers could not be made.
    pub unmade: Vec<Error>,
}

impl fmt::Display for Closing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.gaps.is_empty() {
            writeln!(f, "{}", sections::INCOMPLETE)?;
            self.gaps.iter().try_for_each(|gap| writeln!(f, "- {}", words::printable(gap)))?;
            writeln!(f)?;
        }
        f.write_str(&self.answer)?;
        self.tables.iter().try_for_each(|table| writeln!(f, "{table}"))?;
        self.findings.iter().try_for_each(|sentence| writeln!(f, "- {}", words::printable(sentence)))
    }
}

/// Rebuilds `summary.csv`, `claims.csv`, `figures/`, `tables/` and `report.html` from the samples in `folder`.
pub fn report(folder: &Path) -> Result<Closing> {
    report_with(folder, &Requests::default())
}

/// As [`report`], and adds `requests` to those that the folder remembers. If one cannot be met, nothing is written.
pub fn report_with(folder: &Path, requests: &Requests) -> Result<Closing> {
    let data = Dataset::load(folder)?;
    let mut exhibits: Exhibits = Exhibits::default();
    let unmade: Vec<Error> =
        requests.others_in(folder)?.iter().filter_map(|request| exhibits.add(request, &data).err()).collect();
    requests.list.iter().try_for_each(|request| exhibits.add(request, &data))?;
    requests.remember(folder)?;

    let summary = Summary::compute(&data);
    let claims = claims::judge(&data);
    let findings: Vec<Finding<'_>> = robustness::findings(&data);
    let mut sections = sections::all(&summary, &claims, &findings);
    exhibits.insert_into(&mut sections);

    let path = folder.join("summary.csv");
    summary_file::write(&summary, &path).map_err(|cause| Error::invalid(&path, cause))?;
    let path = folder.join("claims.csv");
    sections::write_claims(&claims, &path).map_err(|cause| Error::invalid(&path, cause))?;

    let mut macros = Macros::default();
    sections::overview_macros(&summary, &mut macros);
    sections::claim_macros(&claims, &mut macros);
    let mut tables = vec![("numbers.tex".to_owned(), macros.source().into_bytes())];
    for section in &sections {
        tables.push((format!("section-{}.md", section.name), markdown::section(section).into_bytes()));
        for table in section.tables() {
            tables.push((format!("{}.tex", table.name), latex::table(table).into_bytes()));
            tables.push((format!("{}.md", table.name), markdown::table(table).into_bytes()));
        }
    }
    tables.append(&mut exhibits.table_files);
    replace_files(&folder.join("tables"), &tables)?;

    let drawings: BTreeMap<&str, Drawing> = write_figures(&sections, &folder.join("figures"))?;
    let page: String = html::page(&sections, &sections::program_pages(&summary), &drawings);
    write(&folder.join("report.html"), page.as_bytes())?;

    Ok(Closing {
        gaps: data.gaps.clone(),
        answer: sections.iter().filter(|section| section.name == ANSWER).map(Section::to_string).collect(),
        tables: sections::closing_tables(&summary),
        findings: sections::findings(&summary, &claims, &findings),
        failures: data.failures(),
        unmade,
    })
}

/// Each figure in each format, with its data. Returns the drawings by name.
fn write_figures<'a>(sections: &'a [Section], folder: &Path) -> Result<BTreeMap<&'a str, Drawing>> {
    let figures: BTreeMap<&str, &Figure> =
        sections.iter().flat_map(Section::figures).map(|figure| (figure.name.as_str(), figure)).collect();
    let figures: Vec<&Figure> = figures.into_values().collect();
    let drawn: Vec<Drawing> = figures.par_iter().with_max_len(1).map(|figure| figure.draw()).collect::<Result<_>>()?;
    let (mut files, mut drawings) = (Vec::new(), BTreeMap::new());
    for (figure, mut drawing) in figures.into_iter().zip(drawn) {
        let (pdf, png): (Vec<u8>, Vec<u8>) = (std::mem::take(&mut drawing.pdf), std::mem::take(&mut drawing.png));
        let formats =
            [("svg", drawing.svg.clone().into_bytes()), ("pdf", pdf), ("png", png), ("csv", figure.chart.csv())];
        files.extend(formats.map(|(extension, bytes)| (format!("{}.{extension}", figure.name), bytes)));
        drawings.insert(figure.name.as_str(), drawing);
    }
    replace_files(folder, &files)?;
    Ok(drawings)
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes).map_err(Error::io(path))
}

/// Writes `files` into `folder`. A figure of an earlier report must not outlive its data, and a user's own files
/// must stay.
fn replace_files(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    let list = folder.join(WRITTEN_FILE);
    let earlier = if list.exists() { std::fs::read_to_string(&list).map_err(Error::io(&list))? } else { String::new() };
    for entry in std::fs::read_dir(folder).map_err(Error::io(folder))? {
        let entry = entry.map_err(Error::io(folder))?;
        if earlier.lines().any(|name| entry.file_name() == name) {
            std::fs::remove_file(entry.path()).map_err(Error::io(&entry.path()))?;
        }
    }
    write(&list, files.iter().map(|(name, _)| format!("{name}\n")).collect::<String>().as_bytes())?;
    files.iter().try_for_each(|(name, bytes)| write(&folder.join(name), bytes))
}
