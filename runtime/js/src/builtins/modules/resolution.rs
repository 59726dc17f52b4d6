//! Node's rules for finding a module, which `oxc_resolver` applies, and the list of the paths that they looked at.

use std::ffi::OsString;
use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexSet;
use oxc_resolver::{FileMetadata, FileSystem, FileSystemOs, ModuleType, ResolveError, ResolveOptions, ResolverGeneric};

use crate::error::ErrorType;
use crate::{JsResult, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asker {
    Require,
    Import,
}

/// What a file's name and its `package.json` say that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    CommonJs,
    Module,
    Json,
    Undeclared,
}

#[derive(Clone)]
pub(super) enum Found {
    /// Its name, without `node:`.
    Builtin(String),
    /// An import with another `suffix`, which is a query or a fragment, is another instance.
    File { path: String, suffix: String, format: Format },
}

/// The real file system, with a list of all that it is asked about.
#[derive(Clone, Default)]
struct Watched(Arc<Mutex<IndexSet<OsString>>>);

impl Watched {
    fn at(&self, path: &Path) -> FileSystemOs {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into());
        FileSystemOs::new()
    }
}

impl FileSystem for Watched {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.at(path).read(path)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        self.at(path).read_to_string(path)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.at(path).metadata(path)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.at(path).symlink_metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        self.at(path).read_link(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.at(path).canonicalize(path)
    }
}

#[derive(Default)]
pub(super) struct Resolver {
    files: Watched,
    /// By [`Asker`], each made when it is first needed.
    resolvers: [Option<ResolverGeneric<Watched>>; 2],
}

impl Resolver {
    pub(super) fn consult(&self, path: &Path) {
        self.files.at(path);
    }

    pub(super) fn consulted(&self) -> Vec<PathBuf> {
        self.files.0.lock().unwrap_or_else(PoisonError::into_inner).iter().map(PathBuf::from).collect()
    }

    /// Resolves `specifier` as the file `from` would.
    fn find(&mut self, asker: Asker, from: &Path, specifier: &str) -> Result<Found, ResolveError> {
        let resolver = self.resolvers[asker as usize].get_or_insert_with(|| {
            let condition: &str = if asker == Asker::Import { "import" } else { "require" };
            let options = ResolveOptions {
                condition_names: ["node", "module-sync", condition].map(String::from).into(),
                extensions: [".js", ".json"].map(String::from).into(),
                fully_specified: asker == Asker::Import,
                builtin_modules: true,
                module_type: true,
                node_path: false,
                ..ResolveOptions::default()
            };
            ResolverGeneric::new_with_file_system(self.files.clone(), options)
        });
        match resolver.resolve(from.parent().unwrap_or(from), specifier) {
            Ok(found) => Ok(Found::File {
                path: found.path().to_string_lossy().into_owned(),
                suffix: [found.query(), found.fragment()].into_iter().flatten().collect(),
                format: match found.module_type() {
                    Some(ModuleType::Module) => Format::Module,
                    Some(ModuleType::CommonJs) => Format::CommonJs,
                    Some(ModuleType::Json) => Format::Json,
                    _ => Format::Undeclared,
                },
            }),
            Err(ResolveError::Builtin { resolved, .. }) => {
                Ok(Found::Builtin(resolved.trim_start_matches("node:").into()))
            }
            Err(error) => Err(error),
        }
    }

    /// The format of a main file, which need not exist.
    pub(super) fn format_of(&mut self, file: &Path) -> Format {
        match self.find(Asker::Require, file, &format!("./{}", file.file_name().unwrap_or_default().display())) {
            Ok(Found::File { format, .. }) => format,
            _ => Format::Undeclared,
        }
    }
}

/// The `file:` URL of an absolute path.
pub(in crate::builtins) fn file_url(path: &str) -> String {
    path.bytes().fold(String::from("file://"), |mut url, byte| {
        if byte.is_ascii_alphanumeric() || b"/!$&'()*+,-.:;=@_".contains(&byte) {
            url.push(byte.into());
        } else {
            _ = write!(url, "%{byte:02X}");
        }
        url
    })
}

/// What an import names by a URL, as a path.
fn unescaped(url: &str) -> String {
    let mut parts = url.strip_prefix("file://").unwrap_or(url).split('%');
    let mut bytes: Vec<u8> = parts.next().unwrap_or_default().into();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            // This is how the resolver takes a `#` that starts no fragment.
            Some(b'#') => bytes.extend(b"\0#".iter().chain(&part.as_bytes()[2..])),
            Some(byte) => bytes.extend([byte].iter().chain(&part.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(part.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Vm {
    /// Resolves `specifier` for the file at the absolute path `from`.
    pub(super) fn find_module(&mut self, asker: Asker, from: &str, specifier: &str) -> JsResult<Found> {
        let is_url: bool =
            asker == Asker::Import && (specifier.starts_with(['.', '/']) || specifier.starts_with("file:"));
        if asker == Asker::Import && ["data:", "http:", "https:"].iter().any(|scheme| specifier.starts_with(scheme)) {
            return Err(self.unsupported("importing a URL that names no file"));
        }
        let wanted: String = if is_url { unescaped(specifier) } else { specifier.into() };
        let (code, message): (&str, String) = match self.realm.modules.resolver.find(asker, Path::new(from), &wanted) {
            Ok(Found::File { path, .. }) if path.ends_with(".node") || path.ends_with(".wasm") => {
                return Err(self.unsupported(format_args!("the binary module {path}")));
            }
            Ok(found) => return Ok(found),
            Err(ResolveError::NotFound(_) | ResolveError::Specifier(_)) => match asker {
                Asker::Require => ("MODULE_NOT_FOUND", format!("Cannot find module '{specifier}'")),
                Asker::Import => {
                    ("ERR_MODULE_NOT_FOUND", format!("Cannot find module '{specifier}' imported from {from}"))
                }
            },
            Err(ResolveError::Json(error)) => (
                "ERR_INVALID_PACKAGE_CONFIG",
                format!("Invalid package config {}: {}", error.path.display(), error.message),
            ),
            Err(error @ ResolveError::PackagePathNotExported { .. }) => {
                ("ERR_PACKAGE_PATH_NOT_EXPORTED", error.to_string())
            }
            Err(error @ ResolveError::PackageImportNotDefined(..)) => {
                ("ERR_PACKAGE_IMPORT_NOT_DEFINED", error.to_string())
            }
            Err(error @ ResolveError::InvalidPackageTarget(..)) => ("ERR_INVALID_PACKAGE_TARGET", error.to_string()),
            Err(error) => ("ERR_INVALID_MODULE_SPECIFIER", format!("Cannot find module '{specifier}': {error}")),
        };
        Err(self.coded_error(ErrorType::Plain, code, &message))
    }
}
