//! The corpora that ship with Shoreline. Each is a list of ordinary entries, in a file under `programs/`.

use std::fs;
use std::path::PathBuf;

use serde::Deserialize;

use crate::error::{At, Error};
use crate::program::fingerprint;
use crate::{Cache, Entry};

/// The names that [`Entry::builtin`] accepts.
pub const BUILTINS: [&str; 15] = [
    "kernels",
    "kernels-simd",
    "vectors",
    "objects",
    "scripts",
    "shapes",
    "script-shapes",
    "real",
    "real-compile-only",
    "real-simd",
    "large",
    "kotlin",
    "dart",
    "octane",
    "libraries",
];

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// Cargo leaves a folder that holds a `Cargo.toml` out of a package, so such files are stored with this suffix.
const DISGUISE: &str = ".embedded";

/// The entries of the corpus `name`, if there is one.
pub(crate) fn entries(name: &str) -> Option<Vec<Entry>> {
    #[derive(Deserialize)]
    struct List {
        corpus: Vec<Entry>,
    }
    let (_, text) = FILES.iter().find(|(path, _)| *path == format!("{name}.toml"))?;
    Some(toml::from_slice::<List>(text).expect("the embedded lists are valid").corpus)
}

/// Writes out the embedded files, and returns the folder that the entries' paths are relative to.
pub(crate) fn unpack(cache: &Cache) -> Result<PathBuf, Error> {
    let hash = fingerprint(FILES.iter().flat_map(|&(path, contents)| [path.as_bytes(), contents]));
    cache.folder("embedded", "programs", &hash, |root| {
        FILES.iter().try_for_each(|(path, contents)| {
            let path = root.join(path.trim_end_matches(DISGUISE));
            fs::create_dir_all(path.parent().unwrap_or(root)).and_then(|()| fs::write(&path, contents)).at(&path)
        })
    })
}
