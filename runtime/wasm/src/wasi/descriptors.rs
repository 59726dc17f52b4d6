//! The table of open files and folders.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;

use cap_std::fs::{Dir, FileType, FileTypeExt, Metadata, MetadataExt};

use super::errno::{Errno, Outcome};
use super::watch::Watch;

/// The `rights`. Only reading and writing are enforced, but C libraries derive the access mode and `isatty` from them,
/// and ask only for rights that the folder passes on.
pub(super) mod rights {
    pub const READ: u64 = 1 << 1;
    pub const SEEK: u64 = 1 << 2;
    pub const TELL: u64 = 1 << 5;
    pub const WRITE: u64 = 1 << 6;
    pub const LIST: u64 = 1 << 14;
    const SET_SIZE: u64 = 1 << 19 | 1 << 22;
    pub const ALL: u64 = (1 << 30) - 1;

    /// Every right to do with paths, listing and status.
    pub const GRANTED_FOLDER: u64 = ((1 << 27) - (1 << 9)) & !SET_SIZE;
    /// All but the rights to sockets and to a function that preview 1 lacks.
    pub const UNDER_GRANTED_FOLDER: u64 = ((1 << 28) - 1) & !(1 << 19);
    pub const OPENED_FOLDER: u64 = ALL & !(SEEK | WRITE | SET_SIZE);

    /// C takes the right to list, too, to mean that a file is open for reading.
    pub fn of_file(reads: bool, writes: bool) -> u64 {
        ALL & !(if reads { 0 } else { READ | LIST } | if writes { 0 } else { WRITE })
    }
}

/// The `fdflags`.
pub(super) mod flags {
    pub const APPEND: u64 = 1;
    pub const NONBLOCK: u64 = 1 << 2;
    pub const ANY_SYNC: u64 = 1 << 1 | 1 << 3 | 1 << 4;
    pub const ALL: u64 = APPEND | NONBLOCK | ANY_SYNC;
}

/// A set of flags, which must hold none but the `known` ones.
pub(super) fn only(known: u64, set: u64) -> Outcome<u64> {
    if set & !known == 0 { Ok(set) } else { Err(Errno::INVAL) }
}

pub(super) enum Descriptor {
    Reader(Box<dyn Read>),
    Writer(Box<dyn Write>),
    File(OpenFile),
    Folder(Folder),
}

impl Descriptor {
    pub fn rights(&self) -> u64 {
        match self {
            Descriptor::Reader(_) => rights::READ,
            Descriptor::Writer(_) => rights::WRITE,
            Descriptor::File(open) => open.rights,
            Descriptor::Folder(Folder { granted_as: Some(_), .. }) => rights::GRANTED_FOLDER,
            Descriptor::Folder(_) => rights::OPENED_FOLDER,
        }
    }

    pub fn may(&self, needed: u64) -> bool {
        self.rights() & needed == needed
    }
}

pub(super) struct OpenFile {
    pub file: File,
    pub rights: u64,
    /// Kept here and never set on the host's descriptor, which a standard stream shares with other processes.
    pub flags: u64,
    pub regular: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    StandardStream,
    ReadOnlyFolder,
    WritableFolder,
}

impl OpenFile {
    /// A standard stream of this process. It can seek only if it was redirected to a file.
    pub fn inherit(stream: impl AsFd, access: u64) -> io::Result<Descriptor> {
        let file = File::from(stream.as_fd().try_clone_to_owned()?);
        let regular: bool = file.metadata()?.is_file();
        let rights: u64 = if regular { access | rights::SEEK | rights::TELL } else { access };
        Ok(Descriptor::File(OpenFile { file, rights, flags: 0, regular, origin: Origin::StandardStream }))
    }

    /// Whether this is a standard stream with no file behind it, of which nothing is told but whether it is a terminal.
    pub fn is_stream(&self) -> bool {
        self.origin == Origin::StandardStream && !self.regular
    }
}

