//! From entries to programs. Programs are named before they are made, so that what a filter drops is never fetched
//! or built.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::error::{At, Error};
use crate::paths::Roots;
use crate::toolchains::{Builder, Built};
use crate::{
    BUILTINS, CBuild, Cache, Entry, Expected, Language, Program, RustBuild, ScriptShape, Shape, builtin, fetch, sha256,
};

/// Makes the programs of `entries` ready to run. Paths are relative to `base`, the folder of the config.
/// `progress` hears of each slow step before it begins.
pub fn resolve(entries: &[Entry], base: &Path, cache: &Cache, progress: &dyn Fn(&str)) -> Result<Vec<Program>, Error> {
    let base = std::path::absolute(Path::new(".").join(base)).at(base)?;
    cache.sweep();
    let resolver = Resolver { cache, progress };
    let mut plans = Vec::new();
    for entry in entries {
        plans.extend(resolver.plan(entry, &base)?);
    }
    let mut names = HashSet::new();
    if let Some(repeated) = plans.iter().find(|plan| !names.insert(&plan.name)) {
        return Err(Error::DuplicateName { name: repeated.name.clone() });
    }
    plans.iter().map(|plan| resolver.make(plan)).collect()
}

/// A program that has a name but perhaps no files yet.
struct Plan {
    name: String,
    source: Source,
    entry: Entry,
    base: PathBuf,
}

enum Source {
    /// A file that a pattern matched.
    File(PathBuf),
    /// Files as the entry names them.
    Listed(Vec<String>),
    C {
        build: CBuild,
        level: String,
    },
    Go(String),
    Rust(RustBuild),
    Kotlin(Vec<String>),
    Shape(Shape, u32),
    Script(ScriptShape, u32),
}

struct Resolver<'a> {
    cache: &'a Cache,
    progress: &'a dyn Fn(&str),
}

