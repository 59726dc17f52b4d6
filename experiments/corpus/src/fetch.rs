//! Pinned packages, fetched by the user's own clients. No script of a package is run.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use crate::cache::Draft;
use crate::error::{At, Error};
use crate::paths::matches_in;
use crate::tool::{CARGO, MICROMAMBA, NPM, PIP, PYTHON, Tool, cargo_home};
use crate::{Cache, Package, Registry, sha256};

/// The folder in which `package` is unpacked whole, its licence files included.
pub(crate) fn unpacked(package: &Package, cache: &Cache, progress: &dyn Fn(&str)) -> Result<PathBuf, Error> {
    let subject = format!("{}@{}", package.name, package.version);
    let pin = package.sha256.to_ascii_lowercase();
    let folder = cache.folder("packages", &subject, &sha256(pin.as_bytes()), |folder| {
        progress(&format!("fetching {subject}"));
        let scratch: Draft = cache.draft()?;
        let archive = download(package, &subject, scratch.path())?;
        let bytes = fs::read(&archive).at(&archive)?;
        let actual = sha256(&bytes);
        if actual != pin {
            return Err(Error::Checksum { package: subject.clone(), expected: pin.clone(), actual });
        }
        match package.registry {
            Registry::Pip => {
                PYTHON.run(&subject, |c| c.args(["-m", "zipfile", "-e"]).arg(&archive).arg(folder)).map(drop)
            }
            Registry::Conda => {
                MICROMAMBA.run(&subject, |c| c.args(["package", "extract"]).arg(&archive).arg(folder)).map(drop)
            }
            Registry::Npm | Registry::Cargo => {
                tar::Archive::new(GzDecoder::new(&bytes[..])).unpack(folder).at(&archive)
            }
        }
    })?;
    match package.registry {
        Registry::Pip | Registry::Conda => Ok(folder),
        // These archives hold one folder.
        Registry::Npm | Registry::Cargo => Ok(matches_in(&folder, "*")?.remove(0)),
    }
}

/// Returns the path of the package's archive.
fn download(package: &Package, subject: &str, scratch: &Path) -> Result<PathBuf, Error> {
    let Package { name, version, .. } = package;
    // Clients act on whatever project they find round them, and the cache may well lie in one.
    let run = |tool: Tool, arguments: &[&str]| {
        tool.run(subject, |c| c.args(arguments).current_dir(std::env::temp_dir()).env("TMPDIR", scratch))
    };
    let destination: Cow<str> = scratch.to_string_lossy();
    let mut archives = match package.registry {
        Registry::Npm => {
            run(NPM, &["pack", "--ignore-scripts", "--pack-destination", &destination, "--", subject])?;
            matches_in(scratch, "*.tgz")?
        }
        Registry::Pip => {
            let requirement: String = format!("{name}=={version}");
            run(PIP, &["download", "--no-deps", "--only-binary=:all:", "--dest", &destination, "--", &requirement])?;
            matches_in(scratch, "*.whl")?
        }
        Registry::Conda => {
            let requirement: String = format!("conda-forge::{name}=={version}");
            MICROMAMBA.run(subject, |c| {
                c.args([
                    "create",
                    "--yes",
                    "--download-only",
                    "--no-deps",
                    "--override-channels",
                    "--channel",
                    "conda-forge",
                    "--prefix",
                ]);
                c.arg(scratch.join("environment")).arg(requirement).env("CONDA_PKGS_DIRS", scratch)
            })?;
            matches_in(scratch, "**/*.conda")?
        }
        Registry::Cargo => {
            // Cargo has no command that only downloads, but describing a crate leaves its archive in Cargo's cache.
            run(CARGO, &["info", "--", subject])?;
            matches_in(&cargo_home(), &format!("registry/cache/*/{name}-{version}.crate"))?
        }
    };
    Ok(archives.remove(0))
}
