//! What depends on the environment, which each resolution here gets in a process of its own.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use shoreline_corpus::{Cache, Entry, resolve};

use crate::Project;

const ENTRY: &str = "CORPUS_TEST_ENTRY";

/// In the process that [`resolve_with`] starts, does the work and exits.
fn serve() {
    let Ok(entry) = env::var(ENTRY) else { return };
    let entry: Entry = toml::from_str(&entry).unwrap();
    match resolve(&[entry], Path::new("."), &Cache::new("cache"), &|step| eprintln!("{step}")) {
        Ok(programs) => eprintln!("{} by {}", programs[0].sha256, programs[0].toolchain.as_ref().unwrap()),
        Err(error) => eprintln!("{error}"),
    }
    std::process::exit(0);
}

/// Runs the current test again, with these variables. Gives the progress messages, then the program or the error.
fn resolve_with(project: &Project, entry: &str, variables: &[(&str, &str)]) -> Vec<String> {
    let mut test = Command::new(env::current_exe().unwrap());
    test.args([
        std::thread::current().name().unwrap(),
        "--exact",
        "--include-ignored",
        "--nocapture",
        "--test-threads=2",
    ]);
    let output = test.env(ENTRY, entry).envs(variables.iter().copied()).current_dir(project.path()).output().unwrap();
    String::from_utf8(output.stderr).unwrap().lines().map(String::from).collect()
}

#[test]
fn a_missing_tool_is_named() {
    serve();
    let project = Project::with(&[("a.c", ""), ("a.go", ""), ("a.kt", ""), ("Cargo.toml", ""), ("src/main.rs", "")]);
    let package = format!("package = {{ registry = 'npm', name = 'a', version = '1', sha256 = '{}' }}", "0".repeat(64));
    for (tool, keys) in [
        ("clang", "c.sources = ['a.c']"),
        ("go", "go = 'a.go'"),
        ("cargo", "rust.folder = '.'"),
        ("npm", "kotlin = ['a.kt']"),
        ("npm", &format!("files = ['{{package}}/a.wasm']\n{package}")),
    ] {
        let subject = if keys.starts_with("kotlin") { "kotlin-compiler" } else { "a" };
        let variable = format!("SHORELINE_{}", tool.to_uppercase());
        let said = resolve_with(&project, &format!("name = 'a'\n{keys}"), &[("PATH", "/absent"), (&variable, tool)]);
        assert!(said.last().unwrap().starts_with(&format!("cannot start `{tool}` to make {subject}")), "{said:?}");
    }
    assert_eq!(fs::read_dir(project.path().join("cache/.shoreline-drafts")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs clang"]
fn a_module_depends_on_its_files_and_its_toolchain_but_not_on_the_environment() {
    serve();
    let project = Project::with(&[
        ("src/a.c", "#include <stdlib.h>\n#include \"../value.inc\"\nint main() { return abs(VALUE); }"),
        ("value.inc", "#define VALUE 1"),
        ("ambient/stdlib.h", "#error from CPATH"),
        ("ambient/wasm-opt", "#!/bin/sh\nexit 1"),
        ("ambient/wrapper", "#!/bin/sh\nexec clang -msign-ext \"$@\""),
    ]);
    let ambient = project.path().join("ambient");
    for script in ["wasm-opt", "wrapper"] {
        fs::set_permissions(ambient.join(script), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let run = |variables: &[(&str, &str)]| {
        resolve_with(
            &project,
            "name = 'a'\nc = { sources = ['src/a.c'], include = ['src'], flags = ['-O3'] }",
            variables,
        )
    };
    let path = format!("{}:{}", ambient.display(), env::var("PATH").unwrap());
    let first = run(&[("PATH", &path), ("CPATH", "ambient"), ("CCC_OVERRIDE_OPTIONS", "+--nonsense")]);
    assert!(first[0] == "building a-O2" && first[1].contains("clang version"), "{first:?}");
    assert_eq!(run(&[]), first[1..]);

    let wrapped = run(&[("SHORELINE_CLANG", "ambient/wrapper")]);
    assert!(wrapped[0].starts_with("rebuilding a-O2: the toolchain has changed") && wrapped[1] != first[1]);
    assert_eq!(run(&[("SHORELINE_CLANG", "absent")])[1], wrapped[1]);

    fs::write(project.path().join("value.inc"), "#define VALUE 2").unwrap();
    assert_ne!(run(&[])[1], first[1]);
    fs::write(project.path().join("src/stdlib.h"), "#error shadowed").unwrap();
    assert!(run(&[]).concat().contains("shadowed"));
}

#[test]
#[ignore = "needs Java, and npm with its registry"]
fn kotlin_is_built_once_and_its_errors_name_the_file() {
    let project =
        Project::with(&[("a.kt", "fun main() = println(listOf(1, 2).sum())"), ("wrong.kt", "fun main() = absent()")]);
    let program = project.entry("name = 'a'\nkotlin = ['a.kt']").unwrap().remove(0);
    let module = fs::read(&program.files[0]).unwrap();
    assert!(module.starts_with(b"\0asm") && module.windows(6).any(|bytes| bytes == b"_start"));
    let error = project.entry("name = 'wrong'\nkotlin = ['wrong.kt']").unwrap_err().to_string();
    assert!(error.contains("wrong.kt:1:") && error.contains("absent"), "{error}");

    fs::remove_dir_all(project.path().join("cache/packages")).unwrap();
    assert_eq!(project.entry("name = 'a'\nkotlin = ['a.kt']").unwrap(), [program]);
    assert!(!project.path().join("cache/packages").exists());
}
