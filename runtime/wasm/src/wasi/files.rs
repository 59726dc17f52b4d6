//! The `fd_*` functions. Where POSIX and Wasmtime refuse a call with different errors, the error is Wasmtime's.

use std::fs::File;
use std::io::{self, IoSlice, IsTerminal, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;

use cap_std::fs::{Metadata, MetadataExt};

use super::descriptors::{
    CHARACTER_DEVICE, DIRECTORY, Descriptor, Folder, OpenFile, Origin, file_status, file_type, flags, only, rights,
};
use super::errno::{Errno, Outcome};
use super::guest::Guest;
use super::{Process, poll};

/// Fills or drains buffers in turn until one transfer falls short. An error after some progress is left for the
/// next call to find.
fn transfer(buffers: &[Range<usize>], mut step: impl FnMut(Range<usize>, u64) -> io::Result<usize>) -> Outcome<usize> {
    let mut total = 0;
    for buffer in buffers {
        let count = match step(buffer.clone(), total as u64) {
            Err(_) if total > 0 => break,
            result => result?,
        };
        total += count;
        if count < buffer.len() {
            break;
        }
    }
    Ok(total)
}

impl Folder {
    pub(super) fn reopen(&self) -> io::Result<File> {
        Ok(self.dir.open(".")?.into_std())
    }

    fn list(&mut self) -> io::Result<()> {
        if let Some(watch) = &self.watch {
            watch.listing();
        }
        let own = self.dir.dir_metadata()?.ino();
        let mut entries = vec![(".".into(), own, DIRECTORY), ("..".into(), own, DIRECTORY)];
        for entry in self.dir.entries()? {
            let entry = entry?;
            match entry.metadata() {
                Ok(metadata) => entries.push((entry.file_name(), metadata.ino(), file_type(metadata.file_type()))),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        // Sorted, so that a program does the same work on every file system.
        entries[2..].sort();
        let records = entries.iter().zip(1..).map(|((name, inode, ty), next)| {
            [[next, *inode, name.len() as u64 | ty << 32].map(u64::to_le_bytes).as_flattened(), name.as_bytes()]
                .concat()
        });
        self.listing = records.collect();
        Ok(())
    }
}

impl OpenFile {
    /// The file, if its size and times may be changed.
    pub(super) fn for_changing(&self) -> Outcome<&File> {
        match self.origin {
            Origin::WritableFolder => Ok(&self.file),
            Origin::ReadOnlyFolder => Err(Errno::ROFS),
            Origin::StandardStream => Err(Errno::BADF),
        }
    }

    fn appends(&self) -> bool {
        self.flags & flags::APPEND != 0 && self.regular
    }
}

impl Descriptor {
    fn status(&self) -> Outcome<[u64; 8]> {
        Ok(match self {
            Descriptor::File(open) if !open.is_stream() => file_status(&Metadata::from_file(&open.file)?),
            Descriptor::File(open) if open.file.is_terminal() => [0, 0, CHARACTER_DEVICE, 0, 0, 0, 0, 0],
            Descriptor::Folder(folder) => file_status(&folder.dir.dir_metadata()?),
            Descriptor::File(_) | Descriptor::Reader(_) | Descriptor::Writer(_) => [0; 8],
        })
    }
}

impl Process {
    pub(super) fn fd_read(&mut self, guest: &mut Guest, [fd, iovecs, count, result]: [u64; 4]) -> Outcome {
        let mut buffers = guest.buffers(iovecs, count)?;
        let (source, may_block): (&mut dyn Read, _) = match self.descriptors.get(fd)? {
            Descriptor::Reader(reader) => (reader, true),
            Descriptor::File(open) if open.rights & rights::READ != 0 => {
                if open.flags & flags::NONBLOCK != 0 && !open.regular && !poll::has_input(&open.file)? {
                    return Err(Errno::AGAIN);
                }
                (&mut open.file, !open.regular)
            }
            _ => return Err(Errno::BADF),
        };
        if may_block {
            // A second read could wait for input although the first has something to return.
            buffers.truncate(1);
        }
        let total = transfer(&buffers, |buffer, _| source.read(&mut guest.0[buffer]))?;
        guest.put_size(result, total)
    }

    pub(super) fn fd_write(&mut self, guest: &mut Guest, [fd, iovecs, count, result]: [u64; 4]) -> Outcome {
        let buffers = guest.buffers(iovecs, count)?;
        let total = match self.descriptors.get(fd)? {
            Descriptor::Writer(writer) => {
                let total = transfer(&buffers, |buffer, _| writer.write(&guest.0[buffer]))?;
                writer.flush()?;
                total
            }
            Descriptor::File(open) if open.rights & rights::WRITE != 0 => {
                if open.appends() {
                    open.file.seek(SeekFrom::End(0))?;
                }
                let slices: Vec<_> = buffers.into_iter().map(|buffer| IoSlice::new(&guest.0[buffer])).collect();
                open.file.write_vectored(&slices)?
            }
            _ => return Err(Errno::BADF),
        };
        guest.put_size(result, total)
    }

    pub(super) fn fd_pread(&mut self, guest: &mut Guest, [fd, iovecs, count, offset, result]: [u64; 5]) -> Outcome {
        let file = &self.descriptors.seekable(fd, rights::READ)?.file;
        let buffers = guest.buffers(iovecs, count)?;
        let total = transfer(&buffers, |buffer, done| file.read_at(&mut guest.0[buffer], offset.saturating_add(done)))?;
        guest.put_size(result, total)
    }

    pub(super) fn fd_pwrite(&mut self, guest: &mut Guest, [fd, iovecs, count, offset, result]: [u64; 5]) -> Outcome {
        let open: &OpenFile = self.descriptors.seekable(fd, rights::WRITE)?;
        let file: &File = &open.file;
        // Appending overrules the offset, as on Linux.
        let offset: u64 = if open.appends() { file.metadata()?.len() } else { offset };
        let buffers = guest.buffers(iovecs, count)?;
        let total = transfer(&buffers, |buffer, done| file.write_at(&guest.0[buffer], offset.saturating_add(done)))?;
        guest.put_size(result, total)
    }

    pub(super) fn fd_seek(&mut self, guest: &mut Guest, [fd, offset, whence, result]: [u64; 4]) -> Outcome {
        let target = match whence {
            0 => SeekFrom::Start(offset),
            1 => SeekFrom::Current(offset as i64),
            2 => SeekFrom::End(offset as i64),
            _ => return Err(Errno::INVAL),
        };
        guest.put_words(result, [self.descriptors.seekable(fd, 0)?.file.seek(target)?])
    }

    pub(super) fn fd_tell(&mut self, guest: &mut Guest, [fd, result]: [u64; 2]) -> Outcome {
        self.fd_seek(guest, [fd, 0, 1, result])
    }

    pub(super) fn fd_close(&mut self, _: &mut Guest, [fd]: [u64; 1]) -> Outcome {
        self.descriptors.remove(fd).map(drop)
    }

    pub(super) fn fd_renumber(&mut self, _: &mut Guest, [from, to]: [u64; 2]) -> Outcome {
        self.descriptors.get(to)?;
        if from != to {
            *self.descriptors.get(to)? = self.descriptors.remove(from)?;
        }
        Ok(())
    }

    pub(super) fn fd_sync(&mut self, _: &mut Guest, [fd]: [u64; 1]) -> Outcome {
        match self.descriptors.get(fd)? {
            Descriptor::Folder(folder) => Ok(folder.reopen()?.sync_all()?),
            _ => Ok(self.descriptors.file(fd)?.file.sync_all()?),
        }
    }

    pub(super) fn fd_datasync(&mut self, guest: &mut Guest, [fd]: [u64; 1]) -> Outcome {
        self.fd_sync(guest, [fd])
    }

    pub(super) fn fd_advise(&mut self, _: &mut Guest, [fd, _offset, _len, advice]: [u64; 4]) -> Outcome {
        const LAST_ADVICE: u64 = 5;
        self.descriptors.file(fd)?;
        if advice > LAST_ADVICE { Err(Errno::INVAL) } else { Ok(()) }
    }

    pub(super) fn fd_allocate(&mut self, _: &mut Guest, [fd, offset, len]: [u64; 3]) -> Outcome {
        let open: &OpenFile = self.descriptors.file(fd)?;
        let file: &File = if open.rights & rights::WRITE == 0 { Err(Errno::BADF) } else { open.for_changing() }?;
        let end = offset.checked_add(len).ok_or(Errno::INVAL)?;
        if end > file.metadata()?.len() {
            file.set_len(end)?;
        }
        Ok(())
    }

    pub(super) fn fd_fdstat_get(&mut self, guest: &mut Guest, [fd, result]: [u64; 2]) -> Outcome {
        let descriptor: &Descriptor = self.descriptors.get(fd)?;
        let [_, _, ty, ..] = descriptor.status()?;
        let own: u64 = descriptor.rights();
        let status: [u64; 3] = match descriptor {
            Descriptor::Reader(_) | Descriptor::Writer(_) => [ty, own, own],
            Descriptor::File(open) => {
                // `isatty` asks for a character device that cannot seek.
                let terminal: bool = ty == CHARACTER_DEVICE && open.file.is_terminal();
                let own: u64 = if terminal { own & !(rights::SEEK | rights::TELL) } else { own };
                [ty | open.flags << 16, own, own]
            }
            Descriptor::Folder(Folder { granted_as: Some(_), .. }) => [ty, own, rights::UNDER_GRANTED_FOLDER],
            // Unless it passes on the right to write, C's `openat` quietly opens a file only for reading.
            Descriptor::Folder(_) => [ty, own, own | rights::WRITE],
        };
        guest.put_words(result, status)
    }

    pub(super) fn fd_fdstat_set_flags(&mut self, _: &mut Guest, [fd, wanted]: [u64; 2]) -> Outcome {
        match self.descriptors.get(fd)? {
            Descriptor::File(open) => {
                // Whether writes are synchronous is settled when a file is opened.
                let settled: u64 = open.flags & flags::ANY_SYNC;
                open.flags = only(flags::APPEND | flags::NONBLOCK | settled, wanted)? | settled;
                Ok(())
            }
            Descriptor::Reader(_) | Descriptor::Writer(_) => only(flags::APPEND | flags::NONBLOCK, wanted).map(drop),
            Descriptor::Folder(_) => Err(Errno::BADF),
        }
    }

    pub(super) fn fd_fdstat_set_rights(&mut self, _: &mut Guest, [fd, _base, _inheriting]: [u64; 3]) -> Outcome {
        self.descriptors.get(fd).and(Err(Errno::NOTSUP))
    }

    pub(super) fn fd_filestat_get(&mut self, guest: &mut Guest, [fd, result]: [u64; 2]) -> Outcome {
        guest.put_words(result, self.descriptors.get(fd)?.status()?)
    }

    pub(super) fn fd_filestat_set_size(&mut self, _: &mut Guest, [fd, size]: [u64; 2]) -> Outcome {
        let open: &OpenFile = self.descriptors.file(fd)?;
        let file: &File = open.for_changing()?;
        if open.rights & rights::WRITE == 0 { Err(Errno::INVAL) } else { Ok(file.set_len(size)?) }
    }

    fn granted_name(&self, fd: u64) -> Outcome<&str> {
        self.descriptors.folder(fd).ok().and_then(|folder| folder.granted_as.as_deref()).ok_or(Errno::BADF)
    }

    pub(super) fn fd_prestat_get(&mut self, guest: &mut Guest, [fd, result]: [u64; 2]) -> Outcome {
        guest.put_words(result, [(self.granted_name(fd)?.len() as u64) << 32])
    }

    pub(super) fn fd_prestat_dir_name(&mut self, guest: &mut Guest, [fd, buffer, len]: [u64; 3]) -> Outcome {
        self.descriptors.get(fd)?;
        let name: &str = self.granted_name(fd).or(Err(Errno::NOTDIR))?;
        if name.len() as u64 > len { Err(Errno::NAMETOOLONG) } else { guest.put(buffer, name.as_bytes()) }
    }

    pub(super) fn fd_readdir(&mut self, guest: &mut Guest, [fd, buffer, len, cookie, result]: [u64; 5]) -> Outcome {
        let Descriptor::Folder(folder) = self.descriptors.get(fd)? else { return Err(Errno::BADF) };
        if cookie == 0 || folder.listing.is_empty() {
            folder.list()?;
        }
        let records = folder.listing.iter().skip(cookie as usize).flatten();
        let filled = guest.bytes_mut(buffer, len)?.iter_mut().zip(records).map(|(to, from)| *to = *from).count();
        guest.put_size(result, filled)
    }
}