impl Resolver<'_> {
    fn plan(&self, entry: &Entry, base: &Path) -> Result<Vec<Plan>, Error> {
        check(entry)?;
        let mut plans = match &entry.builtin {
            Some(name) => self.plan_builtin(entry, name)?,
            None => (self.sources(entry, base)?.into_iter())
                .map(|(name, source)| Plan { name, source, entry: entry.clone(), base: base.into() })
                .collect(),
        };
        let (only, skip) = (name_patterns(entry, &entry.only, &plans)?, name_patterns(entry, &entry.skip, &plans)?);
        let any = |patterns: &[Pattern], plan: &Plan| patterns.iter().any(|pattern| pattern.matches(&plan.name));
        plans.retain(|plan| (only.is_empty() || any(&only, plan)) && !any(&skip, plan));
        if plans.is_empty() { Err(problem(entry, "it has no program")) } else { Ok(plans) }
    }

    fn plan_builtin(&self, entry: &Entry, name: &str) -> Result<Vec<Plan>, Error> {
        let unknown = || problem(entry, format!("no builtin corpus is named `{name}`; try {}", BUILTINS.join(", ")));
        let members = builtin::entries(name).ok_or_else(unknown)?;
        let base = builtin::unpack(self.cache)?;
        let mut plans = Vec::new();
        for mut member in members {
            member.compile_only |= entry.compile_only;
            member.held_out |= entry.held_out;
            member.iterations = entry.iterations.or(member.iterations);
            plans.extend(self.plan(&member, &base)?);
        }
        Ok(plans)
    }

    fn sources(&self, entry: &Entry, base: &Path) -> Result<Vec<(String, Source)>, Error> {
        let name = || entry.name.clone().ok_or_else(|| problem(entry, "it needs a `name`"));
        Ok(if let Some(build) = &entry.c {
            let name = name()?;
            let source = |level: &String| Source::C { build: build.clone(), level: level.clone() };
            build.levels.iter().map(|level| (format!("{name}-{level}"), source(level))).collect()
        } else if let Some(source) = &entry.go {
            vec![(name()?, Source::Go(source.clone()))]
        } else if let Some(build) = &entry.rust {
            vec![(name()?, Source::Rust(build.clone()))]
        } else if !entry.kotlin.is_empty() {
            vec![(name()?, Source::Kotlin(entry.kotlin.clone()))]
        } else if let Some(generate) = &entry.generate {
            let sized = |&size: &u32| -> Result<(String, Source), Error> {
                let (shape, source): (&str, Source) = match (generate.shape, generate.script) {
                    (Some(shape), None) => (shape.name(), Source::Shape(shape, size)),
                    (None, Some(script)) => (script.name(), Source::Script(script, size)),
                    _ => return Err(problem(entry, "`generate` needs exactly one of `shape` and `script`")),
                };
                Ok((format!("{}-{size}", entry.name.as_deref().unwrap_or(shape)), source))
            };
            generate.sizes.iter().map(sized).collect::<Result<_, _>>()?
        } else if !entry.scripts.is_empty() {
            vec![(name()?, Source::Listed(entry.scripts.clone()))]
        } else if let (Some(name), Some(_), [file]) = (&entry.name, &entry.package, &entry.files[..])
            && !file.contains(['*', '?', '['])
        {
            vec![(name.clone(), Source::Listed(entry.files.clone()))]
        } else {
            let files = self.roots(entry, base)?.files(&entry.files)?;
            let prefix = entry.name.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
            files.iter().map(|file| (prefix.clone() + &short_name(file, &files), Source::File(file.clone()))).collect()
        })
    }

    fn roots<'a>(&self, entry: &Entry, base: &'a Path) -> Result<Roots<'a>, Error> {
        let package = entry.package.as_ref().map(|package| fetch::unpacked(package, self.cache, self.progress));
        Ok(Roots { base, package: package.transpose()? })
    }

    fn make(&self, plan: &Plan) -> Result<Program, Error> {
        let Plan { name, source, entry, base } = plan;
        let roots = self.roots(entry, base)?;
        let builder = Builder { name, roots: &roots, cache: self.cache, progress: self.progress };
        let with_toolchain = |Built { module, toolchain }: Built| (vec![module], Some(toolchain));
        let (files, toolchain): (Vec<PathBuf>, Option<String>) = match source {
            Source::File(file) => (vec![file.clone()], None),
            Source::Listed(files) if !entry.node_modules.is_empty() => {
                (self.install(plan, &roots.files(files)?)?, None)
            }
            Source::Listed(files) => (roots.files(files)?, None),
            Source::C { build, level } => with_toolchain(builder.c(build, level)?),
            Source::Go(source) => with_toolchain(builder.go(source)?),
            Source::Rust(build) => with_toolchain(builder.rust(build)?),
            Source::Kotlin(sources) => with_toolchain(builder.kotlin(sources)?),
            Source::Shape(shape, size) => (vec![self.store(name, "program.wasm", &shape.module(*size))?], None),
            Source::Script(shape, size) => {
                (vec![self.store(name, "program.js", shape.script(*size).as_bytes())?], None)
            }
        };
        let mut contents = files.iter().map(|file| fs::read(file).at(file)).collect::<Result<Vec<_>, _>>()?;
        contents.extend(entry.node_modules.iter().map(|package| package.sha256.clone().into_bytes()));
        let main = files.last().expect("every source gives a file");
        let is_script = !entry.scripts.is_empty() || is_named_as_script(main);
        let expected = match &entry.expected_output {
            Some(file) => Some(roots.path(file).and_then(|path| fs::read(&path).at(&path)).map(|o| Expected::of(&o))?),
            None => entry.expected_sha256.clone().map(|sha256| Expected { sha256 }),
        };
        let (family, level) = match source {
            Source::Shape(shape, _) => (shape.name(), None),
            Source::Script(shape, _) => (shape.name(), None),
            _ => split_level(name),
        };
        // A run must not write into the cache. A script only reads.
        let cache = std::path::absolute(self.cache.root()).at(self.cache.root())?;
        let folder: Option<PathBuf> = match &entry.folder {
            Some(folder) => Some(roots.path(folder)?),
            None => main
                .parent()
                .filter(|folder| !folder.starts_with(cache) || !entry.node_modules.is_empty())
                .map(Path::to_owned),
        };
        if let Some(folder) = folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(problem(entry, format!("`{}` is not a folder", folder.display())));
        }
        Ok(Program {
            name: name.clone(),
            language: if is_script { Language::JavaScript } else { Language::Wasm },
            args: entry.args.clone(),
            stdin: entry.stdin.as_ref().map(|file| roots.path(file)).transpose()?,
            folder,
            output_file: entry.output_file.clone(),
            expected,
            iterations: entry.iterations,
            compile_only: entry.compile_only,
            held_out: entry.held_out,
            code_base: entry.code_base.clone().unwrap_or_else(|| family.into()),
            level: level.map(String::from),
            sha256: sha256(&contents.concat()),
            licence: entry.licence.clone(),
            toolchain,
            files,
        })
    }

    fn install(&self, Plan { name, entry, .. }: &Plan, scripts: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        if let Some(package) = entry.node_modules.iter().find(|package| !crate::project::is_installable(package)) {
            return Err(problem(entry, format!("`{}` is not the name of a package", package.name)));
        }
        if scripts.iter().any(|one| scripts.iter().any(|other| one != other && one.file_name() == other.file_name())) {
            return Err(problem(entry, "with `node_modules`, no two scripts may have the same name"));
        }
        crate::project::install(name, scripts, &entry.node_modules, self.cache, self.progress)
    }

    fn store(&self, name: &str, file: &str, contents: &[u8]) -> Result<PathBuf, Error> {
        let write = |folder: &Path| fs::write(folder.join(file), contents).at(folder);
        Ok(self.cache.folder("generated", name, &sha256(contents), write)?.join(file))
    }
}

