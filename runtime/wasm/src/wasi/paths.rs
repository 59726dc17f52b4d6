//! The `path_*` functions. Every path is resolved by cap-std, beneath a folder that the program holds.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

use super::Process;
use super::descriptors::{Descriptor, Folder, OpenFile, file_status, flags, rights};
use super::errno::{Errno, Outcome};
use super::files::file_times;
use super::guest::Guest;

/// The one `lookupflags` bit.
const FOLLOW_LINK: u64 = 1;

/// The `oflags`.
const CREATE: u64 = 1;
const ONLY_DIRECTORY: u64 = 1 << 1;
const EXCLUSIVE: u64 = 1 << 2;
const TRUNCATE: u64 = 1 << 3;

fn stops_at_link(dir: &Dir, path: &Path, lookup: u64) -> bool {
    lookup & FOLLOW_LINK == 0 && dir.symlink_metadata(path).is_ok_and(|metadata| metadata.is_symlink())
}

impl Process {
    fn readable<'a>(&self, guest: &'a Guest, [fd, path, len]: [u64; 3]) -> Outcome<(&Dir, &'a Path)> {
        let (folder, path) = (self.descriptors.folder(fd)?, guest.path(path, len)?);
        Ok((folder.for_reading(path), path))
    }

    fn writable<'a>(&self, guest: &'a Guest, [fd, path, len]: [u64; 3]) -> Outcome<(&Dir, &'a Path)> {
        let (folder, path) = (self.descriptors.folder(fd)?, guest.path(path, len)?);
        Ok((folder.for_writing(path)?, path))
    }

    pub(super) fn path_open(&mut self, guest: &mut Guest, arguments: [u64; 9]) -> Outcome {
        let [fd, lookup, path, len, how, wanted, _inheriting, fd_flags, result] = arguments;
        let (folder, path) = (self.descriptors.folder(fd)?, guest.path(path, len)?);
        guest.bytes(result, 4)?;
        let exclusive = how & (CREATE | EXCLUSIVE) == CREATE | EXCLUSIVE;
        if how & ONLY_DIRECTORY != 0 && how & (CREATE | TRUNCATE) != 0 {
            return Err(Errno::INVAL);
        }
        let writes = how & ONLY_DIRECTORY == 0 && (wanted & rights::WRITE != 0 || how & (CREATE | TRUNCATE) != 0);
        let dir = if writes { folder.for_writing(path)? } else { folder.for_reading(path) };
        if !exclusive && stops_at_link(dir, path, lookup) {
            return Err(Errno::LOOP);
        }
        let host_flags = if how & ONLY_DIRECTORY != 0 { libc::O_DIRECTORY } else { 0 }
            | if fd_flags & flags::ANY_SYNC != 0 { libc::O_SYNC } else { 0 };
        let mut options = OpenOptions::new();
        options.read(wanted & rights::READ != 0 || !writes).write(writes).custom_flags(host_flags);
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
            let rights = rights::ALL & (wanted | !(rights::READ | rights::WRITE));
            let (flags, regular) = (fd_flags & 0xFFFF, metadata.is_file());
            Descriptor::File(OpenFile { file, rights, flags, regular, mutable: writable })
        };
        guest.put_size(result, self.descriptors.insert(descriptor))
    }

    pub(super) fn path_filestat_get(
        &mut self,
        guest: &mut Guest,
        [fd, lookup, path, len, result]: [u64; 5],
    ) -> Outcome {
        let (dir, path) = self.readable(guest, [fd, path, len])?;
        let metadata = if lookup & FOLLOW_LINK != 0 { dir.metadata(path) } else { dir.symlink_metadata(path) };
        guest.put_words(result, file_status(&metadata?))
    }

    pub(super) fn path_filestat_set_times(&mut self, guest: &mut Guest, arguments: [u64; 7]) -> Outcome {
        let [fd, lookup, path, len, accessed, modified, which] = arguments;
        let (dir, path) = self.writable(guest, [fd, path, len])?;
        if stops_at_link(dir, path, lookup) {
            return Err(Errno::NOTSUP);
        }
        let file = dir.open_with(path, OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK))?;
        Ok(file.into_std().set_times(file_times(accessed, modified, which)?)?)
    }

    pub(super) fn path_create_directory(&mut self, guest: &mut Guest, place: [u64; 3]) -> Outcome {
        let (dir, path) = self.writable(guest, place)?;
        Ok(dir.create_dir(path)?)
    }

    pub(super) fn path_remove_directory(&mut self, guest: &mut Guest, place: [u64; 3]) -> Outcome {
        let (dir, path) = self.writable(guest, place)?;
        Ok(dir.remove_dir(path)?)
    }

    pub(super) fn path_unlink_file(&mut self, guest: &mut Guest, place: [u64; 3]) -> Outcome {
        let (dir, path) = self.writable(guest, place)?;
        Ok(dir.remove_file(path)?)
    }

    pub(super) fn path_rename(&mut self, guest: &mut Guest, arguments: [u64; 6]) -> Outcome {
        let [old_fd, old, old_len, new_fd, new, new_len] = arguments;
        let (source, old) = self.writable(guest, [old_fd, old, old_len])?;
        let (destination, new) = self.writable(guest, [new_fd, new, new_len])?;
        Ok(source.rename(old, destination, new)?)
    }

    pub(super) fn path_link(&mut self, guest: &mut Guest, arguments: [u64; 7]) -> Outcome {
        let [old_fd, lookup, old, old_len, new_fd, new, new_len] = arguments;
        // The source must be writable too, or a link would turn a read-only file into a writable one.
        let (source, old) = self.writable(guest, [old_fd, old, old_len])?;
        let (destination, new) = self.writable(guest, [new_fd, new, new_len])?;
        let old = if lookup & FOLLOW_LINK != 0 { source.canonicalize(old)? } else { old.to_owned() };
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
