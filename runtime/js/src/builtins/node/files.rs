//! Reading under the granted folders. Every path is resolved by cap-std beneath one of them, so neither `..` nor a
//! symbolic link leads out.

use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, MetadataExt};
use rustix::io::Errno;

use crate::error::ErrorType;
use crate::objects::{Call, Key};
use crate::{Error, JsResult, Thrown, Value, Vm};

/// The size of the largest buffer.
pub(super) const MAX_BYTES: u64 = i32::MAX as u64;

/// A folder that a program may read, and the path by which it knows that besides the real one.
#[derive(Clone, Debug)]
pub struct Grant {
    pub host: PathBuf,
    pub guest: PathBuf,
}

struct Folder {
    dir: Dir,
    host: PathBuf,
    /// Its real path and its other one, both absolute.
    names: [PathBuf; 2],
}

pub(in crate::builtins) struct Files {
    /// Where relative paths start.
    pub(in crate::builtins) working_folder: PathBuf,
    folders: Vec<Folder>,
}

/// An absolute path without `..`, as if it had no links.
fn normalized(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut kept, part| {
        if part == Component::ParentDir {
            kept.pop();
        } else {
            kept.push(part);
        }
        kept
    })
}

/// Whether `error` is cap-std's refusal, and not the system's.
fn is_escape(error: &io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none()
}

impl Files {
    pub(in crate::builtins) fn new(working_folder: Option<PathBuf>, grants: Vec<Grant>) -> Result<Self, Error> {
        let working_folder: PathBuf =
            working_folder.or_else(|| std::env::current_dir().ok()).unwrap_or_else(|| "/".into());
        let open = |Grant { host, guest }: &Grant| {
            let (dir, real) = (Dir::open_ambient_dir(host, cap_std::ambient_authority())?, host.canonicalize()?);
            Ok(Folder { dir, host: std::path::absolute(host)?, names: [real, normalized(&working_folder.join(guest))] })
        };
        let folders = grants.iter().map(|grant| open(grant).map_err(|cause| Error::Folder(grant.host.clone(), cause)));
        Ok(Self { folders: folders.collect::<Result<_, _>>()?, working_folder })
    }

    /// Each granted folder that `path` starts in, innermost first, with the name that it is called by and the rest.
    fn candidates(&self, path: &Path) -> Vec<(&Folder, &Path, PathBuf)> {
        let names =
            self.folders.iter().flat_map(|folder| folder.names.iter().map(move |name| (folder, name.as_path())));
        let mut found: Vec<_> = names
            .filter_map(|(folder, name)| Some((folder, name, Path::new(".").join(path.strip_prefix(name).ok()?))))
            .collect();
        found.sort_by_key(|(.., rest)| rest.components().count());
        found
    }
}

impl Vm {
    /// Does `action` to the path that is the first argument. It gets a folder, its name, and the path from there.
    fn at_path<T>(
        &mut self,
        call: &Call,
        operation: &str,
        action: &dyn Fn(&Dir, &Path, &Path) -> io::Result<T>,
    ) -> JsResult<T> {
        let given: String = self.to_text(call.argument(0))?;
        let (files, mut result) = (&self.realm.files, Err(ErrorKind::PermissionDenied.into()));
        let path: PathBuf = files.working_folder.join(&given);
        // A path may come to a granted folder through `..` from one that is not.
        for (folder, name, mut rest) in files.candidates(&path).into_iter().chain(files.candidates(&normalized(&path)))
        {
            let mut consulted: PathBuf = folder.host.join(&rest).components().collect();
            if operation == "scandir" {
                consulted.push("");
            }
            self.realm.modules.consult(&consulted);
            if given.ends_with('/') {
                rest.push("");
            }
            result = if given.is_empty() { Err(Errno::NOENT.into()) } else { action(&folder.dir, name, &rest) };
            if !result.as_ref().is_err_and(is_escape) {
                break;
            }
        }
        result.map_err(|error| self.file_error(&error, operation, &given))
    }

    pub(super) fn file_error(&mut self, error: &io::Error, operation: &str, path: &str) -> Thrown {
        let (code, meaning): (&str, &str) = match (error.kind(), Errno::from_io_error(error)) {
            _ if is_escape(error) => ("EACCES", "not under a granted folder (see --dir)"),
            (ErrorKind::PermissionDenied, _) => ("EACCES", "permission denied"),
            (ErrorKind::NotFound, _) => ("ENOENT", "no such file or directory"),
            (ErrorKind::NotADirectory, _) => ("ENOTDIR", "not a directory"),
            (ErrorKind::IsADirectory, _) => ("EISDIR", "illegal operation on a directory"),
            (ErrorKind::FileTooLarge, _) => ("ERR_FS_FILE_TOO_LARGE", "larger than 2 GiB"),
            (ErrorKind::InvalidInput, _) => ("EINVAL", "invalid argument"),
            (_, Some(Errno::LOOP)) => ("ELOOP", "too many symbolic links encountered"),
            (_, Some(Errno::NAMETOOLONG)) => ("ENAMETOOLONG", "name too long"),
            _ => ("EIO", "i/o error"),
        };
        let object = self.new_error(ErrorType::Plain, &format!("{code}: {meaning}, {operation} '{path}'"));
        let members: [(&str, Value); 4] = [
            ("errno", Value::int(-error.raw_os_error().unwrap_or(Errno::ACCESS.raw_os_error()))),
            ("code", self.new_string(code)),
            ("syscall", self.new_string(operation)),
            ("path", self.new_string(path)),
        ];
        for (name, value) in members {
            let key: Key = self.key(name);
            self.create_property(object, key, value).expect("a new error takes properties");
        }
        self.throw(object.into())
    }
}

pub(super) fn read_file(vm: &mut Vm, call: &Call) -> JsResult {
    let bytes: Vec<u8> = vm.at_path(call, "open", &|dir, _, path| {
        let (file, mut bytes) = (dir.open(path)?, Vec::new());
        if file.metadata()?.len() > MAX_BYTES {
            return Err(ErrorKind::FileTooLarge.into());
        }
        file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
    })?;
    vm.new_byte_array(&bytes)
}

/// The names in a folder, sorted.
pub(super) fn read_folder(vm: &mut Vm, call: &Call) -> JsResult {
    let mut names: Vec<String> = vm.at_path(call, "scandir", &|dir, _, path| {
        dir.read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    })?;
    names.sort();
    let array = vm.new_array(&[]);
    for name in names {
        let name: Value = vm.new_string(&name);
        vm.push(array, name)?;
    }
    Ok(array.into())
}

pub(super) fn real_path(vm: &mut Vm, call: &Call) -> JsResult {
    let path: PathBuf = vm.at_path(call, "realpath", &|dir, name, path| Ok(name.join(dir.canonicalize(path)?)))?;
    Ok(vm.new_string(&normalized(&path).to_string_lossy()))
}

/// A file's mode, size and time of change. The second argument says whether to follow a link.
pub(super) fn status(vm: &mut Vm, call: &Call) -> JsResult {
    let follows: bool = call.argument(1).is_truthy();
    let status = vm.at_path(call, if follows { "stat" } else { "lstat" }, &|dir, _, path| {
        if follows { dir.metadata(path) } else { dir.symlink_metadata(path) }
    })?;
    let modified: f64 = status.mtime() as f64 * 1e3 + status.mtime_nsec() as f64 / 1e6;
    Ok(vm.new_array(&[status.mode().into(), (status.len() as f64).into(), modified.into()]).into())
}
