//! C, by clang.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::builds::MODULE;
use super::{Builder, Built, Toolchain, prerequisites};
use crate::CBuild;
use crate::error::{At, Error};
use crate::tool::CLANG;

const COMMON_FLAGS: [&str; 4] = ["--target=wasm32-wasi", "--sysroot=/usr", "-Wl,--strip-debug", "-Qunused-arguments"];

impl Builder<'_> {
    pub fn c(&self, build: &CBuild, level: &str) -> Result<Built, Error> {
        let sources: Vec<PathBuf> = self.roots.files(&build.sources)?;
        let include: Vec<PathBuf> =
            build.include.iter().map(|folder| self.roots.path(folder)).collect::<Result<_, _>>()?;
        let options: String = format!("c {level} {:?} {:?}", build.include, build.flags);
        let link_flags: Vec<&str> = without_levels(&build.flags);
        self.cached(&options, &sources, self.clang_toolchain(&link_flags), |scratch| {
            let rules: PathBuf = scratch.join("rules");
            let mut objects: Vec<PathBuf> = Vec::new();
            let mut read: Vec<PathBuf> = Vec::new();
            for source in &sources {
                let object: PathBuf = scratch.join(format!("{}.o", objects.len()));
                self.clang(scratch, |clang| {
                    // Keep the paths of this machine out of the module.
                    for root in self.roots.package.iter().map(PathBuf::as_path).chain([self.roots.base]) {
                        clang.arg(format!("-ffile-prefix-map={}=.", root.display()));
                    }
                    clang.args(include.iter().flat_map(|folder| [Path::new("-I"), folder]));
                    clang.args([&format!("-{level}"), "-c"]).arg(source).args(&build.flags);
                    clang.args(["-MD", "-MT", "object", "-MF"]).arg(&rules).arg("-o").arg(&object)
                })?;
                // Assembly is not preprocessed, and leaves no rules.
                read.extend(prerequisites(&fs::read_to_string(&rules).unwrap_or_default()));
                objects.push(object);
            }
            self.clang(scratch, |clang| clang.args(&objects).args(&link_flags).arg("-o").arg(scratch.join(MODULE)))?;

            // A header that appears in one of the program's folders would take the place of its namesake.
            let names: BTreeSet<&OsStr> = read.iter().filter_map(|file| file.file_name()).collect();
            let folders: BTreeSet<&Path> = sources
                .iter()
                .filter_map(|source| source.parent())
                .chain(include.iter().map(PathBuf::as_path))
                .collect();
            let rivals = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
            let libraries = link_flags.iter().map(|flag| self.roots.base.join(flag)).filter(|file| file.is_file());
            Ok(rivals.chain(libraries).chain(read.iter().cloned()).collect())
        })
    }

    fn clang(&self, scratch: &Path, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<String, Error> {
        CLANG.run(self.name, |clang| {
            configure(clang.args(COMMON_FLAGS).current_dir(self.roots.base).env("TMPDIR", scratch))
        })
    }

    fn clang_toolchain(&self, link_flags: &[&str]) -> Result<Toolchain, Error> {
        let banner: String = CLANG.run(self.name, |clang| clang.arg("--version"))?;
        // A clang that cannot even plan the build will say why when it is asked to build.
        let plan: String = (self.clang(&std::env::temp_dir(), |clang| {
            clang.args(["-###", "-x", "c", "/dev/null", "-x", "none"]).args(link_flags)
        }))
        .unwrap_or_default();
        let files = CLANG.executable().into_iter().chain(files_of_plan(&plan)).map(|file| self.roots.base.join(file));
        let contents: Result<Vec<Vec<u8>>, Error> =
            files.filter(|file| file.is_file()).map(|file| fs::read(&file).at(&file)).collect();
        Ok(Toolchain::new(&banner, contents?))
    }
}

/// The flags for linking. When clang links at an optimisation level, it runs any `wasm-opt` that it finds, and before
/// version 19 no flag stops it. So linking is a step of its own, with no level.
fn without_levels(flags: &[String]) -> Vec<&str> {
    let is_forwarded = |i: usize| i > 0 && (flags[i - 1].starts_with("-X") || flags[i - 1] == "-mllvm");
    let is_level = |i: usize| (flags[i].starts_with("-O") || flags[i].starts_with("--optimize")) && !is_forwarded(i);
    (0..flags.len()).filter(|&i| !is_level(i)).map(|i| flags[i].as_str()).collect()
}

/// The paths that may be programs or libraries of the commands that `clang -###` lists.
fn files_of_plan(plan: &str) -> Vec<PathBuf> {
    let commands = plan.lines().filter_map(|line| line.strip_prefix(" \"")?.strip_suffix('"'));
    let words: Vec<&str> = commands.flat_map(|command| command.split("\" \"")).collect();
    let with_prefix = |prefix: &'static str| words.iter().filter_map(move |word| word.strip_prefix(prefix));
    let libraries =
        with_prefix("-l").flat_map(|name| with_prefix("-L").map(move |folder| format!("{folder}/lib{name}.a").into()));
    words.iter().map(PathBuf::from).filter(|word| word.is_absolute()).chain(libraries).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clang_is_given_no_level_to_link_at() {
        let flags = ["-O3", "-DX", "-Xlinker", "-O1", "-Os"].map(String::from);
        assert_eq!(without_levels(&flags), ["-DX", "-Xlinker", "-O1"]);
    }

    #[test]
    fn a_plan_names_the_linker_and_the_libraries() {
        let plan = "InstalledDir: /bin\n \"/my bin/wasm-ld\" \"-m\" \"wasm32\" \"-L/sys\" \"/sys/crt1.o\" \"-lc\"\n";
        assert_eq!(files_of_plan(plan), ["/my bin/wasm-ld", "/sys/crt1.o", "/sys/libc.a"].map(PathBuf::from));
    }
}
