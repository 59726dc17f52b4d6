//! Rust, by Cargo.

use std::fs;
use std::path::{Path, PathBuf};

use super::builds::MODULE;
use super::{Builder, Built, Toolchain, prerequisites};
use crate::RustBuild;
use crate::error::{At, Error};
use crate::paths::matches_in;
use crate::tool::{CARGO_FOR_WASM, RUSTC, cargo_home};

impl Builder<'_> {
    pub fn rust(&self, build: &RustBuild) -> Result<Built, Error> {
        let folder: PathBuf = self.roots.path(&build.folder)?;
        let sources: Vec<PathBuf> = [matches_in(&folder, "Cargo.*")?, matches_in(&folder, "src/**/*.rs")?].concat();
        self.cached(&format!("rust {}", build.target), &sources, self.rust_toolchain(&folder), |scratch| {
            CARGO_FOR_WASM.run(self.name, |cargo| {
                cargo.args(["build", "--quiet", "--release", "--locked", "--target", &build.target]);
                cargo.arg("--target-dir").arg(scratch).env("TMPDIR", scratch).current_dir(&folder)
            })?;
            let built: PathBuf = matches_in(scratch, "*/release/*.wasm")?.remove(0);
            fs::copy(&built, scratch.join(MODULE)).at(&built)?;

            let rules: PathBuf = built.with_extension("d");
            let read: Vec<PathBuf> = prerequisites(&fs::read_to_string(&rules).at(&rules)?);
            let own = read.iter().filter(|file| !file.starts_with(scratch));
            let manifests =
                own.filter_map(|file| file.ancestors().map(|at| at.join("Cargo.toml")).find(|at| at.is_file()));
            Ok(manifests.chain(read.iter().cloned()).chain([folder.join("build.rs")]).collect())
        })
    }

    /// Asked in the package's folder, which may choose its own toolchain.
    fn rust_toolchain(&self, folder: &Path) -> Result<Toolchain, Error> {
        let cargo: String = CARGO_FOR_WASM.run(self.name, |cargo| cargo.arg("--version").current_dir(folder))?;
        let rustc: String = RUSTC.run(self.name, |rustc| rustc.arg("--version").current_dir(folder))?;
        let homes =
            folder.ancestors().map(|at| at.join(".cargo")).filter(|at| *at != cargo_home()).chain([cargo_home()]);
        let configs = homes.flat_map(|home| ["config", "config.toml"].map(|name| fs::read(home.join(name))));
        let settings = configs.flatten().flat_map(|config| build_settings(&config));
        Ok(Toolchain::new(&rustc, settings.chain([cargo]).map(String::into_bytes)))
    }
}

/// The tables of one of Cargo's configs that can change a module, as opposed to those that say where crates come from.
fn build_settings(config: &[u8]) -> Vec<String> {
    let tables: toml::Table = toml::from_slice(config).unwrap_or_default();
    let matters = |name: &str| ["build", "env", "patch", "profile", "target", "unstable"].contains(&name);
    tables.iter().filter(|(name, _)| matters(name)).map(|(name, table)| format!("{name} {table}")).collect()
}
