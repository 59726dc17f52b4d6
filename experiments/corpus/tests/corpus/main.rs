mod builtins;
mod entries;
mod toolchains;

use std::fs;
use std::path::Path;

use serde::Deserialize;
use shoreline_corpus::{Cache, Entry, Error, Program, resolve};
use tempfile::TempDir;

/// A folder with a config's files and a cache of its own.
struct Project(TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        // The brackets must not be taken for part of a pattern.
        let folder = TempDir::with_prefix("corpus [test] ").unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn resolve(&self, config: &str) -> Result<Vec<Program>, Error> {
        #[derive(Deserialize)]
        struct Config {
            corpus: Vec<Entry>,
        }
        let config: Config = toml::from_str(config).unwrap();
        resolve(&config.corpus, self.path(), &Cache::new(self.path().join("cache")), &|_| {})
    }

    fn entry(&self, keys: &str) -> Result<Vec<Program>, Error> {
        self.resolve(&format!("[[corpus]]\n{keys}"))
    }
}

fn names(programs: &[Program]) -> Vec<&str> {
    programs.iter().map(|program| program.name.as_str()).collect()
}
