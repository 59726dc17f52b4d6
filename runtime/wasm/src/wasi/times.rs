//! The two functions that set a file's times.

use std::fs::FileTimes;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use cap_fs_ext::{DirExt, SystemTimeSpec};

use super::Process;
use super::descriptors::{Descriptor, only};
use super::errno::{Errno, Outcome};
use super::guest::Guest;
use super::paths::follows_link;

/// The times of access and of modification, as far as the `fstflags` in `which` ask to set them.
fn decode(accessed: u64, modified: u64, which: u64) -> Outcome<[Option<SystemTime>; 2]> {
    let time = |nanos: u64, which: u64| match which & 3 {
        0 => Ok(None),
        1 => Ok(Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos))),
        2 => Ok(Some(SystemTime::now())),
        _ => Err(Errno::INVAL),
    };
    Ok([time(accessed, only(0b1111, which)?)?, time(modified, which >> 2)?])
}

impl Process {
    pub(super) fn fd_filestat_set_times(
        &mut self,
        _: &mut Guest,
        [fd, accessed, modified, which]: [u64; 4],
    ) -> Outcome {
        let [accessed, modified] = decode(accessed, modified, which)?;
        let times: FileTimes = accessed.into_iter().fold(FileTimes::new(), FileTimes::set_accessed);
        let times: FileTimes = modified.into_iter().fold(times, FileTimes::set_modified);
        match self.descriptors.get(fd)? {
            Descriptor::File(open) => Ok(open.for_changing()?.set_times(times)?),
            Descriptor::Folder(folder) if folder.writable => Ok(folder.reopen()?.set_times(times)?),
            Descriptor::Folder(_) => Err(Errno::ROFS),
            Descriptor::Reader(_) | Descriptor::Writer(_) => Err(Errno::BADF),
        }
    }

    pub(super) fn path_filestat_set_times(&mut self, guest: &mut Guest, arguments: [u64; 7]) -> Outcome {
        let [fd, lookup, path, len, accessed, modified, which] = arguments;
        let [accessed, modified] = decode(accessed, modified, which)?
            .map(|time| time.map(|time| SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time))));
        let (dir, path) = self.writable(guest, [fd, path, len])?;
        // Links are resolved here because `set_times` opens the file, which for a named pipe would wait.
        let path: PathBuf = if follows_link(path, lookup)? { dir.canonicalize(path)? } else { path.to_owned() };
        Ok(dir.set_symlink_times(path, accessed, modified)?)
    }
}
