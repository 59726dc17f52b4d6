//! A folder in which an entry's scripts lie beside a `node_modules`, as in a project that has installed its packages.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::error::{At, Error};
use crate::program::fingerprint;
use crate::{Cache, Package, fetch};

/// Whether a package of this name would be installed inside `node_modules`.
pub(crate) fn is_installable(package: &Package) -> bool {
    Path::new(&package.name).components().all(|part| matches!(part, Component::Normal(_)))
}

/// Gives the copies of `scripts`, whose names differ, in a folder that has `packages` installed.
pub(crate) fn install(
    name: &str,
    scripts: &[PathBuf],
    packages: &[Package],
    cache: &Cache,
    progress: &dyn Fn(&str),
) -> Result<Vec<PathBuf>, Error> {
    let copy_in = |folder: &Path, script: &Path| folder.join(script.file_name().unwrap_or_default());
    let mut parts: Vec<Vec<u8>> = packages.iter().map(|it| format!("{} {}", it.name, it.sha256).into_bytes()).collect();
    for script in scripts {
        parts.push(copy_in(Path::new(""), script).into_os_string().into_encoded_bytes());
        parts.push(fs::read(script).at(script)?);
    }
    let project: PathBuf = cache.folder("projects", name, &fingerprint(parts), |folder| {
        // Without it, a `package.json` above the cache would say what kind of module a script is.
        fs::write(folder.join("package.json"), "{}").at(folder)?;
        for package in packages {
            copy_tree(&fetch::unpacked(package, cache, progress)?, &folder.join("node_modules").join(&package.name))?;
        }
        scripts.iter().try_for_each(|script| fs::copy(script, copy_in(folder, script)).map(drop).at(script))
    })?;
    Ok(scripts.iter().map(|script| copy_in(&project, script)).collect())
}

/// Links would not do: a package finds its dependencies from its real path.
fn copy_tree(from: &Path, to: &Path) -> Result<(), Error> {
    fs::create_dir_all(to).at(to)?;
    for entry in fs::read_dir(from).at(from)? {
        let entry = entry.at(from)?;
        let (source, target, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type().at(from)?);
        if kind.is_dir() {
            copy_tree(&source, &target)?;
        } else if kind.is_file() {
            fs::copy(&source, &target).at(&source)?;
        }
    }
    Ok(())
}
