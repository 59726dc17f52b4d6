//! Tells the embedder which of the host's paths a program consults.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use cap_std::fs::Dir;

use super::errno::Errno;

pub(super) type Watcher = Rc<dyn Fn(&Path)>;

/// A watcher, and the host's path of one open folder.
pub(super) struct Watch {
    watcher: Watcher,
    folder: PathBuf,
}

impl Watch {
    pub fn new(watcher: Watcher, folder: &Path) -> Watch {
        // The root is the only path whose final slash cannot be dropped.
        let folder: PathBuf = if folder == Path::new("/") { "/.".into() } else { folder.components().collect() };
        Watch { watcher, folder }
    }

    /// The watch of the folder that `path` leads to.
    pub fn beneath(&self, path: &Path) -> Watch {
        Watch { watcher: Rc::clone(&self.watcher), folder: self.host_path(path) }
    }

    /// Reports as much of `path` as stays inside `dir`: nothing beyond that can make a difference to the program.
    pub fn lookup(&self, dir: &Dir, path: &Path) {
        let refused = |part: &Path| {
            dir.symlink_metadata(part).is_err_and(|error| matches!(error.into(), Errno::NOTCAPABLE | Errno::INVAL))
        };
        let path: PathBuf = path.components().collect();
        if let Some(part) = path.ancestors().find(|part| !part.as_os_str().is_empty() && !refused(part)) {
            (self.watcher)(&self.host_path(part));
        }
    }

    pub fn listing(&self) {
        (self.watcher)(&self.folder.join(""));
    }

    fn host_path(&self, path: &Path) -> PathBuf {
        let mut host: PathBuf = self.folder.clone();
        host.extend(path.components().filter(|&component| component != Component::CurDir));
        host
    }
}