fn is_named_as_script(file: &Path) -> bool {
    file.extension().is_some_and(|end| ["js", "cjs", "mjs"].iter().any(|script| end.eq_ignore_ascii_case(script)))
}

fn problem(entry: &Entry, problem: impl Into<String>) -> Error {
    let label = entry.name.as_ref().or(entry.builtin.as_ref()).or(entry.files.first());
    Error::Entry { entry: label.map_or("(unnamed)", String::as_str).into(), problem: problem.into() }
}

/// Refuses an entry of which some key would have no effect.
fn check(entry: &Entry) -> Result<(), Error> {
    let Entry { builtin, files, scripts, c, go, rust, kotlin, generate, .. } = entry;
    let kinds = [
        builtin.is_some(),
        !files.is_empty(),
        !scripts.is_empty(),
        c.is_some(),
        go.is_some(),
        rust.is_some(),
        !kotlin.is_empty(),
        generate.is_some(),
    ];
    if kinds.iter().filter(|&&is_set| is_set).count() != 1 {
        return Err(problem(
            entry,
            "set exactly one of `builtin`, `files`, `scripts`, `c`, `go`, `rust`, `kotlin` and `generate`",
        ));
    }
    if entry.expected_output.is_some() && entry.expected_sha256.is_some() {
        return Err(problem(entry, "set only one of `expected_output` and `expected_sha256`"));
    }
    if !entry.node_modules.is_empty() && scripts.is_empty() {
        return Err(problem(entry, "`node_modules` goes with `scripts`"));
    }
    let packages = entry.package.iter().chain(&entry.node_modules);
    let mut hashes = entry.expected_sha256.iter().chain(packages.map(|package| &package.sha256));
    if let Some(hash) = hashes.find(|hash| hash.len() != 64 || !hash.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        return Err(problem(entry, format!("`{hash}` is not a SHA-256, which has 64 hexadecimal digits")));
    }
    if let Some(size) = generate.iter().flat_map(|g| &g.sizes).find(|size| !(1..=Shape::MAX_SIZE).contains(size)) {
        return Err(problem(entry, format!("the size {size} is not between 1 and {}", Shape::MAX_SIZE)));
    }
    let Entry { name, only, skip, iterations, compile_only, held_out, .. } = entry.clone();
    let plain =
        Entry { builtin: builtin.clone(), name, only, skip, iterations, compile_only, held_out, ..Entry::default() };
    if builtin.is_some() && *entry != plain {
        return Err(problem(entry, "a builtin takes only `only`, `skip`, `iterations`, `compile_only` and `held_out`"));
    }
    Ok(())
}

/// Compiles the patterns of a filter. One that matches no program is taken for a mistake.
fn name_patterns(entry: &Entry, patterns: &[String], plans: &[Plan]) -> Result<Vec<Pattern>, Error> {
    let compile = |text: &String| {
        let pattern =
            Pattern::new(text).map_err(|error| Error::Pattern { pattern: text.clone(), problem: error.msg })?;
        if plans.iter().any(|plan| pattern.matches(&plan.name)) {
            return Ok(pattern);
        }
        let names: Vec<&str> = plans.iter().map(|plan| plan.name.as_str()).collect();
        Err(problem(entry, format!("`{text}` matches none of its programs: {}", names.join(", "))))
    };
    patterns.iter().map(compile).collect()
}

/// The file's stem or, where others among `files` share it, the shortest end of its path that is its own.
fn short_name(file: &Path, files: &[PathBuf]) -> String {
    let rivals: Vec<_> = files.iter().filter(|other| *other != file && other.file_stem() == file.file_stem()).collect();
    if rivals.is_empty() {
        return file.file_stem().unwrap_or_default().to_string_lossy().into();
    }
    let mut ends = file.ancestors().skip(1).filter_map(|folder| file.strip_prefix(folder).ok());
    ends.find(|end| !rivals.iter().any(|rival| rival.ends_with(end))).unwrap_or(file).to_string_lossy().into()
}

/// Splits `zlib-O2` into `zlib` and `O2`.
fn split_level(name: &str) -> (&str, Option<&str>) {
    match name.rsplit_once('-') {
        Some((family, level @ ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz"))) => (family, Some(level)),
        _ => (name, None),
    }
}
