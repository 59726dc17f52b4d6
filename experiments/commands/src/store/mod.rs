//! The result folder while a run fills it: locked, resumable, and never a mixture of two experiments.

mod folder;
mod journal;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use shoreline_report::format::{self, COMPRESSED_SAMPLES_FILE, Manifest, ProgramInfo, SAMPLES_FILE, Sample};

pub use folder::Folder;
use journal::{Committed, JOURNAL_FILE, Journal, Part};

use crate::error::{At, Result};
use crate::programs::Listed;
use crate::{inputs, provenance};

/// A run that is killed forgets at most so much of how long it has taken.
const SAVING_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Store {
    folder: Folder,
    manifest: Manifest,
    manifest_saved: Instant,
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
    pub fn open(path: &Path, manifest: &Manifest, programs: &[Listed], note: &dyn Fn(&str)) -> Result<Self> {
        let folder = Folder::claim(path)?;
        let (folder, mut stored, committed) = match contents(&folder, manifest, programs)? {
            Contents::Resumable(stored, committed) => (folder, *stored, committed),
            Contents::Nothing => (folder, manifest.clone(), Committed::default()),
            Contents::Other(reason) => (folder.move_aside(&reason, note)?, manifest.clone(), Committed::default()),
        };
        if !committed.parts.contains(&Part::End) {
            provenance::add_hosts(&mut stored, manifest);
            // The manifest comes first, because it is what marks the folder as one of results.
            stored.write(path)?;
            decompress(path)?;
        }
        let mut journal = Journal::open(path, committed)?;
        journal.append(Part::Header, format::samples_header().as_bytes(), path)?;
        Ok(Self { folder, manifest: stored, manifest_saved: Instant::now(), journal })
    }

    pub fn has(&self, block: usize) -> bool {
        self.journal.has(Part::Block(block))
    }

    /// Streams the rows that are committed.
    pub fn read(&self, visit: impl FnMut(&Sample)) -> Result<()> {
        Ok(format::read_samples(&format::samples_path(self.folder.path())?, visit)?)
    }

    /// Adds to the seconds that each config file has taken.
    pub fn charge<'a>(&mut self, seconds: impl Iterator<Item = (&'a String, f64)>) {
        self.manifest.add_seconds(seconds);
    }

    /// Stores all of `rows` or none, and before them the `news` of what their programs depend on.
    pub fn commit(&mut self, block: usize, rows: &[Sample], news: &[ProgramInfo]) -> Result<()> {
        if !news.is_empty() || self.manifest_saved.elapsed() > SAVING_INTERVAL {
            inputs::learn(&mut self.manifest, news);
            self.manifest.write(self.folder.path())?;
            self.manifest_saved = Instant::now();
        }
        self.journal.append(Part::Block(block), &format::encode_samples(rows), self.folder.path())
    }

    pub fn finish(mut self) -> Result<Folder> {
        self.journal.append(Part::End, &[], self.folder.path())?;
        if self.manifest.rows.is_none() {
            let mut rows: usize = 0;
            self.read(|_| rows += 1)?;
            Manifest { rows: Some(rows), ..self.manifest }.write(self.folder.path())?;
        }
        Ok(self.folder)
    }
}

/// Makes compressed samples plain again, so that they can be added to.
fn decompress(folder: &Path) -> Result<()> {
    let (compressed, plain) = (folder.join(COMPRESSED_SAMPLES_FILE), folder.join(SAMPLES_FILE));
    if compressed.exists() && !plain.exists() {
        let partial: PathBuf = plain.with_added_extension("partial");
        let mut file: File = File::create(&partial).at(&partial)?;
        io::copy(&mut format::open_samples(&compressed)?, &mut file).and_then(|_| file.sync_data()).at(&partial)?;
        fs::rename(&partial, &plain).at(&plain)?;
        fs::remove_file(&compressed).at(&compressed)?;
    }
    Ok(())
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

fn contents(folder: &Folder, manifest: &Manifest, programs: &[Listed]) -> Result<Contents> {
    let path = folder.path();
    let other = |reason: &str| Ok(Contents::Other(reason.to_owned()));
    if folder.is_vacant()? {
        return Ok(Contents::Nothing);
    }
    let Ok(stored) = Manifest::read(path) else { return other("its manifest cannot be read") };
    let mut changed = provenance::differences(&stored, manifest);
    changed.extend((stored.shard != manifest.shard).then_some("shard"));
    if !changed.is_empty() {
        return other(&format!("the {} changed", changed.join(" and ")));
    }
    if let Some((input, program)) = inputs::changed(&stored, programs) {
        return other(&format!("{}, which {} reads, changed", input.escape_debug(), program.escape_debug()));
    }
    if !path.join(JOURNAL_FILE).exists() {
        let was_cut_off_at_once: bool = stored.rows.is_none() && format::samples_path(path).is_err();
        return if was_cut_off_at_once {
            Ok(Contents::Nothing)
        } else {
            other("it holds results that cannot be resumed")
        };
    }
    match Committed::read(path)? {
        Some(committed) => Ok(Contents::Resumable(Box::new(stored), committed)),
        None => other("its samples.csv was changed by another program"),
    }
}
