//! The files of the suite. A test is named by its path within it, such as `test/language/asi/S7.9_A1.js`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub struct Suite {
    root: PathBuf,
}

fn absolute(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| path.display().to_string())
}

impl Suite {
    /// The suite that `path` is, or is part of.
    pub fn around(path: &Path) -> Result<Suite> {
        let found: Option<PathBuf> =
            absolute(path)?.ancestors().find(|folder| folder.join("harness/assert.js").is_file()).map(Path::to_owned);
        let root = found.with_context(|| format!("{}: no folder around it has harness/assert.js", path.display()))?;
        Ok(Suite { root })
    }

    pub fn read(&self, name: &str) -> Result<String> {
        fs::read_to_string(self.root.join(name)).with_context(|| format!("cannot read {name}"))
    }

    pub fn tests_under(&self, paths: &[PathBuf]) -> Result<BTreeSet<String>> {
        let mut tests: BTreeSet<String> = BTreeSet::new();
        for path in paths {
            let path: PathBuf = absolute(path)?;
            let start: PathBuf = if path == self.root { path.join("test") } else { path };
            self.gather(&start, &mut tests).with_context(|| start.display().to_string())?;
        }
        Ok(tests)
    }

    fn gather(&self, path: &Path, tests: &mut BTreeSet<String>) -> Result<()> {
        let name = path.strip_prefix(&self.root).context("it is not in the same suite as the first path")?;
        let name: String = name.to_string_lossy().into_owned();
        if path.is_dir() {
            for entry in path.read_dir()? {
                self.gather(&entry?.path(), tests)?;
            }
        } else if name.ends_with(".js") && !name.contains("_FIXTURE") {
            tests.insert(name);
        }
        Ok(())
    }
}

/// The tests that a file names, one to a line. What follows a colon or a `#` is a remark.
pub fn read_list(file: &Path) -> Result<BTreeSet<String>> {
    let text: String = fs::read_to_string(file).with_context(|| file.display().to_string())?;
    let names = text.trim_start_matches('\u{FEFF}').lines().filter_map(|line| line.split([':', '#']).next());
    Ok(names.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect())
}
