//! Builds C, Go, Rust and Kotlin to WebAssembly.

mod builds;
mod c;
mod go;
mod kotlin;
mod rust;

use std::path::PathBuf;

use crate::Cache;
use crate::paths::Roots;
use crate::program::fingerprint;

/// Makes the module of the program `name`.
pub(crate) struct Builder<'a> {
    pub name: &'a str,
    pub roots: &'a Roots<'a>,
    pub cache: &'a Cache,
    pub progress: &'a dyn Fn(&str),
}

#[derive(Debug)]
pub(crate) struct Built {
    pub module: PathBuf,
    /// The version of the compiler that built it.
    pub toolchain: String,
}

/// A compiler, with its linker, its libraries and the settings that it takes from this machine.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Toolchain {
    version: String,
    sha256: String,
}

impl Toolchain {
    /// `banner` is what the compiler says of its version, and `parts` are whatever else tells it from others.
    fn new(banner: &str, parts: impl IntoIterator<Item = Vec<u8>>) -> Self {
        // Compilers go on to say where they are installed, or were built from.
        let words = banner.lines().next().unwrap_or_default().split(' ').take_while(|word| !word.contains('/'));
        let version: String = words.collect::<Vec<&str>>().join(" ");
        Self { sha256: fingerprint(parts.into_iter().chain([version.clone().into_bytes()])), version }
    }
}

/// The files that the first rule of a makefile depends on, as clang and Cargo write them.
fn prerequisites(makefile: &str) -> Vec<PathBuf> {
    const SPACE: &str = "\0";
    let text: String = makefile.replace("\\\n", " ").replace("\\ ", SPACE).replace("\\#", "#").replace("$$", "$");
    let (_target, files) = text.lines().next().and_then(|rule| rule.split_once(": ")).unwrap_or_default();
    files.split(' ').filter(|file| !file.is_empty()).map(|file| file.replace(SPACE, " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_holds_no_path() {
        let version = |banner| Toolchain::new(banner, []).version;
        assert_eq!(version("clang version 19.1.0 (/home/me/llvm 1a2b)\nInstalledDir: /opt"), "clang version 19.1.0");
        assert_eq!(version("go version go1.22.1 linux/amd64\n"), "go version go1.22.1");
    }

    #[test]
    fn a_makefile_may_escape_names_and_continue_lines() {
        let files = prerequisites("my\\ x.o: my\\ x.c \\\n  ../\\#$$.h\nother: y\n");
        assert_eq!(files, ["my x.c", "../#$.h"].map(PathBuf::from));
    }
}
