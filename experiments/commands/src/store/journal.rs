//! The write-ahead record that makes appending to `samples.csv` atomic.
//!
//! Before bytes are appended to the samples, a line here gives their length and hash. After a kill or a full disk the
//! samples therefore end, at worst, inside the last announced append, which recovery cuts off. Bytes that differ
//! from what was announced were not written by us, and are never cut.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use shoreline_corpus::sha256;
use shoreline_report::format::SAMPLES_FILE;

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
        let (journal_path, samples_path) = (folder.join(JOURNAL_FILE), folder.join(SAMPLES_FILE));
        let journal = std::fs::read(&journal_path).at(&journal_path)?;
        let mut committed = Self::default();
        let mut samples = match File::open(&samples_path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Some(committed)),
            opened => BufReader::new(opened.at(&samples_path)?),
        };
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

#[derive(Debug)]
pub struct Journal {
    journal: File,
    samples: File,
    committed: Committed,
}

impl Journal {
    /// Opens both files for appending after what is `committed`.
    pub fn open(folder: &Path, committed: Committed) -> Result<Self> {
        let open = |name| File::options().append(true).create(true).open(folder.join(name)).at(folder.join(name));
        let journal = Self { journal: open(JOURNAL_FILE)?, samples: open(SAMPLES_FILE)?, committed };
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
        for (file, data) in [(&mut self.journal, line.as_bytes()), (&mut self.samples, bytes)] {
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
        self.samples.set_len(self.committed.samples_length)?;
        self.journal.set_len(self.committed.journal_length)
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
