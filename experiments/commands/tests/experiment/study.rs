//! The study's configs, and the sources whose lines it counts.

use std::fs;
use std::path::{Path, PathBuf};

use shoreline_experiments::Config;

fn files(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
}

#[test]
fn every_config_of_the_study_is_valid() {
    let claims = files("study/claims");
    assert_eq!(claims.len(), 14);
    for path in claims.iter().chain(&files("study")).filter(|path| !path.ends_with("common.toml")) {
        assert_eq!(Config::read(path).err().map(|error| error.to_string()), None);
    }
}

#[test]
fn no_pass_is_left_out_of_the_count_of_lines() {
    let sides = [
        ("ir-son/src/passes", shoreline_ir_son::PASS_SOURCES),
        ("ir-cfg/src/reducers", shoreline_ir_cfg::PASS_SOURCES),
    ];
    for (folder, sources) in sides {
        // Compaction is off in every named pipeline, and has no counterpart in the CFG.
        for path in files(folder).iter().filter(|path| !path.ends_with("mod.rs") && !path.ends_with("compaction.rs")) {
            let text = fs::read_to_string(path).unwrap();
            assert!(sources.iter().any(|&(_, source)| source == text), "add {} to sources.rs", path.display());
        }
    }
}
