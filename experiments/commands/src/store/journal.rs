//! The write-ahead record that makes appending to `samples.csv` atomic.
//!
//! Before bytes are appended to the samples, a line here gives their length and hash. After a kill or a full disk the
//! samples therefore end, at worst, inside the last announced append, which recovery cuts off. Bytes that differ
//! from what was announced were not written by us, and are never cut.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shoreline_corpus::sha256;
use shoreline_report::format::{SAMPLES_FILE, open_samples, samples_path};

use crate::error::{At, Error, Result};

pub const JOURNAL_FILE: &str = ".journal";

/// What an append holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Header,
    Block(usize),
    /// No bytes: the run has measured all its blocks.
    End,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    part: Part,
    bytes: u64,
    sha256: String,
}

/// The appends that reached the samples whole, and the lengths of the two files up to there.
#[derive(Debug, Default)]
pub struct Committed {
    pub parts: std::collections::BTreeSet<Part>,
    journal_length: u64,
    samples_length: u64,
}

impl Committed {
    /// `None` if something else has changed the samples.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let journal_path: PathBuf = folder.join(JOURNAL_FILE);
        let journal = std::fs::read(&journal_path).at(&journal_path)?;
        let mut committed = Self::default();
        let Ok(samples_path) = samples_path(folder) else { return Ok(journal.is_empty().then_some(committed)) };
        let mut samples = BufReader::new(open_samples(&samples_path)?);
        let mut next = |length: u64| {
            let mut bytes = Vec::new();
            samples.by_ref().take(length).read_to_end(&mut bytes).at(&samples_path).map(|_| bytes)
        };
        let lines: Vec<_> =
            journal.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")).collect();
        for (position, line) in lines.iter().enumerate() {
            let Ok(entry) = serde_json::from_slice::<Entry>(line) else { return Ok(None) };
            let bytes = next(entry.bytes)?;
            if (bytes.len() as u64) < entry.bytes && position + 1 == lines.len() {
                return Ok(Some(committed));
            }
            if sha256(&bytes) != entry.sha256 {
                return Ok(None);
            }
            committed.parts.insert(entry.part);
            committed.journal_length += line.len() as u64;
            committed.samples_length += entry.bytes;
        }
        Ok(next(1)?.is_empty().then_some(committed))
    }
}

/// Whether `folder` has a journal that a run wrote, and not some other file of that name.
pub fn is_in(folder: &Path) -> bool {
    let first_line = File::open(folder.join(JOURNAL_FILE)).map(|file| BufReader::new(file.take(4096)).lines().next());
    matches!(first_line, Ok(Some(Ok(line))) if serde_json::from_str::<Entry>(&line).is_ok())
}

#[derive(Debug)]
pub struct Journal {
    /// The journal and the samples. Those of a finished run are not opened, and may be compressed.
    files: Option<[File; 2]>,
    committed: Committed,
}

impl Journal {
    /// Opens both files for appending after what is `committed`.
    pub fn open(folder: &Path, committed: Committed) -> Result<Self> {
        let open = |name| File::options().append(true).create(true).open(folder.join(name)).at(folder.join(name));
        let files =
            if committed.parts.contains(&Part::End) { None } else { Some([open(JOURNAL_FILE)?, open(SAMPLES_FILE)?]) };
        let journal = Self { files, committed };
        journal.roll_back().at(folder)?;
        Ok(journal)
    }

    pub fn has(&self, part: Part) -> bool {
        self.committed.parts.contains(&part)
    }

    /// Appends `bytes` to the samples, unless `part` is there already. `folder` is for the error.
    pub fn append(&mut self, part: Part, bytes: &[u8], folder: &Path) -> Result<()> {
        if self.has(part) {
            return Ok(());
        }
        self.try_append(part, bytes).map_err(|cause| {
            // Should this fail too, the next run's recovery does it.
            let _ = self.roll_back();
            Error::Commit { path: folder.join(SAMPLES_FILE), cause }
        })
    }

    fn try_append(&mut self, part: Part, bytes: &[u8]) -> io::Result<()> {
        let line = serde_json::to_string(&Entry { part, bytes: bytes.len() as u64, sha256: sha256(bytes) })? + "\n";
        let files: &mut [File; 2] = self.files.as_mut().ok_or_else(|| io::Error::other("the run is finished"))?;
        for (file, data) in files.iter_mut().zip([line.as_bytes(), bytes]) {
            file.write_all(data)?;
            file.sync_data()?;
        }
        self.committed.parts.insert(part);
        self.committed.journal_length += line.len() as u64;
        self.committed.samples_length += bytes.len() as u64;
        Ok(())
    }

    /// The samples go first, so that they never hold bytes that the journal does not announce.
    fn roll_back(&self) -> io::Result<()> {
        let Some([journal, samples]) = &self.files else { return Ok(()) };
        samples.set_len(self.committed.samples_length)?;
        journal.set_len(self.committed.journal_length)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const APPENDS: [(Part, &[u8]); 3] =
        [(Part::Header, b"a,b\n"), (Part::Block(7), b"1,2\n3,4\n"), (Part::Block(2), b"5,6\n")];

    fn append_all(folder: &Path, committed: Committed, count: usize) -> (Vec<u8>, Vec<u8>) {
        let mut journal = Journal::open(folder, committed).unwrap();
        APPENDS[..count].iter().for_each(|(part, bytes)| journal.append(*part, bytes, folder).unwrap());
        (fs::read(folder.join(JOURNAL_FILE)).unwrap(), fs::read(folder.join(SAMPLES_FILE)).unwrap())
    }

    #[test]
    fn a_kill_after_any_byte_loses_and_doubles_nothing() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path();
        let states: Vec<_> = (0..=APPENDS.len()).map(|count| append_all(folder, Committed::default(), count)).collect();
        let (journal, samples) = states.last().unwrap();
        for (whole, pair) in states.windows(2).enumerate() {
            let (before, after) = (&pair[0], &pair[1]);
            let in_journal = (before.0.len()..after.0.len()).map(|length| (length, before.1.len()));
            let in_samples = (before.1.len()..after.1.len()).map(|length| (after.0.len(), length));
            for (journal_length, samples_length) in in_journal.chain(in_samples) {
                fs::write(folder.join(JOURNAL_FILE), &journal[..journal_length]).unwrap();
                fs::write(folder.join(SAMPLES_FILE), &samples[..samples_length]).unwrap();
                let committed = Committed::read(folder).unwrap().unwrap();
                assert_eq!(committed.parts.len(), whole);
                assert_eq!(append_all(folder, committed, APPENDS.len()), (journal.clone(), samples.clone()));
            }
        }
    }

    #[test]
    fn edited_samples_are_not_taken_for_a_torn_write() {
        let folder = tempfile::tempdir().unwrap();
        for edited in
            ["a,b\r\n1,2\r\n3,4\r\n5,6\r\n", "a,b\n1,2\n3,4\n5,6\n7,8\n", "a,b\n1,2\n", "a,b\n1,2\n3,4\n5,9\n"]
        {
            append_all(folder.path(), Committed::default(), APPENDS.len());
            fs::write(folder.path().join(SAMPLES_FILE), edited).unwrap();
            assert!(Committed::read(folder.path()).unwrap().is_none(), "{edited:?}");
        }
    }
}
