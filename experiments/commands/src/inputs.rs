//! What a program turns out to depend on as it runs: the files that it reads, lists or looks for.
//!
//! They cannot be known beforehand, so the manifest learns of each before the samples that rest on it are committed,
//! and a later run compares them with what is there then.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use shoreline_corpus::sha256;
use shoreline_report::format::{Manifest, ProgramInfo, RecordingInfo};

use crate::programs::Listed;

/// By program, what the manifest has yet to learn.
#[derive(Default)]
pub struct Inputs {
    known: BTreeSet<(String, String)>,
    news: BTreeMap<String, ProgramInfo>,
}

impl Inputs {
    /// `consulted` is a worker's [`crate::protocol::CONSULTED_FILE`].
    pub fn add_consulted(&mut self, listed: &Listed, consulted: &[u8]) {
        let name: &String = &listed.program.name;
        for path in consulted.split(|&byte| byte == 0).filter(|path| !path.is_empty()) {
            let listing = if path.ends_with(b"/") { "/" } else { "" };
            let key = format!("{}{listing}", relative(Path::new(OsStr::from_bytes(path)), &listed.home()).display());
            if self.known.insert((name.clone(), key.clone())) {
                let found: String = state(&listed.home(), &key);
                self.news.entry(name.clone()).or_default().inputs.insert(key, found);
            }
        }
    }

    pub fn add_recording(&mut self, listed: &Listed, build: &str, info: RecordingInfo) {
        self.news.entry(listed.program.name.clone()).or_default().recordings.insert(build.to_owned(), info);
    }

    /// What has been learnt since the last call.
    pub fn take_news(&mut self) -> Vec<ProgramInfo> {
        std::mem::take(&mut self.news).into_iter().map(|(name, news)| ProgramInfo { name, ..news }).collect()
    }
}

/// Adds to `manifest` what `news` says of its programs' inputs. What it knew already stands.
pub fn learn(manifest: &mut Manifest, news: &[ProgramInfo]) {
    for learnt in news {
        for program in manifest.programs.iter_mut().filter(|program| program.name == learnt.name) {
            program.inputs = learnt.inputs.clone().into_iter().chain(std::mem::take(&mut program.inputs)).collect();
            program.recordings.extend(learnt.recordings.clone());
        }
    }
}

/// The first input of the run of `stored` that is no longer as it was, with its program.
pub fn changed<'a>(stored: &'a Manifest, programs: &[Listed]) -> Option<(&'a str, &'a str)> {
    stored.programs.iter().zip(programs).find_map(|(info, listed)| {
        let (path, _) = info.inputs.iter().find(|(path, found)| state(&listed.home(), path) != **found)?;
        Some((path.as_str(), info.name.as_str()))
    })
}

/// A word or a hash for what is at `key`, which is a listing if it ends in a slash.
fn state(home: &Path, key: &str) -> String {
    let path: PathBuf = home.join(key);
    let listing = || -> std::io::Result<String> {
        let names: BTreeSet<_> =
            fs::read_dir(&path)?.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<_>>()?;
        Ok(sha256(Vec::from_iter(names).join(OsStr::new("/")).as_bytes()))
    };
    let found: std::io::Result<String> = fs::metadata(&path).and_then(|metadata| match metadata.file_type() {
        kind if kind.is_file() => Ok(sha256(&fs::read(&path)?)),
        kind if kind.is_dir() && key.ends_with('/') => listing(),
        kind => Ok(if kind.is_dir() { "folder" } else { "special" }.to_owned()),
    });
    found.unwrap_or_else(|_| "absent".to_owned())
}

/// The way from `home` to `path`, so that the manifest holds no path of the machine.
fn relative(path: &Path, home: &Path) -> PathBuf {
    let shared: usize = path.components().zip(home.components()).take_while(|(a, b)| a == b).count();
    let up = home.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}
