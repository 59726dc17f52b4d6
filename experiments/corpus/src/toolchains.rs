//! Builds C, Go and Rust to WebAssembly.
//!
//! A module is cached under the hash of its sources and options, but not of the toolchain or of where the sources
//! lie: a filled cache can be moved to a machine that has no toolchain, and gives the very same modules there.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{At, Error};
use crate::paths::{Roots, matches_in};
use crate::program::fingerprint;
use crate::tool::{CARGO_FOR_WASM, CLANG, GO};
use crate::{CBuild, Cache, RustBuild};

const MODULE: &str = "program.wasm";

/// Makes the module of the program `name`.
pub(crate) struct Builder<'a> {
    pub name: &'a str,
    pub roots: &'a Roots<'a>,
    pub cache: &'a Cache,
    pub progress: &'a dyn Fn(&str),
}

impl Builder<'_> {
    pub fn c(&self, build: &CBuild, level: &str) -> Result<PathBuf, Error> {
        let sources = self.roots.files(&build.sources)?;
        let include = build.include.iter().map(|folder| self.roots.path(folder)).collect::<Result<Vec<_>, _>>()?;
        let mut inputs = sources.clone();
        let mut folders: Vec<&Path> = sources.iter().filter_map(|source| source.parent()).collect();
        folders.extend(include.iter().map(PathBuf::as_path));
        folders.dedup();
        inputs.extend(folders.iter().flat_map(|folder| matches_in(folder, "**/*.h").unwrap_or_default()));
        let options = format!("c {level} {:?}", build.flags);
        self.cached(&options, &inputs, |module| {
            CLANG.run(self.name, |clang| {
                clang.args(["--target=wasm32-wasi", "--sysroot=/usr", "-Wl,--strip-debug", &format!("-{level}")]);
                // Keep the paths of this machine out of the module.
                for root in self.roots.package.iter().map(PathBuf::as_path).chain([self.roots.base]) {
                    clang.arg(format!("-ffile-prefix-map={}=.", root.display()));
                }
                for folder in &include {
                    clang.arg("-I").arg(folder);
                }
                clang.args(&sources).args(&build.flags).arg("-o").arg(module).current_dir(self.roots.base)
            })
        })
    }

    pub fn go(&self, source: &str) -> Result<PathBuf, Error> {
        let source = self.roots.path(source)?;
        self.cached("go", std::slice::from_ref(&source), |module| {
            GO.run(self.name, |go| {
                go.envs([("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")]).current_dir(self.roots.base);
                go.args(["build", "-trimpath", "-o"]).arg(module).arg(&source)
            })
        })
    }

    pub fn rust(&self, build: &RustBuild) -> Result<PathBuf, Error> {
        let folder = self.roots.path(&build.folder)?;
        let inputs = [matches_in(&folder, "Cargo.*")?, matches_in(&folder, "src/**/*.rs")?].concat();
        self.cached(&format!("rust {}", build.target), &inputs, |module| {
            let target = tempfile::tempdir().at(&std::env::temp_dir())?;
            CARGO_FOR_WASM.run(self.name, |cargo| {
                cargo.args(["build", "--quiet", "--release", "--locked", "--target", &build.target]);
                cargo.arg("--target-dir").arg(target.path()).current_dir(&folder)
            })?;
            let built = matches_in(target.path(), "*/release/*.wasm")?.remove(0);
            fs::copy(built, module).map(drop).at(module)
        })
    }

    fn cached(
        &self,
        options: &str,
        inputs: &[PathBuf],
        build: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<PathBuf, Error> {
        let mut parts = inputs.iter().map(|path| fs::read(path).at(path)).collect::<Result<Vec<_>, _>>()?;
        parts.push(options.into());
        let folder = self.cache.folder("built", self.name, &fingerprint(parts), |folder| {
            (self.progress)(&format!("building {}", self.name));
            build(&folder.join(MODULE))
        })?;
        Ok(folder.join(MODULE))
    }
}
