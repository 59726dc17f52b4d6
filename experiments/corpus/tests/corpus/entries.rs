use std::fs;

use shoreline_corpus::{Language, sha256};

use crate::{Project, names};

#[test]
fn files_run_in_their_own_folder_with_their_input_and_output() {
    let project = Project::with(&[("p/a-O1.wat", "(module)"), ("p/b.js", ""), ("in", "1"), ("out", "2\n")]);
    let keys = "name = 'mine'\nfiles = ['p/*']\nargs = ['-x']\nstdin = 'in'\nexpected_output = 'out'";
    let programs = project.entry(keys).unwrap();
    assert_eq!(names(&programs), ["mine/a-O1", "mine/b"]);
    let [module, script] = &programs[..] else { unreachable!() };
    assert_eq!((module.language, script.language), (Language::Wasm, Language::JavaScript));
    assert_eq!((&*module.code_base, module.level.as_deref()), ("mine/a", Some("O1")));
    assert_eq!(module.sha256, sha256(b"(module)"));
    assert_eq!(module.args, ["-x"]);
    assert_eq!(module.folder, Some(project.path().join("p")));
    assert_eq!(module.stdin, Some(project.path().join("in")));
    let expected = module.expected.as_ref().unwrap();
    assert!(expected.matches(b"2\n") && !expected.matches(b"2"));
}

#[test]
fn an_entry_may_name_the_folder_to_run_in() {
    let project = Project::with(&[("a.wat", "(module)"), ("data/input", "")]);
    let programs = project.entry("files = ['a.wat']\nfolder = 'data'").unwrap();
    assert_eq!(programs[0].folder, Some(project.path().join("data")));
    for (folder, cause) in [("data/input", "is not a folder"), ("absent", "absent: No such file")] {
        let error = project.entry(&format!("files = ['a.wat']\nfolder = '{folder}'")).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn files_of_one_name_are_told_apart() {
    let project = Project::with(&[("a/x.wat", ""), ("b/x.wat", ""), ("b/x.js", ""), ("b/y.js", "")]);
    let programs = project.entry("files = ['*/*.wat', 'b/*']").unwrap();
    assert_eq!(names(&programs), ["a/x.wat", "b/x.wat", "x.js", "y"]);
}

#[test]
fn endings_are_recognised_in_any_case() {
    let project = Project::with(&[("p/a.JS", ""), ("p/b.mjs", ""), ("p/c.Cjs", ""), ("p/d.WASM", "")]);
    let languages: Vec<_> = project.entry("files = ['p/*']").unwrap().iter().map(|program| program.language).collect();
    assert_eq!(languages, [Language::JavaScript, Language::JavaScript, Language::JavaScript, Language::Wasm]);
}

#[test]
fn scripts_keep_their_order() {
    let project = Project::with(&[("z.js", "1"), ("a.js", "2")]);
    let programs = project.entry("name = 'suite'\nscripts = ['z.js', 'a.js']").unwrap();
    assert_eq!(programs[0].files, [project.path().join("z.js"), project.path().join("a.js")]);
}

#[test]
fn mistakes_are_named() {
    let project = Project::with(&[("a.wat", "")]);
    for (keys, message) in [
        ("files = ['*.wasm']", "no file matches"),
        ("files = ['[']", "not a valid pattern"),
        ("files = ['a.wat']\nstdin = 'absent.txt'", "absent.txt"),
        ("files = ['a.wat']\nexpected_sha256 = 'abc'", "`abc` is not a SHA-256"),
        ("files = ['a.wat']\nskip = ['a']", "it has no program"),
        ("files = ['a.wat']\n[[corpus]]\nfiles = ['a.wat']", "two programs are named `a`"),
        ("files = ['a.wat']\nbuiltin = 'kernels'", "set exactly one of"),
        ("builtin = 'kernel'", "try kernels"),
        ("builtin = 'kernels'\nargs = ['1']", "a builtin takes only"),
        ("scripts = ['a.js']", "needs a `name`"),
        ("generate = { shape = 'many-blocks', sizes = [0] }", "the size 0"),
        ("generate = { sizes = [1] }", "exactly one of `shape` and `script`"),
        ("generate = { shape = 'many-blocks', script = 'many-objects', sizes = [1] }", "exactly one of `shape`"),
    ] {
        let error = project.entry(keys).unwrap_err().to_string();
        assert!(error.contains(message), "{keys}: {error}");
    }
}

#[test]
#[ignore = "needs clang"]
fn the_manuals_example_builds_and_rebuilds_when_its_source_changes() {
    let source = include_str!("../../examples/sieve/sieve.c");
    let config = include_str!("../../examples/sieve/config.toml");
    let project = Project::with(&[("sieve.c", source), ("sieve.out", include_str!("../../examples/sieve/sieve.out"))]);
    let programs = project.resolve(config).unwrap();
    assert_eq!(names(&programs), ["sieve-O0", "sieve-O2"]);
    assert_ne!(programs[0].sha256, programs[1].sha256);
    assert_eq!(project.resolve(config).unwrap(), programs);

    fs::write(project.path().join("sieve.c"), source.replace("primes++;", "primes++")).unwrap();
    assert!(project.resolve(config).unwrap_err().to_string().contains("expected ';'"));
}

#[test]
#[ignore = "needs Cargo's registry"]
fn a_package_must_match_its_pin() {
    let entry = |pin: &str| {
        format!(
            "name = 'lz4'\nfiles = ['{{package}}/liblz4/lib/lz4.c']\n\
             package = {{ registry = 'cargo', name = 'lz4-sys', version = '1.11.1+lz4-1.10.0', sha256 = '{pin}' }}"
        )
    };
    let (project, pin) = (Project::with(&[]), "6bd8c0d6c6ed0cd30b3652886bb8711dc4bb01d637a68105a3d5158039b418e6");
    let error = project.entry(&entry(&"0".repeat(64))).unwrap_err().to_string();
    assert!(error.contains(&format!("has the SHA-256 {pin}")), "{error}");
    assert!(project.entry(&entry(pin)).unwrap()[0].files[0].is_file());
}
