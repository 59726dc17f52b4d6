//! The `path_*` functions. Every path is resolved by cap-std, beneath a folder that the program holds.
//!
//! A final slash says that the name before it is a folder. So a function that looks a path up follows a link there,
//! whatever its flags say, while one that removes or renames acts on the name itself and refuses a link.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

use super::Process;
use super::descriptors::{Descriptor, Folder, OpenFile, Origin, file_status, flags, only, rights};
use super::errno::{Errno, Outcome};
use super::guest::Guest;

/// The one `lookupflags` bit.
const FOLLOW_LINK: u64 = 1;

/// The `oflags`.
const CREATE: u64 = 1;
const ONLY_DIRECTORY: u64 = 1 << 1;
const EXCLUSIVE: u64 = 1 << 2;
const TRUNCATE: u64 = 1 << 3;

fn ends_with(path: &Path, end: &str) -> bool {
    path.as_os_str().as_bytes().ends_with(end.as_bytes())
}

/// Whether a link that `path` names stands for its target.
pub(super) fn follows_link(path: &Path, lookup: u64) -> Outcome<bool> {
    Ok(only(FOLLOW_LINK, lookup)? != 0 || ends_with(path, "/") || ends_with(path, "/."))
}

fn without_final_slashes(path: &Path) -> &Path {
    let bytes: &[u8] = path.as_os_str().as_bytes();
    let len: usize = bytes.iter().rposition(|&byte| byte != b'/').map_or(bytes.len(), |last| last + 1);
    Path::new(OsStr::from_bytes(&bytes[..len]))
}