/// A folder, and the authority over what lies under it. cap-std refuses every path that leads elsewhere.
pub(super) struct Folder {
    pub dir: Dir,
    pub writable: bool,
    /// The program's name for a folder that was granted to it.
    pub granted_as: Option<String>,
    /// The `dirent` records of the listing in progress, so that deleting while listing skips nothing.
    pub listing: Vec<Vec<u8>>,
    pub watch: Option<Watch>,
}

impl Folder {
    /// The handle with which to look `path` up.
    pub fn for_reading(&self, path: &Path) -> &Dir {
        if let Some(watch) = &self.watch {
            watch.lookup(&self.dir, path);
        }
        &self.dir
    }

    /// The handle with which to change `path`.
    pub fn for_writing(&self, path: &Path) -> Outcome<&Dir> {
        if self.writable { Ok(self.for_reading(path)) } else { Err(Errno::ROFS) }
    }
}

#[derive(Default)]
pub(super) struct Descriptors(Vec<Option<Descriptor>>);

impl Descriptors {
    /// Gives the descriptor the lowest free number.
    pub fn insert(&mut self, descriptor: Descriptor) -> usize {
        let number = self.0.iter().position(Option::is_none).unwrap_or_else(|| {
            self.0.push(None);
            self.0.len() - 1
        });
        self.0[number] = Some(descriptor);
        number
    }

    pub fn remove(&mut self, number: u64) -> Outcome<Descriptor> {
        self.0.get_mut(number as usize).and_then(Option::take).ok_or(Errno::BADF)
    }

    pub fn peek(&self, number: u64) -> Outcome<&Descriptor> {
        self.0.get(number as usize).and_then(Option::as_ref).ok_or(Errno::BADF)
    }

    pub fn get(&mut self, number: u64) -> Outcome<&mut Descriptor> {
        self.0.get_mut(number as usize).and_then(Option::as_mut).ok_or(Errno::BADF)
    }

    /// An open file, as opposed to a folder or a stream.
    pub fn file(&mut self, number: u64) -> Outcome<&mut OpenFile> {
        match self.get(number)? {
            Descriptor::File(open) if !open.is_stream() => Ok(open),
            _ => Err(Errno::BADF),
        }
    }

    /// An open file that has positions, and all the `needed` rights.
    pub fn seekable(&mut self, number: u64, needed: u64) -> Outcome<&mut OpenFile> {
        match self.get(number)? {
            Descriptor::Folder(_) => Err(Errno::BADF),
            other if !other.may(needed) => Err(Errno::BADF),
            Descriptor::File(open) if !open.is_stream() => Ok(open),
            _ => Err(Errno::SPIPE),
        }
    }

    pub fn folder(&self, number: u64) -> Outcome<&Folder> {
        match self.0.get(number as usize) {
            Some(Some(Descriptor::Folder(folder))) => Ok(folder),
            _ => Err(Errno::BADF),
        }
    }
}

pub(super) const CHARACTER_DEVICE: u64 = 2;
pub(super) const DIRECTORY: u64 = 3;

/// WASI's `filetype`. It has none for a pipe, which is "unknown".
pub(super) fn file_type(ty: FileType) -> u64 {
    let kinds = [
        (ty.is_block_device(), 1),
        (ty.is_char_device(), CHARACTER_DEVICE),
        (ty.is_dir(), DIRECTORY),
        (ty.is_file(), 4),
        (ty.is_symlink(), 7),
    ];
    kinds.into_iter().find_map(|(is, number)| is.then_some(number)).unwrap_or(0)
}

/// WASI's `filestat`.
pub(super) fn file_status(m: &Metadata) -> [u64; 8] {
    let time =
        |seconds: i64, nanos: i64| (seconds.max(0) as u64).saturating_mul(1_000_000_000).saturating_add(nanos as u64);
    let (accessed, modified) = (time(m.atime(), m.atime_nsec()), time(m.mtime(), m.mtime_nsec()));
    [
        m.dev(),
        m.ino(),
        file_type(m.file_type()),
        m.nlink(),
        m.len(),
        accessed,
        modified,
        time(m.ctime(), m.ctime_nsec()),
    ]
}
