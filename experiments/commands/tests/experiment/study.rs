//! The configs of the study and of the benchmarks.

use std::fs;
use std::path::{Path, PathBuf};

use shoreline_experiments::Config;

fn files(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder)).unwrap();
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "toml"))
        .collect()
}

#[test]
fn every_config_of_the_study_is_valid() {
    let claims = files("study/claims");
    assert_eq!(claims.len(), 17);
    for path in claims
        .iter()
        .chain(&files("study"))
        .chain(&files("study/parts"))
        .chain(&files("experiments/benchmark"))
        .filter(|path| !path.ends_with("common.toml"))
    {
        assert_eq!(Config::read(path).err().map(|error| error.to_string()), None);
    }
}
