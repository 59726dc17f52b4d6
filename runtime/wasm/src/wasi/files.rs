//! The `fd_*` functions.

use std::fs::{File, FileTimes};
use std::io::{self, IoSlice, IsTerminal, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::time::{Duration, SystemTime};

use cap_std::fs::{Metadata, MetadataExt};

use super::descriptors::{DIRECTORY, Descriptor, Folder, OpenFile, file_status, file_type, flags, rights};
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

/// Decodes the arguments of the two `filestat_set_times` functions.
pub(super) fn file_times(accessed: u64, modified: u64, which: u64) -> Outcome<FileTimes> {
    let time = |nanos, which| match which & 3 {
        0 => Ok(None),
        1 => Ok(Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos))),
        2 => Ok(Some(SystemTime::now())),
        _ => Err(Errno::INVAL),
    };
    let times = time(accessed, which)?.map_or(FileTimes::new(), |t| FileTimes::new().set_accessed(t));
    Ok(time(modified, which >> 2)?.map_or(times, |t| times.set_modified(t)))
}

impl Folder {
    fn reopen(&self) -> io::Result<File> {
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
    fn for_changing(&self) -> Outcome<&File> {
        if self.mutable { Ok(&self.file) } else { Err(Errno::ROFS) }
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
            Descriptor::Folder(_) => return Err(Errno::ISDIR),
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
                if open.flags & flags::APPEND != 0 && open.regular {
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
        let file = &self.descriptors.file(fd, rights::READ)?.file;
        let buffers = guest.buffers(iovecs, count)?;
        let total = transfer(&buffers, |buffer, done| file.read_at(&mut guest.0[buffer], offset.saturating_add(done)))?;
        guest.put_size(result, total)
    }

    pub(super) fn fd_pwrite(&mut self, guest: &mut Guest, [fd, iovecs, count, offset, result]: [u64; 5]) -> Outcome {
        let file = &self.descriptors.file(fd, rights::WRITE)?.file;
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
        guest.put_words(result, [self.descriptors.file(fd, 0)?.file.seek(target)?])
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
            Descriptor::File(open) => Ok(open.file.sync_all()?),
            Descriptor::Folder(folder) => Ok(folder.reopen()?.sync_all()?),
            Descriptor::Reader(_) | Descriptor::Writer(_) => Err(Errno::INVAL),
        }
    }

    pub(super) fn fd_datasync(&mut self, guest: &mut Guest, [fd]: [u64; 1]) -> Outcome {
        self.fd_sync(guest, [fd])
    }

    pub(super) fn fd_advise(&mut self, _: &mut Guest, [fd, _offset, _len, _advice]: [u64; 4]) -> Outcome {
        self.descriptors.file(fd, 0).map(drop)
    }

    pub(super) fn fd_allocate(&mut self, _: &mut Guest, [fd, offset, len]: [u64; 3]) -> Outcome {
        let file = self.descriptors.file(fd, rights::WRITE)?.for_changing()?;
        let end = offset.checked_add(len).ok_or(Errno::INVAL)?;
        if end > file.metadata()?.len() {
            file.set_len(end)?;
        }
        Ok(())
    }

    pub(super) fn fd_fdstat_get(&mut self, guest: &mut Guest, [fd, result]: [u64; 2]) -> Outcome {
        let status = match self.descriptors.get(fd)? {
            Descriptor::Reader(_) => [0, rights::READ, 0],
            Descriptor::Writer(_) => [0, rights::WRITE, 0],
            Descriptor::File(open) => {
                // `isatty` asks for a character device that cannot seek.
                let withheld = if open.file.is_terminal() { rights::SEEK_AND_TELL } else { 0 };
                let ty = file_type(Metadata::from_file(&open.file)?.file_type());
                [ty | open.flags << 16, open.rights & !withheld, 0]
            }
            Descriptor::Folder(_) => [DIRECTORY, rights::ALL, rights::ALL],
        };
        guest.put_words(result, status)
    }

    pub(super) fn fd_fdstat_set_flags(&mut self, _: &mut Guest, [fd, wanted]: [u64; 2]) -> Outcome {
        if let Descriptor::File(open) = self.descriptors.get(fd)? {
            if (open.flags ^ wanted) & flags::ANY_SYNC != 0 {
                return Err(Errno::NOTSUP);
            }
            open.flags = wanted & 0xFFFF;
        }
        Ok(())
    }

    pub(super) fn fd_fdstat_set_rights(&mut self, _: &mut Guest, [fd, _base, _inheriting]: [u64; 3]) -> Outcome {
        self.descriptors.get(fd).and(Err(Errno::NOTSUP))
    }

    pub(super) fn fd_filestat_get(&mut self, guest: &mut Guest, [fd, result]: [u64; 2]) -> Outcome {
        let status = match self.descriptors.get(fd)? {
            Descriptor::File(open) => file_status(&Metadata::from_file(&open.file)?),
            Descriptor::Folder(folder) => file_status(&folder.dir.dir_metadata()?),
            Descriptor::Reader(_) | Descriptor::Writer(_) => [0; 8],
        };
        guest.put_words(result, status)
    }

    pub(super) fn fd_filestat_set_size(&mut self, _: &mut Guest, [fd, size]: [u64; 2]) -> Outcome {
        Ok(self.descriptors.file(fd, rights::WRITE)?.for_changing()?.set_len(size)?)
    }

    pub(super) fn fd_filestat_set_times(
        &mut self,
        _: &mut Guest,
        [fd, accessed, modified, which]: [u64; 4],
    ) -> Outcome {
        let times = file_times(accessed, modified, which)?;
        match self.descriptors.get(fd)? {
            Descriptor::File(open) => Ok(open.for_changing()?.set_times(times)?),
            Descriptor::Folder(folder) if folder.writable => Ok(folder.reopen()?.set_times(times)?),
            _ => Err(Errno::ROFS),
        }
    }

    fn granted_name(&self, fd: u64) -> Outcome<&str> {
        self.descriptors.folder(fd).ok().and_then(|folder| folder.granted_as.as_deref()).ok_or(Errno::BADF)
    }

    pub(super) fn fd_prestat_get(&mut self, guest: &mut Guest, [fd, result]: [u64; 2]) -> Outcome {
        guest.put_words(result, [(self.granted_name(fd)?.len() as u64) << 32])
    }

    pub(super) fn fd_prestat_dir_name(&mut self, guest: &mut Guest, [fd, buffer, len]: [u64; 3]) -> Outcome {
        let name = self.granted_name(fd)?;
        if name.len() as u64 > len { Err(Errno::NAMETOOLONG) } else { guest.put(buffer, name.as_bytes()) }
    }

    pub(super) fn fd_readdir(&mut self, guest: &mut Guest, [fd, buffer, len, cookie, result]: [u64; 5]) -> Outcome {
        let Descriptor::Folder(folder) = self.descriptors.get(fd)? else { return Err(Errno::NOTDIR) };
        if cookie == 0 || folder.listing.is_empty() {
            folder.list()?;
        }
        let records = folder.listing.iter().skip(cookie as usize).flatten();
        let filled = guest.bytes_mut(buffer, len)?.iter_mut().zip(records).map(|(to, from)| *to = *from).count();
        guest.put_size(result, filled)
    }
}
