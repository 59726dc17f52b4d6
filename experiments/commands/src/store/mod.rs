//! The result folder while a run fills it: locked, resumable, and never a mixture of two experiments.

mod folder;
mod journal;

use std::path::Path;

use shoreline_report::format::{MANIFEST_FILE, Manifest, SAMPLES_FILE, Sample, encode_samples, samples_header};

pub use folder::Folder;
use journal::{Committed, JOURNAL_FILE, Journal, Part};

use crate::{Result, provenance};

#[derive(Debug)]
pub struct Store {
    folder: Folder,
    journal: Journal,
}

/// What a folder holds, in the eyes of the run that has claimed it.
enum Contents {
    Nothing,
    Resumable(Box<Manifest>, Committed),
    /// Results that must not be added to, and the reason.
    Other(String),
}

impl Store {
    /// Resumes the run of `manifest` at `path`, or starts it there after moving other results aside.
    pub fn open(path: &Path, manifest: &Manifest, note: &dyn Fn(&str)) -> Result<Self> {
        let folder = Folder::claim(path)?;
        let (folder, mut stored, committed) = match contents(&folder, manifest)? {
            Contents::Resumable(stored, committed) => (folder, *stored, committed),
            Contents::Nothing => (folder, manifest.clone(), Committed::default()),
            Contents::Other(reason) => (folder.move_aside(&reason, note)?, manifest.clone(), Committed::default()),
        };
        let mut journal = Journal::open(path, committed)?;
        if !journal.has(Part::End) {
            provenance::add_hosts(&mut stored, manifest);
            stored.write(path)?;
        }
        journal.append(Part::Header, samples_header().as_bytes(), path)?;
        Ok(Self { folder, journal })
    }

    pub fn has(&self, block: usize) -> bool {
        self.journal.has(Part::Block(block))
    }

    /// Stores all of `rows` or none.
    pub fn commit(&mut self, block: usize, rows: &[Sample]) -> Result<()> {
        self.journal.append(Part::Block(block), &encode_samples(rows), self.folder.path())
    }

    pub fn finish(mut self) -> Result<Folder> {
        self.journal.append(Part::End, &[], self.folder.path())?;
        Ok(self.folder)
    }
}

/// Why the samples at `path` are not those of a finished run.
pub fn unfinished(path: &Path) -> Result<Option<&'static str>> {
    if !path.join(JOURNAL_FILE).exists() {
        return Ok(Some("it has lost its .journal file; copy shards as whole folders"));
    }
    Ok(match Committed::read(path)? {
        None => Some("its samples.csv was changed after it was measured"),
        Some(committed) if committed.parts.contains(&Part::End) => None,
        Some(_) => Some("it is unfinished; run it again to resume it"),
    })
}

fn contents(folder: &Folder, manifest: &Manifest) -> Result<Contents> {
    let path = folder.path();
    let other = |reason: &str| Ok(Contents::Other(reason.to_owned()));
    if !path.join(JOURNAL_FILE).exists() {
        return if folder.is_vacant()? {
            Ok(Contents::Nothing)
        } else {
            other("it holds results that cannot be resumed")
        };
    }
    let has_samples = path.join(SAMPLES_FILE).metadata().is_ok_and(|samples| samples.len() > 0);
    if !has_samples && !path.join(MANIFEST_FILE).exists() {
        return Ok(Contents::Nothing);
    }
    let Ok(stored) = Manifest::read(path) else { return other("its manifest cannot be read") };
    let mut changed = provenance::differences(&stored, manifest);
    changed.extend((stored.shard != manifest.shard).then_some("shard"));
    if !changed.is_empty() {
        return other(&format!("the {} changed", changed.join(" and ")));
    }
    match Committed::read(path)? {
        Some(committed) => Ok(Contents::Resumable(Box::new(stored), committed)),
        None => other("its samples.csv was changed by another program"),
    }
}
