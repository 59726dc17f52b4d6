//! The files of a config, and which of them includes which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{File, items};
use super::source::Source;
use super::{Files, Section};
use crate::error::{Error, Result};

/// Each file comes before those that it includes, and only once.
pub(super) fn read(path: &Path) -> Result<Vec<(Arc<Source>, File)>> {
    let mut files: Vec<(Arc<Source>, File)> = Vec::new();
    add(path, &mut files, &mut BTreeSet::new())?;
    Ok(files)
}

/// A pipe has no canonical path.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn add(path: &Path, files: &mut Vec<(Arc<Source>, File)>, seen: &mut BTreeSet<PathBuf>) -> Result<()> {
    let source = Arc::new(Source::read(path)?);
    if !seen.insert(identity(path)) {
        return Ok(());
    }
    let file: File = source.parse()?;
    let includes = items(&file.include).unwrap_or_default();
    files.push((source.clone(), file));
    includes.iter().try_for_each(|include| {
        add(&source.folder().join(include.get_ref()), files, seen).map_err(|error| match error {
            Error::Io { .. } => source.error(include.span(), error),
            other => other,
        })
    })
}

/// For the top file and those below its folder, the sections of the file and of all that it includes. The names are
/// relative to that folder, and so say nothing of the machine.
pub(super) fn reach(files: &Files, sections: &[Section]) -> BTreeMap<String, BTreeSet<usize>> {
    let included = |(source, file): &(Arc<Source>, File)| -> (PathBuf, Vec<PathBuf>) {
        let names = items(&file.include).unwrap_or_default().into_iter();
        (identity(&source.path), names.map(|name| identity(&source.folder().join(name.get_ref()))).collect())
    };
    let graph: BTreeMap<PathBuf, Vec<PathBuf>> = files.iter().map(included).collect();
    let owners: Vec<PathBuf> = sections.iter().map(|section| identity(&section.source.path)).collect();
    let top: PathBuf = identity(&files[0].0.path);
    let of_file = |start: &PathBuf| -> Option<(String, BTreeSet<usize>)> {
        let (mut reached, mut pending): (BTreeSet<&PathBuf>, Vec<&PathBuf>) = (BTreeSet::new(), vec![start]);
        while let Some(path) = pending.pop() {
            if reached.insert(path) {
                pending.extend(graph.get(path).into_iter().flatten());
            }
        }
        let name: String = start.strip_prefix(top.parent()?).ok()?.display().to_string();
        Some((name, (0..owners.len()).filter(|&section| reached.contains(&owners[section])).collect()))
    };
    graph.keys().filter_map(of_file).collect()
}
