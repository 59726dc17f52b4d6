//! Which cached build of a program is the right one.
//!
//! A program's *recipe*, its options and the sources that its entry names, gives a folder of the cache. Each build in
//! there records its toolchain and the other files that it read, which only the compiler knows. A build is current
//! while those are unchanged. Where its toolchain is not to be had and no other can build the program, it still serves,
//! so that a filled cache can be moved to another machine; nothing in a recipe says where the sources lie.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Builder, Built, Toolchain};
use crate::error::{At, Error};
use crate::paths::matches_in;
use crate::program::fingerprint;
use crate::sha256;

pub(super) const MODULE: &str = "program.wasm";
const RECORD: &str = "build.toml";
/// Names the build that was used last, which is the one to serve where there is no toolchain.
const LAST: &str = "last";

#[derive(Serialize, Deserialize)]
struct Record {
    toolchain: Toolchain,
    /// The hash of each file, by the name that an entry would give it. Only files of the host have absolute names.
    inputs: BTreeMap<String, String>,
}

struct Build {
    folder: PathBuf,
    record: Record,
}

/// Empty if the file is missing.
fn hash_of(file: &Path) -> String {
    fs::read(file).map(|bytes| sha256(&bytes)).unwrap_or_default()
}

impl Builder<'_> {
    /// `compile` leaves [`MODULE`] in the empty folder that it is given, and returns the files that it looked for.
    pub(super) fn cached(
        &self,
        options: &str,
        sources: &[PathBuf],
        toolchain: Result<Toolchain, Error>,
        compile: impl FnOnce(&Path) -> Result<Vec<PathBuf>, Error>,
    ) -> Result<Built, Error> {
        let mut recipe: Vec<Vec<u8>> = vec![options.into()];
        for source in sources {
            let name: String = source.file_name().unwrap_or_default().to_string_lossy().into();
            recipe.extend([name.into(), fs::read(source).at(source)?]);
        }
        let home: PathBuf = self.cache.folder("built", self.name, &fingerprint(recipe), |_| Ok::<(), Error>(()))?;
        let builds: Vec<Build> = builds_in(&home);
        let installed: Option<Toolchain> = toolchain.as_ref().ok().cloned();
        let is_native = |build: &&Build| Some(&build.record.toolchain) == installed.as_ref();
        if let Some(build) = builds.iter().filter(is_native).find(|build| self.is_current(build)) {
            return Ok(choose(build));
        }

        let foreign: Option<&Build> = builds.iter().find(|build| !is_native(build) && self.may_serve(build));
        let rebuilt: Result<Build, Error> = toolchain.and_then(|toolchain| {
            let Self { name, .. } = self;
            (self.progress)(&match foreign.map(|build| &build.record.toolchain.version) {
                Some(old) if *old != toolchain.version => {
                    format!("rebuilding {name}: the toolchain has changed from {old} to {}", toolchain.version)
                }
                Some(old) => format!("rebuilding {name}: the toolchain has changed, though it is still {old}"),
                None => format!("building {name}"),
            });
            self.build(&home, toolchain, compile)
        });
        match (rebuilt, foreign) {
            (Ok(build), _) => Ok(choose(&build)),
            // A toolchain that has built this recipe before is not what stands in the way.
            (Err(_), Some(build)) if !builds.iter().any(|build| is_native(&build)) => {
                let (name, version) = (self.name, &build.record.toolchain.version);
                (self.progress)(&format!("no toolchain here can build {name}: using the cached module from {version}"));
                Ok(choose(build))
            }
            (Err(error), _) => Err(error),
        }
    }

    fn is_current(&self, build: &Build) -> bool {
        build.record.inputs.iter().all(|(name, hash)| hash_of(&self.roots.locate(name)) == *hash)
    }

    /// The headers of another toolchain are missing or different here, but none of the program's own files may differ.
    fn may_serve(&self, build: &Build) -> bool {
        let mut own = build.record.inputs.iter().filter(|(name, _)| Path::new(name).is_relative());
        own.all(|(name, hash)| [hash, ""].contains(&hash_of(&self.roots.locate(name)).as_str()))
    }

    fn build(
        &self,
        home: &Path,
        toolchain: Toolchain,
        compile: impl FnOnce(&Path) -> Result<Vec<PathBuf>, Error>,
    ) -> Result<Build, Error> {
        let (scratch, draft) = (self.cache.draft()?, self.cache.draft()?);
        let mut files: Vec<PathBuf> = compile(scratch.path())?.iter().map(|file| self.roots.base.join(file)).collect();
        files.retain(|file| !file.starts_with(scratch.path()));
        let inputs = files.iter().map(|file| (self.roots.name(file), hash_of(file))).collect();
        let record: Record = Record { toolchain, inputs };
        let text: String = toml::to_string(&record).expect("a record holds only strings");

        let module: PathBuf = scratch.path().join(MODULE);
        fs::rename(&module, draft.path().join(MODULE)).at(&module)?;
        fs::write(draft.path().join(RECORD), &text).at(draft.path())?;
        let folder: PathBuf = home.join(format!("{:.16}", sha256(text.as_bytes())));
        draft.publish(&folder)?;
        Ok(Build { folder, record })
    }
}

