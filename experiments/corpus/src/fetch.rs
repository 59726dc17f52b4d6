//! Pinned packages, fetched by the user's own clients. No script of an npm package, a wheel or a crate is run.

use std::fs;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use crate::error::{At, Error};
use crate::paths::matches_in;
use crate::tool::{CARGO, NPM, PIP, PYTHON};
use crate::{Cache, Package, Registry, sha256};

/// The folder in which `package` is unpacked whole, its licence files included.
pub(crate) fn unpacked(package: &Package, cache: &Cache, progress: &dyn Fn(&str)) -> Result<PathBuf, Error> {
    let subject = format!("{}@{}", package.name, package.version);
    let pin = package.sha256.to_ascii_lowercase();
    let folder = cache.folder("packages", &subject, &sha256(pin.as_bytes()), |folder| {
        progress(&format!("fetching {subject}"));
        let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
        let archive = download(package, &subject, scratch.path())?;
        let bytes = fs::read(&archive).at(&archive)?;
        let actual = sha256(&bytes);
        if actual != pin {
            return Err(Error::Checksum { package: subject.clone(), expected: pin.clone(), actual });
        }
        match package.registry {
            Registry::Pip => PYTHON.run(&subject, |c| c.args(["-m", "zipfile", "-e"]).arg(&archive).arg(folder)),
            Registry::Npm | Registry::Cargo => {
                tar::Archive::new(GzDecoder::new(&bytes[..])).unpack(folder).at(&archive)
            }
        }
    })?;
    match package.registry {
        Registry::Pip => Ok(folder),
        // These archives hold one folder.
        Registry::Npm | Registry::Cargo => Ok(matches_in(&folder, "*")?.remove(0)),
    }
}

/// Returns the path of the package's archive.
fn download(package: &Package, subject: &str, scratch: &Path) -> Result<PathBuf, Error> {
    let Package { name, version, .. } = package;
    let mut archives = match package.registry {
        Registry::Npm => {
            NPM.run(subject, |c| c.args(["pack", "--ignore-scripts", "--", subject]).current_dir(scratch))?;
            matches_in(scratch, "*.tgz")?
        }
        Registry::Pip => {
            let arguments = ["download", "--no-deps", "--only-binary=:all:", "--", &format!("{name}=={version}")];
            PIP.run(subject, |c| c.args(arguments).current_dir(scratch))?;
            matches_in(scratch, "*.whl")?
        }
        Registry::Cargo => {
            // Cargo has no command that only downloads, but describing a crate leaves its archive in Cargo's cache.
            CARGO.run(subject, |c| c.args(["info", "--", subject]).current_dir(scratch))?;
            let default_home = || std::env::home_dir().unwrap_or_default().join(".cargo");
            let home = std::env::var_os("CARGO_HOME").map_or_else(default_home, PathBuf::from);
            matches_in(&home, &format!("registry/cache/*/{name}-{version}.crate"))?
        }
    };
    Ok(archives.remove(0))
}