impl Process {
    fn readable<'a>(&self, guest: &'a Guest, [fd, path, len]: [u64; 3]) -> Outcome<(&Dir, &'a Path)> {
        let (folder, path) = (self.descriptors.folder(fd)?, guest.path(path, len)?);
        Ok((folder.for_reading(path), path))
    }

    pub(super) fn writable<'a>(&self, guest: &'a Guest, [fd, path, len]: [u64; 3]) -> Outcome<(&Dir, &'a Path)> {
        let (folder, path) = (self.descriptors.folder(fd)?, guest.path(path, len)?);
        Ok((folder.for_writing(path)?, path))
    }

    pub(super) fn path_open(&mut self, guest: &mut Guest, arguments: [u64; 9]) -> Outcome {
        let [fd, lookup, path, len, how, wanted, _inheriting, fd_flags, result] = arguments;
        if self.descriptors.file(fd).is_ok() {
            return Err(Errno::NOTDIR);
        }
        let (folder, path) = (self.descriptors.folder(fd)?, guest.path(path, len)?);
        guest.bytes(result, 4)?;
        let how: u64 = only(CREATE | ONLY_DIRECTORY | EXCLUSIVE | TRUNCATE, how)?;
        let fd_flags: u64 = only(flags::ALL, fd_flags)?;
        let (follows, changes) = (follows_link(path, lookup)?, how & (CREATE | TRUNCATE) != 0);
        if how & ONLY_DIRECTORY != 0 && changes {
            return Err(Errno::INVAL);
        }
        // A program that asks for neither right gets whatever its flags call for.
        let (reads, writes) = match (wanted & rights::READ != 0, wanted & rights::WRITE != 0) {
            (false, false) => (true, changes),
            asked => asked,
        };
        let dir: &Dir = if writes || changes { folder.for_writing(path)? } else { folder.for_reading(path) };
        let exclusive: bool = how & (CREATE | EXCLUSIVE) == CREATE | EXCLUSIVE;
        if !follows && !exclusive && dir.symlink_metadata(path).is_ok_and(|metadata| metadata.is_symlink()) {
            return Err(Errno::LOOP);
        }
        let host_flags = if how & ONLY_DIRECTORY != 0 { libc::O_DIRECTORY } else { 0 }
            | if fd_flags & flags::ANY_SYNC != 0 { libc::O_SYNC } else { 0 };
        let mut options = OpenOptions::new();
        options.read(reads).write(writes || changes).custom_flags(host_flags);
        options.create(how & CREATE != 0).create_new(exclusive).truncate(how & TRUNCATE != 0);

        let file = dir.open_with(path, &options)?.into_std();
        let (metadata, writable) = (file.metadata()?, folder.writable);
        let descriptor = if metadata.is_dir() {
            Descriptor::Folder(Folder {
                dir: Dir::from_std_file(file),
                writable,
                granted_as: None,
                listing: Vec::new(),
                watch: folder.watch.as_ref().map(|watch| watch.beneath(path)),
            })
        } else {
            Descriptor::File(OpenFile {
                file,
                rights: rights::of_file(reads, writes),
                flags: fd_flags,
                regular: metadata.is_file(),
                origin: if writable { Origin::WritableFolder } else { Origin::ReadOnlyFolder },
            })
        };
        guest.put_size(result, self.descriptors.insert(descriptor))
    }

    pub(super) fn path_filestat_get(
        &mut self,
        guest: &mut Guest,
        [fd, lookup, path, len, result]: [u64; 5],
    ) -> Outcome {
        let (dir, path) = self.readable(guest, [fd, path, len])?;
        let metadata = if follows_link(path, lookup)? { dir.metadata(path) } else { dir.symlink_metadata(path) };
        guest.put_words(result, file_status(&metadata?))
    }

    pub(super) fn path_create_directory(&mut self, guest: &mut Guest, place: [u64; 3]) -> Outcome {
        let (dir, path) = self.writable(guest, place)?;
        Ok(dir.create_dir(path)?)
    }

    pub(super) fn path_remove_directory(&mut self, guest: &mut Guest, place: [u64; 3]) -> Outcome {
        let (dir, path) = self.writable(guest, place)?;
        Ok(dir.remove_dir(without_final_slashes(path))?)
    }

    pub(super) fn path_unlink_file(&mut self, guest: &mut Guest, place: [u64; 3]) -> Outcome {
        let (dir, path) = self.writable(guest, place)?;
        Ok(dir.remove_file(path)?)
    }

    pub(super) fn path_rename(&mut self, guest: &mut Guest, arguments: [u64; 6]) -> Outcome {
        let [old_fd, old, old_len, new_fd, new, new_len] = arguments;
        let (source, old) = self.writable(guest, [old_fd, old, old_len])?;
        let (destination, new) = self.writable(guest, [new_fd, new, new_len])?;
        // A slash after either name asks that the old one be a folder, but cap-std passes on only the old name's.
        let mut old: OsString = old.into();
        if ends_with(new, "/") && !old.is_empty() {
            old.push("/");
        }
        Ok(source.rename(old, destination, new)?)
    }

    pub(super) fn path_link(&mut self, guest: &mut Guest, arguments: [u64; 7]) -> Outcome {
        let [old_fd, lookup, old, old_len, new_fd, new, new_len] = arguments;
        // The source must be writable too, or a link would turn a read-only file into a writable one.
        let (source, old) = self.writable(guest, [old_fd, old, old_len])?;
        let (destination, new) = self.writable(guest, [new_fd, new, new_len])?;
        let old: PathBuf = if follows_link(old, lookup)? { source.canonicalize(old)? } else { old.to_owned() };
        Ok(source.hard_link(old, destination, new)?)
    }

    pub(super) fn path_symlink(&mut self, guest: &mut Guest, [target, target_len, fd, path, len]: [u64; 5]) -> Outcome {
        let (dir, path) = self.writable(guest, [fd, path, len])?;
        Ok(dir.symlink(guest.path(target, target_len)?, path)?)
    }

    pub(super) fn path_readlink(&mut self, guest: &mut Guest, arguments: [u64; 6]) -> Outcome {
        let [fd, path, len, buffer, capacity, result] = arguments;
        let (dir, path) = self.readable(guest, [fd, path, len])?;
        let target = dir.read_link_contents(path)?;
        let target = target.as_os_str().as_bytes();
        let fitting = &target[..target.len().min(capacity as usize)];
        guest.put(buffer, fitting)?;
        guest.put_size(result, fitting.len())
    }
}