/// The one that was used last comes first.
fn builds_in(home: &Path) -> Vec<Build> {
    let read =
        |folder: PathBuf| Some(Build { record: toml::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()?, folder });
    let mut builds: Vec<Build> = matches_in(home, "*").unwrap_or_default().into_iter().filter_map(read).collect();
    let last: PathBuf = home.join(fs::read_to_string(home.join(LAST)).unwrap_or_default());
    builds.sort_by_key(|build| build.folder != last);
    builds
}

fn choose(Build { folder, record }: &Build) -> Built {
    // The note only settles a tie, and the cache may be read-only.
    let _ = fs::write(folder.with_file_name(LAST), folder.file_name().unwrap_or_default().as_encoded_bytes());
    Built { module: folder.join(MODULE), toolchain: record.toolchain.version.clone() }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use tempfile::TempDir;

    use super::*;
    use crate::Cache;
    use crate::paths::Roots;

    /// Builds `main.c`, which reads `table.inc`, with a compiler that fails if its version is "broken". Gives the
    /// module's text, or the error, and the progress messages.
    fn build(base: &Path, version: Option<&str>) -> (String, String) {
        let failure = || Error::NoMatch { pattern: "compiler".into() };
        let said = RefCell::new(String::new());
        let builder = Builder {
            name: "p",
            roots: &Roots { base, package: None },
            cache: &Cache::new(base.join("cache")),
            progress: &|step| *said.borrow_mut() += step,
        };
        let toolchain = version.map(|version| Toolchain::new(version, [])).ok_or_else(failure);
        let built = builder.cached("", &[base.join("main.c")], toolchain, |scratch| {
            let table = fs::read_to_string(base.join("table.inc")).ok().filter(|_| version != Some("broken"));
            fs::write(scratch.join(MODULE), version.unwrap().to_owned() + &table.ok_or_else(failure)?).unwrap();
            Ok(vec!["table.inc".into()])
        });
        let module = built.map_or("failed".into(), |built| {
            let text = fs::read_to_string(built.module).unwrap();
            assert!(text.starts_with(&built.toolchain));
            text
        });
        (module, said.take())
    }

    fn project() -> TempDir {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("main.c"), "").unwrap();
        fs::write(folder.path().join("table.inc"), "1").unwrap();
        folder
    }

    #[test]
    fn another_toolchain_or_included_file_means_another_build() {
        let project = project();
        let base = project.path();
        assert_eq!(build(base, Some("a")), ("a1".into(), "building p".into()));
        assert_eq!(build(base, Some("a")), ("a1".into(), String::new()));
        assert_eq!(build(base, Some("b")), ("b1".into(), "rebuilding p: the toolchain has changed from a to b".into()));
        fs::write(base.join("table.inc"), "2").unwrap();
        assert_eq!(build(base, Some("b")), ("b2".into(), "building p".into()));
        fs::remove_file(base.join("table.inc")).unwrap();
        assert_eq!(build(base, Some("b")).0, "failed");
    }

    #[test]
    fn a_moved_cache_serves_the_last_build_where_nothing_can_build() {
        for last in ["a", "b"] {
            let (project, elsewhere) = (project(), TempDir::new().unwrap());
            for version in ["a", "b", last] {
                build(project.path(), Some(version));
            }
            let base = elsewhere.path();
            fs::rename(project.path(), base).unwrap();
            for version in [None, Some("broken")] {
                let (module, said) = build(base, version);
                assert_eq!(module, format!("{last}1"));
                assert!(said.ends_with(&format!("using the cached module from {last}")), "{said}");
            }
            fs::write(base.join("table.inc"), "2").unwrap();
            assert_eq!(build(base, None).0, "failed");
        }
    }
}
